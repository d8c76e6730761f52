"""The parameters that the tools for zones share."""

from __future__ import annotations

from qgis.core import Qgis, QgsProcessingParameterMapLayer

from . import parameters as p
from .parameters import Definition


def people_and_zones() -> list[Definition]:
    types = [int(Qgis.ProcessingSourceType.Raster), int(Qgis.ProcessingSourceType.VectorPolygon)]
    return [
        p.explained(
            QgsProcessingParameterMapLayer("POPULATION", "Population", types=types),
            "A raster of people per cell (not per km²), or polygons with a count of people.",
        ),
        # Typed, because QGIS 3.44's field chooser crashes when its layer is a raster.
        p.text(
            "POPULATION_FIELD",
            "Field with each polygon's people",
            "The name of a field that holds a count, not a density. A raster needs none.",
            "population",
        ),
        p.vector("ZONES", "Zones", "Districts, or the study area's boundary.", "polygon"),
    ]


def scenario(gives: str) -> Definition:
    help = f"A scenario's map, or any one-band map of after less before. {gives}"
    return p.raster("SCENARIO", "Scenario", help, optional=True)


def details() -> list[Definition]:
    return p.advanced(
        p.raster(
            "UNCERTAINTY",
            "Uncertainty of a one-band map",
            "Half the width of its 90% interval, as the tool that made the map writes it. A "
            "surface needs none.",
            optional=True,
        ),
        p.field(
            "NAME_FIELD",
            "Zone names",
            "For the report. Left empty, it uses a field “name”, or numbers the zones.",
            "ZONES",
        ),
        p.number(
            "POPULATION_BAND",
            "Population band",
            "Which band to use, where a raster has several, as for age groups.",
            minimum=1,
            whole=True,
        ),
    )
