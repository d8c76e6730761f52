"""A saved model applied to points, or to another grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from ..errors import AirshedError
from ..grid.area import Area, AreaRequest
from ..grid.crs import metric_crs, outline, transform
from ..grid.raster import Raster
from ..inputs.layers import ExtendedLayer, Layer, LayerLike, open_layer
from ..inputs.source import Source, Sources, as_sources, columns_of
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.model_map import write_model_map
from ..maps.model_points import predict_points
from ..measurements.period import Period
from ..measurements.span import Span
from ..models.dated.model import DatedBlend
from ..models.samples.periods import PeriodBlend
from ..models.store import SavedModel, load_model
from ..predictors.matching import matched
from ..predictors.predictors import Predictors
from ..progress import Progress
from .candidates import ready_rasters, refuse_far_area
from .extracts import with_osm_again
from .hourly_mapping import asked_hours, hours_to_map, measured_hours
from .pca import by_band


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
    coverage, is_mapped = None, bool(output or uncertainty)
    if period and isinstance(saved.method, PeriodBlend):
        saved, coverage = _of_period(saved, saved.method, period, progress)
    elif period and not isinstance(saved.method, DatedBlend):
        raise AirshedError(
            "This model knows no real dates, so leave START and END empty. For one that does, give "
            "MEASUREMENTS or SAMPLES to Blend."
        )
    if uncertainty and saved.method.spread(saved.trial) is None:
        raise AirshedError("This model has no intervals, so leave UNCERTAINTY empty.")
    if saved.is_of_cells:
        sources = by_band(sources)
    sources = with_osm_again(sources, saved, layer, area if is_mapped else None, progress)
    used = matched(saved.sources, {r.source for r in saved.method.used_}, sources, progress)

    result = None if layer is None else _at_points(saved, used, layer, period, coverage, progress)
    if is_mapped and result and columns_of(used):
        progress.warn("No map was made, because a predictor exists only as a column.")
    elif is_mapped:
        grid = _area(saved, sources, used, area.request(progress))
        _write_map(saved, used, grid, period, output, uncertainty, progress)
    return result


def _at_points(
    saved: SavedModel,
    used: Sequence[Source],
    layer: Layer,
    period: Period | None,
    coverage: float | None,
    progress: Progress,
) -> ExtendedLayer:
    model, stations, points = saved.method, saved.stations, layer.read(columns_of(used), progress)
    in_model_crs = points.points(stations.crs)
    crs = metric_crs(stations.crs, in_model_crs, points.name)
    xy, predictors = points.points(crs), Predictors.again(used, model.used_, points, crs, progress)
    sites = replace(predictors.around(xy).at_points(xy, progress.part(0, 0.7)), xy=in_model_crs)
    rows, span = None, stations.span
    if period and isinstance(model, DatedBlend):
        timeline = model.hours_.timeline
        rows, count = measured_hours(timeline, period)
        coverage, span = len(rows) / count, Span.of(timeline.as_record(), period)
    table = predict_points(model, sites, progress.part(0.7, 0.9), rows)
    if coverage is not None:
        table["coverage"] = 100 * coverage * table["predicted"].notna()
    title = span.titled(f"{stations.quantity.label} at {points.name}")
    shown = next((name for name in ("mean", "predicted") if name in table), "")
    return ExtendedLayer(layer, table, title, shown, stations.quantity.unit)


def _area(
    saved: SavedModel, given: Sequence[Source], used: Sequence[Source], request: AreaRequest
) -> Area:
    """By default, that of the ready rasters, or else around the stations."""
    if saved.is_of_cells:
        return request.over([cast(Raster, source.layer) for source in used])
    stations, ready = saved.stations, ready_rasters([*given, *used])
    where = stations.xy
    if ready:
        where = transform(outline(ready[0].grid.bounds), ready[0].crs, stations.crs)
    crs = request.working_crs(stations.crs, where, "the model")
    xy = stations.to_crs(crs).xy
    area = request.around(xy, crs, stations.crs, ready)
    if not used:
        refuse_far_area(request, area, xy)
    return area


def _write_map(
    saved: SavedModel,
    used: Sequence[Source],
    area: Area,
    period: Period | None,
    output: str | Path | None,
    uncertainty: str | Path | None,
    progress: Progress,
) -> None:
    model, hours = saved.method, None
    predictors = Predictors.again(used, model.used_, None, area.grid.crs, progress)
    predictors = predictors.around(outline(area.grid.bounds), inhabited=False)
    if period and isinstance(model, DatedBlend):
        rows = hours_to_map(model.hours_.timeline, period, progress)
        model, hours = model.during(rows), model.hours_.timeline.as_record(rows)
    stations, made = saved.stations, saved.made
    write_model_map(
        output, model, predictors, stations, area, progress, made, uncertainty, hours=hours
    )


def _of_period(
    saved: SavedModel, model: PeriodBlend, period: Period, progress: Progress
) -> tuple[SavedModel, float]:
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
    stations = replace(saved.stations, span=span)
    return replace(saved, method=model.between(start, end), stations=stations), coverage
