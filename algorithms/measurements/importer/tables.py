"""A table: a header, the rows of labels around it, and a body."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...tables.cells import Cells, Stack, narrow
from . import names
from .periods import period_columns

_SAMPLE_ROWS = 24

Rows = list[list[str]]


@dataclass(frozen=True)
class Origin:
    """Where a stretch of a table's rows came from."""

    name: str  # of the sheet
    stem: str  # the file's name without its suffix
    tab: str
    has_siblings: bool
    first_row: int
    rows: int


@dataclass(frozen=True)
class Table:
    origins: list[Origin]
    title: Rows  # above the sheet's first header
    above: Rows
    header: list[str]
    below: Rows  # between the header and the body, such as a row of units
    columns: list[Cells]  # the body
    has_header: bool = True  # else ``header`` is 'column 1', 'column 2' and so on

    @property
    def name(self) -> str:
        others = len({each.name for each in self.origins}) - 1
        return self.origins[0].name + (f" (and {others:,} like it)" if others else "")

    @property
    def length(self) -> int:
        return len(self.columns[0].codes)

    @cached_property
    def title_text(self) -> str:
        return "\n".join(" ".join(filter(None, row)) for row in self.title if any(row))

    @cached_property
    def sample_rows(self) -> Rows:
        """Rows spread over the body."""
        rows = np.unique(np.linspace(0, self.length - 1, _SAMPLE_ROWS).astype(int))
        return [list(row) for row in zip(*(column[rows].tolist() for column in self.columns))]

    @cached_property
    def sample(self) -> Rows:
        """Some filled cells of each column."""
        return [
            list(filter(None, some)) or list(filter(None, column.texts[:_SAMPLE_ROWS]))
            for some, column in zip(zip(*self.sample_rows), self.columns)
        ]

    def cells(self, column: int) -> Cells:
        return self.columns[column].spelled()

    def keys(self, column: int) -> Cells:
        """The cells of a date or a station, which may stand only on the first of its rows."""
        cells = self.cells(column)
        if all(cells.texts) or not cells.texts[cells.codes[0]]:
            return cells
        filled = cells.map(bool)
        if 2 * filled.sum() >= len(filled):
            return cells
        rows = np.arange(len(filled))
        is_row = np.any([each.map(bool) for each in self.columns], axis=0)
        return cells[np.where(is_row, np.maximum.accumulate(rows * filled), rows)]

    def origin_of_rows(self) -> np.ndarray:
        places = narrow(np.arange(len(self.origins)), len(self.origins))
        return np.repeat(places, [each.rows for each in self.origins])

    def where(self, row: int) -> str:
        """A row of the body as the user finds it: 'row 12 of a.csv'."""
        ends = np.cumsum([each.rows for each in self.origins])
        place = int(np.searchsorted(ends, row, "right"))
        origin = self.origins[place]
        return f"row {origin.first_row + origin.rows - ends[place] + row + 1:,} of {origin.name}"

    def separately(self) -> Iterator[Table]:
        end = 0
        for origin in self.origins:
            rows, end = slice(end, end + origin.rows), end + origin.rows
            yield replace(self, origins=[origin], columns=[each[rows] for each in self.columns])

    def label_rows(self, role: str) -> Rows:
        """Rows such as 'Latitude,,56.47,,51.52', without their label. The best label is first."""
        found = []
        for row in (*self.below, *self.above[::-1], *self.title):
            first = next((place for place, text in enumerate(row) if text), 0)
            label, _, rest = row[first].partition(":")
            named, rank = names.role_of(label)
            if named == role:
                rest = re.split(r" \w+: ", rest.strip())[0]  # 'Station: Bay Period: 2020'
                found.append((rank, [*[""] * first, rest.strip(), *row[first + 1 :]]))
        return [row for _, row in sorted(found, key=lambda each: each[0])]

    def labelled(self, role: str, columns: list[int]) -> list[str]:
        """What the best of those rows says about each column, or ''."""
        return said_of(next(iter(self.label_rows(role)), [""] * len(self.header)), columns)


def said_of(row: list[str], columns: list[int]) -> list[str]:
    filled = filled_rightwards(row)
    return [filled[column] or next(filter(None, filled), "") for column in columns]


def filled_rightwards(row: list[str]) -> list[str]:
    """A label that spans merged cells is stored in the first of them."""
    filled = [""]
    for text in row:
        filled.append(text or filled[-1])
    return filled[1:]


def joined(tables: Iterable[Table]) -> list[Table]:
    """Tables with the same labels as one, so that a thousand files cost no more than one."""
    groups: dict[str, tuple[Table, list[Stack]]] = {}
    for table in tables:
        (origin,) = table.origins
        said = [names.pollutant_in(origin.stem), names.pollutant_in(origin.tab)]
        roles = {names.role_of(name)[0] for name in table.header}
        if "year" not in roles and ("month" in roles or period_columns(table.header, 2)):
            said.append(origin.name)  # it may give the year
        key = repr((table.title, table.above, table.header, table.below, said))
        if key not in groups:
            groups[key] = table, []
            continue
        first, stacks = groups[key]
        first.origins.append(origin)
        if not stacks:
            stacks += map(Stack, first.columns)
        for stack, column in zip(stacks, table.columns):
            stack.add(column)
    return [
        replace(first, columns=[stack.cells() for stack in stacks]) if stacks else first
        for first, stacks in groups.values()
    ]
