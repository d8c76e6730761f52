"""What the columns of all exposure tables are made with."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd


def flag_texts(flags: Mapping[str, np.ndarray]) -> pd.Categorical:
    """For each row the names of its flags, with semicolons between; missing where it has none."""
    bits = sum(rows.astype(np.int64) << bit for bit, rows in enumerate(flags.values()))
    codes, found = pd.factorize(np.append(0, bits))
    texts = [
        "; ".join(flag for bit, flag in enumerate(flags) if code >> bit & 1) for code in found[1:]
    ]
    return pd.Categorical.from_codes(codes[1:] - 1, pd.Index(texts, dtype=object))


def rounded(values: np.ndarray, digits: int = 12) -> np.ndarray:
    """Without the noise of floating point, which would show as 36.99999999999999 people."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(values))))
        return np.where(np.isfinite(scale), np.round(values * scale) / scale, values)


def ratio(amounts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """NaN where the total is zero."""
    return amounts / np.where(totals > 0, totals, np.nan)
