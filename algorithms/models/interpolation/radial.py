"""What kriging and splines fit: f(s) = Σ wᵢ k(|s − sᵢ|) + a linear trend."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ..gaussian_process import solve_with_trend
from .interpolator import over_distances

Kernel = Callable[[np.ndarray], np.ndarray]  # of distances, which it may overwrite

# Tuning takes cubic time, so a larger network is tuned on compact groups of stations.
MOST_IN_A_GROUP = 250
_RANK_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Trend:
    """A constant and the directions in which some columns vary, orthogonal at the stations."""

    centre: np.ndarray  # (columns,)
    axes: np.ndarray  # (columns, directions)

    @classmethod
    def of(cls, columns: np.ndarray) -> Trend:
        """Constant and duplicate columns add no direction, so no system is singular."""
        return cls._of(columns.astype(float).tobytes(), len(columns))

    @classmethod
    @lru_cache(maxsize=16)  # the hours of a record mostly have the same stations
    def _of(cls, content: bytes, stations: int) -> Trend:
        columns = np.frombuffer(content).reshape(stations, len(content) // 8 // stations)
        centre = columns.mean(axis=0)
        varies = np.ptp(columns, axis=0) > 1e-12 * np.abs(centre)
        if not varies.any():
            return cls(centre, np.empty((len(centre), 0)))
        scale = varies / np.where(varies, columns.std(axis=0), 1)
        _, singular, directions = np.linalg.svd((columns - centre) * scale, full_matrices=False)
        kept = singular > _RANK_TOLERANCE * singular[0]
        axes = directions[kept].T / singular[kept] * np.sqrt(len(columns))
        return cls(centre, scale[:, None] * axes)

    def design(self, columns: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(columns)), (columns - self.centre) @ self.axes])


@dataclass(frozen=True)
class RadialFunction:
    """One fitted function, or several at once along a last axis of the weights."""

    stations: np.ndarray  # (stations, 2)
    weights: np.ndarray  # (stations, ...)
    intercept: np.ndarray  # (...)
    slopes: np.ndarray  # (columns, ...)

    @classmethod
    def solve(
        cls,
        stations: np.ndarray,
        signal: np.ndarray,
        noise: np.ndarray | float,
        columns: np.ndarray,
        observed: np.ndarray,
    ) -> RadialFunction:
        """``signal`` is the kernel between the stations, and ``noise`` their own variance."""
        trend = Trend.of(columns)
        weights, coefficients = solve_with_trend(signal, noise, trend.design(columns), observed)
        slopes = trend.axes @ coefficients[1:]
        return cls(stations, weights, coefficients[0] - trend.centre @ slopes, slopes)

    def __call__(self, xy: np.ndarray, columns: np.ndarray, kernel: Kernel) -> np.ndarray:
        field = over_distances(xy, self.stations, lambda d: kernel(d) @ self.weights)
        return field + self.trend(columns)

    def trend(self, columns: np.ndarray) -> np.ndarray:
        return self.intercept + columns @ self.slopes

    def to_state(self) -> dict[str, Any]:
        return {
            "stations": self.stations.tolist(),
            "weights": self.weights.tolist(),
            "intercept": self.intercept.tolist(),
            "slopes": self.slopes.tolist(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> RadialFunction:
        stations = np.array(state["stations"], dtype=float).reshape(-1, 2)
        intercept = np.array(state["intercept"], dtype=float)
        weights = np.array(state["weights"], dtype=float).reshape(len(stations), *intercept.shape)
        slopes = np.array(state["slopes"], dtype=float).reshape(-1, *intercept.shape)
        return cls(stations, weights, intercept, slopes)


def compact_groups(xy: np.ndarray) -> list[np.ndarray]:
    """The rows of groups of neighbours, whatever the rows' order."""
    if len(xy) <= MOST_IN_A_GROUP:
        return [np.arange(len(xy))]
    order = np.lexsort(xy.T)
    halvings = int(np.ceil(np.log2(len(xy) / MOST_IN_A_GROUP)))
    return np.array_split(order[cKDTree(xy[order]).indices], 2**halvings)
