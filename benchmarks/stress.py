"""Every tool on tiny, large and awkward simulated input: `make stress`, or ONLY="distance".

Each case runs through qgis_process, from the ZIP in an empty profile, for its time and peak
memory. It then runs through Processing, for its time and for the longest wait between two
checks for cancel. Once every case has a result, stress.md is rewritten.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import inputs
import numpy as np
import pandas as pd
from harness import ROOT, as_on_windows, process, replace_table, start_qgis
from installed import Installed
from interfaces import in_own_process, in_processing, outputs_of, qgis_alone
from osgeo import gdal

from airshed.algorithms.grid.crs import transform

FOLDER = Path(tempfile.gettempdir()) / "airshed-stress"
RESULTS = ROOT / ".dev" / "stress.json"
HUGE = {"EXTENT": inputs.EXTENT, "CELL_SIZE": 1.549}  # 250 million cells
USUAL = {"EXTENT": inputs.EXTENT, "CELL_SIZE": 10}
TINY = {"EXTENT": inputs.EXTENT, "CELL_SIZE": 500}


def stored(make: Callable[..., Any], suffix: str) -> Callable[..., Path]:
    """An input that is written on first use, and kept between runs."""

    def path_of(*arguments: Any) -> Path:
        path = FOLDER / ("_".join([make.__name__, *map(str, arguments)]).replace(".", "-") + suffix)
        if not path.exists():
            make(path, *arguments)
        return path

    return path_of


def _points(path: Path, count: int) -> None:
    inputs.write_features(path, inputs.scattered(count))


def _clusters(path: Path) -> None:
    rng = np.random.default_rng(0)
    spread = rng.normal(size=(1_000_000, 2)) * rng.choice([3, 40, 600], (1_000_000, 1))
    inputs.write_features(path, inputs.scattered(30)[rng.integers(0, 30, len(spread))] + spread)


def _lines(path: Path, count: int) -> None:
    inputs.write_features(path, inputs.random_walks(count))


def _long_lines(path: Path) -> None:
    inputs.write_features(path, inputs.scattered(4000).reshape(-1, 2, 2))


def _lon_lat_lines(path: Path) -> None:
    gdal.VectorTranslate(str(path), str(lines(100_000)), dstSRS="EPSG:4326").Close()


def _polygons(path: Path, count: int, vertices: int) -> None:
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = (
        9000 / count**0.5 * (1 + 0.3 * np.sin(7 * angles) + 0.02 * rng.random((count, vertices)))
    )
    rings = radii[..., None] * np.column_stack([np.cos(angles), np.sin(angles)])
    people = rng.uniform(10, 500, count)
    inputs.write_features(path, inputs.scattered(count)[:, None] + rings, True, population=people)


def _islands(path: Path) -> None:
    shutil.copy(terrain(10, 0), path)
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        values = dataset.ReadAsArray()
        dataset.WriteArray(np.where(values > np.percentile(values, 95), values, -9999))
        dataset.GetRasterBand(1).SetNoDataValue(-9999)


def _lon_lat_terrain(path: Path) -> None:
    gdal.Warp(str(path), str(terrain(10, 0)), dstSRS="EPSG:4326", dstNodata=-9999).Close()


def _stations(path: Path, count: int) -> None:
    inputs.write_stations(path, count)


def _counts(path: Path, count: int) -> None:
    vehicles = np.random.default_rng(0).integers(500, 40_000, count)
    inputs.write_features(path, inputs.random_walks(100_000)[:count, 2], vehicles=vehicles)


def _hours(path: Path, count: int, days: int) -> None:
    rng = np.random.default_rng(0)
    times = pd.date_range("2019-01-01", periods=24 * days, freq="60min")
    weather = np.exp(rng.normal(0, 0.3, (len(times), 1)))
    level = 30 + 8 * np.sin(inputs.scattered(count, seed=3)[:, 0] / 4000)
    values = (weather * level + rng.normal(0, 3, (len(times), count))).round(1)
    table = pd.DataFrame(values, times.strftime("%Y-%m-%d %H:%M").rename("time"))
    rows = table.rename_axis(columns="station").stack().rename("value").reset_index()
    rows.assign(pollutant="NO2", unit="ppb").to_csv(path, index=False)


def _surface(path: Path, cell: float) -> None:
    fit = {
        "STATIONS": stations(40),
        "SOURCES": [points(10_000)],
        "RADII": "800",
        "SELECTION": "all",
    }
    outputs = {"OUTPUT": path, "MODEL": path.with_suffix(".json")}
    process("flurfit", **fit, EXTENT=inputs.EXTENT, CELL_SIZE=cell, COMPONENTS=3, **outputs)


def _traffic_model(path: Path) -> None:
    """Blend, at stations whose values follow the density of the lines."""
    places = inputs.scattered(60, seed=3)
    roads = inputs.random_walks(10_000).reshape(-1, 2)
    near = np.exp(-np.linalg.norm(places[:, None] - roads, axis=2) / 200).sum(axis=1)
    points = inputs.write_features(
        path.with_suffix(".gpkg"), places, value=20 + 10 * near / near.mean()
    )
    process("blendfit", STATIONS=points, SOURCES=[lines(10_000)], **TINY, FOLDS="none", MODEL=path)


def _pregnancies(path: Path, count: int) -> None:
    first = np.datetime64("2019-01-01") + np.random.default_rng(0).integers(3300, size=count)
    lon, lat = transform(inputs.scattered(count), inputs.CRS, "EPSG:4326").T
    table = {"lon": lon, "lat": lat, "start": first, "end": first + np.timedelta64(269, "D")}
    pd.DataFrame(table).to_csv(path, index=False)


def _dated(path: Path, cell: float, days: int, count: int = 20) -> None:
    grid = {"EXTENT": inputs.EXTENT, "CELL_SIZE": cell}
    process("blendfit", **series(count, days), **grid, FOLDS="none", OUTPUT=path)


points, clusters, lines, long_lines, lon_lat_lines, polygons, stations = (
    stored(make, ".gpkg")
    for make in (_points, _clusters, _lines, _long_lines, _lon_lat_lines, _polygons, _stations)
)
terrain, islands, lon_lat_terrain, surface = (
    stored(make, ".tif") for make in (inputs.write_terrain, _islands, _lon_lat_terrain, _surface)
)
hours, pregnancies = stored(_hours, ".csv"), stored(_pregnancies, ".csv")
counts = stored(_counts, ".gpkg")
dated, traffic_model = stored(_dated, ".tif"), stored(_traffic_model, ".json")


def series(count: int, days: int) -> dict[str, Any]:
    return {"MEASUREMENTS": hours(count, days), "STATIONS": stations(count)}


def layers(count: int) -> dict[str, Any]:
    return {"STATIONS": stations(count), "SOURCES": [points(10_000), lines(10_000), terrain(50, 0)]}


def model() -> dict[str, Any]:
    return {"MODEL": surface(500).with_suffix(".json"), "SOURCES": [points(10_000)]}


def less_traffic() -> dict[str, Any]:
    return {"MODEL": traffic_model(), "SOURCES": [lines(10_000)], "CHANGE": -30}


def census() -> dict[str, Any]:
    return {"POPULATION": polygons(100_000, 12), "ZONES": polygons(200, 10_000)}


RISK = {"RATE": 900, "RISK": 1.05, "RISK_LOW": 1.03, "RISK_HIGH": 1.07}
HOUR = "2019-01-05 08:00"
FITS = ("blendfit", "flurfit", "lurfit", "marsfit", "spacetimefit")
Case = tuple[str, str, Callable[[], dict[str, Any]]]
# A case a line reads best.
# ruff: noqa: E501
# fmt: off
CASES: list[Case] = [
    ("samplecity", "the default city", dict),
    ("importmeasurements", "20 stations, 10 days", lambda: {"FILES": [hours(20, 10)]}),
    ("importmeasurements", "10 million rows", lambda: {"FILES": [hours(2000, 210)]}),
    ("diurnalcurves", "20 stations, 10 days", lambda: series(20, 10)),
    ("diurnalcurves", "10 million rows", lambda: series(2000, 210)),
    ("stationvalues", "20 stations, 10 days", lambda: {**series(20, 10), "START": HOUR}),
    ("stationvalues", "10 million rows", lambda: {**series(2000, 210), "START": HOUR}),
    ("kerneldensity", "100 points, 500 m cells", lambda: {"INPUT": points(100), "RADIUS": 900, **TINY}),
    ("kerneldensity", "1 million points, 250 million cells", lambda: {"INPUT": points(1_000_000), "RADIUS": 250, **HUGE}),
    ("kerneldensity", "1 million clustered points", lambda: {"INPUT": clusters(), "RADIUS": 250, **USUAL}),
    ("kerneldensity", "radius of half a cell", lambda: {"INPUT": lines(100_000), "RADIUS": 5, **USUAL}),
    ("kerneldensity", "radius of 5 cells", lambda: {"INPUT": lines(100_000), "RADIUS": 50, **USUAL}),
    ("kerneldensity", "radius of 1,000 cells", lambda: {"INPUT": lines(100_000), "RADIUS": 10_000, **USUAL}),
    ("kerneldensity", "2,000 lines across the map", lambda: {"INPUT": long_lines(), "RADIUS": 200, **USUAL}),
    ("kerneldensity", "lines in lon/lat", lambda: {"INPUT": lon_lat_lines(), "RADIUS": 500, **USUAL}),
    ("kerneldensity", "200 polygons of 10,000 vertices", lambda: {"INPUT": polygons(200, 10_000), "RADIUS": 300, **USUAL}),
    ("kerneldensity", "radius search, 2,000 stations", lambda: {"INPUT": lines(100_000), "STATIONS": stations(2000), **USUAL}),
    ("bufferstatistic", "100 points, 500 m cells", lambda: {"INPUT": points(100), "RADIUS": 900, **TINY}),
    ("bufferstatistic", "100,000 points, 250 million cells", lambda: {"INPUT": points(100_000), "RADIUS": 250, **HUGE}),
    ("bufferstatistic", "100,000 lines, radius 100 m", lambda: {"INPUT": lines(100_000), "RADIUS": 100, **USUAL}),
    ("bufferstatistic", "100,000 polygons, radius 300 m", lambda: {"INPUT": polygons(100_000, 12), "RADIUS": 300, **USUAL}),
    ("distance", "100 points, 500 m cells", lambda: {"INPUT": points(100), **TINY}),
    ("distance", "1 million lines, 250 million cells", lambda: {"INPUT": lines(1_000_000), **HUGE}),
    ("distance", "1 million clustered points", lambda: {"INPUT": clusters(), **USUAL}),
    ("distance", "2,000 lines across the map", lambda: {"INPUT": long_lines(), **USUAL}),
    ("distance", "200 polygons of 10,000 vertices", lambda: {"INPUT": polygons(200, 10_000), **USUAL}),
    ("focalelevation", "2,400 cells", lambda: {"INPUT": terrain(500, 0), "RADIUS": 900}),
    ("focalelevation", "250 million cells", lambda: {"INPUT": terrain(1.549, 0), "RADIUS": 40}),
    ("focalelevation", "250 million cells, radius of 1,000", lambda: {"INPUT": terrain(1.549, 0), "RADIUS": 1549}),
    ("focalelevation", "95% nodata", lambda: {"INPUT": islands(), "RADIUS": 250}),
    ("focalelevation", "lon/lat", lambda: {"INPUT": lon_lat_terrain(), "RADIUS": 250}),
    ("focalelevation", "lon/lat to UTM", lambda: {"INPUT": lon_lat_terrain(), "RADIUS": 100, **USUAL}),
    ("roadtraffic", "100,000 lines with no class, 2,000 counts", lambda: {"INPUT": lines(100_000), "COUNTS": counts(2000), "COUNT_FIELD": "vehicles"}),
    ("samplepredictors", "100 points", lambda: {"POINTS": points(100), "SOURCES": layers(20)["SOURCES"]}),
    ("samplepredictors", "10,000 points", lambda: {"POINTS": points(10_000), "SOURCES": layers(20)["SOURCES"]}),
    ("pcastack", "3 layers of 2,400 cells", lambda: {"INPUTS": [terrain(500, seed) for seed in range(3)]}),
    ("pcastack", "3 layers, 250 million cells", lambda: {"INPUTS": [terrain(1.549, 0), terrain(10, 1), lon_lat_terrain()]}),
    *((tool, "20 stations, 500 m cells", lambda: {**layers(20), **TINY}) for tool in FITS),
    *((tool, "2,000 stations, 6 million cells", lambda: {**layers(2000), **USUAL}) for tool in FITS[:-1]),
    ("spacetimefit", "2,000 stations, 60,000 cells", lambda: {**layers(2000), **USUAL, "CELL_SIZE": 100}),
    *((tool, "40 stations, 250 million cells", lambda: {**layers(40), **HUGE}) for tool in FITS),
    ("blendfit", "ten years of 200 stations, 240,000 cells", lambda: {**series(200, 3653), **USUAL, "CELL_SIZE": 50}),
    ("interpolate", "20 stations, 500 m cells", lambda: {"STATIONS": stations(20), **TINY}),
    ("interpolate", "2,000 stations, 6 million cells", lambda: {"STATIONS": stations(2000), **USUAL}),
    ("interpolate", "40 stations, 250 million cells", lambda: {"STATIONS": stations(40), **HUGE}),
    ("pcamars", "20 stations, 500 m cells", lambda: {**layers(20), **series(20, 10), "TIME": HOUR, **TINY}),
    ("pcamars", "2,000 stations, 10 million rows", lambda: {**layers(2000), **series(2000, 210), "TIME": HOUR, **TINY}),
    ("pcamars", "20 stations, 250 million cells", lambda: {**layers(20), **series(20, 10), "TIME": HOUR, **HUGE}),
    ("hourlymaps", "20 stations, 500 m cells", lambda: {**layers(20), **series(20, 10), "START": HOUR, **TINY}),
    ("hourlymaps", "2,000 stations, 10 million rows", lambda: {**layers(2000), **series(2000, 210), "START": HOUR, **TINY}),
    ("hourlymaps", "20 stations, 250 million cells", lambda: {**layers(20), **series(20, 10), "START": HOUR, **HUGE}),
    ("predict", "500 m cells", lambda: {**model(), **TINY}),
    ("predict", "250 million cells", lambda: {**model(), **HUGE}),
    ("predict", "1 million points", lambda: {**model(), "POINTS": points(1_000_000), "OUTPUT_POINTS": FOLDER / "out" / "p.gpkg", "OUTPUT": None}),
    ("scenario", "500 m cells", lambda: {**less_traffic(), **TINY}),
    ("scenario", "250 million cells", lambda: {**less_traffic(), **HUGE}),
    ("comparemeans", "500 stations", lambda: layers(500)),
    ("comparediurnal", "20 stations", lambda: layers(20)),
    ("comparediurnal", "500 stations", lambda: layers(500)),
    ("comparehourly", "20 stations, 12 hours", lambda: {**layers(20), **series(20, 10), "HOURS": 12}),
    ("comparehourly", "240 stations, 24 hours", lambda: {**layers(240), **series(240, 60), "HOURS": 24}),
    ("periodstatistic", "days above a limit in ten years of 200 stations, 240,000 cells", lambda: {"INPUT": dated(50, 3653, 200), "STATISTIC": "days_above", "THRESHOLD": 50}),
    ("periodstatistic", "the mean of ten years, 250 million cells", lambda: {"INPUT": dated(1.549, 3653)}),
    ("timeslices", "96 maps of 2,400 cells", lambda: {"INPUT": surface(500)}),
    ("timeslices", "4 maps of 250 million cells", lambda: {"INPUT": surface(1.549), "STEP": 360}),
    ("exposure", "100 addresses", lambda: {"INPUT": surface(500), "POINTS": points(100)}),
    ("exposure", "1 million addresses, 250 million cells", lambda: {"INPUT": surface(1.549), "POINTS": points(1_000_000)}),
    ("exposure", "100,000 pregnancies in ten years of 200 stations", lambda: {"INPUT": dated(50, 3653, 200), "POINTS": pregnancies(100_000), "START_FIELD": "start", "END_FIELD": "end"}),
    ("populationexposure", "20 zones", lambda: {"INPUT": surface(500), "POPULATION": polygons(20, 12), "ZONES": polygons(20, 12)}),
    ("populationexposure", "100,000 blocks, 250 million cells", lambda: {"INPUT": surface(1.549), **census()}),
    ("healthimpact", "100,000 blocks, 250 million cells", lambda: {"INPUT": surface(1.549), **census(), **RISK}),
]
# fmt: on


def main(only: list[str]) -> None:
    as_on_windows()
    FOLDER.mkdir(exist_ok=True)
    start_qgis()
    shutil.rmtree(FOLDER / "profile", ignore_errors=True)
    qgis = Installed(FOLDER / "profile")
    alone = qgis_alone(qgis)
    rows = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for tool, label, make in CASES:
        if only and not any(words in f"{tool} {label}" for words in only):
            continue
        given = {
            key: value
            for key, value in {**outputs_of(tool, FOLDER / "out"), **make()}.items()
            if value
        }
        if "250 million" in label:  # these are long, so one run gives both memory and cancel
            seconds, wait, added = in_own_process(tool, given)
            through_qgis_process = ""
        else:
            outcome = qgis.run(tool, **given)
            added = outcome.peak_megabytes - alone.peak_megabytes
            through_qgis_process = f"{outcome.seconds:.1f} s"
            seconds, wait, _ = in_processing(tool, given)
        rows[f"{tool} {label}"] = row = (
            f"| `{tool}` | {label} | {seconds:.2f} s | {through_qgis_process} | "
            f"+{added:,.0f} MB | {wait:.1f} s |"
        )
        print(row, flush=True)
        RESULTS.write_text(json.dumps(rows))
        shutil.rmtree(FOLDER / "out")
    table = [rows.get(f"{tool} {label}", "") for tool, label, _ in CASES]
    if all(table):
        head = [
            "| tool | input | Processing | `qgis_process` | memory | cancel |",
            "|---|---|---|---|---|---|",
            f"| QGIS alone | a constant raster | | {alone.seconds:.1f} s | "
            f"{alone.peak_megabytes:,.0f} MB | |",
        ]
        replace_table(Path(__file__).with_suffix(".md"), "stress", "\n".join(head + table))


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)  # QGIS and Qt do not always survive Python's own teardown
