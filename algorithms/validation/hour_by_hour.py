"""Real hours: a sample of them to validate on, and any method fitted to each one alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import AirshedError
from ..measurements.record import Record
from ..models.method import Method
from ..predictors.recipe import Recipe, Sites
from ..progress import Progress

# An hour can be sampled when this share of the stations that usually report did so.
_REPORTING_SHARE = 0.75
_FEWEST_REPORTING = 4
_VALUES_A_BATCH = 3000  # station-hours fitted at once, few enough for cancel to answer


class HourByHour(Method):
    """Fits ``method`` to each hour on the stations that measured it, as the PCAMARS paper does."""

    min_stations = 1  # each hour's method has its own

    models_: list[Method]

    def __init__(self, method: Method, progress: Progress | None = None) -> None:
        super().__init__(clamp=False)  # each hour's model clamps for itself
        self.method = method
        self.progress = progress or Progress()

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        by_hour, step = observed[:, self.times].T, max(1, _VALUES_A_BATCH // len(sites))
        self.models_ = []
        for start in range(0, len(by_hour), step):
            self.progress.check()
            values = by_hour[start : start + step]
            self.models_ += self.method.fit_many(
                [(sites.take(rows), hour[rows]) for hour, rows in zip(values, np.isfinite(values))]
            )
        return sites.recipes

    def _predict(self, sites: Sites) -> np.ndarray:
        predicted = np.empty((len(sites), len(self.models_)))
        for column, model in zip(predicted.T, self.models_):
            self.progress.check()
            column[:] = model.predict(sites)
        return predicted

    def spread(self, sites: Sites) -> np.ndarray | None:
        spreads = []
        for model in self.models_:
            self.progress.check()
            if (spread := model.spread(sites)) is not None:
                spreads.append(spread)
        return np.column_stack(spreads) if spreads else None


def sample_hours(
    record: Record, count: int, seed: int = 0, allowed: np.ndarray | None = None
) -> np.ndarray:
    """Rows of ``record``, in order: ``count`` of them, shared evenly among its months.

    Only whether a station reported matters, never its value. ``allowed`` masks the rows.
    """
    if count < 1:
        raise AirshedError(f"HOURS must be at least 1, and is {count}.")
    reporting = np.isfinite(record.values).sum(axis=1)
    usable = reporting >= _FEWEST_REPORTING
    if allowed is not None:
        usable &= allowed
    if not usable.any():
        raise AirshedError(
            f"A comparison needs hours at which at least {_FEWEST_REPORTING} stations have a "
            "value, and there are none."
        )
    rows = np.flatnonzero(usable & (reporting >= _REPORTING_SHARE * np.median(reporting[usable])))
    rows = np.random.default_rng(seed).permutation(rows)
    months = record.times[rows].astype("datetime64[M]")
    turn = np.empty(len(rows), dtype=int)
    for month in np.unique(months):
        own = months == month
        turn[own] = np.arange(own.sum())
    return np.sort(rows[np.argsort(turn, kind="stable")[:count]])
