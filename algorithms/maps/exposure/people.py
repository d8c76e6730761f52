"""Whose each stay is, where they live, and the table with a row for each of them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...measurements.stamps import DAY, HOUR
from ...progress import Progress
from .addresses import Addresses
from .columns import flag_texts, rounded
from .concentrations import Concentrations
from .stay_times import StayTimes

_SAME_PLACE = 50.0  # metres
_NIGHT = 3 * HOUR
_WARNINGS = {
    "gap": "a gap in their diary or history, which is left out of their mean",
    "overlap": "stays that overlap, where the shortest stay counts (a diary of several days "
    "needs dates in its times, or DAY_FIELD)",
    "off map": "time off the map, which is left out of their mean",
    "outside record": "no hour in the record",
    "low coverage": "a mean that is of less than 75% of its window",
    "no home": "no home on the map",
}


@dataclass(frozen=True)
class People:
    """Whose each row is. A row with no person is a diary of its own, and in no one's figures."""

    ids: np.ndarray
    person: np.ndarray  # of each row: a position in ids, or len(ids) for no one
    diary: np.ndarray  # of each row: one number for each person and day

    @classmethod
    def of(cls, persons: np.ndarray, days: np.ndarray | None = None) -> People:
        person, ids = pd.factorize(pd.Series(persons, dtype=object).mask(persons == ""))
        day = 0 if days is None else pd.factorize(days)[0]
        keys = np.where(person < 0, -1 - np.arange(len(person)), person * len(person) + day)
        return cls(ids.to_numpy(), np.where(person < 0, len(ids), person), pd.factorize(keys)[0])

    @property
    def is_nameless(self) -> np.ndarray:
        return self.person == len(self.ids)

    def total(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The sum for each person of values that belong to these rows. NaN adds nothing."""
        return np.bincount(self.person[rows], np.nan_to_num(values), len(self.ids) + 1)[:-1]


class TimeSpent(NamedTuple):
    """Seconds, for each person or window."""

    counted: np.ndarray  # what the mean is of: on the map and, on real dates, in measured hours
    gap: np.ndarray
    overlap: np.ndarray
    off_map: np.ndarray
    extrapolated: np.ndarray

    @property
    def flags(self) -> dict[str, np.ndarray]:
        return {"gap": self.gap > 0, "overlap": self.overlap > 0, "off map": self.off_map > 0}


def home_rows(
    places: Addresses,
    people: People,
    times: StayTimes,
    seconds: np.ndarray,
    is_home: np.ndarray | None,
) -> np.ndarray:
    """Each person's longest stay at the place where they spend most time; -1 for none."""
    candidates = places.is_placed & ~people.is_nameless
    rows = np.flatnonzero(candidates if is_home is None else candidates & is_home)
    person, seconds = people.person[rows], seconds[rows]
    metres = places.metres[rows]
    # Stays that are near each other share a square in one of four staggered grids.
    at_place = np.zeros(len(rows))
    for stagger in product((0, 0.5), repeat=2):
        east, south = np.floor(metres / (2 * _SAME_PLACE) + stagger).T
        square = pd.factorize(east + 1j * south)[0]
        place = pd.factorize(person * len(rows) + square)[0]
        at_place = np.maximum(at_place, np.bincount(place, seconds)[place])
    at_night = ((_NIGHT - times.start) % DAY < times.length)[rows]
    order = np.lexsort((*metres.T, seconds, at_night, at_place, person))
    best = order[np.diff(person[order], append=-1) != 0]
    homes = np.full(len(people.ids), -1)
    homes[person[best]] = rows[best]
    return homes


def persons_table(
    figures: dict,
    spent: TimeSpent,
    flags: dict[str, np.ndarray],
    concentrations: Concentrations,
    progress: Progress,
) -> pd.DataFrame:
    progress.check()
    for flag, meaning in _WARNINGS.items():
        if count := int(np.sum(flags.get(flag, 0))):
            progress.warn(f"People with {meaning}: {count:,} of {len(flags[flag]):,}.")
    names = ("hours", "gap_hours", "overlap_hours", "off_map_hours")
    is_known = (spent.counted > 0) & concentrations.is_diurnal
    return pd.DataFrame(
        {
            **figures,
            **{name: rounded(seconds / HOUR) for name, seconds in zip(names, spent)},
            "extrapolated": pd.array(np.where(is_known, spent.extrapolated > 0, np.nan), "Int64"),
            "flag": flag_texts(flags),
            "unit": concentrations.quantity.unit,
        }
    )
