"""Fit a method to the stations and validate it; then map it, save it and report on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..choices import BLEND_OPERATIONS, DEFAULT_OPERATIONS, DEFAULT_RADII, LUR_OPERATIONS
from ..errors import AirshedError
from ..grid.area import Area
from ..grid.background import cancellable
from ..inputs.layers import LayerLike
from ..inputs.samples import Samples
from ..inputs.series import Measurements
from ..inputs.source import Sources, as_sources
from ..inputs.study_area import ANYWHERE, StudyArea
from ..limits import MARS_ROWS, STATIONS
from ..maps.model_map import MapSummary, write_model_map
from ..models.blend.model import Blend, BlendMeans
from ..models.method import DiurnalMethod, Method
from ..models.store import SavedModel
from ..predictors.predictors import Predictors
from ..progress import Progress
from ..provenance import Provenance
from ..validation.fit import Fit
from ..validation.scores import Scores
from ..validation.site_kinds import SiteKinds
from .placing import Placing
from .sampled import monitors_and_samples, note_bias, sampled_sites
from .stations import StationTable

if TYPE_CHECKING:
    from ..reports.page import Page

_NAMES = {
    "blend": "Blend",
    "blend_means": "Blend",
    "flur": "FLUR",
    "lur": "LUR",
    "mars": "MARS",
    "spacetime": "space-time model",
    "idw": "IDW",
    "spline": "thin-plate spline",
}
_OPERATIONS = {"blend": BLEND_OPERATIONS, "blend_means": BLEND_OPERATIONS, "lur": LUR_OPERATIONS}
_REGRESSIONS = ("flur", "lur", "mars")  # these have nothing to go on but predictors


@dataclass
class FittedModel:
    """A model with its held-out scores, ready to map, save and report on."""

    validation: Fit
    predictors: Predictors
    area: Area
    made: Provenance
    progress: Progress
    details: Callable[[Page, Fit], None] | None = None  # of the report; None goes by the method
    mapped: MapSummary | None = None
    kinds: SiteKinds | None = None

    def __post_init__(self) -> None:
        if scores := self.scores:
            self.made = replace(self.made, held_out=scores.to_state())

    @property
    def scores(self) -> Scores | None:
        """At held-out stations. None without folds."""
        return self.validation.scores

    @property
    def verdict(self) -> str:
        """What the fit is worth, in plain words."""
        return self.validation.verdict

    @property
    def can_map(self) -> bool:
        return self.predictors.can_map(self.validation.model.used_)

    def write_map(self, path: str | Path | None, uncertainty: str | Path | None = None) -> None:
        """A GeoTIFF of the map or surface, and one of half its 90% interval."""
        model, stations = self.validation.final, self.validation.monitors
        work = self.progress.part(0.3, 0.95)
        self.mapped = write_model_map(
            path, model, self.predictors, stations, self.area, work, self.made, uncertainty
        )

    def save(self, path: str | Path) -> None:
        """The model file, for ``predict``."""
        fit, sources = self.validation, self.predictors.saved_sources()
        SavedModel(fit.final, sources, fit.monitors, self.made).save(path)

    def write_report(self, path: str | Path) -> None:
        """An HTML page. It shows the map if that has been written."""
        from ..reports.fit import fit_report
        from ..reports.methods import method_sections

        details, notes = self.details or method_sections, self.progress.notes
        given = self.validation, self.made, self.mapped, notes, details, self.kinds
        cancellable(self.progress, fit_report, *given).write(path)


def fit(
    stations: StationTable | Measurements | Samples | LayerLike,
    sources: Sources = (),
    method: Method | None = None,
    *,
    samples: Samples | LayerLike | None = None,
    area: StudyArea = ANYWHERE,
    radii: Sequence[float] = DEFAULT_RADII,
    operations: Sequence[str] | None = None,
    folds: str = "auto",
    seed: int = 0,
    type_field: str = "",
    progress: Progress | None = None,
) -> FittedModel:
    """Fit a model, and score it at stations that it has not seen.

    Parameters
    ----------
    stations
        From ``diurnal_curves`` or ``station_values``, or any points with such fields.
        Blend maps one value a station where there are no curves, or ``value_field`` is given.
        Blend also takes hourly ``Measurements``, and its surface then answers real dates too.
        Or it takes ``Samples``, with no monitors.
    sources
        Layers, or ``Source`` values with weights, classes and signs.
    method
        ``Blend()`` by default; or ``Flur()``, ``Spacetime()``, ``Lur()`` or ``Mars()``.
    samples
        For Blend: diffusion tubes, campaigns or filters, beside the monitors in ``stations``.
    area
        Where to map.
    radii, operations
        The candidates made from each source: radii in metres, and operations such as "density",
        "buffer" and "log_distance". The default operations suit the method.
    folds, seed
        "auto", "loo", "kfold", "spatial" or "none".
    type_field
        The stations' kind of site, by which the report splits the errors. The model never sees it.

    Examples
    --------
    >>> model = airshed.fit(curves, [roads, "city/dem.tif"], area=area, folds="kfold")
    >>> bool(model.scores.skill > 0)
    True
    >>> model.write_map("day.tif")
    >>> model.save("day.json")
    >>> model.write_report("day.html")
    >>> airshed.fit(no2, [roads], area=area, folds="none").write_map("dated.tif")
    """
    progress, sources = progress or Progress.logged(), as_sources(sources)
    method = method or Blend(progress=progress)
    given, samples = monitors_and_samples(stations, samples)
    if not isinstance(method, Blend):
        if samples or isinstance(given, Measurements):
            what = "samples" if samples else "hourly measurements"
            raise AirshedError(f"Only Blend takes {what}. Give curves or values.")
    elif samples or (isinstance(given, StationTable) and not given.holds_curves()):
        method = BlendMeans(method.clamp, method.progress)
    kind = getattr(method, "interpolator", method).kind
    if operations is None:
        operations = _OPERATIONS.get(kind, DEFAULT_OPERATIONS)
    settings = {"RADII": list(map(float, radii)), "OPERATIONS": list(operations), "FOLDS": folds}
    made = Provenance(
        _NAMES.get(kind, kind), "fit", {**settings, "SEED": seed, **_settings(method)}
    )
    placing = Placing(
        *(sources, area.request(progress, sources), radii, operations, type_field, progress),
        needs_predictors=kind in _REGRESSIONS,
        for_blend=isinstance(method, (Blend, BlendMeans)),
    )
    if samples is not None:
        placed = sampled_sites(given, samples, placing)
    elif isinstance(given, Measurements):
        placed = placing.usual_days(given)
    else:
        limit = MARS_ROWS if kind == "mars" else STATIONS
        placed = placing.table(cast(StationTable, given), isinstance(method, DiurnalMethod), limit)
    validation = placed.fit(method, folds, seed, progress.part(0.15, 0.3))
    if validation.sampled:
        note_bias(validation.sampled, progress)
    progress.info(validation.verdict)
    grid = cast(Area, placed.area)
    return FittedModel(validation, placed.predictors, grid, made, progress, kinds=placed.kinds)


def _settings(method: Method) -> dict[str, Any]:
    """The plain values that an unfitted method was made with, named as the tools name them."""
    parts = (getattr(method, "interpolator", None), getattr(method, "settings", None), method)
    return {
        name.upper(): value
        for part in filter(None, parts)
        for name, value in vars(part).items()
        if isinstance(value, (str, int, float)) and not name.endswith(("_", "floor"))
    }
