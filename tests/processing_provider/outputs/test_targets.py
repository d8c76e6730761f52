"""No run destroys anything that the user did not name as that output."""

import os
import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import numpy as np
import planted_day as planted
import pytest
from desktop import wait_until
from gis import SOUTH, UTM, WEST, extent, read_table, write_raster, write_vector
from osgeo import gdal, ogr
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from airshed.algorithms.errors import AirshedError
from airshed.processing_provider.failures import free_callers
from airshed.processing_provider.inputs.stored import on_server
from airshed.processing_provider.outputs.loaded import close_leftovers
from airshed.processing_provider.outputs.targets import refuse_input_on_server

XY = np.random.default_rng(1).uniform(100, 900, (30, 2)) + [WEST, SOUTH]
GRID = {"EXTENT": extent(WEST, SOUTH, WEST + 1000, SOUTH + 1000), "CELL_SIZE": 100}


@pytest.fixture
def here(tmp_path, monkeypatch, qgis_app):
    """The working folder, with a map and homes.gpkg in it."""
    monkeypatch.chdir(tmp_path)
    write_raster(tmp_path / "map.tif", np.full((10, 10), 30.0), WEST, SOUTH + 1000, 100)
    write_vector(tmp_path / "homes.gpkg", XY, person=[f"p{n}" for n in range(len(XY))])
    yield tmp_path
    # Closing a raster saves its statistics by its relative path, so none may outlive the folder.
    QgsProject.instance().clear()
    free_callers()
    close_leftovers()


@pytest.fixture
def expose(run, here):
    def exposed(**parameters):
        return run("exposure", **{"INPUT": "map.tif", "POINTS": "homes.gpkg", **parameters})

    return exposed


def holding(path, *tables, **options):
    for table in tables:
        mode = "update" if Path(path).exists() else None
        gdal.VectorTranslate(
            path, "homes.gpkg", layerName=table, accessMode=mode, **options
        ).Close()
    return path


def counts(path):
    with ogr.Open(str(path)) as dataset:
        return {layer.GetName(): layer.GetFeatureCount() for layer in dataset}


def contents(folder):
    """Without the statistics that QGIS leaves beside any raster that it opens, or in a VRT."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if path.suffix not in (".xml", ".vrt")}


def assert_refused(folder, cause, tool, *arguments, **parameters):
    before = contents(folder)
    with pytest.raises(QgsProcessingException, match=cause):
        tool(*arguments, **parameters)
    assert contents(folder) == before


@pytest.mark.parametrize("output", ["city", "city.gpkg", "./sub/../city.gpkg", "link/city.gpkg"])
@pytest.mark.parametrize("points", ["homes.gpkg", "city.gpkg|layername=addresses"])
def test_a_geopackage_keeps_its_other_tables(expose, here, output, points):
    holding("city.gpkg", "addresses", "roads")
    (here / "sub").mkdir()
    (here / "link").symlink_to(here)
    for _ in range(2):
        result = expose(POINTS=points, OUTPUT=output)["OUTPUT"]
        assert counts("city.gpkg") == {"addresses": 30, "roads": 30, "city": 30}
    assert {f["exposure"] for f in QgsVectorLayer(result).getFeatures()} == {30}


@pytest.mark.parametrize("name", ["city.sqlite", "city.gdb", "CITY.GPKG"])
def test_other_databases_keep_theirs(expose, name):
    options = {"datasetCreationOptions": ["SPATIALITE=YES"]} if "sqlite" in name else {}
    holding(name, "addresses", "roads", **options)
    for _ in range(2):
        result = expose(POINTS=f"{name}|layername=addresses", OUTPUT=name)["OUTPUT"]
        assert counts(name) == {"addresses": 30, "roads": 30, Path(name).stem: 30}
    layer = QgsVectorLayer(result)
    assert {f["exposure"] for f in layer.getFeatures()} == {30} and layer.crs().authid() == UTM


def test_a_geopackage_keeps_a_raster_and_a_saved_project(expose):
    gdal.Translate("terrain.gpkg", "map.tif", outputType=gdal.GDT_Float32).Close()
    assert_refused(Path(), "terrain", expose, OUTPUT="terrain.gpkg")
    expose(OUTPUT="terrain.gpkg|layername=exposure")
    assert gdal.Open("terrain.gpkg").ReadAsArray().mean() == 30
    expose(OUTPUT="work.gpkg")
    assert QgsProject().write("geopackage:work.gpkg?projectName=mine")
    expose(OUTPUT="work.gpkg")
    assert QgsProject().read("geopackage:work.gpkg?projectName=mine")


@pytest.mark.parametrize("name", ["book.xlsx", "book.ods"])
def test_a_workbook_with_other_sheets_is_refused(expose, here, name):
    holding(name, "people", "budget")
    for output in (name, f"{name}|layername=new", f"ogr:dbname='{name}' table=\"people\""):
        assert_refused(here, "budget", expose, OUTPUT=output)


@pytest.mark.parametrize(
    "output",
    ["homes", "HOMES/../homes.gpkg", "link.gpkg|layername=HOMES", "hard.gpkg|layername=homes"],
)
def test_an_input_is_known_by_any_of_its_names(expose, here, output):
    (here / "HOMES").mkdir()
    (here / "link.gpkg").symlink_to("homes.gpkg")
    os.link("homes.gpkg", "hard.gpkg")
    assert_refused(here, "also an input", expose, OUTPUT=output)


@pytest.mark.parametrize("provider", ["ogr", "spatialite"])
def test_a_spatialite_input_is_refused(expose, here, provider):
    path = holding(str(here / "a.sqlite"), "homes", datasetCreationOptions=["SPATIALITE=YES"])
    uri = f"dbname='{path}' table=\"homes\" (geometry)"
    layer = QgsVectorLayer(uri, "homes", "spatialite")
    assert_refused(here, "also an input", expose, POINTS=layer, OUTPUT=f"{provider}:{uri}")
    assert_refused(here, "also an input", expose, POINTS=path, OUTPUT=f"{provider}:{uri}")


def test_what_lies_under_an_input_is_refused(expose, run, here):
    gdal.BuildVRT("inner.vrt", ["map.tif"]).Close()
    gdal.BuildVRT("outer.vrt", ["inner.vrt"]).Close()
    calculated = QgsRasterLayer(
        f"?crs={UTM}&extent={WEST},{SOUTH},{WEST + 1000},{SOUTH + 1000}&width=10&height=10"
        f'&formula="m@1"&m:uri={here / "map.tif"}&m:provider=gdal',
        "calculated",
        "virtualraster",
    )
    for source in ("inner.vrt", "outer.vrt", calculated):
        parameters = {"INPUT": source, "RADIUS": 200, "OUTPUT": "map.tif"}
        assert_refused(here, "also an input", run, "focalelevation", **parameters)

    (here / "homes.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="homes"><SrcDataSource relativeToVRT="1">homes.gpkg'
        "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    homes = QgsProject.instance().addMapLayer(QgsVectorLayer(str(here / "homes.gpkg"), "h"))
    queries = [
        "?query=select * from h",
        f"?layer_ref={homes.id()}",
        f"?layer=ogr:{homes.source()}:t",
    ]
    for points in ("homes.vrt", *(QgsVectorLayer(query, "v", "virtual") for query in queries)):
        assert_refused(here, "also an input", expose, POINTS=points, OUTPUT="homes.gpkg")
    expose(POINTS="homes.vrt", OUTPUT="homes.gpkg|layername=new")
    assert counts("homes.gpkg") == {"homes": 30, "new": 30}


@pytest.mark.parametrize("output", ["roads.dbf", "roads.SHP", "notes.tab"])
def test_a_format_s_other_parts_replace_nothing(expose, here, output):
    holding("roads.shp", "roads")
    (here / "notes.dat").write_text("an agency's download")
    assert_refused(
        here, "would (also )?(replace|overwrite)", expose, POINTS="roads.shp", OUTPUT=output
    )


def test_a_user_s_style_stays_and_airshed_s_own_is_renewed(run, here):
    def density(output, radius):
        run("kerneldensity", INPUT="roads.shp", RADIUS=radius, OUTPUT=output, **GRID)
        return Path(output).with_suffix(".qml").read_bytes()

    QgsVectorLayer(holding("roads.shp", "roads")).saveNamedStyle(str(here / "roads.qml"))
    mine = (here / "roads.qml").read_bytes()
    assert density("roads.tif", 200) == mine
    assert density("new.tif", 200) != density("new.tif", 500)
    assert QgsRasterLayer(str(here / "new.tif")).renderer().type() == "singlebandpseudocolor"
    QgsRasterLayer(str(here / "new.tif")).saveNamedStyle(str(here / "new.qml"))
    mine = (here / "new.qml").read_bytes()
    assert density("new.tif", 200) == mine


@pytest.mark.parametrize("name", ["a.gpkg", "a.sqlite", "a.xlsx"])
def test_two_outputs_share_a_file(expose, name):
    for _ in range(2):
        results = expose(OUTPUT=name, PERSONS=f"{name}|layername=persons", PERSON_FIELD="person")
        with ogr.Open(name) as dataset:
            assert [len(dataset.GetLayerByName(table)) for table in ("a", "persons")] == [30, 30]
    assert QgsVectorLayer(results["OUTPUT"]).fields().names()[-1] == "flag"
    assert results["PERSONS"] == f"{name}|layername=persons"


@pytest.mark.parametrize(
    ("output", "persons"), [("a", "a.gpkg"), ("a.gpkg", "a.gpkg|layername=A"), ("a.csv", "A.CSV")]
)
def test_two_outputs_never_share_a_table(expose, here, output, persons):
    assert_refused(
        here, "also OUTPUT", expose, OUTPUT=output, PERSONS=persons, PERSON_FIELD="person"
    )


def test_a_folder_output_replaces_only_earlier_maps(run, here):
    surface = planted.fit(run, here / "surface.tif")
    slices = {"TIMES": "08:00", "FOLDER": "maps"}
    for _ in range(2):
        run("timeslices", INPUT=surface, **slices)
    assert_refused(here, "both", run, "timeslices", INPUT=surface, OUTPUT="maps/0800.tif", **slices)
    shutil.copy(surface, "maps/0800.tif")
    assert_refused(here, "also an input", run, "timeslices", INPUT="maps/0800.tif", **slices)
    shutil.copy("map.tif", "maps/0800.tif")
    assert_refused(here, "did not write", run, "timeslices", INPUT=surface, **slices)


def test_a_folder_or_a_read_only_file_is_not_replaced(expose, here):
    (here / "folder.csv").mkdir()
    (here / "folder.csv" / "mine").write_text("mine")
    assert_refused(here, "is a folder", expose, OUTPUT="folder.csv")
    (here / "final.csv").write_text("mine")
    (here / "final.csv").chmod(0o444)
    assert_refused(here, "read-only", expose, OUTPUT="final.csv")


def test_old_indexes_and_types_go_with_the_old_file(expose, here):
    write_vector(here / "few.gpkg", XY[:20] + 5000, person=["p"] * 20)
    expose(POINTS="few.gpkg", OUTPUT="out.shp")
    with ogr.Open("out.shp", 1) as dataset:
        dataset.ExecuteSQL("CREATE SPATIAL INDEX ON out")
    expose(OUTPUT="out.shp")
    with ogr.Open("out.shp") as dataset:
        dataset.GetLayer().SetSpatialFilterRect(WEST, SOUTH, WEST + 500, SOUTH + 1000)
        assert len(list(dataset.GetLayer())) == (XY[:, 0] < WEST + 500).sum()
    (here / "out.csv").write_text("a,b\n1,2\n")
    (here / "out.csvt").write_text("Integer,Integer")
    assert read_table(expose(OUTPUT="out.csv")["OUTPUT"])["person"][0] == "p0"


def test_a_geopackage_that_another_program_has_edited_stays_sound(expose):
    expose(OUTPUT="out.gpkg")
    with closing(sqlite3.connect("out.gpkg", isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("DELETE FROM out WHERE fid > 5")
        expose(OUTPUT="out.gpkg")
    with closing(sqlite3.connect("out.gpkg")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM out").fetchone() == (30,)


@pytest.mark.parametrize("room", [0, 100_000, 400_000])
def test_a_disk_that_fills_leaves_the_old_table_and_the_other_outputs(expose, here, room):
    many = np.random.default_rng(2).uniform(0, 1000, (6000, 2)) + [WEST, SOUTH]
    write_vector(here / "many.gpkg", many, person=[f"p{n}" for n in range(len(many))])
    gdal.VectorTranslate("city.gpkg", "many.gpkg", layerName="other").Close()
    with ogr.Open("city.gpkg", 1) as dataset:
        dataset.ExecuteSQL("CREATE TABLE ballast AS SELECT zeroblob(2000000) AS content")
    outputs = {"OUTPUT": "city.gpkg|layername=out", "PERSONS": "p.csv", "PERSON_FIELD": "person"}
    expose(**outputs)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("city.gpkg") + room, limits[1]))
    try:
        with pytest.raises(QgsProcessingException, match=r"city\.gpkg: the disk is full"):
            expose(POINTS="many.gpkg", **outputs)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (counts("city.gpkg")["out"], len(read_table("p.csv"))) == (30, 30)
    expose(POINTS="many.gpkg", **outputs)
    assert counts("city.gpkg")["out"] == 6000


def test_runs_that_write_to_one_geopackage_take_turns(expose):
    """Started on the main thread and run on workers, as the dialogs do."""
    tool = QgsApplication.processingRegistry().algorithmById("airshed:exposure")
    runs, ended = [], []
    for number in range(8):
        parameters = {"INPUT": "map.tif", "POINTS": "homes.gpkg"}
        parameters["OUTPUT"] = f"all.gpkg|layername=t{number}"
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        task = QgsProcessingAlgRunnerTask(tool, parameters, context, feedback)
        task.executed.connect(lambda succeeded, _: ended.append(succeeded))
        runs.append((task, context, feedback))
    for task, _, _ in runs:
        QgsApplication.taskManager().addTask(task)
    wait_until(lambda: len(ended) == len(runs))
    assert all(ended), [feedback.textLog() for _, _, feedback in runs]
    assert counts("all.gpkg") == {f"t{n}": 30 for n in range(8)}


def test_a_folder_that_cannot_be_written_gets_a_message_before_the_work(run, here, monkeypatch):
    attempts, mkdir = [], os.mkdir

    def refuse(path, *arguments, **options):
        if Path(path).parent != here:
            return mkdir(path, *arguments, **options)
        attempts.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    # The work would fail on this START, so the message shows which came first.
    parameters = {"INPUT": "map.tif", "POINTS": "homes.gpkg", "START": "never", "OUTPUT": "a.csv"}
    assert_refused(here, "Cannot write a.csv: Access is denied", run, "exposure", **parameters)
    assert len(attempts) == 1


def test_outputs_are_written_in_a_folder_that_is_as_open_as_their_own(expose, here, monkeypatch):
    """On Windows a file keeps the rights of the folder in which it was made."""
    modes, replace = [], os.replace

    def noting(source, target):
        modes.append(stat.S_IMODE(Path(source).parent.stat().st_mode))
        replace(source, target)

    (here / "results").mkdir()
    monkeypatch.setattr(os, "replace", noting)
    expose(OUTPUT="results/a.csv")
    assert set(modes) == {stat.S_IMODE((here / "results").stat().st_mode)}


def test_the_sample_city_keeps_tables_that_were_added_to_it(run, expose):
    run("samplecity", OUTPUT="city")
    expose(OUTPUT="city/city.gpkg")
    before = counts("city/city.gpkg")
    run("samplecity", OUTPUT="city")
    assert counts("city/city.gpkg") == before and before["city"] == 30


def test_an_input_table_on_a_server_is_refused(qgis_app):
    """By its address alone: nothing connects."""
    address = 'dbname=\'city\' host=example.invalid table="air"."{}" (geom)'
    inputs = [on_server("postgres", "key='id' srid=25830 " + address.format("homes"))]
    refuse_input_on_server("OUTPUT", "postgres://" + address.format("exposure"), inputs)
    for prefix in ("postgres://", "postgis:"):
        with pytest.raises(AirshedError, match="also an input"):
            refuse_input_on_server("OUTPUT", prefix + address.format("homes"), inputs)


def test_only_geotiff_is_offered_to_qgis_3_and_4(qgis_app):
    provider = QgsApplication.processingRegistry().providerById("airshed")
    offered = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert offered == [("GTiff", name) for name in provider.supportedOutputRasterLayerExtensions()]
