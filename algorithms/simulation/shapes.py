"""Smooth random fields, and paths as arrays of coordinates."""

from __future__ import annotations

import numpy as np
import shapely


class Waves:
    """A smooth random function of place with variance 1, and features of about one wavelength."""

    def __init__(self, rng: np.random.Generator, wavelength: float, count: int = 8) -> None:
        direction = (np.arange(count) + rng.random(count)) * np.pi / count
        number = 2 * np.pi / (wavelength * rng.uniform(0.7, 1.5, count))
        self._vectors = number * np.array([np.cos(direction), np.sin(direction)])
        self._phases = rng.uniform(0, 2 * np.pi, count)

    def __call__(self, xy: np.ndarray) -> np.ndarray:
        waves = np.sin((xy @ self._vectors + self._phases).astype(np.float32))
        return waves.sum(axis=-1, dtype=float) * np.sqrt(2 / len(self._phases))


def polar(radius: np.ndarray | float, angle: np.ndarray | float) -> np.ndarray:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)


def paths(geometry: shapely.Geometry, dimensions: int) -> list[np.ndarray]:
    """The vertices of each of its lines, or with 2 ``dimensions`` of each polygon's outline."""
    parts = shapely.get_parts(geometry)
    parts = parts[(shapely.get_dimensions(parts) == dimensions) & ~shapely.is_empty(parts)]
    return [shapely.get_coordinates(p.exterior if dimensions == 2 else p) for p in parts]


def along(path: np.ndarray, step: float) -> np.ndarray:
    """Evenly spaced points from end to end of a path, at most ``step`` apart."""
    travelled = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    stops = np.linspace(0, travelled[-1], int(travelled[-1] / step) + 2)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in path.T])
