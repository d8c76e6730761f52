"""Several methods on the same held-out stations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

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
from ..grid.background import cancellable
from ..inputs.layers import LayerLike, RasterLike, TableLayer
from ..inputs.samples import Samples
from ..inputs.series import Measurements, Weather
from ..inputs.source import Sources, as_sources
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.side_by_side import side_by_side
from ..measurements.period import Period
from ..measurements.record import Record
from ..measurements.span import Span
from ..models.method import Method
from ..models.samples.adjustment import adjust
from ..progress import Progress
from ..provenance import Provenance
from ..reports import comparison as reports
from ..reports.provenance import provenance_section
from ..validation import tables
from ..validation.comparison import Comparison, Contestant, Study, compare
from ..validation.contestants import DIURNAL, HOURLY, MEANS, named
from ..validation.hour_by_hour import sample_hours
from ..validation.standings import Standing
from .candidates import elevation_recipe, with_dem
from .pcamars import PcamarsInputs
from .placing import Placed, Placing
from .sampled import sampled_sites
from .stations import StationTable


@dataclass(frozen=True)
class ComparedMethods:
    comparison: Comparison
    study: Study
    contestants: Sequence[Contestant]
    placed: Placed
    made: Provenance
    progress: Progress

    @property
    def winner(self) -> Standing:
        return self.comparison.standings[0]

    @property
    def verdict(self) -> str:
        return reports.verdict(self.comparison, self.placed.stations.quantity)

    @property
    def scores(self) -> TableLayer:
        """A row a method, best first."""
        more = pd.DataFrame(index=list(self.comparison.predicted))
        if self._hours:
            more = tables.mean_hourly_rmse(self.comparison)
        elif self.study.observed.ndim > 1:
            more = tables.curve_views(self.comparison)
        table = tables.standings_table(self.comparison, more)
        return TableLayer(table, self._title("scores by method"))

    @property
    def predictions(self) -> TableLayer:
        """A row for each method, station and time."""
        field, times = "hour" * (self.study.observed.ndim > 1), list[Any](range(24))
        if self._hours:
            field, times = "time", self._hours.time_texts()
        table = tables.predictions_table(self.comparison, self.placed.stations.ids, field, times)
        return TableLayer(table, self._title("predictions"))

    @property
    def station_errors(self) -> TableLayer:
        """The stations, with each method's RMSE and bias there."""
        stations, best = self.placed.stations, self.winner.method
        table = tables.station_table(self.comparison, stations.ids)
        title, unit = self._title(f"RMSE of {best} by station"), stations.quantity.unit
        return TableLayer(table, title, stations.xy, stations.crs, f"rmse_{best}", unit)

    def write_report(self, path: str | Path) -> None:
        """An HTML page. That of real hours has each method's map of one."""
        placed, stations, times, maps = self.placed, self.placed.stations, None, None
        if (hours := self._hours) and placed.area:
            ran = [each for each in self.contestants if each.name in self.comparison.predicted]
            drawing, times = self.progress.part(0.85, 0.9), hours.times
            maps = side_by_side(self.study, hours, ran, placed.predictors, placed.area, drawing)
        given = stations.ids, stations.quantity, self.progress.notes, placed.kinds, times, maps
        page = cancellable(self.progress, reports.comparison_report, self.comparison, *given)
        provenance_section(page, self.made, stations.span, len(stations)).write(path)

    @property
    def _hours(self) -> Record | None:
        """The real hours that were scored, if any."""
        return self.study.record and self.study.record.during(np.asarray(self.study.times))

    def _title(self, what: str) -> str:
        stations = self.placed.stations
        parts = stations.quantity.label, stations.span.label, f"held-out {what}"
        return ", ".join(filter(None, parts))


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
    contestants, request = named(DIURNAL, methods), ANYWHERE.request(progress, sources)
    placing = Placing(sources, request, radii, operations, type_field, progress, is_mapped=False)
    placed = placing.table(StationTable.of(stations), curves=True)
    study = Study(placed.sites, placed.stations.observed, clamp)
    return _compared("compare_diurnal", study, contestants, placed, folds, seed, progress)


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
    contestants, request = named(MEANS, methods), ANYWHERE.request(progress, sources)
    placing = Placing(sources, request, radii, operations, type_field, progress, is_mapped=False)
    if isinstance(stations, Samples):
        placed = sampled_sites(None, stations, placing)
    else:
        placed = placing.table(StationTable.of(stations), curves=False)
    means, samples = placed.stations.observed, placed.observations
    if samples is not None:
        means = adjust(samples, placed.sites, progress).means
    study = Study(placed.sites, means, clamp, samples)
    return _compared("compare_means", study, contestants, placed, folds, seed, progress)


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
    placing = Placing(sources, request, radii, operations, type_field, progress)
    placed = placing.with_kinds(placing.hours(measurements), measurements)
    record, sites = cast(Record, placed.record), placed.sites
    period.of(record)  # explains a period that holds no measurement
    placed = replace(placed, stations=replace(placed.stations, span=Span.of(record, period)))
    sample = sample_hours(record, hours, seed, period.rows(record))
    limits.HELD_OUT_VALUES.check(len(sample) * len(sites), "Ask for fewer HOURS.")
    if len(sample) < hours:
        progress.warn(f"Only {len(sample):,} hours have enough stations, so all of them are used.")

    @cache
    def pcamars() -> Method:
        given = PcamarsInputs(measurements, placed.sources, weather, radii)
        crs, work = placed.stations.crs, progress.part(0.15, 0.15)
        return given.hourly(request, record, sites.xy, crs, placed.input_crs, clamp, work)

    elevation = elevation_recipe(placed.predictors, dem)
    study = Study(sites, record.values.T, clamp, None, record, sample, elevation, pcamars)
    return _compared(
        "compare_hourly", study, contestants, placed, folds, seed, progress, HOURS=hours
    )


def _compared(
    job: str,
    study: Study,
    contestants: Sequence[Contestant],
    placed: Placed,
    folds: str,
    seed: int,
    progress: Progress,
    **settings: int,
) -> ComparedMethods:
    comparison = compare(study, contestants, folds, seed, progress.part(0.15, 0.85))
    made = Provenance("", job, {**settings, "CLAMP": study.clamp, "FOLDS": folds, "SEED": seed})
    result = ComparedMethods(comparison, study, contestants, placed, made, progress)
    progress.info(result.verdict)
    return result
