"""Tables of hourly measurements and of weather, read into Networks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import AirshedError
from ..grid.features import Features, find_field
from ..measurements.network import Network, StationPlaces
from ..measurements.quality import is_signed_name
from ..measurements.screen import merge_twins, screen_network
from ..measurements.series import read_record, station_codes
from ..measurements.sites import TRUSTED_FIELD
from ..measurements.table_fields import describing_fields, quantity_of, trusted_rows
from ..measurements.variables import HUMIDITY, PRESSURE, TEMPERATURE, WIND_SPEED, variable_named
from ..measurements.weather import screen_weather
from ..progress import Progress, listed
from ..quantity import Quantity
from .layers import Layer, LayerLike, open_layer

_USUAL_WEATHER = (TEMPERATURE, HUMIDITY, WIND_SPEED, PRESSURE)  # those of the PCAMARS paper


@dataclass(frozen=True)
class Measurements:
    """A table with a row for each station and hour.

    Parameters
    ----------
    table
        Points, or a plain table.
    stations
        Places the rows by station id: points, or a table with longitude and latitude. Not needed
        where the rows have coordinates of their own.
    value_field, station_field, time_field
        The hourly mean, the station's id, and the start of the hour on the local clock.
    unit
        Used where the table has no field "unit".

    Examples
    --------
    >>> no2 = airshed.Measurements("city/measurements.csv", "city/city.gpkg|layername=stations")
    """

    table: LayerLike
    stations: LayerLike | None = None
    value_field: str = "value"
    station_field: str = "station"
    time_field: str = "time"
    unit: str = ""

    @classmethod
    def of(cls, measurements: Measurements | LayerLike) -> Measurements:
        return measurements if isinstance(measurements, Measurements) else cls(measurements)

    @property
    def name(self) -> str:
        return self.table.name if isinstance(self.table, Layer) else "MEASUREMENTS"

    def read(self, progress: Progress, need_places: bool = True) -> Network:
        """Screened, and in the CRS of whichever layer placed them.

        With ``need_places``, as for a model, stations that have no place are named and left out,
        and twin monitors are one station.
        """
        source, value = open_layer(self.table), self.value_field
        fields = [self.station_field, self.time_field, value]
        rows = read_rows(source, fields, self.stations, self.station_field, "STATIONS", progress)
        quantity = quantity_of(rows.table, self.unit)
        named = value if is_signed_name(value) else variable_named(value)
        quantity = replace(quantity, pollutant=quantity.pollutant or named)
        network = rows.network(value, quantity, progress)
        record = replace(network.record, trusted=self.trusted(rows.table, progress))
        network = screen_network(replace(network, record=record), progress)
        if not need_places:
            return network
        return merge_twins(_only_placed(network, source.name, "STATIONS"), progress)

    def trusted(self, rows: Features, progress: Progress) -> frozenset[str]:
        """The ids that the measurements or the stations' layer mark as trusted."""
        tables = [rows]
        if self.stations is not None and open_layer(self.stations).has_field(TRUSTED_FIELD):
            tables.append(self.station_rows([TRUSTED_FIELD], np.empty(0), progress)[0])
        marked = (table.table.iloc[trusted_rows(table), 0] for table in tables)
        return frozenset(station for ids in marked for station in station_codes(ids)[1])

    def station_rows(
        self, fields: Sequence[str], ids: np.ndarray, progress: Progress
    ) -> tuple[Features, np.ndarray]:
        """These fields of the stations' layer, and the row of each of the ``ids``."""
        if self.stations is None:
            raise AirshedError("Predictor columns are columns of STATIONS, so it is needed.")
        source = open_layer(self.stations)
        id_field = _id_field(source, self.station_field, progress)
        table, _ = _with_places(source, [id_field, *fields], progress, True)
        codes, known = station_codes(table.column(id_field))
        row_of = {known[code]: row for row, code in enumerate(codes.tolist()) if code >= 0}
        return table, np.array([row_of[station] for station in ids])


@dataclass(frozen=True)
class Weather:
    """A table with a row for each site and hour, whose ids and times are named as the
    measurements' are.

    Parameters
    ----------
    table
        It has a field for each variable, or "pollutant" and "value" as the importer writes them.
    stations
        Places the rows by id, where they have no coordinates of their own.
    fields
        By default, those named like temperature, humidity, wind speed and pressure.

    Examples
    --------
    >>> weather = airshed.Weather("city/weather.csv", "city/city.gpkg|layername=weather_stations")
    """

    table: LayerLike
    stations: LayerLike | None = None
    fields: Sequence[str] = ()

    def read(self, like: Measurements, progress: Progress) -> dict[str, Network]:
        """Each variable by its name, without impossible readings."""
        source = open_layer(self.table)
        known = [name for name in source.field_names if variable_named(name) in _USUAL_WEATHER]
        fields = list(self.fields) or known or list(filter(source.has_field, ["value"]))
        if not fields:
            raise AirshedError(
                f"No field of “{source.name}” is named like temperature, humidity, wind speed or "
                f"pressure. Choose WEATHER_FIELDS from: {listed(source.field_names, 30)}."
            )
        chosen = {"station": like.station_field, "time": like.time_field}
        keys = [name if source.has_field(name) else usual for usual, name in chosen.items()]
        placing = "WEATHER_STATIONS"
        rows = read_rows(
            source, [*keys, *fields], self.stations, like.station_field, placing, progress
        )
        table = rows.table
        parts = {field: (table, field, "") for field in fields}
        if [field.lower() for field in fields] == ["value"] and source.fields_for("variable"):
            names = table.texts(source.fields_for("variable")[0])
            parts = {}
            for name in sorted(set(names)):
                own = replace(table, table=table.table[names == name])
                parts[name] = (own, fields[0], quantity_of(own, "").unit)
        networks = {}
        for name, (own, field, unit) in parts.items():
            # Few sites measure every variable, so empty cells are nothing to warn of.
            measured = np.isfinite(own.numbers(field))
            if not measured.any():
                progress.warn(f"The weather has no values of {name}.")
                continue
            own = replace(own, table=own.table[measured])
            network = replace(rows, table=own).network(field, Quantity(name, unit), progress)
            network = _only_placed(network, source.name, placing)
            networks[name] = replace(network, record=screen_weather(network.record, progress))
        return networks


def station_places(
    stations: LayerLike | None, id_field: str, progress: Progress, parameter: str = "STATIONS"
) -> StationPlaces | None:
    """From the layer that places stations by id, if there is one."""
    if stations is None:
        return None
    source = open_layer(stations)
    _, places = _with_places(source, [_id_field(source, id_field, progress)], progress, True)
    if places is None:
        raise AirshedError(
            f"{parameter} needs points, or fields of longitude and latitude. “{source.name}” has "
            "neither."
        )
    return places


@dataclass(frozen=True)
class _Rows:
    table: Features  # its first two columns are the station and the time
    places: StationPlaces | None
    placed_by: str

    def network(self, value: str, quantity: Quantity, progress: Progress) -> Network:
        station, time = (self.table.table.iloc[:, column] for column in (0, 1))
        rows = {"station": station, "time": time, "value": self.table.column(value)}
        progress.check()
        record = read_record(pd.DataFrame(rows, copy=False), quantity, progress)
        return Network.placed(record, self.places, f"“{self.placed_by}”", progress)


def _id_field(source: Layer, field: str, progress: Progress) -> str:
    if not source.has_field(field):
        named = [name for role in ("station", "place") for name in source.fields_for(role)]
        field = named[0] if named else find_field(field, source.field_names, source.name)
        progress.info(f"The ids of “{source.name}” are taken from its field “{field}”.")
    return field


def read_rows(
    source: Layer,
    fields: list[str],
    stations: LayerLike | None,
    id_field: str,
    placing: str,
    progress: Progress,
) -> _Rows:
    """``fields`` start with the station and the time."""
    fields = [*fields, *describing_fields(source.field_names)]
    if len({field.lower() for field in fields[:3]}) < 3:
        raise AirshedError("The station, the time and the value must be three different fields.")
    try:
        for field in fields:
            find_field(field, source.field_names, source.name)
    except AirshedError as error:
        advice = "Choose the field, or read an agency's file with “Import measurements” first."
        raise AirshedError(f"{error} {advice}") from None
    given = station_places(stations, id_field, progress, placing)
    table, own = _with_places(source, fields, progress, given is None)
    progress.update(0.1)
    return _Rows(table, given or own, (source if stations is None else open_layer(stations)).name)


def _with_places(
    source: Layer, fields: Sequence[str], progress: Progress, wants_places: bool
) -> tuple[Features, StationPlaces | None]:
    """The fields, and the places of the ids in the first of them. A time may come second."""
    if wants_places and source.is_placed:
        layer, xy = source.points(fields, progress)
    else:
        layer, xy = source.read(fields, progress, geometry=False), None
    if not len(layer):
        raise AirshedError(f"“{source.name}” has no features.")
    if xy is None:
        return layer, None
    progress.check()
    station, ids = station_codes(layer.column(fields[0]))
    progress.check()
    places = StationPlaces.from_rows(ids, station, xy, layer.crs, progress)
    return layer, places if len(places.ids) else None


def _only_placed(network: Network, name: str, placing: str) -> Network:
    if not network.crs:
        raise AirshedError(
            f"“{name}” is a plain table. Give {placing}: points with the same station ids."
        )
    return network if network.is_placed.all() else network.take(np.flatnonzero(network.is_placed))
