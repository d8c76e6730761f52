from ...algorithms.choices import BLEND_OPERATIONS, MEANS_METHODS
from ...algorithms.errors import AirshedError
from ..dialogs import fits, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class CompareMeansTool(Tool):
    """Finds which method best predicts the mean of a station that it has not seen, such as a
    diffusion tube's yearly mean. Samples of any length are adjusted for their seasons first.

    All methods get the same stations, predictors and folds, and do all their tuning again in each
    fold. The report opens with the winner, and whether its lead is more than the luck of where
    the stations stand. It gives each method's errors by kind of site, and maps them.

    Run it with the layers that you mean to map with, then map with the winner's own tool.
    """

    title = "Compare methods on means"
    section = "validation"
    keywords = "cross-validation, compare, accuracy, rmse, random forest, diffusion tubes, annual"

    def definitions(self) -> list[p.Definition]:
        return [
            p.vector("STATIONS", "Stations", "Points with one value each.", "table", optional=True),
            stations.samples(),
            p.text("VALUE_FIELD", "Value field", "The concentration. Left empty, it is “value”."),
            *stations.details(),
            *sources.predictors(operations=BLEND_OPERATIONS),
            fits.methods(
                MEANS_METHODS, "Each is the model of its own tool, with default settings."
            ),
            *fits.comparison_outputs(),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.comparing import compare_means

        if len(values := run.given.take("stations", "samples")) != 1:
            raise AirshedError("Give STATIONS with one value each, or SAMPLES, and not both.")
        return run.write_comparison(compare_means(*values.values(), **run.given))
