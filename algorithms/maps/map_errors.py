"""How a map's errors go together from place to place. docs/health.md has the mathematics."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

LOCAL_METRES = 100.0  # the length scale of what no station can tell of a street
# These three are tuned, on simulated cities other than those of benchmarks/accuracy_policy.py.
_SITING = 0.025  # shared however many stations there are, since they are not where people live
_REGIONAL = 0.8  # of what is not shared
_OF_SPACING = 0.5  # of the mean distance to a station's second neighbour


@dataclass(frozen=True)
class MapErrors:
    """Shares of each place's error variance. What is left of 1 is local.

    By default all places err alike, which is the safe guess where nothing is known.
    """

    shared: float = 1.0  # by the whole map
    regional: float = 0.0  # correlated as exp(−distance² / 2 length_scale²)
    length_scale: float = LOCAL_METRES

    def __post_init__(self) -> None:
        if not (min(self.shared, self.regional, self.local + 1e-9) >= 0 and self.length_scale > 0):
            raise ValueError("its errors' shares do not add up")

    @classmethod
    def of(cls, xy: np.ndarray) -> MapErrors:
        """Of a map that was fitted to stations at these places, in metres."""
        from scipy.spatial import cKDTree  # slow to import, and not needed to read a surface

        places = np.unique(xy, axis=0)
        if len(places) < 3:
            return cls()
        # The stations tell the map's level, and nothing of what is smaller than their spacing.
        spacing = float(cKDTree(places).query(places, [3])[0].mean())
        shared, length_scale = 1 / len(places) + _SITING, _OF_SPACING * spacing
        return cls(shared, _REGIONAL * (1 - shared), max(length_scale, LOCAL_METRES))

    @property
    def local(self) -> float:
        return 1 - self.shared - self.regional

    def to_state(self) -> dict[str, float]:
        return {"shared": self.shared, "regional": self.regional, "length_scale": self.length_scale}

    @classmethod
    def from_state(cls, state: Mapping[str, float]) -> MapErrors:
        return cls(*(float(state[key]) for key in ("shared", "regional", "length_scale")))
