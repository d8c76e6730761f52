from ...algorithms.choices import OPERATIONS
from ..dialogs import parameters as p
from ..dialogs import sources
from ..run import Run
from ..tool import Tool


class SamplePredictorsTool(Tool):
    """Adds a column to points for every candidate predictor, computed exactly at each point.

    A vector layer gives densities, buffer statistics, distances, dispersion and the nearest
    feature's weight. A raster gives its value and focal means. Every point comes out, with NULL
    where it lies outside a raster.

    Use it to look at predictors, or to take them to other software. The model tools compute the
    same values themselves.
    """

    title = "Sample predictors"
    section = "predictors"
    keywords = "extract, buffer, distance, traffic load, lur, addresses"

    def definitions(self) -> list[p.Definition]:
        return [
            p.vector("POINTS", "Points", "Stations or addresses.", "point"),
            *sources.predictors("", OPERATIONS),
            p.layer_output(
                "OUTPUT",
                "Points with predictors",
                "Columns are named as in roads_buffer_100. A shapefile would cut the names short.",
            ),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.predictor_maps import sample_predictors

        run.outputs.write_layer("OUTPUT", sample_predictors(**run.given))
