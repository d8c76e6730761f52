"""The rows of an output: from pandas tables, or from a layer with columns added."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsVectorFileWriter,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.errors import AirshedError
from ...algorithms.grid import table_files
from ...algorithms.grid.background import cancellable
from ...algorithms.grid.gdal_errors import gdal_errors
from ...algorithms.grid.publishing import DATABASES
from ...algorithms.grid.table_files import TablePart
from ...algorithms.inputs.layers import ExtendedLayer, TableLayer, made_room
from ...algorithms.progress import Progress
from ..inputs.layers import VectorInput, plain_value

WORKBOOKS = (".xlsx", ".ods")
_MOST_SHEET_ROWS = 2**20 - 1  # all that Excel and LibreOffice show, less the header
_FEATURES_AT_ONCE = 5000
_LINES_AND_POLYGONS = (
    Qgis.WkbType.LineString,
    Qgis.WkbType.MultiLineString,
    Qgis.WkbType.Polygon,
    Qgis.WkbType.MultiPolygon,
)
_TYPES = {
    "float64": QMetaType.Type.Double,
    "int64": QMetaType.Type.LongLong,
    "int32": QMetaType.Type.Int,
    "bool": QMetaType.Type.Bool,
    "date32": QMetaType.Type.QDate,
    "string": QMetaType.Type.QString,
}


class Rows:
    """``table``, with ``geometry`` or after the fields and geometry of ``source``.

    A table that comes in parts has no ``count``, and can be written only once.
    """

    def __init__(
        self,
        table: pd.DataFrame | Iterable[pd.DataFrame],
        crs: str = "",
        geometry: np.ndarray | None = None,
        source: VectorInput | None = None,
    ) -> None:
        self.crs, self._geometry, self._source = crs, geometry, source
        self.count = len(table) if isinstance(table, pd.DataFrame) else None
        self._table = table
        self._head: pd.DataFrame = table  # all of it, or its first part
        if self.count is None:
            self._head = next(rest := iter(table), pd.DataFrame())
            self._table = chain([self._head], rest)
        self.fields = _fields(QgsFields() if source is None else source.fields, self._head)
        self.kind = _kind(geometry) if source is None else source.wkb_type
        self.key = "fid" if source and source.key_field == "fid" and "fid" not in self._head else ""

    @classmethod
    def of(cls, layer: TableLayer | ExtendedLayer, suffix: str, progress: Progress) -> Rows:
        """For a file of this kind. In a sheet or CSV, a result's own points become columns."""
        if isinstance(layer, ExtendedLayer) and isinstance(layer.source, VectorInput):
            return cls(layer.added, layer.crs, source=layer.source)
        if suffix in (*table_files.SEPARATORS, *WORKBOOKS):
            if isinstance(layer, ExtendedLayer):
                # Another thread would not reuse the memory that the job has just freed.
                return cls(layer.as_table(progress))
            return cls(cancellable(progress, layer.to_pandas))
        if isinstance(layer, TableLayer):
            return cls(layer.table, layer.crs, layer.xy)
        rows = cancellable(progress, layer.copied, layer.field_names, layer.has_geometry)
        return cls(rows.table, rows.crs, rows.geometries)

    @property
    def layout(self) -> tuple[QgsFields, Qgis.WkbType, QgsCoordinateReferenceSystem]:
        return self.fields, self.kind, QgsCoordinateReferenceSystem(self.crs)

    @property
    def come_in_columns(self) -> bool:
        """Whether ``parts`` is quick and loses nothing, such as a time's own clock."""
        source = self._source
        if source is None:
            return True
        # QGIS calls a shapefile's lines multilines, which they are not in the file.
        is_as_stored = source.path.lower().endswith(".gpkg") and self.kind in _LINES_AND_POLYGONS
        is_as_stored &= len(self._head) <= table_files.MOST_INDEXED_ROWS  # QGIS indexes any number
        return (
            table_files.pa is not None
            and (is_as_stored or self.kind in (Qgis.WkbType.Point, Qgis.WkbType.NoGeometry))
            and all(field.type() in _TYPES.values() for field in source.fields)
        )

    def parts(self, progress: Progress, with_geometry: bool = True) -> Iterator[TablePart]:
        if self._source is None:
            geometry = self._geometry if with_geometry else None
            yield from table_files.in_parts(self._table, geometry, progress)
            return
        in_bulk = self.come_in_columns and self._source.can_read_in_bulk(self._source.field_names)
        read = _columns_of if in_bulk else partial(_features_of, typed=self.come_in_columns)
        size, done = table_files.rows_at_once(len(self.fields)), 0
        with closing(read(self._source, size, progress)) as parts:
            for part in parts:
                progress.update(done / max(1, len(self._head)))
                added = self._head.iloc[done : done + len(part.table)].reset_index(drop=True)
                whole = pd.concat([part.table, added], axis=1)
                yield TablePart(whole.set_axis(self.fields.names(), axis=1), part.wkb)
                done += len(part.table)
        self._require_all(done)
        if not done:
            yield TablePart(pd.DataFrame(columns=self.fields.names()))

    def features(self, progress: Progress) -> Iterator[QgsFeature]:
        parts = table_files.in_parts(self._table, self._geometry, progress)
        originals = None if self._source is None else self._source.features(progress)
        done = 0
        for part in parts:
            rows = zip(*(table_files.cells(column) for _, column in part.table.items()))
            for number, row in enumerate(rows):
                feature = QgsFeature() if originals is None else next(originals, None)
                if feature is None:
                    break
                feature.setAttributes([*feature.attributes(), *row])
                if part.wkb is not None and (blob := part.wkb[number]):
                    (shape := QgsGeometry()).fromWkb(blob)
                    feature.setGeometry(shape)
                done += 1
                yield feature
        if originals is not None:
            self._require_all(done + sum(1 for _ in originals))

    def _require_all(self, count: int) -> None:
        if count != self.count:
            raise AirshedError("An input layer changed while the tool ran. Run it again.")


def write_file(path: Path, table: str, rows: Rows, progress: Progress) -> None:
    """Write a staged file, or add a table to it."""
    suffix = path.suffix.lower()
    if suffix in table_files.SEPARATORS:
        parts = rows.parts(progress, with_geometry=False)
        table_files.write_csv(path, parts, table_files.SEPARATORS[suffix])
    elif suffix == ".gpkg" and rows.come_in_columns and rows.count != 0:
        kind = int(Qgis.WkbType(rows.kind))
        table_files.write_geopackage(path, table, rows.parts(progress), kind, rows.crs, rows.key)
    else:
        most = _MOST_SHEET_ROWS if suffix in WORKBOOKS else np.inf
        fill(_writer(path, table, rows), rows, progress, path.name, most)


def fill(
    sink: QgsFeatureSink, rows: Rows, progress: Progress, name: str, most: float = np.inf
) -> None:
    """Write through QGIS, which takes any format, and close the sink."""
    try:
        done = 0
        for features in _chunks(rows.features(progress), _FEATURES_AT_ONCE):
            done += len(features)
            if max(done, rows.count or 0) > most:
                raise AirshedError(f"{name} can hold {most:,} rows. Choose a .gpkg or .csv file.")
            if not sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert):
                raise AirshedError(f"Cannot write {name}: {sink.lastError()}")
            progress.check()
        if not sink.flushBuffer():
            raise AirshedError(f"Cannot write {name}: {sink.lastError()}")
    finally:
        sip.delete(sink)


def _writer(path: Path, table: str, rows: Rows) -> QgsVectorFileWriter:
    options = QgsVectorFileWriter.SaveVectorOptions()
    driver = DATABASES.get(path.suffix.lower())
    driver = driver or QgsVectorFileWriter.driverForExtension(path.suffix.lower())
    options.driverName, options.fileEncoding, options.layerName = driver, "UTF-8", table
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(driver)
    options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(driver)
    if driver == "GPKG":
        key, shape = (table_files.unused_name(n, rows.fields.names()) for n in ("fid", "geom"))
        options.layerOptions = [f"FID={rows.key or key}", f"GEOMETRY_NAME={shape}"]
    if path.exists():
        existing = QgsVectorFileWriter.ActionOnExistingFile
        options.actionOnExistingFile = existing.CreateOrOverwriteLayer
    context = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(str(path), *rows.layout, context, options)
    if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
        raise AirshedError(f"Cannot write {path.name}: {writer.errorMessage()}")
    return writer


def _kind(geometry: np.ndarray | None) -> Qgis.WkbType:
    """QGIS numbers geometry types as OGR does."""
    return Qgis.WkbType(table_files.geometry_type(geometry) & 0xFFFFFFFF)


def _fields(original: QgsFields, added: pd.DataFrame) -> QgsFields:
    fields = QgsFields()
    for field, name in zip(map(QgsField, original), made_room(original.names(), added)):
        field.setName(name)
        fields.append(field)
    for name, kind in zip(added, table_files.field_types(added)):
        fields.append(QgsField(str(name), _TYPES[kind]))
    return fields


def _columns_of(source: VectorInput, size: int, _: Progress) -> Generator[TablePart, None, None]:
    """Straight from the layer's file."""
    doing = f"read “{source.name}”"
    with gdal_errors(doing):
        dataset = gdal.OpenEx(source.path, gdal.OF_VECTOR)
        layer = dataset.GetLayer(source.ogr_layer)
        shape = layer.GetGeometryColumn() or "wkb_geometry"
        stream = layer.GetArrowStreamAsPyArrow([f"MAX_FEATURES_IN_BATCH={size}"])
    with dataset, stream:  # the stream must end before its dataset does
        while True:
            with gdal_errors(doing):
                batch = stream.GetNextRecordBatch()
            if not batch:
                return
            columns = {n: pd.arrays.ArrowExtensionArray(batch.field(n)) for n in source.field_names}
            table = pd.DataFrame(columns, pd.RangeIndex(len(batch)))
            yield TablePart(table, batch.field(shape) if source.has_geometry else None)


def _features_of(
    source: VectorInput, size: int, progress: Progress, typed: bool
) -> Generator[TablePart, None, None]:
    """With geometry and the fields' own types if ``typed``, and otherwise just enough for CSV."""
    kinds = {stored: kind for kind, stored in _TYPES.items()}
    for features in _chunks(source.features(progress), size):
        columns, wkb = {}, None
        for field, values in zip(source.fields, zip(*(f.attributes() for f in features))):
            column = _plain(values)
            if field.isNumeric():  # in QGIS 3.40, an unsaved feature's key is “Autogenerate”
                column = [None if type(cell) is str else cell for cell in column]
            if typed:
                array = table_files.as_arrow(pd.Series(column), kinds[field.type()])
                column = pd.arrays.ArrowExtensionArray(array)
            columns[field.name()] = column
        if typed and source.has_geometry:
            wkb = [feature.geometry().asWkb().data() or None for feature in features]
        yield TablePart(pd.DataFrame(columns, pd.RangeIndex(len(features))), wkb)


def _plain(values: Iterable[Any]) -> pd.api.extensions.ExtensionArray:
    def text(value: Any) -> str | None:
        return None if (plain := plain_value(value)) is None else str(plain)

    return pd.array([v if type(v) in (str, float, int, bool) else text(v) for v in values])


def _chunks(features: Iterable[QgsFeature], size: int) -> Iterator[list[QgsFeature]]:
    remaining = iter(features)
    while chunk := list(islice(remaining, size)):
        yield chunk
