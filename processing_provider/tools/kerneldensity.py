from ...algorithms.choices import KERNEL_NAMES
from ..dialogs import maps, sources
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class KernelDensityTool(Tool):
    """Maps the density of points, lines or polygons around each cell, as weight per km².

    Points give a count, lines their km and polygons their km², each times any weight. The kernel
    integrates to the weight, and features outside the extent count if they are within reach.

    Give a radius, or leave it empty and give stations. The radius is then the candidate whose
    density goes best with the stations' values, by bivariate Moran's I. Ask for the report to see
    the profile.
    """

    title = "Kernel density"
    section = "predictors"
    keywords = "kde, heatmap, line density, roads, moran, radius"

    def definitions(self) -> list[p.Definition]:
        return [
            *sources.weighted_input(),
            *sources.radius_search(),
            *maps.grid(),
            *p.advanced(
                p.choice(
                    "KERNEL", "Kernel", "How weight falls off towards the radius.", KERNEL_NAMES
                )
            ),
            *sources.radius_outputs("Density", "Weight per km², and exactly 0 out of reach."),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.predictor_maps import map_predictor

        found = map_predictor(operation="density", output=run.outputs.path("OUTPUT"), **run.given)
        return run.write_radius_search(found)
