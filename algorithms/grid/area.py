"""The study area: a metric grid and an optional mask, chosen from what the user gave."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..errors import AirshedError
from ..progress import listed
from . import crs as crs_tools
from .crs import Bounds
from .grid import Grid
from .inside import inside_on_grid
from .raster import Raster
from .shapes import Shapes

DEFAULT_CELLS = 4_000_000
_MARGIN_SHARE = 0.1
_SMALLEST_MARGIN = 100.0


@dataclass(frozen=True)
class Area:
    grid: Grid
    mask: Shapes | None = None  # polygons, in the grid's CRS

    def inside(self, tile: Grid) -> np.ndarray | None:
        """Which of a tile's cells have their centre in the mask; None if they all do."""
        if self.mask is None:
            return None
        inside = inside_on_grid(self.mask.segments, tile) > 0
        return None if inside.all() else inside


@dataclass(frozen=True)
class AreaRequest:
    """The grid parameters as the user gave them. Each may be missing."""

    cell_size: float | None = None
    extent: Bounds | None = None
    extent_crs: str = ""  # '' means that of the input
    mask: Shapes | None = None
    crs: str = ""
    layers_crs: tuple[str, ...] = ()  # of the predictors' layers, the ready rasters first

    def __post_init__(self) -> None:
        if self.cell_size is not None and not 0 < self.cell_size < math.inf:
            raise AirshedError(f"CELL_SIZE must be above 0 metres, and is {self.cell_size:g}.")
        if self.mask is not None and self.mask.kind != "polygon":
            raise AirshedError(f"MASK holds {self.mask.kind}s, and polygons are needed.")

    def working_crs(self, crs: str, xy: np.ndarray, layer_name: str) -> str:
        """The metric CRS to work in, for an input with these points.

        Unless one was chosen, it is the first that is metric there of the study area's, the
        input's, the extent's and the layers', or else the UTM zone.
        """
        if self.extent is not None or self.mask is not None:
            crs_tools.metric_crs(crs, xy, layer_name)  # refuses points that do not fit their CRS
            xy = crs_tools.outline(self._given_bounds(crs, crs))
        last_resort, middle = crs_tools.metric_crs(crs, xy, layer_name), crs_tools.middle(xy, crs)

        def is_metric(other: str, tolerance: float = crs_tools.SCALE_TOLERANCE) -> bool:
            if not crs_tools.reference(other).IsProjected():
                return False
            centre = crs_tools.transform(middle[None], crs, other)[0]
            return crs_tools.is_metric(other, centre, tolerance)

        of_mask = "" if self.mask is None else self.mask.crs
        offered = (of_mask, crs, self.extent_crs if self.extent else "", *self.layers_crs)
        default = next((each for each in offered if each and is_metric(each)), last_resort)
        if not self.crs:
            return default
        if not is_metric(self.crs, crs_tools.CHOSEN_TOLERANCE):
            raise AirshedError(
                f"CRS is {crs_tools.reference(self.crs).GetName()}, whose units are not metres on "
                f"the ground here. Leave it empty to use {crs_tools.reference(default).GetName()}."
            )
        return self.crs

    def around(
        self,
        xy: np.ndarray,
        crs: str,
        input_crs: str = "",
        rasters: Sequence[Raster] = (),
        margin: float | None = None,
    ) -> Area:
        """The area for an input whose points are ``xy``, already in the working ``crs``.

        ``rasters`` are the ready predictors, whose overlap and finest cell are the defaults.
        """
        finest = min(rasters, key=lambda raster: raster.ground_cell.prod(), default=None)
        if self.extent is not None or self.mask is not None:
            bounds = self._given_bounds(crs, input_crs or crs)
        elif rasters:
            bounds = _overlap(rasters, crs)
        else:
            bounds = crs_tools.bounds_of(xy)
            span = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
            default_margin = max(_MARGIN_SHARE * span, _SMALLEST_MARGIN)
            bounds = crs_tools.grown(bounds, default_margin if margin is None else margin)

        if self.cell_size is not None:
            cell = self.cell_size
        elif finest is not None:
            cell = float(finest.ground_cell.min())
        else:
            cell = _round_size((bounds[2] - bounds[0]) * (bounds[3] - bounds[1]))
        grid = Grid.covering(bounds, cell, crs)
        if self.extent is None:
            # With one MASK and CELL_SIZE every tool gets one grid, whatever cells its rasters have.
            anchors = [r for r in rasters if math.isclose(r.ground_cell.min(), cell)]
            anchors += [finest] if finest is not None and self.mask is None else []
            grids = [raster.grid for raster in anchors if crs_tools.same(raster.crs, crs)]
            corner = (grids[0].origin_x, grids[0].origin_y) if grids else (0.0, 0.0)
            snapped = Grid(crs, *corner, cell, cell, 1, 1).window_over(bounds)
            grid = Grid.covering(snapped.bounds, cell, crs)
        return self._masked(grid)

    def over(self, rasters: Sequence[Raster]) -> Area:
        """For raster-only tools: the finest input's own grid, unless a cell or CRS was given."""
        finest = min(rasters, key=lambda raster: raster.ground_cell.prod())
        if self.cell_size is not None or self.crs:
            cell = self.cell_size or 0
            lead = next((r for r in rasters if math.isclose(r.ground_cell.min(), cell)), finest)
            crs = self.working_crs(lead.crs, crs_tools.outline(lead.grid.bounds), lead.name)
            return self.around(np.empty((0, 2)), crs, finest.crs, rasters)
        if self.extent is not None or self.mask is not None:
            bounds = self._given_bounds(finest.crs, finest.crs)
            finest = finest.facing(crs_tools.outline(bounds), finest.crs)
        else:
            bounds = _overlap(rasters, finest.crs)
        window = finest.grid.window_over(bounds)
        limits.CELLS.check(window.size, "Use a larger CELL_SIZE or a smaller EXTENT.")
        left, _, _, top = window.bounds
        return self._masked(replace(window, origin_x=left, origin_y=top, row=0, column=0))

    def _given_bounds(self, crs: str, input_crs: str) -> Bounds:
        if self.extent is None and self.mask is not None:
            return self.mask.to_crs(crs).bounds
        left, bottom, right, top = self.extent or (0, 0, 0, 0)
        if not (left < right and bottom < top):
            raise AirshedError("EXTENT has no area.")
        extent = (left, bottom, right, top)
        return crs_tools.transform_bounds(extent, self.extent_crs or input_crs, crs)

    def _masked(self, grid: Grid) -> Area:
        return Area(grid, None if self.mask is None else self.mask.to_crs(grid.crs))


def _overlap(rasters: Sequence[Raster], crs: str) -> Bounds:
    boxes = np.array([crs_tools.transform_bounds(r.grid.bounds, r.crs, crs) for r in rasters])
    (left, bottom), (right, top) = boxes[:, :2].max(axis=0), boxes[:, 2:].min(axis=0)
    if left >= right or bottom >= top:
        raise AirshedError(f"These rasters do not overlap: {listed(r.name for r in rasters)}.")
    return float(left), float(bottom), float(right), float(top)


def _round_size(area: float) -> float:
    ideal = math.sqrt(area / DEFAULT_CELLS)
    decade = 10.0 ** math.floor(math.log10(ideal))
    sizes = [decade * step for step in (1, 2, 2.5, 5, 10)]
    return min(sizes, key=lambda size: abs(math.log(size / ideal)))
