"""How the blend sees predictors: their common scale, their families and their prior weights."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ...predictors.recipe import Recipe
from ...progress import Progress

FALLING = ("distance", "log_distance")  # these fall as their source gets denser
_NEARNESS = (*FALLING, "inverse_distance")
_TRAILING_NUMBER = re.compile(r"(.*\D)(\d{1,6})[\s_]?(m|km)?", re.IGNORECASE)
_SMALLEST_RADIUS = 25  # a smaller number at the end of a name is a month or a class
_FENCE = 3.0  # times the span from the 10th to the 90th percentile
_NO_FENCE = 1e30
# Tuned on the networks of docs/accuracy.md.
_ACROSS_FAMILIES = 0.8  # a correlation with another source is trusted a little less
_RIDGE = 0.05
_BACKGROUND_RADIUS = 200  # metres
_UNFITTED_EFFECT = 0.3  # a predictor with no linear effect still counts in likeness


def family_and_radius(recipe: Recipe) -> tuple[str, float | None]:
    """A given predictor named like ``roads_300`` or ``roads 300 m`` is roads at 300 m."""
    match = _TRAILING_NUMBER.fullmatch(recipe.source) if recipe.is_given else None
    if match is None:
        return recipe.source, recipe.radius
    radius = float(match[2]) * (1000 if (match[3] or "").lower() == "km" else 1)
    return match[1].rstrip(" _.-"), radius if radius >= _SMALLEST_RADIUS else None


def of_background(recipes: Sequence[Recipe]) -> list[Recipe]:
    """Beside road terms, a source keeps only its predictors of the wider surroundings, if any."""

    def is_wide(recipe: Recipe) -> bool:
        return (family_and_radius(recipe)[1] or 0) >= _BACKGROUND_RADIUS

    described = {recipe.source for recipe in recipes if is_wide(recipe)}
    return [r for r in recipes if is_wide(r) or r.source not in described or r.operation == "value"]


@dataclass(frozen=True)
class Scaling:
    """Each predictor twice, as z-scores: its cube root, and then as it is."""

    low: np.ndarray  # fences, so that one undeclared fill value cannot flatten a column
    high: np.ndarray
    rooted: np.ndarray  # which columns are amounts; the others have no root taken
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, recipes: Sequence[Recipe]) -> Scaling:
        tenth, ninetieth = np.quantile(values, [0.1, 0.9], axis=0).reshape(2, -1)
        margin = np.where(ninetieth > tenth, _FENCE * (ninetieth - tenth), _NO_FENCE)
        low = np.where(values.min(axis=0) < tenth - margin, tenth - margin, -_NO_FENCE)
        high = np.where(values.max(axis=0) > ninetieth + margin, ninetieth + margin, _NO_FENCE)
        logged = np.array([recipe.operation == "log_distance" for recipe in recipes], dtype=bool)
        rooted = (np.maximum(values.min(axis=0), low) >= 0) & ~logged
        ones = np.ones(2 * len(recipes))
        unscaled = cls(low, high, rooted, 0 * ones, ones).features(values)
        return cls(low, high, rooted, unscaled.mean(axis=1), unscaled.std(axis=1))

    def take(self, kept: np.ndarray) -> Scaling:
        both = np.concatenate([kept, kept + len(self.low)])
        fences = self.low[kept], self.high[kept]
        return Scaling(*fences, self.rooted[kept], self.centre[both], self.spread[both])

    def features(self, values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Shaped (2 × predictors, places), in the precision of ``values``."""
        low, high, centre, inverse = (
            column.astype(values.dtype)[:, None]
            for column in (self.low, self.high, self.centre, 1 / self.spread)
        )
        features = np.empty((len(centre), len(values)), values.dtype) if out is None else out
        roots, plain = features[: len(low)], features[len(low) :]
        values.T.clip(low, high, out=plain)
        # In single precision, this is seven times as fast as numpy's cube root.
        np.log(plain.clip(np.finfo(values.dtype).tiny, np.inf, out=roots), out=roots)
        np.exp(np.multiply(roots, 1 / 3, out=roots), out=roots)
        roots[~self.rooted] = plain[~self.rooted]
        features -= centre
        features *= inverse
        return features


@dataclass(frozen=True)
class Prior:
    """What is expected of each predictor before any concentration is seen."""

    family: np.ndarray  # a number for each source
    share: np.ndarray  # of the variance; a source's total grows as the root of its columns
    urban: np.ndarray  # its weight in one index of how built-up a place is
    sign: np.ndarray  # the effect that the user expects, or 0

    @classmethod
    def of(cls, recipes: Sequence[Recipe], weights: np.ndarray) -> Prior:
        named = [family_and_radius(recipe) for recipe in recipes]
        _, family = np.unique([name for name, _ in named], return_inverse=True)
        share = weights * np.bincount(family)[family] ** -0.5
        share /= share.sum()
        sign = np.array([recipe.sign for recipe in recipes], dtype=int)
        usual = [
            (-1 if recipe.operation in FALLING else 1)
            * (radius is not None or recipe.operation in _NEARNESS)
            for recipe, (_, radius) in zip(recipes, named)
        ]
        return cls(family, share, share * np.where(sign != 0, sign, usual), sign)


class Projection(NamedTuple):
    kept: np.ndarray  # the columns of the predictors to rasterise
    matrix: np.ndarray  # estimates all features from those of the kept predictors


def project(
    features: np.ndarray, effects: np.ndarray, prior: Prior, most: int, progress: Progress
) -> Projection:
    """Projection predictive selection: a few predictors from which the others are estimated.

    They are picked one by one for how much of the fitted ``effects`` (features, any) they
    restore. The fit itself is not repeated on the few, which would use the stations twice.
    """
    count, stations = len(prior.share), features.shape[1]
    if count <= most:
        return Projection(np.arange(count), np.eye(2 * count))
    trust = np.where(prior.family[:, None] == prior.family, 1, _ACROSS_FAMILIES) / stations
    roots, plain = np.split(features, 2)
    effects = effects[:count] + effects[count:]
    unexplained, chosen = roots @ roots.T * trust, np.zeros(count, dtype=bool)
    for _ in range(most):
        progress.check()
        own = np.diag(unexplained) + _RIDGE
        restored = ((unexplained @ effects) ** 2).sum(axis=1)
        restored += unexplained**2 @ (_UNFITTED_EFFECT * prior.share) ** 2
        best = np.where(chosen, -1, (restored / own).round(12)).argmax()
        chosen[best] = True
        unexplained -= np.outer(unexplained[best], unexplained[best] / own[best])
    kept = np.flatnonzero(chosen)

    def regression(half: np.ndarray) -> np.ndarray:
        links = half[kept] @ half.T * trust[kept]
        weights = np.linalg.solve(links[:, kept] + _RIDGE * np.eye(len(kept)), links).T
        weights[kept] = np.eye(len(kept))
        return weights

    return Projection(kept, block_diag(regression(roots), regression(plain)))
