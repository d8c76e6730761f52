"""The look that all figures share. Figures never go through pyplot, which is not thread-safe."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from ..errors import AirshedError
from ..palettes import COLOURS
from .fonts import drawable

GREY, INK = "#9aa5b1", "#222222"
SHADED = {"color": COLOURS[0], "alpha": 0.2, "lw": 0}  # an interval about a line
BESIDE = {"frameon": False, "loc": "center left", "bbox_to_anchor": (1, 0.5)}  # a legend


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7.5, 3.6)
) -> tuple[Figure, list[Any]]:
    """A figure and its axes, row by row."""
    figure = Figure(size, tight_layout=True)
    panels = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure, panels


def titled_panels(
    titles: Sequence[str], across: int, size: tuple[float, float]
) -> tuple[Figure, list[Any]]:
    """A panel of ``size`` for each title, at most ``across`` in a row."""
    across = min(len(titles), across)
    down = math.ceil(len(titles) / across)
    figure, panels = new_figure(down, across, (size[0] * across, size[1] * down))
    for axes, title in zip(panels, titles):
        axes.set_title(plain(textwrap.fill(title, 28, max_lines=3)), fontsize=9)
    for spare in panels[len(titles) :]:
        spare.remove()
    return figure, panels[: len(titles)]


def require_picture(path: Path, parameter: str) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise AirshedError(f"The name of {parameter} must end in .png, .svg or .pdf.")


def plain(text: str) -> str:
    """Users' text for a label, which matplotlib must not read as mathematics."""
    return drawable(text).replace("$", r"\$")


def clock_axis(axes: Any, step: int = 3) -> None:
    hours = range(0, 25, step)
    axes.set(xlim=(0, 24), xticks=hours, xticklabels=[f"{hour:02d}:00" for hour in hours])


def date_axis(axes: Any) -> None:
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
