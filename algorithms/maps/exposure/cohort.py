"""Exposure on real dates: of each stay, of each person across moves, and around a date."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ... import limits
from ...errors import AirshedError
from ...grid.background import cancellable
from ...measurements.stamps import DAY, HOUR
from ...progress import Progress
from ..dated_surface import DatedSurface
from .addresses import Addresses
from .columns import rounded
from .daily import OwnWindows, date_texts
from .histories import DIGITS, Asked, Histories
from .moments import SurfaceClock
from .people import People, TimeSpent, home_rows, persons_table
from .stay_times import FOREVER, StayTimes
from .stretches import lay_out
from .windows import DayWindow

_LOW_COVERAGE = 75.0  # per cent, the usual least share of data for a valid mean


class Answers(NamedTuple):
    columns: dict[str, np.ndarray]  # of the rows
    flags: dict[str, np.ndarray]
    persons: pd.DataFrame | None
    days: OwnWindows  # of each person, or of each row where there are no persons


@dataclass
class Cohort:
    """Rows at places on a dated surface. Without ``times``, each holds for all time."""

    surface: DatedSurface
    places: Addresses
    people: People
    times: StayTimes | None

    def __post_init__(self) -> None:
        times, self._rows = self.times, np.arange(len(self.places))
        self._has_persons = len(self.people.ids) > 0
        self._flags = {"no person": self.people.is_nameless & self._has_persons}
        if times is None:
            self._start, self._end = np.outer([-FOREVER, FOREVER], np.ones(len(self._rows)))
            return
        self._start = np.where(times.is_dated & (times.length >= 0), times.start, np.nan)
        self._end = self._start + times.length
        self._flags.update(times.flags)
        self._flags["no date"] = times.faults["no date"] | ~times.is_dated & (times.length >= 0)

    def during(
        self, window: tuple[float, float] | None, is_home: np.ndarray | None, progress: Progress
    ) -> Answers:
        """Each row over its stay, and each person over all theirs, within any ``window``."""
        low, high = window or (-FOREVER, FOREVER)
        each = Asked(self._rows, self._start, self._end)
        if window:
            each = Asked(self._rows, np.maximum(self._start, low), np.minimum(self._end, high))
        found = self._alone.over(each, progress.part(0, 0.4 if self._has_persons else 1))
        flags = {**self._flags, **_coverage_flags(each, found.spent, found.coverage)}
        flags["outside window"] = (self._end > self._start) & (each.end <= each.start)
        columns = found.columns()
        del found  # a million rows' figures
        histories, flags["overlap"] = cancellable(progress, self._together)
        lengths = np.minimum(histories.end, high) - np.maximum(histories.start, low)
        seconds = np.bincount(histories.place, np.maximum(lengths, 0), len(self._rows))
        if self.times is not None:
            columns["hours"] = rounded(seconds / HOUR)
        if not self._has_persons:
            days = OwnWindows(histories, each, pd.Series(self._rows + 1, name="row"))
            return Answers(columns, flags, None, days)

        people, named = self.people, ~self.people.is_nameless
        stays = pd.DataFrame({"diary": people.diary, "start": self._start, "end": self._end})[named]
        spans = stays.groupby(people.person[named]).agg(
            {"diary": "first", "start": "min", "end": "max"}
        )
        if window:
            spans = spans.assign(start=low, end=high)
        asked = Asked(*(spans[key].to_numpy() for key in spans))
        whole = histories.over(asked, progress.part(0.4, 0.7))
        homes = np.full(people.diary.max() + 1, -1)
        times = self.times or StayTimes(self._start, self._end - self._start, named)
        homes[asked.history] = cancellable(
            progress, home_rows, self.places, people, times, seconds, is_home
        )
        at_home = histories.spent_at(homes).over(asked, progress.part(0.7, 1)).columns()["exposure"]
        figures = {**whole.columns(), "home_only": at_home}
        figures["difference"] = rounded(figures["exposure"] - at_home, DIGITS)
        own = self._person_flags(np.arange(len(spans)), asked, whole.spent, whole.coverage)
        own["no home"] = np.isnan(at_home) & (whole.spent.counted > 0)
        owner = pd.Series(people.ids, name="person", dtype=object)
        figures = {"person": owner, **figures}
        persons = persons_table(figures, whole.spent, own, self.places.concentrations, progress)
        return Answers(columns, flags, persons, OwnWindows(histories, asked, owner))

    def around(
        self,
        date: np.ndarray,
        last: np.ndarray | None,
        windows: list[DayWindow],
        progress: Progress,
    ) -> Answers:
        """Each person's windows around each of their dates. A row gets its person's figures."""
        people, clock = self.people, SurfaceClock(self.surface.timeline)
        if self.times is not None:
            date = _filled(date, people.diary)
        event = pd.factorize(people.diary + 1j * np.nan_to_num(date, nan=FOREVER))[0]
        heads = np.unique(event, return_index=True)[1]
        count = len(self._rows) * max(len(windows), 1)
        limits.EXPOSURE_FIGURES.check(count, "Give fewer LAGS or WINDOWS, or fewer rows at a time.")
        if self.times is None:
            xy = np.nan_to_num(self.places.xy[np.isfinite(date)])
            if (xy != np.nan_to_num(self.places.xy[heads[event]][np.isfinite(date)])).any():
                raise AirshedError(
                    "A person has several addresses for one date, so give START_FIELD and "
                    "END_FIELD."
                )
            histories, overlaps, history = self._alone, np.zeros(len(event), bool), heads
        else:
            (histories, overlaps), history = (
                cancellable(progress, self._together),
                people.diary[heads],
            )
        day, until = date[heads], np.full(len(heads), np.inf)
        if last is not None:
            known = pd.Series(last).groupby(event).agg(["min", "max"]).to_numpy().T
            until = np.where((known[0] == known[1]) & (known[0] >= day), known[0], np.inf)

        def bounds(window: DayWindow) -> Asked:
            end = np.minimum(day + window.last, until) + 1
            days = day + window.first, np.where(np.isinf(end), np.nan, end)
            return Asked(history, *(clock.real(each * DAY) for each in days))

        span = DayWindow("", 0, 0 if last is None else np.inf)
        if windows:
            span = DayWindow("", min(w.first for w in windows), max(w.last for w in windows))
        asked, step = bounds(span), 1 / (len(windows) + 1)
        whole = histories.over(asked, progress.part(0, step))
        figures, least = whole.columns(), whole.coverage
        for done, window in enumerate(windows, 1):
            part = progress.part(done * step, (done + 1) * step)
            found = whole if window[1:] == span[1:] else histories.over(bounds(window), part)
            figures.update(found.columns(window.name))
            least = np.fmin(least, found.coverage)

        own = self._person_flags(people.person[heads], asked, whole.spent, least)
        own["no date"] = own.get("no date", False) | np.isnan(day)
        own["no last date"] = np.isinf(until) & np.isfinite(day) & (last is not None)
        flags = {**self._flags, "overlap": overlaps}
        for flag in ("gap", "outside record", "low coverage", "no last date"):
            flags[flag] = own[flag][event]
        flags["no date"] = flags.get("no date", False) | np.isnan(date)
        columns = {name: values[event] for name, values in figures.items()}
        if not self._has_persons:
            days = OwnWindows(histories, asked, pd.Series(heads + 1, name="row"), day)
            return Answers(columns, flags, None, days)
        # A person's rows with no date are only addresses, unless none of their rows has one.
        has_dates = np.bincount(people.diary, np.isfinite(date))[people.diary[heads]] > 0
        kept = ~people.is_nameless[heads] & (np.isfinite(day) | ~has_dates)
        owner = pd.Series(people.ids[people.person[heads[kept]]], name="person", dtype=object)
        table = {"person": owner, "date": date_texts(day[kept])}
        table.update({name: values[kept] for name, values in figures.items()})
        spent = TimeSpent(*(seconds[kept] for seconds in whole.spent))
        own = {flag: rows[kept] for flag, rows in own.items()}
        persons = persons_table(table, spent, own, self.places.concentrations, progress)
        days = OwnWindows(histories, Asked(*(v[kept] for v in asked)), owner, day[kept])
        return Answers(columns, flags, persons, days)

    @cached_property
    def _alone(self) -> Histories:
        """Each row as a history of its own."""
        is_stay = self._end > self._start
        some = slice(None) if is_stay.all() else is_stay  # a slice copies nothing
        rows = self._rows[some]
        stretches = rows, rows, self._start[some], self._end[some], np.zeros(len(rows), bool)
        return Histories(self.surface, self.places, *stretches)

    def _together(self) -> tuple[Histories, np.ndarray]:
        """Each diary as a history, and which rows overlap another."""
        diary = self.people.diary
        if diary.max() + 1 == len(diary):
            return self._alone, np.zeros(len(diary), bool)
        # A history that was joined to a table of dates has its rows once for each date.
        rows = pd.DataFrame(np.column_stack([diary, self._start, self._end, self.places.xy]))
        length = np.where(rows.duplicated(), np.nan, self._end - self._start)
        line = lay_out(StayTimes(self._start, length, diary >= 0), diary, self.places.xy)
        stretches = diary[line.row], line.row, line.start, line.start + line.length, line.is_shared
        return Histories(self.surface, self.places, *stretches), line.overlaps

    def _person_flags(
        self, person: np.ndarray, asked: Asked, spent: TimeSpent, coverage: np.ndarray
    ) -> dict[str, np.ndarray]:
        faults = {
            flag: np.append(self.people.total(self._flags[flag]) > 0, False)[person]
            for flag in (self.times.faults if self.times else ())
        }
        covered = _coverage_flags(asked, spent, coverage)
        return {**spent.flags, **faults, **covered, "extrapolated": spent.extrapolated > 0}


def _coverage_flags(asked: Asked, spent: TimeSpent, coverage: np.ndarray) -> dict[str, np.ndarray]:
    is_placed = spent.gap + spent.off_map < asked.end - asked.start
    return {
        "outside record": is_placed & (spent.counted == 0),
        "low coverage": (spent.counted > 0) & (coverage < _LOW_COVERAGE),
    }


def _filled(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """A group's one value stands for those of its rows that have none."""
    if not np.isnan(values).any():
        return values
    low, high = (pd.Series(values).groupby(group).transform(how) for how in ("min", "max"))
    return np.where(np.isnan(values) & (low == high), low, values)
