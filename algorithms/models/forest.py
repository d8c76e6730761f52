"""scikit-learn's random forest on all candidates and the coordinates, as a contestant.

One forest predicts all of a station's outputs (a curve, or a sample of hours) at once. Its
splits then rest on all of them, which predicts better than a forest for each.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import AirshedError
from ..predictors.recipe import Recipe, Sites
from ..progress import Progress
from .curves import fourier
from .curves.fpca import fpca, smooth
from .method import DiurnalMethod, Method

TREES = 300  # in each of the forests that are kept
KEPT = 2  # out-of-bag errors are noisy, so the runner-up is often the better forest
FEATURES_A_SPLIT = ("sqrt", 1 / 3)
STATIONS_A_LEAF = (1, 3, 5)
_TREES_TO_TUNE = 100
_VALUES_A_STEP = 2_000_000  # trees × stations × features grown between checks for cancel


class _Forest(Method):
    """Trees never extrapolate, so there is nothing to clamp."""

    kind = "forest"
    min_stations = 5

    def __init__(self, seed: int = 0, progress: Progress | None = None) -> None:
        super().__init__(False, progress)
        self.seed = seed

    def _grow(self, sites: Sites, targets: np.ndarray) -> Sequence[Recipe]:
        """Keep the trees of the split and leaf sizes that give the least out-of-bag errors."""
        try:
            from sklearn.ensemble import RandomForestRegressor
        except ImportError as error:
            raise AirshedError(
                "The forest needs scikit-learn: run “python -m pip install scikit-learn” with "
                "QGIS's Python (on Windows, in the OSGeo4W Shell) and restart QGIS."
            ) from error
        self.origin_ = sites.xy.min(axis=0)
        order = np.lexsort(sites.xy.T)  # so that the bootstrap does not depend on row order
        features = self._features(sites)[order]
        targets = targets[order] if targets.shape[1] > 1 else targets[order, 0]
        step = max(10, _VALUES_A_STEP // features.size)

        def grown(forest: Any, trees: int, out_of_bag: bool) -> Any:
            while (size := len(getattr(forest, "estimators_", ()))) < trees:
                self.progress.check()
                size = min(size + step, trees)
                forest.set_params(n_estimators=size, oob_score=out_of_bag and size == trees)
                forest.fit(features, targets)
            return forest

        settings = itertools.product(FEATURES_A_SPLIT, STATIONS_A_LEAF)
        trials = (
            RandomForestRegressor(
                max_features=share, min_samples_leaf=leaf, warm_start=True, random_state=own_seed
            )
            for own_seed, (share, leaf) in enumerate(settings, self.seed)
        )
        ranked = sorted(
            (grown(trial, _TREES_TO_TUNE, True) for trial in trials),
            key=lambda forest: np.mean((forest.oob_prediction_ - targets) ** 2),
        )
        self.forests_ = [grown(forest, TREES, False) for forest in ranked[:KEPT]]
        return sites.recipes

    def _predict(self, sites: Sites) -> np.ndarray:
        features = self._features(sites)
        predicted = np.mean([forest.predict(features) for forest in self.forests_], axis=0)
        return predicted.reshape(len(sites), -1)

    def _features(self, sites: Sites) -> np.ndarray:
        return np.hstack([sites.values, sites.xy - self.origin_])


class CurveForest(_Forest, DiurnalMethod):
    """A forest on all the FPCA scores."""

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        components = fpca(smooth(observed).coefficients, fourier.SIZE)
        self.curves_ = components.curves
        return self._grow(sites, components.scores)


class MeansForest(_Forest):
    """A forest on one value a station."""

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        return self._grow(sites, observed[:, None])

    def _predict(self, sites: Sites) -> np.ndarray:
        return super()._predict(sites)[:, 0]


class HourlyForest(_Forest):
    """A forest on each station's departures from the network's mean at the hours to predict."""

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        values = np.ma.masked_invalid(observed[:, self.times])
        reporting = np.flatnonzero(values.count(axis=1))
        sites = sites.take(reporting)
        self._require_stations(sites)
        network = values.mean(axis=0)
        departures = (values - network)[reporting]
        usual = departures.mean(axis=1).filled(0)[:, None]
        filled = np.where(np.ma.getmaskarray(departures), usual, departures.filled(0))
        self.network_ = network.filled(np.nan)
        return self._grow(sites, filled)

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.network_ + super()._predict(sites)
