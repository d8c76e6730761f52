"""Every method that can be saved, by its name in a model file."""

from __future__ import annotations

from .blend.model import Blend, BlendMeans
from .dated.model import DatedBlend
from .flur import Flur
from .interpolation.cokriging import Cokriging
from .interpolation.idw import Idw
from .interpolation.kriging import Kriging
from .interpolation.scores import ScoreInterpolation
from .interpolation.spline import Spline
from .lur import Lur
from .mars.model import Mars
from .method import Method
from .pca import Pca
from .pcamars.model import Pcamars
from .samples.periods import PeriodBlend
from .spacetime import Spacetime

_METHODS: tuple[type[Method], ...] = (
    Blend,
    BlendMeans,
    Cokriging,
    DatedBlend,
    Flur,
    Idw,
    Kriging,
    Lur,
    Mars,
    Pca,
    Pcamars,
    PeriodBlend,
    ScoreInterpolation,
    Spacetime,
    Spline,
)
KINDS = {method.kind: method for method in _METHODS}
