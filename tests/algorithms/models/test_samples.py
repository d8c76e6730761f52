"""Simulated samples: their periods, their adjustment, and what a fold may know."""

import numpy as np
import pandas as pd
import pytest
from blend_networks import stations_at

import airshed
from airshed.algorithms.measurements.record import Record
from airshed.algorithms.models.blend.model import BlendMeans
from airshed.algorithms.models.samples.adjustment import adjust
from airshed.algorithms.models.samples.methods import OnPeriods
from airshed.algorithms.models.samples.observations import DAY, Observations
from airshed.algorithms.predictors.recipe import Sites
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.fit import fit_and_validate

FIRST, COUNT = np.datetime64("2023-01-01", "m"), 30
RANDOM = np.random.default_rng(0)
SITES = Sites.bare(RANDOM.uniform(0, 10_000, (COUNT, 2)))
LEVELS = 20 + SITES.xy[:, 0] / 400
DAYS = (1 + 0.4 * np.cos(np.arange(364) / 58)) * RANDOM.lognormal(0, 0.4, 364)
DAYS /= DAYS.mean()


def rows(periods, is_monitor=False, factor=1.0):
    """From (site, first day, days)."""
    site, first, length = np.array(list(periods)).T
    means = np.array([DAYS[a : a + n].mean() for a, n in zip(first, length)])
    start, value = FIRST + first * DAY, factor * LEVELS[site] * means
    columns = {"site": site, "start": start, "end": start + length * DAY, "value": value}
    return pd.DataFrame(columns).assign(is_monitor=is_monitor)


def fortnights(sites):
    return [(site, day, 14) for site in sites for day in range(0, 364, 14)]


@pytest.mark.parametrize("seed", range(3))
def test_samples_of_any_length_give_the_years_mean_and_the_bias(seed):
    random = np.random.default_rng(seed)
    periods = [(s, *random.integers([0, 1], [300, 60])) for s in range(COUNT) for _ in range(2)]
    daily = rows(((site, day, 1) for site in (0, 1) for day in range(364)), True)
    given = Observations.of(pd.concat([rows(periods, factor=0.8), daily]), COUNT)
    found = adjust(given, SITES, Progress())
    assert found.means == pytest.approx(LEVELS, rel=0.03)
    assert found.bias.factor == pytest.approx(0.8, rel=0.005)


def test_a_complete_site_keeps_its_mean_and_a_short_one_has_the_noise_of_its_samples():
    table = rows([*fortnights(range(20)), *((s, 14 * (s - 20), 14) for s in range(20, COUNT))])
    table["value"] *= 1 + np.random.default_rng(1).normal(0, 0.1, len(table))
    found = adjust(Observations.of(table, COUNT), SITES, Progress())
    assert found.means[:20] == pytest.approx(table.groupby("site")["value"].mean()[:20].to_numpy())
    assert found.noise.repeated == pytest.approx(0.1, rel=0.15)
    assert found.error_variance[:20] == pytest.approx(0, abs=1e-9)
    assert found.error_variance[20:] ** 0.5 == pytest.approx(0.1 * LEVELS[20:], rel=0.4)


def held_out(table, folds):
    method = OnPeriods(BlendMeans(), Observations.of(table, COUNT), Progress())
    fit = fit_and_validate(method, stations_at(SITES, LEVELS), SITES, Progress(), "none")
    return fit.held_out_in(folds, Progress())


def test_nothing_of_a_held_out_site_reaches_its_prediction():
    table = pd.concat([rows(fortnights(range(COUNT)), factor=1.2), rows(fortnights([0, 9]), True)])
    noise = np.random.default_rng(2).uniform(0.5, 3, len(table))
    changed = table.assign(value=table["value"] * np.where(table["site"] < 5, noise, 1))
    before, after = (held_out(each, [np.arange(5)]) for each in (table, changed))
    given = after.sampled.observations
    own = (given["site"] < 5) & ~given["is_monitor"]
    assert after.held_out.predicted[:5] == pytest.approx(before.held_out.predicted[:5])
    before, after = before.held_out_samples, after.held_out_samples
    assert after.predicted[own] == pytest.approx(before.predicted[own])
    assert before.predicted[own] == pytest.approx(before.observed[own], rel=0.1)


def test_a_swing_that_differs_across_town_is_predicted_for_each_period():
    table = rows(fortnights(range(COUNT)))
    season = np.cos((table["start"] - FIRST) / DAY / 58)
    swing = season * (SITES.xy[table["site"], 1] - 5000) / 700
    table["value"] += swing + np.random.default_rng(3).normal(0, 1, len(table))
    found = held_out(table, np.array_split(np.arange(COUNT), 5)).held_out_samples
    assert found.scores.rmse < 0.6 * swing.std()
    assert 0.8 < found.coverage < 0.99


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([("2023-01-01", "2023-01-31")], ["2023-02-01"]),
        ([("2023-01-01", "2023-01-01")], ["2023-01-02"]),
        ([("2023-01-01 09:00", "2023-01-31 00:00")], ["2023-01-31"]),
        (
            [("04/01/2023", "01/02/2023"), ("01/02/2023", "28/02/2023")],
            ["2023-02-01", "2023-03-01"],
        ),
        ([("2023-01-01T00:00Z", "2023-01-01T08:00Z")], ["2023-01-01 09:00"]),
    ],
)
def test_ends(written, meant):
    table = pd.DataFrame(written, columns=["start", "end"])
    table = table.assign(station="A", value=30.0, longitude=2.1, latitude=41.4)
    clock = Record(np.empty(0), np.array([FIRST]), np.array([60.0]), np.empty((1, 0)))
    found = airshed.Samples(table).read(Progress(), clock).rows
    assert list(found["end"]) == list(map(pd.Timestamp, meant))


def test_a_few_monitors_in_parks_do_not_pull_down_a_map_of_many_tubes():
    tubes = rows((site, 0, 28) for site in range(3, COUNT))
    tubes["value"] *= np.random.default_rng(4).uniform(0.6, 1.4, len(tubes))
    table = pd.concat([tubes, rows(fortnights(range(3)), True, 0.7)])
    model = OnPeriods(BlendMeans(), Observations.of(table, COUNT), Progress())
    model.fit(SITES, np.arange(COUNT))
    assert model.predict(SITES).mean() == pytest.approx(model.adjustment_.means.mean(), rel=0.03)
