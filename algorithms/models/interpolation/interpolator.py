"""What the methods that work from distances to the stations share."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ...predictors.recipe import Recipe, Sites
from ..method import Method

Self = TypeVar("Self", bound="Interpolator")

_PAIRS_IN_CACHE = 1 << 15
_RUN = 16


class FromStations(Method):
    """A method whose cost and reliability follow from the distances to its stations."""

    stations_: np.ndarray  # (stations, 2)
    functions_ = 1  # that it evaluates at each place

    @property
    def cells_at_once(self) -> int:  # type: ignore[override]
        """So many are kriged, with their error, in a fraction of a second."""
        work = self.functions_ * len(self.stations_) * (len(self.stations_) + 300)
        return max(1, min(Method.cells_at_once, 10**10 // work))

    def extrapolated(self, sites: Sites) -> np.ndarray:
        return super().extrapolated(sites) | _remote(sites.xy, self.stations_)


class Interpolator(FromStations):
    """Fitted in two steps: ``_tune`` chooses a setting, and ``_solve`` applies it.

    Tuning costs most and depends mainly on where the stations are, so problems on the same
    stations (the hours of a record, the scores of a curve) are tuned together.
    """

    @abstractmethod
    def _tune(self, sites: Sites, columns: np.ndarray) -> Sequence[Any]:
        """A setting for each column of values, shaped (stations, problems)."""

    @abstractmethod
    def _solve(self, sites: Sites, observed: np.ndarray, setting: Any) -> Sequence[Recipe]:
        """Learn the rest, and return the predictors that are kept."""

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        self.stations_ = sites.xy
        return self._solve(sites, observed, self._tune(sites, observed[:, None])[0])

    def fit_many(self: Self, problems: Sequence[tuple[Sites, np.ndarray]]) -> list[Self]:
        groups: dict[tuple[Any, ...], list[int]] = {}
        for number, (sites, _) in enumerate(problems):
            self._require_stations(sites)
            key = (sites.xy.tobytes(), sites.values.tobytes(), sites.recipes)
            groups.setdefault(key, []).append(number)
        models = [copy.copy(self) for _ in problems]
        for numbers in groups.values():
            sites = problems[numbers[0]][0]
            columns = np.column_stack([problems[number][1] for number in numbers])
            for number, observed, setting in zip(numbers, columns.T, self._tune(sites, columns)):
                self.progress.check()
                model = models[number]
                model.stations_ = sites.xy
                model._keep(sites, model._solve(sites, observed, setting))
        return models


def _remote(xy: np.ndarray, stations: np.ndarray) -> np.ndarray:
    """Which places are farther from every station than any station is from its neighbour."""
    tree = cKDTree(np.unique(stations, axis=0))
    widest_gap = tree.query(tree.data, k=2)[0][:, 1].max() if tree.n > 1 else 0.0
    # Cells come in rows, so one search nearly always settles a run of its neighbours too.
    anchors = np.repeat(xy[::_RUN], _RUN, axis=0)[: len(xy)]
    distances = np.repeat(tree.query(xy[::_RUN])[0], _RUN)[: len(xy)]
    offsets = np.abs(xy - anchors)
    unsure = np.abs(distances - widest_gap) <= offsets[:, 0] + offsets[:, 1]
    distances[unsure] = tree.query(xy[unsure])[0]
    return distances > widest_gap


def over_distances(
    xy: np.ndarray,
    stations: np.ndarray,
    reduce: Callable[[np.ndarray], np.ndarray],
    metric: str = "euclidean",
) -> np.ndarray:
    """``reduce`` the distances (places, stations), which it may overwrite, to a row a place.

    Blocks that fit the processor's cache are several times faster than one large array.
    """
    step = max(16, _PAIRS_IN_CACHE // len(stations))
    starts = range(0, max(len(xy), 1), step)
    return np.concatenate([reduce(cdist(xy[at : at + step], stations, metric)) for at in starts])
