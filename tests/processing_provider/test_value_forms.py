"""Parameters and layers in the forms that scripts and users give them."""

import datetime
import json
import time

import numpy as np
import pandas as pd
import pytest
from cases import HOURS, Town
from gis import SOUTH, WEST, read_raster, read_table, write_raster
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProperty, QgsVectorLayer
from qgis.PyQt.QtCore import QDateTime, QTime

from airshed.algorithms.progress import Progress
from airshed.processing_provider.inputs.layers import VectorInput


@pytest.fixture(scope="module")
def town(run, tmp_path_factory):
    return Town(tmp_path_factory.mktemp("forms"), run)


@pytest.fixture
def table(run, town, tmp_path):
    """table(tool, NAME=value) is the OUTPUT of the town's case, with these changes."""

    def result(tool, **changes):
        output = tmp_path / "table.gpkg"
        return read_table(run(tool, **{**town.cases[tool], **changes, "OUTPUT": output})["OUTPUT"])

    return result


@pytest.mark.parametrize(
    ("tool", "name", "text", "forms"),
    [
        (
            "diurnalcurves",
            "DAYS",
            "mon,tue",
            [["mon", "tue"], QgsProperty.fromExpression("array(1, 2)")],
        ),
        ("diurnalcurves", "MONTHS", "4", [4, 4.0, [4]]),
        (
            "diurnalcurves",
            "START",
            "2019-04-02 08:00",
            [datetime.datetime(2019, 4, 2, 8), QDateTime(2019, 4, 2, 8, 0)],
        ),
        ("diurnalcurves", "START", "2019-04-02", [datetime.date(2019, 4, 2)]),
    ],
)
def test_lists_and_dates_are_never_ignored(table, tool, name, text, forms):
    expected = table(tool, **{name: text})
    assert not expected.equals(table(tool))
    for form in forms:
        pd.testing.assert_frame_equal(table(tool, **{name: form}), expected)


def test_null_expressions_and_numpy_numbers_are_not_read_as_zero(run, town):
    given = {"STATIONS": town.stations, "METHOD": "idw", "OUTPUT": None}
    for form, plain in ((QgsProperty.fromExpression("NULL"), None), (np.int64(3), 3)):
        scores = [run("interpolate", **given, POWER=each)["RMSE"] for each in (form, plain)]
        assert scores[0] == scores[1]


def test_times_of_day(table):
    alone = dict.fromkeys(("PERSON_FIELD", "START_FIELD", "END_FIELD", "PERSONS"))
    expected = table("exposure", **alone, START="07:30", END="09:00")
    for start in (QTime(7, 30), datetime.time(7, 30)):
        pd.testing.assert_frame_equal(table("exposure", **alone, START=start, END=9), expected)


def test_fields_with_commas_between_and_curves_as_values(run, town, table, tmp_path):
    given = {"STATIONS": town.stations, "OUTPUT": None}
    scores = [run("interpolate", **given, HOUR_FIELDS=f)["RMSE"] for f in (HOURS, ", ".join(HOURS))]
    assert scores[0] == scores[1]
    table("diurnalcurves")
    given["STATIONS"] = tmp_path / "table.gpkg"
    means = run("interpolate", **given, VALUE_FIELD="mean")
    assert run("interpolate", **given)["RMSE"] == means["RMSE"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_plain_table_keeps_its_places_for_the_next_tool(run, town, tmp_path, suffix):
    def rmse(path):
        run("stationvalues", **{**town.cases["stationvalues"], "OUTPUT": path})
        return run("interpolate", STATIONS=path, CRS="EPSG:25830", OUTPUT=None)["RMSE"]

    assert rmse(tmp_path / f"v.{suffix}") == pytest.approx(rmse(tmp_path / "v.gpkg"), rel=1e-4)


def test_a_table_in_a_geopackage_is_added_but_never_replaces_an_input(run, town, tmp_path):
    path = str(tmp_path / "it's mine.gpkg")
    gdal.VectorTranslate(path, town.measurements, layerName="no2")
    for source in (path, f"{path}|layername=no2"):
        with pytest.raises(QgsProcessingException, match="also an input"):
            run("diurnalcurves", MEASUREMENTS=source, OUTPUT=f"{path}|layername=NO2")
    run("diurnalcurves", MEASUREMENTS=path, OUTPUT=f"{path}|layername=curves")
    assert QgsVectorLayer(f"{path}|layername=curves").featureCount() == 20
    dialog = "ogr:dbname='{}' table=\"curves\" (geom)".format(path.replace("'", "\\'"))
    result = run("diurnalcurves", MEASUREMENTS=path, STATIONS=town.stations, OUTPUT=dialog)
    assert QgsVectorLayer(result["OUTPUT"]).isSpatial()
    assert QgsVectorLayer(f"{path}|layername=no2").featureCount() == len(
        read_table(town.measurements)
    )


def test_ids_of_a_delimited_text_layer_keep_their_zeros(run, town, tmp_path):
    def layer(name, rows, options):
        rows.to_csv(tmp_path / name, index=False)
        uri = f"{(tmp_path / name).as_uri()}?type=csv&detectTypes=yes&{options}"
        return QgsVectorLayer(uri, name, "delimitedtext")

    rows = pd.read_csv(town.measurements, dtype=str)
    rows = rows[rows["station"].str.isdigit()].replace({"station": {"008": "7"}})
    ids = sorted(set(rows["station"]))
    x, y, busy = np.random.default_rng(0).uniform(0, 3000, (3, len(ids)))
    places = pd.DataFrame({"code": ids, "x": WEST + x, "y": SOUTH + y, "busy": busy})
    results = run(
        "comparehourly",
        MEASUREMENTS=layer("rows.csv", rows, "geomType=none"),
        STATIONS=layer("places.csv", places, "xField=x&yField=y&crs=EPSG:25830"),
        PREDICTOR_FIELDS="busy",
        METHODS=["lur"],
        HOURS=1,
        OUTPUT="memory:",
        PREDICTIONS=tmp_path / "held.gpkg",
    )
    assert {"007", "7"} <= set(read_table(results["PREDICTIONS"])["station"]) <= set(ids)


def test_means_by_hour_of_the_day_become_curves(run, tmp_path):
    values = np.arange(48.0).reshape(2, 24)
    rows = {"station": np.repeat(["A", "B"], 24), "time": [*range(24)] * 2, "value": values.ravel()}
    pd.DataFrame(rows).to_csv(tmp_path / "means.csv", index=False)
    run("diurnalcurves", MEASUREMENTS=tmp_path / "means.csv", OUTPUT=tmp_path / "curves.gpkg")
    np.testing.assert_allclose(read_table(tmp_path / "curves.gpkg")[HOURS], values)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set here")
def test_an_hour_that_this_machines_clock_skips_is_kept(run, tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("station,time,value\nA,2019-03-31 02:00:00,5\n")
    (tmp_path / "t.csvt").write_text("String,DateTime,Real")
    gdal.VectorTranslate(str(tmp_path / "t.gpkg"), str(tmp_path / "t.csv"))
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            time.tzset()
            layer = QgsVectorLayer(str(tmp_path / "t.gpkg"))
            layer.setSubsetString("value > 0")
            run("diurnalcurves", MEASUREMENTS=layer, OUTPUT=tmp_path / "curves.gpkg")
    finally:
        time.tzset()
    assert read_table(tmp_path / "curves.gpkg")["h02"].tolist() == [5]


def test_a_dem_that_is_also_a_source_counts_once(run, town, tmp_path):
    def mapped(*sources):
        given = {
            **town.cases["pcamars"],
            "SOURCES": list(sources),
            "DEM": town.dem,
            "SOURCE_OPTIONS": None,
        }
        return read_raster(run("pcamars", **given, OUTPUT=tmp_path / "map.tif")["OUTPUT"])[0]

    np.testing.assert_array_equal(mapped(town.roads, town.dem), mapped(town.roads))


def test_a_ready_raster_is_not_taken_for_the_dem(table, town, tmp_path):
    noise = np.random.default_rng(0).normal(size=(60, 60))
    ready = write_raster(tmp_path / "ready.tif", noise, WEST - 900, SOUTH + 4000, 100)
    given = {"METHODS": ["mars3"], "SOURCES": None, "DEM": town.dem, "SOURCE_OPTIONS": None}
    expected = table("comparehourly", **given)["rmse"]
    np.testing.assert_allclose(
        table("comparehourly", **given, PREDICTORS=[ready])["rmse"], expected
    )


def test_fields_with_commas_of_a_layer_that_is_not_given_get_a_message(run, town):
    with pytest.raises(QgsProcessingException, match="must all have the field “a”"):
        run("blendfit", SAMPLES=town.samples, PREDICTOR_FIELDS="a,b", FOLDS="none")


def test_a_date_from_a_script_is_saved_with_the_model(run, town, tmp_path):
    given = {**town.cases["pcamars"], "TIME": datetime.datetime(2019, 3, 30, 8), "FOLDS": "none"}
    run("pcamars", **given, MODEL=tmp_path / "model.json")
    settings = json.loads((tmp_path / "model.json").read_bytes())["made"]["settings"]
    assert (settings["TIME"], settings["CELL_SIZE"]) == ("2019-03-30 08:00:00", 100)


def test_an_uncertainty_that_is_asked_for_beside_points_is_written(run, town, tmp_path):
    given = {"MODEL": town.blend, "SOURCES": town.cases["predict"]["SOURCES"], "POINTS": town.homes}
    outputs = {"OUTPUT_POINTS": tmp_path / "homes.csv", "UNCERTAINTY": tmp_path / "half.tif"}
    assert np.nanmin(read_raster(run("predict", **given, **outputs)["UNCERTAINTY"])[0]) > 0


def test_long_ids_beside_a_null_stay_apart_in_a_filtered_layer(run, town, tmp_path):
    path = str(tmp_path / "ids.gpkg")
    query = f"SELECT geom, NULLIF({2**60} + fid, {2**60 + 1}) AS id FROM homes"
    gdal.VectorTranslate(path, town.homes, SQLStatement=query).Close()
    rows = VectorInput(QgsVectorLayer(f"{path}|subset=fid > 0")).read(["id"], Progress())
    assert rows.texts("id").tolist() == ["", *(str(2**60 + n) for n in range(2, 13))]
