"""A vector layer or table that is read only when, and as far as, a job needs it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..grid.crs import LON_LAT, require, transform
from ..grid.features import Features, find_field, point_geometries
from ..grid.table_files import SEPARATORS, write_table
from ..measurements.importer.names import role_of
from ..measurements.network import lon_lat
from ..progress import Progress


class PointRows(NamedTuple):
    rows: Features
    xy: np.ndarray  # in the CRS of the rows; NaN where one has no position


class Layer(ABC):
    """Rows with fields, and perhaps geometry."""

    name: str
    field_names: list[str]
    has_geometry: bool
    crs: str = ""
    axes: Sequence[str] = ()  # the x and y fields that its points are made from, if they are
    path: str = ""  # '' where it is no file

    @abstractmethod
    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        """``fields`` are in the layer's own spelling."""

    def has_field(self, name: str) -> bool:
        return name.strip().lower() in (field.strip().lower() for field in self.field_names)

    def fields_for(self, role: str) -> list[str]:
        """Those with a usual name for a role, such as 'station', the best first."""
        return sorted((name for name in self.field_names if role_of(name)[0] == role), key=role_of)

    def lon_lat_fields(self) -> list[str]:
        axes = self.fields_for("longitude")[:1] + self.fields_for("latitude")[:1]
        return axes if len(axes) == 2 else []

    @property
    def is_placed(self) -> bool:
        return self.has_geometry or bool(self.lon_lat_fields())

    def points(self, fields: Sequence[str], progress: Progress) -> PointRows:
        """The named fields and each row's position, which is quicker than its geometry."""
        axes = list(self.axes) if self.has_geometry else self.lon_lat_fields()
        rows = self.read([*fields, *axes], progress, geometry=not axes)
        if not axes:
            return PointRows(rows, _positions(rows, progress))
        x, y = map(rows.numbers, axes)
        if self.has_geometry:
            require(self.crs, self.name)
            return PointRows(rows, np.column_stack([x, y]))
        progress.info(f"“{self.name}” is placed by “{axes[0]}” and “{axes[1]}”, as WGS 84.")
        return PointRows(replace(rows, crs=LON_LAT), lon_lat(x, y))

    def copied(self, fields: list[str], geometry: bool) -> Features:
        """As a result keeps them."""
        return self._read(fields, geometry, Progress())

    def read(self, fields: Sequence[str], progress: Progress, geometry: bool = True) -> Features:
        """The named fields; empty names are passed over. A table's lon and lat make points."""
        if geometry and not self.has_geometry and self.is_placed:
            rows, xy = self.points(fields, progress)
            return replace(rows, geometries=point_geometries(xy))
        own = dict.fromkeys(find_field(f, self.field_names, self.name) for f in fields if f)
        return self._read(list(own), geometry and self.has_geometry, progress)

    def to_pandas(self) -> pd.DataFrame:
        """Every field and, for points, their ``longitude`` and ``latitude``."""
        return self.as_table(Progress())

    def as_table(self, progress: Progress) -> pd.DataFrame:
        """``to_pandas``, which can be cancelled."""
        needs_degrees = self.has_geometry and not self.lon_lat_fields()
        rows = self.copied(self.field_names, needs_degrees and not self.axes)
        progress.check()
        if needs_degrees and self.axes:
            degrees = transform(np.column_stack([*map(rows.numbers, self.axes)]), self.crs, LON_LAT)
        elif needs_degrees and rows.shapes.kind == "point":
            degrees = rows.points(LON_LAT)
        else:
            return rows.table
        longitude, latitude = degrees.round(7).T
        return rows.table.assign(longitude=longitude, latitude=latitude)

    def write(self, destination: str | PathLike) -> None:
        """Save it as ``.gpkg``, ``.gpkg|layername=NAME``, ``.csv`` or ``.tsv``.

        A GeoPackage keeps its other tables. In CSV, points become ``longitude`` and ``latitude``.
        """
        if Path(destination).suffix.lower() in SEPARATORS:
            write_table(str(destination), self.to_pandas())
        else:
            rows = self.copied(self.field_names, self.has_geometry)
            write_table(str(destination), rows.table, rows.geometries, rows.crs)


def _positions(rows: Features, progress: Progress) -> np.ndarray:
    """Measurements repeat a few places many times, so each is decoded once in a million rows."""
    if rows.geometries is None or not len(rows):
        return rows.points()
    parts = []
    for blobs in np.array_split(rows.geometries, 1 + len(rows) // 1_000_000):
        progress.check()
        shape, distinct = pd.factorize(blobs)
        places = replace(rows, table=pd.DataFrame(index=range(len(distinct))), geometries=distinct)
        known = places.points() if len(distinct) else np.empty((0, 2))
        parts.append(np.vstack([known, [np.nan, np.nan]])[shape])
    return np.concatenate(parts)
