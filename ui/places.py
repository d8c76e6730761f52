"""The places that the user clicked: their curves, their values now, and their marks on the map."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QToolButton, QWidget

from ..algorithms.errors import AirshedError
from ..algorithms.grid.crs import transform
from ..algorithms.palettes import COLOURS
from .curve_key import CurveKey
from .curve_plot import Axis, Curve, CurvePlot
from .layouts import column, row
from .map_picker import MapPicker, Marks
from .plotted import Plotted

_COLOURS = COLOURS[:6]  # the others are black and grey
_SNAP_LINES = 0.6  # how near a station a click must be, in lines of text


@dataclass
class _Place:
    xy: np.ndarray  # (1, 2)
    crs: str
    colour: str
    name: str
    curve: Curve | None = None  # on what is plotted now


class Places(QWidget):
    """Places stay when the surface changes, so that models can be compared. They are not saved."""

    remarked = pyqtSignal(str)  # why a place has no curve, or nothing
    dragged = pyqtSignal(int)  # to this position of the clock

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._plotted: Plotted | None = None
        self._position = 0
        self._places: list[_Place] = []
        self._marks = Marks(canvas)
        self._earlier_tool = None
        self.picker = MapPicker(canvas)
        self.picker.picked.connect(self.pick)
        canvas.mapToolSet.connect(self._tool_changed)
        canvas.destinationCrsChanged.connect(self._mark)

        self.plot = CurvePlot()
        self.plot.dragged.connect(self._drag_to)
        self.key = CurveKey()
        self.key.removed.connect(self._remove)
        self.pick_button = QToolButton(text="Pick places", checkable=True)
        self.pick_button.setToolTip("Click the map to plot a place. Small dots are stations.")
        self.pick_button.clicked.connect(self.set_picking)
        self.clear_button = QToolButton(text="Clear")
        self.clear_button.clicked.connect(self.clear)

        buttons = row(self.pick_button, self.clear_button, None)
        self.setLayout(column(self.plot, self.key, buttons, None, growing=self.plot))

    def show_plotted(self, plotted: Plotted | None, position: int = 0) -> None:
        self._plotted, self._position = plotted, position
        if plotted is None:
            self._places = []
            self.set_picking(False)
        else:
            for place in self._places:
                place.curve = self._curve(plotted, place)
        self._refresh(plotted.axis_around(plotted.time_of(position)) if plotted else None)
        self.show_position(position)

    def show_position(self, position: int) -> None:
        """The plot stands still until the time leaves it."""
        if self._plotted is None:
            return
        self._position, time, plot = position, self._plotted.time_of(position), self.plot
        if not plot.axis.first <= time < plot.axis.end:
            plot.show_curves(plot.curves, self._plotted.axis_around(time))
        plot.show_time(time)
        self.key.show_time(time)

    def set_picking(self, on: bool) -> None:
        tool = self._canvas.mapTool()
        if on and tool is not self.picker:
            self._earlier_tool = tool
            self._canvas.setMapTool(self.picker)
        elif not on and tool is self.picker:
            self._canvas.unsetMapTool(self.picker)
            if self._earlier_tool is not None and not sip.isdeleted(self._earlier_tool):
                self._canvas.setMapTool(self._earlier_tool)
        self._tool_changed()

    def pick(self, point: QgsPointXY) -> None:
        plotted = self._plotted
        if plotted is None:
            return
        crs, clicked = plotted.crs, np.array([[point.x(), point.y()]])
        xy = transform(clicked, self._map_crs, crs)
        if (stations := plotted.stations) is not None:
            distances = np.hypot(*(transform(stations.xy, crs, self._map_crs) - clicked).T)
            snap = _SNAP_LINES * self.fontMetrics().height() * self._canvas.mapUnitsPerPixel()
            if (distances <= snap).any():
                xy = stations.xy[[np.nanargmin(distances)]]
        kept = [place for place in self._places if not np.array_equal(place.xy, xy)]
        kept = kept[1 - len(_COLOURS) :]
        colour = next(c for c in _COLOURS if c not in [place.colour for place in kept])
        names = (f"Place {number}" for number in count(1))
        name = next(name for name in names if name not in [place.name for place in kept])
        place = _Place(xy, crs, colour, name)
        place.curve = self._curve(plotted, place)
        if place.curve is None:
            self.remarked.emit("The surface has no value there.")
        else:
            self.remarked.emit("")
            self._places = [*kept, place]
            self._refresh()

    def clear(self) -> None:
        self._places = []
        self._refresh()

    def resizeEvent(self, event: object) -> None:
        self.plot.setMaximumHeight(self.width())  # a tall plot would exaggerate every slope

    def showEvent(self, event: object) -> None:
        self._mark()

    def hideEvent(self, event: object) -> None:
        self._marks.clear()

    @property
    def _map_crs(self) -> str:
        """A project with no CRS draws each layer in its own."""
        crs: QgsCoordinateReferenceSystem = self._canvas.mapSettings().destinationCrs()
        return crs.toWkt() if crs.isValid() or not self._plotted else self._plotted.crs

    def _remove(self, colour: str) -> None:
        self._places = [place for place in self._places if place.colour != colour]
        self._refresh()

    def _drag_to(self, time: int) -> None:
        if self._plotted is not None:
            self.dragged.emit(self._plotted.position_of(time, self._position))

    def _curve(self, plotted: Plotted, place: _Place) -> Curve | None:
        try:
            return plotted.curve(place.xy, place.crs, place.name, place.colour)
        except AirshedError as error:
            self.remarked.emit(str(error))
            return None

    def _refresh(self, axis: Axis | None = None) -> None:
        plotted, curves = self._plotted, []
        if plotted is not None:
            found = (place.curve for place in self._places)
            curves = [Curve("Map average", None, plotted.average), *filter(None, found)]
        self.plot.show_curves(curves, axis or self.plot.axis)
        self.key.show_curves(curves, plotted.unit if plotted else "")
        self.clear_button.setEnabled(bool(self._places))
        self._mark()

    def _tool_changed(self) -> None:
        self.pick_button.setChecked(self._canvas.mapTool() is self.picker)
        self._mark()

    def _mark(self) -> None:
        self._marks.clear()
        if self._plotted is None or not self.isVisible():
            return
        if self.pick_button.isChecked() and (stations := self._plotted.stations) is not None:
            self._marks.add(stations.to_crs(self._map_crs).xy, "white", "#222222", 0.45)
        for place in self._places:
            self._marks.add(transform(place.xy, place.crs, self._map_crs), place.colour, "white", 1)
