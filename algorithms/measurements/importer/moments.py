"""When each reading was taken and how long it lasted, from its row and its column."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ...errors import AirshedError
from ...progress import Progress
from ...tables.cells import Cells, combinations, narrow
from ..stamps import DAY, HOUR, Stamps, clock_time, parse_clock
from . import names
from .labels import ValueColumn
from .layout import Layout
from .periods import CalendarPeriod, period_named, year_in
from .settings import PERIOD_COLUMNS

_SLACK = 60  # seconds by which an hour's stated end may be late


@dataclass(frozen=True)
class TableTimes:
    """The distinct times of a table, on its own clock."""

    codes: np.ndarray  # (rows, 1 or values)
    stamps: Stamps
    length: np.ndarray  # seconds; 0 where nothing says, or names.RUNNING
    ends_on_date: np.ndarray  # the end is a date without a time
    has_ends: bool  # the lengths are those between two times

    @property
    def is_hourly(self) -> np.ndarray:
        return np.isfinite(self.stamps.local) & (self.length <= HOUR + _SLACK)

    def take(self, which: np.ndarray, codes: np.ndarray) -> TableTimes:
        length, ends_on_date = self.length[which], self.ends_on_date[which]
        return TableTimes(codes, self.stamps.take(which), length, ends_on_date, self.has_ends)


def read_moments(
    layout: Layout, values: list[ValueColumn], order: str, progress: Progress
) -> TableTimes:
    if layout.kind == PERIOD_COLUMNS or not layout.times.main:
        return _calendar_periods(layout, values)
    moments = _of_rows(layout, order, progress)
    said = layout.table.labelled("duration", [each.column for each in values])
    lengths = [each.duration or names.duration_in(text) for each, text in zip(values, said)]
    kinds = list(zip((each.hour for each in values), lengths))
    distinct = list(dict.fromkeys(kinds))
    row, kind = np.divmod(np.arange(len(moments.length) * len(distinct)), len(distinct))
    codes = moments.codes
    if len(distinct) > 1:
        of_columns = np.array([distinct.index(each) for each in kinds], dtype=np.int32)
        codes = narrow(codes.astype(np.int32) * len(distinct) + of_columns, len(row))
    moments = moments.take(row, codes)
    hour, length = np.array(distinct, dtype=float)[kind].T
    if np.isfinite(hour).any():  # whatever else lasts a day, an hour's column does not
        own = np.where(moments.length == names.RUNNING, names.RUNNING, 0)
        return replace(moments, stamps=replace(moments.stamps, clock=hour * HOUR), length=own)
    is_ended = moments.has_ends & (moments.length > 0) & (length != names.RUNNING)
    length = np.where(is_ended, moments.length, np.maximum(moments.length, length))
    if not moments.has_ends:  # beside a bare date, '1 hour' is what the day's mean was made of
        length[np.isnan(moments.stamps.clock) & (length < DAY)] = 0
    return replace(moments, length=_by_spacing(moments.stamps, length))


def offset_in(text: str) -> float:
    """Minutes ahead of UTC in 'UTC+1' or '-05:00', or NaN."""
    return parse_clock("00:00:00 " + re.sub(r"(?<=[+-]) ", "", text))[1]


def _of_rows(layout: Layout, order: str, progress: Progress) -> TableTimes:
    table, times = layout.table, layout.times
    sources = {"main": times.main, "end": times.end, "utc": times.utc}
    read = {name: each.read(table, order, progress) for name, each in sources.items() if each}
    columns = {role: layout.first(role) for role in ("zone", "duration", "variable")}
    texts = {role: layout.decoded(c) for role, c in columns.items() if c is not None}
    if "variable" in texts:  # as in 'PM2.5_24h'
        texts["variable"] = texts["variable"].renamed(lambda t: t * (names.duration_in(t) > HOUR))
    progress.check()
    codes, each = combinations(
        [own for own, _ in read.values()] + [c.codes for c in texts.values()]
    )
    stamps = {name: distinct.take(own) for (name, (_, distinct)), own in zip(read.items(), each)}
    said = {role: Cells(own, c.texts) for (role, c), own in zip(texts.items(), each[len(read) :])}

    main, offset = stamps["main"], stamps["main"].offset
    if "utc" in stamps:
        ahead = np.round((main.local - stamps["utc"].local) / 60)
        offset = np.where(np.isnan(offset) & (np.abs(ahead) <= 14 * 60), ahead, offset)
    if "zone" in said:
        offset = np.where(np.isnan(offset), said.pop("zone").map(offset_in, float), offset)
    length = np.zeros(len(offset))
    for cells in said.values():
        length = np.maximum(length, cells.map(names.duration_in, float))
    ends_on_date = np.zeros(len(offset), dtype=bool)
    if end := stamps.get("end"):
        ends_on_date = np.isnan(end.clock)
        between = end.seconds - main.seconds + DAY * ends_on_date
        # One hour looks like two when the clocks go forward.
        if (between > HOUR + _SLACK).mean() < 0.25:
            between[between <= 2 * HOUR + _SLACK] = HOUR
        length = np.where((between > 0) & (length != names.RUNNING), between, length)
        are_samples = np.isnan(main.clock) | ((between > HOUR).sum() > (between <= HOUR).sum())
        undated = are_samples & (length == 0)  # a sample needs both of its dates
        main = replace(main, day=np.where(undated, np.nan, main.day))
    return TableTimes(codes[:, None], replace(main, offset=offset), length, ends_on_date, bool(end))


def _by_spacing(stamps: Stamps, length: np.ndarray) -> np.ndarray:
    """Means of up to a day that come every hour are running ones, and a value a day is daily."""
    is_long = (length > HOUR + _SLACK) & (length <= DAY) & np.isfinite(stamps.local)
    gaps = np.diff(np.unique(stamps.local[is_long]))
    if len(gaps) and 2 * (gaps == HOUR).sum() >= len(gaps):
        length = np.where(is_long, names.RUNNING, length)
    unstated = (length == 0) & np.isfinite(stamps.local)
    clocks, times = np.unique(stamps.clock[unstated] % DAY), np.unique(stamps.local[unstated])
    # Two clock times are one, in winter and in summer.
    is_one_clock = len(clocks) == 1 or (len(clocks) == 2 and np.ptp(clocks) in (HOUR, DAY - HOUR))
    is_enough = len(times) >= (3 if clocks.any() else 2)
    if is_one_clock and is_enough and np.diff(times).min() >= DAY - HOUR:
        return np.where(unstated, names.DAILY, length)
    return length


def _calendar_periods(layout: Layout, values: list[ValueColumn]) -> TableTimes:
    """Months, days or years, whose parts come from the header, the row, or else the title."""
    table = layout.table
    rows, of_rows = layout.times.periods(table)
    of_columns = [each.period or CalendarPeriod() for each in values]
    has_years = any(each.year for each in (*of_rows, *of_columns))
    if layout.kind != PERIOD_COLUMNS and not layout.times.coarse:
        days = np.array([campaign(layout.settings.period)] * len(values))
    else:
        years = [0] * len(values) if has_years else _years(layout, values)
        # April to March runs into the next year.
        steps = np.diff([each.month for each in of_columns], prepend=of_columns[0].month - 1)
        is_one_run = (steps % 12 == 1).all() and not any(each.year for each in of_columns)
        turns = np.cumsum(steps < 0) * (is_one_run and len(set(years)) == 1)
        periods = (
            (own | row | CalendarPeriod(year), int(turn))
            for row in of_rows
            for own, year, turn in zip(of_columns, years, turns)
        )
        days = np.array(
            [replace(p, year=p.year and p.year + turn).days for p, turn in periods], float
        )
        if layout.times.coarse:  # a row such as 'Mean' names no period
            days[np.repeat([each == CalendarPeriod() for each in of_rows], len(values))] = np.nan
    codes = rows.astype(np.int32)[:, None] * len(values) + np.arange(len(values), dtype=np.int32)
    start, end = days.astype(float).T
    unknown, never = np.full(len(start), np.nan), np.zeros(len(start), dtype=bool)
    length = np.nan_to_num(end - start) * DAY
    return TableTimes(codes, Stamps(start // 1, unknown, unknown), length, never, True)


def _years(layout: Layout, values: list[ValueColumn]) -> list[int]:
    """From PERIOD, a year above each column, the title, the sheet's name or the file's."""
    table, origin = layout.table, layout.table.origins[0]
    if layout.settings.period:
        first = np.datetime64(int(campaign(layout.settings.period)[0]), "D")
        return [int(str(first)[:4])] * len(values)
    for row in (*table.below, *table.above[::-1]):
        latest = np.array([0, *(year_in(text) for text in row)])
        latest = latest[np.maximum.accumulate(np.arange(len(latest)) * (latest > 0))][1:]
        if all(years := [int(latest[each.column]) for each in values]):
            return years
    texts = (table.title_text, origin.tab, " ".join(table.header), origin.stem)
    year = next(filter(None, map(year_in, texts)), 0)
    if not year:
        raise AirshedError(f"{table.name} does not say which year it is of. Give it as PERIOD.")
    return [year] * len(values)


def campaign(text: str) -> tuple[float, float]:
    """The first day and the one after the last, of '2023', '2023-06' or two dates."""
    dates = re.findall(r"\d{4}-\d\d-\d\d", text)
    if len(dates) == 2:
        first, last = (np.array(clock_time(each, "PERIOD"), "datetime64[D]") for each in dates)
        days = float(first.astype(int)), float(last.astype(int)) + 1
    else:
        named = period_named(text)
        days = named[0].days if named else (np.nan, np.nan)
    if not days[0] < days[1]:
        raise AirshedError(
            f"PERIOD is “{text}”. Write it as 2023, 2023-06, or 2023-02-16 to 2023-03-15."
        )
    return days
