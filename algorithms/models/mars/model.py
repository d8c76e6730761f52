"""Multivariate adaptive regression splines as a method: f(x) = c₀ + Σ cᵢ Bᵢ(x)."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...predictors.recipe import Recipe, Sites
from ...progress import Progress
from ..method import Method
from .fit import MarsSettings, fit_splines
from .spline import HingeSum


class Mars(Method):
    """MARS on every column of the sites. It keeps the columns that its terms use.

    Parameters
    ----------
    degree
        The most predictors multiplied in one term.
    max_terms, penalty
        The most terms before pruning, and GCV's cost of a knot. The defaults are R earth's.
    clamp
        Hold each predictor to its range at the stations.

    Examples
    --------
    >>> model = airshed.fit(curves, [roads], airshed.Mars(degree=1), folds="none")
    """

    kind = "mars"

    spline_: HingeSum  # over ``used_``

    def __init__(
        self,
        degree: int = 2,
        max_terms: int | None = None,
        penalty: float | None = None,
        clamp: bool = True,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(clamp, progress)
        self.settings = MarsSettings(degree, max_terms, penalty)

    def fit_many(self, problems: Sequence[tuple[Sites, np.ndarray]]) -> list[Mars]:
        for sites, _ in problems:
            self._require_stations(sites)
        arrays = [(sites.values, observed) for sites, observed in problems]
        models = []
        for (sites, _), spline in zip(problems, fit_splines(arrays, self.settings, self.progress)):
            model = copy.copy(self)
            model._keep(sites, model._adopt(sites, spline))
            models.append(model)
        return models

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        (spline,) = fit_splines([(sites.values, observed)], self.settings, self.progress)
        return self._adopt(sites, spline)

    def _adopt(self, sites: Sites, spline: HingeSum) -> Sequence[Recipe]:
        self.spline_ = spline.compact()
        return [sites.recipes[column] for column in spline.columns]

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.spline_(sites.values)

    def to_state(self) -> dict[str, Any]:
        return self.spline_.to_state()

    def load_state(self, state: dict[str, Any]) -> None:
        self.spline_ = HingeSum.from_state(state)
