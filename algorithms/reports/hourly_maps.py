"""The report of maps of real hours: held-out scores first, then the maps and what drives them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from ..maps.model_map import MapSummary
from ..measurements.network import Network
from ..measurements.record import HOUR, Record
from ..validation import folds
from ..validation.fit import Fit, hourly_verdict
from ..validation.held_out import HeldOut
from ..validation.site_kinds import SiteKinds
from .accuracy import against_measurements, kinds_section, score_table
from .blend import blend_sections
from .figures import COLOURS, SHADED, new_figure, plain
from .fit import unlike_section
from .map_figure import map_figure
from .page import Page

_MOST_ROWS = 200


def hourly_report(
    fit: Fit,
    result: HeldOut | None,
    mapped: Network,
    summary: MapSummary,
    notes: Sequence[str],
    kinds: SiteKinds | None = None,
) -> Page:
    """``result`` and ``mapped`` hold the mapped hours, with the stations in the map's CRS."""
    record = mapped.record
    title = f"{record.quantity.name}: hourly maps"
    page = Page(title, hourly_verdict(result, record.quantity), notes)
    if result is not None:
        _accuracy(page, fit, result)
        kinds_section(page, kinds, result.observed, {"": result.predicted})
    _maps(page, mapped, summary, fit.model.clamp)
    blend_sections(page, fit)
    _hours(page, record, summary)
    return page


def _accuracy(page: Page, fit: Fit, result: HeldOut) -> None:
    page.heading("Accuracy")
    scores = {"These maps": result.scores, "The other stations' mean": result.baseline_scores}
    caption = (
        f"Held-out scores at the mapped hours, with "
        f"{folds.describe(fit.folds, fit.sites.xy)}. None of a held-out station's record is used."
    )
    score_table(page, "Held out", scores, caption)
    against_measurements(page, result, fit.stations.quantity)


def _maps(page: Page, mapped: Network, summary: MapSummary, clamp: bool) -> None:
    record, preview = mapped.record, summary.preview
    peak = int(np.nanmean(record.values, axis=1).argmax())
    measured = np.isfinite(record.values[peak])
    page.heading("Maps")
    figure = map_figure(
        replace(preview, values=preview.values[peak : peak + 1]),
        record.quantity.label,
        xy=mapped.xy[measured],
        measured=record.values[peak, measured],
    )
    which = ", the most polluted of the mapped hours" if len(record.times) > 1 else ""
    page.figure(
        figure, f"{record.time_texts()[peak]}{which}. Dots show what the stations measured."
    )
    unlike_section(page, summary, mapped.xy, clamp)
    if len(record.times) > 1 and len(preview.cells):
        caption = (
            "The map's mean, with the range that holds 90% of its area, and the stations' mean."
        )
        page.figure(_through_time(record, preview.cells[:, : len(record.times)]), caption)


def _through_time(record: Record, cells: np.ndarray) -> Figure:
    figure, (axes,) = new_figure()
    hours = (record.instants - record.instants[0]) / HOUR
    low, high = np.percentile(cells, [5, 95], axis=0)
    axes.fill_between(hours, low, high, **SHADED)
    axes.plot(hours, cells.mean(axis=0), color=COLOURS[0], label="Map")
    axes.plot(hours, np.nanmean(record.values, axis=1), color=COLOURS[1], lw=1, label="Stations")
    axes.set(xlabel=f"Hours after {record.time_texts()[0]}", ylabel=plain(record.quantity.label))
    axes.legend(frameon=False)
    return figure


def _hours(page: Page, record: Record, summary: MapSummary) -> None:
    shown = record.during(np.arange(min(len(record.times), _MOST_ROWS)))
    cells = summary.preview.cells[:, : len(shown.times)]
    rows = zip(
        range(1, len(shown.times) + 1),
        shown.time_texts(),
        np.isfinite(shown.values).sum(axis=1),
        np.nanmean(shown.values, axis=1),
        cells.sum(axis=0, dtype=float) / (len(cells) or np.nan),
    )
    page.heading("Hours")
    header = ("Band", "Hour starting", "Stations", "Stations' mean", "Map's mean")
    page.table(header, rows, f"{len(shown.times):,} of {len(record.times):,} bands.")
