"""Reading a raster: masked first, then scaled, with NaN for no value. Safe on any thread.

A cell has no value if it is nodata, a fill value that nobody declared, masked or transparent.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..arrays import equal_groups
from ..errors import AirshedError
from ..missing import is_fill, is_result_fill
from ..progress import Progress
from . import crs as crs_tools
from . import longitudes
from .background import in_background
from .crs import Bounds
from .gdal_errors import gdal_errors
from .grid import Grid
from .lasting_threads import on_lasting_thread

TITLE_KEY = "AIRSHED_TITLE"  # metadata: the name of one of our own maps

_MOST_CELLS_READ = 8_000_000
_POINT_BLOCK = 512  # cells each way; less where there are many bands
_BANDS_A_JOB = 600  # of a file that stores them apart, so that a few points use every thread
ON_EDGE = 1e-7  # of a cell: a point this near an edge belongs to the cell after it


@dataclass(frozen=True)
class Band:
    number: int  # from 1
    description: str
    unit: str
    nodata: float | None
    scale: float
    offset: float
    has_mask: bool  # one mask for all the file's bands
    data_type: int  # GDAL's
    has_table: bool  # of attributes, colours or category names
    hidden: tuple[tuple[float, float], ...] = ()  # the user's nodata ranges, in scaled values
    codes: tuple[int, ...] = ()  # of one class: the band reads 1 where it has these, and else 0


@dataclass(frozen=True)
class Raster:
    """Every read opens the file anew, so that threads share nothing and no cache builds up."""

    path: str
    name: str
    crs: str
    geotransform: tuple[float, ...]
    width: int
    height: int
    bands: tuple[Band, ...]
    alpha: int = 0  # the number of the band that says which cells are transparent
    has_bands_apart: bool = False  # else reading one band may decode them all
    holds_results: bool = False  # concentrations or their differences, where −99 is a fill too
    first_column: int = 0  # the file's column that is this raster's first, if it circles the globe

    @classmethod
    def open(cls, path: str | Path, name: str = "", crs: str = "") -> Raster:
        with gdal_errors(f"read the raster “{name or Path(path).stem}”"):
            dataset = gdal.Open(str(path))
            name = name or dataset.GetMetadataItem(TITLE_KEY) or Path(path).stem
            bands = {n: dataset.GetRasterBand(n) for n in range(1, dataset.RasterCount + 1)}
            alphas = [n for n in bands if bands[n].GetColorInterpretation() == gdal.GCI_AlphaBand]
            described = tuple(_described(n, band) for n, band in bands.items() if n not in alphas)
            if not described:
                raise AirshedError(f"The raster “{name}” has no bands.")
            crs = crs_tools.require(crs or dataset.GetProjection(), name)
            layout = (dataset.GetGeoTransform(), dataset.RasterXSize, dataset.RasterYSize)
            apart = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "BAND"
        raster = cls(str(path), name, crs, *layout, described, max(alphas, default=0), apart)
        return raster.facing(np.zeros((1, 2)), crs)

    def metadata(self, key: str, domain: str = "") -> str:
        """Empty where the file has no such item."""
        with gdal_errors(f"read “{self.name}”"):
            return gdal.Open(self.path).GetMetadataItem(key, domain) or ""

    def facing(self, xy: np.ndarray, crs: str) -> Raster:
        """The same cells, with longitudes that run on without a jump around these places."""
        if not crs_tools.is_in_degrees(self.crs):
            return self
        longitude = crs_tools.transform(crs_tools.middle(xy, crs)[None], crs, self.crs)[0, 0]
        (west, *rest), centre = self.geotransform, self.grid.centre[0]
        if not max(abs(longitude), abs(centre)) <= 2 * longitudes.TURN:
            return self  # not degrees after all, which is refused elsewhere
        if not self._columns_a_turn:
            west += float(longitudes.turns_to(centre, longitude))
            return (
                self if west == self.geotransform[0] else replace(self, geotransform=(west, *rest))
            )
        if abs(longitude - centre) <= 90:
            return self
        # By quarter turns, so that neighbouring places get the same raster.
        columns = round((longitude - centre) / 90) * self._columns_a_turn // 4
        first = (self.first_column + columns) % self._columns_a_turn
        return replace(self, geotransform=(west + columns * rest[0], *rest), first_column=first)

    @cached_property
    def _columns_a_turn(self) -> int:
        """0 unless the raster circles the globe."""
        if not crs_tools.is_in_degrees(self.crs) or self.geotransform[2] or self.geotransform[4]:
            return 0
        columns = longitudes.TURN / self.geotransform[1]
        is_whole = abs(columns - round(columns)) < 0.01
        return round(columns) if is_whole and 0 < round(columns) <= self.width else 0

    def with_bands(self, positions: Sequence[int]) -> Raster:
        """Only these bands, counted from 0."""
        bands = tuple(self.bands[position] for position in positions)
        return self if bands == self.bands else replace(self, bands=bands)

    @property
    def is_north_up(self) -> bool:
        _, cell_x, shear_x, _, shear_y, cell_y = self.geotransform
        return shear_x == shear_y == 0 and cell_x > 0 > cell_y

    @cached_property
    def grid(self) -> Grid:
        """Its own grid, or for a rotated or south-up raster the north-up one that covers it."""
        corners = self.place(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * [self.width, self.height])
        left, bottom, right, top = crs_tools.bounds_of(corners)
        cell_x, cell_y = np.hypot(*self._matrix).tolist()
        width, height = (
            int(np.ceil(n - 1e-6)) for n in ((right - left) / cell_x, (top - bottom) / cell_y)
        )
        return Grid(self.crs, left, top, cell_x, cell_y, width, height)

    @cached_property
    def ground_cell(self) -> np.ndarray:
        """A cell's width and height in metres, at the raster's centre."""
        grid = self.grid
        if crs_tools.is_metric(self.crs, grid.centre):
            return np.array([grid.cell_x, grid.cell_y])
        return crs_tools.ground_steps(self.crs, grid.centre, (grid.cell_x, grid.cell_y))

    @property
    def _matrix(self) -> np.ndarray:
        return np.reshape(self.geotransform, (2, 3))[:, 1:]

    def place(self, pixels: np.ndarray) -> np.ndarray:
        """From (column, row), counted from the corner, to coordinates."""
        return pixels @ self._matrix.T + self.geotransform[::3]

    def pixels(self, xy: np.ndarray, crs: str) -> np.ndarray:
        """The reverse of ``place``, from any CRS."""
        if not crs_tools.same(crs, self.crs):
            xy = self._wrapped(crs_tools.transform(xy, crs, self.crs))
        offsets = xy - self.geotransform[::3]
        (a, b), (c, d) = np.linalg.inv(self._matrix)
        return offsets[:, :1] * [a, c] + offsets[:, 1:] * [b, d]

    def _wrapped(self, xy: np.ndarray) -> np.ndarray:
        if not crs_tools.is_in_degrees(self.crs):
            return xy
        turns = longitudes.turns_to(xy[:, :1], self.grid.centre[0])
        return xy + np.where(np.abs(xy[:, :1]) <= longitudes.TURN, turns, 0) * [1, 0]

    def window_over(self, bounds: Bounds, crs: str) -> tuple[int, int, int, int]:
        """(row, column, height, width) of the raster's cells under these bounds; may be empty."""
        pixels = self.pixels(crs_tools.outline(bounds), crs)
        if np.isnan(pixels).all():
            return 0, 0, 0, 0
        size = [self.width, self.height]
        first = np.clip(np.floor(np.nanmin(pixels, axis=0)) - 1, 0, size).astype(int).tolist()
        last = np.clip(np.ceil(np.nanmax(pixels, axis=0)) + 1, 0, size).astype(int).tolist()
        return first[1], first[0], last[1] - first[1], last[0] - first[0]

    def blocks(self, shape: tuple[int, int], near: tuple[Bounds, str] | None = None) -> list[Grid]:
        """Windows of its own rows and columns: of all, or of those under some bounds in a CRS."""
        row, column, height, width = (
            self.window_over(*near) if near else (0, 0, self.height, self.width)
        )
        return Grid("", 0, 0, 1, 1, width, height, column, row).windows(*shape)

    def read(self, row: int, column: int, height: int, width: int) -> np.ndarray:
        """float32 (bands, height, width). Cells past the raster's edge are NaN."""
        top, left = max(row, 0), max(column, 0)
        rows, columns = min(row + height, self.height) - top, min(column + width, self.width) - left
        result = np.empty((len(self.bands), height, width), np.float32)
        if (rows, columns) != (height, width):
            result.fill(np.nan)
        if rows > 0 and columns > 0:
            target = result[:, top - row :, left - column :][:, :rows, :columns]
            with gdal_errors(f"read the raster “{self.name}”"):
                dataset, turn = gdal.Open(self.path), self._columns_a_turn or self.width
                while target.shape[2]:
                    stored = (left + self.first_column) % turn
                    part, target = target[:, :, : turn - stored], target[:, :, turn - stored :]
                    self._read_into(part, dataset, stored, top)
                    left += part.shape[2]
        return result

    def _read_into(self, out: np.ndarray, dataset: gdal.Dataset, left: int, top: int) -> None:
        """Bands that are stored alike are read in one call."""
        window = (left, top, out.shape[2], out.shape[1])
        for band, numbers in self._alike:
            values, rest = out[: len(numbers)], out[len(numbers) :]
            in_place = band.data_type == gdal.GDT_Float32
            buffer = (values if len(numbers) > 1 else values[0]) if in_place else None
            stored = dataset.ReadAsArray(*window, buf_obj=buffer, band_list=numbers)
            missing = self._missing(stored.reshape(values.shape), band)
            if band.has_mask:
                missing |= dataset.GetRasterBand(numbers[0]).GetMaskBand().ReadAsArray(*window) == 0
            if self.alpha:  # GDAL makes a mask of it only in some files of 8 or 16 bits
                missing |= ~(dataset.GetRasterBand(self.alpha).ReadAsArray(*window) > 0)
            with np.errstate(over="ignore"):
                if (band.scale, band.offset) != (1, 0):
                    values[...] = stored.astype(float) * band.scale + band.offset
                elif not in_place:
                    values[...] = stored
                for low, high in band.hidden:
                    missing |= (values >= np.float32(low)) & (values <= np.float32(high))
            if band.codes:
                missing |= np.isnan(values)
                values[...] = np.isin(values, band.codes)
            if missing.any():
                values[missing] = np.nan
            out = rest

    @cached_property
    def _alike(self) -> list[tuple[Band, list[int]]]:
        storage = attrgetter(
            "nodata", "scale", "offset", "has_mask", "data_type", "hidden", "codes"
        )
        runs = [list(bands) for _, bands in groupby(self.bands, storage)]
        return [(bands[0], [band.number for band in bands]) for bands in runs]

    def _missing(self, stored: np.ndarray, band: Band) -> np.ndarray:
        undeclared = is_result_fill if self.holds_results else is_fill
        if band.nodata is None:
            return undeclared(stored)
        with np.errstate(over="ignore"):
            declared = stored == (np.float32(band.nodata) if stored.dtype == "f4" else band.nodata)
        return declared | undeclared(np.where(declared, 0, stored) if declared.any() else stored)

    def on(self, grid: Grid, average: bool = True) -> np.ndarray:
        """(bands, rows, columns) on any grid: averaged when coarsening, else the cell beneath."""
        return self.facing(grid.centre[None], grid.crs)._on(grid, average)

    def _on(self, grid: Grid, average: bool) -> np.ndarray:
        offset = self.grid.offset_of(grid) if self.is_north_up else None
        if offset is not None:
            return self.read(*offset, *grid.shape)
        row, column, height, width = window = self.window_over(grid.bounds, grid.crs)
        result = np.full((len(self.bands), *grid.shape), np.nan, np.float32)
        if height * width * len(self.bands) > _MOST_CELLS_READ and grid.size > 1:
            for part in grid.windows((grid.height + 1) // 2, (grid.width + 1) // 2):
                result[(slice(None), *grid.slices(part))] = self.on(part, average)
        elif height and width:
            average = average and self.is_finer_than(grid)
            if not average and self.is_north_up and crs_tools.same(self.crs, grid.crs):
                return self._beneath(grid, window)
            on_lasting_thread(self._warp, self.read(*window), row, column, grid, result, average)
        return result

    def is_finer_than(self, grid: Grid) -> bool:
        origin = np.array([grid.origin_x, grid.origin_y])
        corner, *ends = self.pixels(origin + [[0, 0], [grid.cell_x, 0], [0, grid.cell_y]], grid.crs)
        return bool(abs(np.linalg.det(np.nan_to_num(ends - corner))) > 1.01)

    def at_points(self, xy: np.ndarray, crs: str, progress: Progress | None = None) -> np.ndarray:
        """(points, bands): the cell that holds each point, NaN off the raster."""
        result = np.full((len(xy), len(self.bands)), np.nan, np.float32)
        cells = self.pixels(self._wrapped(crs_tools.transform(xy, crs, self.crs)), self.crs)
        np.floor(cells + ON_EDGE, out=cells)
        points = np.flatnonzero(((cells >= 0) & (cells < [self.width, self.height])).all(axis=1))
        columns, rows = cells[points].astype(np.int64).T
        del cells

        def sample(group: np.ndarray, bands: slice) -> None:
            top, left = int(rows[group].min()), int(columns[group].min())
            down, across = rows[group] - top, columns[group] - left
            part = replace(self, bands=self.bands[bands])
            block = part.read(top, left, int(down.max()) + 1, int(across.max()) + 1)
            result[points[group], bands] = block[:, down, across].T

        side = min(_POINT_BLOCK, 2 ** int(np.log2(_MOST_CELLS_READ / len(self.bands)) / 2))
        groups = equal_groups(rows // side * self.width + columns // side)
        size = _BANDS_A_JOB if self.has_bands_apart else len(self.bands)
        runs = [slice(first, first + size) for first in range(0, len(self.bands), size)]
        jobs = [partial(sample, group, bands) for group in groups for bands in runs]
        in_background(jobs, progress or Progress())
        return result

    def _beneath(self, grid: Grid, window: tuple[int, int, int, int]) -> np.ndarray:
        row, column, height, width = window
        framed = self.read(row - 1, column - 1, height + 2, width + 2)
        rows = np.floor(self.grid.rows_at(grid.y) + 0.5 + ON_EDGE).astype(int) - row + 1
        columns = np.floor(self.grid.columns_at(grid.x) + 0.5 + ON_EDGE).astype(int) - column + 1
        return framed.take(columns, axis=2, mode="clip").take(rows, axis=1, mode="clip")

    def _warp(
        self, values: np.ndarray, row: int, column: int, grid: Grid, out: np.ndarray, average: bool
    ) -> None:
        x, y = self.place(np.array([column, row]))
        with gdal_errors(f"align the raster “{self.name}”"):
            source, target = gdal_array.OpenArray(values), gdal_array.OpenArray(out)
            source.SetGeoTransform((x, *self.geotransform[1:3], y, *self.geotransform[4:]))
            source.SetSpatialRef(crs_tools.reference(self.crs))
            target.SetGeoTransform(grid.geotransform)
            target.SetSpatialRef(crs_tools.reference(grid.crs))
            gdal.Warp(
                target,
                source,
                resampleAlg="average" if average else "near",
                srcNodata="nan",
                dstNodata="nan",
                errorThreshold=1e-5,
                warpOptions=["UNIFIED_SRC_NODATA=NO"],
            )
            target.FlushCache()


def _described(number: int, band: gdal.Band) -> Band:
    nodata = band.GetNoDataValue()
    return Band(
        number,
        band.GetDescription(),
        band.GetUnitType(),
        None if nodata is None or math.isnan(nodata) else nodata,
        band.GetScale() or 1.0,
        band.GetOffset() or 0.0,
        band.GetMaskFlags() == gdal.GMF_PER_DATASET,
        band.DataType,
        bool(band.GetDefaultRAT() or band.GetColorTable() or band.GetCategoryNames()),
    )
