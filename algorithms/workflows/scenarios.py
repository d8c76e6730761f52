"""What would happen to the air if one source changed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..choices import LEAST_CHANGE, MOST_CHANGE
from ..errors import AirshedError
from ..grid.crs import outline
from ..grid.grid import Grid
from ..inputs.layers import LayerLike
from ..inputs.source import Sources, as_sources
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.change_map import write_change_map
from ..maps.model_map import cell_job
from ..models.blend.model import BlendBase
from ..models.dated.model import DatedBlend
from ..models.store import SavedModel, load_model
from ..predictors.inputs import placed
from ..predictors.matching import matched
from ..predictors.predictors import Predictors
from ..predictors.sources import VectorSource
from ..progress import Progress
from ..provenance import Provenance
from ..scenarios.attribution import (
    chosen_source,
    day_mean,
    sign_of_emissions,
    station_means,
    weighed,
)
from ..scenarios.edits import edited, scaled
from ..scenarios.summary import WHOLE_MAP, ScenarioFigures, changes, summary
from .candidates import ready_rasters, refuse_far_area
from .extracts import with_osm_again


@dataclass(frozen=True)
class Scenario:
    """The figures of a change that has been mapped."""

    figures: ScenarioFigures
    made: Provenance
    progress: Progress

    @property
    def mean_change(self) -> float:
        """Over the whole map. Negative is cleaner."""
        return float(self.table.loc[WHOLE_MAP, "change"])

    @property
    def table(self) -> pd.DataFrame:
        """For parts of the map: ``today``, ``change``, its ``lower`` and ``upper``, and ``km2``."""
        return self.figures.parts

    @property
    def stations(self) -> pd.DataFrame:
        """The same at each station, where ``today`` is what it measured."""
        return self.figures.at_stations

    def write_report(self, path: str | Path) -> None:
        from ..reports.scenario import scenario_report

        scenario_report(self.figures, self.made, self.progress.notes).write(path)


def scenario(
    model: str | Path,
    sources: Sources = (),
    *,
    output: str | Path,
    source: str = "",
    change: float | None = None,
    within: LayerLike | None = None,
    changed: LayerLike | None = None,
    uncertainty: str | Path | None = None,
    area: StudyArea = ANYWHERE,
    progress: Progress | None = None,
) -> Scenario:
    """Map the change in the mean if one source changed. An effect in doubt is refused.

    Parameters
    ----------
    model, sources
        A saved Blend model, and the layers of its fit as they are today.
    source
        The label of the lines or points to change. By default, the model's roads.
    change, within
        Per cent, such as -30, and any polygons that it is confined to.
    changed
        In place of those: the source's whole layer, edited.
    output, uncertainty, area
        GeoTIFFs of the change and of half its 90% interval, and where to map.

    Examples
    --------
    >>> centre = "city/city.gpkg|layername=centre"
    >>> less = airshed.scenario(
    ...     "model.json", [roads], change=-30, within=centre, area=area, output="less.tif"
    ... )
    >>> bool((less.table["upper"] < 0).all())
    True
    >>> less.write_report("less.html")
    """
    progress, sources = progress or Progress.logged(), as_sources(sources)
    _check_choices(change, within, changed)
    saved, blend = _saved_blend(model)
    stations = saved.stations
    name = chosen_source(saved.sources, source, sign_of_emissions(stations.quantity.pollutant)).name
    progress.info(f"The source that changes is “{name}”.")
    needed = {name, *(recipe.source for recipe in blend.used_)}
    sources = with_osm_again(sources, saved, None, area, progress, [name])
    used = matched(saved.sources, needed, sources, progress)

    request = area.request(progress)
    crs = request.working_crs(stations.crs, stations.xy, "the model")
    xy = stations.to_crs(crs).xy
    grid = request.around(xy, crs, stations.crs, ready_rasters([*sources, *used]))
    refuse_far_area(request, grid, xy)
    predictors = Predictors.again(used, blend.used_, None, crs, progress)
    own = (
        predictors.sources.get(name)
        or placed([each for each in used if each.name == name], None, crs, progress)[name]
    )
    own = cast(VectorSource, own)
    if changed is None:
        edit = scaled(own, change or 0, within, progress)
    else:
        edit = edited(own, changed, grid.grid.bounds, progress)
    effect = weighed(blend, stations, predictors.around(xy), own, progress.part(0.1, 0.3))

    kernels, work = list(effect.kernels), progress.part(0.3, 0.95)
    today = cell_job(
        predictors.around(outline(grid.grid.bounds), inhabited=False),
        blend.used_,
        grid,
        1,
        lambda sites: [day_mean(blend, sites)],
        work,
        stations.crs,
        blend.cells_at_once,
    )
    dispersed = edit.emissions.dispersion_job(grid.grid, kernels, work)

    def terms(tile: Grid) -> np.ndarray:
        level = today(tile)
        return np.concatenate([effect.terms(dispersed(tile), level[0]), level])

    settings = {"SOURCE": name, **({} if change is None else {"CHANGE": change})}
    made = Provenance("Scenario", "scenario", settings)
    preview = write_change_map(
        *(output, grid, terms, effect.draws, stations.quantity, stations.span),
        *(edit.description, made, work, uncertainty),
        halo=1,
        depth=len(blend.used_) // 2 + 2 * len(kernels),
        extra_bands=1,
    )
    measured = station_means(stations)
    at_stations = edit.emissions.dispersion_at(xy, kernels, progress.part(0.95, 1))
    at_stations = effect.terms(at_stations.T, np.maximum(measured, 0)).T
    figures = ScenarioFigures(
        edit,
        effect,
        stations,
        preview,
        summary(preview, effect.draws, edit),
        changes(at_stations, measured, effect.draws).set_axis(stations.ids),
    )
    return Scenario(figures, made, progress)


def _check_choices(
    change: float | None, within: LayerLike | None, changed: LayerLike | None
) -> None:
    if (change is None) == (changed is None):
        raise AirshedError("Give either CHANGE, such as -30 for 30% less, or a CHANGED layer.")
    if within is not None and changed is not None:
        raise AirshedError("AREA goes with CHANGE. A CHANGED layer says for itself what changes.")
    if change is not None and not LEAST_CHANGE <= change <= MOST_CHANGE:
        raise AirshedError(
            f"CHANGE is {change:g}, and must be from {LEAST_CHANGE} to {MOST_CHANGE:,} per cent."
        )


def _saved_blend(path: str | Path) -> tuple[SavedModel, BlendBase]:
    saved = load_model(path)
    blend = saved.method.usual_ if isinstance(saved.method, DatedBlend) else saved.method
    if not isinstance(blend, BlendBase):
        kind = saved.made.method or blend.kind
        raise AirshedError(
            f"A scenario needs a Blend model, and this is one of {kind}, which does not tell a "
            "source's effect from what goes with it. Fit Blend to the same stations."
        )
    if columns := [r.source for r in blend.used_ if r.operation == "field"]:
        raise AirshedError(
            f"The model's predictor “{columns[0]}” is a column of the stations, so it has no map. "
            "Fit it with layers alone."
        )
    return saved, blend
