"""Methods that adjust the samples inside ``fit``, so that validation holds for that step too.

What they are fitted to is each site's number among the ``Observations``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...measurements.record import Record
from ...predictors.recipe import Recipe, Sites
from ...progress import Progress
from ..blend.model import Blend
from ..curves import fourier
from ..dated.model import DatedBlend, OtherSites
from ..method import Assessment, Method, Prediction
from .adjustment import Adjustment, adjust
from .observations import Observations
from .periods import PeriodBlend


class OnMeans(Method):
    """Any ``method`` of one value a site, fitted to the adjusted means. It predicts such means."""

    fewest_monitors = 1  # that a fold must leave, where there are any

    adjustment_: Adjustment
    final_: Method  # the model to map and to save

    def __init__(self, method: Method, observations: Observations, progress: Progress) -> None:
        super().__init__(method.clamp)
        self.method, self.observations, self.progress = method, observations, progress

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        self.adjustment_ = adjust(self.observations.take(observed), sites, self.progress)
        sites = replace(sites, error_variance=self.adjustment_.error_variance)
        self.final_ = self._fit_final(sites, observed)
        return self.final_.used_

    def _fit_final(self, sites: Sites, numbers: np.ndarray) -> Method:
        return self.method.fit_many([(sites, self.adjustment_.means)])[0]

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        return self.final_.assess(sites, with_spread)

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.assess(sites, False).unfloored

    def clamped(self, sites: Sites) -> Sites:
        return sites  # the final model clamps for itself

    def over(self, sites: Sites, start: np.ndarray, end: np.ndarray) -> Prediction:
        """Each place's mean over its own period, on the monitors' scale."""
        level = self.estimate(sites, False)
        during = self.observations.steps.shares(start, end) @ self.adjustment_.pattern
        return Prediction(level.mean * during, level.extrapolated)


class OnPeriods(OnMeans):
    """For samples alone, or with monitors that cannot make a dated surface."""

    final_: PeriodBlend

    def _fit_final(self, sites: Sites, numbers: np.ndarray) -> Method:
        model = PeriodBlend(self.clamp, self.progress)
        return model.fit_samples(sites, self.observations.take(numbers), self.adjustment_)

    def over(self, sites: Sites, start: np.ndarray, end: np.ndarray) -> Prediction:
        return self.final_.between(start, end).estimate(sites)


class OnCurves(OnMeans):
    """For monitors with curves. ``measured`` has a row for each site that has a monitor."""

    usual_: Blend

    def __init__(
        self, method: Method, observations: Observations, progress: Progress, measured: np.ndarray
    ) -> None:
        super().__init__(method, observations, progress)
        self.measured = measured

    def _fit_final(self, sites: Sites, numbers: np.ndarray) -> Method:
        has_monitor = self.observations.has_monitor
        own, rows = has_monitor[numbers], np.cumsum(has_monitor) - 1
        others = sites.take(np.flatnonzero(~own)), self.adjustment_.means[~own]
        joined = partial(_with_sampled_sites, *others, self.progress)
        monitors, measured = sites.take(np.flatnonzero(own)), self.measured[rows[numbers[own]]]
        return self._fit_joined(monitors, measured, joined)

    def _fit_joined(self, monitors: Sites, measured: np.ndarray, joined: OtherSites) -> Method:
        self.usual_ = Blend(self.clamp, self.progress).fit(*joined(monitors, measured))
        return self.usual_

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        scores, extrapolated, spreads = self.usual_.assess(sites, True)
        curves = self.usual_.curves_
        spread = curves.half_width(np.asarray(spreads), [0.0], fourier.DAY)[:, 0]
        return Assessment(curves.hourly_means(scores).mean(axis=1), extrapolated, spread)


class OnHours(OnCurves):
    """For hourly monitors, which give the dated model its hours. Samples sharpen its usual day."""

    fewest_monitors = 2  # one alone cannot show how far an hour differs between places

    final_: DatedBlend

    def __init__(
        self, method: Method, observations: Observations, progress: Progress, record: Record
    ) -> None:
        super().__init__(method, observations, progress, record.values.T)
        self.record = record

    def _fit_joined(self, monitors: Sites, measured: np.ndarray, joined: OtherSites) -> Method:
        model = _DatedWithSamples(self.record, self.clamp, self.progress, joined)
        self.usual_ = model.fit(monitors, measured).usual_
        return model

    def over(self, sites: Sites, start: np.ndarray, end: np.ndarray) -> Prediction:
        hours, places = self.final_.hours_, self.final_.places(sites)
        found = hours.over(places, *hours.timeline.position(np.array([start, end])))
        return Prediction(found.mean, places.extrapolated, found.lower, found.upper)


class _DatedWithSamples(DatedBlend):
    """It is saved as any dated model is."""

    min_stations = OnHours.fewest_monitors


def _with_sampled_sites(
    sampled: Sites, means: np.ndarray, progress: Progress, monitors: Sites, curves: np.ndarray
) -> tuple[Sites, np.ndarray]:
    """All sites with a curve each. A sampled one has the monitors' model of it, at its own mean."""
    if not len(sampled):
        return monitors, curves
    if len(monitors) >= Blend.min_stations:
        shapes = Blend(progress=progress).fit(monitors, curves).predict(sampled)
    else:
        usual = np.ma.masked_invalid(curves).mean(axis=0)
        shapes = np.tile(usual.filled(usual.mean()), (len(sampled), 1))
    shapes = np.maximum(shapes, 0) + 1e-12
    both = monitors, sampled
    sites = Sites(
        np.vstack([each.xy for each in both]),
        np.vstack([each.values for each in both]),
        monitors.recipes,
        np.concatenate([np.asarray(each.error_variance) for each in both]),
    )
    return sites, np.vstack([curves, shapes * (means / shapes.mean(axis=1))[:, None]])
