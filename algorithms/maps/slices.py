"""Maps of a surface at chosen times, and those of the usual day."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import AirshedError
from ..grid.area import Area
from ..grid.geotiff import END_KEY, START_KEY, OutputBand, OutputFile, write_rasters
from ..grid.grid import Grid
from ..grid.raster import Raster
from ..measurements.span import Span
from ..measurements.stamps import time_of_day
from ..progress import Progress
from .surface import Surface
from .whole_day import sampled_curves

MINUTES_A_DAY = 1440
# QGIS's Temporal Controller needs dates, so every time of day is put on this one.
REFERENCE_DAY = np.datetime64("2000-01-01T00:00")
_BANDS_AT_ONCE = 96  # files that are open together


def clock(minute: int) -> str:
    return f"{minute // 60:02d}:{minute % 60:02d}"


def slice_minutes(step: int = 15, times: str = "") -> list[int]:
    """The listed ``times`` in their order, or else every ``step`` minutes from midnight."""
    words = [word for word in re.split(r"[,;\n]|\s+(?=\d)", times) if word.strip()]
    limits.SLICES.check(len(words), "Give fewer TIMES.")
    if words:
        return list(dict.fromkeys(time_of_day(word, "TIMES") % MINUTES_A_DAY for word in words))
    if not 1 <= step <= MINUTES_A_DAY:
        raise AirshedError(f"STEP must be from 1 to {MINUTES_A_DAY} minutes, and is {step}.")
    return list(range(0, MINUTES_A_DAY, step))


class SliceTime(NamedTuple):
    date: str  # empty for the usual day
    clock: str
    band_name: str
    file_name: str
    start: np.datetime64  # the Temporal Controller shows it from here until ``end``
    end: np.datetime64

    @property
    def label(self) -> str:
        return f"{self.date} {self.clock}".strip()


class Slices(ABC):
    """A surface's maps at some times, on one colour scale."""

    surface: Surface
    raster: Raster  # the bands that the maps are made from
    times: list[SliceTime]
    when: str  # for a title
    span = Span()  # of a usual day. Real hours have their dates in ``when``
    colour_range: tuple[float, float]
    depth = 1  # the arrays of a tile's size that ``on`` holds

    @abstractmethod
    def on(self, grid: Grid, bands: np.ndarray) -> Callable[[Sequence[int]], np.ndarray]:
        """From ``raster``'s values on a grid, what turns positions in ``times`` into maps."""

    @abstractmethod
    def average(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising times, which include each slice's start, and the map's mean at each."""


class DaySlices(Slices):
    """Instants of the usual day."""

    def __init__(self, surface: Surface, minutes: Sequence[int]) -> None:
        self.surface, self.raster, self.colour_range = surface, surface.scores, surface.colour_range
        self._hours, ordered = np.divide(minutes, 60), sorted(minutes)
        ends = dict(zip(ordered, [*ordered[1:], MINUTES_A_DAY]))
        self.times = [
            SliceTime("", clock(m), clock(m), clock(m).replace(":", ""), *_stamps([m, ends[m]]))
            for m in minutes
        ]
        self.when, self.span = f"at {len(minutes)} times of day", surface.stations.span

    def on(self, grid: Grid, bands: np.ndarray) -> Callable[[Sequence[int]], np.ndarray]:
        def maps(positions: Sequence[int]) -> np.ndarray:
            found = self.surface.curves.weights(self._hours[list(positions)])
            offset, weights = (array.astype(np.float32) for array in found)
            result = np.empty((len(positions), *grid.shape), np.float32)
            # Band by band, so that the work stays in the processor's cache and off BLAS's threads.
            for values, level, weight in zip(result, offset, weights):
                np.einsum("s,src->rc", weight, bands, out=values)
                values += level
                np.maximum(values, 0, out=values)
            return result

        return maps

    def average(self) -> tuple[np.ndarray, np.ndarray]:
        return _stamps(range(MINUTES_A_DAY)), sampled_curves(self.surface).mean(axis=0)


def write_slices(
    slices: Slices,
    progress: Progress,
    path: str | Path | None = None,
    folder: str | Path | None = None,
) -> None:
    """One raster with a band for each time, a folder with a file for each, or both."""
    quantity, every = slices.surface.quantity, range(len(slices.times))

    def output(target: str | Path, times: Sequence[SliceTime], first: int = 0) -> OutputFile:
        bands = [
            OutputBand(t.band_name, quantity.unit, {START_KEY: str(t.start), END_KEY: str(t.end)})
            for t in times
        ]
        when = slices.when if len(times) > 1 else f"at {times[0].label}"
        title = slices.span.titled(f"{quantity.label} {when}")
        return OutputFile(target, bands, title, first=first, colour_range=slices.colour_range)

    passes = [(every, [output(path, slices.times)])] if path else []
    for start in every[::_BANDS_AT_ONCE] if folder else ():
        times = slices.times[start : start + _BANDS_AT_ONCE]
        names = [Path(folder or "") / f"{time.file_name}.tif" for time in times]
        files = [output(names[n], [time], n) for n, time in enumerate(times)]
        passes.append((every[start : start + _BANDS_AT_ONCE], files))

    for done, (positions, files) in enumerate(passes):

        def job(tile: Grid, positions: Sequence[int] = positions) -> np.ndarray:
            return slices.on(tile, slices.raster.on(tile))(positions)

        part = progress.part(done / len(passes), (done + 1) / len(passes))
        write_rasters(files, Area(slices.raster.grid), job, part, depth=slices.depth)


def _stamps(minutes: Sequence[int]) -> np.ndarray:
    return REFERENCE_DAY + np.array(minutes, "timedelta64[m]")
