"""The controls that choose a time of the usual day. A position is a minute since midnight."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt, QTime
from qgis.PyQt.QtGui import QKeyEvent, QMouseEvent
from qgis.PyQt.QtWidgets import QSlider, QStyle, QTimeEdit

from ..algorithms.maps.slices import MINUTES_A_DAY
from .layouts import column, row
from .player import Player

STEP = 15
_SPEEDS = {"¼ h/s": 15, "½ h/s": 30, "1 h/s": 60, "2 h/s": 120, "4 h/s": 240}
_KEY_STEPS = {
    Qt.Key.Key_Left: -STEP,
    Qt.Key.Key_Right: STEP,
    Qt.Key.Key_Down: -1,
    Qt.Key.Key_Up: 1,
    Qt.Key.Key_PageDown: -60,
    Qt.Key.Key_PageUp: 60,
}


def minute_of(time: QTime) -> int:
    return time.hour() * 60 + time.minute()


class _Slider(QSlider):
    @property
    def handle_length(self) -> int:
        return self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click beside the handle takes it there, where most styles would only nudge it."""
        along, span = event.pos().x() - self.handle_length // 2, self.width() - self.handle_length
        handle = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), span)
        if abs(along - handle) > self.handle_length // 2:
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, span))
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # Clock's own keys go round midnight, where a slider's stop


class Clock(Player):
    def __init__(self) -> None:
        super().__init__(QTimeEdit(), 1.7)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, MINUTES_A_DAY - 1)
        self.slider.setPageStep(60)
        self.slider.setAccessibleName("Time of day")
        self.slider.setToolTip("Left and Right: 15 minutes. Up and Down: 1 minute. Space: play.")
        self.slider.valueChanged.connect(self._moved)
        self.slider.sliderPressed.connect(self.pause)
        self.setFocusProxy(self.slider)

        self.time_box.setDisplayFormat("HH:mm")
        self.time_box.setWrapping(True)
        self.time_box.setButtonSymbols(QTimeEdit.ButtonSymbols.NoButtons)
        self.time_box.setAccessibleName("Time of day")
        self.time_box.timeChanged.connect(lambda time: self.set_position(minute_of(time)))
        self._offer_speeds(_SPEEDS, "2 h/s")

        self._slider_row = row(self.slider)
        self.setLayout(column(self._button_row(self.time_box), self._slider_row))

    def align_slider(self, left: float, right: float) -> None:
        """Make the handle's middle travel between these margins, as the plot's time line does."""
        left, right = (max(0, side - self.slider.handle_length / 2) for side in (left, right))
        self._slider_row.setContentsMargins(round(left), 0, round(right), 0)

    @property
    def position(self) -> int:
        return self.slider.value()

    def set_position(self, position: int) -> None:
        self.slider.setValue(position % MINUTES_A_DAY)

    def _after(self, steps: int) -> int:
        return self.position + steps

    def _after_key(self, key: int) -> int | None:
        if key in _KEY_STEPS:
            return self._after(_KEY_STEPS[key])
        return {Qt.Key.Key_Home: 0, Qt.Key.Key_End: MINUTES_A_DAY - 1}.get(key)

    def _moved(self, minute: int) -> None:
        self.time_box.setTime(QTime(*divmod(minute, 60)))
        self.changed.emit(minute)
