"""Population-weighted exposure by zone: Σ people × concentration / Σ people, on the map."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...measurements.importer.units import CONCENTRATIONS, unit_named
from ...models.gaussian_process import Z90
from ...predictors.stations import HOUR_FIELDS
from ...progress import Progress
from .attributes import Attribute
from .census import Census
from .columns import ratio
from .day_sums import DaySums
from .exposure_map import ExposureMap, just_over
from .sum_errors import draw_quantiles, normal_density, share_interval
from .thresholds import count_columns
from .zonal import ByPatch, PeopledCells, Tally, ZonalSums
from .zone_figures import Columns, ZoneFigures, fifths_table, people_on_map, zone_figures

# Means are tallied by the leading bits of their float32, which is to within 0.8% in any unit.
_DROPPED_BITS = 16
_LEVELS = (np.arange(2**16, dtype=np.uint32) << _DROPPED_BITS).view(np.float32)
_SHARE_DECIMALS = 7  # of the people expected above a threshold, which is never quite 0


@dataclass(frozen=True)
class PopulationExposure(ZoneFigures):
    thresholds: dict[str, float]  # by the name of their column
    fifths: pd.DataFrame | None
    above_by_hour: np.ndarray  # the first threshold, going by the map's values
    levels: np.ndarray  # the means that occur, rising
    people: np.ndarray  # at each of them


def population_exposure(
    air: ExposureMap,
    census: Census,
    thresholds: tuple[float, ...],
    fifths_by: Attribute | None,
    progress: Progress,
) -> PopulationExposure:
    figures = _Figures(air, dict(zip(count_columns(thresholds), thresholds)))
    sums = air.sums(census, figures.of_cells, progress)
    zones = zone_figures(sums, figures.of_zones, progress)
    occur = np.flatnonzero(sums.tallies["levels"])
    occur = occur[np.argsort(_LEVELS[occur])]
    return PopulationExposure(
        **vars(zones),
        thresholds=figures.thresholds,
        fifths=fifths_table(sums, fifths_by, figures.of_zones, progress) if fifths_by else None,
        above_by_hour=sums.tallies.get("above_by_hour", np.zeros(len(HOUR_FIELDS))),
        levels=_LEVELS[occur].astype(float),
        people=sums.tallies["levels"][occur],
    )


@dataclass(frozen=True)
class _Figures:
    air: ExposureMap
    thresholds: dict[str, float]

    @cached_property
    def _day(self) -> DaySums | None:
        surface = self.air.concentrations.surface
        if self.air.period or surface is None:
            return None
        return DaySums(surface.curves, next(iter(self.thresholds.values()), None))

    def of_cells(self, cells: PeopledCells) -> dict[str, Any]:
        """What each person adds to their zone's sums."""
        air, found = self.air, self._day(cells) if self._day else {}
        means = air.at(cells, found.get("mean"))
        level = means.mean.astype(np.float32).view(np.uint32) >> _DROPPED_BITS
        found.update(mean=means.mean, levels=Tally(np.bincount(level, cells.people, len(_LEVELS))))
        if air.concentrations.is_diurnal:
            found["extrapolated"] = air.concentrations.extrapolated(cells.values) == 1
        if air.change:
            found["change"] = air.change_at(cells)
        for name, threshold in self.thresholds.items():
            found[f"{name}_map"] = means.mean > just_over(threshold)
        if means.deviation is not None:
            # How far each figure moves when the cell is wrong by one standard deviation.
            moves = np.empty((len(level), 1 + len(self.thresholds)))
            moves[:, 0] = means.deviation
            for column, (name, threshold) in enumerate(self.thresholds.items(), 1):
                z = means.z_above(threshold)
                found[name], moves[:, column] = ndtr(z), normal_density(z)
            found["errors"] = ByPatch(moves)
        return found

    def of_zones(self, sums: ZonalSums) -> Columns:
        air, on_map = self.air, people_on_map(sums)

        def mean_of(name: str) -> np.ndarray:
            return ratio(sums.by_zone(name).T, on_map) if name in sums.of_pieces else 0 * on_map

        columns = {"mean": (mean := mean_of("mean"))}
        if air.sum_errors:
            errors = air.sum_errors.of(sums, "errors")
            lower, upper = mean + [[-Z90], [Z90]] * ratio(errors[0].deviation, on_map)
            if air.concentrations.is_diurnal or unit_named(air.quantity.unit) in CONCENTRATIONS:
                lower = np.maximum(lower, np.minimum(mean, 0))
            columns.update(lower=lower, upper=upper)
        for row, name in enumerate(self.thresholds, 1):
            sums.progress.check()
            mapped = sums.by_zone(f"{name}_map")
            if not air.sum_errors:
                columns.update({name: mapped, f"{name}_pct": 100 * ratio(mapped, on_map)})
                continue
            share = mean_of(name)
            ends = _widened(
                share_interval(share, errors[row], on_map), share, ratio(mapped, on_map)
            )
            expected, lower, upper = on_map * np.nan_to_num(
                np.round([share, *ends], _SHARE_DECIMALS)
            )
            columns.update({name: expected, f"{name}_pct": 100 * ratio(expected, on_map)})
            columns.update({f"{name}_lower": lower, f"{name}_upper": upper, f"{name}_map": mapped})
        if change := air.change:
            gain = -mean_of("change")
            columns["gain"] = gain[0]
            if change.has_intervals:
                columns["gain_lower"], columns["gain_upper"] = draw_quantiles(
                    sums, lambda zones: gain[1:, zones].T @ change.draws.T, 0.9
                )
        if air.concentrations.is_diurnal:
            columns["extrapolated"] = sums.by_zone("extrapolated")
        if self._day:
            columns.update(zip(HOUR_FIELDS, self._day.hourly(mean_of("scores"), mean_of("raised"))))
        return columns


def _widened(ends: np.ndarray, share: np.ndarray, mapped: np.ndarray) -> np.ndarray:
    """The spread is that of monitors, many of them at kerbs, and homes may have far less.

    With none, the map's own count would be right, so the distance to that is a doubt too.
    """
    sides = np.array([[-1], [1]])
    distances = np.hypot(ends - share, np.maximum(sides * (mapped - share), 0))
    return np.clip(share + sides * distances, 0, 1)
