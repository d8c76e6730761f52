"""The reports of the comparisons."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maps.side_by_side import HourMaps
from ..progress import listed
from ..quantity import Quantity, rounded
from ..validation import tables
from ..validation.comparison import Comparison
from ..validation.folds import describe
from ..validation.site_kinds import SiteKinds
from ..validation.standings import LEVEL, Interval
from . import comparison_figures as figures
from .accuracy import kinds_section
from .page import Page

_INTERVAL = f"{LEVEL:.0%} interval"
_MOST_STATIONS_LISTED = 60


def verdict(comparison: Comparison, quantity: Quantity) -> str:
    """Which method won, and whether the difference is more than noise."""
    winner, *others = comparison.standings
    name = comparison.labels[winner.method]
    rmse = f"a held-out RMSE of {quantity.amount(winner.scores.rmse)}"
    if not others:
        return f"Only {name} was scored, with {rmse}, so there is nothing to compare it with."
    second = others[0]
    text = (
        f"{name[0].upper()}{name[1:]} won, with {rmse}, "
        f"{'and' if second.is_clearly_behind else 'but'} its lead over "
        f"{comparison.labels[second.method]} is "
        f"{'more than noise' if second.is_clearly_behind else 'within the noise'} "
        f"({quantity.amount(second.behind)}; {_INTERVAL} {_span(second.behind_interval)})."
    )
    if close := [comparison.labels[s.method] for s in others[1:] if not s.is_clearly_behind]:
        text += f" These stations cannot tell it from: {listed(close)}."
    if winner.method == "mean":
        return f"{text} No method's map says more than one value for the whole area does."
    if winner.clearly_beats_the_mean:
        return f"{text} It removes {winner.scores.skill:.0%} of the plain mean's squared error."
    return text


def comparison_report(
    comparison: Comparison,
    stations: np.ndarray,
    quantity: Quantity,
    notes: Sequence[str],
    kinds: SiteKinds | None,
    times: np.ndarray | None = None,
    maps: HourMaps | None = None,
) -> Page:
    """Of means or daily curves, or with ``times`` of single hours."""
    on_curves = times is None and comparison.observed.shape[1] > 1
    on = "daily curves" if on_curves else "means" if times is None else "single hours"
    page = Page(f"{quantity.name}: methods compared on {on}", verdict(comparison, quantity))
    _standings(page, comparison, quantity)
    if on_curves:
        _curves(page, comparison, quantity)
    if times is not None:
        _months(page, comparison, times)
    if maps is not None:
        page.heading("Maps of one hour")
        page.figure(
            figures.side_by_side(maps, comparison.xy, quantity),
            f"{maps.time}, the sampled hour whose network mean is the median. Each method is "
            "fitted to all stations; circles show the measurements on the same colour scale. A "
            "flat map is that of a method which found no pattern at this hour.",
        )
    best_first = {s.method: comparison.predicted[s.method] for s in comparison.standings}
    kinds_section(page, kinds, comparison.observed, best_first)
    _by_station(page, comparison, stations, quantity)
    if rest := [note for note in notes if not note.endswith(tuple(comparison.reasons.values()))]:
        page.heading("Notes on the input")
        page.notes(rest)
    return page


def _months(page: Page, comparison: Comparison, times: np.ndarray) -> None:
    by_hour = tables.rmse_along(comparison, 0)
    months = by_hour.groupby(np.datetime_as_string(times, "M"))
    page.heading("By month")
    page.table(
        ["Month", "Hours", *by_hour.columns],
        [
            *([month, len(rmse), *rmse.mean()] for month, rmse in months),
            ["All", len(by_hour), *by_hour.mean()],
        ],
        "The mean of each hour's own RMSE, as in Tables 1 and 2 of the PCAMARS paper. It gives "
        "the worst hours less weight than the pooled RMSE above does.",
    )


def _curves(page: Page, comparison: Comparison, quantity: Quantity) -> None:
    views, names = tables.curve_views(comparison), ("Spatial", "Temporal", "Spatiotemporal")
    page.heading("In space and in time")
    page.table(
        ["Method", *(f"{name} {score}" for name in names for score in ("RMSE", "R²"))],
        [
            [s.method, *views.loc[s.method], s.scores.rmse, s.scores.r2]
            for s in comparison.standings
        ],
        "Table 3 of the FLUR paper, held out. Spatial scores the stations' daily means, temporal "
        "the network's mean curve, and spatiotemporal all values.",
    )
    page.figure(figures.through_the_day(comparison, quantity), "Held-out RMSE by hour of the day.")


def _standings(page: Page, comparison: Comparison, quantity: Quantity) -> None:
    measured = np.isfinite(comparison.observed)
    scored = f"{measured.any(axis=1).sum():,} stations"
    if measured.shape[1] > 1:
        scored = f"{measured.sum():,} values, at {scored} and {measured.any(axis=0).sum():,} hours"
    page.paragraph(
        f"Every method predicted the same {scored}, with "
        f"{describe(comparison.folds, comparison.xy)}. All tuning was done again in each fold. "
        "Intervals come from resampling whole sites, the same ones for every method."
    )
    page.table(
        ["Method", "RMSE", _INTERVAL, "Behind the winner", _INTERVAL, "MAE", "Bias", "R²", "Skill"],
        [
            [s.method, s.scores.rmse, _span(s.rmse_interval)]
            + ([s.behind, _span(s.behind_interval)] if place else [None, None])
            + [s.scores.mae, s.scores.bias, s.scores.r2, s.scores.skill]
            for place, s in enumerate(comparison.standings)
        ],
        f"Held-out errors in {quantity.unit or 'the unit of the measurements'}. Bias is predicted "
        "minus measured. Skill is the share of the plain mean's squared error that a method "
        "removes; below 0 it is worse than no map.",
    )
    if comparison.coverages:
        covered = (f"{name} {share:.0%}" for name, share in comparison.coverages.items())
        page.paragraph(f"Values inside a method's own 90% interval: {listed(covered)}.")
    if comparison.reasons:
        page.table(["Could not run", "Reason"], comparison.reasons.items())
    if len(comparison.standings) > 1:
        page.figure(
            figures.behind_the_winner(comparison, quantity),
            f"Each method's RMSE minus the winner's, with its paired {_INTERVAL}. Where a bar "
            "crosses 0, another set of stations could well reverse the order.",
        )


def _by_station(
    page: Page, comparison: Comparison, stations: np.ndarray, quantity: Quantity
) -> None:
    page.heading("By station")
    page.figure(
        figures.errors_by_station(comparison, quantity),
        "Where each method is wrong. Red stations are predicted too high and blue ones too low; "
        "a larger circle is a larger RMSE. North is up.",
    )
    rmse = tables.rmse_along(comparison, 1).dropna()
    worst = rmse.sort_values(rmse.columns[0], ascending=False).head(_MOST_STATIONS_LISTED)
    page.table(
        ["Station", *worst.columns],
        [[stations[row], *values] for row, *values in worst.itertuples()],
        f"Held-out RMSE at {len(worst):,} of {len(rmse):,} stations, the winner's worst first.",
    )


def _span(interval: Interval) -> str:
    if not np.isfinite(interval).all():
        return "unknown"
    return " to ".join(rounded(end, np.abs(interval).max()) for end in interval)
