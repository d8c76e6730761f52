"""Each person's time-weighted exposure, beside the exposure of staying at home."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...grid.background import cancellable
from ...progress import Progress
from .addresses import Addresses, with_interval
from .columns import ratio, rounded
from .people import People, TimeSpent, home_rows, persons_table
from .stay_times import StayTimes, as_windows
from .stretches import lay_out


class Diaries:
    def __init__(
        self, places: Addresses, times: StayTimes, people: People, progress: Progress
    ) -> None:
        self.places, self.times, self.people = places, times, people
        self.means = places.means(times.windows, progress)
        self.stretches = cancellable(progress, lay_out, times, people.diary, places.xy)
        self.seconds = np.bincount(self.stretches.row, self.stretches.length, len(places))

    @property
    def flags(self) -> dict[str, np.ndarray]:
        return {
            **self.times.flags,
            "overlap": self.stretches.overlaps,
            "no person": self.people.is_nameless & (len(self.people.ids) > 0),
            "usual day": self.times.is_dated & (self.times.length >= 0),
        }

    def person_table(
        self, is_home: np.ndarray | None, home_window: np.ndarray, progress: Progress
    ) -> pd.DataFrame:
        """``is_home`` marks the rows that are labelled as home, where there are labels."""
        people, places, line = self.people, self.places, self.stretches
        counted = people.total(self.seconds * places.on_map)
        exposure, half_width = (
            ratio(people.total(values * line.length, line.row), counted)
            for values in self._stretch_means(progress)
        )
        homes = cancellable(progress, home_rows, places, people, self.times, self.seconds, is_home)
        at_home = np.where(homes < 0, np.nan, places.take(homes).means(home_window, progress)[0])
        first_rows = np.unique(people.diary, return_index=True)[1]
        spent = TimeSpent(
            counted,
            people.total(line.gap, first_rows),
            people.total(line.overlap, first_rows),
            people.total(self.seconds * ~places.on_map),
            people.total(self.seconds * places.extrapolated),
        )
        flags = {
            **spent.flags,
            **{flag: people.total(rows) > 0 for flag, rows in self.times.faults.items()},
            "no home": np.isnan(at_home),
            "extrapolated": spent.extrapolated > 0,
            "usual day": people.total(self.flags["usual day"]) > 0,
        }
        figures = {
            "person": people.ids,
            **with_interval("exposure", exposure, half_width, places.concentrations),
            "home_only": rounded(at_home),
            "difference": rounded(rounded(exposure) - rounded(at_home)),
        }
        return persons_table(figures, spent, flags, places.concentrations, progress)

    def _stretch_means(self, progress: Progress) -> np.ndarray:
        """A stay that kept all its time keeps its mean. Only what is left of others is redone."""
        line = self.stretches
        means = np.array(self.means)[:, line.row]
        cut = np.flatnonzero((self.seconds < self.times.length)[line.row])
        windows = as_windows(line.start[cut], line.length[cut])
        means[:, cut] = self.places.take(line.row[cut]).means(windows, progress)
        return means
