"""A day's one value: its mean, its highest hour, or its highest 8-hour running mean.

As in the EU's directives, a running mean belongs to the day on which it ends, and needs 75% of its
hours. A day needs 75% of its hours, or of its running means.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...measurements.record import DAY
from .errors import TimeMeans
from .hours import DatedPlaces, Part, RealHours, TimeFilter
from .neighbours import VALUES_AT_ONCE, Neighbours
from .timeline import Timeline

CAPTURE = 0.75  # of the hours of a day or any other window, for its statistic to count
_WIDTHS = {"mean": 1, "max": 1, "max8h": 8}  # hours
# In deviations. Tuned so that peaks have no bias at held-out stations, over eight real series.
_SOFTNESS = {"max": 0.5, "max8h": 0.3}
_DAYS_AT_ONCE = 8  # which leaves room in the processor's cache for long rows of places


class DailyValues:
    """For some ``days``, which are positions in ``timeline.days``."""

    def __init__(self, timeline: Timeline, kind: str, days: np.ndarray) -> None:
        self.timeline, self.kind, self.days = timeline, kind, days
        self._width = width = _WIDTHS[kind]
        edges, midnights = timeline.days.edges, timeline.days.dates[days]
        self._lengths = timeline.position(midnights + DAY) - timeline.position(midnights)
        slots = np.arange(1 - width, np.diff(edges).max())
        # (slots, days): each day's rows, after those of the evening before that it needs.
        rows = edges[days] + slots[:, None]
        self._exists = (rows >= 0) & (rows < edges[days + 1])
        self._rows = np.where(self._exists, rows, 0)
        behind = slots[width - 1 :, None] - slots
        self._windows = ((behind >= 0) & (behind < width)).astype(np.float32)  # (windows, slots)

    @property
    def is_measured(self) -> np.ndarray:
        """Which of the days have a value."""
        return np.isfinite(self.of_hours(np.where(self.timeline.measured, 0, np.nan)))

    def of_hours(self, values: np.ndarray) -> np.ndarray:
        """(days,), from one station's measurements on the rows of the timeline."""
        table = values[self._rows]
        known = self._exists & np.isfinite(table)
        scale = self._per_hour(known)
        means, counts = self._windows @ np.where(known, table, 0) * scale, (scale > 0).sum(axis=0)
        if self.kind == "mean":
            found = means.sum(axis=0) / np.maximum(counts, 1)
        else:
            found = means.max(axis=0, where=scale > 0, initial=-np.inf)
        return np.where(counts >= CAPTURE * self._lengths, found, np.nan)

    def at(
        self, hours: RealHours, places: DatedPlaces, matters: TimeFilter | None = None
    ) -> Iterator[Part]:
        """Predicted, as ``RealHours.by_day`` gives them. All of the days must be measured."""
        if self.kind == "mean":
            return hours.by_day(places, self.days, matters)
        known = self._exists & self.timeline.measured[self._rows]
        shares = self._per_hour(known).T[:, :, None] * self._windows * known.T[:, None]
        table = np.where(known, self._rows, -1).T
        return hours.in_parts(places, table, _Peaks(self, hours, table, shares), matters)

    def _per_hour(self, known: np.ndarray) -> np.ndarray:
        """(windows, days): 1 / the hours in each running mean, and 0 where there is none."""
        counts = self._windows @ known
        counted = (counts >= CAPTURE * self._width) & self._exists[self._width - 1 :]
        return (counted / np.maximum(counts, 1)).astype(np.float32)


class _Peaks:
    """A monitor's highest hour is above the highest of the predicted means, since its errors
    give every hour a chance. A soft maximum, as wide as those errors, allows for that."""

    def __init__(
        self, daily: DailyValues, hours: RealHours, table: np.ndarray, shares: np.ndarray
    ) -> None:
        """``shares`` (days, windows, slots) make running means of the hours in ``table``."""
        common, width = hours.common(table.ravel()), _WIDTHS[daily.kind]
        scatter, self._persistent, passing = (
            np.einsum("dws,ds->dw", shares, np.nan_to_num(each).reshape(table.shape))
            for each in (common.mean, common.persistent, common.passing)
        )
        of_window, of_day = hours.errors.remaining_after(np.array([width, 24])).tolist()
        self._passing, self._shares = passing * of_window, shares if width > 1 else None
        self._scatter = np.where(shares.any(axis=2), scatter, -np.inf)[:, :, None]
        self._softness = (
            2 * _SOFTNESS[daily.kind] * (1 - of_day / of_window if of_window else 0) ** 0.5
        )
        self._coverage = daily.timeline.days.coverage[daily.days]

    def __call__(self, group: Neighbours, days: np.ndarray) -> Iterator[Part]:
        slots = group.weights.shape[1]
        for some in group.batches(slots * _DAYS_AT_ONCE):
            found = np.empty((3, len(days), len(some)), np.float32)
            step = max(1, VALUES_AT_ONCE // (slots * len(some)))
            for start in range(0, len(days), step):
                part = slice(start, start + step)
                found[:, part] = self._of_roots(
                    some.weights[part] @ some.features, some, days[part]
                )
            mean, persistent, passing = found.transpose(0, 2, 1)
            yield Part(some.rows, TimeMeans(mean, persistent, passing, self._coverage[days]))

    def _of_roots(self, roots: np.ndarray, some: Neighbours, days: np.ndarray) -> list[np.ndarray]:
        """From (days, slots, places), the peaks and their two variances as (days, places)."""
        means = np.square(roots, out=roots)
        if self._shares is not None:
            means = self._shares[days] @ means
        means += self._scatter[days]
        highest, windows = means.max(axis=1), means.shape[1]
        means -= highest[:, None]
        # The errors are those of the hours that make the peak. A ceiling takes the day's largest.
        tables = self._persistent[days], self._passing[days]
        if some.is_ceiling:
            persistent, passing = (each.max(axis=1, keepdims=True) for each in tables)
        else:
            # On bytes this is five times as fast as argmax.
            numbers = (means == 0).view(np.uint8) * np.arange(windows, dtype=np.uint8)[:, None]
            peak = numbers.max(axis=1) + windows * np.arange(len(days))[:, None]
            persistent, passing = (each.take(peak) for each in tables)
        passing *= some.remoteness
        softness = self._softness * np.sqrt(highest * passing) + 1e-9
        means *= 1 / softness[:, None]
        highest += softness * np.log(np.ones(windows, np.float32) @ np.exp(means, out=means))
        return [highest, persistent * some.persistent, passing]
