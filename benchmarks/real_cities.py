"""Every tool on real layers and on ten times as much, through each interface: `make cities`.

ONLY="blendfit x10" runs the cases with all those words, once those before them have run. When every
case has a result, real_cities.md is rewritten.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from bench_dock import docked, frame_seconds, opened
from harness import DATA, ROOT, as_on_windows, replace_table, start_qgis
from installed import Installed
from interfaces import in_processing, outputs_of, qgis_alone
from qgis.core import QgsProject, QgsRasterLayer
from real_layers import RealLayers

import airshed as a

FOLDER = Path(tempfile.gettempdir()) / "airshed-cities"
RESULTS = ROOT / ".dev" / "cities.json"
PAGE = Path(__file__).with_suffix(".md")
SIZES = 1, 10
CELL = 25
HOUR, NEXT_DAY = "2019-01-14 20:00", "2019-01-15 20:00"


class Case(NamedTuple):
    tool: str
    label: str
    parameters: dict[str, Any]  # beside the main output and the report
    in_python: Callable[[], object]


def cases(city: RealLayers, out: Path) -> list[Case]:
    """In the order of the work: some take what an earlier one wrote."""
    tif, gpkg, html = (out / f"python.{suffix}" for suffix in ("tif", "gpkg", "html"))
    curves, traffic, tubes = (f"{city.folder}/{name}.gpkg" for name in ("curves", "flows", "tubes"))
    dated, model = f"{city.folder}/dated.tif", f"{city.folder}/dated.json"
    tube_map, tube_model = f"{city.folder}/tubes.tif", f"{city.folder}/tubes.json"
    roads, pois, stations, zones = map(city.madrid, ("roads", "pois", "stations", "neighbourhoods"))
    layers = [roads, city.madrid("traffic_counters"), pois, city.people, city.dem]
    sources = [a.Source(layer, classes="category" * (layer == pois)) for layer in layers]
    given = {"SOURCES": layers, "SOURCE_OPTIONS": "3,,,category,"}
    grid = {"MASK": city.madrid("boundary"), "CELL_SIZE": CELL}
    area = a.StudyArea(grid["MASK"], CELL)
    series = {"MEASUREMENTS": city.measurements, "STATIONS": stations, "VALUE_FIELD": "no2"}
    no2 = a.Measurements(city.measurements, stations, "no2")
    means, mean_table = {"STATIONS": curves, "VALUE_FIELD": "mean"}, a.StationTable(curves, "mean")
    people = {"INPUT": dated, "POPULATION": city.people, "ZONES": zones}
    cover, homes = city.bradford("landcover"), city.bradford("population")
    district = {"SOURCES": [traffic, cover, homes], "MASK": cover, "CELL_SIZE": CELL}
    named = {"SOURCE_OPTIONS": "1,,emission,,,2,,,CODE_00n,,3,,POPULATION,,"}
    bradford = [
        a.Source(traffic, weight="emission"),
        a.Source(cover, classes="CODE_00n"),
        a.Source(homes, weight="POPULATION"),
    ]
    extract = DATA / "osm_samples" / "liechtenstein.osm.pbf"

    def mapped(fitted: Any) -> None:
        fitted.write_map(tif)
        fitted.write_report(html)

    def with_zones(found: Any) -> None:
        found.zones.write(gpkg)
        found.write_report(html)

    def imported(found: Any) -> None:
        found.write(gpkg)
        found.write_report(html)

    def compared(found: Any) -> None:
        found.scores.write(gpkg)
        found.write_report(html)

    # A case a line reads best.
    # ruff: noqa: E501
    # fmt: off
    return [Case(*case) for case in [
        ("importmeasurements", "a year of hours", {"FILES": [city.measurements], "STATIONS": stations}, lambda: imported(a.import_measurements([city.measurements], stations=stations))),
        ("diurnalcurves", "", {**series, "OUTPUT": curves}, lambda: a.diurnal_curves(no2).write(gpkg)),
        ("stationvalues", "", series, lambda: a.station_values(no2).write(gpkg)),
        ("blendfit", "hours", {**series, **given, **grid, "UNIT": "µg/m³", "OUTPUT": dated, "MODEL": model}, lambda: mapped(a.fit(no2, sources, area=area))),
        ("blendfit", "curves", {"STATIONS": curves, **given, **grid}, lambda: mapped(a.fit(curves, sources, area=area))),
        ("flurfit", "", {"STATIONS": curves, **given, **grid}, lambda: mapped(a.fit(curves, sources, a.Flur(), area=area))),
        ("spacetimefit", "", {"STATIONS": curves, **given, **grid}, lambda: mapped(a.fit(curves, sources, a.Spacetime(), area=area))),
        ("lurfit", "", {**means, **given, **grid}, lambda: mapped(a.fit(mean_table, sources, a.Lur(), area=area))),
        ("marsfit", "", {**means, **given, **grid}, lambda: mapped(a.fit(mean_table, sources, a.Mars(), area=area))),
        ("interpolate", "kriging", {**means, **grid}, lambda: mapped(a.interpolate(mean_table, area=area))),
        ("pcamars", "", {**series, "SOURCES": layers[:3], "DEM": city.dem, "TIME": HOUR, **grid}, lambda: mapped(a.fit_pcamars(no2, layers[:3], time=HOUR, dem=city.dem, area=area))),
        ("hourlymaps", "24 hours", {**series, **given, **grid, "START": HOUR, "END": NEXT_DAY}, lambda: a.hourly_maps(no2, sources, output=tif, start=HOUR, end=NEXT_DAY, area=area).write_report(html)),
        ("predict", "a map", {"MODEL": model, "SOURCES": layers, **grid}, lambda: a.predict(model, layers, output=tif, area=area)),
        ("comparediurnal", "", {"STATIONS": curves, **given}, lambda: compared(a.compare_diurnal(curves, sources))),
        ("comparemeans", "", {**means, **given}, lambda: compared(a.compare_means(mean_table, sources))),
        ("comparehourly", "24 hours", {**series, **given, "HOURS": 24}, lambda: compared(a.compare_hourly(no2, sources, hours=24))),
        ("timeslices", "24 maps", {"INPUT": dated, "STEP": 60}, lambda: a.time_slices(dated, output=tif, step=60)),
        ("periodstatistic", "days above a limit", {"INPUT": dated, "STATISTIC": "days_above", "THRESHOLD": 50}, lambda: a.period_statistic(dated, output=tif, statistic="days_above", threshold=50)),
        ("exposure", "trimesters", {"INPUT": dated, "POINTS": city.cohort, "DATE_FIELD": "conceived", "LAST_DATE_FIELD": "born", "WINDOWS": "trimesters"}, lambda: a.exposure(dated, city.cohort, date_field="conceived", last_date_field="born", windows="trimesters").rows.write(gpkg)),
        ("populationexposure", "", {**people, "THRESHOLD": 40}, lambda: with_zones(a.population_exposure(*people.values(), threshold=40))),
        ("healthimpact", "", {**people, "RATE": 900, "RISK": 1.05, "RISK_LOW": 1.03, "RISK_HIGH": 1.07}, lambda: with_zones(a.health_impact(*people.values(), rate=900, risk=1.05, risk_low=1.03, risk_high=1.07))),
        ("kerneldensity", "roads, radius search", {"INPUT": roads, **means, **grid}, lambda: a.map_predictor(roads, "density", output=tif, search=a.RadiusSearch(mean_table), area=area)),
        ("bufferstatistic", "Bradford's land cover", {"INPUT": cover, "RADIUS": 300, "CELL_SIZE": CELL}, lambda: a.map_predictor(cover, "buffer", output=tif, radius=300, area=a.StudyArea(cell_size=CELL))),
        ("distance", "Bradford's roads", {"INPUT": city.bradford("roads"), "CELL_SIZE": CELL}, lambda: a.map_predictor(city.bradford("roads"), "distance", output=tif, area=a.StudyArea(cell_size=CELL))),
        ("focalelevation", "population", {"INPUT": city.people, "RADIUS": 500, **grid}, lambda: a.focal_mean(city.people, output=tif, radius=500, area=area)),
        ("pcastack", "", {"INPUTS": [city.people, city.dem], "COORDINATES": True, **grid}, lambda: a.pca_stack([city.people, city.dem], output=tif, coordinates=True, area=area).write_report(html)),
        ("samplepredictors", "at the traffic counters", {"POINTS": layers[1], **given}, lambda: a.sample_predictors(layers[1], sources).write(gpkg)),
        ("roadtraffic", "Bradford's classes", {"INPUT": city.bradford("roads"), "CLASS_FIELD": "TYPE", "OUTPUT": traffic}, lambda: a.road_traffic(city.bradford("roads"), "TYPE").write(gpkg)),
        *[("roadtraffic", "Liechtenstein's extract", {"INPUT": extract}, lambda: a.road_traffic(extract).write(gpkg))] * (city.copies == 1),
        ("importmeasurements", "Bradford's tubes", {"FILES": [city.tubes], "STATIONS": city.bradford("stations"), "OUTPUT": tubes}, lambda: imported(a.import_measurements([city.tubes], stations=city.bradford("stations")))),
        ("blendfit", "Bradford's tubes", {"SAMPLES": tubes, **district, **named, "OUTPUT": tube_map, "MODEL": tube_model}, lambda: mapped(a.fit(a.Samples(tubes), bradford, area=a.StudyArea(cover, CELL)))),
        ("scenario", "Bradford's traffic", {"MODEL": tube_model, **district, "CHANGE": -30}, lambda: a.scenario(tube_model, bradford, output=tif, change=-30, area=a.StudyArea(cover, CELL)).write_report(html)),
        *[("samplecity", "", {}, lambda: a.sample_city(out / "city"))] * (city.copies == 1),
    ]]
    # fmt: on


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_the_dock(dated: Path) -> list[float]:
    """Seconds to take up a surface, and for a frame of real hours and of the usual day."""
    project, started = QgsProject.instance(), time.perf_counter()
    canvas, dock = docked(project.addMapLayer(QgsRasterLayer(str(dated))))
    opened(dock)
    opening = time.perf_counter() - started
    dock.chooser.real.click()
    hours = frame_seconds(canvas, opened(dock), lambda: dock.dates.step(1))
    dock.chooser.usual.click()
    day = frame_seconds(canvas, opened(dock), lambda: dock.clock.step(7))
    dock.dispose()
    project.clear()
    return [opening, hours, day]


def main(only: list[str]) -> None:
    as_on_windows()
    warnings.simplefilter("ignore", a.AirshedWarning)
    start_qgis()
    shutil.rmtree(FOLDER / "profile", ignore_errors=True)
    qgis, out = Installed(FOLDER / "profile"), FOLDER / "out"
    alone = qgis_alone(qgis)
    rows, keys = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}, []
    for copies in SIZES:
        for tool, label, parameters, in_python in cases(
            RealLayers(FOLDER / str(copies), copies), out
        ):
            keys.append(key := f"{tool} {label} x{copies:02d}")
            if not all(word in key for word in only):
                continue
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            given = {**outputs_of(tool, out), **parameters}
            outcome = qgis.run(tool, **given)
            timing, python = in_processing(tool, given), seconds_of(in_python)
            rows[key] = (
                f"| `{tool}` | {label} | {copies}× | {python:.2f} s | {timing.seconds:.2f} s | "
                f"{outcome.seconds:.1f} s | +{outcome.peak_megabytes - alone.peak_megabytes:,.0f} MB | "
                f"{timing.wait:.1f} s |"
            )
            print(rows[key], flush=True)
            RESULTS.write_text(json.dumps(rows))
    if all(key in rows for key in keys):
        dock = [
            f"| {copies}× | "
            + " | ".join(f"{s:.3f} s" for s in in_the_dock(FOLDER / str(copies) / "dated.tif"))
            + " |"
            for copies in SIZES
        ]
        head = [
            "| size | taking up the surface | a frame of real hours | a frame of the usual day |",
            "|---|---|---|---|",
        ]
        replace_table(PAGE, "dock", "\n".join(head + dock))
        head = [
            "| tool | input | size | Python | Processing | `qgis_process` | memory | cancel |",
            "|---|---|---|---|---|---|---|---|",
            f"| QGIS alone | | | | | {alone.seconds:.1f} s | {alone.peak_megabytes:,.0f} MB | |",
        ]
        replace_table(PAGE, "cities", "\n".join(head + [rows[key] for key in sorted(keys)]))


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)  # QGIS and Qt do not always survive Python's own teardown
