"""The mean of a raster's valid cells whose centres lie in a circle.

Where no centre does, it is the cell that holds the point. Where that cell is nodata, so is the
mean: a gap in the source is never filled with made-up values.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..arrays import cells_between, ragged_batches
from ..grid import crs as crs_tools
from ..grid.grid import Grid
from ..grid.raster import Raster
from ..grid.tiles import TileJob
from ..progress import Progress
from .circles import CircleSums
from .kernels import RIM
from .lattice import Lattice, Spacing, convolve_inner

_BLOCK = (256, 4096)
_BATCH = 200_000
_WIDEST_STENCIL = 1024  # cells of radius; wider circles go through a lattice
_SAME_SCALE_METRES = 5000.0  # north to south, over which a lon/lat cell keeps its width to 0.1%
_STRAIGHT_METRES = 500.0  # over which a change of CRS is straight to a centimetre
# On another grid, a circle this many cells across is smooth enough for a lattice.
_SMOOTH_CELLS = 32
_ALWAYS_EXACT = 4e6  # pairs of a source cell and a row
_LATTICE_NODES = 32


class Focal:
    def __init__(self, raster: Raster) -> None:
        self.raster = raster.with_bands([0])
        self._latest = threading.local()

    def held(self, tile: Grid) -> np.ndarray:
        """The cell beneath each centre. Every radius needs it, so each thread keeps its last."""
        if getattr(self._latest, "tile", None) != tile:
            self._latest.values, self._latest.tile = self.raster.on(tile, average=False)[0], tile
        return self._latest.values

    def at_points(
        self, xy: np.ndarray, crs: str, radii: Sequence[float], progress: Progress
    ) -> np.ndarray:
        """Shaped (points, radii). Each row of a circle is one difference of running sums."""
        raster = self.raster.facing(xy, crs)
        held = raster.at_points(xy, crs, progress)[:, 0]
        points = np.flatnonzero(np.isfinite(held))
        centre, ellipse = _circles_in_pixels(raster, xy[points], crs)
        sums, counts = np.zeros((2, len(radii), len(points)))
        half_size = max(radii) * RIM * np.sqrt(ellipse[:, [0, 2]]) + 1
        low, high = centre - half_size, centre + half_size
        for block in progress.each(raster.blocks(_BLOCK)):
            first = np.array([block.column, block.row])
            near = np.flatnonzero(((high >= first) & (low < first + block.shape[::-1])).all(axis=1))
            if not len(near):
                continue
            values = raster.read(block.row, block.column, *block.shape)[0]
            running = _running_sums(values)
            for column, radius in enumerate(radii):
                chords = _chords(centre[near] - first, ellipse[near] * (radius * RIM) ** 2, block)
                for point, start, stop in chords:
                    progress.check()
                    for total, cumulative in zip((sums, counts), running):
                        within = cumulative[stop] - cumulative[start]
                        np.add.at(total[column], near[point], within)
        result = np.repeat(held[None].astype(float), len(radii), axis=0)
        result[:, points] = np.where(counts > 0, sums / np.maximum(counts, 1), held[points])
        return result.T

    def halo(self, grid: Grid, radius: float) -> int:
        cells = math.ceil(radius / self.raster.ground_cell.min())
        return cells if self._uses_stencil(grid, radius) else 1

    def _uses_stencil(self, grid: Grid, radius: float) -> bool:
        raster = self.raster.facing(grid.centre[None], grid.crs)
        if not raster.is_north_up or raster.grid.offset_of(grid) is None:
            return False
        suits_lattice = _is_metric(grid) and math.isclose(grid.cell_x, grid.cell_y)
        return radius / raster.ground_cell.min() <= _WIDEST_STENCIL or not suits_lattice

    def tile_job(self, grid: Grid, radius: float, progress: Progress) -> TileJob:
        raster = self.raster.facing(grid.centre[None], grid.crs)
        if raster.geotransform != self.raster.geotransform:
            return Focal(raster).tile_job(grid, radius, progress)
        if self._uses_stencil(grid, radius):
            return partial(self._on_own_grid, radius, _is_metric(grid), progress)
        if not _is_metric(grid):
            crs = crs_tools.metric_crs(grid.crs, grid.centre[None])
            return partial(self._at_centres, radius, crs, progress)
        *_, height, width = raster.window_over(crs_tools.grown(grid.bounds, radius), grid.crs)
        rows = 2 * radius / grid.cell_y
        is_smooth = min(rows, 2 * radius / raster.ground_cell.max()) > _SMOOTH_CELLS
        if is_smooth and height * width * rows > _ALWAYS_EXACT and grid.cell_x == grid.cell_y:
            return partial(self._on_lattice, radius, progress)
        return partial(self._scattered, radius, progress)

    def _at_centres(self, radius: float, crs: str, progress: Progress, tile: Grid) -> np.ndarray:
        xy = crs_tools.transform(tile.centres(), tile.crs, crs)
        quiet = Progress(is_cancelled=progress.is_cancelled)
        return self.at_points(xy, crs, [radius], quiet).reshape(tile.shape)

    def _on_own_grid(
        self, radius: float, is_metric: bool, progress: Progress, tile: Grid
    ) -> np.ndarray:
        own = self.raster.grid
        row, column = own.offset_of(tile) or (0, 0)
        cell = np.array([own.cell_x, own.cell_y])
        if is_metric:
            return self._convolved(row, column, tile.shape, cell / radius)
        # A cell's size on the ground changes with latitude, so each band of rows has its stencil.
        band = max(1, int(_SAME_SCALE_METRES / self.raster.ground_cell[1]))
        result = np.empty(tile.shape, np.float32)
        for start in range(row - row % band, row + tile.height, band):
            progress.check()
            middle = own.window(start, 0, min(band, max(1, own.height - start)), own.width).centre
            metres = crs_tools.ground_steps(own.crs, middle, (own.cell_x, own.cell_y))
            top, bottom = max(start, row), min(start + band, row + tile.height)
            shape = (bottom - top, tile.width)
            result[top - row : bottom - row] = self._convolved(top, column, shape, metres / radius)
        return result

    def _convolved(
        self, row: int, column: int, shape: tuple[int, int], cell_in_radii: np.ndarray
    ) -> np.ndarray:
        widest = [self.raster.width + abs(column), self.raster.height + abs(row)]
        across, down = np.minimum(RIM / cell_in_radii, widest).astype(int).tolist()
        x, y = np.arange(-across, across + 1), np.arange(-down, down + 1)[:, None]
        stencil = (x * cell_in_radii[0]) ** 2 + (y * cell_in_radii[1]) ** 2 <= RIM**2
        values = self.raster.read(
            row - down, column - across, shape[0] + 2 * down, shape[1] + 2 * across
        )[0]
        held = values[down : down + shape[0], across : across + shape[1]]
        if stencil.size == 1 or np.isnan(held).all():
            return held
        valid = np.isfinite(values)
        if valid.all():
            return convolve_inner(values.astype(float), stencil / stencil.sum())
        # Single precision counts exactly, as long as the count is far below 2²⁴.
        counted = valid.astype(np.float32 if stencil.size < 200_000 else float)
        counts = np.rint(convolve_inner(counted, stencil))
        return _mean(
            convolve_inner(np.where(valid, values, 0).astype(float), stencil), counts, held
        )

    def _scattered(self, radius: float, progress: Progress, tile: Grid) -> np.ndarray:
        held = self.held(tile)
        circles = CircleSums(tile, radius)
        for x, y, values in self._cells(crs_tools.grown(tile.bounds, radius), tile.crs, progress):
            circles.add(x, y, values, progress)
        counts, sums = circles.totals()
        return _mean(sums, counts, held)

    def _on_lattice(self, radius: float, progress: Progress, tile: Grid) -> np.ndarray:
        lattice = Lattice(tile, radius, Spacing.suited(radius, tile.cell_x, _LATTICE_NODES))
        sums, counts = np.zeros((2, *lattice.shape))
        for x, y, values in self._cells(lattice.bounds, tile.crs, progress):
            sums += lattice.bin_points(x, y, values)
            counts += lattice.bin_points(x, y, np.ones(len(x)))
        sums, counts = (lattice.sum_within(mass, None) for mass in (sums, counts))
        return _mean(sums, counts, self.held(tile))

    def _cells(
        self, bounds: crs_tools.Bounds, crs: str, progress: Progress
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Batches of the x, y and value of the valid cells under these bounds."""
        raster = self.raster
        step = max(1, int(_STRAIGHT_METRES / raster.ground_cell.max()))
        for block in raster.blocks(_BLOCK, (bounds, crs)):
            progress.check()
            values = raster.read(block.row, block.column, *block.shape)[0]
            valid = np.isfinite(values)
            if valid.any():
                x, y = _centres(raster, block, crs, step)
                yield x[valid], y[valid], values[valid]


def _circles_in_pixels(raster: Raster, xy: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
    """Centres, whole at a cell's centre, and the (xx, xy, yy) moments of a 1 m circle."""
    step = _STRAIGHT_METRES
    east, north = (
        (raster.pixels(xy + move, crs) - raster.pixels(xy - move, crs)) / (2 * step)
        for move in ([step, 0], [0, step])
    )
    pairs = ((0, 0), (0, 1), (1, 1))
    moments = [east[:, a] * east[:, b] + north[:, a] * north[:, b] for a, b in pairs]
    return raster.pixels(xy, crs) - 0.5, np.column_stack(moments)


def _is_metric(grid: Grid) -> bool:
    return crs_tools.is_metric(grid.crs, grid.centre, crs_tools.CHOSEN_TOLERANCE)


def _mean(sums: np.ndarray, counts: np.ndarray, held: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        result = (sums / counts).astype(np.float32)
    np.copyto(result, held, where=(counts <= 0.25) | np.isnan(held))
    return result


def _running_sums(values: np.ndarray) -> list[np.ndarray]:
    """Of the values and of their count, through the block row by row."""
    valid = np.isfinite(values).ravel()
    sums = np.zeros(valid.size + 1)
    if valid.all():
        np.cumsum(values.ravel(), dtype=float, out=sums[1:])
        return [sums, np.arange(valid.size + 1.0)]
    np.cumsum(np.where(valid, values.ravel(), 0), dtype=float, out=sums[1:])
    return [sums, np.concatenate([[0.0], np.cumsum(valid)])]


def _chords(
    centre: np.ndarray, ellipse: np.ndarray, block: Grid
) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of (point, first cell, cell after the last) for each row of each ellipse."""
    xx, xy, yy = ellipse.T
    y, half_height = centre[:, 1], np.sqrt(yy)
    first, stop = cells_between(y - half_height, y + half_height, block.height)
    for point, row in ragged_batches(stop - first, _BATCH):
        row += first[point]
        down = row - y[point]
        middle = centre[point, 0] + down * (xy / yy)[point]
        half = np.sqrt((xx - xy * xy / yy)[point] * np.maximum(1 - down * down / yy[point], 0))
        west, east = cells_between(middle - half, middle + half, block.width)
        yield point, row * block.width + west, row * block.width + east


def _centres(raster: Raster, block: Grid, crs: str, step: int) -> np.ndarray:
    """(2, rows, columns): every ``step``-th centre is moved to ``crs``, the rest interpolated."""
    (row, down), (column, across) = (
        np.divmod(np.arange(first, first + size), step)
        for first, size in ((block.row, block.height), (block.column, block.width))
    )
    knots = np.meshgrid(*(np.arange(k[0], k[-1] + 2) * step + 0.5 for k in (column, row)))
    placed = raster.place(np.column_stack([axis.ravel() for axis in knots]))
    xy = crs_tools.transform(placed, raster.crs, crs).T.reshape(2, *knots[0].shape)
    row, column = row - row[0], column - column[0]
    xy = xy[:, :, column] + np.diff(xy, axis=2)[:, :, column] * (across / step)
    return xy[:, row] + np.diff(xy, axis=1)[:, row] * (down / step)[:, None]
