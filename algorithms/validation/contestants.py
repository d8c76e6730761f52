"""The methods that the comparisons know. To enter a new one, add a row."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import AirshedError
from ..models.blend.model import Blend, BlendMeans
from ..models.dated.model import DatedBlend
from ..models.flur import Flur
from ..models.forest import CurveForest, HourlyForest, MeansForest
from ..models.interpolation.cokriging import Cokriging
from ..models.interpolation.idw import Idw
from ..models.interpolation.kriging import Kriging
from ..models.interpolation.scores import ScoreInterpolation
from ..models.interpolation.spline import Spline
from ..models.lur import Lur
from ..models.mars.model import Mars
from ..models.mean import Mean, MeanCurve
from ..models.method import Method
from ..models.spacetime import Spacetime
from ..predictors.recipe import Recipe, Sites, without_spare_dispersion
from ..progress import Progress, listed
from .comparison import Contestant, Study
from .hour_by_hour import HourByHour


def _places(study: Study, sites: Sites) -> Sites:
    return Sites.bare(sites.xy)


def _elevation(study: Study, sites: Sites) -> Sites:
    if study.elevation is None:
        raise AirshedError("It needs elevation: give a DEM.")
    return sites.select([study.elevation])


def _places_and_elevation(study: Study, sites: Sites) -> Sites:
    values = np.hstack([sites.xy, _elevation(study, sites).values])
    return Sites(sites.xy, values, (Recipe("x"), Recipe("y"), Recipe("elevation")))


def _as_published(study: Study, sites: Sites) -> Sites:
    """The papers' regressions know no dispersion, unless a source has nothing else."""
    return sites.select(without_spare_dispersion(sites.recipes))


def _regressors(study: Study, sites: Sites) -> Sites:
    if not sites.recipes:
        raise AirshedError("It needs predictors: give SOURCES, PREDICTORS or PREDICTOR_FIELDS.")
    return _as_published(study, sites)


def _each_hour(build: Callable[[Study, Progress], Method]) -> Callable[[Study, Progress], Method]:
    return lambda s, p: HourByHour(build(s, p), p)


def _pcamars(study: Study, progress: Progress) -> Method:
    if study.pcamars is None:
        raise AirshedError("It needs layers: give SOURCES, a DEM or WEATHER.")
    return study.pcamars()


HOURLY = (
    Contestant("mean", "the plain mean", _each_hour(lambda s, p: Mean()), _places),
    Contestant("idw", "IDW", _each_hour(lambda s, p: Idw(progress=p)), _places),
    Contestant(
        "spline", "the thin-plate spline", _each_hour(lambda s, p: Spline(progress=p)), _places
    ),
    Contestant("kriging", "kriging", _each_hour(lambda s, p: Kriging(progress=p)), _places),
    Contestant(
        "cokriging",
        "cokriging",
        _each_hour(lambda s, p: Cokriging(clamp=s.clamp, progress=p)),
        _elevation,
    ),
    Contestant(
        "mars3",
        "MARS3",
        _each_hour(lambda s, p: Mars(clamp=s.clamp, progress=p)),
        _places_and_elevation,
    ),
    Contestant("lur", "LUR", _each_hour(lambda s, p: Lur(clamp=s.clamp)), _regressors),
    Contestant("pcamars", "PCAMARS", _pcamars),
    Contestant("forest", "the random forest", lambda s, p: HourlyForest(progress=p)),
    Contestant("blend", "the blend", lambda s, p: DatedBlend(s.record, s.clamp, p)),
)

DIURNAL = (
    Contestant("mean", "the plain mean", lambda s, p: MeanCurve()),
    Contestant("idw", "IDW", lambda s, p: ScoreInterpolation(Idw(progress=p))),
    Contestant("kriging", "kriging", lambda s, p: ScoreInterpolation(Kriging(progress=p))),
    Contestant("flur", "FLUR", lambda s, p: Flur(clamp=s.clamp), _regressors),
    Contestant(
        "spacetime",
        "the space-time model",
        lambda s, p: Spacetime(clamp=s.clamp, progress=p),
        _as_published,
    ),
    Contestant("forest", "the random forest", lambda s, p: CurveForest(progress=p)),
    Contestant("blend", "the blend", lambda s, p: Blend(clamp=s.clamp, progress=p)),
)

MEANS = (
    Contestant("mean", "the plain mean", lambda s, p: Mean()),
    Contestant("idw", "IDW", lambda s, p: Idw(progress=p), _places),
    Contestant("kriging", "kriging", lambda s, p: Kriging(progress=p), _places),
    Contestant("lur", "LUR", lambda s, p: Lur(clamp=s.clamp), _regressors),
    Contestant("mars", "MARS", lambda s, p: Mars(clamp=s.clamp, progress=p), _regressors),
    Contestant("forest", "the random forest", lambda s, p: MeansForest(progress=p)),
    Contestant("blend", "the blend", lambda s, p: BlendMeans(s.clamp, p)),
)


def named(table: Sequence[Contestant], names: Sequence[str]) -> list[Contestant]:
    """The table's rows for ``names``. The mean always takes part."""
    known = [contestant.name for contestant in table]
    if unknown := [name for name in names if name not in known]:
        raise AirshedError(f"METHODS has {listed(unknown)}, and takes only {listed(known)}.")
    return [contestant for contestant in table if contestant.name in ("mean", *names)]
