"""From hourly measurements to a curve or a value for each station."""

from __future__ import annotations

import pandas as pd

from ..inputs.layers import LayerLike, TableLayer
from ..inputs.series import Measurements
from ..measurements.means import MIN_CAPTURE, StationMeans, station_means
from ..measurements.network import NO_PLACES, Network
from ..measurements.period import Period
from ..measurements.sites import TRUSTED_FIELD
from ..measurements.span import Span
from ..measurements.variables import WEATHER, variable_named
from ..measurements.weather import screen_weather
from ..predictors.stations import HOUR_FIELDS
from ..progress import Progress


def diurnal_curves(
    measurements: Measurements | LayerLike,
    *,
    start: str = "",
    end: str = "",
    days: str = "all",
    months: str = "all",
    min_capture: float = MIN_CAPTURE,
    progress: Progress | None = None,
) -> TableLayer:
    """Each station's usual day: ``h00`` to ``h23``, their ``mean``, and ``capture`` in per cent.

    Parameters
    ----------
    measurements
        Hourly values.
    start, end
        Such as "2024-03-31" or "2024-03-31 08:00". The end is not included.
    days, months
        Such as "weekdays" and "nov-feb".
    min_capture
        A station that measured a smaller per cent of the hours is left out, and named.

    Examples
    --------
    >>> curves = airshed.diurnal_curves(no2, days="weekdays")
    >>> curves.to_pandas().loc[:, "h00":"h23"].shape[1]
    24
    """
    progress = progress or Progress.logged()
    period = Period.parse(start, end, days, months)
    network, means = _means(measurements, period, min_capture, progress)
    table = pd.DataFrame(means.curves, columns=HOUR_FIELDS)
    table = table.assign(mean=means.day_mean, capture=means.capture)
    return _of_period(network, period, table, "diurnal curves", "mean", progress)


def station_values(
    measurements: Measurements | LayerLike,
    *,
    start: str = "",
    end: str = "",
    days: str = "all",
    months: str = "all",
    min_capture: float = MIN_CAPTURE,
    progress: Progress | None = None,
) -> TableLayer:
    """One ``value`` a station: the mean of a period or, given ``start`` alone, that one hour.

    Parameters
    ----------
    measurements, start, end, days, months, min_capture
        As in ``diurnal_curves``.

    Examples
    --------
    >>> winter = airshed.station_values(no2, months="dec-feb").to_pandas()
    >>> summer = airshed.station_values(no2, months="jun-aug").to_pandas()
    >>> bool(winter["value"].mean() > summer["value"].mean())
    True
    """
    progress = progress or Progress.logged()
    period, title = Period.parse(start, end, days, months), "mean"
    if period.start is not None and period.end is None:
        period, title = period.first_hour(), "one hour"
    network, means = _means(measurements, period, min_capture, progress)
    table = pd.DataFrame({"value": means.period_mean, "capture": means.capture})
    return _of_period(network, period, table, title, "value", progress)


def _of_period(
    network: Network,
    period: Period,
    table: pd.DataFrame,
    title: str,
    shown: str,
    progress: Progress,
) -> TableLayer:
    """Its columns pass the period on to models and maps."""
    record, span = network.record, Span.of(network.record, period)
    quantity = record.quantity
    table.insert(0, "station", record.stations)
    if record.trusted:
        table[TRUSTED_FIELD] = [int(station in record.trusted) for station in record.stations]
    table = table.assign(pollutant=quantity.pollutant, unit=quantity.unit, **span.to_state())
    if not network.crs:
        progress.warn(NO_PLACES)
    name, xy = f"{quantity.label}, {title}, {span.label}", network.xy if network.crs else None
    return TableLayer(table, name, xy, network.crs, shown, quantity.unit)


def _means(
    measurements: Measurements | LayerLike, period: Period, min_capture: float, progress: Progress
) -> tuple[Network, StationMeans]:
    network = Measurements.of(measurements).read(progress, need_places=False)
    record = network.record
    if variable_named(record.quantity.pollutant) in WEATHER:
        record = screen_weather(record, progress, fewest_sites=0)
    if 0 < min_capture < 1:
        progress.warn(f"MIN_CAPTURE is in per cent, so {min_capture:g} keeps almost any station.")
    means = station_means(record, period, min_capture, progress.part(0.7, 0.9))
    progress.info(f"{len(means.kept):,} stations, {period.describe(network.record)}.")
    return network.take(means.kept), means
