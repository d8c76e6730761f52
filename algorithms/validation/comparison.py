"""Run several methods on the same folds, and keep every held-out prediction.

study = Study(sites, curves)
for standing in compare(study, DIURNAL).standings:
    print(standing.method, standing.scores.rmse, standing.behind_interval)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import AirshedError
from ..measurements.record import Record
from ..models.blend.model import BlendMeans
from ..models.method import Method
from ..models.samples.methods import OnMeans, OnPeriods
from ..models.samples.observations import Observations
from ..predictors.recipe import Recipe, Sites
from ..progress import Progress
from .folds import make_folds, site_numbers
from .held_out import HeldOut, held_out, mean_of_others
from .standings import Standing, rank


@dataclass(frozen=True)
class Study:
    """What is to be predicted at each station: a value, a curve, or some real hours."""

    sites: Sites  # with every candidate predictor
    observed: np.ndarray  # (stations,), (stations, 24) or (stations, hours), with NaN for a gap
    clamp: bool = True
    samples: Observations | None = None  # that the values are of; each fold adjusts them itself
    record: Record | None = None  # that the hours are of
    times: np.ndarray | slice = field(default_factory=lambda: slice(None))  # the hours to score
    elevation: Recipe | None = None  # the column of ``sites`` for cokriging and MARS3
    pcamars: Callable[[], Method] | None = None  # it has layers of its own

    def held_out(
        self, contestant: Contestant, folds: list[np.ndarray], progress: Progress
    ) -> HeldOut:
        sites = contestant.view(self, self.sites)
        method = contestant.build(self, progress).during(self.times)
        if self.samples is None:
            return held_out(method, sites, self.observed, folds, progress)
        wrapper = OnPeriods if isinstance(method, BlendMeans) else OnMeans  # as in a fit
        adjusting = wrapper(method, self.samples, progress)
        return held_out(adjusting, sites, np.arange(len(sites)), folds, progress, self.observed)


@dataclass(frozen=True)
class Contestant:
    """``build`` and ``view`` raise AirshedError where the study lacks what the method needs."""

    name: str  # as METHODS spells it
    label: str  # as a sentence has it
    build: Callable[[Study, Progress], Method]  # the unfitted method
    view: Callable[[Study, Sites], Sites] = lambda study, sites: sites  # the columns that it sees


@dataclass(frozen=True)
class Comparison:
    """Arrays have a row a station, and a column for each hour."""

    xy: np.ndarray
    folds: list[np.ndarray]
    observed: np.ndarray  # NaN where there is nothing to score
    baseline: np.ndarray  # the mean of the training stations
    predicted: dict[str, np.ndarray]  # for each method that ran
    coverages: dict[str, float]  # the share inside the 90% intervals, for each that has them
    reasons: dict[str, str]  # for each that could not run
    labels: dict[str, str]
    standings: list[Standing]  # best first


def compare(
    study: Study,
    contestants: Sequence[Contestant],
    folds: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> Comparison:
    progress = progress or Progress()
    xy = study.sites.xy
    if not (tests := make_folds(xy, folds, seed)):
        raise AirshedError("A comparison holds stations out, so FOLDS cannot be “none”.")
    measured = study.observed.reshape(len(xy), -1)[:, study.times]
    baseline = mean_of_others(measured, tests)
    observed = np.where(np.isnan(baseline), np.nan, measured)
    if np.isnan(observed).all():
        raise AirshedError("No held-out station has a value at an hour that the others measured.")

    predicted, coverages, reasons = {}, {}, {}
    for done, contestant in enumerate(contestants):
        part = progress.part(done / len(contestants), (done + 1) / len(contestants))
        part.info(f"Validating {contestant.label}")
        try:
            result = study.held_out(contestant, tests, part)
            values = result.predicted.reshape(observed.shape)
            if not np.isfinite(values[np.isfinite(observed)]).all():
                raise AirshedError("It has no prediction for some of the held-out values.")
            predicted[contestant.name] = values
            if result.inside is not None:
                coverages[contestant.name] = result.coverage
        except AirshedError as error:
            reasons[contestant.name] = str(error)
            progress.warn(f"{contestant.name} could not run. {error}")
    if not predicted:
        causes = " ".join(f"{name}: {reason}" for name, reason in reasons.items())
        raise AirshedError(f"None of METHODS could run. {causes}")
    # The mean's own entry has a skill of exactly 0, though its curve is smooth.
    baseline = predicted.get("mean", baseline)
    labels = {contestant.name: contestant.label for contestant in contestants}
    standings = rank(observed, predicted, baseline, site_numbers(xy), seed)
    return Comparison(
        xy, tests, observed, baseline, predicted, coverages, reasons, labels, standings
    )
