"""The blend's part of a report: what drives the map, by source and by scale."""

from __future__ import annotations

from ..models.blend.clarity import has_clear_effect
from ..models.blend.drivers import LOCATION, drivers
from ..models.blend.model import BlendBase
from ..validation.fit import Fit
from .figures import COLOURS, GREY, new_figure, plain
from .page import Page

_DIRECTIONS = {1: ("higher", COLOURS[1]), -1: ("lower", COLOURS[0]), 0: ("mixed", GREY)}


def blend_sections(page: Page, fit: Fit) -> None:
    model, quantity, candidates = fit.model, fit.stations.quantity, len(fit.sites.recipes)
    kept = fit.sites.select(model.used_)
    page.heading("What drives the map")
    if not kept.recipes:
        page.paragraph("No predictor varies between the stations, so location alone does.")
        return
    found = drivers(lambda sites: model.predict(sites).reshape(len(sites), -1).mean(axis=1), kept)
    page.paragraph(
        f"The model weighed {candidates:,} candidate predictors, and the map is drawn from the "
        f"{len(kept.recipes)} that best stand for them. An effect is how much the day's mean at "
        "the stations changes, as a standard deviation, when those predictors are set to their "
        "median. Sources that go together share their credit: these are not causes."
    )
    figure, (left, right) = new_figure(1, 2, (9.0, 1.2 + 0.27 * max(len(found.by_source), 5)))
    largest = max(driver.size for driver in (*found.by_source, *found.by_scale)) or 1.0
    colours = [_DIRECTIONS[driver.direction][1] for driver in found.by_source]
    for axes, entries, fill, title in (
        (left, found.by_source, colours, "By source"),
        (right, found.by_scale, COLOURS[2], "By scale"),
    ):
        places, names = range(len(entries)), [plain(entry.name[:40]) for entry in entries]
        axes.barh(places, [entry.size for entry in entries], color=fill, tick_label=names)
        axes.set_title(title, fontsize=10, loc="left")
        axes.set(xlabel=plain(quantity.with_unit("Effect")), xlim=(0, 1.05 * largest))
        axes.set_ylim(max(len(found.by_source), len(found.by_scale)) - 0.4, -0.6)
    page.figure(
        figure,
        "Orange: more of the source, or being nearer, goes with higher values. Blue: with lower "
        f"ones. Grey: mixed. {LOCATION} is the smooth pattern that no predictor explains.",
    )
    scales = [driver.name for driver in found.by_scale]
    rows = [
        (
            driver.name,
            None if driver.name == LOCATION else _DIRECTIONS[driver.direction][0],
            driver.size,
            *(found.by_both.get((driver.name, scale)) for scale in scales),
        )
        for driver in found.by_source
    ]
    page.table(
        ("Source", "Goes with", "All scales", *scales), rows, quantity.with_unit("Effects") + "."
    )
    page.paragraph(f"Predictors mapped: {', '.join(recipe.name for recipe in kept.recipes)}.")
    if isinstance(model, BlendBase):
        _road_paragraphs(page, model)


def _road_paragraphs(page: Page, model: BlendBase) -> None:
    signs = {recipe.source: recipe.sign for recipe in model.used_ if recipe.is_emission}
    for source, sign in signs.items():
        does, opposite = ("lower", "+") if sign < 0 else ("raise", "−")
        told = (
            "The stations show its effect clearly."
            if has_clear_effect(model, source)
            else "The stations do not show its effect clearly, or cannot tell it from another "
            f"source's. If it should act the other way, give it the expected sign {opposite}."
        )
        page.paragraph(
            f"“{source}” is taken as traffic: it acts through its dispersion alone, and can only "
            f"{does} the concentration. {told}"
        )
