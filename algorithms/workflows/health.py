"""The cases that a map's pollution brings, or that a scenario would avoid."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from ..errors import AirshedError
from ..grid.background import cancellable
from ..inputs.layers import ExtendedLayer, LayerLike, RasterLike, open_raster
from ..maps.exposure.exposure_map import ExposureMap
from ..maps.exposure.health import PER, Impact
from ..maps.exposure.zone_figures import ZoneFigures
from ..measurements.importer.units import split_unit, unit_named
from ..measurements.variables import variable_named
from ..progress import Progress
from ..risks import OUTCOMES, RelativeRisk, chosen_risk
from ..standards import STANDARDS, UNIT
from .zones import ZonedPeople, optional_raster, zoned_people

_LONG_TERM_HOURS = 0.75 * 365 * 24
_LOWEST_DEATH_RATE = 50  # of all causes, per 100,000. Every country's is above it


@dataclass(frozen=True)
class HealthImpact:
    zones: ExtendedLayer  # every zone, with its figures
    figures: ZoneFigures
    impact: Impact
    people: ZonedPeople
    progress: Progress

    @property
    def cases(self) -> float:
        """A year, in all zones together."""
        return float(self.figures.overall["cases"])

    def write_report(self, path: str | Path) -> None:
        from ..reports.health import health_report

        given = self.people.outlines, self.people.names, self.progress.notes
        cancellable(self.progress, health_report, self.figures, self.impact, *given).write(path)


def health_impact(
    input: RasterLike,
    population: LayerLike | RasterLike,
    zones: LayerLike,
    *,
    rate: float | None = None,
    rate_field: str = "",
    outcome: str = "",
    risk: float | None = None,
    risk_low: float | None = None,
    risk_high: float | None = None,
    cutoff: float | None = None,
    scenario: RasterLike | None = None,
    uncertainty: RasterLike | None = None,
    population_field: str = "population",
    population_band: int | None = None,
    name_field: str = "",
    progress: Progress | None = None,
) -> HealthImpact:
    """The cases a year that are attributable to a map, or that a scenario would avoid, by zone.

    Parameters
    ----------
    input, uncertainty
        Today's long-term mean: a surface, or a map with one band and perhaps a map of half its
        90% interval.
    population, population_field, population_band, zones, name_field
        As in ``population_exposure``. Count the people whom the rate and the risk are for.
    rate, rate_field
        Today's cases per 100,000 people a year: one number, or a field of the population's
        polygons or of the zones.
    outcome
        A published relative risk, such as "no2_all_causes".
    risk, risk_low, risk_high
        Or your own, for 10 units more, with its 95% confidence interval.
    cutoff
        Nothing is counted below it. By default WHO's guideline for an outcome, and otherwise 0.
    scenario
        A scenario's map, or any one-band map of after less before.

    Examples
    --------
    >>> city = "city/city.gpkg|layername="
    >>> people, districts = city + "population", city + "districts"
    >>> found = airshed.health_impact("no2.tif", people, districts, rate=900, risk=1.05)
    >>> round(found.zones.to_pandas()["cases"].sum()) == round(found.cases)
    True
    """
    progress = progress or Progress.logged()
    chosen = chosen_risk(outcome, risk, risk_low, risk_high)
    if (rate is None) == (not rate_field):
        raise AirshedError(
            f"Give either RATE or RATE_FIELD: today's cases per {PER:,} people a year, from your "
            "own statistics."
        )
    if rate is not None and not 0 < rate <= PER:
        raise AirshedError(f"RATE is {rate:g}, and must be above 0 and at most {PER:,}.")
    if cutoff is None:
        cutoff = STANDARDS["who_annual"].levels.get(chosen.pollutant, 0)
    if not 0 <= cutoff < math.inf:
        raise AirshedError(f"CUTOFF must be 0 or more, and is {cutoff:g}.")
    air = ExposureMap.of(
        open_raster(input), optional_raster(uncertainty), optional_raster(scenario)
    )
    _check_map(air, chosen, progress)
    people = zoned_people(
        air.raster,
        population,
        zones,
        population_field,
        population_band,
        name_field,
        {"RATE_FIELD": rate_field},
        progress.part(0, 0.2),
    )
    impact = Impact(air, chosen, cutoff, rate or people.attributes["RATE_FIELD"])
    figures = impact.figures(people.census, progress.part(0.2, 0.9))
    overall = PER * figures.overall["baseline"] / figures.on_map
    if outcome.endswith("all_causes") and overall < _LOWEST_DEATH_RATE:
        raise AirshedError(
            f"A death rate of {overall:.3g} per {PER:,} people a year is too low for all causes. "
            "If it is per 1,000, multiply it by 100."
        )
    what = "avoided" if air.change else "attributable"
    title = f"{air.quantity.label}: {chosen.cases} {what} a year, per {PER:,} people"
    table = ExtendedLayer(people.layer, figures.table, air.span.titled(title), "per_100k")
    return HealthImpact(table, figures, impact, people, progress)


def _check_map(air: ExposureMap, risk: RelativeRisk, progress: Progress) -> None:
    name, quantity, span = air.raster.name, air.quantity, air.span
    if quantity.unit in ("days", "hours"):
        raise AirshedError(f"“{name}” counts {quantity.unit}. Give a map of the mean.")
    # A risk of one's own may be for another measure, as ozone's are for the days' peaks.
    if risk.pollutant and not air.is_of_means:
        raise AirshedError(f"“{name}” maps “{air.statistic}”. Give a map of the mean.")
    if span.period and (span.hours < _LONG_TERM_HOURS or {span.days, span.months} != {"all"}):
        progress.warn(
            f"The map is of {span.label}, and is taken to stand for the whole year: the cases are "
            "those of a year, and relative risks are for long-term means."
        )
    if not risk.pollutant:
        return
    # A map from elsewhere often says what it holds only in its name.
    pollutant = air.pollutant or variable_named(name)
    unit = unit_named(quantity.unit) or split_unit(f"{quantity.pollutant} {name}")[0]
    if pollutant not in ("", risk.pollutant):
        others = [key for key, other in OUTCOMES.items() if other.pollutant == pollutant]
        raise AirshedError(
            f"That OUTCOME is for {risk.pollutant}, and “{name}” maps {pollutant}. "
            + (f"Choose one of {', '.join(others)}." if others else "Give a RISK for it instead.")
        )
    if unit not in ("", UNIT):
        raise AirshedError(
            f"That OUTCOME is for {UNIT}, and “{name}” is in {unit}. Make the map in {UNIT}, or "
            f"give a RISK for 10 {unit}."
        )
    if not (pollutant and unit):
        progress.warn(
            f"“{name}” does not say its {'unit' if pollutant else 'pollutant'}, and is taken to be "
            f"{risk.pollutant} in {UNIT}."
        )
