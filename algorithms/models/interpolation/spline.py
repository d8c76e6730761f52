"""The thin-plate smoothing spline: it minimises Σ (zᵢ − f(sᵢ))² + λ × the bending energy of f."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ...predictors.recipe import Recipe, Sites
from ...progress import Progress
from ..gaussian_process import Spectrum
from .interpolator import Interpolator
from .radial import RadialFunction, Trend, compact_groups

# Plain GCV (a cost of 1) now and then passes through every station of a small network, and
# swings wildly between them. Counting each degree of freedom 1.4 times is the usual cure.
GCV_COST = 1.4
# In the unit of ``_size``: from a plane to passing through the stations.
_PENALTIES = np.logspace(4, -9, 131)


class Spline(Interpolator):
    """With no ``penalty`` (λ, with distances in metres), generalised cross-validation picks it."""

    kind = "spline"
    min_stations = 5

    penalty_: float
    function_: RadialFunction

    def __init__(self, penalty: float | None = None, progress: Progress | None = None) -> None:
        super().__init__(progress=progress)
        self.penalty = penalty

    def _tune(self, sites: Sites, columns: np.ndarray) -> Sequence[float]:
        if self.penalty is not None:
            return [self.penalty] * columns.shape[1]
        size = _size(sites.xy)
        squares = np.zeros((len(_PENALTIES), columns.shape[1]))
        freedom = np.zeros(len(_PENALTIES))
        for rows in compact_groups(sites.xy):
            self.progress.check()
            xy = sites.xy[rows]
            signal, design = _kernel(cdist(xy, xy), size), Trend.of(xy).design(xy)
            energies, contrasts = Spectrum.of(signal, design, columns[rows] - columns[0])
            unfitted = _PENALTIES[:, None] / (_PENALTIES[:, None] + np.maximum(energies, 0))
            squares += unfitted**2 @ contrasts
            left = unfitted.sum(axis=1)
            freedom += left - (GCV_COST - 1) * (len(energies) - left)
        gcv = squares / np.maximum(freedom, 1e-12)[:, None] ** 2
        gcv[freedom <= 0] = np.inf
        smoothest_of_the_best = (gcv <= gcv.min(axis=0) * (1 + 1e-9)).argmax(axis=0)
        return (_PENALTIES[smoothest_of_the_best] * size**2).tolist()

    def _solve(self, sites: Sites, observed: np.ndarray, setting: float) -> Sequence[Recipe]:
        size = _size(sites.xy)
        signal, noise = _kernel(cdist(sites.xy, sites.xy), size), max(setting / size**2, 1e-12)
        self.penalty_ = setting
        self.function_ = RadialFunction.solve(sites.xy, signal, noise, sites.xy, observed)
        return ()

    def _predict(self, sites: Sites) -> np.ndarray:
        size = _size(self.stations_)
        return self.function_(sites.xy, sites.xy, lambda distances: _kernel(distances, size))

    def to_state(self) -> dict[str, Any]:
        return {"penalty": self.penalty_, "function": self.function_.to_state()}

    def load_state(self, state: dict[str, Any]) -> None:
        self.penalty_ = float(state["penalty"])
        self.function_ = RadialFunction.from_state(state["function"])
        self.stations_ = self.function_.stations


def _size(xy: np.ndarray) -> float:
    """The network's radius. Distances in this unit keep the equations well scaled."""
    return max(float(np.sqrt(xy.var(axis=0).sum())), 1.0)


def _kernel(distances: np.ndarray, size: float) -> np.ndarray:
    """r² log(r) / 8π, with r the distance over ``size``."""
    distances *= 1 / size
    distances += 1e-150
    logs = np.log(distances)
    distances *= distances
    distances *= logs
    distances *= 1 / (8 * np.pi)
    return distances
