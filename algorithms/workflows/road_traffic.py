"""Traffic and emission on every road, from counts or from the roads' classes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import AirshedError
from ..grid.background import cancellable
from ..grid.crs import LON_LAT, Bounds, metric_crs, outline, transform
from ..inputs.layers import ExtendedLayer, Layer, LayerLike, open_layer
from ..inputs.osm import CREDIT, ExtractLayer, require_roads, window_around
from ..missing import is_fill
from ..progress import Progress, listed
from ..roads.network import TAGS, RoadNetwork
from ..roads.osm import ROADS, is_extract, read_extract
from ..roads.traffic import FARTHEST_COUNT, NO_COUNTS, Counts, Traffic, assign_traffic

# In OpenStreetMap, Geofabrik's shapefiles and OS Open Roads.
_CLASS_FIELDS = ("highway", "fclass", "road_function")
_COUNT_FIELDS = ("all_motor_vehicles", "aadt", "aadf", "vehicles", "traffic")


def road_traffic(
    roads: LayerLike,
    class_field: str = "",
    counts: LayerLike | None = None,
    count_field: str = "",
    heavy_field: str = "",
    *,
    one_direction: bool = False,
    extent: Bounds | None = None,
    extent_crs: str = LON_LAT,
    progress: Progress | None = None,
) -> ExtendedLayer:
    """The roads with ``traffic``, ``heavy`` and ``emission``, and the ``origin`` of each flow.

    Parameters
    ----------
    roads, class_field
        Lines and the field that holds their class; or a ``.osm.pbf`` or ``.osm`` file.
    counts, count_field, heavy_field
        Points, with all motor vehicles a day, and the heavy ones among them.
    one_direction
        Whether each count is of one direction, and not of the whole road.
    extent, extent_crs
        The part of an extract to read: left, bottom, right and top.

    Examples
    --------
    >>> counts = "city/city.gpkg|layername=traffic_counts"
    >>> counted = airshed.road_traffic("city/city.osm", counts=counts, count_field="vehicles")
    >>> traffic = airshed.Source(counted, weight="emission", sign="+")
    """
    progress = progress or Progress.logged()
    layer = _opened(roads, extent, extent_crs, progress.part(0, 0.6))
    class_field = class_field or _first_field(layer, _CLASS_FIELDS)
    lines = layer.read([class_field, *filter(layer.has_field, TAGS)], progress)
    shapes = cancellable(progress, lambda: lines.shapes)
    if shapes.kind != "line":
        raise AirshedError(f"“{layer.name}” holds {shapes.kind}s, and lines are needed.")
    crs = metric_crs(lines.crs, shapes.vertices, layer.name)
    shapes = cancellable(progress, shapes.to_crs, crs)
    network = RoadNetwork(lines, shapes, class_field, progress)
    given = NO_COUNTS
    if counts is not None:
        given = _read_counts(open_layer(counts), count_field, heavy_field, crs, progress)
    traffic = assign_traffic(network, replace(given, one_direction=one_direction))
    _check_counts(traffic, given, progress)
    _check_classes(network, traffic, class_field, progress)
    kilometres = traffic.table.assign(km=network.lengths / 1000).groupby("origin")["km"].sum()
    progress.info(
        "Kilometres of road by the origin of their traffic: "
        f"{listed(f'{origin} {km:,.1f}' for origin, km in kilometres.items())}."
    )
    return ExtendedLayer(layer, traffic.table, f"Traffic on {layer.name}", "traffic", "a day")


def _opened(roads: LayerLike, extent: Bounds | None, extent_crs: str, progress: Progress) -> Layer:
    path = roads.path if isinstance(roads, Layer) else roads
    if not is_extract(path):
        if extent is not None:
            raise AirshedError("EXTENT is for an OpenStreetMap extract. Leave it empty for lines.")
        return open_layer(roads)
    window = extent and window_around(transform(outline(extent), extent_crs or LON_LAT, LON_LAT), 0)
    found = read_extract(str(path), {ROADS: window}, progress)[ROADS]
    require_roads(found, [], str(path))
    progress.info(f"Roads read from the extract ({CREDIT}): {len(found):,}.")
    return ExtractLayer(found)


def _first_field(layer: Layer, usual: tuple[str, ...]) -> str:
    return next(filter(layer.has_field, usual), "")


def _read_counts(
    layer: Layer, count_field: str, heavy_field: str, crs: str, progress: Progress
) -> Counts:
    if not (count_field := count_field or _first_field(layer, _COUNT_FIELDS)):
        raise AirshedError(
            f"Give COUNT_FIELD, the field of “{layer.name}” with vehicles a day. Its fields are: "
            f"{listed(layer.field_names, 30)}."
        )
    points = layer.read([count_field, heavy_field], progress)
    xy, vehicles = points.points(crs), points.numbers(count_field)
    heavy = points.numbers(heavy_field) if heavy_field else np.full(len(xy), np.nan)
    usable = (vehicles > 0) & np.isfinite(vehicles + xy[:, 0]) & ~is_fill(vehicles)
    if not usable.any():
        raise AirshedError(f"No point of “{layer.name}” has a number above 0 in “{count_field}”.")
    if not usable.all():
        progress.warn(
            f"Counts skipped, with no position or no number above 0: {(~usable).sum():,}."
        )
    xy, vehicles, heavy = xy[usable], vehicles[usable], heavy[usable]
    if vehicles.max() < 1000 and (vehicles % 1).any():
        raise AirshedError(
            f"“{count_field}” must hold vehicles a day, and holds small numbers with decimals, up "
            f"to {vehicles.max():g}. Are they thousands, or by the hour?"
        )
    heavy = np.where((heavy >= 0) & ~is_fill(heavy), heavy, np.nan)
    if (heavy > vehicles).any() or 0 < np.nan_to_num(heavy).max() < 1:
        raise AirshedError(
            f"“{heavy_field}” must hold the number of heavy vehicles among “{count_field}”, and "
            + ("exceeds it." if (heavy > vehicles).any() else "holds shares.")
        )
    return Counts(xy, vehicles, heavy)


def _check_counts(traffic: Traffic, counts: Counts, progress: Progress) -> None:
    far = traffic.counted_line < 0
    if len(far) and far.all():
        raise AirshedError(
            f"No count lies within {FARTHEST_COUNT:g} m of a road. Check both layers' CRS."
        )
    if far.any():
        progress.warn(f"Counts left out, over {FARTHEST_COUNT:g} m from any road: {far.sum():,}.")
    if not counts.one_direction and len(np.unique(counts.xy[~far], axis=0)) < (~far).sum():
        progress.warn(
            "Counts at the same place were averaged. If they are of several years, filter the "
            "layer to one; if of the two directions, tick ONE_DIRECTION."
        )


def _check_classes(
    network: RoadNetwork, traffic: Traffic, class_field: str, progress: Progress
) -> None:
    counted = set(network.kind[traffic.counted_line[traffic.counted_line >= 0]].tolist())
    guessed = [
        f"“{own.name}”"
        for kind, own in enumerate(network.classes)
        if not own.is_known and kind not in counted
    ]
    if len(guessed) == len(network.classes):
        raise AirshedError(
            f"None of the classes in “{class_field}” is known: {listed(guessed)}. Give COUNTS, or "
            "use names such as motorway, primary, A road or residential."
            if class_field
            else "Give CLASS_FIELD, the field with each road's class, or COUNTS."
        )
    if guessed:
        progress.warn(
            f"Unknown classes with no count, taken as unclassified roads: {listed(guessed)}."
        )
    if not class_field:
        progress.warn(
            "With no CLASS_FIELD, every side street is taken to be like the counted roads."
        )
