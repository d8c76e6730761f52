"""The figures of the comparisons."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..maps.side_by_side import HourMaps
from ..quantity import Quantity
from ..validation import tables
from ..validation.comparison import Comparison
from .figures import BESIDE, COLOURS, GREY, clock_axis, new_figure, plain
from .map_figure import draw_map, draw_stations


def behind_the_winner(comparison: Comparison, quantity: Quantity) -> Figure:
    standings = comparison.standings
    figure, (axes,) = new_figure(size=(7.5, 1.1 + 0.3 * len(standings)))
    for row, standing in enumerate(standings):
        colour = COLOURS[1] if standing.is_clearly_behind else COLOURS[0]
        axes.plot(standing.behind_interval, [row, row], color=colour, lw=2)
        axes.plot(standing.behind, row, "o", color=colour)
    axes.axvline(0, color=GREY, lw=1, zorder=0)
    axes.set(yticks=range(len(standings)), yticklabels=[each.method for each in standings])
    axes.set_ylim(len(standings) - 0.5, -0.5)
    axes.set_xlabel(plain(f"RMSE above the winner's, {quantity.label}"))
    return figure


def through_the_day(comparison: Comparison, quantity: Quantity) -> Figure:
    figure, (axes,) = new_figure()
    for name, rmse in tables.rmse_along(comparison, 0).items():
        axes.plot(np.arange(24) + 0.5, rmse.to_numpy(), label=name)
    clock_axis(axes)
    axes.set(ylabel=plain(f"RMSE of {quantity.label}"), ylim=(0, None))
    axes.legend(**BESIDE)
    return figure


def errors_by_station(comparison: Comparison, quantity: Quantity) -> Figure:
    rmse = tables.rmse_along(comparison, 1)
    bias = {name: tables.errors(comparison, name).mean(axis=1) for name in rmse.columns}
    limit = max(float(np.nanpercentile(np.abs(list(bias.values())), 98)), 1e-9)
    area = min(220, 6000 / len(rmse) + 12) / max(float(np.nanmax(rmse.to_numpy())), 1e-9)
    figure, panels = _small_maps(list(bias), np.ptp(comparison.xy, axis=0))
    for axes, name in zip(panels, bias):
        dots = axes.scatter(
            *comparison.xy.T,
            s=3 + area * rmse[name].fillna(0),
            c=bias[name],
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
            edgecolors="#55616e",
            linewidths=0.4,
        )
        axes.margins(0.08)
    label = plain(f"Predicted − measured {quantity.label}")
    figure.colorbar(dots, ax=panels, label=label, shrink=0.8, aspect=30, extend="both")
    return figure


def side_by_side(maps: HourMaps, xy: np.ndarray, quantity: Quantity) -> Figure:
    measured = np.isfinite(maps.observed)
    low, high = np.nanpercentile(list(maps.values.values()), [1, 99])
    low, high = min(low, np.nanmin(maps.observed)), max(high, np.nanmax(maps.observed))
    figure, panels = _small_maps(list(maps.values), np.array(maps.grid.shape[::-1]))
    for axes, values in zip(panels, maps.values.values()):
        image = draw_map(axes, maps.grid, values, (low, high))
        draw_stations(axes, xy[measured], image.to_rgba(maps.observed[measured]), 14)
    label = plain(quantity.label)
    figure.colorbar(image, ax=panels, label=label, shrink=0.8, aspect=30, extend="both")
    return figure


def _small_maps(titles: list[str], span: np.ndarray) -> tuple[Figure, list[Any]]:
    """A titled panel for each method, shaped like an area ``span`` wide and high."""
    rows = math.ceil(len(titles) / 4)
    columns = math.ceil(len(titles) / rows)
    width = min(7.3 / columns, 3.2)
    height = width * float(np.clip(span[1] / max(span[0], 1), 0.5, 1.5)) + 0.3
    figure = Figure(figsize=(columns * width + 1.1, max(rows * height, 3)), constrained_layout=True)
    panels = [figure.add_subplot(rows, columns, n + 1) for n in range(len(titles))]
    for axes, title in zip(panels, titles):
        axes.set(xticks=[], yticks=[], aspect="equal")
        axes.set_title(title, fontsize=10)
        for spine in axes.spines.values():
            spine.set_color(GREY)
    return figure, panels
