"""One variable's readings out of a table, with an account of every row.

A reading is a cell of values. Its station, time, unit and place are each a code into a short list,
from its row or from its column, so the work on texts is done once for each distinct one.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import AirshedError
from ...progress import Progress, listed
from ...tables.cells import Cells, combinations, compacted
from ..series import NO_STATION, NO_TIME, NOT_HOURLY
from ..stamps import DAY, HOUR
from ..variables import is_just_variable
from . import account as kinds
from . import names, stations
from .account import Account, TableReading
from .clocks import hour_starts
from .flags import flagged
from .labels import ValueColumn, is_reading, variable_of, variable_of_file, without_unit
from .layout import Layout
from .moments import TableTimes, read_moments
from .positions import positions
from .samples import sample_periods
from .settings import PERIOD_COLUMNS
from .values import FLAGGED, read_values, units_of

SKIPPED_HOUR = "a time that summer time skips"
BLANK = "(blank)"

_MOST_ROWS_OF_PLACES = 100_000


@dataclass(frozen=True)
class Batch:
    """The readings of one table that passed its flags: hours, or else samples."""

    station: Cells
    unit: Cells
    value: np.ndarray
    time: np.ndarray  # positions in the next three
    start: np.ndarray  # seconds since 1970 on the local clock
    offset: np.ndarray  # of hours
    end: np.ndarray | None  # of samples
    placed: np.ndarray  # ids, repeated about as often as each of their places is
    lon_lat: np.ndarray
    below_limit: int


def variables_in(layout: Layout) -> set[str]:
    """'' stands for values whose variable nothing names."""
    return set(_variables(layout, layout.values).texts)


def read_table(
    layout: Layout, wanted: str, order: str, account: Account, progress: Progress
) -> list[tuple[TableReading, Batch | None]]:
    """``wanted`` is one of ``variables_in(layout)``; ``order`` is that of day and month."""
    table = layout.table
    of_rows = stations.stations_of_rows(layout)
    values = _columns_of(layout, wanted, of_rows is not None)
    moments = read_moments(layout, values, order, progress)
    if len(table.origins) > 1 and {0, DAY} <= set(moments.stamps.clock.tolist()):
        # Only some of these files count their hours to 24.
        apart = (replace(layout, table=each) for each in table.separately())
        return [r for one in apart for r in read_table(one, wanted, order, account, progress)]

    station, ids = of_rows or (_stations_of_columns(layout, values, progress), [])
    rows = _rows_to_read(layout, values, wanted, station, moments, account, progress)
    shape = (int(np.count_nonzero(rows)), len(values))
    if not shape[0]:
        return [(TableReading.of(layout, values, ids), None)]
    chosen = _index(rows)

    def spread(array: np.ndarray) -> np.ndarray:
        """From (rows of the table,) or (rows of the table or 1, values or 1) to a reading each."""
        array = array[:, None] if array.ndim == 1 else array
        return np.broadcast_to(array[chosen] if len(array) > 1 else array, shape).ravel()

    progress.check()
    variable = wanted or variable_of(layout.settings.pollutant, layout.agency)
    cells = Cells.beside([table.columns[each.column][chosen] for each in values])
    read = read_values(cells.flat, layout, variable, progress)
    station, time = Cells(spread(station.codes), station.texts), spread(moments.codes)
    kept = np.ones(len(time), dtype=bool)
    account.readings += kept.size

    def drop(reason: str, bad: np.ndarray) -> None:
        progress.check()
        account.dropped[reason] += int(np.count_nonzero(bad & kept))
        kept[bad] = False

    for reason, bad in read.problems.items():
        drop(reason, bad)
    drop(FLAGGED, _flagged(layout, values, chosen, kept.reshape(shape), progress).ravel())
    drop(NO_STATION, ~station.map(bool))
    drop(NO_TIME, np.isnan(moments.stamps.day)[time])
    is_hourly = moments.is_hourly[time]
    are_hours = bool((is_hourly & kept).any())
    drop(NOT_HOURLY, ~is_hourly if are_hours else (moments.length == names.RUNNING)[time])
    if not kept.any():
        return [(TableReading.of(layout, values, ids), None)]

    end = None
    if are_hours:
        # Dropped readings still show which convention the stamps follow.
        hourly = _index(is_hourly)
        codes, used = compacted(time[hourly], len(moments.length))
        series = np.where(kept, station.codes, ~station.codes)[hourly]
        stamps = moments.stamps.take(used)
        hours, clock = hour_starts(layout, stamps, codes, series, progress)
        skipped = np.zeros(len(kept), dtype=bool)
        skipped[hourly] = np.isnan(hours.start)[hours.codes]
        drop(SKIPPED_HOUR, skipped)
        time, start, offset = hours.codes[_index(kept[hourly])], hours.start, hours.offset
    else:
        own, time = time[kept], np.arange(np.count_nonzero(kept))
        each = moments.take(own, time)
        start, end, clock = sample_periods(layout, each, station.codes[kept], progress)
        offset = each.stamps.offset

    progress.check()
    unit, good = units_of(layout, values, variable), _index(kept)
    unit, station = Cells(spread(unit.codes), unit.texts)[good], station[good]
    if any(read.units.texts):
        unit = Cells.combined([read.units[good], unit], lambda own, usual: own or usual)
    place, lon_lat, axes = positions(layout, values, progress)
    placed, lon_lat = _places(station, spread(place)[good], lon_lat)
    value, below = read.numbers[good], int(np.count_nonzero(read.below_limit[good]))
    batch = Batch(station, unit, value, time, start, offset, end, placed, lon_lat, below)
    return [(TableReading.of(layout, values, ids, axes, clock), batch)]


def _index(wanted: np.ndarray) -> np.ndarray | slice:
    """Where all are wanted, indexing by this makes no copy."""
    return slice(None) if wanted.all() else wanted


def _places(
    station: Cells, place: np.ndarray, lon_lat: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if np.isnan(lon_lat).all():
        return station.texts[:0], lon_lat[:0]
    codes, (owner, own) = combinations([station.codes, place])
    counts = np.bincount(codes)
    rows = np.repeat(np.arange(len(counts)), -(-counts // (1 + len(codes) // _MOST_ROWS_OF_PLACES)))
    return station.texts[owner[rows]], lon_lat[own[rows]]


def _variables(layout: Layout, values: list[ValueColumn]) -> Cells:
    """Each cell's variable: (rows, 1) or (1, values)."""
    column = layout.first("variable")
    if column is not None and not any(each.variable for each in values):
        cells = layout.decoded(column).renamed(lambda t: variable_of(t, layout.agency) or BLANK)
        return Cells(cells.codes[:, None], cells.texts)
    of_file = variable_of_file(layout.table)
    return Cells.of([[each.variable or of_file for each in values]])


def _columns_of(layout: Layout, wanted: str, has_row_stations: bool) -> list[ValueColumn]:
    """The variable's columns. Of several for one station, the plain hourly one is meant."""
    values = [each for each in layout.values if each.variable in ("", wanted)]
    if not values[0].variable or layout.kind == PERIOD_COLUMNS:
        return values
    values = [each for each in values if each.duration <= HOUR] or values
    owners = stations.stations_of_columns(layout, values)
    of_owner: dict[str, list[ValueColumn]] = {}
    for owner, each in zip(owners, values):
        of_owner.setdefault("" if has_row_stations else owner, []).append(each)
    return [each for own in of_owner.values() for each in _plainest(layout, own, wanted)]


def _plainest(layout: Layout, values: list[ValueColumn], wanted: str) -> list[ValueColumn]:
    plain = [each for each in values if not each.qualifier]
    # Beside 'PM10 1 hr', a bare 'PM10' is a running mean.
    said = [each for each in plain if each.duration == HOUR]
    bare = [each for each in plain if is_just_variable(without_unit(each.label), wanted)]
    for some in (values, plain, said, bare):
        if len({each.label for each in some}) == 1:
            return some
    raise AirshedError(
        f"{layout.table.name} has several columns of {wanted}: "
        f"{listed(each.label for each in values)}. Name one in VALUE_COLUMN."
    )


def _stations_of_columns(layout: Layout, values: list[ValueColumn], progress: Progress) -> Cells:
    """(1, values), or (rows, 1) where only the files' names tell."""
    said = stations.stations_of_columns(layout, values)
    if not any(said):
        return stations.stations_of_files(layout)
    are_guessed = len(values) > 1 and said == [each.qualifier for each in values]
    if are_guessed and not layout.count_known(said):
        progress.warn(
            f"The columns of {values[0].variable} were read as separate stations: "
            f"{listed(said, 5)}. If they are not, name one in VALUE_COLUMN."
        )
    return Cells.of([said])


def _rows_to_read(
    layout: Layout,
    values: list[ValueColumn],
    wanted: str,
    station: Cells,
    moments: TableTimes,
    account: Account,
    progress: Progress,
) -> np.ndarray:
    table, width = layout.table, len(layout.table.header)
    undated = np.isnan(moments.stamps.day)[moments.codes].all(axis=1)
    blank, summary, misaligned = np.zeros((3, table.length), dtype=bool)
    if undated.any():
        rows = Cells.beside([column[undated].spelled() for column in table.columns])
        blank[undated] = ~rows.map(bool).any(axis=1)
        summary[undated] = rows[:, list(layout.times.keys)].map(names.is_summary).any(axis=1)
    if not (layout.times.main and layout.times.main.timed) and station.codes.ndim == 1:
        summary |= station.map(lambda text: names.role_of(text) == ("value", 2))
    named = [c for row in (table.header, *table.below) for c, text in enumerate(row) if text]
    for column in range(max([*named, *layout.times.used, values[-1].column]) + 1, width):
        misaligned |= table.cells(column).map(lambda text: text[:1].isdigit())
    is_other = ~_variables(layout, values).map(lambda name: name == wanted).any(axis=1)
    left = np.ones(table.length, dtype=bool)
    for kind, found in (
        (kinds.NOT_DATA, blank),
        (kinds.SUMMARIES, summary),
        (kinds.UNDATED, undated),
        (kinds.MISALIGNED, misaligned),
        (kinds.OTHER_VARIABLE, is_other),
    ):
        found = left & found
        left &= ~found
        account.rows[kind] += (count := int(np.count_nonzero(found)))
        if count and kind in (kinds.UNDATED, kinds.MISALIGNED):
            cells = Cells.stacked(table.columns[each.column][found].spelled() for each in values)
            if any(map(is_reading, cells.texts)):
                progress.warn(
                    f"There are {kind}, which were left out: {count:,}, from "
                    f"{table.where(int(found.argmax()))} on."
                )
    account.rows[kinds.READ] += int(np.count_nonzero(left))
    return left


def _flagged(
    layout: Layout,
    values: list[ValueColumn],
    rows: np.ndarray | slice,
    has_value: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    table, valid = layout.table, layout.settings.valid_flags or layout.agency.valid_flags
    bad = np.zeros(has_value.shape, dtype=bool)
    for column in layout.roles.get("flag", [])[: 1 if valid else None]:
        flags = table.cells(column)[rows]
        bad |= flagged(flags, has_value.any(axis=1), table.header[column], valid, progress)[:, None]
    own = {place: each.flag for place, each in enumerate(values) if each.flag is not None}
    if own:
        places, columns = list(own), list(own.values())
        flags = Cells.beside([table.cells(column)[rows] for column in columns])
        name = table.header[columns[0]]
        bad[:, places] |= flagged(flags, has_value[:, places], name, valid, progress)
    return bad
