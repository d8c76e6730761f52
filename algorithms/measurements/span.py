"""The time that stations' values stand for, passed from their table to models and maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..grid.features import Features
from .period import DAYS, Period
from .record import HOUR, Record
from .stamps import MONTHS

_INTERVAL_LENGTH = len("2023-01-01T00:00/2024-01-01T00:00")
_NAMED_DAYS = {(1, 2, 3, 4, 5): "weekdays", (6, 7): "weekends"}


@dataclass(frozen=True)
class Span:
    """Texts that START, END, DAYS and MONTHS would take. All are empty where it is unknown."""

    period: str = ""  # an ISO 8601 interval on the local clock, without its end
    days: str = ""
    months: str = ""

    @classmethod
    def of(cls, record: Record, period: Period | None = None) -> Span:
        """The part of ``period`` that the record reaches."""
        period = (period or Period()).on_clock_of(record)
        start, end = record.times.min(), record.times.max() + HOUR
        start = start if period.start is None else max(start, period.start)
        end = end if period.end is None else min(end, period.end)
        days = _NAMED_DAYS.get(period.days) or _ranges(period.days, DAYS)
        return cls.between(start, end, days, _ranges(period.months, MONTHS))

    @classmethod
    def between(
        cls, start: np.datetime64, end: np.datetime64, days: str = "all", months: str = "all"
    ) -> Span:
        return cls("/".join(np.datetime_as_string(np.array([start, end]), unit="m")), days, months)

    @classmethod
    def of_layer(cls, layer: Features) -> Span:
        """From the columns that ``to_state`` names. A layer that mixes periods has none."""
        present = {name.strip().lower() for name in layer.table.columns}
        found = [
            set(layer.texts(name)) - {""} if name in present else set() for name in cls().to_state()
        ]
        if any(len(values) > 1 for values in found):
            return cls()
        span = cls(*("".join(values) for values in found))
        ends = pd.to_datetime(span.period.split("/"), format="%Y-%m-%dT%H:%M", errors="coerce")
        is_ours = len(ends) == 2 and ends.notna().all() and len(span.period) == _INTERVAL_LENGTH
        return span if is_ours else cls()

    @property
    def label(self) -> str:
        """For a layer's name: '2019, weekdays, Nov-Feb'."""
        if not self.period:
            return ""
        parts = [_interval(*self.period.split("/")), self.days, self.months]
        return ", ".join(part for part in parts if part not in ("", "all"))

    def titled(self, name: str) -> str:
        """A result's name with this time, where it is known."""
        return f"{name}, {self.label}" if self.period else name

    @property
    def hours(self) -> float:
        """From its start to its end. An unknown span is taken to be long."""
        if not self.period:
            return np.inf
        start, end = np.array(self.period.split("/"), dtype="datetime64[m]")
        return float((end - start) / HOUR)

    def to_state(self) -> dict[str, str]:
        return {"period": self.period, "days": self.days, "months": self.months}

    @classmethod
    def from_state(cls, state: Mapping[str, str]) -> Span:
        return cls(str(state["period"]), str(state["days"]), str(state["months"]))


def _interval(start: str, end: str) -> str:
    first, last = np.datetime64(start), np.datetime64(end) - HOUR
    if first == last:
        return start.replace("T", " ")
    for unit in ("Y", "M", "D"):
        head, tail = (time.astype(f"datetime64[{unit}]") for time in (first, last))
        if head == first and tail + np.timedelta64(1, unit) == last + HOUR:
            return str(head) if head == tail else f"{head} to {tail}"
    return f"{start} to {end}".replace("T", " ")


def _ranges(chosen: Sequence[int], names: Sequence[str]) -> str:
    """'Mar,Nov-Jan' from numbers that count from 1."""
    count = len(names)
    if len(chosen) == count:
        return "all"
    runs = []
    for first in (number for number in chosen if (number - 2) % count + 1 not in chosen):
        last = first
        while last % count + 1 in chosen:
            last = last % count + 1
        runs.append("-".join(names[end - 1][:3].title() for end in dict.fromkeys((first, last))))
    return ",".join(runs)
