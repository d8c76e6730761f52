"""One figure for each place from its many days or hours, by the predictive distribution.

Each function takes ``TimeMeans`` shaped (places, times). ``shared`` is the part of the passing
variance that all of those times have in common.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..gaussian_process import Z90
from .errors import ErrorModel, TimeMeans

_HALVINGS = 7  # and then a straight line, which leaves a percentile within about 0.1%
_NO_CHANCE = 5  # deviations below a limit, where the chance is zero in single precision
_DEVIATIONS = 4  # the furthest that errors can move a percentile


class Summary(NamedTuple):
    value: np.ndarray
    lower: np.ndarray | None = None  # of the 90% interval
    upper: np.ndarray | None = None


def shared_part(errors: ErrorModel, hours_each: int, count: int) -> float:
    of_one, of_all = errors.remaining_after(np.array([1, count]) * hours_each).tolist()
    return of_all / of_one if of_one > 0 else 0.0


def mean_of(times: TimeMeans, shared: float) -> TimeMeans:
    persistent = np.sqrt(times.persistent).mean(axis=1) ** 2
    passing = shared * times.passing.mean(axis=1)
    return TimeMeans(times.mean.mean(axis=1), persistent, passing, np.ones(1))


def could_pass(times: TimeMeans, limit: float, with_interval: bool) -> np.ndarray:
    """Which times add anything to a count. For an hourly limit, few do."""
    deviations = _NO_CHANCE + Z90 * with_interval
    return np.sqrt(times.mean) + deviations * times.root_deviation >= limit**0.5


def count_above(
    times: TimeMeans, limit: float, shared: float, with_interval: bool, count: int | None = None
) -> Summary:
    """The expected count: the sum of each time's chance.

    ``count`` is the number of all times, where some that could not pass the limit are left out.
    """
    expected = times.chance_above(limit).sum(axis=1)
    if not with_interval:
        return Summary(expected)
    # The common error moves all times together. The rest decides each time by itself.
    common, own = np.sqrt(times.persistent + shared * times.passing), (1 - shared) * times.passing
    distances = []
    for sign in (-1, 1):
        roots = np.maximum(times.root_centre + sign * Z90 * common, 0)
        chances = _around(roots, own).chance_above(limit)
        moved = np.maximum(sign * (chances.sum(axis=1) - expected), 0)
        distances.append(np.sqrt(moved**2 + Z90**2 * np.einsum("pt,pt->p", chances, 1 - chances)))
    lower, upper = expected - distances[0], expected + distances[1]
    return Summary(expected, np.maximum(lower, 0), np.minimum(upper, count or times.mean.shape[1]))


def percentile_of(times: TimeMeans, percent: float, shared: float) -> TimeMeans:
    """The level that as many times are expected to pass as the percentile's rank leaves above it.

    The common error moves that level without spreading the times, so it goes into the interval.
    """
    count, own = times.mean.shape[1], (1 - shared) * times.passing
    spread, above = _around(times.root_centre, own), (1 - percent / 100) * (count - 1) + 0.5
    rank = min(int(count - above), count - 1)
    middle = np.partition(times.root_centre, rank, axis=1)[:, rank]
    margin = _DEVIATIONS * np.sqrt(own.max(axis=1))
    low, high = np.maximum(middle - margin, 0), middle + margin
    at_low, at_high = np.full_like(low, count), np.zeros_like(low)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        chances = spread.chance_above(middle[:, None] ** 2)
        found = chances.sum(axis=1)
        rises = found > above
        low, at_low = np.where(rises, middle, low), np.where(rises, found, at_low)
        high, at_high = np.where(rises, high, middle), np.where(rises, at_high, found)
    root = low + (high - low) * (at_low - above) / (at_low - at_high)
    # The times that might fall on either side of the level are those whose errors move it.
    doubt = chances * (1 - chances) + 1e-20
    total = doubt.sum(axis=1)
    persistent, passing = (
        np.einsum("pt,pt->p", doubt, variance) / total
        for variance in (times.persistent, times.passing)
    )
    passing *= shared + (1 - shared) / np.maximum(np.pi * total, 1)
    return TimeMeans(root**2 + persistent + passing, persistent, passing, np.ones(1))


def _around(roots: np.ndarray, variance: np.ndarray) -> TimeMeans:
    return TimeMeans(roots**2 + variance, np.zeros(1, np.float32), variance, np.ones(1))
