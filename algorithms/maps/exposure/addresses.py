"""The mean concentration at places over windows of the day."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...predictors.stations import HOUR_FIELDS
from ...progress import Progress, listed
from .columns import flag_texts, rounded
from .concentrations import PLACES_AT_ONCE, Concentrations

HOW_TO_DATE = "For real dates, give MEASUREMENTS to Blend, and its dated surface as INPUT."
_ADVICE = {
    "usual day": f" The map knows no dates, so they get its usual day. {HOW_TO_DATE}",
    "no end": " An empty end is “still there” only at a person's last address, on a dated surface.",
    "no last date": " LAST_DATE_FIELD is empty, before the date, or differs between their rows.",
}
# Sound input has these flags on up to such a share of its rows, which calls for no warning.
_USUAL_SHARES = {"outside window": 1.0, "extrapolated": 0.2}


@dataclass(frozen=True)
class Addresses:
    """Points with the map's cells beneath them."""

    concentrations: Concentrations
    xy: np.ndarray  # in the map's CRS; NaN for no position
    cells: np.ndarray
    on_map: np.ndarray

    @classmethod
    def at(cls, concentrations: Concentrations, xy: np.ndarray, progress: Progress) -> Addresses:
        cells = concentrations.raster.at_points(xy, concentrations.raster.crs, progress)
        return cls(concentrations, xy, cells, ~np.isnan(cells.sum(axis=1)))

    def __len__(self) -> int:
        return len(self.xy)

    def take(self, rows: np.ndarray) -> Addresses:
        return Addresses(self.concentrations, self.xy[rows], self.cells[rows], self.on_map[rows])

    @property
    def is_placed(self) -> np.ndarray:
        return ~np.isnan(self.xy[:, 0] + self.xy[:, 1])

    @property
    def metres(self) -> np.ndarray:
        """Positions on the ground, from the map's corner."""
        raster = self.concentrations.raster
        return raster.pixels(self.xy, raster.crs) * raster.ground_cell

    @property
    def extrapolated(self) -> np.ndarray:
        """1 or 0, and NaN where that is not known."""
        return np.where(self.on_map, self.concentrations.extrapolated(self.cells), np.nan)

    @property
    def flags(self) -> dict[str, np.ndarray]:
        return {
            "no position": ~self.is_placed,
            "off map": ~self.on_map & self.is_placed,
            "extrapolated": self.extrapolated == 1,
        }

    def means(self, windows: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """The means over one window or a window each, and half their 90% intervals, or NaN."""
        means, half_widths = np.full((2, len(self)), np.nan)
        usable = self.on_map & np.isfinite(windows).all(axis=-1)
        for rows, cells in self._blocks(usable, progress):
            hours = windows if windows.ndim == 1 else windows[rows]
            means[rows] = self.concentrations.window_means(cells, hours)
            half_widths[rows] = self.concentrations.half_widths(cells, hours)
        return means, half_widths

    def hourly_means(self, progress: Progress) -> dict[str, np.ndarray]:
        means = np.full((len(HOUR_FIELDS), len(self)), np.nan)
        for rows, cells in self._blocks(self.on_map, progress):
            means[:, rows] = self.concentrations.hourly_means(cells).T
        return dict(zip(HOUR_FIELDS, rounded(means)))

    def _blocks(
        self, chosen: np.ndarray, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rows = np.flatnonzero(chosen)
        for start in progress.each(range(0, len(rows), PLACES_AT_ONCE)):
            block = rows[start : start + PLACES_AT_ONCE]
            yield block, self.cells[block].astype(float)


def exposure_table(
    places: Addresses,
    columns: Mapping[str, np.ndarray],
    flags: Mapping[str, np.ndarray],
    progress: Progress,
) -> pd.DataFrame:
    """A row for every place, with its own flags and these. The log counts each flag."""
    flags = {**places.flags, **flags}
    for flag, rows in flags.items():
        if count := int(rows.sum()):
            numbers = (np.flatnonzero(rows)[:5] + 1).tolist()
            which = listed(numbers) + (" and more" if count > len(numbers) else "")
            is_usual = count <= _USUAL_SHARES.get(flag, 0) * len(rows)
            (progress.info if is_usual else progress.warn)(
                f"Rows flagged “{flag}”: {count:,} of {len(rows):,} (row {which})."
                + _ADVICE.get(flag, "")
            )
    if not places.on_map.any():
        progress.warn("No point is on the map. Check the CRS of the points, and their x and y.")
    last = {"extrapolated": pd.array(places.extrapolated, "Int64"), "flag": flag_texts(flags)}
    return pd.DataFrame({**columns, **last}, copy=False)


def with_interval(
    name: str, means: np.ndarray, half_widths: np.ndarray, concentrations: Concentrations
) -> dict[str, np.ndarray]:
    columns = {name: means}
    if concentrations.has_intervals:
        columns.update(lower=np.maximum(means - half_widths, 0), upper=means + half_widths)
    return {name: rounded(values) for name, values in columns.items()}
