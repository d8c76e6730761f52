"""A run's outputs. They appear together when it succeeds, and load named and styled."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...algorithms.files import Stage, is_same_file, os_errors, staging
from ...algorithms.grid.publishing import Changes, prepared
from ...algorithms.grid.raster import Raster
from ...algorithms.inputs.layers import ExtendedLayer, TableLayer
from ...algorithms.progress import Progress
from ..inputs.stored import Stored
from . import styles, tables, targets
from .loaded import LoadedLayers
from .styles import Style
from .targets import FOLDER, RASTER, SINK, Target

# A memory layer is filled row by row, so a longer temporary table goes to a temporary GeoPackage.
_MOST_MEMORY_ROWS = 20_000


class Outputs:
    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        progress: Progress,
        inputs: Sequence[Stored],
        loaded: LoadedLayers,
    ) -> None:
        """It never replaces the ``inputs``. The ``loaded`` layers may show what it does replace."""
        self._tool, self._parameters, self._context = tool, parameters, context
        self._progress, self._inputs, self._loaded = progress, inputs, loaded
        self._named = targets.targets_of(tool, parameters, context)
        self._stack = ExitStack()
        self._stages: list[Stage] = []
        self._written: dict[str, Target] = {}
        self._titles: dict[str, str] = {}  # of those that are layers
        self._styles: dict[str, Style] = {}
        self.results: dict[str, Any] = {}

    def __enter__(self) -> Outputs:
        """What cannot or may not be written is refused before the work."""
        named = list(self._named.values())
        with os_errors("the outputs"):
            targets.refuse_inputs(named, self._inputs)
            for name in (d.name() for d in self._tool.destinationParameterDefinitions()):
                targets.refuse_input_on_server(name, self._destination(name), self._inputs)
            targets.refuse_clashes(named)
            self._loaded.refuse_unsaved_edits([t.stored for t in named if t.kind != FOLDER])
        with self._stack:
            for target in named:
                self._stage(target)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, traceback)
            return
        with self._stack:
            self._style_rasters()
            with prepared(self._stages, self._progress) as changes:
                styles.keep_users_files(changes.moves, self._progress)
                targets.refuse_unnamed(self._stages, changes.moves, self._inputs)
                styles_of = {
                    t.stored: self._styles[n] for n, t in self._written.items() if n in self._styles
                }
                self._loaded.apply(changes, self._context, styles_of, self._progress)
        for name, target in self._written.items():
            if target.kind in (RASTER, SINK):
                self._give(name, self._source(target, changes))
        for name, title in self._titles.items():
            label, style = (
                self._tool.parameterDefinition(name).description(),
                self._styles.get(name),
            )
            styles.on_loading(self._context, self.results[name], label, title, style)

    def wanted(self, name: str) -> bool:
        return bool(self._destination(name))

    def is_file(self, name: str) -> bool:
        """Whether the user named a file for it, rather than taking a temporary one."""
        return name in self._named

    def path(self, name: str) -> Path:
        """Where to write a raster, file or folder. It moves into place when the run succeeds."""
        if name not in self._written:
            self._written[name] = self._named.get(name) or Target(
                name,
                self._tool.parameterDefinition(name).type(),
                Path(self._tool.parameterAsFileOutput(self._parameters, name, self._context)),
            )
            self.results[name] = str(self._written[name].path)
        return self._stage(self._written[name]).path

    def optional_path(self, name: str) -> Path | None:
        return self.path(name) if self.wanted(name) else None

    def paths(self, *names: str) -> dict[str, Any]:
        """Where to write those that are wanted, as keyword arguments."""
        return {name.lower(): self.path(name) for name in names if self.wanted(name)}

    def write_layer(self, name: str, layer: TableLayer | ExtendedLayer | None) -> None:
        """Does nothing if the output is not wanted."""
        if layer is None or not self.wanted(name):
            return
        if layer.shown:
            self._styles[name] = styles.graduated(layer.shown, layer.unit)
        suffix = self._named[name].path.suffix.lower() if name in self._named else ""
        self.write_rows(name, tables.Rows.of(layer, suffix, self._progress), layer.name)

    def write_rows(self, name: str, rows: tables.Rows, title: str) -> None:
        progress = self._progress.part(0.9, 1)
        is_long = rows.count is None or rows.count > _MOST_MEMORY_ROWS
        self._titles[name] = title
        if target := self._named.get(name):
            if target.path.suffix.lower() == ".shp" and rows.kind == Qgis.WkbType.NoGeometry:
                target = Target(name, SINK, target.path.with_suffix(".dbf"))  # all that GDAL writes
                targets.refuse_clashes([target])
            self._written[name] = target
            with os_errors(target.path.name):
                tables.write_file(self._stage(target).path, target.table, rows, progress)
        elif self._destination(name) == QgsProcessing.TEMPORARY_OUTPUT and is_long:
            path = Path(QgsProcessingUtils.generateTempFilename(f"{name}.gpkg", self._context))
            tables.write_file(path, name, rows, progress)
            # It becomes the result as Processing's own memory layers do.
            layer = QgsVectorLayer(str(path), title, "ogr")
            self._context.temporaryLayerStore().addMapLayer(layer)
            self._give(name, layer.id())
        else:
            sink, self.results[name] = self._tool.parameterAsSink(
                self._parameters, name, self._context, *rows.layout
            )
            tables.fill(sink, rows, progress, name)

    def _stage(self, target: Target) -> Stage:
        """Tables of one file share a stage."""
        for stage in self._stages:
            if is_same_file(stage.home / stage.name, target.path):
                return stage
        self._stages.append(self._stack.enter_context(staging(target.path, target.kind == FOLDER)))
        return self._stages[-1]

    def _style_rasters(self) -> None:
        """Each is named and styled from its own metadata."""
        temporary = QgsProcessingUtils.tempFolder(self._context)
        for name in [name for name, target in self._written.items() if target.kind == RASTER]:
            target = self._written[name]
            if not (path := self._stage(target).path).exists():  # the workflow has said why
                del self._written[name], self.results[name]
                continue
            self._titles[name], self._styles[name] = Raster.open(path).name, styles.style_raster
            if not target.path.is_relative_to(temporary):
                styles.save_beside([path])

    def _source(self, target: Target, changes: Changes) -> str:
        """What opens the output as a layer."""
        sharing = sum(is_same_file(t.path, target.path) for t in self._written.values())
        is_among_others = target.named_table or target.path.resolve() in changes.tables
        if sharing > 1 or (target.is_in_database and is_among_others):
            return f"{target.path}|layername={target.table}"
        return str(target.path)

    def _give(self, name: str, result: str) -> None:
        self.results[name] = result
        value, definition = self._parameters.get(name), self._tool.parameterDefinition(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject:
            hints = QgsProcessingUtils.LayerHint
            details = QgsProcessingContext.LayerDetails(
                value.destinationName,
                value.destinationProject,
                name,
                hints.Raster if definition.type() == RASTER else hints.Vector,
            )
            self._context.addLayerToLoadOnCompletion(result, details)

    def _destination(self, name: str) -> str:
        if self._tool.parameterDefinition(name) is None:
            return ""
        return targets.destination_text(self._parameters.get(name), self._context)
