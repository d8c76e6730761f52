"""The three steps of a PCAMARS fit: its variables, their components, and MARS."""

from __future__ import annotations

from typing import cast

from ..choices import CRITERIA
from ..grid.geotiff import Preview
from ..models.pcamars.model import Pcamars, StepSettings
from ..progress import listed
from ..validation.fit import Fit
from .mars import mars_sections
from .page import Page, significant
from .pca import pca_sections, small_maps


def pcamars_sections(page: Page, fit: Fit, steps: StepSettings, variables: Preview) -> None:
    model, radii = cast(Pcamars, fit.model), steps.radii
    page.heading("The variables")
    page.paragraph(
        f"The {len(model.variable_names)} variables are {listed(model.variable_names, 40)}. Each "
        "station takes the values of its cell."
    )
    found = dict(zip(radii.recipes, radii.statistics(fit.sites.xy, fit.stations.observed)))
    rows = []
    for recipe in model.used_:
        if recipe.radius is not None:
            tried = [r.radius for r in radii.recipes if r.source == recipe.source and r.radius]
            at_end = len(tried) > 1 and recipe.radius in (tried[0], tried[-1])
            remark = "at the end of the range" if at_end else ""
            rows.append((recipe.source, round(recipe.radius), found[recipe], remark))
    if rows:
        page.table(
            ("Layer", "Radius (m)", CRITERIA[radii.criterion], "Remark"),
            rows,
            "The radii chosen with all stations. Validation chose them again in every fold.",
        )
    if model.weather_:
        weather = [
            (name, len(idw.values_), idw.values_.min(), idw.values_.max(), significant(idw.power_))
            for name, idw in model.weather_.items()
        ]
        page.table(
            ("Weather", "Sites", "Lowest", "Highest", "IDW power"),
            weather,
            "The readings that were used. Each power has the least leave-one-out error; at 0 the "
            "layer is flat.",
        )
    figure = small_maps(variables, model.variable_names, "predictor")
    page.figure(figure, "The variables, each on its own scale.")
    pca_sections(page, model.components_, model.variable_names, steps.scaling)
    mars_sections(page, model.mars_, model.scored(fit.sites), fit.stations)
