"""Dispersion against direct sums over many small pieces."""

import numpy as np
import pytest
from direct_sums import shapes_of, text
from gis import SOUTH, UTM, WEST, read_raster, write_vector

import airshed
from airshed.algorithms.grid.grid import Grid
from airshed.algorithms.predictors import dispersion
from airshed.algorithms.predictors.dispersion import Dispersion
from airshed.algorithms.progress import Progress

CORNER = np.array([WEST, SOUTH])
KERNELS = {"dispersion_far": (1, 25), "dispersion_mid": (1.5, 10), "dispersion_near": (2, 10)}
NAMES = list(KERNELS)


def layer(kind, seed, size=600.0):
    """A source, and the same as weighted points. Lines run from 1 m long, some along the axes."""
    rng = np.random.default_rng(seed)
    starts, weights = CORNER + rng.uniform(0, size, (8, 2)), 10 ** rng.uniform(1, 4, 8)
    starts[:2] = np.round(starts[:2] / 2.5) * 2.5
    if kind == "point":
        shapes = shapes_of([f"POINT {text(start[None])}" for start in starts])
        return Dispersion(shapes, weights), starts, weights
    angles = np.array([0, np.pi / 2, *rng.uniform(0, 7, 6)])
    lengths = np.array([300, 300, 1, 4, 10, 19, 80, 500])
    ends = starts + lengths[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    nodes, shares = np.polynomial.legendre.leggauss(200)
    points = starts[:, None] + (nodes[:, None] + 1) / 2 * (ends - starts)[:, None]
    shapes = shapes_of([f"LINESTRING {text(np.array(pair))}" for pair in zip(starts, ends)])
    masses = np.outer(weights * lengths, shares / 2)
    return Dispersion(shapes, weights), points.reshape(-1, 2), masses.ravel()


def direct(xy, points, masses):
    squared = (xy[:, :1] - points[:, 0]) ** 2 + (xy[:, 1:] - points[:, 1]) ** 2
    sums = [(squared + d0**2) ** (-p / 2) @ masses for p, d0 in KERNELS.values()]
    return np.column_stack(sums)


@pytest.mark.parametrize("kind", ["point", "line"])
@pytest.mark.parametrize("seed", range(3))
def test_values_at_points_from_the_kerb_to_far_away(kind, seed):
    source, points, masses = layer(kind, seed)
    rng = np.random.default_rng(seed)
    away = 10 ** rng.uniform(-1, 5, (400, 1)) * rng.normal(size=(400, 2))
    xy = points[rng.integers(len(points), size=400)] + away
    values = source.at_points(xy, NAMES, Progress())
    np.testing.assert_allclose(values, direct(xy, points, masses), rtol=2e-4)
    alone = source.at_points(xy[:1], NAMES[1:2], Progress())
    np.testing.assert_allclose(alone, values[:1, 1:2], rtol=1e-5)


@pytest.mark.parametrize("kind", ["point", "line"])
@pytest.mark.parametrize("cell", [3, 10, 17, 40, 100, 1000])
def test_every_cell_is_within_one_per_cent(kind, cell):
    source, points, masses = layer(kind, cell, size=min(600, 60 * cell))
    grid = Grid.covering((*CORNER, *(CORNER + 60 * cell)), cell, UTM)
    values = source.tile_job(grid, NAMES, Progress())(grid).reshape(3, -1).T
    np.testing.assert_allclose(values, direct(grid.centres(), points, masses), rtol=0.01)


@pytest.mark.parametrize("cell", [10, 60])
def test_tiles_and_the_size_of_the_layer_do_not_matter(cell, monkeypatch):
    source, points, masses = layer("line", 0, size=3000)
    monkeypatch.setattr(dispersion, "_SHARED_NODES", 120)
    grid = Grid.covering((*CORNER, *(CORNER + 3000)), cell, UTM)
    job = source.tile_job(grid, NAMES, Progress())
    whole = job(grid)
    for tile in grid.windows(grid.height // 3 + 1, grid.width // 2 + 3):
        np.testing.assert_allclose(job(tile), whole[(slice(None), *grid.slices(tile))], rtol=1e-5)
    expected = direct(grid.centres()[::53], points, masses)
    np.testing.assert_allclose(whole.reshape(3, -1).T[::53], expected, rtol=0.01)


def test_a_source_with_no_weight_gives_zero():
    source = Dispersion(shapes_of([f"POINT {text(CORNER[None])}"]), np.zeros(1))
    grid = Grid.covering((*CORNER, *(CORNER + 100)), 10, UTM)
    assert not source.at_points(CORNER[None], NAMES, Progress()).any()
    assert not source.tile_job(grid, NAMES, Progress())(grid).any()


def test_a_map_from_python_holds_the_values_that_are_sampled_at_its_cells(tmp_path):
    lines = [f"LINESTRING {text(CORNER + np.array([[0, 30], [400, 170]]))}"]
    roads = write_vector(tmp_path / "roads.gpkg", lines, flow=[700.0])
    area = airshed.StudyArea(extent=(*CORNER, *(CORNER + 300)), cell_size=15)
    airshed.map_predictor(
        roads, "dispersion_mid", tmp_path / "map.tif", weight_field="flow", area=area
    )
    values, x, y = read_raster(tmp_path / "map.tif")
    cells = write_vector(tmp_path / "cells.gpkg", np.column_stack([x.ravel(), y.ravel()]))
    sampled = airshed.sample_predictors(cells, [airshed.Source(roads, weight="flow")]).added
    np.testing.assert_allclose(values.ravel(), sampled["roads_flow_dispersion_mid"], rtol=0.01)


def test_a_column_of_the_points_can_be_sampled_as_in_a_fit(tmp_path):
    homes = write_vector(tmp_path / "homes.gpkg", CORNER + np.eye(2), height=[3.0, -9999])
    sampled = airshed.sample_predictors(homes, airshed.Source(column="height"), progress=Progress())
    np.testing.assert_array_equal(sampled.added["height"], [3, np.nan])
