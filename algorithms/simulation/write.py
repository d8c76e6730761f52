"""The simulated city as a folder of files, like those that a real study starts from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from shapely import Geometry, LineString, Point, Polygon

from ..errors import AirshedError
from ..files import staged
from ..grid import crs as crs_tools
from ..grid.area import Area
from ..grid.gdal_errors import gdal_errors
from ..grid.geotiff import OutputBand, OutputFile, write_rasters
from ..grid.grid import Grid
from ..progress import Progress, listed
from .city import City
from .extract import write_extract
from .layout import CRS
from .monitoring import NO2, TIMES, MonitorSites
from .truth import GRID, sample

LAYERS = "city.gpkg"
EXTRACT = "city.osm"
DEM = "dem.tif"
TRUTH = "true_no2.tif"
MEASUREMENTS = "measurements.csv"
WEATHER = "weather.csv"
PROJECT = "city.qgz"
_README = "README.txt"

_LABEL = "Simulated by Airshed. No place, person or measurement here is real."
_CONTENTS = f"""
{LAYERS}         stations, weather stations, roads (traffic in vehicles a day), traffic
                  counts, points of interest, parks, river, population blocks, districts,
                  centre, boundary, addresses, diaries and a birth cohort
{EXTRACT}          the roads, buildings, parks, industry and shops as an OpenStreetMap extract
{DEM}           elevation in metres
{MEASUREMENTS}  a year of hourly NO2, with gaps and an episode in November
{WEATHER}       a year of hourly weather
{TRUTH}      the true annual mean NO2 at each full hour, to compare maps with
"""
_FIELD_TYPES = {str: ogr.OFTString, int: ogr.OFTInteger, float: ogr.OFTReal, date: ogr.OFTDate}


def write_city(city: City, folder: str | Path, progress: Progress | None = None) -> None:
    progress = progress or Progress()
    refuse_to_replace_real_data(Path(folder))
    with staged(Path(folder) / _README) as readme:
        stage = readme.parent
        readme.write_text(f"{_LABEL}\nSeed: {city.seed}\n{_CONTENTS}", encoding="utf-8")
        _write_layers(city, stage / LAYERS)
        write_extract(city, stage / EXTRACT, _LABEL)
        progress.update(0.2)
        fixed = {"pollutant": NO2.pollutant, "unit": NO2.unit}
        _write_series(stage / MEASUREMENTS, city.stations, {"value": city.record.values}, fixed)
        _write_series(stage / WEATHER, city.weather_stations, city.weather, {})
        _write_rasters(city, stage, progress.part(0.5, 1))


def refuse_to_replace_real_data(folder: Path) -> None:
    names = (LAYERS, EXTRACT, DEM, TRUTH, MEASUREMENTS, WEATHER, PROJECT, _README)
    taken = [name for name in names if (folder / name).exists()]
    readme = folder / _README
    if taken and not (readme.is_file() and readme.read_bytes().startswith(_LABEL.encode())):
        raise AirshedError(
            f"{folder} already holds {listed(taken)}, which the sample city would replace. "
            "Choose another folder."
        )


def _write_layers(city: City, path: Path) -> None:
    layout, monitors, masts = city.layout, city.stations, city.weather_stations
    counted = [road for road in layout.roads if road.kind != "street"]
    counted += [road for road in layout.roads if road.kind == "street"][::40]
    categories = [category for category, places in city.pois.items() for _ in places]
    addresses = [f"A{number + 1:03d}" for number in range(len(city.addresses))]
    with (
        gdal_errors(f"write {path.name}"),
        gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown) as package,
    ):
        add = partial(_add_layer, package)
        package.StartTransaction()
        ids, kinds = monitors.ids.tolist(), monitors.kinds.tolist()
        add("stations", map(Point, monitors.xy), station=ids, type=kinds)
        add("weather_stations", map(Point, masts.xy), station=masts.ids.tolist())
        lines = (LineString(road.path) for road in layout.roads)
        add("roads", lines, **_columns(layout.roads, "kind", "traffic"))
        counters = (LineString(road.path).interpolate(0.4, normalized=True) for road in counted)
        add("traffic_counts", counters, vehicles=[road.traffic for road in counted])
        add("pois", map(Point, np.vstack(list(city.pois.values()))), category=categories)
        add("parks", map(Polygon, layout.parks))
        add("river", [Polygon(layout.water)])
        blocks = (Polygon(block.outline) for block in layout.blocks)
        add("population", blocks, **_columns(layout.blocks, "population"))
        add("districts", map(Polygon, layout.districts.values()), name=list(layout.districts))
        add("centre", [Polygon(layout.centre)], name=["Centre"])
        add("boundary", [Polygon(layout.boundary)], name=["Simulated city"])
        add("addresses", map(Point, city.addresses), address=addresses)
        diaries = _columns(city.diaries, "person", "place", "start", "end")
        add("diaries", (Point(stay.xy) for stay in city.diaries), **diaries)
        histories = _columns(city.cohort, "person", "start", "end", "lmp", "birth")
        add("cohort", (Point(home.xy) for home in city.cohort), **histories)
        package.CommitTransaction()


def _columns(rows: Sequence[object], *names: str) -> dict[str, list[Any]]:
    return {name: [getattr(row, name) for row in rows] for name in names}


def _add_layer(
    package: gdal.Dataset, name: str, geometries: Iterable[Geometry], /, **fields: Sequence[Any]
) -> None:
    shapes = [ogr.CreateGeometryFromWkb(geometry.wkb) for geometry in geometries]
    kind = shapes[0].GetGeometryType()
    layer = package.CreateLayer(name, crs_tools.reference(CRS), kind, [f"DESCRIPTION={_LABEL}"])
    for field, values in fields.items():
        example = next(value for value in values if value is not None)
        layer.CreateField(ogr.FieldDefn(field, _FIELD_TYPES[type(example)]))
    for shape, *values in zip(shapes, *fields.values()):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(shape)
        for position, value in enumerate(values):
            if value is not None:
                feature.SetField(position, str(value) if isinstance(value, date) else value)
        layer.CreateFeature(feature)


def _write_series(
    path: Path, sites: MonitorSites, columns: Mapping[str, np.ndarray], fixed: Mapping[str, str]
) -> None:
    """A row for each station and hour that has values. ``fixed`` columns repeat on every row."""
    stamps = np.char.add(np.datetime_as_string(TIMES), "+00:00")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(["station", "time", *columns, *fixed]) + "\n")
        for position, station in enumerate(sites.ids):
            row = ",".join([station, "%s", *["%.1f"] * len(columns), *fixed.values()]) + "\n"
            values = np.array([column[:, position] for column in columns.values()])
            kept = np.isfinite(values).all(axis=0)
            rows = zip(stamps[kept].tolist(), *values[:, kept].tolist())
            file.write("".join([row % cells for cells in rows]))


def _write_rasters(city: City, folder: Path, progress: Progress) -> None:
    def elevation(tile: Grid) -> np.ndarray:
        return sample(city.terrain, tile.centres()).reshape(tile.shape)

    def true_field(tile: Grid) -> np.ndarray:
        return city.truth.at(tile.centres(), range(24)).T.reshape(24, *tile.shape)

    dem = OutputFile(
        folder / DEM, [OutputBand("elevation", "m")], "Elevation (simulated)", "predictor"
    )
    write_rasters([dem], Area(GRID), elevation, progress.part(0, 0.1))
    hours = [OutputBand(f"{hour:02d}:00", NO2.unit) for hour in range(24)]
    truth = OutputFile(folder / TRUTH, hours, f"True {NO2.label}, simulated")
    bounds = crs_tools.grown(crs_tools.bounds_of(city.layout.boundary), 200)
    write_rasters([truth], Area(GRID.window_over(bounds)), true_field, progress.part(0.1, 1))
