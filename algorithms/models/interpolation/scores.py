"""Curves from places alone: smooth them, find their components, and interpolate each score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...predictors.recipe import Recipe, Sites
from ..curves import fourier
from ..curves.fpca import Fpca, fpca, smooth
from ..gaussian_process import Z90
from ..method import Assessment, DiurnalMethod
from .cokriging import Cokriging
from .idw import Idw
from .interpolator import FromStations, Interpolator
from .kriging import Kriging
from .spline import Spline

INTERPOLATORS: dict[str, type[Interpolator]] = {
    method.kind: method for method in (Idw, Spline, Kriging, Cokriging)
}


class ScoreInterpolation(FromStations, DiurnalMethod):
    """Each score gets its own power, smoothing or variogram. Kriging is the default."""

    kind = "score_interpolation"

    fpca_: Fpca
    models_: list[Interpolator]  # one a score

    def __init__(
        self,
        interpolator: Interpolator | None = None,
        components: int | None = None,
        smoothing: float | None = None,
    ) -> None:
        self.interpolator = interpolator or Kriging()
        super().__init__(self.interpolator.clamp)
        self.components = components
        self.smoothing = smoothing

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        self.fpca_ = fpca(smooth(observed, self.smoothing).coefficients, self.components)
        self.curves_ = curves = self.fpca_.curves
        self.models_ = self.interpolator.fit_many([(sites, z) for z in self.fpca_.scores.T])
        self.stations_, self.functions_ = sites.xy, len(self.models_)
        if isinstance(self.interpolator, Kriging):
            # What the kept components leave out is error too, at every place alike.
            left_out = np.sqrt(np.nanmean((curves.hourly_means(self.fpca_.scores) - observed) ** 2))
            flat = fourier.through_hourly_means(np.full(24, Z90 * left_out))
            self.curves_ = replace(curves, spreads=np.vstack([curves.components, flat]))
        return self.models_[0].used_

    def _predict(self, sites: Sites) -> np.ndarray:
        return np.column_stack([model._predict(sites) for model in self.models_])

    def spread(self, sites: Sites) -> np.ndarray | None:
        return self.assess(sites, True).spread

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        clamped, flags = self.clamped(sites), self.extrapolated(sites)
        found = [m.kriged(clamped) for m in self.models_ if with_spread and isinstance(m, Kriging)]
        if not found:
            return Assessment(self._predict(clamped), flags, None)
        scores, widths = zip(*found)
        spread = np.column_stack([*widths, np.ones(len(sites))])
        return Assessment(np.column_stack(scores), flags, spread)

    def to_state(self) -> dict[str, Any]:
        return {
            "interpolator": self.interpolator.kind,
            "scores": [model.to_state() for model in self.models_],
        }

    def load_state(self, state: dict[str, Any]) -> None:
        method = INTERPOLATORS[state["interpolator"]]
        self.interpolator = method()
        self.models_ = [method() for _ in state["scores"]]
        for model, own in zip(self.models_, state["scores"]):
            model.load_state(own)
        self.stations_, self.functions_ = self.models_[0].stations_, len(self.models_)
