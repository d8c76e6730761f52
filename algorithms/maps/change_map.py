"""A scenario's map: the change in the mean, negative where the air is cleaner, with its doubt.

The doubt comes from a few coefficients, which all cells share. So the bands after the first are
their terms, and the metadata holds draws of the coefficients:

    a draw of the change at x = Σ termₖ(x) × draws[draw, k]

The first band is the mean of those draws, and any sum over cells has draws of its own.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import AirshedError
from ..formats import Format
from ..grid.area import Area
from ..grid.geotiff import OutputBand, OutputFile, Preview, write_rasters
from ..grid.grid import Grid
from ..grid.raster import Raster
from ..grid.tiles import TileJob
from ..measurements.span import Span
from ..models.gaussian_process import Z90
from ..progress import Progress
from ..provenance import Provenance
from ..quantity import Quantity

FORMAT = Format("change map")
CHANGE_KEY = "AIRSHED_CHANGE"


@dataclass(frozen=True)
class ChangeMap:
    raster: Raster  # the change, then its terms
    quantity: Quantity
    draws: np.ndarray  # (draws, terms); a plain difference has no terms
    description: str = ""  # such as "30% less traffic in the centre"

    @classmethod
    def of(cls, raster: Raster) -> ChangeMap:
        """From ``write_change_map``, or any one-band map of after less before."""
        if len(raster.bands) == 1:
            (band,) = raster.bands
            quantity = Quantity(band.description, band.unit)
            return cls(replace(raster, holds_results=True), quantity, np.empty((1, 0)))
        text = raster.metadata(CHANGE_KEY)
        if not text:
            raise AirshedError(
                f"“{raster.name}” has {len(raster.bands)} bands, and is not a scenario's map. "
                "Give the output of the scenario tool, or a one-band map of after less before."
            )
        with FORMAT.reading(text, raster.name) as content:
            draws = np.array(content["draws"], dtype=float)
            if draws.shape[1] != len(raster.bands) - 1:
                raise ValueError("its bands do not match its draws")
            quantity = Quantity(content["pollutant"], content["unit"])
            return cls(raster, quantity, draws, str(content["description"]))

    @property
    def has_intervals(self) -> bool:
        return self.draws.shape[1] > 0


def write_change_map(
    path: str | Path,
    area: Area,
    terms: TileJob,
    draws: np.ndarray,
    quantity: Quantity,
    span: Span,
    description: str,
    made: Provenance,
    progress: Progress,
    uncertainty_path: str | Path | None = None,
    halo: int = 0,
    depth: int = 1,
    extra_bands: int = 0,
) -> Preview:
    """``terms`` gives (terms, rows, columns), and then ``extra_bands`` that end the preview.

    ``description`` must read well after “With”.
    """
    count, centre = draws.shape[1], draws.mean(axis=0)
    root = np.linalg.qr((draws - centre) / np.sqrt(len(draws)), mode="r")
    title = span.titled(f"Change in {quantity.label} with {description}")
    bands = [OutputBand(f"change in {quantity.name}", quantity.unit)]
    bands += [OutputBand(f"term {number}") for number in range(1, count + 1)]
    files = [OutputFile(path, bands, title, "diverging", is_change=True)]
    if uncertainty_path:
        width = OutputBand("half-width of the 90% interval", quantity.unit)
        name = f"{title}, {width.name}"
        files.append(OutputFile(uncertainty_path, [width], name, "predictor", len(bands)))

    def job(tile: Grid) -> np.ndarray:
        values, extra = np.split(terms(tile).reshape(count + extra_bands, -1), [count])
        found = [centre.astype(values.dtype) @ values, values]
        if uncertainty_path:
            found.append(Z90 * np.linalg.norm(root.astype(values.dtype) @ values, axis=0))
        return np.vstack([*found, extra]).reshape(-1, *tile.shape)

    content = {
        "made": {**made.to_state(), **span.to_state()},
        "pollutant": quantity.pollutant,
        "unit": quantity.unit,
        "description": description,
        "draws": draws.tolist(),
    }
    text = json.dumps(FORMAT.stamp(content))
    return write_rasters(
        files, area, job, progress, halo, depth, extra_bands, metadata=lambda _: {CHANGE_KEY: text}
    )
