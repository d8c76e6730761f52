"""From an agency's files to a table of hours, or of samples."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..inputs.layers import LayerLike, TableLayer, open_layer
from ..inputs.series import station_places
from ..inputs.table_file import is_table_file
from ..measurements.importer.account import Account
from ..measurements.importer.importing import FileLike, Imported, NoMeasurements, import_files
from ..measurements.importer.settings import Settings
from ..measurements.network import NO_PLACES, StationPlaces, places_of
from ..measurements.period import Period
from ..measurements.record import Record
from ..measurements.series import counted
from ..progress import Progress


class ImportedMeasurements(TableLayer):
    """The rows of an import, which the other functions take as they take any layer.

    ``table`` has ``station``, ``time``, ``value``, ``pollutant`` and ``unit``, or for samples
    ``start`` and ``end`` in place of ``time``. Its texts are categorical, and times are ISO 8601.
    """

    def __init__(
        self, imported: Imported, places: StationPlaces | None, progress: Progress
    ) -> None:
        values = imported.values
        self._imported, self._progress = imported, progress
        self.are_samples = not isinstance(values, Record)
        name = "the files" if places is imported.places else "STATIONS"
        xy = places_of(values.stations, places, name, progress)
        if places is None:
            progress.warn(NO_PLACES)
        table = _table(imported)
        super().__init__(
            table,
            f"{values.quantity.label}, {'samples' if self.are_samples else 'measurements'}",
            xy[table["station"].cat.codes.to_numpy()] if places else None,
            places.crs if places else "",
            unit=values.quantity.unit,
        )

    @property
    def account(self) -> Account:
        """Counts of the files' rows by kind, and of the dropped readings by reason."""
        return self._imported.account

    @property
    def summary(self) -> str:
        values, account = self._imported.values, self.account
        if isinstance(values, Record):
            count = f"{np.isfinite(values.values).sum():,} hourly values"
            period = Period().describe(values)
        else:
            first, last = values.start.min(), values.end.max() - np.timedelta64(1, "s")
            count = f"{len(values.value):,} samples"
            period = f"{str(first)[:10]} to {str(last)[:10]}"
        return (
            f"{count} of {values.quantity.label} at {len(values.stations):,} "
            f"station{'s' if len(values.stations) > 1 else ''}, {period}. Of {account.readings:,} "
            f"readings, {account.kept:,} were kept and {account.readings - account.kept:,} dropped."
        )

    def write_report(self, path: str | Path) -> None:
        """An HTML page: how the files were read, and what became of each row and column."""
        from ..reports.measurements import import_report

        import_report(self._imported, self.summary, self._progress).write(path)


def import_measurements(
    files: FileLike | Sequence[FileLike],
    pollutant: str = "",
    *,
    time_zone: str = "",
    stations: LayerLike | None = None,
    station_field: str = "station",
    format: str = "auto",
    stamps: str = "auto",
    file_zone: str = "",
    file_crs: str = "",
    date_order: str = "auto",
    encoding: str = "utf-8",
    unit: str = "",
    valid_flags: str | Sequence[str] = (),
    missing_codes: str | Sequence[str | float] = (),
    station_id: str = "",
    period: str | int = "",
    sample_days: float = 0,
    station_column: str | int = "",
    time_columns: str | Sequence[str | int] = (),
    value_column: str | int = "",
    pollutant_column: str | int = "",
    flag_column: str | int = "",
    progress: Progress | None = None,
) -> ImportedMeasurements:
    """One variable out of an agency's files: a row for each station and hour, or for each sample.

    Files that hold no hourly value give samples, such as diffusion tubes or daily means.

    Parameters
    ----------
    files
        CSV, Parquet, XLSX, XLS or ODS, also gzipped or zipped, or pandas tables. One of
        them may be the list of stations, with longitude and latitude.
    pollutant
        Such as "NO2" or "temperature". It may be left out where the files hold only one.
    time_zone
        The city's, such as "Europe/Madrid". Times on another clock are moved to it.
    stations, station_field
        Points with the stations' ids, for files that have no coordinates.
    format
        A layout ("long", "wide", "hours" or "months") or an agency, to overrule what is recognised.
    stamps
        Whether a time marks the "start", "middle" or "end" of its hour or sample.
    file_zone, file_crs, date_order, encoding
        The files' clock, the CRS of their x and y, "dmy", "mdy" or "ymd", and their encoding.
    unit
        Supplies a missing unit, or picks one of several.
    valid_flags, missing_codes
        The flags of good readings, and more numbers that stand for no value.
    station_id
        For files that name no station.
    period
        For samples that their file does not date: "2023", or "2023-02-16 to 2023-03-15".
    sample_days
        The length of samples that have only one date.
    station_column, time_columns, value_column, pollutant_column, flag_column
        Columns by name, or by number from 1, where they are not found by their usual names.

    Examples
    --------
    >>> import pandas as pd
    >>> export = pd.DataFrame({"Date": "14/02/2022", "Hour": [23, 24], "Bay": [31, 28]})
    >>> imported = airshed.import_measurements(export, "NO2", unit="ug/m3")
    >>> imported.table.loc[1, ["station", "time", "unit"]].tolist()
    ['Bay', '2022-02-14T23:00:00', 'µg/m³']
    """
    progress = progress or Progress.logged()
    given = station_places(stations, station_field, progress)
    settings = Settings(
        pollutant=pollutant,
        format=format,
        time_zone=time_zone,
        file_zone=file_zone,
        file_crs=file_crs,
        stamps=stamps,
        date_order=date_order,
        encoding=encoding,
        unit=unit,
        station_column=str(station_column),
        time_columns=_several(time_columns),
        value_column=str(value_column),
        pollutant_column=str(pollutant_column),
        flag_column=str(flag_column),
        valid_flags=_several(valid_flags),
        missing_codes=_several(missing_codes),
        station_id=station_id,
        period=str(period),
        sample_days=sample_days,
        known_stations=frozenset(given.ids if given else ()),
    )
    several = [files] if isinstance(files, (str, Path, pd.DataFrame)) else list(files)
    try:
        imported = import_files(several, settings, progress.part(0, 0.6))
    except NoMeasurements as error:
        others = [file for file in several if file is not error.file]
        if given or not others or not _lists_stations(error.file):
            raise
        given = cast(StationPlaces, station_places(error.file, station_field, progress))
        settings = replace(settings, known_stations=frozenset(given.ids))
        imported = import_files(others, settings, progress.part(0, 0.6))
        if set(given.ids).isdisjoint(imported.values.stations):
            raise
        progress.info("The file with coordinates and no dates was taken as the list of stations.")
    places = given.completed_by(imported.places) if given else imported.places
    result = ImportedMeasurements(imported, places, progress)
    progress.info(result.summary)
    if imported.account.dropped:
        progress.info(f"Dropped: {counted(imported.account.dropped)}.")
    for clock in dict.fromkeys(each.clock for each in imported.tables if each.clock):
        progress.info(f"A stamp marks the {clock.stamps}. Clock: {clock.zone}.")
    return result


def _lists_stations(file: FileLike) -> bool:
    is_table = isinstance(file, pd.DataFrame) or is_table_file(str(file))
    return is_table and open_layer(file).is_placed


def _several(items: str | float | Sequence[str | float]) -> tuple[str, ...]:
    if isinstance(items, Sequence) and not isinstance(items, str):
        return tuple(map(str, items))
    return tuple(re.split(r"\s*[,;]\s*", str(items).strip())) if items != "" else ()


def _table(imported: Imported) -> pd.DataFrame:
    values = imported.values
    if isinstance(values, Record):
        measured = np.isfinite(values.values.T)
        station = np.repeat(np.arange(len(measured), dtype=np.int32), measured.sum(axis=1))
        hour = np.broadcast_to(np.arange(measured.shape[1], dtype=np.int32), measured.shape)
        times = {"time": pd.Categorical.from_codes(hour[measured], values.time_texts())}
        value = values.values.T[measured]
    else:
        station, value = values.station, values.value
        bounds = {"start": values.start, "end": values.end}
        times = {name: pd.Categorical(np.datetime_as_string(at)) for name, at in bounds.items()}
    same = np.zeros(len(value), dtype=np.int8)
    columns = {
        "station": pd.Categorical.from_codes(station, values.stations.tolist()),
        **times,
        "value": value,
        "pollutant": pd.Categorical.from_codes(same, [values.quantity.pollutant]),
        "unit": pd.Categorical.from_codes(same, [values.quantity.unit]),
    }
    return pd.DataFrame(columns, copy=False)
