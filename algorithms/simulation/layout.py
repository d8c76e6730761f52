"""The city's river, main roads, parks, streets and blocks.

It is drawn as a tidy plan of rings and spokes around (0, 0), then bent by a smooth random warp.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from osgeo import ogr
from shapely import LineString, Polygon

from ..progress import Progress
from .shapes import Waves, along, paths, polar

CRS = "EPSG:32628"  # UTM 28N. The centre is in the open Atlantic, so it is nobody's real city.
CENTRE = np.array([500_000.0, 5_000_000.0])
HALF_SIZE = np.array([8000.0, 6500.0])  # of the country that is simulated around the city

_SPOKES = 7
_OLD_TOWN, _INNER, _RING_ROAD, _EDGE = 750.0, 1800.0, 2950.0, 4700.0
_STRETCH = np.array([1.2, 0.95])
_COMPASS = (
    *("east", "north-east", "north", "north-west"),
    *("west", "south-west", "south", "south-east"),
)


@dataclass(frozen=True)
class Road:
    path: np.ndarray
    kind: str  # motorway, arterial, secondary or street
    traffic: float  # vehicles a day


@dataclass(frozen=True)
class Block:
    outline: np.ndarray
    population: int
    industrial: bool


@dataclass(frozen=True)
class TownPlan:
    boundary: np.ndarray
    districts: dict[str, np.ndarray]
    centre: np.ndarray  # the outline of a zone just inside the inner ring road
    river: np.ndarray  # its centre line
    water: np.ndarray  # its outline
    parks: list[np.ndarray]
    roads: list[Road]
    blocks: list[Block]
    works: np.ndarray  # the middle of the industrial estate

    def block_centres(self) -> np.ndarray:
        return np.array([block.outline[:-1].mean(axis=0) for block in self.blocks])


def make_layout(rng: np.random.Generator, progress: Progress) -> TownPlan:
    plan = _Plan(rng)
    roads = list(plan.main_roads())
    blocks: list[Block] = []
    for quarter, bearing in progress.each(list(plan.quarters())):
        streets, built = plan.street_grid(quarter, bearing)
        roads += streets
        blocks += built
    return TownPlan(
        boundary=plan.on_ground(plan.sector(0, _EDGE, 0, _SPOKES)),
        districts={name: plan.on_ground(outline) for name, outline in plan.districts()},
        centre=plan.on_ground(plan.sector(0, _INNER - 50, 0, _SPOKES)),
        river=plan.on_ground(plan.river),
        water=plan.on_ground(paths(plan.water, 2)[0]),
        parks=plan.outlines_on_ground(plan.parks),
        roads=roads,
        blocks=blocks,
        works=plan.on_ground(plan.works),
    )


class _Plan:
    """The city before it is bent. Bearings count spokes: 2.5 is halfway from the third onwards."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._bends = [(Waves(rng, 7000), Waves(rng, 1900)) for _ in "xy"]
        self._wobble, self._sprawl, self._busy = (Waves(rng, size) for size in (6000, 2300, 3500))
        uneven = np.arange(_SPOKES) + rng.uniform(-0.22, 0.22, _SPOKES) + rng.random()
        self._angles = np.append(uneven, uneven[0] + _SPOKES) * 2 * np.pi / _SPOKES
        self.river = self._in_country(self._river())
        self.water = LineString(self.river).buffer(75, 2)
        self.works = self.river[np.argmin(np.hypot(*(self.river - [3500, 0]).T))] + [0, -650]
        self._motorway = self._bypass()
        self.parks = self._parks()
        banks = (
            LineString(self.river).buffer(105, 2).union(LineString(self._motorway).buffer(45, 2))
        )
        self._open_land = banks.union(self.parks).simplify(4, preserve_topology=False)

    def on_ground(self, xy: np.ndarray) -> np.ndarray:
        bend = np.stack([190 * wide(xy) + 32 * fine(xy) for wide, fine in self._bends], axis=-1)
        return CENTRE + xy * _STRETCH + bend

    def outlines_on_ground(self, shape: shapely.Geometry) -> list[np.ndarray]:
        # Bending can fold a thin corner over itself, which the empty buffer trims.
        bent = (Polygon(self.on_ground(path)).buffer(0) for path in paths(shape, 2))
        return [outline for piece in bent for outline in paths(piece, 2)]

    def _river(self) -> np.ndarray:
        x = np.linspace(-7000, 7000, 190)
        first, second = self._rng.uniform(0, 2 * np.pi, 2)
        meander = 520 * np.sin(x / 760 + first) + 190 * np.sin(x / 330 + second)
        return np.column_stack([x, meander - 0.3 * x - 750])

    def _bypass(self) -> np.ndarray:
        along_it = np.linspace(-8500, 8500, 180)
        across = 3350 + self._rng.uniform(0, 300) - along_it**2 / 45_000
        turn = self._rng.uniform(2.4, 3.0)
        return across[:, None] * polar(1, turn) + along_it[:, None] * polar(1, turn + np.pi / 2)

    def _parks(self) -> shapely.Geometry:
        rng = self._rng
        start = int(rng.integers(55, 85))
        parks = LineString(self.river[start : start + 24]).buffer(230, 3)
        sizes = [620, 480, 360, 300, 260, *rng.uniform(90, 190, 20)]
        for rank, size in enumerate(sizes):
            centre = polar(rng.uniform(600 + 2.6 * size, 3700), 2.4 * rank + rng.random())
            corners = 9 if size > 200 else 4
            angles = np.arange(corners) * 2 * np.pi / corners + rng.uniform(0, 2 * np.pi)
            outline = centre + polar(size * rng.uniform(0.7, 1.2, corners), angles)
            parks = parks.union(Polygon(outline).buffer(30, 2))
        # GEOS cuts some edges once more than OGR does, which would move the parks' stations.
        parks = ogr.CreateGeometryFromWkb(parks.difference(self.water).wkb)
        parks.Segmentize(80)
        return shapely.from_wkb(bytes(parks.ExportToWkb()))

    def _place(self, radius: np.ndarray | float, bearing: np.ndarray | float) -> np.ndarray:
        angle = np.interp(bearing, np.arange(_SPOKES + 1), self._angles)
        return polar(radius * (1 + 0.07 * self._wobble(polar(radius, angle))), angle)

    def _arc(self, radius: float, first: float, last: float) -> np.ndarray:
        return self._place(radius, np.linspace(first, last, int((last - first) * 32) + 1))

    def _spoke(self, bearing: float, inner: float, outer: float) -> np.ndarray:
        # The same steps on every stretch, so that neighbouring districts share their vertices.
        return self._place(np.arange(inner, outer + 1, 50.0), bearing)

    def sector(self, inner: float, outer: float, first: float, last: float) -> np.ndarray:
        rim = self._arc(outer, first, last)[:-1]
        if not inner:
            return np.vstack([rim, rim[:1]])
        back = self._spoke(last, inner, outer)[:0:-1]
        hub = self._arc(inner, first, last)[:0:-1]
        out = self._spoke(first, inner, outer)[:-1]
        return np.vstack([rim, back, hub, out, rim[:1]])

    def districts(self) -> Iterator[tuple[str, np.ndarray]]:
        yield "Old town", self.sector(0, _OLD_TOWN, 0, _SPOKES)
        for spoke in range(_SPOKES):
            # Counted round from the first sector, so that no two get the same name.
            side = _COMPASS[(round(self._angles[:2].mean() * 4 / np.pi) + round(spoke * 8 / 7)) % 8]
            yield f"Inner {side}", self.sector(_OLD_TOWN, _RING_ROAD, spoke, spoke + 1)
            yield f"Outer {side}", self.sector(_RING_ROAD, _EDGE, spoke, spoke + 1)

    def quarters(self) -> Iterator[tuple[np.ndarray, float]]:
        """The areas between main roads, each with the bearing that its streets follow."""
        yield self.sector(0, _OLD_TOWN, 0, _SPOKES), 0
        for spoke in range(_SPOKES):
            yield self.sector(_OLD_TOWN, _INNER, spoke, spoke + 1), spoke
            for first, bearing in ((spoke, spoke), (spoke + 0.5, spoke + 1)):
                yield self.sector(_INNER, _RING_ROAD, first, first + 0.5), bearing
                yield self.sector(_RING_ROAD, _EDGE, first, first + 0.5), bearing

    def main_roads(self) -> Iterator[Road]:
        routes = [(self._motorway, "motorway", 52_000.0)]
        for spoke in range(_SPOKES):
            load = self._rng.uniform(0.6, 1.35)
            routes += [
                (self._arc(_RING_ROAD, spoke, spoke + 1), "motorway", 70_000),
                (self._arc(_OLD_TOWN, spoke, spoke + 1), "arterial", 27_000),
                (self._spoke(spoke, _OLD_TOWN, _RING_ROAD), "arterial", 36_000 * load),
                (self._spoke(spoke, _RING_ROAD, _EDGE), "arterial", 25_000 * load),
                (self._spoke(spoke, _EDGE, 9500), "arterial", 14_000 * load),
                (self._arc(_INNER, spoke, spoke + 1), "secondary", 13_000),
                (self._spoke(spoke + 0.5, _INNER, 3400), "secondary", 8_000),
            ]
        for path, kind, traffic in routes:
            yield self._road(self._in_country(path), kind, traffic)

    def _in_country(self, path: np.ndarray) -> np.ndarray:
        return path[(np.abs(self.on_ground(path) - CENTRE) < HALF_SIZE).all(axis=1)]

    def _road(self, path: np.ndarray, kind: str, traffic: float) -> Road:
        busy = np.exp(0.25 * self._busy(path[len(path) // 2]))
        return Road(self.on_ground(path), kind, round(float(traffic * busy), -1))

    def _density(self, xy: np.ndarray) -> np.ndarray:
        """About 1 in the centre. The city reaches furthest along the spokes."""
        radius, angle = np.hypot(xy[..., 0], xy[..., 1]), np.arctan2(xy[..., 1], xy[..., 0])
        to_spoke = radius * np.arccos(np.cos(angle[..., None] - self._angles).max(axis=-1))
        length_scale = 2750 + 650 * np.exp(-to_spoke / 450) + 270 * self._sprawl(xy)
        return np.exp(-((radius / length_scale) ** 2))

    def street_grid(self, quarter: np.ndarray, bearing: float) -> tuple[list[Road], list[Block]]:
        rng = self._rng
        nodes = self._grid_nodes(quarter, bearing)
        corners = np.stack([nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]], axis=2)
        centres = corners.mean(axis=2)
        density = self._density(centres)
        industrial = np.linalg.norm(centres - self.works, axis=-1) < 620
        built = (density * rng.uniform(0.85, 1.15, density.shape) > 0.19) | industrial
        land = Polygon(quarter).difference(self._open_land)
        plots = land.buffer(-14, 1).simplify(3, preserve_topology=False)
        shapely.prepare(plots)

        blocks = []
        for cell in zip(*np.nonzero(built)):
            inwards = centres[cell] - corners[cell]
            outline = corners[cell] + 13 * inwards / np.hypot(*inwards.T)[:, None]
            plot = Polygon(outline)
            if not plots.intersects(plot):
                continue
            plot = plot if plots.contains(plot) else plot.intersection(plots)
            for piece in self.outlines_on_ground(plot):
                hectares = Polygon(piece).area / 1e4
                if hectares > 0.12:
                    people = 185 * hectares * density[cell] ** 1.3 * rng.lognormal(0, 0.3)
                    works = bool(industrial[cell])
                    blocks.append(Block(piece, 0 if works else int(people), works))

        streets = []
        for run in (*_runs(nodes, built), *_runs(nodes.swapaxes(0, 1), built.T)):
            for piece in paths(LineString(run).intersection(land), 1):
                if LineString(piece).length > 60:
                    traffic = 2200 * self._density(piece).mean() * rng.lognormal(0, 0.6)
                    streets.append(self._road(piece, "street", traffic + 100))
        return streets, blocks

    def _grid_nodes(self, quarter: np.ndarray, bearing: float) -> np.ndarray:
        """Crossings shaped (rows, columns, 2): close and crooked in the old town."""
        rng = self._rng
        remoteness = float(np.hypot(*quarter.mean(axis=0))) / _EDGE
        angle = np.interp(bearing, np.arange(_SPOKES + 1), self._angles) + rng.normal(0, 0.22)
        axes = np.array([polar(1, angle), polar(1, angle + np.pi / 2)])
        spacing = (88 + 55 * remoteness) * rng.permutation([1, rng.uniform(1.1, 1.7)])
        turned = along(quarter, 100) @ axes.T
        lines = []
        for low, high, step in zip(turned.min(axis=0), turned.max(axis=0), spacing):
            gaps = step * rng.uniform(0.8, 1.3, int((high - low) / step) + 3)
            lines.append(low - 1.3 * step + np.cumsum(gaps))
        nodes = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1) @ axes
        crooked = 20 if remoteness < 0.1 else rng.choice([2, 4, 12])
        return nodes + rng.uniform(-crooked, crooked, nodes.shape)


def _runs(nodes: np.ndarray, built: np.ndarray) -> Iterator[np.ndarray]:
    """The stretches of each row of crossings that have a built block on either side."""
    padded = np.pad(built, 1)
    for row, beside in zip(nodes, padded[:-1] | padded[1:]):
        for start, end in np.flatnonzero(beside[1:] != beside[:-1]).reshape(-1, 2):
            yield row[start : end + 1]
