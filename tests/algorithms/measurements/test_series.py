"""From rows of station, time and value to a Record."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airshed.algorithms.errors import AirshedError
from airshed.algorithms.measurements.series import read_record
from airshed.algorithms.measurements.stamps import clock_time, parse_stamps
from airshed.algorithms.measurements.weather import screen_weather
from airshed.algorithms.progress import Progress
from airshed.algorithms.quantity import Quantity


def read(rows, name=""):
    progress = Progress()
    table = pd.DataFrame(rows, columns=["station", "time", "value"])
    return read_record(table, Quantity(name), progress), " ".join(progress.notes)


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("2024-03-15T14:00", None),
        ("2024-03-15 14:00:00.000", None),
        ("2024-03-15T14", None),
        ("2024-03-15T14:00:00Z", 0),
        ("2024-03-15 14:00:00 +01:00", 60),
        ("2024-03-15T14:00:00+0530", 330),
        ("2024/03/15 14:00:00-05", -300),
        ("2024-03-15 14:00 UTC", 0),
        ("2024-03-15 14:00 GMT+8", 480),
        ("2024-03-15 14:00:00 CET", 60),
        ("'2024-03-15 14:00'", None),
        ("20240315T140000", None),
        ("2024031514", None),
        (202403151400, None),
        ("15/03/2024 14:00", None),
        ("3/15/24 2:00 PM", None),
        ("15.03.2024, 14.00 Uhr", None),
        ("15-Mar-24 14:00", None),
        ("15MAR2024:14:00:00", None),
        ("Fri, 15 Mar 2024 14:00:00 GMT", 0),
        ("March 15, 2024 2:00 p.m.", None),
        ("15 März 2024 14h00", None),
        ("14:00 15/03/2024", None),
        ("2024年3月15日14時", None),
        (45366.58333333, None),
        (1710511200, 0),
        ("1710511200000", 0),
        (pd.Timestamp("2024-03-15 14:00", tz="Asia/Kolkata"), 330),
    ],
)
def test_spellings_of_one_time(text, offset):
    record, _ = read([("a", text, 1)])
    assert record.times[0] == np.datetime64("2024-03-15T14:00")
    np.testing.assert_equal(record.offsets[0], np.nan if offset is None else offset)


def test_twelve_hour_clock_at_noon_and_midnight():
    stamps = parse_stamps(["2024-01-01 12:00 AM", "2024-01-01 12:30 PM"])
    assert stamps.clock.tolist() == [0, 12.5 * 3600]


@pytest.mark.parametrize("text", ["2024-02-30 10:00", "2024-01-01 25:00", "soon", "12", None])
def test_impossible_times_are_counted(text):
    record, notes = read([("a", "2024-01-01 05:00", 1), ("a", text, 2)])
    assert record.values.tolist() == [[1]]
    assert "1 with no readable time" in notes


def test_the_whole_column_settles_day_and_month():
    day_first, _ = read([("a", "01/02/2024 05:00", 1), ("a", "13/02/2024 05:00", 1)])
    month_first, _ = read([("a", "01/02/2024 05:00", 1), ("a", "01/13/2024 05:00", 1)])
    assert str(day_first.times[0]) == "2024-02-01T05:00"
    assert str(month_first.times[0]) == "2024-01-02T05:00"
    with pytest.raises(AirshedError, match="01/02/2024.*DATE_ORDER"):
        read([("a", "01/02/2024 05:00", 1)])
    with pytest.raises(AirshedError, match="mix two orders"):
        read([("a", "13/02/2024 05:00", 1), ("a", "02/13/2024 05:00", 1)])


def test_stamps_that_count_to_24_end_their_hour():
    record, notes = read([("a", f"2024-01-31 {hour:02d}:00", hour) for hour in range(1, 25)])
    assert str(record.times[-1]) == "2024-01-31T23:00"
    assert (record.values[:, 0] == record.hour_of_day + 1).all()
    assert "end of its hour" in notes


def test_24_beside_a_real_midnight_is_the_next_day():
    record, _ = read([("a", f"2024-01-31 {hour:02d}:00", 1) for hour in range(25)])
    assert str(record.times[-1]) == "2024-02-01T00:00"


def test_a_25_hour_day_keeps_both_of_its_two_oclocks():
    times = pd.date_range("2024-10-27", periods=25, freq="60min", tz="Europe/Madrid")
    record, notes = read([("a", time.isoformat(), n) for n, time in enumerate(times)][::-1])
    assert record.values[:, 0].tolist() == list(range(25))
    assert record.hour_of_day[:5].tolist() == [0, 1, 2, 2, 3]
    assert record.time_texts() == [time.isoformat() for time in times]
    assert not notes


def test_duplicates_are_judged_with_the_offset():
    record, notes = read([("a", "2024-01-01T12:00Z", 5), ("a", "2024-01-01T13:00+01:00", 5)])
    assert record.values.tolist() == [[5]]
    assert "1 with a duplicate" in notes


def test_bad_rows_are_kept_out_and_counted():
    values = ["10", "-99", "-999.0", "", "n/a", None, " 1,5 ", "-2"]
    rows = [("a", f"2024-01-01 {hour:02d}:00", value) for hour, value in enumerate(values)]
    rows += [("a", "2024-01-01", "500"), (None, "2024-01-01 01:00", "1"), rows[0]]
    rows += [("daily", f"2024-01-0{day} 00:00", "500") for day in (1, 2, 3)]
    record, notes = read(rows)
    assert record.values[:, 0].tolist() == [10, 1.5, -2]
    assert np.isnan(record.values[:, 1]).all()
    for part in ("11 of 14", "4 with a daily", "3 with no value", "2 with a missing-value code"):
        assert part in notes


def test_midnight_written_as_a_bare_date():
    record, _ = read([("a", "2024-01-01", 1), ("a", "2024-01-01 01:00", 2)])
    assert record.hour_of_day.tolist() == [0, 1]


def test_ids_stay_text():
    record, _ = read([(station, "2024-01-01 01:00", 1) for station in ("007", "7", 8.0)])
    assert record.stations.tolist() == ["007", "7", "8"]


def test_readings_within_an_hour_are_averaged_and_bearings_as_angles():
    rows = [("a", "2024-01-01 01:10", 340), ("a", "2024-01-01 01:50", 40)]
    assert read(rows)[0].values.tolist() == [[190]]
    assert read(rows, "wind_dir_deg")[0].values.tolist() == [[10]]


def test_nothing_usable_names_the_cause():
    with pytest.raises(AirshedError, match="daily"):
        read([("a", "2024-01-01", 1), ("a", "2024-01-02", 1)])
    with pytest.raises(AirshedError, match="no station id"):
        read([(None, "2024-01-01 01:00", 1)])
    with pytest.raises(AirshedError, match="no rows"):
        read([])
    with pytest.raises(AirshedError, match="START"):
        clock_time("01/02/2024", "START")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.data())
def test_row_order_changes_nothing(data):
    row = st.tuples(
        st.sampled_from("abc"),
        st.builds("2024-01-01T0{}:00+0{}:00".format, st.integers(1, 4), st.integers(0, 1)),
        st.integers(0, 3),
    )
    rows = data.draw(st.lists(row, min_size=1, max_size=20))
    first, second = read(rows)[0], read(data.draw(st.permutations(rows)))[0]
    assert first.time_texts() == second.time_texts()
    np.testing.assert_allclose(first.values, second.values)


def screened(name, *hours):
    rows = [
        (f"s{site}", f"2024-01-01 {hour + 1:02d}:00", value)
        for hour, values in enumerate(hours)
        for site, value in enumerate(values)
    ]
    return screen_weather(read(rows, name)[0]).values


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("temp_c", [12, 13, 18, -55], [1, 1, 1, 0]),
        ("temp_f", [88, 90, 95, 200], [1, 1, 1, 0]),
        ("temperature", [288, 290, 291, 0], [1, 1, 1, 0]),
        ("rh_pct", [5, 8, 10, -3], [1, 1, 1, 0]),
        ("wind_dir_deg", [5, 6, 7, 355], [1, 1, 1, 1]),
        ("precip_mm", [0, 0, 0, 12], [1, 1, 1, 1]),
        ("pressure", [94000, 94100, 93000, 72500], [1, 1, 1, 0]),
        ("temp_c", [12, 13, -55], [0, 0, 0]),
        ("temp_c", [12, 13], [0, 0]),
    ],
)
def test_impossible_weather_is_dropped(name, values, kept):
    assert np.isfinite(screened(name, values))[0].tolist() == [bool(each) for each in kept]


def test_pressure_keeps_to_its_sites_usual_difference():
    usual = [940, 941, 942, 943, 915]
    kept = np.isfinite(screened("pressure_hpa", usual, usual, [920, *usual[1:]]))
    assert np.argwhere(~kept).tolist() == [[2, 0]]


def test_stamps_that_drift_around_the_hour_keep_their_hour():
    hours = pd.date_range("2024-03-15", periods=48, freq="60min")
    drifted = hours + pd.to_timedelta(np.resize([2, -3, 0, -1], 48), "s")
    record, _ = read([("A", str(time), 20 + n) for n, time in enumerate(drifted)])
    np.testing.assert_array_equal(record.times, hours.to_numpy())
    np.testing.assert_array_equal(record.values[:, 0], 20 + np.arange(48))


def test_a_midnight_that_closes_its_date_ends_that_day():
    stamps = [f"2024-03-{day} {hour % 24:02d}:00" for day in (15, 16) for hour in range(1, 25)]
    record, notes = read([("A", stamp, 20 + n) for n, stamp in enumerate(stamps)])
    assert str(record.times[0]) == "2024-03-15T00:00" and "end of its hour" in notes
    np.testing.assert_array_equal(record.values[:, 0], 20 + np.arange(48))


def test_a_whole_number_is_one_id_however_it_is_stored():
    rows = [(name, f"2024-03-15 0{n}:00", 20) for n, name in enumerate([7, "7.0", "7", "007"])]
    assert read(rows)[0].stations.tolist() == ["007", "7"]
