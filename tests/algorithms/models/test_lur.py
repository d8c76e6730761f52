"""The regression against R's lm, and the ESCAPE rules against a slow, literal version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from r_numbers import FLUR as R

from airshed.algorithms.models.escape import select
from airshed.algorithms.models.least_squares import regress
from airshed.algorithms.models.lur import Lur
from airshed.algorithms.predictors.radius import autocorrelation
from airshed.algorithms.predictors.recipe import Recipe, Sites


def test_the_regression_and_its_diagnostics_match_r():
    fit = regress(R["x"], R["y"])
    table = np.column_stack([fit.coefficients, fit.standard_errors, fit.p_values])
    np.testing.assert_allclose(table, R["regression"][:, [0, 1, 3]], rtol=1e-8)
    np.testing.assert_allclose(fit.cooks_distance, R["cook"], rtol=1e-8)
    np.testing.assert_allclose(fit.inflation, R["inflation"], rtol=1e-8)
    assert fit.adjusted_r2 == pytest.approx(R["adjusted_r2"])
    assert autocorrelation(R["xy"], fit.residuals)[0] == pytest.approx(R["residual_moran"])


def literal_escape(x, y, signs):
    chosen, reached, directions = [], 0.0, []
    while len(chosen) < len(y) - 2:
        trials = []
        for candidate in sorted(set(range(x.shape[1])) - set(chosen)):
            fit = regress(x[:, [*chosen, candidate]], y)
            *earlier, own = np.sign(fit.coefficients[1:])
            if earlier == directions and own * signs[candidate] >= 0:
                trials.append((fit.adjusted_r2, candidate, own))
        if not trials or max(trials)[0] - reached <= 0.01:
            break
        reached, best, direction = max(trials)
        chosen, directions = [*chosen, best], [*directions, direction]
    while chosen and (p := regress(x[:, chosen], y).p_values[1:]).max() > 0.1:
        chosen.pop(p.argmax())
    while chosen and (vif := regress(x[:, chosen], y).inflation.round(8)).max() > 3:
        chosen.pop(len(vif) - 1 - vif[::-1].argmax())
    return chosen


@given(seed=st.integers(0, 10_000), count=st.integers(12, 60))
def test_selection_follows_the_rules(seed, count):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 14)) + rng.normal(size=(count, 3)) @ rng.normal(size=(3, 14))
    y = x[:, :4] @ rng.normal(size=4) + rng.normal(size=count)
    signs = rng.integers(-1, 2, 14)
    recipes = tuple(Recipe(f"x{n}", "distance", None, int(sign)) for n, sign in enumerate(signs))
    assert select(Sites(x[:, :2], x, recipes), y) == [
        recipes[n] for n in literal_escape(x, y, signs)
    ]


def test_planted_coefficients_are_found_and_a_mostly_zero_candidate_is_skipped():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(60, 5)), np.arange(60) < 2])
    y = 30 + 4 * x[:, 1] - 3 * x[:, 3] + rng.normal(0, 0.05, 60)
    recipes = tuple(Recipe(f"x{n}", "distance") for n in range(6))
    sites = Sites(x[:, :2], x, recipes)
    model = Lur().fit(sites, y)
    assert model.used_ == (recipes[1], recipes[3])
    np.testing.assert_allclose(model.coefficients_, [30, 4, -3], atol=0.03)
    assert recipes[5] not in Lur().fit(sites, y + 50 * x[:, 5]).used_


def test_auto_keeps_what_the_user_made_ready():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3))
    recipes = (Recipe("ready", "band"), Recipe("a", "distance"), Recipe("b", "distance"))
    sites, y = Sites(x[:, :2], x, recipes), 5 * x[:, 2] + rng.normal(0, 0.1, 40)
    assert select(sites, y, "auto") == [recipes[0], recipes[2]]
    assert select(sites, y, "escape") == [recipes[2]]
    assert select(sites, y, "all") == list(recipes)


@pytest.mark.parametrize("selection", ["escape", "auto"])
def test_many_problems_at_once_are_each_fitted_as_alone(selection):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(25, 30)) + rng.normal(size=(25, 3)) @ rng.normal(size=(3, 30))
    recipes = (Recipe("ready", "band"), *(Recipe(f"x{n}", "distance") for n in range(29)))
    sites, problems = Sites(x[:, :2], x, recipes), []
    for _ in range(40):
        rows = rng.permutation(25)[: rng.integers(22, 25)]
        y = x[rows, :4] @ rng.normal(size=4) * rng.integers(2) + rng.normal(size=len(rows))
        problems.append((sites.take(rows), y))
    for model, problem in zip(Lur(selection).fit_many(problems), problems):
        alone = Lur(selection).fit(*problem)
        assert model.used_ == alone.used_
        np.testing.assert_allclose(model.predict(sites), alone.predict(sites))
