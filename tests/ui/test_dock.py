"""The real dock on a real canvas, with what it draws checked against a planted model."""

import shutil
import subprocess
import sys
import threading
from types import ModuleType

import gis
import numpy as np
import planted_day as planted
import pytest
import windows
from desktop import wait_until
from docked import animate, assert_draws, choose, utc
from osgeo import gdal
from PIL import Image
from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsMapRendererParallelJob,
    QgsPointXY,
    QgsRasterLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QPoint, Qt, QTime
from qgis.PyQt.QtTest import QTest

from airshed.algorithms.grid.crs import transform
from airshed.ui import views

PLACES = np.array([planted.cell_centre(*cell) for cell in [(2, 2), (30, 9), (70, 60), (117, 30)]])
MINUTES = np.arange(1440) / 60
KEY = Qt.Key


@pytest.fixture(scope="module")
def fitted(run, tmp_path_factory):
    return planted.fit(run, tmp_path_factory.mktemp("fit") / "día & <noche>.tif")


@pytest.fixture
def surface(fitted, tmp_path):
    (tmp_path / "study").mkdir()
    return tmp_path / "study" / shutil.copy(fitted, tmp_path / "study")


@pytest.fixture
def dock(desktop, surface):
    desktop.add(surface)
    return desktop.open_dock()


def assert_shows(desktop, layer, expected, tolerance=2e-3):
    assert_draws(desktop, layer, PLACES, expected, tolerance)


def test_the_map_is_the_model_at_any_minute_on_one_scale(desktop, dock, surface):
    layer, files = dock.live.layer, sorted(surface.parent.rglob("*"))
    assert planted.unfloored(PLACES[0], [19.62]) < -5
    scales = set()
    for minute in (0, 517, 1177, 1439):
        dock.clock.slider.setValue(minute)
        assert_shows(desktop, layer, planted.value(PLACES, [minute / 60]))
        scales.add((layer.renderer().classificationMin(), layer.renderer().classificationMax()))
    assert len(scales) == 1
    assert layer.name() == dock.legend.title == "NO2 (µg/m³) at 23:59, usual day"
    assert desktop.drawn([planted.HOLE]).tolist() == [[255, 255, 255]]
    assert sorted(surface.parent.rglob("*")) == files


@pytest.mark.parametrize("view", [views.TIME, views.DIFFERENCE])
def test_each_minute_has_statistics_so_that_layer_properties_open_at_once(dock, view):
    choose(dock, view)
    with gdal.Open(dock.live.layer.source()) as dataset:
        stored = dataset.GetRasterBand(1178).GetStatistics(False, False)
        values = dataset.GetRasterBand(1178).ReadAsArray()
    expected = np.nanmin(values), np.nanmax(values), np.nanmean(values), np.nanstd(values)
    assert stored == pytest.approx(expected, abs=1e-3)


def test_mean_peak_and_difference(desktop, dock):
    curves = planted.value(PLACES, MINUTES)
    assert curves[0].mean() > planted.unfloored(PLACES[0], MINUTES).mean() + 1
    choose(dock, views.MEAN)
    assert_shows(desktop, dock.live.layer, curves.mean(axis=1), 0.005)
    choose(dock, views.PEAK)
    assert_shows(desktop, dock.live.layer, curves[:, ::15].argmax(axis=1) / 4)
    choose(dock, views.DIFFERENCE)
    dock.clock.time_box.setTime(QTime(19, 37))
    assert_shows(desktop, dock.live.layer, curves[:, 1177] - curves.mean(axis=1), 0.005)
    assert desktop.drawn([planted.HOLE]).tolist() == [[255, 255, 255]]
    assert "19:37" in dock.live.layer.name()
    assert desktop.project.count() == 2


def test_a_cancelled_mean_leaves_the_time_of_day(desktop, dock):
    choose(dock, views.MEAN, wait=False)
    dock.jobs.dismiss.click()
    wait_until(lambda: not dock.jobs.running)
    assert dock.chooser.box.currentText() == views.TIME.label
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [8]))


def test_keys_buttons_and_clicks_choose_the_time(dock):
    clock = dock.clock
    presses = [
        (KEY.Key_Right, 495),
        (KEY.Key_Up, 496),
        (KEY.Key_PageDown, 436),
        (KEY.Key_Home, 0),
        (KEY.Key_Left, 1425),
        (KEY.Key_End, 1439),
    ]
    for key, minute in presses:
        QTest.keyClick(clock.slider, key)
        assert clock.position == minute
    clock.forward.click()
    assert clock.time_box.text() == "00:14"
    clock.time_box.setSelectedSection(clock.time_box.Section.HourSection)
    QTest.keyClicks(clock.time_box, "17:42")
    QTest.keyClick(clock.time_box, KEY.Key_Enter)
    assert clock.position == 17 * 60 + 42
    QTest.mouseClick(clock.slider, Qt.MouseButton.LeftButton)
    assert clock.position == pytest.approx(720, abs=15)
    plot = dock.places.plot
    quarter = QPoint(round(plot.frame.left() + plot.frame.width() / 4), 20)
    QTest.mouseClick(plot, Qt.MouseButton.LeftButton, pos=quarter)
    assert clock.position == plot.time == pytest.approx(360, abs=10)


def test_play_goes_round_midnight_and_ends_on_the_right_frame(desktop, dock):
    dock.clock.set_position(1430)
    QTest.keyClick(dock.clock.slider, KEY.Key_Space)
    frames = desktop.frames
    wait_until(lambda: desktop.frames > frames + 3 and dock.clock.position < 1430)
    dock.clock.play_button.click()
    assert not dock.clock.is_playing
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [dock.clock.position / 60]))


def test_the_day_plays_at_the_chosen_speed(dock):
    dock.clock.speed.menu().actions()[0].trigger()
    for _ in range(64):
        dock.clock.play_on(1 / 32)
    assert dock.clock.position == 480 + 30


def test_a_drag_lets_the_frame_in_hand_finish_and_then_draws_the_last(desktop, dock):
    asked, during = [], []
    dock.live.layer.repaintRequested.connect(lambda: asked.append(dock.clock.position))

    def drag():
        if desktop.canvas.isDrawing() and not during:
            for minute in range(8, 1200, 8):
                dock.clock.slider.setValue(minute)
            during.append(list(asked))

    # The frame cannot end before this returns: its end is an event on the same thread.
    desktop.canvas.renderStarting.connect(drag)
    dock.clock.slider.setValue(0)
    wait_until(lambda: len(asked) > 1)
    assert (during, asked) == ([[0]], [0, 1192])
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [1192 / 60]))


def test_clicks_plot_places_and_a_station_s_measured_hours(desktop, dock):
    desktop.click(PLACES[0])
    desktop.click(planted.STATIONS[4] + 45)
    desktop.click(planted.HOLE)
    assert "no value" in dock.jobs.label.text()
    average, place, station = dock.places.plot.curves
    np.testing.assert_allclose(place.values, planted.value(PLACES[0], MINUTES)[0], atol=2e-3)
    assert (place.measured, place.interval, place.extrapolated) == (None, None, True)
    np.testing.assert_allclose(station.measured, planted.measured()[4])
    expected = planted.value(planted.STATIONS[4], [8]).item()
    assert dock.places.key.readings()[2] == ("Station 004", f"{expected:.1f} µg/m³", "")
    assert average.values.mean() == pytest.approx(32, abs=1)

    key = dock.places.key
    cross = QPoint(key.width() - 4, round(1.9 * key.fontMetrics().height()))
    QTest.mouseClick(key, Qt.MouseButton.LeftButton, pos=cross)
    assert [curve.name for curve in dock.places.plot.curves[1:]] == ["Station 004"]
    for column in range(5, 100, 10):
        desktop.click(planted.cell_centre(column, 5))
    assert len({curve.colour for curve in dock.places.plot.curves[1:]}) == 6
    dock.close()
    assert desktop.canvas.mapTool() is desktop.pan


def test_a_click_on_a_map_in_another_crs(desktop, surface):
    desktop.add(surface, "EPSG:4326")
    dock = desktop.open_dock()
    desktop.click(transform(PLACES[2:3], gis.UTM, "EPSG:4326")[0])
    expected = planted.value(PLACES[2], MINUTES)[0]
    np.testing.assert_allclose(dock.places.plot.curves[1].values, expected, atol=2e-3)


def test_the_band_is_the_interval_that_predict_gives(run, desktop, tmp_path):
    model = tmp_path / "model.json"
    desktop.add(planted.fit(run, tmp_path / "blend.tif", "blendfit", MODEL=model))
    dock = desktop.open_dock()
    desktop.click(PLACES[2])
    rasters = sorted(next(tmp_path.glob("inputs*")).glob("*.tif"))
    points = gis.write_vector(tmp_path / "points.gpkg", PLACES[2:3])
    run(
        "predict", MODEL=model, PREDICTORS=rasters, POINTS=points, OUTPUT_POINTS=tmp_path / "p.gpkg"
    )
    predicted = gis.read_table(tmp_path / "p.gpkg")
    lower, upper = dock.places.plot.curves[1].interval[:, 480:540].mean(axis=1)
    assert lower < upper
    assert (lower, upper) == pytest.approx(
        (predicted.lower_h08[0], predicted.upper_h08[0]), rel=0.01
    )
    assert "90%" in dock.places.key.notes()[0]


def test_it_takes_up_a_new_surface_and_goes_back(run, desktop, dock, tmp_path):
    dock.clock.set_position(1000)
    desktop.click(PLACES[2])
    desktop.add(planted.fit(run, tmp_path / "higher.tif", level=7.0))
    assert dock.surfaces.currentText() == "higher"
    curve = dock.places.plot.curves[1]
    np.testing.assert_allclose(curve.values, planted.value(PLACES[2], MINUTES, 7)[0], atol=2e-3)
    dock.places.clear_button.click()
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [1000 / 60], 7))
    desktop.project.removeMapLayer(dock.surfaces.layer)
    desktop.settle()
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [1000 / 60]))


@pytest.mark.parametrize("while_drawing", [False, True])
def test_a_surface_fitted_again_to_the_same_file(
    run, desktop, dock, surface, monkeypatch, while_drawing
):
    windows.apply_rule(monkeypatch)
    desktop.click(spot := planted.cell_centre(50, 9))
    choose(dock, views.DIFFERENCE)
    choose(dock, views.MEAN)
    if while_drawing:
        choose(dock, views.TIME)
        desktop.settle()
        job = QgsMapRendererParallelJob(desktop.canvas.mapSettings())
        job.start()  # it holds the files until its end is noticed
    planted.fit(run, surface, level=20.0)
    desktop.settle()
    _, place = dock.places.plot.curves
    np.testing.assert_allclose(place.values, planted.value(spot, MINUTES, 20)[0], atol=2e-3)
    if while_drawing:
        assert_shows(desktop, dock.live.layer, planted.value(PLACES, [8], 20))
        choose(dock, views.MEAN)
    wait_until(lambda: not dock.jobs.running)
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, MINUTES, 20).mean(axis=1))
    choose(dock, views.TIME)
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [8], 20))


def test_a_folder_that_cannot_be_written_to(desktop, surface):
    surface.with_name(surface.name + ".live").write_text("in the way")
    desktop.add(surface)
    assert_shows(desktop, desktop.open_dock().live.layer, planted.value(PLACES, [8]))


def test_a_damaged_surface_gets_a_message(desktop, surface):
    surface.write_bytes(surface.read_bytes().replace(b"components", b"damagedkey"))
    desktop.add(surface)
    dock = desktop.open_dock()
    assert "damaged" in dock.jobs.label.text()
    dock.clock.forward.click()
    assert dock.live.layer is None


def test_it_and_the_temporal_controller_follow_each_other(desktop, dock):
    controller, layer = desktop.controller, dock.live.layer
    animate(controller, "2019-04-10T00:00", 60, days=3)
    assert dock.clock.position == 480
    assert desktop.canvas.temporalRange().begin() == utc("2019-04-10T08:00")
    controller.setCurrentFrameNumber(24 + 17)
    assert dock.clock.position == 17 * 60
    assert_shows(desktop, layer, planted.value(PLACES, [17]))
    for minute in (5 * 60 + 37, 5 * 60 + 1):
        dock.clock.set_position(minute)
        assert (controller.currentFrameNumber(), dock.clock.position) == (24 + 5, minute)
        assert_shows(desktop, layer, planted.value(PLACES, [minute / 60]))
    frame = controller.dateTimeRangeForFrameNumber(24 + 4)
    assert layer.temporalProperties().bandForTemporalRange(layer, frame) == 4 * 60 + 1
    # An exported animation asks the layer, not the dock.
    frame = controller.dateTimeRangeForFrameNumber(24 + 20)
    assert layer.temporalProperties().bandForTemporalRange(layer, frame) == 20 * 60 + 1
    controller.setNavigationMode(Qgis.TemporalNavigationMode.Disabled)
    assert_shows(desktop, layer, planted.value(PLACES, [301 / 60]))


def test_time_slices_play_in_the_controller_without_the_dock(run, desktop, surface, tmp_path):
    run("timeslices", INPUT=surface, OUTPUT=tmp_path / "slices.tif")
    layer = desktop.add(tmp_path / "slices.tif")
    animate(desktop.controller, "2000-01-01T00:00", 15)
    for frame in (34, 78):
        desktop.controller.setCurrentFrameNumber(frame)
        times = layer.temporalProperties()
        assert times.bandForTemporalRange(layer, desktop.canvas.temporalRange()) == frame + 1
        values = planted.value(PLACES, [frame / 4])[:, 0]
        colours = [layer.renderer().shader().shade(value)[1:4] for value in values]
        np.testing.assert_allclose(desktop.drawn(PLACES), colours, atol=2)


def test_a_fixed_range_sets_the_time_and_the_dock_can_still_move(desktop, dock):
    desktop.controller.setNavigationMode(Qgis.TemporalNavigationMode.FixedRange)
    for end in ("17:00", "19:00"):
        extents = QgsDateTimeRange(utc("2019-04-10T17:00"), utc(f"2019-04-10T{end}"))
        desktop.controller.setTemporalExtents(extents)
        dock.clock.set_position(200)
        assert_shows(desktop, dock.live.layer, planted.value(PLACES, [200 / 60]))
    extents = QgsDateTimeRange(utc("2019-04-10T11:00"), utc("2019-04-10T12:00"))
    desktop.controller.setTemporalExtents(extents)
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [11]))


def test_a_controller_whose_day_does_not_start_at_midnight(desktop, dock):
    animate(desktop.controller, "2019-04-10T12:00", 60)
    dock.clock.set_position(5 * 60 + 10)
    assert desktop.canvas.temporalRange().begin() == utc("2019-04-11T05:00")
    dock.clock.set_position(13 * 60)
    assert desktop.canvas.temporalRange().begin() == utc("2019-04-10T13:00")


@pytest.mark.parametrize("view", [views.TIME, views.DIFFERENCE])
@pytest.mark.parametrize("with_plugin", [True, False])
def test_a_moved_project_reopens_at_its_time(desktop, dock, surface, tmp_path, view, with_plugin):
    choose(dock, view)
    dock.clock.set_position(1177)
    dock.live.layer.renderer().setClassificationMax(77)
    assert desktop.project.write(str(surface.parent / "study.qgz"))
    desktop.plugin.unload()
    desktop.project.clear()
    moved = surface.parent.rename(tmp_path / "moved")
    if with_plugin:
        desktop.plugin.initGui()
    assert desktop.project.read(str(moved / "study.qgz"))
    desktop.settle()
    (layer,) = desktop.canvas.layers()
    curves = planted.value(PLACES, MINUTES)
    expected = curves[:, 1177] - (view is views.DIFFERENCE) * curves.mean(axis=1)
    assert_shows(desktop, layer, expected, 0.005)
    assert layer.renderer().classificationMax() == 77
    if with_plugin:
        dock = desktop.plugin.dock
        assert (dock.clock.position, dock.chooser.box.currentText()) == (1177, view.label)
        assert not desktop.project.isDirty()
        assert desktop.plugin.action.isChecked()
        assert desktop.canvas.mapTool() is dock.places.picker


def test_a_project_from_before_real_dates_keeps_its_style(desktop, dock, surface):
    dock.clock.set_position(1177)
    layer = dock.live.layer
    layer.renderer().setClassificationMax(77)
    for key in layer.customPropertyKeys():
        if key.startswith("airshed/"):
            layer.removeCustomProperty(key)
    desktop.project.write(str(surface.parent / "study.qgz"))
    desktop.project.clear()
    surface.with_name(f"{surface.name}.live").joinpath("extrapolated.vrt").unlink()
    desktop.project.read(str(surface.parent / "study.qgz"))
    desktop.settle()
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [1177 / 60]))
    assert dock.live.layer.renderer().classificationMax() == 77
    assert not dock.chooser.real.isEnabled()
    choose(dock, views.UNLIKE)
    assert dock.live.layer.dataProvider().sample(QgsPointXY(*PLACES[0]), 1) == (1, True)


def test_deleted_live_files_are_made_again(desktop, dock, surface):
    dock.clock.set_position(1177)
    desktop.project.write(str(surface.parent / "study.qgz"))
    desktop.project.clear()
    shutil.rmtree(f"{surface}.live")
    desktop.project.read(str(surface.parent / "study.qgz"))
    desktop.settle()
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [1177 / 60]))


def test_a_project_opened_in_an_open_dock_keeps_its_time(desktop, dock, surface):
    animate(desktop.controller, "2000-01-01T00:00", 15)
    dock.clock.set_position(1177)
    desktop.project.write(str(surface.parent / "study.qgz"))
    dock.clock.set_position(3)
    desktop.project.read(str(surface.parent / "study.qgz"))
    desktop.controller.setCurrentFrameNumber(1)  # as QGIS does when it restores the controller
    desktop.settle()
    assert (dock.clock.position, desktop.controller.currentFrameNumber()) == (1177, 78)
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [1177 / 60]))


def play(desktop, dock):
    desktop.click(PLACES[1])
    dock.clock.play()
    wait_until(desktop.canvas.isDrawing)


def test_removing_the_live_layer_while_it_plays(desktop, dock):
    play(desktop, dock)
    desktop.project.removeMapLayer(dock.live.layer)
    wait_until(lambda: not dock.clock.is_playing)
    dock.places.clear()
    dock.clock.set_position(600)
    assert dock.live.layer is None
    dock.jobs.label.linkActivated.emit("#")
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [10]))


@pytest.mark.parametrize("clear", [True, False])
def test_losing_the_surface_while_it_plays(desktop, dock, clear):
    play(desktop, dock)
    if clear:
        desktop.project.clear()
    else:
        desktop.project.removeMapLayer(dock.surfaces.layer)
    wait_until(dock.welcome.isVisible)
    assert not dock.clock.is_playing
    assert desktop.project.count() == 0
    assert desktop.canvas.mapTool() is desktop.pan


def test_unloading_while_it_plays_and_works(desktop, surface):
    items = len(desktop.canvas.scene().items())
    desktop.add(surface)
    dock = desktop.open_dock()
    play(desktop, dock)
    choose(dock, views.MEAN, wait=False)
    layer, minute = dock.live.layer, dock.clock.position
    desktop.plugin.unload()
    assert sip.isdeleted(dock)
    assert len(desktop.canvas.scene().items()) == items
    assert not desktop.toolbar.actions() + desktop.menu.actions()
    assert_shows(desktop, layer, planted.value(PLACES, [minute / 60]))
    desktop.add(surface)


def test_the_science_loads_in_the_background_and_a_missing_package_is_named(desktop, monkeypatch):
    threads = []

    def load(*_):
        threads.append(threading.current_thread())
        raise ModuleNotFoundError(name="pandas")

    monkeypatch.setattr("airshed.plugin.import_module", load)
    with monkeypatch.context() as missing:
        missing.setitem(sys.modules, "airshed.ui.dock", without_pandas := ModuleType("dock"))
        without_pandas.__getattr__ = load
        desktop.plugin.action.trigger()
        wait_until(desktop.messages.items)
    assert "pip install pandas" in desktop.messages.currentItem().text()
    assert threads[0] is not threading.main_thread()
    assert desktop.open_dock().welcome.isVisible()


def test_a_closed_dock_leaves_a_new_surface_alone(desktop, surface):
    dock = desktop.open_dock()
    assert dock.welcome.isVisible()
    desktop.plugin.action.trigger()
    desktop.add(surface)
    assert desktop.project.count() == 1
    desktop.open_dock()
    assert_shows(desktop, dock.live.layer, planted.value(PLACES, [8]))


def test_export(dock, tmp_path):
    dock.clock.set_position(1177)
    *stills, animation = dock.export.exports
    for name, export in zip(("now.tif", "day.tif", "p.png"), stills):
        dock.export.save(export, str(tmp_path / name))
        wait_until(lambda: not dock.jobs.running)
        assert f"Saved {name}" in dock.jobs.label.text()
    now = QgsRasterLayer(str(tmp_path / "now.tif"))
    values = [now.dataProvider().sample(QgsPointXY(*xy), 1)[0] for xy in PLACES]
    np.testing.assert_allclose(values, planted.value(PLACES, [1177 / 60])[:, 0], atol=2e-3)
    assert len(gis.read_raster(tmp_path / "day.tif")[0]) == 96
    assert Image.open(tmp_path / "p.png").format == "PNG"
    dock.export.save(animation, str(tmp_path / "day.mp4"))
    wait_until(lambda: not dock.jobs.running)
    assert "must end in .gif" in dock.jobs.label.text()


def test_one_click_plays_the_sample_city(desktop):
    dock = desktop.open_dock()
    dock.welcome.sample_button.click()
    wait_until(lambda: not dock.jobs.running, 120)
    desktop.settle()
    assert dock.dates.is_playing, dock.jobs.label.text()
    assert dock.dates.episodes.menu().actions()[0].text().startswith("2023-11-20 to 2023-11-24")
    assert all(layer.isValid() for layer in desktop.project.mapLayers().values())


def test_starting_the_plugin_imports_nothing_heavy(tmp_path):
    script = (
        "import sys, qgis.core; before = set(sys.modules); import airshed;"
        "app = qgis.core.QgsApplication([], False); plugin = airshed.classFactory(None);"
        "plugin.initProcessing(); print(*set(sys.modules) - before, flush=True);"
        "import os; os._exit(0)"
    )
    # With no profile, QGIS keeps its styles in the working folder.
    output = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    imported = set(output.split())
    assert "airshed.processing_provider.tools.timeslices" in imported
    assert not imported & {"numpy", "scipy", "pandas", "matplotlib"}
    assert not imported & {"airshed.ui.dock", "airshed.ui.sources"}
