"""Maps of real hours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from .. import limits
from ..choices import BLEND_OPERATIONS, DEFAULT_RADII
from ..errors import AirshedError
from ..grid.area import Area
from ..grid.background import cancellable
from ..inputs.layers import LayerLike
from ..inputs.series import Measurements
from ..inputs.source import Sources, as_sources
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.model_map import MapSummary, write_model_map
from ..measurements.network import Network
from ..measurements.period import Period
from ..measurements.record import Record
from ..models.blend.model import Blend
from ..models.dated.timeline import Timeline
from ..progress import Progress
from ..provenance import Provenance
from ..validation.fit import Fit, hourly_verdict
from ..validation.held_out import HeldOut
from ..validation.scores import Scores
from ..validation.site_kinds import SiteKinds
from .placing import Placing


@dataclass(frozen=True)
class HourlyMaps:
    validation: Fit
    held_out: HeldOut | None  # at the mapped hours
    mapped: Network
    summary: MapSummary
    made: Provenance
    progress: Progress
    kinds: SiteKinds | None

    @property
    def scores(self) -> Scores | None:
        return None if self.held_out is None else self.held_out.scores

    def write_report(self, path: str | Path) -> None:
        from ..reports.hourly_maps import hourly_report
        from ..reports.provenance import provenance_section

        given = self.validation, self.held_out, self.mapped, self.summary, self.progress.notes
        page = cancellable(self.progress, hourly_report, *given, self.kinds)
        stations = self.validation.stations
        provenance_section(page, self.made, stations.span, len(stations)).write(path)


def hourly_maps(
    measurements: Measurements | LayerLike,
    sources: Sources = (),
    *,
    output: str | Path,
    start: str,
    end: str = "",
    uncertainty: str | Path | None = None,
    extrapolated: str | Path | None = None,
    area: StudyArea = ANYWHERE,
    radii: Sequence[float] = DEFAULT_RADII,
    operations: Sequence[str] = BLEND_OPERATIONS,
    clamp: bool = True,
    folds: str = "auto",
    seed: int = 0,
    type_field: str = "",
    progress: Progress | None = None,
) -> HourlyMaps:
    """Write a map of each real hour from ``start`` to ``end``, by Blend.

    Parameters
    ----------
    measurements
        The longest record that there is, not only the hours to map.
    output, uncertainty, extrapolated
        GeoTIFFs: a band for each hour, half its 90% interval, and the places unlike any station.
    start, end
        The end is not included. Without one, one hour is mapped.
    sources, area, radii, operations, clamp, folds, seed, type_field
        As in ``fit``.

    Examples
    --------
    >>> maps = airshed.hourly_maps(
    ...     no2, [roads], output="hour.tif", start="2023-01-10 08:00", area=area, folds="none"
    ... )
    """
    progress = progress or Progress.logged()
    period = asked_hours(start, end)
    sources = as_sources(sources)
    request = area.request(progress, sources)
    placing = Placing(sources, request, radii, operations, type_field, progress, for_blend=True)
    placed = placing.usual_days(Measurements.of(measurements))
    record, grid, stations = cast(Record, placed.record), cast(Area, placed.area), placed.stations
    rows = hours_to_map(Timeline.of(record), period, progress)
    fit = placed.fit(Blend(clamp), folds, seed, progress.part(0.15, 0.3))
    held_out = fit.held_out_hours.during(rows) if fit.held_out_hours else None
    if fit.held_out_hours and held_out is None:
        progress.warn("Too few stations measured these hours for any to be held out.")
    progress.info(hourly_verdict(held_out, record.quantity))

    settings = {"START": start, "END": end, "CLAMP": clamp, "FOLDS": folds, "SEED": seed}
    made, work = Provenance("Blend", "hourlymaps", settings), progress.part(0.3, 0.95)
    model, hours, predictors = fit.final.during(rows), record.during(rows), placed.predictors
    summary = write_model_map(
        output, model, predictors, stations, grid, work, made, uncertainty, extrapolated, hours
    )
    mapped = Network(hours, stations.xy, stations.crs).to_crs(grid.grid.crs)
    return HourlyMaps(fit, held_out, mapped, summary, made, progress, placed.kinds)


def asked_hours(start: str, end: str) -> Period:
    """From START up to END or, without one, START's hour."""
    period = Period.parse(start, end)
    if period.start is None:
        raise AirshedError("START is needed: the first hour, such as 2024-03-31 08:00.")
    return period.first_hour() if period.end is None else period


def measured_hours(timeline: Timeline, period: Period) -> tuple[np.ndarray, int]:
    """The rows in ``period`` that some station measured, and how many hours it has in all."""
    every = timeline.as_record()
    period.of(every)  # explains a period outside the record
    rows = timeline.rows(period)
    local = period.on_clock_of(every)
    start, end = timeline.position(np.array([local.start, local.end]))
    count = len(rows) + int(max(0, -start)) + int(max(0, np.ceil(end) - len(timeline)))
    if not timeline.measured[rows].any():
        raise AirshedError(f"No usable station has a value {period.describe(every)}.")
    return rows[timeline.measured[rows]], count


def hours_to_map(timeline: Timeline, period: Period, progress: Progress) -> np.ndarray:
    rows, count = measured_hours(timeline, period)
    advice = "Bring START and END closer, or make a dated surface with Blend."
    limits.MAPPED_HOURS.check(len(rows), advice)
    if count > len(rows):
        progress.warn(f"Hours that no station measured, which have no band: {count - len(rows):,}.")
    return rows
