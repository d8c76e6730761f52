"""Places whose hours are worked out together, and a bound that spares most of that work."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

VALUES_AT_ONCE = 2**17  # places × times in one array, few enough for the processor's cache
PLACES_AT_ONCE = 8192


@dataclass(frozen=True)
class Neighbours:
    """Their roots are ``weights @ features``. A time is one hour, or a day's hours."""

    rows: np.ndarray  # their positions among the places that were asked about
    features: np.ndarray  # (features, places)
    persistent: np.ndarray  # as in DatedPlaces
    remoteness: np.ndarray
    weights: np.ndarray  # (times, hours, features)
    is_mesh: bool = False  # then the features are few
    is_ceiling: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def ceiling(self) -> Neighbours:
        """One made-up place, whose roots and variances none of these exceeds at any hour.

        The features move together, so a box along their principal axes holds them closely.
        """
        centre = self.features.mean(axis=1)
        departures = self.features - centre[:, None]
        axes = np.linalg.eigh(departures @ departures.T)[1]
        along = axes.T @ departures
        low, high = along.min(axis=1), along.max(axis=1)
        box = np.column_stack([centre + axes @ (low + high) / 2, axes * (high - low) / 2])
        roots = np.abs(self.weights.reshape(-1, len(box)) @ box) @ np.ones_like(box[0])
        return Neighbours(
            self.rows[:1],
            np.ones((1, 1), np.float32),
            self.persistent.max(keepdims=True),
            self.remoteness.max(keepdims=True),
            roots.reshape(*self.weights.shape[:2], 1),
            is_ceiling=True,
        )

    def batches(self, values_each: int) -> Iterator[Neighbours]:
        size = min(PLACES_AT_ONCE, max(16, VALUES_AT_ONCE // max(values_each, 1)))
        size = -(-len(self) // max(1, round(len(self) / size)))
        for start in range(0, len(self), size):
            some = slice(start, start + size)
            yield replace(
                self,
                rows=self.rows[some],
                features=self.features[:, some],
                persistent=self.persistent[some],
                remoteness=self.remoteness[some],
            )
