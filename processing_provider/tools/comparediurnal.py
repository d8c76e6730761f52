from ...algorithms.choices import BLEND_OPERATIONS, DIURNAL_METHODS
from ..dialogs import fits, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class CompareDiurnalTool(Tool):
    """Finds which method best predicts the diurnal curve of a station that it has not seen.

    All methods get the same stations, predictors and folds, and do all their tuning again in each
    fold. The report opens with the winner, and whether its lead is more than the luck of where
    the stations stand. It has the FLUR paper's Table 3, held out, and maps each method's errors.

    Run it with the layers that you mean to map with, then map with the winner's own tool.
    """

    title = "Compare methods on diurnal curves"
    section = "validation"
    keywords = "cross-validation, compare, leave-one-out, accuracy, rmse, random forest, diurnal"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.curves(),
            *sources.predictors(operations=BLEND_OPERATIONS),
            fits.methods(
                DIURNAL_METHODS,
                "idw and kriging interpolate the curves' component scores. flur, spacetime and "
                "blend are the models of their own tools, with default settings.",
            ),
            *fits.comparison_outputs(),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.comparing import compare_diurnal

        return run.write_comparison(compare_diurnal(**run.given))
