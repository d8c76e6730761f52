"""A predictor's recipe, and the values of recipes at a set of places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

SITE_RADIUS = 50.0  # metres: stations this close are one site

# Operations on an input that the user made ready, as against a candidate built from a raw layer.
GIVEN = ("band", "field")

# The power p and the offset d₀, in metres, of each kernel 1 / (d² + d₀²)^(p/2). They are tuned.
DISPERSIONS = {
    "dispersion_near": (2.0, 10.0),
    "dispersion_mid": (1.5, 10.0),
    "dispersion_far": (1.0, 25.0),
}

_NAMES = {
    "band": "{source}",
    "field": "{source}",
    "value": "{source}",
    "focal": "{source} mean {radius:g} m",
    "density": "{source} density {radius:g} m",
    "buffer": "{source} within {radius:g} m",
    "distance": "{source} distance",
    "log_distance": "{source} log distance",
    "inverse_distance": "{source} inverse distance",
    "nearest": "{source} nearest value",
    "dispersion_near": "{source} dispersion, near",
    "dispersion_mid": "{source} dispersion, mid",
    "dispersion_far": "{source} dispersion, far",
}


@dataclass(frozen=True)
class Recipe:
    """One predictor: an operation on a source, at a radius in metres where it has one."""

    source: str  # the source's label, unique within a model
    operation: str = "field"
    radius: float | None = None
    sign: int = 0  # the expected sign of this predictor's effect; 0 allows either
    is_emission: bool = False  # the dispersion of lines with a weight, such as traffic

    @property
    def name(self) -> str:
        return _NAMES[self.operation].format(source=self.source, radius=self.radius)

    @property
    def is_given(self) -> bool:
        return self.operation in GIVEN

    @property
    def is_dispersion(self) -> bool:
        return self.operation in DISPERSIONS


def without_spare_dispersion(recipes: Sequence[Recipe]) -> list[Recipe]:
    """Dispersion stays only for the sources that have no other predictor."""
    described = {recipe.source for recipe in recipes if not recipe.is_dispersion}
    return [r for r in recipes if not (r.is_dispersion and r.source in described)]


@dataclass(frozen=True)
class Sites:
    """Places (stations, addresses or cells) with their predictors: the X of fit and predict."""

    xy: np.ndarray  # (places, 2) in metres
    values: np.ndarray  # (places, recipes), all finite; float32 on a map's cells
    recipes: tuple[Recipe, ...] = field(default=())
    # At stations: the variance of each one's observed mean, such as that of a short sample.
    error_variance: np.ndarray | None = None

    @classmethod
    def bare(cls, xy: np.ndarray) -> Sites:
        return cls(xy, np.empty((len(xy), 0)))

    def __len__(self) -> int:
        return len(self.xy)

    def take(self, rows: np.ndarray) -> Sites:
        errors = None if self.error_variance is None else self.error_variance[rows]
        return Sites(self.xy[rows], self.values[rows], self.recipes, errors)

    def varying(self) -> list[Recipe]:
        """The predictors that differ between these places by more than rounding."""
        varies = np.ptp(self.values, axis=0) > 1e-9 * np.abs(self.values).max(axis=0)
        return [recipe for recipe, kept in zip(self.recipes, varies) if kept]

    def select(self, recipes: Sequence[Recipe]) -> Sites:
        if tuple(recipes) == self.recipes:
            return self
        column_of = {recipe: column for column, recipe in enumerate(self.recipes)}
        columns = [column_of[recipe] for recipe in recipes]
        return replace(self, values=self.values[:, columns], recipes=tuple(recipes))
