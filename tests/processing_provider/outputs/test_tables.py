"""Tables written in bulk hold what QGIS's own writer would have put there."""

import csv
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from gis import SOUTH, UTM, WEST, read_table, write_vector
from osgeo import gdal, ogr

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.grid import table_files
from airshed.algorithms.progress import Progress


@pytest.fixture
def write(qgis_app):
    """write(destination, table, xy=...) or write(destination, table, layer), as a tool would."""
    from qgis.core import QgsApplication, QgsProcessingContext

    from airshed.processing_provider.inputs.layers import VectorInput
    from airshed.processing_provider.outputs.destinations import Outputs
    from airshed.processing_provider.outputs.loaded import LoadedLayers
    from airshed.processing_provider.outputs.tables import Rows

    def write_rows(destination, table, layer=None, xy=None, context=None, progress=None):
        tool = QgsApplication.processingRegistry().createAlgorithmById("airshed:samplepredictors")
        destination = str(destination) if hasattr(destination, "suffix") else destination
        context = context or QgsProcessingContext()
        given = (tool, {"OUTPUT": destination}, context, progress or Progress())
        with Outputs(*given, [], LoadedLayers([])) as outputs:
            source = None if layer is None else VectorInput(layer)
            outputs.write_rows(
                "OUTPUT", Rows(table, source.crs if source else UTM, xy, source), "Title"
            )
        return outputs.results["OUTPUT"]

    return write_rows


def opened(path, provider="ogr"):
    from qgis.core import QgsVectorLayer

    layer = QgsVectorLayer(str(path), "layer", provider)
    assert layer.isValid()
    return layer


def rows_of(path):
    with ogr.Open(str(path)) as dataset:
        return [
            (f.GetFID(), f.items(), f.geometry() and f.geometry().ExportToIsoWkt())
            for f in dataset.GetLayer()
        ]


def scattered(count):
    return np.random.default_rng(count).uniform(0, 5000, (count, 2)) + [WEST, SOUTH]


@pytest.mark.parametrize("count", [1, 9000])
def test_the_spatial_index_is_sound_and_finds_every_point(write, tmp_path, count):
    xy = np.vstack([[np.nan, np.nan], scattered(count)])
    path = write(tmp_path / "añó 'x'.gpkg", pd.DataFrame({"n": range(count + 1)}), xy=xy)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT rtreecheck(?)", ["rtree_añó 'x'_geom"]).fetchone() == (
            "ok",
        )
    with ogr.Open(path, 1) as dataset:
        layer = dataset.GetLayer()
        assert layer.GetFeatureCount() == count + 1
        assert layer.GetFeature(1).geometry() is None
        bounds = np.column_stack([xy[1:].min(0), xy[1:].max(0)]).ravel()
        assert layer.GetExtent() == pytest.approx(bounds, rel=1e-15)
        # Later edits keep the index and the count.
        added = ogr.Feature(layer.GetLayerDefn())
        added["n"] = -1
        added.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT ({WEST + 1} {SOUTH + 1})"))
        layer.CreateFeature(added)
        layer.DeleteFeature(2)
        layer.SetSpatialFilterRect(WEST, SOUTH, WEST + 2000, SOUTH + 3000)
        within = np.flatnonzero((xy < [WEST + 2000, SOUTH + 3000]).all(axis=1))
        assert {feature["n"] for feature in layer} == {-1, *within} - {1}


@pytest.fixture
def awkward(tmp_path):
    """Every plain type with a NULL, keys with gaps, and text that must stay as it is."""
    path = write_vector(tmp_path / "in.gpkg", [*["POINT (1.5 2)"] * 4, None])
    types = {"text": "TEXT", "long": "TEXT", "big": "INTEGER", "real": "REAL", "yes": "BOOLEAN"}
    types |= {"day": "DATE", 'a "b"; --': "MEDIUMINT", "exposure": "TEXT"}
    with ogr.Open(path, 1) as dataset:
        for name, kind in types.items():
            quoted = '"' + name.replace('"', '""') + '"'
            dataset.ExecuteSQL(f'ALTER TABLE "in" ADD COLUMN {quoted} {kind}')
        dataset.ExecuteSQL(
            f"""UPDATE "in" SET text = 'Peña 北', long = '{"é" * 3000}', big = 9007199254740993,
            real = 0.1, yes = 1, day = '2024-02-29', "a ""b""; --" = 7, exposure = '007'
            WHERE fid = 1"""
        )
        dataset.ExecuteSQL("""UPDATE "in" SET text = '', long = '=1+1', yes = 0 WHERE fid = 4""")
        dataset.ExecuteSQL('DELETE FROM "in" WHERE fid = 2')
    return path


ADDED = pd.DataFrame(
    {
        "exposure": [1.25, np.nan, 3, 4],
        "count": pd.array([1, None, 0, 2], "Int64"),
        "flag": pd.Categorical(["a", None, "b", "a"]),
    }
)


@pytest.mark.parametrize("source", ["|layername=in", "|subset=fid > 0"])
def test_a_layer_is_copied_exactly(write, awkward, tmp_path, source):
    result = rows_of(write(tmp_path / "out.gpkg", ADDED, opened(awkward + source)))
    added = ADDED.astype(object).where(ADDED.notna(), None).to_dict("records")
    assert result == [
        (key, {**fields, "input_exposure": fields["exposure"], **new}, shape)
        for (key, fields, shape), new in zip(rows_of(awkward), added)
    ]


@pytest.mark.parametrize("source", ["", "|subset=fid > 0"])
@pytest.mark.parametrize(
    "shapes",
    [
        ["LINESTRING (0 0,1 1)"] * 3,
        ["MULTIPOLYGON (((0 0,1 0,1 1,0 0)))"] * 3,
        ["LINESTRING (0 0,1 1)", "MULTILINESTRING ((0 0,1 1),(2 2,3 3))", "LINESTRING (5 5,1 1)"],
    ],
)
def test_lines_and_polygons_are_copied_exactly(write, tmp_path, shapes, source):
    path = write_vector(tmp_path / "in.gpkg", [*shapes, None], name=list("abcd"))
    result = rows_of(write(tmp_path / "out.gpkg", ADDED, opened(path + source)))
    copied = [(key, fields["name"], shape) for key, fields, shape in result]
    assert copied == list(zip([1, 2, 3, 4], "abcd", [*shapes, None]))


@pytest.mark.parametrize("name", ["out.gpkg", "out.csv"])
def test_without_pyarrow_the_values_are_the_same(write, awkward, tmp_path, monkeypatch, name):
    def written():
        path = write(tmp_path / name, ADDED, opened(awkward))
        return pd.read_csv(path) if name == "out.csv" else read_table(path)

    expected = written()
    monkeypatch.setattr(table_files, "pa", None)
    pd.testing.assert_frame_equal(written(), expected)


@pytest.mark.parametrize("name", ["out.gpkg", "out.csv", "out.geojson", "TEMPORARY_OUTPUT"])
def test_a_table_may_come_in_parts(write, tmp_path, name):
    from qgis.core import QgsProcessingContext, QgsProcessingUtils

    context, parts = QgsProcessingContext(), (pd.DataFrame({"n": [n, n]}) for n in range(3))
    result = write(tmp_path / name if "." in name else name, parts, context=context)
    layer = QgsProcessingUtils.mapLayerFromString(result, context)
    assert [int(feature["n"]) for feature in layer.getFeatures()] == [0, 0, 1, 1, 2, 2]


def test_more_rows_than_a_sheet_shows_are_refused(write, tmp_path):
    with pytest.raises(AirshedError, match="1,048,575 rows"):
        write(tmp_path / "out.xlsx", pd.DataFrame({"n": range(2**20)}))


@pytest.mark.parametrize("suffix", [".shp", ".geojson", ".fgb", ".sqlite"])
def test_other_formats_keep_each_row_with_its_columns(write, tmp_path, suffix):
    xy, names = scattered(40), [f"calle ñ {n}" for n in range(40)]
    source = str(tmp_path / f"in{suffix}")
    options = ["ENCODING=UTF-8"] if suffix == ".shp" else []
    original = write_vector(tmp_path / "a.gpkg", xy, name=names)
    gdal.VectorTranslate(source, original, layerCreationOptions=options).Close()
    layer = opened(source)
    table = pd.DataFrame({"again": [feature["name"] for feature in layer.getFeatures()]})
    for destination in ("out.gpkg", "out.geojson"):
        result = rows_of(write(tmp_path / destination, table, layer))
        assert sorted(fields["name"] for _, fields, _ in result) == sorted(names)
        for _, fields, shape in result:
            assert fields["name"] == fields["again"]
            point = ogr.CreateGeometryFromWkt(shape).GetPoint_2D()
            assert point == pytest.approx(xy[names.index(fields["name"])], abs=1e-6)


@pytest.mark.parametrize("shape", ["POINT Z (1 2 3)", "POINT (1 2)", "POLYGON ((0 0,1 0,1 1,0 0))"])
def test_fields_called_fid_or_geom_lose_no_row(write, tmp_path, shape):
    text = tmp_path / "in.csv"
    text.write_text(f"fid;geom;wkt\n5;a;{shape}\n5;b;{shape}\n")
    layer = opened(f"{text.as_uri()}?delimiter=;&wktField=wkt&crs={UTM}", "delimitedtext")
    result = rows_of(write(tmp_path / "out.gpkg", ADDED[:2], layer))
    assert [(f["fid"], f["geom"], wkt) for _, f, wkt in result] == [
        (5, "a", shape),
        (5, "b", shape),
    ]


def test_unsaved_edits_are_written(write, awkward, tmp_path):
    from qgis.core import QgsVectorLayerUtils

    layer = opened(awkward)
    layer.startEditing()
    layer.deleteFeature(1)
    layer.addFeature(QgsVectorLayerUtils.createFeature(layer, attributes={1: "new"}))
    result = rows_of(write(tmp_path / "out.gpkg", ADDED, layer))
    layer.rollBack()
    assert sorted(str(fields["text"]) for _, fields, _ in result) == ["", "None", "None", "new"]


def test_csv_keeps_text_as_text(write, awkward, tmp_path):
    with open(write(tmp_path / "out.csv", ADDED, opened(awkward)), encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["long"][:5] for row in rows] == ["ééééé", "", "'=1+1", ""]
    assert [row["exposure"] for row in rows] == ["1.25", "", "3", "4"]
    assert (rows[0]["big"], rows[0]["day"]) == ("9007199254740993", "2024-02-29")


@pytest.mark.parametrize("count", [0, 10, 30_000])
def test_a_temporary_table_loads_named_at_any_length(write, count):
    from qgis.core import QgsProcessingContext, QgsProcessingOutputLayerDefinition, QgsProject

    context = QgsProcessingContext()
    destination = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    table = pd.DataFrame({"n": range(count)})
    result = write(destination, table, xy=scattered(count), context=context)
    layer = context.getMapLayer(result)
    assert (layer.featureCount(), layer.crs().authid(), layer.isTemporary()) == (count, UTM, True)
    assert context.layerToLoadOnCompletionDetails(result).name == "Title"


@pytest.mark.parametrize("name", ["out.gpkg", "out.csv"])
def test_cancel_leaves_the_old_file(write, awkward, tmp_path, name):
    path = tmp_path / "results" / name
    path.parent.mkdir()
    path.write_text("old")
    with pytest.raises(Cancelled):
        write(path, ADDED, opened(awkward), progress=Progress(is_cancelled=lambda: True))
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
