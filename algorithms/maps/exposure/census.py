"""Where the people of each zone live, on a lattice whose cells each lie in one cell of the map.

People are spread evenly over their polygon or raster cell, and shared out by exact area.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy import sparse

from ... import limits
from ...errors import AirshedError
from ...grid import crs as crs_tools
from ...grid import longitudes
from ...grid.area import Area
from ...grid.background import cancellable, in_background
from ...grid.coverage import Coverage
from ...grid.features import Features
from ...grid.grid import Grid
from ...grid.polygons import cut_by, joined_overlaps
from ...grid.raster import Raster
from ...grid.shapes import Shapes
from ...grid.tiles import map_tiles
from ...progress import Progress

_MESH_STEP = 16  # lattice cells between the points that are reprojected exactly
# Across grids that are not parallel, a small map's cells are sampled up to 32 times each way.
_FINEST_SAMPLING, _SAMPLES = 32, 4_000_000
_MOST_CELLS_TOTALLED = 100_000_000  # past this, only the zones' surroundings are: it may be global
_SAME_LINE = 1e-6  # of a cell


@dataclass(frozen=True)
class Census:
    """Polygon pieces, each in some zones. The last zone is all zones, overlaps counted once."""

    raster: Raster  # the map
    frame: Raster  # the lattice's lines are counted in its columns and rows
    xs: np.ndarray
    ys: np.ndarray
    coverage: Coverage  # of the pieces
    members: sparse.csr_matrix  # (pieces, zones): people to a cell of the map, or to a person
    block: np.ndarray  # each piece's population polygon; all 0 if the people are a raster
    has_shape: np.ndarray  # of each zone
    total: float  # in a zone or not

    @property
    def frame_is_map(self) -> bool:
        """So it is where polygons hold the people. Otherwise the frame holds them."""
        return self.frame is self.raster

    @property
    def grid(self) -> Grid:
        """The lattice's cells, for the tile engine to cut up."""
        return _index_grid(0, 0, len(self.ys) - 1, len(self.xs) - 1)

    def lines(self, tile: Grid) -> tuple[np.ndarray, np.ndarray]:
        return (
            self.xs[tile.column : tile.column + tile.width + 1],
            self.ys[tile.row : tile.row + tile.height + 1],
        )

    def people_in(self, tile: Grid) -> np.ndarray:
        """For each cell, row by row: the people that the frame has in it."""
        xs, ys = self.lines(tile)
        areas = np.outer(np.diff(ys), np.diff(xs))
        columns, rows = (_middles(lines).astype(int) for lines in (xs, ys))
        top, left = int(rows[0]), int(columns[0])
        counts = self.frame.read(top, left, int(rows[-1]) - top + 1, int(columns[-1]) - left + 1)
        return (areas * np.fmax(counts[0], 0)[rows - top][:, columns - left]).ravel()

    def map_cells(self, tile: Grid) -> np.ndarray:
        """The column and the row of the map under each cell's centre, shaped (2, cells)."""
        xs, ys = map(_middles, self.lines(tile))
        mesh_x, mesh_y = (
            _mesh(lines, first, len(centres))
            for lines, first, centres in ((self.xs, tile.column, xs), (self.ys, tile.row, ys))
        )
        nodes = np.column_stack([axis.ravel() for axis in np.meshgrid(mesh_x, mesh_y)])
        pixels = self.raster.pixels(self.frame.place(nodes), self.frame.crs)
        pixels = pixels.T.reshape(2, len(mesh_y), len(mesh_x))
        pixels = _between(pixels.transpose(0, 2, 1), mesh_x, xs).transpose(0, 2, 1)
        return np.floor(_between(pixels, mesh_y, ys)).reshape(2, -1)


def from_polygons(
    layer: Features, field: str, zones: Features, raster: Raster, progress: Progress
) -> Census:
    raster = _facing(raster, zones, progress)
    blocks = _polygons(layer, raster, progress)
    people = layer.numbers(field)
    if lacking := int((~(people >= 0)).sum()):
        progress.warn(
            f"Population polygons left out, with no count or a negative one: {lacking:,}."
        )
    people = np.fmax(people, 0)
    areas = cancellable(progress, lambda: blocks.areas)
    if unplaced := people[areas <= 0].sum():
        progress.warn(f"People in no zone because their polygon has no area: {unplaced:,.0f}.")
    outlines = _polygons(zones, raster, progress)
    blocks = blocks.of_features((people > 0) & (areas > 0))
    if not len(blocks.vertices):
        raise AirshedError(f"“{layer.name}” has no people: no polygon has a “{field}” above 0.")
    whole, outline = in_background([blocks.to_shapely, outlines.to_shapely], progress)
    cut = cut_by(whole, outline, progress)

    used = cut.pieces.copy()
    used[cut.members.getnnz(axis=1) == 0] = None
    coverage, (xs, ys) = cancellable(progress, _coverage, used, raster)
    # Pieces carry their share of their block's people, whatever rounding does to their areas.
    with np.errstate(divide="ignore", invalid="ignore"):
        density = (people / areas)[cut.block] * shapely.area(cut.pieces) / coverage.areas
    members = sparse.diags(np.where(coverage.areas > 0, density, 0)) @ cut.members
    return Census(
        raster, raster, xs, ys, coverage, members, cut.block, outlines.has_shape, people.sum()
    )


def from_raster(people: Raster, zones: Features, raster: Raster, progress: Progress) -> Census:
    # A copy, since the frame must be told from the map even if one layer is both.
    people, raster = replace(_facing(people, zones, progress)), _facing(raster, zones, progress)
    outlines = _polygons(zones, people, progress)
    polygons = cancellable(progress, outlines.to_shapely)
    overlaps, joined = joined_overlaps(polygons, progress)
    pieces = np.concatenate([polygons, joined])
    coverage, whole = cancellable(progress, _coverage, pieces, people)
    xs, ys = (np.union1d(*pair) for pair in zip(whole, _finer_lines(people, whole, raster)))
    limits.CELLS.check(float(len(xs)) * len(ys), "Use fewer ZONES, or a coarser POPULATION.")
    together = np.append(~overlaps, np.ones(len(joined)))[:, None]
    members = sparse.hstack([sparse.eye(len(pieces), outlines.count), together], format="csr")
    total = _total(people, whole, progress)
    block = np.zeros(len(pieces), np.int64)
    return Census(raster, people, xs, ys, coverage, members, block, outlines.has_shape, total)


def _coverage(polygons: np.ndarray, frame: Raster) -> tuple[Coverage, list[np.ndarray]]:
    """In the frame's columns and rows, with the lines between those that the polygons reach."""
    shapes = Shapes.from_shapely(polygons, "polygon", frame.crs)
    pixels = frame.pixels(shapes.vertices, frame.crs)
    return Coverage(shapes, pixels), _whole_lines(pixels, frame)


def _facing(raster: Raster, zones: Features, progress: Progress) -> Raster:
    shapes = cancellable(progress, lambda: zones.shapes)
    return raster.facing(crs_tools.outline(shapes.bounds), shapes.crs)


def _polygons(layer: Features, raster: Raster, progress: Progress) -> Shapes:
    """In the raster's own coordinates."""
    shapes = cancellable(progress, lambda: layer.shapes)
    if shapes.kind != "polygon":
        raise AirshedError(f"“{layer.name}” holds {shapes.kind}s, and polygons are needed.")
    crs_tools.metric_crs(layer.crs, shapes.vertices, layer.name)  # refuses a wrong CRS
    if shapes.mended:
        progress.warn(f"Invalid polygons mended in “{layer.name}”: {shapes.mended:,}.")
    moved = cancellable(progress, shapes.to_crs, raster.crs)
    if not (crs_tools.is_in_degrees(raster.crs) and len(moved.vertices)):
        return moved
    turns = longitudes.turns_to(sum(moved.bounds[::2]) / 2, raster.grid.centre[0])
    return replace(moved, vertices=moved.vertices + [turns, 0])


def _whole_lines(pixels: np.ndarray, raster: Raster) -> list[np.ndarray]:
    """The edges of the raster's columns and rows around these points."""
    size = np.array([raster.width, raster.height])
    first = np.clip(np.floor(pixels.min(axis=0, initial=np.inf)), 0, size - 1)
    last = np.clip(np.ceil(pixels.max(axis=0, initial=-np.inf)), first + 1, size)
    return [np.arange(low, high + 1) for low, high in zip(first, last)]


def _finer_lines(people: Raster, whole: list[np.ndarray], raster: Raster) -> list[np.ndarray]:
    """The map's own lines where the two grids are parallel, and else even cuts that are as fine."""
    size = np.array([raster.width, raster.height])
    outline = people.pixels(raster.place(crs_tools.outline((0, 0, *size))), raster.crs)
    if np.isnan(outline).all():
        return whole
    low, high = np.reshape(crs_tools.bounds_of(outline), (2, 2))
    is_sheared = any(r.geotransform[2] or r.geotransform[4] for r in (people, raster))
    if crs_tools.same(people.crs, raster.crs) and not is_sheared:
        lines = [np.linspace(*axis) for axis in zip(low, high, size + 1)]
    else:
        corner, *ends = people.pixels(raster.place(size / 2 + np.eye(3, 2, -1)), raster.crs)
        sampling = np.clip(np.sqrt(_SAMPLES / size.prod(dtype=float)), 1, _FINEST_SAMPLING)
        cuts = np.ceil(sampling / np.nan_to_num(np.hypot(*(ends - corner)), nan=1))
        lines = [
            np.arange(max(np.floor(a), edges[0]) * n, min(np.ceil(b), edges[-1]) * n) / n
            for a, b, n, edges in zip(low, high, cuts, whole)
        ]
    return [
        at[(at > edges[0]) & (at < edges[-1]) & (np.abs(at - np.round(at)) > _SAME_LINE)]
        for at, edges in zip(lines, whole)
    ]


def _total(people: Raster, around_zones: list[np.ndarray], progress: Progress) -> float:
    grid = _index_grid(0, 0, people.height, people.width)
    xs, ys = around_zones
    if grid.size > max(_MOST_CELLS_TOTALLED, 4 * len(xs) * len(ys)):
        grid = _index_grid(int(ys[0]), int(xs[0]), len(ys) - 1, len(xs) - 1)
        progress.warn(
            f"“{people.name}” is far larger than the zones, so its total is that of the "
            "rectangle around them."
        )

    def count(tile: Grid, _inside: np.ndarray | None) -> np.ndarray:
        counts = people.read(tile.row, tile.column, *tile.shape)
        return np.array([np.fmax(counts, 0).sum(dtype=float), (counts < 0).sum()])

    total, negative = np.sum([sums for _, sums in map_tiles(Area(grid), count, progress)], axis=0)
    if negative:
        progress.warn(f"Population cells left out, with a negative count: {negative:,.0f}.")
    return float(total)


def _index_grid(row: int, column: int, height: int, width: int) -> Grid:
    return Grid("", 0, 0, 1, 1, width, height, column, row)


def _middles(lines: np.ndarray) -> np.ndarray:
    return (lines[:-1] + lines[1:]) / 2


def _mesh(lines: np.ndarray, first: int, count: int) -> np.ndarray:
    """Every n-th line around some cells, counted from the lattice's start in every tiling."""
    chosen = np.arange(first - first % _MESH_STEP, first + count + _MESH_STEP, _MESH_STEP)
    return lines[np.minimum(chosen, len(lines) - 1)]


def _between(values: np.ndarray, nodes: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Linear interpolation along the second of three axes."""
    before = np.searchsorted(nodes, at) - 1
    share = (at - nodes[before]) / np.diff(nodes)[before]
    return values[:, before] + np.diff(values, axis=1)[:, before] * share[:, None]
