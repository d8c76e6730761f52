"""A table with a row for each person and day, which is made a part at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from ... import limits
from ...arrays import batches, ragged
from ...grid.table_files import write_table
from ...measurements.stamps import DAY
from ...progress import Progress
from .histories import Asked, Histories, per_cent
from .moments import SurfaceClock

_ROWS_AT_ONCE = 150_000


class OwnWindows(NamedTuple):
    histories: Histories
    asked: Asked
    owner: pd.Series  # of each window: its person's id, or its row's number
    date: np.ndarray | None = None  # of each window: the day that its days are counted from


@dataclass(frozen=True)
class DailyTable:
    """Every day of each window. Nothing is computed until it is asked for."""

    windows: OwnWindows
    name: str
    progress: Progress

    def __len__(self) -> int:
        return int(self._days[1].sum())

    def parts(self) -> Iterator[pd.DataFrame]:
        """Consecutive tables of about 150,000 rows, in the order of the people."""
        limits.PERSON_DAYS.check(len(self), "Give shorter windows, or fewer people at a time.")
        return self._parts()

    def to_pandas(self) -> pd.DataFrame:
        return pd.concat(self.parts(), ignore_index=True)

    def write(self, destination: str | PathLike) -> None:
        """Save it as ``.csv``, ``.tsv`` or ``.gpkg``, without ever holding all of it."""
        write_table(str(destination), self.parts())

    @cached_property
    def _days(self) -> tuple[np.ndarray, np.ndarray]:
        """Each window's first day, and how many it touches."""
        clock, asked = SurfaceClock(self.windows.histories.surface.timeline), self.windows.asked
        first, last = (clock.local(time) // DAY for time in (asked.start, asked.end - 1))
        return first, np.where(asked.end > asked.start, last - first + 1, 0).astype(int)

    def _parts(self) -> Iterator[pd.DataFrame]:
        (first, counts), (histories, asked, owner, date) = self._days, self.windows
        clock = SurfaceClock(histories.surface.timeline)
        quiet = Progress(is_cancelled=self.progress.is_cancelled)
        for some in self.progress.each(list(batches(counts, _ROWS_AT_ONCE))):
            group, within = ragged(counts[some])
            window = some.start + group
            day = first[window] + within
            start, end = clock.real(day * DAY), clock.real((day + 1) * DAY)
            bounds = np.maximum(start, asked.start[window]), np.minimum(end, asked.end[window])
            found = histories.over(Asked(asked.history[window], *bounds), quiet)
            owners = owner.iloc[some].astype("category" if owner.dtype == object else int)
            table = {owner.name: owners.array.take(group), "date": date_texts(day)}
            if date is not None:
                table["day"] = (day - date[window]).astype(np.int64)
            table.update(found.columns(), coverage=per_cent(found.spent.counted, end - start))
            yield pd.DataFrame(table)


def date_texts(days: np.ndarray) -> pd.Categorical:
    """As 2024-03-31, from days since 1970."""
    codes, distinct = pd.factorize(days)
    texts = np.datetime_as_string(distinct.astype(np.int64).astype("datetime64[D]"))
    return pd.Categorical.from_codes(codes, texts.tolist())
