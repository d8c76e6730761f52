"""The report of a fit: held-out scores first, then the method's own sections, then the map."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..maps.model_map import MapSummary
from ..provenance import Provenance
from ..validation import folds
from ..validation.fit import Fit
from ..validation.scores import Scores, diurnal_scores, score
from ..validation.site_kinds import SiteKinds
from .accuracy import against_measurements, kinds_section, score_table
from .dated import dated_sections
from .map_figure import map_figure, unlike_figure
from .methods_paragraph import methods_section
from .page import Page
from .provenance import provenance_section
from .samples import sample_sections

_MOST_ROWS = 300


def fit_report(
    fit: Fit,
    made: Provenance,
    summary: MapSummary | None,
    notes: Sequence[str],
    details: Callable[[Page, Fit], None],
    kinds: SiteKinds | None = None,
) -> Page:
    stations, fitted = fit.stations, fit.fitted
    title = stations.span.titled(f"{stations.quantity.name}: {made.method}")
    page = Page(title, fit.verdict, notes)
    if fit.dated:
        dated_sections(page, fit.dated.hours_.timeline, fit.held_out_hours, fit.monitors)
    if fit.sampled:
        sample_sections(page, fit.sampled, fit.held_out_samples)
    _scores(page, fit, fitted)
    if fit.held_out is not None:
        kinds_section(page, kinds, fit.held_out.observed, {"": fit.held_out.predicted})
    if summary is not None:
        _map(page, fit, summary)
    details(page, fit)
    _stations(page, fit, fitted)
    methods_section(page, fit, made, summary)
    return provenance_section(page, made, stations.span, len(stations))


def _scores(page: Page, fit: Fit, fitted: np.ndarray) -> None:
    observed, quantity, held_out = fit.stations.observed, fit.stations.quantity, fit.held_out
    page.heading("Accuracy of the usual day" if fit.dated and not fit.sampled else "Accuracy")
    if held_out is not None:
        score_table(
            page,
            "Held out",
            _views(held_out.observed, held_out.predicted, held_out.baseline),
            f"Held-out scores, with {folds.describe(fit.folds, fit.sites.xy)} and everything "
            "learned again in each fold. Skill is 1 − MSE / MSE of the other stations' mean."
            + (quantity.unit and f" RMSE, MAE and bias are in {quantity.unit}."),
        )
        if any(recipe.is_given for recipe in fit.model.used_):
            page.paragraph(
                "Some predictors came ready-made. These scores leave out choices made upstream: "
                "if a radius or a layer was picked with these same stations, they are optimistic."
            )
        against_measurements(page, held_out, quantity)
    caption = "In-sample scores. They flatter the model, which has seen these stations."
    score_table(page, "In sample", _views(observed, fitted), caption)


def _views(
    observed: np.ndarray, predicted: np.ndarray, baseline: np.ndarray | None = None
) -> dict[str, Scores]:
    if observed.ndim == 1:
        return {"Stations": score(observed, predicted, baseline)}
    scores = diurnal_scores(observed, predicted, baseline)
    return {
        "Spatiotemporal: every station and hour": scores["spatiotemporal"],
        "Spatial: stations' daily means": scores["spatial"],
        # Leaving one out, the baseline's network mean is exact, so skill against it means nothing.
        "Temporal: the network's mean curve": replace(scores["temporal"], skill=np.nan),
    }


def _map(page: Page, fit: Fit, summary: MapSummary) -> None:
    stations, grid = fit.stations.to_crs(summary.grid.crs), summary.grid
    page.heading("Map")
    figure = map_figure(
        summary.preview, stations.quantity.label, xy=stations.xy, measured=_means(stations.observed)
    )
    page.figure(
        figure,
        f"{'The mean of the day' if stations.observed.ndim > 1 else 'The map'}: "
        f"{grid.width:,} × {grid.height:,} cells of {grid.cell_x:g} m. "
        "Dots show what the stations measured, on the same scale.",
    )
    unlike_section(page, summary, stations.xy, fit.model.clamp)


def unlike_section(page: Page, summary: MapSummary, xy: np.ndarray, clamp: bool) -> None:
    held = ", and its predictors were held to the stations' range" if clamp else ""
    page.paragraph(
        f"{summary.extrapolated:.1%} of the map is unlike any station{held}. "
        f"{summary.floored:.1%} of it would fall below zero, and was raised to zero."
    )
    if summary.extrapolated:
        page.figure(
            unlike_figure(summary.preview.grid, summary.unlike, xy),
            "Orange: places unlike any station, where the held-out scores may not hold. "
            "Dots are the stations.",
        )


def _stations(page: Page, fit: Fit, fitted: np.ndarray) -> None:
    stations = fit.stations
    gaps = np.where(np.isnan(stations.observed), np.nan, 0)
    columns = {"Measured": stations.observed, "Fitted": fitted + gaps}
    if fit.held_out is not None:
        columns["Held out"] = fit.held_out.predicted + gaps
        columns["Held-out error"] = fit.held_out.predicted - stations.observed
    means = [_means(column) for column in columns.values()]
    order = np.argsort(-np.abs(means[-1]), kind="stable")[:_MOST_ROWS]
    page.heading("Stations")
    caption = f"{len(order)} of {len(stations)} stations"
    caption += ", the largest error first" if fit.held_out else ""
    caption += "; means over the day." if stations.observed.ndim > 1 else "."
    page.table(("Station", *columns), zip(stations.ids[order], *(m[order] for m in means)), caption)


def _means(values: np.ndarray) -> np.ndarray:
    return np.nanmean(values, axis=1) if values.ndim > 1 else values
