"""The diurnal surface: one GeoTIFF that gives the value at any place and time of day.

value(t) = max(0, a(t) + Σ zᵣ Bᵣ(t)). The scores zᵣ are bands, and the curves are in the metadata.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import AirshedError
from ..formats import Format
from ..grid.geotiff import OutputBand, Preview, colour_range
from ..grid.raster import Raster
from ..models.curves import fourier
from ..models.curves.diurnal import DiurnalCurves
from ..models.migrations import surface_from_1
from ..predictors.stations import Stations
from ..progress import Progress
from ..provenance import Provenance
from ..quantity import Quantity
from .map_errors import MapErrors

FORMAT = Format("diurnal surface", (surface_from_1,))
SURFACE_KEY = "AIRSHED_SURFACE"
ROLE_KEY = "ROLE"
_RANGE_CELLS = 20_000
_ROOT_DAY = np.sqrt(fourier.DAY)


def surface_metadata(raster: Raster) -> str:
    """Empty for a raster that is no diurnal surface, such as one band that was cut from one."""
    return raster.metadata(SURFACE_KEY) if len(raster.bands) > 1 else ""


@dataclass(frozen=True)
class SurfaceValues:
    """At some points; NaN off the map."""

    scores: np.ndarray
    extrapolated: np.ndarray
    spreads: np.ndarray


@dataclass(frozen=True)
class Surface:
    """Its bands are the scores, then ``extrapolated``, then any spreads."""

    raster: Raster
    curves: DiurnalCurves
    stations: Stations  # with their measured hours, in the raster's CRS
    colour_range: tuple[float, float]  # one scale for the whole day
    made: Provenance
    model_crs: str

    @classmethod
    def open(cls, path: str | Path, name: str = "") -> Surface:
        raster = Raster.open(path, name)
        text = surface_metadata(raster)
        if not text:
            cause = "but a one-band map" if len(raster.bands) == 1 else "or is damaged"
            raise AirshedError(
                f"“{raster.name}” is not a diurnal surface, {cause}. Make one with a "
                "time-of-day model, such as Blend or FLUR."
            )
        with FORMAT.reading(text, raster.name) as content:
            curves = DiurnalCurves.from_state(content["curves"])
            if len(raster.bands) != len(curves.components) + 1 + len(curves.spreads):
                raise ValueError("its bands do not match its curves")
            stations = Stations.from_state(content["stations"], content["crs"]).to_crs(raster.crs)
            low, high = content["colour_range"]
            made = Provenance.from_state(content["made"])
            return cls(raster, curves, stations, (float(low), float(high)), made, content["crs"])

    @property
    def method(self) -> str:
        return self.made.method

    @property
    def quantity(self) -> Quantity:
        return self.stations.quantity

    @property
    def errors(self) -> MapErrors:
        return MapErrors.of(self.stations.to_crs(self.model_crs).xy)

    @property
    def scores(self) -> Raster:
        return self.raster.with_bands(range(len(self.curves.components)))

    def at_points(
        self, xy: np.ndarray, crs: str, progress: Progress | None = None
    ) -> SurfaceValues:
        return self.of_bands(self.raster.at_points(xy, crs, progress).astype(float))

    def of_bands(self, bands: np.ndarray) -> SurfaceValues:
        """From the file's bands, shaped (places, bands)."""
        count = len(self.curves.components)
        return SurfaceValues(bands[:, :count], bands[:, count], bands[:, count + 1 :])


@dataclass(frozen=True)
class SurfaceLayout:
    """A model's curves, rewritten so that the first score is the day's mean.

    The values are the same, and the file's first band is a map that any GIS can show.
    """

    curves: DiurnalCurves
    matrix: np.ndarray  # (stored scores, the model's scores)
    level: float  # added to the first stored score

    @classmethod
    def of(cls, curves: DiurnalCurves) -> SurfaceLayout:
        means = curves.components[:, 0] / _ROOT_DAY
        others = np.arange(len(means))
        leading = np.eye(fourier.SIZE)[0] * _ROOT_DAY
        if len(means):
            pivot = int(np.abs(means).argmax())
            # A component with next to no mean would magnify rounding; a flat one is added instead.
            if abs(curves.components[pivot, 0]) > 0.1 * np.linalg.norm(curves.components[pivot]):
                leading, others = curves.components[pivot] / means[pivot], np.delete(others, pivot)
        level = float(curves.mean[0] / _ROOT_DAY)
        components = np.vstack(
            [leading, curves.components[others] - np.outer(means[others], leading)]
        )
        stored = replace(curves, mean=curves.mean - level * leading, components=components)
        return cls(stored, np.vstack([means, np.eye(len(means))[others]]), level)

    def stored_scores(self, scores: np.ndarray) -> np.ndarray:
        """From a model's (places, scores) to the bands' (scores, places)."""
        stored = self.matrix @ scores.T
        stored[0] += self.level
        return stored

    def bands(self, quantity: Quantity) -> list[OutputBand]:
        def band(name: str, role: str, unit: str = "") -> OutputBand:
            return OutputBand(name, unit, {ROLE_KEY: role})

        return [
            band("mean of the day", "score", quantity.unit),
            *(band(f"score {n}", "score") for n in range(2, len(self.curves.components) + 1)),
            band("extrapolated", "extrapolated"),
            *(band(f"spread {n}", "spread") for n in range(1, len(self.curves.spreads) + 1)),
        ]

    def sampled_curves(self, preview: Preview) -> np.ndarray:
        """Unfloored curves of a sample of the map's cells, every half hour."""
        scores = preview.cells[:, : len(self.curves.components)]
        offset, weights = self.curves.weights(np.arange(0, fourier.DAY, 0.5))
        return offset + scores[:: max(1, len(scores) // _RANGE_CELLS)] @ weights.T

    def metadata(self, preview: Preview, stations: Stations, made: Provenance) -> dict[str, str]:
        content = {
            "made": made.to_state(),
            "curves": self.curves.to_state(),
            "colour_range": colour_range(np.maximum(self.sampled_curves(preview), 0)),
            "crs": stations.crs,
            "stations": stations.to_state(),
        }
        return {SURFACE_KEY: json.dumps(FORMAT.stamp(content))}
