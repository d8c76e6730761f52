"""The model file: JSON with all that is needed to predict again, and how the model was made.

docs/formats.md has its schema. A change to what is stored needs a step in ``migrations.py``.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import AirshedError
from ..files import staged
from ..formats import Format
from ..grid import crs as crs_tools
from ..inputs.source import Source, sources_from_state, sources_to_state
from ..predictors.recipe import Recipe, Sites
from ..predictors.stations import Stations
from ..provenance import Provenance
from .curves.diurnal import DiurnalCurves
from .method import DiurnalMethod, Method
from .migrations import model_from_1, with_every_key

FORMAT = Format("model", (model_from_1,))
_MOST_STATIONS_INDENTED = 1000  # indented JSON is written by Python's slow encoder


@dataclass(frozen=True)
class SavedModel:
    method: Method
    sources: tuple[Source, ...]  # with fingerprints for layers
    stations: Stations  # their CRS is the model's, and their quantity is what it predicts
    made: Provenance

    @property
    def is_of_cells(self) -> bool:
        """Whether it was fitted to the cells of rasters, and so has no stations."""
        return not len(self.stations)

    @property
    def trial(self) -> Sites:
        """One place at which it can predict."""
        xy = np.zeros((1, 2)) if self.is_of_cells else self.stations.xy[:1]
        return Sites(xy, self.method.low_[None], self.method.used_)

    def save(self, path: str | Path) -> None:
        method = self.method
        content = {
            "kind": method.kind,
            "made": self.made.to_state(),
            "crs": self.stations.crs,
            **sources_to_state(self.sources),
            "predictors": [_recipe_state(recipe) for recipe in method.used_],
            "low": method.low_.tolist(),
            "high": method.high_.tolist(),
            "clamp": method.clamp,
            "signed": method.floor < 0,
            "state": method.to_state(),
            "stations": self.stations.to_state(),
        }
        if isinstance(method, DiurnalMethod):
            content["curves"] = method.curves_.to_state()
        indent = 1 if len(self.stations) <= _MOST_STATIONS_INDENTED else None
        with staged(path) as stage:
            stage.write_text(json.dumps(FORMAT.stamp(content), indent=indent), encoding="utf-8")


def load_model(path: str | Path) -> SavedModel:
    """Open a model of any kind and of any version up to this release's."""
    from .kinds import KINDS  # it imports every method, which saving one does not need

    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise AirshedError(f"Cannot read the model {path}: {error.strerror}.") from error
    with FORMAT.reading(text, Path(path).name) as content:
        if content["kind"] not in KINDS:
            raise AirshedError(
                f"{Path(path).name} holds a model of the kind “{content['kind']}”, which this "
                "release of Airshed cannot predict from."
            )
        crs_tools.reference(content["crs"])
        return _restored(KINDS[content["kind"]](), with_every_key(content))


def _restored(method: Method, content: dict[str, Any]) -> SavedModel:
    method.used_ = tuple(map(_recipe, content["predictors"]))
    method.low_, method.high_ = (np.array(content[end], float) for end in ("low", "high"))
    if not len(method.used_) == len(method.low_) == len(method.high_):
        raise ValueError("its ranges do not match its predictors")
    method.clamp = bool(content["clamp"])
    method.floor = -np.inf if content["signed"] else 0.0
    if isinstance(method, DiurnalMethod):
        method.curves_ = DiurnalCurves.from_state(content["curves"])
    method.load_state(content["state"])
    stations = Stations.from_state(content["stations"], content["crs"])
    made = Provenance.from_state(content["made"])
    saved = SavedModel(method, sources_from_state(content), stations, made)
    # A trial prediction shows damage now, rather than halfway through a map.
    trial, labels = method.predict(saved.trial), {source.name for source in saved.sources}
    if (
        np.isinf(trial).any()
        or np.isnan(trial).all()
        or any(recipe.source not in labels for recipe in method.used_)
        or saved.is_of_cells != bool(method.outputs)
    ):
        raise ValueError("its parts do not fit together")
    return saved


def _recipe_state(recipe: Recipe) -> dict[str, Any]:
    return {
        "source": recipe.source,
        "operation": recipe.operation,
        "radius": recipe.radius,
        "sign": recipe.sign,
        "emission": recipe.is_emission,
    }


def _recipe(state: dict[str, Any]) -> Recipe:
    emission = bool(state.get("emission"))
    return Recipe(state["source"], state["operation"], state["radius"], state["sign"], emission)
