"""Several methods on the same held-out stations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import limits
from ..choices import (
    BLEND_OPERATIONS,
    DEFAULT_RADII,
    DIURNAL_METHODS,
    HOURLY_METHODS,
    MEANS_METHODS,
)
from ..grid.crs import transform
from ..inputs.layers import LayerLike, RasterLike, TableLayer
from ..inputs.samples import Samples
from ..inputs.series import Measurements, Weather
from ..inputs.source import Source, Sources, as_sources, columns_of
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.side_by_side import side_by_side
from ..measurements.period import Period
from ..measurements.span import Span
from ..models.method import Method
from ..models.samples.adjustment import adjust
from ..predictors.predictors import Predictors
from ..predictors.recipe import Sites
from ..predictors.stations import Stations, sites_at, with_predictors, with_traffic_sign
from ..progress import Progress
from ..provenance import Provenance
from ..quantity import Quantity
from ..reports import comparison as reports
from ..reports.page import Page
from ..reports.provenance import provenance_section
from ..validation import tables
from ..validation.comparison import Comparison, DiurnalStudy, HourlyStudy, MeansStudy, compare
from ..validation.contestants import DIURNAL, HOURLY, MEANS, named
from ..validation.hour_by_hour import sample_hours
from ..validation.standings import Standing
from .candidates import candidates, elevation_recipe, model_area, with_dem
from .extracts import with_osm
from .pcamars import PcamarsInputs
from .sampled import sampled_sites
from .site_kinds import site_kinds
from .stations import StationTable


@dataclass(frozen=True)
class ComparedMethods:
    comparison: Comparison
    ids: np.ndarray
    crs: str
    quantity: Quantity
    time_field: str
    times: Sequence[Any]
    more_scores: pd.DataFrame  # by method
    report: Callable[[], Page]
    span: Span
    made: Provenance

    @property
    def winner(self) -> Standing:
        return self.comparison.standings[0]

    @property
    def verdict(self) -> str:
        return reports.verdict(self.comparison, self.quantity)

    @property
    def scores(self) -> TableLayer:
        """A row a method, best first."""
        table = tables.standings_table(self.comparison, self.more_scores)
        return TableLayer(table, f"{self.quantity.label}, held-out scores by method")

    @property
    def predictions(self) -> TableLayer:
        """A row for each method, station and time."""
        table = tables.predictions_table(self.comparison, self.ids, self.time_field, self.times)
        return TableLayer(table, f"{self.quantity.label}, held-out predictions")

    @property
    def station_errors(self) -> TableLayer:
        """The stations, with each method's RMSE and bias there."""
        table, best = tables.station_table(self.comparison, self.ids), self.winner.method
        title, unit = (
            f"{self.quantity.label}, held-out RMSE of {best} by station",
            self.quantity.unit,
        )
        return TableLayer(table, title, self.comparison.xy, self.crs, f"rmse_{best}", unit)

    def write_report(self, path: str | Path) -> None:
        provenance_section(self.report(), self.made, self.span, len(self.ids)).write(path)


def compare_diurnal(
    stations: StationTable | LayerLike,
    sources: Sources = (),
    methods: Sequence[str] = DIURNAL_METHODS,
    *,
    radii: Sequence[float] = DEFAULT_RADII,
    operations: Sequence[str] = BLEND_OPERATIONS,
    clamp: bool = True,
    folds: str = "auto",
    seed: int = 0,
    type_field: str = "",
    progress: Progress | None = None,
) -> ComparedMethods:
    """Find which method best predicts the curve of a station that it has not seen.

    Parameters
    ----------
    methods
        Among "idw", "kriging", "flur", "spacetime", "forest" and "blend". The mean always runs.
    stations, sources, radii, operations, clamp, folds, seed, type_field
        As in ``fit``.

    Examples
    --------
    >>> study = airshed.compare_diurnal(curves, [roads], ["idw", "blend"], folds="kfold")
    >>> sorted(study.scores.to_pandas()["method"])
    ['blend', 'idw', 'mean']
    """
    progress, sources = progress or Progress.logged(), as_sources(sources)
    contestants, notes = named(DIURNAL, methods), progress.notes
    table = StationTable.of(stations)
    observed, sites, predictors = _placed(table, True, sources, radii, operations, progress)
    kinds = site_kinds(table, type_field, observed, predictors, progress)
    study = DiurnalStudy(sites, observed.observed, clamp)
    comparison = compare(study, contestants, folds, seed, progress.part(0.1, 0.9))
    ids, quantity = observed.ids, observed.quantity
    progress.info(reports.verdict(comparison, quantity))

    def report() -> Page:
        return reports.comparison_report(comparison, ids, quantity, notes, kinds)

    made = Provenance("", "compare_diurnal", {"CLAMP": clamp, "FOLDS": folds, "SEED": seed})
    views = tables.curve_views(comparison)
    return ComparedMethods(
        comparison,
        ids,
        observed.crs,
        quantity,
        "hour",
        range(24),
        views,
        report,
        observed.span,
        made,
    )


def compare_means(
    stations: StationTable | Samples | LayerLike,
    sources: Sources = (),
    methods: Sequence[str] = MEANS_METHODS,
    *,
    radii: Sequence[float] = DEFAULT_RADII,
    operations: Sequence[str] = BLEND_OPERATIONS,
    clamp: bool = True,
    folds: str = "auto",
    seed: int = 0,
    type_field: str = "",
    progress: Progress | None = None,
) -> ComparedMethods:
    """Find which method best predicts the one value of a station that it has not seen.

    Parameters
    ----------
    stations
        Points with one value each, or ``Samples``, which are adjusted for their seasons.
    methods
        Among "idw", "kriging", "lur", "mars", "forest" and "blend". The mean always runs.
    sources, radii, operations, clamp, folds, seed, type_field
        As in ``fit``.

    Examples
    --------
    >>> means = airshed.station_values(no2)
    >>> airshed.compare_means(means, [roads], ["blend"], folds="kfold").winner.method
    'blend'
    """
    progress, sources = progress or Progress.logged(), as_sources(sources)
    contestants = named(MEANS, methods)
    if isinstance(stations, Samples):
        found = sampled_sites(
            None,
            stations,
            sources,
            ANYWHERE.request(progress, sources),
            radii,
            operations,
            type_field,
            progress,
        )
        means = adjust(found.observations, found.sites, progress).means
        observed, kinds = found.stations, found.kinds
        study = MeansStudy(found.sites, means, clamp, found.observations)
    else:
        table = StationTable.of(stations)
        observed, sites, predictors = _placed(table, False, sources, radii, operations, progress)
        kinds = site_kinds(table, type_field, observed, predictors, progress)
        study = MeansStudy(sites, observed.observed, clamp)
    comparison = compare(study, contestants, folds, seed, progress.part(0.1, 0.9))
    ids, quantity, notes = observed.ids, observed.quantity, progress.notes
    progress.info(reports.verdict(comparison, quantity))

    def report() -> Page:
        return reports.comparison_report(comparison, ids, quantity, notes, kinds)

    made = Provenance("", "compare_means", {"CLAMP": clamp, "FOLDS": folds, "SEED": seed})
    no_more = pd.DataFrame(index=list(comparison.predicted))
    return ComparedMethods(
        comparison, ids, observed.crs, quantity, "", (), no_more, report, observed.span, made
    )


def _placed(
    table: StationTable,
    curves: bool,
    sources: Sequence[Source],
    radii: Sequence[float],
    operations: Sequence[str],
    progress: Progress,
) -> tuple[Stations, Sites, Predictors]:
    observed, layer = table.read(
        ANYWHERE.request(progress, sources), curves, progress, columns_of(sources)
    )
    predictors = candidates(sources, layer, observed.xy, observed.crs, radii, operations, progress)
    return *with_predictors(observed, predictors, progress.part(0, 0.1)), predictors


def compare_hourly(
    measurements: Measurements | LayerLike,
    sources: Sources = (),
    methods: Sequence[str] = HOURLY_METHODS,
    *,
    dem: RasterLike | None = None,
    weather: Weather | None = None,
    hours: int = 120,
    start: str = "",
    end: str = "",
    area: StudyArea = ANYWHERE,
    radii: Sequence[float] = DEFAULT_RADII,
    operations: Sequence[str] = BLEND_OPERATIONS,
    clamp: bool = True,
    folds: str = "auto",
    seed: int = 0,
    type_field: str = "",
    progress: Progress | None = None,
) -> ComparedMethods:
    """Find which method best predicts real hours at a station that it has not seen.

    Parameters
    ----------
    measurements, hours, start, end
        Hourly values, and how many hours to sample from which period.
    methods
        Among "idw", "spline", "kriging", "cokriging", "mars3", "lur", "pcamars", "forest" and
        "blend". The mean always runs.
    dem, weather
        Elevation for cokriging, MARS3 and PCAMARS, and weather for PCAMARS.
    sources, area, radii, operations, clamp, folds, seed, type_field
        As in ``fit``.

    Examples
    --------
    >>> study = airshed.compare_hourly(no2, methods=["idw"], hours=12, folds="kfold")
    >>> study.predictions.to_pandas()["time"].nunique()
    12
    """
    progress, measurements = progress or Progress.logged(), Measurements.of(measurements)
    contestants, sources = named(HOURLY, methods), with_dem(as_sources(sources), dem)
    request, period = area.request(progress, sources), Period.parse(start, end)
    network = measurements.read(progress)
    limits.STATIONS.check(len(network.xy), "Compare the methods on one region at a time.")
    crs = request.working_crs(network.crs, network.xy, measurements.name)
    xy, ids = transform(network.xy, network.crs, crs), network.record.stations
    table, rows = None, None
    if columns := columns_of(sources):
        table, rows = measurements.station_rows(columns, ids, progress)
    sources = with_osm(sources, xy, crs, radii, progress, request, network.crs)
    predictors = candidates(sources, table, xy, crs, radii, operations, progress)
    grid = model_area(request, xy, network.crs, predictors)
    kept, sites = sites_at(predictors, xy, ids, progress.part(0.05, 0.1), rows)
    record = network.record.take(kept)
    sites = with_traffic_sign(sites, record.quantity.pollutant)
    placed = Stations(record.stations, sites.xy, crs, record.values.T, record.quantity, kept)
    kinds = site_kinds(measurements, type_field, placed, predictors, progress)

    period.of(record)  # explains a period that holds no measurement
    sample = sample_hours(record, hours, seed, period.rows(record))
    limits.HELD_OUT_VALUES.check(len(sample) * len(sites), "Ask for fewer HOURS.")
    if len(sample) < hours:
        progress.warn(f"Only {len(sample):,} hours have enough stations, so all of them are used.")
    given, setting_up = (
        PcamarsInputs(measurements, sources, weather, radii),
        progress.part(0.1, 0.1),
    )

    @cache
    def pcamars() -> Method:
        return given.hourly(request, record, sites.xy, crs, network.crs, clamp, setting_up)

    elevation = elevation_recipe(predictors, dem)
    study = HourlyStudy(sites, record, sample, elevation, lambda _: pcamars(), clamp)
    comparison = compare(study, contestants, folds, seed, progress.part(0.1, 0.85))
    ids, quantity, sampled = record.stations, record.quantity, record.during(sample)
    progress.info(reports.verdict(comparison, quantity))
    drawing = progress.part(0.85, 0.9)

    def report() -> Page:
        ran = [c for c in contestants if c.name in comparison.predicted]
        maps = side_by_side(study, ran, predictors, grid, drawing)
        return reports.comparison_report(
            comparison, ids, quantity, drawing.notes, kinds, sampled.times, maps
        )

    settings = {"HOURS": hours, "CLAMP": clamp, "FOLDS": folds, "SEED": seed}
    made = Provenance("", "compare_hourly", settings)
    by_hour = tables.mean_hourly_rmse(comparison)
    times = sampled.time_texts()
    return ComparedMethods(
        comparison,
        ids,
        crs,
        quantity,
        "time",
        times,
        by_hour,
        report,
        Span.of(record, period),
        made,
    )
