"""Hour-of-day curves and period means, with capture rules and an adjustment for gaps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import AirshedError
from ..progress import Progress, listed
from .period import Period
from .record import Record
from .variables import TEMPERATURE, WIND_DIRECTION, variable_named

MIN_CAPTURE = 75.0
_MOST_ROUNDS = 500
_ABSOLUTE_ZERO = -273.15


@dataclass(frozen=True)
class StationMeans:
    """Of the stations that passed the capture rule."""

    kept: np.ndarray  # (stations,) their positions in the Record
    curves: np.ndarray  # (stations, 24), NaN at an hour of the day that was never measured
    day_mean: np.ndarray  # (stations,) the mean of the curve
    period_mean: np.ndarray  # (stations,) the same, but weighted by the period's hours
    capture: np.ndarray  # (stations,) per cent of the period's hours


def station_means(
    record: Record,
    period: Period | None = None,
    min_capture: float = MIN_CAPTURE,
    progress: Progress | None = None,
) -> StationMeans:
    period, progress = period or Period(), progress or Progress()
    chosen = period.of(record)
    variable = variable_named(record.quantity.pollutant)
    if variable == WIND_DIRECTION and len(chosen.times) > 1:
        raise AirshedError("Wind directions are angles, and have no such mean. Take a single hour.")
    zero = _ABSOLUTE_ZERO if variable == TEMPERATURE else 0.0  # ratios need a true zero
    capture = np.minimum(100, 100 * np.isfinite(chosen.values).sum(axis=0) / period.hours(record))
    enough = (capture >= min_capture - 1e-9) & (capture > 0)
    if not enough.any():
        raise AirshedError(
            f"No station measured {min_capture:g}% of the hours {period.describe(record)}: the "
            f"best has {capture.max():.3g}%. Choose another period, or lower MIN_CAPTURE."
        )
    if not enough.all():
        names = (f"{record.stations[i]} ({capture[i]:.3g}%)" for i in np.flatnonzero(~enough))
        progress.warn(
            f"{(~enough).sum():,} of {len(enough):,} stations measured less than {min_capture:g}% "
            f"of the hours, and were left out: {listed(names, 40)}."
        )
    kept = np.flatnonzero(enough)
    hour_of_day = chosen.hour_of_day
    values = chosen.values[:, kept]
    values -= zero  # in place, as a record can be large
    by_hour = hour_of_day_means(values, hour_of_day, progress)
    hours = np.bincount(hour_of_day, minlength=24).astype(float)
    return StationMeans(
        kept,
        by_hour.T + zero,
        adjusted_means(by_hour) + zero,
        adjusted_means(by_hour, hours) + zero,
        capture[kept],
    )


def hour_of_day_means(
    values: np.ndarray, hour_of_day: np.ndarray, progress: Progress
) -> np.ndarray:
    """(24, stations), from ``values`` (hours, stations), as if each had run on all of the days."""
    means = np.empty((24, values.shape[1]))
    for hour in range(24):
        progress.check()
        means[hour] = adjusted_means(values[hour_of_day == hour].astype(float))
    return means


def adjusted_means(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Each column's mean, times the network's mean in all rows over that in the column's own rows.

    A plain network mean would fall whenever a dirty station is absent, which hides part of that
    very station's gap. So it is the row factor of the fit value ≈ row factor × station level.
    """
    measured = np.isfinite(values)
    weights = measured.any(axis=1) * (1.0 if weights is None else weights)
    present = measured.astype(float)
    filled = np.where(measured, values, 0.0)
    own_hours = weights @ present
    means = _ratio(weights @ filled, own_hours, np.nan)
    if not weights.any():
        return means

    positive = np.maximum(filled, 0.0)
    row_totals, station_totals = positive.sum(axis=1), weights @ positive
    level = _ratio(station_totals, own_hours, 0.0)
    for _ in range(_MOST_ROUNDS):
        network = weights * _ratio(row_totals, present @ level, 1.0)
        previous, level = level, _ratio(station_totals, network @ present, 0.0)
        if np.abs(level - previous).max() <= 1e-12 * level.max():
            break
    in_own_hours = _ratio(network @ present, own_hours, 0.0)
    factor = _ratio(np.full(len(means), network.sum() / weights.sum()), in_own_hours, 1.0)
    return np.where(measured[weights > 0].all(axis=0), means, means * factor)


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), otherwise), where=bottom > 0)
