"""A Bayesian average over regressions on up to three predictors, found by beam search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MOST_TERMS = 3
_BEAM = 6  # the subsets of each size that are kept
# Tuned on the networks of docs/accuracy.md.
_ODDS_OF_A_TERM = 0.3  # prior odds of all subsets of one size against the size below
_SLAB = 2.0  # a coefficient's prior variance, in units of what one station would tell


@dataclass(frozen=True)
class Subsets:
    log_evidence: float
    coefficients: np.ndarray  # (features, components): the posterior mean
    squares: np.ndarray  # (features,): the first component's posterior second moment
    residual: np.ndarray  # (components,): the expected sum of squares that is left


def average_subsets(
    x: np.ndarray,
    y: np.ndarray,
    likelihood_weights: np.ndarray,
    sign: np.ndarray,
    odds_of_none: float = 1.0,
) -> Subsets:
    """Regress whitened scores ``y`` (stations, components) on whitened ``x`` (stations, features).

    All components share a subset. The noise variance is integrated out. A subset whose first
    component goes against an expected sign has no weight.
    """
    count, width = x.shape
    both = np.hstack([x, y])
    cross, total, norms = y.T @ x, (y**2).sum(axis=0), np.einsum("ij,ij->j", x, x)
    ridge = norms / (_SLAB * count)
    of_volume, of_misfit = -likelihood_weights.sum() / 2, -likelihood_weights * (count - 1) / 2

    # A row for each subset in the beam, which starts with the empty one.
    sets, log_volume, left = np.empty((1, 0), dtype=int), np.zeros(1), total[None]
    links = slopes = np.empty((1, 0, both.shape[1]))  # of every column with, and on, its members
    log_prior = 0.0
    none = np.log(left) @ of_misfit + np.log(odds_of_none)
    found = [(none, sets, left, slopes[..., width:])]
    for size in range(1, min(MOST_TERMS, width, count - 3) + 1):
        explained = np.einsum("bsf,bsf->bf", links, slopes)[:, :width]
        pivot = np.maximum(norms - explained, 0) + ridge
        partial = cross - links[..., width:].swapaxes(1, 2) @ slopes[..., :width]
        lefts = np.maximum(left[..., None] - partial**2 / pivot[:, None], 1e-9 * total[:, None])
        volumes = log_volume[:, None] + np.log(pivot / ridge)
        log_prior += np.log(_ODDS_OF_A_TERM * size / (width - size + 1))
        scores = of_volume * volumes + of_misfit @ np.log(lefts) + log_prior
        scores[partial[:, 0] * sign < 0] = -np.inf
        scores[np.arange(len(sets))[:, None], sets] = -np.inf
        best = _best_distinct(scores, sets)
        if not best:
            break
        parent, added = np.transpose(best)
        sets = np.column_stack([sets[parent], added])
        log_volume, left = volumes[parent, added], lefts[parent, :, added]
        links = np.concatenate([links[parent], (x.T[added] @ both)[:, None]], axis=1)
        normal = links[np.arange(len(sets))[:, None], :, sets]
        slopes = np.linalg.inv(normal + ridge[sets][..., None] * np.eye(size)) @ links
        allowed = (slopes[..., width] * sign[sets] >= 0).all(axis=1)
        scores = np.where(allowed, scores[parent, added], -np.inf)
        found.append((scores, sets, left, slopes[..., width:]))

    log_evidence = float(np.logaddexp.reduce(np.concatenate([entry[0] for entry in found])))
    coefficients, squares, residual = np.zeros(cross.T.shape), np.zeros(width), np.zeros_like(total)
    for scores, sets, left, fitted in found:
        chance = np.exp(scores - log_evidence)
        np.add.at(coefficients, sets, chance[:, None, None] * fitted)
        np.add.at(squares, sets, chance[:, None] * fitted[..., 0] ** 2)
        residual += chance @ left
    return Subsets(log_evidence, coefficients, squares, residual)


def _best_distinct(scores: np.ndarray, sets: np.ndarray) -> list[tuple[int, int]]:
    """The best (set, added feature) pairs, with each resulting subset counted once."""
    costs, enough = -scores.round(7).ravel(), min(_BEAM * MOST_TERMS, scores.size)
    few = np.flatnonzero((costs <= np.partition(costs, enough - 1)[enough - 1]) & (costs < np.inf))
    members = sets.tolist()
    best: dict[frozenset[int], tuple[int, int]] = {}
    for place in few[costs[few].argsort(kind="stable")[:enough]].tolist():
        parent, added = divmod(place, scores.shape[1])
        best.setdefault(frozenset([*members[parent], added]), (parent, added))
    return list(best.values())[:_BEAM]
