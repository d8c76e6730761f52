"""Whose readings a table holds."""

from __future__ import annotations

import re
import string
import unicodedata
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...tables.cells import Cells, combinations
from ..series import station_id
from . import names
from .labels import ValueColumn, is_reading
from .settings import LONG, WIDE
from .tables import Origin, filled_rightwards, said_of
from .units import split_unit

if TYPE_CHECKING:
    from .layout import Layout

_NEARLY_ALL = 0.98
_VARIANT = re.compile(r"(?i)\b(raw|calib|correct|adjust|volatile|atm\b|cf ?1|alt\b|nowcast)")
_DATE_IN_NAME = re.compile(r"(?<!\d)(19|20)\d\d([-_.][01]\d([-_.][0-3]\d)?|[01]\d[0-3]\d)(?!\d)")


def stations_of_rows(layout: Layout) -> tuple[Cells, list[int]] | None:
    """The ids that best match the user's stations, and the columns that they are made of."""
    if layout.kind == WIDE:
        return None
    table, roles = layout.table, layout.roles
    templates = () if layout.settings.station_column else layout.agency.stations
    made = [found for each in templates if (found := _from_template(layout, each))]
    made.sort(key=lambda found: -len(found[0].texts))  # a short id may repeat in another district
    ids, places = (
        [(table.keys(column).renamed(station_id), [column]) for column in roles.get(role, [])]
        for role in ("station", "" if layout.settings.station_column else "place")
    )
    if layout.times.main and layout.times.main.timed:  # an 'id' may number the rows
        places = [each for each in places if len(each[0].texts) < max(table.length, 2)]
    candidates = [each for each in made + ids + places if any(each[0].texts)]
    if len(candidates) <= 1:
        return next(iter(candidates), None)
    # A national id that only some stations have would lose the others.
    filled = [int(table.cells(columns[-1]).map(bool).sum()) for _, columns in candidates]
    fitness = [
        (layout.count_known(cells.texts), count >= _NEARLY_ALL * max(filled))
        for (cells, _), count in zip(candidates, filled)
    ]
    return candidates[fitness.index(max(fitness))]


def station_by_content(layout: Layout, free: list[int]) -> int | None:
    """A column that holds the user's ids, tells repeated times apart, or alone names a site."""
    table, values = layout.table, layout.values
    if layout.kind != WIDE and stations_of_rows(layout):
        return None
    measured = {v.column for v in values if v.is_known or not (v.variable or v.station)}
    measured |= {v.column for v in values if len(values) == 1} | {v.flag for v in values if v.flag}
    columns = [c for c in layout.roles.get("place", []) + free if c not in measured]
    columns = [c for c in columns if table.columns[c].numbers is None and table.sample[c]]
    texts = [c for c in columns if not any(map(is_reading, table.sample[c]))]
    for column in columns:
        ids = table.columns[column].texts
        if 2 * layout.count_known(ids) > len(ids) and (column in texts or layout.kind != WIDE):
            return column
    if not columns:
        return None
    rows, repeats = _repeats(layout)
    if 3 * repeats >= table.length:
        for column in texts + [each for each in columns if each not in texts]:
            cells = table.keys(column)
            left = table.length - int(combinations([rows, cells.codes])[0].max()) - 1
            if 10 * left <= repeats and len(cells.texts) <= repeats + 1:  # no row number
                return column
    elif layout.kind == WIDE and len(values) == 1:
        if layout.settings.station_id or layout.count_known([values[0].station]):
            return None
        unnamed = (each for each in texts if not names.is_remark(table.header[each]))
        return next((each for each in unnamed if _comes_in_blocks(table.keys(each))), None)
    return None


def _repeats(layout: Layout) -> tuple[np.ndarray, int]:
    """A code for each row's file, time and variable, and how many rows repeat an earlier one's."""
    table, keys = layout.table, [*layout.times.keys, *layout.roles.get("variable", [])[:1]]
    rows = combinations([table.origin_of_rows(), *(table.keys(c).codes for c in keys)])[0]
    return rows, table.length - int(rows.max()) - 1


def _comes_in_blocks(cells: Cells) -> bool:
    """As one site's rows after another's do, but no remark, weekday or flag."""
    are_names = all(len(text) > 2 and not names.is_remark(text) for text in cells.texts)
    blocks = int(np.count_nonzero(cells.codes[1:] != cells.codes[:-1])) + 1
    return are_names and blocks == len(cells.texts) and 2 * blocks <= len(cells.codes)


def stations_of_columns(layout: Layout, values: list[ValueColumn]) -> list[str]:
    """From the headers or the rows beside them. '' where neither says."""
    columns = [each.column for each in values]
    own = [each.station or each.qualifier for each in values]
    rows = [said_of(row, columns) for row in layout.table.label_rows("station")]
    said = max(rows, key=layout.count_known, default=[""] * len(own))
    if layout.kind == WIDE:
        is_each = all(said) and len(set(said)) == len(own) and (len(own) > 1 or said[0] in own[0])
        beside = [said_of(row, columns) for row in (*layout.table.above[-10:], *layout.table.below)]
        ways = [*[said] * is_each, own, *(row for row in beside if len({*row}) == len({*own}))]
        return max(ways, key=layout.count_known)
    above = _unlabelled_row_above(layout)
    said = [above[column] or text for column, text in zip(columns, said)]
    return own if _headers_name_stations(layout, own, said) else said


def stations_of_files(layout: Layout) -> Cells:
    """For a table that names none: the user's id, or the name of each row's file.

    Places that are measured at the same times are different stations, and get a number each.
    """

    def named(origin: Origin) -> str:
        found = re.search(layout.agency.station_in_name or "$^", origin.stem)
        in_name = found[0] if found else _DATE_IN_NAME.sub("", origin.stem).strip(" _-")
        return layout.settings.station_id or (
            origin.tab if origin.has_siblings else in_name or origin.stem
        )

    ids = Cells.of([named(origin) for origin in layout.table.origins])
    ids = Cells(ids.codes[layout.table.origin_of_rows()], ids.texts)
    axes = [layout.first(role) for role in ("longitude", "latitude", "point", "x", "y")]
    columns = [layout.table.cells(column).codes for column in axes if column is not None]
    if not columns or 3 * _repeats(layout)[1] < layout.table.length:
        return ids
    place, distinct = pd.factorize(combinations(columns)[0])
    numbers = Cells(place, np.arange(1, len(distinct) + 1))
    return Cells.combined([ids, numbers], "{} {}".format) if len(distinct) > 1 else ids


def _from_template(layout: Layout, template: str) -> tuple[Cells, list[int]] | None:
    fields = [field for _, field, _, _ in string.Formatter().parse(template) if field]
    by_name = {names.squeezed(name): place for place, name in enumerate(layout.table.header)}
    if not by_name.keys() >= set(fields):
        return None

    def join(*parts: str) -> str:
        plain = (
            station_id(unicodedata.normalize("NFKC", part)).lstrip("0") or "0" for part in parts
        )
        return template.format_map(dict(zip(fields, plain))) if all(parts) else ""

    columns = [by_name[field] for field in fields]
    return Cells.combined(map(layout.table.cells, columns), join), columns


def _headers_name_stations(layout: Layout, own: list[str], said: list[str]) -> bool:
    """As in 'NO2 Centro, NO2 Norte'."""
    is_variant = any(_VARIANT.search(text.replace("_", " ")) for text in own)
    if layout.kind != LONG or "" in own or is_variant or layout.agency.station_in_name:
        return False
    everywhere = {each.qualifier for each in layout.values if each.is_known}
    shared = len(layout.values) > 1 and len(everywhere) == 1 and not any(said)
    return len(set(said)) == 1 and (len(set(own)) > 1 or shared)


def _unlabelled_row_above(layout: Layout) -> list[str]:
    """A row just above the header that has text only over the values."""
    table = layout.table
    row = table.above[-1] if table.above else []
    over_keys = any(row[column] for column in layout.times.used if row)
    if not any(row) or over_keys or any(split_unit(text)[0] for text in row):
        return [""] * len(table.header)
    return filled_rightwards(row)
