"""Real hours as the dock shows them: of a dated surface, or of a file with a band for each hour.

A row is an hour of the timeline. Rows before and after it are allowed, and have no values.
"""

from __future__ import annotations

import math
import re
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ..errors import AirshedError
from ..grid.gdal_errors import gdal_errors
from ..grid.geotiff import START_KEY, TITLE_KEY, colour_range
from ..grid.grid import Grid
from ..grid.raster import Raster
from ..measurements.record import DAY, HOUR, Record
from ..measurements.stamps import stated_offset
from ..models.dated.daily import CAPTURE
from ..models.dated.hours import DatedPlaces
from ..models.dated.timeline import Timeline, rows_of
from ..progress import Progress
from ..quantity import Quantity
from .dated_surface import DatedSurface
from .whole_day import shrunk

_KEPT_PLACES = 6_000_000  # the pixels of a 4K screen's map, about 400 MB
_SAMPLED_VALUES = 10_000_000  # places × hours, behind the map's average and colour scale
_CELLS_A_READ = 20_000_000  # few enough for cancel to answer
_EPISODE_PERCENTILE = 90


class PlaceSeries(NamedTuple):
    """One place through the whole record, by hour or by day."""

    values: np.ndarray
    interval: np.ndarray | None  # (2, times): the 90% interval
    extrapolated: bool


class Episode(NamedTuple):
    first: int  # positions in ``timeline.days``
    last: int
    highest: float  # daily mean of the map


@dataclass(frozen=True)
class Overview:
    """The map's average through time, and one colour scale for all of it."""

    average: np.ndarray
    colour_range: tuple[float, float]

    @classmethod
    def of(cls, values: np.ndarray) -> Overview:
        """From (places, times). The scale covers the worst time, unless that dwarfs the rest."""
        average = values.mean(axis=0)
        _, usual = colour_range(values[:: 1 + values.size // 2_000_000])
        _, worst = colour_range(values[:, np.nanargmax(average)])
        return cls(average, (0.0, min(max(worst, usual), 2 * usual)))


class LiveHours(ABC):
    raster: Raster
    quantity: Quantity
    timeline: Timeline
    absent: str  # why an hour has no values

    @abstractmethod
    def at_point(self, xy: np.ndarray, crs: str, by_day: bool) -> PlaceSeries: ...

    @abstractmethod
    def _mean(self, window: Grid, shape: tuple[int, int], rows: np.ndarray) -> np.ndarray:
        """Of measured ``rows``, on a window of the raster that is thinned to ``shape``."""

    @abstractmethod
    def _sample(self, places: int, progress: Progress) -> np.ndarray:
        """(places, hours), from all over the map."""

    def clock(self, row: int) -> np.datetime64:
        within = min(max(row, 0), len(self.timeline) - 1)
        return self.timeline.times[within] + (row - within) * HOUR

    def row_at(self, clock: np.datetime64) -> int:
        return math.floor(self.timeline.position(clock) + 1e-6)

    def day_of(self, row: int) -> int:
        """Its position in ``timeline.days``, which may be past either end."""
        return int((self.clock(row) - self.timeline.days.dates[0]) // DAY)

    def on_day(self, day: int, row: int) -> int:
        """The same time on the clock on another day, as far as the record goes."""
        moved = self.row_at(self.clock(row) + (day - self.day_of(row)) * DAY)
        return min(max(moved, 0), len(self.timeline) - 1)

    def row_within(self, start: np.datetime64, end: np.datetime64, row: int) -> int:
        """The hour that stands for a stretch of the clock, for one who was looking at ``row``."""
        clock = self.clock(row)
        if clock <= start < clock + HOUR or start <= clock < end:
            return row
        if end - start < DAY:
            return self.row_at(start)
        return self.row_at(start + (clock - start) % DAY)

    def measured_rows(self, row: int, by_day: bool) -> np.ndarray:
        """Of that hour, or of its day."""
        first, end = row, row + 1
        if by_day:
            day, edges = self.day_of(row), self.timeline.days.edges
            first, end = edges[day : day + 2] if 0 <= day < len(edges) - 1 else (0, 0)
        rows = np.arange(max(first, 0), min(end, len(self.timeline)))
        return rows[self.timeline.measured[rows]]

    def describe(self, row: int, by_day: bool) -> str:
        """Such as '2019-10-27 02:00 (UTC+01:00)' for an hour that the clock shows twice."""
        text, rows = str(self.clock(row)).replace("T", " "), self.measured_rows(row, by_day)
        if not len(rows):
            return f"{text[:10] if by_day else text}: {self.absent}"
        if by_day:
            is_whole = self.timeline.days.coverage[self.day_of(row)] >= 1
            return text[:10] + ("" if is_whole else f", only {len(rows)} h")
        if self.clock(row) in (self.clock(row - 1), self.clock(row + 1)):
            return f"{text} (UTC{self.timeline.as_record(rows).time_texts()[0][19:]})"
        return text

    def map_on(self, pixels: Grid, row: int, by_day: bool) -> np.ndarray:
        """Each pixel gets its cell's value. Pixels larger than cells are read from overviews."""
        grid, rows = self.raster.grid, self.measured_rows(row, by_day)
        down, across = (
            _Cells.under(grid.rows_at(pixels.y), grid.height),
            _Cells.under(grid.columns_at(pixels.x), grid.width),
        )
        result = np.full(pixels.shape, np.nan, np.float32)
        if len(rows) and down is not None and across is not None:
            window = grid.window(down.first, across.first, down.length, across.length)
            values = self._mean(window, (down.read, across.read), rows)
            if values.shape != (len(down.sources), len(across.sources)):
                values = values.take(down.sources, 0).take(across.sources, 1)
            result[down.pixels, across.pixels] = values
        return result

    def daily_means(self, hourly: np.ndarray) -> np.ndarray:
        """Along the last axis, of the hours that have a value."""
        known, starts = np.isfinite(hourly), self.timeline.days.edges[:-1]
        counts = np.add.reduceat(known, starts, -1, dtype=np.float32)
        sums = np.add.reduceat(np.where(known, hourly, 0), starts, -1)
        return sums / np.where(counts > 0, counts, np.nan)

    def overviews(self, progress: Progress) -> tuple[Overview, Overview]:
        """By hour, and by day."""
        places = min(max(_SAMPLED_VALUES // len(self.timeline), 200), 2000)
        hourly = self._sample(places, progress)
        if not len(hourly):
            raise AirshedError(f"No cell of “{self.raster.name}” has a value.")
        return Overview.of(hourly), Overview.of(self.daily_means(hourly))

    def episodes(self, daily: np.ndarray) -> list[Episode]:
        """Runs of days among the highest tenth, the one with the highest day first."""
        counted = self.timeline.days.coverage >= CAPTURE
        if not counted.any():
            return []
        is_high = counted & (daily > np.percentile(daily[counted], _EPISODE_PERCENTILE))
        runs = np.flatnonzero(np.diff(np.pad(is_high, 1))).reshape(-1, 2).tolist()
        found = [Episode(first, end - 1, float(daily[first:end].max())) for first, end in runs]
        return sorted(found, key=lambda episode: -episode.highest)

    def _read(self, window: Grid, shape: tuple[int, int], bands: list[int]) -> np.ndarray:
        area = window.column, window.row, window.width, window.height
        with gdal_errors(f"read “{self.raster.name}”"):
            values = gdal.Open(self.raster.path).ReadAsArray(
                *area, buf_xsize=shape[1], buf_ysize=shape[0], band_list=bands
            )
        return values.reshape(len(bands), -1)


class ModelledHours(LiveHours):
    absent = "not measured"

    def __init__(self, dated: DatedSurface) -> None:
        self.dated, self.timeline = dated, dated.timeline
        self.raster, self.quantity = dated.surface.raster, dated.surface.quantity
        self._measured = dated.record.values  # unpacked now, so that no click waits for it
        self._views: dict[tuple[Grid, tuple[int, int]], tuple[np.ndarray, DatedPlaces]] = {}
        self._lock = threading.Lock()  # maps are drawn on several threads

    def at_point(self, xy: np.ndarray, crs: str, by_day: bool) -> PlaceSeries:
        place, hours = self.dated.at_points(xy, crs), self.dated.hours
        means = hours.daily(place) if by_day else hours.hourly(place)
        interval = np.vstack([means.lower, means.upper])
        return PlaceSeries(means.mean[0], interval, bool(place.extrapolated[0] > 0))

    def measured_at(self, station: int, by_day: bool) -> np.ndarray:
        """A day needs three quarters of its hours."""
        values = self._measured[:, station]
        if not by_day:
            return values
        share = self.daily_means(np.isfinite(values).astype(np.float32))
        return np.where(share >= CAPTURE, self.daily_means(values), np.nan)

    def _mean(self, window: Grid, shape: tuple[int, int], rows: np.ndarray) -> np.ndarray:
        (cells, places), hours = self._places_on(window, shape), self.dated.hours
        result = np.full(shape[0] * shape[1], np.nan, np.float32)
        if len(rows) == 1:
            result[cells] = hours.frame(places, rows[0])
        else:
            result[cells] = hours.mean_of(places, rows).mean
        return result.reshape(shape)

    def _places_on(self, window: Grid, shape: tuple[int, int]) -> tuple[np.ndarray, DatedPlaces]:
        """Kept for the latest views, so that another hour reads nothing from the file."""
        with self._lock:
            view = self._views.pop((window, shape), None)
            if view is None:
                bands = self._read(window, shape, [band.number for band in self.raster.bands])
                cells = np.flatnonzero(np.isfinite(bands[0]))
                left, _, _, top = window.bounds
                cell_y, cell_x = np.divide(window.shape, shape) * [window.cell_y, window.cell_x]
                xy = Grid(window.crs, left, top, cell_x, cell_y, shape[1], shape[0]).centres()
                view = cells, self.dated.places(bands[:, cells].T, xy[cells], window.crs)
            self._views[window, shape] = view
            while len(self._views) > 16 or (
                sum(len(cells) for cells, _ in self._views.values()) > _KEPT_PLACES
            ):
                del self._views[next(iter(self._views))]
            return view

    def _sample(self, places: int, progress: Progress) -> np.ndarray:
        small = shrunk(self.raster, 256)
        bands = small.values.reshape(len(small.values), -1).T
        cells = _spread_over(bands[:, 0], places)
        sample = self.dated.places(bands[cells], small.grid.centres()[cells], small.grid.crs)
        values = np.empty((len(cells), len(self.timeline)), np.float32)
        for part in self.dated.hours.by_hour(sample):
            progress.check()
            values[part.places] = part.means.mean
        return values


class MappedHours(LiveHours):
    """What ``hourlymaps`` writes, and ``timeslices`` for real hours."""

    absent = "no map"

    def __init__(self, raster: Raster) -> None:
        self.raster = raster
        with gdal_errors(f"read “{raster.name}”"):
            dataset = gdal.Open(raster.path)
            title = dataset.GetMetadataItem(TITLE_KEY) or Path(raster.path).stem
            starts = [
                dataset.GetRasterBand(band.number).GetMetadataItem(START_KEY) or "NaT"
                for band in raster.bands
            ]
        self.quantity = Quantity(re.split(r" \(|,| from ", title)[0], raster.bands[0].unit)
        try:
            times = np.array(starts, "datetime64[m]")
        except ValueError:
            times = np.array(["NaT"], "datetime64[m]")
        offsets = np.array([stated_offset(band.description) for band in raster.bands], float)
        record = Record(np.empty(0, object), times, offsets, np.empty((len(times), 0)))
        if np.isnat(times).any() or (np.diff(record.instants) < HOUR).any():
            raise AirshedError(f"The bands of “{raster.name}” are not hours in order.")
        self.timeline = Timeline.of(record, np.ones(len(times), bool))
        self._rows = rows_of(record)
        self._numbers = dict(zip(self._rows.tolist(), (band.number for band in raster.bands)))

    def at_point(self, xy: np.ndarray, crs: str, by_day: bool) -> PlaceSeries:
        values = np.full(len(self.timeline), np.nan, np.float32)
        values[self._rows] = self.raster.at_points(xy, crs)[0]
        return PlaceSeries(self.daily_means(values) if by_day else values, None, False)

    def _mean(self, window: Grid, shape: tuple[int, int], rows: np.ndarray) -> np.ndarray:
        bands = self._read(window, shape, [self._numbers[row] for row in rows.tolist()])
        return bands.mean(axis=0).reshape(shape)

    def _sample(self, places: int, progress: Progress) -> np.ndarray:
        grid, numbers = self.raster.grid, list(self._numbers.values())
        shape = min(grid.height, 64), min(grid.width, 64)
        # Many bands a read, since each opening of the file takes time for every band in it.
        step = max(1, _CELLS_A_READ // grid.size)
        starts = progress.each(range(0, len(numbers), step))
        bands = np.vstack([self._read(grid, shape, numbers[n : n + step]) for n in starts])
        cells = _spread_over(bands[0], places)
        values = np.full((len(cells), len(self.timeline)), np.nan, np.float32)
        values[:, self._rows] = bands.T[cells]
        return values


class _Cells(NamedTuple):
    """Along one axis: the raster's cells under a line of pixels."""

    first: int
    length: int
    read: int  # so many values are read of them
    pixels: slice  # those on the raster
    sources: np.ndarray  # for each of those, which value it gets

    @classmethod
    def under(cls, positions: np.ndarray, size: int) -> _Cells | None:
        cells = np.floor(positions + 0.5)
        inside = np.flatnonzero((cells >= 0) & (cells < size))
        if not len(inside):
            return None
        cells = cells[inside].astype(int)
        first, count = int(cells[0]), int(cells[-1] - cells[0] + 1)
        sources = cells - first if count <= len(cells) else np.arange(len(cells))
        return cls(first, count, min(count, len(cells)), slice(inside[0], inside[-1] + 1), sources)


def _spread_over(values: np.ndarray, count: int) -> np.ndarray:
    cells = np.flatnonzero(np.isfinite(values))
    return cells[np.linspace(0, len(cells) - 1, min(count, len(cells))).astype(int)]
