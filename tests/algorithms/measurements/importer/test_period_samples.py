"""Tubes, campaigns and daily means. The small tables are made up."""

import datetime

import pandas as pd
import pytest
from gis import read_table
from imports import import_paths, import_text, rows_of, samples_of

from airshed.algorithms.errors import AirshedError

JANUARY, FEBRUARY = ("2023-01-01", "2023-02-01"), ("2023-02-01", "2023-03-01")
MONTHS = [(*JANUARY, 1), (*FEBRUARY, 2)]
DAYS = [("2023-01-15", "2023-01-16", 1), ("2023-01-16", "2023-01-17", 2)]

# name: (text, settings, station A's start, end and value)
CASES = {
    "an end date includes its day": (
        "site,start,end,NO2\nA,2023-01-01,2023-01-31,1\nA,2023-02-01,2023-02-28,2\n",
        {},
        MONTHS,
    ),
    "the day of a change is the new tube's": (
        "Tube ID,Date On,Date Off,Result\nA,01/01/2023,01/02/2023,1\nA,01/02/2023,28/02/2023,2\n",
        {},
        MONTHS,
    ),
    "times on and off, and one tube that was lost": (
        "Site,Date on,Time on,Date off,Time off,NO2\nA,15/01/2023,09:30,15/02/2023,10:15,1\n"
        "B,15/01/2023,09:40,,,7\nC,15/01/2023,09:50,15/02/2023,10:35,\n",
        {},
        [("2023-01-15T09:30", "2023-02-15T10:15", 1)],
    ),
    "a start and an end that the user names": (
        "site,od,po,NO2\nA,2023-01-01,2023-01-31,1\n",
        {"time_columns": ("od", "po")},
        MONTHS[:1],
    ),
    "filters that are changed each day": (
        "site,from,to,NO2\nA,2023-01-15,2023-01-16,1\nA,2023-01-16,2023-01-17,2\n",
        {},
        DAYS,
    ),
    "a filter that stops at 23:59": (
        "site,start,end,NO2\nA,2023-01-15 00:00,2023-01-15 23:59,1\n",
        {},
        DAYS[:1],
    ),
    "hours in UTC": (
        "site,start,end,NO2\nA,2023-01-15T08:00Z,2023-01-15T14:00Z,1\n",
        {"time_zone": "Europe/Madrid"},
        [("2023-01-15T09:00", "2023-01-15T15:00", 1)],
    ),
    "bare dates": ("site,date,NO2\nA,2023-01-15,1\nA,2023-01-16,2\n", {}, DAYS),
    "daily means at noon": (
        "site,time,NO2\n" + "".join(f"A,2023-01-{n + 14} 12:00,{n}\n" for n in (1, 2, 3)),
        {},
        [*DAYS, ("2023-01-17", "2023-01-18", 3)],
    ),
    "one day in six": (
        "site,date,NO2\n" + "".join(f"A,2023-01-{day},1\n" for day in (10, 16, 22)),
        {},
        [(f"2023-01-{day}", f"2023-01-{day + 1}", 1) for day in (10, 16, 22)],
    ),
    "a stated duration": (
        "site,time,duration,NO2\nA,2023-01-15 00:00,24 HOUR,1\n",
        {},
        DAYS[:1],
    ),
    "GIOŚ's days": (
        "Kod stacji,A,B\nWskaźnik,NO2,NO2\nCzas uśredniania,24g,24g\n"
        "2023-01-15 00:00,1,\n2023-01-16 00:00,2,\n",
        {},
        DAYS,
    ),
    "OpenAQ stamps a day's end": (
        "location_id,sensors_id,datetime,parameter,value\n"
        "A,1,2023-01-16T00:00:00+01:00,no2,1\nA,1,2023-01-17T00:00:00+01:00,no2,2\n",
        {},
        DAYS,
    ),
    "a date in the middle": (
        "site,date,NO2\nA,2023-01-15,1\n",
        {"sample_days": 14, "stamps": "middle"},
        [("2023-01-08T12:00", "2023-01-22T12:00", 1)],
    ),
    "firsts of months": ("site,date,NO2\nA,2023-01-01,1\nA,2023-02-01,2\n", {}, MONTHS),
    "a year and a month": ("site,year,month,NO2\nA,2023,January,1\nA,2023,2,2\n", {}, MONTHS),
    "a month with its year": ("Month,A,B\nJan-23,1,\n2023-02,2,\n", {}, MONTHS),
    "a year": ("site,year,NO2\nA,2023,1\n", {}, [("2023-01-01", "2024-01-01", 1)]),
    "a campaign": ("site,NO2\nA,1\n", {"period": "2023-01-01 to 2023-01-31"}, MONTHS[:1]),
    "months, with the year in a column": (
        "Site ID,Year,Jan,Feb,Mar,Annual mean,Bias adjusted\nA,2023,1,2,missing,9,9\n",
        {},
        MONTHS,
    ),
    "months, with the year in the header": (
        "Tube,Jan-23,Feb-23,Mar-23,Mean 2023,2022\nA,1,2,-,9,9\nAverage,1,2,-,9,9\n",
        {},
        MONTHS,
    ),
    "months, with the year in the title": (
        "NO2 diffusion tubes 2023 (µg/m3)\n\nSite,Installed,January,February,March\n"
        "A,,1,2,\nB,2019-05-01,,,\n",
        {},
        MONTHS,
    ),
    "months under merged cells": (
        "DT ID,X OS Grid Ref (Easting),Y OS Grid Ref (Northing),NO2 2023,,,Annual Mean: Raw Data\n"
        ",,,Jan,Feb,Mar,\nA,416000,433000,1,2,,9\n",
        {},
        MONTHS,
    ),
    "months with no year": ("Estación;Enero;Febrero;Marzo\nA;1;2;\n", {"period": "2023"}, MONTHS),
    "raw months beside adjusted ones": (
        "site,year,Jan,Feb,Mar,Jan adjusted,Feb adjusted,Mar adjusted\nA,2023,1,2,,9,9,9\n",
        {},
        MONTHS,
    ),
    "a year of months that runs into the next": (
        "site,year,Nov,Dec,Jan,Feb\nA,2022,,,1,2\n",
        {},
        MONTHS,
    ),
    "months out of order": ("site,year,Mar,Feb,Jan\nA,2023,,2,1\n", {}, MONTHS),
    "a table for each year": (
        "2022\nsite,Jan,Feb,Mar\nA,,,5\n\n2023\nsite,Jan,Feb,Mar\nA,1,2,\n",
        {},
        [("2022-03-01", "2022-04-01", 5), *MONTHS],
    ),
    "a column per year": (
        "site,2021,2022,2023\nA,,,1\n",
        {},
        [("2023-01-01", "2024-01-01", 1)],
    ),
    "a column per day": (
        "ESTACION;ANO;MES;D15;V15;D16;V16;D17;V17;D30;V30\nA;2023;1;1;V;2;V;9;N;0;N\n"
        "A;2023;2;0;N;0;N;0;N;9;V\n",
        {},
        DAYS,
    ),
    "months by number": (
        "site,year," + ",".join(map(str, range(1, 13))) + "\nA,2023,1,2" + "," * 10,
        {},
        MONTHS,
    ),
    "a row per month, with the year in the title": (
        "Tubes 2023\nMonth,A,B\nJan,1,\nFeb,2,\nMean,9,\n",
        {},
        MONTHS,
    ),
    "a year that only another column's name gives": (
        "Site,Capture 2023 %,Jan,Feb,Mar\nA,92,1,2,\n",
        {},
        MONTHS,
    ),
    "both dates in one cell": ("site,period,NO2\nA,1/1/2023 - 31/1/2023,1\n", {}, MONTHS[:1]),
    "hours of sampling are no time of day": (
        "site,date,Exposure time (h),NO2\nA,2023-01-15,23,1\nA,2023-01-16,24,2\n",
        {},
        DAYS,
    ),
    "days that were made of hours": (
        "site,Sample Duration,Date Local,Arithmetic Mean,1st Max Hour\n"
        "A,1 HOUR,2023-01-15,1,7\nA,24 HOUR,2023-01-16,2,0\n",
        {},
        DAYS,
    ),
    "replicates stay, copies and codes go": (
        "site,year,month,NO2\nA,2023,1,1\nA,2023,1,2\nA,2023,1,2\nA,2023,2,-999\n",
        {},
        [(*JANUARY, 1), (*JANUARY, 2)],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_layouts(tmp_path, name):
    text, settings, expected = CASES[name]
    imported = import_text(tmp_path, text, pollutant="NO2", **settings)
    found = [
        tuple(str(x).removesuffix("T00:00") for x in row[:3]) + row[3:]
        for row in samples_of(imported)
    ]
    assert found == [("A", *row) for row in expected]
    assert sum(imported.account.rows.values()) == len(text.splitlines())
    assert imported.account.kept == len(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Site,1/1/2023 - 1/2/2023,1/2/2023 - 28/2/2023,1/3/2023 - 5/4/2023\nA,1,2,\nB,,,\n",
        ",Jan,Feb,Mar\nDate on,1/1/2023,1/2/2023,1/3/2023\nDate off,1/2/2023,28/2/2023,5/4/2023\n"
        "A,1,2,\n",
    ],
)
def test_dates_along_the_top(tmp_path, text):
    found = samples_of(import_text(tmp_path, text, pollutant="NO2"))
    assert found == [("A", f"{start}T00:00", f"{end}T00:00", n) for start, end, n in MONTHS]


def test_a_workbook_whose_months_are_dates(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    workbook = openpyxl.Workbook()
    workbook.active.append(["Site", *(datetime.date(2023, month, 1) for month in (1, 2, 3))])
    workbook.active.append(["A", 1, 2, None])
    workbook.save(tmp_path / "a.xlsx")
    assert samples_of(import_paths(tmp_path / "a.xlsx"))[1] == (
        "A",
        "2023-02-01T00:00",
        "2023-03-01T00:00",
        2,
    )


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        ("site,Jan,Feb,Mar\nA,1,2,3\n", "PERIOD"),
        ("site,NO2\nA,1\n", "PERIOD"),
        (
            "site,date,ura,NO2\n" + "".join(f"A,2023-01-15,{n},{n}\n" for n in range(24)),
            "TIME_COLUMNS",
        ),
    ],
)
def test_what_is_not_dated_names_the_setting(tmp_path, text, setting):
    with pytest.raises(AirshedError, match=setting):
        import_text(tmp_path, text, pollutant="NO2")


def test_tubes_with_places_and_no_ids_are_numbered(tmp_path):
    text = "lon,lat,NO2\n2.151,41.4,1\n2.152,41.4,2\n2.151,41.4,3\n"
    imported = import_text(tmp_path, text, period="2023")
    assert [row[::3] for row in samples_of(imported)] == [
        ("data 1", 1),
        ("data 1", 3),
        ("data 2", 2),
    ]
    assert imported.places.of(["data 2"]).tolist() == [[2.152, 41.4]]


def test_days_stay_out_of_the_hours(tmp_path):
    (tmp_path / "days.csv").write_text("site,date,NO2\nB,2023-01-15,9\n")
    (tmp_path / "hours.csv").write_text("site,time,NO2\nA,2023-01-15 08:00,1\nA,2023-01-16,9\n")
    imported = import_paths(*tmp_path.glob("*.csv"))
    assert rows_of(imported) == [("A", "2023-01-15T08:00:00", 1)]
    assert imported.account.dropped == {"a daily or running mean": 2}


def test_means_of_a_day_that_come_every_hour_are_no_samples(tmp_path):
    rows = "".join(f"A,2023-01-15 0{hour}:00,1\n" for hour in range(5))
    with pytest.raises(AirshedError, match="running mean"):
        import_text(tmp_path, "site,time,PM10 24h\n" + rows)


def test_bradfords_tubes(run, shared_data, tmp_path):
    folder = shared_data / "bradford"
    result = run(
        "importmeasurements",
        FILES=[folder / "tubes_monthly.csv"],
        STATIONS=folder / "stations.csv",
        UNIT="ug/m3",
        OUTPUT=tmp_path / "tubes.gpkg",
        REPORT=tmp_path / "tubes.html",
    )
    found = read_table(result["OUTPUT"])
    assert list(found) == ["station", "start", "end", "value", "pollutant", "unit"]
    assert found.iloc[0].tolist()[1:] == [
        "2022-01-05T00:00:00",
        "2022-02-02T00:00:00",
        31.7,
        "NO2",
        "µg/m³",
    ]
    given = pd.read_csv(folder / "tubes_monthly.csv").dropna().drop_duplicates()
    assert (len(found), found["value"].sum()) == (len(given), pytest.approx(given["no2"].sum()))
    assert f"{len(given):,} samples" in (tmp_path / "tubes.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "column", "settings", "days"),
    [
        ("barcelona_xaire/daily.csv", "no2", {}, {1}),
        ("barcelona_xaire/tubes.csv", "no2", {"period": "2018-02-16 to 2018-03-15"}, {28}),
        ("bradford/tubes.csv", "no2", {}, {365, 366}),
        ("mesa_la/two_week_means.csv", "nox", {}, {14}),
    ],
)
def test_real_samples(shared_data, name, column, settings, days):
    given = pd.read_csv(shared_data / name)[column].dropna()
    found = import_paths(shared_data / name, pollutant=column, **settings).values
    assert sorted(found.value) == pytest.approx(sorted(given))
    assert set(pd.to_timedelta(found.end - found.start).days) == days


@pytest.mark.parametrize("months", ["Mai,Jui,Juil", "Mai,Juin,Jui", "Mai,Jui,Jui"])
def test_jui_is_june_or_july_by_its_place(tmp_path, months):
    imported = import_text(tmp_path, f"site,{months}\nA,5,6,7\nB,5,6,7\n", period="2023")
    assert {(int(start[5:7]), value) for _, start, _, value in samples_of(imported)} == {
        (month, month) for month in (5, 6, 7)
    }
