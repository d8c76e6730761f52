"""Any place at any hour of a record:

    value(x, t) = (√usual(x, t) + slope(t) × level(x) + Σ patternⱼ(x) × strengthⱼ(t))² + scatter(t)

The bracket is a product of numbers for the place and numbers for the hour. So no value is
negative, and a mean over any hours is a small quadratic form, which needs no hour's map.
docs/methods/dated.md has the mathematics.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import equal_groups
from ...progress import Progress
from ..curves import fourier
from ..curves.diurnal import DiurnalCurves
from ..gaussian_process import Z90
from .errors import ErrorModel, TimeMeans
from .lattice import NodeLattice
from .neighbours import PLACES_AT_ONCE, Neighbours
from .timeline import Timeline

_STORED = ("patterns", "strengths", "slope", "scatter", "passing", "remoteness")
_ROWS_A_BLOCK = 24
_CROWDED = 12  # places in one mesh, from which it pays to work on the mesh's own few numbers


@dataclass(frozen=True)
class DatedPlaces:
    """All that real hours need to know of some places. Those off the map give NaN."""

    terms: np.ndarray  # (terms, places), of the usual day. The first is the level
    mesh: np.ndarray  # (places,): see NodeLattice.locate
    shares: np.ndarray  # (4, places)
    persistent: np.ndarray  # (places,): the variance of the level
    remoteness: np.ndarray  # (places,): see RealHours
    extrapolated: np.ndarray  # (places,): 1 where unlike any station

    def __len__(self) -> int:
        return len(self.mesh)

    @property
    def on_map(self) -> np.ndarray:
        return np.isfinite(self.terms[0])

    def take(self, rows: np.ndarray | slice) -> DatedPlaces:
        return DatedPlaces(
            self.terms[:, rows],
            self.mesh[rows],
            self.shares[:, rows],
            self.persistent[rows],
            self.remoteness[rows],
            self.extrapolated[rows],
        )


class Part(NamedTuple):
    """The answer for some of the places that were asked about."""

    places: np.ndarray  # their positions
    means: TimeMeans  # (places, times)


# Some neighbours' means at some times, which are given as positions.
MeansAt = Callable[[Neighbours, np.ndarray], Iterator[Part]]
# Which times are worth working out, from means that no place exceeds.
TimeFilter = Callable[[TimeMeans], np.ndarray]


class _Spans(NamedTuple):
    """What stretches of time contribute to a mean and to its variances, whatever the place."""

    per_hour: np.ndarray
    scatter: np.ndarray
    persistent: np.ndarray
    passing: np.ndarray
    coverage: np.ndarray


def usual_terms(curves: DiurnalCurves, scores: np.ndarray) -> np.ndarray:
    """[L, 1/L, scores/L] shaped (terms, places), where the level L is the root of the curve's RMS.

    Near L² a square root is L/2 + value/2L, so that the root of the usual day is linear in these.
    """
    basis = np.vstack([curves.mean, curves.components]) / np.sqrt(fourier.DAY)
    whole = np.vstack([np.ones(len(scores), scores.dtype), scores.T])
    triangle = np.linalg.qr(basis.T, mode="r").astype(scores.dtype)
    level = np.sqrt(np.sqrt(((triangle @ whole) ** 2).sum(axis=0) + 1e-30))
    return np.vstack([level, whole / level])


def usual_weights(curves: DiurnalCurves) -> np.ndarray:
    """(24, terms): times ``usual_terms``, the root of the usual day at each hour."""
    offset, weights = curves.weights(fourier.HOUR_CENTRES, 1.0)
    return np.column_stack([np.ones(24), offset, weights]) / 2


@dataclass(frozen=True)
class RealHours:
    """Rows are those of ``timeline``. Arrays of hours hold 0 where nothing was measured."""

    curves: DiurnalCurves  # the usual day, whose scores places are given in
    timeline: Timeline
    lattice: NodeLattice
    patterns: np.ndarray  # (nodes, patterns); the first is flat
    strengths: np.ndarray  # (hours, patterns)
    slope: np.ndarray  # (hours,): busy places gain more than quiet ones when the air is still
    scatter: np.ndarray  # (hours,): the variance of roots that no map can follow
    passing: np.ndarray  # (hours,): the variance of the error that is not the level's
    remoteness: np.ndarray  # (nodes,): what multiplies that, away from the stations
    errors: ErrorModel
    level_share: float  # of the usual day's error variance; the rest cancels over a day

    def places(
        self, xy: np.ndarray, scores: np.ndarray, spreads: np.ndarray, extrapolated: np.ndarray
    ) -> DatedPlaces:
        """From positions in the model's CRS, and the scores and spreads of the usual day."""
        terms = usual_terms(self.curves, scores.astype(np.float32, copy=False))
        deviation = self.curves.half_width(spreads, [0.0], fourier.DAY)[:, 0] / Z90
        # A clean place's error cannot be larger, on the scale of roots, than the root of itself.
        persistent = self.level_share * deviation**2 / (4 * np.maximum(terms[0] ** 2, deviation))
        mesh, shares = self.lattice.locate(xy)
        remoteness = self.lattice.interpolate(self.remoteness, mesh, shares)
        return DatedPlaces(
            terms, mesh, shares, persistent.astype(np.float32), remoteness, extrapolated
        )

    def frame(self, places: DatedPlaces, row: int) -> np.ndarray:
        """One hour's values alone, as fast as they can be had."""
        usual, strengths = np.split(self._weights[row], [len(places.terms)])
        roots = self.lattice.interpolate(self.patterns @ strengths, places.mesh, places.shares)
        roots += usual @ places.terms
        return roots * roots + np.float32(
            self.scatter[row] if self.timeline.measured[row] else np.nan
        )

    def hourly(self, places: DatedPlaces, rows: np.ndarray | slice = slice(None)) -> TimeMeans:
        """Shaped (places, rows). For many places, ``by_hour`` holds less at once."""
        rows = np.arange(len(self.timeline))[rows]
        roots = self._features(places) @ self._weights[rows].T
        return self._means(places, roots * roots, self._spans(self._sums[rows], np.ones(len(rows))))

    def daily(self, places: DatedPlaces, days: np.ndarray | slice = slice(None)) -> TimeMeans:
        """Shaped (places, days), for positions in ``timeline.days``."""
        coverage = self.timeline.days.coverage[days]
        mean, persistent, passing = np.full((3, len(places), len(coverage)), np.nan, np.float32)
        for rows, part in self.by_day(places, days):
            mean[rows], persistent[rows], passing[rows] = part.mean, part.persistent, part.passing
        return TimeMeans(mean, persistent, passing, coverage)

    def mean_of(self, places: DatedPlaces, rows: np.ndarray) -> TimeMeans:
        """Shaped (places,): the mean of any rows, such as those of winter weekends."""
        rows = np.arange(len(self.timeline))[rows]
        coverage = np.array([self.timeline.measured[rows].sum() / max(len(rows), 1)])
        weights = self._weights[rows].astype(float)
        form, squares = (weights.T @ weights).astype(np.float32), np.empty(len(places), np.float32)
        for start in range(0, len(places), PLACES_AT_ONCE):
            some = slice(start, start + PLACES_AT_ONCE)
            features = self._features(places.take(some))
            squares[some] = np.einsum("pi,pi->p", features @ form, features)
        spans = self._spans(self._sums[rows].sum(axis=0, keepdims=True), coverage)
        return self._means(places, np.maximum(squares, 0), spans)

    def by_hour(
        self,
        places: DatedPlaces,
        rows: np.ndarray | slice = slice(None),
        matters: TimeFilter | None = None,
    ) -> Iterator[Part]:
        """``hourly``, as ``in_parts`` gives it."""
        table = np.arange(len(self.timeline))[rows, None]
        return self._by_group(places, table, np.ones(len(table)), matters)

    def by_day(
        self,
        places: DatedPlaces,
        days: np.ndarray | slice = slice(None),
        matters: TimeFilter | None = None,
    ) -> Iterator[Part]:
        """``daily``, as ``in_parts`` gives it."""
        edges, coverage = self.timeline.days.edges, self.timeline.days.coverage
        table = edges[:-1][days, None] + np.arange(np.diff(edges).max())
        table = np.where(table < edges[1:][days, None], table, -1)
        return self._by_group(places, table, coverage[days], matters)

    def in_parts(
        self, places: DatedPlaces, table: np.ndarray, means_at: MeansAt, matters: TimeFilter | None
    ) -> Iterator[Part]:
        """For a few neighbours at a time, at the times that matter to them. None is off the map.

        ``table`` is shaped (times, hours), and holds rows of the timeline or −1.
        """
        for group in self._neighbours(places, table):
            times = np.arange(len(table))
            if matters:
                (ceiling,) = means_at(group.ceiling(), times)
                times = times[matters(ceiling.means)[0]]
                group = replace(group, weights=group.weights.take(times, axis=0))
            yield from means_at(group, times)

    def common(self, rows: np.ndarray) -> TimeMeans:
        """What all places share at these rows: the scatter, and the factors of their variances."""
        spans = self._spans(self._sums[rows], np.ones(len(rows)))
        return TimeMeans(spans.scatter, spans.persistent, spans.passing, spans.coverage)

    def over(
        self,
        places: DatedPlaces,
        start: np.ndarray | float,
        end: np.ndarray | float,
        progress: Progress | None = None,
    ) -> TimeMeans:
        """Shaped (places,): each place's mean over its own window, between two ``position``s.

        The mean is of the measured part of the window, and ``coverage`` says how much that is.
        """
        count, hours = len(places), len(self.timeline)
        asked = np.array([np.broadcast_to(bound, count) for bound in (start, end)], dtype=float)
        bounds = np.where(asked[1] > asked[0], np.clip(asked, 0, hours), 0)
        before = self._squares_before(places, bounds.ravel(), progress or Progress())
        totals = np.vstack([np.zeros(4), np.cumsum(self._sums[:-1], axis=0)])
        rows = np.minimum(bounds.astype(int), hours - 1)
        ends = totals[rows] + (bounds - rows)[..., None] * self._sums[rows]
        sums, squares = ends[1] - ends[0], np.maximum(before[count:] - before[:count], 0)
        coverage = sums[:, 0] / np.where(asked[1] > asked[0], asked[1] - asked[0], np.nan)
        return self._means(places, squares, self._spans(sums, coverage))

    def to_arrays(self) -> dict[str, np.ndarray]:
        timeline, errors = self.timeline, self.errors
        return {
            "minutes": timeline.times.astype(np.int64),
            "offsets": timeline.offsets.astype(np.float32),
            "measured": timeline.measured,
            "x": self.lattice.x,
            "y": self.lattice.y,
            **{key: getattr(self, key) for key in _STORED},
            "level_share": np.array(self.level_share),
            "lengths": errors.lengths,
            "remaining": errors.remaining,
            "correlation": np.array([errors.shared, errors.length_scale]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], curves: DiurnalCurves) -> RealHours:
        times = arrays["minutes"].astype("datetime64[m]")
        shared, length_scale = arrays["correlation"].tolist()
        hours = cls(
            curves,
            Timeline(times, arrays["offsets"].astype(float), arrays["measured"]),
            NodeLattice(arrays["x"], arrays["y"]),
            errors=ErrorModel(arrays["lengths"], arrays["remaining"], shared, length_scale),
            level_share=float(arrays["level_share"]),
            **{key: arrays[key] for key in _STORED},
        )
        nodes, count = len(hours.lattice.nodes), hours.patterns.shape[1]
        if (len(hours.patterns), hours.strengths.shape) != (nodes, (len(times), count)):
            raise ValueError("its hours do not match its patterns")
        return hours

    @cached_property
    def _weights(self) -> np.ndarray:
        """(hours + 1, terms + patterns). The last row is zero, for the padding −1 to point at."""
        usual = usual_weights(self.curves)[self.timeline.hour_of_day]
        usual[:, 0] += self.slope
        return self._padded(np.hstack([usual, self.strengths])).astype(np.float32)

    @cached_property
    def _sums(self) -> np.ndarray:
        """(hours + 1, 4): what a window adds up besides the squares. The first counts its hours."""
        columns = [np.ones(len(self.slope)), self.scatter, 1 + self.slope, self.passing]
        return self._padded(np.column_stack(columns))

    def _padded(self, by_hour: np.ndarray) -> np.ndarray:
        return np.pad(by_hour * self.timeline.measured[:, None], ((0, 1), (0, 0)))

    def _features(self, places: DatedPlaces) -> np.ndarray:
        smooth = self.lattice.interpolate(self.patterns, places.mesh, places.shares)
        return np.hstack([places.terms.T, smooth])

    def _neighbours(self, places: DatedPlaces, table: np.ndarray) -> Iterator[Neighbours]:
        """The scattered places, and those of each crowded mesh.

        Within a mesh its four corners stand for all the patterns.
        """
        rows, terms = np.flatnonzero(places.on_map), len(places.terms)
        mesh, weights = places.mesh[rows], self._weights[table.ravel()]
        keys = np.where(np.bincount(mesh)[mesh] >= _CROWDED, mesh, -1).astype(np.int16)
        local = np.pad(weights[:, :terms], ((0, 0), (0, 4)))
        for group in equal_groups(keys):
            some, key = places.take(rows[group]), int(keys[group[0]])
            if key < 0:
                features, own = self._features(some).T, weights
            else:
                corners = self.patterns[key + self.lattice.steps]
                np.matmul(weights[:, terms:], corners.T, out=local[:, terms:])
                features, own = np.concatenate([some.terms, some.shares]), local
            own = own.reshape(*table.shape, len(features))
            yield Neighbours(rows[group], features, some.persistent, some.remoteness, own, key >= 0)

    def _by_group(
        self,
        places: DatedPlaces,
        table: np.ndarray,
        coverage: np.ndarray,
        matters: TimeFilter | None,
    ) -> Iterator[Part]:
        """Means over each row of ``table``."""
        every, hours = self._spans(self._sums[table].sum(axis=1), coverage), table.shape[1]
        first, second = np.triu_indices(len(places.terms) + 4)
        twice = np.where(first == second, 1, 2).astype(np.float32)

        def means_at(group: Neighbours, times: np.ndarray) -> Iterator[Part]:
            spans, weights = _Spans(*(each[times] for each in every)), group.weights
            if group.is_mesh and hours > 1:
                forms = (weights.transpose(0, 2, 1).copy() @ weights)[:, first, second] * twice
                for some in group.batches(len(times)):
                    squares = (some.features[first] * some.features[second]).T @ forms.T
                    yield Part(some.rows, self._means(some, squares, spans))
                return
            weights = weights.reshape(-1, len(group.features)).T.copy()
            for some in group.batches(len(times) * max(hours // 8, 1)):
                squares = np.square(some.features.T @ weights)
                if hours > 1:
                    squares = np.einsum("pth->pt", squares.reshape(len(some), len(times), hours))
                yield Part(some.rows, self._means(some, squares, spans))

        return self.in_parts(places, table, means_at, matters)

    def _squares_before(
        self, places: DatedPlaces, positions: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """Σ root² up to each position, in one sweep through time. Positions go round the places."""
        blocks = (positions // _ROWS_A_BLOCK).astype(int)
        result, done = np.empty(len(positions)), 0
        form = np.zeros((self._weights.shape[1],) * 2)
        for group in equal_groups(blocks):
            first = blocks[group[0]] * _ROWS_A_BLOCK
            passed, own = (
                self._weights[done:first].astype(float),
                self._weights[first:][:_ROWS_A_BLOCK],
            )
            form += passed.T @ passed
            done = first
            for start in range(0, len(group), PLACES_AT_ONCE):
                progress.check()
                chosen = group[start : start + PLACES_AT_ONCE]
                features = self._features(places.take(chosen % len(places))).astype(float)
                counted = np.clip((positions[chosen] - first)[:, None] - np.arange(len(own)), 0, 1)
                result[chosen] = np.einsum("pi,pi->p", features @ form, features)
                result[chosen] += np.einsum("ph,ph->p", (features @ own.T) ** 2, counted)
        return result

    def _spans(self, sums: np.ndarray, coverage: np.ndarray) -> _Spans:
        hours = np.where(sums[:, 0] > 1e-6, sums[:, 0], np.nan)
        scatter, gain, passing = sums[:, 1:].T / hours
        passing *= self.errors.remaining_after(hours)
        factors = np.array([1 / hours, scatter, gain**2, passing], np.float32)
        return _Spans(factors[0], factors[1], factors[2], factors[3], coverage * (sums[:, 0] > 0))

    def _means(
        self, places: DatedPlaces | Neighbours, squares: np.ndarray, spans: _Spans
    ) -> TimeMeans:
        """From Σ root², which it overwrites: a column for each span, or a span for each place."""
        shape = (-1, *[1] * (squares.ndim - 1))
        squares *= spans.per_hour
        squares += spans.scatter
        persistent = places.persistent.reshape(shape) * spans.persistent
        passing = places.remoteness.reshape(shape) * spans.passing
        return TimeMeans(squares, persistent, passing, spans.coverage)
