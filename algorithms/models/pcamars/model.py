"""PCAMARS: variables at radii chosen by Moran's I, their principal components, and MARS."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from ...errors import AirshedError
from ...predictors.pca import Components, fit_components
from ...predictors.recipe import Recipe, Sites
from ...predictors.stack import COORDINATES
from ..interpolation.idw import Idw
from ..mars.model import Mars
from ..method import Assessment, Method
from .layers import Hour, OfPlaces, RadiusChoice, Weather, weather_and_coordinates

CELL_SIZE = 500.0  # metres, as in the paper


@dataclass(frozen=True)
class StepSettings:
    """How each step is done."""

    radii: RadiusChoice
    mars: Mars
    scaling: str = "minmax"
    keep: float = 3  # components, or their share of the variance


class Pcamars(Method):
    """One hour's model, fitted to ``hour.layers.sites``. It clamps components, not variables."""

    kind = "pcamars"

    weather_: Weather
    of_places_: OfPlaces
    components_: Components  # of the layers in ``used_``, the weather and the coordinates
    mars_: Mars

    def __init__(self, steps: StepSettings | None = None, hour: Hour | None = None) -> None:
        super().__init__(steps.mars.clamp if steps else True)
        self.steps, self.hour = steps, hour

    @property
    def variable_names(self) -> list[str]:
        return [*(recipe.name for recipe in self.used_), *self.weather_, *COORDINATES]

    def variables(self, sites: Sites) -> np.ndarray:
        """(variables, places)"""
        return np.concatenate([sites.select(self.used_).values.T, self.of_places_(sites.xy).T])

    @property
    def depth(self) -> int:
        """How many ``layers`` there are."""
        return len(self.variable_names) + len(self.components_.names)

    def layers(self, sites: Sites) -> list[np.ndarray]:
        """The variables and then the components."""
        variables = self.variables(sites)
        return [*variables, *self.components_.scores(variables)]

    def scored(self, sites: Sites) -> Sites:
        """The places with their components, which is what MARS sees."""
        scores = self.components_.scores(self.variables(sites))
        return Sites(sites.xy, scores.T, _component_recipes(len(scores)))

    def fit_many(self, problems: Sequence[tuple[Sites, np.ndarray]]) -> list[Pcamars]:
        if self.steps is None or self.hour is None:
            raise AirshedError("A saved PCAMARS model cannot be fitted again without its layers.")
        return fit_hours(self.steps, [(self.hour, *problem) for problem in problems])

    def _fit(self, sites: Sites, observed: np.ndarray) -> Sequence[Recipe]:
        vars(self).update(vars(self.fit_many([(sites, observed)])[0]))
        return self.used_

    def clamped(self, sites: Sites) -> Sites:
        return sites

    def _predict(self, sites: Sites) -> np.ndarray:
        return self.mars_.unfloored(self.scored(sites))

    def extrapolated(self, sites: Sites) -> np.ndarray:
        return self.mars_.extrapolated(self.scored(sites))

    def assess(self, sites: Sites, with_spread: bool) -> Assessment:
        return self.mars_.assess(self.scored(sites), with_spread)

    def to_state(self) -> dict[str, Any]:
        return {
            "weather": {name: layer.to_state() for name, layer in self.weather_.items()},
            "pca": self.components_.to_state(),
            "mars": self.mars_.to_state(),
            "components": [recipe.source for recipe in self.mars_.used_],
            "low": self.mars_.low_.tolist(),
            "high": self.mars_.high_.tolist(),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.weather_ = {name: Idw() for name in state["weather"]}
        for name, layer in self.weather_.items():
            layer.load_state(state["weather"][name])
            layer.used_, layer.clamp = (), False
        self.of_places_ = partial(weather_and_coordinates, self.weather_)
        self.components_ = Components.from_state(state["pca"])
        self.mars_ = mars = Mars(clamp=self.clamp)
        mars.load_state(state["mars"])
        mars.used_ = tuple(map(Recipe, state["components"]))
        mars.low_, mars.high_ = (np.array(state[end], dtype=float) for end in ("low", "high"))


def fit_hours(
    steps: StepSettings, problems: Sequence[tuple[Hour, Sites, np.ndarray]]
) -> list[Pcamars]:
    """A model for each problem. Radii are searched together, and so are all the MARS fits."""
    models = [Pcamars(steps, hour) for hour, _, _ in problems]
    on_same_stations = defaultdict(list)
    for number, (_, sites, _) in enumerate(problems):
        models[number]._require_stations(sites)
        on_same_stations[sites.xy.tobytes()].append(number)
    scored = {}
    for numbers in on_same_stations.values():
        observed = np.column_stack([problems[number][2] for number in numbers])
        for number, recipes in zip(
            numbers, steps.radii.choose(problems[numbers[0]][1].xy, observed)
        ):
            model, (hour, sites, values) = models[number], problems[number]
            sites = hour.layers.select(sites, recipes)
            model._keep(sites, recipes)
            model.weather_, model.of_places_ = hour.weather, hour.of_places
            model.components_ = fit_components(hour.moments_of(recipes), steps.scaling, steps.keep)
            scored[number] = model.scored(sites), values
    for number, mars in zip(scored, steps.mars.fit_many(list(scored.values()))):
        models[number].mars_ = mars
    return models


@cache
def _component_recipes(count: int) -> tuple[Recipe, ...]:
    return tuple(Recipe(f"PC{number + 1}") for number in range(count))
