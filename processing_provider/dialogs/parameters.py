"""Short ways to define a parameter, each with its label and its help."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import QVariant

Definition = Any  # a QgsProcessingParameterDefinition

_TYPES = Qgis.ProcessingSourceType
_KINDS = {
    "point": _TYPES.Vector,  # so that a table with longitude and latitude is listed too
    "line": _TYPES.VectorLine,
    "polygon": _TYPES.VectorPolygon,
    "geometry": _TYPES.VectorAnyGeometry,
    "table": _TYPES.Vector,  # with or without geometry
    "raster": _TYPES.Raster,
    "layer": _TYPES.MapLayer,
    "file": _TYPES.File,
}


def explained(definition: Definition, help: str) -> Definition:
    definition.setHelp(help)
    return definition


def advanced(*definitions: Definition) -> list[Definition]:
    for definition in definitions:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(definitions)


def vector(
    name: str, label: str, help: str, kind: str = "geometry", optional: bool = False
) -> Definition:
    """``kind``: point, line, polygon, geometry (any of those) or table."""
    source = QgsProcessingParameterFeatureSource(name, label, [int(_KINDS[kind])], None, optional)
    return explained(source, help)


def raster(name: str, label: str, help: str, optional: bool = False) -> Definition:
    return explained(QgsProcessingParameterRasterLayer(name, label, None, optional), help)


def layers(
    name: str, label: str, help: str, kind: str = "layer", optional: bool = False
) -> Definition:
    """``kind``: raster, layer (vectors and rasters) or file."""
    several = QgsProcessingParameterMultipleLayers(name, label, _KINDS[kind], None, optional)
    return explained(several, help)


def field(
    name: str, label: str, help: str, parent: str, default: str | None = None, several: bool = False
) -> Definition:
    """Of any type, since numbers stored as text are parsed. Left empty, it takes its default."""
    chosen = QgsProcessingParameterField(
        name, label, default, parent, allowMultiple=several, optional=True
    )
    return explained(chosen, help)


def number(
    name: str,
    label: str,
    help: str,
    default: float | None = None,
    minimum: float = 0,
    maximum: float = 1e9,
    whole: bool = False,
) -> Definition:
    """With no default it may be left empty."""
    types = Qgis.ProcessingNumberParameterType
    optional = default is None
    value = QgsProcessingParameterNumber(
        name, label, types.Integer if whole else types.Double, default, optional, minimum, maximum
    )
    if not whole:
        value.setMetadata({"widget_wrapper": {"decimals": 3}})
    return explained(value, help)


def text(name: str, label: str, help: str, default: str = "", required: bool = False) -> Definition:
    line = QgsProcessingParameterString(name, label, default or None, False, not required)
    return explained(line, help)


def flag(name: str, label: str, help: str, default: bool = False) -> Definition:
    return explained(QgsProcessingParameterBoolean(name, label, default), help)


def choice(
    name: str, label: str, help: str, options: Sequence[str], default: str | None = None
) -> Definition:
    """One of some static strings. The default is the first, unless given."""
    one = QgsProcessingParameterEnum(
        name, label, list(options), False, default or options[0], usesStaticStrings=True
    )
    return explained(one, help)


def choices(
    name: str, label: str, help: str, options: Sequence[str], default: Sequence[str] = ()
) -> Definition:
    several = QgsProcessingParameterEnum(
        name, label, list(options), True, list(default) or None, True, usesStaticStrings=True
    )
    return explained(several, help)


def file(name: str, label: str, help: str, filter: str, optional: bool = False) -> Definition:
    chosen = QgsProcessingParameterFile(name, label, optional=optional, fileFilter=filter)
    return explained(chosen, help)


def crs(name: str, label: str, help: str) -> Definition:
    return explained(QgsProcessingParameterCrs(name, label, optional=True), help)


def extent(label: str, help: str) -> Definition:
    return explained(QgsProcessingParameterExtent("EXTENT", label, optional=True), help)


def plain_number(value: Any) -> Any:
    """7.0 as 7, and anything else as it is."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def matrix_texts(cells: list[Any]) -> list[str]:
    """A matrix's cells as text, row by row, however QGIS delivers them."""
    flat = [plain_number(c) for cell in cells for c in (cell if isinstance(cell, list) else [cell])]
    return ["" if c is None or isinstance(c, QVariant) else str(c).strip() for c in flat]


def raster_output(
    name: str, label: str, help: str, optional: bool = False, by_default: bool = True
) -> Definition:
    """As with every output, one that is not made by default is optional."""
    optional = optional or not by_default
    output = QgsProcessingParameterRasterDestination(name, label, None, optional, by_default)
    return explained(output, help)


def table_output(
    name: str, label: str, help: str, optional: bool = False, by_default: bool = True
) -> Definition:
    output = QgsProcessingParameterFeatureSink(
        name, label, _TYPES.Vector, None, optional or not by_default, by_default
    )
    return explained(output, help)


def layer_output(name: str, label: str, help: str, optional: bool = False) -> Definition:
    """A table with geometry, which later steps of a model accept as points or polygons."""
    output = table_output(name, label, help, optional)
    output.setDataType(_TYPES.VectorAnyGeometry)
    return output


def file_output(
    name: str, label: str, help: str, filter: str, by_default: bool = True
) -> Definition:
    output = QgsProcessingParameterFileDestination(name, label, filter, None, True, by_default)
    return explained(output, help)


def report_output(help: str, by_default: bool = True) -> Definition:
    return file_output("REPORT", "Report", help, "HTML files (*.html)", by_default)


def folder_output(name: str, label: str, help: str, by_default: bool = True) -> Definition:
    output = QgsProcessingParameterFolderDestination(name, label, None, not by_default, by_default)
    return explained(output, help)


def number_result(name: str, label: str) -> Definition:
    return QgsProcessingOutputNumber(name, label)
