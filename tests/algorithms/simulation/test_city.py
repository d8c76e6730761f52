import numpy as np
import pandas as pd
import pytest
from osgeo import ogr
from qgis.core import QgsProcessingException, QgsProject
from shapely import Point, Polygon

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.grid.features import read_features
from airshed.algorithms.grid.raster import Raster
from airshed.algorithms.progress import Progress
from airshed.algorithms.simulation.city import simulate
from airshed.algorithms.simulation.monitoring import EPISODE, MISSES_WINTER
from airshed.algorithms.simulation.write import write_city


@pytest.fixture(scope="module")
def city():
    return simulate()


@pytest.fixture(scope="module")
def folder(city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("città 1")
    write_city(city, folder)
    return folder


def test_a_seed_gives_one_city(city):
    np.testing.assert_array_equal(simulate().record.values, city.record.values)
    assert not np.allclose(simulate(2).stations.xy, city.stations.xy)


@pytest.mark.parametrize("seed", [0, 3, 12345])
def test_any_seed_gives_a_sound_city(seed):
    city = simulate(seed)
    layout = city.layout
    boundary = Polygon(layout.boundary)
    outlines = [layout.water, *layout.parks, *layout.districts.values()]
    outlines += [block.outline for block in layout.blocks]
    assert all(Polygon(outline).is_valid for outline in outlines)
    assert len(layout.districts) == 15
    assert sum(Polygon(d).area for d in layout.districts.values()) == pytest.approx(boundary.area)
    places = [*city.stations.xy, *city.addresses, *(stay.xy for stay in city.diaries)]
    assert all(boundary.contains(Point(xy)) for xy in places)
    means = np.nanmean(city.record.values, axis=0)
    assert 3 < means.min() < means.max() / 2.5 < 35


def test_stations_measure_the_true_field(city, folder):
    table = pd.read_csv(folder / "measurements.csv")
    assert list(table) == ["station", "time", "value", "pollutant", "unit"]
    assert 0.93 < len(table) / (40 * 8760) < 0.99
    measured = table.groupby(["station", table.time.str[11:13]]).value.mean().unstack()
    ratio = measured / city.truth.hourly_means(city.stations.xy)
    np.testing.assert_allclose(ratio.drop(MISSES_WINTER), 1, atol=0.07)
    assert ratio.loc[MISSES_WINTER].mean() < 0.97
    assert table[table.station == MISSES_WINTER].time.min() >= "2023-03"


def test_the_true_field_is_periodic_and_of_no_low_rank(city):
    np.testing.assert_allclose(*city.truth.at(city.addresses, [0, 24]).T, rtol=1e-5)
    minutes = city.truth.at(city.addresses, (np.arange(1440) + 0.5) / 60)
    curves = city.truth.hourly_means(city.addresses)
    np.testing.assert_allclose(curves, minutes.reshape(-1, 24, 60).mean(axis=2), rtol=1e-4)
    strengths = np.linalg.svd(curves - curves.mean(axis=0), compute_uv=False)
    assert strengths[5] > 0.01 * strengths[0]


def test_the_raster_holds_the_true_field(city, folder):
    raster = Raster.open(folder / "true_no2.tif")
    centres = raster.grid.centres()[::997]
    assert raster.bands[8].description == "08:00"
    expected = city.truth.at(centres, range(24))
    np.testing.assert_allclose(raster.at_points(centres, raster.crs), expected, rtol=1e-5)


def test_layers_are_labelled_simulated(folder):
    with ogr.ExceptionMgr():
        package = ogr.Open(str(folder / "city.gpkg"))
        labels = [layer.GetMetadataItem("DESCRIPTION") for layer in package]
    assert len(labels) == 14
    assert all("Simulated" in label for label in labels)


def test_each_diary_fills_a_day_and_one_crosses_midnight(folder):
    diaries = read_features(folder / "city.gpkg", "diaries").table
    start, end = (pd.to_timedelta(diaries[field] + ":00") for field in ("start", "end"))
    day = pd.Timedelta(days=1)
    assert (end < start).any()
    assert ((end - start + (end < start) * day).groupby(diaries.person).sum() == day).all()


def test_the_cohorts_pregnancies_lie_in_the_record_and_some_have_a_move(folder):
    rows = read_features(folder / "city.gpkg", "cohort").table
    assert rows["lmp"].min() >= "2023-01-01" and rows["birth"].max() <= "2023-12-31"
    assert rows["end"].isna().sum() == rows["person"].nunique() == 300
    left = rows.dropna()
    assert 60 < len(left) < 120
    assert ((left["lmp"] < left["end"]) & (left["end"] < left["birth"])).all()
    assert left["end"].tolist() == rows.loc[left.index + 1, "start"].tolist()


def test_the_episode_is_the_years_worst_five_days(city):
    hourly = pd.Series(np.nanmean(city.record.values, axis=1), city.record.times)
    five_days = hourly.resample("D").mean().rolling(5).mean().shift(-4)
    assert five_days.idxmax() == EPISODE[0] and five_days.max() > 2.2 * hourly.mean()


def test_real_data_is_never_replaced(city, folder, tmp_path):
    (tmp_path / "measurements.csv").write_text("mine")
    with pytest.raises(AirshedError, match="measurements.csv"):
        write_city(city, tmp_path)
    assert (tmp_path / "measurements.csv").read_text() == "mine"
    write_city(city, folder)


def test_cancel_leaves_nothing(city, tmp_path):
    with pytest.raises(Cancelled):
        simulate(1, Progress(is_cancelled=lambda: True))
    with pytest.raises(Cancelled):
        write_city(city, tmp_path, Progress(is_cancelled=lambda: True))
    assert not list(tmp_path.iterdir())


def test_the_tool_s_project_opens_after_a_move(run, tmp_path):
    results = run("samplecity", SEED=2, OUTPUT=tmp_path / "here")
    assert results["PROJECT"] == str(tmp_path / "here" / "city.qgz")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    project = QgsProject()
    assert project.read(str(moved / "city.qgz"))
    layers = project.mapLayers().values()
    assert len(layers) == 18
    assert all(layer.isValid() and layer.source().startswith(str(moved)) for layer in layers)
    stations = read_features(moved / "city.gpkg", "stations").points()
    np.testing.assert_allclose(stations, simulate(2).stations.xy)


def test_the_tool_keeps_a_user_s_files(run, tmp_path):
    (tmp_path / "dem.tif").write_text("mine")
    with pytest.raises(QgsProcessingException, match="dem.tif"):
        run("samplecity", OUTPUT=tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_town_without_works_still_gets_its_stations():
    assert len(simulate(103).stations.ids) == 40
