"""Real dates at held-out stations: the tables of docs/accuracy-dates.md.

make accuracy, or for some tables: scripts/in-env python benchmarks/accuracy_dates.py dates hours
"""

from __future__ import annotations

import sys
from functools import cache

import accuracy_data as data
import numpy as np
import pandas as pd
from accuracy import markdown
from harness import DATA, ROOT, replace_table
from scipy.spatial.distance import cdist

import airshed
from airshed.algorithms.grid.crs import transform
from airshed.algorithms.measurements.record import Record
from airshed.algorithms.models.dated.model import DatedBlend
from airshed.algorithms.predictors.recipe import Sites
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.held_out import held_out
from airshed.algorithms.validation.held_out_hours import DAYS, HeldOutHours
from airshed.algorithms.validation.scores import score

PAGE = ROOT / "docs" / "accuracy-dates.md"
POLLUTANTS = {"no2": "NO2", "o3": "O3", "pm10": "PM10", "pm25": "PM2.5"}
CITIES = {"madrid": "Madrid", "beijing": "Beijing"}
DAYS_A_STATION = (70, 35, 18, 10)  # limits are set so that about this many days exceed them


def measurements(city: str, pollutant: str) -> airshed.Measurements:
    folder = DATA / city
    return airshed.Measurements(folder / "measurements.csv.gz", folder / "stations.csv", pollutant)


@cache
def validated(city: str, pollutant: str) -> tuple[HeldOutHours, np.ndarray]:
    """Through the same call as blendfit, with its defaults. Also gives the stations' places."""
    sources = data.madrid_sources() if city == "madrid" else ()
    fit = airshed.fit(measurements(city, pollutant), sources, progress=Progress()).validation
    return fit.held_out_hours, fit.sites.xy


def from_other_monitors(observed: np.ndarray, xy: np.ndarray) -> dict[str, np.ndarray]:
    """What studies use: the nearest monitor that has a value, and inverse squared distance."""
    distance = cdist(xy, xy) + np.diag(np.full(len(xy), np.inf))
    measured = np.isfinite(observed)
    nearest = np.where(measured, distance[..., None], np.inf).argmin(axis=1)
    weights = distance**-2.0
    return {
        "nearest": np.take_along_axis(observed, nearest, axis=0),
        "idw": weights @ np.nan_to_num(observed) / np.maximum(weights @ measured, 1e-300),
    }


def dates() -> dict[str, str]:
    errors, coverage, counts = [], [], []
    lengths = ("Hours", DAYS, "Weeks", "Months", "Nine months")
    for city, pollutant in ((city, pollutant) for city in CITIES for pollutant in POLLUTANTS):
        found, xy = validated(city, pollutant)
        task, by_length = [f"{CITIES[city]} {POLLUTANTS[pollutant]}", len(xy)], found.by_length
        row = list(task)
        for each in (by_length[DAYS], by_length["Quarters"]):
            scored = np.where(np.isfinite(each.observed).sum(axis=0) > 1, each.observed, np.nan)
            own, others = score(scored, each.predicted).rmse, from_other_monitors(scored, xy)
            ratios = (own / score(scored, other).rmse for other in others.values())
            row += [f"{value:.2f}" for value in (own, *ratios)]
        errors.append(row)
        shares = (
            f"{by_length[name].coverage:.0%}" if name in by_length else "" for name in lengths
        )
        coverage.append([*task, *shares])
        days = np.sort(by_length[DAYS].observed, axis=None)
        days = days[np.isfinite(days)]
        above = [found.days_above(float(days[-1 - n * len(xy)])) for n in DAYS_A_STATION]
        counts.append(
            [
                *task,
                *(f"{c.expected / c.measured:.2f} ({c.of_means / c.measured:.2f})" for c in above),
            ]
        )
        print(row, coverage[-1], counts[-1], flush=True)
    head, against = ["network", "stations"], ["÷ nearest", "÷ IDW"]
    return {
        "errors": markdown([*head, "days", *against, "quarters", *against], errors),
        "coverage": markdown([*head, *(name.lower() for name in lengths)], coverage),
        "counts": markdown([*head, *(f"{n} days" for n in DAYS_A_STATION)], counts),
    }


def published() -> dict[str, str]:
    """Its score is the mean of three folds' RMSEs, over every value as its authors filled them."""
    folder = DATA / "beijing_aaai22"
    stations = pd.read_csv(folder / "stations.csv", index_col="station")
    rows = pd.read_csv(folder / "measurements.csv.gz", parse_dates=["time"])
    values = rows.pivot(index="time", columns="station", values="pm25")[stations.index]
    times = values.index.to_numpy().astype("datetime64[m]")
    record = Record(
        stations.index.to_numpy(), times, np.full(len(times), np.nan), values.to_numpy()
    )
    sites = Sites.bare(transform(stations[["lon", "lat"]].to_numpy(), "EPSG:4326", "EPSG:32650"))
    folds = [np.flatnonzero(stations["fold"] == fold) for fold in range(3)]
    found = held_out(DatedBlend(record), sites, record.values.T, folds, Progress())
    rmse = [score(found.observed[fold], found.predicted[fold]).rmse for fold in folds]
    theirs = pd.read_csv(folder / "published.csv").iloc[:, :5].to_numpy()
    table = [["**Blend**", *rmse, np.mean(rmse)], *theirs]
    table = [[name, *(f"{value:.2f}" for value in scores)] for name, *scores in table]
    print(table[0], flush=True)
    return {"published": markdown(["method", "fold 1", "fold 2", "fold 3", "mean"], table)}


def hours() -> dict[str, str]:
    rows, ratios = [], []
    for city, name in {"beijing": "Beijing", "basque": "Basque Country"}.items():
        for pollutant in POLLUTANTS:
            methods = ["idw", "spline", "kriging", "forest", "blend"]
            study = airshed.compare_hourly(
                measurements(city, pollutant), methods=methods, progress=Progress()
            )
            rmse = {each.method: each.scores.rmse for each in study.comparison.standings}
            own, (other, best) = rmse.pop("blend"), next(iter(rmse.items()))
            ratios.append(own / best)
            stations = np.isfinite(study.comparison.observed).any(axis=1).sum()
            task = [f"{name} {POLLUTANTS[pollutant]}", stations]
            rows.append([*task, f"{own:.2f}", f"{other} {best:.2f}", f"{ratios[-1]:.3f}"])
            print(rows[-1], flush=True)
    rows.append(["geometric mean", "", "", "", f"{np.exp(np.mean(np.log(ratios))):.3f}"])
    return {"hours": markdown(["network", "stations", "Blend", "best other", "ratio"], rows)}


def main(chosen: list[str]) -> None:
    if not data.MADRID.exists():
        sys.exit(f"The real data are not in {DATA}.")
    for measure in (dates, published, hours):
        if measure.__name__ in chosen or not chosen:
            for name, table in measure().items():
                replace_table(PAGE, name, table)


if __name__ == "__main__":
    main(sys.argv[1:])
