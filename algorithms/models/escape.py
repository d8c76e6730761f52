"""Which predictors a land-use regression keeps: the supervised stepwise rules of ESCAPE."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from ..choices import one_of
from ..predictors.radius import z_scores
from ..predictors.recipe import Recipe, Sites
from .least_squares import COLLINEAR, independent_columns

SELECTIONS = ("auto", "all", "escape")
MIN_GAIN = 0.01  # of adjusted R²
MAX_P = 0.10
MAX_INFLATION = 3.0
MOSTLY_ZERO = 0.9  # a candidate that is zero at a larger share of the stations is skipped


def select(sites: Sites, response: np.ndarray, selection: str = "escape") -> list[Recipe]:
    """``all`` keeps every predictor, and ``escape`` puts every one to the rules.

    ``auto`` keeps those that the user made ready, and puts the candidates to the rules.
    """
    return select_many([(sites, response)], selection)[0]


def select_many(problems: Sequence[tuple[Sites, np.ndarray]], selection: str) -> list[list[Recipe]]:
    """``select`` for problems with the same recipes, such as hours. Those of a size go at once."""
    one_of(selection, SELECTIONS, "SELECTION")
    recipes, alike = problems[0][0].recipes, defaultdict(list)
    signs = np.array([recipe.sign for recipe in recipes])
    keeps = [selection == "all" or (selection == "auto" and each.is_given) for each in recipes]
    given = np.flatnonzero(keeps)
    for number, (sites, _) in enumerate(problems):
        forced = given[independent_columns(sites.values[:, given])] if len(given) else ()
        alike[len(sites), tuple(forced)].append(number)
    found = {}
    for (rows, forced), numbers in alike.items():
        some = (problems[number] for number in numbers)
        tables = np.array([np.column_stack([sites.values, response]) for sites, response in some])
        offered = (tables[..., :-1] == 0).mean(axis=1) <= MOSTLY_ZERO
        offered[:, given] = False
        tables = z_scores(tables.swapaxes(0, 1)).transpose(1, 2, 0) / np.sqrt(rows - 1)
        added = _backward(tables, forced, _forward(tables.copy(), signs, forced, offered))
        found.update({number: [*forced, *more] for number, more in zip(numbers, added)})
    return [[recipes[column] for column in found[number]] for number in range(len(problems))]


def _forward(
    tables: np.ndarray, signs: np.ndarray, forced: Sequence[int], offered: np.ndarray
) -> list[list[int]]:
    """Tries every candidate at once, by sweeping each chosen column out of all the others.

    ``tables`` (problems, columns, rows) have centred columns of length 1, and the response last.
    """
    rows, going = tables.shape[2], np.arange(len(tables))
    slopes = np.empty((len(tables), 0, tables.shape[1]))  # of every column on the chosen ones
    added: list[list[int]] = [[] for _ in tables]
    for count in range(rows - 2 if offered.any() else 0):
        own = np.einsum("pcr,pcr->pc", tables, tables)
        if count < len(forced):
            best = np.full(len(going), forced[count])
        else:
            whole, each, freedom = own[:, -1:], own[:, :-1], rows - 1 - count
            slope = (tables[:, :-1] @ tables[:, -1, :, None])[..., 0] / np.maximum(each, COLLINEAR)
            gain = (rows - 1) * (whole / freedom - (whole - slope**2 * each) / (freedom - 1))
            earlier, moved = slopes[:, len(forced) :, -1:], slopes[:, len(forced) :, :-1]
            turns = (earlier * (earlier - moved * slope[:, None]) <= 0).any(axis=1)
            allowed = offered[going] & (each > COLLINEAR) & (signs * slope >= 0) & ~turns
            gain[~allowed] = -np.inf
            best = gain.round(10).argmax(axis=1)
            if not (gains := gain[np.arange(len(going)), best] > MIN_GAIN).all():
                going, best, own = going[gains], best[gains], own[gains]
                tables, slopes = tables[gains], slopes[gains]
            if not len(going):
                break
            for problem, column in zip(going.tolist(), best.tolist()):
                added[problem].append(column)
        every = np.arange(len(going))
        chosen = tables[every, best]
        on_best = (tables @ chosen[..., None])[..., 0] / own[every, best, None]
        slopes -= slopes[every, :, best, None] * on_best[:, None]
        slopes = np.concatenate([slopes, on_best[:, None]], axis=1)
        tables -= on_best[..., None] * chosen[:, None]
    return added


def _backward(tables: np.ndarray, forced: Sequence[int], added: list[list[int]]) -> list[list[int]]:
    """Drops the worst of ``added`` while a p-value is too high, and then while an inflation is."""
    significant = np.zeros(len(tables), bool)
    for count in range(max(map(len, added)), 0, -1):
        if not (own := [problem for problem, each in enumerate(added) if len(each) == count]):
            continue
        columns = np.array([[*forced, *added[problem], -1] for problem in own])
        triangle = np.linalg.qr(tables[np.array(own)[:, None], columns].swapaxes(1, 2), "r")
        inverse = np.linalg.inv(triangle[:, :-1, :-1])[:, -count:]
        inflation, freedom = (inverse**2).sum(axis=2), tables.shape[2] - columns.shape[1]
        errors = np.sqrt(triangle[:, -1, -1:] ** 2 / freedom * inflation)
        slopes = (inverse @ triangle[:, :-1, -1:])[..., 0]
        p_values = 2 * stdtr(freedom, -np.abs(slopes) / np.maximum(errors, 1e-150))
        significant[own] |= p_values.max(axis=1) <= MAX_P
        for problem, its_p_values, its_inflation in zip(own, p_values, inflation):
            values = its_inflation if significant[problem] else its_p_values
            if not significant[problem] or values.max() > MAX_INFLATION:
                # Two predictors inflate each other equally; the later goes, whatever the rounding.
                added[problem].pop(np.flatnonzero(values >= values.max() * (1 - 1e-9))[-1])
    return added
