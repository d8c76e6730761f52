"""An OpenStreetMap extract among a job's sources, read for the places that the job needs."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from ..grid.area import AreaRequest
from ..grid.crs import LON_LAT, outline, transform
from ..inputs.layers import Layer
from ..inputs.osm import NAMES, has_extract, with_extract_read
from ..inputs.source import Source
from ..inputs.study_area import StudyArea
from ..models.store import SavedModel
from ..progress import Progress
from ..roads.osm import ROADS
from ..roads.traffic import EMISSION
from .candidates import ready_rasters


def with_osm(
    sources: Sequence[Source],
    xy: np.ndarray,
    crs: str,
    radii: Sequence[float],
    progress: Progress,
    request: AreaRequest | None = None,
    input_crs: str = "",
) -> list[Source]:
    """With any OpenStreetMap extract read, around the stations at ``xy`` and the area to map."""
    if not has_extract(sources):
        return list(sources)
    areas = [_outline(sources, xy, crs, request, input_crs)] if request else []
    stations, radius = transform(xy, crs, LON_LAT), max(radii, default=0)
    names = list(NAMES.values())
    if any(source.weight.lower() == EMISSION for source in sources):
        # With the same roads twice, each would get half the credit.
        progress.info(f"Roads come from the layer weighted by “{EMISSION}”, and not from OSM.")
        names.remove(NAMES[ROADS])
    return with_extract_read(sources, stations, areas, radius, progress.part(0, 0.1), names)


def with_osm_again(
    sources: Sequence[Source],
    saved: SavedModel,
    points: Layer | None,
    area: StudyArea | None,
    progress: Progress,
    also: Collection[str] = (),
) -> list[Source]:
    """With what a saved model needs of any extract, around the points and the area to map.

    ``also`` names sources to read even if the model kept no predictor of them.
    """
    if not has_extract(sources):
        return list(sources)
    stations, recipes = saved.stations, saved.method.used_
    areas = [] if points is None else [points.read([], progress).points(LON_LAT)]
    if area is not None:
        request = area.request(progress)
        crs = request.working_crs(stations.crs, stations.xy, "the model")
        areas.append(_outline(sources, stations.to_crs(crs).xy, crs, request, stations.crs))
    return with_extract_read(
        sources,
        transform(stations.xy, stations.crs, LON_LAT),
        areas,
        max((recipe.radius or 0 for recipe in recipes), default=0),
        progress.part(0, 0.1),
        {*also, *(recipe.source for recipe in recipes)},
    )


def _outline(
    sources: Sequence[Source], xy: np.ndarray, crs: str, request: AreaRequest, input_crs: str
) -> np.ndarray:
    """Of the area to map, in degrees."""
    area = request.around(xy, crs, input_crs, ready_rasters(sources))
    return transform(outline(area.grid.bounds), crs, LON_LAT)
