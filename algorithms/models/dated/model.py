"""The default model of real hours: Blend's usual day at each place, plus each hour's anomaly."""

from __future__ import annotations

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import AirshedError
from ...formats import archived, unarchived
from ...grid.background import cancellable
from ...measurements.means import MIN_CAPTURE, hour_of_day_means
from ...measurements.record import Record
from ...predictors.recipe import Recipe, Sites
from ...progress import Progress
from ..blend.model import Blend
from ..curves import fourier
from ..curves.diurnal import DiurnalCurves
from ..method import Assessment, Method, Prediction
from .anomaly import krige_anomalies
from .hours import DatedPlaces, RealHours, usual_terms, usual_weights
from .timeline import Timeline, rows_of

_ENOUGH_HOURS = 48  # to tell a station's usual day; a shorter record asks for half its hours
_MONTH = 730  # hours
_VALUES_AT_ONCE = 2**19

# From the stations and their usual days, all that the usual day is fitted to.
OtherSites = Callable[[Sites, np.ndarray], tuple[Sites, np.ndarray]]


class DatedBlend(Method):
    """Fitted to a whole record, shaped (stations, hours). Stations may come and go.

    ``record`` gives the times of those hours. Its values are not read.
    """

    kind = "dated_blend"

    usual_: Blend
    hours_: RealHours
    observed_: np.ndarray
    rows_: np.ndarray  # of the timeline, for each column of the observations

    def __init__(
        self,
        record: Record | None = None,
        clamp: bool = True,
        progress: Progress | None = None,
        with_other_sites: OtherSites = lambda sites, usual: (sites, usual),
    ) -> None:
        super().__init__(clamp)
        self.record, self.with_other_sites = record, with_other_sites
        self.progress = progress or Progress()

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        if self.record is None:
            raise AirshedError("A saved model cannot be fitted again without its record.")
        order = np.lexsort(sites.xy.T)  # so that the stations' order changes nothing
        order = order[has_enough_hours(observed.T)[order]]
        sites, values = sites.take(order), observed[order].T
        self._require_stations(sites)
        self.observed_, self.rows_ = observed, rows_of(self.record)
        timeline = Timeline.of(self.record, np.isfinite(values).any(axis=1))
        usual = usual_days(values, self.record.hour_of_day, self.progress)
        sites = replace(sites, error_variance=_variance_from_gaps(values, usual.mean(axis=1)))
        every_site, every_day = self.with_other_sites(sites, usual)
        self.usual_ = Blend(self.clamp, self.progress).fit(every_site, every_day)

        # A station is described as any place is, but by the usual day that it measured.
        curves = self.usual_.curves_
        offset, weights = curves.weights(fourier.HOUR_CENTRES, 1.0)
        terms = usual_terms(curves, (usual - offset) @ np.linalg.pinv(weights).T)
        anomalies = np.full((len(timeline), len(sites)), np.nan, np.float32)
        anomalies[self.rows_] = np.sqrt(np.maximum(values, 0))
        anomalies -= (usual_weights(curves) @ terms).astype(np.float32)[timeline.hour_of_day]
        spread = np.sqrt(np.abs(every_day.mean(axis=1))).std() * (len(every_day) > len(usual))
        found = krige_anomalies(sites.xy, terms[0], anomalies, self.progress, mapped_spread=spread)
        self.hours_ = RealHours(
            curves, timeline, level_share=_level_share(every_day), **vars(found)
        )
        return self.usual_.used_

    def _keep(self, sites: Sites, used: Sequence[Recipe]) -> None:
        """The usual day's ranges, which a saved model hands back to it."""
        self.used_, self.low_, self.high_ = self.usual_.used_, self.usual_.low_, self.usual_.high_

    def places(self, sites: Sites) -> DatedPlaces:
        """What ``hours_`` takes, to answer for any hours or windows."""
        scores, extrapolated, spreads = self.usual_.assess(sites, True)
        return self.hours_.places(sites.xy, scores, np.asarray(spreads), extrapolated)

    def estimate(self, sites: Sites, with_interval: bool = True) -> Prediction:
        places = self.places(sites)
        found = self.hours_.hourly(places, self.rows_[self.times])
        interval = (found.lower, found.upper) if with_interval else ()
        return Prediction(found.mean, places.extrapolated, *interval)

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        found = self.estimate(sites, with_spread)
        return Assessment(found.mean, found.extrapolated, found.half_width)

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.estimate(sites, False).mean

    def clamped(self, sites: Sites) -> Sites:
        return sites  # the usual day clamps for itself

    def spread(self, sites: Sites) -> np.ndarray | None:
        return self.estimate(sites).half_width

    def extrapolated(self, sites: Sites) -> np.ndarray:
        return self.usual_.extrapolated(sites)

    @property
    def cells_at_once(self) -> int:  # type: ignore[override]
        of_hours = _VALUES_AT_ONCE // max(len(self.rows_[self.times]), 16) + 1
        return min(of_hours, self.usual_.cells_at_once)

    @cached_property
    def archive(self) -> bytes:
        """The hours and what the stations measured, as model files and surfaces hold them."""
        values = np.full((len(self.hours_.timeline), len(self.observed_)), np.nan, np.float32)
        values[self.rows_] = self.observed_.T
        arrays = {**self.hours_.to_arrays(), "values": values}
        return cancellable(self.progress, archived, arrays)

    def to_state(self) -> dict[str, Any]:
        return {
            "curves": self.usual_.curves_.to_state(),
            "usual": self.usual_.to_state(),
            "hours": base64.b64encode(self.archive).decode("ascii"),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.usual_ = usual = Blend(self.clamp)
        usual.used_, usual.low_, usual.high_ = self.used_, self.low_, self.high_
        usual.curves_ = DiurnalCurves.from_state(state["curves"])
        usual.load_state(state["usual"])
        self.archive = base64.b64decode(state["hours"])
        self.hours_ = RealHours.from_arrays(unarchived(self.archive), usual.curves_)
        self.rows_ = np.arange(len(self.hours_.timeline))


def _variance_from_gaps(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Of each station's level, for having run only part of the time.

    It is judged by how far the stations' single months stray from level × the network's month.
    """
    measured = np.isfinite(values)
    own, record = measured.sum(axis=0), measured.any(axis=1).sum()
    is_short = 100 * own < MIN_CAPTURE * record
    if not is_short.any():
        return np.zeros(len(levels))
    length = max(1, min(_MONTH, len(values) // 12))
    months = values[: len(values) // length * length].reshape(-1, length, len(levels))
    counts = np.isfinite(months).sum(axis=1)
    full = 2 * counts >= length
    means = np.nansum(months, axis=1) / np.maximum(counts, 1) * full
    network = means.sum(axis=1) / np.maximum(full @ levels, 1e-300)
    expected = np.outer(network, levels) * full
    relative = ((means - expected) ** 2).sum() / max((expected**2).sum(), 1e-300)
    lacking = np.maximum(1 / np.maximum(own / length, 0.1) - length / record, 0)
    return levels**2 * relative * lacking * is_short


def _level_share(usual: np.ndarray) -> float:
    """Of how the stations' usual days differ, the share that their daily means keep."""
    total = usual.var(axis=0).mean()
    return float(usual.mean(axis=1).var() / total) if total > 0 else 1.0


def has_enough_hours(values: np.ndarray) -> np.ndarray:
    """Which columns of ``values`` (hours, stations) can tell their usual day."""
    counts = np.isfinite(values).sum(axis=0)
    return counts >= max(1, min(_ENOUGH_HOURS, counts.max(initial=0) / 2))


def usual_days(values: np.ndarray, hour_of_day: np.ndarray, progress: Progress) -> np.ndarray:
    """(stations, 24): hour-of-day means. A gap gets the network's, at the station's level."""
    known = np.ma.masked_invalid(hour_of_day_means(values, hour_of_day, progress).T)
    network = known.mean(axis=0)
    hours = np.flatnonzero(~np.ma.getmaskarray(network))
    filled = np.interp(np.arange(24), hours, network.compressed(), period=24)
    return known.filled(filled + (known - filled).mean(axis=1).filled(0)[:, None])
