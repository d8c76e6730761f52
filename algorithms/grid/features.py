"""A vector layer read into memory: a table, and a geometry for each row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from osgeo import gdal, ogr

from ..errors import AirshedError
from ..numbers import parse_numbers
from ..progress import Progress, listed
from ..spreadsheets import unescaped
from . import crs as crs_tools
from .gdal_errors import gdal_errors
from .shapes import Shapes

_TIME_TYPES = (ogr.OFTTime, ogr.OFTDateTime)


@dataclass(frozen=True)
class Features:
    name: str
    crs: str  # '' where the layer has none
    table: pd.DataFrame  # dates and times are ISO 8601 text
    geometries: np.ndarray | None  # WKB bytes or None for each row; None for a plain table

    def __len__(self) -> int:
        return len(self.table)

    def column(self, field: str) -> pd.Series:
        return self.table[find_field(field, list(self.table.columns), self.name)]

    def numbers(self, field: str) -> np.ndarray:
        """NaN where a value is NULL or no number."""
        return parse_numbers(self.column(field), f"the field “{field}” of “{self.name}”")

    def texts(self, field: str) -> np.ndarray:
        """Ids and classes as text: 7.0 is '7', '007' stays, and NULL is ''."""
        codes, distinct = pd.factorize(self.column(field))
        whole = (
            int(v) if isinstance(v, float) and v.is_integer() else v for v in distinct.tolist()
        )
        return np.array([*(unescaped(str(value)).strip() for value in whole), ""], dtype=object)[
            codes
        ]

    @cached_property
    def shapes(self) -> Shapes:
        if not len(self):
            raise AirshedError(f"“{self.name}” has no features.")
        if self.geometries is None:
            raise AirshedError(f"“{self.name}” is a plain table, and geometry is needed.")
        shapes = Shapes.from_wkb(self.geometries, crs_tools.require(self.crs, self.name))
        if not len(shapes.vertices):
            raise AirshedError(f"No feature of “{self.name}” has a geometry.")
        return shapes

    def points(self, crs: str | None = None) -> np.ndarray:
        """One position for each row, NaN where it has none. A multipoint gives its mean."""
        shapes = self.shapes
        if shapes.kind != "point":
            raise AirshedError(f"“{self.name}” holds {shapes.kind}s, and points are needed.")
        counts = np.bincount(shapes.feature, minlength=len(self))
        sums = [np.bincount(shapes.feature, axis, len(self)) for axis in shapes.vertices.T]
        xy = np.column_stack(sums) / np.where(counts, counts, np.nan)[:, None]
        return crs_tools.transform(xy, self.crs, crs or self.crs)


def point_geometries(xy: np.ndarray) -> np.ndarray:
    """WKB, with None where there is no position."""
    blobs = shapely.to_wkb(shapely.points(xy))
    blobs[~np.isfinite(xy).all(axis=1)] = None
    return blobs


def wrong_encoding(layer_name: str, encoding: str) -> AirshedError:
    return AirshedError(
        f"The text of “{layer_name}” is not in {encoding}. Set the layer's encoding to the one "
        "that it was saved in, such as windows-1252, or save it as UTF-8."
    )


def find_field(wanted: str, fields: Sequence[str], layer_name: str) -> str:
    """The layer's own spelling of a field's name, which may differ in case or end spaces."""
    alike = [field for field in fields if field.strip().lower() == wanted.strip().lower()]
    if not alike:
        raise AirshedError(
            f"“{layer_name}” has no field “{wanted}”. Its fields are: {listed(fields, 30)}."
        )
    return wanted if wanted in alike else alike[0]


def read_features(
    path: str | Path,
    layer: str | int = 0,
    fields: Sequence[str] | None = None,
    geometry: bool = True,
    progress: Progress | None = None,
    is_utf8: bool = False,
) -> Features:
    """Read a whole OGR layer in bulk: all its fields, or only ``fields``.

    ``is_utf8`` overrides the encoding that a shapefile declares.
    """
    with gdal_errors(f"read {path}"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR, open_options=["@ENCODING="] * is_utf8)
        source = dataset.GetLayer(layer)
        if source is None:
            raise AirshedError(f"{path} has no layer “{layer}”.")
        types = {field.GetName(): field.GetType() for field in source.schema}
        name = source.GetName()
        chosen = list(types) if fields is None else [find_field(f, [*types], name) for f in fields]
        geometry = geometry and source.GetGeomType() != ogr.wkbNone
        times = [field for field in chosen if types[field] in _TIME_TYPES]
        ignored = [field for field in types if field not in chosen or field in times]
        source.SetIgnoredFields(ignored + ([] if geometry else ["OGR_GEOMETRY"]))
        try:
            columns = _read_columns(source, progress or Progress())
        except UnicodeDecodeError:
            raise wrong_encoding(name, "UTF-8") from None
        if times:
            source.SetIgnoredFields([f for f in types if f not in times] + ["OGR_GEOMETRY"])
            columns.update(_read_times(source, times))
        rows = len(next(iter(columns.values()), []))
        nothing = np.empty(0, dtype=object)
        table = pd.DataFrame(
            {f: columns.get(f, nothing) for f in chosen}, index=pd.RangeIndex(rows), copy=False
        )
        shapes = columns.get(source.GetGeometryColumn() or "wkb_geometry", nothing)
        reference = source.GetSpatialRef()
        crs = reference.ExportToWkt() if reference else ""
        return Features(name, crs, table, shapes if geometry else None)


def _read_columns(source: ogr.Layer, progress: Progress) -> dict[str, Any]:
    texts = {field.GetName() for field in source.schema if field.GetType() == ogr.OFTString}
    pieces: dict[str, list[Any]] = {}
    for batch in source.GetArrowStreamAsNumPy():
        progress.check()
        for name, values in batch.items():
            pieces.setdefault(name, []).append((_decoded if name in texts else _copied)(values))
    return {
        name: pd.concat(parts, ignore_index=True)
        if name in texts
        else _unmasked(np.ma.concatenate(parts))
        for name, parts in pieces.items()
    }


def _decoded(values: np.ndarray) -> pd.Series:
    """In pandas' own type for text, which takes seconds to make from a whole column at once."""
    codes, distinct = pd.factorize(np.ma.getdata(values).astype(object))
    codes[np.ma.getmaskarray(values)] = -1
    texts = pd.Series([*(t.decode() if isinstance(t, bytes) else t for t in distinct), "", None])
    return pd.Series(texts.array.take(codes))


def _copied(values: np.ndarray) -> np.ndarray:
    """A batch's memory is reused."""
    data = np.ma.getdata(values)
    if data.dtype.kind == "M":  # dates; times are read by _read_times
        codes, days = pd.factorize(data.astype("datetime64[D]").astype(np.int64))
        data = np.datetime_as_string(days.astype("datetime64[D]")).astype(object)[codes]
    return np.ma.array(data, mask=np.ma.getmask(values), copy=True)


def _unmasked(column: np.ma.MaskedArray) -> np.ndarray:
    """With NULL as NaN, or as None where floats would not do, as for ids of 18 digits."""
    data, kind = column.data, column.dtype.kind
    if not np.any(missing := np.ma.getmask(column)):
        return data
    fits_floats = kind == "f" or (kind in "iu" and (np.abs(data[~missing]) <= 2**53).all())
    data = data.astype(float if fits_floats else object)
    data[missing] = None
    return data


def _read_times(source: ogr.Layer, fields: list[str]) -> dict[str, np.ndarray]:
    """Row by row, because bulk reading moves times to UTC and so loses the local clock."""
    source.ResetReading()
    rows = [[row.GetFieldAsString(f).replace("/", "-") or None for f in fields] for row in source]
    table = np.array(rows, dtype=object).reshape(-1, len(fields))
    return dict(zip(fields, table.T))
