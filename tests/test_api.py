"""``import airshed``: its examples run, and it behaves as a Python library should."""

import doctest
import inspect
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import airshed

CITY = "city/city.gpkg|layername="
FUNCTIONS = [name for name in airshed.__all__ if name.islower()]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The names and files that the examples take for granted, in the working folder."""
    before = os.getcwd()
    os.chdir(tmp_path_factory.mktemp("examples"))
    airshed.sample_city("city")
    no2 = airshed.Measurements("city/measurements.csv", CITY + "stations")
    names = {
        "airshed": airshed,
        "no2": no2,
        "curves": airshed.diurnal_curves(no2),
        "roads": airshed.Source(CITY + "roads", weight="traffic"),
        "area": airshed.StudyArea(CITY + "boundary", cell_size=200),
        "addresses": CITY + "addresses",
    }
    model = airshed.fit(names["curves"], [names["roads"]], area=names["area"], folds="none")
    model.write_map("no2.tif")
    model.save("model.json")
    yield names
    os.chdir(before)


@pytest.mark.filterwarnings("ignore::airshed.AirshedWarning")
@pytest.mark.parametrize("name", airshed.__all__)
def test_the_example_runs(name, examples):
    text = getattr(airshed, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, dict(examples), name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert not result.failed
    assert result.attempted or name not in FUNCTIONS


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_explained(name):
    function = getattr(airshed, name)
    section = inspect.getdoc(function).partition("Parameters\n----------")[2]
    explained = re.findall(r"\w+", " ".join(re.findall(r"^\w[\w, ]*$", section, re.MULTILINE)))
    assert set(inspect.signature(function).parameters) - {"progress"} <= set(explained)


def test_pandas_tables_give_what_files_give(examples):
    rows = pd.read_csv("city/measurements.csv", dtype={"station": str})
    places = examples["curves"].to_pandas()[["station", "longitude", "latitude"]]
    rows = rows[rows["station"].isin(places["station"])]
    rows["time"] = pd.to_datetime(rows["time"].str[:16])
    curves = airshed.diurnal_curves(airshed.Measurements(rows, places)).to_pandas()
    expected = examples["curves"].to_pandas()
    np.testing.assert_allclose(curves["h08"], expected["h08"], rtol=1e-3)

    homes = airshed.exposure("no2.tif", examples["addresses"]).rows.to_pandas()
    again = airshed.exposure("no2.tif", homes[["address", "longitude", "latitude"]])
    pd.testing.assert_series_equal(again.rows.to_pandas()["exposure"], homes["exposure"])


def test_what_is_left_out_comes_as_a_python_warning(examples):
    curves = examples["curves"].to_pandas()
    curves.loc[3, "mean"] = None
    with pytest.warns(airshed.AirshedWarning, match=curves["station"][3]):
        airshed.interpolate(curves, "idw", folds="none")


@pytest.mark.parametrize(
    "call",
    [
        lambda e: airshed.fit(e["curves"], folds="LOO"),
        lambda e: airshed.fit(e["curves"], [e["roads"]], operations=["densty"]),
        lambda e: airshed.fit(e["curves"], [e["roads"]], airshed.Lur(selection="ESCAPE")),
        lambda e: airshed.interpolate(e["curves"], "krigging"),
        lambda e: airshed.interpolate(e["curves"], variogram="sph"),
        lambda e: airshed.pca_stack(["city/dem.tif"], "pca.tif", scaling="z"),
        lambda e: airshed.map_predictor(e["addresses"], "density", "d.tif", kernel="gauss"),
        lambda e: airshed.fit_pcamars(e["no2"], time="2023-01-10 08:00", criterion="Moran"),
    ],
)
def test_a_misspelt_choice_is_an_error(call, examples):
    with pytest.raises(airshed.AirshedError, match="must be one of"):
        call(examples)


@pytest.mark.parametrize(
    "given",
    [
        {"method": "idw", "power": -2},
        {"method": "idw", "power": 40},
        {"method": "spline", "penalty": -1},
        {"nugget": -1, "partial_sill": 5, "range": 900},
    ],
)
def test_a_number_that_the_dialog_would_refuse_is_an_error(given, examples):
    with pytest.raises(airshed.AirshedError, match="(POWER|PENALTY|NUGGET) must be"):
        airshed.interpolate(examples["curves"], **given)


def test_time_slices_need_no_scipy():
    """Importing it would take most of a small job's time through qgis_process."""
    code = "import sys, airshed; airshed.time_slices; print(*sys.modules)"
    assert "scipy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
