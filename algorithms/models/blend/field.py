"""A fitted blend: a few components of the stations' values, from roads, land use and location."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...predictors.recipe import Sites
from .features import Scaling
from .land_use import Likeness
from .roads import RoadPosterior, RoadTerms
from .spatial import SpatialKernels, SpatialLattice

# A place is unlike any station where the variance that its predictors add is this many times all
# the rest. It is tuned, so that held-out stations seldom are.
_DOUBT = 2.0
_LONGEST_STEP = 5.0  # z-scores: a predictor that hardly varies at the stations takes huge ones
_FARTHEST = 3.0  # times the network's radius: a place beyond that is in another region
_BLOCK = 8192  # places: enough for numpy's fastest loops, and for threads seldom to wait
_NO_LIKENESS = -50.0  # closeness is held above this, since underflow is slow


class FieldEstimate(NamedTuple):
    scores: np.ndarray  # (places, components)
    variance: np.ndarray  # of a new station's values, as a multiple of the typical noise's
    unlike: np.ndarray  # where the stations say little about such a place


@dataclass(frozen=True)
class Field:
    """values(x) = mean + scores(x) @ components, and how far a station there might differ.

    Its predictors are those of land use, then the road terms. So are its features.
    """

    mean: np.ndarray  # (columns,)
    components: np.ndarray  # (components, columns)
    scaling: Scaling
    spatial: SpatialKernels
    intercept: np.ndarray  # (components,)
    coefficients: np.ndarray  # (features, components)
    likeness: Likeness
    landmark_weights: np.ndarray  # (landmarks, components)
    spatial_weights: np.ndarray  # (scales, stations, components)
    spatial_variances: np.ndarray  # (scales,)
    leverage: np.ndarray  # (directions, features): a root of the coefficients' covariance
    noise: float  # the variance at a place with a typical station's noise, if all else were known
    widths: np.ndarray  # (columns,): half the 90% interval where the variance is 1
    typical_noise: float = 1.0  # of the first score
    roads: RoadTerms | None = None
    road_posterior: RoadPosterior | None = None
    least_closeness: float | None = None  # only in a model of version 1, which flags by it

    @cached_property
    def _lattice(self) -> SpatialLattice:
        return SpatialLattice(self.spatial, self.spatial_weights, self.spatial_variances)

    def features(self, values: np.ndarray) -> np.ndarray:
        """Shaped (features, places)."""
        count = len(self.scaling.low)
        features = np.empty((len(self.coefficients), len(values)), values.dtype)
        self.scaling.features(values[:, :count], out=features[: 2 * count])
        if self.roads is not None:
            features[2 * count :] = self.roads.features(values[:, count:])
        return features

    def at(
        self, sites: Sites, bounds: np.ndarray | None = None, clamp: bool = True
    ) -> FieldEstimate:
        """``bounds`` (2, predictors) is the range beyond which a predictor's effect is a guess."""
        dtype = sites.values.dtype
        scores, variance = self._lattice.at(sites.xy, dtype)
        scores += self.intercept.astype(dtype)[:, None]
        variance += self.noise
        unlike = self.spatial.beyond(
            sites.xy, _FARTHEST * max(self.spatial.radius, self.spatial.length_scales[0])
        )
        # One product gives the linear part of the scores, and then the errors of the effects.
        linear = np.vstack([self.coefficients.T, self.leverage]).astype(dtype)
        similar, count = self.landmark_weights.T.astype(dtype), len(scores)
        # A step beyond the range is in doubt by the size of its effect, and by that one's error.
        possible = _squared_lengths(linear[count:]) + linear[0] ** 2 / self.typical_noise
        ends = None if bounds is None else np.sort(self.features(bounds.astype(dtype)), axis=1)
        for start in range(0, len(sites), _BLOCK):
            rows = slice(start, start + _BLOCK)
            features, doubt = self.features(sites.values[rows]), 0.0
            if ends is not None:
                held = features.clip(ends[:, :1], ends[:, 1:])
                beyond = np.subtract(features, held, out=features if clamp else None)
                beyond.clip(-_LONGEST_STEP, _LONGEST_STEP, out=beyond)
                doubt = possible @ np.square(beyond, out=beyond)
                features = held if clamp else features
            if self.roads is not None:
                variance[rows] += self.roads.noise(features[-len(self.roads.scale) :]) - 1
            closeness = self.likeness.closeness(features)
            closeness.clip(_NO_LIKENESS, np.inf, out=closeness)
            effects = linear @ features
            of_effects = _squared_lengths(effects[count:])
            scores[:, rows] += effects[:count] + similar @ np.exp(closeness, out=closeness)
            unlike[rows] |= doubt + of_effects > _DOUBT * variance[rows]
            variance[rows] += of_effects
        if self.least_closeness is not None and bounds is not None:
            unlike = self._unlike_in_version_1(sites, bounds, clamp, self.least_closeness)
        return FieldEstimate(scores.T, variance, unlike)

    def _unlike_in_version_1(
        self, sites: Sites, bounds: np.ndarray, clamp: bool, least_closeness: float
    ) -> np.ndarray:
        """A stored model gives the map that it gave, flags and all."""
        values = (
            np.clip(sites.values, *bounds.astype(sites.values.dtype)) if clamp else sites.values
        )
        unlike = self.likeness.closeness(self.features(values)).max(axis=0) < least_closeness - 1e-3
        unlike |= (np.abs(sites.values - bounds.mean(axis=0)) > np.ptp(bounds, axis=0)).any(axis=1)
        radius = self.spatial.radius + self.spatial.length_scales[0] / 2
        return unlike | self.spatial.beyond(sites.xy, radius)

    def values(self, sites: Sites) -> np.ndarray:
        return self.mean + self.at(sites).scores @ self.components

    def to_state(self) -> dict[str, Any]:
        spatial = self.spatial
        state: dict[str, Any] = {
            **_packed(self, _FIELD_ARRAYS),
            "noise": self.noise,
            "typical_noise": self.typical_noise,
            "scaling": _packed(self.scaling, _SCALING_ARRAYS),
            "network": {"xy": _pack(spatial.xy), "ranges": _pack(spatial.length_scales)},
            "likeness": _packed(self.likeness, _LIKENESS_ARRAYS),
        }
        if self.least_closeness is not None:
            state["likeness"]["loneliest"] = self.least_closeness
        if spatial.noise is not None:
            state["network"]["noise"] = _pack(spatial.noise)
        if self.roads is not None and self.road_posterior is not None:
            state["roads"] = {
                **_packed(self.roads, _ROAD_ARRAYS),
                **_packed(self.road_posterior, _POSTERIOR_ARRAYS),
                "quiet_noise": self.roads.quiet_noise,
            }
        return state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Field:
        """The first model files have no road terms, and no noise but one for all stations."""
        scaling, network = _unpacked(state["scaling"], _SCALING_ARRAYS), state["network"]
        scaling["rooted"] = scaling["rooted"].astype(bool)
        terms = posterior = None
        if roads := state.get("roads"):
            terms = RoadTerms(
                **_unpacked(roads, _ROAD_ARRAYS), quiet_noise=float(roads["quiet_noise"])
            )
            posterior = RoadPosterior(*_unpacked(roads, _POSTERIOR_ARRAYS).values())
        return cls(
            **_unpacked(state, _FIELD_ARRAYS),
            noise=float(state["noise"]),
            typical_noise=float(state.get("typical_noise", 1)),
            scaling=Scaling(**scaling),
            spatial=SpatialKernels(
                *_unpacked(network, ("xy", "ranges", "noise")[: len(network)]).values()
            ),
            likeness=Likeness(**_unpacked(state["likeness"], _LIKENESS_ARRAYS)),
            roads=terms,
            road_posterior=posterior,
            least_closeness=state["likeness"].get("loneliest"),
        )


def _squared_lengths(columns: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", columns, columns)


_FIELD_ARRAYS = (
    *("mean", "components", "intercept", "coefficients", "landmark_weights"),
    *("spatial_weights", "spatial_variances", "leverage", "widths"),
)
_SCALING_ARRAYS = ("low", "high", "rooted", "centre", "spread")
_LIKENESS_ARRAYS = ("metric", "landmarks", "norms")
_ROAD_ARRAYS = ("scale", "centre", "noise_slopes")
_POSTERIOR_ARRAYS = ("mean", "covariance", "lowest")


def _pack(array: np.ndarray) -> dict[str, Any]:
    """Nested lists would lose the shape of an empty array."""
    return {"shape": list(array.shape), "values": array.ravel().tolist()}


def _packed(owner: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: _pack(getattr(owner, name)) for name in names}


def _unpacked(state: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {n: np.array(state[n]["values"], dtype=float).reshape(state[n]["shape"]) for n in names}
