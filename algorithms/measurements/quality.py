"""Values that no working monitor gives, each judged by itself."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..missing import MISSING_CODE, is_code, is_lone_code, is_result_fill
from ..progress import Progress
from ..quantity import Quantity
from .importer.units import split_unit
from .variables import WEATHER, variable_named, words
from .weather import physical_range

IMPOSSIBLE = "an impossible value"

_CONCENTRATION_UNITS = ("µg/m³", "mg/m³", "ng/m³", "ppb", "pphm", "ppm")
_NO_LEVEL = {"change", "difference", "diff", "delta", "anomaly", "residual", "log", "ln", "log10"}
_SAMPLE = 200_000
# Instruments do read a little below zero in clean air, and dropping that would bias means upwards.
_LOWEST = -20.0
_LOWEST_IN_THOUSANDS = -0.5  # of ppm and mg/m³, where some agencies write −1 for no value
# Far above any hour ever measured in ambient air, in µg/m³ or ppb alike.
_HIGHEST = {"NO2": 5000, "O3": 2000, "NO": 10_000, "NOx": 20_000, "SO2": 20_000}
_HIGHEST |= {"PM1": 10_000, "PM2.5": 10_000, "PM10": 50_000}
_TIMES_THE_HIGH_READINGS = 200  # for a pollutant that has no such limit


def is_concentration(values: np.ndarray, quantity: Quantity) -> bool:
    """By the variable's name, else its unit, else by whether it keeps above zero."""
    variable, unit = variable_named(quantity.pollutant), split_unit(quantity.unit)[0]
    if variable in (*WEATHER, "Dew point") or is_signed_name(quantity.label):
        return False
    if unit and unit not in _CONCENTRATION_UNITS:
        return False
    if variable:
        return True
    sample = _sample(values)
    sample = sample[~(is_result_fill(sample) | is_lone_code(sample))]
    if len(np.unique(sample[sample < 0])) <= 2 and is_code(sample[sample < 0]).all():
        return True
    negative = sample[sample < -0.05 * np.percentile(np.abs(sample), 90)]
    # In a long series, one or two repeated negative numbers are codes, and not a range.
    fewest_distinct = 3 if len(sample) > 200 else 1
    return len(negative) <= 0.01 * len(sample) or len(np.unique(negative)) < fewest_distinct


def is_signed_name(name: str) -> bool:
    return bool(_NO_LEVEL & set(words(name).split()))


def bad_values(values: np.ndarray, quantity: Quantity) -> dict[str, np.ndarray]:
    """For each reason, which of these readings or means it rules out. None has two reasons."""
    concentration = is_concentration(values, quantity)
    coded = is_code(values)
    if concentration:
        coded |= is_lone_code(values)
    else:
        coded &= (values > 0) | is_result_fill(values)
    weather = physical_range(quantity, _sample(values))
    if weather:
        impossible = (values < weather.lowest) | (values > weather.highest)
        coded = impossible & is_code(values)  # 99999 Pa is a pressure
    elif concentration:
        lowest, highest = _possible_range(_sample(values), quantity)
        impossible = (values < lowest) | (values > highest)
    else:
        impossible = np.zeros(values.shape, dtype=bool)
    return {MISSING_CODE: coded, IMPOSSIBLE: impossible & ~coded}


def note_below_limit(below_limit: ArrayLike, progress: Progress) -> None:
    """``below_limit`` marks such readings, or counts them."""
    if count := int(np.asarray(below_limit).sum()):
        progress.warn(
            f"{count:,} readings below the detection limit, written with “<”, were "
            "taken as half the limit."
        )


def _possible_range(sample: np.ndarray, quantity: Quantity) -> tuple[float, float]:
    variable, unit = variable_named(quantity.pollutant), split_unit(quantity.unit)[0]
    sample = sample[~is_code(sample)]
    high = float(np.percentile(sample, 99, method="lower")) if len(sample) else np.inf
    if variable not in _HIGHEST or unit == "ng/m³":
        return min(_LOWEST, -0.2 * high), max(_TIMES_THE_HIGH_READINGS * high, 5000)
    in_thousands = unit in ("ppm", "mg/m³") or (not unit and 0 < sample.max(initial=0) < 1)
    return _LOWEST_IN_THOUSANDS if in_thousands else _LOWEST, _HIGHEST[variable]


def _sample(values: np.ndarray) -> np.ndarray:
    """Enough of the known values to judge their kind, whatever order they come in."""
    values = values.ravel()
    if len(values) > _SAMPLE:
        values = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]
    return values[np.isfinite(values)]
