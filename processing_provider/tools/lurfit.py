from ...algorithms.choices import LUR_OPERATIONS
from ..dialogs import fits, maps, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class LurFitTool(Tool):
    """Fits an ordinary land-use regression to one value a station, by the ESCAPE procedure, and
    maps it.

    Candidates enter one at a time while adjusted R² gains more than 0.01, their sign is as expected
    and no earlier sign turns. Then those with p above 0.10, and those with a VIF above 3, are
    dropped.

    Give expected signs in the table of weights, classes and signs: with few stations they are the
    main guard against chance predictors. The held-out error repeats the whole selection in every
    fold.
    """

    title = "LUR: land-use regression"
    section = "methods"
    keywords = "lur, escape, stepwise, regression, annual mean"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.values(),
            *sources.predictors(operations=LUR_OPERATIONS),
            *maps.grid(),
            *p.advanced(fits.selection("escape"), fits.clamp()),
            *fits.outputs(),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.models.lur import Lur
        from ...algorithms.workflows.fitting import fit

        method = Lur(**run.given.take("selection", "clamp"))
        return run.write_fit(fit(method=method, **run.given))
