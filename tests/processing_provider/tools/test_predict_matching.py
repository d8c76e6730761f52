"""Swapped layers give the right result or a clear error, and other years' layers still work."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from cases import Town
from gis import SOUTH, UTM, WEST, read_raster, read_table, write_raster, write_vector
from qgis.core import QgsProcessingException

import airshed

RELEASED = Path(__file__).parents[2] / "released" / "1"
CORNER = np.array([WEST, SOUTH])


class Layers:
    """Two point layers and two rasters that all matter, so that any swap changes the result."""

    def __init__(self, folder, run):
        rng = np.random.default_rng(2)
        self.folder, self.run = folder, run
        places = rng.uniform(300, 2700, (60, 2))
        self.xy = {name: rng.uniform(0, 3000, (25, 2)) for name in ("shops", "schools")}
        x, y = np.meshgrid(np.arange(50, 3000, 100), np.arange(2950, 0, -100))
        self.cells = {"dem": 600 + 40 * np.sin(x / 500), "green": 0.5 + 0.4 * np.cos(y / 400)}
        near = [(np.hypot(*(places[:, None] - xy).T) < 600).sum(axis=0) for xy in self.xy.values()]
        value = 50 + 4 * near[0] - 3 * near[1]
        value = value + 8 * np.sin(places[:, 0] / 500) - 6 * np.cos(places[:, 1] / 400)
        self.stations = write_vector(folder / "stations.gpkg", places + CORNER, value=value)
        self.files = self.written(folder / "fit", ["shops", "schools", "dem", "green"])
        self.model = folder / "model.json"
        run(
            "lurfit",
            STATIONS=self.stations,
            SOURCES=self.files[:3],
            PREDICTORS=self.files[3:],
            RADII="600",
            OPERATIONS=["buffer"],
            FOLDS="none",
            CELL_SIZE=100,
            MODEL=self.model,
            OUTPUT=folder / "map.tif",
        )
        assert len({p["source"] for p in json.loads(self.model.read_text())["predictors"]}) == 4

    def written(self, folder, names, later=False, to_crs=None):
        """A later year has lost some features, and its rasters have changed a little."""
        folder.mkdir(exist_ok=True)
        vectors = [
            write_vector(folder / f"{name}.gpkg", xy[3 * later :] + CORNER, to_crs=to_crs)
            for name, xy in zip(names, self.xy.values())
        ]
        rasters = [
            write_raster(folder / f"{name}.tif", cells * (1 + later / 100), WEST, SOUTH + 3000, 100)
            for name, cells in zip(names[2:], self.cells.values())
        ]
        return vectors + rasters

    def predicted(self, sources, predictors=()):
        output = self.folder / "points.gpkg"
        layers = {"SOURCES": list(sources), "PREDICTORS": list(predictors)}
        self.run("predict", MODEL=self.model, POINTS=self.stations, **layers, OUTPUT_POINTS=output)
        return read_table(output)["predicted"].to_numpy()


@pytest.fixture(scope="module")
def layers(run, tmp_path_factory):
    return Layers(tmp_path_factory.mktemp("matching"), run)


@pytest.mark.parametrize(
    ("names", "settings"),
    [
        (["shops", "schools", "dem", "green"], {}),
        (["a", "b", "c", "d"], {"to_crs": "EPSG:4326"}),
        (["schools", "shops", "green", "dem"], {}),
        (["Shops", "SCHOOLS", "dem", "green"], {"later": True}),
        (["shops_2030", "schools_2030", "dem2030", "2030 green"], {"later": True}),
    ],
)
def test_known_layers_work_in_any_order_and_either_parameter(layers, tmp_path, names, settings):
    a, b, c, d = layers.written(tmp_path, names, **settings)
    plain = layers.written(tmp_path / "plain", ["shops", "schools", "dem", "green"], **settings)
    right = layers.predicted(plain[:3], plain[3:])
    for given in (([b, a, d], [c]), ([d, c, b, a], []), ([b, a], [d, c])):
        np.testing.assert_allclose(layers.predicted(*given), right, atol=1e-3)


def test_unknown_names_go_by_order_and_no_order_gives_a_wrong_result(layers, tmp_path):
    files = layers.written(tmp_path, ["tiendas", "colegios", "altura", "verde"], later=True)
    plain = layers.written(tmp_path / "plain", ["shops", "schools", "dem", "green"], later=True)
    right = layers.predicted(plain[:3], plain[3:])
    np.testing.assert_allclose(layers.predicted(files[:3], files[3:]), right)
    assert not np.allclose(right, layers.predicted(layers.files))
    for order in itertools.permutations(files):
        try:
            np.testing.assert_allclose(layers.predicted(order), right)
        except QgsProcessingException as error:
            assert "The model needs" in str(error) or "is more like" in str(error)


def test_names_that_hint_at_a_swap_are_refused_where_the_content_is_new(layers, tmp_path):
    rng = np.random.default_rng(9)
    shops, schools = (
        write_vector(tmp_path / f"new_{name}.gpkg", rng.uniform(0, 3000, (25, 2)) + CORNER)
        for name in ("shop_points", "school_points")
    )
    assert np.isfinite(layers.predicted([shops, schools, *layers.files[2:]])).all()
    with pytest.raises(QgsProcessingException, match="“new_school_points” is in the place of"):
        layers.predicted([schools, shops, *layers.files[2:]])


def test_a_missing_layer_is_never_stood_in_for_by_another_of_the_fit(layers):
    shops, schools, *rasters = layers.files
    with pytest.raises(QgsProcessingException, match="needs a point layer like “shops”"):
        layers.predicted([schools, *rasters])


def test_python_takes_one_bare_source_and_names_that_say_what_a_layer_is(layers, tmp_path):
    for source in (layers.files[0], Path(layers.files[0]), airshed.Source(layers.files[0])):
        near = airshed.sample_predictors(layers.stations, source, radii=[99], operations=["buffer"])
        assert list(near.added) == ["shops_buffer_99"]
    files = layers.written(tmp_path, ["a", "b", "c", "d"], later=True)
    named = [airshed.Source(f, n) for f, n in zip(files, ["shops", "schools", "dem", "green"])]
    homes = airshed.predict(layers.model, named[::-1], points=layers.stations).to_pandas()
    np.testing.assert_allclose(homes["predicted"], layers.predicted(files), rtol=1e-6)


def test_components_know_their_rasters(run, layers, tmp_path):
    model, first, again = (tmp_path / name for name in ("pca.json", "first.tif", "again.tif"))
    run("pcastack", INPUTS=layers.files[2:], COMPONENTS=2, OUTPUT=first, MODEL=model)
    copies = [shutil.copy(f, tmp_path / f"{n}.tif") for f, n in zip(layers.files[2:], "ab")]
    run("predict", MODEL=model, SOURCES=copies[1:], PREDICTORS=copies[:1], OUTPUT=again)
    np.testing.assert_allclose(read_raster(again)[0], read_raster(first)[0], atol=1e-5)


def test_columns_go_by_name_before_order(run, tmp_path):
    rng = np.random.default_rng(1)
    a, b = rng.uniform(0, 9, (2, 30))
    places, model, output = (
        rng.uniform(0, 3000, (30, 2)) + CORNER,
        *map(tmp_path.joinpath, ["m.json", "o.gpkg"]),
    )
    points = write_vector(tmp_path / "s.gpkg", places, value=20 + 2 * a - b, a=a, b=b, p=a, q=b)
    run("lurfit", STATIONS=points, PREDICTOR_FIELDS=["a", "b"], FOLDS="none", MODEL=model)
    for fields in ([], ["b", "a"], ["p", "q"], ["q", "a"]):
        run("predict", MODEL=model, POINTS=points, PREDICTOR_FIELDS=fields, OUTPUT_POINTS=output)
        np.testing.assert_allclose(read_table(output)["predicted"], 20 + 2 * a - b, atol=1e-4)


def test_version_1_models_match_by_name(run, tmp_path):
    town, expected = Town(tmp_path, run), json.loads((RELEASED / "expected.json").read_text())
    grid = {"MASK": town.mask, "CELL_SIZE": 100, "CRS": UTM, "OUTPUT": tmp_path / "again.tif"}
    for name, given in {
        "pcamars": {"SOURCES": [town.roads, town.shops], "PREDICTORS": [town.dem]},
        "flur": {"SOURCES": [town.dem, town.shops]},
        "pca": {"SOURCES": [town.stack, town.dem]},
    }.items():
        run("predict", MODEL=RELEASED / f"{name}.model.json", **given, **grid)
        cells = read_raster(grid["OUTPUT"])[0][..., 1::9, 1::9]
        np.testing.assert_allclose(cells, expected[f"{name}.model.json"], atol=0.02)
    with pytest.raises(QgsProcessingException, match="needs a point layer like “shops”"):
        run("predict", MODEL=RELEASED / "flur.model.json", SOURCES=[town.dem], **grid)


def test_a_model_of_columns_gives_its_points_and_says_why_there_is_no_map(run, tmp_path):
    rng = np.random.default_rng(1)
    a, places = rng.uniform(0, 9, 30), rng.uniform(0, 3000, (30, 2)) + CORNER
    points = write_vector(tmp_path / "s.gpkg", places, value=20 + 2 * a, a=a)
    model = tmp_path / "m.json"
    run("lurfit", STATIONS=points, PREDICTOR_FIELDS="a", FOLDS="none", MODEL=model)
    outputs = {"OUTPUT": tmp_path / "map.tif", "OUTPUT_POINTS": tmp_path / "o.gpkg"}
    results = run("predict", MODEL=model, POINTS=points, **outputs)
    assert "No map was made" in results["log"] and "OUTPUT" not in results
    np.testing.assert_allclose(read_table(results["OUTPUT_POINTS"])["predicted"], 20 + 2 * a)
