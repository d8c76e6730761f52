"""A run's parameters as plain values, in whatever form dialogs, models and scripts give them."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import numpy as np
from qgis.core import Qgis, QgsMapLayer, QgsProcessingAlgorithm, QgsProcessingContext, QgsProperty
from qgis.PyQt.QtCore import QTime, QVariant

from ...algorithms.errors import AirshedError
from ...algorithms.grid.raster import Raster
from ...algorithms.progress import Progress
from ..dialogs.parameters import Definition, matrix_texts, plain_number
from .layers import LayerInput, RasterInput, VectorInput, crs_text, plain_value
from .stored import Stored
from .table_files import from_its_file


class ParameterReader:
    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        layers: dict[str, list[LayerInput]],
    ) -> None:
        self._tool, self._context, self._layers = tool, context, layers
        self._definitions = {
            d.name(): d for d in tool.parameterDefinitions() if not d.isDestination()
        }
        evaluated = {name: _evaluated(parameters.get(name), context) for name in self._definitions}
        self._given = {name: value for name, value in evaluated.items() if not _is_empty(value)}

    def read(self, progress: Progress) -> dict[str, Any]:
        """By name in lower case. One that is empty, and has no default, is None."""
        values: dict[str, Any] = {}
        for name, definition in self._definitions.items():
            if name in self._layers:
                value = self._opened(definition, progress)
            elif name in self._given or not _is_empty(definition.defaultValue()):
                value = self._value(definition, values)
            elif definition.flags() & Qgis.ProcessingParameterFlag.Optional:
                value = None
            else:
                raise AirshedError(f"{name} is needed.")
            values[name.lower()] = value
        if "EXTENT" in self._given:
            values["extent_crs"] = crs_text(self._as("ExtentCrs", "EXTENT"))
        return values

    def settings(self, values: dict[str, Any]) -> dict[str, Any]:
        """Of what was read, all but layers and paths: for a result to say how it was made."""
        return {
            name: plain_number(values[name.lower()])
            for name, definition in self._definitions.items()
            if definition.type() in ("number", "string", "boolean", "enum", "field")
            and not _is_empty(values[name.lower()])
        }

    def stored(self) -> list[Stored]:
        """The files and tables that the run reads."""
        found = [place for own in self._layers.values() for layer in own for place in layer.stored]
        for name in self._given.keys() - self._layers.keys():
            if self._definitions[name].type() in ("file", "multilayer"):
                found += [Stored(Path(file)) for file in self._files(name) if file]
        return found

    def _opened(self, definition: Definition, progress: Progress) -> Any:
        layers = [
            from_its_file(layer, progress)
            if isinstance(layer, VectorInput)
            else cast(RasterInput, layer).open(progress)
            for layer in self._layers[definition.name()]
        ]
        if definition.type() != "multilayer":
            return layers[0]
        only_rasters = definition.layerType() == Qgis.ProcessingSourceType.Raster
        if only_rasters and not all(isinstance(layer, Raster) for layer in layers):
            raise AirshedError(f"{definition.name()} takes rasters only.")
        return layers

    def _value(self, definition: Definition, earlier: dict[str, Any]) -> Any:
        name, kind = definition.name(), definition.type()
        given = self._given.get(name)
        if kind == "number":
            _require_number(name, given)
            is_whole = definition.dataType() == Qgis.ProcessingNumberParameterType.Integer
            return self._as("Int" if is_whole else "Double", name)
        if kind == "boolean":
            return self._as("Boolean", name)
        if kind == "enum" and definition.allowMultiple():
            return definition.defaultValue() if given is None else self._as("EnumStrings", name)
        if kind == "enum":
            return self._as("EnumString", name)
        if kind == "field" and definition.allowMultiple():
            parent = earlier.get(definition.parentLayerParameterName().lower())
            return _fields(self._as("Strings", name), parent)
        if kind == "crs":
            if not (crs := crs_text(self._as("Crs", name))) and isinstance(given, (str, int)):
                raise AirshedError(f"{name} is no known CRS. Write it as EPSG:25830.")
            return crs
        if kind == "extent":
            box = self._as("Extent", name)
            return box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        if kind == "matrix":
            return matrix_texts(self._as("Matrix", name))
        if kind == "multilayer":
            return self._files(name)
        if given is None or isinstance(given, (str, QVariant)):
            return self._as("String", name).strip()
        return _as_text(given)

    def _files(self, name: str) -> list[str]:
        """A layer stands for its file."""
        value = self._given[name]
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, QgsMapLayer) for item in items):
            return [LayerInput(layer).path for layer in items]
        return self._as("FileList", name)

    def _as(self, kind: str, name: str) -> Any:
        """QGIS's own reading, which gives the default of what is not given."""
        return getattr(self._tool, f"parameterAs{kind}")(self._given, name, self._context)


def _evaluated(value: Any, context: QgsProcessingContext) -> Any:
    """QGIS would read an expression that gives NULL, and numpy's whole numbers, as 0."""
    if isinstance(value, QgsProperty):
        value, _ = value.value(context.expressionContext())
    return value.item() if isinstance(value, (np.number, np.bool_)) else value


def _is_empty(value: Any) -> bool:
    if isinstance(value, QVariant):
        return value.isNull()
    return value is None or (isinstance(value, (str, list)) and not value)


def _require_number(name: str, given: Any) -> None:
    """QGIS reads what is no number, such as “40,50”, as 0 or as the default."""
    try:
        if given is not None and not np.isfinite(float(given)):
            raise ValueError
    except (TypeError, ValueError):
        raise AirshedError(f"{name} must be one number such as 2.5, and is “{given}”.") from None


def _fields(texts: list[str], layer: Any) -> list[str]:
    """QGIS splits at semicolons only."""
    if len(texts) == 1 and not (layer and layer.has_field(texts[0])):
        texts = texts[0].split(",")
    return [text.strip() for text in texts if text.strip()]


def _as_text(value: Any) -> str:
    """Scripts pass lists and Python's dates, of which QGIS silently makes empty text."""
    if isinstance(value, QTime):
        value = value.toPyTime()
    if isinstance(value, datetime.time):
        return value.isoformat("minutes")
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ", ".join(map(_as_text, value))  # with no space, [40, 5] could be 40.5
    plain = plain_value(plain_number(value))
    return "" if plain is None else str(plain)
