"""The whole simulated city, from one seed.

>>> city = simulate(seed=1)
>>> city.truth.at(city.stations.xy, [8.5, 17.0]).shape
(40, 2)
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..measurements.record import Record
from ..progress import Progress
from . import monitoring, people
from .layout import TownPlan, make_layout
from .truth import TrueField, make_terrain, sample


@dataclass(frozen=True)
class City:
    seed: int
    layout: TownPlan
    terrain: np.ndarray
    truth: TrueField
    stations: monitoring.MonitorSites
    record: Record
    weather_stations: monitoring.MonitorSites
    weather: dict[str, np.ndarray]  # each shaped (times, weather stations)
    pois: dict[str, np.ndarray]
    addresses: np.ndarray
    diaries: list[people.Stay]
    cohort: list[people.Residence]


def simulate(seed: int = 1, progress: Progress | None = None) -> City:
    rng = np.random.default_rng(seed)
    layout = make_layout(rng, progress or Progress())
    terrain = make_terrain(layout, rng)
    truth = TrueField(layout, terrain, rng)
    stations = monitoring.place_stations(layout, rng)
    masts = monitoring.place_weather_stations(layout, rng)
    weather = monitoring.CityWeather(rng)
    record = monitoring.measure(stations, truth.hourly_means(stations.xy), weather, rng)
    readings = weather.readings(masts, sample(terrain, masts.xy), rng)
    pois = people.place_pois(layout, rng)
    addresses = people.place_addresses(layout, rng)
    diaries = people.write_diaries(addresses, pois, rng)
    cohort = people.recruit_cohort(layout, rng)
    return City(
        seed,
        layout,
        terrain,
        truth,
        stations,
        record,
        masts,
        readings,
        pois,
        addresses,
        diaries,
        cohort,
    )
