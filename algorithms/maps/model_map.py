"""A fitted model's map: one band, a band for each of some real hours, or a surface."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..files import staged
from ..grid import crs as crs_tools
from ..grid.area import Area
from ..grid.geotiff import END_KEY, START_KEY, OutputBand, OutputFile, Preview, write_rasters
from ..grid.grid import Grid
from ..grid.tiles import TileJob
from ..measurements.record import HOUR, Record
from ..models.curves import fourier
from ..models.dated.model import DatedBlend
from ..models.method import DiurnalMethod, Method
from ..predictors.predictors import Predictors
from ..predictors.recipe import Recipe, Sites
from ..predictors.stations import Stations
from ..progress import Progress
from ..provenance import MADE_KEY, Provenance
from .dated_surface import add_hours
from .map_errors import MapErrors
from .surface import SurfaceLayout

_HALF_WIDTH = "half-width of the 90% interval"


@dataclass(frozen=True)
class MapSummary:
    """From a regular sample of the cells."""

    preview: Preview  # it starts with the file's bands
    grid: Grid
    extrapolated: float  # the share of the map that is unlike any station
    floored: float  # the share that was raised to zero, at any time of day
    unlike: np.ndarray  # the preview's cells: 1 where unlike any station


def cell_job(
    predictors: Predictors,
    recipes: tuple[Recipe, ...],
    area: Area,
    bands: int,
    evaluate: Callable[[Sites], Sequence[np.ndarray]],
    progress: Progress,
    model_crs: str = "",
    cells_at_once: int = Method.cells_at_once,
) -> TileJob:
    """A tile job that calls ``evaluate`` on the study area's cells that have every predictor.

    ``evaluate`` gives an array for each band. It gets positions in ``model_crs``.
    """
    grid = area.grid
    predictors.warn_of_short_sources(area, recipes, progress)
    read = predictors.tile_reader(grid, recipes, progress)

    def job(tile: Grid) -> np.ndarray:
        values, inside = read(tile), area.inside(tile)
        of_tile = values.reshape(len(recipes), tile.size)
        result = np.empty((bands, *tile.shape), np.float32)
        for strip in tile.windows(max(1, cells_at_once // tile.width), tile.width):
            progress.check()
            rows = tile.slices(strip)[0]
            columns = of_tile[:, rows.start * tile.width : rows.stop * tile.width]
            xy = crs_tools.transform(strip.centres(), grid.crs, model_crs or grid.crs)
            missing = np.isnan(columns).any(axis=0)
            if inside is not None:
                missing |= ~inside[rows].ravel()
            valid: np.ndarray | slice = slice(None)
            if missing.any():
                result[:, rows] = np.nan
                valid = np.flatnonzero(~missing)
                xy = xy.T.take(valid, axis=1).T
                # From the whole tile, since ``take`` would first copy a strip that is a view.
                columns = of_tile.take(valid + rows.start * tile.width, axis=1)
            if len(xy):
                sites = Sites(xy, columns.T, recipes)
                for band, cells in zip(result, evaluate(sites)):
                    band[rows].reshape(-1)[valid] = cells
        return result

    return job


def coarse_map(
    predictors: Predictors,
    recipes: tuple[Recipe, ...],
    area: Area,
    bands: int,
    evaluate: Callable[[Sites], Sequence[np.ndarray]],
    progress: Progress,
    cells_a_side: int,
) -> Preview:
    """The same in memory, on few enough cells for a figure."""
    grid = area.grid
    cell = grid.cell_x * max(1.0, max(grid.shape) / cells_a_side)
    coarse = replace(area, grid=Grid.covering(grid.bounds, cell, grid.crs))
    if not np.any(coarse.inside(coarse.grid)):  # a thin mask can miss every coarse cell
        coarse = Area(coarse.grid)
    job = cell_job(predictors, recipes, coarse, bands, evaluate, progress, cells_at_once=4096)
    return Preview(coarse.grid, job(coarse.grid))


def write_model_map(
    path: str | Path | None,
    model: Method,
    predictors: Predictors,
    stations: Stations,
    area: Area,
    progress: Progress,
    made: Provenance,
    uncertainty_path: str | Path | None = None,
    flags_path: str | Path | None = None,
    hours: Record | None = None,
) -> MapSummary:
    """Write the map, the half-width of its intervals, and the places unlike any station.

    ``hours`` names the real hours that ``model`` predicts, each of which gets a band.
    """
    archive = None
    if hours is None and isinstance(model, DatedBlend):
        archive, model = model.archive if path else None, model.usual_
    if hours is None and isinstance(model, DiurnalMethod):
        layout: _Values = _Surface(model, stations, made)
    else:
        layout = _Values(model, stations, made, hours)
    palette = "diverging" if model.outputs else "concentration"
    files = [OutputFile("", layout.bands, layout.title, palette, overviews=layout.overviews)]
    if uncertainty_path:
        title, first = f"{layout.title}, {_HALF_WIDTH}", len(layout.bands)
        files.append(OutputFile(uncertainty_path, layout.width_bands, title, "predictor", first))
    flag_band = sum(len(file.bands) for file in files)
    if flags_path:
        flag, title = [OutputBand("1 where unlike any station")], "Unlike any station"
        files.append(
            OutputFile(flags_path, flag, title, "predictor", flag_band, colour_range=(0, 1))
        )
    job = cell_job(
        predictors,
        model.used_,
        area,
        flag_band + 1,
        lambda sites: layout.evaluate(sites, bool(uncertainty_path)),
        progress,
        stations.crs,
        model.cells_at_once,
    )
    with staged(path) if path and archive else nullcontext(path) as stage:
        preview = write_rasters(
            [replace(files[0], path=stage), *files[1:]] if stage else files[1:],
            area,
            job,
            progress,
            halo=int(any(not recipe.is_given for recipe in model.used_)),
            depth=(flag_band + len(model.used_)) // 2 + 1,
            extra_bands=0 if flags_path else 1,
            metadata=layout.metadata if stage else None,
        )
        if stage and archive:
            add_hours(Path(stage), archive)
    flags, floored = preview.cells[:, flag_band], layout.floored(preview)
    extrapolated, raised = (
        float(marked.sum()) / max(marked.size, 1) for marked in (flags, floored)
    )
    return MapSummary(preview, area.grid, extrapolated, raised, preview.values[flag_band])


class _Values:
    """A file whose bands are the model's values: one, its outputs, or one for each of ``hours``."""

    overviews = False

    def __init__(
        self, model: Method, stations: Stations, made: Provenance, hours: Record | None = None
    ) -> None:
        self.model, self.stations, self.made = model, stations, made
        quantity = stations.quantity
        if hours is None:
            self.title = stations.span.titled(f"{quantity.label}, {made.method}")
            self.bands = [OutputBand(n, quantity.unit) for n in model.outputs or [quantity.name]]
            self.width_bands = [OutputBand(_HALF_WIDTH, quantity.unit)]
        else:
            first, more = str(hours.times[0]).replace("T", " "), len(hours.times) - 1
            others = {0: "", 1: " and the next hour"}.get(more, f" and {more:,} more hours")
            self.title = f"{quantity.label}, {first}{others}"
            self.bands = self.width_bands = [
                OutputBand(name, quantity.unit, {START_KEY: str(start), END_KEY: str(start + HOUR)})
                for name, start in zip(hours.time_texts(), hours.times)
            ]

    def evaluate(self, sites: Sites, with_widths: bool) -> list[np.ndarray]:
        """The bands, the half-widths if they are wanted, and the flags."""
        found = self.model.estimate(sites, with_widths)
        widths = found.half_width if with_widths else None  # some models give them unasked
        arrays = [array for array in (found.mean, widths) if array is not None]
        return [*(band for a in arrays for band in a.reshape(len(sites), -1).T), found.extrapolated]

    def floored(self, preview: Preview) -> np.ndarray:
        return preview.cells[:, : len(self.bands)] <= self.model.floor

    def metadata(self, preview: Preview) -> dict[str, str]:
        made = {**self.made.to_state(), **self.stations.span.to_state()}
        made.update(stations=len(self.stations), errors=MapErrors.of(self.stations.xy).to_state())
        return {MADE_KEY: json.dumps(made)}


class _Surface(_Values):
    """A file whose bands are scores, from which any time of day follows."""

    overviews = True

    def __init__(self, model: DiurnalMethod, stations: Stations, made: Provenance) -> None:
        super().__init__(model, stations, made)
        self.layout = SurfaceLayout.of(model.curves_)
        self.bands = self.layout.bands(stations.quantity)
        name = f"{stations.quantity.label} by time of day"
        self.title = stations.span.titled(f"{name}, {made.method}")

    def evaluate(self, sites: Sites, with_widths: bool) -> list[np.ndarray]:
        scores, flags, spread = self.model.assess(sites, True)
        bands = [*self.layout.stored_scores(scores), flags]
        if spread is not None:
            bands += [*spread.T]
            if with_widths:  # their root mean square over the day
                mean_squares = (self.layout.curves.spreads**2).sum(axis=1) / fourier.DAY
                bands.append(np.sqrt(spread**2 @ mean_squares))
        return [*bands, flags]

    def floored(self, preview: Preview) -> np.ndarray:
        return (self.layout.sampled_curves(preview) < 0).any(axis=1)

    def metadata(self, preview: Preview) -> dict[str, str]:
        return self.layout.metadata(preview, self.stations, self.made)
