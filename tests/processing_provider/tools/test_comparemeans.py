"""comparemeans, and every report's errors by kind of site, on a simulated town."""

import html
import re
from pathlib import Path

import gis
import numpy as np
import pytest
from qgis.core import QgsProcessingException

import airshed
from airshed.algorithms.choices import MEANS_METHODS

COUNT = 30
CORNER = np.array([gis.WEST, gis.SOUTH])
METRES = 20.0 * 1.2 ** np.arange(COUNT)  # from the road
VALUES = 20 + 30 * np.exp(-METRES / 300) + np.random.default_rng(0).normal(0, 1, COUNT)
KINDS = np.array(["Traffic"] * 4 + ["traffic"] * 4 + ["background"] * 21 + [""])


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    xy = CORNER + np.column_stack([130 * np.random.default_rng(1).permutation(COUNT), METRES])
    ids = [f"T{number}" for number in range(COUNT)]
    road = f"LINESTRING ({gis.WEST - 5000} {gis.SOUTH}, {gis.WEST + 9000} {gis.SOUTH})"
    return {
        "STATIONS": gis.write_vector(
            folder / "tubes.gpkg", xy, station=ids, no2=VALUES, kind=KINDS
        ),
        "VALUE_FIELD": "no2",
        "SOURCES": [gis.write_vector(folder / "roads.gpkg", [road], name=["high street"])],
    }


def by_kind(report):
    section = Path(report).read_text(encoding="utf-8").split("By kind of site")[1]
    rows = re.findall("<tr>(.*?)</tr>", section.split("</table>")[0])[1:]
    return [list(map(html.unescape, re.findall("<td[^>]*>(.*?)</td>", row))) for row in rows]


def test_every_method_runs_and_the_mean_is_that_of_the_others(run, given, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("OUTPUT", "PREDICTIONS")}
    found = run("comparemeans", **given, **outputs, FOLDS="kfold")
    scores = gis.read_table(found["OUTPUT"]).set_index("method")
    assert set(scores.index) == set(MEANS_METHODS)
    assert (scores["count"] == COUNT).all()
    assert scores.loc["blend", "rmse"] < 0.4 * scores.loc["mean", "rmse"]

    found = run("comparemeans", **given, **outputs, METHODS=["mean"], FOLDS="loo")
    rows = gis.read_table(found["PREDICTIONS"])
    assert list(rows.columns[-4:]) == ["method", "station", "observed", "predicted"]
    assert np.allclose(rows["predicted"], (VALUES.sum() - rows["observed"]) / (COUNT - 1))


def test_it_scores_blend_as_blendfit_does(run, given):
    compared = run("comparemeans", **given, METHODS=["blend"], FOLDS="kfold")
    assert compared["RMSE"] == pytest.approx(run("blendfit", **given, FOLDS="kfold")["RMSE"])


def test_the_rivals_get_the_dispersion_that_blend_has_no_use_for(given):
    stations = airshed.StationTable(given["STATIONS"], "no2")
    compared = airshed.compare_means(stations, given["SOURCES"], ["mean"])
    assert sum(recipe.is_dispersion for recipe in compared.study.sites.recipes) == 3


@pytest.mark.parametrize(
    ("field", "groups"),
    [
        ("kind", {"(none given)": [29], "background": range(8, 29), "traffic": range(8)}),
        (
            "",
            {
                "Nearest third": range(10),
                "Middle third": range(10, 20),
                "Farthest third": range(20, 30),
            },
        ),
    ],
)
def test_errors_by_kind_are_those_of_its_stations(run, given, tmp_path, field, groups):
    settings = {"METHODS": ["mean"], "FOLDS": "loo", "REPORT": tmp_path / "report.html"}
    rows = by_kind(run("comparemeans", **given, **settings, TYPE_FIELD=field)["REPORT"])
    errors = (VALUES.sum() - VALUES) / (COUNT - 1) - VALUES
    assert [row[0] for row in rows] == list(groups)
    for row, own in zip(rows, map(list, groups.values())):
        expected = [
            len(own),
            VALUES[own].mean(),
            np.mean(errors[own] ** 2) ** 0.5,
            errors[own].mean(),
        ]
        shown = [float(cell.replace("−", "-")) for cell in row[1:5]]
        assert shown == pytest.approx(expected, abs=0.05)  # to one decimal


def test_the_kind_reaches_a_fits_report_and_not_its_model(run, given, tmp_path):
    settings = {**given, "FOLDS": "kfold", "CELL_SIZE": 500, "REPORT": tmp_path / "report.html"}
    found = run("lurfit", **settings, TYPE_FIELD="kind")
    assert [row[1] for row in by_kind(found["REPORT"])] == ["1", "21", "8"]
    assert found["RMSE"] == run("lurfit", **settings)["RMSE"]
    with pytest.raises(QgsProcessingException, match="sort"):
        run("lurfit", **settings, TYPE_FIELD="sort")
