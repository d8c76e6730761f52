"""Keeps impossible weather readings out of maps, even those that the agency flagged valid."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ..progress import Progress
from ..quantity import Quantity
from . import variables
from .faults import row_medians
from .record import Record

FEWEST_SITES = 3
DEVIATIONS = 6  # robust standard deviations from the network's median
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Range:
    """What a variable can be, in one of its usual units."""

    lowest: float
    highest: float
    tolerance: float  # sites may always differ from the median by this much
    unit: str = "$^"  # a pattern for the words of a name or unit that call for this range
    drift: float = np.inf  # how far a site may stray from its usual difference from the median


_RANGES = {
    variables.TEMPERATURE: (
        Range(-90, 60, 10, r"\b(c|degc|celsius)\b"),
        Range(-130, 140, 18, r"\b(f|degf|fahrenheit)\b"),
        Range(183, 333, 10, r"\b(k|kelvin)\b"),
    ),
    variables.HUMIDITY: (Range(0, 100, 40),),
    variables.WIND_SPEED: (Range(0, 75, 10), Range(0, 270, 36, r"\b(km ?h|kph|mph|knots?|kts?)\b")),
    variables.WIND_DIRECTION: (Range(0, 360, np.inf),),
    variables.PRESSURE: (  # hPa or mmHg, Pa, kPa, inHg
        Range(400, 1100, 60, drift=10),
        Range(40_000, 110_000, 6000, drift=1000),
        Range(40, 110, 6, drift=1),
        Range(12, 33, 1.8, drift=0.3),
    ),
    variables.SOLAR: (Range(-20, 1600, 700),),
    variables.PRECIPITATION: (Range(0, 400, np.inf),),
}


def physical_range(quantity: Quantity, values: np.ndarray) -> Range | None:
    """The range for the unit that is named, else the first that holds most of the readings."""
    ranges = _RANGES.get(variables.variable_named(quantity.pollutant))
    if ranges is None:
        return None
    name = variables.words(quantity.label)
    inside = [((values >= each.lowest) & (values <= each.highest)).sum() for each in ranges]
    named = [each for each in ranges if re.search(each.unit, name)]
    plausible = [each for each, count in zip(ranges, inside) if count >= 0.8 * max(inside)]
    return (named or plausible)[0]


def screen_weather(
    record: Record, progress: Progress | None = None, fewest_sites: int = FEWEST_SITES
) -> Record:
    """The record with NaN for each bad reading, and for each hour with too few sites.

    The variable is known by ``record.quantity.pollutant``, which may be a field's name. A reading
    is bad if it is outside physical limits, or further from the network's median at that hour
    than both six robust standard deviations and the variable's tolerance. Pressure differs
    between sites by their altitude alone, so it must also keep to its site's usual difference.
    """
    progress = progress or Progress()
    values = record.values.copy()
    limits = physical_range(record.quantity, values) or Range(
        -np.inf, np.inf, 3 * _overall_spread(values)
    )
    impossible = (values < limits.lowest) | (values > limits.highest)
    values[impossible] = np.nan

    judged = np.isfinite(values).sum(axis=1) >= FEWEST_SITES
    difference = values[judged] - row_medians(values[judged])[:, None]
    away = np.abs(difference)
    deviation = _MAD_TO_DEVIATION * row_medians(away)[:, None]
    allowed = np.maximum(DEVIATIONS * deviation, limits.tolerance)
    outlying = np.zeros_like(impossible)
    usual = row_medians(difference.T) if judged.any() else 0
    outlying[judged] = (away > allowed) | (np.abs(difference - usual) > limits.drift)
    values[outlying] = np.nan

    sparse = np.isfinite(values).sum(axis=1) < fewest_sites
    values[sparse] = np.nan
    findings = (
        (impossible.sum(), f"readings outside {limits.lowest:g} to {limits.highest:g}"),
        (outlying.sum(), "readings far from the network's median at their hour"),
        (sparse.sum(), f"hours with fewer than {fewest_sites} sites"),
    )
    found = "; ".join(f"{count:,} {what}" for count, what in findings if count)
    if found:
        progress.warn(f"Left out of {record.quantity.pollutant or 'the weather'}: {found}.")
    return replace(record, values=values)


def _overall_spread(values: np.ndarray) -> float:
    """From the 5th to the 95th percentile; unbounded for a variable that is nearly constant."""
    known = values[np.isfinite(values)]
    spread = float(np.ptp(np.percentile(known, [5, 95]))) if len(known) else 0.0
    return spread or np.inf
