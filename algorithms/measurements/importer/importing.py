"""The whole import: files in, one variable's hours or samples out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Union

import numpy as np
import pandas as pd

from ...choices import one_of
from ...errors import AirshedError
from ...grid.crs import LON_LAT
from ...missing import is_code
from ...progress import Progress, listed
from ...quantity import Quantity
from ...tables.cells import Cells, narrow
from ...tables.sheets import read_sheets, sheet_of_frames
from ..network import StationPlaces
from ..quality import note_below_limit
from ..record import Record
from ..series import NOT_HOURLY, Readings, counted, hourly_record
from ..stamps import date_order
from .account import NOT_DATA, OTHER_VARIABLE, Account, TableReading
from .agencies import AGENCIES, Agency
from .clocks import zone_named
from .headers import find_tables, upright
from .labels import variable_of
from .layout import Layout, read_layout
from .moments import campaign
from .names import date_order_in
from .readings import BLANK, Batch, read_table, variables_in
from .samples import ImportedSamples, screened_samples
from .settings import DATE_ORDERS, LAYOUTS, STAMPS, Settings
from .tables import Table, joined
from .units import factor, unit_named

OTHER_UNIT = "another unit"

FileLike = Union[str, Path, pd.DataFrame]
Files = Sequence[FileLike]


class NoMeasurements(AirshedError):
    """One of the files has no table of readings."""

    def __init__(self, message: str, file: FileLike) -> None:
        super().__init__(message)
        self.file = file


@dataclass(frozen=True)
class Imported:
    values: Record | ImportedSamples  # samples only where the files hold no hourly value
    places: StationPlaces | None
    tables: list[TableReading]
    account: Account


def import_files(files: Files, settings: Settings, progress: Progress) -> Imported:
    _check(settings)
    account = Account()
    tables, batches, variable = _read(files, settings, account, progress)
    if not batches:
        raise _nothing_left(variable, account)
    values, places = _merged(batches, variable, settings, account, progress)
    account.rows, account.dropped = +account.rows, +account.dropped
    return Imported(values, places, tables, account)


def _read(
    files: Files, settings: Settings, account: Account, progress: Progress
) -> tuple[list[TableReading], list[Batch], str]:
    layouts = _layouts(files, settings, account, progress.part(0, 0.6))
    present = [variables_in(layout) for layout in layouts]
    variable, written = _chosen_variable(present, settings, progress)
    wanted = [written if written in own else "" if "" in own else None for own in present]
    orders = _date_orders([x for x, w in zip(layouts, wanted) if w is not None], settings, progress)

    tables, batches = [], []
    for name in progress.part(0.6, 0.85).each(wanted):
        layout = layouts.pop(0)  # its cells are let go of as soon as they are read
        if name is None:
            account.rows[OTHER_VARIABLE] += layout.table.length
            tables.append(TableReading.of(layout))
            continue
        order = orders.get(layout.agency.title, "dmy")
        for table, batch in read_table(layout, name, order, account, progress):
            tables.append(table)
            batches += [batch] if batch else []
    return tables, batches, variable


def _check(settings: Settings) -> None:
    zone_named(settings.time_zone, "TIME_ZONE")
    zone_named(settings.file_zone, "FILE_ZONE")
    one_of(settings.format, ("auto", *LAYOUTS, *AGENCIES), "FORMAT")
    one_of(settings.stamps, STAMPS, "STAMPS")
    one_of(settings.date_order, DATE_ORDERS, "DATE_ORDER")
    if settings.period:
        campaign(settings.period)
    if not 0 <= settings.sample_days <= 3660:
        raise AirshedError(f"SAMPLE_DAYS is {settings.sample_days:g}, and must be 0 to 3,660.")


def _layouts(
    files: Files, settings: Settings, account: Account, progress: Progress
) -> list[Layout]:
    """A workbook or archive may have sheets of notes, but each file must hold a table."""
    if not len(files):
        raise AirshedError("FILES is empty. Give at least one file.")
    own_files: set[str] = set()
    layouts, errors = [], []
    for table in joined(_tables(files, own_files, settings, account, progress)):
        progress.check()
        try:
            layouts.append(read_layout(table, settings))
        except AirshedError as error:
            if any(origin.name in own_files for origin in table.origins):
                raise
            errors.append(error)
            account.rows[NOT_DATA] += table.length
    if not layouts:
        raise errors[0]
    for each in errors:
        progress.warn(f"A sheet was left out. {each}")
    return layouts


def _tables(
    files: Files, own_files: set[str], settings: Settings, account: Account, progress: Progress
) -> Iterator[Table]:
    """``own_files`` gets the names of the sheets that are all that their file holds."""
    distinct = {id(f) if isinstance(f, pd.DataFrame) else Path(f): f for f in files}
    for file in progress.each(list(distinct.values())):
        if isinstance(file, pd.DataFrame):
            is_indexed = any(file.index.names) or isinstance(file.index, pd.DatetimeIndex)
            frame, name = file.reset_index() if is_indexed else file, "the table"
            sheets = iter([sheet_of_frames(name, [frame], progress)])
        else:
            name, sheets = Path(file).name, read_sheets(Path(file), settings.encoding, progress)
        found: list[str] = []
        skipped: list[str] = []
        for sheet in map(upright, sheets):
            tables = list(find_tables(sheet, settings))
            account.rows[NOT_DATA] += sheet.length - sum(table.length for table in tables)
            (found if tables else skipped).append(sheet.name)
            yield from tables
        if not found:
            raise NoMeasurements(
                f"{name} has no rows of measurements: no column of dates was found. If it has "
                "one, give its name or number in TIME_COLUMNS, or those of the year, month, day "
                "and hour. If it holds a campaign's results, give its dates as PERIOD. If it lists "
                "the stations, give it as STATIONS.",
                file,
            )
        own_files.update(found if len(found) == 1 else ())
        if skipped:
            progress.warn(f"No measurements were found in {listed(skipped)}.")


def _chosen_variable(
    present: list[set[str]], settings: Settings, progress: Progress
) -> tuple[str, str]:
    """Its name in the result, and in the files."""
    found = set().union(*present)
    named = sorted(found - {"", BLANK})
    if not settings.pollutant:
        if len(found - {BLANK}) > 1:
            raise AirshedError(f"Give POLLUTANT. The files hold: {listed(named, 40)}.")
        return (named[0], named[0]) if named else ("", "")
    asked = variable_of(settings.pollutant, Agency())
    matches = [name for name in named if name.casefold() == asked.casefold()]
    if "" in found:
        tell = progress.warn if named else progress.info
        tell(f"Values whose variable the file does not name were taken to be {asked}.")
    elif not matches and len(named) == 1 and named[0].isdecimal():
        progress.warn(
            f"The files' only pollutant has the code {named[0]}, and was taken to be {asked}."
        )
        return asked, named[0]
    elif not matches:
        raise AirshedError(
            f"The files hold no {settings.pollutant}. They hold: {listed(named, 40)}. Give one of "
            "those as POLLUTANT, or name the column in VALUE_COLUMN."
        )
    return (matches[0], matches[0]) if matches else (asked, asked)


def _date_orders(layouts: list[Layout], settings: Settings, progress: Progress) -> dict[str, str]:
    """One for each agency, so that a file of early days borrows from the other files."""
    dates: dict[str, set[str]] = {}
    given = {}
    for layout in layouts:
        agency, times = layout.agency, layout.times
        given[agency.title] = agency.date_order or date_order_in(times.name)
        for source in filter(None, (times.main, times.end)):
            dates.setdefault(agency.title, set()).update(source.dates(layout.table).texts)
    return {
        agency: settings.date_order
        if settings.date_order != "auto"
        else given[agency] or date_order(texts, progress)
        for agency, texts in dates.items()
    }


def _merged(
    batches: list[Batch], variable: str, settings: Settings, account: Account, progress: Progress
) -> tuple[Record | ImportedSamples, StationPlaces | None]:
    """Empties ``batches``, to make room."""
    if any(batch.end is None for batch in batches):
        for batch in (each for each in batches if each.end is not None):
            account.dropped[NOT_HOURLY] += len(batch.value)
            progress.warn(
                "Files of daily or longer means were left out of the hours. To get them as "
                "samples, import them by themselves."
            )
        batches[:] = [batch for batch in batches if batch.end is None]
    note_below_limit([batch.below_limit for batch in batches], progress)

    def whole(name: str) -> np.ndarray:
        parts = [getattr(batch, name) for batch in batches]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    owners = Cells.stacked(batch.station for batch in batches)
    ids, position = np.unique(owners.texts, return_inverse=True)
    station, value = narrow(position, len(ids))[owners.codes], whole("value")
    placed = pd.Index(ids, dtype=object).get_indexer(pd.Index(whole("placed"), dtype=object))
    places = StationPlaces.from_rows(ids, placed, whole("lon_lat"), LON_LAT, progress)
    progress.check()
    unit = _to_one_unit(Cells.stacked(b.unit for b in batches), value, settings, progress)
    quantity = Quantity(variable, unit)
    are_hours = batches[0].end is None
    second = "offset" if are_hours else "end"
    times = pd.DataFrame({name: whole(name) for name in ("start", second)})
    codes = times.groupby(list(times), dropna=False, sort=False).ngroup().to_numpy(np.int32)
    pieces = np.split(codes, np.cumsum([len(batch.start) for batch in batches]))
    time = np.concatenate([own[batch.time] for own, batch in zip(pieces, batches)])
    start, other = times.drop_duplicates().to_numpy().T
    batches.clear()

    progress.check()
    rows = Readings(ids, start, other, station, time, value)
    rows = rows.without(np.isnan(value), OTHER_UNIT, account.dropped)
    values: Record | ImportedSamples
    if are_hours:
        record = hourly_record(rows, quantity, account.dropped, progress)
        measured = np.isfinite(record.values).any(axis=0)
        values = record if measured.all() else record.take(np.flatnonzero(measured))
    else:
        values = screened_samples(rows, other, quantity, account.dropped, progress)
    if not account.kept:
        raise _nothing_left(variable, account)
    if empty := sorted(set(ids) - set(values.stations)):
        progress.warn(f"These stations have no usable value: {listed(empty, 40)}.")
    return values, places if len(places.ids) else None


def _to_one_unit(units: Cells, value: np.ndarray, settings: Settings, progress: Progress) -> str:
    """Converts ``value`` in place, to NaN where no fixed factor does. Codes stay as they are."""
    asked = unit_named(settings.unit)
    units, is_value = units.renamed(lambda unit: unit or asked), ~is_code(value)
    rows = {unit: (units.codes == code) & is_value for code, unit in enumerate(units.texts)}
    used = +Counter({unit: np.count_nonzero(own) for unit, own in rows.items()})
    target = asked or max(sorted(used), key=used.__getitem__, default="")
    foreign = [unit for unit in used if np.isnan(factor(unit, target))]
    found = listed(f"{unit or 'no stated unit'} ({count:,})" for unit, count in used.most_common())
    if foreign and not asked:
        raise AirshedError(f"The readings mix units: {found}. Give the one to keep as UNIT.")
    if foreign and len(foreign) == len(used):
        raise AirshedError(
            f"UNIT is {asked}, but the readings are in {found}, and no fixed factor converts them. "
            "Leave UNIT empty."
        )
    if converted := sorted(set(used) - {target, *foreign}):
        progress.warn(f"Readings in {listed(converted)} were converted to {target}.")
    if not target:
        progress.warn("The files state no unit, and none is assumed. Give it as UNIT.")
    for unit in set(used) - {target}:
        value[rows[unit]] = (value[rows[unit]] * factor(unit, target)).round(10)
    return target


def _nothing_left(variable: str, account: Account) -> AirshedError:
    name, dropped = variable or "the variable", +account.dropped
    if not dropped:
        rows = "; ".join(f"{count:,} {kind}" for kind, count in (+account.rows).items())
        return AirshedError(f"No row holds a reading of {name}. There are {rows}.")
    advice = " Download the hourly values, or the daily means."
    return AirshedError(
        f"None of the {account.readings:,} readings of {name} is a valid hourly value or sample: "
        f"{counted(dropped)}.{advice if NOT_HOURLY in dropped else ''}"
    )
