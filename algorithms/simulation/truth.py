"""The city's terrain and its true NO2, at any place and time of day.

The field is deliberately not the form of any model: plumes decay exponentially and turn with a
daily breeze, cold air pools in the valley at night, NO2 saturates as NOx rises, and one source
appears in no layer.
"""

from __future__ import annotations

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage
from shapely import LineString

from ..grid.grid import Grid
from .layout import CENTRE, CRS, HALF_SIZE, TownPlan
from .shapes import Waves, along

CELL = 25.0
GRID = Grid.covering((*(CENTRE - HALF_SIZE), *(CENTRE + HALF_SIZE)), CELL, CRS)
_MARGIN = 80  # cells of padding, so that plumes do not wrap round the map


def _cells_from_centre() -> np.ndarray:
    return GRID.centres().reshape(*GRID.shape, 2) - CENTRE


def _cell_positions(xy: np.ndarray) -> list[np.ndarray]:
    return [GRID.rows_at(xy[:, 1]), GRID.columns_at(xy[:, 0])]


def sample(raster: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Bilinear values at points. Beyond the edge, the edge's value holds."""
    return ndimage.map_coordinates(raster, _cell_positions(xy), order=1, mode="nearest")


def _binned(xy: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    edges = [np.arange(size + 1) - 0.5 for size in GRID.shape]
    return np.histogramdd(_cell_positions(xy), edges, weights=weights)[0]


def make_terrain(layout: TownPlan, rng: np.random.Generator) -> np.ndarray:
    """Elevation in metres: a flood plain that rises to rolling hills."""
    xy = _cells_from_centre()
    # The river runs from west to east, so it has one position in each column.
    river = layout.river - CENTRE
    valley = ndimage.gaussian_filter1d(np.interp(xy[0, :, 0], *river.T), 12)
    upland = 1 - np.exp(-(((xy[..., 1] - valley) / 2600) ** 2))
    hills = 95 + 30 * Waves(rng, 6500)(xy) + 11 * Waves(rng, 2400)(xy)
    hills += 3 * Waves(rng, 800)(xy)
    return (40 - 0.001 * xy[..., 0] + upland * np.hypot(hills, 25)).astype(np.float32)


def _spread(source: np.ndarray, length_scale: float) -> np.ndarray:
    """Convolution with exp(-distance / length_scale), scaled to keep the total."""
    padded = [fft.next_fast_len(size + _MARGIN, real=True) for size in GRID.shape]
    waves = np.hypot(fft.fftfreq(padded[0], CELL)[:, None], fft.rfftfreq(padded[1], CELL))
    transfer = ((1 + (2 * np.pi * length_scale * waves) ** 2) ** -1.5).astype(np.float32)
    spread = fft.irfft2(fft.rfft2(source.astype(np.float32), padded) * transfer, padded)
    return np.maximum(spread[: GRID.height, : GRID.width], 0)


def _bump(hours: np.ndarray, peak: float, width: float) -> np.ndarray:
    """A daily pulse of height 1, with a standard deviation of about ``width`` hours."""
    return np.exp((np.cos((hours - peak) * np.pi / 12) - 1) * (12 / np.pi / width) ** 2)


class TrueField:
    """The annual mean NO2 in µg/m³ by time of day, which the stations measure with noise."""

    def __init__(self, layout: TownPlan, terrain: np.ndarray, rng: np.random.Generator) -> None:
        homes = _binned(layout.block_centres(), np.array([b.population for b in layout.blocks]))
        xy = _cells_from_centre()
        self._layout, self._works = layout, layout.works
        self._canyons = 1 + _spread(homes, 120) / 16
        self._layers = [
            *self._road_layers(1.0),
            _spread(homes, 520),
            np.exp(-(terrain - terrain.min()) / 45),
            np.exp(0.16 * Waves(rng, 3200)(xy)),
        ]

    def with_traffic(self, factor: Callable[[np.ndarray], np.ndarray]) -> TrueField:
        """The field if today's traffic were multiplied by ``factor``, a function of places."""
        changed = copy.copy(self)
        roads = self._road_layers(factor(GRID.centres()).reshape(GRID.shape))
        changed._layers = [*roads, *self._layers[len(roads) :]]
        return changed

    def _road_layers(self, factor: np.ndarray | float) -> list[np.ndarray]:
        commuters, through = (factor * self._traffic(self._layout, m) for m in (False, True))
        return [
            self._canyons * _spread(commuters, 55) / 420 + _spread(commuters, 380) / 75,
            _spread(through, 75) / 190 + _spread(through, 420) / 120,
        ]

    @staticmethod
    def _traffic(layout: TownPlan, motorway: bool) -> np.ndarray:
        """Vehicles a day times cell widths driven, in each cell."""
        roads = [road for road in layout.roads if (road.kind == "motorway") == motorway]
        points = [along(road.path, CELL / 4) for road in roads]
        loads = [
            r.traffic * LineString(r.path).length / CELL / len(p) for r, p in zip(roads, points)
        ]
        return _binned(np.vstack(points), np.repeat(loads, [len(p) for p in points]))

    def at(self, xy: ArrayLike, hours: ArrayLike) -> np.ndarray:
        """Values at instants, shaped (places, times). ``xy`` is (places, 2) in the city's CRS."""
        places = np.asarray(xy, dtype=float).reshape(-1, 2)
        t = np.asarray(hours, dtype=np.float32).reshape(-1)
        streets, motorways, homes, valley, unmapped = (
            sample(layer, places).astype(np.float32)[:, None] for layer in self._layers
        )
        rush = 0.1 + 0.95 * _bump(t, 8.2, 1.25) + 0.6 * _bump(t, 13, 3) + 0.85 * _bump(t, 18.6, 1.9)
        freight = (
            0.2 + 0.7 * _bump(t, 7, 1.4) + 0.65 * _bump(t, 12.5, 3.6) + 0.5 * _bump(t, 17, 1.5)
        )
        heating = 0.5 + 0.7 * _bump(t, 7, 1.5) + 2.6 * _bump(t, 21, 2)
        trapped = 1 - 0.5 * _bump(t, 14.3, 2.8) + 0.7 * valley * _bump(t, 2, 4)
        emitted = rush * streets + freight * motorways + heating * homes + self._plume(places, t)
        nox = (7 + emitted) * trapped * unmapped
        # Ozone runs short beside busy roads, so less of the NOx there is NO2.
        return (nox * (0.2 + 0.8 / (1 + nox / 110))).astype(float)

    def _plume(self, places: np.ndarray, t: np.ndarray) -> np.ndarray:
        """From the industrial estate, under a breeze that turns once round in a day."""
        east, north = (places - self._works).astype(np.float32).T[:, :, None]
        towards = (t - 13) * np.float32(np.pi / 12) + np.float32(2.6)
        distance = np.hypot(east, north) + 250
        downwind = (east * np.cos(towards) + north * np.sin(towards)) / distance
        shift = 0.5 + _bump(t, 12, 4)
        return shift * 24 * np.exp(1.3 * downwind - distance / 750)

    def hourly_means(self, xy: ArrayLike) -> np.ndarray:
        """The mean over each hour of the day, shaped (places, 24)."""
        nodes, weights = np.polynomial.legendre.leggauss(3)
        hours = np.arange(24)[:, None] + (nodes + 1) / 2
        return self.at(xy, hours).reshape(-1, 24, len(nodes)) @ (weights / 2)
