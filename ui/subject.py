"""All that the dock needs of the chosen layer. It is read in the background."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingUtils

from ..algorithms.errors import AirshedError
from ..algorithms.grid.geotiff import colour_range
from ..algorithms.grid.raster import Raster
from ..algorithms.maps.dated_surface import DatedSurface, is_dated
from ..algorithms.maps.live import LiveFiles
from ..algorithms.maps.live_hours import LiveHours, MappedHours, ModelledHours, Overview
from ..algorithms.maps.slices import clock
from ..algorithms.maps.surface import Surface, surface_metadata
from ..algorithms.maps.whole_day import sampled_curves, shrunk
from ..algorithms.progress import Progress
from . import views
from .plotted import Plotted, RealDates, UsualDay
from .views import View


@dataclass
class Subject:
    """A diurnal surface has ``files``, a file of real hours has ``hours``, a dated one has both."""

    raster: Raster
    files: LiveFiles | None = None
    hours: LiveHours | None = None
    overviews: tuple[Overview, ...] = ()  # by hour and by day
    curves: np.ndarray = field(default_factory=lambda: np.empty(0))  # from all over the map
    unlike: float = 0.0  # the share of the map

    @classmethod
    def open(cls, path: str, name: str) -> Subject:
        """Only what is quick. ``read`` does the rest."""
        raster = Raster.open(path, name)
        is_surface = surface_metadata(raster)
        return cls(raster, LiveFiles.beside(Surface.open(path, name)) if is_surface else None)

    def read(self, progress: Progress) -> None:
        if self.files is not None:
            surface = self.files.surface
            self.curves = sampled_curves(surface)
            flags = surface.raster.with_bands([len(surface.curves.components)])
            self.unlike = float(shrunk(flags, 256).cells.mean())
            progress.check()
            self.files = _up_to_date(self.files)
            self.hours = ModelledHours(DatedSurface.of(surface)) if is_dated(self.raster) else None
        else:
            self.hours = MappedHours(self.raster)
        self.overviews = self.hours.overviews(progress) if self.hours else ()

    @property
    def views(self) -> list[View]:
        return [
            view
            for view in views.VIEWS
            if (self.files or not view.file) and (self.hours or not view.is_dated)
        ]

    def title(self, view: View, position: int) -> str:
        quantity = (self.hours or self._surface).quantity
        hours = self.hours if view.is_dated else None
        time = hours.describe(position, view.by_day) if hours else clock(position)
        unlike = "under 1%" if 0 < self.unlike < 0.01 else f"{self.unlike:.0%}"
        label, name = quantity.label, quantity.name
        return view.heading.format(name=name, label=label, time=time, unlike=unlike)

    def scale(self, view: View) -> tuple[float, float, str]:
        """Low, high and unit."""
        unit = (self.hours or self._surface).quantity.unit
        if view is views.PEAK:
            return 0, 24, "h"
        if view is views.DIFFERENCE:
            departures = self.curves - self.curves.mean(axis=1, keepdims=True)
            _, widest = colour_range(np.abs(departures)[:, ::15])
            return -widest, widest, unit
        scaled = self.overviews[view.by_day] if view.is_dated else self._surface
        return *scaled.colour_range, unit

    def plotted(self, view: View) -> Plotted:
        if view.is_dated and self.hours is not None:
            return RealDates(self.hours, self.overviews[view.by_day].average, view.by_day)
        return UsualDay(self._surface, self.curves.mean(axis=0))

    @property
    def _surface(self) -> Surface:
        if self.files is None:
            raise AirshedError(f"“{self.raster.name}” has no usual day.")
        return self.files.surface


def _up_to_date(files: LiveFiles) -> LiveFiles:
    """Beside the surface, or among the temporary files if its folder is read-only."""
    if Path(files.surface.raster.path).is_file():
        try:
            files.bring_up_to_date()
            return files
        except AirshedError:
            pass
    files = LiveFiles(files.surface, Path(QgsProcessingUtils.generateTempFilename("live")))
    files.bring_up_to_date()
    return files
