"""A dated fit's part of a report: held-out hours, days, months and counts above a limit."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from ..models.dated.daily import CAPTURE
from ..models.dated.timeline import Timeline
from ..predictors.stations import Stations
from ..validation.held_out_hours import DAYS, HeldOutHours
from .accuracy import baseline_table
from .figures import COLOURS, GREY, SHADED, date_axis, new_figure, plain
from .page import Page

_QUANTILES = (0.5, 0.8, 0.95)  # of the measured days: the limits at which counts are checked
_MOST_DAYS_DRAWN = 370


def dated_sections(
    page: Page, timeline: Timeline, found: HeldOutHours | None, monitors: Stations
) -> None:
    page.heading("Real dates")
    measured = timeline.measured
    page.paragraph(
        f"The surface answers for the {measured.sum():,} hours that some station measured, of the "
        f"{len(measured):,} from {timeline.as_record(slice(1)).time_texts()[0]} on."
    )
    if found is None:
        return
    unit = monitors.quantity.unit
    baseline_table(
        page,
        "Means of",
        found.by_length,
        f"Held-out errors{f' in {unit}' if unit else ''}, with {found.design}. "
        "None of a held-out station's record is used. A mean is scored where the station measured "
        f"{CAPTURE:.0%} of its hours, and the whole period over the hours that it did.",
    )
    if DAYS not in found.by_length:
        return
    limits = np.nanquantile(found.by_length[DAYS].observed, _QUANTILES)
    counts = [found.days_above(limit) for limit in sorted({float(f"{v:.2g}") for v in limits})]
    page.table(
        ("Daily mean above", "Measured", "Expected", "Counted on the mean map"),
        [(c.limit, c.measured, round(c.expected), c.of_means) for c in counts],
        "Days above a limit, summed over the held-out stations. Airshed maps the expected count, "
        "which allows for each day's error. A map of means is too smooth to count on.",
    )
    if len(timeline.days.dates) > 1:
        page.figure(*_typical_station(timeline, found, monitors))


def _typical_station(
    timeline: Timeline, found: HeldOutHours, monitors: Stations
) -> tuple[Figure, str]:
    observed, days = found.by_length[DAYS].observed, found.predicted(DAYS)
    errors = np.ma.masked_invalid((days.mean - observed) ** 2).mean(axis=1)
    station = errors.argsort()[errors.count() // 2]
    scored = np.flatnonzero(np.isfinite(observed[station]))
    shown = slice(max(scored[0], scored[-1] - _MOST_DAYS_DRAWN), scored[-1] + 1)
    dates = timeline.days.dates[shown]
    figure, (axes,) = new_figure(1, 1, (9.0, 3.2))
    lower, upper = days.lower[station, shown], days.upper[station, shown]
    axes.fill_between(dates, lower, upper, label="90% interval", **SHADED)
    axes.plot(dates, days.mean[station, shown], color=COLOURS[0], lw=1, label="Held out")
    axes.plot(dates, observed[station, shown], ".", color=GREY, ms=3, label="Measured")
    axes.set(ylabel=plain(monitors.quantity.label), ylim=(0, None))
    date_axis(axes)
    axes.legend(frameon=False, ncol=3)
    return figure, f"Daily means at {monitors.ids[station]}, the station of median error."
