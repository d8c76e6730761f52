"""A land-use regression's equation and its usual diagnostics."""

from __future__ import annotations

from typing import cast

import numpy as np

from ..models.lur import Lur
from ..predictors.radius import PERMUTATIONS, autocorrelation
from ..progress import listed
from ..validation.fit import Fit
from .figures import GREY, new_figure, plain
from .page import Page, significant

_EFFECT = "Effect, 10th to 90th percentile"
_INFLUENTIAL = 1.0  # Cook's D


def selection_note(fit: Fit, selection: str) -> str:
    used, offered = fit.model.used_, fit.sites.recipes
    note = f"The model keeps {len(used)} of {len(offered)} predictors."
    forced = [r for r in offered if selection == "all" or (selection == "auto" and r.is_given)]
    if len(forced) < len(offered):
        note += " Candidates were chosen by the ESCAPE rules, on the stations' means."
    if dropped := [recipe.name for recipe in forced if recipe not in used]:
        note += f" Left out, being constant or determined by the others: {listed(dropped)}."
    return note


def lur_sections(page: Page, fit: Fit) -> None:
    model = cast(Lur, fit.model)
    regression, stations = model.regression_, fit.stations
    page.heading("The regression")
    page.paragraph(selection_note(fit, model.selection))
    low, high = np.percentile(fit.sites.select(model.used_).values, [10, 90], axis=0)
    rows = zip(
        ["Intercept", *(recipe.name for recipe in model.used_)],
        map(significant, regression.coefficients),
        (significant(error, 3) for error in regression.standard_errors),
        (significant(p_value, 2) for p_value in regression.p_values),
        [np.nan, *regression.inflation],
        [np.nan, *(regression.coefficients[1:] * (high - low))],
    )
    page.table(
        ("Predictor", "Coefficient", "Standard error", "p", "VIF", _EFFECT),
        rows,
        f"R² is {regression.r2:.2f}, and adjusted R² {regression.adjusted_r2:.2f}. The p-values "
        "do not allow for the selection.",
    )

    page.heading("Diagnostics")
    cook = regression.cooks_distance
    influential = stations.ids[cook > _INFLUENTIAL]
    moran, p_value = autocorrelation(stations.xy, regression.residuals)
    page.paragraph(
        f"The largest Cook's D is {cook.max():.2f}, at station {stations.ids[cook.argmax()]}. "
        + (f"The model leans on: {listed(influential)}. " if len(influential) else "")
        + f"The residuals' Moran's I is {moran:.2f} (p = {p_value:.3f} for clustering, from "
        f"{PERMUTATIONS} permutations with inverse-distance weights)."
    )
    figure, (left, right) = new_figure(1, 2, (8, 3.2))
    left.axhline(0, color=GREY, lw=0.8)
    left.plot(stations.observed - regression.residuals, regression.residuals, "o", ms=4)
    left.set(xlabel=plain(f"Fitted {stations.quantity.label}"), ylabel="Residual")
    right.plot(regression.leverage, cook, "o", ms=4)
    right.set(xlabel="Leverage", ylabel="Cook's D")
    page.figure(figure, "Residuals, and each station's influence on the fit.")
