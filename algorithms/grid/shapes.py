"""A layer's geometry as arrays: points, or the straight segments of lines and rings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ..arrays import ragged
from . import crs as crs_tools
from . import geometry
from .crs import Bounds

KINDS = ("point", "line", "polygon")  # by dimension
_DECODED_AT_ONCE = 8192  # shapely's objects take many times the room of their vertices


@dataclass(frozen=True)
class Segments:
    """A point is a segment of no length. A polygon's inside lies to the left of its segments."""

    x0: np.ndarray
    y0: np.ndarray
    x1: np.ndarray
    y1: np.ndarray
    feature: np.ndarray

    def __len__(self) -> int:
        return len(self.feature)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.sqrt((self.x1 - self.x0) ** 2 + (self.y1 - self.y0) ** 2)

    @cached_property
    def directions(self) -> tuple[np.ndarray, np.ndarray]:
        length = np.maximum(self.lengths, 1e-300)
        return (self.x1 - self.x0) / length, (self.y1 - self.y0) / length

    @cached_property
    def boxes(self) -> tuple[np.ndarray, ...]:
        """Each segment's left, bottom, right and top."""
        pairs = ((self.x0, self.x1), (self.y0, self.y1))
        return (*(np.minimum(*pair) for pair in pairs), *(np.maximum(*pair) for pair in pairs))

    @property
    def midpoints(self) -> np.ndarray:
        return np.array([self.x0 + self.x1, self.y0 + self.y1]).T / 2

    @property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.x0, self.y0, self.x1, self.y1, self.feature

    def take(self, rows: np.ndarray | slice) -> Segments:
        return Segments(*(column[rows] for column in self._columns))

    def touching(self, bounds: Bounds) -> Segments:
        left, bottom, right, top = self.boxes
        near = (top >= bounds[1]) & (bottom <= bounds[3]) & (right >= bounds[0])
        near &= left <= bounds[2]
        return self if near.all() else self.take(np.flatnonzero(near))

    def piece_counts(self, longest: float) -> np.ndarray:
        return np.maximum(1, np.ceil(self.lengths / longest)).astype(np.int64)

    def split(self, longest: float) -> Segments:
        """Each segment cut into equal pieces no longer than ``longest``, in no set order."""
        long = np.flatnonzero(self.lengths > longest)
        if not len(long):
            return self
        cut = self.take(long)
        counts = cut.piece_counts(longest)
        whole, place = ragged(counts)
        dx, dy = ((cut.x1 - cut.x0) / counts)[whole], ((cut.y1 - cut.y0) / counts)[whole]
        x, y = cut.x0[whole] + place * dx, cut.y0[whole] + place * dy
        # Most segments are short. A long one's first piece takes its place, and the rest follow.
        columns = []
        for old, new in zip(self._columns, (x, y, x + dx, y + dy, cut.feature[whole])):
            columns.append(np.concatenate([old, new[place > 0]]))
            columns[-1][long] = new[place == 0]
        return Segments(*columns)

    def samples(self, longest: float) -> tuple[np.ndarray, ...]:
        """The x, y, feature and length at the middle of each piece of ``split``."""
        counts = self.piece_counts(longest)
        whole, place = ragged(counts)
        share = (place + 0.5) / counts[whole]
        x = self.x0[whole] + share * (self.x1 - self.x0)[whole]
        y = self.y0[whole] + share * (self.y1 - self.y0)[whole]
        return x, y, self.feature[whole], (self.lengths / counts)[whole]


@dataclass(frozen=True)
class Shapes:
    kind: str  # point, line or polygon
    crs: str
    count: int  # features in the layer, with or without a shape
    vertices: np.ndarray
    sizes: np.ndarray  # vertices in each part: a point, a line or a ring
    feature: np.ndarray  # of each part; int64, for keys are made of it, and Windows' int may be 32
    is_hole: np.ndarray
    mended: int = 0  # invalid polygons that were made valid

    @classmethod
    def from_wkb(cls, blobs: np.ndarray, crs: str) -> Shapes:
        """In a layer of mixed geometry, the commonest kind is kept. Polygons are made valid."""
        if (xy := geometry.plain_points(blobs)) is not None:
            ones, rows = np.ones(len(xy), np.int64), np.arange(len(xy), dtype=np.int64)
            xy = crs_tools.together(xy, crs)
            return cls("point", crs, len(xy), xy, ones, rows, ones == 0)._placed()
        counts = np.zeros(len(KINDS), np.int64)
        found: list[list[Shapes]] = [[] for _ in KINDS]
        for start in range(0, max(1, len(blobs)), _DECODED_AT_ONCE):
            geometries = geometry.decoded(blobs[start : start + _DECODED_AT_ONCE])
            here = np.bincount(shapely.get_dimensions(geometries) + 1, minlength=4)[1:]
            counts += here
            for dimension in np.flatnonzero(here) if here.any() else [0]:
                some = cls._from_stored(geometries, KINDS[dimension], crs)
                found[dimension].append(replace(some, feature=some.feature + start))
        chosen = found[counts.argmax()]
        arrays = zip(*((s.vertices, s.sizes, s.feature, s.is_hole) for s in chosen))
        vertices, sizes, feature, is_hole = map(np.concatenate, arrays)
        vertices, mended = crs_tools.together(vertices, crs), sum(s.mended for s in chosen)
        return cls(chosen[0].kind, crs, len(blobs), vertices, sizes, feature, is_hole, mended)

    @classmethod
    def _from_stored(cls, stored: np.ndarray, kind: str, crs: str) -> Shapes:
        if kind != "polygon":
            return cls.from_shapely(stored, kind, crs)
        polygons = stored
        if crs_tools.is_in_degrees(crs):
            vertices = shapely.get_coordinates(stored)
            if (joined := crs_tools.together(vertices, crs)) is not vertices:
                polygons = shapely.set_coordinates(stored.copy(), joined)
        polygons, invalid = geometry.mended(polygons)
        # The halves of a polygon that was split at the antimeridian now touch, which is no fault.
        mended = int((~shapely.is_valid(stored[invalid])).sum())
        return replace(cls.from_shapely(polygons, kind, crs), mended=mended)

    @classmethod
    def from_shapely(cls, geometries: np.ndarray, kind: str, crs: str) -> Shapes:
        """The parts of one kind. ``geometries`` may hold None, and its polygons are valid."""
        parts, feature = geometry.simple_parts(geometries, KINDS.index(kind))
        vertices, is_hole = shapely.get_coordinates(parts), np.zeros(len(parts), bool)
        if kind == "polygon" and shapely.get_num_interior_rings(parts).any():
            parts, polygon = shapely.get_rings(parts, return_index=True)
            filled = ~shapely.is_empty(parts)
            parts, polygon = parts[filled], polygon[filled]
            feature, is_hole = feature[polygon], np.diff(polygon, prepend=-1) == 0
        sizes = shapely.get_num_coordinates(parts).astype(np.int64)
        return cls(kind, crs, len(geometries), vertices, sizes, feature, is_hole)._placed()

    def to_shapely(self) -> np.ndarray:
        """A valid multipoint, multiline or multipolygon for each feature, or None."""
        result = np.full(self.count, None)
        if not len(self.vertices):
            return result
        if self.kind == "point":
            return shapely.multipoints(self.vertices, indices=self.feature, out=result)
        part = np.repeat(np.arange(len(self.sizes)), self.sizes)
        if self.kind == "line":
            lines = shapely.linestrings(self.vertices, indices=part)
            return shapely.multilinestrings(lines, indices=self.feature, out=result)
        rings = shapely.linearrings(self.vertices, indices=part)
        polygons = shapely.polygons(rings, indices=np.cumsum(~self.is_hole) - 1)
        shapely.multipolygons(polygons, indices=self.feature[~self.is_hole], out=result)
        return geometry.mended(result)[0]  # a change of CRS can make rings that touched cross

    @property
    def bounds(self) -> Bounds:
        return crs_tools.bounds_of(self.vertices)

    @property
    def has_shape(self) -> np.ndarray:
        """For each feature."""
        return np.bincount(self.feature, minlength=self.count) > 0

    def to_crs(self, crs: str) -> Shapes:
        if crs_tools.same(self.crs, crs):
            return self
        vertices = crs_tools.together(crs_tools.transform(self.vertices, self.crs, crs), crs)
        return replace(self, crs=crs, vertices=vertices)._placed()

    def of_features(self, chosen: np.ndarray) -> Shapes:
        """Only the features where ``chosen`` is true. Their numbers stay as they are."""
        return self._keep(chosen[self.feature])

    @cached_property
    def segments(self) -> Segments:
        x, y = np.ascontiguousarray(self.vertices.T)
        if self.kind == "point":
            return Segments(x, y, x, y, self.feature)
        part = np.repeat(np.arange(len(self.sizes)), self.sizes)
        start, end = np.arange(len(x)), _following(self.sizes)
        real = (x != x[end]) | (y != y[end])
        if self.kind == "line":
            real &= end > start
        else:
            turned = ((self._ring_areas < 0) != self.is_hole)[part]
            start, end = np.where(turned, end, start), np.where(turned, start, end)
        start, end = start[real], end[real]
        return Segments(x[start], y[start], x[end], y[end], self.feature[part[real]])

    @property
    def areas(self) -> np.ndarray:
        """Of each feature, less its holes."""
        signed = np.abs(self._ring_areas) * np.where(self.is_hole, -1, 1)
        return np.bincount(self.feature, signed, minlength=self.count)

    @cached_property
    def _ring_areas(self) -> np.ndarray:
        part = np.repeat(np.arange(len(self.sizes)), self.sizes)
        x, y = (self.vertices - self.vertices[(np.cumsum(self.sizes) - self.sizes)[part]]).T
        after = _following(self.sizes)
        return np.bincount(part, x * y[after] - x[after] * y, minlength=len(self.sizes)) / 2

    def _keep(self, parts: np.ndarray) -> Shapes:
        if parts.all():
            return self
        return replace(
            self,
            vertices=self.vertices[np.repeat(parts, self.sizes)],
            sizes=self.sizes[parts],
            feature=self.feature[parts],
            is_hole=self.is_hole[parts],
        )

    def _placed(self) -> Shapes:
        """Without the features that have a vertex with no position."""
        unplaced = ~np.isfinite(self.vertices[:, 0] + self.vertices[:, 1])
        if not unplaced.any():
            return self
        return self._keep(~np.isin(self.feature, np.repeat(self.feature, self.sizes)[unplaced]))


def _following(sizes: np.ndarray) -> np.ndarray:
    """Each vertex's successor, going round its part."""
    ends = np.cumsum(sizes)
    after = np.arange(1, int(sizes.sum()) + 1)
    after[ends - 1] = ends - sizes
    return after
