"""The FLUR paper's Figures 2 to 4 and Tables 1 and 2. Its Table 3 opens every diurnal report."""

from __future__ import annotations

from typing import cast

import numpy as np
from matplotlib.figure import Figure

from ..grid.crs import LON_LAT
from ..maps.slices import clock
from ..models.curves import fourier
from ..models.flur import Flur
from ..validation.fit import Fit
from .figures import BESIDE, COLOURS, GREY, SHADED, clock_axis, new_figure, plain, titled_panels
from .lur import selection_note
from .page import Page, significant

_HOURS = np.linspace(0, 24, 24 * 12 + 1)
_MOST_PANELS = 12
_MOST_COMPONENTS = 6


def flur_sections(page: Page, fit: Fit) -> None:
    model = cast(Flur, fit.model)
    stations, analysis = fit.stations, model.fpca_
    basis = fourier.basis(_HOURS)
    names = [f"Score {number + 1}" for number in range(analysis.scores.shape[1])]

    page.heading("The stations' curves")
    by_minute = fourier.basis(np.arange(1440) / 60) @ analysis.curves.mean
    high, low = int(by_minute.argmax()), int(by_minute.argmin())
    amount = stations.quantity.amount
    page.figure(
        _curves_figure(model.smoothed_.coefficients @ basis.T, stations.quantity.label),
        "Smoothed curves, with their mean ± 2 standard deviations (the paper's Figure 2). The mean "
        f"peaks at {amount(by_minute[high])} at {clock(high)}, and is lowest, "
        f"{amount(by_minute[low])}, "
        f"at {clock(low)}. The smoothing penalty is {model.smoothed_.penalty:.3g}"
        + (", chosen by GCV." if model.smoothing is None else "."),
    )

    page.heading("Functional principal components")
    page.figure(
        _components_figure(analysis.curves.components @ basis.T, analysis.shares),
        f"The components kept carry {analysis.shares.sum():.1%} of the variance between stations "
        "(Figure 3).",
    )
    lon, lat = stations.to_crs(LON_LAT).xy.T
    rows = zip(
        stations.ids, *([f"{v:.5f}" for v in axis] for axis in (lat, lon)), *analysis.scores.T
    )
    page.table(("Station", "Latitude", "Longitude", *names), rows, "Scores (Table 1).")

    page.heading("Regressions on the scores")
    page.paragraph(selection_note(fit, model.selection))
    terms = ["Intercept", *(recipe.name for recipe in model.used_)]
    table = [*zip(terms, *(map(significant, each.coefficients) for each in model.regressions_))]
    table.append(("R², in sample", *(significant(each.r2, 2) for each in model.regressions_)))
    page.table(("Predictor", *names), table, "Coefficients (Table 2).")
    page.figure(
        _coefficients_figure(model.coefficient_curves @ basis.T, terms),
        "Coefficient curves: the effect of one unit of each predictor through the day (Figure 4)."
        + (f" Only the first {_MOST_PANELS} are drawn." if len(terms) > _MOST_PANELS else ""),
    )


def _curves_figure(curves: np.ndarray, label: str) -> Figure:
    figure, (axes,) = new_figure()
    mean, spread = curves.mean(axis=0), 2 * curves.std(axis=0, ddof=1)
    axes.plot(_HOURS, curves[:: max(1, len(curves) // 100)].T, color=GREY, lw=0.6, alpha=0.7)
    axes.fill_between(_HOURS, mean - spread, mean + spread, label="± 2 SD", **SHADED)
    axes.plot(_HOURS, mean, color=COLOURS[0], lw=2.4, label="Mean")
    axes.set_ylabel(plain(label))
    axes.legend(frameon=False, ncol=2, loc="upper left")
    clock_axis(axes)
    return figure


def _components_figure(components: np.ndarray, shares: np.ndarray) -> Figure:
    figure, (axes,) = new_figure(size=(7.5, 3.2))
    axes.axhline(0, color=GREY, lw=0.8)
    for number, (curve, share) in enumerate(zip(components[:_MOST_COMPONENTS], shares), 1):
        axes.plot(_HOURS, curve, lw=2, label=f"{number}: {share:.1%}")
    axes.legend(title="Component", **BESIDE)
    clock_axis(axes)
    return figure


def _coefficients_figure(curves: np.ndarray, terms: list[str]) -> Figure:
    figure, panels = titled_panels(terms[:_MOST_PANELS], 3, (2.8, 2.1))
    for axes, curve in zip(panels, curves):
        axes.axhline(0, color=GREY, lw=0.8)
        axes.plot(_HOURS, curve, lw=2)
        clock_axis(axes, 8)
    return figure
