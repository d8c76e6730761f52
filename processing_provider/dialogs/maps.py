"""The parameters of maps: where they lie, and what comes with them."""

from __future__ import annotations

from . import parameters as p
from .parameters import Definition


def grid(default_cell: str = "") -> list[Definition]:
    """``default_cell`` says what an empty CELL_SIZE means, where a tool has its own rule."""
    default_cell = default_cell or (
        "that of the finest ready raster, or else a round size that gives about 4 million cells"
    )
    return [
        p.vector(
            "MASK",
            "Study area",
            "Polygons. The map covers their bounds, and cells outside them are nodata.",
            "polygon",
            optional=True,
        ),
        p.number("CELL_SIZE", "Cell size (m)", f"Left empty, it is {default_cell}."),
        *p.advanced(
            p.extent(
                "Extent",
                "Left empty, it is the study area's, or else the overlap of the ready rasters, or "
                "else the input's bounds with a margin.",
            ),
            p.crs(
                "CRS",
                "Output CRS",
                "Must be in metres. Left empty, it is the study area's, the input's or a layer's, "
                "if that is in metres and true to scale there, or else the local UTM zone.",
            ),
        ),
    ]


def concentrations() -> Definition:
    help = "From a time-of-day model, or any one-band map of concentrations."
    return p.raster("INPUT", "Diurnal surface or map", help)


def uncertainty(help: str) -> Definition:
    return p.raster_output("UNCERTAINTY", "Uncertainty", help, by_default=False)


def colour_range() -> Definition:
    return p.text(
        "COLOUR_RANGE",
        "Colour scale (low,high)",
        "Such as 0,60. Give the same to maps that are to be compared. Left empty, it fits the map.",
    )


def figure(name: str, label: str, help: str) -> Definition:
    kinds = "PNG files (*.png);;SVG files (*.svg);;PDF files (*.pdf)"
    return p.file_output(name, label, help, kinds, by_default=False)
