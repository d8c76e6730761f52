from ..dialogs import fits, maps, pcamars, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class MarsFitTool(Tool):
    """Fits multivariate adaptive regression splines (MARS) to one value a station, and maps them.

    MARS finds where each predictor's effect bends, and which predictors act together. It adds
    pairs of hinges one at a time, and then prunes them by generalised cross-validation.

    With a few dozen stations, give only a few predictors, such as the components from “PCA stack”:
    among many, MARS finds chance patterns. The report opens with the error at held-out stations,
    and has the equation, each predictor's importance and its effect.
    """

    title = "MARS: adaptive regression splines"
    section = "methods"
    keywords = "mars, earth, hinge, spline, nonlinear regression, pcamars"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.values(),
            *sources.predictors(),
            pcamars.degree(),
            *maps.grid(),
            *p.advanced(*pcamars.mars_details(), fits.clamp()),
            *fits.outputs(),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.models.mars.model import Mars
        from ...algorithms.workflows.fitting import fit

        method = Mars(
            **run.given.take("degree", "max_terms", "penalty", "clamp"), progress=run.progress
        )
        return run.write_fit(fit(method=method, **run.given))
