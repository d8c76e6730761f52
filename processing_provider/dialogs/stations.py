"""The parameters that give stations, their measurements and the weather."""

from __future__ import annotations

from . import parameters as p
from .parameters import Definition


def values(optional: bool = False) -> list[Definition]:
    help = "Points with one value each, as “Station values” gives."
    help += " Needed to choose the radius." if optional else ""
    return [
        p.vector("STATIONS", "Stations", help, "point", optional),
        p.field(
            "VALUE_FIELD",
            "Value field",
            "The concentration. On diurnal curves, choose “mean” or an hour.",
            "STATIONS",
            "value",
        ),
        *details(with_unit=not optional),
    ]


def curves() -> list[Definition]:
    help = "Points with a mean for each hour of the day, as “Diurnal curves” gives."
    return [
        p.vector("STATIONS", "Stations with diurnal curves", help, "point"),
        *p.advanced(hour_fields("Left empty, they are h00 to h23.")),
        *details(),
    ]


def samples() -> Definition:
    help = (
        "Points with “station”, “start”, “end” and “value”, as “Import measurements” gives: "
        "diffusion tubes, campaigns or daily filters. An end date with no time includes that day."
    )
    return p.vector("SAMPLES", "Samples over periods", help, "table", optional=True)


def hour_fields(when_empty: str) -> Definition:
    help = f"24 fields, from the mean over 00:00–01:00 to that over 23:00–24:00. {when_empty}"
    return p.field("HOUR_FIELDS", "Hour fields", help, "STATIONS", several=True)


def details(with_unit: bool = True) -> list[Definition]:
    help = "Names stations in messages and reports."
    ids = p.field("STATION_FIELD", "Station id field", help, "STATIONS", "station")
    return p.advanced(ids, *([unit()] if with_unit else []))


def unit() -> Definition:
    return p.text("UNIT", "Unit", "Used where the input has no “unit” field. None is ever assumed.")


def series() -> list[Definition]:
    return [
        p.vector(
            "MEASUREMENTS",
            "Measurements",
            "A row per station and hour, as “Import measurements” gives. Points or a plain table.",
            "table",
        ),
        p.field("VALUE_FIELD", "Value field", "The hourly mean.", "MEASUREMENTS", "value"),
        places("STATIONS", "Stations", "the measurements"),
        *p.advanced(
            p.field(
                "STATION_FIELD",
                "Station id field",
                "Ids are compared as text, so 007 is not 7.",
                "MEASUREMENTS",
                "station",
            ),
            p.field(
                "TIME_FIELD",
                "Time field",
                "The start of the hour on the local clock, such as 2024-03-31T08:00+02:00.",
                "MEASUREMENTS",
                "time",
            ),
            unit(),
        ),
    ]


def weather() -> list[Definition]:
    return [
        p.vector(
            "WEATHER",
            "Weather",
            "A row per site and hour, with the station and time fields of the measurements. "
            "Impossible readings are left out and counted.",
            "table",
            optional=True,
        ),
        places("WEATHER_STATIONS", "Weather stations", "the weather"),
        *p.advanced(
            p.field(
                "WEATHER_FIELDS",
                "Weather fields",
                "Left empty, they are those named like temperature, humidity, wind speed "
                "and pressure.",
                "WEATHER",
                several=True,
            )
        ),
    ]


def places(name: str, label: str, of: str) -> Definition:
    help = (
        f"Places {of} by station id: points, or a table with longitude and latitude. Not needed "
        "where the rows have coordinates of their own."
    )
    return p.vector(name, label, help, "table", optional=True)


def min_capture() -> Definition:
    help = "A station that measured less of the period's hours than this is left out, and named."
    return p.number("MIN_CAPTURE", "Least capture (%)", help, 75, maximum=100)
