from ...algorithms.errors import AirshedError
from ..dialogs import parameters as p
from ..dialogs import sources
from ..run import Run
from ..tool import Tool


class RoadTrafficTool(Tool):
    """Gives every road its traffic, from counts where there are any, and else from its class.

    A count goes to the road whose position and class suit it best, spreads along that road, and
    sets the level of the others in its class. The two carriageways of a road share its flow.

    Each line gets “traffic” and “heavy”, in vehicles a day, and “emission”, in which a heavy
    vehicle counts as seven light ones and a tunnel as nothing. “origin” says where the flow came
    from. Give the result to a model as a source, with “emission” as its weight.
    """

    title = "Road traffic"
    section = "predictors"
    keywords = "counts, aadt, aadf, flow, emission, openstreetmap, osm, highway"

    def definitions(self) -> list[p.Definition]:
        return [
            p.vector("INPUT", "Roads", "Lines. Leave it empty to use OSM.", "line", optional=True),
            p.field(
                "CLASS_FIELD",
                "Class of road",
                "OpenStreetMap's classes, or names such as motorway, A road and B road. Other "
                "names need counts. By default: highway, fclass or road_function.",
                "INPUT",
            ),
            sources.osm("A .osm.pbf or .osm file, whose roads are used in place of INPUT."),
            p.vector("COUNTS", "Traffic counts", "Points on the roads.", "point", optional=True),
            p.field("COUNT_FIELD", "Vehicles a day", "All motor vehicles.", "COUNTS"),
            p.field("HEAVY_FIELD", "Heavy vehicles a day", "Lorries and buses.", "COUNTS"),
            p.flag(
                "ONE_DIRECTION",
                "Each count is of one direction",
                "Otherwise a count is of the whole road, with both its carriageways.",
            ),
            *p.advanced(
                p.extent(
                    "Part of the extract",
                    "Read only this part of OSM. Allow 10 km around the study area.",
                )
            ),
            p.layer_output("OUTPUT", "Roads with traffic", "Every line, with its own fields too."),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.road_traffic import road_traffic

        roads = run.given.take("input", "osm")
        if len(roads) != 1:
            raise AirshedError("Give the roads as INPUT or as OSM, and not both.")
        run.outputs.write_layer("OUTPUT", road_traffic(*roads.values(), **run.given))
