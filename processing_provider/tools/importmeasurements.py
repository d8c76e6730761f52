from ...algorithms.measurements.importer.agencies import AGENCIES
from ...algorithms.measurements.importer.settings import DATE_ORDERS, LAYOUTS, STAMPS
from ..dialogs import parameters as p
from ..dialogs import stations
from ..run import Run
from ..tool import Tool

_COLUMNS = {
    "STATION_COLUMN": ("Station column", "The station's id."),
    "TIME_COLUMNS": (
        "Time columns",
        "A date and an hour, a start and an end, or year to hour, with commas between.",
    ),
    "VALUE_COLUMN": ("Value column", "The values to import."),
    "POLLUTANT_COLUMN": ("Pollutant column", "Says which variable each row holds."),
    "FLAG_COLUMN": ("Flag column", "Says whether each row is valid."),
}


class ImportMeasurementsTool(Tool):
    """Reads the files that an air-quality agency exports into one layer of measurements.

    It takes CSV, Parquet, XLSX and XLS, also gzipped or zipped, with a row per reading, or a column
    per station, hour or month. Columns are found by their usual names, and many agencies are
    recognised. Weather is imported in the same way, one variable at a time.

    Each time becomes the start of its hour on the local clock, and shorter readings are averaged
    to hours. Flagged values, missing-value codes, duplicates and daily or running means are left
    out. The unit is kept, and units are never mixed.

    Files with no hourly value, such as diffusion tubes or daily means, give samples: a row for
    each, with its start and end.

    Read the report: it says how the times were understood, and accounts for every row and column.
    """

    title = "Import measurements"
    section = "monitoring"
    keywords = "csv, excel, agency, download, parquet, openaq, eea, epa, weather, diffusion tubes"

    def definitions(self) -> list[p.Definition]:
        return [
            p.layers(
                "FILES",
                "Files",
                "CSV, Parquet, GZ, ZIP, XLSX or XLS, as downloaded. One may list the stations.",
                "file",
            ),
            p.text(
                "POLLUTANT",
                "Pollutant",
                "Such as NO2, PM2.5, ozone or temperature. Left empty, it is the only one in the "
                "files, or else you get a list of them.",
            ),
            p.text(
                "TIME_ZONE",
                "The city's time zone",
                "Such as Europe/Madrid. Times in UTC or with an offset are moved to this clock, "
                "and others are taken to be on it. Left empty, it is the agency's where that is "
                "known, or else times stay as they are written.",
            ),
            stations.places("STATIONS", "Stations", "the measurements"),
            p.field(
                "STATION_FIELD", "Station id field", "Compared as text.", "STATIONS", "station"
            ),
            *p.advanced(*_reading(), *_columns()),
            p.layer_output(
                "OUTPUT",
                "Measurements",
                "A row per station and hour, or per sample with its start and end.",
            ),
            p.report_output("How the files were read, every row, capture, curves and odd values."),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.importing import import_measurements

        imported = import_measurements(**run.given)
        run.outputs.write_layer("OUTPUT", imported)
        run.write_report(imported)


def _reading() -> list[p.Definition]:
    layouts = "; ".join(f"{name}: {meaning}" for name, meaning in LAYOUTS.items())
    return [
        p.choice(
            "FORMAT",
            "Format",
            f"auto recognises it. Otherwise a layout ({layouts}) or an agency.",
            ("auto", *LAYOUTS, *AGENCIES),
        ),
        p.choice(
            "STAMPS",
            "A time marks its hour's or sample's",
            "auto goes by the agency, the column's name, the title rows and hours that count to "
            "24. Where nothing tells, it is the start.",
            STAMPS,
        ),
        p.text(
            "FILE_ZONE",
            "The files' clock",
            "For times with no offset that are not on the city's clock: UTC, or +01:00 for "
            "standard time all year.",
        ),
        p.crs(
            "FILE_CRS",
            "The files' CRS",
            "Of x and y columns, or eastings and northings. Longitude and latitude need none.",
        ),
        p.choice(
            "DATE_ORDER",
            "Order of day and month",
            "For dates such as 01/02/2024. auto lets the whole column settle it.",
            DATE_ORDERS,
        ),
        p.text("ENCODING", "Encoding", "Of text files: such as cp1252, utf-16 or big5.", "utf-8"),
        p.text(
            "UNIT",
            "Unit",
            "Supplies a missing unit, or picks one of several. mg/m³ and µg/m³ are converted to "
            "each other, as are ppm and ppb, but ppb never becomes µg/m³.",
        ),
        p.text("VALID_FLAGS", "Valid flags", "The flags of good readings, with commas between."),
        p.text(
            "MISSING_CODES",
            "More missing-value codes",
            "With commas between. 9999, and −99 and below, are always missing.",
        ),
        p.text("STATION_ID", "Station id", "For files that name none. Else it is the file's name."),
        p.text(
            "PERIOD",
            "Period of undated samples",
            "The year of columns of months, or a campaign's first and last day, as 2023-02-16 to "
            "2023-03-15.",
        ),
        p.number(
            "SAMPLE_DAYS",
            "Days that a sample lasts",
            "For samples with only one date. Left empty, the spacing of the dates settles it.",
            maximum=3660,
        ),
    ]


def _columns() -> list[p.Definition]:
    return [
        p.text(name, label, f"{help} By name, or by number from 1. Left empty, it is found.")
        for name, (label, help) in _COLUMNS.items()
    ]
