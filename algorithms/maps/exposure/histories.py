"""The mean of the real hours that someone spent at one place after another, and its interval."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import batches, ragged
from ...measurements.stamps import HOUR
from ...models.dated.errors import ErrorModel, TimeMeans
from ...progress import Progress
from ..dated_surface import DatedSurface
from .addresses import Addresses
from .columns import ratio, rounded
from .moments import SurfaceClock
from .people import TimeSpent
from .stay_times import FOREVER, timeline_key

DIGITS = 6  # the surface's hours are single precision, and more would be noise
_PIECES_AT_ONCE = 65_000
_MOST_PARTNERS = 24  # other pieces that each is paired with, so that long diaries stay linear


class Asked(NamedTuple):
    """Windows in real seconds, each put to one history. A window with NaN has no answer."""

    history: np.ndarray
    start: np.ndarray
    end: np.ndarray


class Figures(NamedTuple):
    """For each window."""

    values: np.ndarray  # (4, windows): the mean, its interval, and the per cent that it is of
    spent: TimeSpent

    @property
    def coverage(self) -> np.ndarray:
        return self.values[-1]

    def columns(self, name: str = "") -> dict[str, np.ndarray]:
        names = ("lower", "upper", "coverage")
        labels = [name, *(f"{name}_{each}" for each in names)] if name else ["exposure", *names]
        return {label: rounded(values, DIGITS) for label, values in zip(labels, self.values)}


@dataclass(frozen=True)
class Histories:
    """Stretches of time at places, ordered by history and time. None overlaps another."""

    surface: DatedSurface
    places: Addresses
    history: np.ndarray  # of each stretch
    place: np.ndarray
    start: np.ndarray
    end: np.ndarray
    is_shared: np.ndarray  # whether another stay claimed it too

    def spent_at(self, place_of_history: np.ndarray) -> Histories:
        """The same times, all at one place. A history whose place is negative has none."""
        place = place_of_history[self.history]
        kept = place >= 0
        parts = {key: getattr(self, key)[kept] for key in ("history", "start", "end", "is_shared")}
        return replace(self, place=place[kept], **parts)

    def over(self, asked: Asked, progress: Progress) -> Figures:
        first, count = self._stretches_in(asked)
        values, spent = np.empty((4, len(count))), np.empty((len(TimeSpent._fields), len(count)))
        for some in progress.each(list(batches(np.maximum(count, 1), _PIECES_AT_ONCE))):
            windows = _bounded(Asked(*(each[some] for each in asked)))
            values[:, some], spent[:, some] = self._batch(
                windows, first[some], count[some], progress
            )
        return Figures(values, TimeSpent(*spent))

    @cached_property
    def _keys(self) -> tuple[np.ndarray, np.ndarray]:
        return timeline_key(self.history, self.start), timeline_key(self.history, self.end)

    def _stretches_in(self, asked: Asked) -> tuple[np.ndarray, np.ndarray]:
        """The first of each window, and how many it has."""
        history, start, end = _bounded(asked)
        first = np.searchsorted(self._keys[1], timeline_key(history, start), "right")
        after = np.searchsorted(self._keys[0], timeline_key(history, end))
        return first, (after - first) * (end > start)

    def _batch(
        self, asked: Asked, first: np.ndarray, count: np.ndarray, progress: Progress
    ) -> Figures:
        """Window w is cut into ``count[w]`` pieces, by the stretches from ``first[w]`` on."""
        window, within = ragged(count)
        stretch, length = first[window] + within, asked.end - asked.start
        low = np.maximum(self.start[stretch], asked.start[window])
        high = np.minimum(self.end[stretch], asked.end[window])
        hours, clock = self.surface.hours, SurfaceClock(self.surface.timeline)
        at = self.places.take(self.place[stretch])
        places = self.surface.of_cells(at.cells, at.xy, self.surface.surface.raster.crs)
        means = hours.over(places, clock.position(low), clock.position(high), progress)
        measured = np.where(places.on_map, np.round(means.coverage * (high - low)), 0)

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(window, values, len(count))

        known = np.flatnonzero(measured > 0)
        pieces = TimeMeans(
            means.mean[known], means.persistent[known], means.passing[known], measured[known] / HOUR
        )
        whole = _joined(pieces, window[known], len(count), at.metres[known], hours.errors)
        spent = TimeSpent(
            total(measured),
            length - total(high - low),
            total((high - low) * self.is_shared[stretch]),
            total((high - low) * ~places.on_map),
            total(measured * (places.extrapolated > 0)),
        )
        coverage = per_cent(spent.counted, length)
        return Figures(np.array([whole.mean, whole.lower, whole.upper, coverage]), spent)


def _bounded(asked: Asked) -> Asked:
    """A window that is none becomes empty."""
    is_window = asked.end > asked.start
    bounds = (np.where(is_window, bound, 0).clip(-FOREVER, FOREVER) for bound in asked[1:])
    return Asked(asked.history, *bounds)


def per_cent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return (100 * ratio(part, whole)).round(4)


def _joined(
    pieces: TimeMeans, window: np.ndarray, count: int, metres: np.ndarray, errors: ErrorModel
) -> TimeMeans:
    """Each window's mean of its pieces, whose ``coverage`` holds their measured hours.

    Errors go together as far as the places' do. Pieces at one place give the undivided interval.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(window, values, count)

    hours = total(pieces.coverage)
    share = pieces.coverage / hours[window]
    deviation = share * np.sqrt(pieces.persistent)
    together = _mean_correlation(deviation, window, count, metres, errors)
    apart = total(deviation**2)
    persistent = apart + together * (total(deviation) ** 2 - apart)
    # At one place, passing errors average away over the whole time, as if it had not been cut.
    left = errors.remaining_after(hours)[window], errors.remaining_after(pieces.coverage)
    undivided = total(share * pieces.passing * np.nan_to_num(ratio(*left)))
    passing = together * undivided + (1 - together) * total(share**2 * pieces.passing)
    mean = np.where(hours > 0, total(share * pieces.mean), np.nan)
    return TimeMeans(mean, persistent, passing, hours)


def _mean_correlation(
    weights: np.ndarray, window: np.ndarray, count: int, metres: np.ndarray, errors: ErrorModel
) -> np.ndarray:
    """Over the pairs of each window's pieces, or an even sample of them; 1 where there is none."""
    sizes = np.bincount(window, minlength=count)
    within, size = ragged(sizes)[1], sizes[window]
    sums, active = np.zeros((2, count)), np.arange(len(window))
    for step in range(1, min(int(sizes.max(initial=0)), _MOST_PARTNERS + 1)):
        active = active[size[active] > step]
        stride = np.maximum((size[active] - 1) / _MOST_PARTNERS, 1)
        shift = np.ceil((step - 0.5) * stride).astype(int)
        partner = active - within[active] + (within[active] + shift) % size[active]
        product = weights[active] * weights[partner]
        correlation = errors.correlation(np.hypot(*(metres[active] - metres[partner]).T))
        sums += [
            np.bincount(window[active], each, count) for each in (product * correlation, product)
        ]
    return np.nan_to_num(ratio(*sums), nan=1.0)
