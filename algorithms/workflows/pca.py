"""Principal components of rasters, and saved components applied again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from .. import limits
from ..errors import AirshedError
from ..grid.crs import reference, same
from ..grid.geotiff import Preview
from ..grid.raster import Raster
from ..inputs.layers import ExtendedLayer, Layer, RasterLike, open_either, open_raster
from ..inputs.source import Source
from ..inputs.study_area import ANYWHERE, StudyArea
from ..models.store import SavedComponents
from ..predictors.inputs import expanded, fingerprinted
from ..predictors.matching import matched
from ..predictors.pca import check_keep, fit_components
from ..predictors.sources import band_of
from ..predictors.stack import (
    COORDINATES,
    RasterStack,
    area_moments,
    warn_of_dropped,
    write_components,
)
from ..progress import Progress
from ..provenance import Provenance


@dataclass(frozen=True)
class FittedPca(SavedComponents):
    """``save`` writes the model file, for ``predict``."""

    scaling: str
    preview: Preview
    notes: list[str]

    @property
    def explained(self) -> float:
        """The kept components' share of the variance."""
        return float(self.components.shares[: len(self.components.names)].sum())

    def write_report(self, path: str | Path) -> None:
        from ..reports.pca import pca_report
        from ..reports.provenance import provenance_section

        page = pca_report(self.components, self.layers, self.scaling, self.preview, self.notes)
        provenance_section(page, self.made).write(path)


def pca_stack(
    inputs: Sequence[RasterLike],
    output: str | Path,
    *,
    components: float = 3,
    coordinates: bool = False,
    scaling: str = "minmax",
    area: StudyArea = ANYWHERE,
    progress: Progress | None = None,
) -> FittedPca:
    """Write the principal components of some rasters' bands.

    Parameters
    ----------
    inputs, output
        Rasters on any grids, and the GeoTIFF to write.
    components
        How many to keep or, below 1, the share of the variance.
    coordinates
        Add x and y as two layers.
    scaling
        "minmax" or "zscore".
    area
        By default, where the rasters overlap, in the cells of the finest.

    Examples
    --------
    >>> pca = airshed.pca_stack(["city/dem.tif"], "pca.tif", components=2, coordinates=True)
    >>> pca.components.names
    ['PC1', 'PC2']
    """
    progress, keep = progress or Progress.logged(), check_keep(components)
    bands = expanded(_bands(inputs), progress)
    if not bands:
        raise AirshedError("INPUTS needs at least one raster.")
    stack = RasterStack(_rasters(bands), coordinates, progress)
    limits.CANDIDATES.check(len(stack), "Give fewer INPUTS, or rasters with fewer bands.")
    names = [band.name for band in bands]
    names += COORDINATES if coordinates else ()
    grid = area.request(progress).over(stack.rasters)
    stack = stack.for_two_passes(grid.grid)
    moments = area_moments(grid, stack.read, len(stack), progress.part(0, 0.45))
    found = fit_components(moments, scaling, keep)
    warn_of_dropped(found, names, keep, progress)
    preview = write_components(output, found, stack, grid, progress.part(0.45, 1))
    settings = {"COMPONENTS": components, "COORDINATES": coordinates, "SCALING": scaling}
    crs, origin = grid.grid.crs, (grid.grid.origin_x, grid.grid.origin_y)
    saved = found, fingerprinted(bands), coordinates, crs, origin, moments.count
    made = Provenance("PCA", "pca_stack", settings)
    return FittedPca(*saved, made, scaling, preview, progress.notes)


def apply_pca(
    saved: SavedComponents,
    sources: Sequence[Source],
    layer: Layer | None,
    output: str | Path | None,
    area: StudyArea,
    progress: Progress,
) -> ExtendedLayer | None:
    """The saved components of other rasters, such as another year's, or at points."""
    given = [
        replace(band, name=source.name, ready=source.ready)
        for source in sources
        if not source.column
        and isinstance(raster := open_either(cast(RasterLike, source.layer)), Raster)
        for band in _bands([raster])
    ]
    used = matched(saved.sources, saved.layers, given, progress)
    rasters, components, crs = _rasters(used), saved.components, saved.crs
    stack = RasterStack(rasters, saved.coordinates, progress)
    if output:
        grid, moved = area.request(progress).over(rasters), components
        if stack.coordinates:
            if not same(grid.grid.crs, crs):
                raise AirshedError(
                    f"The model's coordinates are in {reference(crs).GetName()}. Give that as CRS."
                )
            mean = components.mean.copy()  # the stack counts x and y from its own grid's origin
            mean[-2:] += np.subtract(saved.origin, [grid.grid.origin_x, grid.grid.origin_y])
            moved = replace(components, mean=mean)
        write_components(output, moved, stack, grid, progress)
    if layer is None:
        return None
    points = layer.read([], progress)
    values = [raster.at_points(points.points(), points.crs, progress) for raster in rasters]
    values += [points.points(crs) - saved.origin] if stack.coordinates else []
    table = pd.DataFrame(components.scores(np.hstack(values).T).T, columns=components.names)
    return ExtendedLayer(layer, table, f"Principal components at {points.name}")


def _bands(rasters: Iterable[RasterLike]) -> list[Source]:
    """Each band as a layer of its own, so that one file may stand for several."""
    result = []
    for raster in map(open_raster, rasters):
        for number, band in enumerate(raster.bands):
            name = f"{raster.name}: {band.description or f'band {band.number}'}"
            name = name if len(raster.bands) > 1 else raster.name
            result.append(Source(replace(raster.with_bands([number]), name=name), ready=True))
    return result


def _rasters(bands: Iterable[Source]) -> list[Raster]:
    """Neighbouring bands of a file are one raster again, since they are read faster together."""
    layers = ((band, cast(Raster, band.layer)) for band in bands)
    single = (replace(layer, bands=(band_of(band, layer),)) for band, layer in layers)
    files = groupby(single, lambda raster: replace(raster, name="", bands=()))
    runs = [list(own) for _, own in files]
    return [replace(own[0], bands=tuple(raster.bands[0] for raster in own)) for own in runs]
