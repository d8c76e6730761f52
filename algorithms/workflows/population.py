"""A population's exposure by zone."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..grid.background import cancellable
from ..inputs.layers import ExtendedLayer, LayerLike, RasterLike, TableLayer, open_raster
from ..maps.exposure import population as zonal
from ..maps.exposure.exposure_map import ExposureMap
from ..maps.exposure.thresholds import Thresholds, parse_thresholds
from ..measurements.period import Period
from ..progress import Progress
from .zones import ZonedPeople, optional_raster, zoned_people


@dataclass(frozen=True)
class ZoneExposures:
    zones: ExtendedLayer  # every zone, with its figures
    fifths: TableLayer | None  # the same figures for each fifth of the people
    figures: zonal.PopulationExposure
    air: ExposureMap
    people: ZonedPeople
    progress: Progress

    def write_report(self, path: str | Path) -> None:
        from ..reports.population import population_report

        people, by = self.people, self.people.attributes.get("GROUP_FIELD")
        given = people.outlines, people.names, by.field if by else "", self.progress.notes
        cancellable(self.progress, population_report, self.figures, self.air, *given).write(path)


def population_exposure(
    input: RasterLike,
    population: LayerLike | RasterLike,
    zones: LayerLike,
    *,
    population_field: str = "population",
    population_band: int | None = None,
    threshold: Thresholds = None,
    uncertainty: RasterLike | None = None,
    scenario: RasterLike | None = None,
    group_field: str = "",
    start: str = "",
    end: str = "",
    days: str = "",
    months: str = "",
    name_field: str = "",
    progress: Progress | None = None,
) -> ZoneExposures:
    """Each zone's population-weighted mean, and the people who live above some thresholds.

    Parameters
    ----------
    input, uncertainty
        A surface, or a map with one band and perhaps a map of half its 90% interval.
    population, population_field, population_band
        Polygons and their field of people, or a raster of people per cell and its band.
    zones, name_field
        Polygons, and their names for the report.
    threshold
        One or several, in the map's unit.
    scenario
        A scenario's map, or any one-band map of after less before. It adds each zone's gain.
    group_field
        A field of the population's polygons or of the zones, such as deprivation, by which the
        people are divided into fifths.
    start, end, days, months
        A period of a dated surface. ``end`` is not included.

    Examples
    --------
    >>> city = "city/city.gpkg|layername="
    >>> people, districts = city + "population", city + "districts"
    >>> found = airshed.population_exposure("no2.tif", people, districts, threshold=[20, 40])
    >>> table = found.zones.to_pandas()
    >>> len(table), bool((table["above_20"] > table["above_40"]).all())
    (15, True)
    """
    progress, thresholds = progress or Progress.logged(), parse_thresholds(threshold)
    air = ExposureMap.of(
        open_raster(input),
        optional_raster(uncertainty),
        optional_raster(scenario),
        Period.parse(start, end, days, months),
    )
    if air.period and air.period.coverage < 1:
        (progress.warn if air.period.coverage < 0.75 else progress.info)(air.period.covered)
    people = zoned_people(
        air.raster,
        population,
        zones,
        population_field,
        population_band,
        name_field,
        {"GROUP_FIELD": group_field},
        progress.part(0, 0.2),
    )
    by = people.attributes.get("GROUP_FIELD")
    figures = zonal.population_exposure(air, people.census, thresholds, by, progress.part(0.2, 0.9))
    title = air.span.titled(f"Population-weighted {air.quantity.label}")
    table = ExtendedLayer(people.layer, figures.table, title, "mean", air.quantity.unit)
    fifths = TableLayer(figures.fifths, f"{title}, by fifths of {group_field}") if by else None
    return ZoneExposures(table, fifths, figures, air, people, progress)
