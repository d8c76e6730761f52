"""Held-out hours, days and longer windows of the dated Blend."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from blend_networks import places, record, rmse, stations_at
from scipy.spatial.distance import cdist

import airshed
from airshed.algorithms.models.dated.model import DatedBlend, usual_days
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.fit import fit_and_validate
from airshed.algorithms.validation.held_out_hours import DAYS, HOURS, WHOLE

SITES = places(12, 1)
RECORD = record(SITES, days=70)
FOLDS = [np.arange(3), np.arange(3, 12, 2), np.arange(4, 12, 2)]


def held_out(values):
    given = replace(RECORD, values=values)
    curves = usual_days(values, given.hour_of_day, Progress())
    fit = fit_and_validate(DatedBlend(given), stations_at(SITES, curves), SITES, Progress(), "none")
    return fit.held_out_in(FOLDS, Progress()).held_out_hours


def test_none_of_a_held_out_stations_record_reaches_its_predictions():
    changed = RECORD.values.copy()
    changed[:, 1] = 3 * changed[::-1, 1]
    before, after = (held_out(each).predicted(DAYS) for each in (RECORD.values, changed))
    np.testing.assert_array_equal(before.upper[:3], after.upper[:3])
    assert (before.mean[3:] != after.mean[3:]).any()


def test_it_scores_what_the_surface_would_give_where_the_station_measured_enough():
    values = RECORD.values.copy()
    values[24:30, 1] = values[48:55, 1] = np.nan
    found = held_out(values)
    assert list(found.by_length) == [HOURS, DAYS, "Weeks", "Months", "Quarters", WHOLE]
    days, months = found.by_length[DAYS], found.by_length["Months"]
    assert days.observed[1, 1] == pytest.approx(values[30:48, 1].mean())
    assert np.isnan(days.observed[1, 2]) and np.isnan(months.observed[:, 2]).all()

    model = DatedBlend(RECORD).fit(SITES.take(np.arange(3, 12)), values[:, 3:].T)
    hours, test = model.hours_, model.places(SITES.take(np.array([0, 2])))
    lower = found.predicted(DAYS).lower
    np.testing.assert_allclose(lower[[0, 2]], hours.daily(test).lower, rtol=1e-3)
    february = hours.over(test, 31 * 24, 60 * 24)
    np.testing.assert_allclose(months.predicted[[0, 2], 1], february.mean, rtol=1e-4)
    means = pd.DataFrame(values, RECORD.times).resample("D").mean()
    assert found.days_above(30).measured == (means > 30).sum().sum() - (means.iloc[2, 1] > 30)


def test_madrids_days_beat_the_nearest_monitor_and_its_intervals_and_counts_hold(shared_data):
    folder = shared_data / "madrid"
    layer = f"{folder}/layers.gpkg|layername="
    no2 = airshed.Measurements(folder / "measurements.csv.gz", layer + "stations", "no2")
    sources = [
        *(layer + name for name in ("roads", "traffic_counters")),
        airshed.Source(layer + "pois", classes="category"),
        *(folder / f"{name}.tif" for name in ("population", "dem")),
    ]
    fit = airshed.fit(no2, sources, progress=Progress()).validation
    found, distance = fit.held_out_hours, cdist(fit.sites.xy, fit.sites.xy)
    days = found.by_length[DAYS]
    nearest = days.observed[distance.argsort(axis=1)[:, 1]]
    assert days.scores.rmse < 0.62 * rmse(nearest, days.observed)
    for length in (DAYS, "Weeks", "Nine months"):
        assert 0.85 <= found.by_length[length].coverage <= 0.95
    for limit in (25, 50, 75):
        count = found.days_above(limit)
        assert count.expected == pytest.approx(count.measured, rel=0.15)
