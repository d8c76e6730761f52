"""A surface's slices as pictures for a paper or a talk: a panel of small maps, and a GIF."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import GifImagePlugin, Image

from ..errors import AirshedError
from ..maps.slices import Slices
from ..maps.whole_day import shrunk
from ..measurements.record import HOUR
from ..progress import Progress
from .figures import INK, clock_axis, plain, require_picture
from .fonts import with_fonts
from .map_figure import axes_at, colour_map, draw_map, outline, scale_bar

_MOST_PANEL_MAPS = 48
_PANEL_WIDTH, _PANEL_DPI = 10.0, 240  # inches, as all sizes here
_FRAME_MAP, _FRAME_SIDE, _FRAME_DPI = 6.4, 2.7, 100
_RAMP_COLOURS = 216  # of a GIF's 256; the rest are greys, for the text
_DAY_MILLISECONDS, _HOUR_MILLISECONDS = 9600, 100  # a whole loop; the least for a real hour


def write_pictures(
    slices: Slices,
    panel: Path | None,
    animation: Path | None,
    progress: Progress,
) -> None:
    if panel:
        require_picture(panel, "PANEL")
    if animation and animation.suffix.lower() != ".gif":
        raise AirshedError("ANIMATION is written as a GIF, so its name must end in .gif.")
    if panel:
        _write_panel(slices, panel, progress.part(0, 0.4))
    if animation:
        _write_animation(slices, animation, progress.part(0.4, 1))


def _write_panel(slices: Slices, path: Path, progress: Progress) -> None:
    """A small map for each time, in rows, on one colour scale."""
    shown = range(len(slices.times))
    if len(shown) > _MOST_PANEL_MAPS:
        shown = shown[:: math.ceil(len(shown) / 24)]
        progress.info(f"The panel shows {len(shown)} of the times, evenly chosen.")
    grid, count, is_dated = slices.raster.grid, len(shown), bool(slices.times[0].date)
    aspect = min(max(grid.height * grid.cell_y / (grid.width * grid.cell_x), 0.3), 2.0)
    # Nearest the shape of a landscape page, with a liking for full rows.
    columns = min(
        range(1, count + 1),
        key=lambda n: (
            abs(math.log(math.ceil(count / n) * aspect / n / 0.75)) + 0.5 * bool(count % n)
        ),
    )
    rows = math.ceil(count / columns)
    step = min(_PANEL_WIDTH / columns, 5.0)
    width, heading, foot = max(step * columns, 5.0), 0.45 if is_dated else 0.3, 0.85
    row_height = heading + 0.94 * step * aspect
    figure = Figure(figsize=(width, rows * row_height + foot), dpi=_PANEL_DPI)
    small = shrunk(slices.raster, round(step * max(aspect, 1) * _PANEL_DPI))
    edge, maps = outline(small), slices.on(small.grid, small.values)
    for position, number in enumerate(progress.part(0, 0.5).each(shown)):
        row, column = divmod(position, columns)
        bottom = foot + (rows - 1 - row) * row_height
        axes = axes_at(figure, (column + 0.03) * step, bottom, 0.94 * step, row_height - heading)
        image = draw_map(axes, small.grid, maps([number])[0], slices.colour_range)
        axes.plot(*edge, color=INK, lw=0.5, clip_on=False)
        time = slices.times[number]
        axes.set_title(time.clock, size=10, weight="bold", color=INK, pad=3)
        if is_dated:
            above = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
            axes.annotate(time.date, (0.5, 1), (0, 15), size=8, color=INK, **above)
        axes.add_artist(_Checkpoint(progress))
        if (row, column) == (rows - 1, 0):
            scale_bar(axes, small.grid, 0.25, 0.55)
    bar = axes_at(figure, 0.5 * width, 0.52, 0.45 * width, 0.13)
    figure.colorbar(image, cax=bar, orientation="horizontal", extend="both")
    bar.set_xlabel(plain(slices.surface.quantity.label))
    with_fonts(figure).savefig(path, dpi=_PANEL_DPI, facecolor="white")


class _Checkpoint(Artist):
    """Draws nothing. A figure is saved in one call, and this lets a cancel be heard during it."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def draw(self, _renderer: Any) -> None:
        self._progress.check()


def _write_animation(slices: Slices, path: Path, progress: Progress) -> None:
    """A looping GIF with a frame for each time. Frames are written as they are made."""
    frames = _Frames(slices)
    ramp = colour_map("concentration")(np.linspace(0, 1, _RAMP_COLOURS), bytes=True)[:, :3]
    greys = np.linspace(0, 255, 256 - _RAMP_COLOURS).astype(np.uint8).repeat(3)
    # One palette for all frames, or the legend would flicker.
    colours = np.vstack([ramp, greys.reshape(-1, 3)])
    nearest = _NearestColour(colours)
    # Browsers slow down frames shorter than 20 ms, and a GIF counts in hundredths of a second.
    shortest = _HOUR_MILLISECONDS if slices.times[0].date else 20
    duration = min(max(round(_DAY_MILLISECONDS / len(slices.times), -1), shortest), 1000)
    with path.open("wb") as file:
        for position in progress.each(range(len(slices.times))):
            frame = Image.fromarray(nearest(frames.draw(position)))
            frame.putpalette(colours.tobytes())
            if position == 0:
                file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
            file.writelines(GifImagePlugin.getdata(frame, duration=duration))
        file.write(b";")


class _NearestColour:
    """From RGBA pixels to a palette's indices. Pillow's own is coarse, and turns white to grey."""

    def __init__(self, palette: np.ndarray) -> None:
        self._palette = palette.astype(np.int32)
        self._known = np.full(2**24, -1, np.int16)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        codes = pixels.view("<u4")[..., 0] & 0xFFFFFF
        new = np.unique(codes[self._known[codes] < 0])
        channels = (new[:, None] >> np.array([0, 8, 16], np.uint32) & 0xFF).astype(np.int32)
        self._known[new] = ((channels[:, None] - self._palette) ** 2).sum(axis=2).argmin(axis=1)
        return self._known[codes].astype(np.uint8)


class _Frames:
    """The map, with a clock, the legend and the map's average curve beside it."""

    def __init__(self, slices: Slices) -> None:
        small = shrunk(slices.raster, round(_FRAME_MAP * _FRAME_DPI))
        self._times, self._maps = slices.times, slices.on(small.grid, small.values)
        left, bottom, right, top = small.grid.bounds
        size = np.array([right - left, top - bottom])
        map_width, map_height = np.maximum(size / size.max() * _FRAME_MAP, [1, 4.6])
        side, height = map_width + 0.9, map_height + 0.5
        figure = Figure((side + _FRAME_SIDE - 0.2, height), _FRAME_DPI, facecolor="white")
        self._canvas = FigureCanvasAgg(figure)

        axes = axes_at(figure, 0.25, 0.25, map_width, map_height)
        self._map = draw_map(axes, small.grid, small.values[0], slices.colour_range)
        (edge,) = axes.plot(*outline(small), color=INK, lw=0.8, clip_on=False)
        scale_bar(axes, small.grid, side, 0.45, 2.2)
        inches = figure.dpi_scale_trans
        self._clock = figure.text(side, height - 0.85, "", size=36, weight="bold", transform=inches)
        self._clock.set_color(INK)
        self._date = figure.text(side, height - 1.15, "", size=13, color=INK, transform=inches)
        bar = axes_at(figure, side, height - 1.75, 2.2, 0.16)
        figure.colorbar(self._map, cax=bar, orientation="horizontal", extend="both")
        bar.set_title(plain(slices.surface.quantity.label), size=11, loc="left")

        self._when, self._average = slices.average()
        self._hours = (self._when - self._when[0].astype("datetime64[D]")) / HOUR
        curve = axes_at(figure, side, height - 3.85, 2.2, 1.2)
        curve.plot(self._hours, self._average, color="#777777")
        curve.set_title("Map average", size=11, loc="left")
        curve.set_ylim(0, 1.1 * np.nanmax(self._average) or 1)
        curve.spines[["top", "right"]].set_visible(False)
        curve.tick_params(labelsize=9)
        if slices.times[0].date:
            curve.set_xlim(self._hours[0], max(self._hours[-1], self._hours[0] + 1))
            ends = [slices.times[n] for n in dict.fromkeys((0, len(slices.times) - 1))]
            curve.set_xticks(self._hours[[0, -1]][: len(ends)])
            labels = curve.set_xticklabels([f"{end.date}\n{end.clock}" for end in ends])
            for label, alignment in zip(labels, ("left", "right")):
                label.set_horizontalalignment(alignment)
        else:
            clock_axis(curve, 12)
        (self._now,) = curve.plot([0], [0], "o", color=INK, clip_on=False)

        self._moving = [self._map, edge, self._clock, self._date, self._now]
        for artist in self._moving:
            artist.set_visible(False)
        with_fonts(figure).canvas.draw()
        self._still = self._canvas.copy_from_bbox(figure.bbox)

    def draw(self, position: int) -> np.ndarray:
        time = self._times[position]
        self._map.set_data(self._maps([position])[0])
        self._clock.set_text(time.clock[:5])
        self._date.set_text(time.date + time.clock[5:])
        now = np.searchsorted(self._when, time.start)
        self._now.set_data([self._hours[now]], [self._average[now]])
        self._canvas.restore_region(self._still)
        for artist in self._moving:
            artist.set_visible(True)
            self._canvas.figure.draw_artist(artist)
        return np.asarray(self._canvas.buffer_rgba())
