"""Exposure at addresses, from diaries, and of cohorts on real dates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..choices import one_of
from ..errors import AirshedError
from ..grid.crs import require, transform
from ..grid.features import Features
from ..inputs.layers import (
    ExtendedLayer,
    Layer,
    LayerLike,
    RasterLike,
    TableLayer,
    open_layer,
    open_raster,
)
from ..maps.dated_surface import DatedSurface, is_dated
from ..maps.exposure.addresses import HOW_TO_DATE, Addresses, exposure_table, with_interval
from ..maps.exposure.cohort import Answers, Cohort
from ..maps.exposure.columns import rounded
from ..maps.exposure.concentrations import Concentrations
from ..maps.exposure.daily import DailyTable
from ..maps.exposure.diaries import Diaries
from ..maps.exposure.moments import FieldTimes, SurfaceClock, on_local_clock, read_moments
from ..maps.exposure.people import People
from ..maps.exposure.stay_times import FOREVER, StayTimes, as_windows, stay_times
from ..maps.exposure.windows import DayWindow, clock_label, clock_window, dated_window, day_windows
from ..measurements.importer.settings import DATE_ORDERS
from ..measurements.period import Period
from ..measurements.span import Span
from ..measurements.stamps import HOUR, looks_like_date
from ..progress import Progress

_USUAL_TIME_FIELDS = {"START_FIELD": "start", "END_FIELD": "end"}


@dataclass(frozen=True)
class Exposures:
    rows: ExtendedLayer  # every row of the points, with its exposure and flags
    persons: TableLayer | None  # a row for each person, where there are persons
    daily: DailyTable | None  # a row for each person and day, where there are real dates


def exposure(
    input: RasterLike,
    points: LayerLike,
    *,
    start: str = "",
    end: str = "",
    person_field: str = "",
    start_field: str = "",
    end_field: str = "",
    date_field: str = "",
    lags: str = "",
    windows: str = "",
    last_date_field: str = "",
    date_order: str = "auto",
    place_field: str = "",
    home: str = "home",
    day_field: str = "",
    hourly: bool = False,
    progress: Progress | None = None,
) -> Exposures:
    """The mean concentration at each address, and each person's exposure across stays and moves.

    Parameters
    ----------
    input
        A dated surface for real dates. Otherwise any diurnal surface, or a map with one band.
    points
        A point for each address or stay.
    start, end
        For all rows: times of day such as "07:30", or dates. ``end`` is not included.
    person_field, start_field, end_field
        Whose stay it is, and its times or dates. An end date with no time includes that day.
    date_field, lags, windows
        A date, with days before it such as "0,1,0-3", or after it such as "trimesters".
    last_date_field
        The day on which windows end, such as a birth.
    date_order
        "dmy", "mdy" or "ymd", for dates such as 01/02/2024 that no other date settles.
    day_field
        A diary's day, where the times have no dates.
    place_field, home
        The field that marks the home rows, and its word for home.
    hourly
        Add the 24 hourly means of the usual day.

    Examples
    --------
    >>> rush = airshed.exposure("no2.tif", addresses, start="07:30", end="09:00").rows.to_pandas()
    >>> night = airshed.exposure("no2.tif", addresses, start="02:00", end="04:00").rows.to_pandas()
    >>> bool(rush["exposure"].mean() > night["exposure"].mean())
    True
    """
    progress, layer = progress or Progress.logged(), open_layer(points)
    one_of(date_order, DATE_ORDERS, "DATE_ORDER")
    concentrations = Concentrations.of(open_raster(input))
    raster, quantity = concentrations.raster, concentrations.quantity
    usual = concentrations.surface
    surface = DatedSurface.of(usual) if usual and is_dated(raster) else None
    is_real = surface is not None
    question = _Question(start.strip(), end.strip(), day_windows(lags, windows), is_real)
    named = {
        "START_FIELD": start_field,
        "END_FIELD": end_field,
        "DATE_FIELD": date_field,
        "LAST_DATE_FIELD": last_date_field,
    }
    fields = _time_fields(layer, named, question, bool(person_field), progress)
    rows, xy = layer.points([*fields.values(), person_field, day_field, place_field], progress)
    if not len(rows):
        raise AirshedError(f"“{rows.name}” has no rows.")
    xy = transform(xy, require(rows.crs, rows.name), raster.crs)
    places = Addresses.at(concentrations, xy, progress)
    if not concentrations.is_diurnal:
        progress.info(f"“{raster.name}” has one band, which holds at all hours.")
    moments = _moments(rows, fields, day_field if is_real else "", date_order, is_real, progress)
    hours = places.hourly_means(progress.part(0.1, 0.3)) if hourly else {}
    is_home = _is_home(rows, place_field, home) if person_field else None
    work, title, daily = progress.part(0.3, 0.6), f"Exposure to {quantity.label}", None

    has_dates = question.has_dates or any(np.isfinite(m.day).any() for m in moments.values())
    people = _people(rows, person_field, "" if is_real and has_dates else day_field)
    del rows  # a million rows' fields
    progress.check()
    if surface is not None and has_dates:
        found = _on_real_dates(surface, places, people, moments, question, is_home, work)
        columns, flags, persons = found.columns, found.flags, found.persons
        daily = DailyTable(found.days, f"{title} by day", progress.part(0.6, 0.9))
        when, span = "on real dates", Span()
    else:
        first, length = clock_window(question.start, question.end)
        if fields:
            clock = SurfaceClock(surface.timeline) if surface else None
            times = stay_times(*_popped_stays(moments), people.diary, work, clock)
        else:
            _require_one_row_each(people)
            each = np.ones(len(places))
            times = StayTimes(first * each, length * each, each == 0)
        window = as_windows(np.array([first]), np.array([length]))[0]
        if fields or person_field:
            diaries = Diaries(places, times, people, work)
            means, flags = diaries.means, diaries.flags
            hours = {"hours": rounded(diaries.seconds / HOUR), **hours}
        else:
            means, flags = places.means(window, work), {}
        columns = with_interval("exposure", *means, concentrations)
        persons = diaries.person_table(is_home, window, work) if person_field else None
        when = "during each stay" if fields else clock_label(first, length)
        span = concentrations.span

    table = exposure_table(places, {**columns, **hours}, flags, progress)
    return Exposures(
        ExtendedLayer(layer, table, span.titled(f"{title} {when}"), "exposure", quantity.unit),
        None if persons is None else TableLayer(persons, span.titled(f"{title} by person")),
        daily,
    )


@dataclass(frozen=True)
class _Question:
    start: str
    end: str
    windows: list[DayWindow]
    can_be_dated: bool  # whether the map knows real dates

    @property
    def has_dates(self) -> bool:
        """In START or END."""
        return looks_like_date(self.start) or looks_like_date(self.end)


def _on_real_dates(
    surface: DatedSurface,
    places: Addresses,
    people: People,
    moments: dict[str, FieldTimes],
    question: _Question,
    is_home: np.ndarray | None,
    progress: Progress,
) -> Answers:
    clock, times = SurfaceClock(surface.timeline), None
    progress.info(f"The record runs {Period().describe(surface.timeline.as_record())}.")
    window = dated_window(question.start, question.end, clock) if question.has_dates else None
    if "START_FIELD" in moments:
        # With nothing to end it, a row's open window may be a pregnancy whose end is missing.
        still_there = clock.end if len(people.ids) else np.nan
        if window or "DATE_FIELD" in moments:
            still_there = FOREVER
        times = stay_times(*_popped_stays(moments), people.diary, progress, clock, still_there)
    cohort = Cohort(surface, places, people, times)
    if "DATE_FIELD" not in moments:
        if times is None:
            _require_one_row_each(people)
        return cohort.during(window, is_home, progress)
    date, last = (
        on_local_clock(moments[name], clock, progress)[0].day if name in moments else None
        for name in ("DATE_FIELD", "LAST_DATE_FIELD")
    )
    return cohort.around(np.asarray(date), last, question.windows, progress)


def _time_fields(
    layer: Layer, named: dict[str, str], question: _Question, has_persons: bool, progress: Progress
) -> dict[str, str]:
    """The fields with times, by parameter. Parameters that do not go together are refused."""
    fields = {name: field for name, field in named.items() if field}
    is_typed, has_date = bool(question.start or question.end), "DATE_FIELD" in fields
    has_stays = "START_FIELD" in fields or "END_FIELD" in fields
    by_clock = is_typed and not question.has_dates
    if (has_date or question.has_dates) and not question.can_be_dated:
        asked = "DATE_FIELD" if has_date else "the dates in START and END"
        raise AirshedError(f"The map knows no dates, so it cannot answer {asked}. {HOW_TO_DATE}")
    if not has_date and (question.windows or "LAST_DATE_FIELD" in fields):
        raise AirshedError("LAGS, WINDOWS and LAST_DATE_FIELD count from DATE_FIELD, so give that.")
    if has_date and is_typed:
        raise AirshedError("Give either START and END for all rows, or DATE_FIELD.")
    if has_stays and ("START_FIELD" not in fields or not ("END_FIELD" in fields or has_persons)):
        raise AirshedError("Give both START_FIELD and END_FIELD, or neither.")
    if has_stays and by_clock:
        raise AirshedError(
            "Give times of day in either START and END, for all rows, or START_FIELD and "
            "END_FIELD, for each row."
        )
    if "LAST_DATE_FIELD" not in fields and any(np.isinf(w.last) for w in question.windows):
        raise AirshedError(
            "A window with no last day, such as the third trimester, needs LAST_DATE_FIELD."
        )
    is_diary = has_persons and not has_stays and not by_clock
    if is_diary and all(map(layer.has_field, _USUAL_TIME_FIELDS.values())):
        progress.info("The times are taken from the fields “start” and “end”.")
        return {**_USUAL_TIME_FIELDS, **fields}
    return fields


def _moments(
    rows: Features,
    fields: dict[str, str],
    day_field: str,
    order: str,
    dates_matter: bool,
    progress: Progress,
) -> dict[str, FieldTimes]:
    if not fields:
        return {}
    columns = [rows.column(field) for field in fields.values()]
    moments = dict(zip(fields, read_moments(columns, order, dates_matter, progress)))
    for name, found in moments.items():
        if "DATE" in name and not np.isfinite(found.day).any():
            raise AirshedError(f"{name} holds no date in any row. Write dates as 2024-03-31.")
        if not found.is_readable.any() and not (name == "END_FIELD" and found.is_empty.all()):
            raise AirshedError(
                f"{name} holds no time of day or date in any row. Write times as 08:30, and dates "
                "as 2024-03-31."
            )
    starts = moments.get("START_FIELD")
    if starts is not None and day_field:
        column = rows.column(day_field)
        if any(map(looks_like_date, column.dropna().unique()[:100].tolist())):
            (days,) = read_moments([column], order, True, progress)
            is_bare = np.isnan(starts.day) & np.isfinite(starts.clock)
            moments["START_FIELD"] = starts._replace(day=np.where(is_bare, days.day, starts.day))
    return moments


def _popped_stays(moments: dict[str, FieldTimes]) -> tuple[FieldTimes, FieldTimes]:
    """The starts and the ends, taken out so that their memory is freed once they are read."""
    starts, ends = moments.pop("START_FIELD"), moments.pop("END_FIELD", None)
    if ends is None and not np.isfinite(starts.day).any():
        raise AirshedError("Give both START_FIELD and END_FIELD, or neither.")
    return starts, ends or FieldTimes.empty(len(starts.day))


def _people(rows: Features, person_field: str, day_field: str) -> People:
    if not person_field:
        return People(np.empty(0, object), np.zeros(len(rows), int), np.arange(len(rows)))
    people = People.of(rows.texts(person_field), rows.texts(day_field) if day_field else None)
    if not len(people.ids):
        raise AirshedError("PERSON_FIELD is empty in every row.")
    return people


def _require_one_row_each(people: People) -> None:
    if people.diary.max() + 1 < len(people.diary):
        raise AirshedError("A person has several rows, so give START_FIELD and END_FIELD.")


def _is_home(rows: Features, place_field: str, home: str) -> np.ndarray | None:
    if not place_field:
        return None
    codes, labels = pd.factorize(rows.texts(place_field))
    matches = np.array([label.casefold() == home.casefold() for label in labels])
    if not matches.any():
        raise AirshedError(
            "No row's PLACE_FIELD equals HOME. Set HOME to your diary's word for it."
        )
    return matches[codes]
