"""A dated model's held-out hours, and what they add up to: days, months and counts."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..measurements.record import DAY, Record
from ..models.dated.daily import CAPTURE
from ..models.dated.errors import ErrorModel, TimeMeans
from ..models.dated.model import DatedBlend
from ..models.dated.timeline import Timeline
from ..predictors.recipe import Sites
from ..progress import Progress
from .folds import describe
from .held_out import HeldOut, mean_of_others

HOURS, DAYS, WHOLE = "Hours", "Days", "The whole period"
_NINE_MONTHS, _STRIDE = 270, 30  # days


class DayCount(NamedTuple):
    """Days above a limit, summed over the held-out stations."""

    limit: float
    measured: int
    expected: float  # the sum of each day's chance
    of_means: int  # on which the predicted mean was above it


class HeldOutHours:
    """None of a held-out monitor's record is used. It is scored in the hours that it measured.

    ``record`` has every hour, and a station for each of the ``sites`` that ``has_monitor``.
    """

    def __init__(
        self, record: Record, sites: Sites, has_monitor: np.ndarray, folds: list[np.ndarray]
    ) -> None:
        self._record, self._sites, self._has_monitor = record, sites, has_monitor
        self._monitor = np.cumsum(has_monitor) - 1
        folds = [self._monitor[t[has_monitor[t]]] for t in folds if has_monitor[t].any()]
        self.design = describe(folds, sites.xy[has_monitor])
        self._windows = _windows(Timeline.of(record))
        # For each length: the observed mean, the baseline's, and the three arrays of TimeMeans.
        self._means = {
            name: np.full((5, len(record.stations), bounds.shape[1]), np.nan, np.float32)
            for name, bounds in self._windows.items()
        }
        self._means[HOURS][1] = mean_of_others(record.values.T, folds)

    def add(self, model: DatedBlend, test: np.ndarray, progress: Progress) -> None:
        """From a model that has not seen the sites in ``test``."""
        if not len(test := test[self._has_monitor[test]]):
            return
        places = model.places(self._sites.take(test))
        for place, row in enumerate(self._monitor[test]):
            progress.check()
            hours = model.hours_.hourly(places.take(slice(place, place + 1)))
            given = self._record.values[:, row], self._means[HOURS][1, row]
            columns = np.array(
                [*given, hours.mean[0], hours.persistent[0] ** 0.5, hours.passing[0]]
            )
            for name, means in _window_means(columns, self._windows, model.hours_.errors).items():
                self._means[name][:, row] = means

    @cached_property
    def by_length(self) -> dict[str, HeldOut]:
        """Hours, days and longer windows, each (monitors, windows), as far as any was scored."""
        found = {}
        for name, (measured, baseline, *_) in self._means.items():
            if np.isfinite(measured).any():
                own = self.predicted(name)
                inside = (own.lower <= measured) & (measured <= own.upper)
                found[name] = HeldOut(measured, own.mean, baseline, inside)
        return found

    def predicted(self, length: str) -> TimeMeans:
        _, _, mean, persistent, passing = self._means[length]
        return TimeMeans(mean, persistent, passing, np.ones(1))

    def during(self, rows: np.ndarray) -> HeldOut | None:
        """Some single hours, or None if no station could be scored in them."""
        hours = self.by_length[HOURS]
        observed, inside = hours.observed[:, rows], np.asarray(hours.inside)[:, rows]
        if np.isnan(observed).all():
            return None
        return HeldOut(observed, hours.predicted[:, rows], hours.baseline[:, rows], inside)

    def days_above(self, limit: float) -> DayCount:
        observed, days = self.by_length[DAYS].observed, self.predicted(DAYS)
        scored = np.isfinite(observed)
        expected = float(days.chance_above(limit)[scored].sum())
        measured, of_means = (int((a[scored] > limit).sum()) for a in (observed, days.mean))
        return DayCount(limit, measured, expected, of_means)


def _windows(timeline: Timeline) -> dict[str, np.ndarray]:
    """For each length, the first rows and the rows after the last, which may be off the record."""
    dates = timeline.days.dates
    first, last = dates[[0, -1]].astype("datetime64[M]").astype(int)
    months, quarters = (
        np.arange(first - first % step, last + 1, step).astype("datetime64[M]") for step in (1, 3)
    )
    starts = dates[: max(0, len(dates) + 1 - _NINE_MONTHS) : _STRIDE]
    clocks = {
        DAYS: (dates, dates + DAY),
        "Weeks": (dates[::7], dates[::7] + 7 * DAY),
        "Months": (months, months + np.timedelta64(1, "M")),
        "Quarters": (quarters, quarters + np.timedelta64(3, "M")),
        "Nine months": (starts, starts + _NINE_MONTHS * DAY),
    }
    rows = np.arange(len(timeline))
    return {
        HOURS: np.array([rows, rows + 1]),
        **{
            name: np.ceil(timeline.position(np.array(ends))).astype(int)
            for name, ends in clocks.items()
        },
        WHOLE: np.array([[0], [len(timeline)]]),
    }


def _window_means(
    columns: np.ndarray, lengths: dict[str, np.ndarray], errors: ErrorModel
) -> dict[str, np.ndarray]:
    """The five arrays of ``HeldOutHours`` by hour, averaged where all have a value."""
    scored = np.isfinite(columns).all(axis=0)
    stacked = np.concatenate([scored[None], np.where(scored, columns, 0)])
    totals = np.pad(np.cumsum(stacked, axis=1, dtype=float), ((0, 0), (1, 0)))
    result = {}
    for name, bounds in lengths.items():
        start, end = np.clip(bounds, 0, len(scored))
        sums = stacked if name == HOURS else totals[..., end] - totals[..., start]
        # Stations come and go, so the whole period is whatever part of it each one measured.
        least = 1 if name == WHOLE else CAPTURE * (bounds[1] - bounds[0])
        means = sums[1:] / np.where(sums[0] >= least, sums[0], np.nan)
        means[3] **= 2
        means[4] *= 1 if name == HOURS else errors.remaining_after(sums[0])
        result[name] = means
    return result
