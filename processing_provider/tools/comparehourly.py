from ...algorithms.choices import BLEND_OPERATIONS, HOURLY_METHODS
from ..dialogs import fits, maps, sources, stations, times
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class CompareHourlyTool(Tool):
    """Finds which method best predicts real hours at a station that it has not seen.

    This is the PCAMARS paper's study, on a seeded sample of hours. All methods get the same
    stations, hours and folds, and do all their tuning again in each fold. The report opens with the
    winner, and whether its lead is more than the luck of where the stations stand. It has the
    paper's tables by month, the methods' maps side by side, and a map of each method's errors.

    With measurements alone it compares the interpolators. Elevation adds cokriging and MARS3, and
    other layers add land-use regression and PCAMARS. The forest takes most of the time.
    """

    title = "Compare methods on single hours"
    section = "validation"
    keywords = "cross-validation, compare, leave-one-out, accuracy, rmse, kriging, pcamars, hourly"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.series(),
            *sources.predictors(operations=BLEND_OPERATIONS),
            p.raster(
                "DEM",
                "Elevation",
                "For cokriging, mars3 and pcamars. It is a raw layer for the other methods too.",
                optional=True,
            ),
            *stations.weather(),
            fits.methods(
                HOURLY_METHODS,
                "mars3 is MARS on x, y and elevation. blend is the model of “Hourly maps”. The "
                "others are those of their own tools, with default settings. Only pcamars uses "
                "the weather.",
            ),
            p.number(
                "HOURS",
                "Hours to sample",
                "Drawn evenly from the months: 120 of one year are ten a month, as in the paper.",
                120,
                minimum=1,
                maximum=10_000,
                whole=True,
            ),
            *p.advanced(
                times.clock_time("START", "Sample from", "Left empty, from the first hour."),
                times.clock_time("END", "Sample until", "Exclusive. Left empty, to the last."),
            ),
            *maps.grid("500 m for the layers of pcamars, as in its paper"),
            *fits.comparison_outputs(),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.comparing import compare_hourly

        return run.write_comparison(compare_hourly(**run.given))
