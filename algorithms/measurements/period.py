"""Which hours count: a stretch of clock time, days of the week and months."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ..errors import AirshedError
from .record import HOUR, Record
from .stamps import MONTHS, clock_time, stated_offset

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SHORTHANDS = {"weekdays?|workdays?": "1-5", "weekends?": "6-7"}
_MINUTE = np.timedelta64(1, "m")
_SHUTDOWN = np.timedelta64(28, "D")  # a shorter gap in the whole network counts against capture


@dataclass(frozen=True)
class Period:
    """Hours that start at or after ``start`` and before ``end``. None is the record's own end."""

    start: np.datetime64 | None = None
    end: np.datetime64 | None = None
    days: tuple[int, ...] = tuple(range(1, 8))  # Monday is 1
    months: tuple[int, ...] = tuple(range(1, 13))
    # Minutes ahead of UTC, for a bound that names its own clock. None is the record's clock.
    start_offset: int | None = None
    end_offset: int | None = None
    is_one_hour: bool = False  # the record's hour that holds ``start``, which has an offset

    @classmethod
    def parse(cls, start: str = "", end: str = "", days: str = "", months: str = "") -> Period:
        """From the parameters START, END, DAYS ('weekdays', 'sat,sun') and MONTHS ('11-2')."""
        first, last = clock_time(start, "START"), clock_time(end, "END")
        offsets = stated_offset(start), stated_offset(end)
        ahead = 0 if offsets[0] is None or offsets[1] is None else offsets[1] - offsets[0]
        if first is not None and last is not None and last - ahead * _MINUTE <= first:
            raise AirshedError(f"END ({end}) must be after START ({start}): END is not included.")
        for shorthand, numbers in _SHORTHANDS.items():
            days = re.sub(shorthand, numbers, days, flags=re.IGNORECASE)
        chosen = _choice(days, DAYS, "DAYS"), _choice(months, MONTHS, "MONTHS")
        return cls(first, last, *chosen, *offsets)

    @classmethod
    def hour(cls, time: np.datetime64) -> Period:
        """The hour of the clock that holds ``time``."""
        start = time.astype("datetime64[h]").astype("datetime64[m]")
        return cls(start, start + HOUR)

    def first_hour(self) -> Period:
        """The hour that holds the start."""
        if self.start is None:
            raise AirshedError("Give START, the hour to take.")
        if self.start_offset is None:
            return Period.hour(self.start)
        return Period(self.start, start_offset=self.start_offset, is_one_hour=True)

    def on_clock_of(self, record: Record) -> Period:
        """With its bounds as the record's own clock shows them."""
        start = _on_clock(self.start, self.start_offset, record, "START")
        if self.is_one_hour and start is not None:
            return Period.hour(start)
        end = _on_clock(self.end, self.end_offset, record, "END")
        return Period(start, end, self.days, self.months)

    def rows(self, record: Record) -> np.ndarray:
        """Which of the record's hours are in the period."""
        local = self.on_clock_of(record)
        if self.start_offset is None and self.end_offset is None:
            return local.holds(record.times)
        # Compared as instants, since the clock repeats an hour in autumn.
        if self.is_one_hour and self.start is not None:
            since = self.start - (self.start_offset or 0) * _MINUTE - record.instants
            return (since >= 0 * _MINUTE) & (since < HOUR)
        inside = replace(local, start=None, end=None).holds(record.times)
        for bound, offset, within in (
            (self.start, self.start_offset, np.greater_equal),
            (self.end, self.end_offset, np.less),
        ):
            if bound is not None:
                clock = record.times if offset is None else record.instants + offset * _MINUTE
                inside &= within(clock, bound)
        return inside

    def holds(self, times: np.ndarray) -> np.ndarray:
        """For times on the period's own clock: see on_clock_of."""
        weekday = (times.astype("datetime64[D]").astype(np.int64) + 3) % 7 + 1
        month = times.astype("datetime64[M]").astype(np.int64) % 12 + 1
        inside = np.isin(weekday, self.days) & np.isin(month, self.months)
        if self.start is not None:
            inside &= times >= self.start
        if self.end is not None:
            inside &= times < self.end
        return inside

    def of(self, record: Record) -> Record:
        """The record's hours in this period. Having none is an error."""
        inside = self.rows(record)
        if not inside.any():
            raise AirshedError(
                f"Nothing was measured {self.describe(record)}. The measurements run "
                f"{Period().describe(record)}."
            )
        return record if inside.all() else record.during(inside)

    def hours(self, record: Record) -> int:
        """How many hours a station without gaps would have, with 23- and 25-hour days.

        The months in which the whole network was shut down, between two that it ran, do not count.
        """
        start, end = self._bounds(record)
        past = record.times[0] - record.times[0].astype("datetime64[h]")
        clock = np.arange(start.astype("datetime64[h]") + past, end, HOUR)
        counted = self.on_clock_of(record).holds(clock)
        for last in np.flatnonzero(np.diff(record.times) > _SHUTDOWN):
            counted &= (clock <= record.times[last]) | (clock >= record.times[last + 1])
        inside = self.rows(record)
        adjacent = inside[1:] & inside[:-1] & (np.diff(record.instants) <= HOUR)
        skipped = np.nansum(np.diff(record.offsets)[adjacent]) / 60
        return max(1, int(counted.sum() - round(skipped)))

    def describe(self, record: Record) -> str:
        start, end = (str(bound).replace("T", " ") for bound in self._bounds(record))
        text = f"from {start} to {end}"
        for word, chosen, names in (("on", self.days, DAYS), ("in", self.months, MONTHS)):
            if len(chosen) < len(names):
                text += f" {word} " + ", ".join(names[each - 1][:3].title() for each in chosen)
        return text

    def _bounds(self, record: Record) -> tuple[np.datetime64, np.datetime64]:
        local = self.on_clock_of(record)
        return (
            record.times.min() if local.start is None else local.start,
            record.times.max() + HOUR if local.end is None else local.end,
        )


def _on_clock(
    time: np.datetime64 | None, offset: int | None, record: Record, parameter: str
) -> np.datetime64 | None:
    if time is None or offset is None:
        return time
    if np.isnan(record.offsets).any():
        raise AirshedError(
            f"{parameter} has an offset from UTC, but the times of the measurements have none. "
            "Write it without one, on the clock of the measurements."
        )
    instant = time - offset * _MINUTE
    row = max(0, int(np.searchsorted(record.instants, instant, side="right")) - 1)
    return instant + int(record.offsets[row]) * _MINUTE


def _choice(text: str, names: tuple[str, ...], parameter: str) -> tuple[int, ...]:
    """Numbers from a list of names, numbers and ranges, which may wrap: 'nov-feb'."""

    def number(word: str) -> int:
        for place, name in enumerate(names, 1):
            if word.lstrip("0") == str(place) or (len(word) >= 3 and name.startswith(word)):
                return place
        raise AirshedError(
            f"{parameter} has “{word}”. Give names or numbers from 1 to {len(names)}, as a list "
            f"or a range: “{names[0][:3]},{names[2][:3]}” or “1-5”."
        )

    chosen: set[int] = set()
    for part in re.findall(r"[^,;\s]+", re.sub(r"\s*[-–]\s*", "-", text.lower())) or ["all"]:
        first, _, last = (f"1-{len(names)}" if part == "all" else part).partition("-")
        length = (number(last or first) - number(first)) % len(names) + 1
        chosen.update((number(first) - 1 + step) % len(names) + 1 for step in range(length))
    return tuple(sorted(chosen))
