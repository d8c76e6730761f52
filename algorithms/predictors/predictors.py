"""A model's predictors: its sources, and the recipes that can be evaluated from them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .. import limits
from ..choices import DEFAULT_OPERATIONS, DEFAULT_RADII
from ..grid import crs as crs_tools
from ..grid.area import Area
from ..grid.features import Features
from ..grid.grid import Grid
from ..grid.raster import Band, Raster
from ..inputs.source import SIGNS, Source
from ..progress import Progress
from .footprint import Footprint
from .inputs import expanded, fingerprinted, opened, placed
from .radius import distinct_columns
from .recipe import DISPERSIONS, Recipe, Sites
from .sources import FieldSource, PlacedSource, RasterSource, VectorSource

# Tuned: a layer stops short if it ends within this share of the radius from this share of the map.
_NEAR_RADII, _NEAR_SHARE = 0.25, 0.1
_SAMPLED_CELLS = 100  # each way


@dataclass(frozen=True)
class Predictors:
    crs: str  # the metric CRS that places are given in
    sources: dict[str, PlacedSource]  # by label
    recipes: tuple[Recipe, ...]
    given: tuple[Source, ...] = ()  # opened and expanded, with or without a recipe
    footprints: dict[str, Footprint] = field(default_factory=dict)  # of sources that are cut off

    @classmethod
    def candidates(
        cls,
        sources: Sequence[Source],
        points: Features | None,
        crs: str,
        progress: Progress,
        radii: Sequence[float] = DEFAULT_RADII,
        operations: Sequence[str] = DEFAULT_OPERATIONS,
        xy: np.ndarray | None = None,
    ) -> Predictors:
        """Every recipe that the sources offer. ``points`` holds the sources that are columns.

        ``xy`` are the stations, around which a large raster's classes are looked for.
        """
        near = None
        if xy is not None and np.isfinite(xy).all(axis=1).any():
            bounds = crs_tools.bounds_of(xy[np.isfinite(xy).all(axis=1)])
            near = crs_tools.grown(bounds, max(radii, default=0)), crs
        parts = expanded(opened(sources, progress), progress, near)
        recipes = [recipe for part in parts for recipe in _recipes(part, radii, operations)]
        limits.CANDIDATES.check(len(recipes), "Give fewer layers, classes or RADII.")
        return cls.again(parts, recipes, points, crs, progress)

    @classmethod
    def again(
        cls,
        sources: Iterable[Source],
        recipes: Sequence[Recipe],
        points: Features | None,
        crs: str,
        progress: Progress,
    ) -> Predictors:
        """Given recipes, such as a saved model's over its ``matched`` sources."""
        sources, needed = tuple(sources), {recipe.source for recipe in recipes}
        used = placed((s for s in sources if s.name in needed), points, crs, progress)
        return cls(crs, used, tuple(recipes), sources)

    def around(self, places: np.ndarray, inhabited: bool = True) -> Predictors:
        """With no values beyond where a layer ends. A layer that misses the places is refused."""
        layers: dict[int, Footprint] = {}
        footprints = {}
        for label, source in self.sources.items():
            if isinstance(source, VectorSource):
                if (key := id(source.layer)) not in layers:
                    name = source.spec.layer_name
                    layers[key] = Footprint.of(source.layer, name, places, inhabited)
                footprints[label] = layers[key]
        return replace(self, footprints={k: f for k, f in footprints.items() if len(f.offsets)})

    def saved_sources(self) -> tuple[Source, ...]:
        """All of them, since the layers that a model did not keep help to tell its own apart."""
        return fingerprinted(self.given)

    def at_points(
        self, xy: np.ndarray, progress: Progress, rows: np.ndarray | None = None
    ) -> Sites:
        """Exact values, NaN where a point has none.

        ``rows`` says where the points are in the table that holds any field predictors.
        """
        values = np.full((len(xy), len(self.recipes)), np.nan)
        located = np.flatnonzero(np.isfinite(xy).all(axis=1))
        columns_of: dict[str, list[int]] = {}
        for column, recipe in enumerate(self.recipes):
            columns_of.setdefault(recipe.source, []).append(column)
        for done, (label, source) in enumerate(self.sources.items()):
            columns = columns_of.get(label, [])
            own = [self.recipes[column] for column in columns]
            if isinstance(source, FieldSource):
                values[:, columns[0]] = source.values if rows is None else source.values[rows]
            elif len(located) and [recipe.operation for recipe in own] != ["band"]:
                part = progress.part(done / len(self.sources), (done + 1) / len(self.sources))
                values[np.ix_(located, columns)] = source.at_points(xy[located], own, part)
        for columns, raster in self._ready_rasters(self.recipes):
            values[:, columns] = raster.at_points(xy, self.crs, progress)
        for label, footprint in self.footprints.items():
            values[np.ix_(footprint.depth(xy) < 0, columns_of.get(label, []))] = np.nan
        return Sites(xy, values, self.recipes)

    def can_map(self, recipes: Sequence[Recipe]) -> bool:
        return all(recipe.operation != "field" for recipe in recipes)

    def tile_reader(
        self, grid: Grid, recipes: Sequence[Recipe], progress: Progress
    ) -> Callable[[Grid], np.ndarray]:
        """A function from a tile of ``grid`` to float32 (recipes, rows, columns)."""
        jobs = [
            ([recipes.index(recipe) for recipe in own], job)
            for label, source in self.sources.items()
            for own, job in source.tile_jobs(
                [r for r in recipes if r.source == label and r.operation != "band"], grid, progress
            )
        ]
        jobs += [(bands, raster.on) for bands, raster in self._ready_rasters(recipes)]

        cut_off: dict[Footprint, list[int]] = {}
        for band, recipe in enumerate(recipes):
            if recipe.source in self.footprints:
                cut_off.setdefault(self.footprints[recipe.source], []).append(band)

        def read(tile: Grid) -> np.ndarray:
            values = np.empty((len(recipes), *tile.shape), np.float32)
            for bands, job in jobs:
                progress.check()
                values[bands] = job(tile)
            for footprint, bands in cut_off.items():
                if footprint.depth(crs_tools.outline(tile.bounds)).min() < 0:
                    beyond = footprint.depth(tile.centres()).reshape(tile.shape) < 0
                    values[bands] = np.where(beyond, np.nan, values[bands])
            return values

        return read

    def _ready_rasters(self, recipes: Sequence[Recipe]) -> list[tuple[list[int], Raster]]:
        """A file's bands are read together. Each raster comes with its places in ``recipes``."""
        files: dict[object, tuple[Raster, dict[int, Band]]] = {}
        for column, recipe in enumerate(recipes):
            source = self.sources[recipe.source]
            if recipe.operation == "band" and isinstance(source, RasterSource):
                file = source.file
                key = file.path, file.crs, file.geotransform, file.holds_results
                files.setdefault(key, (file, {}))[1][column] = source.band
        return [(list(at), replace(file, bands=tuple(at.values()))) for file, at in files.values()]

    def warn_of_short_sources(
        self, area: Area, recipes: Sequence[Recipe], progress: Progress, beyond: str = "left empty"
    ) -> None:
        """Of layers that are cut off inside the study area, or well within a radius of it."""
        radii: dict[tuple[str, Footprint], float] = {}
        for recipe in recipes:
            if footprint := self.footprints.get(recipe.source):
                key = self.sources[recipe.source].spec.layer_name, footprint
                radii[key] = max(radii.get(key, 0), recipe.radius or 0)
        if not radii:
            return
        left, bottom, right, top = area.grid.bounds
        cell = (right - left) / _SAMPLED_CELLS, (top - bottom) / _SAMPLED_CELLS
        coarse = Grid(area.grid.crs, left, top, *cell, _SAMPLED_CELLS, _SAMPLED_CELLS)
        inside = area.inside(coarse)
        cells = coarse.centres()[slice(None) if inside is None else inside.ravel()]
        for (name, footprint), radius in radii.items():
            depth = footprint.depth(cells)
            if (depth < 0).any():
                share = max((depth < 0).mean(), 0.01)
                progress.warn(
                    f"“{name}” ends inside the study area, and the {share:.0%} of the map beyond "
                    f"it is {beyond}. Give a layer that covers the area."
                )
            elif (depth < _NEAR_RADII * radius).sum() > _NEAR_SHARE * len(cells):
                progress.warn(
                    f"The features of “{name}” stop short of the {radius:g} m radius around the "
                    "study area, so values near its edge leave out what lies beyond them."
                )

    def unit(self, recipe: Recipe) -> str:
        return self.sources[recipe.source].unit(recipe)


def without_repeats(sites: Sites) -> Sites:
    """Radii of a raster that give identical values count once."""
    kept: list[Recipe] = []
    for label in dict.fromkeys(recipe.source for recipe in sites.recipes):
        own = [recipe for recipe in sites.recipes if recipe.source == label]
        if own[0].operation == "value":
            own = [own[column] for column in distinct_columns(sites.select(own).values)]
        kept += own
    return sites.select(kept)


def as_table(sites: Sites) -> pd.DataFrame:
    """With column names that suit any database: roads_buffer_100."""
    columns: dict[str, Recipe] = {}
    for recipe in sites.recipes:
        radius = "" if recipe.radius is None else f"{recipe.radius:g}"
        words = f"{recipe.source} {'' if recipe.is_given else recipe.operation} {radius}"
        name = "_".join(re.findall(r"\w+", words.lower())) or "predictor"
        while name in columns:
            name += "_"
        columns[name] = recipe
    return pd.DataFrame(sites.values, columns=list(columns))


def _recipes(source: Source, radii: Sequence[float], operations: Sequence[str]) -> list[Recipe]:
    label, sign = source.name, SIGNS[source.sign]
    if source.column or source.ready:
        return [Recipe(label, "field" if source.column else "band", None, sign)]
    if not isinstance(source.layer, Features):
        return [
            Recipe(label, "value", None, sign),
            *(Recipe(label, "focal", r, sign) for r in radii),
        ]
    recipes = []
    for operation in operations:
        if operation in ("density", "buffer"):
            recipes += [Recipe(label, operation, radius, sign) for radius in radii]
        elif operation == "dispersion":
            if source.layer.shapes.kind != "polygon":
                emits = source.layer.shapes.kind == "line" and bool(source.weight)
                recipes += [Recipe(label, kernel, None, sign, emits) for kernel in DISPERSIONS]
        elif operation in ("distance", "log_distance"):
            recipes.append(Recipe(label, operation, None, -sign))
        elif operation == "inverse_distance" or source.weight:
            recipes.append(Recipe(label, operation, None, sign))
    return recipes
