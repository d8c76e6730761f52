"""The dock: its parts, and what each does when another changes."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsProject, QgsTask
from qgis.gui import QgsDockWidget, QgsMapCanvas, QgsScrollArea
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QSize
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QFrame, QWidget

from ..algorithms.errors import AirshedError
from ..algorithms.maps.live import LiveFiles
from . import saved
from .clock import Clock
from .colour_bar import ColourBar
from .date_clock import DateClock
from .export_button import ExportButton
from .jobs import Jobs
from .layouts import column, row
from .live_layer import LiveLayer
from .places import Places
from .player import Player
from .subject import Subject
from .surface_box import SurfaceBox
from .temporal import TemporalLink
from .view_chooser import ViewChooser
from .views import HOUR, TIME
from .welcome import Welcome

_FIRST_MINUTE = 8 * 60


class TimeOfDayDock(QgsDockWidget):
    def __init__(self, canvas: QgsMapCanvas, parent: QWidget | None = None) -> None:
        super().__init__("Time of day", parent)
        self.setObjectName("AirshedTimeOfDay")
        self._subject: Subject | None = None
        self._view = TIME  # the one on the map, which lags the chooser while it is worked out
        self._is_fresh = True  # nothing of this project has been shown yet
        self._opening: QgsTask | None = None
        self._wanted: Subject | None = None  # what is being opened, or is next
        self._summarising: QgsTask | None = None
        self._choice_is_waiting = False

        self.jobs = Jobs()
        self.surfaces = SurfaceBox()
        self.chooser = ViewChooser()
        self.clock, self.dates = Clock(), DateClock()
        self.export = ExportButton(self.jobs)
        self.legend = ColourBar()
        self.places = Places(canvas)
        self.welcome = Welcome(canvas, self.jobs)
        self.controls = QWidget()
        self.live = LiveLayer(canvas, self)
        self._link = TemporalLink(canvas, self.live)
        self._lay_out()

        self.clock.set_position(_FIRST_MINUTE)
        self.clock.changed.connect(self._show_position)
        self.dates.changed.connect(self._show_position)
        self.surfaces.chosen.connect(self._take_up_layer)
        self.surfaces.layers_changed.connect(self._notice_removal)
        self.chooser.chosen.connect(self._show_view)
        self.export.asking.connect(self._pause)
        self.live.restyled.connect(self._show_ramp)
        self.places.dragged.connect(self._drag_to)
        self.places.plot.margins_changed.connect(self.clock.align_slider)
        self.places.remarked.connect(self.jobs.show_message)
        QgsProject.instance().aboutToBeCleared.connect(self._let_go)
        self.surfaces.refresh()

    def _lay_out(self) -> None:
        self._parts = QWidget()  # which wait while a layer is being opened
        maps = row(self.chooser.box, self.export, growing=self.chooser.box)
        parts = self.chooser, maps, self.legend, self.clock, self.dates, self.places
        self._parts.setLayout(column(*parts, growing=self.places))
        self.controls.setLayout(column(self.surfaces, self._parts, growing=self._parts))
        self.setWidget(_Page(self.welcome, self.controls, self.jobs))
        self.dates.hide()
        self.setFocusProxy(self.clock)

    @property
    def player(self) -> Player:
        return self.dates if self._view.is_dated else self.clock

    @property
    def is_opening(self) -> bool:
        return self._opening is not None

    def dispose(self) -> None:
        """Leave nothing behind but the live layer, which draws on without the dock."""
        self._let_go()
        self.jobs.cancel()
        sip.delete(self.places.picker)
        sip.delete(self)

    def showEvent(self, event: QEvent) -> None:
        super().showEvent(event)
        if self._choice_is_waiting:
            self._take_up_layer()
        elif self._subject is not None and not event.spontaneous():
            self.places.set_picking(True)

    def closeEvent(self, event: QEvent) -> None:
        super().closeEvent(event)
        self._pause()
        self.places.set_picking(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._subject is not None:
            self.player.keyPressEvent(event)

    def _pause(self) -> None:
        self.player.pause()

    def _put_down(self) -> None:
        self._pause()
        self._subject = self._wanted = None
        self._link.unlink()
        self._parts.setEnabled(False)
        for task in filter(None, (self._opening, self._summarising)):
            task.cancel()
        self._summarising = None

    def _let_go(self) -> None:
        self._put_down()
        self._is_fresh = True
        self.places.show_plotted(None)

    def _take_up_layer(self) -> None:
        layer = self.surfaces.layer
        self.welcome.setVisible(layer is None)
        self.controls.setVisible(layer is not None)
        # A closed dock leaves the project alone, unless its own layer is there to look after.
        self._choice_is_waiting = self.isHidden() and self.live.layer is None
        self.jobs.show_message("")
        if layer is None or self._choice_is_waiting:
            self._let_go()
            if self._has_lost_its_surface():
                self.live.remove()
            return
        self._put_down()
        try:
            self._wanted = Subject.open(layer.source(), layer.name())
        except AirshedError as error:
            self._give_up()
            self.jobs.show_message(str(error))
        self._open_wanted()

    def _open_wanted(self) -> None:
        """One at a time, since two might write the same files."""
        subject = self._wanted
        if subject is not None and self._opening is None:
            if subject.files is not None and not subject.files.are_current:
                self.live.release(subject.files)
            title, then = f"Opening {subject.raster.name}", partial(self._opened, subject)
            self._opening = self.jobs.run_function(title, subject.read, then)

    def _opened(self, subject: Subject, succeeded: bool) -> None:
        self._opening, layer = None, self.surfaces.layer
        if subject is not self._wanted or layer is None:
            self._open_wanted()
            return
        self._wanted = None
        if not succeeded:
            self._give_up()
            if self.jobs.isHidden():  # cancelled, with no problem to tell of
                self.jobs.show_message(
                    f"“{layer.name()}” is not open.", "Open it", self._take_up_layer
                )
            return
        is_same = layer.id() == saved.read(saved.SURFACE_LAYER) and self.live.layer is not None
        if not is_same or self.surfaces.covers_live_layer:
            self.surfaces.hide_layers()
        saved.write(saved.SURFACE_LAYER, layer.id())
        self._restore(subject, is_same)
        self._subject = subject
        self._parts.setEnabled(True)
        was_fresh, self._is_fresh = self._is_fresh, False
        self._show_view(is_reopened=was_fresh and is_same)
        if was_fresh and not self.isHidden():
            self.places.set_picking(True)
        if self.welcome.take_wish_to_play() and self.isVisible():
            self.player.play()

    def _give_up(self) -> None:
        self._let_go()
        self.live.remove()

    def _has_lost_its_surface(self) -> bool:
        """One that is merely unavailable stays in the project, for the user to repair."""
        return QgsProject.instance().mapLayer(saved.read(saved.SURFACE_LAYER)) is None

    def _restore(self, subject: Subject, is_same: bool) -> None:
        """The project remembers the view and the time, also from one layer to the next."""
        minute, key = saved.read(saved.MINUTE), saved.read(saved.VIEW)
        self.clock.set_position(int(minute) if minute.isdecimal() else _FIRST_MINUTE)
        if subject.hours is not None:
            bookmark = saved.read(saved.HOUR)
            self.dates.show_record(subject.hours, subject.overviews[True], bookmark)
            if not bookmark and not is_same:
                key = HOUR.key  # the project's first real dates
        self.chooser.offer(subject.views, key)

    def _show_view(self, is_reopened: bool = False) -> None:
        subject, view = self._subject, self.chooser.view
        if subject is None or self.surfaces.layer is None:
            return
        self.jobs.show_message("")
        if subject.files is not None and not subject.files.is_ready(view.file):
            self._summarise(subject.files)
            view = TIME
        try:
            self.live.show(subject, view, self.surfaces.layer)
        except AirshedError as error:
            self.jobs.show_message(str(error))
            return
        if view.is_dated != self._view.is_dated:
            self._pause()
        self._view = view
        saved.write(saved.VIEW, view.key)
        self.clock.setVisible(not view.is_dated)
        self.dates.setVisible(view.is_dated)
        if view.is_dated:
            self.dates.step_by_day(view.by_day)
        self.setFocusProxy(self.player)
        self.places.show_plotted(subject.plotted(view), self.player.position)
        self._link.link(self.player, subject.hours, view.is_dated)
        if not is_reopened:
            self._link.offer_record()
        self._show_position()

    def _summarise(self, files: LiveFiles) -> None:
        def then(succeeded: bool) -> None:
            if self._summarising is task:
                self._summarising = None
                if not succeeded:
                    self.chooser.show_view(self._view)
                elif self.chooser.view is not self._view:
                    self._show_view()

        if self._summarising is None:
            title = "Working out the day's mean and peak"
            self._summarising = task = self.jobs.run_function(title, files.write_summaries, then)

    def _show_position(self) -> None:
        subject, view, position = self._subject, self._view, self.player.position
        if subject is None:
            return
        title = subject.title(view, position)
        self.live.show_position(subject, view, position, title)
        self._link.lead()
        self.legend.show_title(title)
        self.places.show_position(position)
        self.export.aim_at(subject, view, position)
        if view.is_dated:
            saved.write(saved.HOUR, self.dates.bookmark)
        else:
            saved.write(saved.MINUTE, position)

    def _show_ramp(self) -> None:
        self.legend.show_ramp_of(self.live.layer)

    def _drag_to(self, position: int) -> None:
        self.player.go_to(position)
        self.player.setFocus()

    def _notice_removal(self) -> None:
        if self._subject is not None and self.live.layer is None:
            self._pause()
            self.jobs.show_message("The live layer was removed.", "Show it again", self._show_view)


class _Page(QgsScrollArea):
    """It scrolls, so that a short screen or a second dock never forces the window to grow."""

    def __init__(self, *parts: QWidget) -> None:
        super().__init__()
        content = QWidget()
        content.setLayout(layout := column())
        layout.setContentsMargins(6, 6, 6, 6)
        for part in parts:
            layout.addWidget(part, int(part is not parts[-1]))
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)

    def minimumSizeHint(self) -> QSize:
        width = (
            self.widget().minimumSizeHint().width() + self.verticalScrollBar().sizeHint().width()
        )
        return QSize(width, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()  # a scroll area does not pass on its content's new width
        return super().event(event)

    def sizeHint(self) -> QSize:
        return QSize(22, 32) * self.fontMetrics().height()
