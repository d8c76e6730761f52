"""Principal components of rasters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import cast

import numpy as np

from .. import limits
from ..errors import AirshedError
from ..grid.geotiff import Preview
from ..grid.raster import Raster
from ..inputs.layers import RasterLike, open_either, open_raster
from ..inputs.source import Source
from ..inputs.study_area import ANYWHERE, StudyArea
from ..models.pca import PCA_TITLE, Pca
from ..models.store import SavedModel
from ..predictors.inputs import expanded, fingerprinted
from ..predictors.pca import Components, check_keep, fit_components
from ..predictors.recipe import Recipe
from ..predictors.sources import band_of
from ..predictors.stack import (
    COORDINATES,
    RasterStack,
    area_moments,
    warn_of_dropped,
    write_components,
)
from ..predictors.stations import Stations
from ..progress import Progress
from ..provenance import Provenance
from ..quantity import Quantity


@dataclass(frozen=True)
class FittedPca(SavedModel):
    """``save`` writes the model file, for ``predict``."""

    components: Components
    layers: list[str]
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

    model, count = Pca(), len(bands)
    model.used_ = tuple(Recipe(band.name, "band") for band in bands)
    model.low_, model.high_ = moments.low[:count], moments.high[:count]
    model.components_, model.coordinates_, model.cells_ = found, coordinates, moments.count
    model.origin_ = grid.grid.origin_x, grid.grid.origin_y
    none = np.empty(0)
    stations = Stations(none, np.empty((0, 2)), grid.grid.crs, none, Quantity(PCA_TITLE), none)
    settings = {"COMPONENTS": components, "COORDINATES": coordinates, "SCALING": scaling}
    saved = model, fingerprinted(bands), stations, Provenance("PCA", "pca_stack", settings)
    return FittedPca(*saved, found, names, scaling, preview, progress.notes)


def by_band(sources: Sequence[Source]) -> list[Source]:
    """The rasters among ``sources``, as ``pca_stack`` takes them."""
    return [
        replace(band, name=source.name, ready=source.ready)
        for source in sources
        if not source.column
        and isinstance(raster := open_either(cast(RasterLike, source.layer)), Raster)
        for band in _bands([raster])
    ]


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
