"""The base of every tool."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProject,
)
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.errors import AirshedError, Cancelled
from ..algorithms.progress import Progress
from .failures import holding_nothing_on_failure
from .run import Results, Run

ICONS = Path(__file__).parent.parent / "icons"
_PACKAGES = ("numpy", "scipy", "pandas", "matplotlib", "shapely")
# Numbered in the order of the work, because the toolbox sorts groups by name.
SECTIONS = {
    "monitoring": "1. Measurements",
    "models": "2. Make a map",
    "maps": "3. Exposure, health and limit values",
    "validation": "4. Compare methods",
    "methods": "5. Published methods and baselines",
    "predictors": "6. Prepare predictors",
}


class Tool(QgsProcessingAlgorithm):
    """A tool's id is its module's name, and its help is its class's docstring.

    The docstring's first paragraph is the tooltip.
    """

    title: ClassVar[str]
    section: ClassVar[str]  # a key of SECTIONS
    keywords: ClassVar[str]  # with commas between

    def definitions(self) -> list[Any]:
        """Parameters and results, in the order of the dialog. See dialogs/."""
        raise NotImplementedError

    def execute(self, run: Run) -> Results | None:
        """Do the work, on a worker thread. Return the results that are not files or layers."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def displayName(self) -> str:
        return self.title

    def groupId(self) -> str:
        return self.section

    def group(self) -> str:
        return SECTIONS[self.section]

    def tags(self) -> list[str]:
        return ["air quality", *(word.strip() for word in self.keywords.split(","))]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.section}.svg")

    def paragraphs(self) -> list[str]:
        return [
            " ".join(text.split()) for text in inspect.cleandoc(self.__doc__ or "").split("\n\n")
        ]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n\n".join(escape(paragraph, quote=False) for paragraph in self.paragraphs())

    def createInstance(self) -> Tool:
        return type(self)()

    def initAlgorithm(self, _configuration: dict[str, Any] | None = None) -> None:
        for definition in self.definitions():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def createCustomParametersWidget(self, _parent: QWidget | None = None) -> None:
        """QGIS asks this just before it builds its usual dialog, and at no other time."""
        from .dialogs.starting_layers import suggest_layers

        suggest_layers(self, QgsProject.instance())

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """QGIS only calls a value incorrect, so say what would be correct."""
        for definition in self.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            value = parameters.get(name)
            if kind in ("enum", "number") and not definition.checkValueIsAcceptable(value, context):
                if kind == "enum":
                    wanted = f"among {', '.join(definition.options())}"
                else:
                    wanted = (
                        f"a number from {definition.minimum():g} to {definition.maximum():,.0f}"
                    )
                return False, f"{name} must be {wanted}, and is “{value}”."
        return super().checkParameterValues(parameters, context)

    @holding_nothing_on_failure
    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        _feedback: QgsProcessingFeedback | None,
    ) -> bool:
        """Layers belong to the main thread, so what the worker needs of them is taken here."""
        with errors_explained():
            from .inputs.layers import take_inputs
            from .outputs.loaded import LoadedLayers

            self._loaded = LoadedLayers([QgsProject.instance(), context.project()])
            self._inputs = take_inputs(self, parameters, context)
        return True

    @holding_nothing_on_failure
    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        inputs, self._inputs = self._inputs, {}
        with errors_explained(), _leaving_no_cached_crs():
            from .inputs.arguments import Arguments
            from .inputs.values import ParameterReader
            from .outputs.destinations import Outputs

            progress = _progress(feedback or QgsProcessingFeedback())
            reader = ParameterReader(self, parameters, context, inputs)
            outputs = Outputs(self, parameters, context, progress, reader.stored(), self._loaded)
            with outputs:
                values = reader.read(progress)
                given, settings = Arguments(values, progress), reader.settings(values)
                results = self.execute(Run(self.name(), settings, given, outputs, progress)) or {}
                progress.check()
            # qgis_process would print numpy's scalars as empty text.
            plain = {key: v.item() if hasattr(v, "item") else v for key, v in results.items()}
            return {**outputs.results, **plain}


def _progress(feedback: QgsProcessingFeedback) -> Progress:
    return Progress(
        lambda fraction: feedback.setProgress(100 * fraction),
        feedback.pushInfo,
        feedback.pushWarning,
        feedback.isCanceled,
    )


@contextmanager
def errors_explained() -> Iterator[None]:
    """The one place where Airshed's errors become Processing's."""
    try:
        yield
    except AirshedError as error:
        raise QgsProcessingException(str(error)) from None
    except Cancelled:
        raise QgsProcessingException("Cancelled. Nothing was written.") from None
    except MemoryError:
        raise QgsProcessingException("There is not enough free memory for this input.") from None
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _PACKAGES:
            raise
        raise QgsProcessingException(
            f"This tool needs the Python package {package}: install it for QGIS's Python, with "
            f"“python -m pip install {package}” or your system's python3-{package}."
        ) from None


@contextmanager
def _leaving_no_cached_crs() -> Iterator[None]:
    """When a thread ends, QGIS empties each CRS that this thread was first to put in its cache.

    The CRS stays cached, so layers in it could no longer be drawn or read until QGIS restarts.
    """
    try:
        yield
    finally:
        if threading.current_thread() is not threading.main_thread():
            QgsCoordinateReferenceSystem.invalidateCache()
