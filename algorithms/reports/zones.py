"""What reports by zone share: round figures, the map, the table and who is counted."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from ..grid.features import Features
from ..grid.geotiff import colour_range
from ..grid.grid import Grid
from ..maps.exposure.exposure_map import ExposureMap
from ..maps.exposure.zone_figures import ZoneFigures
from .figures import INK, plain
from .fonts import can_draw
from .map_figure import colour_map, draw_map
from .page import Page, Rounded

Cell = Callable[[pd.Series], object]
Text = Callable[[float], str]
_MOST_LISTED = 200
_MOST_NAMED = 25
_MOST_OUTLINED = 300
_PIXELS = 600


def about(value: float, digits: int = 2) -> str:
    """As few digits as an estimate deserves: '12,000', '3.4', '0.051'."""
    if not math.isfinite(value):
        return "–"
    if abs(value) < 5e-5:
        return "0"
    short = float(f"{value:.{digits}g}")
    decimals = max(digits - 1 - math.floor(math.log10(abs(short))), 0)
    return f"{short:,.{decimals}f}".replace("-", "−")


def people_text(count: float) -> str:
    return f"{count:.0f}" if count < 100 else about(count, 3)


def level_text(concentration: float) -> str:
    return about(concentration, 3)


def between(row: pd.Series, prefix: str, text: Text) -> str:
    """The interval in the columns ``prefix`` + lower and upper."""
    return " to ".join(text(row[prefix + end]) for end in ("lower", "upper"))


def rounded_cell(name: str, text: Text = about, prefix: str | None = None) -> Cell:
    """With a ``prefix``, it shows the interval too, if there is one."""

    def cell(row: pd.Series) -> Rounded:
        if prefix is None or not math.isfinite(row.get(f"{prefix}lower", math.nan)):
            return Rounded(text(row[name]))
        return Rounded(text(row[name]), between(row, prefix, text))

    return cell


def zone_table(
    page: Page,
    figures: ZoneFigures,
    names: list[str],
    cells: Mapping[str, Cell],
    by: str,
    caption: str,
) -> None:
    """From the highest value of the column ``by`` down."""
    highest = figures.table.sort_values(by, ascending=False, kind="stable")[:_MOST_LISTED]
    rows = [("All zones", figures.overall), *((names[n], row) for n, row in highest.iterrows())]
    rows = rows[1:] if len(names) == 1 else rows
    if len(highest) < len(names):
        caption += f" These are {len(highest)} of {len(names):,} zones; the output layer has all."
    body = [[name, *(cell(row) for cell in cells.values())] for name, row in rows]
    page.heading("By zone")
    page.table(["Zone", *cells], body, caption)


def who_is_counted(page: Page, figures: ZoneFigures) -> None:
    page.heading("Who is counted")
    counts = [
        ("In a zone and on the map", figures.on_map),
        ("In a zone but off the map", figures.overall["off_map"]),
        ("In no zone", figures.in_no_zone),
        ("All people in the population layer", figures.total),
    ]
    page.table(["", "People"], [(label, round(people)) for label, people in counts])


def scenario_name(air: ExposureMap) -> str:
    return (air.change and air.change.description) or "the scenario"


def map_assumptions(air: ExposureMap) -> list[str]:
    """What the figures take for granted of the people, of the map's errors and of the scenario."""
    found = [
        f"People breathe the outdoor air of the map “{air.raster.name}” where the population layer "
        "puts them, at all hours. Work, travel and time indoors are not counted."
    ]
    if not air.errors:
        found.append(
            "The map comes with no uncertainty, so its values are taken as exact, and no interval "
            "allows for its errors."
        )
    elif air.errors.shared == 1:
        found.append(
            "The map does not say how its errors go together, so all places are taken to err in "
            "the same direction. That makes the intervals wide."
        )
    else:
        errors = air.errors
        found.append(
            f"The map's errors do not simply cancel. Of their variance, {errors.shared:.0%} is "
            f"taken as common to the whole map, {errors.regional:.0%} as common to places within "
            f"about {about(errors.length_scale)} m, and {errors.local:.0%} as local. If the "
            "monitors are unlike the places where people live, the map may be further out."
        )
    if air.change:
        found.append(
            "Nothing changes but what the scenario changes: traffic does not move to other roads "
            "unless the scenario moves it."
            if air.change.has_intervals
            else "The scenario is a plain difference with no uncertainty, and is taken as exact."
        )
    return found


def zones_figure(
    air: ExposureMap, zones: Features, values: np.ndarray, label: str, names: list[str]
) -> Figure:
    """The zones by ``values``, beside the map or the change that they come from."""
    polygons = zones.shapes.to_crs(air.raster.crs).to_shapely()
    bounds = left, bottom, right, top = shapely.total_bounds(polygons[np.isfinite(values)])
    own, pixel = air.raster.grid, max(right - left, top - bottom) / _PIXELS
    across, up = air.raster.ground_cell / [own.cell_x, own.cell_y]
    polygons = shapely.simplify(polygons, pixel / 2, preserve_topology=False)
    height = float(np.clip(4.1 * (top - bottom) * up / ((right - left) * across), 1.5, 5.5))
    figure = Figure((8.6, height + 1), layout="constrained")
    # A surface's bands are not a period's map, and one zone has none to be compared with.
    shows_air = not air.period
    shows_zones = len(polygons) > 1 or not shows_air
    panels = figure.subplots(1, shows_air + shows_zones, squeeze=False)[0]
    if shows_air:
        _draw_air(panels[0], air, polygons, bounds)
    if shows_zones:
        _draw_zones(panels[-1], polygons, values, label, names)
    for axes in panels:
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect=up / across)
        axes.set_axis_off()
    return figure


def _draw_air(axes: Any, air: ExposureMap, polygons: np.ndarray, bounds: np.ndarray) -> None:
    raster = air.change.raster if air.change else air.raster
    across, up = (bounds[2:] - bounds[:2]) / _PIXELS
    grid = Grid(air.raster.crs, bounds[0], bounds[3], across, up, _PIXELS, _PIXELS)
    shown = raster.with_bands([0]).on(grid, average=False)[0]
    limits, palette, label = colour_range(shown), "concentration", air.quantity.label
    if air.change:
        limits, palette, label = _around_zero(limits), "diverging", f"Change in {label}"
    _colour_bar(axes, draw_map(axes, grid, shown, limits, palette), label)
    if len(polygons) <= _MOST_OUTLINED:
        axes.add_collection(_patches(polygons, facecolor="none", edgecolor=INK, lw=0.4))


def _draw_zones(
    axes: Any, polygons: np.ndarray, values: np.ndarray, label: str, names: list[str]
) -> None:
    limits, colours = colour_range(values), colour_map("predictor")
    if limits[0] < 0 < limits[1]:  # some gain and some lose, and blue is for the better
        limits, colours = _around_zero(limits), colour_map("diverging").reversed()
    filled = _patches(polygons, edgecolor="white", lw=0.6 * (len(polygons) <= _MOST_OUTLINED))
    filled.set(array=values, cmap=colours.with_extremes(bad="#dde3e9"), clim=limits)
    _colour_bar(axes, axes.add_collection(filled), label)
    if len(polygons) <= _MOST_NAMED:
        backing = {"facecolor": "white", "alpha": 0.75, "edgecolor": "none", "pad": 1}
        style = {"ha": "center", "va": "center", "size": 7, "clip_on": True, "bbox": backing}
        for name, point in zip(names, shapely.point_on_surface(polygons)):
            if point is not None and not point.is_empty and can_draw(name):
                axes.text(point.x, point.y, plain(name[:24]), **style)


def _around_zero(limits: tuple[float, float]) -> tuple[float, float]:
    most = max(map(abs, limits))
    return -most, most


def _colour_bar(axes: Any, drawn: Any, label: str) -> None:
    axes.figure.colorbar(
        drawn, ax=axes, location="bottom", shrink=0.8, pad=0.02, label=plain(label)
    )


def _patches(polygons: np.ndarray, **style: Any) -> PathCollection:
    # Normalising winds holes against their outline, as Matplotlib needs.
    parts, zone = shapely.get_parts(shapely.normalize(polygons), return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    codes = np.where(np.diff(ring, prepend=-1), Path.MOVETO, Path.LINETO)
    cuts = np.searchsorted(zone[part[ring]], np.arange(1, len(polygons)))
    return PathCollection(list(map(Path, np.split(xy, cuts), np.split(codes, cuts))), **style)
