"""Predict each station from a model that never saw it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..errors import AirshedError
from ..models.method import Method, Prediction
from ..predictors.recipe import Sites
from ..progress import Progress
from .scores import Scores, score

Model = TypeVar("Model", bound=Method)

_SECONDS_A_BATCH = 0.3  # folds are fitted in batches, short enough for cancel to answer
_MOST_VALUES_A_BATCH = 5_000_000  # each fold has its own copy of the observations


@dataclass
class HeldOut:
    """Shaped like the observations at the method's times. Score it after the last ``add``."""

    observed: np.ndarray
    predicted: np.ndarray
    baseline: np.ndarray  # the mean of the training stations
    inside: np.ndarray | None  # whether the 90% interval held the observation

    @classmethod
    def of(cls, observed: np.ndarray, folds: list[np.ndarray]) -> HeldOut:
        """With no prediction yet. A station that is in no fold is not scored."""
        scored = np.full_like(observed, np.nan)
        for test in folds:
            scored[test] = observed[test]
        predicted, inside = np.full(observed.shape, np.nan), np.zeros(observed.shape, bool)
        return cls(scored, predicted, mean_of_others(observed, folds), inside)

    def add(self, rows: np.ndarray, prediction: Prediction) -> None:
        self.predicted[rows] = prediction.mean
        if self.inside is None or (inside := prediction.holds(self.observed[rows])) is None:
            self.inside = None
        else:
            self.inside[rows] = inside

    @cached_property
    def scores(self) -> Scores:
        return score(self.observed, self.predicted, self.baseline)

    @cached_property
    def baseline_scores(self) -> Scores:
        return score(self.observed, self.baseline, self.baseline)

    @property
    def coverage(self) -> float:
        """The share of the observations inside their intervals, or NaN without any."""
        scored = np.isfinite(self.observed) & np.isfinite(self.baseline)
        return np.nan if self.inside is None else float(self.inside[scored].mean())


def fitted_folds(
    method: Model, sites: Sites, observed: np.ndarray, folds: list[np.ndarray], progress: Progress
) -> Iterator[tuple[Model, np.ndarray]]:
    """The one loop in which stations are held out: each fold's model, and the rows it never saw."""
    done, batch_size = 0, 1
    while done < len(folds):
        progress.update(done / len(folds))
        started = time.monotonic()
        tests = folds[done : done + batch_size]
        trains = [training_rows(len(sites), test) for test in tests]
        try:
            models = method.fit_many([(sites.take(train), observed[train]) for train in trains])
        except AirshedError as error:
            raise AirshedError(f"With stations held out for validation: {error}") from error
        yield from zip(models, tests)
        done += len(tests)
        seconds_a_fold = max(time.monotonic() - started, 1e-4) / len(tests)
        most = min(_SECONDS_A_BATCH / seconds_a_fold, _MOST_VALUES_A_BATCH / observed.size)
        batch_size = max(1, int(most))


def held_out(
    method: Method,
    sites: Sites,
    observed: np.ndarray,
    folds: list[np.ndarray],
    progress: Progress,
    scored: np.ndarray | None = None,
) -> HeldOut:
    """``scored`` is what the method predicts, where that is not what it learns from."""
    result = HeldOut.of(observed[..., method.times] if scored is None else scored, folds)
    for model, test in fitted_folds(method, sites, observed, folds, progress):
        result.add(test, model.estimate(sites.take(test)))
    return result


def mean_of_others(observed: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """For each station, the mean of the stations outside its fold. NaN where they have none."""
    measured = np.isfinite(observed)
    values = np.where(measured, observed, 0.0)
    totals, counts = values.sum(axis=0, dtype=float), measured.sum(axis=0)
    means = np.full_like(values, np.nan)
    for test in folds:
        others = counts - measured[test].sum(axis=0)
        means[test] = (totals - values[test].sum(axis=0, dtype=float)) / np.where(
            others > 0, others, np.nan
        )
    return means


def training_rows(count: int, test: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.arange(count), test)
