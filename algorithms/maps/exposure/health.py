"""Cases attributable to a map, or avoided by a scenario: Σ people × rate × (1 − 1/RR).

RR = exp(β x), where x is the concentration above the cut-off, or what a scenario takes off that.
Sums are kept as cases / β, which is nearly free of β, so that three values of it stand for all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import exprel, ndtr, ndtri

from ...errors import AirshedError
from ...progress import Progress
from ...risks import RelativeRisk
from .attributes import Attribute
from .census import Census
from .columns import ratio
from .exposure_map import CellMeans, ExposureMap
from .sum_errors import draw_quantiles
from .zonal import ON_MAP, ByPatch, PeopledCells, ZonalSums
from .zone_figures import Columns, ZoneFigures, people_on_map, zone_figures

PER = 100_000  # people, in a rate
_LEVEL = 0.95  # as relative risks are published
_DRAWS = 2000


@dataclass(frozen=True)
class Impact:
    air: ExposureMap
    risk: RelativeRisk
    cutoff: float
    rate: float | Attribute

    def figures(self, census: Census, progress: Progress) -> ZoneFigures:
        return zone_figures(
            self.air.sums(census, self._of_cells, progress), self._of_zones, progress
        )

    @property
    def has_intervals(self) -> bool:
        return self.risk.low < self.risk.high or self._map_has_intervals

    @property
    def _map_has_intervals(self) -> bool:
        return bool(self.air.errors or (self.air.change and self.air.change.has_intervals))

    def _of_cells(self, cells: PeopledCells) -> dict[str, Any]:
        air, slopes = self.air, np.array(self.risk.slopes)
        now = air.at(cells)
        excess, counts = np.maximum(now.mean.astype(float) - self.cutoff, 0), self._counts(now)
        found: dict[str, Any] = {"mean": now.mean}
        if air.change:
            change = air.change_at(cells).astype(float)
            after = CellMeans(now.mean + change[:, 0], now.deviation)
            excess -= np.maximum(after.mean - self.cutoff, 0)
            counts -= self._counts(after)
        found["cases"] = cases = excess[:, None] * exprel(-excess[:, None] * slopes)
        if air.change:
            # A draw of the change does as much for each unit as the mean change does.
            effect = np.divide(cases[:, 1], change[:, 0], np.zeros(len(cases)), where=excess != 0)
            found.update(gain=-change[:, 0], terms=effect[:, None] * change[:, 1:])
        if now.deviation is not None:
            moves = counts * now.deviation * np.exp(-slopes[1] * excess)
            found["errors"] = ByPatch(moves[:, None])
        return found

    def _counts(self, means: CellMeans) -> np.ndarray:
        """The chance that a cell is above the cut-off, where an error of the map matters."""
        return ndtr(means.z_above(self.cutoff)) if means.deviation is not None else np.zeros(1)

    def _of_zones(self, sums: ZonalSums) -> Columns:
        on_map, at_risk = people_on_map(sums), sums.among(self._baseline(sums))
        columns = {"mean": ratio(sums.by_zone("mean"), on_map)}
        if self.air.change:
            columns["gain"] = ratio(sums.by_zone("gain"), on_map)
        # Of people who are all off the map nothing is known, and 0 would say that they are safe.
        known = np.where((on_map > 0) | (sums.by_zone("people") <= 0), 1, np.nan)
        low, cases, high = (at_risk.by_zone("cases") * self.risk.slopes).T * known
        baseline = at_risk.by_zone(ON_MAP)
        columns.update(baseline=baseline, cases=cases)
        if self.has_intervals:
            ends = self._interval(at_risk) * known if self._map_has_intervals else (low, high)
            columns["lower"], columns["upper"] = np.sort([*ends, cases], axis=0)[::2]
        columns.update(cases_pct=100 * ratio(cases, baseline), per_100k=PER * ratio(cases, on_map))
        return columns

    def _baseline(self, sums: ZonalSums) -> sparse.csr_matrix:
        """The zones' members, in cases a year for people."""
        rate = self.rate
        if not isinstance(rate, Attribute):
            return sums.members * (rate / PER)
        unusable = ~((rate.values >= 0) & (rate.values <= PER))
        if (lacking := rate.people(sums)[unusable].sum()) >= 0.5:
            raise AirshedError(
                f"“{rate.field}” is empty, or is no rate from 0 to {PER:,}, where {lacking:,.0f} "
                "people live. Fill it in, such as with the whole area's rate."
            )
        usable = Attribute(rate.field, np.where(unusable, 0, rate.values), rate.is_of_zones)
        return usable.weighted(sums) / PER

    def _interval(self, sums: ZonalSums) -> np.ndarray:
        """From draws of the risk, of the map's error and of the scenario, which are independent."""
        air, (low, central, high) = self.air, self.risk.slopes
        z = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)
        random, t = np.random.default_rng(0), z / ndtri((1 + _LEVEL) / 2)
        slopes = central + t * np.where(t < 0, central - low, high - central)
        # The parabola through the sums at t = −1, 0 and 1, and then the errors of the maps.
        factors, draws = [sums.by_zone("cases")], [t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2]
        of_map = random.permutation(z)
        if air.change:
            each = air.change.draws - air.change.draws.mean(axis=0)
            factors.append(sums.by_zone("terms"))
            draws.extend(each[random.permutation(_DRAWS) % len(each)].T)
        table, matrix = np.hstack(factors), np.array(draws)
        errors = air.sum_errors.of(sums, "errors")[0].deviation if air.sum_errors else None

        def cases(zones: slice) -> np.ndarray:
            found = table[zones] @ matrix
            if errors is None:
                return slopes * found
            # A map that is wrong can take a zone below the cut-off, but turns no gain into a loss.
            moved = found + np.outer(errors[zones], of_map)
            return slopes * np.where(moved * np.where(found < 0, -1, 1) < 0, 0, moved)

        return draw_quantiles(sums, cases, _LEVEL)
