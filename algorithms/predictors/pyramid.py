"""A pyramid of lattices, each twice as coarse as the last, on which blurs of any width are cheap.

Nodes lie at whole multiples of their step, so no value depends on the window that it is in.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import batches, ragged
from ..grid.crs import Bounds, grown
from ..grid.shapes import Segments
from ..progress import Progress

TAIL = 5.0  # standard deviations, past which a Gaussian is taken as zero
_BATCH = 16_384
_BAND = 16  # positions that share one small matrix
_GAUSS_OFFSET = 0.5 / math.sqrt(3)


def nodes_over(bounds: Bounds, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The x and the y of the nodes that cover the bounds."""
    x, y = (
        np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step
        for low, high in (bounds[::2], bounds[1::2])
    )
    return x, y


@dataclass(frozen=True)
class Level:
    """Values at the nodes of a window, which are zero outside it."""

    step: float
    x: np.ndarray
    y: np.ndarray
    values: np.ndarray  # float32, shaped (y, x)
    variance: float = 0.0  # of the blur that the values already have, in m²

    @classmethod
    def binned(
        cls,
        segments: Segments,
        amounts: np.ndarray,
        bounds: Bounds,
        step: float,
        degree: int,
        progress: Progress,
    ) -> Level:
        """The amount per m² of segments that lie within the bounds, shared by B-splines.

        Those of ``degree`` 2 or 3 blur by the same variance wherever a point lies between nodes.
        """
        x, y = nodes_over(grown(bounds, 3 * step), step)
        values = np.zeros(len(y) * len(x), np.float32)
        u, v = (segments.x0 - x[0]) / step, (segments.y0 - y[0]) / step
        du, dv = (segments.x1 - segments.x0) / step, (segments.y1 - segments.y0) / step
        counts = segments.piece_counts(2 * step)
        # A piece of a line stands as its two Gauss points.
        offsets = [-_GAUSS_OFFSET, _GAUSS_OFFSET] if segments.lengths.any() else [0.0]
        each = (amounts / (counts * len(offsets) * step**2)).astype(np.float32)
        for batch in batches(counts, _BATCH):
            progress.check()
            whole, place = ragged(counts[batch])
            whole += batch.start
            share = (place + 0.5 + np.array(offsets)[:, None]) / counts[whole]
            column, across = _spline((u[whole] + share * du[whole]).ravel(), degree)
            row, down = _spline((v[whole] + share * dv[whole]).ravel(), degree)
            node, amount = row * len(x) + column, np.tile(each[whole], len(offsets))
            for i, row_share in enumerate(down):
                row_share *= amount
                for j, column_share in enumerate(across):
                    np.add.at(values[i * len(x) + j :], node, row_share * column_share)
        return cls(step, x, y, values.reshape(len(y), len(x)), step**2 * (degree + 1) / 12)

    def coarser(self) -> Level:
        """At twice the step, blurred to a standard deviation of that step."""
        step = 2 * self.step
        x, y = nodes_over(grown((self.x[0], self.y[0], self.x[-1], self.y[-1]), 4 * step), step)
        return Level(step, x, y, self.blurred(x, y, step**2), step**2)

    def blurred(self, x: np.ndarray, y: np.ndarray, variance: float) -> np.ndarray:
        """Shaped (y, x), with a Gaussian blur of this variance in all."""
        down, across = self._taps(x, y, variance)
        # Sums down the columns are the faster, so they go first unless they are far more.
        if len(y) * len(self.x) <= 2 * len(x) * len(self.y):
            return _weighted(_weighted(self.values, *down, 0), *across, 1)
        return _weighted(_weighted(self.values, *across, 1), *down, 0)

    def blurred_at(self, xy: np.ndarray, variance: float) -> np.ndarray:
        (rows, down), (columns, across) = self._taps(xy[:, 0], xy[:, 1], variance)
        around = self.values[rows[:, :, None], columns[:, None]]
        return np.einsum("pi,pi->p", np.einsum("pij,pj->pi", around, across), down)

    def _taps(
        self, x: np.ndarray, y: np.ndarray, variance: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For y and then x: the nodes around each position, and the share of each."""
        spread = math.sqrt(max(variance - self.variance, 0)) / self.step
        half, taps = math.ceil(TAIL * spread), []
        for positions, axis in ((y, self.y), (x, self.x)):
            place = positions[:, None] / self.step
            nodes = np.floor(place) + np.arange(1 - half, half + 1) if half else np.rint(place)
            shares = np.exp(-0.5 * ((nodes - place) / spread) ** 2) if half else np.ones_like(place)
            shares /= shares.sum(axis=1, keepdims=True)
            nodes -= round(axis[0] / self.step)
            held = nodes.clip(0, len(axis) - 1)
            taps.append((held.astype(np.int32), (shares * (held == nodes)).astype(np.float32)))
        return taps


def _weighted(values: np.ndarray, nodes: np.ndarray, shares: np.ndarray, axis: int) -> np.ndarray:
    """Sums of ``shares`` of the values at ``nodes`` (positions, taps), along one axis.

    This is a product with a banded matrix, which is fastest as many small dense ones.
    """
    starts = np.arange(0, len(nodes), _BAND)
    first = np.minimum.reduceat(nodes[:, 0], starts)
    last = np.maximum.reduceat(nodes[:, -1], starts) + 1
    span = int((last - first).max())
    offsets = np.arange(len(nodes)) * span - np.repeat(first, _BAND)[: len(nodes)]
    summed = np.bincount((nodes + offsets[:, None]).ravel(), shares.ravel(), len(nodes) * span)
    band = summed.astype(np.float32).reshape(-1, span)
    shape = (len(values), len(nodes)) if axis else (len(nodes), values.shape[1])
    result = np.empty(shape, np.float32)
    source, target = (values.T, result.T) if axis else (values, result)
    for start, low, high in zip(starts.tolist(), first.tolist(), last.tolist()):
        rows = slice(start, start + _BAND)
        np.matmul(band[rows, : high - low], source[low:high], out=target[rows])
    return result


def _spline(position: np.ndarray, degree: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The first of the nodes around each position, and their shares."""
    position = position - (degree - 1) / 2
    first = position.astype(np.intp)
    t = (position - first).astype(np.float32)
    s = 1 - t
    if degree == 2:
        return first, [0.5 * s * s, 0.5 + s * t, 0.5 * t * t]
    before, after = s * s * s / 6, t * t * t / 6
    return first, [before, 2 / 3 - t * t + 3 * after, 2 / 3 - s * s + 3 * before, after]
