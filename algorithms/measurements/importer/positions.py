"""Where a table says that its stations are."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from ...grid.crs import LON_LAT, transform
from ...numbers import parse_numbers
from ...progress import Progress
from ...tables.cells import combinations
from ..network import lon_lat
from .labels import ValueColumn
from .layout import Layout
from .settings import Settings

_WAYS = (("longitude", "latitude"), ("point",), ("x", "y"))
_PAIR = re.compile(r"(?i)(point ?z? ?)?[(\[]?([-+]?[\d.]+)[,; ]+([-+]?[\d.]+)( [-\d.]+)?[)\]]?")


def positions(
    layout: Layout, values: list[ValueColumn], progress: Progress
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Codes, the longitudes and latitudes that they point to, and the columns that gave those.

    The codes are (rows, 1) from columns, or (1, values) from rows of labels.
    """
    for roles in _WAYS:
        if all(role in layout.roles for role in roles):
            columns = [layout.roles[role][0] for role in roles]
            parts = [layout.table.cells(column) for column in columns]
            codes, each = combinations([part.codes for part in parts])
            xy = np.column_stack([_read(part.texts, roles)[own] for part, own in zip(parts, each)])
            if np.isfinite(xy).any():
                return codes[:, None], _in_degrees(xy, roles, layout.settings, progress), columns
    columns = [each.column for each in values]
    for roles in _WAYS:
        xy = np.column_stack([_read(layout.table.labelled(r, columns), roles) for r in roles])
        if np.isfinite(xy).any():
            break
    codes = np.arange(len(xy), dtype=np.int16)[None] * np.isfinite(xy).any()
    return codes, _in_degrees(xy, roles, layout.settings, progress), []


def _read(texts: Iterable[str], roles: tuple[str, ...]) -> np.ndarray:
    if len(roles) == 2:
        return _coordinates(texts)
    # WKT has x first. A bare pair is a latitude and a longitude.
    matches = map(_PAIR.fullmatch, texts)
    pairs = [(m.group(2, 3) if m[1] else m.group(3, 2)) if m else ("", "") for m in matches]
    return _coordinates(text for pair in pairs for text in pair).reshape(-1, 2)


def _coordinates(texts: Iterable[str]) -> np.ndarray:
    """Degrees have no thousands, so a comma is the decimal mark."""
    texts = [text.replace(",", ".").upper() for text in texts]
    signs = [-1 if text.endswith(("S", "W")) and text[0] != "-" else 1 for text in texts]
    return parse_numbers([text.rstrip("° NESW") for text in texts]) * signs


def _in_degrees(
    xy: np.ndarray, roles: tuple[str, ...], settings: Settings, progress: Progress
) -> np.ndarray:
    as_written = lon_lat(*xy.T)
    are_degrees = np.isfinite(as_written).any()
    if settings.file_crs and not (are_degrees and roles != ("x", "y")):
        known = np.where(xy.any(axis=1, keepdims=True), xy, np.nan)  # 0, 0 stands for unknown
        return transform(known, settings.file_crs, LON_LAT)
    if are_degrees and roles == ("x", "y"):
        progress.warn("x and y were taken as longitude and latitude. If not, give FILE_CRS.")
    elif not are_degrees and np.nan_to_num(xy).any() and not settings.known_stations:
        progress.warn("The files' coordinates are not degrees. To use them, give FILE_CRS.")
    return as_written
