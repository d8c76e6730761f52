"""What the report of the space-time model says about its parameters."""

from __future__ import annotations

from typing import cast

import numpy as np

from ..models.curves import fourier
from ..models.interpolation.variogram import sample_variogram
from ..models.spacetime import Spacetime
from ..validation.fit import Fit
from .figures import clock_axis, new_figure, plain
from .interpolation import plot_variogram
from .page import Page, significant


def spacetime_sections(page: Page, fit: Fit) -> None:
    model = cast(Spacetime, fit.model)
    found, variogram = model.estimate_, model.estimate_.variogram
    page.heading("Model")
    page.preformatted("y(s, t) = α₀ + Σ αⱼ xⱼ(s) + ρ ω(s, t) + z(t) + ε(s, t)")
    page.table(
        ["Fixed effect", "Coefficient", "Standard error"],
        [
            ("α₀", significant(found.intercept), None),
            *(
                (recipe.name, significant(slope), significant(error, 3))
                for recipe, slope, error in zip(model.used_, found.slopes, found.slope_errors)
            ),
        ],
        "The model takes a station's 24 hours for independent evidence, so its standard errors "
        "are optimistic.",
    )
    estimates = {
        "ρ, the standard deviation of the spatial field": variogram.partial_sill**0.5,
        "Range of ω's exponential correlation (m)": variogram.range,
        "Standard deviation of z": found.temporal_variance**0.5,
        "Correlation of z from one hour to the next": found.persistence,
        "Standard deviation of the noise ε": variogram.nugget**0.5,
    }
    rows = [(name, significant(value, 3)) for name, value in estimates.items()]
    likelihood = ("Log-likelihood", found.log_likelihood)
    page.table(["Parameter", "Estimate"], [*rows, likelihood], "By maximum likelihood.")
    figure, (day, space) = new_figure(1, 2, (8, 3.2))
    day.plot(fourier.HOUR_CENTRES, found.temporal, "o-", ms=3)
    clock_axis(day, 6)
    day.set_ylabel(plain(f"z(t), {fit.stations.quantity.label}"))
    fixed = found.intercept + fit.sites.select(model.used_).values @ found.slopes
    residuals = fit.stations.observed - fixed[:, None] - found.temporal
    # A gap takes the station's usual residual, for this picture alone.
    usual = np.nanmean(residuals, axis=1, keepdims=True)
    filled = np.where(np.isnan(residuals), usual, residuals)
    plot_variogram(space, variogram, *sample_variogram(fit.sites.xy, filled))
    space.set_ylabel("Semivariance")
    page.figure(
        figure,
        "Left: the daily course that all places share. Right: the fitted variogram (line), and "
        "that of what the predictors and z leave, averaged over the hours (circles).",
    )
