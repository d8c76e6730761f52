"""Roads, buildings, green space, industry and points of interest from an OpenStreetMap extract."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from osgeo import gdal, ogr

from .. import limits
from ..grid.background import cancellable
from ..grid.crs import LON_LAT
from ..grid.features import Features
from ..grid.gdal_errors import gdal_callback, gdal_errors
from ..grid.geometry import decoded
from ..progress import Progress
from .classes import OSM_HIGHWAYS
from .network import TAGS

THEMES = ("roads", "buildings", "green space", "industry", "points of interest")
ROADS, BUILDINGS, GREEN, INDUSTRY, POIS = THEMES
ROAD_FIELDS = ("osm_id", "name", "ref", "highway", *TAGS)

# Any one of these tags puts a feature in the theme. None stands for every value but “no”.
_TAGS: dict[str, dict[str, tuple[str, ...] | None]] = {
    ROADS: {"highway": OSM_HIGHWAYS},
    BUILDINGS: {"building": None},
    GREEN: {
        "leisure": ("park", "garden", "golf_course", "common"),
        "landuse": (
            *("forest", "grass", "meadow", "recreation_ground", "village_green"),
            *("cemetery", "allotments", "orchard", "vineyard"),
        ),
        "natural": ("wood", "scrub", "heath", "grassland"),
    },
    INDUSTRY: {"landuse": ("industrial", "port", "quarry", "landfill"), "man_made": ("works",)},
    POIS: {
        "shop": None,
        "amenity": (
            *("restaurant", "cafe", "fast_food", "bar", "pub", "fuel", "bank", "pharmacy"),
            *("marketplace", "cinema", "theatre", "bus_station", "school", "hospital"),
        ),
    },
}
# The themes in each layer of GDAL's driver.
_LAYERS = {"points": [POIS], "lines": [ROADS], "multipolygons": [BUILDINGS, GREEN, INDUSTRY, POIS]}
_AREA_KEYS = ("building", "leisure", "landuse", "natural", "man_made=works", "shop", "amenity")
_BATCH = 20_000


def is_extract(path: object) -> bool:
    return isinstance(path, (str, Path)) and str(path).lower().endswith((".osm", ".pbf"))


class _Theme:
    """The features found so far. Those outside the window are dropped a batch at a time."""

    def __init__(self, window: shapely.Geometry | None) -> None:
        self.window = window
        self.kept: list[tuple[bytes, list[str]]] = []
        self.waiting: list[tuple[bytes, list[str]]] = []

    def add(self, shape: bytes, row: list[str]) -> None:
        if not self.waiting or self.waiting[-1][0] is not shape:  # two tags of one feature
            if len(self.waiting) == _BATCH:
                self._sift()
            self.waiting.append((shape, row))

    def features(self, name: str) -> Features:
        self._sift()
        fields = list(ROAD_FIELDS) if name == ROADS else []
        rows = [row for _, row in self.kept] if fields else None
        table = pd.DataFrame(rows, index=range(len(self.kept)), columns=fields)
        return Features(name, LON_LAT, table, np.array([shape for shape, _ in self.kept], object))

    def _sift(self) -> None:
        found, self.waiting = self.waiting, []
        if found and self.window is not None:
            shapely.prepare(self.window)
            boxes = shapely.envelope(decoded(np.array([shape for shape, _ in found], object)))
            found = list(compress(found, shapely.intersects(self.window, boxes)))
        self.kept += found
        limits.OSM_FEATURES.check(len(self.kept), "Give a smaller EXTENT, or a smaller extract.")


def read_extract(
    path: str | Path, windows: Mapping[str, shapely.Geometry | None], progress: Progress
) -> dict[str, Features]:
    """These themes, in one pass: the whole features that touch each one's window, if it has one.

    Windows are polygons in longitude and latitude. A point of interest may be a polygon.
    """
    themes = {name: _Theme(window) for name, window in windows.items()}
    # GDAL makes the polygons last, and for seconds on end it does not ask whether to go on.
    cancellable(progress, _read, path, themes, progress)
    return {name: theme.features(name) for name, theme in themes.items()}


def _read(path: str | Path, themes: dict[str, _Theme], progress: Progress) -> None:
    with tempfile.TemporaryDirectory() as folder, gdal_errors(f"read {path}"):
        settings = Path(folder) / "osmconf.ini"
        settings.write_text(_settings(), encoding="ascii")
        # GDAL's own index of nodes needs them in order, which editors' XML files are not.
        indexing = "YES" if str(path).lower().endswith(".pbf") else "NO"
        options = [f"CONFIG_FILE={settings}", f"USE_CUSTOM_INDEXING={indexing}"]
        # Past 100 MB its indexes go to disk, by default in the current folder.
        with (
            gdal.config_option("CPL_TMPDIR", folder),
            gdal.quiet_errors(),  # a relation that the extract's edge cuts is no fault
            gdal.OpenEx(str(path), gdal.OF_VECTOR, ["OSM"], options) as dataset,
        ):
            try:
                _collect(dataset, themes, progress)
            finally:
                progress.check()  # to GDAL, Cancel is a failure or the end of the file


def _settings() -> str:
    """GDAL's osmconf.ini, with only the tags that are needed."""
    lines = [f"closed_ways_are_polygons={','.join(_AREA_KEYS)}"]
    for layer in (*_LAYERS, "multilinestrings", "other_relations"):
        keys = [key for theme in _LAYERS.get(layer, []) for key in _TAGS[theme]]
        keys += ROAD_FIELDS[1:] if layer == "lines" else ["type"]
        lines += [f"[{layer}]", "osm_id=yes", "other_tags=no"]
        lines += [f"attributes={','.join(dict.fromkeys(keys))}"]
    return "\n".join([*lines, ""])


def _condition(theme: str) -> str:
    return " OR ".join(
        f"\"{key}\" <> 'no'" if values is None else f'"{key}" IN ({", ".join(map(repr, values))})'
        for key, values in _TAGS[theme].items()
    )


def _collect(dataset: gdal.Dataset, themes: dict[str, _Theme], progress: Progress) -> None:
    wanted = {layer: [name for name in own if name in themes] for layer, own in _LAYERS.items()}
    wanted = {layer: own for layer, own in wanted.items() if own}
    dataset.ExecuteSQL(f"SET interest_layers = {','.join(wanted)}")
    tests = {}
    for name, own in wanted.items():
        layer, windows = dataset.GetLayerByName(name), [themes[theme].window for theme in own]
        layer.SetAttributeFilter(" OR ".join(map(_condition, own)))
        # A filter on the points would also take nodes out of the ways that cross its edge.
        if name != "points" and None not in windows:
            layer.SetSpatialFilter(ogr.CreateGeometryFromWkb(shapely.union_all(windows).wkb))
        field = layer.GetLayerDefn().GetFieldIndex
        tests[name] = [
            (field(key), values, themes[theme])
            for theme in own
            for key, values in _TAGS[theme].items()
        ]

    carry_on = gdal_callback(progress)
    while True:
        feature, layer = dataset.GetNextFeature(callback=carry_on)
        if feature is None:
            break
        progress.check()
        name, shape = layer.GetName(), bytes(feature.GetGeometryRef().ExportToIsoWkb())
        row = [feature.GetFieldAsString(key) for key in ROAD_FIELDS] if name == "lines" else []
        for field, values, theme in tests[name]:
            value = feature.GetFieldAsString(field)
            if value in values if values else value not in ("", "no"):
                theme.add(shape, row)
