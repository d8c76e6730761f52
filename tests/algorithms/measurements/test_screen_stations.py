"""The screen of a value or a curve a station, on simulated networks with planted faults."""

import numpy as np
import pandas as pd
import pytest
from networks import screened_stations, simulated_hours, simulated_places

from airshed.algorithms.errors import AirshedError
from airshed.algorithms.limits import MARS_ROWS
from airshed.algorithms.predictors.stations import HOUR_FIELDS
from airshed.algorithms.quantity import Quantity

PLACES = simulated_places(12)


def values():
    return pd.DataFrame({"station": [f"s{n}" for n in range(12)], "value": np.linspace(20, 42, 12)})


def curves():
    wide = simulated_hours(12)
    table = wide.groupby(wide.index.hour).mean().T.set_axis(HOUR_FIELDS, axis=1)
    return table.reset_index(names="station")


@pytest.mark.parametrize(
    "value", [9999, -99.9, -32768, -200, 999, -9, 0, 260, 26_000, 0.026, np.nan]
)
@pytest.mark.parametrize("pollutant", ["", "NO2"])
def test_a_value_that_cannot_be_right_is_named_and_left_out(value, pollutant):
    table = values().assign(pollutant=pollutant)
    table.loc[3, "value"] = value
    stations, notes = screened_stations(table, PLACES)
    assert set(table["station"]) - set(stations.ids) == {"s3"}
    assert "s3" in notes
    np.testing.assert_array_equal(stations.observed, table["value"][stations.rows])


def test_two_wrong_stations_do_not_hide_each_other():
    table = values()
    table.loc[[3, 4], "value"] *= 10
    assert len(screened_stations(table, PLACES)[0]) == 10


def test_a_third_of_the_stations_may_have_their_coordinates_swapped():
    stations, notes = screened_stations(values(), [*PLACES[:4, ::-1], *PLACES[4:]])
    assert sorted(stations.rows) == list(range(4, 12))
    assert notes.count("swapped") == 4


def test_faults_in_curves():
    table = curves()
    table.loc[1, "h05"] = 999
    table.loc[2, list(HOUR_FIELDS)] *= 10
    table.loc[3, list(HOUR_FIELDS)] = 33.0
    stations, notes = screened_stations(table, PLACES)
    assert set(table["station"]) - set(stations.ids) == {"s2", "s3"}
    assert np.isnan(stations.observed).sum() == 1
    for part in ("s1 (999)", "cannot be right: s2", "all day: s3"):
        assert part in notes


@pytest.mark.parametrize(
    "column",
    [
        {"trusted": [1, *[None] * 11]},
        {"trusted": ["1.0", *[""] * 11]},
        {"period": "2024-01-01T00:00/2024-01-01T01:00"},
    ],
)
def test_a_trusted_station_and_a_single_hour_may_be_extreme(column):
    table = values().assign(**column)
    table.loc[0, "value"] = 400
    stations, notes = screened_stations(table, PLACES)
    assert (len(stations), notes) == (12, "")


@pytest.mark.parametrize(
    ("field", "numbers"),
    [
        ("temp_c", [-9, 0, *np.linspace(8, 12, 10)]),
        ("value", [-150, -9, 999, *np.linspace(-3, 3, 9)]),
        ("no2_change", [0, 90, *np.linspace(2, 4, 10)]),
    ],
)
def test_signed_variables_are_not_judged_as_concentrations(field, numbers):
    stations, notes = screened_stations(values().assign(**{field: numbers}), PLACES, field)
    assert (sorted(stations.observed), notes) == (sorted(numbers), "")


def test_a_latitude_beyond_the_pole_is_named_as_swapped():
    places = PLACES + (120, 0)
    places[5] = places[5, ::-1]
    stations, notes = screened_stations(values(), places)
    assert len(stations) == 11
    assert "s5 (its two coordinates are swapped)" in notes


def test_close_twins_change_nothing_and_triplicates_give_their_mean():
    alone, _ = screened_stations(curves(), PLACES)
    twins = curves()[:3].assign(station=["twin0", "twin1", "twin2"])
    twins[list(HOUR_FIELDS)] *= 1.02
    both, notes = screened_stations(pd.concat([twins, curves()]), [*PLACES[:3] + 2.5e-5, *PLACES])
    for name in ("ids", "xy", "observed"):
        np.testing.assert_array_equal(getattr(both, name), getattr(alone, name))
    assert "s1 + twin1" in notes

    tubes = pd.DataFrame({"station": ["s0b", "s0c"], "value": [23, 26]})
    stations, _ = screened_stations(pd.concat([values(), tubes]), [*PLACES, *PLACES[[0, 0]]])
    assert stations.observed[stations.ids == "s0"] == [23]
    assert len(stations) == 12


@pytest.mark.parametrize("rows", [300, 20_000])
def test_planted_rows_for_mars_stay_whole(rows):
    rng = np.random.default_rng(3)
    x = rng.uniform(size=(rows, 3))
    table = pd.DataFrame(x, columns=["a", "b", "c"]).assign(station=np.arange(rows))
    table["value"] = 900 * np.maximum(0, x[:, 0] - 0.1) ** 3
    places = PLACES[rng.integers(12, size=rows)] + rng.uniform(0, 1e-3, (rows, 2))
    stations, notes = screened_stations(table, places, limit=MARS_ROWS, predictor_fields="abc")
    assert not notes
    np.testing.assert_array_equal(np.sort(stations.observed), np.sort(table["value"]))


@pytest.mark.parametrize(
    ("field", "texts"),
    [
        ("units", ["ppb", "µg/m³"]),
        ("Unit of Measure", ["mg/m3", "ug/m3"]),
        ("parameter", ["no2", "o3"]),
        ("AirPollutant", ["PM10", "PM2.5"]),
        ("parameter_code", [42602, 44201]),
    ],
)
def test_units_and_pollutants_are_never_mixed(field, texts):
    with pytest.raises(AirshedError, match=f"mixes .* “{field}”"):
        screened_stations(values().assign(**{field: texts * 6}), PLACES)


def test_spellings_of_one_unit_or_pollutant_are_no_mix():
    table = values().assign(units=["ug/m3", "µg/m³"] * 6, parameter=["no2", "Nitrogen dioxide"] * 6)
    stations, _ = screened_stations(table.assign(housing_units=range(12)), PLACES)
    assert stations.quantity == Quantity("NO2", "µg/m³")
