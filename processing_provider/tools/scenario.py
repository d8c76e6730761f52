from ...algorithms.choices import LEAST_CHANGE, MOST_CHANGE
from ..dialogs import fits, maps, sources
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class ScenarioTool(Tool):
    """Maps what would happen to the air if one source changed, such as less traffic in a zone.

    Give a saved Blend model and the layers of its fit, as they are today. Then give either a change
    in per cent, with any area that it is confined to, or an edited copy of the source's layer, with
    a road closed or a bypass drawn.

    The first band is the change in the mean: negative is cleaner. Give the map to “Population
    exposure” or “Health impact” as their scenario, to learn who gains and by how much.

    The source's effect is estimated from the model's stations. If they cannot tell it from none, or
    from another source's, the tool says so and makes no map.
    """

    title = "Scenario: what if a source changes"
    section = "maps"
    keywords = "traffic, low-emission zone, clean air zone, road closure, bypass, policy, what if"

    def definitions(self) -> list[p.Definition]:
        return [
            fits.saved_model("The file that Blend saved."),
            sources.raw_layers("As for the fit, before any change."),
            sources.osm("If the fit had one."),
            p.text(
                "SOURCE",
                "Source to change",
                "The label of lines or points in the model. Left empty, it is the model's roads. "
                "If there is a choice, the tool lists the labels.",
            ),
            p.number(
                "CHANGE",
                "Change (%)",
                "-30 is 30% less, and -100 takes the source away.",
                minimum=LEAST_CHANGE,
                maximum=MOST_CHANGE,
            ),
            p.vector(
                "AREA",
                "Only within",
                "Polygons, such as a low-emission zone. Left empty, the source changes everywhere.",
                "polygon",
                optional=True,
            ),
            p.vector(
                "CHANGED",
                "Or the source's layer, edited",
                "A copy of the whole layer with features deleted, added or given other weights.",
                optional=True,
            ),
            *maps.grid(),
            *p.advanced(sources.ready_rasters("As for the fit.")),
            p.raster_output(
                "OUTPUT", "Change", "After less before. The other bands carry its uncertainty."
            ),
            maps.uncertainty("Half the width of the change's 90% interval."),
            p.report_output("The change in a sentence, on a map and in a table."),
            p.number_result("MEAN_CHANGE", "Mean change over the map"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.scenarios import scenario

        found = scenario(**run.given, **run.outputs.paths("OUTPUT", "UNCERTAINTY"))
        run.write_report(found)
        return {"MEAN_CHANGE": found.mean_change}
