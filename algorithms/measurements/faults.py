"""Faults that show in the course of a station's concentrations: stuck values, codes and spikes.

The thresholds are tuned, so that the real networks in docs/methods/measurements.md keep their
clean spells and episodes.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..missing import MISSING_CODE, NEAR_NINES, NINES, is_lone_code
from ..progress import Progress
from .variables import variable_named

STUCK = "a stuck value"
SPIKE = "a spike that no other station comes near"

_STUCK_HOURS = 12
_STUCK_HOURS_AT_ZERO = 48
_STUCK_HOURS_AT_FLOOR = 168
_SATURATED_HOURS = 72
_TIMES_THE_USUAL_RUN = 10
_SIMILAR_RUNS = 50
_TIMES_A_SPIKE = 10
# These form in the air, so unlike particles or SO2 they have no plume that hits one station alone.
_SECONDARY = ("NO2", "O3")
_FEWEST_SHORT_RUNS = 12  # to show how a station behaves when it works


@dataclass(frozen=True)
class Fault:
    station: int
    hours: np.ndarray  # rows of the record
    reason: str


class _Runs:
    """One station's stretches of one value. A gap does not end a stretch."""

    def __init__(self, hours: np.ndarray, readings: np.ndarray) -> None:
        self.hours = hours
        self.first = np.flatnonzero(np.diff(readings, prepend=np.nan) != 0)
        self.length = np.diff(self.first, append=len(readings))
        self.value = readings[self.first]
        self.is_short = self.length < _STUCK_HOURS

    def hours_of(self, chosen: np.ndarray) -> np.ndarray:
        return self.hours[np.repeat(chosen, self.length)]

    def beside(self, run: np.ndarray | np.integer) -> np.ndarray:
        """The higher of the values just before and after."""
        padded = np.pad(self.value, 1, constant_values=-np.inf)
        return np.maximum(padded[run], padded[run + 2])


class _Network:
    """What the stations do together, worked out only if some run is long enough to ask."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    @cached_property
    def median(self) -> np.ndarray:
        return row_medians(self.values)

    @cached_property
    def mostly_varies(self) -> bool:
        changes = (np.abs(np.diff(self.values, axis=0)) > 0).sum(axis=0)
        changes = changes[np.isfinite(self.values).any(axis=0)]
        return bool(2 * (changes >= _FEWEST_SHORT_RUNS).sum() > len(changes))

    @cached_property
    def sample(self) -> np.ndarray:
        some = self.values[:: max(1, len(self.values) // 2000)]
        return some[np.isfinite(some)]

    @cached_property
    def high(self) -> float:
        """The 90th percentile of all readings."""
        return float(np.percentile(self.sample, 90)) if len(self.sample) else np.inf

    @cached_property
    def resolution(self) -> float:
        """The last digit that most readings are rounded to."""
        steps = np.diff(np.unique(self.sample))
        return float(np.median(steps)) if len(steps) else 0.0


def faulty_hours(values: np.ndarray, pollutant: str, progress: Progress) -> list[Fault]:
    """Of concentrations shaped (hours, stations)."""
    faults, network = [], _Network(values)
    for station, column in enumerate(values.T.copy()):
        progress.check()
        hours = np.flatnonzero(np.isfinite(column))
        readings = column[hours]
        runs = _Runs(hours, readings)
        coded = _coded(runs, readings)
        for reason, found in ((MISSING_CODE, coded), (STUCK, _stuck(runs, network) & ~coded)):
            if found.any():
                faults.append(Fault(station, runs.hours_of(found), reason))
                column[faults[-1].hours] = np.nan
        if variable_named(pollutant) in _SECONDARY and len(spikes := _spikes(column, network)):
            faults.append(Fault(station, spikes, SPIKE))
    return faults


def row_medians(values: np.ndarray) -> np.ndarray:
    """Of the known values in each row, NaN where it has none. Faster than numpy's nanmedian."""
    ordered, counts = np.sort(values, axis=1), np.isfinite(values).sum(axis=1)
    rows = np.arange(len(values))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2


def _coded(runs: _Runs, readings: np.ndarray) -> np.ndarray:
    """Codes that real readings at other stations or times hide from a look at the whole table."""
    coded = np.zeros(len(runs.value), dtype=bool)
    if readings.min(initial=0) < 0:
        coded = is_lone_code(readings)[runs.first] & (runs.value < 0)
    nines = np.flatnonzero(np.isin(runs.value, NINES))
    coded[nines] = runs.beside(nines) < NEAR_NINES
    return coded


def _spikes(column: np.ndarray, network: _Network) -> np.ndarray:
    """Hours far above the network's high readings, the station's own, and the others' meanwhile."""
    hours = np.flatnonzero(column > _TIMES_A_SPIKE * network.high)
    if not len(hours):
        return hours
    rows = network.values[hours]
    others = np.sort(np.nan_to_num(rows, nan=-np.inf), axis=1)[:, -2:][:, 0]
    usual = np.maximum(others, np.nanpercentile(column, 90))
    return hours[(np.isfinite(rows).sum(axis=1) > 2) & (column[hours] > _TIMES_A_SPIKE * usual)]


def _stuck(runs: _Runs, network: _Network) -> np.ndarray:
    """Runs far longer than the station's others at about that value, which the air cannot explain.

    Rounding gives long runs too, but it gives them often.
    """
    stuck = np.zeros(len(runs.value), dtype=bool)
    if runs.is_short.all():
        return stuck
    has_worked = runs.is_short.sum() >= _FEWEST_SHORT_RUNS
    if not (has_worked or network.mostly_varies):
        return stuck
    if has_worked:
        working = runs.hours_of(runs.is_short)
        readings = np.repeat(runs.value[runs.is_short], runs.length[runs.is_short])
        floor, ceiling = np.percentile(readings, 10), readings.max()
        usual, network_usual = np.median(readings), np.median(network.median[working])
    else:
        usual = network_usual = np.nanmedian(network.median)
        floor, ceiling = usual, np.inf
    for value in np.unique(runs.value[~runs.is_short]):
        longest = _TIMES_THE_USUAL_RUN * _usual_length(runs, value) if has_worked else 0
        for run in np.flatnonzero((runs.value == value) & ~runs.is_short & (runs.length > longest)):
            length = runs.length[run]
            hours = runs.hours[runs.first[run] :][:length]
            meanwhile = network.median[hours].mean()
            if value <= floor:  # clean air rests at the detection limit, but not for this long
                patience = _STUCK_HOURS_AT_FLOOR if value > 0 else _STUCK_HOURS_AT_ZERO
                is_alone = network.values.shape[1] < 3 or network_usual <= 0
                expected = usual * (1 if is_alone else meanwhile / network_usual)
                stuck[run] = length >= min(patience, len(runs.hours) / 4) and expected > (
                    3 * max(value, network.resolution)
                )
            else:  # and an episode can hold an instrument at the top of its range
                is_episode = value >= ceiling and runs.beside(run) >= value / 2
                stuck[run] = length > _SATURATED_HOURS or not is_episode
    return stuck


def _usual_length(runs: _Runs, value: float) -> float:
    """The 90th percentile of the lengths of the runs at this value and the nearest ones."""
    away = np.abs(runs.value - value)
    count = min(_SIMILAR_RUNS, len(away) - 1)
    similar = away <= np.partition(away, count)[count]
    return float(np.percentile(runs.length[similar], 90, method="lower"))
