"""A fitted model's values at points."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import AirshedError
from ..models.curves import fourier
from ..models.dated.model import DatedBlend
from ..models.method import DiurnalMethod, Method, Prediction
from ..predictors.recipe import Sites
from ..predictors.stations import HOUR_FIELDS
from ..progress import Progress


def predict_points(
    model: Method, sites: Sites, progress: Progress, hours: np.ndarray | None = None
) -> pd.DataFrame:
    """A row for every site, with NaN where it lacks a position or a predictor.

    A dated model gives its mean over ``hours``, which are rows of its timeline, or its usual day.
    """
    if isinstance(model, DatedBlend) and hours is None:
        model = model.usual_
    usable = np.isfinite(sites.values).all(axis=1)
    placed = np.isfinite(sites.xy).all(axis=1)
    rows = np.flatnonzero(usable & placed)
    if not len(rows):
        raise AirshedError(
            "No point has a position and a value for every predictor. Check that the layers "
            "cover the points."
        )
    at_once = (model.usual_ if isinstance(model, DatedBlend) else model).cells_at_once
    batches = np.split(rows, range(at_once, len(rows), at_once))
    tables = [
        pd.DataFrame(_columns(model, sites.take(b), hours), index=b) for b in progress.each(batches)
    ]
    if len(rows) < len(sites):
        progress.warn(
            "Points with no prediction, having no position or lying outside a predictor: "
            f"{len(sites) - len(rows):,}."
        )
    table = pd.concat(tables).reindex(range(len(sites)))
    return table if model.outputs else table.astype({"extrapolated": "Int64"})


def _columns(model: Method, sites: Sites, rows: np.ndarray | None) -> dict[str, np.ndarray]:
    if model.outputs:
        return dict(zip(model.outputs, model.predict(sites).T))
    if isinstance(model, DiurnalMethod):
        found = model.assess(sites, True)
        hours, flags, spread = model.hourly_means(found), found.extrapolated, found.spread
        daily = None if spread is None else model.curves_.half_width(spread, [0], fourier.DAY)[:, 0]
        whole = Prediction.around(hours.mean.mean(axis=1), flags, daily)
        columns = {**dict(zip(HOUR_FIELDS, hours.mean.T)), "mean": whole.mean}
        intervals = {"": whole, **{f"_{name}": hours.at(h) for h, name in enumerate(HOUR_FIELDS)}}
    elif isinstance(model, DatedBlend) and rows is not None:
        places = model.places(sites)
        means = model.hours_.mean_of(places, rows)
        whole = Prediction(means.mean, places.extrapolated, means.lower, means.upper)
        columns, intervals = {"predicted": whole.mean}, {"": whole}
    else:
        whole = model.estimate(sites)
        columns, intervals = {"predicted": whole.mean}, {"": whole}
    columns["extrapolated"] = whole.extrapolated.astype(int)
    for suffix, prediction in intervals.items():
        if prediction.lower is not None and prediction.upper is not None:
            columns[f"lower{suffix}"] = np.maximum(prediction.lower, model.floor)
            columns[f"upper{suffix}"] = prediction.upper
    return columns
