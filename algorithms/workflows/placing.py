"""Observations of any kind made ready for a fit or a comparison, with their predictors and grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .. import limits
from ..grid.area import Area, AreaRequest
from ..grid.features import Features
from ..inputs.series import Measurements
from ..inputs.source import Source, columns_of
from ..measurements.record import Record
from ..measurements.span import Span
from ..models.dated.model import DatedBlend, has_enough_hours, usual_days
from ..models.dated.timeline import complete
from ..models.method import Method
from ..models.samples.methods import OnCurves, OnHours, OnMeans, OnPeriods
from ..models.samples.observations import Observations
from ..predictors.predictors import Predictors
from ..predictors.recipe import Sites
from ..predictors.stations import Stations, with_predictors
from ..progress import Progress, listed
from ..validation.fit import Fit, fit_and_validate
from ..validation.site_kinds import SiteKinds
from .candidates import candidates, model_area
from .extracts import with_osm
from .site_kinds import site_kinds
from .stations import StationTable


@dataclass(frozen=True)
class Placed:
    """Stations with their predictors. They hold values or curves, or stand for hours or samples."""

    stations: Stations
    sites: Sites
    sources: Sequence[Source]  # with any extract read
    predictors: Predictors
    input_crs: str
    area: Area | None  # None for a job with no map
    kinds: SiteKinds | None = None
    record: Record | None = None  # the hours of the stations or, beside samples, of the monitors
    observations: Observations | None = None  # where there are samples
    monitors: Stations | None = None  # beside samples, those with curves
    knows_times: bool = True  # False for samples beside stations with only a mean or a curve

    def take(self, rows: np.ndarray) -> Placed:
        return replace(self, stations=self.stations.take(rows), sites=self.sites.take(rows))

    def fit(self, method: Method, folds: str, seed: int, progress: Progress) -> Fit:
        """With hours or samples, ``method`` is Blend, and becomes the richest that they allow."""
        if self.observations is not None:
            given = method, self.observations, progress
            if self.record is not None:
                method = OnHours(*given, self.record)
            elif self.monitors is not None:
                method = OnCurves(*given, self.monitors.observed)
            else:
                method = OnPeriods(*given) if self.knows_times else OnMeans(*given)
        elif self.record is not None:
            method = DatedBlend(self.record, method.clamp, progress)
        return fit_and_validate(
            method, self.stations, self.sites, progress, folds, seed, self.monitors
        )


@dataclass(frozen=True)
class Placing:
    """What a job asks for besides its stations. It takes the first 15% of ``progress``."""

    sources: Sequence[Source]
    request: AreaRequest
    radii: Sequence[float]
    operations: Sequence[str]
    type_field: str
    progress: Progress
    is_mapped: bool = True
    needs_predictors: bool = False
    for_blend: bool = False  # which, beside distances, uses no dispersion but that of emissions

    def place(self, stations: Stations, table: Features | None, input_crs: str) -> Placed:
        """``table`` has any predictor columns, at ``stations.rows``."""
        xy, crs, radii, progress = stations.xy, stations.crs, self.radii, self.progress
        request = self.request if self.is_mapped else None
        sources = with_osm(self.sources, xy, crs, radii, progress, request, input_crs)
        predictors = candidates(
            sources, table, xy, crs, radii, self.operations, progress, self.needs_predictors
        )
        if self.for_blend and "log_distance" in self.operations:
            used = (r for r in predictors.recipes if r.is_emission or not r.is_dispersion)
            predictors = replace(predictors, recipes=tuple(used))
        area = model_area(request, xy, input_crs, predictors) if request else None
        stations, sites = with_predictors(stations, predictors, progress.part(0.1, 0.15))
        return Placed(stations, sites, sources, predictors, input_crs, area)

    def table(
        self, given: StationTable, curves: bool, limit: limits.Limit = limits.STATIONS
    ) -> Placed:
        """A value or a curve for each station."""
        columns = columns_of(self.sources)
        stations, layer = given.read(self.request, curves, self.progress, columns, limit=limit)
        return self.with_kinds(self.place(stations, layer, layer.crs), given)

    def hours(self, given: Measurements) -> Placed:
        """Hours as they were measured, which are also what the stations hold."""
        network = given.read(self.progress.part(0, 0.1))
        limits.STATIONS.check(len(network.xy), "Filter MEASUREMENTS to the study area.")
        crs = self.request.working_crs(network.crs, network.xy, given.name)
        record, table, rows = network.record, None, np.arange(len(network.xy))
        if columns := columns_of(self.sources):
            table, rows = given.station_rows(columns, record.stations, self.progress)
        xy = network.to_crs(crs).xy
        stations = Stations(record.stations, xy, crs, record.values.T, record.quantity, rows)
        placed = self.place(stations, table, network.crs)
        return replace(placed, record=_record_of(placed.stations, record))

    def usual_days(self, given: Measurements) -> Placed:
        """Stations with their hour-of-day means, and a record with a row for every hour."""
        placed = self.hours(given)
        order = np.lexsort(placed.sites.xy.T[::-1])  # as in a layer of curves
        record = cast(Record, placed.record)
        placed = placed.take(order[with_usual_day(record, self.progress)[order]])
        record = complete(_record_of(placed.stations, record))
        curves = usual_days(record.values, record.hour_of_day, self.progress)
        stations = replace(placed.stations, observed=curves, span=Span.of(record))
        return self.with_kinds(replace(placed, stations=stations, record=record), given)

    def with_kinds(self, placed: Placed, given: StationTable | Measurements | Features) -> Placed:
        found = site_kinds(
            given, self.type_field, placed.stations, placed.predictors, self.progress
        )
        return replace(placed, kinds=found)


def with_usual_day(record: Record, progress: Progress) -> np.ndarray:
    """Which stations have enough hours to tell it. The others are named."""
    enough = has_enough_hours(record.values)
    if not enough.all():
        names = listed(record.stations[~enough])
        progress.warn(f"Stations left out, with too few hours to tell their usual day: {names}.")
    return enough


def _record_of(stations: Stations, like: Record) -> Record:
    return replace(like, stations=stations.ids, values=stations.observed.T)
