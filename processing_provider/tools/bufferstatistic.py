from ..dialogs import maps, sources
from ..dialogs import parameters as p
from ..run import Run
from ..tool import Tool


class BufferStatisticTool(Tool):
    """Maps the count of points, the length of lines (m) or the area of polygons (m²) in a circle
    around each cell.

    With a weight field it gives the weighted sum: traffic times road length is the traffic load,
    and a polygon's population counts by the share of its area in the circle.
    """

    title = "Buffer statistic"
    section = "predictors"
    keywords = "buffer, count, road length, traffic load, area, circle, lur"

    def definitions(self) -> list[p.Definition]:
        return [
            *sources.weighted_input(),
            p.number("RADIUS", "Radius (m)", "Of the circle.", 100),
            *maps.grid(),
            p.raster_output("OUTPUT", "Buffer statistic", "Count, m or m², times any weight."),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.predictor_maps import map_predictor

        map_predictor(operation="buffer", output=run.outputs.path("OUTPUT"), **run.given)
