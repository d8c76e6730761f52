"""The people and the zones that exposure and health figures are given for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import AirshedError
from ..grid.features import Features
from ..grid.raster import Raster
from ..inputs.layers import Layer, LayerLike, RasterLike, open_either, open_layer, open_raster
from ..maps.exposure import census
from ..maps.exposure.attributes import Attribute
from ..measurements.importer.units import CONCENTRATIONS, unit_named
from ..progress import Progress


@dataclass(frozen=True)
class ZonedPeople:
    layer: Layer  # of the zones
    outlines: Features
    names: list[str]
    census: census.Census
    attributes: dict[str, Attribute]  # by the name of the parameter that asked for each


def optional_raster(raster: RasterLike | None) -> Raster | None:
    return open_raster(raster) if raster else None


def zoned_people(
    raster: Raster,
    population: LayerLike | RasterLike,
    zones: LayerLike,
    count_field: str,
    band: int | None,
    name_field: str,
    fields: Mapping[str, str],
    progress: Progress,
) -> ZonedPeople:
    """Each of ``fields`` is taken from the population's polygons if they have it, or the zones."""
    people, layer = open_either(population), open_layer(zones)
    name_field = name_field or ("name" if layer.has_field("name") else "")
    fields = {name: field for name, field in fields.items() if field}
    of_people = [f for f in fields.values() if isinstance(people, Layer) and people.has_field(f)]
    for name, field in fields.items():
        if field not in of_people and not layer.has_field(field):
            raise AirshedError(f"{name} is “{field}”, and neither POPULATION nor ZONES has it.")
    of_zones = [field for field in fields.values() if field not in of_people]
    outlines = blocks = layer.read([name_field, *of_zones], progress)
    if isinstance(people, Layer):
        blocks = people.read([count_field, *of_people], progress)
        counted = census.from_polygons(blocks, count_field, outlines, raster, progress)
    else:
        if unit_named(people.bands[0].unit) in CONCENTRATIONS:
            raise AirshedError(
                f"POPULATION is “{people.name}”, a map in {people.bands[0].unit}. Give people."
            )
        count = len(people.bands)
        if not 1 <= band <= count if band else count > 1:
            raise AirshedError(
                f"Give a POPULATION_BAND from 1 to {count}, the bands of “{people.name}”."
            )
        counted = census.from_raster(
            people.with_bands([(band or 1) - 1]), outlines, raster, progress
        )
    attributes = {
        name: Attribute(f, (outlines if f in of_zones else blocks).numbers(f), f in of_zones)
        for name, f in fields.items()
    }
    given = outlines.texts(name_field) if name_field else [""] * len(outlines)
    names = [name or f"Zone {number}" for number, name in enumerate(given, 1)]
    return ZonedPeople(layer, outlines, names, counted, attributes)
