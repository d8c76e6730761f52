"""The map that people are exposed to: a diurnal surface, or one band that holds all day."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import AirshedError
from ...formats import Format
from ...grid.raster import Raster
from ...measurements.span import Span
from ...models.curves import fourier
from ...provenance import MADE_KEY
from ...quantity import Quantity
from ..live import MINUTES
from ..surface import Surface, surface_metadata

PLACES_AT_ONCE = 4096  # few enough for their curves to stay in the processor's cache


@dataclass(frozen=True)
class Concentrations:
    """Its methods take cells of the raster, shaped (places, bands)."""

    raster: Raster
    quantity: Quantity
    surface: Surface | None = None

    @classmethod
    def of(cls, raster: Raster) -> Concentrations:
        # The dock's layer, which is the one on show, lies in a folder named after its surface.
        path = Path(raster.path)
        if path.name == MINUTES and path.parent.suffix == ".live":
            raster = Raster.open(path.parent.with_suffix(""))
        if surface_metadata(raster):
            surface = Surface.open(raster.path, raster.name)
            return cls(raster, surface.quantity, surface)
        if len(raster.bands) > 1:
            raise AirshedError(
                f"“{raster.name}” has {len(raster.bands)} bands, and is not a diurnal surface. "
                "Give the surface that a time-of-day model wrote, or a map with one band."
            )
        (band,) = raster.bands
        return cls(replace(raster, holds_results=True), Quantity(band.description, band.unit))

    @property
    def span(self) -> Span:
        if self.surface is not None:
            return self.surface.stations.span
        with Format("map").damage(self.raster.name):
            made = json.loads(self.raster.metadata(MADE_KEY) or "{}")
            return Span.from_state(made) if "period" in made else Span()

    @property
    def is_diurnal(self) -> bool:
        return self.surface is not None

    @property
    def has_intervals(self) -> bool:
        return self.surface is not None and len(self.surface.curves.spreads) > 0

    def extrapolated(self, cells: np.ndarray) -> np.ndarray:
        """1 or 0. A plain map does not say, which gives NaN."""
        if self.surface is None:
            return np.full(len(cells), np.nan)
        return np.ceil(self.surface.of_bands(cells).extrapolated)

    def window_means(self, cells: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """A surface's curves stop at zero. A plain map's values, such as differences, do not."""
        if self.surface is None:
            return cells[:, 0]
        return self.surface.curves.window_means(self.surface.of_bands(cells).scores, windows)

    def hourly_means(self, cells: np.ndarray) -> np.ndarray:
        if self.surface is None:
            return cells.repeat(24, axis=1)
        return self.surface.curves.hourly_means(self.surface.of_bands(cells).scores)

    def half_widths(self, cells: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Half the 90% interval of the mean over one window, or over a window for each place."""
        if self.surface is None:
            return np.full(len(cells), np.nan)
        basis = fourier.basis(windows.mean(axis=-1), np.diff(windows)[..., 0])
        shapes = (basis @ self.surface.curves.spreads.T).astype(cells.dtype)
        return np.sqrt(np.square(self.surface.of_bands(cells).spreads * shapes).sum(axis=1))
