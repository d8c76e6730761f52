from ..dialogs import fits, maps, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class FlurFitTool(Tool):
    """Fits the FLUR paper's model to the stations' diurnal curves, and maps every time of day.

    Each curve is smoothed with Fourier functions and reduced to a few functional principal
    components. Each component's score is regressed on the same predictors, so that their effects
    change through the day.

    Give raw layers, ready rasters or columns. The output is a diurnal surface: it loads as the
    day's mean, and the time-of-day dock, “Time slices” and “Exposure” read any time from it. The
    report opens with the error at held-out stations.
    """

    title = "FLUR: functional land-use regression"
    section = "methods"
    keywords = "flur, fpca, diurnal, time of day, land-use regression, fourier"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.curves(),
            *sources.predictors(),
            *maps.grid(),
            *p.advanced(
                fits.components(),
                p.number(
                    "SMOOTHING",
                    "Smoothing penalty",
                    "On harmonic acceleration. Left empty, it is chosen by GCV; 0 means none.",
                ),
                fits.selection("auto"),
                fits.clamp(),
            ),
            *fits.outputs("Diurnal surface"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.models.flur import Flur
        from ...algorithms.workflows.fitting import fit

        method = Flur(**run.given.take("components", "smoothing", "selection", "clamp"))
        return run.write_fit(fit(method=method, **run.given))
