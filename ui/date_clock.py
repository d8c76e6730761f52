"""The controls that choose a real hour. A position is a row of the record's timeline."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, QSignalBlocker, Qt
from qgis.PyQt.QtGui import QColor, QTextCharFormat
from qgis.PyQt.QtWidgets import QDateTimeEdit

from ..algorithms.maps.live_hours import Episode, LiveHours, Overview
from ..algorithms.measurements.record import HOUR
from ..processing_provider.outputs.timed_layers import instant_of
from .instants import clock_of
from .layouts import column
from .player import Player, menu_button
from .record_bar import RecordBar

_HOUR_SPEEDS = {f"{n} h/s": n for n in (1, 2, 4, 8, 24)}
_DAY_SPEEDS = {f"{n} d/s": n for n in (1, 2, 4, 8, 30)}
_KEY_DAYS = {Qt.Key.Key_Down: -1, Qt.Key.Key_Up: 1, Qt.Key.Key_PageDown: -7, Qt.Key.Key_PageUp: 7}
_LISTED_EPISODES = 10


class DateClock(Player):
    hours: LiveHours  # once a record is shown

    def __init__(self) -> None:
        super().__init__(QDateTimeEdit(), 1.35)
        self._row, self._by_day = 0, False
        self.time_box.setTimeSpec(Qt.TimeSpec.UTC)  # or the computer's summer time would skip hours
        self.time_box.setCalendarPopup(True)
        self.time_box.setAccessibleName("Date and hour")
        self.time_box.dateTimeChanged.connect(self._typed)
        self.time_box.calendarWidget().currentPageChanged.connect(self._colour_month)
        self.episodes = menu_button("Episodes", "The worst runs of days, by the map's average")
        self.bar = RecordBar()
        self.bar.dragged.connect(self._go_to_day)
        self.setFocusProxy(self.bar)
        self.setLayout(column(self.time_box, self._button_row(self.episodes), self.bar))

    def show_record(self, hours: LiveHours, daily: Overview, bookmark: str) -> None:
        """At the ``bookmark`` if the record holds it, or else where its worst episode begins."""
        self.hours, days = hours, hours.timeline.days
        episodes = hours.episodes(daily.average)[:_LISTED_EPISODES]
        self.bar.show_days(days.dates, daily.average, episodes)
        self.episodes.setEnabled(bool(episodes))
        self.episodes.menu().clear()
        for episode in episodes:
            start = int(days.edges[episode.first])
            self.episodes.menu().addAction(self._label(episode), partial(self.go_to, start))
        row = self._row_of(bookmark)
        if not 0 <= row < len(hours.timeline):
            is_long = episodes and len(days.dates) > 31
            row = int(days.edges[episodes[0].first]) if is_long else 0
        self._row = row
        self._show_row()
        calendar = self.time_box.calendarWidget()
        self._colour_month(calendar.yearShown(), calendar.monthShown())

    def step_by_day(self, by_day: bool) -> None:
        self._by_day = by_day
        with QSignalBlocker(self.time_box):
            self.time_box.setDisplayFormat("yyyy-MM-dd" if by_day else "yyyy-MM-dd  HH:00")
            self.time_box.setTimeSpec(Qt.TimeSpec.UTC)
        self._offer_speeds(*((_DAY_SPEEDS, "2 d/s") if by_day else (_HOUR_SPEEDS, "4 h/s")))
        self._show_row()

    @property
    def bookmark(self) -> str:
        """Unlike a row, it holds in another record. It ends in 1 for a repeated hour's second."""
        clock = self.hours.clock(self._row)
        return f"{clock} {self._row - self.hours.row_at(clock)}"

    @property
    def position(self) -> int:
        return self._row

    def set_position(self, position: int) -> None:
        if position != self._row:
            self._row = position
            self._show_row()
            self.changed.emit(position)

    def _after(self, steps: int) -> int:
        """Past either end, time goes on from the other."""
        if not self._by_day:
            return (self._row + steps) % len(self.hours.timeline)
        day = self.hours.day_of(self._row) + steps
        return self.hours.on_day(day % len(self.hours.timeline.days.dates), self._row)

    def _after_key(self, key: int) -> int | None:
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            return self._after(1 if key == Qt.Key.Key_Right else -1)
        if key in _KEY_DAYS:
            return self.hours.on_day(self.hours.day_of(self._row) + _KEY_DAYS[key], self._row)
        return {Qt.Key.Key_Home: 0, Qt.Key.Key_End: len(self.hours.timeline) - 1}.get(key)

    def _go_to_day(self, day: int) -> None:
        self.go_to(self.hours.on_day(day, self._row))

    def _row_of(self, bookmark: str) -> int:
        clock, _, repeated = bookmark.partition(" ")
        instant = instant_of(clock)
        return self.hours.row_at(clock_of(instant)) + (repeated == "1") if instant.isValid() else -1

    def _typed(self, instant: QDateTime) -> None:
        clock, now = clock_of(instant), self.hours.clock(self._row)
        if self._by_day:
            clock = now + (clock.astype("datetime64[D]") - now.astype("datetime64[D]"))
        elif clock == now - HOUR and self.hours.row_at(clock) == self._row:
            clock -= HOUR  # stepping down over the hour that spring skips
        self.go_to(self.hours.row_at(clock))
        self._show_row()

    def _show_row(self) -> None:
        with QSignalBlocker(self.time_box):
            self.time_box.setDateTime(instant_of(self.hours.clock(self._row)))
        self.bar.show_day(self.hours.day_of(self._row))

    def _label(self, episode: Episode) -> str:
        first, last = self.hours.timeline.days.dates[[episode.first, episode.last]]
        dates = f"{first}" if first == last else f"{first} to {last}"
        return f"{dates}\tup to {self.hours.quantity.amount(episode.highest)} a day"

    def _colour_month(self, year: int, month: int) -> None:
        """With the days around it that the calendar shows too."""
        calendar, first = self.time_box.calendarWidget(), QDate(year, month, 1)
        calendar.setDateTextFormat(QDate(), QTextCharFormat())
        for date in map(first.addDays, range(-7, 42)):
            colour = self.bar.colour_of(np.datetime64(date.toString(Qt.DateFormat.ISODate)))
            if colour is not None:
                look = QTextCharFormat()
                look.setBackground(colour)
                look.setForeground(QColor("black" if colour.lightnessF() > 0.55 else "white"))
                calendar.setDateTextFormat(date, look)
