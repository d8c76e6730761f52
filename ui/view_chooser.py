"""The switch between the usual day and real dates, and the list of each one's maps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QSizePolicy, QToolButton, QWidget

from .layouts import row
from .views import TIME, View

_WHY_NOT = (
    "This layer holds real hours only.",
    "For real dates, fit Blend to hourly measurements.",
)


class ViewChooser(QWidget):
    """It holds the switch. Its ``box`` is for the dock to place."""

    chosen = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.view = TIME
        self._views: Sequence[View] = ()
        self.box = QComboBox(accessibleName="Map to show")
        self.box.setMinimumWidth(1)
        self.box.activated.connect(lambda n: self._choose(self._of(self.view.is_dated)[n]))
        self.usual, self.real = QToolButton(text="Usual day"), QToolButton(text="Real dates")
        self.setLayout(row(self.usual, self.real))
        self.layout().setSpacing(0)
        for is_dated, button in ((False, self.usual), (True, self.real)):
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            button.clicked.connect(partial(self._switch, is_dated))

    def offer(self, views: Sequence[View], key: str) -> None:
        """With the view of that key if it is among them, or else the first."""
        self._views = views
        for is_dated, button in ((False, self.usual), (True, self.real)):
            button.setEnabled(bool(self._of(is_dated)))
            button.setToolTip("" if self._of(is_dated) else _WHY_NOT[is_dated])
        self.show_view(next((view for view in views if view.key == key), views[0]))

    def show_view(self, view: View) -> None:
        self.view = view
        (self.real if view.is_dated else self.usual).setChecked(True)
        self.box.clear()
        self.box.addItems([each.label for each in self._of(view.is_dated)])
        self.box.setCurrentText(view.label)

    def _of(self, is_dated: bool) -> list[View]:
        return [view for view in self._views if view.is_dated == is_dated]

    def _switch(self, is_dated: bool, _checked: bool = False) -> None:
        if is_dated != self.view.is_dated:
            self._choose(self._of(is_dated)[0])

    def _choose(self, view: View) -> None:
        self.show_view(view)
        self.chosen.emit()
