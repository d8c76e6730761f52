"""Tables as GeoPackage and CSV files, written a part at a time so that memory stays bounded.

With pyarrow whole columns go at once. Without it the same values go row by row, more slowly.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from osgeo import gdal, ogr

from ..errors import AirshedError
from ..files import staging
from ..progress import Progress
from ..spreadsheets import FORMULA_STARTS, escaped
from .crs import reference
from .features import point_geometries
from .gdal_errors import closed_after, gdal_errors
from .publishing import prepared

try:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv
except ImportError:
    pa = None

SEPARATORS = {".csv": ",", ".tsv": "\t"}
_VALUES_AT_ONCE = 300_000
MOST_INDEXED_ROWS = 500_000  # building a spatial index cannot be cancelled
_FIELD_TYPES = {
    "float64": (ogr.OFTReal, ogr.OFSTNone),
    "int64": (ogr.OFTInteger64, ogr.OFSTNone),
    "int32": (ogr.OFTInteger, ogr.OFSTNone),
    "bool": (ogr.OFTInteger, ogr.OFSTBoolean),
    "date32": (ogr.OFTDate, ogr.OFSTNone),
    "string": (ogr.OFTString, ogr.OFSTNone),
}


@dataclass(frozen=True)
class TablePart:
    table: pd.DataFrame
    wkb: Any = None  # bytes or None for each row, in a list or an array


def write_table(
    destination: str | Path,
    table: pd.DataFrame | Iterable[pd.DataFrame],
    geometry: np.ndarray | None = None,
    crs: str = "",
    progress: Progress | None = None,
) -> None:
    """Write a table as GeoPackage, CSV or TSV. A failure leaves an earlier file as it was.

    Parameters
    ----------
    destination
        A file, or ``file.gpkg|layername=NAME``. A GeoPackage keeps its other tables.
    table
        A table, or its consecutive parts, which all have the first one's columns and types.
    geometry
        For each row, x and y or WKB, with NaN or None where it has none. CSV leaves it out.
    crs
        The geometry's coordinate system, such as ``"EPSG:25830"``.
    """
    progress = progress or Progress()
    file, _, name = str(destination).partition("|layername=")
    suffix = Path(file).suffix.lower()
    if suffix not in (".gpkg", *SEPARATORS):
        raise AirshedError(f"Cannot write {Path(file).name}: name a .gpkg, .csv or .tsv file.")
    with staging(file) as stage:
        if suffix == ".gpkg":
            parts, kind = in_parts(table, geometry, progress), geometry_type(geometry)
            write_geopackage(stage.path, name or Path(file).stem, parts, kind, crs)
        else:
            write_csv(stage.path, in_parts(table, None, progress), SEPARATORS[suffix])
        with prepared([stage], progress) as changes:
            changes.apply()


def rows_at_once(columns: int) -> int:
    return max(1, _VALUES_AT_ONCE // max(1, columns))


def in_parts(
    table: pd.DataFrame | Iterable[pd.DataFrame], geometry: np.ndarray | None, progress: Progress
) -> Iterator[TablePart]:
    """Parts that are small enough to cancel between. There is at least one."""
    is_whole, done, columns = isinstance(table, pd.DataFrame), 0, None
    tables: Iterable[pd.DataFrame] = [table] if is_whole else table
    for given in tables:
        columns = list(given.columns) if columns is None else columns
        if list(given.columns) != columns:
            raise AirshedError("The parts of a table must all have the same columns.")
        size = rows_at_once(len(columns))
        for start in range(0, max(1, len(given)), size):
            progress.update(start / max(1, len(given))) if is_whole else progress.check()
            rows = given.iloc[start : start + size]
            shapes = None if geometry is None else geometry[done : done + len(rows)]
            if shapes is not None and len(shapes) != len(rows):
                raise AirshedError("The table has more rows than there are geometries.")
            yield TablePart(rows, None if shapes is None else _as_wkb(shapes))
            done += len(rows)
    if columns is None:
        yield TablePart(pd.DataFrame())


def geometry_type(geometry: np.ndarray | None) -> int:
    """OGR's code for the one type of all these geometries, if they have one."""
    if geometry is None or geometry.ndim == 2:
        return ogr.wkbNone if geometry is None else ogr.wkbPoint
    one_of_each = {blob[:5]: blob for blob in geometry.tolist() if blob}.values()
    with gdal_errors("read a geometry"):
        kinds = {ogr.CreateGeometryFromWkb(blob).GetGeometryType() for blob in one_of_each}
    return kinds.pop() if len(kinds) == 1 else ogr.wkbUnknown


def field_types(table: pd.DataFrame) -> list[str]:
    """How each column is stored, by Arrow's name. All that is no number or date is text."""
    return [_stored_as(dtype) for dtype in table.dtypes]


def _stored_as(dtype: Any) -> str:
    name = "" if isinstance(dtype, np.dtype) else str(dtype)
    if name.endswith("[pyarrow]") and name.startswith(("int32", "int16", "date32")):
        return "date32" if name.startswith("date32") else "int32"  # as its source layer had it
    return {"f": "float64", "i": "int64", "u": "int64", "b": "bool"}.get(dtype.kind, "string")


def cells(column: pd.Series) -> list:
    """Python's own numbers and text, with None where a value is missing."""
    if _stored_as(column.dtype) in ("string", "date32"):
        column = _as_text(column)
    return column.astype(object).where(column.notna(), None).tolist()


def unused_name(name: str, names: Iterable[object]) -> str:
    taken = {str(other).lower() for other in names}
    while name in taken:
        name += "_"
    return name


def write_geopackage(
    path: Path, name: str, parts: Iterator[TablePart], kind: int, crs: str, key: str = ""
) -> None:
    """Add a table to a staged file. ``key`` names a column that holds the rows' own ids."""
    first = next(parts)
    types = dict(zip(map(str, first.table), field_types(first.table)))
    # A field that is merely called fid may repeat, so it cannot be the key.
    key, shape = key or unused_name("fid", types), unused_name("geom", types)
    options = [f"FID={key}", f"GEOMETRY_NAME={shape}", "SPATIAL_INDEX=NO"]
    is_long = len(first.table) >= rows_at_once(len(types))
    with gdal_errors(f"write {path.name}"), closed_after(_opened(path, is_long)) as package:
        layer = package.CreateLayer(name, reference(crs) if crs else None, kind, options)
        for label, (stored, subtype) in ((n, _FIELD_TYPES[t]) for n, t in types.items()):
            field = ogr.FieldDefn(label, stored)
            field.SetSubType(subtype)
            if label != key:
                layer.CreateField(field)
        package.StartTransaction()
        for part in chain([first], parts):
            if len(part.table):
                (_add_rows if pa is None else _add_columns)(layer, part, types)
        package.CommitTransaction()
        if kind != ogr.wkbNone and layer.GetFeatureCount() <= MOST_INDEXED_ROWS:
            texts = ", ".join("'" + text.replace("'", "''") + "'" for text in (name, shape))
            package.ReleaseResultSet(package.ExecuteSQL(f"SELECT CreateSpatialIndex({texts})"))


def write_csv(path: Path, parts: Iterator[TablePart], separator: str) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    first = next(parts)
    with path.open("wb") as file:
        _write_lines(file, [[escaped(str(label)) for label in first.table]], separator)
        for part in chain([first], parts):
            table, kinds = _harmless(part.table), field_types(part.table)
            if pa is None:
                _write_lines(file, zip(*(cells(column) for _, column in table.items())), separator)
            elif len(table):
                _write_columns(file, _arrays(table, kinds), separator)


def _opened(path: Path, is_long: bool) -> gdal.Dataset:
    if path.exists():
        return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
    # Large pages take rows faster, but make even an empty file over 1 MB.
    with gdal.config_options({"OGR_SQLITE_PRAGMA": "page_size=65536"} if is_long else {}):
        return gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)


def _add_columns(layer: ogr.Layer, part: TablePart, types: dict[str, str]) -> None:
    arrays = dict(zip(types, _arrays(part.table, list(types.values()))))
    options = [f"FID={layer.GetFIDColumn()}"] if layer.GetFIDColumn() in types else []
    if part.wkb is not None:
        arrays[layer.GetGeometryColumn()] = pa.array(part.wkb, pa.binary())
        options.append(f"GEOMETRY_NAME={layer.GetGeometryColumn()}")
    layer.WritePyArrow(pa.table(arrays), options)


def _add_rows(layer: ogr.Layer, part: TablePart, types: dict[str, str]) -> None:
    fields = [layer.GetLayerDefn().GetFieldIndex(name) for name in types]
    for number, row in enumerate(zip(*(cells(column) for _, column in part.table.items()))):
        feature = ogr.Feature(layer.GetLayerDefn())
        for field, value in zip(fields, row):
            if field < 0:
                feature.SetFID(value)
            elif value is not None:
                feature.SetField(field, value)
        if part.wkb is not None and (blob := part.wkb[number]):
            feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(blob))
        layer.CreateFeature(feature)


def _write_lines(file: BinaryIO, rows: Iterable[Iterable[object]], separator: str) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    file.write(text.getvalue().encode())


def _write_columns(file: BinaryIO, arrays: list[pa.Array], separator: str) -> None:
    def lines(quoting: str) -> memoryview:
        options = arrow_csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style=quoting
        )
        arrow_csv.write_csv(pa.table(arrays, [""] * len(arrays)), buffer := io.BytesIO(), options)
        return buffer.getbuffer()

    try:
        file.write(lines("none"))
    except pa.ArrowInvalid:  # some text needs quotes, and Arrow gives them to all text or to none
        file.write(lines("needed"))


def _arrays(table: pd.DataFrame, kinds: list[str]) -> list[pa.Array]:
    """Plain floats cross together, since a table may have thousands of such columns."""
    floats = [n for n, t in enumerate(table.dtypes) if t == np.float64 and kinds[n] == "float64"]
    numbers = pa.array(table.iloc[:, floats].to_numpy(float).ravel("F"), from_pandas=True)
    ready = {n: numbers.slice(place * len(table), len(table)) for place, n in enumerate(floats)}
    return [ready[n] if n in ready else as_arrow(table.iloc[:, n], k) for n, k in enumerate(kinds)]


def as_arrow(column: pd.Series, kind: str) -> pa.Array:
    values = _as_text(column) if kind == "string" else column
    return pa.array(values, from_pandas=True).cast(pa.type_for_alias(kind))


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.categories.inferred_type == "string":  # no Python string need be made
            codes = column.cat.codes.to_numpy()
            return pd.Series(column.cat.categories.array.take(codes, allow_fill=True))
    elif pd.api.types.infer_dtype(column) == "string":
        return column
    codes, values = pd.factorize(column)
    texts = [v.isoformat() if hasattr(v, "isoformat") else str(v) for v in values]
    return pd.Series(np.array([*texts, None], object)[codes], dtype=object)


def _harmless(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    for number, kind in enumerate(field_types(table)):
        if kind == "string":
            texts = _as_text(table.iloc[:, number]).astype("string")
            if texts.str[:1].isin(FORMULA_STARTS).any():
                texts = texts.map(escaped, na_action="ignore").astype("string")
            table.isetitem(number, texts)
    return table


def _as_wkb(geometry: np.ndarray) -> list[bytes | None]:
    if geometry.ndim == 1:
        return geometry.tolist()
    points, repeats = point_runs(geometry)
    return np.repeat(point_geometries(points), repeats).tolist()


def point_runs(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run of one point, such as a station's hours, and its length."""
    moves = np.ones(len(xy), dtype=bool)
    moves[1:] = (xy[1:] != xy[:-1]).any(axis=1)
    return xy[moves], np.diff(np.flatnonzero(moves), append=len(xy))
