"""Held-out scores, as every report of a fit shows them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..quantity import Quantity
from ..validation.held_out import HeldOut
from ..validation.scores import Scores, score
from ..validation.site_kinds import SiteKinds
from .figures import GREY, new_figure, plain
from .page import Page

_MOST_KINDS = 20
_MOST_DOTS = 20_000


def score_table(page: Page, first: str, scores: Mapping[str, Scores], caption: str) -> None:
    """Skill has a column where it is known."""
    header = [first, "RMSE", "MAE", "Bias", "R²"]
    header += ["Skill"] * any(np.isfinite(each.skill) for each in scores.values())
    rows = ((name, s.rmse, s.mae, s.bias, s.r2, s.skill) for name, s in scores.items())
    page.table(header, (row[: len(header)] for row in rows), caption)


def baseline_table(page: Page, first: str, results: Mapping[str, HeldOut], caption: str) -> None:
    """Each result beside the other stations' mean, with how often its intervals held."""
    rows = []
    for name, result in results.items():
        own, others = result.scores, result.baseline_scores
        inside = None if result.inside is None else f"{result.coverage:.0%}"
        rows.append((name, own.count, own.rmse, own.bias, own.r2, others.rmse, inside))
    header = ("Scored", "RMSE", "Bias", "R²", "RMSE of the others' mean", "In the 90% interval")
    page.table((first, *header), rows, caption)


def against_measurements(page: Page, result: HeldOut, quantity: Quantity) -> None:
    if result.inside is not None:
        page.paragraph(f"The 90% intervals held {result.coverage:.0%} of the held-out values.")
    dots = slice(None, None, 1 + result.observed.size // _MOST_DOTS)
    size, alpha = (3, 0.4) if result.observed.size > 100 else (5, 1)
    figure, (axes,) = new_figure(size=(4.6, 4.4))
    axes.plot(result.observed.flat[dots], result.predicted.flat[dots], "o", ms=size, alpha=alpha)
    ends = (*axes.get_xlim(), *axes.get_ylim())
    limits = min(ends), max(ends)
    axes.plot(limits, limits, color=GREY, lw=1, zorder=0)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel=plain(f"Measured {quantity.label}"), ylabel="Predicted when held out")
    page.figure(figure, "Held-out predictions against measurements.")


def kinds_section(
    page: Page, kinds: SiteKinds | None, observed: np.ndarray, predicted: Mapping[str, np.ndarray]
) -> None:
    """Arrays have a row a station. ``predicted`` is by method."""
    if kinds is None:
        return
    page.heading("By kind of site")
    if len(kinds.order) > _MOST_KINDS:
        page.paragraph(f"There are {len(kinds.order):,} kinds by {kinds.basis}: too many to list.")
        return
    is_scored = np.isfinite(observed).reshape(len(observed), -1).any(axis=1)
    several, rows = len(predicted) > 1, []
    for kind in kinds.order:
        if not (own := is_scored & (kinds.labels == kind)).any():
            continue
        mean = float(np.nanmean(observed[own]))
        for method, values in predicted.items():
            found = score(observed[own], values[own])
            share = (
                f"{round(found.bias / mean, 2) + 0.0:+.0%}".replace("-", "−") if mean > 0 else None
            )
            rows.append([kind, *[method] * several, own.sum(), mean, found.rmse, found.bias, share])
    page.table(
        ["Kind", *["Method"] * several, "Stations", "Measured", "RMSE", "Bias", "Of the mean"],
        rows,
        f"Held-out errors by {kinds.basis}. Bias is predicted minus measured. Most people live "
        "away from traffic, so a bias there carries into every count of people.",
    )
