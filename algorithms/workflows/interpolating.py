"""Maps from the stations' places alone: kriging, cokriging, IDW and splines."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..choices import one_of
from ..errors import AirshedError
from ..grid.area import AreaRequest
from ..inputs.layers import LayerLike, RasterLike, open_raster
from ..inputs.source import Source
from ..inputs.study_area import ANYWHERE, StudyArea
from ..measurements.variables import TEMPERATURE, variable_named
from ..models.interpolation.cokriging import Cokriging
from ..models.interpolation.idw import MOST_POWER, Idw
from ..models.interpolation.interpolator import Interpolator
from ..models.interpolation.kriging import Kriging
from ..models.interpolation.scores import INTERPOLATORS, ScoreInterpolation
from ..models.interpolation.spline import Spline
from ..models.interpolation.variogram import Variogram
from ..models.method import Method
from ..progress import Progress
from .candidates import refuse_classes
from .fitting import FittedModel, fit
from .stations import StationTable

_SIGNED = (TEMPERATURE, "Dew point")


def interpolate(
    stations: StationTable | LayerLike,
    method: str = "kriging",
    *,
    covariate: RasterLike | None = None,
    area: StudyArea = ANYWHERE,
    variogram: str = "spherical",
    nugget: float | None = None,
    partial_sill: float | None = None,
    range: float | None = None,
    power: float | None = None,
    penalty: float | None = None,
    floor: str = "auto",
    components: int | None = None,
    clamp: bool = True,
    folds: str = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> FittedModel:
    """Interpolate the stations' values, or their curves where ``hour_fields`` are given.

    Parameters
    ----------
    stations, area, folds, seed
        As in ``fit``.
    method
        "kriging", "cokriging", "idw" or "spline".
    covariate, clamp
        For cokriging: a raster such as elevation, and whether to hold it to the stations' range.
    variogram, nugget, partial_sill, range
        The shape: "spherical", "exponential" or "gaussian". Give all three numbers to fix it.
    power, penalty
        Of IDW and of the spline. By default they are chosen from the stations.
    floor
        "zero", "none", or "auto", which lets temperatures and the like go below zero.
    components
        Of the curves. By default, enough for 99% of the variance.

    Examples
    --------
    >>> kriged = airshed.interpolate(curves, area=area, folds="kfold")
    >>> kriged.write_map("kriged.tif", uncertainty="error.tif")
    """
    progress, stations = progress or Progress.logged(), StationTable.of(stations)
    one_of(method, INTERPOLATORS, "METHOD")
    numbers = {"NUGGET": nugget, "PARTIAL_SILL": partial_sill, "RANGE": range}
    own: dict[str, Mapping[str, object]] = {
        "idw": {"POWER": power},
        "spline": {"PENALTY": penalty},
        "kriging": numbers,
        "cokriging": {**numbers, "COVARIATE": covariate},
    }
    for name, value in {**own["idw"], **own["spline"], **own["cokriging"]}.items():
        if value is not None and name not in own[method]:
            progress.warn(f"{name} is not used by METHOD={method}.")
    for name, number in {**numbers, "POWER": power, "PENALTY": penalty}.items():
        most = MOST_POWER if name == "POWER" else np.inf
        if number is not None and not (0 <= number <= most and np.isfinite(number)):
            allowed = f"from 0 to {most:g}" if name == "POWER" else "0 or more"
            raise AirshedError(f"{name} must be {allowed}, and is {number:g}.")

    interpolator: Interpolator
    if method == "idw":
        interpolator = Idw(power, progress=progress)
    elif method == "spline":
        interpolator = Spline(penalty, progress=progress)
    else:
        given = [number for number in numbers.values() if number is not None]
        fixed = _variogram(variogram, given, bool(stations.hour_fields)) if given else None
        kind = Cokriging if method == "cokriging" else Kriging
        interpolator = kind(variogram, fixed, clamp=clamp, progress=progress)
    model: Method = interpolator
    if stations.hour_fields:
        model = ScoreInterpolation(interpolator, components)
    if _is_signed(stations, one_of(floor, ("auto", "zero", "none"), "FLOOR"), progress):
        model.floor = -np.inf
    sources = []
    if method == "cokriging":
        if covariate is None:
            raise AirshedError("Cokriging needs a COVARIATE, such as elevation.")
        refuse_classes(open_raster(covariate), progress)
        sources = [Source(covariate, ready=True)]
    return fit(stations, sources, model, area=area, folds=folds, seed=seed, progress=progress)


def _is_signed(table: StationTable, floor: str, progress: Progress) -> bool:
    """Whether the map may go below zero, which that of a concentration never does."""
    curves = bool(table.hour_fields)
    stations, _ = table.read(AreaRequest(), curves, progress)
    variable = variable_named(stations.quantity.pollutant or table.value_field)
    is_negative = bool(np.nanmin(stations.observed) < 0)
    if floor == "auto":
        signed = variable in _SIGNED or (not variable and is_negative)
    else:
        signed = floor == "none"
    if curves and signed and (is_negative or floor == "none"):
        raise AirshedError(
            "A diurnal surface cannot go below zero. Interpolate each hour by itself, or set "
            "FLOOR to zero."
        )
    return signed and not curves


def _variogram(shape: str, given: list[float], curves: bool) -> Variogram:
    if len(given) < 3:
        raise AirshedError(
            "Give all of NUGGET, PARTIAL_SILL and RANGE, or none to have them fitted."
        )
    if curves:
        raise AirshedError(
            "With HOUR_FIELDS each score has its own variogram, so leave NUGGET, PARTIAL_SILL and "
            "RANGE empty."
        )
    variogram = Variogram(shape, *given)
    if variogram.range <= 0 or variogram.sill <= 0:
        raise AirshedError("RANGE must be above 0, and so must NUGGET or PARTIAL_SILL.")
    if shape == "gaussian" and variogram.structured_share > 1 - 1e-6:
        raise AirshedError(
            "A gaussian variogram with no nugget swings wildly between stations. Give a NUGGET "
            "of at least a millionth of the sill."
        )
    return variogram
