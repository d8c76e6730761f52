"""What a saved model remembers of a layer, to know it again under another name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..grid.crs import LON_LAT, transform
from ..grid.features import Features
from ..grid.raster import Raster

_PLACES = 32
_BLOCKS = 6  # each way: a raster's values are the means of these, and there are as many weights
_WINDOW = 510  # cells each way, at a raster's centre
_STEPS_A_DEGREE = 1e5  # about a metre


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Each stands for one layer. Those of version 1 models have only a name and a kind."""

    name: str
    kind: str  # point, line, polygon or raster; '' where it is not known
    size: int = 0  # features or bands
    places: tuple[int, ...] = ()  # the lowest hashes of its features' or corners' positions
    field: str = ""  # of a vector layer: the weight that ``values`` are from
    values: tuple[float, ...] = ()  # a sample of those weights, or of a raster's first band
    bands: tuple[str, ...] = ()  # their descriptions

    @classmethod
    def of(cls, layer: Features | Raster, field: str = "") -> Fingerprint:
        if isinstance(layer, Raster):
            corners = layer.place(np.array([[0, 0], [layer.width, layer.height]]))
            names = tuple(band.description for band in layer.bands)
            places = _lowest_hashes(corners, layer.crs)
            return cls(layer.name, "raster", len(names), places, "", _block_means(layer), names)
        shapes = layer.shapes
        places = _lowest_hashes(shapes.vertices[np.cumsum(shapes.sizes) - shapes.sizes], shapes.crs)
        rows = np.linspace(0, len(layer) - 1, _BLOCKS**2).astype(int)
        values = _rounded(layer.numbers(field)[rows]) if field else ()
        return cls(layer.name, shapes.kind, len(layer), places, field, values)

    def has_content_of(self, other: Fingerprint) -> bool:
        mine = (self.kind, self.size, self.places, self.values)
        return bool(self.places) and mine == (other.kind, other.size, other.places, other.values)

    def unlikeness(self, other: Fingerprint) -> float:
        """From 0 for the same layer, through its edits, to 1 for one with nothing in common."""
        if not (self.places and other.places):
            return 1.0
        shared = len({*self.places} & {*other.places}) / max(len(self.places), len(other.places))
        mine, theirs = np.array(self.values), np.array(other.values)
        parts = [] if self.kind == "raster" else [1 - shared, _gap(self.size, other.size)]
        if len(mine) and len(theirs):
            parts.append(_gap(np.sort(mine), np.sort(theirs)))
            if shared == 1:
                parts.append(_gap(mine - mine.mean(), theirs - theirs.mean()))
        return float(np.mean(parts))

    def to_state(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "size": self.size,
            "places": " ".join(f"{place:x}" for place in self.places),
            "field": self.field,
            "values": " ".join(map(repr, self.values)),
            "bands": list(self.bands),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Fingerprint:
        return cls(
            str(state["name"]),
            str(state["kind"]),
            int(state["size"]),
            tuple(int(place, 16) for place in str(state["places"]).split()),
            str(state["field"]),
            tuple(map(float, str(state["values"]).split())),
            tuple(state["bands"]),
        )


def _lowest_hashes(xy: np.ndarray, crs: str) -> tuple[int, ...]:
    """A MinHash sketch: two layers share about as much of it as they do of their places."""
    degrees = np.nan_to_num(transform(xy, crs, LON_LAT), posinf=0, neginf=0)
    east, north = np.rint(degrees * _STEPS_A_DEGREE).astype(np.int64).view(np.uint64).T
    mixed = (east << np.uint64(32)) + north
    for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(odd)
    return tuple(np.unique(mixed >> np.uint64(32))[:_PLACES].tolist())


def _block_means(raster: Raster) -> tuple[float, ...]:
    height, width = min(raster.height, _WINDOW), min(raster.width, _WINDOW)
    corner = (raster.height - height) // 2, (raster.width - width) // 2
    (cells,) = raster.with_bands([0]).read(*corner, height, width)
    is_known = np.isfinite(cells)
    sums, counts = np.where(is_known, cells, 0), is_known
    for _ in range(2):  # rows, then columns; a matrix product would set BLAS's threads spinning
        starts = -(-np.arange(1, _BLOCKS) * len(sums) // _BLOCKS)
        sums, counts = (
            np.column_stack([part.sum(axis=0, dtype=float) for part in np.split(each, starts)])
            for each in (sums, counts)
        )
    return _rounded((sums / np.maximum(counts, 1)).ravel())


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(float(f"{value:.5g}") for value in np.nan_to_num(values))


def _gap(first: Any, second: Any) -> float:
    """Their difference as a share of their size, from 0 to 1."""
    return float(np.abs(first - second).sum() / ((np.abs(first) + np.abs(second)).sum() or 1))
