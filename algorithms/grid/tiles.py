"""The tile engine, which runs every raster job: threads, mask, progress and bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..progress import Progress
from .area import Area
from .background import POLL_SECONDS, THREADS
from .blas import one_blas_thread
from .grid import Grid

Result = TypeVar("Result")
TileJob = Callable[[Grid], np.ndarray]  # pure; gives (rows, columns) or (bands, rows, columns)

_TILE_CELLS = 2**20
_TILE_VALUES = 2**23  # over all the arrays that a job holds at once
_WORKING_BYTES = 900_000_000  # over all threads
_BYTES_A_CELL = 48  # of a tile with its halo, in an FFT
_WIDEST_TILE = 4096


@dataclass(frozen=True)
class Tiling:
    """How work is cut up. It never changes a result."""

    threads: int = THREADS
    tile: tuple[int, int] | None = None  # rows and columns; None suits the shape to the job


TILING: ContextVar[Tiling] = ContextVar("tiling", default=Tiling())  # noqa: B039


def block_size(depth: int) -> int:
    """The side of a GeoTIFF block. Tiles are whole blocks, so that each is compressed once."""
    return 256 if depth <= 256 else 64


def tile_shape(grid: Grid, halo: int, depth: int) -> tuple[int, int]:
    block = block_size(depth)
    values = _TILE_VALUES * (4 if halo else 1)
    blocks = max(1, min(_TILE_CELLS, values // depth) // block**2)
    if halo:
        # A job that looks around each cell wastes least on large, square tiles.
        side = block * max(1, int(blocks**0.5)) * (2 if halo > 256 and depth <= 8 else 1)
        return side, side
    # Wide tiles read files that are stored in strips with little waste.
    across = min(blocks, _WIDEST_TILE // block, -(-grid.width // block))
    return block * (blocks // across), block * across


def map_tiles(
    area: Area,
    job: Callable[[Grid, np.ndarray | None], Result],
    progress: Progress,
    halo: int = 0,
    depth: int = 1,
) -> Generator[tuple[Grid, Result], None, None]:
    """Run ``job(tile, inside)`` on threads, and yield each tile with its result, in order.

    ``inside`` marks the tile's cells in the mask, and is None if they all are. Tiles wholly
    outside are skipped. ``halo`` is how many cells the job looks around a cell, and ``depth``
    how many tile-sized arrays it holds: they set the tiles' shape.
    """
    tiling = TILING.get()
    tiles = area.grid.windows(*(tiling.tile or tile_shape(area.grid, halo, depth)))
    with_halo = (tiles[0].height + 2 * halo) * (tiles[0].width + 2 * halo)
    threads = max(
        1, min(tiling.threads, _WORKING_BYTES // (with_halo * max(_BYTES_A_CELL, 8 * depth)))
    )
    if area.mask is not None:
        area.mask.segments.boxes  # noqa: B018 - computed once, before the threads need it

    def work(tile: Grid) -> list[Result]:
        progress.check()
        inside = area.inside(tile)
        return [job(tile, inside)] if inside is None or inside.any() else []

    pending: deque[Future[list[Result]]] = deque()
    with one_blas_thread(), ThreadPoolExecutor(threads) as executor:
        try:
            for done, tile in enumerate(tiles):
                for ahead in tiles[done + len(pending) : done + threads + 2]:
                    pending.append(executor.submit(work, ahead))
                while not wait([pending[0]], POLL_SECONDS).done:
                    progress.check()
                for result in pending.popleft().result():
                    yield tile, result
                progress.update((done + 1) / len(tiles))
        finally:
            for future in pending:
                future.cancel()


def masked(job: TileJob, tile: Grid, inside: np.ndarray | None) -> np.ndarray:
    """A job's float32 (bands, rows, columns), with NaN outside the mask."""
    if inside is None:
        return np.asarray(job(tile), np.float32).reshape(-1, *tile.shape)
    rows, columns = (np.flatnonzero(inside.any(axis=axis)).tolist() for axis in (1, 0))
    part = tile.window(rows[0], columns[0], rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1)
    values = job(part).reshape(-1, *part.shape)
    result = np.full((len(values), *tile.shape), np.nan, np.float32)
    where = tile.slices(part)
    np.copyto(result[(slice(None), *where)], values, where=inside[where], casting="same_kind")
    return result
