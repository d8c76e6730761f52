"""The dated Blend on small simulated networks. Sums over hours are checked by brute force."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from blend_networks import places, record, rmse
from scipy.stats import norm

from airshed.algorithms.errors import AirshedError
from airshed.algorithms.measurements.period import Period
from airshed.algorithms.models.blend.model import Blend
from airshed.algorithms.models.dated import anomaly, summaries
from airshed.algorithms.models.dated.daily import DailyValues
from airshed.algorithms.models.dated.errors import TimeMeans
from airshed.algorithms.models.dated.model import DatedBlend, usual_days
from airshed.algorithms.models.dated.timeline import Timeline
from airshed.algorithms.predictors.recipe import Sites
from airshed.algorithms.progress import Progress

pytestmark = pytest.mark.filterwarnings("error")

SITES = places(90)
RECORD = record(SITES)
TRAIN, TEST, HOURS = np.arange(30), np.arange(30, 90), np.arange(200, 300)
TRUE = RECORD.values[HOURS][:, TEST].T
MEAN_ERROR = rmse(RECORD.values[HOURS][:, TRAIN].mean(axis=1), TRUE)


def fitted(values=None):
    values = RECORD.values[:, TRAIN] if values is None else values
    return DatedBlend(RECORD).during(HOURS).fit(SITES.take(TRAIN), values.T)


def madrid_clock(start, hours):
    """A record on a clock that changes in March and October."""
    local = pd.date_range(start, periods=hours, freq="60min", tz="Europe/Madrid")
    times = local.tz_localize(None).to_numpy().astype("datetime64[m]")
    offsets = np.array([time.utcoffset().total_seconds() / 60 for time in local])
    values = record(SITES, hours // 24 + 1).values[:hours, TRAIN]
    return replace(RECORD.take(TRAIN), times=times, offsets=offsets, values=values)


@cache
def leap_spring():
    """26 February to 5 April 2024, with gaps, and places both scattered and crowded."""
    given = madrid_clock("2024-02-26 05:00", 24 * 39)
    given.values[np.random.default_rng(0).random(given.values.shape) < 0.2] = np.nan
    given.values[100:130] = np.nan
    given = given.during(np.delete(np.arange(len(given.times)), np.arange(400, 460)))
    model = DatedBlend(given).fit(SITES.take(TRAIN), given.values.T)
    new = places(160, seed=5)
    new.xy[60:] = 5000 + new.xy[60:] / 50
    new.xy[0] = 1e6
    return model.hours_, model.places(new)


def test_it_finds_both_the_usual_day_and_the_hour():
    found = fitted().estimate(SITES.take(TEST))
    assert rmse(found.mean, TRUE) < 0.4 * MEAN_ERROR
    assert abs((found.mean - TRUE).mean()) < 0.03 * TRUE.mean()
    assert 0.8 < found.holds(TRUE).mean() < 0.97


def test_the_hours_average_to_the_usual_day():
    model, new = fitted(), SITES.take(TEST)
    hours = model.hours_.hourly(model.places(new)).mean
    usual = model.usual_.predict(new)
    assert hours.mean(axis=1) == pytest.approx(usual.mean(axis=1), rel=0.01)
    assert rmse(hours.reshape(len(new), -1, 24).mean(axis=1) / usual, 1) < 0.02


def test_stations_may_come_and_go():
    values = RECORD.values[:, TRAIN]
    starts = np.linspace(0, 320, len(TRAIN))
    hour = np.arange(len(values))[:, None]
    running = (hour >= starts) & (hour < starts + 160)
    running[:, 0] = True
    seasons = np.linspace(0.5, 2, len(values))[:, None]
    model, true = fitted(np.where(running, values * seasons, np.nan)), TRUE * seasons[HOURS].T
    assert rmse(model.predict(SITES.take(TEST)), true) < 0.6 * MEAN_ERROR * seasons[HOURS].mean()


def test_a_station_that_missed_the_winter_does_not_look_cleaner():
    level, winter = np.array([1.0, 2.0, 3.0]), np.repeat([3.0, 1.0], 48)
    values = level * winter[:, None]
    values[:48, 2] = values[5::24, 1] = np.nan
    usual = usual_days(values, np.arange(96) % 24, Progress())
    assert usual == pytest.approx(np.tile(2 * level[:, None], 24), abs=1e-3)


def test_a_faulty_station_gets_little_weight():
    values = RECORD.values[:, TRAIN]
    values[:, 7] = np.random.default_rng(0).permutation(values[:, 7].reshape(-1, 24)).ravel()
    assert rmse(fitted(values).predict(SITES.take(TEST)), TRUE) < 0.45 * MEAN_ERROR


def test_an_hour_with_one_station_is_less_sure_and_one_with_none_has_no_answer():
    values = RECORD.values[:, TRAIN]
    values[HOURS[0]], values[HOURS[1], 1:] = np.nan, np.nan
    full, thin = (m.spread(SITES.take(TEST)).mean(axis=0) for m in (fitted(), fitted(values)))
    assert np.isnan(thin[0]) and thin[1] > 1.3 * full[1]


@pytest.mark.parametrize("hours", [1, 5, 30])
def test_a_short_record_is_enough(hours):
    short = RECORD.during(np.arange(hours))
    model = DatedBlend(short).fit(SITES.take(TRAIN), short.values[:, TRAIN].T)
    true = short.values[:, TEST].T
    assert rmse(model.predict(SITES.take(TEST)), true) < 0.6 * rmse(true.mean(axis=0), true)


@pytest.mark.parametrize("value", [0.0, 7.0])
def test_equal_values_give_that_value(value):
    model = fitted(np.full((len(RECORD.times), len(TRAIN)), value))
    assert model.predict(SITES.take(TEST)) == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("factor", [1e-4, 1e4])
def test_the_unit_and_the_order_of_stations_change_nothing(factor):
    values = factor * RECORD.values[:, TRAIN[::-1]].T
    other = DatedBlend(RECORD).during(HOURS).fit(SITES.take(TRAIN[::-1]), values).estimate(SITES)
    usual = fitted().estimate(SITES)
    assert other.mean / factor == pytest.approx(usual.mean, rel=1e-3)
    assert other.upper / factor == pytest.approx(usual.upper, rel=1e-3)


def test_too_few_stations_are_refused():
    values = RECORD.values[:, TRAIN]
    values[3:, 2:] = np.nan
    with pytest.raises(AirshedError, match="at least 3 stations with values, and has 2"):
        fitted(values)


def test_a_few_patterns_stand_for_many_stations(monkeypatch):
    every = fitted().predict(SITES.take(TEST))
    monkeypatch.setattr(anomaly, "MOST_PATTERNS", 10)
    few = fitted()
    assert few.hours_.patterns.shape[1] == 11
    assert 0 < rmse(few.predict(SITES.take(TEST)), every) < 0.01 * every.mean()


def test_the_clock_skips_an_hour_in_spring_and_repeats_one_in_autumn():
    spring = Timeline.of(madrid_clock("2024-03-30 06:00", 66))
    assert np.diff(spring.days.edges).tolist() == [18, 23, 24, 1]
    assert spring.days.coverage.tolist() == [0.75, 1, 1, 1 / 24]
    clocks = ["03-29T06", "03-31T01:30", "03-31T02:30", "03-31T03:00", "04-03T00"]
    positions = spring.position(np.array([*(f"2024-{c}" for c in clocks), "NaT"], "datetime64[m]"))
    np.testing.assert_array_equal(positions, [-24, 19.5, 20, 20, 89, np.nan])
    autumn = Timeline.of(madrid_clock("2024-10-27", 30))
    assert autumn.position(np.array(["2024-10-27T02", "2024-10-27T03"], "M8[m]")).tolist() == [2, 4]
    assert autumn.days.edges.tolist() == [0, 25, 30]
    assert autumn.rows(Period.parse("2024-10-27 02:00", "2024-10-27 03:00")).tolist() == [2, 3]


def test_every_way_to_an_hour_gives_the_same_value():
    hours, new = leap_spring()
    values = hours.hourly(new)
    assert (np.isnan(values.mean) == ~hours.timeline.measured).all()
    assert (~hours.timeline.measured).sum() == 90 and np.nanmin(values.mean) > 0
    for row in (0, 110, 700):
        np.testing.assert_allclose(hours.frame(new, row), values.mean[:, row], rtol=1e-4)
    parts = list(hours.by_hour(new))
    assert len(parts) > 1 and sorted(np.concatenate([p.places for p in parts])) == list(range(160))
    for rows, means in parts:
        np.testing.assert_allclose(means.upper, values.upper[rows], rtol=1e-4)


@pytest.mark.parametrize("kind", ["hour", "mean", "max", "max8h"])
@pytest.mark.parametrize("with_interval", [False, True])
def test_the_times_that_a_bound_leaves_out_add_nothing_to_a_count(kind, with_interval):
    hours, new = leap_spring()
    timeline, days = hours.timeline, np.arange(len(hours.timeline.days.dates))
    if kind == "hour":
        parts = partial(hours.by_hour, new, np.flatnonzero(timeline.measured))
    else:
        days = days[DailyValues(timeline, kind, days).is_measured]
        parts = partial(DailyValues(timeline, kind, days).at, hours, new)
    means = np.vstack([part.means.mean for part in parts()])

    def counted(limit, matters):
        found, worked = np.zeros((3 if with_interval else 1, len(new))), 0
        for rows, times in parts(matters):
            count = summaries.count_above(times, limit, 0.1, with_interval, means.shape[1])
            found[:, rows], worked = count[: len(found)], worked + times.mean.size
        return found, worked

    worked = []
    for limit in np.percentile(means, 90) * np.array([1, 1.5, 2, 100]):
        matters = partial(summaries.could_pass, limit=limit, with_interval=with_interval)
        (every, _), (some, times) = counted(limit, None), counted(limit, matters)
        np.testing.assert_allclose(some, every, rtol=1e-4, atol=1e-4)
        worked.append(times / means.size)
    assert worked[-1] == 0 and 0 < worked[1] < 1


def test_days_and_any_other_hours_are_the_mean_of_their_hours():
    hours, new = leap_spring()
    values, timeline = pd.DataFrame(hours.hourly(new).mean.T), hours.timeline
    expected = values.groupby(timeline.times.astype("datetime64[D]")).mean()
    assert "2024-02-29" in expected.index
    np.testing.assert_allclose(hours.daily(new).mean, expected.T, rtol=1e-4)
    np.testing.assert_allclose(hours.daily(new, [34, 2]).mean, expected.iloc[[34, 2]].T, rtol=1e-4)
    rows = timeline.rows(Period.parse(days="weekends"))
    found = hours.mean_of(new, rows)
    np.testing.assert_allclose(found.mean, values.iloc[rows].mean(), rtol=1e-4)
    assert found.coverage == pytest.approx(values.iloc[rows, 0].notna().mean())


def test_each_place_has_its_own_window_and_time_outside_the_record_is_not_filled_in():
    hours, new = leap_spring()
    values, random = hours.hourly(new).mean.astype(float), np.random.default_rng(1)
    start = random.uniform(-100, 1000, len(new))
    end = start + np.exp(random.uniform(-2, 7, len(new)))
    start[:4], end[:4] = [105, np.nan, 50, -50], [125, 9, 50, 2000]
    rows = np.arange(values.shape[1])
    shares = np.clip(np.minimum(end[:, None], rows + 1) - np.maximum(start[:, None], rows), 0, 1)
    shares = np.nan_to_num(shares) * np.isfinite(values)
    with np.errstate(invalid="ignore"):
        expected = np.nansum(shares * values, axis=1) / shares.sum(axis=1)
    found = hours.over(new, start, end)
    np.testing.assert_allclose(found.mean, expected, rtol=1e-4)
    assert np.isnan(found.mean[:3]).all() and found.coverage[0] == 0
    np.testing.assert_allclose(found.coverage[3:], shares.sum(axis=1)[3:] / (end - start)[3:])


def test_a_window_a_day_and_an_hour_have_the_same_interval_and_a_longer_one_is_surer():
    hours, new = leap_spring()
    edges = hours.timeline.days.edges
    hour, day, month = (hours.over(new, edges[34], end) for end in (edges[34] + 1, edges[35], 2000))
    np.testing.assert_allclose(hour.lower, hours.hourly(new, [edges[34]]).lower[:, 0], rtol=1e-3)
    np.testing.assert_allclose(day.upper, hours.daily(new).upper[:, 34], rtol=1e-3)
    assert (month.passing < day.passing).all() and (day.passing < hour.passing).all()
    assert (month.persistent > 0).all()


def test_places_off_the_map_and_no_places_give_nothing():
    hours, new = leap_spring()
    off = replace(new, terms=np.where(np.arange(len(new)) % 2, new.terms, np.nan))
    for mean in (hours.over(off, 0, 50).mean, hours.daily(off).mean[:, 0], hours.frame(off, 3)):
        assert (np.isfinite(mean) == off.on_map).all()
    none = new.take(np.arange(0))
    assert hours.over(none, 0, 5).mean.shape == (0,) and not list(hours.by_day(none))


def test_the_chance_above_a_limit_is_that_of_a_squared_normal():
    roots = norm(5, 0.8).ppf((np.arange(100_000) + 0.5) / 100_000)
    means = TimeMeans(np.array([np.mean(roots**2)]), np.array([0.24]), np.array([0.4]), np.ones(1))
    for limit in (12, 25, 40):
        assert means.chance_above(limit) == pytest.approx(np.mean(roots**2 > limit), abs=3e-4)
    assert [means.lower[0], means.upper[0]] == pytest.approx(
        np.quantile(roots**2, [0.05, 0.95]), rel=1e-3
    )


def test_a_place_far_cleaner_than_any_station_stays_clean():
    stations = Sites(SITES.xy[TRAIN], SITES.values[TRAIN, :1], SITES.recipes[:1])
    model = DatedBlend(RECORD, clamp=False).fit(stations, RECORD.values[:, TRAIN].T)
    clean = Sites(stations.xy[:3], np.array([[0.0], [-2], [-50]]), stations.recipes)
    usual = model.usual_.predict(clean).mean(axis=1)
    assert model.predict(clean).mean(axis=1) == pytest.approx(usual, abs=0.08 * TRUE.mean())


def test_stations_that_ran_for_two_days_count_for_less():
    random = np.random.default_rng(3)
    drift = np.repeat(random.lognormal(0, 0.25, (10, len(TRAIN))), 48, axis=0)
    values = RECORD.values[:, TRAIN] * drift
    values[48:, :10] = np.nan
    usual = usual_days(values, RECORD.hour_of_day, Progress())
    true, new = RECORD.values[:, TEST].mean(axis=0), SITES.take(TEST)
    weighted, equal = fitted(values).usual_, Blend().fit(SITES.take(TRAIN), usual)
    errors = [rmse(model.predict(new).mean(axis=1), true) for model in (weighted, equal)]
    assert errors[0] < 0.9 * errors[1]
