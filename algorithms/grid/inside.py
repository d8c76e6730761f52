"""Which polygons hold a place, by counting the edges that cross to its west."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import ragged_batches
from .grid import Grid
from .shapes import Segments

# Places move by this much, so that none lies exactly on an edge, where sums would disagree.
NUDGE = np.array([1.318e-6, 0.577e-6])
_BATCH = 1_000_000
_PLACES_A_STRIP = 4096


def inside_on_grid(edges: Segments, grid: Grid, weights: np.ndarray | None = None) -> np.ndarray:
    """At each cell's centre, the number of polygons that hold it, or the sum of their weights."""
    _, bottom, right, top = grid.bounds
    edges = edges.touching((-np.inf, bottom, right, top))
    nudge = NUDGE * min(1.0, grid.cell_x)
    steps = np.zeros((grid.height, grid.width + 1), np.int32 if weights is None else float)
    for edge, row, x in _crossings(edges, (grid.y + nudge[1])[::-1]):
        column = np.clip(np.ceil(grid.columns_at(x - nudge[0])), 0, grid.width).astype(np.int64)
        cell = (grid.height - 1 - row) * steps.shape[1] + column
        np.add.at(steps.ravel(), cell, _entering(edges, edge, weights).astype(steps.dtype))
    return np.cumsum(steps[:, :-1], axis=1, dtype=steps.dtype)


def inside_at_points(
    edges: Segments, xy: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The same at any points."""
    xy = xy + NUDGE
    result = np.zeros(len(xy))
    features = int(edges.feature.max(initial=-1)) + 1
    left, right = np.full(features, np.inf), np.full(features, -np.inf)
    np.minimum.at(left, edges.feature, edges.boxes[0])
    np.maximum.at(right, edges.feature, edges.boxes[2])
    left, right = left[edges.feature], right[edges.feature]
    # A polygon wholly to one side adds nothing, so each north-south strip meets few polygons.
    strips = max(1, int(np.sqrt(len(xy) / _PLACES_A_STRIP) * 4))
    for strip in np.array_split(np.argsort(xy[:, 0]), strips):
        if not len(strip):
            continue
        near = edges.take(np.flatnonzero((left <= xy[strip[-1], 0]) & (right >= xy[strip[0], 0])))
        strip = strip[np.argsort(xy[strip, 1])]
        for edge, place, x in _crossings(near, xy[strip, 1]):
            steps = _entering(near, edge, weights) * (x <= xy[strip[place], 0])
            result[strip] += np.bincount(place, steps, len(strip))
    return result


def _entering(edges: Segments, edge: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Going east, a southward edge enters its polygon and a northward one leaves it."""
    sign = np.where(edges.y1[edge] < edges.y0[edge], 1, -1)
    return sign if weights is None else sign * weights[edges.feature[edge]]


def _crossings(edges: Segments, rising_y: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of (edge, line, x) where edges cross the horizontal lines at ``rising_y``."""
    first = np.searchsorted(rising_y, edges.boxes[1])
    counts = np.searchsorted(rising_y, edges.boxes[3]) - first
    for edge, place in ragged_batches(counts, _BATCH):
        line = first[edge] + place
        share = (rising_y[line] - edges.y0[edge]) / (edges.y1[edge] - edges.y0[edge])
        yield edge, line, edges.x0[edge] + share * (edges.x1[edge] - edges.x0[edge])
