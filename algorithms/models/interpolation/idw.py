"""Inverse distance weighting: ẑ = Σ zᵢ dᵢ⁻ᵖ / Σ dᵢ⁻ᵖ, over all stations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ...predictors.recipe import SITE_RADIUS, Recipe, Sites
from ...progress import Progress
from .interpolator import Interpolator, over_distances

POWERS = np.arange(1, 4.01, 0.25)  # a wider choice follows the noise of a small network
USUAL_POWER = 2.0  # where the stations cannot choose one
MOST_POWER = 10  # the weights of a higher one overflow
_TOUCHING = 1e-40  # m²: a place on a station takes its value, and nothing overflows


class Idw(Interpolator):
    """With no ``power``, the one of ``POWERS`` with the least leave-one-out error is taken."""

    kind = "idw"

    power_: float
    values_: np.ndarray

    def __init__(self, power: float | None = None, progress: Progress | None = None) -> None:
        super().__init__(progress=progress)
        self.power = power

    def leave_one_out(self, xy: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The RMSE at each of ``POWERS``, shaped (powers, columns). NaN on a single site."""
        distances = cdist(xy, xy)
        # Stations of one site would predict each other, and so favour the highest power.
        apart = distances > SITE_RADIUS
        rows = apart.any(axis=1)
        errors = np.full((len(POWERS), columns.shape[1]), np.nan)
        if rows.any():
            logs = np.log(np.maximum(distances[rows], SITE_RADIUS))
            for number, power in enumerate(POWERS):
                self.progress.check()
                weights = np.exp(-power * logs) * apart[rows]
                predicted = weights @ columns / weights.sum(axis=1, keepdims=True)
                errors[number] = np.sqrt(np.mean((predicted - columns[rows]) ** 2, axis=0))
        return errors

    def _tune(self, sites: Sites, columns: np.ndarray) -> Sequence[float]:
        if self.power is not None:
            return [self.power] * columns.shape[1]
        errors = self.leave_one_out(sites.xy, columns - columns[0])
        return np.where(np.isnan(errors[0]), USUAL_POWER, POWERS[errors.argmin(axis=0)]).tolist()

    def _solve(self, sites: Sites, observed: np.ndarray, setting: float) -> Sequence[Recipe]:
        self.power_, self.values_ = setting, np.array(observed, dtype=float)
        return ()

    def _predict(self, sites: Sites) -> np.ndarray:
        values_and_ones = np.column_stack([self.values_, np.ones(len(self.values_))])

        def average(squares: np.ndarray) -> np.ndarray:
            np.maximum(squares, _TOUCHING, out=squares)
            squares **= -self.power_ / 2
            sums = squares @ values_and_ones
            return sums[:, 0] / sums[:, 1]

        return over_distances(sites.xy, self.stations_, average, "sqeuclidean")

    def to_state(self) -> dict[str, Any]:
        return {
            "power": self.power_,
            "stations": self.stations_.tolist(),
            "values": self.values_.tolist(),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.power_ = float(state["power"])
        self.stations_ = np.array(state["stations"], dtype=float).reshape(-1, 2)
        self.values_ = np.array(state["values"], dtype=float).reshape(len(self.stations_))
