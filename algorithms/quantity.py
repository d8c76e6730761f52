"""What a layer, model or map measures."""

from __future__ import annotations

import math
from dataclasses import dataclass

ROUNDING_NOISE = 1e-13


@dataclass(frozen=True)
class Quantity:
    """A pollutant (or any mapped variable) and its unit. Either may be unknown, and is then ''."""

    pollutant: str = ""
    unit: str = ""

    @property
    def name(self) -> str:
        return self.pollutant or "Concentration"

    @property
    def label(self) -> str:
        """For an axis or a legend: 'NO2 (µg/m³)'."""
        return self.with_unit(self.name)

    @property
    def suffix(self) -> str:
        """What follows a number: ' µg/m³'."""
        return f" {self.unit}".rstrip()

    def with_unit(self, heading: str) -> str:
        return f"{heading} ({self.unit})" if self.unit else heading

    def amount(self, value: float) -> str:
        return rounded(value) + self.suffix


def rounded(value: float, beside: float | None = None) -> str:
    """As many digits as mean something: 5.3, 0.85, 132. ``beside`` is a size that sets them."""
    if not math.isfinite(value):
        return "–"
    size = abs(value if beside is None else beside)
    if abs(value) >= 1000 or size >= 100 or size < ROUNDING_NOISE:
        decimals = 0
    else:
        decimals = 1 if size >= 2 else max(2, 1 - math.floor(math.log10(size)))
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")
