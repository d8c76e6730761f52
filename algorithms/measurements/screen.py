"""The screen of whole stations, for hourly records, samples, and a value or a curve a station.

series.hourly_record screens the readings. The rules: quality.py, faults.py, sites.py and twins.py.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import limits
from ..errors import AirshedError
from ..grid.crs import LON_LAT, transform
from ..progress import Progress, listed
from ..quantity import Quantity
from .faults import row_medians
from .importer.units import unit_named
from .network import Network
from .one_clock import check_clock, hours_ahead
from .quality import bad_values, is_concentration
from .record import Record
from .sites import ADVICE, EPISODE_HOURS, LevelRule, misplaced, on_globe, wrong_levels
from .twins import find_twins
from .variables import variable_named, words

_SHIFT_DAYS = 14
_STRIDES = (1, 5, 11)  # through years of hours, meeting every hour of the day and of the week


@dataclass(frozen=True)
class ScreenedValues:
    kept: np.ndarray  # positions of the stations that stay, one for each site
    values: np.ndarray  # (kept, columns)


def screen_network(network: Network, progress: Progress) -> Network:
    """Without the stations whose position, level or clock cannot be right, which are named."""
    record = network.record
    ids = record.stations
    trusted = np.array([station in record.trusted for station in ids], dtype=bool)
    wrong, points = np.zeros(len(ids), dtype=bool), np.full((len(ids), 3), np.nan)
    lon_lat = np.empty((0, 2))
    if network.crs:
        wrong = misplaced(ids, network.xy, network.crs, trusted, progress)
        points = on_globe(network.xy, network.crs)
        lon_lat = transform(network.xy[network.is_placed & ~wrong], network.crs, LON_LAT)
    check_clock(record, lon_lat, progress)
    if is_concentration(record.values, record.quantity):
        progress.check()
        record = _without_shifts(record, trusted, progress)
        progress.check()
        levels = np.where(wrong, np.nan, _usual_levels(record.values))
        rule = LevelRule.of(record.quantity, np.isfinite(levels).sum(), len(record.times))
        if len(record.times) > 1:
            wrong |= wrong_levels(ids, levels, points, rule, trusted, progress)
        progress.check()
        wrong |= _off_the_clock(record, ~wrong, trusted, progress)
    network = replace(network, record=record)
    return network.take(np.flatnonzero(~wrong)) if wrong.any() else network


def merge_twins(network: Network, progress: Progress) -> Network:
    """With one station for each site, as models need. Every station must have a place."""
    record = network.record
    sites = find_twins(
        record.stations, on_globe(network.xy, network.crs), record.values.T, progress
    )
    if not sites:
        return network
    values = record.values.copy()
    for site in sites:
        values[:, site.monitors[0]] = site.values
    merged = np.concatenate([site.monitors[1:] for site in sites])
    network = replace(network, record=replace(record, values=values))
    return network.take(np.setdiff1d(np.arange(len(network.xy)), merged))


def without_bad_values(
    ids: np.ndarray, values: np.ndarray, quantity: Quantity, progress: Progress
) -> np.ndarray:
    """``values``, shaped (stations, columns), with NaN for codes and impossible values."""
    for reason, bad in bad_values(values, quantity).items():
        if bad.any():
            rows = np.flatnonzero(bad.any(axis=1))
            names = (f"{ids[row]} ({values[row][bad[row]][0]:g})" for row in rows)
            progress.warn(f"Values left out, being {reason}: {listed(names)}.")
            values = np.where(bad, np.nan, values)
    return values


def screen_values(
    ids: np.ndarray,
    xy: np.ndarray,
    crs: str,
    values: np.ndarray,
    quantity: Quantity,
    progress: Progress,
    trusted: np.ndarray | None = None,
    hours: float = np.inf,
    predictors: np.ndarray | None = None,
) -> ScreenedValues:
    """The same for means over ``hours``, shaped (stations, columns), with twins as one site.

    Every station must have coordinates and a value. ``predictors`` are columns of the stations.
    """
    trusted = np.zeros(len(ids), dtype=bool) if trusted is None else trusted
    wrong, points = misplaced(ids, xy, crs, trusted, progress), on_globe(xy, crs)
    if is_concentration(values, quantity):
        wrong |= _flat_curves(ids, values, trusted, progress)
        levels = np.where(wrong, np.nan, np.nanmean(values, axis=1))
        if hours >= EPISODE_HOURS:
            rule = LevelRule.of(quantity, len(ids), hours)
            wrong |= wrong_levels(ids, levels, points, rule, trusted, progress)
    kept = np.flatnonzero(~wrong & np.isfinite(points).all(axis=1))
    values, is_site = values[kept], np.ones(len(kept), dtype=bool)
    columns = None if predictors is None else predictors[kept]
    for site in find_twins(ids[kept], points[kept], values, progress, columns):
        values[site.monitors[0]] = site.values
        is_site[site.monitors[1:]] = False
    return ScreenedValues(kept[is_site], values[is_site])


def screen_samples(
    ids: np.ndarray,
    xy: np.ndarray,
    crs: str,
    rows: pd.DataFrame,
    quantity: Quantity,
    trusted: np.ndarray,
    progress: Progress,
) -> pd.DataFrame:
    """The same for ``rows`` of site (a position in ``ids``), start, end and value.

    Samples are judged against those of about the same time, so no season makes a level wrong.
    """
    site = rows["site"].to_numpy()
    values = without_bad_values(ids[site], rows[["value"]].to_numpy(), quantity, progress)[:, 0]
    points = on_globe(xy, crs)
    wrong = misplaced(ids, xy, crs, trusted, progress) | np.isnan(points).any(axis=1)
    rows = rows[np.isfinite(values) & ~wrong[site]]
    if rows.empty or not is_concentration(rows["value"].to_numpy(), quantity):
        return rows
    site, lengths = rows["site"].to_numpy(), rows["end"] - rows["start"]
    middles = rows["start"] + lengths / 2
    time, times = pd.factorize((middles - rows["start"].min()) // lengths.median())
    limits.SAMPLE_STEPS.check(len(times) * len(ids), "Give fewer years, or longer means.")
    means = rows["value"].groupby([time, site]).mean().unstack()
    means = means.reindex(columns=range(len(ids))).to_numpy()
    hours, levels = lengths.median() / pd.Timedelta(hours=1), _usual_levels(means)
    count = int(np.isfinite(levels).sum())
    if hours * len(times) >= EPISODE_HOURS:
        rule = LevelRule.of(quantity, count, hours * len(times))
        wrong = wrong_levels(ids, levels, points, rule, trusted, progress)
    rule = LevelRule.of(quantity, count, hours)
    is_off = (rule.broken_by(np.where(wrong, np.nan, means)) & ~trusted)[time, site]
    if is_off.any():
        names = (
            f"{ids[r.site]} ({r.value:g}, {r.start:%Y-%m-%d})" for r in rows[is_off].itertuples()
        )
        progress.warn(
            f"Samples left out, with a level that cannot be right beside the others of their "
            f"time: {listed(names)}. {ADVICE}"
        )
    return rows[~is_off & ~wrong[site]]


def check_comparable(monitors: Quantity, samples: Quantity) -> Quantity:
    """What both measure. Either may leave its pollutant or unit unsaid."""
    for usual, ours, theirs in (
        (variable_named, monitors.pollutant, samples.pollutant),
        (unit_named, monitors.unit, samples.unit),
    ):
        if ours and theirs and (usual(ours) or words(ours)) != (usual(theirs) or words(theirs)):
            raise AirshedError(
                f"The monitors have “{ours}” and the samples “{theirs}”. Give both of one "
                "pollutant, in one unit: “Import measurements” converts units."
            )
    return Quantity(monitors.pollutant or samples.pollutant, monitors.unit or samples.unit)


def _off_the_clock(
    record: Record, sound: np.ndarray, trusted: np.ndarray, progress: Progress
) -> np.ndarray:
    ahead = np.zeros(len(sound), dtype=int)
    ahead[sound] = hours_ahead(record if sound.all() else record.take(sound), progress)
    is_off = (ahead != 0) & ~trusted
    if is_off.sum() > sound.sum() / 2:  # there is no clock that most keep
        return np.zeros(len(sound), dtype=bool)
    if is_off.any():
        names = (f"{name} ({n:+d} h)" for name, n in zip(record.stations[is_off], ahead[is_off]))
        progress.warn(
            "Stations left out, whose rises and falls come at other hours than the rest's, as on "
            f"another clock: {listed(names)}. Give their times an offset, or use FILE_ZONE in "
            f"“Import measurements”. {ADVICE}"
        )
    return is_off


def _flat_curves(
    ids: np.ndarray, curves: np.ndarray, trusted: np.ndarray, progress: Progress
) -> np.ndarray:
    """A stuck monitor's day has no shape, at a level where the others' all have one."""
    levels = np.nanmean(curves, axis=1)
    is_flat = np.nanmax(curves, axis=1) == np.nanmin(curves, axis=1)
    if is_flat.sum() > len(ids) / 6:
        return np.zeros(len(ids), dtype=bool)
    is_flat &= ~trusted & (levels > levels[~is_flat].min())
    if is_flat.any():
        progress.warn(
            f"Stations left out, being stuck at one value all day: {listed(ids[is_flat])}. {ADVICE}"
        )
    return is_flat


def _usual_levels(values: np.ndarray) -> np.ndarray:
    """Each station's median share of the network's median, times the network's mean.

    So neither an episode nor the season of its gaps moves a station's level.
    """
    values = values[:: _STRIDES[min(len(values) // 20_000, len(_STRIDES) - 1)]]
    network = row_medians(values)
    judged = network > 0
    if not judged.any():
        return np.full(values.shape[1], np.nan)
    shares = row_medians((values[judged] / network[judged, None]).T)
    # A station that mostly rests at zero, as SO2 does between plumes, is judged by its mean.
    totals = np.nansum(values[judged], axis=0)
    in_own_hours = network[judged] @ np.isfinite(values[judged])
    shares = np.where(shares < 0.1, np.maximum(shares, totals / (in_own_hours + 1e-300)), shares)
    return shares * network[judged].mean()


def _without_shifts(record: Record, trusted: np.ndarray, progress: Progress) -> Record:
    """Without the weeks in which a station is at a wrong level, as after a change of unit."""
    days = record.instants.astype("datetime64[D]")
    _, first, day = np.unique(days, return_index=True, return_inverse=True)
    fewest = int(np.clip(len(first) // 3, _SHIFT_DAYS // 2, _SHIFT_DAYS))
    if len(first) < 2 * fewest:
        return record
    measured = np.isfinite(record.values)
    counts = np.add.reduceat(measured, first, dtype=np.int32)
    means = np.add.reduceat(np.where(measured, record.values, 0), first)
    means /= np.where(counts > 0, counts, np.nan)
    rule = LevelRule.of(record.quantity, len(record.stations))
    is_wrong = rule.broken_by(means)
    values, names = record.values, []
    for station in np.flatnonzero((is_wrong.sum(axis=0) > fewest / 2) & ~trusted):
        own = np.flatnonzero(counts[:, station])
        share = means[own, station] / np.maximum(row_medians(means[own]), 1e-12)
        shifted = _shifted_days(is_wrong[own, station], share, fewest)
        if shifted.any():
            hours = np.isin(day, own[shifted]) & measured[:, station]
            values = values.copy() if values is record.values else values
            values[hours, station] = np.nan
            start, end = days[first[own[shifted][[0, -1]]]]
            names.append(f"{record.stations[station]} ({hours.sum():,}, from {start} to {end})")
    if names:
        progress.warn(
            f"Hours left out, in which a station's level cannot be right: {listed(names)}. {ADVICE}"
        )
    return replace(record, values=values)


def _shifted_days(is_wrong: np.ndarray, share: np.ndarray, fewest: int) -> np.ndarray:
    """Stretches far from the station's usual share of the network's level, and mostly wrong."""
    shifted = np.zeros(len(share), dtype=bool)
    if (~is_wrong).sum() < fewest:
        return shifted
    logs = np.log(np.maximum(share, 1e-6))
    usual, wrong = np.median(logs[~is_wrong]), np.median(logs[is_wrong])
    if abs(wrong - usual) < np.log(4):
        return shifted
    is_off = np.abs(logs - wrong) < np.abs(logs - usual)
    stretch = np.cumsum(np.diff(is_off, prepend=is_off[0]))
    days, wrong_days = np.bincount(stretch), np.bincount(stretch, is_wrong)
    return is_off & ((days >= fewest) & (2 * wrong_days > days))[stretch]
