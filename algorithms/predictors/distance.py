"""The exact distance to the nearest feature, which is 0 inside a polygon, and its value."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ..grid.background import cancellable
from ..grid.grid import Grid
from ..grid.inside import inside_at_points, inside_on_grid
from ..grid.shapes import Segments, Shapes
from ..progress import Progress
from .quadtree import TIE, Quadtree, to_segment

# Metres. Log and inverse distance stop here, so that an address on a road has a finite value.
FLOOR = 5.0

_SEARCH_PIECE = 50.0
_BATCH = 400_000
_SAMPLE = 2000  # segments, among which repeats would show if there were enough to slow the search


def _without_repeats(segments: Segments, values: np.ndarray | None) -> Segments:
    """Of those at one place, as addresses at a postcode's centre are, the largest in value."""

    def is_repeat(rows: np.ndarray) -> np.ndarray:
        some = segments.take(rows)
        ends = np.rint(np.array([some.x0, some.y0, some.x1, some.y1]) / (TIE / 2))
        return pd.DataFrame(ends.T).duplicated().to_numpy()

    count = len(segments)
    sample = np.random.default_rng(0).choice(count, min(count, _SAMPLE), replace=False)
    if not is_repeat(sample).any():
        return segments
    rows = np.arange(count) if values is None else np.argsort(-values[segments.feature])
    return segments.take(np.sort(rows[~is_repeat(rows)]))


class Nearest:
    def __init__(self, shapes: Shapes, values: np.ndarray | None = None) -> None:
        self.outlines = shapes.segments
        self.segments = _without_repeats(shapes.segments, values)
        self.is_area = shapes.kind == "polygon"
        self.values = values

    def at_points(self, xy: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Each point's distance in metres, and the nearest feature's value (NaN without values)."""
        tree, pieces = cancellable(progress, lambda: self._tree), self._pieces
        slack = pieces.lengths.max() / 2 + TIE
        distance, value = np.empty(len(xy)), np.full(len(xy), np.nan)
        unsettled, neighbours = np.arange(len(xy)), 4
        while len(unsettled):
            neighbours = min(neighbours, len(pieces))
            left = []
            for rows in np.array_split(unsettled, -(-len(unsettled) * neighbours // _BATCH)):
                progress.check()
                to_middle, piece = tree.query(xy[rows], np.arange(1, neighbours + 1))
                near = pieces.take(piece)
                x, y = near.x0 - xy[rows, :1], near.y0 - xy[rows, 1:]
                exact = np.hypot(*to_segment(x, y, near.x1 - near.x0, near.y1 - near.y0))
                distance[rows] = least = exact.min(axis=1)
                if self.values is not None:
                    tied = exact <= least[:, None] + TIE
                    value[rows] = np.where(tied, self.values[near.feature], -np.inf).max(axis=1)
                left.append(rows[(to_middle[:, -1] - slack < least) & (neighbours < len(pieces))])
            unsettled, neighbours = np.concatenate(left), neighbours * 4
        if self.is_area:
            holders = inside_at_points(self.outlines, xy)
            distance[holders > 0] = 0
            if self.values is not None:
                total = inside_at_points(self.outlines, xy, self.values)
                np.divide(total, holders, out=value, where=holders > 0)
        return distance, value

    def distance_on(self, tile: Grid, progress: Progress) -> np.ndarray:
        distance = Quadtree(self.segments, tile, progress).distances()
        if self.is_area:
            distance[inside_on_grid(self.outlines, tile) > 0] = 0
        return distance

    def value_on(self, tile: Grid, values: np.ndarray, progress: Progress) -> np.ndarray:
        value = Quadtree(self.segments, tile, progress).values(values)
        if self.is_area:
            holders = inside_on_grid(self.outlines, tile)
            total = inside_on_grid(self.outlines, tile, values)
            np.divide(total, holders, out=value, where=holders > 0)
        return value

    @cached_property
    def _pieces(self) -> Segments:
        return self.segments.split(_SEARCH_PIECE)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self._pieces.midpoints, balanced_tree=False)
