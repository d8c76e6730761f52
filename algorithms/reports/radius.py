"""The report of a predictor's map, with the profile that its radius was chosen from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..choices import CRITERIA
from ..grid.geotiff import Preview
from ..predictors.radius import PERMUTATIONS, RadiusProfile
from ..predictors.recipe import Recipe
from .figures import GREY, new_figure
from .map_figure import map_figure
from .page import Page


def radius_report(
    recipe: Recipe, unit: str, profile: RadiusProfile | None, preview: Preview, notes: Sequence[str]
) -> Page:
    searched = profile is not None and len(profile.radii) > 1
    given = f"The radius is {recipe.radius:g} m."
    page = Page(recipe.name, profile.finding if profile is not None and searched else given, notes)
    if profile is not None:
        page.heading("Profile")
        page.paragraph(
            "Moran's I relates each station's value to the predictor at the other stations. With "
            "few stations its sign is often not that of the effect, so read the direction from "
            "Pearson's r. Radii that give identical values count once. The p-value is from "
            f"{PERMUTATIONS} permutations, each with the whole search."
        )
        if searched:
            page.figure(
                _profile_figure(profile), "Each criterion by radius. The line marks the choice."
            )
        rows = zip(profile.radii, *profile.statistics.values())
        page.table(("Radius (m)", *CRITERIA.values()), rows)
    page.heading("Map")
    page.figure(map_figure(preview, unit, "predictor"), recipe.name)
    return page


def _profile_figure(profile: RadiusProfile) -> Figure:
    figure, (axes,) = new_figure()
    axes.axhline(0, color=GREY, lw=0.8)
    axes.axvline(profile.radius, color=GREY, ls="--")
    for criterion, label in CRITERIA.items():
        width = 2.4 if criterion == profile.criterion else 1.1
        axes.plot(profile.radii, profile.statistics[criterion], "o-", lw=width, ms=4, label=label)
    axes.set(xscale="log", xlabel="Radius (m)")
    ticks = np.unique(profile.radii[:: max(1, len(profile.radii) // 8)])
    axes.minorticks_off()
    axes.set(xticks=ticks, xticklabels=[f"{radius:g}" for radius in ticks])
    axes.legend(frameon=False)
    return figure
