"""The default model, of curves or of one value a place. docs/methods/blend.md has the mathematics.

>>> model = Blend().fit(stations, hour_of_day_means)
>>> model.predict(addresses)  # hourly means, shaped (addresses, 24)
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...predictors.recipe import Recipe, Sites
from ..curves import fourier
from ..curves.diurnal import DiurnalCurves
from ..curves.fpca import fpca, smooth
from ..method import Assessment, DiurnalMethod, Method
from .field import Field
from .fitting import COMPONENTS, fit_field

_TO_FOURIER = fourier.through_hourly_means(np.eye(24))
_BLOCK = 4096
_PAIRS_AT_ONCE = 10**7  # of a cell and a station: few enough for cancel to answer
_LOWEST_LEVEL = 0.5  # intervals narrow with the level, but a clean place is never certain


def root_shift(values: np.ndarray) -> float:
    """Added before a square root is taken, to keep values near or below zero off its steep end."""
    return float(0.05 * np.nanmean(np.abs(values)) - min(np.nanmin(values), 0))


class BlendBase(Method):
    """A field of square roots, which a subclass squares again.

    Stations whose ``Sites`` have an ``error_variance`` count for less by that much.
    """

    field_: Field

    @abstractmethod
    def _squared(self, scores: np.ndarray) -> np.ndarray:
        """From scores of the roots to what the method predicts."""

    @abstractmethod
    def _spread(self, relative: np.ndarray) -> np.ndarray:
        """From each place's interval as a multiple of ``_half_widths``."""

    def _fit_roots(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        roots = np.sqrt(observed + root_shift(observed))
        if sites.error_variance is not None:
            # d(root²) = 2 root d(root). The level is the network's, or low readings gain weight.
            level = max(4 * float(np.mean(roots**2)), 1e-300)
            sites = replace(sites, error_variance=sites.error_variance / level)
        self.field_, used = fit_field(sites, roots, self.progress)
        # A square of a mean is less than a mean of squares: the stations' mean is restored.
        self.mean_square_ = (self.field_.values(sites.select(used)) ** 2).mean(axis=0)
        return used

    @property
    def cells_at_once(self) -> int:  # type: ignore[override]
        """A coarse cell needs four nodes of the lattice, and each of those every station."""
        return min(Method.cells_at_once, _PAIRS_AT_ONCE // len(self.field_.spatial.xy))

    @property
    def _half_widths(self) -> np.ndarray:
        return 2 * self.field_.widths * self.field_.mean

    def _keep(self, sites: Sites, used: Sequence[Recipe]) -> None:
        super()._keep(sites, used)
        # Away from roads their increment falls to nothing, even if every station is at a kerb.
        # The far term also stands for the city around them, so it keeps its range.
        self.low_[[r.is_emission and r.operation != "dispersion_far" for r in used]] = 0

    def _predict(self, sites: Sites) -> np.ndarray:
        self.progress.check()
        return self._squared(self.field_.at(sites).scores)

    def spread(self, sites: Sites) -> np.ndarray | None:
        return self.assess(sites, True).spread

    def extrapolated(self, sites: Sites) -> np.ndarray:
        return self.assess(sites, False).extrapolated

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        field, bounds = self.field_, np.array([self.low_, self.high_])
        scores, variance, unlike = field.at(sites.select(self.used_), bounds, self.clamp)
        gain = field.components.mean(axis=1) / max(field.mean.mean(), 1e-300)
        level = np.maximum(1 + scores @ gain.astype(scores.dtype), _LOWEST_LEVEL)
        return Assessment(self._squared(scores), unlike, self._spread(level * np.sqrt(variance)))

    def to_state(self) -> dict[str, Any]:
        mean_square = {"shape": [len(self.mean_square_)], "values": self.mean_square_.tolist()}
        return {"field": self.field_.to_state(), "mean_square": mean_square}

    def load_state(self, state: dict[str, Any]) -> None:
        self.field_ = Field.from_state(state["field"])
        self.mean_square_ = np.array(state["mean_square"]["values"], dtype=float)


class BlendMeans(BlendBase):
    """The blend of one value a station, such as the yearly means of diffusion tubes."""

    kind = "blend_means"

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        self.mean_ = float(observed.mean())
        return self._fit_roots(sites, observed[:, None])

    def _squared(self, scores: np.ndarray) -> np.ndarray:
        roots = scores[:, 0] * self.field_.components.item() + self.field_.mean.item()
        return np.maximum(roots, 0) ** 2 + (self.mean_ - self.mean_square_.item())

    def _spread(self, relative: np.ndarray) -> np.ndarray:
        return relative * self._half_widths.item()

    def to_state(self) -> dict[str, Any]:
        return {**super().to_state(), "mean": self.mean_}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        self.mean_ = float(state["mean"])


class Blend(BlendBase, DiurnalMethod):
    """The blend of the stations' hour-of-day means, put in the diurnal surface's form."""

    kind = "blend"

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        gaps = ~np.isfinite(observed)
        if gaps.any():
            smoothed = smooth(observed).coefficients @ fourier.HOURLY_BASIS.T
            observed = np.where(gaps, smoothed, observed)
        used = self._fit_roots(sites, observed)
        curves = fpca(fourier.through_hourly_means(observed), COMPONENTS).curves
        spreads = fourier.through_hourly_means(self._half_widths)[None]
        self.curves_ = DiurnalCurves(curves.mean, curves.components, spreads)
        return used

    def _spread(self, relative: np.ndarray) -> np.ndarray:
        return relative[:, None]

    def _squared(self, scores: np.ndarray) -> np.ndarray:
        """From scores of the roots to scores of the curves."""
        to_curve = _TO_FOURIER @ self.curves_.components.T
        offset, dtype = self.mean_square_ @ to_curve, scores.dtype
        to_roots = np.column_stack([self.field_.components.T, self.field_.mean]).astype(dtype)
        terms = np.vstack([scores.T, np.ones(len(scores), dtype)])
        result = np.empty((to_curve.shape[1], len(scores)), dtype)
        for start in range(0, len(scores), _BLOCK):
            roots = to_roots @ terms[:, start : start + _BLOCK]
            if roots.min() < 0:  # seldom so, and the test is the cheaper
                np.maximum(roots, 0, out=roots)
            squares = np.square(roots, out=roots)
            result[:, start : start + _BLOCK] = to_curve.T.astype(dtype) @ squares
        result -= offset.astype(dtype)[:, None]
        return result.T
