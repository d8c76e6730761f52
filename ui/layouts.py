"""Rows and columns of widgets, without margins."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QBoxLayout, QLayout, QWidget


def row(*parts: QWidget | QLayout | None, growing: QWidget | None = None) -> QBoxLayout:
    """A part that is None is empty space. That, or else ``growing``, takes what room is left."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part, int(part is growing))
    return layout


def column(*parts: QWidget | QLayout | None, growing: QWidget | None = None) -> QBoxLayout:
    layout = row(*parts, growing=growing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout
