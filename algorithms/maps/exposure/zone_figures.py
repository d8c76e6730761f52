"""What all figures by zone share: who is counted, the flags, and the fifths of the population."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import AirshedError
from ...progress import Progress
from .attributes import FIFTHS, Attribute, zones_overlap
from .columns import flag_texts, rounded
from .zonal import ON_MAP, PEOPLE, ZonalSums

Columns = dict[str, np.ndarray]
_NOBODY = 1e-9  # of a zone's people: fewer than this is rounding


@dataclass(frozen=True)
class ZoneFigures:
    table: pd.DataFrame  # a row for each zone
    overall: pd.Series  # the same for all zones together
    total: float  # people in the layer, in a zone or not

    @property
    def on_map(self) -> float:
        return self.overall["population"] - self.overall["off_map"]

    @property
    def in_no_zone(self) -> float:
        outside = self.total - self.overall["population"]
        return outside if outside > 10 * _NOBODY * self.total else 0.0


def people_on_map(sums: ZonalSums) -> np.ndarray:
    on_map = sums.by_zone(ON_MAP)
    return np.where(on_map > _NOBODY * sums.by_zone(PEOPLE), on_map, 0)


def zone_figures(
    sums: ZonalSums, columns: Callable[[ZonalSums], Columns], progress: Progress
) -> ZoneFigures:
    counts, on_map = _counts(sums), people_on_map(sums)
    people, off_map = counts.values()
    if not people[-1] > 0:
        raise AirshedError("Nobody in POPULATION lives in ZONES. Check that they overlap.")
    if not on_map[-1] > 0:
        raise AirshedError("Nobody in ZONES lives on the map. Check that they overlap INPUT.")
    has_shape = np.append(sums.census.has_shape, True)
    flags = {
        "no geometry": ~has_shape,
        "no people": has_shape & (people <= 0),
        "off map": (people > 0) & (on_map == 0),
        "partly off map": (off_map > 0) & (on_map > 0),
    }
    table = _table({**counts, **columns(sums)}).assign(flag=flag_texts(flags))
    found = ZoneFigures(table.iloc[:-1], table.iloc[-1], sums.census.total)
    progress.info(
        f"Of {found.total:,.0f} people, {found.on_map:,.0f} are in a zone and on the map, "
        f"{off_map[-1]:,.0f} are in a zone but off the map, and {found.in_no_zone:,.0f} in no zone."
    )
    if off_map[-1] >= 0.5:
        progress.warn(
            "People who live off the map, and are left out of their zone's figures: "
            f"{off_map[-1]:,.0f}."
        )
    if zones_overlap(sums):
        progress.warn(
            "Zones overlap. Each counts all its people, and the overall figures count them once."
        )
    return found


def fifths_table(
    sums: ZonalSums, by: Attribute, columns: Callable[[ZonalSums], Columns], progress: Progress
) -> pd.DataFrame:
    if (unknown := by.people(sums)[np.isnan(by.values)].sum()) >= 0.5:
        progress.warn(f"People with no “{by.field}”, who are in no fifth: {unknown:,.0f}.")
    fifths = by.fifths(sums)
    sums = sums.among(fifths.members)
    table = _table({"from": fifths.lowest, "to": fifths.highest, **_counts(sums), **columns(sums)})
    table.insert(0, "fifth", np.arange(1, FIFTHS + 1))
    return table


def _counts(sums: ZonalSums) -> Columns:
    people = sums.by_zone(PEOPLE)
    off_map = people - sums.by_zone(ON_MAP)
    return {"population": people, "off_map": np.where(off_map > _NOBODY * people, off_map, 0)}


def _table(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame({name: rounded(values) + 0.0 for name, values in columns.items()})
