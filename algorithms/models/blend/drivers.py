"""What drives a fitted map: how far it moves when a group of predictors is made uniform."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...predictors.recipe import DISPERSIONS, Recipe, Sites
from .features import FALLING, family_and_radius

LOCATION = "Location"
_SCALES = ((300, "Street: under 300 m"), (2000, "District: 300 m to 2 km"))
_CITY, _DISTANCE, _SPOT = "City: 2 km and over", "Distance to the nearest", "Value at the place"
SCALES = (_SPOT, _DISTANCE, *(name for _, name in _SCALES), _CITY)
_CLEAR_CORRELATION = 0.3


@dataclass(frozen=True)
class Driver:
    name: str
    size: float  # the standard deviation, over the stations, of what it adds to the day's mean
    direction: int  # whether more of it, or being nearer, goes with more pollution; 0 if unclear


@dataclass(frozen=True)
class Drivers:
    by_source: list[Driver]  # largest first, with location among them
    by_scale: list[Driver]
    by_both: dict[tuple[str, str], float]


def scale_of(recipe: Recipe) -> str:
    if recipe.is_dispersion:  # near, mid and far
        return SCALES[-3:][list(DISPERSIONS).index(recipe.operation)]
    radius = family_and_radius(recipe)[1]
    if radius is None:
        return _DISTANCE if recipe.operation.endswith("distance") else _SPOT
    return next((name for limit, name in _SCALES if radius < limit), _CITY)


def drivers(day_mean: Callable[[Sites], np.ndarray], sites: Sites) -> Drivers:
    """``sites`` are the stations, with the predictors that the model kept."""
    sources = np.array([family_and_radius(recipe)[0] for recipe in sites.recipes], dtype=object)
    scales = np.array([scale_of(recipe) for recipe in sites.recipes], dtype=object)
    amounts = _amounts(sites.values, sites.recipes)
    groups = {(source, ""): sources == source for source in sources}
    groups |= {("", scale): scales == scale for scale in scales}
    groups |= {pair: (sources == pair[0]) & (scales == pair[1]) for pair in zip(sources, scales)}
    # In one call, so that the spatial pattern, which all share, is worked out once.
    median = np.median(sites.values, axis=0)
    tables = [sites.values, *(np.where(group, median, sites.values) for group in groups.values())]
    repeated = sites.take(np.tile(np.arange(len(sites)), len(tables)))
    fitted, *others = day_mean(replace(repeated, values=np.vstack(tables))).reshape(len(tables), -1)
    without = dict(zip(groups, others))

    def driver(source: str, scale: str) -> Driver:
        added, name = fitted - without[source, scale], source or scale
        added, amount = added - added.mean(), amounts[:, groups[source, scale]].mean(axis=1)
        link = (added * amount).mean() / max(added.std() * amount.std(), 1e-300)
        return Driver(
            name, float(added.std()), int(np.sign(link) * (abs(link) > _CLEAR_CORRELATION))
        )

    at_one_place = replace(sites, xy=np.broadcast_to(sites.xy.mean(axis=0), sites.xy.shape))
    by_source = [driver(name, "") for name in dict.fromkeys(sources)]
    by_source.append(Driver(LOCATION, float((fitted - day_mean(at_one_place)).std()), 0))
    return Drivers(
        sorted(by_source, key=lambda entry: -entry.size),
        [driver("", name) for name in SCALES if (scales == name).any()],
        {pair: driver(*pair).size for pair in zip(sources, scales)},
    )


def _amounts(values: np.ndarray, recipes: Sequence[Recipe]) -> np.ndarray:
    """Z-scores that rise with more of a source, or with nearness to it."""
    turn = [-1 if recipe.operation in FALLING else 1 for recipe in recipes]
    return (values - values.mean(axis=0)) / values.std(axis=0) * turn
