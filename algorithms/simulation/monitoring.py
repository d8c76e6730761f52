"""The city's monitors and weather stations, and a year of what they record."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from ..measurements.record import Record
from ..quantity import Quantity
from .layout import CENTRE, TownPlan
from .shapes import along

NO2 = Quantity("NO2", "µg/m³")
TIMES = np.arange("2023-01-01T00", "2024-01-01T00", dtype="datetime64[h]").astype("datetime64[m]")
MISSES_WINTER = "SIM07"
EPISODE = np.array(["2023-11-20", "2023-11-25"], "datetime64[m]")  # of high pressure and still air

_HOUR = np.arange(len(TIMES)) % 24
_DAY = np.arange(len(TIMES)) // 24
_WINTER = np.cos((_DAY - 15) * 2 * np.pi / 365)
_AFTERNOON = np.cos((_HOUR - 15) * np.pi / 12)


@dataclass(frozen=True)
class MonitorSites:
    ids: np.ndarray
    xy: np.ndarray
    kinds: np.ndarray


def place_stations(layout: TownPlan, rng: np.random.Generator) -> MonitorSites:
    """Forty monitors, spread out within the kinds of site that real networks use."""
    main = np.vstack([along(road.path, 60) for road in layout.roads if road.kind != "street"])
    homes = layout.block_centres()
    kerbs = main[cdist(main, homes[::3]).min(axis=1) < 220]
    works = np.array([block.industrial for block in layout.blocks])
    choices = [
        ("traffic", 14, kerbs + rng.normal(0, 22, kerbs.shape)),
        ("background", 18, homes[~works]),
        ("industrial", 2, homes[works]),
        ("park", 3, np.array([park[:-1].mean(axis=0) for park in layout.parks])),
        ("rural", 3, CENTRE + 0.93 * (layout.boundary - CENTRE)),
    ]
    placed = np.empty((0, 2))
    town = shapely.Polygon(layout.boundary).buffer(-100, 1)
    for _, count, candidates in choices:
        inside = shapely.contains_xy(town, candidates)
        # A town may lack a kind of site, such as works.
        placed = _add_apart(placed, candidates[inside] if inside.any() else homes, count, rng)
    kinds = np.repeat([kind for kind, _, _ in choices], [count for _, count, _ in choices])
    return MonitorSites(_ids("SIM", len(placed)), placed.round(1), kinds)


def place_weather_stations(layout: TownPlan, rng: np.random.Generator) -> MonitorSites:
    xy = _add_apart(np.empty((0, 2)), layout.block_centres(), 8, rng).round(1)
    return MonitorSites(_ids("SIMW", len(xy)), xy, np.full(len(xy), "weather"))


def _ids(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{number + 1:02d}" for number in range(count)])


def _add_apart(
    placed: np.ndarray, candidates: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    for _ in range(count):
        tried = candidates[rng.integers(len(candidates), size=6)]
        room = cdist(tried, placed).min(axis=1, initial=np.inf)
        placed = np.vstack([placed, tried[np.argmax(room)]])
    return placed


def _drift(rng: np.random.Generator, hours: float, columns: int = 1) -> np.ndarray:
    """Noise of variance 1 that remembers about ``hours``, shaped (times, columns)."""
    memory = np.exp(-1 / hours)
    shocks = rng.standard_normal((len(TIMES), columns))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)


def _patchy(rng: np.random.Generator, hours: float, xy: np.ndarray) -> np.ndarray:
    """Drift that nearby sites share."""
    shared = np.exp(-cdist(xy, xy) / 3000) + 1e-9 * np.eye(len(xy))
    return _drift(rng, hours, len(xy)) @ np.linalg.cholesky(shared).T


class CityWeather:
    """The weather over the whole city. Each attribute is shaped (times, 1)."""

    def __init__(self, rng: np.random.Generator) -> None:
        start, end = (EPISODE - TIMES[0]) / np.timedelta64(1, "h")
        hours = np.arange(len(TIMES))[:, None]
        settled = np.interp(hours, [start - 24, start, end - 12, end + 12], [0, 1, 1, 0])
        self.high_pressure = (1 - settled) * _drift(rng, 70) + 3.4 * settled
        gusts = 0.3 * (1 - 0.6 * settled) * _drift(rng, 14) - 0.3 * self.high_pressure
        self.wind_speed = 2.8 * np.exp(gusts + 0.22 * _AFTERNOON[:, None])
        self.wind_from = 4.4 + 1.2 * _drift(rng, 40)  # radians clockwise from north
        self.warmth = (4 * _AFTERNOON - 8.5 * _WINTER)[:, None] + 2.5 * _drift(rng, 60)

    def readings(
        self, sites: MonitorSites, elevation: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """What each weather station records, shaped (times, stations)."""
        heat_island = 2 * np.exp(-np.hypot(*(sites.xy - CENTRE).T) / 2500)
        local = heat_island - 0.0065 * elevation + 0.4 * _patchy(rng, 5, sites.xy)
        humidity = 68 - 2.1 * (self.warmth + local) + 7 * _patchy(rng, 20, sites.xy)
        exposed = (0.8 + elevation / 350) * np.exp(0.15 * _patchy(rng, 3, sites.xy))
        veer = 0.2 * _patchy(rng, 3, sites.xy)
        return {
            "temp_c": 13.5 + self.warmth + local,
            "rh_pct": np.clip(humidity, 12, 100),
            "wind_speed_ms": self.wind_speed * exposed,
            "wind_dir_deg": np.degrees(self.wind_from + veer) % 360,
            "pressure_hpa": 1015 + 7 * self.high_pressure - 0.12 * elevation,
        }


def measure(
    sites: MonitorSites, curves: np.ndarray, weather: CityWeather, rng: np.random.Generator
) -> Record:
    """A year of hours whose means by hour of day, but for gaps and noise, are ``curves``."""
    level = curves.mean(axis=1)
    local_share = 1 - 0.6 * level.min() / level
    weekend = (_DAY % 7 == 0) | (_DAY % 7 == 6)  # the year starts on a Sunday
    east, north = (sites.xy - CENTRE).T / 5000
    downwind = -east * np.sin(weather.wind_from) - north * np.cos(weather.wind_from)
    anomaly = np.exp(
        0.3 * _WINTER[:, None]
        - 0.4 * weekend[:, None] * local_share
        - (1.1 - 0.5 * local_share) * np.log(weather.wind_speed)
        + 0.2 * downwind
        + 0.17 * _patchy(rng, 6, sites.xy)
        + 0.1 * _drift(rng, 2, len(level))
    ).reshape(-1, 24, len(level))
    values = (curves.T * anomaly / anomaly.mean(axis=0)).reshape(len(TIMES), -1)
    values = np.maximum(values + rng.normal(0, 1, values.shape), 0).round(1)

    values[rng.random(values.shape) < 0.01] = np.nan
    for station in range(len(level)):
        for start in rng.integers(len(TIMES), size=4):
            values[start : start + int(rng.uniform(6, 120)), station] = np.nan
    # January and February: enough to bias a plain mean, while passing a 75% capture rule.
    values[np.ix_(_DAY < 59, sites.ids == MISSES_WINTER)] = np.nan
    return Record(sites.ids, TIMES, np.zeros(len(TIMES)), values, NO2)
