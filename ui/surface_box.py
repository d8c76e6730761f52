"""The list of the project's surfaces, and of its maps of real hours."""

from __future__ import annotations

import re
from html import escape

from qgis.core import QgsLayerTreeNode, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox

from ..algorithms.grid.geotiff import RANGE_KEY, START_KEY
from ..algorithms.maps.slices import REFERENCE_DAY
from ..algorithms.maps.surface import SURFACE_KEY
from . import saved

_SURFACE, _HOURS = "surface", "hours"


def _kind(layer: QgsMapLayer) -> str:
    """Asked of the open provider, as opening a remote raster again would stall the interface."""
    is_gdal = isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"
    if not (is_gdal and layer.isValid() and layer.bandCount() > 1):
        return ""
    metadata = layer.dataProvider().htmlMetadata()
    if SURFACE_KEY in metadata:
        return _SURFACE
    dates = set(re.findall(rf"\b{START_KEY}=([\d-]{{10}})T", metadata)) - {str(REFERENCE_DAY)[:10]}
    is_concentration = RANGE_KEY in metadata and "half-width" not in metadata
    return _HOURS if dates and is_concentration else ""


class SurfaceBox(QComboBox):
    """It moves to each surface that is added, and in a reopened project to the saved one."""

    chosen = pyqtSignal()
    layers_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Surface or hourly maps")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.activated.connect(self.chosen)
        self._seen: dict[tuple[str, str], str] = {}  # the kind of each id and source
        self._is_new_project = True
        # Later, once QGIS has finished adding, styling or removing layers.
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self.refresh)
        project = QgsProject.instance()
        project.layersAdded.connect(self._refresh_soon)
        project.layersRemoved.connect(self._refresh_soon)
        project.readProject.connect(self._project_replaced)
        project.cleared.connect(self._project_replaced)
        project.layerTreeRoot().visibilityChanged.connect(self._notice_tick)

    @property
    def layer(self) -> QgsRasterLayer | None:
        return QgsProject.instance().mapLayer(self.currentData() or "")

    @property
    def layers(self) -> list[QgsRasterLayer]:
        found = (QgsProject.instance().mapLayer(self.itemData(row)) for row in range(self.count()))
        return [layer for layer in found if layer is not None]

    def refresh(self) -> None:
        self._soon.stop()
        seen, self._seen = self._seen, {}
        before, added = self.currentData(), []
        self.clear()
        for layer in QgsProject.instance().mapLayers().values():
            key = (layer.id(), layer.source())
            self._seen[key] = seen[key] if key in seen else _kind(layer)
            if self._seen[key]:
                self.addItem(layer.name(), layer.id())
                if key not in seen:
                    added.append(layer.id())
                    layer.nameChanged.connect(self._refresh_soon)
                    layer.dataSourceChanged.connect(self._forget_sender)
        is_new, self._is_new_project = self._is_new_project, False
        wishes = [*self._hours_on_show(), saved.read(saved.SURFACE_LAYER) if is_new else None]
        wishes = [*wishes, *added[::-1], before] if is_new else [*added[::-1], *wishes, before]
        rows = (self.findData(wish) for wish in wishes if wish)
        self.setCurrentIndex(next((row for row in rows if row >= 0), self.count() - 1))
        self.setToolTip(f"<qt>{escape(self.currentText())}</qt>")
        if is_new or added or self.currentData() != before or self._is_ticked_again():
            self.chosen.emit()
        else:
            self.layers_changed.emit()

    def hide_layers(self) -> None:
        """They would cover the live layer, or show through it."""
        for layer in self.layers:
            node = QgsProject.instance().layerTreeRoot().findLayer(layer)
            if node is not None and node.itemVisibilityChecked():
                node.setItemVisibilityChecked(False)
                node.setExpanded(False)

    @property
    def covers_live_layer(self) -> bool:
        return bool(self._hours_on_show())

    def _hours_on_show(self) -> list[str]:
        """The dock must tell of these, or its numbers would not be the map's."""
        root = QgsProject.instance().layerTreeRoot()
        nodes = (root.findLayer(key[0]) for key, kind in self._seen.items() if kind == _HOURS)
        return [node.layerId() for node in nodes if node is not None and node.isVisible()]

    def _is_ticked_again(self) -> bool:
        return self.covers_live_layer and saved.has_live_layer()

    def _notice_tick(self, node: QgsLayerTreeNode) -> None:
        if node.isVisible() and self._hours_on_show():
            self._soon.start()

    def _refresh_soon(self) -> None:
        self._soon.start()

    def _forget_sender(self) -> None:
        """A surface that was fitted again to the same file counts as added."""
        if not self.sender().source():
            return  # closed for a moment, while its file is replaced
        changed = self.sender().id()
        self._seen = {key: seen for key, seen in self._seen.items() if key[0] != changed}
        self._soon.start()

    def _project_replaced(self) -> None:
        self._is_new_project = True
        self._soon.start()
