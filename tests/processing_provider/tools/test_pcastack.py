"""PCA against scikit-learn's, on arrays and through the tool."""

import json

import gis
import numpy as np
import pytest
from gis import SOUTH, WEST
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from airshed.algorithms.grid.tiles import TILING, Tiling
from airshed.algorithms.predictors.pca import Moments, fit_components

SIDE, CELL = 60, 20.0
TOP = SOUTH + SIDE * CELL


def correlated(seed, layers, cells):
    random = np.random.default_rng(seed)
    values = random.normal(size=(layers, layers)) @ random.gamma(2, size=(layers, cells))
    return values * 10.0 ** random.integers(-3, 4, (layers, 1))


def reference(values, scaling, keep):
    """scikit-learn's model and scores, for (layers, cells)."""
    pytest.importorskip("sklearn")
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    scaler = MinMaxScaler() if scaling == "minmax" else StandardScaler()
    model = PCA(keep, svd_solver="full")
    return model, model.fit_transform(scaler.fit_transform(values.T.astype(float))).T


def aligned(scores, expected):
    return scores * np.sign((scores * expected).sum(axis=1, keepdims=True))


@given(
    st.integers(0, 999), st.sampled_from(["minmax", "zscore"]), st.sampled_from([1, 4, 0.5, 0.95])
)
def test_matches_scikit_learn_however_the_cells_are_cut(seed, scaling, keep):
    values = correlated(seed, 6, 500) + 1e4
    cuts = np.sort(np.random.default_rng(seed).integers(0, 500, 4))
    moments = sum(map(Moments.of, np.split(values, cuts, axis=1)), Moments.empty(6))
    components = fit_components(moments, scaling, keep)
    model, expected = reference(values, scaling, keep)
    assert aligned(components.scores(values), expected) == pytest.approx(expected, abs=1e-6)
    assert components.variances[: len(expected)] == pytest.approx(model.explained_variance_)
    assert (components.loadings.max(axis=1) >= -components.loadings.min(axis=1)).all()


@pytest.fixture
def stack(tmp_path):
    """Four layers, and their files."""
    values = correlated(0, 4, SIDE * SIDE).reshape(4, SIDE, SIDE).astype("f4")
    return values, [write(tmp_path / f"layer{n}.tif", layer) for n, layer in enumerate(values)]


def write(path, values, cell=CELL, **options):
    return gis.write_raster(path, values, WEST, TOP, cell, **options)


def check(path, layers, scaling="minmax", keep=3):
    scores, valid = gis.read_raster(path)[0], np.isfinite(layers).all(axis=0)
    expected = reference(layers[:, valid], scaling, keep)[1]
    assert np.isnan(scores[:, ~valid]).all()
    assert aligned(scores[:, valid], expected) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(("scaling", "keep"), [("minmax", 3), ("zscore", 0.9)])
def test_the_tool_with_nodata_bands_and_coordinates(run, stack, tmp_path, scaling, keep):
    values, files = stack
    values[0, :9, 5:] = np.nan
    holed = write(tmp_path / "holed.tif", np.nan_to_num(values[0], nan=-9999), nodata=-9999)
    results = run(
        "pcastack",
        INPUTS=[holed, write(tmp_path / "rest.tif", values[1:])],
        COORDINATES=True,
        SCALING=scaling,
        COMPONENTS=keep,
        OUTPUT=tmp_path / "pca.tif",
    )
    check(results["OUTPUT"], np.array([*values, *gis.read_raster(holed)[1:]]), scaling, keep)


def test_rasters_on_other_grids_are_averaged_onto_one(run, stack, tmp_path):
    values, files = stack
    coarse = values.reshape(4, SIDE // 3, 3, SIDE // 3, 3).mean(axis=(2, 4))
    south_up = (WEST, CELL, 0, SOUTH, 0, CELL)
    inputs = [
        write(tmp_path / "coarse.tif", coarse[0], 3 * CELL),
        write(tmp_path / "south_up.tif", values[1, ::-1].copy(), geotransform=south_up),
        *files[2:],
    ]
    check(
        run("pcastack", INPUTS=inputs, CELL_SIZE=60, OUTPUT=tmp_path / "pca.tif")["OUTPUT"], coarse
    )


@pytest.mark.parametrize("tiling", [Tiling(), Tiling(1, (7, 13))])
def test_only_the_study_area_is_fitted_whatever_the_tiles(run, stack, tmp_path, tiling):
    values, files = stack
    east = WEST + SIDE * CELL
    corners = f"{WEST} {SOUTH}, {east} {SOUTH}, {east} {SOUTH + 5}, {WEST + 5} {TOP}, {WEST} {TOP}"
    mask = gis.write_vector(tmp_path / "mask.gpkg", [f"POLYGON (({corners}, {WEST} {SOUTH}))"])
    token = TILING.set(tiling)
    try:
        results = run("pcastack", INPUTS=files, MASK=mask, OUTPUT=tmp_path / "pca.tif")
    finally:
        TILING.reset(token)
    check(results["OUTPUT"], np.where(np.tri(SIDE, dtype=bool), values, np.nan))


def test_constant_and_repeated_layers_are_named_and_text_stays_text(run, stack, tmp_path):
    _, files = stack
    flat = write(tmp_path / "<b>flat $ñ$.tif", np.full((SIDE, SIDE), 0.1, "f4"))
    outputs = {"MODEL": tmp_path / "pca.json", "REPORT": tmp_path / "pca.html"}
    results = run(
        "pcastack",
        INPUTS=[files[0], flat, files[0], files[1]],
        OUTPUT=tmp_path / "pca.tif",
        **outputs,
    )
    assert (results["KEPT"], results["EXPLAINED"]) == (2, pytest.approx(1))
    report = outputs["REPORT"].read_text(encoding="utf-8")
    assert "constant over the study area: &lt;b&gt;flat $ñ$" in report
    assert "only 2 independent ways" in report
    assert "Scree plot" in report
    saved = json.loads(outputs["MODEL"].read_text())
    assert [source["name"] for source in saved["sources"]] == [
        "layer0",
        "<b>flat $ñ$",
        "layer0 (2)",
        "layer1",
    ]
    assert [row[1] for row in saved["state"]["components"]["loadings"]] == [0, 0]


def test_predict_applies_saved_components_to_a_part_and_at_points(run, stack, tmp_path):
    _, files = stack
    model, whole, part = (tmp_path / name for name in ("pca.json", "whole.tif", "part.tif"))
    run("pcastack", INPUTS=files, COORDINATES=True, OUTPUT=whole, MODEL=model)
    scores, x, y = gis.read_raster(whole)
    run(
        "predict",
        MODEL=model,
        PREDICTORS=files,
        EXTENT=gis.extent(WEST + 10 * CELL, SOUTH, WEST + 30 * CELL, TOP - 5 * CELL),
        OUTPUT=part,
        POINTS=gis.write_vector(tmp_path / "p.gpkg", np.column_stack([x[7], y[7]])),
        OUTPUT_POINTS=tmp_path / "scores.gpkg",
    )
    np.testing.assert_allclose(gis.read_raster(part)[0], scores[:, 5:, 10:30], atol=1e-5)
    at_points = gis.read_table(tmp_path / "scores.gpkg").astype(float)
    np.testing.assert_allclose(at_points.T, scores[:, 7], atol=1e-5)
    next_zone = run("predict", MODEL=model, PREDICTORS=files, CRS="EPSG:25831", OUTPUT=part)
    moved = gis.read_raster(next_zone["OUTPUT"])[0]
    assert np.nanmean(moved, axis=(1, 2)) == pytest.approx([0, 0, 0], abs=0.02)
    with pytest.raises(QgsProcessingException, match="needs a raster layer like “layer0”"):
        run("predict", MODEL=model, PREDICTORS=files[1:], OUTPUT=part)


def test_bad_input_and_cancel_leave_no_file(run, stack, tmp_path):
    values, files = stack
    cancelled = QgsProcessingFeedback()
    cancelled.progressChanged.connect(lambda percent: percent > 50 and cancelled.cancel())
    cases = {
        "do not overlap": {
            "INPUTS": [files[0], gis.write_raster(tmp_path / "far.tif", values[0], WEST, 4e6, CELL)]
        },
        "Fewer than two cells": {
            "INPUTS": [files[0], write(tmp_path / "nan.tif", values[0] * np.nan)]
        },
        "Every layer is constant": {"INPUTS": [write(tmp_path / "zero.tif", values[0] * 0)]},
        "COMPONENTS must be": {"INPUTS": files, "COMPONENTS": 0},
        "Cancelled": {"INPUTS": files, "feedback": cancelled},
    }
    for message, parameters in cases.items():
        with pytest.raises(QgsProcessingException, match=message):
            run("pcastack", OUTPUT=tmp_path / "pca.tif", **parameters)
        assert not (tmp_path / "pca.tif").exists()
