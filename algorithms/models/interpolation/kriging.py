"""Ordinary kriging from all stations, and its error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ...choices import one_of
from ...predictors.recipe import Recipe, Sites
from ...progress import Progress
from ..gaussian_process import Z90, GaussianProcess
from ..method import Assessment
from .interpolator import FromStations, Interpolator
from .radial import RadialFunction, Trend
from .variogram import EFFECTIVE_RANGE, Variogram, fit_variograms

_PLACES_A_BLOCK = 512
_BANDS = 4  # in which a triangular product is done, to skip most of its zeros


class _Factors(NamedTuple):
    whiten: np.ndarray
    trend: Trend
    trend_of_weights: np.ndarray
    trend_scale: np.ndarray


class KrigedValues(NamedTuple):
    mean: np.ndarray
    half_width: np.ndarray  # of the 90% interval


class Kriged(FromStations):
    """What kriging and the space-time model predict from, once they are fitted."""

    function_: RadialFunction
    error_: KrigingError

    @property
    def variogram_(self) -> Variogram:
        return self.error_.variogram

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.function_(sites.xy, sites.values, self.variogram_.correlation)

    def spread(self, sites: Sites) -> np.ndarray:
        return self.kriged(self.clamped(sites)).half_width

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        if not with_spread:
            return super().assess(sites, False)
        found = self.kriged(self.clamped(sites))
        return Assessment(found.mean, self.extrapolated(sites), found.half_width)

    def kriged(self, sites: Sites) -> KrigedValues:
        """At clamped sites. The mean comes almost free with the error."""
        return self.error_.around(self.function_, sites)

    def to_state(self) -> dict[str, Any]:
        return {
            "function": self.function_.to_state(),
            "variogram": self.variogram_.to_state(),
            "drift": self.error_.drift.tolist(),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.function_ = RadialFunction.from_state(state["function"])
        self.stations_ = self.function_.stations
        drift = np.array(state["drift"], dtype=float).reshape(len(self.stations_), -1)
        self.error_ = KrigingError(Variogram.from_state(state["variogram"]), self.stations_, drift)


class Kriging(Kriged, Interpolator):
    """With no ``variogram``, one of the given ``shape`` is fitted.

    The nugget counts as noise at the stations, so the map has no spike on them.
    """

    kind = "kriging"
    min_stations = 4

    def __init__(
        self,
        shape: str = "spherical",
        variogram: Variogram | None = None,
        clamp: bool = True,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(clamp, progress)
        self.shape = one_of(shape, EFFECTIVE_RANGE, "VARIOGRAM")
        self.variogram = variogram

    def _drift(self, sites: Sites) -> Sites:
        """The predictors in which the mean is linear: none, in ordinary kriging."""
        return Sites.bare(sites.xy)

    def _tune(self, sites: Sites, columns: np.ndarray) -> Sequence[Variogram]:
        if self.variogram is not None:
            return [self.variogram] * columns.shape[1]
        drift = self._drift(sites).values
        return fit_variograms(self.shape, sites.xy, drift, columns, self.progress)

    def _solve(self, sites: Sites, observed: np.ndarray, setting: Variogram) -> Sequence[Recipe]:
        drift = self._drift(sites)
        signal = setting.signal(sites.xy)
        function = RadialFunction.solve(sites.xy, signal, setting.noise, drift.values, observed)
        self.function_ = replace(function, weights=function.weights * setting.structured_share)
        self.error_ = KrigingError(setting, sites.xy, drift.values)
        return drift.recipes


class KrigingError:
    """The variance of what a new station would measure, around the kriged value."""

    def __init__(self, variogram: Variogram, stations: np.ndarray, drift: np.ndarray) -> None:
        self.variogram, self.stations, self.drift = variogram, stations, drift
        self._asked_before = False
        self._kept: _Factors | None = None

    def _factors(self) -> _Factors:
        """They are large. A validation holds many models and asks each once; a map asks often."""
        factors = self._kept or self._factorise()
        if self._asked_before:
            self._kept = factors
        self._asked_before = True
        return factors

    def _factorise(self) -> _Factors:
        process = GaussianProcess(self.variogram.signal(self.stations), self.variogram.noise)
        whiten = process.whiten(np.eye(len(self.stations)))
        trend = Trend.of(self.drift)
        basis, triangle = np.linalg.qr(whiten @ trend.design(self.drift))
        whiten *= self.variogram.structured_share
        return _Factors(whiten, trend, whiten.T @ basis, np.linalg.inv(triangle))

    def around(self, function: RadialFunction, sites: Sites) -> KrigedValues:
        whiten, trend, trend_of_weights, trend_scale = self._factors()
        edges = np.linspace(0, len(whiten), (_BANDS if len(whiten) > 100 else 1) + 1).astype(int)
        mean, shares = function.trend(sites.values), np.ones(len(sites))
        for start in range(0, len(sites), _PLACES_A_BLOCK):
            rows = slice(start, start + _PLACES_A_BLOCK)
            near = self.variogram.correlation(cdist(sites.xy[rows], self.stations))
            mean[rows] += near @ function.weights
            for first, last in zip(edges, edges[1:]):
                known = near[:, :last] @ whiten[first:last, :last].T
                shares[rows] -= np.einsum("ij,ij->i", known, known)
            missed = trend.design(sites.values[rows]) @ trend_scale - near @ trend_of_weights
            shares[rows] += np.einsum("ij,ij->i", missed, missed)
        return KrigedValues(mean, Z90 * np.sqrt(self.variogram.sill * np.maximum(shares, 0)))
