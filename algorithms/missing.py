"""Numbers that stand for “no value”.

What is a code depends on what is counted. In a raster, a weight or a predictor column, 999 is an
elevation and −120 a difference. In a series of measurements neither is likely to be a reading.
"""

from __future__ import annotations

import numpy as np

MISSING_CODE = "a missing-value code, such as −99 or −999"
FILLS = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -10000, -32767, -32768, -99999)
_FILLS_OF_WIDE_TYPES = (-999999, -2147483647, -2147483648, 2147483647, 4294967295)
_HUGE = 1e20  # from here on lie the fills of floating-point files, such as ±3.4e38 and 9.97e36
_NEGATIVE_NINES = (-99, -99.9, -99.99)
_POSITIVE_CODES = (9999, 9999.9, 9999.99, 32767, 65535, 99999, 99999.9, 999999)

NINES = (999, 999.9, 999.99)
_MINUS_NINES = (-9, -9.9, -9.99)
# The rest are tuned on real networks.
_APART = 2.5
_MOST_CODES = 5
_FEWEST_DISTINCT = 20
NEAR_NINES = 400  # a reading from here up shows that the air can reach 999
_FEWEST_REPEATS = 5  # of any other number, before it can be an agency's own code


def is_fill(values: np.ndarray) -> np.ndarray:
    """For a raster, a weight or a predictor column: fills that are missing, declared or not.

    Pass a band's own numbers, before any scale and offset. The highest number of a 16-bit band
    is a fill too, and elsewhere is real.
    """
    values = np.asarray(values)
    found = np.asarray((values <= max(FILLS)) | (values >= 2**31 - 1))
    if found.any():
        rare = values[found].astype(float)
        found[found] = _is_among(rare, FILLS + _FILLS_OF_WIDE_TYPES) | (np.abs(rare) >= _HUGE)
    if values.dtype in (np.int16, np.uint16):
        found |= values == np.iinfo(values.dtype).max
    return found


def is_result_fill(values: np.ndarray) -> np.ndarray:
    """For a map or a column of results, which may be signed: the fills, and −99 as well."""
    return is_fill(values) | _is_among(values, _NEGATIVE_NINES)


def is_code(values: np.ndarray) -> np.ndarray:
    """For measurements of air or weather: −99 and below, 9999 and its like."""
    found = np.asarray((values <= max(_NEGATIVE_NINES)) | (values >= min(_POSITIVE_CODES)))
    rare = values[found]
    found[found] = (rare < 0) | _is_among(rare, _POSITIVE_CODES) | is_fill(rare)
    return found


def is_lone_code(concentrations: np.ndarray) -> np.ndarray:
    """999, −9 and other repeated numbers, unless readings of about their size show them real.

    So 999 stays in a dust storm, and −1 in the noise of clean air.
    """
    codes = []
    spread = concentrations.ravel()[:: max(1, concentrations.size // 1000)]
    # Among a few distinct values, as in coarse or flat data, a repeat says nothing.
    fewest = _FEWEST_REPEATS if len(np.unique(spread)) >= _FEWEST_DISTINCT else np.inf
    high = concentrations[concentrations >= NEAR_NINES / _APART]
    high, repeats = np.unique(high[~is_code(high)], return_counts=True)
    is_suspect = (high >= NEAR_NINES) & ((repeats >= fewest) | _is_among(high, NINES))
    readings = high[~is_suspect]
    # Codes are few, and stand above ordinary readings.
    if is_suspect.sum() <= _MOST_CODES and (concentrations < NEAR_NINES).any():
        for value in high[is_suspect]:
            if not ((readings >= value / _APART) & (readings <= value * _APART)).any():
                codes.append(value)
    low, repeats = np.unique(concentrations[concentrations <= 0.5], return_counts=True)
    is_suspect = (((low == -1) | (low <= -5)) & (repeats >= fewest)) | _is_among(low, _MINUS_NINES)
    up_to = np.append(0, np.cumsum(repeats))
    near = (
        up_to[np.searchsorted(low, 0.5 * low + 1, "right")] - up_to[np.searchsorted(low, 2 * low)]
    )
    codes += low[is_suspect & (repeats >= 0.6 * near)].tolist()
    return np.isin(concentrations, codes)


def _is_among(values: np.ndarray, codes: tuple[float, ...]) -> np.ndarray:
    """A code may have passed through single precision."""
    return np.isin(values, [*codes, *np.array(codes, dtype=np.float32).tolist()])
