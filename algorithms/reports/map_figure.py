"""A map in a report."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from ..grid.geotiff import Preview, colour_range
from ..grid.grid import Grid
from ..palettes import COLOURS, PALETTES
from .figures import INK, plain


def colour_map(palette: str) -> Colormap:
    return LinearSegmentedColormap.from_list(palette, PALETTES[palette])


def draw_map(
    axes: Any,
    grid: Grid,
    values: np.ndarray,
    limits: tuple[float, float],
    palette: str = "concentration",
) -> Any:
    """Draw one band without axes, and return the image for a colour bar."""
    left, bottom, right, top = grid.bounds
    image = axes.imshow(
        values,
        extent=(left, right, bottom, top),
        cmap=colour_map(palette),
        vmin=limits[0],
        vmax=limits[1],
        interpolation="nearest",
    )
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.set_axis_off()
    return image


def draw_stations(axes: Any, xy: np.ndarray, fill: Any, size: float, marker: str = "o") -> None:
    """A few get a white ring, to stand out from any colour. It is slow to draw for many."""
    rings = [withStroke(linewidth=2.2, foreground="white")] if len(xy) < 100 else []
    size = size if rings else size / 3
    axes.scatter(*xy.T, s=size, c=fill, marker=marker, zorder=3, ec=INK, lw=0.7, path_effects=rings)


def map_figure(
    preview: Preview,
    label: str,
    palette: str = "concentration",
    xy: np.ndarray | None = None,
    measured: np.ndarray | None = None,
) -> Figure:
    """The preview's first band, with stations filled in by what they measured."""
    is_change = palette == "diverging"
    ends = [*colour_range(preview.values[0], is_change), *(() if measured is None else measured)]
    figure, image = _with_scale_bar(preview.grid, preview.values[0], ends, palette)
    if xy is not None and measured is not None:
        draw_stations(image.axes, xy, image.to_rgba(measured), 40)
    elif xy is not None:
        draw_stations(image.axes, xy, "white", 15)
    bar = figure.add_axes((0.85, 0.25, 0.025, 0.6))
    figure.colorbar(image, cax=bar, label=plain(label), extend="both" if is_change else "neither")
    return figure


def unlike_figure(grid: Grid, unlike: np.ndarray, xy: np.ndarray) -> Figure:
    """The mapped area in grey, the places unlike any station in orange, and the stations."""
    figure, image = _with_scale_bar(grid, unlike, [0, 1], "predictor")
    image.set_cmap(ListedColormap(["#e3e7eb", COLOURS[1]]))
    draw_stations(image.axes, xy, "white", 30)
    return figure


def _with_scale_bar(
    grid: Grid, values: np.ndarray, ends: list[float], palette: str
) -> tuple[Figure, Any]:
    figure = Figure((7, float(np.clip(5.7 * grid.height / grid.width, 3.5, 5.5))))
    axes = figure.add_axes((0.01, 0.02, 0.82, 0.96))
    image = draw_map(axes, grid, values, (min(ends), max(ends)), palette)
    scale_bar(axes, grid, 5.95, 0.4, 0.8)
    return figure, image


def axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Any:
    """Placed in inches."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def outline(small: Preview) -> np.ndarray:
    """The edge of the cells that have values, as x and y with NaN between its rings."""
    grid = small.grid.window(-1, -1, small.grid.height + 2, small.grid.width + 2)
    inside = np.pad(np.isfinite(small.values[0]), 1).astype(float)
    (rings,) = Figure().subplots().contour(grid.x, grid.y, inside, [0.5]).allsegs
    return np.vstack([part for ring in rings for part in (ring, [[np.nan, np.nan]])]).T


def scale_bar(axes: Any, grid: Grid, left: float, bottom: float, longest: float = 2.0) -> None:
    """A round length at the scale of the map in ``axes``, placed anywhere on the figure."""
    figure = axes.figure
    axes.apply_aspect()
    inches = axes.bbox.width / figure.dpi
    metres_an_inch = grid.width * grid.cell_x / inches
    most = min(longest, max(0.6 * inches, 0.8)) * metres_an_inch
    power = 10 ** math.floor(math.log10(most))
    metres = max(power * factor for factor in (1, 2, 5) if power * factor <= most)
    length, place = metres / metres_an_inch, {"transform": figure.dpi_scale_trans}
    for part, fill, gid in ((1, "white", "scale_bar"), (0.5, INK, None)):
        style = {"fc": fill, "ec": INK, "lw": 0.8, "gid": gid, **place}
        figure.add_artist(Rectangle((left, bottom), part * length, 0.06, **style))
    text = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    for x, label in ((left, "0"), (left + length, text)):
        figure.text(x, bottom - 0.05, label, size=9, ha="center", va="top", **place)
