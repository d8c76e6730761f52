"""Days, months and years as tables name them, in a column's header or in a cell."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from ..stamps import MONTH_OF
from ..variables import variable_named, without_variable, words
from .units import split_unit

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NUMERIC = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?: (?P<month>\d\d?)(?: (?P<day>\d\d?)(?: 00 00(?: 00)?)?)?)?",
        rf"(?P<month>\d\d?) {_YEAR}",
        r"(?:d|day|dia) ?(?P<day>\d\d?)",
    )
]
_FEWEST_COLUMNS = 3


@dataclass(frozen=True)
class CalendarPeriod:
    """0 is a part that is not stated."""

    year: int = 0
    month: int = 0
    day: int = 0

    def __or__(self, other: CalendarPeriod) -> CalendarPeriod:
        """With the parts that only ``other`` states."""
        return CalendarPeriod(
            self.year or other.year, self.month or other.month, self.day or other.day
        )

    @property
    def days(self) -> tuple[float, float]:
        """The first day and the one after the last, since 1970. NaN for no real period."""
        try:
            first = datetime.date(self.year, self.month or (0 if self.day else 1), self.day or 1)
        except ValueError:
            return float("nan"), float("nan")
        months = first.year * 12 + (self.month or 12)
        after = datetime.date(months // 12, months % 12 + 1, 1)
        start, end = ((each - datetime.date(1970, 1, 1)).days for each in (first, after))
        return start, start + 1 if self.day else end


@lru_cache(maxsize=20_000)
def period_named(text: str) -> tuple[CalendarPeriod, str] | None:
    """The period in 'Jan-23', '2023-01', 'D07' or 'NO2 January raw', and the words left over."""
    plain = split_unit(text)[1]
    plain = words(without_variable(plain, variable_named(plain)))
    for pattern in _NUMERIC:
        if match := pattern.fullmatch(plain):
            return CalendarPeriod(**{k: int(v or 0) for k, v in match.groupdict().items()}), ""
    parts = re.findall(r"\d+|[^\W\d]+", plain)
    months = [part for part in parts if part in MONTH_OF]
    numbers = [part for part in parts if part.isdecimal()]
    year = r"(19|20)?\d\d" if months else _YEAR
    if len(months) > 1 or len(numbers) > 1 or not (months or numbers):
        return None
    if numbers and not re.fullmatch(year, numbers[0]):
        return None
    number = int(numbers[0]) if numbers else 0
    period = CalendarPeriod(
        number + 2000 if 0 < number < 100 else number, MONTH_OF[months[0]] if months else 0
    )
    return period, " ".join(part for part in parts if part not in months + numbers)


def period_columns(header: list[str], fewest: int = _FEWEST_COLUMNS) -> dict[int, CalendarPeriod]:
    """The most columns that are named alike: 'Jan' to 'Dec', but no 'Annual mean 2023'."""
    # French cuts both juin and juillet to 'jui'.
    months = ["juin" if "mai" in before.lower() else "juil" for before in ("", *header)]
    header = [re.sub(r"(?i)jui(?![a-z])", month, text) for month, text in zip(months, header)]
    found = {place: named for place, text in enumerate(header) if (named := period_named(text))}
    kinds = {
        place: (not period.day, not period.month, rest) for place, (period, rest) in found.items()
    }
    counts = Counter(kinds.values())
    enough = [kind for kind, count in counts.items() if count >= fewest]
    best = min(enough, key=lambda kind: (kind[:2], -counts[kind]), default=None)
    periods = {place: found[place][0] for place, kind in kinds.items() if kind == best}
    if all(each.month and each.day == 1 for each in periods.values()):  # a spreadsheet's Jan-23
        periods = {place: CalendarPeriod(each.year, each.month) for place, each in periods.items()}
    return periods if len(set(periods.values())) >= fewest else {}


def month_named(text: str) -> int:
    """Of a cell in a column of months: '3', '03' or 'March'. 0 for anything else."""
    plain = words(re.sub(r"[.,]0+$", "", text))
    return int(plain) if plain.isdecimal() else MONTH_OF.get(plain, 0)


def year_in(text: str) -> int:
    """The one year that a title mentions, or 0."""
    years = set(re.findall(rf"(?<![\d.]){_YEAR}(?!\d|\.\d)", text))
    return int(years.pop()) if len(years) == 1 else 0
