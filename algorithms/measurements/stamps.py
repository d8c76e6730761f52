"""Dates and clock times from text, as agencies and spreadsheets write them.

Callers pass only the distinct stamps of a column. Each is split into a date and a clock, which
repeat far more than whole stamps do, so few texts are ever parsed.
"""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import AirshedError
from ..progress import Progress

HOUR = 3600
DAY = 24 * HOUR
ROWS_THAT_SHOW_THE_ORDER = 100_000

_ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = 25569  # 1970-01-01 as a spreadsheet's day number
_MONTH_NAMES = (
    "january januar januari janvier enero gennaio janeiro gener",
    "february februar februari fevrier febrero febbraio fevereiro febrer",
    "march marz mrz maart mrt mars marzo marco",
    "april avril abril aprile",
    "may mai mei mayo maggio maio maig maj",
    "june juni juin junio giugno junho juny",
    "july juli juillet julio luglio julho juliol",
    "august augustus aout agosto",
    "september septembre septiembre settembre setembro setembre",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro desembre",
)
MONTH_OF = {
    name[:letters]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for letters in (3, 4, len(name))
    if name[:letters] != "jui"  # juin or juillet
}
MONTHS = tuple(names.split()[0] for names in _MONTH_NAMES)
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "ut": 0, "wet": 0, "west": 60, "bst": 60, "cet": 60}
_ZONES |= {"mez": 60, "cest": 120, "mesz": 120, "eet": 120, "eest": 180, "jst": 540, "kst": 540}
_ZONES |= {"est": -300, "edt": -240, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480}
_ZONES |= {"pdt": -420, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780, "hkt": 480}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NAME = r"[a-z]{3,10}\.?"
_DATE = (
    r"\d{4}[-/. ] ?\d\d?[-/. ] ?\d\d?\.?|\d\d?[-/. ] ?\d\d?[-/. ] ?(?:\d{4}|\d\d)(?!\d)\.?|\d{8}"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?{_NAME}[-/, ]*(?:de )?(?:\d{{4}}|\d\d)"
    rf"|{_NAME}[-/ ]\d\d?(?:st|nd|rd|th)?[-/, ]+(?:\d{{4}}|\d\d)|\d{{4}}[-/ ]{_NAME}[-/ ]\d\d?"
    r"|\d{6}(?= |$)"
)
_SHORT_DATE = re.compile(r"\d{6}|\d\d[-/. ]\d\d[-/. ]\d\d\.?")  # the year may come first
_DATE_FIRST = re.compile(rf"{_WEEKDAY}(?P<date>{_DATE})(?:t|[ ,_:-]*(?:at )?)(?P<clock>.*)")
_CLOCK_FIRST = re.compile(rf"(?P<clock>\d\d?:\d\d.*?),? (?P<date>{_DATE})")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?|:)?"
    r" ?(?:h|hrs?|uhr)? ?(?:(?P<half>[ap])\.? ?m\.?)?"
    r" ?\(?(?P<zone>z|[a-z]{2,4})?\)? ?(?:(?P<sign>[+-])(?P<ahead>\d\d?):?(?P<part>\d\d)?)?"
    r"(?: [a-z]{3,4}|\[.*\])?"
)
_CLOCK_RANGE = re.compile(r"(\d\d?:\d\d)(?::00)? ?(?:- |to |bis ) ?(?:[-\d./]{8,10} )?\d\d?:[\d:]+")
_HOUR_RANGE = re.compile(r"(\d\d?)(?::00)?-(\d\d?)(?::00)?")  # alone, so the end is no offset
_CLOCK_WORDS = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_CLOCK_NUMBER = re.compile(r"\d{1,4}|\d{0,2}[.,]\d+")
_IF_NOT = "If not, write them as 08:30."
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d[T ]\d[-+:.\dZ]*(?:\n|$))+", re.ASCII)
_STAMPS_AT_ONCE = 2000
_SERIAL = re.compile(r"\d{5}([.,]\d+)?|\d{9,10}(\.\d+)?|\d{12,13}")
_COMPACT = re.compile(r"(19|20)\d\d(0\d|1[0-2])[0-3]\d[0-2]\d(\d\d)?")
_MARKS = str.maketrans(
    {"年": "-", "月": "-", "日": " ", "時": ":", "时": ":", "分": "", "−": "-", "–": "-"}
    | {"'": None, '"': None, "=": None}
    | dict.fromkeys(range(0x300, 0x370))
)


@dataclass(frozen=True)
class Stamps:
    """Parallel arrays, one entry a stamp."""

    day: np.ndarray  # days since 1970, NaN where the stamp is unreadable
    clock: np.ndarray  # seconds since midnight (DAY for 24:00), NaN for a bare date
    offset: np.ndarray  # minutes ahead of UTC, NaN where unknown

    @property
    def local(self) -> np.ndarray:
        """Seconds since 1970 on the stamps' own clock."""
        return self.day * DAY + self.clock

    @property
    def seconds(self) -> np.ndarray:
        """The same, with a bare date as its midnight."""
        return self.day * DAY + np.nan_to_num(self.clock)

    def take(self, which: np.ndarray) -> Stamps:
        return Stamps(self.day[which], self.clock[which], self.offset[which])

    @property
    def count_to_24(self) -> bool:
        """Days run from 01:00 to 24:00, which only stamps that end their hour do."""
        return bool((self.clock == DAY).any() and not (self.clock == 0).any())

    def of_readings(self, codes: np.ndarray, bare_midnights: bool = True) -> Stamps:
        """As a column of readings means them. ``codes`` are its rows' stamps, in their order."""
        stamps = self._without_drift()
        stamps = stamps._with_bare_midnights() if bare_midnights else stamps
        return stamps._with_closing_midnights(codes[:ROWS_THAT_SHOW_THE_ORDER])

    def _with_bare_midnights(self) -> Stamps:
        """Spreadsheets write midnight as a bare date. Beside a real midnight it is a daily row."""
        has_midnight = (self.clock % DAY == 0).any()
        if has_midnight or not np.isin(self.clock, (HOUR, DAY - HOUR)).any():
            return self
        return replace(self, clock=np.nan_to_num(self.clock))

    def _without_drift(self) -> Stamps:
        """Loggers and spreadsheets miss the hour by some seconds, on either side of it."""
        clocks = np.unique(self.clock[np.isfinite(self.clock)])
        for step in (HOUR, 900, 300):
            late = clocks - np.round(clocks / step) * step
            closes_step = len(set(late.tolist())) == 1 and late[0] < 0  # 08:59 is the hour of 08:00
            is_chance = len(late) < 6 and (late < 0).any() and (late > 0).any()
            if late.any() and not (closes_step or is_chance) and np.abs(late).max() <= step / 30:
                return replace(self, clock=np.round(self.clock / step) * step)
        return self

    def _with_closing_midnights(self, codes: np.ndarray) -> Stamps:
        """A day that runs 01:00 … 23:00, 00:00 under one date means 24:00 by its last stamp."""
        day, clock = self.day[codes], self.clock[codes]
        same_day = day[1:] == day[:-1]
        closes = same_day & (clock[1:] == 0) & (clock[:-1] >= DAY - HOUR)
        opens = same_day & (clock[:-1] == 0) & (clock[1:] > 0) & (clock[1:] <= HOUR)
        in_order = (np.diff(clock)[same_day] > 0).sum() >= 0.9 * (same_day.sum() - closes.sum())
        if closes.sum() > opens.sum() and in_order and 2 * closes.sum() > (clock == 0).sum():
            return replace(self, clock=np.where(self.clock == 0, DAY, self.clock))
        return self


def parse_stamps(
    distinct: Iterable[Any], order: str = "auto", progress: Progress | None = None
) -> Stamps:
    """``order`` (auto, dmy, mdy or ymd) matters only for dates such as 01/02/2024."""
    progress = progress or Progress()
    dates: list[str] = []
    clocks: list[str] = []
    remaining = iter(distinct)
    while some := list(islice(remaining, _STAMPS_AT_ONCE)):
        progress.check()
        texts = list(map(str, some))
        if _ISO_LINES.fullmatch("\n".join(texts)):
            dates += [text[:10] for text in texts]
            clocks += [text[11:] for text in texts]
        else:
            split = [_split(stamp) for stamp in some]
            dates += [date for date, _ in split]
            clocks += [clock for _, clock in split]
    date_codes, date_texts = pd.factorize(np.array(dates, dtype=object))
    clock_codes, clock_texts = pd.factorize(np.array(clocks, dtype=object))
    order = _settled_order(list(date_texts), progress) if order == "auto" else order
    day = _days(date_texts, order)[date_codes]
    clock_and_offset = np.array([_clock(text.lower()) for text in clock_texts]).reshape(-1, 2)
    seconds, offset = clock_and_offset[clock_codes].T
    day[np.isnan(seconds) & (clock_texts != "")[clock_codes]] = np.nan
    return Stamps(day, seconds, offset)


def date_order(distinct: Iterable[str], progress: Progress) -> str:
    """The order for several columns at once, such as the daily files of one download."""
    open_to_doubt = (text for text in distinct if not re.match(r"\d{4}(\D|\d{4})", text))
    return _settled_order(sorted({_split(text)[0] for text in open_to_doubt}), progress)


def parse_clock(text: str) -> tuple[float, float]:
    """Seconds and offset of a time alone, which spreadsheets may date or store as a fraction."""
    text = re.sub(r"^(1899|1900|1904)\S+[ t]|[.,]0$", "", _plain(text))
    if re.fullmatch(r"\d(\.\d+)?e[+-]?\d\d?", text):
        text = f"{float(text):g}"
    if re.fullmatch(r"0[.,]\d+", text):
        return round(float(text.replace(",", ".")) * DAY / 60) * 60, np.nan
    stretch = _HOUR_RANGE.fullmatch(text)
    is_range = stretch and (int(stretch[2]) - int(stretch[1])) % 24 == 1
    return _clock(stretch[1] if stretch and is_range else text)


def parse_clocks(texts: Sequence[str], progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """``parse_clock`` for a column's distinct texts. Its numbers together settle their reading."""
    seconds, offsets = np.array([parse_clock(text) for text in texts], float).reshape(-1, 2).T
    numbers = [row for row, text in enumerate(texts) if _CLOCK_NUMBER.fullmatch(text)]
    if numbers:
        seconds[numbers] = _clock_numbers([texts[n].replace(",", ".") for n in numbers], progress)
    return seconds, offsets


def time_of_day(text: str, name: str) -> int:
    """Minutes after midnight, as the user typed them in the parameter ``name``. 24:00 is 1440."""
    seconds, offset = _clock(_plain(text))
    if seconds % 60 != 0 or np.isfinite(offset):
        raise AirshedError(
            f"{name} holds “{text}”, which is no time of day on the local clock. Write it as 08:30."
        )
    return int(seconds // 60)


def is_hourly_grid(seconds: np.ndarray) -> bool:
    """All are the same quarter past their hour, as UTC hours are half past in India."""
    past = np.unique(seconds % HOUR)
    return len(past) == 1 and past[0] % 900 == 0


def looks_like_date(text: object) -> bool:
    date = _split(text)[0]
    return bool(date) and any(np.isfinite(_day(date, order)) for order in _ORDERS)


def clock_time(text: str, name: str) -> np.datetime64 | None:
    """A time that the user typed as the parameter ``name``. A bare date is its midnight."""
    if not text.strip():
        return None
    date, clock = _split(text)
    day, seconds = _day(date, "dmy"), _clock(clock or "0")[0]
    other_day = _day(date, "mdy")
    if np.isnan(day):
        day = other_day
    if np.isnan(day + seconds) or abs(day - other_day) > 0 or _SHORT_DATE.fullmatch(date):
        raise AirshedError(f"{name} is “{text}”. Write it as 2024-03-31 or 2024-03-31 08:00.")
    return np.datetime64(int(day * DAY + seconds) // 60, "m")


def stated_offset(text: str) -> int | None:
    """The minutes ahead of UTC that a typed time states, if it does."""
    offset = _clock(_split(text)[1])[1]
    return None if np.isnan(offset) else int(offset)


def _plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text)
    return " ".join(text.translate(_MARKS).lower().split())


def _split(stamp: object) -> tuple[str, str]:
    """The date and the clock as text, or two empty texts."""
    text = _plain(str(stamp))
    if isinstance(stamp, float):
        text = text.removesuffix(".0")
    if _SERIAL.fullmatch(text) and not _COMPACT.fullmatch(text):
        text = _from_serial(float(text.replace(",", ".")))
    match = _DATE_FIRST.fullmatch(text) or _CLOCK_FIRST.fullmatch(text)
    return (match["date"], match["clock"]) if match else ("", "")


def _from_serial(number: float) -> str:
    """A spreadsheet's day number, or Unix time in seconds or milliseconds."""
    if number < 100_000:
        moment = str(np.datetime64(round((number - _SPREADSHEET_EPOCH) * DAY), "s")).lower()
        return moment[:10] if number.is_integer() else moment
    seconds = round(number / 1000 if number > 1e11 else number)
    return f"{np.datetime64(seconds, 's')}z".lower()


def _clock(text: str) -> tuple[float, float]:
    """Seconds since midnight, and the offset in minutes."""
    text = _CLOCK_WORDS.get(text, text)
    stretch = _CLOCK_RANGE.fullmatch(text)
    if re.fullmatch(r"\d{3}", text):
        text = "0" + text
    match = _CLOCK.fullmatch(stretch[1] if stretch else text)
    if not match:
        return np.nan, np.nan
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    seconds = hour * HOUR + minute * 60 + round(float((match["second"] or "0").replace(",", ".")))
    offset = _ZONES.get(match["zone"], np.nan)
    if match["sign"]:
        offset = int(match["sign"] + "1") * (int(match["ahead"]) * 60 + int(match["part"] or 0))
    if minute > 59 or seconds > DAY or abs(offset) > 14 * 60:
        return np.nan, np.nan
    return seconds, offset


def _clock_numbers(texts: list[str], progress: Progress) -> np.ndarray:
    """Seconds, from hours, from 830 for 08:30, from 8.30 or 8.5, or from parts of a day."""
    numbers = np.array(texts, dtype=float)
    hours, fraction = np.divmod(numbers, 1)
    minutes = np.round(100 * fraction, 6)
    can_be_minutes = (minutes % 1 == 0).all() and minutes.max() < 60
    if not fraction.any():
        # 0830 loses its zero in a numeric field, and 0030 two.
        if (numbers >= 100).sum() >= max(1, int(((numbers > 0) & (numbers <= 24)).sum())):
            hours, minutes = np.divmod(numbers, 100)
            if (minutes >= 60).any() and numbers.max() <= DAY // 60:
                raise AirshedError(
                    "The times are numbers that are neither hours nor like 0830. Write them as "
                    "08:30."
                )
    elif numbers.max() <= 1:
        if can_be_minutes:
            progress.warn(f"Times were read as parts of a day, so 0.25 is 06:00. {_IF_NOT}")
        hours, minutes = np.divmod(np.round(numbers * DAY / 60), 60)
    else:
        decimals = [text.partition(".")[2] for text, part in zip(texts, fraction) if part]
        if not can_be_minutes and any(re.fullmatch("[1-5]0", digits) for digits in decimals):
            raise AirshedError(
                "A time such as 8.50 means 08:50, but other times have decimals that cannot be "
                "minutes. Write them all as 08:30."
            )
        # A numeric field drops the zero of 8.50, and only then is the reading in doubt.
        in_doubt = can_be_minutes and any(len(digits) == 1 for digits in decimals)
        is_decimal = not can_be_minutes or (in_doubt and not (minutes % 25).any())
        if in_doubt:
            reading = "decimal hours, so 8.5" if is_decimal else "hours and minutes, so 8.3"
            progress.warn(f"Times with decimals were read as {reading} is 08:30. {_IF_NOT}")
        minutes = 60 * fraction if is_decimal else minutes
    seconds = np.round(hours * HOUR + minutes * 60)
    return np.where((minutes < 60) & (seconds <= DAY), seconds, np.nan)


def _day(text: str, order: str) -> float:
    parts = re.findall(r"\d+", text)
    if len(parts) == 1 and len(text) in (6, 8):
        parts = [text[:-4], text[-4:-2], text[-2:]]
    name = re.search(r"[a-z]{3,}", text)
    if name and len(parts) == 2:
        parts.insert(1, str(MONTH_OF.get(name[0][:4]) or MONTH_OF.get(name[0][:3], 0)))
        order = "dmy"
    if len(parts) != 3:
        return np.nan
    if len(parts[0]) == 4:
        order = "ymd"
    year, month, day = (int(parts[order.index(letter)]) for letter in "ymd")
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        return (
            datetime.date(year, month, day).toordinal() - _EPOCH if 1900 < year < 2200 else np.nan
        )
    except ValueError:
        return np.nan


def _days(texts: Iterable[str], order: str) -> np.ndarray:
    return np.array([_day(text, order) for text in texts], dtype=float)


def _order_of_short(texts: list[str], progress: Progress) -> str:
    """For dates with two digits of the year; '' leaves it to the rules on day and month."""
    days = {order: _days(texts, order) for order in _ORDERS}
    known = {order: each[np.isfinite(each)] for order, each in days.items()}
    spans = {order: np.ptp(each) for order, each in known.items() if 2 * len(each) > len(texts)}
    possible = sorted(spans, key=spans.__getitem__)
    is_clear = len(possible) == 1 or (
        len(possible) > 1 and len(texts) >= 3 and 10 * spans[possible[0]] < spans[possible[1]]
    )
    is_bare = texts[0].isdigit()
    if is_clear and (is_bare or possible[0] == "ymd"):
        progress.warn(f"Dates such as “{texts[0]}” were read in the order {possible[0]}.")
        return possible[0]
    if is_bare and possible:
        raise AirshedError(
            f"The date “{texts[0]}” can be read in more than one order. Give DATE_ORDER "
            f"({' or '.join(possible)}) in “Import measurements”, or write it as year-month-day."
        )
    return ""


def _settled_order(texts: list[str], progress: Progress) -> str:
    """The whole column settles whether the day, the month or the year comes first."""
    short = [text for text in texts if _SHORT_DATE.fullmatch(text)]
    if 2 * len(short) > len(texts) and (order := _order_of_short(short, progress)):
        return order
    day_first, month_first = _days(texts, "dmy"), _days(texts, "mdy")
    only_day_first = np.isfinite(day_first) & np.isnan(month_first)
    only_month_first = np.isfinite(month_first) & np.isnan(day_first)
    if only_day_first.any() and only_month_first.any():
        raise AirshedError(
            f"The dates mix two orders: “{texts[only_day_first.argmax()]}” starts with the day, "
            f"and “{texts[only_month_first.argmax()]}” with the month. Write them all as "
            "year-month-day."
        )
    if only_month_first.any():
        return "mdy"
    differ = np.abs(day_first - month_first) > 0
    example = texts[differ.argmax()] if differ.any() else ""
    if only_day_first.any() or not example or "." in example:  # 01.02.2024 is never month first
        return "dmy"
    for days, first, order in ((day_first, "day", "dmy"), (month_first, "month", "mdy")):
        known = np.unique(days[np.isfinite(days)])
        if len(known) >= 3 and (np.diff(known) == 1).all():
            progress.warn(
                f"Dates such as “{example}” were read with the {first} first, because only that "
                "makes them consecutive days."
            )
            return order
    raise AirshedError(
        f"The date “{example}” could start with the day or the month, and no other date settles "
        "it. Give DATE_ORDER (dmy or mdy) in “Import measurements”, or write the dates as "
        "year-month-day."
    )
