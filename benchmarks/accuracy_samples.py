"""Samples at held-out sites: the tables of docs/samples.md.

make accuracy, or for one table: scripts/in-env python benchmarks/accuracy_samples.py madrid
"""

from __future__ import annotations

import sys
from dataclasses import replace

import accuracy_data as data
import numpy as np
import pandas as pd
from accuracy import markdown
from harness import DATA, ROOT, replace_table

import airshed
from airshed.algorithms.measurements.record import Record
from airshed.algorithms.models.blend.model import Blend
from airshed.algorithms.models.samples.methods import OnHours
from airshed.algorithms.models.samples.observations import Observations, monitor_means
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.folds import make_folds
from airshed.algorithms.validation.held_out import held_out
from airshed.algorithms.validation.scores import score

PAGE = ROOT / "docs" / "samples.md"
MONITORS, FORTNIGHTS, DRAWS = 5, 3, 6
FORTNIGHT = np.timedelta64(14, "D")
MESA_SIGNS = {"log10": "-", "km.to.coast": "+", "s2000": "+"}


def thinned(record: Record, seed: int) -> tuple[Observations, Record]:
    """A few stations stay monitors. Each other keeps three fortnights, drawn from the year."""
    rng, count = np.random.default_rng(seed), len(record.stations)
    monitors = np.sort(rng.choice(count, MONITORS, replace=False))
    rows = []
    for site in np.setdiff1d(np.arange(count), monitors):
        for start in record.times[0] + FORTNIGHT * rng.choice(26, FORTNIGHTS, replace=False):
            hours = record.values[
                (record.times >= start) & (record.times < start + FORTNIGHT), site
            ]
            if np.isfinite(hours).mean() >= 0.75:
                rows.append((site, start, start + FORTNIGHT, np.nanmean(hours), False))
    samples = pd.DataFrame(rows, columns=["site", "start", "end", "value", "is_monitor"])
    means = monitor_means(record.take(monitors), [])
    means = means.assign(site=monitors[means["site"]], is_monitor=True)
    return Observations.of(pd.concat([samples, means]), count), record.take(monitors)


def madrid() -> str:
    """Each station is held out in turn, and scored on its real mean of the whole year."""
    network = data.madrid("no2")
    sites, truth = network.sites, network.curves.mean(axis=1)
    folds, numbers = make_folds(sites.xy, "loo"), np.arange(len(sites))
    every = held_out(Blend(), sites, network.curves, folds, Progress()).predicted.mean(axis=1)
    full, errors, alone = score(truth, every).rmse, [], []
    for seed in range(DRAWS):
        observations, record = thinned(network.record, seed)
        method = OnHours(Blend(), observations, Progress(), record)
        errors.append(held_out(method, sites, numbers, folds, Progress(), truth).scores.rmse)
        predicted = np.empty(len(sites))
        for test in folds:
            train = np.setdiff1d(numbers[observations.has_monitor], test)
            model = Blend().fit(sites.take(train), network.curves[train])
            predicted[test] = model.predict(sites.take(test)).mean(axis=1)
        alone.append(score(truth, predicted).rmse)
        print(seed, full, errors[-1], alone[-1], flush=True)
    rows = [[f"all {len(sites)} monitors", f"{full:.2f}", "1", ""]]
    for name, found in (
        (f"{MONITORS} monitors, and {FORTNIGHTS} fortnights at each other station", errors),
        (f"the {MONITORS} monitors alone", alone),
    ):
        ratios = np.array(found) / full
        spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
        rows.append([name, f"{np.mean(found):.2f}", f"{ratios.mean():.3f}", spread])
    return markdown(["Madrid, annual NO2", "RMSE", "ratio", f"in {DRAWS} draws"], rows)


def mesa() -> str:
    """Through the same call as blendfit. Its dates are the middles of the fortnights."""
    folder = DATA / "mesa_la"
    stations = pd.read_csv(folder / "stations.csv", dtype={"station": str})
    table = pd.read_csv(folder / "two_week_means.csv", dtype={"station": str}, parse_dates=["date"])
    for name, days in (("start", -7), ("end", 7)):
        table[name] = (table["date"] + pd.Timedelta(days=days)).dt.strftime("%Y-%m-%d %H:%M")
    samples = airshed.Samples(table, stations, "nox")
    signs = {c: sign for c in stations for start, sign in MESA_SIGNS.items() if c.startswith(start)}
    columns = [airshed.Source(column=column) for column in signs]
    rows = [["published", "16.25", "10.58", ""]]
    for name, sources in (
        ("Blend", columns),
        ("Blend, with expected signs", [replace(s, sign=signs[s.column]) for s in columns]),
    ):
        fit = airshed.fit(samples, sources, folds="none", progress=Progress()).validation
        fold = stations.set_index("station")["fold"][fit.stations.ids].to_numpy()
        folds = [np.flatnonzero(fold == number) for number in np.unique(fold)]
        found = fit.held_out_in(folds, Progress()).held_out_samples
        if found.scores.count != len(table):
            sys.exit(f"Only {found.scores.count} of the {len(table)} fortnights were scored.")
        errors = pd.Series(found.predicted - found.observed).groupby(
            fit.method.observations["site"]
        )
        of_sites = np.sqrt((errors.mean() ** 2).mean())
        rows.append([name, f"{found.scores.rmse:.2f}", f"{of_sites:.2f}", f"{found.coverage:.0%}"])
    return markdown(
        ["Los Angeles, NOx in ppb", "fortnights", "site means", "in the 90% interval"], rows
    )


def main(chosen: list[str]) -> None:
    if not data.MADRID.exists():
        sys.exit(f"The real data are not in {DATA}.")
    for measure in (madrid, mesa):
        if (name := measure.__name__) in chosen or not chosen:
            print(table := measure(), flush=True)
            replace_table(PAGE, name, table)


if __name__ == "__main__":
    main(sys.argv[1:])
