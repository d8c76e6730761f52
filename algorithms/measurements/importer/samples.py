"""Means over days, weeks or years: diffusion tubes, campaigns and daily filters."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import AirshedError
from ...progress import Progress, listed
from ...quantity import Quantity
from ..record import Finding
from ..series import DUPLICATE, Readings, name_stations
from ..stamps import DAY
from . import names
from .clocks import StampConvention, on_city_clock
from .layout import Layout
from .moments import TableTimes
from .settings import Settings

_MOST_REPLICATES = 6  # tubes hang in threes at most, and a site may have two sets
_FEWEST_DAYS_OF_A_TUBE = 25


@dataclass(frozen=True)
class ImportedSamples:
    """A row a sample, by station and start, on the local clock. Ends are exclusive."""

    stations: np.ndarray  # (stations,) text ids
    station: np.ndarray  # (samples,) positions in stations
    start: np.ndarray  # datetime64[s]
    end: np.ndarray
    value: np.ndarray
    quantity: Quantity
    findings: tuple[Finding, ...]


def sample_periods(
    layout: Layout, moments: TableTimes, station: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray, StampConvention]:
    """Starts and ends in seconds. ``moments`` has one entry for each sample of ``station``."""
    stamps = moments.stamps
    written = stamps.seconds
    has_time = written % DAY > 0  # a day stays the day that the file says

    def local(seconds: np.ndarray) -> np.ndarray:
        return np.where(has_time, on_city_clock(layout, seconds, stamps.offset), seconds)

    if moments.has_ends:
        start, end = local(written), local(written + moments.length)
        end = np.where(end % DAY >= DAY - 60, np.ceil(end / DAY) * DAY, end)  # 23:59
        end = with_changeovers(station, start, end, moments.ends_on_date)
        return start, end, StampConvention("period that the file gives", "as written")

    mark = layout.settings.stamps
    if mark == "auto":
        is_end = names.marks_end(layout.times.name) or layout.agency.ends_days
        mark = "end" if is_end else "start"
    at = local(written)
    is_midnight = (stamps.clock == DAY) | ((mark == "end") & (at % DAY == 0) & (stamps.clock >= 0))
    day = (at - is_midnight) // DAY * DAY
    length, why = _lengths(moments.length, station, day, layout.settings, progress)
    share = {"start": 0, "middle": 0.5, "end": 1}[mark]
    start = np.where(length < DAY, at, day + share * DAY) - share * length
    end = start + length
    for unit, usual in (("datetime64[M]", names.MONTH), ("datetime64[Y]", names.YEAR)):
        first = day[length == usual].astype("datetime64[s]").astype(unit).astype(int)
        bounds = np.array([first, first + 1]).astype(unit).astype("datetime64[s]")
        start[length == usual], end[length == usual] = bounds.astype(float)
    return start, end, StampConvention(f"{mark} of a sample, which lasts {why}", "as written")


def with_changeovers(
    station: np.ndarray, start: np.ndarray, end: np.ndarray, ends_on_date: np.ndarray
) -> np.ndarray:
    """An end date includes its day, unless the next sample starts on it, or all last one night."""
    last_day = end - DAY
    if ends_on_date.all() and (last_day - start == DAY).all():
        return last_day
    starts = pd.Series(start).groupby([station, start // DAY * DAY]).max()
    following = starts.reindex(pd.MultiIndex.from_arrays([station, last_day])).to_numpy()
    return np.where(ends_on_date & (following > start), following, end)


def _lengths(
    stated: np.ndarray, station: np.ndarray, day: np.ndarray, settings: Settings, progress: Progress
) -> tuple[np.ndarray, str]:
    """Where nothing states them, the spacing of each station's dates does."""
    if settings.sample_days:
        return np.full(len(day), settings.sample_days * DAY), "as SAMPLE_DAYS says"
    is_stated = (stated > 0) & (stated != names.DAILY)
    if is_stated.all():
        return stated, "as the file says"
    dates = pd.DataFrame({"station": station, "day": day})
    distinct = dates.drop_duplicates().sort_values(["station", "day"])
    distinct["gap"] = -distinct.groupby("station")["day"].diff(-1)
    gap = dates.merge(distinct, how="left")["gap"].to_numpy()
    gaps, calendar = gap[np.isfinite(gap)], pd.DatetimeIndex(np.unique(day).astype("datetime64[s]"))
    usual = np.quantile(gaps, 0.5, method="lower") if len(gaps) else DAY
    length: np.ndarray | float
    if len(calendar) > 1 and calendar.is_month_start.all():
        is_yearly = calendar.is_year_start.all()
        length, why = (names.YEAR, "its year") if is_yearly else (names.MONTH, "its month")
    elif len(gaps) > 1 and (usual >= _FEWEST_DAYS_OF_A_TUBE * DAY or not (gaps % (7 * DAY)).any()):
        length, why = np.where(gap < 1.5 * usual, gap, usual), "until the next one"
        progress.warn(
            f"The dates are {usual / DAY:g} days apart, so each sample was taken to last until the "
            "next. If not, give SAMPLE_DAYS; if a date is not its sample's start, give STAMPS."
        )
    else:
        length, why = DAY, "one day"
    return np.where(is_stated, stated, length), f"{why} (assumed; SAMPLE_DAYS changes it)"


def screened_samples(
    readings: Readings,
    ends: np.ndarray,
    quantity: Quantity,
    dropped: Counter[str],
    progress: Progress,
) -> ImportedSamples:
    """``ends`` go with the readings' starts. Replicates stay, as they show the noise."""
    readings, findings = readings.screened(quantity, dropped)
    name_stations(findings, progress)
    stations, time = readings.stations, readings.time
    good = pd.DataFrame(
        {"station": readings.station, "start": readings.starts[time], "end": ends[time]}
    ).assign(value=readings.value)
    rows = good.drop_duplicates().sort_values(["station", "start", "end"], kind="stable")
    dropped[DUPLICATE] += len(good) - len(rows)
    replicates = rows.groupby(["station", "start", "end"]).size()
    if replicates.median() > _MOST_REPLICATES:
        raise AirshedError(
            f"{listed(stations[replicates.index.unique('station')], 3)} would have about "
            f"{replicates.median():.0f} values for each date. If a column holds the hour, give it "
            "after the date's in TIME_COLUMNS. If one holds the site, give STATION_COLUMN."
        )
    used, station = np.unique(rows["station"].to_numpy(), return_inverse=True)
    start, end = (
        rows[name].to_numpy().round().astype("datetime64[s]") for name in ("start", "end")
    )
    return ImportedSamples(
        stations[used], station, start, end, rows["value"].to_numpy(), quantity, tuple(findings)
    )
