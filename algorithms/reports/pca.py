"""Principal components: the scree plot, the loadings and small maps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..grid.geotiff import Preview, colour_range
from ..predictors.pca import Components
from .figures import COLOURS, GREY, new_figure, titled_panels
from .map_figure import draw_map
from .page import Page, significant

_MOST_IN_SCREE = 30
_MOST_COMPONENTS = 8
_MOST_MAPS = 24
_SCALED = {"minmax": "to run from 0 to 1", "zscore": "to a standard deviation of 1"}


def pca_report(
    components: Components,
    names: Sequence[str],
    scaling: str,
    preview: Preview,
    notes: Sequence[str],
) -> Page:
    page = Page("Principal components", _finding(components, scaling), notes)
    pca_sections(page, components, names)
    page.heading("Maps")
    figure = small_maps(preview, components.names[:_MOST_COMPONENTS], "diverging")
    page.figure(figure, "The components, each on its own scale.")
    return page


def _finding(components: Components, scaling: str) -> str:
    kept = len(components.loadings)
    return (
        f"{kept} of {len(components.variances)} components carry "
        f"{components.shares[:kept].sum():.1%} of the variance over the study area, with each "
        f"layer scaled {_SCALED[scaling]}."
    )


def pca_sections(
    page: Page, components: Components, names: Sequence[str], scaling: str | None = None
) -> None:
    """With ``scaling``, the sections open with what a report's lead would say."""
    page.heading("Variance of the principal components")
    if scaling:
        page.paragraph(_finding(components, scaling))
    page.figure(_scree(components), "Scree plot. The components that were kept are blue.")
    shares = 100 * components.shares
    variances = (significant(variance, 4) for variance in components.variances)
    rows = zip(components.names, variances, shares, shares.cumsum())
    page.table(("Component", "Variance", "Share (%)", "Cumulative (%)"), rows)
    page.heading("Loadings")
    page.table(
        ("Layer", *components.names[:_MOST_IN_SCREE]),
        [
            (name, *(significant(loading) for loading in loadings.round(4) + 0.0))
            for name, loadings, scale in zip(
                names, components.loadings[:_MOST_IN_SCREE].T, components.scale
            )
            if scale
        ],
        "A component is the sum of the scaled layers, less their means, times these weights. Its "
        "largest weight is made positive.",
    )


def _scree(components: Components) -> Figure:
    shares = 100 * components.shares[:_MOST_IN_SCREE]
    numbers = np.arange(1, len(shares) + 1)
    figure, (axes,) = new_figure(size=(7, 3))
    colours = [COLOURS[0] if number <= len(components.loadings) else GREY for number in numbers]
    axes.bar(numbers, shares, color=colours)
    axes.plot(numbers, shares.cumsum(), "o-", ms=4, color=COLOURS[1], label="Cumulative")
    axes.set(xlabel="Component", ylabel="Share of the variance (%)", ylim=(0, 104), xticks=numbers)
    axes.legend(frameon=False, loc="center right")
    return figure


def small_maps(preview: Preview, names: Sequence[str], palette: str) -> Figure:
    """The preview's first bands, each on its own scale."""
    names = names[:_MOST_MAPS]
    across = min(len(names), 3 if len(names) < 10 else 4)
    aspect = float(np.clip(preview.grid.height / preview.grid.width, 0.4, 1.3))
    side = min(3.2, 8.4 / across)
    figure, panels = titled_panels(names, across, (side, side * aspect + 0.35))
    for axes, values in zip(panels, preview.values):
        draw_map(axes, preview.grid, values, colour_range(values), palette)
    return figure
