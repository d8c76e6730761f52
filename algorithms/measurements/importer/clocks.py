"""From a file's stamps to the start of each hour on the city's clock."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ...errors import AirshedError
from ...progress import Progress
from ..record import offset_text
from ..stamps import DAY, HOUR, ROWS_THAT_SHOW_THE_ORDER, Stamps, is_hourly_grid
from ..variables import words
from . import names
from .agencies import STANDARD_TIME
from .layout import Layout
from .moments import offset_in

_EPOCH = datetime.datetime(1970, 1, 1)
_ZONE_IN_TEXT = re.compile(
    r"\b(?:(?:UTC|GMT)(?: ?[+-] ?\d\d?(?::?\d\d)?)?|MES?Z|CES?T|BST|[EMP][SD]T|AE[SD]T)\b"
)
_ENDING = re.compile(r"hour.ending|ending hour|end of (the )?(hour|period|interval)|time.ending")
_STARTING = re.compile(r"hour.(beginning|starting)|(start|beginning) of (the )?(hour|period)")


@dataclass(frozen=True)
class StampConvention:
    """How a table's stamps were read, for the report."""

    stamps: str
    zone: str


@dataclass(frozen=True)
class Hours:
    codes: np.ndarray  # (readings,) positions in the arrays below
    start: np.ndarray  # seconds since 1970 on the local clock; NaN for a time that does not exist
    offset: np.ndarray  # minutes ahead of UTC, NaN where unknown

    @classmethod
    def at(cls, codes: np.ndarray, utc: np.ndarray, zone: datetime.tzinfo | None) -> Hours:
        offset = _offsets_at(utc, zone)
        return cls(codes, utc + 60 * offset, offset)

    @property
    def utc(self) -> np.ndarray:
        return self.start - 60 * self.offset


def zone_named(text: str, parameter: str) -> datetime.tzinfo | None:
    """'Europe/Madrid', 'UTC' or a fixed offset such as '+05:30' or 'UTC+1'."""
    if not text:
        return None
    offset = offset_in(text)
    if np.isfinite(offset) and text.upper() not in ("CET", "EET", "WET"):  # these have summers
        return datetime.timezone(datetime.timedelta(minutes=offset))
    for spelling in (text, text.title().replace(" ", "_")):
        try:
            return ZoneInfo(spelling)
        except (KeyError, ValueError, OSError):
            continue
    raise AirshedError(
        f"{parameter} is “{text}”, which is no known time zone. Write it as Europe/Madrid, UTC "
        "or +05:30."
    )


def hour_starts(
    layout: Layout, stamps: Stamps, codes: np.ndarray, series: np.ndarray, progress: Progress
) -> tuple[Hours, StampConvention]:
    """``codes`` point into the distinct ``stamps``, a reading each, in the file's order.

    ``series`` tells the readings' stations apart, and is negative for those that were dropped.
    """
    mark, why = _convention(layout, stamps, progress)
    local = stamps.local
    back = 0
    if mark != "start" and is_hourly_grid(local):
        back = HOUR if mark == "end" else HOUR // 2
    elif mark == "end":
        back = 1  # a reading within the hour need only move off the hour's last instant

    city, stated = layout.city_zone, _stated_zone(layout)
    bare = np.isnan(stamps.offset)
    hours = Hours(codes, local - back, stamps.offset)
    if bare.any() and (stated or city):
        hours = _localised(hours, back, series, zone_named(stated or city, "FILE_ZONE"))
        if not stated:
            _refuse_standard_time(hours, local - back, series, city)
    written = "a clock with no stated offset" if bare.all() else "the offsets in the file"
    written = (stated or city or written) if bare.any() else written

    if city:
        hours = Hours.at(hours.codes, hours.utc, zone_named(city, "TIME_ZONE"))
    elif (hours.offset == 0).all():
        progress.warn(
            "The times are in UTC, and stay so. Give TIME_ZONE, such as Europe/Madrid, for hours "
            "of the day on the local clock."
        )
    moved = f", moved to {city}" if city and city != written else ""
    return hours, StampConvention(f"hour's {mark} ({why})", written + moved)


def on_city_clock(layout: Layout, local: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Times of samples. Those on a clock that nothing states stay as they are."""
    city = layout.city_zone
    if stated := _stated_zone(layout):
        own = _offsets_of(local, zone_named(stated, "FILE_ZONE"), 0)
        offset = np.where(np.isnan(offset), own, offset)
    if not city:
        return local
    ahead = _offsets_at(local - 60 * offset, zone_named(city, "TIME_ZONE")) - offset
    return local + 60 * np.nan_to_num(ahead)


def _convention(layout: Layout, stamps: Stamps, progress: Progress) -> tuple[str, str]:
    """Where in its hour a stamp lies, and how that is known."""
    name, header = layout.times.name, layout.table.header
    text = " ".join([layout.table.title_text, *header[:50]]).lower()
    hours = [names.hour_named(header[c.column]) for c in layout.values if c.hour is not None]
    if hours and not any(hours):
        return "start", "the columns are the day's 24 hours"
    if layout.settings.stamps != "auto":
        return layout.settings.stamps, "as STAMPS says"
    if layout.agency.stamps:
        return layout.agency.stamps, "the agency's convention"
    if names.marks_start(name) or names.marks_end(name) or layout.times.end:
        return "end" if names.marks_end(name) else "start", f"the column is “{name}”"
    if hours and all(hour and hour[1] for hour in hours):
        return "start", "the columns name ranges"
    if _ENDING.search(text) or _STARTING.search(text):
        return "end" if _ENDING.search(text) else "start", "the file says so"
    if stamps.count_to_24:
        return "end", "hours count from 1 to 24"
    first, last = stamps.local.argmin(), stamps.local.argmax()
    # Whole days of UTC look the same on a clock that is one hour ahead.
    if stamps.clock[first] == HOUR and stamps.clock[last] == 0 and stamps.offset[first] != 60:
        progress.warn(
            "The times run from 01:00 to a midnight, so each was read as the end of its hour. If "
            "they are starts, set STAMPS to start."
        )
        return "end", "the times run from 01:00 to a midnight"
    return "start", "assumed; STAMPS changes it"


def _stated_zone(layout: Layout) -> str:
    zone, city = layout.settings.file_zone or layout.agency.file_zone, layout.city_zone
    if zone and zone != STANDARD_TIME:
        return zone
    table, name = layout.table, layout.times.name
    if names.in_utc(name):
        return "UTC"
    text = f"{zone} {table.title_text} {words(name)}"
    if city and re.search(rf"(?i){STANDARD_TIME}|\blst\b", text):
        seasons = np.array(["2020-01-01", "2020-07-01"], dtype="datetime64[s]").astype(float)
        return offset_text(_offsets_at(seasons, zone_named(city, "TIME_ZONE")).min())
    if "local" in name.lower():
        return ""
    said = set(_ZONE_IN_TEXT.findall(name.replace("_", " "))) or {
        zone
        for line in table.title_text.splitlines()
        if not re.search(r"\d:\d\d(?!\d)", _ZONE_IN_TEXT.sub("", line))  # as in 'saved at 9:15 UTC'
        for zone in _ZONE_IN_TEXT.findall(line)
    }
    offsets = {offset_text(offset_in(zone)) for zone in said}
    return offsets.pop() if len(offsets) == 1 else ""


def _localised(hours: Hours, back: int, series: np.ndarray, zone: datetime.tzinfo | None) -> Hours:
    """With offsets for the stamps that have none, on a clock that may have summer time.

    When the clocks change, some agencies stamp an hour's end with the time that it then is, and
    others with its start plus one. The reading that loses fewer hours is theirs.
    """
    first = _read_on_clock(hours, 0, series, zone)
    around = [_offsets_of(hours.start + each * HOUR, zone, 0) for each in (-3, 3)]
    near = np.flatnonzero((around[0] != around[1])[hours.codes] & (back > 0))
    if not len(near):
        return first

    def hours_kept(reading: Hours) -> int:
        utc = reading.utc[reading.codes[near]]
        return len(pd.DataFrame({"series": series[near], "utc": utc}).dropna().drop_duplicates())

    return max(first, _read_on_clock(hours, back, series, zone), key=hours_kept)


def _read_on_clock(
    hours: Hours, later: int, series: np.ndarray, zone: datetime.tzinfo | None
) -> Hours:
    """By the offset ``later`` seconds after each start. In a repeated hour, row order decides."""
    local, bare = hours.start + later, np.isnan(hours.offset)
    before, after = (_offsets_of(local, zone, fold) for fold in (0, 1))
    offset = np.where(before < after, np.nan, before)  # spring skips that hour
    repeated = bare & (before > after)
    codes = hours.codes
    if repeated.any():
        twice = np.flatnonzero(repeated[codes])
        steps = np.sign(np.diff(local[codes[:ROWS_THAT_SHOW_THE_ORDER]]))
        twice = twice[::-1] if steps.sum() < 0 else twice  # the newest row is first
        at = pd.Series(local[codes[twice]])
        by_day = [series[twice], at // DAY]
        second = twice[(at.groupby(by_day).diff() <= 0).groupby(by_day).cummax().to_numpy(bool)]
        codes = codes.astype(np.int32)
        codes[second] = (len(local) + np.cumsum(repeated) - 1)[codes[second]]
    utc = np.append(hours.start - 60 * offset, (hours.start - 60 * after)[repeated])
    read, stated = Hours.at(codes, utc, zone), np.flatnonzero(~bare)
    read.start[stated], read.offset[stated] = hours.start[stated], hours.offset[stated]
    return read


def _offsets_of(local: np.ndarray, zone: datetime.tzinfo | None, fold: int) -> np.ndarray:
    return _offsets(local, lambda moment: moment.replace(tzinfo=zone, fold=fold))


def _offsets_at(utc: np.ndarray, zone: datetime.tzinfo | None) -> np.ndarray:
    return _offsets(utc, lambda at: at.replace(tzinfo=datetime.timezone.utc).astimezone(zone))


def _offsets(
    seconds: np.ndarray, placed: Callable[[datetime.datetime], datetime.datetime]
) -> np.ndarray:
    """In minutes. They are looked up by the day, except on days when they change."""

    def at(times: np.ndarray) -> np.ndarray:
        codes, distinct = pd.factorize(times)
        moments = (placed(_EPOCH + datetime.timedelta(seconds=each)) for each in distinct.tolist())
        found = ((each.utcoffset() or datetime.timedelta()).total_seconds() for each in moments)
        return np.array([*found, np.nan])[codes] // 60

    midnight = seconds // DAY * DAY
    offsets = at(midnight)
    changes = offsets != at(midnight + DAY)
    offsets[changes] = at(seconds[changes] // 900 * 900)
    return offsets


def _refuse_standard_time(hours: Hours, written: np.ndarray, series: np.ndarray, zone: str) -> None:
    """Values in the hour that spring skips suggest a clock that stays on standard time."""
    skipped = hours.codes[np.isnan(hours.start)[hours.codes] & (series >= 0)]
    if len(skipped):
        first = written[skipped[:1]]
        moment = str(np.datetime64(int(first[0]) // 60, "m")).replace("T", " ")
        winter = _offsets_at(first - 2 * DAY, zone_named(zone, "TIME_ZONE"))[0]
        raise AirshedError(
            f"There are values for {moment}, an hour that {zone} skips, so the file may be on "
            f"standard time all year. If it is, set FILE_ZONE to {offset_text(winter)}. If it "
            f"follows summer time, set FILE_ZONE to {zone}."
        )
