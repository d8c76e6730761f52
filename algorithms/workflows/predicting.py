"""A saved model applied to points, or to another grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import AirshedError
from ..grid.crs import metric_crs, outline, transform
from ..inputs.layers import ExtendedLayer, Layer, LayerLike, open_layer
from ..inputs.source import Source, Sources, as_sources, columns_of
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.model_map import write_model_map
from ..maps.model_points import predict_points
from ..measurements.period import Period
from ..measurements.span import Span
from ..models.dated.model import DatedBlend
from ..models.samples.periods import PeriodBlend
from ..models.store import SavedComponents, SavedModel, load_model
from ..predictors.matching import matched
from ..predictors.predictors import Predictors
from ..predictors.recipe import Sites
from ..progress import Progress
from . import pca
from .candidates import ready_rasters, refuse_far_area
from .extracts import with_osm_again
from .hourly_mapping import asked_hours, hours_to_map, measured_hours

_NO_INTERVALS = "This model has no intervals, so leave UNCERTAINTY empty."


def predict(
    model: str | Path,
    sources: Sources = (),
    *,
    points: LayerLike | None = None,
    start: str = "",
    end: str = "",
    output: str | Path | None = None,
    uncertainty: str | Path | None = None,
    area: StudyArea = ANYWHERE,
    progress: Progress | None = None,
) -> ExtendedLayer | None:
    """Apply a saved model. It gives the points with their predictions, and writes any maps.

    Parameters
    ----------
    model
        The file that ``save`` wrote.
    sources
        The layers of the fit, which may cover another area or year. Each is known by its content
        or name, or else by its order. ``Source(layer, name=...)`` says which it stands for.
    points
        Addresses or stations, with any columns that the model uses.
    start, end
        Real hours, from a model of measurements. Points get their mean, and the map a band for
        each. The end is not included, and without one it is the start's hour. From a model of
        samples, both points and the map get the mean.
    output, uncertainty, area
        GeoTIFFs of the map and of half its 90% interval, and where to map.

    Examples
    --------
    >>> homes = airshed.predict("model.json", [roads], points=addresses).to_pandas()
    >>> bool((homes["lower"] < homes["mean"]).all())
    True
    """
    progress, sources = progress or Progress.logged(), as_sources(sources)
    layer = None if points is None else open_layer(points)
    if layer is None and not (output or uncertainty):
        raise AirshedError("Give POINTS and OUTPUT_POINTS, or an OUTPUT for the map.")
    saved, period = load_model(model), asked_hours(start, end) if start or end else None
    if period and not (
        isinstance(saved, SavedModel) and isinstance(saved.method, (DatedBlend, PeriodBlend))
    ):
        raise AirshedError(
            "This model knows no real dates, so leave START and END empty. For one that does, give "
            "MEASUREMENTS or SAMPLES to Blend."
        )
    if isinstance(saved, SavedComponents):
        if uncertainty:
            raise AirshedError(_NO_INTERVALS)
        return pca.apply_pca(saved, sources, layer, output, area, progress)
    return _apply(saved, sources, layer, period, output, uncertainty, area, progress)


def _apply(
    saved: SavedModel,
    sources: Sequence[Source],
    layer: Layer | None,
    period: Period | None,
    output: str | Path | None,
    uncertainty: str | Path | None,
    area: StudyArea,
    progress: Progress,
) -> ExtendedLayer | None:
    model, stations, result = saved.method, saved.stations, None
    timeline = model.hours_.timeline if isinstance(model, DatedBlend) else None
    coverage = None
    if isinstance(model, PeriodBlend) and period:
        model, span, coverage = _of_period(model, period, progress)
        stations = replace(stations, span=span)
    mapped_area = area if output or uncertainty else None
    sources = with_osm_again(sources, saved, layer, mapped_area, progress)
    used = matched(saved.sources, {recipe.source for recipe in model.used_}, sources, progress)
    columns = columns_of(used)
    points = None if layer is None else layer.read(columns, progress)

    if layer is not None and points is not None:
        crs = metric_crs(stations.crs, points.points(stations.crs), points.name)
        predictors = Predictors.again(used, model.used_, points, crs, progress)
        xy = points.points(crs)
        sites = predictors.around(xy).at_points(xy, progress.part(0, 0.7))
        sites = replace(sites, xy=points.points(stations.crs))
        rows, count = measured_hours(timeline, period) if timeline and period else (None, 0)
        table = predict_points(model, sites, progress.part(0.7, 0.9), rows)
        coverage = coverage if rows is None else len(rows) / count
        if coverage is not None:
            table["coverage"] = 100 * coverage * table["predicted"].notna()
        span = Span.of(timeline.as_record(), period) if timeline and period else stations.span
        title = span.titled(f"{stations.quantity.label} at {points.name}")
        shown = "mean" if "mean" in table else "predicted"
        result = ExtendedLayer(layer, table, title, shown, stations.quantity.unit)

    if (output or uncertainty) and result and columns:
        progress.warn("No map was made, because a predictor exists only as a column.")
    elif output or uncertainty:
        trial = Sites(stations.xy[:1], model.low_[None], model.used_)
        if uncertainty and model.spread(trial) is None:
            raise AirshedError(_NO_INTERVALS)
        request, ready = area.request(progress), ready_rasters([*sources, *used])
        if ready:
            where = transform(outline(ready[0].grid.bounds), ready[0].crs, stations.crs)
        crs = request.working_crs(stations.crs, where if ready else stations.xy, "the model")
        xy = stations.to_crs(crs).xy
        grid, hours = request.around(xy, crs, stations.crs, ready), None
        if not used:
            refuse_far_area(request, grid, xy)
        predictors = Predictors.again(used, model.used_, points, crs, progress)
        if timeline and period:
            mapped = hours_to_map(timeline, period, progress)
            model, hours = model.during(mapped), timeline.as_record(mapped)
        write_model_map(
            output,
            model,
            predictors.around(outline(grid.grid.bounds), inhabited=False),
            stations,
            grid,
            progress,
            saved.made,
            uncertainty,
            hours=hours,
        )
    return result


def _of_period(
    model: PeriodBlend, period: Period, progress: Progress
) -> tuple[PeriodBlend, Span, float]:
    """The model of a period's mean, and the share of that period which was measured."""
    steps = model.seasons_.steps
    start, end = np.array([[period.start], [period.end or period.start]], dtype="datetime64[m]")
    span = Span.between(start[0], end[0])
    coverage = float(steps.overlap(start, end).sum()) / max(span.hours, 1e-9)
    if not coverage:
        whole = Span.between(steps.edges[0], steps.edges[-1]).label
        raise AirshedError(f"Nothing was measured in {span.label}. The samples are of {whole}.")
    if coverage < 0.999:
        progress.warn(f"The mean is of the {coverage:.0%} of {span.label} that was measured.")
    return model.between(start, end), span, coverage
