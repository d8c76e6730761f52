"""A period's map as a figure for a paper, with what the stations measured on the same scale."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..files import staged
from ..grid.geotiff import colour_range_of
from ..grid.raster import Raster
from ..maps.periods import DatedStatistic, UsualDayMean
from ..maps.whole_day import shrunk
from ..progress import Progress
from .figures import INK, plain
from .fonts import with_fonts
from .map_figure import axes_at, draw_map, draw_stations, outline, scale_bar

_WIDTH, _MAP, _MARGIN, _DPI = 7.2, 5.2, 0.15, 300  # inches: a page's two columns
_LINE, _LETTERS = 0.17, 118  # of the notes
_LIMIT_COLOUR = "#0072b2"


def write_period_figure(
    path: Path,
    map_path: Path,
    source: DatedStatistic | UsualDayMean,
    notes: Sequence[str],
    limit: float | None,
    scale: tuple[float, float] | None,
    progress: Progress,
) -> None:
    raster, stations, statistic = Raster.open(map_path), source.surface.stations, source.statistic
    small = shrunk(raster, round(_MAP * _DPI * 0.7))
    grid, values = small.grid, small.values[0]
    left, bottom, right, top = grid.bounds
    height = float(np.clip(_MAP * (top - bottom) / (right - left), 3.4, 6.4))
    if statistic.is_count:
        notes = ["Expected counts, which allow for the model's error.", *notes]
    lines = textwrap.wrap(" ".join(notes), _LETTERS)
    foot = 0.25 + _LINE * len(lines)
    figure = Figure((_WIDTH, foot + height + 0.75), dpi=_DPI)

    def write(text: str, up: float, size: float, **style: Any) -> None:
        inches = figure.dpi_scale_trans
        figure.text(_MARGIN, up, plain(text), size=size, color=INK, transform=inches, **style)

    write(statistic.name(stations.quantity), foot + height + 0.45, 12, weight="bold")
    write(source.span.label, foot + height + 0.22, 10)
    write("\n".join(lines), 0.12, 8, va="bottom", linespacing=1.4)

    axes = axes_at(figure, _MARGIN, foot, _MAP, height)
    measured = source.at_stations()
    # Stations beyond the scale's ends would seem to agree with the map.
    ends = [*colour_range_of(raster), *measured[np.isfinite(measured)]]
    if statistic.is_count:
        ends += [0, 1]
    image = draw_map(axes, grid, values, scale or (min(ends), max(ends)))
    axes.plot(*outline(small), color=INK, lw=0.6, clip_on=False)
    side, unit = _MAP + 0.45, statistic.unit(stations.quantity)
    bar = axes_at(figure, side, foot + 1.75, 0.18, min(height - 1.85, 3.2))
    key = figure.colorbar(image, cax=bar, extend="both" if image.norm.vmin > 0 else "max")
    key.set_label(plain(unit.title() if statistic.is_count else stations.quantity.label), size=9)
    bar.tick_params(labelsize=9)

    entries = []
    if limit is not None and min(grid.shape) > 1 and np.nanmin(values) < limit < np.nanmax(values):
        for colour, width in (("white", 0.8), (_LIMIT_COLOUR, 0.4)):
            axes.contour(grid.x, grid.y, values, [limit], colors=colour, linewidths=width)
            bar.axhline(limit, color=colour, lw=2.5 * width)
        entries.append(Line2D([], [], label=plain(f"{limit:g} {unit}"), color=_LIMIT_COLOUR, lw=1))
    for shown, marker, label in (
        (np.isfinite(measured), "o", "Measured"),
        (np.isnan(measured), "^", "Station with gaps"),
    ):
        if shown.any():
            fill = image.to_rgba(measured[shown]) if marker == "o" else "white"
            draw_stations(axes, stations.xy[shown], fill, 38, marker)
            entries.append(Line2D([], [], ls="", marker=marker, mec=INK, mfc="white", label=label))
    legend = axes_at(figure, side - 0.1, foot + 0.7, 1.5, 0.85)
    legend.set_axis_off()
    legend.legend(handles=entries, loc="upper left", frameon=False, fontsize=8, handlelength=1.2)
    scale_bar(axes, grid, side, foot + 0.35, 1.2)
    progress.check()
    with staged(path) as stage:
        with_fonts(figure).savefig(stage, dpi=_DPI, facecolor="white")
