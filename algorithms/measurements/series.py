"""From rows of station, time and value to a Record, accounting for every row."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import AirshedError
from ..limits import STATION_HOURS
from ..numbers import parse_readings
from ..progress import Progress, listed
from ..quantity import Quantity
from ..tables.cells import narrow, tidy
from .faults import faulty_hours
from .one_clock import common_offsets
from .quality import bad_values, is_concentration, note_below_limit
from .record import Finding, Record
from .stamps import DAY, HOUR, Stamps, is_hourly_grid, parse_clock, parse_stamps
from .variables import WIND_DIRECTION, variable_named, words

NO_STATION = "no station id"
NO_TIME = "no readable time"
NO_VALUE = "no value"
NOT_HOURLY = "a daily or running mean"
DUPLICATE = "a duplicate"
TWO_SERIES = "two different series under one id"

_UNKNOWN_OFFSET = 2000  # in whole-number keys; real offsets are within ±840 minutes
# The rest are tuned.
_FEWEST_CLASHES = 12  # more than the hours that autumn repeats in a long record
_SERIES_APART = 0.2  # of their level, between the means of two series that are not one monitor's
_READINGS_APART = 0.5  # the same, hour by hour
_FEWEST_DAILY = 7


@dataclass(frozen=True)
class Readings:
    """Rows that point into short lists of stations and times, so that each is handled once."""

    stations: np.ndarray  # (stations,) text ids, sorted
    starts: np.ndarray  # (times,) seconds since 1970 on the local clock
    offsets: np.ndarray  # (times,) minutes ahead of UTC, NaN where unknown
    station: np.ndarray  # (rows,) positions in stations
    time: np.ndarray  # (rows,) positions in starts
    value: np.ndarray  # (rows,)

    def without(self, bad: np.ndarray, reason: str, dropped: Counter[str]) -> Readings:
        if not bad.any():
            return self
        dropped[reason] += int(bad.sum())
        good = ~bad
        return replace(
            self, station=self.station[good], time=self.time[good], value=self.value[good]
        )

    def screened(self, quantity: Quantity, dropped: Counter[str]) -> tuple[Readings, list[Finding]]:
        """Without codes and impossible values."""
        rows, findings, left = self, [], np.ones(len(self.value), dtype=bool)
        for reason, bad in bad_values(self.value, quantity).items():
            if bad.any():
                findings += self.findings(bad, reason)
                rows, left = rows.without(bad[left], reason, dropped), left & ~bad
        return rows, findings

    def findings(self, bad: np.ndarray, reason: str) -> list[Finding]:
        summary = pd.Series(self.value[bad]).groupby(self.station[bad]).agg(["count", "min", "max"])
        return [Finding(self.stations[own], reason, *rest) for own, *rest in summary.itertuples()]


def read_record(
    table: pd.DataFrame, quantity: Quantity | None = None, progress: Progress | None = None
) -> Record:
    """The Record of a table with the columns ``station``, ``time`` and ``value``.

    Columns may be text or typed. What is left out is counted in a warning. A station that has
    no usable value stays in the Record, with NaN throughout.
    """
    quantity, progress = quantity or Quantity(), progress or Progress()
    if table.empty:
        raise AirshedError("The table of measurements has no rows.")
    station, stations = station_codes(table["station"])
    progress.check()
    time, distinct = pd.factorize(table["time"])
    stamps = parse_stamps([*distinct.tolist(), ""], progress=progress).of_readings(time)
    if np.isnan(stamps.day).all() and not table.duplicated(["station", "time"]).any():
        stamps = _of_average_day([*distinct.tolist(), ""], stamps, progress)
    starts = stamps.local
    if stamps.count_to_24:
        progress.warn("Times run from 01:00 to 24:00, so each was read as the end of its hour.")
        starts = (np.ceil(starts / HOUR) - 1) * HOUR
    readings = parse_readings(table["value"])
    note_below_limit(readings.below_limit, progress)
    progress.check()

    dropped: Counter[str] = Counter()
    rows = Readings(stations, starts, stamps.offset, station, time % len(starts), readings.values)
    rows = rows.without(rows.station < 0, NO_STATION, dropped)
    rows = rows.without(np.isnan(stamps.day)[rows.time], NO_TIME, dropped)
    rows = rows.without(np.isnan(stamps.clock)[rows.time], NOT_HOURLY, dropped)
    record = hourly_record(rows, quantity, dropped, progress)
    if not len(record.times):
        if dropped[TWO_SERIES]:
            raise AirshedError(
                f"Each id stands for different series: {listed(stations)}. Filter the table to "
                "one pollutant and unit, and give each monitor an id of its own."
            )
        raise AirshedError(
            f"No row holds an hourly value: {counted(dropped)}. The first row has the time "
            f"“{table['time'].iloc[0]}” and the value “{table['value'].iloc[0]}”."
        )
    if dropped:
        # Empty cells are how a table shows its gaps.
        (progress.info if set(dropped) == {NO_VALUE} else progress.warn)(
            f"{sum(dropped.values()):,} of {len(table):,} rows of "
            f"{quantity.pollutant or 'measurements'} were left out: {counted(dropped)}."
        )
    return record


def _of_average_day(texts: list[object], stamps: Stamps, progress: Progress) -> Stamps:
    """A table of station, hour and value holds means by hour of the day. They get one date."""
    clock = np.array([parse_clock(str(text))[0] for text in texts])
    if not 20 <= np.isfinite(clock).sum() == len(texts) - 1 <= 24:
        return stamps
    progress.warn(
        "The times are hours with no date, so they were read as one average day, dated "
        "1970-01-01. Periods, days of the week and months do not apply to it."
    )
    return replace(stamps, day=0 * clock, clock=clock)


def counted(dropped: Counter[str]) -> str:
    return "; ".join(f"{count:,} with {reason}" for reason, count in dropped.most_common())


def station_id(text: str) -> str:
    """A numeric field or a spreadsheet turns 7 into 7.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", text)


def station_codes(column: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the sorted text ids (−1 where it has none), and those ids."""
    codes, distinct = pd.factorize(pd.Series(column))
    texts = [station_id(tidy(str(each))) for each in distinct]
    ids = sorted(set(texts) - {""})
    position = {text: place for place, text in enumerate(ids)}
    places = np.array([*(position.get(text, -1) for text in texts), -1])
    return places[codes], np.array(ids, dtype=object)


def hourly_record(
    rows: Readings, quantity: Quantity, dropped: Counter[str], progress: Progress
) -> Record:
    """Screen the readings, put them on one clock, and average what shares an hour.

    What is left out is added to ``dropped``. The stations at fault are named in a warning and in
    the Record's findings.
    """
    _note_look_alikes(rows.stations, progress)
    rows = rows.without(np.isnan(rows.value), NO_VALUE, dropped)
    concentration = is_concentration(rows.value, quantity)
    rows, findings = rows.screened(quantity, dropped)
    rows = _with_used_times(rows)
    progress.check()
    offsets = common_offsets(
        rows.stations, rows.station, rows.time, rows.starts, rows.offsets, progress
    )
    starts = rows.starts + 60 * np.nan_to_num(offsets - rows.offsets)
    rows = replace(rows, starts=starts, offsets=offsets)
    progress.check()

    hour_starts = rows.starts if is_hourly_grid(rows.starts) else rows.starts // HOUR * HOUR
    offsets = np.nan_to_num(rows.offsets, nan=_UNKNOWN_OFFSET)
    instants = hour_starts - 60 * np.nan_to_num(rows.offsets)
    keys = (instants // 60 * 2 * _UNKNOWN_OFFSET + offsets).astype(np.int64)
    _, first, hour = np.unique(keys, return_index=True, return_inverse=True)
    shape = (len(first), len(rows.stations))
    STATION_HOURS.check(shape[0] * shape[1], "Use a shorter period or fewer stations.")

    values = np.full(shape, np.nan)
    values[narrow(hour, len(first))[rows.time], rows.station] = rows.value
    counts = np.isfinite(values)
    if np.count_nonzero(counts) < len(rows.value):  # some readings share an hour
        del values  # to make room
        rows = _without_duplicates(rows, quantity, dropped, findings, progress)
        values, counts = _hour_means(rows, hour, shape, quantity, progress)
    progress.check()
    daily = _daily_cells(hour_starts[first], counts > 0)
    if counts[daily].size:
        dropped[NOT_HOURLY] += int(counts[daily].sum())
        values[daily] = np.nan
    for fault in faulty_hours(values, quantity.pollutant, progress) if concentration else ():
        column, count = values[:, fault.station], int(counts[fault.hours, fault.station].sum())
        lowest, highest = float(column[fault.hours].min()), float(column[fault.hours].max())
        findings.append(Finding(rows.stations[fault.station], fault.reason, count, lowest, highest))
        dropped[fault.reason] += count
        column[fault.hours] = np.nan
    name_stations(findings, progress)
    measured = np.isfinite(values).any(axis=1)
    times = (hour_starts[first] // 60).astype(np.int64).astype("datetime64[m]")
    offsets, values = rows.offsets[first][measured], values if measured.all() else values[measured]
    return Record(rows.stations, times[measured], offsets, values, quantity, tuple(findings))


def name_stations(findings: list[Finding], progress: Progress) -> None:
    for reason in dict.fromkeys(finding.reason for finding in findings):
        own = sorted((f for f in findings if f.reason == reason), key=lambda f: -f.count)
        names = (
            f"{f.station} ({f.count:,}{f' at {f.lowest:g}' if f.lowest == f.highest else ''})"
            for f in own
        )
        advice = " Give each series an id of its own." if reason == TWO_SERIES else ""
        progress.warn(f"Readings left out, with {reason}: {listed(names)}.{advice}")


def _note_look_alikes(stations: np.ndarray, progress: Progress) -> None:
    alike = stations[pd.Series([words(each) or each for each in stations]).duplicated(keep=False)]
    if len(alike):
        progress.warn(
            "These ids differ only in case, accents or punctuation, and were kept as separate "
            f"stations: {listed(alike)}."
        )


def _with_used_times(rows: Readings) -> Readings:
    """Forget times that no row has, and lend known offsets to the same clock times without."""
    used = np.bincount(rows.time, minlength=len(rows.starts)) > 0
    starts, offsets = rows.starts[used], rows.offsets[used]
    known = np.isfinite(offsets)
    if known.any() and not known.all():
        order = np.argsort(starts[known], kind="stable")
        nearest = np.searchsorted(starts[known][order], starts[~known]).clip(max=known.sum() - 1)
        offsets[~known] = offsets[known][order][nearest]
    time = rows.time if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[rows.time]
    return replace(rows, starts=starts, offsets=offsets, time=time)


def _without_duplicates(
    rows: Readings,
    quantity: Quantity,
    dropped: Counter[str],
    findings: list[Finding],
    progress: Progress,
) -> Readings:
    """One row for a station and instant: the mean of its values, if they can be one monitor's."""
    instant, _ = pd.factorize(rows.starts - 60 * np.nan_to_num(rows.offsets))
    key = instant[rows.time] * len(rows.stations) + rows.station
    ordered = np.sort(key)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return rows
    involved = np.flatnonzero(pd.Series(key).isin(repeated))
    copies = pd.DataFrame({"key": key[involved], "value": rows.value[involved]}, index=involved)
    groups = copies.drop_duplicates().groupby("key")["value"]
    clashes = groups.agg(["size", "first", "last", "min", "max", "mean"]).query("size > 1")
    clashes["station"] = clashes.index % len(rows.stations)
    is_angle = variable_named(quantity.pollutant) == WIND_DIRECTION
    mixed = [] if is_angle else _mixed_stations(clashes, np.bincount(rows.station))
    if averaged := sorted(set(clashes["station"]) - set(mixed)):
        progress.warn(
            f"These stations have different values for one time, whose mean was used: "
            f"{listed(rows.stations[averaged])}. Such cases: "
            f"{clashes['station'].isin(averaged).sum():,}."
        )
    unusable, extra = np.zeros((2, len(key)), dtype=bool)
    unusable[involved] = copies["key"].isin(clashes.index[clashes["station"].isin(mixed)])
    findings += rows.findings(unusable, TWO_SERIES)
    kept = groups.transform("mean")[groups.cumcount() == 0]
    value = rows.value.copy()
    value[kept.index] = kept.to_numpy()
    extra[involved] = True
    extra[kept.index] = False
    rows = replace(rows, value=value).without(unusable, TWO_SERIES, dropped)
    return rows.without(extra[~unusable], DUPLICATE, dropped)


def _mixed_stations(clashes: pd.DataFrame, readings: np.ndarray) -> list[int]:
    """Those whose values for one time often differ, by more than two monitors side by side do."""
    mixed = []
    for station, own in clashes.groupby("station"):
        is_often = len(own) >= max(3, min(_FEWEST_CLASHES, readings[station] / 4))
        level = max(own["mean"].abs().mean(), own["mean"].std())
        pairs = own[own["size"] == 2]
        if is_often and (
            abs((own["first"] - own["last"]).mean()) > _SERIES_APART * level
            or (pairs["max"] - pairs["min"]).sum() > _READINGS_APART * level * len(own)
        ):
            mixed.append(station)
    return mixed


def _hour_means(
    rows: Readings, hour: np.ndarray, shape: tuple[int, int], quantity: Quantity, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the number of each station's readings in each hour."""
    progress.check()
    cell = (hour * shape[1])[rows.time]
    cell += rows.station
    counts = np.bincount(cell, minlength=shape[0] * shape[1]).astype(np.int32).reshape(shape)

    def mean(of: np.ndarray) -> np.ndarray:
        sums = np.bincount(cell, of, counts.size).reshape(counts.shape)
        with np.errstate(invalid="ignore"):  # an empty cell is 0 / 0
            return np.divide(sums, counts, out=sums.astype(float, copy=False))

    means = mean(rows.value)
    if variable_named(quantity.pollutant) == WIND_DIRECTION:  # 350° and 10° average to north
        angle = np.radians(rows.value)
        bearing = np.degrees(np.arctan2(mean(np.sin(angle)), mean(np.cos(angle))))
        means = np.where(counts > 1, bearing.round(9) % 360, means)
    return means, counts


def _daily_cells(starts: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values that carry a clock time but are daily: they follow each other by whole days.

    A table of one hour of the day is left alone, unless that is midnight.
    """
    hours, stations = [np.zeros(0, dtype=int)], [np.zeros(0, dtype=int)]
    clocks = np.unique(starts % DAY)
    if len(clocks) == 1 and clocks[0] != 0:
        return hours[0], stations[0]
    for station, column in enumerate(np.ascontiguousarray(present.T)):
        own = np.flatnonzero(column)
        gaps = np.diff(starts[own])
        whole_days = (gaps > 0) & (gaps % DAY == 0)
        if not whole_days.any():
            continue
        apart = np.concatenate([[True], gaps >= DAY, [True]])
        lone = apart[:-1] & apart[1:]
        # Two such values may be chance in a sparse record, but hardly three.
        triples = whole_days[:-1] & whole_days[1:] & lone[:-2] & lone[2:]
        daily = np.convolve(triples, np.ones(3)) > 0 if len(own) > 2 else starts[own] % DAY == 0
        if daily.sum() < min(_FEWEST_DAILY, len(own) / 2):  # a few lone hours of an hourly station
            daily &= starts[own] % DAY == 0
        hours.append(own[daily])
        stations.append(np.full(daily.sum(), station))
    return np.concatenate(hours), np.concatenate(stations)
