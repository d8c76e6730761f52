"""Predictors by themselves: the map of one, or all of them at points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..choices import CRITERIA, DEFAULT_RADII, KERNEL_NAMES, OPERATIONS, VECTOR_OPERATIONS, one_of
from ..errors import AirshedError
from ..grid.area import Area, AreaRequest
from ..grid.crs import outline
from ..grid.geotiff import OutputBand, OutputFile, Preview, write_rasters
from ..inputs.layers import (
    ExtendedLayer,
    LayerLike,
    RasterLike,
    TableLayer,
    open_layer,
    open_raster,
)
from ..inputs.source import SIGNS, Source, Sources, as_sources, columns_of
from ..inputs.study_area import ANYWHERE, StudyArea
from ..predictors.inputs import placed_shapes, vector_source
from ..predictors.predictors import Predictors, as_table
from ..predictors.radius import RadiusProfile, checked_radius, search_radius
from ..predictors.recipe import DISPERSIONS, Recipe
from ..predictors.sources import PlacedSource, RasterSource
from ..predictors.stations import with_predictors
from ..progress import Progress
from .candidates import candidates, refuse_classes
from .extracts import with_osm
from .stations import RadiusSearch, StationTable

_SAMPLED_VERTICES = 1000
_WITH_RADIUS = ("density", "buffer")


@dataclass(frozen=True)
class PredictorMap:
    recipe: Recipe
    unit: str
    search: RadiusProfile | None
    preview: Preview
    notes: list[str]

    @property
    def profile(self) -> TableLayer:
        """Each criterion at each radius."""
        search = self.search
        statistics = search.statistics if search else dict.fromkeys(CRITERIA, np.array([np.nan]))
        radii = search.radii if search else [self.recipe.radius]
        table = pd.DataFrame({"radius": radii, **statistics})
        table["chosen"] = (table["radius"] == self.recipe.radius).astype(int)
        return TableLayer(table, f"{self.recipe.source}: profile by radius")

    def write_report(self, path: str | Path) -> None:
        from ..reports.radius import radius_report

        radius_report(self.recipe, self.unit, self.search, self.preview, self.notes).write(path)


def map_predictor(
    input: LayerLike,
    operation: str,
    output: str | Path,
    *,
    weight_field: str = "",
    radius: float | None = None,
    search: RadiusSearch | None = None,
    kernel: str = "quartic",
    area: StudyArea = ANYWHERE,
    progress: Progress | None = None,
) -> PredictorMap:
    """Write the map of one operation on points, lines or polygons.

    Parameters
    ----------
    input, weight_field
        The layer, and a field that multiplies each feature.
    operation
        Such as "density", "buffer", "distance", "log_distance" or "dispersion_mid".
    output, area
        The GeoTIFF to write, and where to map.
    radius, search
        For a density or a buffer: metres, or stations to choose them with.
    kernel
        Of a density: "quartic", "triweight", "epanechnikov", "triangular" or "uniform".

    Examples
    --------
    >>> found = airshed.map_predictor(
    ...     roads.layer, "density", "roads.tif", search=airshed.RadiusSearch(curves), area=area
    ... )
    >>> len(found.profile.to_pandas())
    8
    """
    progress = progress or Progress.logged()
    one_of(kernel, KERNEL_NAMES, "KERNEL")
    request, layer = area.request(progress), open_layer(input).read([weight_field], progress)
    vertices = layer.shapes.vertices
    crs = request.working_crs(
        layer.crs, vertices[:: len(vertices) // _SAMPLED_VERTICES + 1], layer.name
    )
    shapes = placed_shapes(layer, crs, progress)
    spec = Source(layer, layer.name, weight_field)
    source = vector_source(spec, layer, shapes, progress, kernel)
    offered = (*VECTOR_OPERATIONS, *(() if shapes.kind == "polygon" else DISPERSIONS))
    recipe = Recipe(layer.name, one_of(operation, offered, "The operation"))
    profile = None
    if operation in _WITH_RADIUS:
        recipe, profile = _with_radius(source, recipe, radius, search, crs, progress)
    grid = request.around(shapes.vertices, crs, layer.crs, margin=recipe.radius)
    return _written(output, request, source, recipe, profile, grid, crs, progress)


def focal_mean(
    input: RasterLike,
    output: str | Path,
    *,
    band: int = 1,
    radius: float | None = None,
    search: RadiusSearch | None = None,
    area: StudyArea = ANYWHERE,
    progress: Progress | None = None,
) -> PredictorMap:
    """Write the mean of a raster in a circle around each cell.

    Parameters
    ----------
    input, band
        The raster, and its band counted from 1.
    output, radius, search, area
        As in ``map_predictor``. By default the map keeps the input's grid.

    Examples
    --------
    >>> airshed.focal_mean("city/dem.tif", "relief.tif", radius=300).recipe.radius
    300.0
    """
    progress, raster = progress or Progress.logged(), open_raster(input)
    request = area.request(progress)
    if not 1 <= band <= len(raster.bands):
        raise AirshedError(f"BAND must be from 1 to {len(raster.bands)} for “{raster.name}”.")
    crs = request.working_crs(raster.crs, outline(raster.grid.bounds), raster.name)
    refuse_classes(raster, progress, band - 1)
    spec = Source(raster, raster.name, band=band)
    source, grid = RasterSource(spec, raster, crs), request.over([raster])
    recipe = Recipe(raster.name, "focal")
    recipe, profile = _with_radius(source, recipe, radius, search, crs, progress)
    return _written(output, request, source, recipe, profile, grid, crs, progress)


def sample_predictors(
    points: LayerLike,
    sources: Sources,
    *,
    radii: Sequence[float] = DEFAULT_RADII,
    operations: Sequence[str] = OPERATIONS,
    progress: Progress | None = None,
) -> ExtendedLayer:
    """The points with a column for every candidate predictor, computed exactly at each.

    Parameters
    ----------
    points
        Stations or addresses.
    sources, radii, operations
        As in ``fit``.

    Examples
    --------
    >>> near = airshed.sample_predictors(addresses, [roads], radii=[100], operations=["buffer"])
    >>> list(near.added)
    ['roads_traffic_buffer_100']
    """
    progress, layer = progress or Progress.logged(), open_layer(points)
    sources = as_sources(sources)
    places = layer.read(columns_of(sources), progress)
    crs = ANYWHERE.request(progress, sources).working_crs(places.crs, places.points(), places.name)
    xy = places.points(crs)
    sources = with_osm(sources, xy, crs, radii, progress)
    predictors = candidates(sources, places, xy, crs, radii, operations, progress, True)
    table = as_table(predictors.at_points(xy, progress.part(0, 0.9)))
    if lacking := int(table.isna().any(axis=1).sum()):
        progress.warn(f"Points with no position, or outside a layer: {lacking:,}.")
    return ExtendedLayer(layer, table, f"{places.name} with predictors")


def _with_radius(
    source: PlacedSource,
    recipe: Recipe,
    radius: float | None,
    search: RadiusSearch | None,
    crs: str,
    progress: Progress,
) -> tuple[Recipe, RadiusProfile | None]:
    if radius is not None:
        recipe = replace(recipe, radius=checked_radius(radius))
    if search is None:
        if radius is None:
            raise AirshedError("Give a RADIUS, or STATIONS to choose one with.")
        return recipe, None
    stations, _ = StationTable.of(search.stations).read(AreaRequest(), False, progress, crs=crs)
    sign = one_of(search.expected_sign, ("either", "+", "-"), "EXPECTED_SIGN")
    recipe = replace(recipe, sign=SIGNS.get(sign, 0))
    radii = search.radii if recipe.radius is None else [recipe.radius]
    criterion = one_of(search.criterion, CRITERIA, "CRITERION")
    recipes = tuple(replace(recipe, radius=each) for each in radii)
    offered = Predictors(crs, {recipe.source: source}, recipes)
    try:
        stations, sites = with_predictors(stations, offered, progress.part(0, 0.1))
        profile = search_radius(
            sites.xy, stations.observed, sites.values, radii, criterion, recipe.sign
        )
    except AirshedError as error:
        if radius is None:
            raise
        progress.warn(f"There is no Moran's I for this radius. {error}")
        return recipe, None
    if radius is None:
        progress.info(profile.finding)
    return replace(recipe, radius=profile.radius), profile


def _written(
    path: str | Path,
    request: AreaRequest,
    source: PlacedSource,
    recipe: Recipe,
    profile: RadiusProfile | None,
    area: Area,
    crs: str,
    progress: Progress,
) -> PredictorMap:
    if request.extent is not None or request.mask is not None:
        predictors = Predictors(crs, {recipe.source: source}, (recipe,))
        predictors = predictors.around(outline(area.grid.bounds), inhabited=False)
        predictors.warn_of_short_sources(
            area, [recipe], progress, "mapped as if nothing were there"
        )
    unit, work = source.unit(recipe), progress.part(0.1, 1)
    title = f"{recipe.name} ({unit})" if unit else recipe.name
    file = OutputFile(path, [OutputBand(recipe.name, unit)], title, "predictor")
    job = source.tile_job(recipe, area.grid, work)
    progress.check()
    preview = write_rasters([file], area, job, work, source.halo(recipe, area.grid))
    return PredictorMap(recipe, unit, profile, preview, progress.notes)
