"""The parameters that give sources, and the predictors to make of them."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterMatrix

from ...algorithms.choices import (
    CRITERIA,
    DEFAULT_OPERATIONS,
    DEFAULT_RADII,
    OPERATIONS,
    OPTION_COLUMNS,
)
from . import parameters as p
from . import stations
from .parameters import Definition

OPTIONS_EDITOR = "airshed_source_options"  # ui/sources, which only the desktop loads


def predictors(
    points: str = "STATIONS", operations: tuple[str, ...] = DEFAULT_OPERATIONS
) -> list[Definition]:
    """``points`` is the layer that PREDICTOR_FIELDS are columns of; '' leaves them out."""
    fields = p.field(
        "PREDICTOR_FIELDS",
        "Predictor columns",
        "Columns of the points, used as they are; −999 is missing. A model that keeps one "
        "has no map.",
        points,
        several=True,
    )
    return [
        osm(),
        raw_layers(),
        options(),
        ready_rasters(),
        *p.advanced(
            *([fields] if points else []),
            radii(),
            p.choices(
                "OPERATIONS",
                "Candidates from each vector layer",
                "density: kernel density at each radius. buffer: count, length or area in each "
                "circle. distance, log_distance, inverse_distance: to the nearest feature, "
                "the last two floored at 5 m. nearest: that feature's weight field. dispersion: "
                "the sum over all lines or points of their weight, falling with distance as "
                "pollution does, at three rates.",
                OPERATIONS,
                operations,
            ),
        ),
    ]


def raw_layers(help: str = "") -> Definition:
    help = help or (
        "Roads, points of interest, population, elevation and the like. A vector layer gives "
        "densities and distances, and a raster its value and focal means, at each candidate radius."
    )
    return p.layers("SOURCES", "Raw layers", help, optional=True)


def osm(help: str = "") -> Definition:
    help = help or (
        "A downloaded .osm.pbf or .osm file. It stands for roads with typical traffic, buildings, "
        "green space, industry and points of interest. Only the study area and its margin are read."
    )
    return p.file(
        "OSM", "OpenStreetMap extract", help, "OpenStreetMap (*.pbf *.osm)", optional=True
    )


def options() -> Definition:
    table = QgsProcessingParameterMatrix(
        "SOURCE_OPTIONS",
        "Weights, classes and signs",
        1,
        False,
        list(OPTION_COLUMNS),
        optional=True,
    )
    editor = f"{__name__.rsplit('.', 3)[0]}.ui.sources.factory.EditorForQgis3"
    table.setMetadata({"widget_wrapper": {"widget_type": OPTIONS_EDITOR, "class": editor}})
    return p.explained(
        table,
        "Weight: a field such as traffic. Classes: a field whose every value makes a source. "
        "Effect: the expected sign, for selection by the ESCAPE rules. Label: its name in the "
        "report. In a script, each row is five cells: the layer's position from 1, or a layer's or "
        "column's name; the label; the weight; the class field; and +, - or nothing.",
    )


def ready_rasters(help: str = "Each band is a predictor as it is.") -> Definition:
    return p.layers("PREDICTORS", "Ready predictor rasters", help, "raster", optional=True)


def weighted_input() -> list[Definition]:
    return [
        p.vector("INPUT", "Points, lines or polygons", "In any CRS."),
        p.field(
            "WEIGHT_FIELD",
            "Weight field",
            "Multiplies a point's count or a line's length, such as traffic. A polygon's weight, "
            "such as its population, is spread evenly over it. Features with no number are "
            "skipped.",
            "INPUT",
        ),
    ]


def radii() -> Definition:
    default = ",".join(f"{radius:g}" for radius in DEFAULT_RADII)
    return p.text("RADII", "Candidate radii (m)", "Metres, with commas between.", default)


def criterion() -> Definition:
    return p.choice(
        "CRITERION",
        "Criterion for the radius",
        "moran: the largest bivariate Moran's I, whatever its sign, as in the PCAMARS paper. "
        "pearson: the correlation at the stations themselves. lee: Lee's L, which blends the two.",
        list(CRITERIA),
    )


def radius_search() -> list[Definition]:
    return [
        p.number("RADIUS", "Radius (m)", "Left empty, it is chosen with the stations."),
        *stations.values(optional=True),
        *p.advanced(
            radii(),
            criterion(),
            p.choice(
                "EXPECTED_SIGN",
                "Expected sign",
                "The direction of the effect, for the pearson and lee criteria.",
                ("either", "+", "-"),
            ),
        ),
    ]


def radius_outputs(map_label: str, help: str) -> list[Definition]:
    return [
        p.raster_output("OUTPUT", map_label, help),
        p.table_output(
            "PROFILE",
            "Profile by radius",
            "Moran's I, Pearson's r and Lee's L at each radius.",
            by_default=False,
        ),
        p.report_output("The profile as a plot and a table, and the map.", by_default=False),
        p.number_result("CHOSEN_RADIUS", "Radius (m)"),
        p.number_result("MORAN_I", "Moran's I at that radius"),
        p.number_result("P_VALUE", "Permutation p-value, allowing for the search"),
    ]
