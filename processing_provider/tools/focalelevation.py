from ..dialogs import maps, sources
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class FocalElevationTool(Tool):
    """Maps the mean of a DEM, or any raster, in a circle around each cell.

    The mean is over the valid cells whose centres lie in the circle, measured in ground metres in
    any CRS. Nodata is never blended in, and stays nodata. The output keeps the input's grid unless
    you give a cell size or a CRS.

    Give a radius, or leave it empty and give stations. The radius is then the candidate whose mean
    goes best with the stations' values, by bivariate Moran's I.
    """

    title = "Focal mean (elevation)"
    section = "predictors"
    keywords = "dem, focal statistics, neighbourhood, moving window, moran, radius"

    def definitions(self) -> list[p.Definition]:
        return [
            p.raster("INPUT", "Elevation, or any raster", "In any CRS."),
            *sources.radius_search(),
            *maps.grid("the input raster’s"),
            *p.advanced(p.number("BAND", "Band", "Counted from 1.", 1, minimum=1, whole=True)),
            *sources.radius_outputs("Focal mean", "In the unit of the input."),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.predictor_maps import focal_mean

        found = focal_mean(output=run.outputs.path("OUTPUT"), **run.given)
        return run.write_radius_search(found)
