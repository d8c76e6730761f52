"""Stations that are not on the clock of the rest, and records that are not on the local one."""

from __future__ import annotations

import numpy as np

from ..errors import AirshedError
from ..progress import Progress, listed
from .record import HOUR, Record, offset_text

_SUMMER_TIME = 60  # minutes
_LAGS = np.arange(-14, 15)  # hours
# Tuned: over weeks, weather reaches a real network's edge an hour or two before its centre.
_FEWEST_HOURS, _MOST_HOURS = 60 * 24, 365 * 24
_LEAST_CORRELATION, _LEAST_GAIN = 0.3, 0.2
_WINTER_MONTHS = (11, 12, 1, 2, 3)
# West, south, east and north, in degrees, of the places whose clocks show UTC.
_ON_UTC_ALL_YEAR = ((-25, 35, -11, 67), (-18, 4, 1.8, 27))  # Iceland and its ocean; West Africa
_ON_UTC_IN_WINTER = ((-11, 50, 1.8, 62.5), (-18.5, 27, -6.2, 42.2))  # British Isles; Portugal


def common_offsets(
    stations: np.ndarray,
    station: np.ndarray,
    time: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """For each time, the offset of most stations. ``station`` and ``time`` are by row."""
    if not len(starts) or np.isnan(offsets).any():
        return offsets
    instants = starts - 60 * offsets
    # At each instant, the offset of most rows comes last. In a tie, UTC is the less likely clock.
    order = np.lexsort((offsets, offsets != 0, np.bincount(time), instants))
    last = np.searchsorted(instants[order], instants, side="right") - 1
    outvoted = offsets != offsets[order][last]
    if not outvoted.any():
        return offsets
    rows = np.bincount(station, minlength=len(stations))
    strays = np.bincount(station[outvoted[time]], minlength=len(stations))
    # A station on another clock has no vote even in the hours that it alone measured.
    sound = np.bincount(time[(2 * strays < rows)[station]], minlength=len(starts)) > 0
    voters = order[(~outvoted & (sound if (sound & ~outvoted).any() else True))[order]]
    nearest = (np.searchsorted(instants[voters], instants, side="right") - 1).clip(min=0)
    common = offsets[voters][nearest]
    clocks = " and ".join(offset_text(each) for each in np.unique(common))
    progress.warn(
        f"These stations have times on another clock, which were moved to that of the rest "
        f"({clocks}): {listed(stations[strays > 0])}."
    )
    return common


def hours_ahead(record: Record, progress: Progress) -> np.ndarray:
    """For each station, how far its stamps are ahead of the others', or 0 where nothing shows it.

    Weather moves all stations at once. Each one's usual day is taken out first, since a peak at
    another hour is no fault.
    """
    ahead = np.zeros(len(record.stations), dtype=int)
    record = record.during(np.arange(len(record.times))[-_MOST_HOURS:])
    if len(record.times) < _FEWEST_HOURS or len(ahead) < 4:
        return ahead
    changes = np.diff(np.sqrt(record.values.clip(min=0), dtype=np.float32), axis=0)
    known = np.isfinite(changes) & (np.diff(record.instants) == HOUR)[:, None]
    changes[~known] = 0
    hour_of_day = record.hour_of_day[1:]
    for hour in range(24):
        rows = hour_of_day == hour
        changes[rows] -= known[rows] * changes[rows].sum(axis=0) / known[rows].sum(axis=0).clip(1)
    others = changes.sum(axis=1, keepdims=True) - changes
    others /= (known.sum(axis=1, keepdims=True) - known).clip(1)
    progress.check()
    products = np.array([np.einsum("hs,hs->s", changes, np.roll(others, k, 0)) for k in _LAGS])
    scale = np.linalg.norm(changes, axis=0) * np.linalg.norm(others * known, axis=0)
    correlation = products / np.maximum(scale, 1e-9)
    best = correlation.max(axis=0)
    is_shifted = (best > _LEAST_CORRELATION) & (best > correlation[_LAGS == 0][0] + _LEAST_GAIN)
    is_shifted &= known.sum(axis=0) >= _FEWEST_HOURS / 2
    return np.where(is_shifted, _LAGS[correlation.argmax(axis=0)], ahead)


def check_clock(record: Record, lon_lat: np.ndarray, progress: Progress) -> None:
    """Hours of the day mean something only on the local clock. ``lon_lat`` may have no rows."""
    advice = "“Import measurements” moves times to the local clock, given TIME_ZONE."
    offsets = np.unique(record.offsets[np.isfinite(record.offsets)])
    if len(offsets) and np.ptp(offsets) > _SUMMER_TIME:
        clocks = listed(offset_text(each) for each in offsets)
        raise AirshedError(f"The times change from one clock to another ({clocks}). {advice}")
    if not (record.offsets == 0).all():
        return
    message = f"The times are in UTC, so hours of the day are not local ones. {advice}"
    if not len(lon_lat):
        progress.info(message)
        return
    months = record.times.astype("datetime64[M]").astype(np.int64) % 12 + 1
    is_winter = np.isin(months, _WINTER_MONTHS).all()
    lon, lat = np.median(lon_lat, axis=0)
    boxes = _ON_UTC_ALL_YEAR + (_ON_UTC_IN_WINTER if is_winter else ())
    if not any(west <= lon <= east and south <= lat <= north for west, south, east, north in boxes):
        progress.warn(message)
