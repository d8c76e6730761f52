from ..dialogs import fits, maps, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class SpacetimeFitTool(Tool):
    """Fits the space-time model that the FLUR paper compares itself with, and maps the day.

    Its Eq. 14 adds up fixed effects of the predictors, a spatial field for each hour, a daily
    course that all places share, and noise. All are fitted by maximum likelihood. Unlike in FLUR, a
    predictor's effect is the same at every hour, and what the predictors leave is kriged.

    Predictors are chosen as in FLUR, and may be left out altogether. The output is a diurnal
    surface with 90% intervals, which the time-of-day dock, “Time slices” and “Exposure” read.
    """

    title = "Space-time model"
    section = "methods"
    keywords = "d-stem, spatiotemporal, kriging, maximum likelihood, diurnal, time of day"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.curves(),
            *sources.predictors(),
            *maps.grid(),
            *p.advanced(fits.components(), fits.selection("auto"), fits.clamp()),
            *fits.outputs("Diurnal surface", uncertainty=True),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.models.spacetime import Spacetime
        from ...algorithms.workflows.fitting import fit

        method = Spacetime(
            **run.given.take("selection", "components", "clamp"), progress=run.progress
        )
        return run.write_fit(fit(method=method, **run.given))
