"""Layers on one grid, streamed through PCA: one pass gathers moments, and one writes scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..grid.area import Area
from ..grid.geotiff import OutputBand, OutputFile, Preview, write_rasters
from ..grid.grid import Grid
from ..grid.raster import Raster
from ..grid.tiles import TileJob, map_tiles
from ..progress import Progress, listed
from .pca import Components, Moments

COORDINATES = ("x", "y")
_MOST_VALUES_KEPT = 100_000_000


@dataclass(frozen=True)
class RasterStack:
    """Every band of some rasters and then, if asked for, the cells' coordinates."""

    rasters: Sequence[Raster]
    coordinates: bool
    progress: Progress
    kept: dict[Grid, np.ndarray] | None = None  # the tiles that were read

    def __len__(self) -> int:
        return sum(len(raster.bands) for raster in self.rasters) + 2 * self.coordinates

    def for_two_passes(self, grid: Grid) -> RasterStack:
        """Reading and aligning are most of the work, so a stack that fits in memory is kept."""
        return replace(self, kept={}) if grid.size * len(self) <= _MOST_VALUES_KEPT else self

    def read(self, tile: Grid) -> np.ndarray:
        for whole, values in (self.kept or {}).copy().items():
            rows, columns = whole.slices(tile)  # a mask crops the second pass's tiles
            part = values[:, rows, columns]
            if min(rows.start, columns.start) >= 0 and part.shape[1:] == tile.shape:
                return part
        layers = []
        for raster in self.rasters:
            self.progress.check()
            layers.append(raster.on(tile))
        if self.coordinates:
            # From the grid's origin, since float32 holds a northing only to half a metre.
            east, north = tile.x - tile.origin_x, (tile.y - tile.origin_y)[:, None]
            layers += [np.broadcast_to(axis, (1, *tile.shape)) for axis in (east, north)]
        values = np.concatenate(layers, dtype=np.float32)
        if self.kept is not None:
            self.kept[tile] = values
        return values


def area_moments(area: Area, read: TileJob, layers: int, progress: Progress) -> Moments:
    """Over the area's cells. ``read`` gives a tile's (layers, rows, columns)."""

    def of_tile(tile: Grid, inside: np.ndarray | None) -> Moments:
        values = read(tile).reshape(layers, -1)
        return Moments.of(values if inside is None else values.compress(inside.ravel(), axis=1))

    tiles = map_tiles(area, of_tile, progress, depth=layers)
    return sum((moments for _, moments in tiles), Moments.empty(layers))


def warn_of_dropped(
    components: Components, names: Sequence[str], asked: float, progress: Progress
) -> None:
    if constant := [name for name, scale in zip(names, components.scale) if not scale]:
        progress.warn(f"Layers left out, being constant over the study area: {listed(constant)}.")
    if len(components.loadings) < asked // 1:
        progress.warn(
            f"The layers vary in only {len(components.loadings)} independent ways, so there are "
            f"that many components, not {asked:g}."
        )


def components_file(path: str | Path, components: Components, first: int = 0) -> OutputFile:
    bands = [OutputBand(name) for name in components.names]
    return OutputFile(path, bands, "Principal components", "diverging", first)


def write_components(
    path: str | Path, components: Components, stack: RasterStack, area: Area, progress: Progress
) -> Preview:
    def scores(tile: Grid) -> np.ndarray:
        return components.scores(stack.read(tile).reshape(len(stack), -1))

    file = components_file(path, components)
    return write_rasters([file], area, scores, progress, depth=len(stack))
