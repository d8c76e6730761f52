"""blendfit with SAMPLES, on a simulated town with planted seasons, bias and noise."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gis import read_raster, read_table
from qgis.core import QgsProcessingException
from tube_town import BY_MONTH, LEVELS, PATTERN, TubeTown

from airshed.algorithms.maps.dated_surface import DatedSurface

YEAR, WINTER, SUMMER = range(12), (0, 1), (6, 7)
# Half the sites are sampled in winter and half in summer.
CAMPAIGNS = {site: WINTER if site % 2 else SUMMER for site in range(6, 46)}


@pytest.fixture
def town(tmp_path):
    return TubeTown(tmp_path)


def fit(run, town, tubes, **more):
    outputs = {"OUTPUT": town.folder / "map.tif", "MODEL": town.folder / "model.json"}
    return run("blendfit", **{**town.fit, **outputs, "SAMPLES": town.layer(tubes), **more})


def predicted(run, town, found, **period):
    points = town.layer(pd.DataFrame({"site": range(46, 60), "n": range(14)}), "homes")
    given = {"MODEL": found["MODEL"], "PREDICTORS": [town.traffic], "POINTS": points, **period}
    return read_table(
        run("predict", **given, OUTPUT_POINTS=town.folder / "at.gpkg")["OUTPUT_POINTS"]
    )


def error(values, truth):
    return np.sqrt(np.mean((np.squeeze(values) / truth - 1) ** 2))


def test_one_site_that_runs_all_year_takes_the_season_out_of_the_others(run, town):
    found = fit(run, town, town.tubes({**CAMPAIGNS, 0: YEAR, 1: YEAR}))
    assert BY_MONTH[0] > 1.8 * BY_MONTH[6]
    assert error(read_raster(found["OUTPUT"])[0], LEVELS) < 0.05
    assert found["RMSE"] < 0.06 * LEVELS.mean()
    assert "never sampled" not in found["log"]

    whole = predicted(run, town, found)["predicted"]
    january = predicted(run, town, found, START="2023-01-01", END="2023-02-01")
    assert error(january["predicted"], town.levels[46:] * BY_MONTH[0]) < 0.06
    assert (january["lower"] < january["predicted"]).all()
    longer = predicted(run, town, found, START="2023-01-01", END="2024-12-31")
    assert np.allclose(longer["predicted"], whole, rtol=1e-5)
    assert np.allclose(longer["coverage"], 50)
    with pytest.raises(QgsProcessingException, match="samples are of 2023"):
        predicted(run, town, found, START="2021-01-01", END="2021-02-01")

    given = {"MODEL": found["MODEL"], "PREDICTORS": [town.traffic], "START": "2023-07-01"}
    july = run("predict", **given, END="2023-08-01", OUTPUT=town.folder / "july.tif")
    assert error(read_raster(july["OUTPUT"])[0], LEVELS * BY_MONTH[6]) < 0.1


def test_campaigns_that_nothing_links_are_warned_of(run, town):
    assert "2 groups" in fit(run, town, town.tubes(CAMPAIGNS), FOLDS="none")["log"]


def test_monitors_give_the_season_the_bias_and_a_dated_surface(run, town):
    winter = dict.fromkeys(range(6, 46), WINTER)
    tubes = town.tubes({**winter, 0: WINTER, 1: WINTER, 2: WINTER}, 1.3, 0.08, replicates=3)
    found = fit(run, town, tubes, **town.monitors([0, 1, 2, 3]), REPORT=town.folder / "fit.html")
    dated = DatedSurface.open(found["OUTPUT"])
    assert sorted(dated.record.stations) == ["M0", "M1", "M2", "M3"]
    assert error(predicted(run, town, found)["mean"], town.levels[46:]) < 0.05
    day = predicted(run, town, found, START="2023-07-04", END="2023-07-05")["predicted"]
    # Four monitors cannot tell how a clean day treats places that are busier than any of them.
    known = town.levels[46:] <= town.levels[:4].max()
    assert error(day[known], town.levels[46:][known] * PATTERN["2023-07-04"].mean()) < 0.07

    report = Path(found["REPORT"]).read_text(encoding="utf-8")
    assert float(
        re.search(r"at 3 sites with both, samples read ([\d.]+)", report)[1]
    ) == pytest.approx(1.3, abs=0.06)
    assert float(re.search(r"Between replicates</td><td>([\d.]+)%", report)[1]) == pytest.approx(
        8, abs=1.2
    )
    assert "Real dates" in report
    assert "one site" not in found["log"]


@pytest.mark.parametrize("bias", [1.0, 1.3])
def test_a_bias_shows_on_the_map_too_and_daily_means_are_monitors(run, town, bias):
    hours = town.hours([0, 1, 2, 3, 4])
    days = hours.groupby(["station", hours["time"].dt.strftime("%Y-%m-%d").rename("start")])
    days = days["value"].mean().reset_index()
    days = days.assign(end=days["start"], site=days["station"].str[1:].astype(int))
    found = fit(run, town, town.tubes(CAMPAIGNS, bias), MEASUREMENTS=town.layer(days, "days"))
    assert error(read_raster(found["OUTPUT"])[0], LEVELS) < 0.05


@pytest.mark.parametrize("monitors", [[0], [0, 1]])
def test_one_or_two_monitors_are_enough(run, town, monitors):
    report = town.folder / "report.html"
    found = fit(run, town, town.tubes(CAMPAIGNS), **town.monitors(monitors), REPORT=report)
    # The monitors are never held out, which must not blank the other sites' scores.
    text = re.sub(r"(<[^>]*>|\s)+", " ", report.read_text(encoding="utf-8"))
    assert re.search(r"Held out RMSE MAE Bias R² Skill Stations \d", text)
    week = predicted(run, town, found, START="2023-04-03", END="2023-04-10")["predicted"]
    assert error(week, town.levels[46:] * PATTERN["2023-04-03":"2023-04-09"].mean()) < 0.07
    assert found["RMSE"] > 0


@pytest.mark.parametrize("tool", ["stationvalues", "diurnalcurves"])
def test_winter_samples_are_scaled_to_stations_of_the_whole_year(run, town, tool):
    stations = run(tool, **town.monitors(list(range(6))), OUTPUT=town.folder / "means.gpkg")
    tubes = town.tubes(dict.fromkeys(CAMPAIGNS, WINTER))
    table = predicted(run, town, fit(run, town, tubes, STATIONS=stations["OUTPUT"]))
    assert error(table["mean" if tool == "diurnalcurves" else "predicted"], town.levels[46:]) < 0.05


def test_the_screen_leaves_out_what_cannot_be_right(run, town):
    tubes = town.tubes(dict.fromkeys(range(20), range(6))).assign(pollutant="NO2")
    clean = read_raster(fit(run, town, tubes, FOLDS="none")["OUTPUT"])[0]
    town.xy[33] += 900_000
    wrong = town.tubes({30: [0], 31: [1], 32: range(6), 33: [2], 34: [3], 35: [4], 0: [5]})
    wrong["value"] *= [0, 0, *[1000] * 6, 1, 1, 1, 0]
    wrong.loc[[0, 1, 11], "value"] = -999, 99999, 1900
    wrong.loc[9, "end"], wrong.loc[10, "start"] = "2022-01-01", "lost"
    wrong["value"] = wrong["value"].where(wrong["site"] != 32, 600)
    both = pd.concat([tubes, wrong.drop(11).assign(pollutant="NO2"), tubes[:5]])
    found = fit(run, town, both, FOLDS="none")
    assert all(f"T{site}a" in found["log"] for site in range(30, 36))
    assert np.allclose(read_raster(found["OUTPUT"])[0], clean)

    tubes.loc[7, "value"] *= 20
    assert "T1a (" in (found := fit(run, town, tubes, FOLDS="none"))["log"]
    assert error(read_raster(found["OUTPUT"])[0], clean) < 0.01


def test_what_cannot_be_compared_is_refused(run, town):
    tubes, monitors = town.tubes(CAMPAIGNS), town.monitors([0, 1, 2])
    earlier = tubes.replace("2023", "2019", regex=True)
    for given, more, message in (
        (tubes.assign(unit=np.resize(["ppb", "µg/m³"], len(tubes))), {}, "mixes units"),
        (tubes.assign(unit="ppb"), {**monitors, "UNIT": "µg/m³"}, "one unit"),
        (tubes.assign(value=tubes["value"] / 1000), monitors, "times as high"),
        (earlier, monitors, "did not measure while"),
        (tubes.drop(columns="end"), {}, "“end”"),
    ):
        with pytest.raises(QgsProcessingException, match=message):
            fit(run, town, given, **more)


def test_comparemeans_adjusts_samples_for_every_method(run, town):
    tubes = town.tubes({**CAMPAIGNS, 0: YEAR, 1: YEAR})
    tubes["kind"] = np.where(town.levels[tubes["site"]] > 35, "kerb", "quiet")
    given = {"SAMPLES": town.layer(tubes), "PREDICTORS": [town.traffic], "FOLDS": "kfold"}
    outputs = {"OUTPUT": town.folder / "scores.gpkg", "REPORT": town.folder / "scores.html"}
    found = run("comparemeans", **given, **outputs, METHODS=["lur", "blend"], TYPE_FIELD="kind")
    rmse = read_table(found["OUTPUT"]).set_index("method")["rmse"]
    assert rmse["lur"] < 0.2 * rmse["mean"]
    assert rmse["blend"] == pytest.approx(run("blendfit", **given)["RMSE"])
    assert "<td>kerb</td>" in Path(found["REPORT"]).read_text(encoding="utf-8")


def test_two_like_monitors_do_not_throw_the_hours_of_other_places(run, town):
    assert town.levels[1] == pytest.approx(town.levels[3], rel=0.02)
    found = fit(run, town, town.tubes(CAMPAIGNS), **town.monitors([1, 3]), FOLDS="none")
    hour = predicted(run, town, found, START="2023-04-03 08:00")["predicted"]
    assert error(hour, town.levels[46:] * PATTERN["2023-04-03 08:00"]) < 0.25
