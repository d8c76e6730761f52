"""What the people of each cell breathe: a mean, its error, and what a scenario would change."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import AirshedError
from ...formats import Format
from ...grid.raster import Raster
from ...measurements.importer.units import unit_named
from ...measurements.period import Period
from ...measurements.span import Span
from ...measurements.variables import variable_named
from ...models.curves import fourier
from ...models.dated.errors import TimeMeans
from ...models.gaussian_process import Z90
from ...progress import Progress
from ...provenance import MADE_KEY
from ...quantity import Quantity
from ..change_map import CHANGE_KEY, ChangeMap
from ..dated_surface import DatedSurface
from ..map_errors import MapErrors
from ..periods import DatedStatistic, Statistic
from .attributes import SLIVERS
from .census import Census
from .concentrations import Concentrations
from .sum_errors import SumErrors
from .zonal import ON_MAP, PeopledCells, Quantities, ZonalSums, zonal_sums

_WHOLE_DAY = np.array([0, fourier.DAY])
_FARTHEST = 8.0  # standard deviations
_TINY = 1e-20


@dataclass(frozen=True)
class CellMeans:
    mean: np.ndarray
    deviation: np.ndarray | None = None  # of the mean's error
    period: TimeMeans | None = None

    def z_above(self, threshold: float) -> np.ndarray:
        """Φ of this is the chance that the true mean is above it."""
        if self.period is not None:
            z = (self.period.root_centre - max(threshold, 0) ** 0.5) / self.period.root_deviation
        else:
            z = (self.mean - just_over(threshold)).astype(np.float32)
            z /= _TINY if self.deviation is None else self.deviation + _TINY
        return np.clip(z, -_FARTHEST, _FARTHEST, out=z)


def just_over(threshold: float) -> float:
    """A map holds float32, so a cell that is at the threshold may be a little over it."""
    return threshold + abs(threshold) * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class ExposureMap:
    concentrations: Concentrations
    span: Span
    errors: MapErrors | None  # None where the map has no intervals
    uncertainty: Raster | None = None  # half the 90% interval of a one-band map
    period: DatedStatistic | None = None
    change: ChangeMap | None = None
    statistic: str = ""  # what a one-band map of a period says that it holds

    @classmethod
    def of(
        cls,
        raster: Raster,
        uncertainty: Raster | None = None,
        scenario: Raster | None = None,
        period: Period | None = None,
    ) -> ExposureMap:
        if len(raster.bands) > 1 and raster.metadata(CHANGE_KEY):
            raise AirshedError(
                f"“{raster.name}” is a scenario's change. Give it as SCENARIO, and as INPUT the "
                "map of today."
            )
        concentrations = Concentrations.of(raster)
        change = ChangeMap.of(scenario) if scenario else None
        if change:
            _require_alike(concentrations.quantity, change.quantity, change.raster, "SCENARIO")
        period = None if period == Period() else period
        if period and change:
            raise AirshedError(
                "A SCENARIO is a change in the whole record's mean. Leave out START, END, DAYS "
                "and MONTHS, or the SCENARIO."
            )
        surface = concentrations.surface
        if surface is None:
            if period:
                raise AirshedError(
                    f"“{raster.name}” has one band, and no dates to choose from. START, END, DAYS "
                    "and MONTHS need a dated surface."
                )
            return replace(cls._of_one_band(concentrations, uncertainty), change=change)
        if uncertainty:
            raise AirshedError(
                f"“{raster.name}” is a surface, which holds any intervals that it has. "
                "UNCERTAINTY is for a map with one band."
            )
        if period:
            statistic = DatedStatistic(DatedSurface.of(surface), period)
            return cls(concentrations, statistic.span, surface.errors, period=statistic)
        known = surface.errors if concentrations.has_intervals else None
        return cls(concentrations, concentrations.span, known, change=change)

    @classmethod
    def _of_one_band(cls, concentrations: Concentrations, widths: Raster | None) -> ExposureMap:
        raster = concentrations.raster
        with Format("map").damage(raster.name):
            made = json.loads(raster.metadata(MADE_KEY) or "{}")
            errors = MapErrors.from_state(made["errors"]) if "errors" in made else MapErrors()
            statistic = str(made.get("statistic", ""))
        plain = cls(concentrations, concentrations.span, None, statistic=statistic)
        if widths is None:
            return plain
        if widths.path == raster.path:
            raise AirshedError("UNCERTAINTY is the map itself. Give the map of its intervals.")
        _require_alike(
            concentrations.quantity, Quantity("", widths.bands[0].unit), widths, "UNCERTAINTY"
        )
        return replace(plain, errors=errors, uncertainty=widths.with_bands([0]))

    @property
    def raster(self) -> Raster:
        return self.concentrations.raster

    @property
    def quantity(self) -> Quantity:
        return self.concentrations.quantity

    @property
    def is_of_means(self) -> bool:
        """Of all hours, and not a percentile, a count or a mean of the days' peaks."""
        return self.statistic in ("", Statistic().name(self.quantity), Statistic().name(Quantity()))

    @property
    def pollutant(self) -> str:
        """Empty where it is unknown. A band's description, such as “Band 1”, may name none."""
        named = self.quantity.pollutant
        return variable_named(named) or (named if self.concentrations.is_diurnal else "")

    @cached_property
    def sum_errors(self) -> SumErrors | None:
        return SumErrors(self.errors, self.raster) if self.errors else None

    def at(self, cells: PeopledCells, mean: np.ndarray | None = None) -> CellMeans:
        """``mean`` is that of a surface's day, if the caller has it already."""
        if self.period:
            found = self.period.mean(cells.values, cells.xy)
            return CellMeans(found.mean, 2 * np.sqrt(found.mean) * found.root_deviation, found)
        if mean is None:
            mean = self.concentrations.window_means(cells.values, _WHOLE_DAY)
        if self.uncertainty:
            return CellMeans(mean, np.fmax(cells.beside[0][:, 0], 0) / np.float32(Z90))
        if not self.errors:
            return CellMeans(mean)
        return CellMeans(mean, self.concentrations.half_widths(cells.values, _WHOLE_DAY) / Z90)

    def change_at(self, cells: PeopledCells) -> np.ndarray:
        """(cells, 1 + terms). Off the scenario's map nothing changes."""
        return np.nan_to_num(cells.beside[-1], nan=0.0)

    def sums(self, census: Census, quantities: Quantities, progress: Progress) -> ZonalSums:
        """``zonal_sums``, with the other rasters at hand, and checked to reach the people.

        ``quantities`` must give a “mean”.
        """
        given = {"UNCERTAINTY": self.uncertainty, "SCENARIO": self.change and self.change.raster}
        beside = {name: raster for name, raster in given.items() if raster}

        def with_gaps(cells: PeopledCells) -> dict[str, Any]:
            lacking = {name: np.isnan(bands[:, 0]) for name, bands in zip(beside, cells.beside)}
            if self.uncertainty:
                lacking["UNCERTAINTY"] |= cells.beside[0][:, 0] < 0
            found = {**quantities(cells), **lacking}
            if self.change and not self.change.has_intervals:
                change = cells.beside[-1][:, 0]
                found["is a level"] = (change > 0) & (change > found["mean"] / 2)
            return found

        patches = self.sum_errors.patches if self.sum_errors else None
        sums = zonal_sums(census, with_gaps, progress, [*beside.values()], patches)
        on_map = sums.by_zone(ON_MAP)[-1]
        for name in beside if on_map > 0 else ():
            lacking = sums.by_zone(name)[-1]
            if lacking <= SLIVERS * on_map:
                continue
            message = f"{name} has no value where {lacking:,.0f} of the map's people live."
            if name == "UNCERTAINTY" or lacking >= (1 - SLIVERS) * on_map:
                raise AirshedError(f"{message} Check that it belongs to INPUT.")
            progress.warn(f"{message} Nothing is taken to change for them.")
        if "is a level" in sums.of_pieces and sums.by_zone("is a level")[-1] > 0.9 * on_map:
            raise AirshedError(
                "SCENARIO would raise the concentration by more than half nearly everywhere, so it "
                "seems to be the map after the change. Give the difference: after less before."
            )
        return sums


def _require_alike(of_map: Quantity, other: Quantity, raster: Raster, name: str) -> None:
    """What either leaves unsaid is taken to agree."""
    pollutants = variable_named(of_map.pollutant), variable_named(other.pollutant)
    for ours, theirs in (pollutants, (unit_named(of_map.unit), unit_named(other.unit))):
        if ours and theirs and ours != theirs:
            raise AirshedError(
                f"INPUT is {of_map.label}, but {name} (“{raster.name}”) has {theirs}."
            )
