"""A CSV file or a sheet of a workbook as a layer, with one row of names and perhaps a title."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import AirshedError
from ..grid.features import Features, point_geometries
from ..progress import Progress
from ..tables.cells import Cells
from ..tables.sheets import HEAD_ROWS, read_sheets
from .base import Layer

_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".xlsx", ".xls", ".ods", ".parquet")
_FIGURES = re.compile(r"[-+]?\d[-+\d.,:/ TZ]*")
_WHOLE = re.compile(r"(-?(0|[1-9]\d{0,17}))?")  # 007 and +34 are ids, not numbers
_DECIMAL = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?)?")


def is_table_file(path: str) -> bool:
    """GDAL's virtual paths are left to GDAL."""
    return path.lower().endswith(_SUFFIXES) and not path.startswith("/vsi")


class TableFile(Layer):
    """Cells stay as they are written, so that no id loses a zero and no row is dropped.

    ``axes`` are the x and y fields of its points. When it is copied to a result, its
    ``number_fields`` (by default any) become numbers, where they hold nothing else.
    """

    def __init__(
        self,
        path: str,
        progress: Progress,
        name: str = "",
        tab: str = "",
        encoding: str = "utf-8",
        axes: Sequence[str] = (),
        crs: str = "",
        number_fields: Collection[str] | None = None,
    ) -> None:
        self.path, self.name = path, name or tab or Path(path).name.partition(".")[0]
        self.crs, self.has_geometry = crs, bool(axes)
        self.axes, self._number_fields = axes, number_fields
        sheets = read_sheets(Path(path), encoding, progress)
        sheet = next((each for each in sheets if not tab or each.tab in (tab, "")), None)
        if sheet is None:
            raise AirshedError(f"{Path(path).name} has no sheet “{tab}” with anything in it.")
        progress.check()
        head = sheet.rows(0, HEAD_ROWS)
        header = _header_row(head)
        filled = [_is_filled(column) for column in sheet.columns]
        self._rows = np.any(filled, axis=0)
        self._rows[: header + 1] = False
        self._columns: dict[str, Cells] = {}
        for number, (field, column) in enumerate(zip(head[header], sheet.columns), 1):
            if field or (filled[number - 1] & self._rows).any():
                field = field or f"field_{number}"
                self._columns[f"{field}_{number}" if field in self._columns else field] = column
        self.field_names = list(self._columns)

    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        columns = {field: self._column(field, progress) for field in fields}
        table = pd.DataFrame(columns, pd.RangeIndex(np.count_nonzero(self._rows)), copy=False)
        points = point_geometries(self.points([], progress).xy) if geometry else None
        return Features(self.name, self.crs, table, points)

    def copied(self, fields: list[str], geometry: bool) -> Features:
        rows = super().copied(fields, geometry)
        for field in fields:
            if self._number_fields is None or field in self._number_fields:
                rows.table[field] = _typed(rows.table[field])
            if rows.table[field].dtype == "category":
                rows.table[field] = rows.table[field].astype(object)
        return rows

    def _column(self, field: str, progress: Progress) -> np.ndarray | pd.Categorical:
        progress.check()
        cells = self._columns[field][self._rows]
        if cells.numbers is not None and _are_plain_numbers(cells.texts.tolist()):
            written = np.array([float(text or "nan") for text in cells.texts])[cells.codes]
            return np.where(np.isnan(cells.numbers), written, cells.numbers)
        cells = cells.spelled()
        column = pd.Categorical.from_codes(cells.codes, pd.Index(cells.texts, dtype=object))
        return column.remove_categories("") if "" in column.categories else column


def _are_plain_numbers(texts: list[str]) -> bool:
    """Or empty. One must show that its point is a decimal point, which 1.250 does not."""
    return not any(texts) or (
        all(map(_DECIMAL.fullmatch, texts))
        and any(len(text.partition(".")[2]) not in (0, 3) or text.find(".") > 4 for text in texts)
    )


def _is_filled(column: Cells) -> np.ndarray:
    has_text = (column.texts != "")[column.codes]
    return has_text if column.numbers is None else has_text | np.isfinite(column.numbers)


def _header_row(head: list[list[str]]) -> int:
    """The widest row down to the first full one that holds figures. Titles are narrower."""
    widths = [max((n for n, cell in enumerate(row, 1) if cell), default=0) for row in head]
    counts = Counter(width for width in widths if width > 1)
    usual = max(counts, key=lambda width: (counts[width], width), default=1)
    figures = [sum(bool(_FIGURES.fullmatch(cell)) for cell in row) for row in head]
    data = (n for n, width in enumerate(widths) if width >= usual and figures[n])
    rows = range(next(data, len(head) - 1) + 1)
    return max(rows, key=lambda n: (min(widths[n], usual), sum(map(bool, head[n])) - figures[n]))


def _typed(column: pd.Series) -> pd.Series:
    if column.dtype != "category":
        return column
    texts = column.cat.categories.tolist()
    for pattern, dtype in ((_WHOLE, "Int64"), (_DECIMAL, "float64")):
        if texts and all(map(pattern.fullmatch, texts)):
            numbers = pd.array([*map(int if dtype == "Int64" else float, texts), None], dtype)
            return pd.Series(numbers[column.cat.codes.to_numpy()], dtype=dtype)
    return column
