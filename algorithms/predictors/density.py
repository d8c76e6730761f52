"""Kernel density of points, lines or polygons, as weight per km²."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from ..arrays import batches, cells_between
from ..grid.background import cancellable
from ..grid.crs import grown
from ..grid.grid import Grid
from ..grid.inside import NUDGE, inside_at_points, inside_on_grid
from ..grid.polygons import joined_overlaps
from ..grid.shapes import Segments, Shapes
from ..grid.tiles import TileJob
from ..progress import Progress
from .circles import CircleSums, beyond_radius
from .kernels import RIM, Kernel
from .lattice import Lattice, Spacing
from .neighbourhoods import neighbourhoods

M2_PER_KM2 = 1e6
_SEARCH_PIECE = 200.0  # metres: segments are cut to this, and found by their midpoints
_PAIR_BATCH = 30_000
_PIECES_AT_ONCE = 24_576
_SAMPLE_BATCH = 400_000
_MOST_NODES = 2_500_000

# Rough costs in nanoseconds. They only choose between ways that both meet the accuracy.
_PAIR_COST = {"point": 8, "line": 20, "polygon": 45}
_SAMPLE_COST = {"point": 60, "line": 60, "polygon": 250}
_NODE_COST = 25
_ALWAYS_EXACT = 5e7
# The uniform kernel's sharp rim suits a lattice only where features are many.
_UNIFORM_EXACT = 4e9


class Density:
    """Points count 1 each, lines their km and polygons their km², times any weight.

    A polygon's weight replaces its area, and is spread evenly over it. Without weights, ground
    that several polygons cover counts once.
    """

    def __init__(self, shapes: Shapes, weights: np.ndarray | None = None) -> None:
        self.kind = shapes.kind
        # Weight for each point, metre or square metre, times the m² in a km².
        self.intensity = np.full(shapes.count, M2_PER_KM2) * (1 if weights is None else weights)
        if self.kind == "line":
            self.intensity /= 1000
        elif self.kind == "polygon":
            areas = shapes.areas
            spread_over = M2_PER_KM2 if weights is None else np.where(areas > 0, areas, np.inf)
            self.intensity /= spread_over
        shapes = shapes.of_features(self.intensity > 0)
        self.segments = shapes.segments
        self._may_overlap = shapes if self.kind == "polygon" and weights is None else None

    def _join_overlaps(self, progress: Progress) -> None:
        """On first use, when it can be cancelled."""
        if (shapes := self._may_overlap) is None:
            return
        polygons = cancellable(progress, shapes.to_shapely)
        overlaps, joined = joined_overlaps(polygons, progress)
        if overlaps.any():
            polygons[overlaps] = None
            polygons[np.flatnonzero(overlaps)[: len(joined)]] = joined
            self.segments = Shapes.from_shapely(polygons, self.kind, shapes.crs).segments
        self._may_overlap = None

    def at_points(
        self, xy: np.ndarray, radii: Sequence[float], kernel: Kernel, progress: Progress
    ) -> np.ndarray:
        """Exact sums, shaped (points, radii)."""
        self._join_overlaps(progress)
        result, done = np.zeros((len(radii), len(xy))), 0
        # A piece is found by its midpoint, and a place on a polygon's edge is nudged off it.
        margin = 0 if self.kind == "point" else _SEARCH_PIECE / 2 + 1
        search_radii = np.multiply(radii, RIM) + margin
        places = xy + NUDGE if self.kind == "polygon" else xy
        x, y = cancellable(progress, lambda: self._pieces.midpoints.T)
        for group, near, gaps in neighbourhoods(xy, x, y, search_radii.max()):
            progress.update(done / len(xy))
            done += len(group)
            for first in range(0, len(near), _PIECES_AT_ONCE):
                some = slice(first, first + _PIECES_AT_ONCE)
                pieces = self._pieces.take(near[some])
                intensity = self.intensity[pieces.feature]
                counts = np.searchsorted(gaps[some], search_radii, side="right")
                for rows in np.array_split(group, -(-len(group) * len(pieces) // _PAIR_BATCH)):
                    progress.check()
                    geometry = self._geometry(pieces, places[rows, :1], places[rows, 1:])
                    for column in np.flatnonzero(counts).tolist():
                        within = [array[:, : counts[column]] for array in geometry]
                        values = self._integral(within, radii[column], kernel)
                        result[column, rows] += np.einsum(
                            "ij,j", values, intensity[: counts[column]]
                        )
        if self.kind == "polygon":
            held = inside_at_points(self.segments, xy) > 0
            result += held * inside_at_points(self.segments, xy, self.intensity)
        return np.maximum(result.T, 0)

    def tile_job(self, grid: Grid, radius: float, kernel: Kernel, progress: Progress) -> TileJob:
        """The cheapest way that is accurate enough, chosen once for the whole grid."""
        self._join_overlaps(progress)
        if self.kind == "point" and kernel.power == 0:
            return partial(self._counted, radius, kernel, progress)
        cell = grid.cell_x
        near = self.segments.touching(grown(grid.bounds, radius))
        longest = self._direct_piece(radius, cell)
        window = (2 * radius + np.minimum(near.lengths, longest)) / cell + 1
        pairs = near.piece_counts(longest) @ np.minimum(window**2, grid.size)
        spacing = Spacing.suited(radius, cell, kernel.nodes)
        step = spacing.metres(cell)
        lattice_cost = _NODE_COST * grid.size * (cell / step) ** 2
        lattice_cost += _SAMPLE_COST[self.kind] * near.piece_counts(step).sum()
        affordable = _UNIFORM_EXACT if kernel.power == 0 else _ALWAYS_EXACT
        if pairs * _PAIR_COST[self.kind] <= max(lattice_cost, affordable):
            return partial(self._direct, radius, kernel, progress)
        return partial(self._convolved, radius, kernel, spacing, progress)

    @cached_property
    def _pieces(self) -> Segments:
        return self.segments.split(_SEARCH_PIECE)

    def _geometry(self, pieces: Segments, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """How pieces lie from places: the squared distance, or (across, start, end) of a line."""
        dx, dy = pieces.x0 - x, pieces.y0 - y
        if self.kind == "point":
            return [dx * dx + dy * dy]
        east, north = pieces.directions
        start = dx * east + dy * north
        return [dx * north - dy * east, start, start + pieces.lengths]

    def _integral(self, geometry: list[np.ndarray], radius: float, kernel: Kernel) -> np.ndarray:
        if self.kind == "point":
            return kernel.at(geometry[0] / radius**2) / radius**2
        scaled = [length * (1 / radius) for length in geometry]
        return kernel.along(*scaled) / radius if self.kind == "line" else kernel.beside(*scaled)

    def _counted(self, radius: float, kernel: Kernel, progress: Progress, tile: Grid) -> np.ndarray:
        points = self.segments.touching(grown(tile.bounds, radius))
        circles = CircleSums(tile, radius)
        circles.add(points.x0, points.y0, self.intensity[points.feature], progress)
        counts, sums = circles.totals()
        return np.maximum(sums, 0) * (counts > 0) * (kernel.peak / radius**2)

    @staticmethod
    def _direct_piece(radius: float, cell: float) -> float:
        return max(radius, 2 * cell)

    def _direct(self, radius: float, kernel: Kernel, progress: Progress, tile: Grid) -> np.ndarray:
        """Every piece's exact integral at every cell in a square window around it."""
        window = grown(tile.bounds, radius)
        longest = self._direct_piece(radius, tile.cell_x)
        pieces = self.segments.touching(window).split(longest).touching(window)
        x, y = (
            (tile.x, tile.y) if self.kind != "polygon" else (tile.x + NUDGE[0], tile.y + NUDGE[1])
        )
        (left, bottom, right, top), rim = pieces.boxes, radius * RIM
        first_column, stop_column = cells_between(
            tile.columns_at(left - rim), tile.columns_at(right + rim), tile.width
        )
        first_row, stop_row = cells_between(
            tile.rows_at(top + rim), tile.rows_at(bottom - rim), tile.height
        )
        rows, columns = stop_row - first_row, stop_column - first_column
        order = np.argsort(np.maximum(rows, columns), kind="stable")
        order = order[(rows[order] > 0) & (columns[order] > 0)]
        result = np.zeros(tile.shape)
        for batch in batches(np.maximum(rows, columns)[order] ** 2, _PAIR_BATCH):
            progress.check()
            chosen = order[batch]
            height, width = rows[chosen].max(), columns[chosen].max()
            row = np.minimum(first_row[chosen], tile.height - height) + np.arange(height)[:, None]
            column = (
                np.minimum(first_column[chosen], tile.width - width) + np.arange(width)[:, None]
            )
            some = pieces.take(chosen)
            values = self._integral(
                self._geometry(some, x[column], y[row][:, None]), radius, kernel
            )
            values *= self.intensity[some.feature]
            cells = row[:, None] * tile.width + column
            np.add.at(result.ravel(), cells.ravel(), values.ravel())
        if self.kind == "polygon":
            held = inside_on_grid(self.segments, tile) > 0
            result += held * inside_on_grid(self.segments, tile, self.intensity)
        return np.maximum(result, 0, out=result)

    def _convolved(
        self, radius: float, kernel: Kernel, spacing: Spacing, progress: Progress, tile: Grid
    ) -> np.ndarray:
        progress.check()
        lattice = Lattice(tile, radius, spacing)
        if math.prod(lattice.shape) > _MOST_NODES and spacing.nodes > 1:
            result = np.empty(tile.shape, np.float32)
            for part in tile.windows((tile.height + 1) // 2, (tile.width + 1) // 2):
                result[tile.slices(part)] = self._convolved(radius, kernel, spacing, progress, part)
            return result

        near = self.segments.touching(lattice.bounds)
        if not len(near) and self.kind != "polygon":
            return np.zeros(tile.shape, np.float32)
        mass, samples = np.zeros(lattice.shape, np.float32), [np.empty((0, 2))]
        for batch in batches(near.piece_counts(lattice.step), _SAMPLE_BATCH):
            progress.check()
            x, y, feature, length = near.take(batch).samples(lattice.step)
            samples.append(np.column_stack([x, y]))
            if self.kind != "polygon":
                amount = self.intensity[feature] * (length if self.kind == "line" else 1)
                mass += lattice.bin_points(x, y, amount)
        if self.kind == "polygon":
            mass = lattice.bin_polygons(self.segments, self.intensity)
        mass *= (kernel.peak if kernel.power == 0 else 1) / radius**2
        result = np.maximum(lattice.sum_within(mass, kernel.at if kernel.power != 0 else None), 0)

        # Binning and the FFT leave traces past the radius, where the density is exactly 0.
        far = beyond_radius(tile, radius, np.concatenate(samples))
        if far is not None:
            if self.kind == "polygon":
                far &= inside_on_grid(self.segments, tile) <= 0
            result *= ~far
        return result
