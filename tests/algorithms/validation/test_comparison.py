"""Sampling hours, paired intervals, and the rules that keep a comparison fair."""

import sys

import numpy as np
import pytest

from airshed.algorithms import choices
from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.measurements.record import Record
from airshed.algorithms.models.forest import CurveForest, HourlyForest
from airshed.algorithms.models.interpolation.idw import Idw
from airshed.algorithms.predictors.recipe import Recipe, Sites
from airshed.algorithms.progress import Progress
from airshed.algorithms.quantity import Quantity
from airshed.algorithms.reports.comparison import verdict
from airshed.algorithms.validation import tables
from airshed.algorithms.validation.comparison import Contestant, Study, compare
from airshed.algorithms.validation.contestants import DIURNAL, HOURLY, named
from airshed.algorithms.validation.hour_by_hour import HourByHour, sample_hours
from airshed.algorithms.validation.standings import rank

WAVE = 1 + 0.3 * np.sin(np.arange(24) * np.pi / 12)


def record_of(values):
    times = np.datetime64("2023-01-01T00:00") + np.arange(len(values)) * np.timedelta64(60, "m")
    ids = np.arange(values.shape[1]).astype(str)
    return Record(ids, times, np.full(len(values), np.nan), values)


def network(count=20, seed=0, effect=8.0):
    """Curves that follow one predictor and owe nothing to place."""
    rng = np.random.default_rng(seed)
    sites = Sites(
        rng.uniform(0, 20_000, (count, 2)), rng.normal(size=(count, 2)), (Recipe("a"), Recipe("b"))
    )
    level = 40 + effect * sites.values[:, 0] + rng.normal(0, 1, count)
    return sites, level[:, None] * WAVE + rng.normal(0, 0.3, (count, 24))


def test_the_dialogs_offer_exactly_the_contestants():
    assert tuple(c.name for c in HOURLY) == choices.HOURLY_METHODS
    assert tuple(c.name for c in DIURNAL) == choices.DIURNAL_METHODS
    assert [c.name for c in named(DIURNAL, ["flur"])] == ["mean", "flur"]
    with pytest.raises(AirshedError, match="METHODS has pcamars"):
        named(DIURNAL, ["pcamars"])


def test_a_year_gives_ten_well_covered_hours_a_month():
    values = np.ones((8760, 12))
    values[::2, :6] = np.nan
    values[1::8] = np.nan
    values[::4] = 1
    record = record_of(values)
    hours = sample_hours(record, 120, seed=1)
    _, counts = np.unique(record.times[hours].astype("datetime64[M]"), return_counts=True)
    assert counts.tolist() == [10] * 12
    assert np.isfinite(values[hours]).all()
    assert np.array_equal(hours, sample_hours(record, 120, seed=1))
    assert not np.array_equal(hours, sample_hours(record, 120, seed=2))


def test_a_short_record_gives_what_it_has_and_a_thin_one_is_refused():
    assert sample_hours(record_of(np.ones((5, 6))), 120).tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(AirshedError, match="at least 4 stations"):
        sample_hours(record_of(np.ones((50, 3))), 120)


def test_each_hour_is_fitted_to_the_stations_that_measured_it():
    sites, curves = network()
    curves[3, 5] = curves[:4, 9] = np.nan
    places = Sites(sites.xy + 300, sites.values, sites.recipes)
    predicted = HourByHour(Idw()).during(np.array([2, 5, 9])).fit(sites, curves).predict(places)
    for column, hour in zip(predicted.T, curves.T[[2, 5, 9]]):
        rows = np.isfinite(hour)
        assert column == pytest.approx(Idw().fit(sites.take(rows), hour[rows]).predict(places))


def test_hourly_scores_match_a_direct_leave_one_out():
    sites, curves = network(8)
    curves[2, 1] = np.nan
    study = Study(sites, curves, record=record_of(curves.T), times=np.arange(3))
    result = compare(study, named(HOURLY, []))
    errors = np.array(
        [np.nanmean(np.delete(curves[:, :3], row, 0), axis=0) - curves[row, :3] for row in range(8)]
    )
    (row,) = tables.standings_table(result, tables.mean_hourly_rmse(result)).itertuples()
    assert (row.rmse, row.mae) == pytest.approx(
        (np.nanmean(errors**2) ** 0.5, np.nanmean(abs(errors)))
    )
    assert row.mean_hourly_rmse == pytest.approx(np.mean(np.nanmean(errors**2, axis=0) ** 0.5))
    assert (row.skill, row.behind) == (0, 0)
    assert len(tables.predictions_table(result, study.record.stations, "hour", range(3))) == 23


def test_pairing_finds_a_small_steady_lead_that_separate_intervals_hide():
    errors = np.random.default_rng(0).lognormal(size=(25, 1)) * np.ones(6)
    zeros = np.zeros_like(errors)
    first, second = rank(zeros, {"b": 1.05 * errors, "a": errors}, 2 * errors, np.arange(25))
    assert (first.method, second.method) == ("a", "b")
    assert first.rmse_interval[1] > second.rmse_interval[0]
    assert second.is_clearly_behind
    assert first.skill_interval == pytest.approx((0.75, 0.75))


@pytest.mark.parametrize("sites", [8, 24])
def test_equal_methods_are_told_apart_about_one_time_in_twenty(sites):
    """A site's errors persist through its hours, so resampling values would fail this."""
    rng = np.random.default_rng(1)
    zeros, told_apart = np.zeros((sites, 20)), []
    for _ in range(1000):
        a, b = rng.normal(size=(2, sites, 1)) + rng.normal(0, 0.5, (2, sites, 20))
        told_apart.append(rank(zeros, {"a": a, "b": b}, a, np.arange(sites))[1].is_clearly_behind)
    assert 0.02 < np.mean(told_apart) < 0.09


def test_the_verdict_names_a_clear_winner_and_admits_a_tie():
    sites, curves = network()
    result = compare(Study(sites, curves), named(DIURNAL, ["idw", "flur"]))
    text = verdict(result, Quantity("NO2", "ppb"))
    assert text.startswith("FLUR won") and "is more than noise" in text and "ppb" in text
    flur = named(DIURNAL, ["flur"])[1]
    twins = [flur, Contestant("twin", "its twin", flur.build, flur.view)]
    assert "over its twin is within the noise" in verdict(
        compare(Study(sites, curves), twins), Quantity()
    )


@pytest.mark.parametrize("seed", range(4))
def test_on_noise_the_verdict_claims_no_skill(seed):
    result = compare(Study(*network(effect=0, seed=seed)), named(DIURNAL, ["idw"]))
    text = verdict(result, Quantity())
    assert text.startswith("The plain mean won") or "the plain mean is within the noise" in text
    assert "removes" not in text


def test_methods_that_cannot_run_are_listed_and_the_rest_go_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.ensemble", None)
    sites, curves = network(8)
    curves[5:, 2] = np.nan  # holding one of five out leaves too few for the spline
    result = compare(
        Study(Sites.bare(sites.xy), curves, record=record_of(curves.T), times=np.arange(4)), HOURLY
    )
    causes = {
        "spline": "at least 5 stations",
        "cokriging": "DEM",
        "mars3": "DEM",
        "lur": "predictors",
        "pcamars": "layers",
        "forest": "pip install scikit-learn",
    }
    assert all(cause in result.reasons[name] for name, cause in causes.items())
    assert {"mean", "idw", "kriging"} <= set(result.predicted)
    assert len({standing.scores.count for standing in result.standings}) == 1


def test_twin_stations_are_held_out_together():
    sites, curves = network(10)
    sites.xy[1], curves[:2] = sites.xy[0] + 10, 500
    result = compare(Study(sites, curves), named(DIURNAL, ["idw"]))
    assert result.predicted["idw"][:2].max() < 100


def test_the_forests_learn_a_step_whatever_the_row_order():
    pytest.importorskip("sklearn")
    sites, _ = network(60)
    curves = np.where(sites.values[:, :1] > 0, 60, 20) * WAVE
    gappy = np.where(np.random.default_rng(0).random(curves.shape) < 0.05, np.nan, curves)
    places = Sites(sites.xy[:2], np.array([[1.0, 0], [-1.0, 0]]), sites.recipes)
    predicted = CurveForest().fit(sites, gappy).predict(places)
    assert predicted == pytest.approx(np.outer([60, 20], WAVE), abs=9)
    order = np.arange(60)[::-1]
    assert CurveForest().fit(sites.take(order), gappy[order]).predict(places) == pytest.approx(
        predicted, abs=0.5
    )
    hourly = HourlyForest().fit(sites, gappy).predict(places)
    assert hourly == pytest.approx(np.outer([60, 20], WAVE), abs=9)


def test_cancel_is_not_taken_for_a_method_that_cannot_run():
    with pytest.raises(Cancelled):
        compare(Study(*network()), DIURNAL, progress=Progress(is_cancelled=lambda: True))


def test_no_folds_or_no_hours_are_refused_by_name():
    sites, curves = network()
    with pytest.raises(AirshedError, match="FOLDS"):
        compare(Study(sites, curves), named(DIURNAL, []), "none")
    with pytest.raises(AirshedError, match="HOURS"):
        sample_hours(record_of(curves.T), -1)
