"""What both clocks have: a time in large digits, buttons to step and play, a speed, and keys."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from qgis.PyQt.QtCore import QElapsedTimer, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QBoxLayout, QDateTimeEdit, QMenu, QToolButton, QWidget

from . import glyphs
from .layouts import row

_TICK_MILLISECONDS = 33


def menu_button(text: str, tip: str) -> QToolButton:
    button = QToolButton(text=text, toolTip=tip, autoRaise=True)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(QMenu(button))
    return button


class Player(QWidget):
    changed = pyqtSignal(int)  # to this position

    def __init__(self, time_box: QDateTimeEdit, enlarged: float) -> None:
        super().__init__()
        self.time_box = time_box
        time_box.setAlignment(Qt.AlignmentFlag.AlignCenter)
        time_box.setKeyboardTracking(False)
        font = time_box.font()
        font.setPointSizeF(font.pointSizeF() * enlarged)
        font.setBold(True)
        time_box.setFont(font)

        self.back = glyphs.GlyphButton(glyphs.BACK, "Back (Left)")
        self.back.clicked.connect(lambda: self.press(Qt.Key.Key_Left))
        self.forward = glyphs.GlyphButton(glyphs.FORWARD, "Forward (Right)")
        self.forward.clicked.connect(lambda: self.press(Qt.Key.Key_Right))
        self.play_button = glyphs.GlyphButton(glyphs.PLAY, "Play (Space)")
        self.play_button.setIconSize(self.back.iconSize() * 1.5)
        self.play_button.clicked.connect(lambda: self.press(Qt.Key.Key_Space))
        self.speed = menu_button("", "How much time plays in a second")
        self._speeds: Mapping[str, float] = {}

        self._since_tick = QElapsedTimer()
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(lambda: self.play_on(self._since_tick.restart() / 1000))
        self._part_step = 0.0

    @property
    def position(self) -> int:
        raise NotImplementedError

    def set_position(self, position: int) -> None:
        raise NotImplementedError

    def _after(self, steps: int) -> int:
        """The position so many of the speeds' steps from this one."""
        raise NotImplementedError

    def _after_key(self, key: int) -> int | None:
        raise NotImplementedError

    def _button_row(self, first: QWidget) -> QBoxLayout:
        buttons = row(first, None, self.back, self.play_button, self.forward, None, self.speed)
        buttons.setSpacing(0)
        return buttons

    def _offer_speeds(self, speeds: Mapping[str, float], usual: str) -> None:
        """In steps a second."""
        if speeds is not self._speeds:
            self._speeds = speeds
            self.speed.setText(usual)
            self.speed.menu().clear()
            for label in speeds:
                self.speed.menu().addAction(label, partial(self.speed.setText, label))

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def go_to(self, position: int) -> None:
        self.pause()
        self.set_position(position)

    def step(self, steps: int) -> None:
        self.go_to(self._after(steps))

    def play(self) -> None:
        self._since_tick.start()
        self._timer.start()
        self.play_button.show_glyph(glyphs.PAUSE, "Pause (Space)")
        self.setFocus()

    def play_on(self, seconds: float) -> None:
        """By the wall clock, so that time keeps its pace however long a frame takes."""
        steps = self._part_step + seconds * self._speeds[self.speed.text()]
        whole, self._part_step = divmod(steps, 1)
        if whole:
            self.set_position(self._after(int(whole)))

    def pause(self) -> None:
        if self.is_playing:
            self._timer.stop()
            self.play_button.show_glyph(glyphs.PLAY, "Play (Space)")

    def press(self, key: int) -> bool:
        """Whether the key means anything."""
        if key == Qt.Key.Key_Space:
            (self.pause if self.is_playing else self.play)()
        elif (position := self._after_key(key)) is not None:
            self.go_to(position)
        else:
            return False
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.press(event.key()))
