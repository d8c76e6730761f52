"""How a table is laid out: which columns are keys, and which hold values.

The layouts differ only in what a value column's header names: a variable (long), a station
(wide), an hour, or a month, day or year.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...errors import AirshedError
from ...progress import listed
from ...tables.cells import Cells
from ..stamps import MONTHS
from . import labels, names
from .agencies import AGENCIES, Agency, recognise
from .labels import ValueColumn, known_variable, variable_of
from .periods import period_columns
from .settings import HOUR_COLUMNS, LAYOUTS, LONG, PERIOD_COLUMNS, WIDE, Settings
from .stations import station_by_content
from .tables import Table, filled_rightwards
from .times import TimeColumns, find_times
from .units import split_unit

_FEWEST_HOUR_COLUMNS = 3
_PARTNERS = {"longitude": "latitude", "latitude": "longitude", "x": "y", "y": "x"}

Roles = dict[str, list[int]]  # columns by role, the best first


@dataclass(frozen=True)
class Layout:
    table: Table
    settings: Settings
    agency: Agency
    kind: str
    roles: Roles
    times: TimeColumns
    values: list[ValueColumn]

    @property
    def city_zone(self) -> str:
        return self.settings.time_zone or self.agency.time_zone

    def count_known(self, ids: Iterable[str]) -> int:
        """How many of the user's stations are among these."""
        return len(self.settings.known_stations.intersection(ids))

    def first(self, role: str) -> int | None:
        return self.roles[role][0] if self.roles.get(role) else None

    def decoded(self, column: int) -> Cells:
        """A column's cells, with the agency's codes in words."""
        cells = self.table.keys(column)
        codes = self.agency.codes.get(names.squeezed(self.table.header[column]))
        if not codes:
            return cells
        return cells.renamed(lambda text: codes.get(labels.as_code(text), codes.get("", "")))


def read_layout(table: Table, settings: Settings) -> Layout:
    header = table.header
    agency = AGENCIES.get(settings.format) or _agency(table)
    roles = _roles(table, agency, settings)
    asked = [_column(table, name, "TIME_COLUMNS") for name in settings.time_columns]
    times = find_times(table, roles, asked)
    _add_roles_by_content(table, agency, roles, settings)
    taken = times.used.union(*roles.values())
    free = [column for column in range(len(header)) if column not in taken]
    own_flags = [column for column in free if names.is_flag_of(header[column])]
    free = [column for column in free if column not in own_flags]

    kind, values = _columns_of_times(table, times, free, settings)
    if kind:
        own_flags += [column for column in free if names.is_flag_of_hour(header[column])]
    else:
        _require_times(table, roles, times, settings)
        kind, values = _columns_of_names(table, agency, roles, free, settings)
    if not values:
        raise AirshedError(
            f"No column of {table.name} holds values that can be read. Name it in VALUE_COLUMN"
            f"{'' if settings.format == 'auto' else ', or set FORMAT to auto'}. {_listing(table)}"
        )
    flags = roles.get("flag", [])
    if len({names.squeezed(header[column]) for column in flags}) < len(flags):
        own_flags, roles["flag"] = sorted(own_flags + flags), []  # a 'Status' beside each value
    if own_flags and not settings.flag_column:
        values = labels.with_flags(header, values, own_flags)
    layout = Layout(table, settings, agency, kind, roles, times, labels.with_units(table, values))
    return _with_station_by_content(layout, [c for c in free if c not in own_flags])


def _agency(table: Table) -> Agency:
    """Rows of labels name a table's columns as its header does."""
    labelled = [row[0] for row in (*table.above, *table.below)]
    columns = set(map(names.squeezed, [*table.header, *labelled]))
    return recognise(columns, ["|".join(row) for row in table.sample_rows], table.title_text)


def _listing(table: Table) -> str:
    shown = table.header if table.has_header else table.sample_rows[0]
    columns = (f"{place} “{text}”" for place, text in enumerate(shown, 1) if text)
    return f"Its columns, by number, are: {listed(columns, 30)}."


def _column(table: Table, name: str, parameter: str) -> int:
    """By any of its labels, or else by its number."""
    for same in (str.strip, names.squeezed):
        for row in (table.header, *table.below, *table.above[-3:]):
            for column, text in enumerate(row):
                if text and same(text) == same(name):
                    return column
    if name.isdecimal() and 1 <= int(name) <= len(table.header):
        return int(name) - 1
    raise AirshedError(
        f"{parameter} is “{name}”, but {table.name} has no such column. {_listing(table)}"
    )


def _require_times(table: Table, roles: Roles, times: TimeColumns, settings: Settings) -> None:
    if not (table.has_header or "value" in roles or settings.format == WIDE):
        raise AirshedError(
            f"{table.name} has no header. Give its columns by number, in TIME_COLUMNS and "
            "VALUE_COLUMN, and in STATION_COLUMN, POLLUTANT_COLUMN and FLAG_COLUMN if it has "
            "those. If a row is a day, with 24 values or 24 pairs of a value and a flag, set "
            "FORMAT to hours instead; if a column is a station, set FORMAT to wide. "
            f"{_listing(table)}"
        )
    if not (times.main or times.coarse or settings.period):
        raise AirshedError(
            f"No column of {table.name} holds dates that can be read. Name it in TIME_COLUMNS, or "
            f"give the dates of a campaign as PERIOD. {_listing(table)}"
        )


def _roles(table: Table, agency: Agency, settings: Settings) -> Roles:
    ranked = []
    for column, name in enumerate(table.header):
        described = agency.roles.get(names.squeezed(name))
        role, rank = (described, -1) if described else names.role_of(name)
        sample = table.sample[column]
        heads_dates = role == "station" and any(map(_has_clock, sample[:1]))
        heads_values = role == "place" and name.lower() != "id" and _all_numbers(sample)
        if role and not (heads_dates or heads_values):
            ranked.append((rank, column, role))
    # With a column per station, X and Y may be two of them.
    if not (settings.file_crs or any(role in ("station", "place") for *_, role in ranked)):
        ranked = [
            each for each in ranked if len(table.header[each[1]]) > 1 or each[2] not in ("x", "y")
        ]
    found = {role for *_, role in ranked}
    ranked = [each for each in ranked if _PARTNERS.get(each[2], each[2]) in found]
    asked = {
        _column(table, name, parameter): role
        for role, name, parameter in (
            ("station", settings.station_column, "STATION_COLUMN"),
            ("value", settings.value_column, "VALUE_COLUMN"),
            ("variable", settings.pollutant_column, "POLLUTANT_COLUMN"),
            ("flag", settings.flag_column, "FLAG_COLUMN"),
        )
        if name
    }
    roles: Roles = {}
    for _, column, role in sorted(ranked):
        if column not in asked:
            roles.setdefault("other" if role in asked.values() else role, []).append(column)
    return roles | {role: [column] for column, role in asked.items()}


def _add_roles_by_content(table: Table, agency: Agency, roles: Roles, settings: Settings) -> None:
    """A column full of pollutants' names beats one that is only called 'parameter code'."""

    def names_variables(column: int) -> bool:
        sample = table.sample[column]
        found = [known_variable(t) for t in sample if len(t) < 40 and not t[0].isdigit()]
        is_clear = any(map(names.UNMISTAKABLE.fullmatch, found))
        return is_clear and 2 * sum(map(bool, found)) > len(sample)

    def names_units(column: int) -> bool:
        split = [split_unit(text) for text in table.sample[column] if len(text) > 1]
        return bool(split) and all(unit and not rest for unit, rest in split)

    taken = {column for columns in roles.values() for column in columns}
    free = [column for column in range(len(table.header)) if column not in taken]
    by_name = roles.get("variable", [])
    if not (settings.pollutant_column or (by_name and agency.variables)):
        best = next(filter(names_variables, (*by_name, *free)), None)
        if best is not None:
            roles["variable"] = [best, *(column for column in by_name if column != best)]
    if "unit" not in roles and len(units := list(filter(names_units, free))) == 1:
        roles["unit"] = units


def _has_clock(text: str) -> bool:
    return bool(re.search(r"\d{4}.*\d:\d\d|^\d{4}[-/]\d\d[-/]\d\d$", text))


def _all_numbers(sample: list[str]) -> bool:
    return bool(sample) and all(map(labels.is_reading, sample))


def _columns_of_times(
    table: Table, times: TimeColumns, free: list[int], settings: Settings
) -> tuple[str, list[ValueColumn]]:
    """Columns whose headers are parts of the time, or ('', [])."""
    forced = settings.format if settings.format in LAYOUTS else ""
    may_be = not (forced or settings.value_column or (times.main and times.main.timed))
    header = [text if place in free else "" for place, text in enumerate(table.header)]
    if len(times.coarse) == 1 and [*filter(str.isdecimal, header)] == [*map(str, range(1, 13))]:
        header = [MONTHS[int(t) - 1] if t.isdecimal() else t for t in header]
    periods = (
        period_columns(header, 1 if forced else 3) if may_be or forced == PERIOD_COLUMNS else {}
    )
    are_months = any(each.month for each in periods.values())
    if forced == PERIOD_COLUMNS or are_months or (periods and not times.main):
        above = filled_rightwards(table.above[-1]) if table.above else header
        return PERIOD_COLUMNS, [
            ValueColumn(
                column,
                header[column],
                known_variable(header[column]) or names.pollutant_in(above[column]),
                period=period,
            )
            for column, period in periods.items()
        ]
    hours = _hour_columns(table, free) if may_be or forced == HOUR_COLUMNS else []
    if times.main and (forced == HOUR_COLUMNS or not _may_be_ids(table, hours)):
        return HOUR_COLUMNS, hours or _hours_by_position(table, free)
    return "", []


def _may_be_ids(table: Table, hours: list[ValueColumn]) -> bool:
    """Daily values of stations 4, 8 and 11 must not pass for hours."""
    steps = set(np.diff([each.hour or 0 for each in hours]))
    are_bare = all(table.header[each.column].isdigit() for each in hours)
    return len(hours) < _FEWEST_HOUR_COLUMNS or (are_bare and len(steps) > 1 and len(hours) < 20)


def _hour_columns(table: Table, free: list[int]) -> list[ValueColumn]:
    found = [(column, names.hour_named(table.header[column])) for column in free]
    hours = [(column, named[0]) for column, named in found if named]
    closes_day = [hour for _, hour in hours][-2:] == [23, 0]
    return [ValueColumn(c, hour=24 if closes_day and hour == 0 else hour) for c, hour in hours]


def _hours_by_position(table: Table, free: list[int]) -> list[ValueColumn]:
    """A day's 24 values, or its 24 pairs of a value and a flag."""
    filled = [column for column in free if table.sample[column]]
    columns = list(range(filled[0], filled[-1] + 1)) if filled else []
    if len(columns) not in (24, 48):
        return []
    flags = columns[1::2] if len(columns) == 48 else [None] * 24
    values = zip(columns[:: len(columns) // 24], flags)
    return [ValueColumn(c, hour=hour, flag=flag) for hour, (c, flag) in enumerate(values)]


def _columns_of_names(
    table: Table, agency: Agency, roles: Roles, free: list[int], settings: Settings
) -> tuple[str, list[ValueColumn]]:
    """Columns whose headers name variables or stations."""
    forced = settings.format if settings.format in LAYOUTS else ""
    if settings.value_column:
        (column,) = roles["value"]
        own = labels.described(table, [column], agency)
        label = table.header[column]
        own = [each for each in own if each.is_known and "variable" not in roles]
        if own and own[0].station and "station" not in roles:
            return WIDE, own
        return LONG, own or [ValueColumn(column, label, duration=names.duration_in(label))]
    if agency.values_anywhere:
        return LONG, [ValueColumn(column) for column in free if labels.has_numbers(table, column)]

    named = labels.described(table, free, agency)
    wanted = variable_of(settings.pollutant, Agency()).casefold()
    has_wanted = any(each.variable.casefold() == wanted for each in named)
    if "value" in roles and forced != WIDE:
        column = roles["value"][0]
        label = table.header[column]
        averages_stations = names.role_of(label)[1] == 2 and "station" not in roles and named
        if not (has_wanted or averages_stations):
            variable, duration = known_variable(label), names.duration_in(label)
            return LONG, [ValueColumn(column, label, variable, duration=duration)]

    has_known = has_wanted or any(each.is_known for each in named)
    if {"station", "variable"} <= roles.keys() and not (has_known or forced == WIDE):
        return LONG, [replace(named[0], variable="")] if len(named) == 1 else []
    if not forced and named and "station" not in roles and all(each.station for each in named):
        return WIDE, named
    by_variable = has_wanted or _are_variables(named)
    if forced == LONG or (
        not forced and ("station" in roles or (by_variable and "variable" not in roles))
    ):
        is_lone = len(named) == 1 and not (named[0].is_known or has_wanted)
        return LONG, [replace(named[0], variable="")] if is_lone else named
    return WIDE, [
        ValueColumn(c.column, c.label, station=labels.without_unit(c.label), duration=c.duration)
        for c in named
    ]


def _are_variables(named: list[ValueColumn]) -> bool:
    """A few station codes, such as CO, BC or BP_SUD, look like variables by chance."""
    plain = [c for c in named if c.is_known and (not c.qualifier or split_unit(c.label)[0])]
    return (
        any(names.UNMISTAKABLE.fullmatch(each.variable) for each in named)
        or 2 * len(plain) >= len(named)
        or 3 * sum(each.is_known for each in named) >= 2 * len(named)
    )


def _with_station_by_content(layout: Layout, free: list[int]) -> Layout:
    """Where a column of no known name holds the stations, the table is a long one."""
    roles, values = layout.roles, layout.values
    is_wide = layout.settings.format == WIDE or (layout.kind == WIDE and values[0].variable)
    if "station" in roles or is_wide:
        return layout
    column = station_by_content(layout, free)
    if column is None:
        return layout
    values = [each for each in values if each.column != column]
    if layout.kind == WIDE:
        is_lone = len(values) == 1
        values = [replace(v, station="", variable="" if is_lone else v.station) for v in values]
    kind = LONG if layout.kind == WIDE else layout.kind
    return replace(layout, kind=kind, roles=roles | {"station": [column]}, values=values)
