"""A self-contained HTML report. Every piece of text is escaped here, so none can become markup."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Iterable, Sequence
from html import escape
from numbers import Integral, Real
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..quantity import ROUNDING_NOISE, rounded
from .fonts import with_fonts

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2733; background: #fff;
       max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2.2rem }
.lead { font-size: 1.1rem; background: #eef5fa; border-left: 4px solid #0072b2;
        padding: .7rem 1rem }
.notes { background: #fff7e6; border-left: 4px solid #e69f00; padding: .7rem 1rem .7rem 2rem }
.scroll { overflow-x: auto } table { border-collapse: collapse; margin: .8rem 0 }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #dde3e9; text-align: left }
th { border-bottom: 2px solid #8895a3 }
.number { text-align: right; font-variant-numeric: tabular-nums }
figure { margin: 1rem 0 } img { max-width: 100% } pre { background: #f4f6f8; padding: 1rem }
figcaption, .caption, small { color: #55616e; font-size: .9rem }
"""
_DPI = 110
_BESIDE_RMSE = ("MAE", "Bias")  # columns that mean no more than the error beside them
_SHARES = ("R²", "Skill")


class Rounded(NamedTuple):
    """A table's number as it is to be shown, with any interval beneath it."""

    text: str
    interval: str = ""


class Page:
    """It opens with its ``finding``, and the warnings of the run."""

    def __init__(self, title: str, finding: str, notes: Sequence[str] = ()) -> None:
        self.title = title
        self._parts = [f"<h1>{escape(title)}</h1>", f'<p class="lead">{escape(finding)}</p>']
        self.notes(notes)

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def preformatted(self, text: str) -> None:
        self._parts.append(f'<pre class="scroll">{escape(text)}</pre>')

    def notes(self, notes: Sequence[str]) -> None:
        if notes:
            items = "".join(f"<li>{escape(note)}</li>" for note in notes)
            self._parts.append(f'<ul class="notes">{items}</ul>')

    def assumptions(self, texts: Sequence[str]) -> None:
        self.heading("What these figures assume")
        self._parts.append("<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>")

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = ""
    ) -> None:
        """A column's plain numbers are rounded alike. See ``significant`` for the others."""
        body = [list(row) for row in rows]
        sizes = _sizes(header, body)
        styles = [
            ' class="number"' if any(isinstance(row[at], (Real, Rounded)) for row in body) else ""
            for at in range(len(header))
        ]

        def line(tag: str, cells: Sequence[object]) -> str:
            shown = zip(styles, map(_markup, cells, sizes))
            return "<tr>" + "".join(f"<{tag}{s}>{text}</{tag}>" for s, text in shown) + "</tr>"

        if caption:
            self._parts.append(f'<p class="caption">{escape(caption)}</p>')
        lines = "\n".join([line("th", header), *(line("td", row) for row in body)])
        self._parts.append(f'<div class="scroll"><table>{lines}</table></div>')

    def figure(self, figure: Figure, caption: str) -> None:
        picture = io.BytesIO()
        figure.set_dpi(_DPI)
        # savefig would draw it twice, the first time only to lay it out.
        FigureCanvasAgg(with_fonts(figure)).print_png(picture, metadata={"Software": None})
        data = base64.b64encode(picture.getvalue()).decode("ascii")
        self._parts.append(
            f'<figure><img src="data:image/png;base64,{data}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def write(self, path: str | Path) -> None:
        head = f'<meta charset="utf-8"><title>{escape(self.title)}</title><style>{_STYLE}</style>'
        body = "\n".join(self._parts)
        html = f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>'
        Path(path).write_text(html, encoding="utf-8")


def joined(names: Sequence[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def significant(value: float | None, digits: int = 6) -> Rounded:
    """A number that stands alone, such as a coefficient, which must be exact enough to reuse."""
    if value is None or not math.isfinite(value):
        return Rounded("–")
    return Rounded(f"{value:.{digits}g}" if abs(value) < 10**digits else f"{value:.0f}")


def _sizes(header: Sequence[str], body: Sequence[Sequence[Any]]) -> list[float]:
    """For each column, the size that sets its decimals. It is 0 where all numbers are whole."""
    sizes = []
    for at, name in enumerate(header):
        numbers = [abs(row[at]) for row in body if isinstance(row[at], Real)]
        numbers = [number for number in numbers if ROUNDING_NOISE < number < math.inf]
        if name.endswith(_SHARES):
            sizes.append(1.0)
        else:
            sizes.append(median(numbers) if any(number % 1 for number in numbers) else 0.0)
    if "RMSE" not in header:
        return sizes
    error = sizes[header.index("RMSE")]
    return [error if name in _BESIDE_RMSE else size for name, size in zip(header, sizes)]


def _markup(cell: object, size: float) -> str:
    if isinstance(cell, Rounded):
        beneath = cell.interval and f"<br><small>{escape(cell.interval)}</small>"
        return escape(cell.text) + beneath
    if isinstance(cell, Real):
        return rounded(float(cell), 0 if isinstance(cell, Integral) else size)
    return "–" if cell is None else escape(str(cell))
