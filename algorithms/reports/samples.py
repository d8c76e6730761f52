"""The samples' part of a report: their bias, their noise and the time pattern."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from ..models.samples.adjustment import Adjustment
from ..models.samples.methods import OnMeans
from ..models.samples.observations import Observations
from ..validation.held_out import HeldOut
from .accuracy import baseline_table
from .figures import COLOURS, GREY, SHADED, date_axis, new_figure
from .page import Page

_NOISES = {
    "replicates": "Between replicates",
    "beside": "Against a monitor at the same site, without the bias",
    "repeated": "About the site's mean times the time pattern",
}


def sample_sections(page: Page, model: OnMeans, held_out: HeldOut | None) -> None:
    observations, found = model.observations, model.adjustment_
    page.heading("Samples")
    samples = observations.where(~observations["is_monitor"])
    monitors, days = int(observations.has_monitor.sum()), observations.steps.hours.sum() / 24
    page.paragraph(
        f"There are {samples['count'].sum():,} samples at {len(np.unique(samples['site'])):,} "
        f"sites, and {monitors or 'no'} monitor{'s' * (monitors != 1)}. Each site's mean is "
        f"adjusted to the {days:,.0f} days that were measured. {found.bias.sentence(monitors > 0)}"
    )
    noises = [
        (_NOISES[name], f"{size:.1%}")
        for name, size in found.noise._asdict().items()
        if np.isfinite(size)
    ]
    if noises:
        caption = "A sample's noise, as a standard deviation. Sites with few samples count less."
        page.table(("Noise", "Of the value"), noises, caption)
    else:
        page.paragraph("Too few samples were repeated to tell their noise from the map's error.")
    if len(observations.steps) > 1:
        page.figure(
            _pattern(observations, samples, found),
            "The rise and fall that all sites share, by which each sample is divided.",
        )
    if held_out is not None:
        baseline_table(
            page,
            "Held out",
            {"Samples": held_out},
            "Held-out samples as they were read, with replicates as one. The time pattern, bias "
            "and noise are learned again in each fold. The tables below score the sites' means.",
        )


def _pattern(observations: Observations, samples: Observations, found: Adjustment) -> Figure:
    steps = observations.steps
    figure, (axes,) = new_figure(1, 1, (9.0, 2.8))
    times = np.repeat(steps.edges, 2)[1:-1]
    pattern = np.repeat(np.where(steps.hours > 0, found.pattern, np.nan), 2)
    sampled = np.repeat(samples.shares.getnnz(axis=0) > 0, 2)
    axes.fill_between(times, 0, pattern, where=sampled, label="Sampled", **SHADED)
    axes.plot(times, pattern, color=COLOURS[0], lw=1)
    axes.axhline(1, color=GREY, lw=1, zorder=0)
    axes.set(ylabel="× the whole period's mean", ylim=(0, None))
    date_axis(axes)
    axes.legend(frameon=False)
    return figure
