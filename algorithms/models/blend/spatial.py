"""The blend's smooth fields in space: Matérn kernels, evaluated through a lattice."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..gaussian_process import explained_by_neighbours

_LENGTH_SCALES = np.array([1, 1 / 4, 1 / 16])  # of the network's size; tuned
_STATIONS_FOR_SHORTEST = 100
SMALLEST_NETWORK = 100.0  # metres
_NODES_A_LENGTH_SCALE = 16
_NEIGHBOURS = 8
_BLOCK_VALUES = 2**17
_PATCH, _MOST_PATCHES = 16, 4096  # nodes a side, and how many are kept: about 20 MB


def matern(distance: np.ndarray, length_scale: float) -> np.ndarray:
    """Correlation of smoothness 3/2."""
    scaled = distance * float(np.sqrt(3) / length_scale)
    return (1 + scaled) * np.exp(-scaled)


def network_size(xy: np.ndarray) -> float:
    """The stations' root mean square distance apart."""
    return float(max(np.sqrt(2 * xy.var(axis=0).sum()), SMALLEST_NETWORK))


class SpatialField(NamedTuple):
    values: np.ndarray  # (fields, places), so that numpy's inner loops run along the places
    variance: np.ndarray  # (places,): what the stations leave unknown, over the noise's


@dataclass(frozen=True)
class SpatialKernels:
    """The stations' places, and the length scales in metres at which their values may be alike."""

    xy: np.ndarray
    length_scales: np.ndarray
    noise: np.ndarray | None = None  # each station's variance, where that is not 1 for all

    @classmethod
    def of(cls, xy: np.ndarray) -> SpatialKernels:
        count = 3 if len(xy) >= _STATIONS_FOR_SHORTEST else 2
        return cls(xy, network_size(xy) * _LENGTH_SCALES[:count])

    def kernels(self) -> list[np.ndarray]:
        distance = cdist(self.xy, self.xy)
        return [matern(distance, scale) for scale in self.length_scales]

    @property
    def radius(self) -> float:
        """Of the circle around the stations' centre that holds them all."""
        return float(np.hypot(*(self.xy - self.xy.mean(axis=0)).T).max())

    def beyond(self, xy: np.ndarray, radius: float) -> np.ndarray:
        centre = self.xy.mean(axis=0)
        return (xy[:, 0] - centre[0]) ** 2 + (xy[:, 1] - centre[1]) ** 2 > radius**2


class SpatialLattice:
    """Σ kernel × weight, for ``weights`` (scales, stations, fields), and its variance.

    It is interpolated between nodes, so that a cell's cost is free of the stations. Points go
    through the same nodes as cells do, so the two always agree.
    """

    def __init__(self, kernels: SpatialKernels, weights: np.ndarray, variances: np.ndarray) -> None:
        self.kernels, self.weights, self.variances = kernels, weights, variances
        self._step = kernels.length_scales[-1] / _NODES_A_LENGTH_SCALE
        self._origin, self._tree = kernels.xy.mean(axis=0), cKDTree(kernels.xy)
        self._patches: dict[tuple[int, int, np.dtype], np.ndarray] = {}

    def at(self, xy: np.ndarray, dtype: np.dtype) -> SpatialField:
        if not len(xy):
            return SpatialField(np.empty((self.weights.shape[2], 0), dtype), np.empty(0, dtype))
        east, y = (xy[:, 0] - self._origin[0]) / self._step, xy[:, 1]
        column = np.floor(east)
        # A map's cells come in runs along a row, between the same four nodes.
        is_new = (column[1:] != column[:-1]) | (y[1:] != y[:-1])
        starts = np.flatnonzero(np.append(True, is_new))
        lengths = np.diff(starts, append=len(xy))
        row, up = np.divmod((y[starts] - self._origin[1]) / self._step, 1)
        south, north = self._corners(column[starts], row, len(xy), dtype)
        on_west, on_east = (south + (north - south) * up.astype(dtype)[:, None]).swapaxes(1, 2)
        values = np.repeat(on_east - on_west, lengths, axis=1)
        values *= (east - column).astype(dtype)
        values += np.repeat(on_west, lengths, axis=1)
        return SpatialField(values[:-1], values[-1])

    def _corners(
        self, column: np.ndarray, row: np.ndarray, places: int, dtype: np.dtype
    ) -> np.ndarray:
        """The nodes from these on, shaped (south and north, west and east, runs, values)."""
        left, bottom = int(column.min()), int(row.min())
        width, height = int(column.max()) - left + 2, int(row.max()) - bottom + 2
        first = ((row - bottom) * width + (column - left)).astype(np.int64)
        corners = np.add.outer([[0, 1], [width, width + 1]], first)
        if (width + 2 * _PATCH) * (height + 2 * _PATCH) <= 4 * places:  # no more than otherwise
            nodes = self._window(left, bottom, width, height, dtype).reshape(width * height, -1)
            return nodes.take(corners, axis=0)
        numbers = np.unique(corners)
        nodes = self._exact(left + numbers % width, bottom + numbers // width, dtype)
        return nodes.take(np.searchsorted(numbers, corners), axis=0)

    def _window(
        self, left: int, bottom: int, width: int, height: int, dtype: np.dtype
    ) -> np.ndarray:
        """Nodes shaped (rows, columns, values), cut from patches that a map's strips share."""
        rows = range(bottom - bottom % _PATCH, bottom + height, _PATCH)
        columns = range(left - left % _PATCH, left + width, _PATCH)
        nodes = np.vstack([np.hstack([self._patch(c, r, dtype) for c in columns]) for r in rows])
        return nodes[bottom % _PATCH :, left % _PATCH :][:height, :width]

    def _patch(self, left: int, bottom: int, dtype: np.dtype) -> np.ndarray:
        nodes = self._patches.get((left, bottom, dtype))
        if nodes is None:
            if len(self._patches) >= _MOST_PATCHES:
                self._patches.clear()
            row, column = np.divmod(np.arange(_PATCH**2), _PATCH)
            nodes = self._exact(left + column, bottom + row, dtype).reshape(_PATCH, _PATCH, -1)
            self._patches[left, bottom, dtype] = nodes
        return nodes

    def _exact(self, columns: np.ndarray, rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """At these nodes: the fields, and then the variance."""
        nodes, stations = (
            self._origin + self._step * np.column_stack([columns, rows]),
            self.kernels.xy,
        )
        values = np.zeros((len(nodes), self.weights.shape[2] + 1), dtype)
        size = _BLOCK_VALUES // (len(stations) + _NEIGHBOURS**2) + 1
        for start in range(0, len(nodes), size):
            some = slice(start, start + size)
            distance = cdist(nodes[some], stations).astype(dtype)
            for scale, weights in zip(self.kernels.length_scales, self.weights):
                if weights.any():
                    values[some, :-1] += matern(distance, scale) @ weights.astype(dtype)
            values[some, -1] = self._posterior_variance(nodes[some])
        return values

    def _posterior_variance(self, xy: np.ndarray) -> np.ndarray:
        """What the nearest stations leave unknown of the field."""
        kernels, variances = self.kernels, self.variances

        def covariance(distance: np.ndarray) -> np.ndarray:
            return np.tensordot(
                variances, [matern(distance, scale) for scale in kernels.length_scales], 1
            )

        count = min(_NEIGHBOURS, len(kernels.xy))
        distance, nearest = self._tree.query(xy, np.arange(count) + 1)
        order = np.argsort(nearest, axis=1)
        distance, nearest = (np.take_along_axis(each, order, 1) for each in (distance, nearest))
        # Neighbouring places mostly have the same stations, whose matrix is inverted once.
        changes = np.diff(nearest, axis=0, prepend=-1).any(axis=1)
        east, north = kernels.xy[nearest[changes]].transpose(2, 0, 1)[..., None]
        apart = np.sqrt((east - east.swapaxes(1, 2)) ** 2 + (north - north.swapaxes(1, 2)) ** 2)
        noises = (
            np.ones(apart.shape[:2]) if kernels.noise is None else kernels.noise[nearest[changes]]
        )
        groups = np.cumsum(changes) - 1
        known = explained_by_neighbours(covariance(apart), noises, groups, covariance(distance))
        return variances.sum() - known
