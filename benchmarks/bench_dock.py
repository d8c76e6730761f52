"""A frame of the dock, on the usual day and on real hours, beside a plain GeoTIFF's."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import inputs
import numpy as np
from bench_dated import write_network
from harness import Bench, process
from osgeo import gdal
from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtTest import QTest

from airshed.algorithms.maps.dated_surface import DatedSurface
from airshed.processing_provider.outputs.styles import style_raster
from airshed.ui import provider_registry
from airshed.ui.dock import TimeOfDayDock

CELL = 3.535  # 48 million cells
SCORES = 5  # as many as FLUR keeps for Madrid; each one is read for every frame
FRAMES = 60
DRAG_SECONDS = 3


def write_inputs(folder: Path) -> tuple[Path, Path]:
    surface, plain = folder / "surface.tif", folder / "plain.tif"
    process(
        "flurfit",
        STATIONS=inputs.write_stations(folder / "stations.gpkg", 30),
        PREDICTORS=[inputs.write_terrain(folder / f"{seed}.tif", 20, seed) for seed in range(3)],
        COMPONENTS=SCORES,
        CELL_SIZE=CELL,
        OUTPUT=surface,
    )
    process("timeslices", INPUT=surface, TIMES="08:00", OUTPUT=plain)
    with gdal.Open(str(plain), gdal.GA_Update) as dataset:
        dataset.BuildOverviews("AVERAGE", [2, 4, 8, 16, 32])  # as the surface has
    return surface, plain


def write_dated(folder: Path) -> Path:
    """40 stations and a year, on the same cells."""
    dated, terrain = folder / "dated.tif", [folder / f"{seed}.tif" for seed in range(3)]
    network = write_network(folder)
    process("blendfit", **network, PREDICTORS=terrain, CELL_SIZE=CELL, FOLDS="none", OUTPUT=dated)
    return dated


def docked(surface: QgsRasterLayer) -> tuple[QgsMapCanvas, TimeOfDayDock]:
    canvas = QgsMapCanvas()
    canvas.setFrameStyle(0)
    canvas.resize(1200, 800)
    canvas.setCachingEnabled(True)
    canvas.setParallelRenderingEnabled(True)
    canvas.setDestinationCrs(surface.crs())
    canvas.setExtent(surface.extent())
    canvas.show()
    provider_registry.register()
    dock = TimeOfDayDock(canvas)
    dock.show()
    return canvas, dock


def opened(dock: TimeOfDayDock) -> QgsRasterLayer:
    """The live layer, once the dock has taken up the newest surface."""
    dock.surfaces.refresh()
    while dock.is_opening:
        QTest.qWait(10)
    return dock.live.layer


def frame_seconds(canvas: QgsMapCanvas, layer: QgsRasterLayer, ask: Callable[[], None]) -> float:
    """The median time from asking for a frame to its being drawn."""
    loop, times = QEventLoop(), []
    canvas.mapCanvasRefreshed.connect(loop.quit)
    canvas.setLayers([layer])
    canvas.refresh()
    loop.exec()
    for _ in range(FRAMES):
        started = time.perf_counter()
        ask()
        loop.exec()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def check_drawn(canvas: QgsMapCanvas, live: QgsRasterLayer, path: str, row: int) -> None:
    """The middle of the screen has that hour's colour, as nearly as an overview gives it."""
    dated, middle = DatedSurface.open(path), canvas.center()
    place = dated.at_points(np.array([[middle.x(), middle.y()]]), dated.surface.raster.crs)
    expected = live.renderer().shader().shade(dated.hours.frame(place, row).item())[1:4]
    drawn = canvas.viewport().grab().toImage().pixelColor(canvas.viewport().rect().center())
    if not np.allclose(drawn.getRgb()[:3], expected, atol=8):
        raise SystemExit(f"The dock drew {drawn.getRgb()[:3]} where {expected} is right.")


def drag(canvas: QgsMapCanvas, dock: TimeOfDayDock) -> None:
    loop, mouse, frames, moves = QEventLoop(), QTimer(), [], []
    canvas.mapCanvasRefreshed.connect(lambda: frames.append(1))
    mouse.timeout.connect(lambda: (moves.append(time.perf_counter()), dock.player.step(3)))
    mouse.start(10)
    QTimer.singleShot(1000 * DRAG_SECONDS, loop.quit)
    loop.exec()
    mouse.stop()
    pause = max(later - earlier for earlier, later in zip(moves, moves[1:]))
    print(
        f"a {DRAG_SECONDS} s drag: {len(frames)} frames; the mouse, which moves every 10 ms, "
        f"waited at most {1000 * pause:.0f} ms"
    )


def run(bench: Bench) -> None:
    surface, plain = (QgsRasterLayer(str(path)) for path in write_inputs(bench.folder))
    style_raster(plain)
    QgsProject.instance().addMapLayers([surface, plain])
    canvas, dock = docked(surface)
    live = opened(dock)
    peer = frame_seconds(canvas, plain, plain.triggerRepaint)
    ours = frame_seconds(canvas, live, lambda: dock.clock.step(7))
    job = f"a frame of the dock's slider, 48 million cells and {SCORES} scores, at 1200×800"
    bench.record(job, ours, "a plain one-band GeoTIFF", peer, 1 / 3)
    drag(canvas, dock)

    dated = QgsProject.instance().addMapLayer(QgsRasterLayer(str(write_dated(bench.folder))))
    if dated.extent() != plain.extent():
        raise SystemExit("The dated surface does not cover the same cells.")
    live = opened(dock)
    peer = frame_seconds(canvas, plain, plain.triggerRepaint)
    ours = frame_seconds(canvas, live, lambda: dock.dates.step(1))
    check_drawn(canvas, live, dated.source(), dock.dates.position)
    job = "a frame of the dock on real hours, 48 million cells, at 1200×800"
    bench.record(job, ours, "a plain one-band GeoTIFF", peer, 1 / 3)
    drag(canvas, dock)
