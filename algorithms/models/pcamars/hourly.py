"""PCAMARS at many hours, each fitted alone, as in the paper's validation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...measurements.network import Network
from ...measurements.record import Record
from ...predictors.recipe import Recipe, Sites
from ...progress import Progress
from ..method import Method
from .layers import Hour, Layers
from .model import Pcamars, StepSettings, fit_hours
from .weather import weather_by_hour

_VALUES_A_BATCH = 10_000  # station-hours fitted at once, few enough for cancel to answer


class HourlyPcamars(Method):
    """It finds its variables by place, and ignores the sites' columns.

    Copies share what they have worked out about each hour, none of which is from concentrations.
    """

    models_: list[Pcamars]

    def __init__(
        self,
        steps: StepSettings,
        layers: Layers,
        weather: dict[str, Network],
        record: Record,
        progress: Progress,
    ) -> None:
        """``record`` gives the times of the observations' columns. Its values are not read."""
        super().__init__(progress=progress)
        self.steps, self.layers, self.weather, self.record = steps, layers, weather, record
        self._hours: dict[str, Hour] = {}

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        rows = np.arange(observed.shape[1])[self.times]
        hours, sites = self._of(self.record.during(rows)), self.layers.sites(sites.xy)
        by_hour = observed[:, rows].T
        problems = [
            (hour, sites.take(measured), values[measured])
            for hour, values, measured in zip(hours, by_hour, np.isfinite(by_hour))
        ]
        step = max(1, _VALUES_A_BATCH // len(sites))
        self.models_ = []
        for start in range(0, len(problems), step):
            self.progress.check()
            self.models_ += fit_hours(self.steps, problems[start : start + step])
        return ()

    def _predict(self, sites: Sites) -> np.ndarray:
        sites = self.layers.sites(sites.xy)
        predicted = np.empty((len(sites), len(self.models_)))
        for column, model in zip(predicted.T, self.models_):
            self.progress.check()
            column[:] = model.predict(self.layers.select(sites, model.used_))
        return predicted

    def _of(self, record: Record) -> list[Hour]:
        times = record.time_texts()
        if new := [row for row, time in enumerate(times) if time not in self._hours]:
            weather = weather_by_hour(self.weather, record.during(np.array(new)), self.progress)
            hours = self.layers.hours(weather, Progress(is_cancelled=self.progress.is_cancelled))
            self._hours.update(zip((times[row] for row in new), hours))
        return [self._hours[time] for time in times]
