"""PCAMARS: for one hour's map, and as a contestant in the hourly comparison."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from .. import limits
from ..choices import DEFAULT_RADII
from ..errors import AirshedError
from ..grid.area import Area, AreaRequest
from ..grid.geotiff import OutputBand, OutputFile, write_rasters
from ..inputs.layers import LayerLike, RasterLike
from ..inputs.series import Measurements, Weather
from ..inputs.source import Source, Sources, as_sources
from ..inputs.study_area import ANYWHERE, StudyArea
from ..maps.model_map import cell_job, coarse_map
from ..measurements.network import Network
from ..measurements.period import Period
from ..measurements.record import Record
from ..measurements.span import Span
from ..measurements.stamps import clock_time
from ..models.mars.model import Mars
from ..models.pcamars.hourly import HourlyPcamars
from ..models.pcamars.layers import Layers, RadiusChoice
from ..models.pcamars.model import CELL_SIZE, Pcamars, StepSettings
from ..models.pcamars.weather import weather_by_hour
from ..predictors.pca import check_keep
from ..predictors.predictors import Predictors
from ..predictors.radius import MIN_STATIONS
from ..predictors.stack import components_file, warn_of_dropped
from ..predictors.stations import Stations, with_predictors
from ..progress import Progress, listed
from ..provenance import Provenance
from ..validation.fit import Fit, fit_and_validate
from ..validation.folds import make_folds
from ..validation.held_out import training_rows
from .candidates import candidates, refuse_far_area, with_dem
from .extracts import with_osm
from .fitting import FittedModel
from .site_kinds import site_kinds

if TYPE_CHECKING:
    from ..reports.page import Page

_FIGURE_CELLS_A_SIDE = 150
_LONGEST_FILE_NAME = 60


class FittedPcamars(FittedModel):
    def write_layers(self, folder: str | Path) -> None:
        """A GeoTIFF for each variable, and one of the components."""
        model, work = cast(Pcamars, self.validation.model), self.progress.part(0.3, 0.3)
        names, folder, files = model.variable_names, Path(folder), []
        units = [*map(self.predictors.unit, model.used_), *[""] * len(model.weather_), "m", "m"]
        for number, (name, unit) in enumerate(zip(names, units)):
            stem = "_".join(re.findall(r"[^\W_]+", name))[:_LONGEST_FILE_NAME]
            path = folder / f"{number + 1:02d}_{stem}.tif"
            files.append(OutputFile(path, [OutputBand(name, unit)], name, "predictor", number))
        files.append(components_file(folder / "components.tif", model.components_, len(names)))
        job = cell_job(self.predictors, model.used_, self.area, model.depth, model.layers, work)
        write_rasters(files, self.area, job, work, halo=1)


def fit_pcamars(
    measurements: Measurements | LayerLike,
    sources: Sources = (),
    *,
    time: str,
    dem: RasterLike | None = None,
    weather: Weather | None = None,
    area: StudyArea = ANYWHERE,
    radii: Sequence[float] = DEFAULT_RADII,
    criterion: str = "moran",
    scaling: str = "minmax",
    components: float = 3,
    mars: Mars | None = None,
    folds: str = "auto",
    seed: int = 0,
    type_field: str = "",
    progress: Progress | None = None,
) -> FittedPcamars:
    """Fit the PCAMARS paper's model to one real hour.

    Parameters
    ----------
    measurements, time
        Hourly values, and the start of the hour to map.
    sources, dem, weather
        Give whichever there are.
    area, radii, folds, seed, type_field
        As in ``fit``. Cells are 500 m by default, as in the paper.
    criterion
        For each source's radius: "moran", "pearson" or "lee".
    scaling, components
        As in ``pca_stack``.
    mars
        The last step's settings, such as ``Mars(degree=1)``.

    Examples
    --------
    >>> hour = airshed.fit_pcamars(
    ...     no2, [roads], time="2023-01-10 08:00", dem="city/dem.tif", folds="none"
    ... )
    >>> hour.write_map("pcamars.tif")
    """
    progress, measurements = progress or Progress.logged(), Measurements.of(measurements)
    sources = as_sources(sources)
    request, keep = area.request(progress, with_dem(sources, dem)), check_keep(components)
    network = measurements.read(progress)
    crs = request.working_crs(network.crs, network.xy, measurements.name)
    record, xy = _one_hour(network.record, time, progress), network.to_crs(crs).xy
    stations = _reporting(record, xy, crs, progress)
    sources = with_osm(sources, xy, crs, radii, progress, request, network.crs)
    given = PcamarsInputs(measurements, with_dem(sources, dem), weather, radii)
    grid, predictors = _area(request, xy, crs, network.crs), given.predictors(xy, crs, progress)
    stations, _ = with_predictors(stations, predictors, progress.part(0.1, 0.15))
    if len(stations) < MIN_STATIONS:
        raise AirshedError(
            f"PCAMARS needs at least {MIN_STATIONS} stations with values at TIME, "
            f"and has {len(stations)}."
        )
    kinds = site_kinds(measurements, type_field, stations, predictors, progress)
    (interpolated,) = weather_by_hour(given.weather_networks(crs, progress), record, progress)
    choice = RadiusChoice(predictors, stations.xy, criterion, progress.part(0.15, 0.2))
    steps = StepSettings(choice, mars or Mars(progress=progress), scaling, keep)

    # Only the candidates that some fold will choose need mapping.
    tests = [np.array([], int)]
    with suppress(AirshedError):  # the fit explains it
        tests += make_folds(stations.xy, folds, seed)
    trainings = [training_rows(len(stations), test) for test in tests]
    needed = choice.ever_chosen(stations.xy, stations.observed, trainings)
    layers = Layers(predictors, needed, grid, stations.xy, progress)
    (hour,) = layers.hours([interpolated], progress.part(0.2, 0.28))
    method, sites = Pcamars(steps, hour), layers.sites(stations.xy)
    fit = fit_and_validate(method, stations, sites, progress.part(0.28, 0.3), folds, seed)

    model = cast(Pcamars, fit.model)
    warn_of_dropped(model.components_, model.variable_names, keep, progress)
    used = {recipe.source for recipe in model.used_}
    if unused := [label for label in predictors.sources if label not in used]:
        progress.warn(f"Layers left out, reaching no station at any of RADII: {listed(unused)}.")
    progress.info(f"Variables: {listed(model.variable_names, 40)}.")
    progress.info(fit.verdict)

    def details(page: Page, fit: Fit) -> None:
        from ..reports.pcamars import pcamars_sections

        shown = coarse_map(
            predictors, model.used_, grid, model.depth, model.layers, progress, _FIGURE_CELLS_A_SIDE
        )
        pcamars_sections(page, fit, steps, shown)

    settings = {"TIME": time, "CRITERION": criterion, "SCALING": scaling, "COMPONENTS": keep}
    made = Provenance("PCAMARS", "fit_pcamars", {**settings, "FOLDS": folds, "SEED": seed})
    return FittedPcamars(fit, predictors, grid, made, progress, details, kinds=kinds)


@dataclass(frozen=True)
class PcamarsInputs:
    measurements: Measurements
    sources: Sequence[Source]  # with the elevation
    weather: Weather | None
    radii: Sequence[float]

    def predictors(self, xy: np.ndarray, crs: str, progress: Progress) -> Predictors:
        layers = [source for source in self.sources if not source.column]
        return candidates(layers, None, xy, crs, self.radii, ["density"], progress)

    def weather_networks(self, crs: str, progress: Progress) -> dict[str, Network]:
        networks = self.weather.read(self.measurements, progress) if self.weather else {}
        return {name: network.to_crs(crs) for name, network in networks.items()}

    def hourly(
        self,
        request: AreaRequest,
        record: Record,
        xy: np.ndarray,
        crs: str,
        input_crs: str,
        clamp: bool,
        progress: Progress,
    ) -> HourlyPcamars:
        """With the paper's settings, for stations at ``xy`` in the working ``crs``."""
        predictors = self.predictors(xy, crs, progress)
        weather = self.weather_networks(crs, progress)
        if not (predictors.recipes or weather):
            raise AirshedError("It needs layers: give SOURCES, a DEM or WEATHER.")
        radii, grid = (
            RadiusChoice(predictors, xy, "moran", progress),
            _area(request, xy, crs, input_crs),
        )
        layers = Layers(predictors, predictors.recipes, grid, xy, progress)
        steps = StepSettings(radii, Mars(clamp=clamp, progress=progress))
        return HourlyPcamars(steps, layers, weather, record, progress)


def _one_hour(record: Record, text: str, progress: Progress) -> Record:
    if clock_time(text, "TIME") is None:
        raise AirshedError("TIME is needed: the hour to map, such as 2024-03-31 08:00.")
    record = Period.parse(text).first_hour().of(record)
    if len(record.times) > 1:
        progress.warn(
            f"The clock showed {text} twice, and the first is mapped. For the second, give TIME as "
            f"{record.time_texts()[-1]}."
        )
    return record.during(np.array([0]))


def _reporting(record: Record, xy: np.ndarray, crs: str, progress: Progress) -> Stations:
    """In order of place, as a layer of station values would be."""
    (values,) = record.values
    if np.isnan(values).all():
        raise AirshedError(f"No station has a value at {record.time_texts()[0]}.")
    if np.isnan(values).any():
        silent = record.stations[np.isnan(values)]
        progress.warn(f"Stations left out, with no value at this hour: {listed(silent)}.")
    limits.STATIONS.check(np.isfinite(values).sum(), "Filter MEASUREMENTS to the study area.")
    rows = np.lexsort((xy[:, 1], xy[:, 0]))
    every = Stations(
        record.stations, xy, crs, values, record.quantity, np.arange(len(xy)), Span.of(record)
    )
    return every.take(rows[np.isfinite(values[rows])])


def _area(request: AreaRequest, xy: np.ndarray, crs: str, input_crs: str) -> Area:
    area = replace(request, cell_size=request.cell_size or CELL_SIZE).around(xy, crs, input_crs)
    refuse_far_area(request, area, xy)
    return area
