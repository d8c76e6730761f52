"""Layers from files, from pandas tables and from results, and how each is opened."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Union

import numpy as np
import pandas as pd
from osgeo import gdal, ogr

from ..errors import AirshedError
from ..grid.crs import LON_LAT, transform
from ..grid.features import Features, find_field, point_geometries, read_features
from ..grid.gdal_errors import gdal_errors, quietly
from ..grid.raster import Raster
from ..grid.table_files import point_runs
from ..progress import Progress
from .base import Layer
from .table_file import TableFile, is_table_file


class FileLayer(Layer):
    """Any file that GDAL reads. A table of a GeoPackage is ``city.gpkg|layername=roads``."""

    def __init__(self, path: str, table: str = "") -> None:
        self.path = path
        self._table: str | int = table or 0
        self.name = table or Path(self.path).name.partition(".")[0]
        with gdal_errors(f"read {self.path}"), gdal.OpenEx(self.path, gdal.OF_VECTOR) as dataset:
            if (layer := dataset.GetLayer(self._table)) is None:
                raise AirshedError(f"{self.path} has no layer “{table}”.")
            self.field_names = [field.GetName() for field in layer.schema]
            self.has_geometry = layer.GetGeomType() != ogr.wkbNone
            self.crs = layer.GetSpatialRef().ExportToWkt() if layer.GetSpatialRef() else ""

    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        features = read_features(self.path, self._table, fields, geometry, progress)
        return replace(features, name=self.name)


class TableLayer(Layer):
    """A pandas table, with a point for each row where ``xy`` is given.

    As a result, it is coloured by the field ``shown``, which is in ``unit``.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        name: str = "the table",
        xy: np.ndarray | None = None,
        crs: str = "",
        shown: str = "",
        unit: str = "",
    ) -> None:
        self.table = table.rename(columns=str).reset_index(drop=True)
        self.name, self.xy, self.crs, self.shown, self.unit = name, xy, crs, shown, unit
        self.field_names, self.has_geometry = list(self.table), xy is not None

    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        points = point_geometries(self.xy) if geometry and self.xy is not None else None
        return Features(self.name, self.crs, self.table[fields], points)

    def to_pandas(self) -> pd.DataFrame:
        # Without making a geometry for each of what may be ten million rows.
        if self.xy is None or self.lon_lat_fields():
            return self.table[self.field_names]
        points, repeats = point_runs(self.xy)
        degrees = zip(("longitude", "latitude"), transform(points, self.crs, LON_LAT).round(7).T)
        return self.table.assign(**{name: np.repeat(axis, repeats) for name, axis in degrees})


class ExtendedLayer(Layer):
    """Every row of ``source`` as it is, with the columns of ``added`` after its own."""

    def __init__(
        self, source: Layer, added: pd.DataFrame, name: str, shown: str = "", unit: str = ""
    ) -> None:
        self.source, self.added = source, added.reset_index(drop=True)
        self.name, self.shown, self.unit = name, shown, unit
        self.crs, self.has_geometry = source.crs, source.has_geometry
        self._own = dict(zip(made_room(source.field_names, added), source.field_names))
        self.field_names = [*self._own, *added]
        renamed = {own: name for name, own in self._own.items()}
        self.axes = [renamed[find_field(axis, source.field_names, name)] for axis in source.axes]

    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        own = [field for field in fields if field in self._own]
        rows = self.source.copied([self._own[field] for field in own], geometry)
        table = pd.concat([rows.table.set_axis(own, axis=1), self.added], axis=1)
        return replace(rows, name=self.name, table=table[fields])


LayerLike = Union[Layer, pd.DataFrame, str, PathLike]
RasterLike = Union[Raster, str, PathLike]


def open_layer(layer: LayerLike) -> Layer:
    if isinstance(layer, Layer):
        return layer
    if isinstance(layer, pd.DataFrame):
        return TableLayer(layer)
    path, _, table = str(layer).partition("|layername=")
    is_table = is_table_file(path)
    return TableFile(path, Progress(), tab=table) if is_table else FileLayer(path, table)


def open_raster(raster: RasterLike) -> Raster:
    return raster if isinstance(raster, Raster) else Raster.open(str(raster))


def open_either(layer: LayerLike | RasterLike) -> Layer | Raster:
    is_path = isinstance(layer, (str, PathLike))
    if is_path and _is_raster(path := str(layer).partition("|")[0]):
        return Raster.open(path)
    return layer if isinstance(layer, Raster) else open_layer(layer)


def _is_raster(path: str) -> bool:
    """GeoPackage, netCDF and JPEG 2000 can hold either kind."""
    if is_table_file(path):
        return False
    with gdal_errors(f"read {path}"):
        driver = gdal.IdentifyDriverEx(path, gdal.OF_VECTOR)
    if driver is None or not driver.GetMetadataItem(gdal.DCAP_RASTER):
        return driver is None
    with quietly():
        dataset = gdal.OpenEx(path, gdal.OF_VECTOR)
        return not (dataset and dataset.GetLayerCount())


def made_room(names: list[str], columns: pd.DataFrame) -> list[str]:
    """New columns keep their documented names; a field in the way becomes input_NAME."""
    added = {str(name).lower() for name in columns}
    taken, result = added | {name.lower() for name in names}, []
    for name in names:
        if name.lower() in added:
            while name.lower() in taken:
                name = f"input_{name}"
        result.append(name)
    return result
