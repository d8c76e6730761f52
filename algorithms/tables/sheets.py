"""Files as grids of text: CSV, spreadsheets and Parquet, also gzipped or zipped.

Nothing here knows what a header is, or what the cells mean.
"""

from __future__ import annotations

import csv
import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

import numpy as np
import pandas as pd
from osgeo import gdal

from ..errors import AirshedError
from ..grid.background import cancellable, one_ahead
from ..grid.gdal_errors import gdal_errors
from ..limits import IMPORT_BYTES, IMPORT_COLUMNS
from ..progress import Progress, listed
from .cells import Cells, Stack, narrow

HEAD_ROWS = 200  # the separator and a header are looked for in this many rows
SEPARATORS = ",;\t| "
# A line with another separator. A decimal comma is none, nor is a comma in a comment.
_NOT_JUST_SPACES = re.compile(r"(?!#).*?([;\t|]|,(?!\d)|\D,|,\d+[,.:/-])")
_NUMBER_OR_TIME = re.compile(r"[\s'\"]*[-+]?\d[-+\d/:. TZ]*(,\d+)?[\s'\"]*")
_DECIMAL = re.compile(r"-?\d+\.\d+")
_CHARACTERS_AT_ONCE = 6_000_000
_ROWS_AT_ONCE = 250_000
_MOST_DECIMALS_AS_TEXT = 5_000  # more distinct ones are no station ids
_DEEPEST_PACKING = 3
_TOO_WIDE = "Is this a table of measurements?"
_WORKBOOKS = {".xlsx": "XLSX", ".xlsm": "XLSX", ".xls": "XLS", ".ods": "ODS"}
_READABLE = (".csv", ".tsv", ".txt", ".dat", ".parquet", ".gz", ".zip", *_WORKBOOKS)
_AS_TEXT = {
    f"OGR_{driver}_{option}": value
    for driver in _WORKBOOKS.values()
    for option, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
}
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, csv.Error)


@dataclass(frozen=True)
class Sheet:
    file: str  # the file's name, without its folder
    tab: str  # in a workbook, else ''
    columns: list[Cells]  # each (rows,), with tidy texts
    has_siblings: bool = False  # other sheets of its workbook have the same first row

    @property
    def name(self) -> str:
        return f"{self.file} [{self.tab}]" if self.tab else self.file

    @property
    def length(self) -> int:
        return len(self.columns[0].codes)

    def rows(self, start: int, stop: int) -> list[list[str]]:
        return [list(row) for row in zip(*(each[start:stop].tolist() for each in self.columns))]


def read_sheets(path: Path, encoding: str, progress: Progress) -> Iterator[Sheet]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise AirshedError(
            f"ENCODING is “{encoding}”, which is no known encoding. Try utf-8 or cp1252."
        ) from None
    try:
        with path.open("rb") as stream:
            yield from _file(path.name, stream, encoding, 0, progress)
    except pd.errors.ParserError as error:
        cause = re.sub(r" starting at row \d+", "", str(error).rpartition("error: ")[2]).strip()
        raise AirshedError(f"{path.name} is no well-formed CSV file: {cause}.") from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise AirshedError(f"Cannot read {path}: {cause}.") from error


def sheet_of_frames(name: str, frames: Iterable[pd.DataFrame], progress: Progress) -> Sheet:
    """Typed tables, one below another, under a row of the first one's names."""
    stacks: list[Stack] = []
    for frame in frames:
        IMPORT_COLUMNS.check(frame.shape[1], _TOO_WIDE)
        if not stacks:
            stacks = [Stack(Cells.of([str(label)])) for label in frame.columns]
        for stack, (_, column) in zip(stacks, frame.items()):
            progress.check()
            stack.add(_typed(column))
    return Sheet(name, "", [stack.cells().tidied() for stack in stacks] or [Cells.blank(1)])


def _typed(column: pd.Series) -> Cells:
    if pd.api.types.is_float_dtype(column):
        return Cells.of_numbers(column.to_numpy(dtype=float, na_value=np.nan))
    codes, distinct = pd.factorize(column)
    texts = np.array(["", *distinct.astype(str).tolist()], dtype=object)
    return Cells(narrow(codes + 1, len(texts)), texts)[...]


def _file(name: str, stream: Any, encoding: str, depth: int, progress: Progress) -> Iterator[Sheet]:
    suffix = PurePosixPath(name).suffix.lower()
    if depth > _DEEPEST_PACKING:
        raise AirshedError(f"{name} is packed more than {_DEEPEST_PACKING} times over. Unpack it.")
    if suffix == ".zip":
        yield from _archive(name, stream, encoding, depth, progress)
    elif suffix == ".gz":
        with gzip.open(stream) as unpacked:
            yield from _file(name[: -len(suffix)], unpacked, encoding, depth + 1, progress)
    elif suffix in _WORKBOOKS:
        yield from _workbook(name, stream, _WORKBOOKS[suffix], progress)
    elif suffix == ".parquet":
        frames = _parquet(name, _in_memory(stream) if depth else stream)
        yield sheet_of_frames(name, frames, progress)
    else:
        try:
            with io.TextIOWrapper(stream, encoding) as text:
                columns = _delimited(text, progress)
        except UnicodeError:
            raise AirshedError(
                f"{name} is not {encoding} text. Set ENCODING to the one that it was saved in, "
                "such as cp1252, utf-16, big5 or gb18030."
            ) from None
        yield Sheet(name, "", columns)


def _in_memory(stream: IO[bytes]) -> io.BytesIO:
    """Seeking in a packed file unpacks it again from its start."""
    content = io.BytesIO()
    while some := stream.read(_CHARACTERS_AT_ONCE):
        content.write(some)
        IMPORT_BYTES.check(content.tell(), "Split the file.")
    return content


def _archive(
    name: str, stream: IO[bytes], encoding: str, depth: int, progress: Progress
) -> Iterator[Sheet]:
    with zipfile.ZipFile(_in_memory(stream) if depth else stream) as archive:
        IMPORT_BYTES.check(sum(each.file_size for each in archive.infolist()), "Split the archive.")
        others = []
        for member in sorted(archive.namelist()):
            path = PurePosixPath(member)
            if path.name.startswith(".") or member.endswith("/"):
                continue
            if path.suffix.lower() not in _READABLE:
                others.append(path.name)
                continue
            with archive.open(member) as packed:
                yield from _file(path.name, packed, encoding, depth + 1, progress)
        if others:
            progress.warn(f"These files in {name} are no tables: {listed(others)}.")


def _parquet(name: str, stream: IO[bytes]) -> Iterator[pd.DataFrame]:
    try:
        import pyarrow as pa
        import pyarrow.parquet
    except ImportError:
        raise AirshedError(
            f"{name} is a Parquet file, which needs the Python package pyarrow. Install it with "
            "QGIS's installer, or with: python -m pip install pyarrow"
        ) from None

    def plain(column: Any) -> Any:
        # By way of text, 10.1 stays 10.1 and does not become 10.100000381.
        if pa.types.is_decimal(column.type) or pa.types.is_float32(column.type):
            return column.cast(pa.string()).cast(pa.float64())
        if pa.types.is_nested(column.type):
            return pa.nulls(len(column), pa.string())
        return column.cast(pa.string()) if pa.types.is_integer(column.type) else column

    try:
        file = pyarrow.parquet.ParquetFile(stream)
        cells = file.metadata.num_rows * file.metadata.num_columns
        IMPORT_BYTES.check(2 * cells, "Split the file.")  # the least that it would take as text
        for batch in file.iter_batches(_ROWS_AT_ONCE):
            yield pa.table([plain(each) for each in batch.columns], batch.schema.names).to_pandas()
    except pa.ArrowException as error:
        raise AirshedError(f"Cannot read {name} as Parquet: {error}") from error


def _delimited(text: io.TextIOWrapper, progress: Progress) -> list[Cells]:
    blocks = _blocks(text)
    head = next(blocks, "").removeprefix("\ufeff")
    if not head:
        return [Cells.blank(1)]
    separator, width = _dialect(list(islice(_lines(head), HEAD_ROWS)))
    first = _cells(head, separator, width, set())
    decimals = {place for place, cells in enumerate(first) if _has_many_decimals(cells.texts)}
    stacks: list[Stack] = []
    rows = len(first[0].codes)
    for columns in one_ahead(lambda block: _cells(block, separator, len(first), decimals), blocks):
        progress.check()
        stacks = stacks or [Stack(cells) for cells in first]
        stacks += (Stack(Cells.blank(rows)) for _ in range(len(stacks), len(columns)))
        for stack, cells in zip_longest(stacks, columns):
            stack.add(cells or Cells.blank(len(columns[0].codes)))
        rows += len(columns[0].codes)
    return [column.tidied() for column in [stack.cells() for stack in stacks] or first]


def _blocks(text: io.TextIOWrapper) -> Iterator[str]:
    """Whole lines. A block does not end within a quoted cell of a few lines."""
    while block := text.read(_CHARACTERS_AT_ONCE):
        more = [text.readline(_CHARACTERS_AT_ONCE)]
        quotes = _quotes_in(block) + _quotes_in(more[0]) if more[0] else 0
        while quotes % 2 and len(more) < HEAD_ROWS:
            more.append(text.readline(_CHARACTERS_AT_ONCE))
            quotes += _quotes_in(more[-1])
        IMPORT_BYTES.check(cast(IO[bytes], text.buffer).tell(), "Split the file.")
        yield "".join([block, *more])


def _quotes_in(text: str) -> int:
    return text.count('"') if '"' in text else 0  # a search is far quicker than a count


def _lines(block: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n?", block))


def _dialect(head: list[str]) -> tuple[str, int]:
    """The separator, and the most cells that it gives a line."""
    stated = re.fullmatch(r'(?i)"?sep=(.)"?\n', head[0])
    some = head[:30] + head[30:][-10:]
    possible = [each for each in SEPARATORS if any(each in line for line in some)] or [","]
    if len(possible) > 1 and any(map(_NOT_JUST_SPACES.match, some)):
        possible = [each for each in possible if each != " "]
    if stated or len(possible) == 1:
        separator = stated[1] if stated else possible[0]
    else:
        separator = max(possible, key=lambda each: _whole_values(some, each))
    rows = csv.reader(head, delimiter=separator, skipinitialspace=True)
    return separator, max(1, *map(len, rows))


def _whole_values(lines: list[str], separator: str) -> int:
    """The right separator leaves the most cells that hold just a number or a time."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return sum(bool(_NUMBER_OR_TIME.fullmatch(cell)) for row in rows for cell in row[:50])


def _cells(block: str, separator: str, width: int, decimals: set[int]) -> list[Cells]:
    """At least ``width`` columns. Those in ``decimals`` are kept as numbers where they can be."""
    IMPORT_COLUMNS.check(width, _TOO_WIDE)
    if columns := _cells_by_arrow(block, separator, width, decimals):
        return columns
    for place, (_, column) in enumerate(_parsed(block, separator, width, decimals).items()):
        if column.dtype.kind in "fi":
            columns.append(Cells.of_numbers(column.to_numpy(dtype=float)[1:]))
        else:
            own = column.astype(object).fillna("").map(str) if place in decimals else column
            columns.append(Cells.of(own.to_numpy()[1:]))
    return columns


def _cells_by_arrow(block: str, separator: str, width: int, decimals: set[int]) -> list[Cells]:
    """In a third of pandas' time. Empty without Arrow, or where a row is out of shape."""
    try:
        import pyarrow as pa
        from pyarrow import csv as arrow_csv
    except ImportError:
        return []
    quotes = _quotes_in(block)
    # Arrow would let a quote that is never closed swallow all the rows below it.
    if separator == " " or not separator.isascii() or quotes % 2:
        return []
    if quotes and f'{separator} "' in block:
        return []
    types = {str(n): pa.float64() if n in decimals else pa.string() for n in range(width)}
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(block.encode()),
            arrow_csv.ReadOptions(column_names=list(types), use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=bool(quotes), ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    except pa.ArrowInvalid:
        return []

    def cells(column: Any) -> Cells:
        if column.type != pa.string():
            return Cells.of_numbers(column.to_numpy(False))
        coded = column.dictionary_encode()
        texts = coded.dictionary.to_numpy(False)
        return Cells(narrow(coded.indices.to_numpy(), len(texts)), texts)

    return [cells(column.combine_chunks()) for column in table.columns]


def _parsed(block: str, separator: str, width: int, decimals: set[int]) -> pd.DataFrame:
    """Below a blank row, as pandas cuts a first row that is too long without an error."""
    content = b"\n" + block.encode()
    while True:
        texts = {place: object for place in range(width) if place not in decimals}
        try:
            return pd.read_csv(
                io.BytesIO(content),
                sep=separator,
                names=range(width),
                index_col=False,
                dtype=texts if decimals else object,
                na_filter=bool(decimals),
                na_values={place: [""] for place in decimals},
                keep_default_na=False,
                skipinitialspace=separator != "\t",
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            longer_row = re.search(r"fields in line \d+, saw (\d+)", str(error))
            if not longer_row:
                raise
            width = int(longer_row[1]) * 5 // 4
            IMPORT_COLUMNS.check(width, _TOO_WIDE)


def _has_many_decimals(texts: np.ndarray) -> bool:
    last = texts[-HEAD_ROWS:]
    return len(texts) > _MOST_DECIMALS_AS_TEXT and (
        2 * sum(bool(_DECIMAL.fullmatch(text)) for text in last) > len(last)
        and "," not in "".join(texts)
    )


def _workbook(name: str, stream: IO[bytes], driver: str, progress: Progress) -> Iterator[Sheet]:
    content = _in_memory(stream)
    if driver == "XLSX":
        content = _with_whole_times(name, content, progress)
    tabs = cancellable(progress, _tabs, name, content, driver, progress)
    first_rows = [Sheet(name, tab, columns).rows(0, 1) for tab, columns in tabs]
    for (tab, columns), first_row in zip(tabs, first_rows):
        yield Sheet(name, tab, columns, first_rows.count(first_row) > 1)


def _tabs(
    name: str, content: io.BytesIO, driver: str, progress: Progress
) -> list[tuple[str, list[Cells]]]:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"workbook.{driver.lower()}"
        copy.write_bytes(content.getbuffer())
        reading, as_text = gdal_errors(f"read {name}"), gdal.config_options(_AS_TEXT)
        with reading, as_text, gdal.OpenEx(str(copy), gdal.OF_VECTOR, [driver]) as workbook:
            layers = map(workbook.GetLayer, range(workbook.GetLayerCount()))
            tabs = [(layer.GetName(), _columns(layer, progress)) for layer in layers]
    return [(tab, columns) for tab, columns in tabs if columns]


def _columns(layer: Any, progress: Progress) -> list[Cells]:
    fields, rows = range(layer.GetLayerDefn().GetFieldCount()), []
    for feature in layer:
        progress.check()
        rows.append(list(map(feature.GetFieldAsString, fields)))
    return [_with_bare_dates(Cells.of(each).tidied()) for each in zip(*rows)]


def _with_bare_dates(column: Cells) -> Cells:
    """A spreadsheet stores a date as its midnight. Only other times in the column make it one."""
    stamps = (re.fullmatch(r"\d{4}/\d\d/\d\d (.+)", text) for text in column.texts)
    if {stamp[1] for stamp in stamps if stamp} != {"00:00:00"}:
        return column
    return column.renamed(lambda text: text.removesuffix(" 00:00:00"))


def _with_whole_times(name: str, stream: IO[bytes], progress: Progress) -> io.BytesIO:
    """GDAL cuts the time off a date unless its format has 'hh', or is the built-in one 22."""
    result = io.BytesIO()
    with zipfile.ZipFile(stream) as workbook, zipfile.ZipFile(result, "w") as copy:
        IMPORT_BYTES.check(sum(each.file_size for each in workbook.infolist()), "Save it as CSV.")
        for member in workbook.namelist():
            progress.check()
            content = workbook.read(member)
            if member == "xl/workbook.xml" and re.search(rb'date1904="(1|true)"', content):
                raise AirshedError(f"{name} counts its dates from 1904. Save it as CSV.")
            if member == "xl/styles.xml":
                content = re.sub(rb'(?i)(formatCode="[^"]*?)(h+\]?:|yy)', rb"\1hh:\2", content)
                content = re.sub(
                    rb'(xf [^>]*?numFmtId=)"(1[4-7]|2[7-9]|3[01])"', rb'\1"22"', content
                )
            copy.writestr(member, content)
    return result
