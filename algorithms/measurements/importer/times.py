"""Which columns of a table tell the time, and the stamp that they give each row."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...progress import Progress
from ...tables.cells import Cells, combinations
from ..stamps import Stamps, looks_like_date, parse_clock, parse_clocks, parse_stamps
from . import names
from .headers import is_date
from .periods import CalendarPeriod, month_named, period_named
from .tables import Table

_HHMMSS = re.compile(r"0|[012]?\d[0-5]\d[0-5]\d")  # it could pass for a date
_FEWER_DATES = 10


@dataclass(frozen=True)
class TimeSource:
    """Columns that together give a time."""

    date: tuple[int, ...]  # one column; a year and its day; or year, month and day
    clock: tuple[int, ...]  # none, one column, or hour and minute
    name: str
    timed: bool  # False for bare dates
    half: int | None = None  # which one, where a cell holds a start and an end

    @property
    def tags(self) -> tuple[bool, bool]:
        return _tags(self.name)

    def dates(self, table: Table) -> Cells:
        if len(self.date) > 1:
            join = _day_of_year if len(self.date) == 2 else _date
            return Cells.combined(map(table.keys, self.date), join)
        cells, half = table.keys(self.date[0]), self.half
        return cells if half is None else cells.renamed(lambda text: _halves(text)[half])

    def read(self, table: Table, order: str, progress: Progress) -> tuple[np.ndarray, Stamps]:
        """Each row's code, and the distinct stamps."""
        dates = self.dates(table)
        codes, stamps = dates.codes, parse_stamps(dates.texts, order, progress)
        if self.clock:
            texts = Cells.combined(map(table.cells, self.clock), _clock)
            codes, (date, time) = combinations([dates.codes, texts.codes])
            progress.check()
            clock, offset = (each[time] for each in parse_clocks(texts.texts.tolist(), progress))
            day = np.where(np.isnan(clock) & (texts.texts != "")[time], np.nan, stamps.day[date])
            stamps = Stamps(day, clock, np.where(np.isnan(offset), stamps.offset[date], offset))
        return codes, stamps.of_readings(codes, bare_midnights=not self.clock)


@dataclass(frozen=True)
class TimeColumns:
    main: TimeSource | None  # None where no column gives whole dates
    end: TimeSource | None  # beside a start, it gives each reading's length
    utc: TimeSource | None  # beside a local time, it gives the offset
    coarse: tuple[int, ...]  # else a column of years or months, or one of each
    used: frozenset[int]  # every column that holds a time

    @property
    def name(self) -> str:
        return self.main.name if self.main else ""

    @property
    def keys(self) -> tuple[int, ...]:
        return (*self.main.date, *self.main.clock) if self.main else self.coarse

    def periods(self, table: Table) -> tuple[np.ndarray, list[CalendarPeriod]]:
        """Each row's code, and the distinct periods that the coarse columns name."""
        if not self.coarse:
            return Cells.blank(table.length).codes, [CalendarPeriod()]
        cells = Cells.combined(map(table.keys, self.coarse), _date)
        named = [(period_named(text), month_named(text)) for text in cells.texts]
        return cells.codes, [own[0] if own else CalendarPeriod(month=month) for own, month in named]


def find_times(table: Table, roles: dict[str, list[int]], asked: list[int]) -> TimeColumns:
    """``asked`` are the columns that the user named, if any."""
    header = table.header
    has_role = {column for columns in roles.values() for column in columns}
    parts = tuple(roles[part][0] for part in ("year", "month", "day") if part in roles)
    minute = roles.get("minute", [])[:1]
    ordinal = (*roles.get("year", [])[:1], *roles.get("day of year", [])[:1])
    if len(asked) >= 3 and not _mostly(looks_like_date, table.sample[asked[0]]):
        parts, minute = tuple(asked[:3]), asked[4:5]
        has_role |= {*parts, *minute}
        asked = asked[3:4] or asked[:1]
    dates: list[tuple[int, ...]] = []
    clocks: list[tuple[int, ...]] = []
    for column, name in enumerate(header):
        sample, named = table.sample[column], column in asked or names.may_be_time(name)
        if column in has_role and column not in asked and column not in roles.get("day", ()):
            continue
        is_clock = names.may_be_clock(name) and all(map(_HHMMSS.fullmatch, sample))
        if not is_clock and _mostly(looks_like_date if named else is_date, sample):
            dates.append((column,))
        elif _mostly(_is_clock, sample) and (
            column in asked or names.may_be_clock(name) or _mostly(_has_colon, sample)
        ):
            clocks += [] if column in parts else [(column, *minute)]
    used = frozenset(column for columns in (*dates, *clocks, parts) for column in columns)
    if asked:
        dates, clocks = ([c for c in each if c[0] in asked] for each in (dates, clocks))
    if len(parts) == 3 and not (asked and dates):
        dates.append(parts)
    dates = _of_the_readings(table, dates, bool(clocks)) or [ordinal] * (len(ordinal) == 2)
    if not dates:
        coarse = () if clocks else _coarse_columns(table, roles, asked)
        return TimeColumns(None, None, None, coarse, used.union(coarse))

    sources = [source for date in dates for source in _sources(table, date, clocks, len(dates))]
    if len(asked) == len(sources) == 2 and not any(source.tags[0] for source in sources):
        start, end = sorted(sources, key=lambda source: asked.index(source.date[0]))
        return TimeColumns(start, end, None, (), used)
    sources.sort(key=_preference)
    main = sources[0]
    if not main.clock and _mostly(lambda text: all(_halves(text)), table.sample[main.date[0]]):
        return TimeColumns(replace(main, half=0), replace(main, half=1), None, (), used)
    is_utc, is_end = main.tags

    def partner(tags: tuple[bool, bool]) -> TimeSource | None:
        alike = (each for each in sources[1:] if each.timed or not main.timed)
        return next((each for each in alike if each.tags == tags != main.tags), None)

    closing = partner((is_utc, True))
    if closing and not (names.marks_end(closing.name) or names.opens_sample(main.name)):
        closing = None  # beside a plain time, 'retrieved at' is when the row was downloaded
    return TimeColumns(main, closing, partner((True, is_end)), (), used)


def _of_the_readings(
    table: Table, dates: list[tuple[int, ...]], has_clocks: bool
) -> list[tuple[int, ...]]:
    """Without dates of the record or of the site, which hardly change from row to row."""
    dates = [each for each in dates if not names.is_bookkeeping(table.header[each[0]])] or dates
    whole: list[tuple[int, ...]] = [each for each in dates if len(each) == 1]
    if has_clocks:
        whole = [each for each in whole if any(map(_has_colon, table.sample[each[0]]))]
    counts = {each: len(table.columns[each[0]].texts) for each in whole}
    most = max(counts.values(), default=0)
    return [each for each in dates if _FEWER_DATES * counts.get(each, most) >= most]


def _halves(text: str) -> list[str]:
    """Of '4/1/2023 - 1/2/2023'. Two empty texts for anything else."""
    parts = re.split(r" (?:[-–—/]|to|bis|au?|al) ", text)
    return parts if len(parts) == 2 and all(map(is_date, parts)) else ["", ""]


def _coarse_columns(table: Table, roles: dict[str, list[int]], asked: list[int]) -> tuple[int, ...]:
    def are_months(column: int) -> bool:
        named = [period_named(text) for text in table.sample[column]]
        return 2 * sum(bool(each and each[0].year and each[0].month) for each in named) > len(named)

    named = [column for column, name in enumerate(table.header) if names.may_be_time(name)]
    months = filter(are_months, asked or [*roles.get("month", []), *named])
    years = (*roles["year"][:1], *roles.get("month", [])[:1]) if "year" in roles else ()
    return tuple(months)[:1] or tuple(asked) or years or tuple(roles.get("month", [])[:1])


def _sources(
    table: Table, date: tuple[int, ...], clocks: list[tuple[int, ...]], dates: int
) -> list[TimeSource]:
    name = ", ".join(table.header[column] for column in date)
    own = parse_stamps(table.sample[date[0]] if len(date) == 1 else [], "dmy").clock
    is_bound = names.marks_start(name) or names.marks_end(name)
    # Spreadsheets add a midnight to bare dates.
    timed = bool((own > 0).any() or (is_bound and not clocks and (own == 0).any()))
    if timed or not clocks:
        return [TimeSource(date, (), name, timed)]
    alike = [clock for clock in clocks if _tags(table.header[clock[0]]) == _tags(name)]
    return [
        TimeSource(date, clock, f"{name}, {table.header[clock[0]]}", True)
        for clock in (alike if alike and dates > 1 else clocks)
    ]


def _preference(source: TimeSource) -> tuple[bool, ...]:
    """Least for a local start."""
    name = source.name
    return not source.timed, *source.tags, not names.marks_start(name), "local" not in name.lower()


def _tags(name: str) -> tuple[bool, bool]:
    return names.in_utc(name), names.closes_sample(name)


def _mostly(check: Callable[[str], bool], sample: list[str]) -> bool:
    """Words alone, such as the labels of a footer's statistics, do not count."""
    sample = [text for text in sample if re.search(r"\d", text)]
    return bool(sample) and 2 * sum(map(check, sample)) >= len(sample)


def _is_clock(text: str) -> bool:
    return bool(np.isfinite(parse_clock(text)[0]))


def _has_colon(text: str) -> bool:
    return ":" in text


def _two_digits(text: str) -> str:
    return re.sub(r"[.,]0+$", "", text).zfill(2)


def _date(year: str, *rest: str) -> str:
    month = [f"{month_named(text) or 99:02d}" for text in rest[:1]]
    return "-".join([_two_digits(year), *month, *map(_two_digits, rest[1:])])


def _day_of_year(*parts: str) -> str:
    year, day = map(_two_digits, parts)
    if not (re.fullmatch(r"\d{4}", year) and re.fullmatch(r"[0-3]?\d\d", day, re.ASCII)):
        return ""
    return str(np.datetime64(f"{int(year):04d}-01-01") + np.timedelta64(int(day) - 1, "D"))


def _clock(*parts: str) -> str:
    return parts[0] if len(parts) == 1 or ":" in parts[0] else ":".join(map(_two_digits, parts))
