"""Small simulated networks with a planted answer, for the blend's tests."""

import numpy as np

from airshed.algorithms.measurements.record import Record
from airshed.algorithms.predictors.recipe import Recipe, Sites
from airshed.algorithms.predictors.stations import Stations
from airshed.algorithms.quantity import Quantity

DAY = 1 + 0.4 * np.sin(2 * np.pi * (np.arange(24) + 0.5) / 24)


def places(count, sources=3, seed=0):
    """Each source has densities at three radii. Column 0 is the first source at 100 m."""
    random = np.random.default_rng(seed)
    recipes = [Recipe(f"s{s}", "density", r) for s in range(sources) for r in (100, 800, 3200)]
    values = random.gamma(2, 1, (count, len(recipes)))
    return Sites(random.uniform(0, 10_000, (count, 2)), values, tuple(recipes))


def stations_at(sites, observed):
    rows = np.arange(len(sites))
    return Stations(rows.astype(str), sites.xy, "EPSG:32630", observed, Quantity(), rows)


def by_land_use(sites):
    return 15 + 6 * sites.values[:, 0]


def by_location(sites):
    return 30 + 10 * np.sin(sites.xy[:, 0] / 2500)


def curves(level, noise=1.0, seed=1):
    random = np.random.default_rng(seed)
    level = level + noise * random.normal(size=len(level))
    return level[:, None] * DAY + 0.2 * random.normal(size=(len(level), 24))


def record(sites, days=20, seed=2):
    """Land use's curve, times a factor for the hour, times a slope from west to east that turns."""
    random = np.random.default_rng(seed)
    hours = 24 * days
    common = np.exp(0.4 * random.normal(size=(hours, 1)))
    slope = 1 + 0.3 * random.uniform(-1, 1, (hours, 1)) * (sites.xy[:, 0] / 5000 - 1)
    values = np.tile(curves(by_land_use(sites)).T, (days, 1)) * common * slope
    values *= 1 + 0.05 * random.normal(size=values.shape)
    times = np.datetime64("2024-01-01T00:00") + 60 * np.arange(hours)
    ids = np.array([f"S{number:03d}" for number in range(len(sites))], dtype=object)
    return Record(ids, times, np.full(hours, np.nan), values)


def rmse(a, b):
    return float(np.sqrt(np.nanmean((a - b) ** 2)))
