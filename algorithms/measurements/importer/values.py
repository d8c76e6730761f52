"""The number in each cell of values, or why it has none, and its unit."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ...missing import MISSING_CODE
from ...numbers import parse_numbers, parse_readings
from ...progress import Progress, listed
from ...tables.cells import Cells
from ..series import NO_VALUE
from ..variables import PRECIPITATION, WIND_DIRECTION, variable_named
from .labels import ValueColumn
from .layout import Layout
from .units import split_unit, unit_named

FLAGGED = "a flag that marks them invalid"
NOT_A_NUMBER = "text in place of a number"

_NOTHING = re.compile(r"(?i)\W*|nan|null|none|no ?data|n[./]?[adv]\.?|s/?d|#n/a|missing")
_MARKED_NUMBER = re.compile(r"-?[\d.,]+ ?[#*xA]")
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
_COMPASS_WORDS = {"NORTH": "N", "EAST": "E", "SOUTH": "S", "WEST": "W", "Z": "S", " ": "", "-": ""}


@dataclass(frozen=True)
class Values:
    """Arrays of the cells' shape."""

    numbers: np.ndarray
    problems: dict[str, np.ndarray]  # where each kind of non-value is
    below_limit: np.ndarray
    units: Cells  # those written in the cells


def read_values(cells: Cells, layout: Layout, variable: str, progress: Progress) -> Values:
    texts, units = cells.texts.copy(), np.full(len(cells.texts), "", dtype=object)
    for place, text in enumerate(texts):
        if not text[-1:].isdigit() or text[-2:].lower() in ("m3", "-3", "m³", "-1", "m2"):
            unit, rest = split_unit(text)
            if unit and re.fullmatch(r"<? ?[-+−]?[\d., ]+", rest := rest.strip(" ([")):
                texts[place], units[place] = rest, unit
    parsed = parse_readings(texts, layout.table.name)
    numbers = parsed.values
    if layout.agency.no_rain and variable == PRECIPITATION:
        numbers[texts == layout.agency.no_rain] = 0
    if variable == WIND_DIRECTION:
        bearings = _bearings(texts)
        numbers, units[np.isfinite(bearings)] = np.fmax(numbers, bearings), "°"

    kinds = np.full(len(texts), "", dtype=object)
    for place in np.flatnonzero(np.isnan(numbers)).tolist():
        if _NOTHING.fullmatch(texts[place]) or texts[place] in layout.settings.missing_codes:
            kinds[place] = NO_VALUE
        else:
            kinds[place] = FLAGGED if _MARKED_NUMBER.fullmatch(texts[place]) else NOT_A_NUMBER
    if (kinds == NOT_A_NUMBER).any():
        unread = listed(texts[kinds == NOT_A_NUMBER], 5)
        progress.warn(f"Values that are no plain numbers were dropped, such as: {unread}.")
    progress.check()
    values = numbers[cells.codes]
    if cells.numbers is not None:
        np.fmax(values, cells.numbers, out=values)
    is_missing = np.isnan(values)
    problems = {
        kind: (kinds == kind)[cells.codes] & is_missing
        for kind in (NO_VALUE, FLAGGED, NOT_A_NUMBER)
        if kind in kinds
    }
    if layout.settings.missing_codes:
        codes = parse_numbers(list(layout.settings.missing_codes), "MISSING_CODES")
        problems[MISSING_CODE] = np.isin(values, codes)
    pool = Cells.of(units)
    in_cells = Cells(pool.codes[cells.codes], pool.texts)
    return Values(values, problems, parsed.below_limit[cells.codes], in_cells)


def _bearings(texts: np.ndarray) -> np.ndarray:
    """Of compass points. O is east beside W, as in German, and west beside E, as in French."""
    words = re.compile("|".join(_COMPASS_WORDS))
    points = [words.sub(lambda word: _COMPASS_WORDS[word[0]], str(t).upper()) for t in texts]
    letters = {
        letter for point in points if re.fullmatch("[NESWO]{1,3}", point) for letter in point
    }
    other = {"E", "W"} - letters
    points = [point.replace("O", min(other)) if len(other) == 1 else point for point in points]
    return np.array([22.5 * _COMPASS.index(p) if p in _COMPASS else np.nan for p in points])


def units_of(layout: Layout, values: list[ValueColumn], variable: str) -> Cells:
    """(rows or 1, values or 1). A unit may have its own column, or share the flag's."""
    table = layout.table
    usual = [each.unit or layout.agency.unit_of(variable) for each in values]
    columns = layout.roles.get("unit", [])
    columns = [c for c in columns if variable_named(table.header[c]) in ("", variable)]
    if columns:
        own = columns[:1]
        if len(columns) > 1 and len({table.header[column] for column in columns}) == 1:
            own = [min(columns, key=lambda c: (c < v.column, abs(c - v.column))) for v in values]
        cells = Cells.beside([layout.decoded(column) for column in own])
        return cells.renamed(lambda text: unit_named(text) or usual[0])
    shared = [each.flag for each in values if each.flag is not None]
    others = layout.roles.get("flag", []) + layout.roles.get("variable", [])
    for own in (shared, *([column] for column in others)):
        if len(own) in (1, len(values)):
            cells = Cells.beside([table.cells(column) for column in own])
            cells = cells.renamed(lambda text: split_unit(text)[0])
            if any(cells.texts):
                return cells.renamed(lambda unit: unit or usual[0])
    return Cells.of([usual])
