"""QGIS layers as the science's Features and Raster.

An input is taken on the main thread and read on the worker. Selections, filters, unsaved edits,
and a CRS or nodata set on the layer are all honoured.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRectangle,
    QgsUnsetAttributeValue,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

from ...algorithms.errors import AirshedError
from ...algorithms.grid.area import Area
from ...algorithms.grid.crs import require
from ...algorithms.grid.features import Features, read_features, wrong_encoding
from ...algorithms.grid.geotiff import OutputBand, OutputFile, write_rasters
from ...algorithms.grid.grid import Grid
from ...algorithms.grid.raster import Band, Raster
from ...algorithms.inputs.layers import Layer
from ...algorithms.progress import Progress
from .stored import HOURS_PROVIDER, stored_in

_ROWS_BETWEEN_CHECKS = 5000


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else ""


class LayerInput:
    def __init__(self, layer: QgsMapLayer) -> None:
        self.provider = layer.providerType()
        self.uri = QgsProviderRegistry.instance().decodeUri(self.provider, layer.source())
        self.path: str = self.uri.get("path") or ""  # '' where it is no file
        self.stored = stored_in(layer)
        self.crs = crs_text(layer.crs())
        # Layers that Processing loads from a path get generic names.
        self.is_named = layer.project() is not None or not self.path
        self.file_name: str = self.uri.get("layerName") or Path(self.path).name.partition(".")[0]
        self.name: str = layer.name() if self.is_named else self.file_name


class VectorInput(LayerInput, Layer):
    def __init__(
        self,
        layer: QgsVectorLayer,
        source: QgsProcessingFeatureSource | None = None,
        is_subset: bool = False,
    ) -> None:
        super().__init__(layer)
        self._source = QgsVectorLayerFeatureSource(layer) if source is None else source
        self.fields, self.wkb_type = layer.fields(), layer.wkbType()
        self.field_names: list[str] = self.fields.names()
        self.has_geometry: bool = self.wkb_type != Qgis.WkbType.NoGeometry
        # Whether the file holds just what the layer shows, so that it can be read in bulk.
        self.is_plain = not (is_subset or layer.subsetString() or layer.isModified())
        self.ogr_layer: str | int = self.uri.get("layerName") or self.uri.get("layerId") or 0
        keys = [self.field_names[index] for index in layer.primaryKeyAttributes()]
        # Features that are not saved yet have no key.
        self.key_field: str = keys[0] if len(keys) == 1 and not layer.isModified() else ""
        self.encoding: str = layer.dataProvider().encoding()
        self.stored_fields = {
            self.fields[index].name()
            for index in range(len(self.fields))
            if self.fields.fieldOrigin(index) == Qgis.FieldOrigin.Provider
        }

    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        if self.can_read_in_bulk(fields) and self.key_field not in fields:
            features = read_features(self.path, self.ogr_layer, fields, geometry, progress, True)
            return replace(features, name=self.name, crs=self.crs or features.crs)

        request = QgsFeatureRequest().setSubsetOfAttributes(fields, self.fields)
        if not geometry:
            request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        rows, blobs = [], []
        for feature in self.features(progress, request):
            rows.append(feature.attributes() if fields else ())
            if geometry:
                blobs.append(feature.geometry().asWkb().data() or None)
        indexes = {field: self.fields.indexOf(field) for field in fields}
        columns = {field: [plain_value(row[i]) for row in rows] for field, i in indexes.items()}
        # QGIS puts one sign for all that it cannot decode, which would merge ids and classes.
        if any(
            "\ufffd" in cell for cells in columns.values() for cell in cells if type(cell) is str
        ):
            raise wrong_encoding(self.name, self.encoding or "UTF-8")
        table = pd.DataFrame({n: _exact(c) for n, c in columns.items()}, pd.RangeIndex(len(rows)))
        return Features(self.name, self.crs, table, np.array(blobs, object) if geometry else None)

    def features(
        self, progress: Progress, request: QgsFeatureRequest | None = None
    ) -> Iterator[QgsFeature]:
        """In the order of ``read``. Invalid geometry comes through, to be mended or counted."""
        arguments = [request or QgsFeatureRequest()]
        if isinstance(self._source, QgsProcessingFeatureSource):
            arguments.append(Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
        for count, feature in enumerate(self._source.getFeatures(*arguments)):
            if count % _ROWS_BETWEEN_CHECKS == 0:
                progress.check()
            yield feature

    def can_read_in_bulk(self, fields: Sequence[str]) -> bool:
        options = {key for key, value in self.uri.items() if value}
        is_numeric = all(self.fields.field(field).isNumeric() for field in fields)
        return (
            self.is_plain
            and self.provider == "ogr"
            and options <= {"path", "layerName", "layerId"}
            and self.stored_fields.issuperset(fields)
            and (is_numeric or self.encoding == "UTF-8")
        )


class RasterInput(LayerInput):
    def __init__(self, layer: QgsRasterLayer) -> None:
        super().__init__(layer)
        self._provider = layer.dataProvider().clone()
        self._source = layer.source()

    def open(self, progress: Progress) -> Raster:
        is_file = self.provider in ("gdal", HOURS_PROVIDER)
        path = self._source if is_file else self._copied(progress)
        raster = Raster.open(path, self.name if self.is_named else "", self.crs)
        return replace(raster, bands=tuple(map(self._as_shown, raster.bands)))

    def _as_shown(self, band: Band) -> Band:
        """With the nodata that is set on the layer."""
        can_switch_off = self.provider == "gdal" and band.nodata is not None
        if can_switch_off and not self._provider.useSourceNoDataValue(band.number):
            band = replace(band, nodata=None)
        ranges = [(r.min(), r.max()) for r in self._provider.userNoDataValues(band.number)]
        hidden = tuple(
            (-math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high)
            for low, high in ranges
        )
        return replace(band, hidden=hidden) if hidden else band

    def _copied(self, progress: Progress) -> str:
        """A GeoTIFF of a layer that GDAL cannot open, such as a virtual raster."""
        provider, box = self._provider, self._provider.extent()
        width, height = provider.xSize(), provider.ySize()
        if not (width and height):
            raise AirshedError(f"“{self.name}” has no cells of its own. Export it as a GeoTIFF.")
        corner, cell = (
            (box.xMinimum(), box.yMaximum()),
            (box.width() / width, box.height() / height),
        )
        grid = Grid(require(self.crs, self.name), *corner, *cell, width, height)
        numbers, one_at_a_time = range(1, provider.bandCount() + 1), threading.Lock()

        def read(tile: Grid) -> np.ndarray:
            window = (QgsRectangle(*tile.bounds), tile.width, tile.height)
            with one_at_a_time:
                blocks = [provider.block(number, *window) for number in numbers]
            values = np.array([block.as_numpy(use_masking=False) for block in blocks], float)
            for band, block in zip(values, blocks):
                if block.hasNoDataValue():
                    band[band == block.noDataValue()] = np.nan
            return values

        path = QgsProcessingUtils.generateTempFilename("raster.tif")
        file = OutputFile(path, [OutputBand("")] * len(numbers), self.name)
        write_rasters([file], Area(grid), read, progress.part(0, 0))
        return path


def take_inputs(
    tool: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, list[LayerInput]]:
    """The layers given for each parameter."""
    inputs: dict[str, list[LayerInput]] = {}
    for definition in tool.parameterDefinitions():
        name, kind = definition.name(), definition.type()
        value = parameters.get(name)
        if kind not in ("source", "raster", "layer", "multilayer") or not value:
            continue
        if kind == "multilayer":
            if definition.layerType() == Qgis.ProcessingSourceType.File:
                continue
            layers = tool.parameterAsLayerList(parameters, name, context)
            if isinstance(value, list) and len(layers) < sum(map(bool, value)):
                raise AirshedError(f"A layer in {name} cannot be opened.")
            inputs[name] = [_taken(layer, name) for layer in layers]
        elif kind == "layer":
            inputs[name] = [_taken(tool.parameterAsLayer(parameters, name, context), name)]
        elif kind == "raster":
            inputs[name] = [_taken(tool.parameterAsRasterLayer(parameters, name, context), name)]
        else:
            is_defined = isinstance(value, QgsProcessingFeatureSourceDefinition)
            is_subset = is_defined and bool(
                value.selectedFeaturesOnly or value.featureLimit >= 0 or value.filterExpression
            )
            whole = {**parameters, name: value.source if is_defined else value}
            layer = tool.parameterAsVectorLayer(whole, name, context)
            # QGIS would open a text file a second time, and scan all of it again.
            opened = parameters if is_defined or layer is None else {**parameters, name: layer}
            source = tool.parameterAsSource(opened, name, context)
            if layer is None or source is None:
                raise AirshedError(f"The layer given as {name} cannot be opened.")
            inputs[name] = [VectorInput(layer, source, is_subset)]
    return inputs


def _taken(layer: QgsMapLayer | None, parameter: str) -> LayerInput:
    if isinstance(layer, QgsVectorLayer):
        return VectorInput(layer)
    if isinstance(layer, QgsRasterLayer) and layer.isValid():
        return RasterInput(layer)
    raise AirshedError(f"A layer in {parameter} cannot be opened as a vector or a raster.")


def _exact(cells: list[Any]) -> pd.Series:
    """Beside a NULL, pandas would make floats of ids of 18 digits, and so merge them."""
    is_long = None in cells and any(type(cell) is int and abs(cell) > 2**53 for cell in cells)
    return pd.Series(cells, dtype=object if is_long else None)


def plain_value(value: Any) -> Any:
    if isinstance(value, QDateTime) and not value.isValid():
        # A time that this machine's clock skips in spring is invalid to Qt, but keeps its digits.
        date, time = plain_value(value.date()), plain_value(value.time())
        return f"{date}T{time}" if date and time else None
    if isinstance(value, (QDateTime, QDate, QTime)):
        return value.toString(Qt.DateFormat.ISODate) or None
    return None if isinstance(value, (QVariant, QgsUnsetAttributeValue)) else value
