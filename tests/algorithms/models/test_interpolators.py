"""IDW, the spline, kriging and cokriging, against R and against planted answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from r_numbers import INTERPOLATION as R
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.models.interpolation.cokriging import Cokriging
from airshed.algorithms.models.interpolation.idw import POWERS, Idw
from airshed.algorithms.models.interpolation.kriging import Kriging
from airshed.algorithms.models.interpolation.scores import ScoreInterpolation
from airshed.algorithms.models.interpolation.spline import Spline
from airshed.algorithms.models.interpolation.variogram import Variogram, sample_variogram
from airshed.algorithms.predictors.recipe import Recipe, Sites
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.folds import make_folds
from airshed.algorithms.validation.held_out import held_out

HEIGHT = (Recipe("height", "band"),)
METHODS = [Idw, Spline, Kriging, Cokriging]
SPHERICAL = Variogram("spherical", 4, 30, 7000)


def sites_of(table):
    xy = np.column_stack([table["x"], table["y"]]).astype(float)
    return Sites(xy, np.array(table["height"])[:, None], HEIGHT)


STATIONS, PLACES = sites_of(R["stations"]), sites_of(R["places"])
VALUES = np.array(R["stations"]["value"])


def simulated_field(count, variogram, seed, fields=1):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 30_000, (count, 2))
    covariance = variogram.sill - variogram(cdist(xy, xy)) + variogram.nugget * np.eye(count)
    return xy, 50 + np.linalg.cholesky(covariance) @ rng.normal(size=(count, fields))


def test_idw_matches_gstat():
    assert Idw(1.5).fit(STATIONS, VALUES).predict(PLACES) == pytest.approx(R["idw"], rel=1e-12)


def test_idw_takes_the_power_with_the_least_leave_one_out_error():
    folds = make_folds(STATIONS.xy, "loo")
    errors = [
        held_out(Idw(p), STATIONS, VALUES, folds, Progress()).predicted - VALUES for p in POWERS
    ]
    assert Idw().fit(STATIONS, VALUES).power_ == POWERS[np.square(errors).sum(axis=1).argmin()]


def test_idw_honours_the_stations_and_can_go_below_zero():
    model = Idw(1).fit(STATIONS, VALUES - 40)
    assert model.unfloored(STATIONS) == pytest.approx(VALUES - 40)
    assert model.predict(STATIONS).min() == 0


@pytest.mark.parametrize("shape", ["spherical", "exponential", "gaussian"])
def test_kriging_and_its_variance_match_gstat(shape):
    model = Kriging(variogram=Variogram(shape, 4, 30, 7000)).fit(STATIONS, VALUES)
    assert model.predict(PLACES) == pytest.approx(R[shape]["predicted"], rel=1e-9)
    assert (model.spread(PLACES) / 1.644853627) ** 2 == pytest.approx(
        R[shape]["variance"], rel=1e-8
    )


def test_gstats_full_cokriging_system_reduces_to_kriging_around_the_covariate():
    reference = R["cokriging"]
    at_stations, at_places = (reference["slope"] * s.values[:, 0] for s in (STATIONS, PLACES))
    model = Kriging(variogram=SPHERICAL).fit(STATIONS, VALUES - at_stations)
    assert model.unfloored(PLACES) + at_places == pytest.approx(reference["predicted"], rel=1e-9)
    assert (model.spread(PLACES) / 1.644853627) ** 2 == pytest.approx(
        reference["variance"], rel=1e-8
    )


def test_cokriging_with_an_estimated_slope_matches_gstats_external_drift():
    model = Cokriging(variogram=SPHERICAL, clamp=False).fit(STATIONS, VALUES)
    assert model.predict(PLACES) == pytest.approx(R["drift"]["predicted"], rel=1e-9)
    assert (model.spread(PLACES) / 1.644853627) ** 2 == pytest.approx(
        R["drift"]["variance"], rel=1e-8
    )


def test_kriging_variance_of_a_large_network_matches_the_textbook_system():
    xy, values = simulated_field(150, SPHERICAL, 1)
    places = np.random.default_rng(2).uniform(0, 30_000, (700, 2))
    system = np.ones((151, 151))
    system[:150, :150] = SPHERICAL(cdist(xy, xy))
    np.fill_diagonal(system, 0)
    right = np.vstack([SPHERICAL(cdist(xy, places)), np.ones(700)])
    model = Kriging(variogram=SPHERICAL).fit(Sites.bare(xy), values[:, 0])
    expected = (np.linalg.solve(system, right) * right).sum(axis=0)
    assert (model.spread(Sites.bare(places)) / 1.644853627) ** 2 == pytest.approx(
        expected, rel=1e-8
    )


def test_the_sample_variogram_matches_gstat():
    for ours, theirs in zip(sample_variogram(STATIONS.xy, VALUES), R["sample_variogram"].values()):
        assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("count", [200, 600])  # one group of stations, and several
def test_a_planted_variogram_is_recovered(count):
    xy, fields = simulated_field(count, SPHERICAL, 3, fields=12)
    models = Kriging().fit_many([(Sites.bare(xy), values) for values in fields.T])
    found = np.median(
        [[m.variogram_.nugget, m.variogram_.sill, m.variogram_.range] for m in models], 0
    )
    assert found == pytest.approx([4, 34, 7000], rel=0.2)


def test_the_kriging_interval_covers_nine_values_in_ten():
    xy, fields = simulated_field(140, SPHERICAL, 4, fields=40)
    known, unknown = Sites.bare(xy[:40]), Sites.bare(xy[40:])
    models = Kriging().fit_many([(known, values[:40]) for values in fields.T])
    inside = [
        abs(m.predict(unknown) - z[40:]) < m.spread(unknown) for m, z in zip(models, fields.T)
    ]
    assert np.mean(inside) == pytest.approx(0.9, abs=0.03)


def test_neighbours_that_disagree_give_the_mean():
    rows, columns = np.indices((6, 6)).reshape(2, -1)
    board = Sites.bare(np.column_stack([rows, columns]) * 1000.0)
    model = Kriging("exponential").fit(board, 20.0 + 4 * ((rows + columns) % 2))
    assert model.variogram_.partial_sill == 0
    assert model.predict(board) == pytest.approx(22)


def test_the_spline_matches_fields_and_scipy():
    predicted = Spline(R["spline"]["penalty"]).fit(STATIONS, VALUES).predict(PLACES)
    assert predicted == pytest.approx(R["spline"]["predicted"], rel=1e-8)
    other = RBFInterpolator(STATIONS.xy, VALUES, smoothing=8 * np.pi * R["spline"]["penalty"])
    assert predicted == pytest.approx(other(PLACES.xy), rel=1e-8)


def test_gcv_chooses_the_smoothing_that_fields_does():
    model = Spline().fit(STATIONS, VALUES)
    assert model.penalty_ == pytest.approx(R["spline_gcv"]["penalty"], rel=0.13)  # half a step
    assert model.predict(PLACES) == pytest.approx(R["spline_gcv"]["predicted"], rel=0.005)


@pytest.mark.parametrize("method", METHODS)
def test_fitting_many_equals_fitting_each(method):
    fewer = np.arange(5, 40)
    problems = [(STATIONS, VALUES), (STATIONS.take(fewer), VALUES[fewer]), (STATIONS, VALUES[::-1])]
    for model, problem in zip(method().fit_many(problems), problems):
        assert model.predict(PLACES) == pytest.approx(method().fit(*problem).predict(PLACES))


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=8, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), scale=st.floats(1e-3, 1e3))
def test_row_order_origin_and_unit_change_nothing(method, seed, scale):
    rng = np.random.default_rng(seed)
    order, shift = rng.permutation(len(VALUES)), rng.uniform(-4e6, 4e6, 2)
    moved = [Sites(s.xy + shift, s.values, HEIGHT) for s in (STATIONS.take(order), PLACES)]
    expected = method().fit(STATIONS, VALUES).predict(PLACES) * scale
    assert method().fit(moved[0], VALUES[order] * scale).predict(moved[1]) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", ["twins", "one place", "a line", "flat covariate", "equal values"])
def test_awkward_networks_give_sound_maps(method, case):
    xy, heights, values = STATIONS.xy.copy(), STATIONS.values.copy(), VALUES.copy()
    if case == "twins":
        xy[:10] = xy[10:20]
    elif case == "one place":
        xy[:] = xy[0]
    elif case == "a line":
        xy[:, 1] = xy[:, 0] + 4_040_000
    elif case == "flat covariate":
        heights[:] = 650.1
    else:
        values[:] = 31.7
    model = method().fit(Sites(xy, heights, HEIGHT), values)
    margin = np.ptp(values) / 2 + 1e-6
    assert values.min() - margin < model.predict(PLACES).min()
    assert model.predict(PLACES).max() < values.max() + margin
    assert model.spread(PLACES) is None or np.isfinite(model.spread(PLACES)).all()


@pytest.mark.parametrize("method", METHODS)
def test_too_few_stations_and_cancel_are_answered(method):
    with pytest.raises(AirshedError, match="at least . stations"):
        method().fit(STATIONS.take(np.arange(2)), VALUES[:2])
    with pytest.raises(Cancelled):
        method(progress=Progress(is_cancelled=lambda: True)).fit(STATIONS, VALUES)


def test_a_place_far_from_every_station_is_flagged():
    places = Sites.bare(STATIONS.xy[:1] + [[100, 0], [50_000, 0]])
    assert Kriging().fit(STATIONS, VALUES).extrapolated(places).tolist() == [False, True]


def test_the_flag_on_a_grid_matches_a_direct_search():
    x, y = np.meshgrid(np.arange(420e3, 460e3, 90), np.arange(4460e3, 4495e3, 1500))
    cells = np.column_stack([x.ravel(), y.ravel()])
    widest_gap = np.sort(cdist(STATIONS.xy, STATIONS.xy), axis=1)[:, 1].max()
    flagged = Idw().fit(STATIONS, VALUES).extrapolated(Sites.bare(cells))
    assert np.array_equal(flagged, cdist(cells, STATIONS.xy).min(axis=1) > widest_gap)


@pytest.mark.parametrize(
    "method", [Spline(0), Kriging(variogram=Variogram("spherical", 0, 30, 7000))]
)
def test_an_exact_interpolator_averages_two_stations_at_one_place(method):
    twins = STATIONS.take(np.arange(-1, 40))
    model = method.fit(twins, np.append(VALUES[-1] + 6, VALUES))
    assert model.predict(STATIONS) == pytest.approx(VALUES + 3 * (np.arange(40) == 39), abs=0.01)


def test_interpolating_all_scores_equals_interpolating_each_hour():
    rng = np.random.default_rng(0)
    angle = 2 * np.pi * (np.arange(24) + 0.5) / 24
    curves = VALUES[:, None] + rng.normal(0, 3, (40, 2)) @ [np.sin(angle), np.cos(2 * angle)]
    model = ScoreInterpolation(Kriging(variogram=SPHERICAL), components=23, smoothing=0)
    by_hour = [
        Kriging(variogram=SPHERICAL).fit(STATIONS, hour).predict(PLACES) for hour in curves.T
    ]
    assert model.fit(STATIONS, curves).predict(PLACES) == pytest.approx(np.transpose(by_hour))
