"""What every method is: fit, then the mean and its interval at places over times.

All that is learned from concentrations happens inside ``fit``, so one validation routine is
honest for every method. Settings go to ``__init__``; fitted state ends in an underscore.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ..errors import AirshedError
from ..predictors.recipe import Recipe, Sites
from ..progress import Progress
from .curves import fourier
from .curves.diurnal import DiurnalCurves

Self = TypeVar("Self", bound="Method")

# Maps hold predictors as float32, so a station's own cell may pass its range by rounding.
_RANGE_SLACK = 1e-5


@dataclass(frozen=True)
class Prediction:
    """Shaped (places,) or (places, times), as the observations were."""

    mean: np.ndarray
    extrapolated: np.ndarray  # (places,): which are unlike any station
    # The 90% interval, from methods that know it. Unlike the mean, it has not been floored.
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None

    @classmethod
    def around(
        cls, mean: np.ndarray, extrapolated: np.ndarray, half_width: np.ndarray | None
    ) -> Prediction:
        if half_width is None:
            return cls(mean, extrapolated)
        return cls(mean, extrapolated, mean - half_width, mean + half_width)

    @property
    def half_width(self) -> np.ndarray | None:
        return None if self.lower is None or self.upper is None else (self.upper - self.lower) / 2

    def at(self, time: int) -> Prediction:
        lower, upper = (None if end is None else end[:, time] for end in (self.lower, self.upper))
        return Prediction(self.mean[:, time], self.extrapolated, lower, upper)

    def holds(self, observed: np.ndarray) -> np.ndarray | None:
        """Which observations lie inside the interval."""
        if self.lower is None or self.upper is None:
            return None
        return (self.lower <= observed) & (observed <= self.upper)


class Assessment(NamedTuple):
    """What a method works out for each place, before times and the floor are applied."""

    unfloored: np.ndarray
    extrapolated: np.ndarray
    spread: np.ndarray | None


class Method(ABC):
    """A model of observations shaped (stations,) or (stations, times), with NaN for a gap.

    Clamping and the floor at zero are done here, once.
    """

    kind: ClassVar[str]  # its name in a saved model
    min_stations: ClassVar[int] = 3
    # Cells that a map asks for at once: few enough for the cache, and for cancel to answer.
    cells_at_once = 32_768
    floor = 0.0  # −∞ for what is no concentration, such as temperature
    times: np.ndarray | slice = slice(None)  # the columns of the observations that it predicts

    used_: tuple[Recipe, ...]  # the predictors that it kept; only these are rasterised
    low_: np.ndarray  # their range at the stations
    high_: np.ndarray

    def __init__(self, clamp: bool = True, progress: Progress | None = None) -> None:
        self.clamp, self.progress = clamp, progress or Progress()

    @property
    def outputs(self) -> Sequence[str]:
        """The names of its columns, if they are neither one concentration nor times."""
        return ()

    @abstractmethod
    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        """Learn from the stations, and return the predictors that are kept."""

    @abstractmethod
    def _predict(self, sites: Sites) -> np.ndarray:
        """Predict from the kept predictors, already clamped. Runs on several threads at once."""

    def to_state(self) -> dict[str, Any]:
        """What ``_predict`` needs, as JSON values. Only methods in ``kinds.py`` have this."""
        raise AirshedError(f"{type(self).__name__} takes part in comparisons, and cannot be saved.")

    def load_state(self, state: dict[str, Any]) -> None:
        """The reverse of ``to_state``, on an instance made with default settings."""
        raise AirshedError(f"{type(self).__name__} cannot be loaded.")

    def during(self: Self, times: np.ndarray | slice) -> Self:
        """A method of real hours that predicts only these columns, and may learn from them all."""
        method = copy.copy(self)
        method.times = times
        return method

    def fit(self: Self, sites: Sites, observed: np.ndarray) -> Self:
        self._require_stations(sites)
        self._keep(sites, self._fit(sites, observed))
        return self

    def fit_many(self: Self, problems: Sequence[tuple[Sites, np.ndarray]]) -> list[Self]:
        """A fitted copy for each problem. A method that can fit many at once overrides this."""
        return [copy.copy(self).fit(sites, observed) for sites, observed in problems]

    def predict(self, sites: Sites) -> np.ndarray:
        """The mean alone."""
        return np.maximum(self.unfloored(sites), self.floor)

    def estimate(self, sites: Sites, with_interval: bool = True) -> Prediction:
        found = self.assess(sites, with_interval)
        mean = np.maximum(found.unfloored, self.floor)
        return Prediction.around(mean, found.extrapolated, found.spread)

    def unfloored(self, sites: Sites) -> np.ndarray:
        return self._predict(self.clamped(sites))

    def spread(self, sites: Sites) -> np.ndarray | None:
        """Half the 90% interval at each place, from methods that know it."""
        return None

    def extrapolated(self, sites: Sites) -> np.ndarray:
        """Which places are unlike any station."""
        values = sites.select(self.used_).values
        slack = _RANGE_SLACK * np.maximum(np.abs(self.low_), np.abs(self.high_))
        outside = np.zeros(len(sites), dtype=bool)
        for column, low, high in zip(values.T, self.low_ - slack, self.high_ + slack):
            outside |= (column < float(low)) | (column > float(high))
        return outside

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        """``unfloored``, ``extrapolated`` and ``spread`` at once, so that they can share work."""
        spread = self.spread(sites) if with_spread else None
        return Assessment(self.unfloored(sites), self.extrapolated(sites), spread)

    def clamped(self, sites: Sites) -> Sites:
        sites = sites.select(self.used_)
        if not self.clamp:
            return sites
        low, high = (bound.astype(sites.values.dtype) for bound in (self.low_, self.high_))
        return Sites(sites.xy, np.clip(sites.values, low, high), sites.recipes)

    def _require_stations(self, sites: Sites) -> None:
        if len(sites) < self.min_stations:
            raise AirshedError(
                f"This method needs at least {self.min_stations} stations with values, "
                f"and has {len(sites)}."
            )

    def _keep(self, sites: Sites, used: Sequence[Recipe]) -> None:
        self.used_ = tuple(used)
        values = sites.select(self.used_).values.astype(float)
        self.low_, self.high_ = values.min(axis=0), values.max(axis=0)


class DiurnalMethod(Method):
    """A model of a curve a place, fitted to hour-of-day means (stations, 24; NaN for a gap).

    ``_fit`` sets ``curves_``, ``_predict`` gives scores (places, components), and ``spread``
    gives (places, spreads) as ``DiurnalCurves`` defines them. A saved model keeps ``curves_``
    apart from the state, and sets it before ``load_state``.
    """

    curves_: DiurnalCurves

    def scores(self, sites: Sites) -> np.ndarray:
        return self.unfloored(sites)

    def predict(self, sites: Sites) -> np.ndarray:
        """Hourly means, shaped (places, 24)."""
        return self.curves_.hourly_means(self.scores(sites))

    def estimate(self, sites: Sites, with_interval: bool = True) -> Prediction:
        return self.hourly_means(self.assess(sites, with_interval))

    def hourly_means(self, found: Assessment) -> Prediction:
        scores, extrapolated, spread = found
        if spread is not None:
            spread = self.curves_.half_width(spread, fourier.HOUR_CENTRES, 1.0)
        return Prediction.around(self.curves_.hourly_means(scores), extrapolated, spread)
