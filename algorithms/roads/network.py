"""Lines as roads: their classes, which are the two halves of one road, and which go on as one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ..arrays import equal_groups
from ..grid.background import cancellable, in_background
from ..grid.features import Features
from ..grid.shapes import Shapes
from ..progress import Progress
from .classes import RoadClass, road_class

TAGS = ("oneway", "junction", "bridge", "tunnel")  # OpenStreetMap's, read where a layer has them
_YES = ("yes", "true", "1", "t", "y")
_ALWAYS_DIVIDED = ("motorway", "trunk")  # where they are one-way

# These are tuned, in metres and cosines.
_WIDEST_MEDIAN = 30.0
_WIDEST_ONE_WAY_MEDIAN = 50.0  # between lines that are known to run opposite ways
_PARALLEL = 0.9
_TOUCHING = 2.0
_STRAIGHT_ON = 0.7
_WIDEST_GAP = 60.0  # a roundabout, or a junction that the layer leaves out
_JUNCTION = 5000.0  # one with a main road changes a flow as much as this length of road does

_PIECE = 30.0
_PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Links:
    """Pairs of lines, with the metres that lie between them beyond their own lengths."""

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray


class RoadNetwork:
    """Every array has a value for each feature. ``shapes`` are lines in a metric CRS."""

    def __init__(
        self, layer: Features, shapes: Shapes, class_field: str, progress: Progress
    ) -> None:
        self.shapes, self.progress = shapes, progress
        codes, labels = pd.factorize(
            layer.texts(class_field) if class_field else np.full(len(layer), "", object)
        )
        named = [road_class(label) for label in labels]
        numbers = {own: number for number, own in enumerate(dict.fromkeys(named))}
        self.classes: list[RoadClass] = list(numbers)
        self.kind = np.array([numbers[own] for own in named])[codes]
        self.lengths = np.bincount(shapes.segments.feature, shapes.segments.lengths, len(layer))
        self.is_driven = (self.of_class("flow") > 0) & (self.lengths > 0)

        progress.check()
        fields = {str(field).lower() for field in layer.table}
        oneway, junction, bridge, tunnel = (
            pd.Series(layer.texts(tag) if tag in fields else [""] * len(layer)).str.lower()
            for tag in TAGS
        )
        self.is_bridge = bridge.isin([*_YES, "viaduct"]).to_numpy()
        self.is_tunnel = tunnel.isin(_YES).to_numpy()
        if oneway.eq("b").any():  # Geofabrik's shapefiles: both ways, forward, or turned
            oneway = oneway.replace({"f": "yes", "t": "-1"})
        forward = oneway.isin([*_YES, "ft"]) | junction.isin(["roundabout", "circular"])
        self.knows_directions = "oneway" in fields
        if self.knows_directions:
            forward |= (oneway == "") & (self.of_class("name") == "motorway")
        self.direction = forward.to_numpy(int) - oneway.isin(["-1", "tf"]).to_numpy(int)

    def of_class(self, attribute: str) -> np.ndarray:
        return np.array([getattr(own, attribute) for own in self.classes])[self.kind]

    @cached_property
    def is_divided(self) -> np.ndarray:
        """Whether a line is one carriageway of two."""
        assumed = np.isin(self.of_class("name"), _ALWAYS_DIVIDED) & (self.direction != 0)
        return assumed | (self._beside[1] > self.lengths / 2)

    @cached_property
    def share(self) -> np.ndarray:
        """What a line carries of its road's flow in both directions."""
        one_way = (self.direction != 0) & ~self.of_class("is_link")
        return np.where(self.is_divided | one_way, 0.5, 1.0)

    @cached_property
    def carriageways(self) -> Links:
        first, second = self._beside[0]
        both = self.is_divided[first] & self.is_divided[second] & (first < second)
        return Links(first[both], second[both], np.zeros(both.sum()))

    @cached_property
    def continuations(self) -> Links:
        """Lines of a class whose ends meet head on, or meet with no other of that class."""
        shapes = self.shapes.of_features(self.is_driven)
        last = np.cumsum(shapes.sizes) - 1
        first, points = last - shapes.sizes + 1, shapes.vertices @ [1, 1j]
        along = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
        # A line's heading is taken over some metres, since its last segment is often a kink.
        second = np.searchsorted(along, along[first] + _PIECE / 2).clip(first, last)
        before = (np.searchsorted(along, along[last] - _PIECE / 2) - 1).clip(first, last)
        ends = points[np.concatenate([first, last])]
        outward = np.exp(1j * np.angle(ends - points[np.concatenate([second, before])]))
        line = np.tile(shapes.feature, 2)
        xy = np.column_stack([ends.real, ends.imag])
        pairs = self._pairs(xy, line, _WIDEST_GAP)
        touching = np.abs(ends[pairs[:, 0]] - ends[pairs[:, 1]]) <= _TOUCHING
        crowd = 1 + np.bincount(pairs[touching].ravel(), minlength=len(ends))
        is_main = self.of_class("is_main")
        main = shapes.of_features(is_main | self.of_class("is_link")).vertices
        main_vertices = cancellable(self.progress, _tree, main)
        found = [np.empty((3, 0))]
        for a, b in self._in_both_orders(pairs):
            gap = ends[b] - ends[a]
            head_on = -(outward[a] * outward[b].conj()).real
            ahead = np.minimum((gap * outward[a].conj()).real, -(gap * outward[b].conj()).real)
            joined = np.where(
                np.abs(gap) <= _TOUCHING,
                (head_on > _STRAIGHT_ON) | (crowd[a] == 2),
                (ahead > _PARALLEL * np.abs(gap)) & (crowd[a] == 1) & (crowd[b] == 1),
            )
            joined &= line[a] < line[b]
            a, b, gap = a[joined], b[joined], np.abs(gap[joined])
            # A road that only goes on has two vertices at the joint, its own two ends.
            meeting = main_vertices.query_ball_point(xy[a], _TOUCHING / 10, return_length=True)
            is_junction = meeting > 2 * is_main[line[a]]
            found.append(np.array([line[a], line[b], gap + _JUNCTION * is_junction]))
        links = np.hstack(found)
        return Links(links[0].astype(int), links[1].astype(int), links[2])

    @cached_property
    def _beside(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of lines of a class that run side by side, and each line's metres that do so."""
        if self.knows_directions:
            eligible = (self.direction != 0) & ~self.of_class("is_link")
        else:
            eligible = self.of_class("is_main") | ~self.of_class("is_known")
        widest = _WIDEST_ONE_WAY_MEDIAN if self.knows_directions else _WIDEST_MEDIAN
        lines = self.shapes.of_features(eligible & self.is_driven)
        pieces = cancellable(self.progress, lambda: lines.segments.split(_PIECE))
        line, middles = pieces.feature, pieces.midpoints @ [1, 1j]
        heading = pieces.directions[0] + 1j * pieces.directions[1]
        heading *= np.where(self.direction[line] < 0, -1, 1)
        has_twin, found = np.zeros(len(pieces), bool), [np.empty(0, np.int64)]
        near = self._pairs(pieces.midpoints, line, np.hypot(widest, _PIECE / 2))
        for a, b in self._in_both_orders(near):
            offset = (middles[a] - middles[b]) * heading[b].conj()
            opposed = -(heading[a] * heading[b].conj()).real
            twin = (opposed if self.knows_directions else np.abs(opposed)) > _PARALLEL
            twin &= (np.abs(offset.real) <= pieces.lengths[b] / 2) & (np.abs(offset.imag) <= widest)
            has_twin[a[twin]] = True
            pair = np.sort([line[a[twin]], line[b[twin]]], axis=0)
            found.append(pair[0] * len(self.kind) + pair[1])
        pairs = np.divmod(np.unique(np.concatenate(found)), len(self.kind))
        return np.array(pairs), np.bincount(line, pieces.lengths * has_twin, len(self.kind))

    def _pairs(self, xy: np.ndarray, line: np.ndarray, within: float) -> np.ndarray:
        """(pairs, 2) of places that are near each other, on lines of the same class."""

        def among(rows: np.ndarray) -> np.ndarray:
            return rows[_tree(xy[rows]).query_pairs(within, output_type="ndarray")]

        jobs = [partial(among, rows) for rows in equal_groups(self.kind[line])]
        return np.concatenate([np.empty((0, 2), np.intp), *in_background(jobs, self.progress)])

    def _in_both_orders(self, pairs: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            self.progress.check()
            some = pairs[start : start + _PAIRS_AT_ONCE].T
            yield from (some, some[::-1])


def _tree(xy: np.ndarray) -> cKDTree:
    return cKDTree(xy, balanced_tree=False, compact_nodes=False)
