"""A scenario's map with known terms and draws, on the grid of the planted surface."""

from gis import UTM, WEST
from planted_surface import CELL, NORTH

from airshed.algorithms.grid.area import Area
from airshed.algorithms.grid.grid import Grid
from airshed.algorithms.maps.change_map import write_change_map
from airshed.algorithms.measurements.span import Span
from airshed.algorithms.progress import Progress
from airshed.algorithms.provenance import Provenance
from airshed.algorithms.quantity import Quantity


def write_change(path, terms, draws, pollutant="NO2", **options):
    grid = Grid(UTM, WEST, NORTH, CELL, CELL, terms.shape[2], terms.shape[1])
    write_change_map(
        path,
        Area(grid),
        lambda tile: terms[(slice(None), *grid.slices(tile))],
        draws,
        Quantity(pollutant, "µg/m³"),
        Span(),
        "30% less traffic",
        Provenance("Blend"),
        Progress(),
        **options,
    )
    return str(path)
