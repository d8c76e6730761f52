"""What the report of an interpolation says about its power, smoothing or variogram."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..models.interpolation.idw import POWERS, Idw
from ..models.interpolation.kriging import Kriging
from ..models.interpolation.scores import ScoreInterpolation
from ..models.interpolation.spline import Spline
from ..models.interpolation.variogram import EFFECTIVE_RANGE, Variogram, sample_variogram
from ..predictors.recipe import Sites
from ..validation.fit import Fit
from .figures import COLOURS, titled_panels
from .page import Page, significant

_MOST_PANELS = 3


def interpolation_sections(page: Page, fit: Fit) -> None:
    models: Any  # all of one kind
    if isinstance(fit.model, ScoreInterpolation):
        models, columns = fit.model.models_, fit.model.fpca_.scores.T
        names = [f"Score {n} ({share:.1%})" for n, share in enumerate(fit.model.fpca_.shares, 1)]
        page.heading("Components")
        page.paragraph(
            f"The curves were reduced to {len(models)} functional principal components, and each "
            "one's score was interpolated by itself. Its share of the variance is in brackets."
        )
    else:
        models, columns = [fit.model], fit.stations.observed[None]
        names = [fit.stations.quantity.label]
    if isinstance(models[0], Idw):
        _powers(page, names, models, fit.sites, columns)
    elif isinstance(models[0], Spline):
        page.heading("Smoothing")
        page.table(
            ["Variable", "Penalty λ"],
            [(name, significant(model.penalty_, 4)) for name, model in zip(names, models)],
            "With distances in metres. Unless it was given, generalised cross-validation chose it.",
        )
    else:
        _variograms(page, names, models, fit.sites, columns)


def _powers(
    page: Page, names: list[str], models: Sequence[Idw], sites: Sites, columns: np.ndarray
) -> None:
    page.heading("Power")
    page.table(
        ["Variable", "Power"], [(name, significant(m.power_)) for name, m in zip(names, models)]
    )
    errors = models[0].leave_one_out(sites.xy, columns.T)
    figure, panels = _panels(names)
    for axes, model, rmse in zip(panels, models, errors.T):
        axes.plot(POWERS, rmse, "o-", ms=3)
        axes.axvline(model.power_, color=COLOURS[1], lw=1)
        axes.set_xlabel("Power")
    panels[0].set_ylabel("Leave-one-out RMSE")
    page.figure(
        figure,
        "The error at each power, with the one used in orange. The held-out scores above choose "
        "the power again in each fold, so they can be worse than this curve's lowest point.",
    )


def _variograms(
    page: Page, names: list[str], models: Sequence[Kriging], sites: Sites, columns: np.ndarray
) -> None:
    covariates = sites.select(models[0].used_)
    page.heading("Variogram")
    header, rows = ["Variable", "Shape", "Nugget", "Partial sill", "Range (m)"], []
    for name, model in zip(names, models):
        found = model.variogram_
        sizes = found.nugget, found.partial_sill, found.range if found.partial_sill else None
        slopes = map(significant, model.function_.slopes)
        rows.append((name, found.shape, *(significant(size, 4) for size in sizes), *slopes))
    page.table(header + [f"Slope on {recipe.name}" for recipe in covariates.recipes], rows)
    figure, panels = _panels(names)
    for axes, model, values in zip(panels, models, columns):
        residuals = values - covariates.values @ model.function_.slopes
        plot_variogram(axes, model.variogram_, *sample_variogram(sites.xy, residuals))
    panels[0].set_ylabel("Semivariance")
    of = "what the covariate leaves" if covariates.recipes else "the stations"
    page.figure(
        figure,
        f"The variogram used (line) and that of {of} (circles, larger for more pairs). A fitted "
        "variogram rests on the likelihood of the values, so it need not follow the circles.",
    )


def plot_variogram(
    axes: Any, variogram: Variogram, metres: np.ndarray, semivariance: np.ndarray, pairs: np.ndarray
) -> None:
    axes.scatter(metres / 1000, semivariance, s=8 + 70 * pairs / pairs.max(initial=1), zorder=3)
    farthest = 1.08 * metres.max(initial=0) or variogram.range * EFFECTIVE_RANGE[variogram.shape]
    line = np.linspace(0, farthest, 200)
    axes.plot(line / 1000, variogram(line), color=COLOURS[1])
    axes.set(xlabel="Distance (km)", xlim=(0, farthest / 1000))
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])


def _panels(names: list[str]) -> tuple[Any, list[Any]]:
    return titled_panels(names[:_MOST_PANELS], _MOST_PANELS, (max(6 / len(names), 2.7), 3.2))
