"""Days above a limit in a year, beside R terra counting on daily maps that are ready."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import inputs
from bench_dated import write_network
from harness import Bench, best_of, process, rscript
from osgeo import gdal

from airshed.algorithms.maps.dated_surface import DatedSurface

LIMIT = 50
# About 25 days and 5 hours a year pass these, as in a city that just misses a limit value.
_PEAK_LIMIT, _HOURLY_LIMIT = 100, 200


def write_daily_maps(surface: Path, path: Path) -> Path:
    """Uncompressed, which terra reads fastest."""
    dated = DatedSurface.open(surface)
    grid, days = dated.surface.raster.grid, len(dated.timeline.days.dates)
    with gdal.GetDriverByName("GTiff").Create(
        str(path), grid.width, grid.height, days, gdal.GDT_Float32, ["INTERLEAVE=BAND"]
    ) as maps:
        maps.SetGeoTransform(grid.geotransform)
        for tile in grid.windows(100, grid.width):
            means = dated.hours.daily(dated.on_tile(tile)).mean
            maps.WriteArray(means.T.reshape(days, *tile.shape), 0, grid.slices(tile)[0].start)
            maps.FlushCache()
    return path


def run(bench: Bench) -> None:
    folder, surface = bench.folder, bench.folder / "dated.tif"
    roads = inputs.write_features(folder / "roads.gpkg", inputs.random_walks(20_000))
    process(
        "blendfit",
        **write_network(folder),
        SOURCES=[roads, inputs.write_terrain(folder / "dem.tif", 30)],
        EXTENT=inputs.EXTENT,
        CELL_SIZE=20,
        FOLDS="none",
        OUTPUT=surface,
    )
    maps = write_daily_maps(surface, folder / "daily.tif")
    # Counting takes terra as long whatever daily value the maps hold. Hourly maps would be 53 GB.
    (peer,) = rscript(Path(__file__).with_name("days_above.R"), maps, LIMIT, folder / "terra.tif")
    maps.unlink()
    count = partial(process, "periodstatistic", INPUT=surface, OUTPUT=folder / "count.tif")
    for job, statistic, daily_value, limit in (
        ("days above a limit", "days_above", "mean", LIMIT),
        ("days with an 8-hour maximum above a limit", "days_above", "max8h", _PEAK_LIMIT),
        ("hours above a limit", "hours_above", "mean", _HOURLY_LIMIT),
    ):
        ours = partial(count, STATISTIC=statistic, DAILY_VALUE=daily_value, THRESHOLD=limit)
        name = f"{job} in a year, 1.5 million cells"
        bench.record(name, best_of(ours, 3), "R terra on ready daily maps", peer, 2)
