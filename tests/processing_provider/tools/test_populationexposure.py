"""Answers come from intersecting every zone, population polygon and map cell, one by one."""

from pathlib import Path

import numpy as np
import pytest
from gis import SOUTH, UTM, WEST, read_raster, read_table, srs, write_raster, write_vector
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal, ogr, osr
from planted_surface import CELL, NORTH, Planted
from scipy.stats import norm

import airshed
from airshed.algorithms.errors import AirshedError
from airshed.algorithms.grid.coverage import Coverage
from airshed.algorithms.grid.shapes import Shapes
from airshed.algorithms.grid.tiles import TILING, Tiling

THRESHOLD = 30


def polygon(*rings, origin=(WEST, SOUTH)):
    texts = (", ".join(f"{x} {y}" for x, y in np.add([*r, r[0]], origin)) for r in rings)
    return "POLYGON (" + ", ".join(f"({text})" for text in texts) + ")"


def box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


shape = ogr.CreateGeometryFromWkt
ZONES = [
    polygon([(20, 30), (610, -140), (480, 730), (250, 310), (-90, 800)]),
    polygon(box(400, 400, 1100, 1100), box(620, 610, 790, 850)),  # overlaps the first
    polygon(box(713, 118, 741, 139)),  # smaller than a cell
    polygon(box(1020, 20, 1090, 300)),  # off the map
]


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    return Planted(tmp_path_factory.mktemp("population") / "surface.tif", with_spread=True)


@pytest.fixture
def by_zone(run, surface, tmp_path):
    def run_tool(population, zones=ZONES, to_crs=None, names=None, **parameters):
        columns = {"name": names} if names else {}
        layer = write_vector(tmp_path / "zones.gpkg", zones, to_crs=to_crs, **columns)
        given = {"INPUT": surface.path, "POPULATION": population, "ZONES": layer}
        given |= {"THRESHOLD": THRESHOLD, "OUTPUT": tmp_path / "out.gpkg", **parameters}
        result = run("populationexposure", **given)
        return read_table(result["OUTPUT"]), result

    return run_tool


def people_by_cell(zone, blocks, counts):
    """A zone's people, and those of them in each of the map's cells."""
    total, cells = 0, np.zeros((10, 10))
    for block, count in zip(blocks, counts):
        if (piece := zone.Intersection(block)).GetArea() > 0:
            density = count / block.GetArea()
            total += density * piece.GetArea()
            left, right, bottom, top = (
                np.array(piece.GetEnvelope()) - [WEST, WEST, SOUTH, SOUTH]
            ) / CELL
            for x in range(max(0, int(left)), min(10, int(right) + 1)):
                for y in range(max(0, int(bottom)), min(10, int(top) + 1)):
                    cell = shape(polygon(np.multiply(box(x, y, x + 1, y + 1), CELL)))
                    cells[9 - y, x] += density * piece.Intersection(cell).GetArea()
    cells[0, -1] = 0
    return total, cells


def check(table, result, surface, blocks, counts, tolerance):
    daily, at_eight = np.nan_to_num(surface.means()), np.nan_to_num(surface.means(8, 9))
    zones = [shape(zone) for zone in ZONES]
    for zone, row in zip(zones, table.to_dict("records")):
        total, cells = people_by_cell(zone, blocks, counts)
        assert row["population"] == pytest.approx(total, 1e-5)
        expected = [total - cells.sum(), cells[daily > THRESHOLD].sum(), cells[-1].sum()]
        expected.append((cells * norm.sf(THRESHOLD, daily, 6 / 1.6449)).sum())
        found = [row["off_map"], row["above_map"], row["extrapolated"], row["above"]]
        assert found == pytest.approx(expected, abs=tolerance * total)
        if cells.any():
            means = [np.average(values, weights=cells) for values in (daily, at_eight, daily + 6)]
            assert [row["mean"], row["h08"], row["upper"]] == pytest.approx(means, tolerance)
            assert row["above_pct"] == pytest.approx(
                100 * row["above"] / (total - row["off_map"]), 1e-4
            )
        else:
            assert np.isnan(row["mean"]) and row["flag"] == "off map"
    total, cells = people_by_cell(
        zones[0].Union(zones[1]).Union(zones[2]).Union(zones[3]), blocks, counts
    )
    assert result["PEOPLE"] == pytest.approx(total, 1e-5)
    assert result["PEOPLE"] + result["IN_NO_ZONE"] == pytest.approx(sum(counts), 1e-9)
    assert result["MEAN"] == pytest.approx(np.average(daily, weights=cells), tolerance)
    assert "Zones overlap" in result["log"]


@given(st.integers(0, 10_000))
def test_coverage_is_the_exact_share_of_each_cell(seed):
    random = np.random.default_rng(seed)
    # Whole numbers put vertices and edges on the lines, and the rings cross themselves.
    rings = random.uniform(-2, 8, (3, 6, 2)).round(seed % 3)
    polygons = [shape(polygon(ring, origin=(0, 0))).Buffer(0) for ring in rings]
    shapes = Shapes.from_wkb(np.array([bytes(p.ExportToIsoWkb()) for p in polygons], object), UTM)
    xs, ys = np.array([0, 1, 1.5, 4, 6]), np.array([0, 2, 3, 3.25, 5, 6])
    found = np.zeros((3, 20))
    for features, shares in Coverage(shapes, shapes.vertices).shares(xs, ys):
        found[features] += shares.toarray()
    cells = [
        shape(polygon(box(xs[c], ys[r], xs[c + 1], ys[r + 1]), origin=(0, 0)))
        for r, c in np.ndindex(5, 4)
    ]
    expected = [[p.Intersection(c).GetArea() / c.GetArea() for c in cells] for p in polygons]
    assert found == pytest.approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize("crs", [None, "EPSG:4326"])
def test_polygons_are_shared_out_by_exact_area(by_zone, surface, tmp_path, crs):
    random = np.random.default_rng(2)
    corners = random.uniform(-100, 1100, (150, 1, 2)) + random.uniform(-30, 30, (150, 3, 2))
    blocks = [*map(polygon, corners), polygon(box(-50, -50, 1150, 900), box(100, 100, 500, 560))]
    counts = [*random.integers(0, 90, 150).tolist(), 4000]
    layer = write_vector(tmp_path / "blocks.gpkg", blocks, to_crs=crs, residents=counts)
    table, result = by_zone(layer, to_crs=crs and "EPSG:3857", POPULATION_FIELD="residents")
    check(table, result, surface, [*map(shape, blocks)], counts, 2e-5)


@pytest.mark.parametrize(
    ("geotransform", "crs", "tolerance"),
    [
        ((WEST - 100, 100, 0, NORTH + 100, 0, -100), UTM, 2e-5),
        ((WEST - 333, 270, 0, NORTH + 217, 0, -310), UTM, 2e-5),
        ((WEST + 213, 61, 0, SOUTH + 7, 0, 47), UTM, 2e-5),  # finer, and south-up
        ((WEST - 500, 130, 40, NORTH + 100, 40, -130), UTM, 2e-3),  # rotated
        ((-3.712, 0.0015, 0, 40.391, 0, -0.0011), "EPSG:4326", 2e-3),
    ],
)
def test_a_raster_on_any_grid_keeps_its_people(
    by_zone, surface, tmp_path, geotransform, crs, tolerance
):
    counts = np.random.default_rng(3).integers(1, 200, (14, 14)).astype("i2")
    counts[5, 2] = -200
    path = write_raster(tmp_path / "people.tif", counts, 0, 0, 0, crs, -200, geotransform)
    matrix, to_map = (
        np.reshape(geotransform, (2, 3)),
        osr.CoordinateTransformation(srs(crs), srs(UTM)),
    )
    blocks = []
    for row, column in np.ndindex(counts.shape):
        corners = np.array(box(column, row, column + 1, row + 1)) @ matrix[:, 1:].T
        blocks.append(shape(polygon(corners, origin=matrix[:, 0])))
        blocks[-1].Transform(to_map)
    table, result = by_zone(path)
    check(table, result, surface, blocks, np.maximum(counts, 0).ravel().tolist(), tolerance)


def test_tiles_and_threads_change_nothing(by_zone, tmp_path):
    counts = np.random.default_rng(4).uniform(0, 9, (12, 12))
    raster = write_raster(tmp_path / "people.tif", counts, -3.711, 40.39, 0.0014, "EPSG:4326")
    polygons = write_vector(tmp_path / "blocks.gpkg", ZONES, population=[900, 800, 7, 60])
    for population, tile in ((raster, (93, 137)), (polygons, (3, 2))):
        whole = by_zone(population)[0].select_dtypes("number").to_numpy()
        token = TILING.set(Tiling(1, tile))
        try:
            tiled = by_zone(population)[0].select_dtypes("number").to_numpy()
        finally:
            TILING.reset(token)
        assert tiled == pytest.approx(whole, 1e-9, 1e-9, nan_ok=True)


def test_zones_that_are_the_population_keep_their_own_counts(by_zone, tmp_path):
    plain = write_raster(tmp_path / "annual.tif", np.array([[30.0, 30.1]]), WEST, NORTH, 1000)
    tracts = [polygon(box(x, 0, x + 10, 10)) for x in (970, 980, 995, 1005)]
    tracts += [polygon([(0, 0), (10, 10), (10, 0), (0, 10)]), None]  # a bow tie, and nothing
    counts = ["1 000", "3", "40", None, "12", "5"]
    layer = write_vector(tmp_path / "tracts.gpkg", tracts, population=counts)
    table, result = by_zone(layer, tracts, INPUT=plain)
    assert table["population"].tolist() == [1000, 3, 40, 0, 12, 0]
    assert table["above"].tolist() == [0, 0, 20, 0, 0, 0]
    assert table["flag"].fillna("").tolist() == ["", "", "", "no people", "", "no geometry"]
    assert result["IN_NO_ZONE"] == pytest.approx(5) and "h00" not in table
    assert "no count or a negative one: 1" in result["log"] and "overlap" not in result["log"]


def test_the_report_has_the_figures_and_keeps_names_as_text(by_zone, tmp_path):
    counts = np.stack([np.full((12, 12), 1.0), np.full((12, 12), 10.0)])
    people = write_raster(tmp_path / "people.tif", counts, WEST - 100, NORTH + 100, CELL)
    names = ["<script>", "Peña $x$", None, "=1+1"]
    _, result = by_zone(people, names=names, POPULATION_BAND=2, REPORT=tmp_path / "report.html")
    html = Path(result["REPORT"]).read_text(encoding="utf-8")
    assert f"an average NO2 of {result['MEAN']:.1f} µg/m³" in html
    assert f"About {result['ABOVE']:,.0f} of them" in html
    assert "&lt;script&gt;" in html and "<script>" not in html and "Zone 3" in html
    assert ">1,440<" in html and html.count("<img") == 3
    table, result = by_zone(people, POPULATION_BAND=1, THRESHOLD=None, REPORT=tmp_path / "r.html")
    assert "above" not in table and result["ABOVE"] is None


def test_a_map_of_concentrations_is_not_taken_for_people(by_zone, tmp_path):
    no2 = write_raster(tmp_path / "no2.tif", np.full((12, 12), 30.0), WEST, NORTH, CELL)
    with gdal.Open(str(no2), gdal.GA_Update) as file:
        file.GetRasterBand(1).SetUnitType("ug/m3")
    with pytest.raises(Exception, match=r"POPULATION is .*Give people"):
        by_zone(no2)


def test_bad_input_names_its_cause(by_zone, tmp_path):
    far = [polygon(box(9000, 0, 9100, 100))]
    points = write_vector(tmp_path / "points.gpkg", np.array([[WEST, SOUTH]]), population=[3])
    cases = {
        "polygons are needed": (points, ZONES),
        "no field “population”": (write_vector(tmp_path / "a.gpkg", ZONES), ZONES),
        "has no people": (write_vector(tmp_path / "b.gpkg", far, population=[0]), ZONES),
        "do not fit its CRS": (
            write_vector(tmp_path / "f.gpkg", far, "EPSG:4326", population=[1]),
            ZONES,
        ),
        "lives in ZONES": (write_vector(tmp_path / "c.gpkg", far, population=[5]), ZONES),
        "lives on the map": (tmp_path / "c.gpkg", far),
        "POPULATION_BAND": (write_raster(tmp_path / "d.tif", np.ones((2, 2, 2)), 0, 0, 9), ZONES),
        "Nobody in POP": (write_raster(tmp_path / "e.tif", np.ones((2, 2)), 0, 0, 9), ZONES),
    }
    for message, (population, zones) in cases.items():
        with pytest.raises(Exception, match=message) as error:
            by_zone(population, zones)
        assert "Traceback" not in str(error.value)


def test_a_negative_band_of_people_is_refused_and_not_counted_from_the_end(tmp_path):
    air = write_raster(tmp_path / "air.tif", np.ones((12, 12)), WEST, NORTH, CELL)
    people = write_raster(tmp_path / "people.tif", np.ones((2, 12, 12)), WEST, NORTH, CELL)
    zones = write_vector(tmp_path / "zones.gpkg", ZONES)
    with pytest.raises(AirshedError, match="POPULATION_BAND from 1 to 2"):
        airshed.population_exposure(air, people, zones, population_band=-1)


def test_no_field_chooser_hangs_on_a_layer_that_may_be_a_raster(qgis_app):
    """The dialog of such a tool brings QGIS down."""
    for tool in qgis_app.processingRegistry().providerById("airshed").algorithms():
        for definition in tool.parameterDefinitions():
            if definition.type() == "field":
                parent = tool.parameterDefinition(definition.parentLayerParameterName())
                assert parent.type() == "source", (tool.name(), definition.name())


def test_madrids_people_are_all_accounted_for(run, shared_data, tmp_path):
    madrid = shared_data / "madrid"
    counts, _, _ = read_raster(madrid / "population.tif")
    results = [
        run(
            "populationexposure",
            INPUT=madrid / "dem.tif",  # any map will do, and this one is in degrees
            POPULATION=madrid / "population.tif",
            ZONES=f"{madrid / 'layers.gpkg'}|layername={zones}",
            OUTPUT=tmp_path / f"{zones}.csv",
        )
        for zones in ("neighbourhoods", "boundary")
    ]
    parts = np.array(read_table(results[0]["OUTPUT"])[["population", "mean"]], float)
    assert parts[:, 0].sum() == pytest.approx(results[1]["PEOPLE"], 1e-5)
    assert np.average(parts[:, 1], weights=parts[:, 0]) == pytest.approx(results[1]["MEAN"], 1e-4)
    total = results[0]["PEOPLE"] + results[0]["IN_NO_ZONE"]
    assert total == pytest.approx(counts[counts > 0].sum(dtype=float))
