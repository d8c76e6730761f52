"""Offers the editor to Processing's dialogs. The editor itself is imported when one opens."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsGui, QgsProcessingGui, QgsProcessingParameterWidgetFactoryInterface
from qgis.PyQt import sip

from ...processing_provider.dialogs.sources import OPTIONS_EDITOR


class EditorFactory(QgsProcessingParameterWidgetFactoryInterface):
    registered: EditorFactory | None = None

    @classmethod
    def register(cls) -> None:
        if cls.registered is None:
            cls.registered = cls()
            QgsGui.processingGuiRegistry().addParameterWidgetFactory(cls.registered)

    @classmethod
    def unregister(cls) -> None:
        if cls.registered is not None:
            QgsGui.processingGuiRegistry().removeParameterWidgetFactory(cls.registered)
            cls.registered = None

    def __init__(self) -> None:
        super().__init__()
        self._alive: list[Any] = []  # or Python would drop its half of what C++ still calls

    def parameterType(self) -> str:
        return OPTIONS_EDITOR

    def createWidgetWrapper(self, parameter: Any, dialog_type: Any) -> Any:
        from .wrapper import OptionsWrapper

        self._alive = [wrapper for wrapper in self._alive if not sip.isdeleted(wrapper)]
        self._alive.append(OptionsWrapper(parameter, dialog_type))
        return self._alive[-1]


class EditorForQgis3:
    """QGIS 3 breaks a wrapper that passes from the registry back to Python, so its dialogs get one
    directly. They ask for it by the "class" in the parameter's metadata, which QGIS 4 drops.
    """

    def __new__(cls, parameter: Any, dialog: Any, *_cell: int, **_metadata: str) -> Any:
        from .wrapper import OptionsWrapper

        kinds, name = QgsProcessingGui.WidgetType, type(dialog).__name__
        if name == "ModelerParametersDialog":
            EditorFactory.register()
            editor = QgsGui.processingGuiRegistry().createModelerParameterWidget(
                dialog.model, dialog.childId, parameter, dialog.context
            )
        else:
            is_batch = name == "BatchAlgorithmDialog"
            editor = OptionsWrapper(parameter, kinds.Batch if is_batch else kinds.Standard)
        editor.setDialog(dialog)
        return editor
