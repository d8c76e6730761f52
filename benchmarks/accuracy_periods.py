"""Counts and percentiles at held-out stations: the table of docs/periods.md.

make accuracy, or scripts/in-env python benchmarks/accuracy_periods.py
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

import accuracy_data as data
import numpy as np
from accuracy import markdown
from accuracy_dates import CITIES, POLLUTANTS, measurements
from harness import DATA, ROOT, replace_table

import airshed
from airshed.algorithms.models.dated import summaries
from airshed.algorithms.models.dated.daily import DailyValues
from airshed.algorithms.models.dated.errors import TimeMeans
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.held_out import fitted_folds

PAGE = ROOT / "docs" / "periods.md"
KINDS = {"mean": "daily mean", "max8h": "8-hour maximum", "max": "highest hour", "hour": "hours"}
PERCENT, FOLDS = 90, 6


def held_out(city: str, pollutant: str) -> Iterator[tuple[str, np.ndarray, TimeMeans, float]]:
    """For each station and kind: what it measured, the prediction, and their common error."""
    sources = data.madrid_sources() if city == "madrid" else ()
    given = measurements(city, pollutant)
    fit = airshed.fit(given, sources, folds="none", progress=Progress()).validation
    observed = fit.dated.record.values.T
    folds = [np.arange(n, len(fit.sites), FOLDS) for n in range(FOLDS)]
    for model, test in fitted_folds(fit.method, fit.sites, observed, folds, Progress()):
        hours, timeline = model.hours_, model.hours_.timeline
        for station in test:
            place = model.places(fit.sites.take([station]))
            own = np.where(timeline.measured, observed[station], np.nan)
            rows = np.flatnonzero(np.isfinite(own))
            shared = summaries.shared_part(hours.errors, 1, len(rows))
            yield "hour", own[rows], hours.hourly(place, rows), shared
            every = np.arange(len(timeline.days.dates))
            for kind in ("mean", "max", "max8h"):
                values = DailyValues(timeline, kind, every).of_hours(own)
                days = np.flatnonzero(np.isfinite(values))
                (part,) = DailyValues(timeline, kind, days).at(hours, place)
                shared = summaries.shared_part(hours.errors, 24, len(days))
                yield kind, values[days], part.means, shared


def compared(stations: list[tuple[np.ndarray, TimeMeans, float]]) -> np.ndarray:
    """(2, 4, stations): counts and percentiles; measured, mapped, and the interval's ends."""
    limit, found = np.percentile(np.concatenate([s[0] for s in stations]), PERCENT), []
    for values, times, shared in stations:
        count = np.ravel(summaries.count_above(times, limit, shared, True))
        level = summaries.percentile_of(times, PERCENT, shared)
        levels = [np.percentile(values, PERCENT), *level.mean, *level.lower, *level.upper]
        found.append([[(values > limit).sum(), *count], levels])
    return np.moveaxis(found, 0, -1)


def main() -> None:
    if not data.MADRID.exists():
        sys.exit(f"The real data are not in {DATA}.")
    rows, inside = [], []
    for city, pollutant in ((city, pollutant) for city in CITIES for pollutant in POLLUTANTS):
        every = list(held_out(city, pollutant))
        found = np.array([compared([s[1:] for s in every if s[0] == kind]) for kind in KINDS])
        measured, mapped, lower, upper = np.moveaxis(found, 2, 0)
        ratios = mapped.sum(axis=-1) / measured.sum(axis=-1)
        inside.append((lower <= measured) & (measured <= upper))
        name = f"{CITIES[city]} {POLLUTANTS[pollutant]}"
        rows.append([name, *(f"{count:.2f} ({level:.2f})" for count, level in ratios)])
        print(rows[-1], flush=True)
    shares = np.concatenate(inside, axis=-1).mean(axis=-1)
    rows.append(["in the 90% interval", *(f"{count:.0%} ({level:.0%})" for count, level in shares)])
    print(rows[-1])
    replace_table(PAGE, "held out", markdown(["network", *KINDS.values()], rows))


if __name__ == "__main__":
    main()
