"""Exact answers, for each cell of a tile, about the points that lie in the circle around it."""

from __future__ import annotations

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..arrays import cells_between, ragged_batches
from ..grid.grid import Grid
from ..progress import Progress
from .kernels import RIM

_BATCH = 200_000
_BLOCKS_A_RADIUS = 3  # so that two touching blocks lie wholly within a radius of each other
_REFINEMENTS = (32, 8, 2, 1)  # sides, in cells, of the blocks that are settled in turn


class CircleSums:
    """The count of the points within a radius of each cell, and the sum of their weights.

    A point's circle covers an unbroken run of cells in each row, so only its ends are marked.
    """

    def __init__(self, tile: Grid, radius: float) -> None:
        self.tile, self.radius = tile, radius * RIM
        self._counts = np.zeros((tile.height, tile.width + 1), np.int32)
        self._sums = np.zeros(self._counts.shape)

    def add(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, progress: Progress) -> None:
        tile = self.tile
        u, v, radius = tile.columns_at(x), tile.rows_at(y), self.radius / tile.cell_y
        first, stop = cells_between(v - radius, v + radius, tile.height)
        for point, row in ragged_batches(stop - first, _BATCH):
            progress.check()
            row += first[point]
            half = np.sqrt(np.maximum(radius**2 - (row - v[point]) ** 2, 0))
            half *= tile.cell_y / tile.cell_x
            row *= tile.width + 1
            centre, weight = u[point], weights[point].astype(float)
            for cell, sign in zip(cells_between(centre - half, centre + half, tile.width), (1, -1)):
                cell += row
                np.add.at(self._counts.ravel(), cell, np.int32(sign))
                np.add.at(self._sums.ravel(), cell, sign * weight)

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Where the count is 0, the sum holds rounding error."""
        counts = np.cumsum(self._counts[:, :-1], axis=1, dtype=np.int32)
        return counts, np.cumsum(self._sums[:, :-1], axis=1)


def beyond_radius(tile: Grid, radius: float, xy: np.ndarray) -> np.ndarray | None:
    """Which cells have none of the points within the radius; None if none."""
    side = radius / _BLOCKS_A_RADIUS
    margin = _BLOCKS_A_RADIUS + 2
    rows = (np.arange(tile.height) * (tile.cell_y / side)).astype(np.int64) + margin
    columns = (np.arange(tile.width) * (tile.cell_x / side)).astype(np.int64) + margin
    shape = (rows[-1] + margin + 1, columns[-1] + margin + 1)
    row = np.clip((tile.y[0] - xy[:, 1]) / side + margin, 0, shape[0] - 1).astype(np.int64)
    column = np.clip((xy[:, 0] - tile.x[0]) / side + margin, 0, shape[1] - 1).astype(np.int64)
    occupied = np.zeros(shape, bool)
    occupied[row, column] = True
    doubtful = np.zeros(shape, bool)
    inner = (slice(margin, -margin),) * 2
    doubtful[inner] = ~ndimage.maximum_filter(occupied, 3)[inner]
    if not doubtful.any():
        return None
    relevant = ndimage.maximum_filter(doubtful, 2 * margin - 1)[row, column]
    far = doubtful.take(columns, axis=1).take(rows, axis=0)
    if relevant.any():
        _clear_within(far, tile, radius, cKDTree(xy[relevant], balanced_tree=False))
    return far


def _clear_within(far: np.ndarray, tile: Grid, radius: float, points: cKDTree) -> None:
    """Large blocks well inside or outside the radius are settled whole; the rest are divided."""
    coarsest = _REFINEMENTS[0]
    padded = np.pad(far, [(0, -size % coarsest) for size in far.shape])
    rows, columns = np.nonzero(_blocks(padded, coarsest).any(axis=1).any(axis=2))
    for size, finer in zip(_REFINEMENTS, (*_REFINEMENTS[1:], 1)):
        slack = (size - 1) / 2 * np.hypot(tile.cell_x, tile.cell_y)
        x = tile.x[0] + (columns * size + (size - 1) / 2) * tile.cell_x
        y = tile.y[0] - (rows * size + (size - 1) / 2) * tile.cell_y
        distance, _ = points.query(np.column_stack([x, y]), distance_upper_bound=radius + slack)
        within = distance < radius - slack
        _blocks(padded, size)[rows[within], :, columns[within], :] = False
        unsettled = ~within & np.isfinite(distance)
        down, across = np.divmod(np.arange((size // finer) ** 2), size // finer)
        rows = (rows[unsettled, None] * (size // finer) + down).ravel()
        columns = (columns[unsettled, None] * (size // finer) + across).ravel()
    far[...] = padded[: tile.height, : tile.width]


def _blocks(cells: np.ndarray, size: int) -> np.ndarray:
    return cells.reshape(len(cells) // size, size, -1, size)
