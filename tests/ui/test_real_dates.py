"""The dock on real dates, checked against every hour of a simulated town."""

import shutil
import threading
from pathlib import Path

import gis
import numpy as np
import pandas as pd
import pytest
import windows
from dated_town import CELL, NORTH, SIDE, DatedTown, centres
from desktop import wait_until
from docked import animate, assert_draws, choose, utc
from osgeo import gdal
from PIL import Image
from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsMapRendererParallelJob,
    QgsRasterLayer,
    QgsTemporalUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QPoint, Qt
from qgis.PyQt.QtTest import QTest

from airshed.algorithms.grid.grid import Grid
from airshed.algorithms.grid.raster import Raster
from airshed.algorithms.maps.dated_surface import DatedSurface
from airshed.algorithms.maps.live_hours import Episode, MappedHours, ModelledHours
from airshed.algorithms.progress import Progress
from airshed.ui import views
from airshed.ui.record_bar import RecordBar
from airshed.ui.subject import Subject

PLACES = centres([3, 12, 25, 37], [2, 30, 17, 36])
WHITE = [[255, 255, 255]] * len(PLACES)
MODE, KEY = Qgis.TemporalNavigationMode, Qt.Key


@pytest.fixture(scope="module")
def town(run, tmp_path_factory):
    town = DatedTown(tmp_path_factory.mktemp("town"), run)
    town.hours = town.hours_at(PLACES)
    return town


@pytest.fixture
def surface(town, tmp_path):
    (tmp_path / "study").mkdir()
    return Path(shutil.copy(town.surface, tmp_path / "study" / "año.tif"))


@pytest.fixture
def dock(desktop, surface):
    desktop.add(surface)
    return desktop.open_dock()


@pytest.fixture(scope="module")
def episode(run, town, tmp_path_factory):
    """Four days, of which nobody measured the second."""
    path = tmp_path_factory.mktemp("episode") / "episode.tif"
    inputs = {**town.inputs, "FOLDS": "none", "UNCERTAINTY": path.with_name("widths.tif")}
    run("hourlymaps", **inputs, START="2024-03-04", END="2024-03-08", OUTPUT=path)
    return path


def go(dock, time):
    dock.dates.time_box.setDateTime(utc(time))


def at(town, time):
    return town.hours.loc[pd.Timestamp(time, tz="Europe/Madrid")].to_numpy()


def assert_shows(desktop, expected, tolerance=2e-3):
    assert_draws(desktop, desktop.plugin.dock.live.layer, PLACES, expected, tolerance)


def shown(dock, row=1):
    return float(dock.places.key.readings()[row][1].split()[0])


def test_it_opens_at_the_episode_and_switches_to_the_usual_day_and_back(desktop, dock, town):
    assert dock.dates.episodes.menu().actions()[0].text().startswith("2024-03-12 to 2024-03-13")
    assert dock.live.layer.name() == dock.legend.title == "NO2 (µg/m³), 2024-03-12 00:00"
    assert_shows(desktop, at(town, "2024-03-12 00:00"))
    dock.chooser.usual.click()
    assert dock.clock.isVisible()
    assert not dock.dates.isVisible()
    assert dock.live.layer.name() == "NO2 (µg/m³) at 08:00, usual day"
    dock.chooser.real.click()
    assert_shows(desktop, at(town, "2024-03-12 00:00"))
    assert desktop.project.count() == 2


@pytest.mark.parametrize("time", ["2024-02-29T08:00", "2024-03-31T01:00", "2024-03-31T03:00"])
def test_the_map_the_key_and_the_tools_agree(run, desktop, dock, town, surface, tmp_path, time):
    go(dock, time)
    end = pd.Timestamp(time, tz="Europe/Madrid") + pd.Timedelta(hours=1)
    window = {"start": [time] * 4, "end": [end.strftime("%Y-%m-%dT%H:%M")] * 4}
    points = gis.write_vector(tmp_path / "points.gpkg", PLACES, **window)
    table = tmp_path / "exposure.gpkg"
    fields = {"START_FIELD": "start", "END_FIELD": "end"}
    run("exposure", INPUT=dock.live.layer, POINTS=points, **fields, OUTPUT=table)
    exposed = gis.read_table(table)
    assert_shows(desktop, exposed.exposure, 0.02)

    maps = {"hourlymaps": {**town.inputs, "FOLDS": "none"}}
    maps["predict"] = {"MODEL": town.model, "PREDICTORS": [town.traffic]}
    for tool, inputs in maps.items():
        run(tool, **inputs, START=time, OUTPUT=tmp_path / f"{tool}.tif")
        cells = gis.read_raster(tmp_path / f"{tool}.tif")[0].reshape(SIDE, SIDE)
        assert_shows(desktop, cells[[3, 12, 25, 37], [2, 30, 17, 36]], 0.02)

    desktop.click(PLACES[1])
    assert shown(dock) == pytest.approx(exposed.exposure[1], abs=0.06)
    interval = dock.places.plot.curves[1].interval[:, dock.dates.position]
    assert interval == pytest.approx([exposed.lower[1], exposed.upper[1]], abs=0.02)


def test_keys_step_over_the_change_of_clock(desktop, dock, town):
    go(dock, "2024-03-31T01:00")
    presses = [
        (KEY.Key_Right, "2024-03-31 03:00"),
        (KEY.Key_Down, "2024-03-30 03:00"),
        (KEY.Key_PageUp, "2024-04-06 03:00"),
        (KEY.Key_End, "2024-04-09 23:00"),
        (KEY.Key_Right, "2024-02-20 00:00"),
    ]
    for key, time in presses:
        QTest.keyClick(dock.dates.bar, key)
        assert dock.dates.time_box.text().split() == time.split()
        assert_shows(desktop, at(town, time))


def test_the_hour_that_autumn_repeats_comes_twice(run, desktop, town, tmp_path):
    rows = pd.read_csv(town.inputs["MEASUREMENTS"])
    moved = pd.to_datetime(rows.time, utc=True) + pd.Timedelta(days=230)
    rows.assign(time=moved.dt.tz_convert("Europe/Madrid")).to_csv(tmp_path / "a.csv", index=False)
    inputs = {**town.inputs, "MEASUREMENTS": tmp_path / "a.csv", "FOLDS": "none"}
    run("blendfit", **inputs, OUTPUT=tmp_path / "autumn.tif")
    desktop.add(tmp_path / "autumn.tif")
    dock = desktop.open_dock()
    desktop.controller.setNavigationMode(MODE.Animated)
    desktop.click(town.xy[3])
    go(dock, "2024-10-27T02:00")
    own = rows.value[rows.station == town.measured.columns[3]].set_axis(
        moved[rows.station == town.measured.columns[3]]
    )
    for offset in ("+02:00", "+01:00"):
        assert dock.legend.title.endswith(f"2024-10-27 02:00 (UTC{offset})")
        assert shown(dock, 2) == pytest.approx(own[pd.Timestamp(f"2024-10-27 02:00{offset}")])
        dock.export.save(dock.export.exports[0], str(tmp_path / "hour.tif"))
        wait_until(lambda: not dock.jobs.running)
        cells = gis.read_raster(tmp_path / "hour.tif")[0].reshape(SIDE, SIDE)
        assert_shows(desktop, cells[[3, 12, 25, 37], [2, 30, 17, 36]])
        desktop.project.write(str(tmp_path / "study.qgz"))
        dock.dates.forward.click()
    desktop.project.read(str(tmp_path / "study.qgz"))
    desktop.settle()
    assert dock.legend.title.endswith("02:00 (UTC+01:00)")


@pytest.mark.parametrize("view", [views.HOUR, views.DAY])
@pytest.mark.parametrize("time", ["2024-03-05T12:00", "2023-12-31T12:00", "2025-01-01T12:00"])
def test_time_that_nobody_measured_is_blank(desktop, dock, view, time):
    choose(dock, view)
    desktop.click(PLACES[0])
    go(dock, time)
    assert dock.legend.title.endswith("not measured")
    assert [row[1] for row in dock.places.key.readings()] == ["no value"] * 3
    dock.grab()
    dock.places.clear()
    dock.places.set_picking(False)
    assert desktop.drawn(PLACES).tolist() == WHITE


def test_a_click_plots_real_days_beside_a_station(desktop, dock, town):
    desktop.click(town.xy[0] + 20)
    desktop.click(PLACES[1])
    _, station, place = dock.places.plot.curves
    np.testing.assert_allclose(station.measured, town.measured.iloc[:, 0], rtol=1e-6)
    np.testing.assert_allclose(place.values, town.hours[1], rtol=1e-5)
    nearest = np.hypot(*(town.xy - PLACES[1]).T).argmin()
    assert place.measured_by.startswith(f"Station {town.measured.columns[nearest]}, ")

    choose(dock, views.DAY)
    go(dock, "2024-03-31T00:00")  # 23 hours
    _, station, place = dock.places.plot.curves
    days = town.hours.resample("D").mean()
    np.testing.assert_allclose(place.values, days[1], rtol=1e-4)
    measured = town.measured.iloc[:, 0].resample("D").agg(["mean", "count"])
    np.testing.assert_allclose(
        station.measured, measured["mean"].where(measured["count"] >= 18), rtol=1e-5
    )
    assert np.nanmin([place.values - place.interval[0], place.interval[1] - place.values]) > 0
    assert dock.places.key.readings()[2] == ("measured", "no value", "")
    assert shown(dock, 3) == pytest.approx(days.loc["2024-03-31", 1], abs=0.06)
    dock.places.clear()
    dock.places.set_picking(False)
    assert_shows(desktop, days.loc["2024-03-31"])


def test_the_timeline_and_the_calendar_show_the_episode_and_the_gap(dock):
    bar = dock.dates.bar
    picture, middle = bar.grab().toImage(), round(bar.frame.height() * 0.4)
    tall = [x for x in range(bar.width()) if picture.pixelColor(x, middle).saturation() > 50]
    assert {bar.day_at(x) for x in tall} == {21, 22}
    go(dock, "2024-03-01T17:00")
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=QPoint(tall[-1], middle))
    assert dock.legend.title.endswith("2024-03-13 17:00")
    calendar = dock.dates.time_box.calendarWidget()
    calendar.setCurrentPage(2024, 3)
    gap, usual, worst = (
        calendar.dateTextFormat(QDate(2024, 3, d)).background() for d in (5, 8, 12)
    )
    assert gap.style() == Qt.BrushStyle.NoBrush
    assert worst.color().lightness() < usual.color().lightness() / 2


def test_ten_years_in_a_narrow_timeline_hide_no_bad_day(qgis_app):
    dates, values = np.arange("2010", "2020", dtype="datetime64[D]"), np.full(3652, 20.0)
    values[1234], values[2000:2400] = 90, np.nan
    bar = RecordBar()
    bar.resize(200, 70)
    bar.show_days(dates, values, [Episode(1234, 1234, 90)])
    picture = bar.grab().toImage()
    (column,) = (x for x in range(200) if picture.pixelColor(x, 8).saturation() > 50)
    assert bar.day_at(column) == 1234


def test_a_layer_opens_in_the_background_and_that_can_be_cancelled(desktop, surface, monkeypatch):
    read, may_go_on = Subject.read, threading.Event()
    monkeypatch.setattr(Subject, "read", lambda *given: may_go_on.wait(60) and read(*given))
    dock = desktop.open_dock()
    desktop.project.addMapLayer(QgsRasterLayer(str(surface), "year"))
    wait_until(lambda: dock.is_opening)
    dock.jobs.dismiss.click()
    may_go_on.set()
    desktop.settle()
    assert dock.live.layer is None
    dock.jobs.label.linkActivated.emit("#")
    desktop.settle()
    assert dock.live.layer.name().endswith("2024-03-12 00:00")


def test_the_empty_dock_leads_from_measurements_to_a_playing_map(desktop, town, monkeypatch):
    from processing.tools.general import createAlgorithmDialog

    monkeypatch.setattr("processing.tools.general.iface", desktop)
    # In the desktop, the Processing plugin puts it there.
    monkeypatch.setattr(
        "qgis.processing.createAlgorithmDialog", createAlgorithmDialog, raising=False
    )
    dock = desktop.open_dock()
    imported = desktop.project.addMapLayer(QgsVectorLayer(town.inputs["MEASUREMENTS"], "NO2"))
    dock.welcome.buttons["blendfit"].click()
    dialog = dock.welcome.dialog
    assert dialog.algorithm().name() == "blendfit"
    assert dialog.mainWidget().wrappers["MEASUREMENTS"].parameterValue() == imported.id()
    dialog.close()
    desktop.project.addMapLayer(QgsRasterLayer(town.surface, "NO2"))
    wait_until(lambda: dock.dates.is_playing)


def test_real_hours_play(desktop, dock, town):
    dock.dates.play_on(2.5)
    assert_shows(desktop, at(town, "2024-03-12 10:00"))
    QTest.keyClick(dock.dates.bar, KEY.Key_Space)
    frames = desktop.frames
    wait_until(lambda: desktop.frames > frames + 2)
    dock.dates.play_button.click()
    assert_shows(desktop, town.hours.iloc[dock.dates.position])


@pytest.mark.parametrize("view", [views.UNLIKE, views.UNLIKE_DATED])
def test_the_places_unlike_any_station(desktop, surface, view):
    with gdal.Open(str(surface), gdal.GA_Update) as dataset:
        bands = map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1))
        band = next(band for band in bands if band.GetDescription() == "extrapolated")
        band.WriteArray(np.repeat(np.arange(SIDE)[:, None] >= 30, SIDE, 1).astype("f4"))
    desktop.add(surface)
    choose(dock := desktop.open_dock(), view)
    assert_shows(desktop, [0, 0, 0, 1])
    assert dock.legend.title == "Unlike any station: 25%"
    desktop.click(PLACES[3])
    assert dock.places.key.readings()[1][0].endswith("*")


def test_it_and_the_temporal_controller_follow_each_other(desktop, dock, town):
    controller, canvas = desktop.controller, desktop.canvas
    record = QgsTemporalUtils.calculateTemporalRangeForProject(desktop.project)
    for extents in (record, controller.temporalExtents()):
        assert (extents.begin(), extents.end()) == (
            utc("2024-02-20T00:00"),
            utc("2024-04-10T00:00"),
        )
    controller.setNavigationMode(MODE.Animated)
    assert canvas.temporalRange().begin() == utc("2024-03-12T00:00")
    controller.setCurrentFrameNumber(24 * 42 + 8)
    assert dock.legend.title.endswith("2024-04-02 08:00")
    assert_shows(desktop, at(town, "2024-04-02 08:00"))
    go(dock, "2024-03-31T03:00")
    assert canvas.temporalRange().begin() == utc("2024-03-31T03:00")
    assert_shows(desktop, at(town, "2024-03-31 03:00"))

    animate(controller, "2024-03-20T00:00", 24 * 60, days=3)
    controller.setCurrentFrameNumber(1)
    assert dock.legend.title.endswith("2024-03-21 00:00")
    go(dock, "2024-03-21T09:00")
    controller.next()
    assert_shows(desktop, at(town, "2024-03-22 09:00"))
    go(dock, "2024-02-22T19:00")  # outside the controller's range
    assert canvas.temporalRange().begin() == utc("2024-02-22T00:00")
    assert_shows(desktop, at(town, "2024-02-22 19:00"))

    controller.setNavigationMode(MODE.FixedRange)
    controller.setTemporalExtents(
        QgsDateTimeRange(utc("2024-03-13T08:00"), utc("2024-03-13T09:00"))
    )
    assert_shows(desktop, at(town, "2024-03-13 08:00"))
    dock.dates.forward.click()
    assert canvas.temporalRange().begin() == utc("2024-03-13T09:00")
    assert_shows(desktop, at(town, "2024-03-13 09:00"))


def test_an_exported_animation_asks_the_layer_and_not_the_dock(desktop, dock, town):
    settings = desktop.canvas.mapSettings()
    settings.setIsTemporal(True)
    settings.setTemporalRange(QgsDateTimeRange(utc("2024-04-01T19:00"), utc("2024-04-01T20:00")))
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    drawn = [job.renderedImage().pixelColor(desktop.pixel(xy)).getRgb()[:3] for xy in PLACES]
    shader = dock.live.layer.renderer().shader()
    colours = [shader.shade(value)[1:4] for value in at(town, "2024-04-01 19:00")]
    np.testing.assert_allclose(drawn, colours, atol=2)


def test_loaded_hourly_maps_take_over_the_dock_and_the_controller(desktop, dock, town, episode):
    dock.chooser.usual.click()
    animate(desktop.controller, "2000-01-01T00:00", 15)
    layer = desktop.add(episode)
    desktop.add(episode.with_name("widths.tif"))
    desktop.project.removeMapLayer(desktop.project.mapLayersByName("widths")[0])
    desktop.settle()
    assert dock.surfaces.count() == 2
    assert not dock.chooser.usual.isEnabled()
    assert desktop.controller.temporalExtents().begin() == utc("2024-03-04T00:00")
    desktop.controller.setCurrentFrameNumber(2 * 24 + 19)
    assert dock.legend.title == "NO2 (µg/m³), 2024-03-06 19:00"
    assert_shows(desktop, at(town, "2024-03-06 19:00"), 0.02)
    desktop.click(PLACES[0])
    assert shown(dock) == pytest.approx(at(town, "2024-03-06 19:00")[0], abs=0.06)
    dock.places.clear()
    desktop.controller.setCurrentFrameNumber(24 + 19)
    assert dock.legend.title.endswith("2024-03-05 19:00: no map")
    assert desktop.drawn(PLACES).tolist() == WHITE

    desktop.controller.setNavigationMode(MODE.Disabled)
    dock.surfaces.setCurrentText("año")
    dock.surfaces.activated.emit(dock.surfaces.currentIndex())
    desktop.settle()
    dock.chooser.usual.click()
    project_range = QgsTemporalUtils.calculateTemporalRangeForProject(desktop.project)
    assert project_range.begin() == utc("2024-03-04T00:00")
    desktop.project.layerTreeRoot().findLayer(layer).setItemVisibilityChecked(True)
    desktop.settle()
    assert dock.surfaces.layer is layer
    assert desktop.canvas.layers() == [dock.live.layer]


def test_hourly_maps_are_not_opened_anew_for_each_hour(episode, monkeypatch):
    hours, opened, open_ = MappedHours(Raster.open(episode)), [], gdal.Open
    means = np.nanmean(gis.read_raster(episode)[0], axis=(1, 2))
    monkeypatch.setattr(gdal, "Open", lambda path: opened.append(path) or open_(path))
    hourly, _ = hours.overviews(Progress())
    assert len(opened) == 1
    np.testing.assert_allclose(hourly.average[hours.timeline.measured], means, rtol=1e-4)


@pytest.mark.parametrize("view", [views.HOUR, views.DAY])
def test_a_moved_project_reopens_as_it_was(desktop, dock, town, surface, tmp_path, view):
    go(dock, "2024-04-03T17:00")
    choose(dock, view)
    dock.live.layer.renderer().setClassificationMax(77)
    title = dock.legend.title
    assert desktop.project.write(str(surface.parent / "study.qgz"))
    desktop.plugin.unload()
    desktop.project.clear()
    moved = surface.parent.rename(tmp_path / "moved")
    desktop.plugin.initGui()
    assert desktop.project.read(str(moved / "study.qgz"))
    desktop.settle()
    dock = desktop.plugin.dock
    assert (dock.legend.title, dock.chooser.view) == (title, view)
    assert_shows(
        desktop, town.hours.loc["2024-04-03" if view.by_day else ["2024-04-03 17:00"]].mean()
    )
    assert dock.live.layer.renderer().classificationMax() == 77
    assert not desktop.project.isDirty()


def test_fitting_again_onto_the_surface_on_show(run, desktop, dock, town, surface, monkeypatch):
    windows.apply_rule(monkeypatch)
    go(dock, "2024-04-03T17:00")
    rows, doubled = pd.read_csv(town.inputs["MEASUREMENTS"]), surface.with_name("doubled.csv")
    rows.assign(value=2 * rows.value).to_csv(doubled, index=False)
    desktop.settle()
    highest = dock.live.layer.renderer().classificationMax()
    job = QgsMapRendererParallelJob(desktop.canvas.mapSettings())
    job.start()
    run("blendfit", **{**town.inputs, "MEASUREMENTS": doubled, "FOLDS": "none"}, OUTPUT=surface)
    job.waitForFinished()
    assert_shows(desktop, 2 * at(town, "2024-04-03 17:00"), 0.05)
    assert dock.live.layer.renderer().classificationMax() == pytest.approx(2 * highest, rel=0.1)


def test_export(desktop, dock, town, tmp_path):
    go(dock, "2024-03-31T08:00")
    paths = [tmp_path / export.ending for export in dock.export.exports]
    for export, path in zip(dock.export.exports[:4], paths):
        dock.export.save(export, str(path))
        wait_until(lambda: not dock.jobs.running)
        assert f"Saved {path.name}" in dock.jobs.label.text()
    hour, mean, hours = (
        gis.read_raster(path)[0].reshape(-1, SIDE, SIDE)[:, 12, 30] for path in paths[:3]
    )
    np.testing.assert_allclose(hours, town.hours.loc["2024-03-31", 1], rtol=1e-4)
    assert (*hour, *mean) == pytest.approx((hours[7], hours.mean()), rel=1e-4)
    assert Image.open(paths[3]).format == "PNG"
    go(dock, "2024-04-09T08:00")  # the week runs past the record
    dock.export.save(dock.export.exports[4], str(paths[4]))
    wait_until(lambda: not dock.jobs.running)
    assert Image.open(paths[4]).n_frames == 24
    go(dock, "2024-03-05T08:00")
    dock.export.save(dock.export.exports[0], str(tmp_path / "gap.tif"))
    wait_until(lambda: not dock.jobs.running)
    assert "has a value" in dock.jobs.label.text()
    assert not (tmp_path / "gap.tif").exists()


@pytest.mark.parametrize("seed", range(6))
def test_any_view_of_the_map_has_the_values_of_its_cells(town, seed):
    random, hours = np.random.default_rng(seed), ModelledHours(DatedSurface.open(town.surface))
    left, top = np.array([gis.WEST, NORTH]) + random.uniform(-3000, 3000, 2)
    pixels = Grid(gis.UTM, left, top, *random.uniform(0.2, 1, 2) * CELL, 50, 45)
    expected = hours.dated.hours.hourly(
        hours.dated.at_points(pixels.centres(), gis.UTM), [700]
    ).mean
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(hours.map_on(pixels, 700, False).ravel(), expected[:, 0], rtol=1e-5)
