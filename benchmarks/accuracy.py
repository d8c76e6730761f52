"""Measure every method on held-out stations, and write the tables of docs/accuracy.md.

make accuracy
scripts/in-env python benchmarks/accuracy.py Bradford "NO2, curves"

With words, only the tasks whose names hold one are measured. Results are kept in .dev/accuracy,
and the page is written once every task has one.
"""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import accuracy_data as data
import numpy as np
import pandas as pd
from harness import ROOT, process, replace_table

from airshed.algorithms.models.blend.model import BlendMeans
from airshed.algorithms.models.flur import Flur
from airshed.algorithms.models.spacetime import Spacetime
from airshed.algorithms.predictors.recipe import Sites
from airshed.algorithms.validation import tables
from airshed.algorithms.validation.comparison import Contestant, Study, compare
from airshed.algorithms.validation.contestants import DIURNAL, HOURLY
from airshed.algorithms.validation.hour_by_hour import HourByHour

PAGE = ROOT / "docs" / "accuracy.md"
RESULTS = ROOT / ".dev" / "accuracy"
PLAIN = "blend without dispersion"
POLLUTANTS = {"o3": "O3", "pm10": "PM10", "pm25": "PM2.5"}
# By default these two keep every ready column, which few stations cannot bear.
SELECTING = (
    Contestant("flur (escape)", "FLUR with selection", lambda s, p: Flur(selection="escape")),
    Contestant(
        "spacetime (escape)", "Eq. 14 with selection", lambda s, p: Spacetime(selection="escape")
    ),
)
OF_MEANS = (
    *(each for each in HOURLY if each.name in ("mean", "idw", "kriging", "lur", "forest")),
    Contestant("blend", "the blend", lambda s, p: HourByHour(BlendMeans(), progress=p)),
)


@dataclass(frozen=True)
class Result:
    stations: int
    scores: list[pd.DataFrame]  # for each network, a row a method

    @property
    def rmse(self) -> pd.Series:
        """Pooled over the networks, for the methods that ran on all of them."""
        squares = sum(s["rmse"] ** 2 * s["count"] for s in self.scores)
        return np.sqrt(squares / sum(s["count"] for s in self.scores)).dropna().sort_values()

    @property
    def coverage(self) -> float:
        blend = pd.DataFrame([s.loc["blend"] for s in self.scores])
        return float(np.average(blend["coverage"], weights=blend["count"]))

    @property
    def background_bias(self) -> float:
        """The blend's, as a share of the background stations' mean. NaN where they are unknown."""
        return float(np.mean([s.loc["blend"].get("background_bias", np.nan) for s in self.scores]))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps([self.stations, [s.to_dict() for s in self.scores]]))

    @classmethod
    def load(cls, path: Path) -> Result:
        stations, scores = json.loads(path.read_text())
        return cls(stations, [pd.DataFrame(each) for each in scores])


def without_dispersion(study: Study, sites: Sites) -> Sites:
    return sites.select([recipe for recipe in sites.recipes if not recipe.is_dispersion])


def compared(networks: Iterable[data.StationSet], folds: str = "auto") -> Result:
    """Each network has its own seed for the folds, so one can be given several times."""
    scores = []
    for seed, network in enumerate(networks):
        recipes, is_curve = network.sites.recipes, network.curves.shape[1] > 1
        methods = [*DIURNAL] if is_curve else [*OF_MEANS]
        if any(recipe.is_emission for recipe in recipes):
            methods.append(replace(methods[-1], name=PLAIN, view=without_dispersion))
        methods += SELECTING if recipes[0].is_given else ()
        comparison = compare(Study(network.sites, network.curves), methods, folds, seed)
        views = tables.curve_views(comparison)
        table = tables.standings_table(comparison, views).set_index("method")
        if (rows := network.background) is not None:
            means = comparison.predicted["blend"][rows].mean(), np.nanmean(network.curves[rows])
            table.loc["blend", "background_bias"] = means[0] / means[1] - 1
        scores.append(table)
    return Result(len(network.sites), scores)


def madrid_hours(pollutant: str) -> Result:
    """Through the tool itself, which gives PCAMARS its layers and the measured weather."""
    with tempfile.TemporaryDirectory() as folder:
        scores, errors = Path(folder) / "scores.csv", Path(folder) / "errors.csv"
        process(
            "comparehourly",
            **data.MADRID_MEASUREMENTS,
            VALUE_FIELD=pollutant,
            SOURCES=data.MADRID_SOURCES,
            SOURCE_OPTIONS=data.MADRID_OPTIONS,
            DEM=data.MADRID / "dem.tif",
            WEATHER=f"/vsigzip/{data.MADRID / 'weather.csv.gz'}",
            WEATHER_STATIONS=data.MADRID / "weather_stations.csv",
            MASK=data.MADRID_LAYER + "boundary",
            OUTPUT=scores,
            STATION_ERRORS=errors,
        )
        stations = int(pd.read_csv(errors)["rmse_mean"].count())
        return Result(stations, [pd.read_csv(scores, index_col="method")])


def subsets(network: data.StationSet, size: int, count: int) -> list[data.StationSet]:
    random = np.random.default_rng(size)
    return [network.take(random.permutation(len(network.sites))[:size]) for _ in range(count)]


def tasks() -> dict[str, Callable[[], Result]]:
    found = {}
    for field, name in {"no2": "NO2", **POLLUTANTS}.items():
        found[f"Madrid {name}, hours"] = lambda field=field: madrid_hours(field)
        found[f"Madrid {name}, curves"] = lambda field=field: compared([data.madrid(field)])
    years, seeds = (2022, 2024, 2025), (1, 2, 3)
    return {
        **found,
        "Germany and the Netherlands, curves": lambda: compared([data.germany()]),
        "6 random German and Dutch sets, curves": lambda: compared(subsets(data.germany(), 20, 6)),
        "3 larger such sets, curves": lambda: compared(subsets(data.germany(), 40, 3)),
        "3 simulated cities, curves": lambda: compared(map(data.simulated, seeds)),
        "3 simulated cities, monitors at roads, curves": lambda: compared(
            map(data.simulated_at_roads, seeds), "kfold"
        ),
        "3 simulated cities of pure noise, curves": lambda: compared(map(data.noise, seeds)),
        "Bradford 2023, means": lambda: compared([data.bradford(2023)] * 3),
        "Bradford 2023 with only road classes, means": lambda: compared(
            [data.bradford(2023, counted=False)] * 3
        ),
        "Bradford's other years, means": lambda: compared(map(data.bradford, years)),
        "4 random sets of Bradford's tubes, means": lambda: compared(
            subsets(data.bradford(2023), 45, 4), "kfold"
        ),
    }


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def summary_table(results: dict[str, Result]) -> str:
    rows = []
    for task, result in results.items():
        rmse, bias = result.rmse, result.background_bias
        other = rmse.drop(["blend", PLAIN], errors="ignore").idxmin()
        rows.append(
            [
                *(task, result.stations, f"{rmse['blend']:.2f}", f"{result.coverage:.0%}"),
                f"{bias:+.1%}" if np.isfinite(bias) else "",
                *(f"{other} {rmse[other]:.2f}", f"{rmse['blend'] / rmse[other]:.2f}"),
            ]
        )
    header = ["task", "stations", "blend", "coverage", "background bias", "best other", "ratio"]
    return markdown(header, rows)


def standings_table(result: Result, extra: dict[str, str]) -> str:
    (scores,) = result.scores
    rows = [
        [
            method,
            f"{s.rmse:.2f} ({s.rmse_low:.2f} to {s.rmse_high:.2f})",
            f"{s.behind:.2f} ({s.behind_low:.2f} to {s.behind_high:.2f})" if s.behind else "best",
            *(f"{round(s[column], 2) + 0:.2f}" for column in ("mae", "bias", "skill", *extra)),
            "" if np.isnan(s.coverage) else f"{s.coverage:.0%}",
        ]
        for method, s in scores.dropna(subset="rmse").iterrows()
    ]
    header = ["method", "RMSE", "behind the best", "MAE", "bias", "skill", *extra.values()]
    return markdown([*header, "coverage"], rows)


def every_method_table(results: dict[str, Result]) -> str:
    rmse = pd.DataFrame({task: result.rmse for task, result in results.items()}).T
    rmse = rmse[sorted(rmse.columns, key=lambda method: (method != "blend", method))]
    rows = [
        [task, *(f"**{v:.2f}**" if v == row.min() else "" if v != v else f"{v:.2f}" for v in row)]
        for task, row in rmse.iterrows()
    ]
    return markdown(["task", *rmse.columns], rows)


def sections(results: dict[str, Result]) -> dict[str, str]:
    views = {"spatial_rmse": "spatial RMSE", "temporal_rmse": "temporal RMSE"}
    hourly, others = {"mean_hourly_rmse": "mean of hourly RMSEs"}, dict(results)
    found = {
        "summary": summary_table(results),
        "Madrid hours": standings_table(others.pop("Madrid NO2, hours"), hourly),
        "Madrid curves": standings_table(others.pop("Madrid NO2, curves"), views),
        "Germany curves": standings_table(others.pop("Germany and the Netherlands, curves"), views),
    }
    for kind in ("hours", "curves", "means"):
        own = {task: result for task, result in others.items() if task.endswith(kind)}
        found[f"other {kind}"] = every_method_table(own)
    return found


def main(words: Sequence[str]) -> None:
    if not data.MADRID.exists():
        sys.exit(f"The real data are not in {data.DATA}.")
    work = tasks()
    if unknown := [word for word in words if not any(word in task for task in work)]:
        sys.exit(f"No task's name holds {unknown}. They are:\n" + "\n".join(work))
    RESULTS.mkdir(parents=True, exist_ok=True)
    files = {task: RESULTS / f"{task}.json" for task in work}
    for task in work:
        if not words or any(word in task for word in words):
            result = work[task]()
            result.save(files[task])
            print(task, result.rmse.round(2).to_dict(), f"{result.coverage:.1%}", flush=True)
    if not all(file.exists() for file in files.values()):
        return
    filled = sections({task: Result.load(file) for task, file in files.items()})
    for name, table in filled.items():
        replace_table(PAGE, name, table)
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main(sys.argv[1:])
