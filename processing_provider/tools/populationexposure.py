from ...algorithms.errors import AirshedError
from ..dialogs import maps, times, zones
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class PopulationExposureTool(Tool):
    """Gives each zone's population-weighted mean, and the people who live above some thresholds.

    The population is a raster of people per cell, on any grid, or polygons with a count. People
    are spread evenly over their cell or polygon and shared out by exact area, so none is lost.

    Each zone gets “population”, the “mean” of the day, the hourly means h00 to h23 and, with a
    threshold, “above” and “above_pct”. Several thresholds give “above_20”, “above_40” and so on.
    Where the map has intervals, so do the means and counts, and each person is counted by their
    chance of being above the threshold. People who live off the map are counted in “off_map” and
    left out of the means. Zones may overlap.
    """

    title = "Population exposure"
    section = "maps"
    keywords = (
        "population-weighted, districts, census, zones, threshold, limit value, guideline, "
        "deprivation, equity, quintiles"
    )

    def definitions(self) -> list[p.Definition]:
        return [
            maps.concentrations(),
            *zones.people_and_zones(),
            p.text(
                "THRESHOLD",
                "Thresholds",
                "In the map's unit, for the mean: one such as 12.5, or several such as 20, 40.",
            ),
            zones.scenario("It adds each zone's “gain”."),
            p.text(
                "GROUP_FIELD",
                "Field to compare fifths of the people by",
                "A number such as deprivation, of the population's polygons or else of the zones.",
            ),
            *p.advanced(
                times.clock_time("START", "Start", "Of a period of a dated surface."),
                times.clock_time("END", "End", "Not included. Left empty, the record's end."),
                *times.days_and_months(),
            ),
            *zones.details(),
            p.layer_output("OUTPUT", "Exposure by zone", "Every zone, with its figures."),
            p.table_output(
                "FIFTHS",
                "Exposure by fifths",
                "The same figures for each fifth of the people, from the field's lowest values up.",
                by_default=False,
            ),
            p.report_output(
                "The finding, a map, the zones from worst to best, and what is assumed."
            ),
            p.number_result("MEAN", "Population-weighted mean of all zones"),
            p.number_result("PEOPLE", "People in the zones"),
            p.number_result("OFF_MAP", "People in the zones but off the map"),
            p.number_result("IN_NO_ZONE", "People in no zone"),
            p.number_result("ABOVE", "People above the first threshold"),
            p.number_result("GAIN", "Fall in the mean under the scenario"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.population import population_exposure

        if run.outputs.wanted("FIFTHS") and not run.given.get("group_field"):
            raise AirshedError("FIFTHS needs a GROUP_FIELD to divide the people by.")
        found = population_exposure(**run.given)
        run.write_report(found)
        run.outputs.write_layer("OUTPUT", found.zones)
        run.outputs.write_layer("FIFTHS", found.fifths)
        overall = found.figures.overall
        return {
            "MEAN": overall["mean"],
            "PEOPLE": overall["population"],
            "OFF_MAP": overall["off_map"],
            "IN_NO_ZONE": found.figures.in_no_zone,
            "ABOVE": next((overall[name] for name in found.figures.thresholds), None),
            "GAIN": overall.get("gain"),
        }
