"""Aligning rasters, and the tile engine."""

import resource
from dataclasses import replace

import numpy as np
import pytest
from gis import SOUTH, UTM, WEST, read_raster, write_raster
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.grid import crs
from airshed.algorithms.grid.area import Area, AreaRequest
from airshed.algorithms.grid.geotiff import OutputBand, OutputFile, write_rasters
from airshed.algorithms.grid.grid import Grid
from airshed.algorithms.grid.raster import Raster
from airshed.algorithms.grid.tiles import TILING, Tiling
from airshed.algorithms.progress import Progress

GRID = Grid.covering((WEST, SOUTH, WEST + 600, SOUTH + 400), 10, UTM)


def test_a_class_has_no_share_where_the_raster_is_nan(tmp_path):
    raster = Raster.open(
        write_raster(tmp_path / "a.tif", np.array([[3, 4, np.nan]], "f4"), 0, 0, 1)
    )
    share = replace(raster, bands=(replace(raster.bands[0], codes=(3,)),))
    np.testing.assert_array_equal(share.read(0, 0, 1, 3), [[[1, 0, np.nan]]])


@pytest.mark.parametrize("interleave", ["BAND", "PIXEL"])
def test_points_take_their_cell_in_each_of_many_bands(tmp_path, interleave):
    values = np.random.default_rng(0).random((1300, 2, 150), "f4")
    path, plain = str(tmp_path / "b.tif"), write_raster(tmp_path / "a.tif", values, 0, 2, 1)
    gdal.Translate(path, plain, creationOptions=[f"INTERLEAVE={interleave}"]).Close()
    found = Raster.open(path).at_points(np.array([[149.5, 0.5], [3.5, 1.5]]), UTM)
    np.testing.assert_array_equal(found, values[:, [1, 0], [149, 3]].T)


def test_coarsening_averages_the_valid_cells(tmp_path):
    values = np.random.default_rng(0).uniform(size=(2, 40, 60)).astype("f4")
    values[0, :4, :4] = values[1, 5, 5] = np.nan
    raster = Raster.open(write_raster(tmp_path / "a.tif", values, WEST, SOUTH + 400, 10))
    blocks = np.ma.masked_invalid(values).reshape(2, 10, 4, 15, 4).mean(axis=(2, 4)).filled(np.nan)
    np.testing.assert_allclose(raster.on(Grid.covering(GRID.bounds, 40, UTM)), blocks, rtol=1e-5)


@pytest.mark.parametrize(
    ("system", "geotransform"),
    [
        (UTM, (WEST + 53, 41, 0, SOUTH + 377, 0, -37)),
        (UTM, (WEST + 53, 41, 0, SOUTH + 21, 0, 37)),
        (UTM, (WEST + 3.17, 38, 11, SOUTH + 301.3, 11, -38)),
        ("EPSG:4326", (-3.7062, 0.0005, 0, 40.3817, 0, -0.0004)),
    ],
)
def test_refining_takes_the_cell_beneath(tmp_path, system, geotransform):
    values = np.arange(80, dtype="f4").reshape(8, 10)
    raster = Raster.open(
        write_raster(tmp_path / "a.tif", values, 0, 0, 0, system, None, geotransform)
    )
    g = geotransform
    offsets = crs.transform(GRID.centres(), UTM, system) - [g[0], g[3]]
    column, row = np.floor(np.linalg.solve([g[1:3], g[4:]], offsets.T) + 1e-9)
    expected = np.where(
        (column >= 0) & (column < 10) & (row >= 0) & (row < 8), row * 10 + column, np.nan
    )
    assert 500 < np.isfinite(expected).sum() < GRID.size
    np.testing.assert_array_equal(raster.on(GRID).ravel(), expected)
    np.testing.assert_array_equal(raster.at_points(GRID.centres(), UTM)[:, 0], expected)


def test_the_default_grid(tmp_path):
    xy = np.array([[WEST, SOUTH], [WEST + 20_000, SOUTH + 15_000]])
    assert AreaRequest().around(xy, UTM).grid.cell_x == 10
    fine = Raster.open(write_raster(tmp_path / "a.tif", np.ones((50, 50)), WEST + 3, SOUTH, 20))
    coarse = Raster.open(write_raster(tmp_path / "b.tif", np.ones((9, 9)), WEST + 503, SOUTH, 100))
    grid = AreaRequest().around(xy, UTM, rasters=[coarse, fine]).grid
    assert (grid.bounds, grid.cell_x) == ((WEST + 503, SOUTH - 900, WEST + 1003, SOUTH), 20)


def plane(tile):
    return (tile.x - WEST) + 1000 * (tile.y[:, None] - SOUTH)


@given(threads=st.integers(1, 4), tile=st.tuples(st.integers(7, 50), st.integers(7, 70)))
def test_tiles_and_threads_do_not_change_the_file(tmp_path_factory, threads, tile):
    path = tmp_path_factory.mktemp("tiles") / "map.tif"
    token = TILING.set(Tiling(threads, tile))
    try:
        preview = write_rasters(
            [OutputFile(path, [OutputBand("plane")])], Area(GRID), plane, Progress()
        )
    finally:
        TILING.reset(token)
    values, x, y = read_raster(path)
    np.testing.assert_array_equal(values, (x - WEST) + 1000 * (y - SOUTH))
    np.testing.assert_array_equal(preview.values[0], plane(preview.grid))


@pytest.mark.parametrize("error", [Cancelled, AirshedError])
def test_a_stopped_job_leaves_what_was_there(tmp_path, error):
    path = tmp_path / "map.tif"
    path.write_text("the old map")
    grid = Grid.covering(GRID.bounds, 0.2, UTM)

    def job(tile):
        if tile.row:
            raise error("stopped")
        return plane(tile)

    with pytest.raises(error):
        write_rasters([OutputFile(path, [OutputBand("plane")])], Area(grid), job, Progress())
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "the old map"


@pytest.mark.parametrize("missing", [1, 900, 5000, 100_000])
def test_a_disk_that_fills_at_the_very_end_is_noticed(tmp_path, missing):
    area = Area(Grid.covering(GRID.bounds, 0.5, UTM))

    def write(name):
        file = OutputFile(tmp_path / name, [OutputBand("waves")], overviews=True)
        write_rasters([file], area, lambda tile: np.sin(plane(tile)), Progress())

    write("a.tif")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = (tmp_path / "a.tif").stat().st_size - missing
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(AirshedError, match="Cannot write b.tif: File too large"):
            write("b.tif")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


def test_reprojecting_again_after_the_tile_threads_have_ended(tmp_path):
    """With GDAL 3.10, as in QGIS 3.40, a transformation made on such a thread corrupts memory."""
    raster = Raster.open(write_raster(tmp_path / "a.tif", np.full((40, 50), 7.0), WEST, SOUTH, 100))
    for system in ["EPSG:25829", UTM] * 15:
        grid = Grid.covering(crs.transform_bounds(raster.grid.bounds, UTM, system), 250, system)
        file = OutputFile(tmp_path / "b.tif", [OutputBand("a")])
        assert np.nanmean(write_rasters([file], Area(grid), raster.on, Progress()).values) == 7
