from ..dialogs import fits, maps, sources, times
from ..dialogs import parameters as p
from ..run import Run
from ..tool import Tool


class PredictTool(Tool):
    """Applies a saved model to points or to another grid.

    Give the layers of the fit, in any order: each is known by its content or its name. Layers of
    another area or year that have other names are taken in the order of the fit, unless they look
    swapped. Weights and classes come from the model.

    Points get “predicted”, or h00 to h23 and “mean” from a time-of-day model. “extrapolated” is 1
    where a place is unlike any station. Models with uncertainty add “lower” and “upper”, the 90%
    interval, and one for each hour. Without points, the output is a map.

    A Blend of measurements also takes a first hour and an end. Points then get “predicted”, their
    mean over those hours, and “coverage”, the per cent of them that was measured. The map gets a
    band for each hour. A Blend of samples takes them too, and gives the mean of that period.

    A model from “PCA stack” gives its components, of the rasters that you give.
    """

    title = "Predict"
    section = "models"
    keywords = "apply model, addresses, points, another grid, interval"

    def definitions(self) -> list[p.Definition]:
        return [
            fits.saved_model("The file that a model tool saved."),
            sources.raw_layers("As for the fit, with any elevation."),
            sources.osm("If the fit had one. It may be of another place or year."),
            sources.ready_rasters("As for the fit."),
            p.vector(
                "POINTS",
                "Points",
                "Addresses or stations, with any columns that the model uses as predictors.",
                "point",
                optional=True,
            ),
            times.clock_time(
                "START", "First hour", "For real hours, from a model of measurements or samples."
            ),
            times.clock_time("END", "End", "Not included. Left empty, it is that one hour."),
            *maps.grid(),
            *p.advanced(
                p.field(
                    "PREDICTOR_FIELDS",
                    "Predictor columns",
                    "Only needed if their names differ from the fit's. Give them in its order.",
                    "POINTS",
                    several=True,
                )
            ),
            p.raster_output(
                "OUTPUT",
                "Map",
                "Made when no points are given, or a grid is given too.",
                optional=True,
            ),
            maps.uncertainty("Half the width of the 90% interval, from models that have one."),
            p.layer_output(
                "OUTPUT_POINTS",
                "Points with predictions",
                "Every point, with NULL where it lies outside a predictor.",
                optional=True,
            ),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.predicting import predict

        given = run.given
        if not run.outputs.wanted("OUTPUT_POINTS"):
            given.take("points")
        # The dialog asks for a temporary map by default, which those who give points rarely want.
        asks_for_map = run.outputs.is_file("OUTPUT") or run.outputs.wanted("UNCERTAINTY")
        if "points" not in given or given["area"].is_given or asks_for_map:
            given.update(run.outputs.paths("OUTPUT", "UNCERTAINTY"))
        run.outputs.write_layer("OUTPUT_POINTS", predict(**given))
