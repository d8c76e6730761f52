"""The candidate predictors of a fit, and the grid that goes with them."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import cast

import numpy as np

from ..choices import OPERATIONS, one_of
from ..errors import AirshedError
from ..grid.area import Area, AreaRequest
from ..grid.classes import CELL_VALUE, classes_of
from ..grid.features import Features
from ..grid.raster import Raster
from ..inputs.fingerprint import Fingerprint
from ..inputs.layers import RasterLike, open_either, open_raster
from ..inputs.source import Source
from ..predictors.footprint import APART_METRES, metres_apart
from ..predictors.predictors import Predictors
from ..predictors.radius import checked_radius
from ..predictors.recipe import Recipe
from ..progress import Progress


def candidates(
    sources: Sequence[Source],
    points: Features | None,
    xy: np.ndarray,
    crs: str,
    radii: Sequence[float],
    operations: Sequence[str],
    progress: Progress,
    required: bool = False,
) -> Predictors:
    """For the stations at ``xy``, after ``with_osm``. ``points`` holds any column sources."""
    if required and not sources:
        raise AirshedError("There are no predictors. Give SOURCES, PREDICTORS or PREDICTOR_FIELDS.")
    operations = [one_of(each, OPERATIONS, "An operation") for each in operations]
    radii = [checked_radius(radius, "each of RADII") for radius in radii]
    return Predictors.candidates(sources, points, crs, progress, radii, operations, xy).around(xy)


def with_dem(sources: Sequence[Source], dem: RasterLike | None) -> list[Source]:
    """With the elevation as the last source, unless it is one already."""
    if dem is None or any(_holds(source, dem) for source in sources):
        return list(sources)
    return [*sources, Source(open_raster(dem), weight=CELL_VALUE, band=1)]


def refuse_classes(raster: Raster, progress: Progress, position: int = 0) -> None:
    """For a job that would average one of a raster's bands."""
    if classes_of(raster, position, "", progress):
        raise AirshedError(
            f"“{raster.name}” holds classes, whose codes cannot be averaged. As one of a model's "
            "SOURCES, it gives the share of each. If its cells are numbers, save it without its "
            "colour and attribute tables."
        )


def elevation_recipe(predictors: Predictors, dem: RasterLike | None) -> Recipe | None:
    values = (recipe for recipe in predictors.recipes if recipe.operation == "value")
    return next((r for r in values if dem and _holds(predictors.sources[r.source].spec, dem)), None)


def _holds(source: Source, raster: RasterLike) -> bool:
    if source.ready or not isinstance(source.layer, (Raster, str, PathLike)):
        return False
    layer, other = open_either(source.layer), Fingerprint.of(open_raster(raster))
    return isinstance(layer, Raster) and Fingerprint.of(layer).has_content_of(other)


def model_area(
    request: AreaRequest, xy: np.ndarray, input_crs: str, predictors: Predictors
) -> Area:
    """The grid for a model of the stations at ``xy``, whose layer is in ``input_crs``."""
    area = request.around(xy, predictors.crs, input_crs, ready_rasters(predictors.given))
    refuse_far_area(request, area, xy)
    return area


def refuse_far_area(request: AreaRequest, area: Area, xy: np.ndarray) -> None:
    """A district between the stations, or just outside them, is a sound area to map."""
    apart = metres_apart(area.grid.bounds, xy)
    span = np.ptp(xy[np.isfinite(xy).all(axis=1)], axis=0).max()
    if (request.extent or request.mask) and apart > max(APART_METRES, span / 4):
        raise AirshedError(
            f"{'EXTENT' if request.extent else 'MASK'} lies {apart / 1000:,.0f} km from the "
            "stations, which say nothing of it. Check its CRS, and that it is this area's."
        )


def ready_rasters(sources: Sequence[Source]) -> list[Raster]:
    ready = (cast(RasterLike, source.layer) for source in sources if source.ready)
    return list(dict.fromkeys(map(open_raster, ready)))
