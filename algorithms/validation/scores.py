"""How close predictions come to what was measured."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    rmse: float
    mae: float
    bias: float  # predicted minus observed
    r2: float  # 1 − MSE / variance of the observations
    skill: float  # 1 − MSE / MSE of the baseline
    count: int

    def to_state(self) -> dict[str, float]:
        return asdict(self)


def score(
    observed: np.ndarray, predicted: np.ndarray, baseline: np.ndarray | None = None
) -> Scores:
    """Pooled over all measured values."""
    measured = np.isfinite(observed)
    errors = (predicted - observed)[measured].astype(float, copy=False)
    mse = float(np.mean(errors**2))
    baseline_mse = np.nan if baseline is None else np.mean((baseline - observed)[measured] ** 2)
    return Scores(
        rmse=mse**0.5,
        mae=float(np.abs(errors).mean()),
        bias=float(errors.mean()),
        r2=_gain(mse, float(observed[measured].var())),
        skill=_gain(mse, float(baseline_mse)),
        count=len(errors),
    )


def diurnal_scores(
    observed: np.ndarray, predicted: np.ndarray, baseline: np.ndarray | None = None
) -> dict[str, Scores]:
    """The FLUR paper's three views of curves shaped (stations, 24)."""
    gaps = ~np.isfinite(observed)
    arrays = [observed, predicted] + ([] if baseline is None else [baseline])

    def averaged(axis: int) -> Scores:
        return score(*(np.ma.array(a, mask=gaps).mean(axis=axis).filled(np.nan) for a in arrays))

    return {"spatial": averaged(1), "temporal": averaged(0), "spatiotemporal": score(*arrays)}


def _gain(mse: float, reference: float) -> float:
    return 1 - mse / reference if reference > 1e-20 else np.nan
