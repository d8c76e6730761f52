"""Principal components of rasters as a model, so that they are stored and applied as any is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import AirshedError
from ..predictors.pca import Components
from ..predictors.recipe import Recipe, Sites
from .method import Method

PCA_TITLE = "Principal components"


class Pca(Method):
    """Its layers are the predictors and then, with ``coordinates_``, x and y."""

    kind = "pca"
    floor = -np.inf

    components_: Components
    coordinates_: bool
    origin_: tuple[float, float]  # from which x and y are counted
    cells_: int  # that it was fitted to

    def __init__(self) -> None:
        super().__init__(clamp=False)

    @property
    def outputs(self) -> Sequence[str]:
        return self.components_.names

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        raise AirshedError("Components are fitted to a map's cells, by pca_stack.")

    def _predict(self, sites: Sites) -> np.ndarray:
        layers = sites.values.T
        if self.coordinates_:
            layers = np.concatenate([layers, (sites.xy - self.origin_).T], dtype=layers.dtype)
        return self.components_.scores(layers).T

    def to_state(self) -> dict[str, Any]:
        return {
            "components": self.components_.to_state(),
            "coordinates": self.coordinates_,
            "origin": list(self.origin_),
            "cells": self.cells_,
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.components_, (east, north) = (
            Components.from_state(state["components"]),
            state["origin"],
        )
        self.coordinates_, self.cells_ = bool(state["coordinates"]), int(state["cells"])
        self.origin_ = float(east), float(north)
