"""A MARS model's equation, the importance of its predictors, and their effects."""

from __future__ import annotations

from typing import cast

import numpy as np
from matplotlib.figure import Figure

from ..models.mars.model import Mars
from ..models.mars.spline import HingeSum
from ..predictors.recipe import Sites
from ..predictors.stations import Stations
from ..validation.fit import Fit
from .figures import GREY, plain, titled_panels
from .map_figure import colour_map
from .page import Page

_MOST_EFFECTS = 9
_MOST_INTERACTIONS = 4
_MOST_ROWS = 200  # stations that effects are averaged over


def marsfit_sections(page: Page, fit: Fit) -> None:
    mars_sections(page, cast(Mars, fit.model), fit.sites, fit.stations)


def mars_sections(page: Page, model: Mars, sites: Sites, stations: Stations) -> None:
    spline, quantity = model.spline_, stations.quantity
    names = [recipe.name for recipe in model.used_]
    page.heading("The MARS model")
    page.paragraph(
        f"Pruning by generalised cross-validation (GCV {spline.gcv:.4g}) kept {len(spline.terms)} "
        f"of the basis functions (BF), on {len(names)} of {len(sites.recipes)} predictors."
    )
    page.preformatted(_equation(spline, names, quantity.name))
    if not names:
        return
    x = sites.select(model.used_).values.astype(float)
    importance = spline.importance(x, stations.observed)
    order = np.argsort(-importance, kind="stable").tolist()
    terms = [sum(any(h.column == c for h in term) for term in spline.terms) for c in order]
    page.heading("Variable importance")
    page.table(
        ("Predictor", "Importance", "R² lost without it", "Basis functions"),
        [
            (names[c], round(100 * importance[c] / (importance.max() or 1)), importance[c], n)
            for c, n in zip(order, terms)
        ],
        "A predictor's basis functions are dropped, and the others fitted again. The largest loss "
        "counts as 100.",
    )

    page.heading("Partial effects")
    page.figure(
        _effects(spline, x, order[:_MOST_EFFECTS], names, quantity.label),
        "The mean prediction when one predictor is set to each value, and the others are as at "
        "the stations. Ticks mark the stations; dotted lines mark the knots.",
    )
    pairs = {tuple(sorted(h.column for h in term)) for term in spline.terms if len(term) == 2}
    if pairs:
        shown = sorted(pairs, key=lambda pair: -importance[list(pair)].min())[:_MOST_INTERACTIONS]
        page.figure(
            _interactions(spline, x, shown, names, quantity.label),
            "The same for predictors that interact. Dots are stations: far from them, the model "
            "is guessing.",
        )


def _equation(spline: HingeSum, names: list[str], response: str) -> str:
    """Names that would not read as one symbol become x1, x2, ..., with a key."""
    if all(name.isidentifier() for name in names):
        return spline.equation(names, response)
    symbols = [f"x{number + 1}" for number in range(len(names))]
    key = (f"{symbol}: {name}" for symbol, name in zip(symbols, names))
    return "\n".join([spline.equation(symbols, response), "", *key])


def _sample(x: np.ndarray) -> np.ndarray:
    return x[:: -(-len(x) // _MOST_ROWS)]


def _partial(spline: HingeSum, x: np.ndarray, settings: dict[int, np.ndarray]) -> np.ndarray:
    """The mean over the stations, with some columns set to each of their values in turn."""
    shape = next(iter(settings.values())).shape
    rows = _sample(x)
    table = np.tile(rows, (int(np.prod(shape)), 1))
    for column, values in settings.items():
        table[:, column] = np.repeat(values.ravel(), len(rows))
    return spline(table).reshape(*shape, -1).mean(axis=-1)


def _effects(
    spline: HingeSum, x: np.ndarray, columns: list[int], names: list[str], label: str
) -> Figure:
    figure, panels = titled_panels([names[column] for column in columns], 3, (2.9, 2.5))
    for axes, column in zip(panels, columns):
        knots = {h.knot for term in spline.terms for h in term if h.column == column and h.side}
        values = np.array(sorted({x[:, column].min(), *knots, x[:, column].max()}))
        axes.plot(values, _partial(spline, x, {column: values}), lw=2)
        ticks = _sample(x)[:, column]
        axes.plot(ticks, np.full(len(ticks), 0.02), "|k", transform=axes.get_xaxis_transform())
        for knot in knots:
            axes.axvline(knot, color=GREY, ls=":", lw=1)
    limits = [limit for axes in panels for limit in axes.get_ylim()]
    for axes in panels:
        axes.set_ylim(min(limits) - 0.05 * np.ptp(limits), max(limits))
    for axes in panels[::3]:
        axes.set_ylabel(plain(label), fontsize=9)
    return figure


def _interactions(
    spline: HingeSum, x: np.ndarray, pairs: list[tuple[int, ...]], names: list[str], label: str
) -> Figure:
    figure, panels = titled_panels([""] * len(pairs), 2, (4.2, 3.1))
    for axes, pair in zip(panels, pairs):
        mesh = np.meshgrid(*(np.linspace(x[:, c].min(), x[:, c].max(), 30) for c in pair))
        effect = _partial(spline, x, dict(zip(pair, mesh)))
        filled = axes.contourf(*mesh, effect, 12, cmap=colour_map("concentration"))
        axes.plot(*_sample(x)[:, pair].T, "o", ms=3, mfc="white", mec="black", mew=0.5)
        axes.set_xlabel(plain(names[pair[0]]), fontsize=9)
        axes.set_ylabel(plain(names[pair[1]]), fontsize=9)
        figure.colorbar(filled, ax=axes, label=plain(label))
    return figure
