from ..dialogs import maps
from ..dialogs import parameters as p
from ..run import Run
from ..tool import Tool


class DistanceTool(Tool):
    """Maps the distance in metres from each cell's centre to the nearest point, line or polygon.

    Distances are to the geometry itself, not to a rasterised copy, and features outside the extent
    count. Inside a polygon the distance is 0.
    """

    title = "Distance to features"
    section = "predictors"
    keywords = "proximity, nearest, roads, euclidean, log distance"

    def definitions(self) -> list[p.Definition]:
        return [
            p.vector("INPUT", "Points, lines or polygons", "In any CRS."),
            p.flag(
                "LOG",
                "Natural logarithm",
                "Of the distance floored at 5 m, as land-use regression often uses it.",
            ),
            *maps.grid(),
            p.raster_output("OUTPUT", "Distance", "Metres, or their logarithm."),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.predictor_maps import map_predictor

        operation = "log_distance" if run.given.pop("log") else "distance"
        map_predictor(operation=operation, output=run.outputs.path("OUTPUT"), **run.given)
