"""One hour as each method of a comparison maps it: the PCAMARS paper's Figure 5."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import AirshedError
from ..grid.area import Area
from ..grid.grid import Grid
from ..measurements.record import Record
from ..predictors.predictors import Predictors
from ..predictors.recipe import Sites
from ..progress import Progress
from ..validation.comparison import Contestant, Study
from .model_map import coarse_map

_CELLS_A_SIDE = 200  # about a panel's pixels


@dataclass(frozen=True)
class HourMaps:
    time: str
    grid: Grid
    values: dict[str, np.ndarray]  # by method; NaN off the map
    observed: np.ndarray  # at each station


def side_by_side(
    study: Study,
    hours: Record,
    contestants: Sequence[Contestant],
    predictors: Predictors,
    area: Area,
    progress: Progress,
) -> HourMaps | None:
    """Of the sampled ``hours``, the one whose network mean is the median; or None and a warning."""
    recipes = study.sites.recipes
    if not predictors.can_map(recipes):
        progress.warn("The report has no maps, because a predictor exists only as a column.")
        return None
    levels = np.ma.masked_invalid(hours.values).mean(axis=1)
    middle = levels.argsort(kind="stable")[levels.count() // 2]
    hour, models = np.asarray(study.times)[[middle]], {}
    for contestant in progress.part(0, 0.3).each(contestants):
        try:
            method = contestant.build(study, progress).during(hour)
            models[contestant] = method.fit(contestant.view(study, study.sites), study.observed)
        except AirshedError as error:
            progress.warn(f"The report has no map by {contestant.label}. {error}")

    def evaluate(cells: Sites) -> list[np.ndarray]:
        return [model.predict(each.view(study, cells))[:, 0] for each, model in models.items()]

    maps = coarse_map(predictors, recipes, area, len(models), evaluate, progress, _CELLS_A_SIDE)
    if np.isnan(maps.values).all():
        progress.warn("The report has no maps, because no cell has a value for every predictor.")
        return None
    time = np.datetime_as_string(hours.times[middle]).replace("T", " ")
    by_name = {each.name: own for each, own in zip(models, maps.values)}
    return HourMaps(time, maps.grid, by_name, hours.values[middle])
