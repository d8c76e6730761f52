"""The error of a sum over people, whose cells' errors go together as ``MapErrors`` says."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import sparse
from scipy.spatial import cKDTree
from scipy.special import eval_hermitenorm, factorial, ndtr, ndtri

from ...grid.raster import Raster
from ...models.gaussian_process import Z90
from ..map_errors import LOCAL_METRES, MapErrors
from .columns import ratio
from .zonal import Patches, ZonalSums

_PATCHES_A_LENGTH_SCALE = 2
_MOST_PATCHES = 256  # each way. A vast map gets a longer length scale, which widens its intervals
_FARTHEST = 3.5  # length scales, past which the regional correlation is nothing
_ALMOST_ONE = 1 - 1e-9
_POWERS, _HALVINGS = 12, 24
_ZONES_AT_ONCE = 1024


class SumError(NamedTuple):
    """Of each zone's sum."""

    deviation: np.ndarray
    if_alike: np.ndarray  # what that would be if all cells erred alike
    shared: float

    def mean_powers(self, power: np.ndarray) -> np.ndarray:
        """Of the correlation between two of a zone's people, as if the zone were compact."""
        mean = np.nan_to_num(ratio(self.deviation, self.if_alike)) ** 2
        near = np.clip((mean - self.shared) / max(1 - self.shared, 1e-9), 0, 1)
        return self.shared**power + (1 - self.shared**power) * near / (power - (power - 1) * near)


class SumErrors:
    """Give ``patches`` to ``zonal_sums``, with a ``ByPatch`` of each person's deviation."""

    def __init__(self, errors: MapErrors, raster: Raster) -> None:
        self.errors = errors
        size, cell = np.array([raster.width, raster.height]), raster.ground_cell
        longest = float((size * cell).max())
        side = max(errors.length_scale / _PATCHES_A_LENGTH_SCALE, longest / _MOST_PATCHES)
        columns, rows = np.maximum(np.round(side / cell), 1).astype(int).tolist()
        self.patches = Patches(columns, rows, raster.width // columns + 1)
        self._steps = cell * [columns, rows] / (side * _PATCHES_A_LENGTH_SCALE)

    def of(self, sums: ZonalSums, name: str) -> list[SumError]:
        """For each column of the quantity."""
        errors, census, found = self.errors, sums.census, []
        used = np.unique(sums.of_patches[name].patch)
        correlation = self._correlation(used)
        # The mean correlation within a compact area, which is exact for a small and a large one.
        area = (sums.members != 0).T @ census.coverage.areas * census.frame.ground_cell.prod()
        alike = errors.shared + errors.local / (1 + area / (2 * np.pi * LOCAL_METRES**2))
        for column in range(sums.of_patches[name].sums.shape[1]):
            sums.progress.check()
            amounts = sums.by_patch(name, column)[:, used]
            total, regional = (
                each @ np.ones(len(used))
                for each in (amounts, (amounts @ correlation).multiply(amounts))
            )
            deviation = np.sqrt(np.maximum(alike * total**2 + errors.regional * regional, 0))
            found.append(SumError(deviation, total, errors.shared))
        return found

    def _correlation(self, patches: np.ndarray) -> sparse.csr_matrix:
        row, column = np.divmod(patches, self.patches.across)
        tree = cKDTree(np.column_stack([column, row]) * self._steps)
        near = tree.sparse_distance_matrix(tree, _FARTHEST, output_type="ndarray")
        return sparse.csr_matrix((np.exp(-(near["v"] ** 2) / 2), (near["i"], near["j"])))


def normal_density(z: np.ndarray) -> np.ndarray:
    return np.exp(z * z * -0.5) * (2 * np.pi) ** -0.5


def share_interval(share: np.ndarray, error: SumError, people: np.ndarray) -> np.ndarray:
    """The 90% interval (2, zones) of a share of people above a threshold.

    ``error`` is that of the sum of ``normal_density``. The share is taken as Φ(a + b × a normal
    error), which stays between 0 and 1, with the mean and the variance that it would have if the
    people's concentrations were normal. That variance is a series in powers of the correlation.
    """
    centre = ndtri(np.clip(share, 1 - _ALMOST_ONE, _ALMOST_ONE))
    # It is 1 where everyone has the same chance, and small where most are far above or below.
    evenness = np.minimum(ratio(error.if_alike, people) / normal_density(centre), 1) ** 2
    power = np.arange(1, _POWERS + 1)[:, None]
    weights = eval_hermitenorm(power - 1, centre) ** 2 / factorial(power)
    variance = (weights * evenness**power * error.mean_powers(power)).sum(axis=0)
    common = np.zeros_like(share)
    for step in 0.5 ** np.arange(1, _HALVINGS + 1):
        common += step * ((common + step) * polyval(common + step, weights, False) <= variance)
    lower, upper = ndtr((centre + [[-Z90], [Z90]] * np.sqrt(common)) / np.sqrt(1 - common))
    return np.array([np.minimum(lower, share), np.maximum(upper, share)])


def draw_quantiles(
    sums: ZonalSums, draws_of: Callable[[slice], np.ndarray], level: float
) -> np.ndarray:
    """The lower and upper ends (2, zones), from (zones, draws) of a few zones at a time."""
    found, ends = [], [(1 - level) / 2, (1 + level) / 2]
    for start in range(0, sums.members.shape[1], _ZONES_AT_ONCE):
        sums.progress.check()
        found.append(np.quantile(draws_of(slice(start, start + _ZONES_AT_ONCE)), ends, axis=1))
    return np.hstack(found)
