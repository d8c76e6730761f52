"""Ordinary land-use regression: y = α₀ + Σ αⱼ xⱼ, with predictors chosen by the ESCAPE rules."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..predictors.recipe import Recipe, Sites
from .escape import select, select_many
from .least_squares import regress
from .method import Method


class Lur(Method):
    """A linear regression of one value a station.

    Parameters
    ----------
    selection
        "escape" puts every predictor to the ESCAPE rules, "auto" keeps the ready ones, and "all"
        keeps all.
    clamp
        Hold each predictor to its range at the stations.

    Examples
    --------
    >>> model = airshed.fit(curves, [roads], airshed.Lur(), folds="none")
    """

    kind = "lur"

    def __init__(self, selection: str = "escape", clamp: bool = True) -> None:
        super().__init__(clamp)
        self.selection = selection

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        return self._regress(sites.select(select(sites, observed, self.selection)), observed)

    def fit_many(self, problems: Sequence[tuple[Sites, np.ndarray]]) -> list[Lur]:
        if any(sites.recipes != problems[0][0].recipes for sites, _ in problems) or not problems:
            return super().fit_many(problems)
        self._require_stations(min((sites for sites, _ in problems), key=len))
        selected = select_many(problems, self.selection)
        models = [copy.copy(self) for _ in problems]
        for model, (sites, observed), used in zip(models, problems, selected):
            sites = sites.select(used)
            model._keep(sites, model._regress(sites, observed))
        return models

    def _regress(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        self.regression_ = regress(sites.values, observed)
        self.coefficients_ = self.regression_.coefficients
        return sites.recipes

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.coefficients_[0] + sites.values @ self.coefficients_[1:]

    def to_state(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients_.tolist()}

    def load_state(self, state: dict[str, Any]) -> None:
        self.coefficients_ = np.array(state["coefficients"], dtype=float)
