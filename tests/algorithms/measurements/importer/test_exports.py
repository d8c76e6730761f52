"""Exports that are easy to misread. The layouts are real, and the names and values are made up."""

import gzip
import io
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from imports import import_paths, import_text, rows_of

from airshed.algorithms.errors import AirshedError
from airshed.algorithms.progress import Progress
from airshed.algorithms.tables import sheets

FILES = Path(__file__).parent / "files"
ALFA, GIOS = "XxAlfaPolna", ["XxAlfaPolna", "XxBetaLesna"]


@pytest.mark.parametrize(
    ("name", "pollutant", "stations", "count", "total", "unit"),
    [
        ("station_code_like_a_variable.csv", "NO2", ["AAA", "BP_SUD", "CCC"], 72, 3300, "µg/m³"),
        ("xlsx_builtin_date_format.xlsx", "SO2", ["Ornek - Merkez"], 48, 1368, "µg/m³"),
        ("xlsx_builtin_date_format.xlsx", "PM10", ["Ornek - Merkez"], 48, 3048, "µg/m³"),
        ("gios_old.csv", "PM2.5", GIOS, 48, 2040, "µg/m³"),
        ("gios_new.csv", "PM2.5", GIOS, 48, 3192, "µg/m³"),
        ("gios_drifting_seconds.csv", "PM2.5", GIOS, 48, 2040, "µg/m³"),
        ("headerless_pipes.dat", "NO2", ["000099001", "000099002"], 4, 56, "ppb"),
        ("date_only_on_first_row.csv", "NO2", ["Alder", "Birch"], 144, 5544, ""),
        ("unit_in_the_cell.csv", "NO2", ["Alder", "Birch"], 8, 292, "µg/m³"),
        ("header_spaces_body_tabs.txt", "PM2.5", ["header_spaces_body_tabs"], 24, 528, ""),
        ("sparse_hourly.csv", "NO2", ["Alder"], 51, 1191, ""),
        ("value_column_taken_as_station_O3.csv", "O3", ["Morro Alto"], 24, 996, ""),
        ("two_sites_merged_O3.csv", "O3", ["Morro Alto", "Vale Fundo"], 48, 3432, ""),
        ("compass_wind.csv", "wind direction", ["Alder"], 4, 337.5, "°"),
        ("eea_parquet.zip", "NO2", ["XX/SP_0001_8_8", "XX/SP_0002_8_8"], 46, 1926, "µg/m³"),
        ("ukair_without_titles.csv", "NO2", ["ukair_without_titles"], 23, 736, "µg/m³"),
    ],
)
def test_totals(name, pollutant, stations, count, total, unit):
    progress = Progress()
    imported = import_paths(FILES / name, pollutant=pollutant, progress=progress)
    rows = rows_of(imported)
    assert imported.values.stations.tolist() == stations
    assert (len(rows), sum(row[2] for row in rows)) == (count, total)
    assert imported.values.quantity.unit == unit
    assert not [note for note in progress.notes if not re.search("no unit|UTC|STAMPS", note)]


@pytest.mark.parametrize(
    ("name", "pollutant", "row"),
    [
        ("gios_old.csv", "PM2.5", (ALFA, "2022-02-14T00:00:00+01:00", 11)),
        ("gios_new.csv", "PM2.5", (ALFA, "2022-02-15T00:00:00+01:00", 35)),
        ("gios_drifting_seconds.csv", "PM2.5", (ALFA, "2022-02-14T00:00:00+01:00", 11)),
        ("gios_drifting_seconds.csv", "PM2.5", (ALFA, "2022-02-14T01:00:00+01:00", 12)),
        ("gios_drifting_seconds.csv", "PM2.5", (ALFA, "2022-02-14T23:00:00+01:00", 34)),
        ("headerless_pipes.dat", "NO2", ("000099001", "2022-02-14T12:00:00+00:00", 13)),
        ("date_only_on_first_row.csv", "NO2", ("Alder", "2022-02-14T01:00:00", 12)),
        ("unit_in_the_cell.csv", "NO2", ("Alder", "2022-02-14T00:00:00", 20)),
        ("compass_wind.csv", "wind direction", ("Alder", "2022-02-14T01:00:00", 22.5)),
        ("eea_parquet.zip", "NO2", ("XX/SP_0001_8_8", "2022-07-04T00:00:00+01:00", 10)),
        (
            "ukair_without_titles.csv",
            "NO2",
            ("ukair_without_titles", "2022-02-14T00:00:00+00:00", 21),
        ),
    ],
)
def test_times(name, pollutant, row):
    assert row in rows_of(import_paths(FILES / name, pollutant=pollutant))


def test_pairs_of_value_and_flag_with_no_header():
    path = FILES / "headerless_hour_pairs.txt"
    with pytest.raises(AirshedError, match="no header.*FORMAT to hours"):
        import_paths(path, pollutant="NO2")
    rows = rows_of(import_paths(path, pollutant="NO2", format="hours"))
    assert (len(rows), sum(row[2] for row in rows)) == (69, 2268)
    assert rows[0][1:] == ("2022-02-14T00:00:00", 20)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (
            "A;2022-02-14 08:00;NO2;1;k\nA;2022-02-14 08:00;O3;9;k\nA;2022-02-14 09:00;NO2;9;z\n",
            {"time_columns": ("2",), "station_column": "1", "pollutant_column": "3"}
            | {"value_column": "4", "flag_column": "5", "valid_flags": ("k",)},
        ),
        ("2022 2 14 8 1\n", {"time_columns": (*"1234",), "value_column": "5", "station_id": "A"}),
        (
            "A,20220214,800,1\n",
            {"time_columns": (*"23",), "value_column": "4", "station_column": "1"},
        ),
        ("site,r,k,n,g,NO2\nA,2022,2,14,8,1\n", {"time_columns": (*"rkng",)}),
        ("site,r,k,n,g,NO2\nA,2022,2,14,8,1\n", {"time_columns": (*"2345",)}),
        ("site,kedy,NO2\nA,1644825600,1\n", {"time_columns": ("kedy",)}),
        ("site,time,NO2 a,NO2 b\nA,2022-02-14 08:00,1,9\n", {"value_column": "NO2 a"}),
        ("time,A,\n,NO2 a,NO2 b\n2022-02-14 08:00,1,9\n", {"value_column": "NO2 a"}),
        ("site,time,x1,x2\nA,2022-02-14 08:00,9,1\n", {"value_column": "x2"}),
    ],
)
def test_what_a_refusal_advises_works(tmp_path, text, settings):
    with pytest.raises(AirshedError, match=next(iter(settings)).upper()):
        import_text(tmp_path, text, pollutant="NO2")
    ((station, time, value),) = rows_of(import_text(tmp_path, text, pollutant="NO2", **settings))
    assert (station, time[:16], value) == ("A", "2022-02-14T08:00", 1)


@pytest.mark.parametrize("path", sorted(FILES.glob("*.csv")), ids=lambda path: path.stem)
def test_every_row_and_column_is_accounted_for(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    pollutant = "wd" if "wind" in path.name else "PM2.5" if "gios" in path.name else "NO2"
    imported = import_paths(path, pollutant="O3" if "O3" in path.name else pollutant)
    assert sum(imported.account.rows.values()) == len(lines)
    (table,) = imported.tables
    assert sum(map(len, table.columns.values())) == lines[-1].count(",") + 1


def test_columns_that_were_not_imported_are_named():
    (table,) = import_paths(FILES / "xlsx_builtin_date_format.xlsx", pollutant="PM10").tables
    assert table.columns["values"] == ["Ornek - Merkez: PM10 ( µg/m³ )"]
    assert table.columns["other values"] == ["PM10 Debi ( m³/saat )", "SO2 ( µg/m³ )"]


def test_the_row_of_labels_that_matches_the_stations_is_used():
    path = FILES / "station_code_like_a_variable.csv"
    found = import_paths(path, known_stations=frozenset(["Rocade Sud"])).values.stations
    assert found.tolist() == ["Place Alpha", "Rocade Sud", "Rue Gamma"]


def test_parquet_by_itself(tmp_path):
    with zipfile.ZipFile(FILES / "eea_parquet.zip") as archive:
        path = archive.extract(archive.namelist()[0], tmp_path)
    assert len(rows_of(import_paths(path))) == 23
    Path(path).write_bytes(b"PAR1 and no more")
    with pytest.raises(AirshedError, match="as Parquet"):
        import_paths(path)


def test_typed_parquet_columns_keep_their_digits_and_zone(tmp_path):
    times = pd.to_datetime(["2022-07-04 08:00", "2022-07-04 09:00"]).tz_localize("Europe/Oslo")
    table = pd.DataFrame({"site": pd.array([7, None]), "time": times, "NO2": [10.1, 3]})
    table.astype({"NO2": "float32"}).to_parquet(tmp_path / "a.parquet")
    assert rows_of(import_paths(tmp_path / "a.parquet")) == [
        ("7", "2022-07-04T08:00:00+02:00", 10.1)
    ]


def test_openaqs_zip_of_gzipped_days(tmp_path):
    header = "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for day in (1, 2):
            row = f"71,5,Bay-71,2023-01-0{day}T09:00:00+07:00,21,105,pm25,µg/m³,{day}\n"
            archive.writestr(
                f"year=2023/location-71-{day}.csv.gz", gzip.compress((header + row).encode())
            )
    assert rows_of(import_paths(tmp_path / "a.zip")) == [
        ("71", f"2023-01-0{day}T08:00:00+07:00", day) for day in (1, 2)
    ]


def test_an_archive_packed_over_and_over_is_refused(tmp_path):
    content = b"time,A\n2024-01-01 01:00,1\n"
    for name in ("a.csv", "b.zip", "c.zip", "d.zip"):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(name, content)
        content = packed.getvalue()
    (tmp_path / "e.zip").write_bytes(content)
    with pytest.raises(AirshedError, match="Unpack it"):
        import_paths(tmp_path / "e.zip")


TCEQ = "State Cd,County Cd,Site ID,Parameter Cd,POC,Dur Cd,Unit Cd,Meth Cd,Date,Time,Value\n"


@pytest.mark.parametrize(
    ("text", "settings", "row", "unit"),
    [
        (
            TCEQ + "48,201,24,88502,01,1,105,1,20200715,08:00,1\n"
            "48,201,24,88101,01,7,105,1,20200715,00:00,9\n",
            {"time_zone": "America/Chicago"},
            ("482010024", "2020-07-15T09:00:00-05:00", 1),
            "µg/m³",
        ),
        (
            TCEQ + "48,141,37,42602,01,1,008,1,20200715,08:00,1\n",
            {},
            ("481410037", "2020-07-15T08:00:00-07:00", 1),
            "ppb",
        ),
        (
            "site,time,parameter,value\n"
            "A,2020-07-15 08:00,Acceptable PM2.5 AQI & Speciation Mass,1\n",
            {"pollutant": "PM2.5"},
            ("A", "2020-07-15T08:00:00", 1),
            "",
        ),
        (
            "Kod stacji,XxA,XxB\nWskaźnik,NO2,NO2\n"
            "2020-07-15 07:59:59.99,1,\n2020-07-15 08:59:58,,\n",
            {},
            ("XxA", "2020-07-15T08:00:00+02:00", 1),
            "µg/m³",
        ),
        (
            "DATE_PST,STATION,EMS_ID,LATITUDE,LONGITUDE,PM25,O3,PM25_24,DATE_LOCAL,DATE\n"
            "2020-07-15 09:00,Bay,E1,49,-122,1,9,9,2020-07-15 10:00,"
            "Wednesday 15 July 2020 10AM (PDT)\n",
            {"pollutant": "PM2.5"},
            ("Bay", "2020-07-15T08:00:00-08:00", 1),
            "µg/m³",
        ),
        (
            "From Date,To Date,NO2\n01-02-2015 08:00,01-02-2015 09:00,1\n",
            {},
            ("data", "2015-02-01T08:00:00+05:30", 1),
            "µg/m³",
        ),
    ],
)
def test_agencies_by_their_columns(tmp_path, text, settings, row, unit):
    imported = import_text(tmp_path, text, **settings)
    assert (rows_of(imported), imported.values.quantity.unit) == ([row], unit)


@pytest.mark.parametrize(
    ("points", "bearings"),
    [("O SO W", [90, 135, 270]), ("O SO E", [270, 225, 90]), ("North-East ZW n", [45, 225, 0])],
)
def test_compass_points_in_other_languages(tmp_path, points, bearings):
    lines = [f"A,2022-02-14 0{hour}:00,{point}\n" for hour, point in enumerate(points.split())]
    rows = rows_of(import_text(tmp_path, "site,time,wd\n" + "".join(lines)))
    assert [row[2] for row in rows] == bearings


def test_files_read_as_one_keep_their_own_station_and_hours(tmp_path):
    for name, hours in (("North", (23, 24)), ("South", (0, 1))):
        rows = "".join(f"2022-02-14,{hour},{hour}\n" for hour in hours)
        (tmp_path / f"{name}.csv").write_text("date,hour,NO2\n" + rows)
    rows = rows_of(import_paths(*sorted(tmp_path.glob("*.csv"))))
    assert [(station, time[11:13], value) for station, time, value in rows] == [
        ("North", "22", 23),
        ("North", "23", 24),
        ("South", "00", 0),
        ("South", "01", 1),
    ]


def test_the_size_of_the_blocks_changes_nothing(tmp_path, monkeypatch):
    times = pd.date_range("2022-01-01", periods=300, freq="60min")
    lines = [f'A,{time},{20 + n % 17 + n / 1000:.3f}5,"two\nlines"' for n, time in enumerate(times)]
    for row, value in ((100, ""), (150, "No data"), (200, "<4"), (250, "1,,,7")):
        lines[row] = f"A,{times[row]},{value}"
    lines[50] += "\n"
    lines[60] = lines[60].replace("A,", " A ,")
    text = "\n".join(["site,time,NO2,remark", *lines])
    whole = import_text(tmp_path, text)
    assert len(rows_of(whole)) == 297
    monkeypatch.setattr(sheets, "_MOST_DECIMALS_AS_TEXT", 10)
    for size in (700, 811, 1500):
        monkeypatch.setattr(sheets, "_CHARACTERS_AT_ONCE", size)
        in_blocks = import_text(tmp_path, text)
        assert (rows_of(in_blocks), in_blocks.account) == (rows_of(whole), whole.account)


@pytest.mark.parametrize("row", [10, 290])
def test_a_quote_that_is_never_closed_swallows_no_rows(tmp_path, monkeypatch, row):
    monkeypatch.setattr(sheets, "_CHARACTERS_AT_ONCE", 2000)
    times = pd.date_range("2022-01-01", periods=300, freq="60min")
    lines = [f"A,{time},{20 + n % 17},fine" for n, time in enumerate(times)]
    lines[row] = lines[row].replace("fine", '"fine')
    with pytest.raises(AirshedError, match="no well-formed CSV"):
        import_text(tmp_path, "\n".join(["site,time,NO2,remark", *lines]))
