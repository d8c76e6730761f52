"""Ordinary cokriging with a covariate, such as elevation, that is known at every place.

The coregionalisation is the Markov model Z = b·S + R, with R independent of the covariate S:

    γ_ZS = b·γ_SS        γ_ZZ = b²·γ_SS + γ_R

Under it the covariate at the stations and at the place itself screens off all its other values,
and the full cokriging system reduces exactly to b·S plus the ordinary kriging of Z − b·S, whatever
γ_SS is. b is estimated by generalised least squares, and the error allows for that: this is then
kriging with an external drift.
"""

from __future__ import annotations

from ...errors import AirshedError
from ...predictors.recipe import Sites
from .kriging import Kriging


class Cokriging(Kriging):
    """Every column of the sites is a covariate. ``variogram`` is γ_R."""

    kind = "cokriging"
    min_stations = 5

    def _drift(self, sites: Sites) -> Sites:
        count = len(sites.recipes)
        if count == 0:
            raise AirshedError("Cokriging needs a covariate, such as elevation.")
        if len(sites) < count + 4:
            raise AirshedError(
                f"Cokriging with {count} covariates needs at least {count + 4} stations, "
                f"and has {len(sites)}."
            )
        return sites
