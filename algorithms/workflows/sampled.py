"""Samples, with any monitors, made ready for a fit: one list of sites, with their predictors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Union

import numpy as np
import pandas as pd

from .. import limits
from ..errors import AirshedError
from ..grid.area import AreaRequest
from ..grid.crs import transform
from ..grid.features import Features
from ..inputs.layers import LayerLike, open_layer
from ..inputs.samples import PlacedSamples, Samples
from ..inputs.series import Measurements
from ..inputs.source import columns_of
from ..measurements.record import HOUR, Record
from ..measurements.screen import check_comparable
from ..measurements.sites import on_globe
from ..measurements.span import Span
from ..measurements.twins import find_twins
from ..models.dated.model import usual_days
from ..models.dated.timeline import complete
from ..models.samples.methods import OnHours, OnMeans
from ..models.samples.observations import Observations, monitor_means, rounded
from ..models.samples.pattern import unlinked_groups
from ..predictors.stations import Stations
from ..progress import Progress, listed
from .placing import Placed, Placing, with_usual_day
from .site_kinds import texts_by_id
from .stations import StationTable

Monitors = Union[StationTable, Measurements, Samples, None]

_LEAST_COVERED = 0.5  # of a sample's time, by the monitors
_MOST_BIAS = 5.0  # kerbs against parks stay well below it
_SAME_PERIOD = 0.75  # of the time of the samples and the stations' means together


@dataclass(frozen=True)
class _Part:
    """The monitors, or the samples."""

    placed: PlacedSamples
    fields: pd.DataFrame  # the predictor columns and the kind, as far as it has them
    record: Record | None = None
    stations: Stations | None = None


def monitors_and_samples(
    stations: Monitors | LayerLike, samples: Samples | LayerLike | None
) -> tuple[Monitors, Samples | None]:
    """Means over periods are monitors beside samples, and else are samples themselves."""
    if isinstance(stations, Measurements):
        stations = Samples.among(stations) or stations
    elif not (stations is None or isinstance(stations, Samples)):
        stations = StationTable.of(stations)
    if samples is not None:
        return stations, Samples.of(samples)
    return (None, stations) if isinstance(stations, Samples) else (stations, None)


def sampled_sites(monitors: Monitors, samples: Samples, placing: Placing) -> Placed:
    """Its stations are every site, with no values yet."""
    progress, reading = placing.progress, placing.progress.part(0, 0.1)
    wanted = [*columns_of(placing.sources), *filter(None, [placing.type_field])]
    reference = None if monitors is None else _read(monitors, placing.request, wanted, reading)
    own = _read(samples, placing.request, wanted, reading, reference.record if reference else None)
    parts = [reference, own] if reference else [own]
    stations, table, site = _one_list(parts, placing)
    placed = placing.place(stations, table, parts[0].placed.crs)

    number = np.full(len(site), -1)
    number[placed.stations.rows] = np.arange(len(placed.stations))
    observations = _observations(reference, own, number[site], placed.stations, progress)
    kept = np.unique(observations["site"])
    placed, observations = placed.take(kept), observations.take(kept)
    with_curves, record = _monitors(reference, placed.stations, observations.has_monitor, progress)
    measured = np.flatnonzero(observations.steps.hours)
    span = Span.between(*observations.steps.edges[[measured[0], measured[-1] + 1]])
    if reference and reference.stations and reference.stations.span.period:
        span = reference.stations.span
    return replace(
        placing.with_kinds(placed, table),
        stations=replace(placed.stations, span=span),
        record=record,
        observations=observations,
        monitors=with_curves and replace(with_curves, span=Span.of(record) if record else span),
        knows_times=not (reference and reference.stations),
    )


def note_bias(model: OnMeans, progress: Progress) -> None:
    bias = model.adjustment_.bias
    if max(bias.seen, 1 / bias.seen) > _MOST_BIAS and not bias.beside:
        raise AirshedError(
            f"The samples are {bias.seen:.3g} times as high as the monitors. Check that both are "
            "of one pollutant, in one unit."
        )
    progress.info(bias.sentence(bool(model.observations.has_monitor.any())))


def _read(
    given: StationTable | Measurements | Samples,
    request: AreaRequest,
    fields: Sequence[str],
    progress: Progress,
    clock: Record | None = None,
) -> _Part:
    if isinstance(given, StationTable):
        fields = list(filter(open_layer(given.layer).has_field, fields))
        stations, layer = given.read(request, given.holds_curves(), progress, fields)
        means = np.nanmean(stations.observed.reshape(len(stations), -1), axis=1)
        rows = pd.DataFrame({"site": np.arange(len(means)), "value": means})
        xy = layer.points()[stations.rows]
        table = pd.DataFrame({field: layer.texts(field)[stations.rows] for field in fields})
        placed = PlacedSamples(stations.ids, xy, layer.crs, stations.quantity, rows)
        return _Part(placed, table, stations=stations)
    if isinstance(given, Samples):
        placed, record, given = given.read(progress, clock), None, given.by_station
    else:
        network = given.read(progress)
        network = network.take(np.flatnonzero(with_usual_day(network.record, progress)))
        record = network.record
        placed = PlacedSamples(
            record.stations, network.xy, network.crs, record.quantity, pd.DataFrame()
        )
    layers = [open_layer(layer) for layer in (given.table, given.stations) if layer is not None]
    present = [field for field in fields if any(layer.has_field(field) for layer in layers)]
    table = pd.DataFrame({f: texts_by_id(given, f, placed.ids, progress) for f in present})
    return _Part(placed, table, record)


def _joined_fields(parts: Sequence[_Part], columns: Sequence[str], kind: str) -> pd.DataFrame:
    for column in columns:
        if not all(column in part.fields for part in parts):
            raise AirshedError(f"The samples and any monitors must all have the field “{column}”.")
    if kind and not any(kind in part.fields for part in parts):
        raise AirshedError(f"TYPE_FIELD is “{kind}”, which neither samples nor monitors have.")
    tables = [part.fields.reindex(range(len(part.placed.ids))) for part in parts]
    return pd.concat(tables, ignore_index=True)


def _one_list(parts: Sequence[_Part], placing: Placing) -> tuple[Stations, Features, np.ndarray]:
    """A station a site, all stations' fields, and for each the row that stands for its site.

    That is a monitor's, if the site has one. The last of ``parts`` is the samples.
    """
    first, own, type_field = parts[0].placed, parts[-1].placed, placing.type_field
    quantity = check_comparable(first.quantity, own.quantity)
    ids, columns = np.concatenate([p.placed.ids for p in parts]), columns_of(placing.sources)
    xy = np.vstack([transform(p.placed.xy, p.placed.crs, first.crs) for p in parts])
    crs = placing.request.working_crs(first.crs, xy, "SAMPLES")
    table = Features("SAMPLES", crs, _joined_fields(parts, columns, type_field), None)

    site = np.arange(len(ids))
    predictors = np.reshape([table.numbers(column) for column in columns], (-1, len(ids))).T
    rank = np.column_stack([np.ones(len(ids)), np.where(site < len(ids) - len(own.ids), 1, np.nan)])
    for twins in find_twins(ids, on_globe(xy, first.crs), rank, Progress(), predictors):
        site[twins.monitors] = twins.monitors[0]
    if type_field and type_field not in columns:  # a site's is the first that a station there has
        texts = pd.Series(table.texts(type_field)).replace("", None)
        table.table[type_field] = texts.groupby(site).transform("first")

    rows, xy = np.unique(site), transform(xy, first.crs, crs)
    if len(rows) < len(ids):
        placing.progress.info(f"The {len(ids):,} stations stand at {len(rows):,} sites.")
    limits.STATIONS.check(len(rows), "Filter SAMPLES to the study area.")
    rows = rows[np.lexsort(xy[rows].T[::-1])]
    return Stations(ids[rows], xy[rows], crs, np.zeros(len(rows)), quantity, rows), table, site


def _observations(
    reference: _Part | None, own: _Part, number: np.ndarray, stations: Stations, progress: Progress
) -> Observations:
    """``number`` is each monitor's site and then each sampled station's, or −1."""

    def at_sites(rows: pd.DataFrame, is_monitor: bool) -> pd.DataFrame:
        first = 0 if is_monitor else len(number) - len(own.placed.ids)
        rows = rows.assign(site=number[first + rows["site"].to_numpy()], is_monitor=is_monitor)
        if (rows["site"] < 0).all():
            raise AirshedError(f"No {'monitor' if is_monitor else 'sample'} has every predictor.")
        return rows[rows["site"] >= 0]

    samples = at_sites(rounded(own.placed.rows), False)
    if reference is None or reference.stations is not None:
        alone = Observations.of(samples, len(stations))
        if (groups := unlinked_groups(alone)) > 1:
            progress.warn(
                f"The sites fall into {groups:,} groups that never sampled at the same time, so a "
                "dirtier group cannot be told from a dirtier season, and is mostly taken for one. "
                "Give MEASUREMENTS, or the samples of a site that ran throughout."
            )
        if reference is None or reference.stations is None:
            return alone
        first, last = alone.steps.edges[[0, -1]]
        means = at_sites(reference.placed.rows.assign(start=first, end=last), True)
        both = Observations.of(pd.concat([samples, means]), len(stations))
        elsewhen = _shared_time(alone, reference.stations.span) < _SAME_PERIOD
        return replace(both, steps=alone.steps, monitors_elsewhen=elsewhen)
    if reference.record is None:
        means = rounded(reference.placed.rows)
    else:
        means = monitor_means(
            reference.record, [samples["start"].to_numpy(), samples["end"].to_numpy()]
        )
    both = Observations.of(pd.concat([samples, at_sites(means, True)]), len(stations))
    start, end = both.times
    outside = both.hours < _LEAST_COVERED * (end - start) / HOUR
    if outside[~both["is_monitor"]].all():
        raise AirshedError(
            f"The monitors did not measure while the samples were taken, from "
            f"{samples['start'].min():%Y-%m-%d} to {samples['end'].max():%Y-%m-%d}. "
            "Give MEASUREMENTS of that time, or SAMPLES alone."
        )
    if outside.any():
        progress.warn(
            f"Samples left out, as no monitor measured during half of their time: "
            f"{both['count'][outside].sum():,}, "
            f"at {listed(stations.ids[np.unique(both['site'][outside])])}."
        )
    return both.where(~outside)


def _shared_time(samples: Observations, span: Span) -> float:
    """Means of an unknown period are taken to be of the samples'."""
    if not span.period:
        return 1.0
    start, end = np.array(span.period.split("/"), dtype="datetime64[m]")[:, None]
    shared = samples.steps.overlap(start, end).sum()
    is_whole = span.days == span.months == "all"
    return is_whole * shared / (span.hours + samples.steps.hours.sum() - shared)


def _monitors(
    reference: _Part | None, stations: Stations, has_monitor: np.ndarray, progress: Progress
) -> tuple[Stations | None, Record | None]:
    """Those that make the map a surface, with their curves, and their hours if they have any."""
    monitors = stations.take(np.flatnonzero(has_monitor))
    if reference and reference.stations and reference.stations.observed.ndim > 1:
        return replace(monitors, observed=reference.stations.observed[monitors.rows]), None
    if reference is None or reference.record is None:
        return None, None
    if len(monitors) < OnHours.fewest_monitors:
        progress.warn(
            "One monitor cannot show how hours differ between places, so the result is a map of "
            "the whole period. Its model gives any days in “Predict”."
        )
        return None, None
    record = replace(complete(reference.record.take(monitors.rows)), quantity=stations.quantity)
    curves = usual_days(record.values, record.hour_of_day, progress)
    return replace(monitors, observed=curves), record
