"""An OpenStreetMap extract as a standard set of sources."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ..errors import AirshedError
from ..grid import geometry
from ..grid.background import cancellable
from ..grid.crs import LON_LAT, bounds_of, metric_crs, together
from ..grid.features import Features
from ..progress import Progress
from ..roads.network import RoadNetwork
from ..roads.osm import BUILDINGS, GREEN, INDUSTRY, POIS, ROADS, THEMES, is_extract, read_extract
from ..roads.traffic import EMISSION, assign_traffic
from .layers import Layer
from .source import Source

NAMES = {theme: f"OSM {theme}" for theme in THEMES}
CREDIT = "© OpenStreetMap contributors, ODbL"
_SIGNS = {ROADS: "+", BUILDINGS: "+", GREEN: "-", INDUSTRY: "+", POIS: "+"}

# Dispersion and distance have no radius, so what is read must not change with the area mapped.
# This many metres around the stations hold most study areas with their margins.
_AROUND_STATIONS = 15_000.0
_BEYOND_RADIUS = 2000.0
_METRES_A_DEGREE = 110_500.0  # of latitude, at the least


class ExtractLayer(Layer):
    """One theme of an extract, already read."""

    def __init__(self, features: Features) -> None:
        self.features = replace(features, name=NAMES[features.name])
        self.name, self.crs = self.features.name, features.crs
        self.field_names, self.has_geometry = list(features.table), True

    def _read(self, fields: list[str], geometry: bool, progress: Progress) -> Features:
        shapes = self.features.geometries if geometry else None
        return replace(self.features, table=self.features.table[fields], geometries=shapes)


def has_extract(sources: Sequence[Source]) -> bool:
    return any(is_extract(source.layer) for source in sources)


def with_extract_read(
    sources: Sequence[Source],
    stations: np.ndarray,
    areas: Sequence[np.ndarray],
    radius: float,
    progress: Progress,
    names: Collection[str] = NAMES.values(),
) -> list[Source]:
    """The other sources, and then those with these ``names`` that an extract among them has.

    They cover the stations and the ``areas`` to ``radius`` metres. Each is points, in degrees.
    """
    others = [source for source in sources if not is_extract(source.layer)]
    paths = [str(source.layer) for source in sources if is_extract(source.layer)]
    if len(paths) > 1:
        raise AirshedError("Give one OpenStreetMap extract that covers the whole study area.")
    themes = [theme for theme, name in NAMES.items() if name in names]
    if not paths or not themes:
        return others
    near = [window_around(places, radius + _BEYOND_RADIUS) for places in (stations, *areas)]
    wide = shapely.union_all([*near, window_around(stations, _AROUND_STATIONS)])
    # Roads are always read, since they show whether the extract covers the place.
    windows = dict.fromkeys((ROADS, *themes), wide)
    if BUILDINGS in windows:
        windows[BUILDINGS] = shapely.union_all(near)
    found = read_extract(paths[0], windows, progress)
    require_roads(found[ROADS], near[1:] or near, paths[0])
    counted = ", ".join(f"{theme} {len(found[theme]):,}" for theme in themes)
    progress.info(f"Read from {Path(paths[0]).name} ({CREDIT}): {counted}.")
    for theme in themes:
        layer = (_emitting if theme == ROADS else _tidy)(found[theme], progress)
        if len(layer):
            weight = EMISSION if theme == ROADS else ""
            others.append(Source(ExtractLayer(layer), NAMES[theme], weight, sign=_SIGNS[theme]))
    return others


def window_around(lon_lat: np.ndarray, metres: float) -> shapely.Geometry:
    """The places' bounds with a margin. One that crosses the 180th meridian is on both sides."""
    west, south, east, north = bounds_of(together(lon_lat, LON_LAT))
    up = metres / _METRES_A_DEGREE
    across = up / max(np.cos(np.radians(max(-south, north) + up)), 0.01)
    turns = np.array([-360, 0, 360])
    boxes = shapely.box(west - across + turns, south - up, east + across + turns, north + up)
    return shapely.union_all(boxes[shapely.intersects(boxes, shapely.box(-180, -90, 180, 90))])


def require_roads(roads: Features, windows: Sequence[shapely.Geometry], path: str) -> None:
    lines = shapely.STRtree(geometry.decoded(np.asarray(roads.geometries)))
    if not len(roads) or not all(len(lines.query(window)) for window in windows):
        raise AirshedError(
            f"{Path(path).name} has no road in or near the study area. Check that it covers the "
            "area, and that it holds the ways' nodes before the ways."
        )


def _emitting(roads: Features, progress: Progress) -> Features:
    crs = metric_crs(LON_LAT, roads.shapes.vertices)
    network = RoadNetwork(roads, roads.shapes.to_crs(crs), "highway", progress)
    emission = assign_traffic(network).table[EMISSION].to_numpy()
    table = pd.DataFrame({EMISSION: emission[emission > 0]})
    return replace(roads, table=table, geometries=np.asarray(roads.geometries)[emission > 0])


def _tidy(layer: Features, progress: Progress) -> Features:
    """Points of interest as points, and the other themes as valid areas."""

    def tidied() -> np.ndarray:
        shapes = geometry.decoded(np.asarray(layer.geometries))
        if layer.name == POIS:
            return shapely.to_wkb(shapely.centroid(shapes))
        shapes = geometry.mended(shapes)[0]
        return shapely.to_wkb(shapes[shapely.area(shapes) > 0])

    blobs = cancellable(progress, tidied)
    return replace(layer, table=pd.DataFrame(index=range(len(blobs))), geometries=blobs)
