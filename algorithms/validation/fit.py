"""A model fitted to all stations, with its held-out predictions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from ..choices import FOLDS, one_of
from ..errors import AirshedError
from ..measurements.record import Record
from ..models.dated.model import DatedBlend
from ..models.method import Method
from ..models.samples.methods import OnMeans
from ..predictors.recipe import Sites
from ..predictors.stations import Stations
from ..progress import Progress
from ..quantity import Quantity, rounded
from .folds import make_folds
from .held_out import HeldOut, fitted_folds
from .held_out_hours import DAYS, HOURS, WHOLE, HeldOutHours
from .held_out_samples import HeldOutSamples
from .scores import Scores

_NO_STRUCTURE = " No spatial structure holds at new places, so the best map is just the mean."


@dataclass(frozen=True)
class Fit:
    """Of values, curves, hours or samples.

    ``stations`` hold a value or a curve each: the usual day of their hours, or the mean of their
    samples over the whole period. ``held_out`` scores those, and is None without folds.
    """

    method: Method  # as it was given
    trained: Method  # on all stations
    stations: Stations
    sites: Sites
    monitors: Stations  # those that are stored with the model, and that any hours are of
    folds: list[np.ndarray] = field(default_factory=list)
    held_out: HeldOut | None = None
    held_out_hours: HeldOutHours | None = None
    held_out_samples: HeldOut | None = None  # a row of the observations each

    @property
    def final(self) -> Method:
        """The model to map and to save."""
        return _final(self.trained)

    @property
    def model(self) -> Method:
        """The part of that which predictors drive."""
        return _without_hours(self.final)

    @property
    def dated(self) -> DatedBlend | None:
        """The model of real hours, if there is one."""
        return self.final if isinstance(self.final, DatedBlend) else None

    @property
    def sampled(self) -> OnMeans | None:
        """The samples and their adjustment, if there are any."""
        return self.trained if isinstance(self.trained, OnMeans) else None

    @property
    def fitted(self) -> np.ndarray:
        """Shaped as the stations' observations are."""
        return _without_hours(self.trained).predict(self.sites)

    @property
    def scores(self) -> Scores | None:
        """Of single hours if any were held out, or else of the stations' values or curves."""
        found = self.held_out_hours.by_length[HOURS] if self.held_out_hours else self.held_out
        return None if found is None else found.scores

    def held_out_in(self, folds: list[np.ndarray], progress: Progress) -> Fit:
        """With the scores of these folds, each of which is fitted once for all of them."""
        sites, tests, has_monitor = self.sites, folds, np.ones(len(self.sites), bool)
        samples = hours = None
        if self.sampled:
            samples = HeldOutSamples(self.sampled, sites)
            tests, has_monitor = samples.possible(folds), self.sampled.observations.has_monitor
        if self.dated and any(has_monitor[test].any() for test in tests):
            hours = HeldOutHours(cast(Record, self.dated.record), sites, has_monitor, tests)
        stations = HeldOut.of(self.stations.observed, tests)
        observed = _learned_from(self.method, self.stations)
        for model, test in fitted_folds(self.method, sites, observed, tests, progress):
            if samples and isinstance(model, OnMeans):
                stations.add(test, samples.means(model, test))
                samples.add(model, test)
            else:
                stations.add(test, _without_hours(model).estimate(sites.take(test)))
            if hours:
                hours.add(cast(DatedBlend, _final(model)), test, progress)
        if hours and HOURS not in hours.by_length:
            raise AirshedError(
                "No held-out station has a value at an hour that the others measured."
            )
        if samples and np.isnan(samples.samples.observed).all():
            raise AirshedError(
                "No site with samples can be held out, as all stand at the monitors."
            )
        progress.update(1)
        return replace(
            self,
            folds=folds,
            held_out=stations,
            held_out_hours=hours,
            held_out_samples=samples.samples if samples else None,
        )

    @property
    def verdict(self) -> str:
        """What the fit is worth, in plain words."""
        amount, result, hours = self.stations.quantity.amount, self.held_out, self.held_out_hours
        if hours and not self.sampled:
            return _dated_verdict(hours.by_length, self.stations.quantity)
        text, fitted = (
            "No stations were held out, so this model's accuracy is unknown.",
            self.fitted,
        )
        if result is not None:
            text = (
                "At stations that it had not seen, the model's error (RMSE) is "
                f"{amount(result.scores.rmse)}, against {amount(result.baseline_scores.rmse)} "
                "for the mean of the other stations."
            )
        if np.ptp(fitted, axis=0).max() <= 1e-6 * np.abs(fitted).max():
            text += " It found no spatial structure, so the map is just the mean."
        elif result is not None and _has_no_skill(result):
            text += (
                " It found no spatial structure that holds at new places, so the best map is just "
                "the mean. Do not rely on this one's pattern."
            )
        if self.held_out_samples is not None:
            text += (
                " These errors are of a site's mean over the whole period. One sample's is "
                f"{amount(self.held_out_samples.scores.rmse)}"
            )
            hourly = hours and amount(hours.by_length[HOURS].scores.rmse)
            text += f", and one hour's at a monitor {hourly}." if hourly else "."
        return text


def fit_and_validate(
    method: Method,
    stations: Stations,
    sites: Sites,
    progress: Progress,
    folds: str = "auto",
    seed: int = 0,
    monitors: Stations | None = None,
) -> Fit:
    """Beside samples, ``monitors`` are the stations with curves. The sites' means are filled in."""
    validates = one_of(folds, FOLDS, "FOLDS") != "none"
    (trained,) = method.fit_many([(sites, _learned_from(method, stations))])
    if isinstance(trained, OnMeans):
        stations = replace(stations, observed=trained.adjustment_.means)
    fit = Fit(method, trained, stations, sites, monitors or stations)
    try:
        return fit.held_out_in(make_folds(sites.xy, folds, seed), progress) if validates else fit
    except AirshedError as error:  # the model stands without a score
        progress.warn(f"The model has no held-out score. {error}")
        return fit


def hourly_verdict(result: HeldOut | None, quantity: Quantity) -> str:
    """For maps of some single hours."""
    if result is None:
        return "No stations were held out, so the accuracy of these maps is unknown."
    own, others = (quantity.amount(each.rmse) for each in (result.scores, result.baseline_scores))
    return (
        f"At stations that they had not seen, these maps' error (RMSE) is {own}, against {others} "
        f"for the other stations' mean in the same hour.{_NO_STRUCTURE * _has_no_skill(result)}"
    )


def _dated_verdict(found: dict[str, HeldOut], quantity: Quantity) -> str:
    names = {HOURS: "an hour", DAYS: "a day", WHOLE: "the whole period"}
    scored = {name: found[length] for length, name in names.items() if length in found}
    own = ", ".join(f"{quantity.amount(e.scores.rmse)} for {name}" for name, e in scored.items())
    plain = ", ".join(rounded(each.baseline_scores.rmse) for each in scored.values())
    return (
        f"At stations that it had not seen, the model's error (RMSE) is {own}. The mean of the "
        f"other stations has {plain}.{_NO_STRUCTURE * _has_no_skill(found[HOURS])}"
    )


def _has_no_skill(result: HeldOut) -> bool:
    return not result.scores.skill > 0  # NaN too


def _learned_from(method: Method, stations: Stations) -> np.ndarray:
    """What ``fit`` is given, with a row a station, so that a fold can leave rows out."""
    if isinstance(method, DatedBlend) and method.record is not None:
        return method.record.values.T
    return np.arange(len(stations)) if isinstance(method, OnMeans) else stations.observed


def _final(model: Method) -> Method:
    return model.final_ if isinstance(model, OnMeans) else model


def _without_hours(model: Method) -> Method:
    return model.usual_ if isinstance(model, DatedBlend) else model
