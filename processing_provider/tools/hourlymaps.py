from ...algorithms.choices import BLEND_OPERATIONS
from ..dialogs import fits, maps, sources, stations, times
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class HourlyMapsTool(Tool):
    """Maps real hours, one or a range, from the whole record of measurements and your layers.

    Each map is the usual day at that place, as “Blend” finds it, plus that hour's departure from
    the usual, spread from the stations that were measuring. So give the longest record that you
    have, not only the hours to map. Stations may come and go.

    The output has a band for each hour, and animates in the Temporal Controller. The report gives
    the error at held-out stations in these hours, and what drives the maps.
    """

    title = "Hourly maps, by Blend"
    section = "models"
    keywords = "blend, hourly, episode, real hours, space-time, kriging, uncertainty"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.series(),
            times.clock_time("START", "First hour", "The start of the first hour to map.", True),
            times.clock_time("END", "End", "Not included. Left empty, one hour is mapped."),
            *sources.predictors(points="", operations=BLEND_OPERATIONS),
            *maps.grid(),
            *p.advanced(fits.clamp(), fits.type_field(), fits.folds(), fits.seed()),
            p.raster_output("OUTPUT", "Hourly maps", "A band for each hour that was measured."),
            maps.uncertainty("Half the width of the 90% interval, with the same bands."),
            p.raster_output(
                "EXTRAPOLATED",
                "Places unlike any station",
                "1 where land use or location is far from every station's, and 0 elsewhere.",
                by_default=False,
            ),
            p.report_output("Held-out scores first, then the maps and what drives them."),
            p.number_result("RMSE", "Held-out RMSE"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.hourly_mapping import hourly_maps

        found = hourly_maps(
            **run.given, **run.outputs.paths("OUTPUT", "UNCERTAINTY", "EXTRAPOLATED")
        )
        run.write_report(found)
        return {"RMSE": found.scores.rmse if found.scores else None}
