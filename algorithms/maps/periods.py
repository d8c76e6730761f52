"""A statistic of some period, for any block of a surface's cells."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..choices import DAILY_VALUES, STATISTICS, one_of
from ..errors import AirshedError
from ..measurements.period import Period
from ..measurements.record import DAY, HOUR
from ..measurements.span import Span
from ..models.curves import fourier
from ..models.dated import summaries
from ..models.dated.daily import DailyValues
from ..models.dated.errors import TimeMeans
from ..models.dated.hours import DatedPlaces, Part
from ..models.dated.summaries import Summary
from ..progress import Progress
from ..quantity import Quantity
from .dated_surface import DatedSurface
from .surface import Surface

_STATION_CAPTURE = 0.85  # of the mapped days or hours, for a station's own figure to be given
_CELLS_AT_ONCE = 2**16
_DAILY_NAMES = {"mean": "daily mean", "max": "daily highest hour", "max8h": "daily 8-hour maximum"}


@dataclass(frozen=True)
class Statistic:
    kind: str = "mean"
    daily_value: str = "mean"
    threshold: float | None = None  # in the surface's unit
    percentile: float | None = None

    def __post_init__(self) -> None:
        one_of(self.kind, STATISTICS, "STATISTIC")
        one_of(self.daily_value, DAILY_VALUES, "DAILY_VALUE")
        if self.is_count and self.threshold is None:
            raise AirshedError(f"STATISTIC {self.kind} needs a THRESHOLD, or a STANDARD.")
        if self.threshold is not None and not 0 <= self.threshold < np.inf:
            raise AirshedError(f"THRESHOLD must be 0 or more, and is {self.threshold}.")
        if (self.kind == "percentile") != (self.percentile is not None):
            raise AirshedError("PERCENTILE and the STATISTIC percentile go together: give both.")
        if self.percentile is not None and not 0 <= self.percentile <= 100:
            raise AirshedError(f"PERCENTILE must be from 0 to 100, and is {self.percentile}.")
        if self.kind == "hours_above" and self.daily_value != "mean":
            raise AirshedError("hours_above counts single hours, so it takes no DAILY_VALUE.")

    @property
    def is_count(self) -> bool:
        return self.kind.endswith("_above")

    @property
    def is_of_hours(self) -> bool:
        return self.kind in ("mean", "hours_above") and self.daily_value == "mean"

    @property
    def is_plain_mean(self) -> bool:
        return self.kind == self.daily_value == "mean"

    @property
    def step(self) -> str:
        return "hours" if self.is_of_hours else "days"

    def unit(self, quantity: Quantity) -> str:
        return self.step if self.is_count else quantity.unit

    def name(self, quantity: Quantity) -> str:
        """'Days with daily mean NO2 above 50 µg/m³'."""
        what = quantity.pollutant or "concentration"
        if not self.is_of_hours:
            what = f"{_DAILY_NAMES[self.daily_value]} {what}"
        if self.is_count:
            limit = f"{self.threshold:g} {quantity.unit}".strip()
            return f"{self.step.title()} with {what} above {limit}"
        if self.percentile is not None:
            return f"Percentile {self.percentile:g} of {what}"
        return f"Mean {what}" if self.is_of_hours else f"Mean of {what}"


class UsualDayMean:
    """All that a surface with no real dates can give: the mean of its own period."""

    statistic, coverage = Statistic(), None  # it does not know its gaps

    def __init__(self, surface: Surface) -> None:
        self.surface, self.span = surface, surface.stations.span
        self.covered = "The mean of the usual day."
        self.hours = _hours_in(self.span)

    def at(
        self, bands: np.ndarray, xy: np.ndarray, with_interval: bool, progress: Progress
    ) -> Summary:
        curves, values = self.surface.curves, self.surface.of_bands(bands)
        mean, rows = np.full(len(bands), np.nan), np.flatnonzero(np.isfinite(bands[:, 0]))
        for start in range(0, len(rows), _CELLS_AT_ONCE):
            progress.check()
            some = rows[start : start + _CELLS_AT_ONCE]
            mean[some] = curves.window_means(values.scores[some], np.array([0, fourier.DAY]))
        if not with_interval:
            return Summary(mean)
        half = curves.half_width(values.spreads, [0.0], fourier.DAY)[:, 0]
        return Summary(mean, np.maximum(mean - half, 0), mean + half)

    def at_stations(self) -> np.ndarray:
        return self.surface.stations.observed.mean(axis=1)


class DatedStatistic:
    """Of the hours or days of ``period`` that the network measured. The rest is not filled in.

    ``bands`` are the file's, shaped (cells, bands), and ``xy`` is in the raster's CRS.
    """

    def __init__(
        self, dated: DatedSurface, period: Period, statistic: Statistic | None = None
    ) -> None:
        self.dated, self.surface, self.statistic = dated, dated.surface, statistic or Statistic()
        timeline, every = dated.timeline, dated.timeline.as_record()
        period.of(every)  # explains a period outside the record
        local = period.on_clock_of(every)
        start = timeline.times[0] if local.start is None else local.start
        end = timeline.times[-1] + HOUR if local.end is None else local.end
        self.span, self._days = Span.of(every, period), None
        if self.statistic.is_of_hours:
            rows = timeline.rows(period)
            past = timeline.times[0] - timeline.times[0].astype("datetime64[h]")
            clock = np.arange(start.astype("datetime64[h]") + past, end, HOUR)
            outside = clock[(clock < timeline.times[0]) | (clock > timeline.times[-1])]
            self.asked = len(rows) + int(local.holds(outside).sum())
            self.times = rows[timeline.measured[rows]]
        else:
            # A day that START or END cuts is left out. The record's own ends are only gaps.
            last = end if local.end is not None else timeline.days.dates[-1] + DAY
            dates = np.arange(start.astype("datetime64[D]"), last.astype("datetime64[D]"))
            dates = dates[local.holds(dates)]
            days = np.flatnonzero(np.isin(timeline.days.dates, dates))
            days = days[DailyValues(timeline, self.statistic.daily_value, days).is_measured]
            self.asked, self.times = len(dates), days
            self._days = DailyValues(timeline, self.statistic.daily_value, days)
        if not len(self.times):
            what = "hour" if self._days is None else "whole day with 75% of its hours"
            raise AirshedError(f"No {what} was measured {period.describe(every)}.")

    @property
    def coverage(self) -> float:
        return len(self.times) / self.asked

    @property
    def hours(self) -> int:
        return len(self.times) * (1 if self._days is None else 24)

    @property
    def covered(self) -> str:
        step, count = self.statistic.step, len(self.times)
        if count == self.asked:
            return f"All {count:,} {step} of the period were measured."
        return f"From the {count:,} {step} that were measured, of the period's {self.asked:,}."

    def mean(self, bands: np.ndarray, xy: np.ndarray) -> TimeMeans:
        """Shaped (cells,), with its error. For the default statistic, the mean of the hours."""
        return self.dated.hours.mean_of(self._places(bands, xy), self.times)

    def at(
        self, bands: np.ndarray, xy: np.ndarray, with_interval: bool, progress: Progress
    ) -> Summary:
        if self.statistic.is_plain_mean:
            return _with_interval(self.mean(bands, xy), with_interval)
        result = np.full((3 if with_interval else 1, len(bands)), np.nan, np.float32)
        for cells, times in self._parts(self._places(bands, xy), with_interval):
            progress.check()
            result[:, cells] = self._summary(times, with_interval)[: len(result)]
        return Summary(*result)

    def at_stations(self) -> np.ndarray:
        """The same statistic of what each station measured. NaN for those with many gaps."""
        statistic = self.statistic
        found: list[float] = []
        for hours in self.dated.record.values.T:
            values = hours[self.times] if self._days is None else self._days.of_hours(hours)
            values = values[np.isfinite(values)]
            if len(values) < _STATION_CAPTURE * len(self.times):
                found.append(np.nan)
            elif statistic.is_count:
                found.append(int(np.sum(values > statistic.threshold)))
            elif statistic.percentile is not None:
                found.append(np.percentile(values, statistic.percentile))
            else:
                found.append(values.mean())
        return np.array(found, float)

    def _places(self, bands: np.ndarray, xy: np.ndarray) -> DatedPlaces:
        return self.dated.places(bands, xy, self.surface.raster.crs)

    def _parts(self, places: DatedPlaces, with_interval: bool) -> Iterator[Part]:
        hours, limit, matters = self.dated.hours, self.statistic.threshold, None
        if self.statistic.is_count and limit:
            matters = partial(summaries.could_pass, limit=limit, with_interval=with_interval)
        if self._days is None:
            return hours.by_hour(places, self.times, matters)
        return self._days.at(hours, places, matters)

    @cached_property
    def _shared(self) -> float:
        each = self.hours // len(self.times)
        return summaries.shared_part(self.dated.hours.errors, each, len(self.times))

    def _summary(self, times: TimeMeans, with_interval: bool) -> Summary:
        statistic = self.statistic
        if statistic.is_count:
            limit = float(statistic.threshold or 0)
            return summaries.count_above(times, limit, self._shared, with_interval, len(self.times))
        if statistic.percentile is None:
            return _with_interval(summaries.mean_of(times, self._shared), with_interval)
        found = summaries.percentile_of(times, statistic.percentile, self._shared)
        return _with_interval(found, with_interval)


def _with_interval(found: TimeMeans, is_wanted: bool) -> Summary:
    return Summary(found.mean, found.lower, found.upper) if is_wanted else Summary(found.mean)


def _hours_in(span: Span) -> int:
    """0 where the span is unknown."""
    if not span.period:
        return 0
    start, end = np.array(span.period.split("/"), "datetime64[m]")
    chosen = Period.parse(days=span.days, months=span.months)
    return int(chosen.holds(np.arange(start, end, HOUR)).sum())
