"""The file and table that each output will really be, and what it may not replace."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsVectorFileWriter,
)

from ...algorithms.errors import AirshedError
from ...algorithms.files import Move, Stage, is_same_file, require_replaceable, sidecars
from ...algorithms.grid.gdal_errors import gdal_errors, quietly
from ...algorithms.grid.publishing import DATABASES, is_database, table_names
from ...algorithms.grid.raster import TITLE_KEY
from ...algorithms.grid.table_files import SEPARATORS
from ...algorithms.progress import listed
from ..inputs.stored import SERVERS, Stored, on_server
from .tables import WORKBOOKS

RASTER, FOLDER, SINK = "rasterDestination", "folderDestination", "sink"
_PROVIDER_PREFIX = re.compile(r"\w{2,}:")  # as in memory: or postgres:, and unlike C:
_GEOTIFF_SUFFIXES = (".tif", ".tiff")
# These hold several layers, but GDAL can only write one anew, without its formulas and formats.
_DOCUMENTS = (*WORKBOOKS, ".kml", ".kmz", ".gml")


@dataclass(frozen=True)
class Target:
    parameter: str
    kind: str  # the parameter's type
    path: Path
    named_table: str = ""

    @property
    def table(self) -> str:
        return self.named_table or self.path.stem

    @property
    def is_in_database(self) -> bool:
        return self.kind == SINK and self.path.suffix.lower() in DATABASES

    @property
    def stored(self) -> Stored:
        """What it replaces."""
        return Stored(self.path, self.table if self.is_in_database else "")


def destination_text(value: Any, context: QgsProcessingContext) -> str:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    if isinstance(value, QgsProperty):
        value, _ = value.valueAsString(context.expressionContext())
    return str(value) if value else ""


def targets_of(
    tool: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Target]:
    """The outputs for which the user named a file or folder."""
    targets = {}
    for definition in tool.destinationParameterDefinitions():
        name, kind = definition.name(), definition.type()
        value: Any = parameters.get(name)
        text = destination_text(value, context)
        is_defined = isinstance(value, QgsProcessingOutputLayerDefinition)
        if text in ("", QgsProcessing.TEMPORARY_OUTPUT) or (is_defined and value.useRemapping()):
            continue  # with remapping, QGIS appends to an existing layer
        if kind == SINK:
            file, table = _file_and_table(text)
            table = table or (value.createOptions.get("layerName", "") if is_defined else "")
            if file:
                targets[name] = Target(name, kind, file, table)
            continue
        path = Path(tool.parameterAsFileOutput(parameters, name, context))
        if kind == RASTER and path.suffix.lower() not in ("", *_GEOTIFF_SUFFIXES):
            raise AirshedError(f"{name} is written as a GeoTIFF, so its name must end in .tif.")
        if kind == RASTER and not path.suffix:
            path = path.with_name(f"{path.name}.tif")
        targets[name] = Target(name, kind, path)
    return targets


def refuse_clashes(targets: Sequence[Target]) -> None:
    """Before the work: two outputs in one place, and files that hold more than the output."""
    for number, target in enumerate(targets):
        for other in targets[:number]:
            is_other_sheet = target.path.suffix.lower() in WORKBOOKS and target.table != other.table
            can_share = is_other_sheet or target.kind == other.kind == FOLDER
            if target.stored.overlaps(other.stored) and not can_share:
                raise _clash(target.parameter, target.stored, other.parameter)
        if target.kind != FOLDER and target.path.exists():
            tables = [other.table for other in targets if is_same_file(other.path, target.path)]
            _refuse_to_lose_the_rest(target, tables)


def refuse_inputs(targets: Sequence[Target], inputs: Sequence[Stored]) -> None:
    for target in targets:
        for source in inputs:
            # Of a database under a VRT any table may be read, but not one that is yet to be made.
            if target.kind != FOLDER and target.stored.overlaps(source) and not _is_new(target):
                raise _clash(target.parameter, target.stored, "an input")


def refuse_input_on_server(parameter: str, destination: str, inputs: Sequence[Stored]) -> None:
    provider, _, uri = destination.partition(":")
    provider = provider.replace("postgis", "postgres")
    if provider in SERVERS:
        table = on_server(provider, uri.removeprefix("//"))
        if any(map(table.overlaps, inputs)):
            raise _clash(parameter, table, "an input")


def refuse_unnamed(
    stages: Sequence[Stage], moves: Sequence[Move], inputs: Sequence[Stored]
) -> None:
    """After the work, when every file is known: those in a folder, and a format's other parts."""
    read = {file for source in inputs for file in (source.path, *sidecars(source.path))}
    places = Counter(str(move.target).casefold() for move in moves if move.written)
    for move in moves:
        target = move.target
        if places[str(target).casefold()] > 1:
            raise AirshedError(f"Two outputs would both be {target}. Choose another name.")
        if not target.exists():
            continue
        if any(is_same_file(target, file) for file in read):
            raise _clash("The run", Stored(target), "an input")
        stage = next((s for s in stages if move.written and s.folder in move.written.parents), None)
        if stage is not None and not _is_earlier_output(target, stage):
            raise AirshedError(
                f"{stage.name or stage.home.name} would also replace {target}, which Airshed did "
                "not write. Choose another name, or move that file."
            )


def _is_earlier_output(file: Path, stage: Stage) -> bool:
    suffix = file.suffix.lower()
    if stage.name:
        return suffix == ".qml" or (stage.home / stage.name).exists()
    if suffix not in _GEOTIFF_SUFFIXES:
        return True
    with quietly():
        dataset = gdal.Open(str(file))
        return dataset is not None and dataset.GetMetadataItem(TITLE_KEY) is not None


def _is_new(target: Target) -> bool:
    if not (target.is_in_database and is_database(target.path)):
        return False
    return target.table.lower() not in map(str.lower, table_names(target.path))


def _refuse_to_lose_the_rest(target: Target, new_tables: list[str]) -> None:
    path, suffix = target.path, target.path.suffix.lower()
    if not (suffix == ".gdb" and target.is_in_database):
        require_replaceable(path)
    rest: list[str] = []
    if suffix == ".dbf":
        rest = [file.name for file in map(path.with_suffix, (".shp", ".SHP")) if file.exists()]
    elif target.is_in_database and target.named_table and not is_database(path):
        rest = ["something that is no database"] if path.stat().st_size else []
    elif suffix in _DOCUMENTS and gdal.IdentifyDriverEx(str(path), gdal.OF_VECTOR):
        with gdal_errors(f"read {path.name}"), gdal.OpenEx(str(path), gdal.OF_VECTOR) as document:
            layers = map(document.GetLayer, range(document.GetLayerCount()))
            names = [layer.GetName() for layer in layers if layer.GetLayerDefn().GetFieldCount()]
        if len(names) > 1 or target.named_table:
            rest = [name for name in names if name.lower() not in map(str.lower, new_tables)]
    if rest:
        raise AirshedError(
            f"{target.parameter} would replace all of {path}, and with it {listed(rest)}. "
            "Choose another file."
        )


def _clash(parameter: str, stored: Stored, other: str) -> AirshedError:
    place = f"the table “{stored.table}” of {stored.path}" if stored.table else stored.path
    return AirshedError(
        f"{parameter} would overwrite {place}, which is also {other}. Choose another name."
    )


def _file_and_table(text: str) -> tuple[Path | None, str]:
    """As the dialog names them, or as inputs are named. No file for memory or a server."""
    provider, _, rest = text.partition(":")
    if provider in ("ogr", "spatialite"):
        uri = QgsDataSourceUri(rest.removeprefix("//"))
        file, table = (uri.database(), uri.table()) if uri.database() else (rest, "")
        if provider == "spatialite" and Path(file).suffix.lower() not in DATABASES:
            raise AirshedError(f"The name of a SpatiaLite file must end in .sqlite or .db: {file}")
    elif _PROVIDER_PREFIX.match(text):
        return None, ""
    else:
        file, table = text, ""
    file, _, options = file.partition("|")
    table = table or options.partition("layername=")[2].partition("|")[0]
    suffix = Path(file).suffix.lower()
    is_known = suffix in (*DATABASES, *SEPARATORS) or (
        suffix and QgsVectorFileWriter.driverForExtension(suffix)
    )
    if not is_known and Path(file).is_file():
        raise AirshedError(f"{file} is no kind of table. Name a file such as .gpkg or .csv.")
    return Path(file if is_known else f"{file}.gpkg"), table
