"""What QGIS loads and unloads. Nothing heavy is imported until it is used."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication, QgsProcessingException, QgsProject, QgsTask
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .processing_provider.outputs import timed_layers
from .processing_provider.provider import AirshedProvider
from .processing_provider.tool import ICONS, errors_explained
from .ui import provider_registry, saved

if TYPE_CHECKING:
    from .ui.dock import TimeOfDayDock

_MENU = "&Airshed"


class AirshedPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: AirshedProvider | None = None
        self.action: QAction | None = None
        self.share_action: QAction | None = None
        self.dock: TimeOfDayDock | None = None
        self._loading: QgsTask | None = None
        self._is_loaded = False

    def initProcessing(self) -> None:
        """qgis_process calls only this."""
        if self.provider is None:
            self.provider = AirshedProvider()
            self.provider.register()

    def initGui(self) -> None:
        from .ui.sources.factory import EditorFactory

        self.initProcessing()
        EditorFactory.register()
        provider_registry.register()
        icon = QIcon(str(ICONS / "airshed.svg"))
        self.action = QAction(icon, "Time of Day", self.iface.mainWindow())
        self.action.setObjectName("AirshedTimeOfDayAction")
        self.action.setToolTip("Airshed: play the usual day or real dates")
        self.action.setCheckable(True)
        self.action.triggered.connect(self._toggle_dock)
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToMenu(_MENU, self.action)
        self.share_action = QAction("Share One Colour Scale", self.iface.mainWindow())
        self.share_action.setStatusTip("Give the selected maps the same colours, to compare them")
        self.share_action.triggered.connect(self._share_scale)
        self.iface.addPluginToMenu(_MENU, self.share_action)
        QgsProject.instance().layerWasAdded.connect(timed_layers.switch_on)
        self.iface.projectRead.connect(self._resume)
        self._resume()

    def _toggle_dock(self, shown: bool) -> None:
        """The first time, pandas and scipy can take seconds to load. The window does not wait."""
        if self.dock is not None or self._is_loaded:
            self.show_dock(shown)
        elif self._loading is None:
            self._loading = QgsTask.fromFunction(
                "Loading Airshed",
                lambda _: import_module(".algorithms.maps.live_hours", __package__),
                on_finished=self._loaded,
                flags=QgsTask.Flag.Silent,
            )
            QgsApplication.taskManager().addTask(self._loading)

    def _loaded(self, *_outcome: object) -> None:
        """If a package is missing, ``show_dock`` finds that too, and says so."""
        self._is_loaded = True
        if self.action is not None and self.action.isChecked():
            self.show_dock()

    def show_dock(self, shown: bool = True) -> None:
        if self.dock is None and self.action is not None:
            try:
                with errors_explained():
                    from .ui.dock import TimeOfDayDock
            except QgsProcessingException as error:
                self.action.setChecked(False)
                self.iface.messageBar().pushCritical("Airshed", str(error))
                return
            self.dock = TimeOfDayDock(self.iface.mapCanvas(), self.iface.mainWindow())
            self.dock.visibilityChanged.connect(self.action.setChecked)
            self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        if self.dock is not None:
            self.dock.setUserVisible(shown)
            self.dock.setFocus()

    def _share_scale(self) -> None:
        try:
            with errors_explained():
                from .ui.shared_scale import share_scale

                share_scale(self.iface.layerTreeView().selectedLayersRecursive())
        except QgsProcessingException as error:
            self.iface.messageBar().pushWarning("Airshed", str(error))

    def _resume(self) -> None:
        if saved.has_live_layer():
            self.show_dock()

    def unload(self) -> None:
        if self.dock is not None:
            self.iface.removeDockWidget(self.dock)
            self.dock.dispose()
            self.dock = None
        if self.action is not None:
            from .ui.sources.factory import EditorFactory

            EditorFactory.unregister()
            QgsProject.instance().layerWasAdded.disconnect(timed_layers.switch_on)
            self.iface.projectRead.disconnect(self._resume)
            self.iface.removeToolBarIcon(self.action)
            self.iface.removePluginMenu(_MENU, self.action)
            self.action.deleteLater()
            self.action = None
        if self.share_action is not None:
            self.iface.removePluginMenu(_MENU, self.share_action)
            self.share_action.deleteLater()
            self.share_action = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
