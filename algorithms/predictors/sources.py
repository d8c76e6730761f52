"""A source placed in the working CRS: a vector layer, a raster band or a column."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..errors import AirshedError
from ..grid.features import Features
from ..grid.grid import Grid
from ..grid.raster import Band, Raster
from ..grid.shapes import Shapes
from ..grid.tiles import TileJob
from ..inputs.source import Source
from ..missing import is_fill
from ..progress import Progress
from .density import M2_PER_KM2, Density
from .dispersion import Dispersion
from .distance import FLOOR, Nearest
from .focal import Focal
from .kernels import KERNELS
from .recipe import DISPERSIONS, Recipe

_OF_DISTANCE = {
    "distance": lambda metres: metres,
    "log_distance": lambda metres: np.log(np.maximum(metres, FLOOR)),
    "inverse_distance": lambda metres: 1 / np.maximum(metres, FLOOR),
}
_OF_NEAREST = (*_OF_DISTANCE, "nearest")


class PlacedSource(ABC):
    def __init__(self, spec: Source) -> None:
        self.spec = spec

    @abstractmethod
    def at_points(
        self, xy: np.ndarray, recipes: Sequence[Recipe], progress: Progress
    ) -> np.ndarray:
        """Exact values (points, recipes), NaN where there is none."""

    @abstractmethod
    def tile_job(self, recipe: Recipe, grid: Grid, progress: Progress) -> TileJob:
        """A job that gives (rows, columns) for any tile of ``grid``."""

    def tile_jobs(
        self, recipes: Sequence[Recipe], grid: Grid, progress: Progress
    ) -> list[tuple[list[Recipe], TileJob]]:
        """Jobs for all these recipes, each with those whose bands it gives."""
        return [([recipe], self.tile_job(recipe, grid, progress)) for recipe in recipes]

    def unit(self, recipe: Recipe) -> str:
        return ""

    def halo(self, recipe: Recipe, grid: Grid) -> int:
        """How many of its own cells a job reads around a tile. A lattice's halo is always small."""
        return 1


class VectorSource(PlacedSource):
    def __init__(
        self,
        spec: Source,
        layer: Shapes,
        chosen: np.ndarray,
        weights: np.ndarray | None,
        kernel: str = "quartic",
    ) -> None:
        """``chosen`` marks the features of ``layer`` that make up this source."""
        super().__init__(spec)
        self.layer, self.shapes, self.weights = layer, layer.of_features(chosen), weights
        self.kernels = {"density": KERNELS[kernel], "buffer": KERNELS["uniform"]}

    @cached_property
    def _density(self) -> Density:
        return Density(self.shapes, self.weights)

    @cached_property
    def _dispersion(self) -> Dispersion:
        return Dispersion(self.shapes, self.weights)

    @cached_property
    def _nearest(self) -> Nearest:
        if not len(self.shapes.segments):
            raise AirshedError(f"“{self.spec.name}” has no feature to measure a distance to.")
        return Nearest(self.shapes, self.weights)

    def at_points(
        self, xy: np.ndarray, recipes: Sequence[Recipe], progress: Progress
    ) -> np.ndarray:
        result = np.empty((len(xy), len(recipes)))
        for operation, kernel in self.kernels.items():
            if columns := [i for i, recipe in enumerate(recipes) if recipe.operation == operation]:
                radii = [recipes[column].radius or 0 for column in columns]
                scales = [self._scale(recipes[column]) for column in columns]
                result[:, columns] = self._density.at_points(xy, radii, kernel, progress) * scales
        if columns := [i for i, recipe in enumerate(recipes) if recipe.is_dispersion]:
            kernels = [recipes[column].operation for column in columns]
            result[:, columns] = self._dispersion.at_points(xy, kernels, progress)
        if columns := [i for i, recipe in enumerate(recipes) if recipe.operation in _OF_NEAREST]:
            metres, value = self._nearest.at_points(xy, progress)
            for column in columns:
                convert = _OF_DISTANCE.get(recipes[column].operation)
                result[:, column] = convert(metres) if convert else value
        return result

    def tile_jobs(
        self, recipes: Sequence[Recipe], grid: Grid, progress: Progress
    ) -> list[tuple[list[Recipe], TileJob]]:
        jobs = super().tile_jobs([r for r in recipes if not r.is_dispersion], grid, progress)
        if together := [recipe for recipe in recipes if recipe.is_dispersion]:
            kernels = [recipe.operation for recipe in together]
            jobs.append((together, self._dispersion.tile_job(grid, kernels, progress)))
        return jobs

    def tile_job(self, recipe: Recipe, grid: Grid, progress: Progress) -> TileJob:
        if recipe.is_dispersion:
            bands = self._dispersion.tile_job(grid, [recipe.operation], progress)
            return lambda tile: bands(tile)[0]
        if recipe.radius is not None:
            job = self._density.tile_job(
                grid, recipe.radius, self.kernels[recipe.operation], progress
            )
            return job if recipe.operation == "density" else lambda t: job(t) * self._scale(recipe)
        nearest, weights = self._nearest, self.weights
        if recipe.operation == "nearest" and weights is not None:
            return lambda tile: nearest.value_on(tile, weights, progress)
        return lambda tile: _OF_DISTANCE[recipe.operation](nearest.distance_on(tile, progress))

    def unit(self, recipe: Recipe) -> str:
        field, kind = self.spec.weight, self.shapes.kind
        if recipe.is_dispersion:
            power = DISPERSIONS[recipe.operation][0] - (kind == "line")
            return (field or "1") + {0: "", 0.5: "/√m", 1: "/m", 1.5: "/m√m", 2: "/m²"}[power]
        if recipe.radius is None:
            units = {"distance": "m", "log_distance": "ln m", "inverse_distance": "1/m"}
            return units.get(recipe.operation, field)
        length = "km" if recipe.operation == "density" else "m"
        amount = {
            "point": field or "count",
            "line": f"{field} × {length}" if field else length,
            "polygon": field or f"{length}²",
        }[kind]
        return f"{amount}/km²" if recipe.operation == "density" else amount

    def _scale(self, recipe: Recipe) -> float:
        """A buffer is the uniform density times the circle's area, in metres."""
        if recipe.operation != "buffer":
            return 1.0
        per_km = {"point": 1, "line": 1000, "polygon": M2_PER_KM2 if self.weights is None else 1}
        return math.pi * (recipe.radius or 0) ** 2 / M2_PER_KM2 * per_km[self.shapes.kind]


def band_of(source: Source, raster: Raster) -> Band:
    """The source's one band, or where its class is."""
    band = raster.bands[source.band - 1]
    if source.class_value:
        band = replace(band, codes=tuple(map(int, source.class_value.split())), unit="share")
    return band


class RasterSource(PlacedSource):
    def __init__(self, spec: Source, file: Raster, crs: str) -> None:
        super().__init__(spec)
        self.file, self.band, self.crs = file, band_of(spec, file), crs

    @cached_property
    def raster(self) -> Raster:
        return replace(self.file, bands=(self.band,))

    @cached_property
    def _focal(self) -> Focal:
        return Focal(self.raster)

    def at_points(
        self, xy: np.ndarray, recipes: Sequence[Recipe], progress: Progress
    ) -> np.ndarray:
        result = np.empty((len(xy), len(recipes)))
        focal = np.array([recipe.radius is not None for recipe in recipes])
        if focal.any():
            radii = [recipe.radius for recipe in recipes if recipe.radius is not None]
            result[:, focal] = self._focal.at_points(xy, self.crs, radii, progress)
        if not focal.all():
            result[:, ~focal] = self.raster.at_points(xy, self.crs, progress)
        return result

    def tile_job(self, recipe: Recipe, grid: Grid, progress: Progress) -> TileJob:
        if recipe.radius is not None:
            return self._focal.tile_job(grid, recipe.radius, progress)
        if self.raster.is_finer_than(grid):
            return lambda tile: self.raster.on(tile)[0]
        return self._focal.held

    def unit(self, recipe: Recipe) -> str:
        return self.band.unit

    def halo(self, recipe: Recipe, grid: Grid) -> int:
        return self._focal.halo(grid, recipe.radius or 0)


class FieldSource(PlacedSource):
    """A column of the points themselves. It exists there alone, so it cannot be mapped."""

    def __init__(self, spec: Source, points: Features) -> None:
        super().__init__(spec)
        values = points.numbers(spec.column)
        self.values = np.where(is_fill(values), np.nan, values)
        if np.isnan(self.values).all():
            raise AirshedError(f"The field “{spec.column}” of “{points.name}” holds no numbers.")

    def at_points(
        self, xy: np.ndarray, recipes: Sequence[Recipe], progress: Progress
    ) -> np.ndarray:
        return self.values[:, None]

    def tile_job(self, recipe: Recipe, grid: Grid, progress: Progress) -> TileJob:
        raise AirshedError(f"“{self.spec.name}” exists only as a column, so it cannot be mapped.")
