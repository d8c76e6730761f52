"""What is particular to samples in a fold: the monitors that it needs, and each sample's score."""

from __future__ import annotations

import numpy as np

from ..models.gaussian_process import Z90
from ..models.method import Prediction
from ..models.samples.methods import OnMeans
from ..predictors.recipe import Sites
from .held_out import HeldOut, training_rows


class HeldOutSamples:
    """``model`` has seen every site. Each fold learns its own time pattern, bias and noise."""

    def __init__(self, model: OnMeans, sites: Sites) -> None:
        self._model, self._sites = model, sites
        observed, predicted, baseline = np.full((3, len(model.observations)), np.nan)
        # A row of the observations each, as it was read. A monitor's stays NaN.
        self.samples = HeldOut(observed, predicted, baseline, np.zeros(len(observed), bool))

    def possible(self, folds: list[np.ndarray]) -> list[np.ndarray]:
        """A fold that would leave too few monitors does not hold its own out."""
        has_monitor, fewest = self._model.observations.has_monitor, self._model.fewest_monitors
        spared = [
            test
            if has_monitor[training_rows(len(has_monitor), test)].sum() >= fewest
            else test[~has_monitor[test]]
            for test in folds
        ]
        return [test for test in spared if len(test)]

    def means(self, fold: OnMeans, test: np.ndarray) -> Prediction:
        """The interval also allows for the error of the mean that it is scored against."""
        mean, extrapolated, spread = fold.assess(self._sites.take(test), True)
        error = Z90 * np.sqrt(self._model.adjustment_.error_variance[test])
        spread = np.hypot(np.asarray(spread), error)
        return Prediction(np.maximum(mean, 0), extrapolated, mean - spread, mean + spread)

    def add(self, fold: OnMeans, test: np.ndarray) -> None:
        given, own = fold.observations, fold.adjustment_
        rows = np.isin(given["site"], test) & ~given["is_monitor"]
        if not rows.any():
            return
        found = fold.over(self._sites.take(given["site"][rows]), *(t[rows] for t in given.times))
        factor, during = own.bias.factor, given.shares[rows] @ own.pattern
        lower, upper = (None if end is None else end * factor for end in (found.lower, found.upper))
        self.samples.observed[rows] = np.where(np.isnan(found.mean), np.nan, given["value"][rows])
        self.samples.baseline[rows] = own.means.mean() * during * factor
        self.samples.add(rows, Prediction(found.mean * factor, found.extrapolated, lower, upper))
