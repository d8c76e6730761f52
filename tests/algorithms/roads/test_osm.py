"""Reading planted and real OpenStreetMap extracts."""

import numpy as np
import pandas as pd
import pytest
import shapely
from osm_files import ORIGIN, square, write_osm

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.grid.crs import LON_LAT, transform
from airshed.algorithms.inputs.layers import TableLayer
from airshed.algorithms.inputs.osm import with_extract_read
from airshed.algorithms.inputs.source import Source
from airshed.algorithms.progress import Progress
from airshed.algorithms.roads.osm import THEMES, read_extract
from airshed.algorithms.workflows.predictor_maps import sample_predictors

CRS = "EPSG:25830"
EVERYTHING = dict.fromkeys(THEMES)
FEATURES = [
    ([(0, 0), (1000, 0)], {"highway": "primary"}),
    ([(1000, 0), (1300, 0)], {"highway": "primary", "tunnel": "yes"}),
    ([(0, 0), (0, 400)], {"highway": "residential", "oneway": "yes"}),
    ([(0, 9), (900, 9)], {"highway": "footway"}),
    ([(0, 20), (900, 20)], {"railway": "rail"}),
    ([(0, 5000), (30_000, 5000), (30_000, 6000), (0, 6000)], {"highway": "service"}),
    ([(40_000, 0), (41_000, 0)], {"highway": "motorway"}),
    (square(100, 100, 20), {"building": "house"}),
    (square(200, 100, 30), {"building": "yes", "shop": "bakery", "amenity": "cafe"}),
    (square(300, 100, 30), {"building": "no"}),
    (square(12_000, 100, 30), {"building": "yes"}),
    (square(400, 100, 200), {"leisure": "park"}),
    (square(450, 150, 50), {"landuse": "grass"}),
    (square(700, 100, 100), {"landuse": "industrial"}),
    ([(50, 50)], {"amenity": "restaurant"}),
    ([(60, 50)], {"amenity": "bench"}),
    ([(50_000, 50)], {"shop": "books"}),
]


def sources_of(path, stations=ORIGIN[None]):
    sources = with_extract_read(
        [Source(path)], transform(stations, CRS, LON_LAT), [], 500, Progress()
    )
    return {s.name: s.layer.read([s.weight], Progress()) for s in sources}


@pytest.mark.parametrize("ids", [1, -1], ids=["sorted", "as editors save"])
def test_an_extract_stands_for_five_sources_around_the_stations(tmp_path, ids):
    layers = sources_of(write_osm(tmp_path / "Città 東京.OSM", FEATURES, ids))
    shapes = {name: layer.shapes.to_crs(CRS).to_shapely() for name, layer in layers.items()}
    # A road that leaves the area and comes back keeps its course.
    np.testing.assert_allclose(shapely.length(shapes["OSM roads"]), [1000, 400, 61_000], atol=0.1)
    emission = layers["OSM roads"].numbers("emission")
    np.testing.assert_allclose(emission, [6000 * 1.24, 250 * 1.18, 500 * 1.18])
    areas = {"OSM buildings": [400, 900], "OSM industry": [10_000]}
    for name, expected in areas.items():
        np.testing.assert_allclose(sorted(shapely.area(shapes[name])), expected, rtol=0.002)
    places = layers["OSM points of interest"].points(CRS) - ORIGIN
    np.testing.assert_allclose(places, [[50, 50], [215, 115]], atol=0.02)


def test_a_lawn_in_a_park_counts_once(tmp_path):
    path = write_osm(tmp_path / "town.osm", FEATURES)
    home = TableLayer(pd.DataFrame({"n": [1]}), xy=ORIGIN[None] + [500, 200], crs=CRS)
    found = sample_predictors(home, [path], operations=["buffer"], radii=[400]).added
    assert found["osm_green_space_buffer_400"].item() == pytest.approx(40_000, rel=0.002)


def test_an_extract_of_another_place_is_refused(tmp_path):
    path = write_osm(tmp_path / "town.osm", FEATURES[:1])
    assert list(sources_of(path)) == ["OSM roads"]
    for away in (8000, 90_000):
        with pytest.raises(AirshedError, match="no road in or near"):
            sources_of(path, ORIGIN[None] + away)


def test_both_sides_of_the_180th_meridian_are_read(tmp_path):
    zone = "EPSG:32760"
    middle = transform(np.array([[180.0, -17.0]]), LON_LAT, zone)
    roads = [([(x, 0), (x + 500, 0)], {"highway": "primary"}) for x in (-600, 100)]
    path = write_osm(tmp_path / "island.osm", roads, origin=middle[0], crs=zone)
    (source,) = with_extract_read([Source(path)], np.array([[180.0, -17.0]]), [], 500, Progress())
    assert len(source.layer.read([], Progress())) == 2


def test_a_damaged_extract_is_refused(tmp_path, shared_data):
    whole = (shared_data / "osm_samples" / "liechtenstein.osm.pbf").read_bytes()
    text = write_osm(tmp_path / "town.osm", FEATURES).read_bytes()
    files = {"a.osm.pbf": whole[:-20_000], "b.osm.pbf": b"<html>", "c.osm": text[:-300]}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(AirshedError, match=name):
            read_extract(tmp_path / name, EVERYTHING, Progress())


def test_reading_can_be_cancelled_where_nothing_is_found(shared_data):
    path = shared_data / "osm_samples" / "liechtenstein.osm.pbf"
    seen = []
    progress = Progress(seen.append, is_cancelled=lambda: bool(seen))
    with pytest.raises(Cancelled):
        read_extract(path, dict.fromkeys(THEMES, shapely.box(0, 0, 1, 1)), progress)
    assert max(seen) < 0.9


def test_a_window_of_a_real_extract_holds_what_the_whole_has_there(shared_data):
    path = shared_data / "osm_samples" / "liechtenstein.osm.pbf"
    window = shapely.box(9.5, 47.12, 9.54, 47.17)
    whole = read_extract(path, EVERYTHING, Progress())
    for theme, part in read_extract(path, dict.fromkeys(THEMES, window), Progress()).items():
        everywhere = whole[theme].geometries
        inside = everywhere[shapely.intersects(window, shapely.from_wkb(everywhere))]
        assert len(inside)
        assert set(inside) <= set(part.geometries) < set(everywhere)
