"""The FLUR paper's Eq. 14: y(s, t) = α₀ + Σ αⱼxⱼ(s) + ρω(s, t) + z(t) + ε(s, t).

It is fitted to the 24 hours as they are, then put in the form of every diurnal model: each
place's 24 predictions become a Fourier curve, described by a few scores.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..predictors.recipe import Recipe, Sites
from ..progress import Progress
from .curves import fourier
from .curves.fpca import fpca, smooth
from .escape import select
from .interpolation.kriging import Kriged, KrigedValues, KrigingError
from .interpolation.radial import RadialFunction
from .method import DiurnalMethod
from .spacetime_likelihood import SpacetimeEstimate, estimate


class Spacetime(Kriged, DiurnalMethod):
    """It chooses its predictors as FLUR does, so that the two differ in the model alone.

    Parameters
    ----------
    selection, components, clamp
        As in ``Flur``.

    Examples
    --------
    >>> model = airshed.fit(curves, [roads], airshed.Spacetime(), folds="none")
    """

    kind = "spacetime"
    min_stations = 5

    estimate_: SpacetimeEstimate  # only after fit

    def __init__(
        self,
        selection: str = "auto",
        components: int | None = None,
        clamp: bool = True,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(clamp, progress)
        self.selection, self.components = selection, components

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        levels = smooth(observed).coefficients[:, 0]
        sites = sites.select(select(sites, levels, self.selection))
        self.estimate_ = found = estimate(sites.xy, sites.values, observed, self.progress)
        hourly = found.function
        fitted = hourly(sites.xy, sites.values, found.variogram.correlation)
        curves = fpca(fourier.through_hourly_means(fitted), self.components).curves
        # Scores are linear in the 24 predictions, so they are radial functions themselves.
        to_scores = fourier.through_hourly_means(np.eye(24)) @ curves.components.T
        self.function_ = RadialFunction(
            sites.xy,
            hourly.weights @ to_scores,
            hourly.intercept @ to_scores - curves.components @ curves.mean,
            hourly.slopes @ to_scores,
        )
        self.curves_ = replace(curves, spreads=fourier.through_hourly_means(np.ones((1, 24))))
        self.stations_ = sites.xy
        self.error_ = KrigingError(found.variogram, sites.xy, sites.values)
        return sites.recipes

    def kriged(self, sites: Sites) -> KrigedValues:
        """With the kriging error of one hour, as if that hour alone had told the fixed effects.

        The model takes a station's 24 hours for independent evidence on them. They are not, so
        its own interval would be too narrow.
        """
        scores, half_width = super().kriged(sites)
        return KrigedValues(scores, half_width[:, None])
