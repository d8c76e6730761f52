"""The dated surface: a diurnal surface that also answers every real hour of its record.

The hours are an .npz archive inside the GeoTIFF, and a metadata item says where. In the metadata
itself, ten years would be parsed again each time that GDAL opens the file to read a tile.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..errors import AirshedError
from ..formats import unarchived
from ..grid.crs import transform
from ..grid.gdal_errors import closed_after, gdal_errors
from ..grid.grid import Grid
from ..grid.raster import ON_EDGE, Raster
from ..measurements.record import Record
from ..models.dated.hours import DatedPlaces, RealHours
from ..models.dated.timeline import Timeline
from ..progress import Progress
from .surface import FORMAT, Surface

_KEY, _DOMAIN = "BYTES", "AIRSHED_HOURS"
_ARCHIVE_START = b"PK\x03\x04"


def add_hours(path: Path, archive: bytes) -> None:
    """Make a finished diurnal surface a dated one."""
    with path.open("ab") as file:
        start = file.tell()
        file.write(archive + bytes(len(archive) % 2))  # a TIFF directory starts at an even byte
    with (
        gdal_errors(f"write {path.name}"),
        closed_after(gdal.Open(str(path), gdal.GA_Update)) as dataset,
    ):
        dataset.SetMetadataItem(_KEY, f"{start} {len(archive)}", _DOMAIN)


def is_dated(raster: Raster) -> bool:
    """False too for a copy that another program has clipped or converted, which keeps no hours."""
    return _archive(raster, len(_ARCHIVE_START)) == _ARCHIVE_START


@dataclass(frozen=True)
class DatedSurface:
    """Get places from it, and put them to ``hours``.

    A point has the values of its cell, so that tables and maps agree.
    """

    surface: Surface
    hours: RealHours
    arrays: Mapping[str, np.ndarray]

    @classmethod
    def open(cls, path: str | Path, name: str = "") -> DatedSurface:
        return cls.of(Surface.open(path, name))

    @classmethod
    def of(cls, surface: Surface) -> DatedSurface:
        raster = surface.raster
        if not is_dated(raster):
            raise AirshedError(
                f"“{raster.name}” knows the usual day, but no real dates. Make a dated surface by "
                "giving MEASUREMENTS to Blend, and do not clip or convert it in another program."
            )
        with FORMAT.damage(raster.name):
            arrays = unarchived(_archive(raster))
            return cls(surface, RealHours.from_arrays(arrays, surface.curves), arrays)

    @property
    def timeline(self) -> Timeline:
        return self.hours.timeline

    @cached_property
    def record(self) -> Record:
        """What ``surface.stations`` measured, on the rows of the timeline."""
        stations = self.surface.stations
        with FORMAT.damage(self.surface.raster.name):
            values = self.arrays["values"].reshape(len(self.timeline), len(stations))
        empty = self.timeline.as_record()
        return replace(empty, stations=stations.ids, values=values, quantity=stations.quantity)

    def at_points(self, xy: np.ndarray, crs: str, progress: Progress | None = None) -> DatedPlaces:
        return self.of_cells(self.surface.raster.at_points(xy, crs, progress), xy, crs)

    def of_cells(self, bands: np.ndarray, xy: np.ndarray, crs: str) -> DatedPlaces:
        """``at_points``, where the bands beneath the points have been read already."""
        raster = self.surface.raster
        centres = raster.place(np.floor(raster.pixels(xy, crs) + ON_EDGE) + 0.5)
        return self.places(bands, centres, raster.crs)

    def on_tile(self, tile: Grid) -> DatedPlaces:
        """Its cells, row by row."""
        bands = self.surface.raster.on(tile).reshape(-1, tile.size)
        return self.places(bands.T, tile.centres(), tile.crs)

    def places(self, bands: np.ndarray, xy: np.ndarray, crs: str) -> DatedPlaces:
        """From the file's bands, shaped (places, bands), however they were read."""
        values, xy = self.surface.of_bands(bands), transform(xy, crs, self.surface.model_crs)
        return self.hours.places(xy, values.scores, values.spreads, values.extrapolated)


def _archive(raster: Raster, most: int | None = None) -> bytes:
    with gdal_errors(f"read “{raster.name}”"):
        where = raster.metadata(_KEY, _DOMAIN).split()
        if len(where) != 2 or not all(map(str.isdecimal, where)):
            return b""
        start, size = map(int, where)
        if start + size > gdal.VSIStatL(raster.path).size:
            return b""
        file = gdal.VSIFOpenL(raster.path, "rb")
        try:
            gdal.VSIFSeekL(file, start, 0)
            return bytes(gdal.VSIFReadL(1, most or size, file))
        finally:
            gdal.VSIFCloseL(file)
