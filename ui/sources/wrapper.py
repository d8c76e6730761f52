"""The editor in Processing's three dialogs: the toolbox's, batch mode and the model builder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingModelChildParameterSource,
    QgsProcessingParameters,
)
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsProcessingGui,
    QgsProcessingModelerParameterWidget,
)
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QVBoxLayout, QWidget

from ...processing_provider.dialogs.parameters import matrix_texts
from ..layouts import column
from .chosen import Chosen, chosen_layer
from .rows import SourceRows
from .table import OptionsTable

_LAYERS, _COLUMNS = ("SOURCES", "PREDICTORS"), "PREDICTOR_FIELDS"
_STATIC = Qgis.ProcessingModelChildParameterSource.StaticValue


class OptionsWrapper(QgsAbstractProcessingParameterWidgetWrapper):
    def __init__(self, parameter: Any, dialog_type: Any) -> None:
        super().__init__(parameter, dialog_type)
        self.rows = SourceRows()
        self.table = OptionsTable(self.rows)
        self.button: QPushButton | None = None
        self._siblings: dict[str, Callable[[], Any]] = {}
        self._values: list[Any] = []
        self._files: dict[str, Chosen] = {}
        self._given: list[str] | None = None
        self._settling = QTimer(self.table)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._settle)

    def createWidget(self) -> QWidget:
        self.table.edited.connect(self._edited)
        # The model builder has no signal for a change of layers, but hides this to choose them.
        self.table.shown.connect(self._follow)
        is_batch = self.type() == QgsProcessingGui.WidgetType.Batch
        # QGIS 3 cuts the returned widget off from its Python half, so that one is a bare frame.
        frame = QWidget()
        frame.setLayout(column(self._button() if is_batch else self.table))
        return frame

    def _button(self) -> QPushButton:
        self.button = QPushButton()
        window = QDialog(self.button)
        window.setWindowTitle(self.parameterDefinition().description())
        window.setMinimumWidth(90 * window.fontMetrics().averageCharWidth())
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok)
        close.accepted.connect(window.accept)
        layout = QVBoxLayout(window)
        layout.addWidget(self.table)
        layout.addWidget(close)
        self.button.clicked.connect(window.open)
        return self.button

    def postInitialize(self, wrappers: list[Any]) -> None:
        for wrapper in wrappers:
            if (name := wrapper.parameterDefinition().name()) in (*_LAYERS, _COLUMNS):
                self._siblings[name] = wrapper.parameterValue
                wrapper.widgetValueHasChanged.connect(self._follow)

    def setWidgetValue(self, value: Any, context: QgsProcessingContext) -> None:
        """A dialog sets its values one by one, so this one stands until it has set them all."""
        cells = QgsProcessingParameters.parameterAsMatrix(
            self.parameterDefinition(), value, context
        )
        self._given, self._values = matrix_texts(cells), []
        self._follow()
        self._settling.start(0)

    def widgetValue(self) -> list[Any] | None:
        self._follow()
        return self.rows.cells() or None

    def _settle(self) -> None:
        self._follow()
        self._given = None

    def _edited(self) -> None:
        self._given = None
        self._summarise()
        self.widgetValueHasChanged.emit(self)

    def _follow(self) -> None:
        is_step = self.type() == QgsProcessingGui.WidgetType.Modeler
        readers = _beside(self.table) if is_step else self._siblings
        values = [_items(readers[n]()) if n in readers else [] for n in (*_LAYERS, _COLUMNS)]
        if values == self._values:
            return
        self._values = values
        *layers, columns = values
        inputs = [self._chosen(value) for own in layers for value in own]
        inputs += [Chosen(name, name, "column") for name in _names(columns)]
        if self._given is None:
            self.rows.follow(inputs)
        else:
            self.rows.load(self._given, inputs)
        self.table.rebuild()
        self._summarise()

    def _chosen(self, value: Any) -> Chosen:
        """A file is opened once: some formats, such as GeoJSON, are read whole for their fields."""
        if not (isinstance(value, str) and Path(value).is_absolute()):
            return chosen_layer(value, self.widgetContext().model())
        if value not in self._files:
            self._files[value] = chosen_layer(value, None)
        return replace(self._files[value])  # a copy, since rows tell a file chosen twice apart

    def _summarise(self) -> None:
        if self.button is not None:
            given = [row.weight or row.classes or row.label or row.sign for row in self.rows.rows]
            self.button.setText(", ".join(filter(None, given)).replace("&", "&&") or "Set…")


def _items(value: Any) -> list[Any]:
    if isinstance(value, QgsProcessingModelChildParameterSource) and value.source() == _STATIC:
        value = value.staticValue()
    return [item for item in (value if isinstance(value, list) else [value]) if item]


def _beside(widget: QWidget) -> dict[str, Callable[[], Any]]:
    """The model builder does not introduce a step's parameters to each other."""
    while widget := widget.parentWidget():
        found = widget.findChildren(QgsProcessingModelerParameterWidget)
        values = {each.parameterDefinition().name(): each.value for each in found}
        if _LAYERS[0] in values:
            return values
    return {}


def _names(columns: list[Any]) -> list[str]:
    """The model builder has them as one text."""
    texts = (each for each in columns if isinstance(each, str))
    return [name.strip() for text in texts for name in text.split(";") if name.strip()]
