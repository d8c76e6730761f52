import itertools
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from blend_networks import DAY, by_land_use, by_location, curves, places, rmse
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.models.blend import features as blend_features
from airshed.algorithms.models.blend import subsets as blend_subsets
from airshed.algorithms.models.blend.drivers import LOCATION, drivers
from airshed.algorithms.models.blend.fitting import MOST_PREDICTORS
from airshed.algorithms.models.blend.model import Blend
from airshed.algorithms.models.blend.spatial import SpatialKernels, SpatialLattice
from airshed.algorithms.predictors.recipe import Recipe, Sites
from airshed.algorithms.progress import Progress


@pytest.mark.parametrize("truth", [by_land_use, by_location])
@pytest.mark.parametrize("count", [30, 300])
def test_it_finds_what_was_planted(truth, count):
    stations, new = places(count, 15), places(400, 15, seed=5)
    model = Blend().fit(stations, curves(truth(stations)))
    held = np.clip(new.values, stations.values.min(axis=0), stations.values.max(axis=0))
    true = truth(replace(new, values=held))[:, None] * DAY
    assert rmse(model.predict(new), true) < 0.35 * rmse(true.mean(axis=0), true)
    assert len(model.used_) == MOST_PREDICTORS < len(stations.recipes)


def test_on_pure_noise_it_stays_near_the_mean():
    excess = []
    for seed in range(12):
        stations, observed = places(30, 8, seed), curves(np.full(30, 30.0), 5, seed + 50)
        predicted = Blend().fit(stations, observed).predict(places(100, 8, 99))
        excess.append(rmse(predicted, observed.mean(axis=0)) ** 2)
    assert np.sqrt(1 + np.mean(excess) / 5**2) < 1.03


def test_useless_predictors_cost_a_small_network_little_on_a_regional_field():
    new, errors = places(100, 8, 99), []
    true = curves(by_location(new), 3)
    for seed in range(20):
        stations = places(12, 8, seed)
        observed = curves(by_location(stations), 3, seed + 50)
        views = stations, Sites.bare(stations.xy)
        errors.append([rmse(Blend().fit(view, observed).predict(new), true) for view in views])
    with_predictors, without = np.mean(errors, axis=0)
    assert with_predictors < 1.02 * without


def test_intervals_hold_nine_values_in_ten():
    inside = []
    for seed in range(10):
        stations, new = places(40, seed=seed), places(100, seed=seed + 20)
        model = Blend().fit(stations, curves(by_land_use(stations), 3, seed + 40))
        errors = model.predict(new) - curves(by_land_use(new), 3, seed + 60)
        inside.append(np.abs(errors) <= model.estimate(new).half_width)
    assert 0.85 < np.mean(inside) < 0.95


def test_intervals_widen_away_from_the_stations():
    stations = Sites.bare(places(40).xy)
    model = Blend().fit(stations, curves(by_location(stations), 0.3))
    far = Sites.bare(stations.xy + 40_000)
    assert model.spread(far).mean() > 2 * model.spread(stations).mean()
    assert model.extrapolated(far).all()


def test_the_subset_average_equals_direct_enumeration(monkeypatch):
    monkeypatch.setattr(blend_subsets, "_BEAM", 100)
    random = np.random.default_rng(0)
    x = random.normal(size=(12, 5))
    y = 0.7 * x[:, :1] + random.normal(size=(12, 1))
    slab = 2 * 12 / (x**2).sum(axis=0)
    weights, means = [], []
    for size in range(4):
        subsets = list(itertools.combinations(range(5), size))
        for subset in subsets:
            prior = slab * np.isin(np.arange(5), subset)
            covariance = np.eye(12) + x * prior @ x.T
            solved = np.linalg.solve(covariance, y[:, 0])
            evidence = np.linalg.det(covariance) ** -0.5 * (y[:, 0] @ solved) ** -5.5
            weights.append(evidence * 0.3**size / len(subsets))
            means.append(prior * (x.T @ solved))
    found = blend_subsets.average_subsets(x, y, np.ones(1), np.zeros(5))
    assert found.log_evidence == pytest.approx(np.log(sum(weights)))
    assert found.coefficients[:, 0] == pytest.approx(np.average(means, axis=0, weights=weights))


def test_the_lattice_matches_the_direct_sum_for_points_and_for_cells():
    random = np.random.default_rng(0)
    network, weights = SpatialKernels.of(places(20).xy), random.normal(size=(2, 20, 1))
    xy = random.uniform(0, 10_000, (40_000, 2))
    scaled = np.sqrt(3) * cdist(xy, network.xy) / network.length_scales[:, None, None]
    direct = ((1 + scaled) * np.exp(-scaled) @ weights).sum(axis=0)
    lattice = SpatialLattice(network, weights, np.array([2.0, 0.0]))
    cells, unknown = lattice.at(xy, xy.dtype)
    assert np.abs(cells.T - direct).max() < 0.002 * np.ptp(direct)
    assert lattice.at(xy[:5], xy.dtype).values == pytest.approx(cells[:, :5])
    strip = np.abs(xy[:, 1] - 4000) < 900
    assert lattice.at(xy[strip], xy.dtype).values == pytest.approx(cells[:, strip])
    row = np.column_stack([np.arange(0, 10_000, 7.0), np.full(1429, 4000)])
    mixed = random.permutation(len(row))
    in_runs, alone = (lattice.at(each, row.dtype).values for each in (row, row[mixed]))
    assert in_runs[:, mixed] == pytest.approx(alone)
    links, among = 2 * ((1 + scaled) * np.exp(-scaled))[0], 2 * network.kernels()[0] + np.eye(20)
    with_all_stations = 2 - (links * np.linalg.solve(among, links.T).T).sum(axis=1)
    assert (unknown > with_all_stations - 0.01).all()
    assert unknown.mean() < 1.2 * with_all_stations.mean()


@settings(max_examples=8)
@given(st.integers(0, 1000), st.floats(1e-3, 1e3))
def test_row_order_origin_and_units_change_nothing(seed, factor):
    stations, new = places(15, 12, seed), places(20, 12, seed + 1)
    observed, order = curves(by_land_use(stations), 4), np.random.default_rng(seed).permutation(15)

    def moved(sites):
        return Sites(sites.xy + 3e6, sites.values / factor, sites.recipes)

    other = Blend().fit(moved(stations).take(order), factor * observed[order])
    expected = Blend().fit(stations, observed).predict(new)
    assert other.predict(moved(new)) / factor == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("sources", [0, 2, 15])
def test_a_saved_model_predicts_the_same_and_so_do_float32_cells(sources):
    stations, new = places(20, sources), places(50, sources, seed=3)
    model, loaded = Blend().fit(stations, curves(by_location(stations))), Blend()
    vars(loaded).update({n: getattr(model, n) for n in ("used_", "low_", "high_", "curves_")})
    loaded.load_state(json.loads(json.dumps(model.to_state(), allow_nan=False)))
    cells = replace(new, values=new.values.astype(np.float32))
    assert loaded.predict(cells) == pytest.approx(model.predict(new), rel=1e-4)
    assert loaded.spread(cells) == pytest.approx(model.spread(new), rel=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0.0, 7.0])
def test_equal_values_give_that_value(value):
    model = Blend().fit(places(8), np.full((8, 24), value))
    assert model.predict(places(5, seed=1)) == pytest.approx(value, abs=1e-9)
    assert model.estimate(places(5, seed=1)).half_width == pytest.approx(0, abs=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [3, 4, 20])
def test_awkward_networks_get_a_sound_result(count):
    stations = places(count)
    stations.xy[1] = stations.xy[0]
    stations.values[:, 1], stations.values[:, 2] = stations.values[:, 0], 5.0
    observed = curves(by_land_use(stations))
    observed[0, 3], observed[:, 4], observed[2, 18] = np.nan, np.nan, -1.0
    model = Blend().fit(stations, observed)
    new = places(30, seed=4)
    assert (model.predict(new) < 1.3 * np.nanmax(observed)).all()
    assert (model.estimate(new).half_width > 0).all()
    assert stations.recipes[2] not in model.used_


def test_too_few_stations_are_refused():
    with pytest.raises(AirshedError, match="at least 3 stations"):
        Blend().fit(places(2), np.ones((2, 24)))


def test_an_undeclared_fill_value_does_not_hide_a_predictor():
    stations, new = places(60), places(200, seed=1)
    observed, true = curves(by_land_use(stations)), by_land_use(new)[:, None] * DAY
    stations.values[0, 0] = -10_000
    assert rmse(Blend().fit(stations, observed).predict(new), true) < 0.5 * by_land_use(new).std()


def test_a_predictor_at_ten_times_the_maximum_is_plausible_and_flagged():
    stations = places(30)
    observed, new = curves(by_land_use(stations)), stations.take(np.arange(5))
    new.values[:, 0] = 10 * stations.values[:, 0].max()
    model = Blend().fit(stations, observed)
    assert model.predict(new).max() < 1.1 * observed.max()
    assert Blend(clamp=False).fit(stations, observed).predict(new).max() > 2 * observed.max()
    assert model.extrapolated(new).all()
    assert not model.extrapolated(stations).any()
    assert model.extrapolated(places(500, seed=1)).mean() < 0.25


def test_a_wrong_expected_sign_keeps_a_predictor_from_standing_out():
    stations = places(20)
    observed, errors = curves(by_land_use(stations)), []
    for sign in (1, -1):
        recipes = (replace(stations.recipes[0], sign=sign), *stations.recipes[1:])
        new = replace(places(200, seed=1), recipes=recipes)
        model = Blend().fit(replace(stations, recipes=recipes), observed)
        errors.append(rmse(model.predict(new), by_land_use(new)[:, None] * DAY))
    assert errors[0] < errors[1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("road_class_2_50", ("road_class_2", 50)),
        ("Roads 300 m", ("Roads", 300)),
        ("pop1km", ("pop", 1000)),
        ("wind_speed_10m_12", ("wind_speed_10m", None)),
        ("elevation", ("elevation", None)),
    ],
)
def test_given_predictors_are_grouped_by_their_names(name, expected):
    assert blend_features.family_and_radius(Recipe(name)) == expected


def test_the_drivers_are_the_planted_ones():
    stations = places(50)
    model = Blend().fit(stations, curves(by_land_use(stations) + by_location(stations) / 2))
    found = drivers(lambda sites: model.predict(sites).mean(axis=1), stations)
    first, second = found.by_source[:2]
    assert (first.name, first.direction, second.name) == ("s0", 1, LOCATION)
    assert first.size == pytest.approx(by_land_use(stations).std(), rel=0.15)
    assert max(found.by_scale, key=lambda driver: driver.size).name.startswith("Street")


def test_a_fit_can_be_cancelled():
    with pytest.raises(Cancelled):
        Blend(progress=Progress(is_cancelled=lambda: True)).fit(places(9), curves(np.full(9, 9.0)))


def test_it_never_imports_scikit_learn():
    code = (
        "import sys; sys.modules['sklearn'] = None; import numpy as np;"
        "import airshed.algorithms.models.dated.model;"
        "from airshed.algorithms.models.blend import model as blend;"
        "r = np.random.default_rng(0); s = blend.Sites.bare(r.random((9, 2)) * 1e4);"
        "blend.Blend().fit(s, r.random((9, 24))).predict(s)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_large_network_maps_fewer_cells_between_checks_for_cancel():
    def cells(count):
        stations = places(count)
        return Blend().fit(stations, curves(by_land_use(stations), 4)).cells_at_once

    assert cells(400) < cells(20)
