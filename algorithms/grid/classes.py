"""The classes of a land-cover raster, from its attribute table, category names or colour table."""

from __future__ import annotations

import numpy as np
from osgeo import gdal

from .. import limits
from ..errors import AirshedError
from ..progress import Progress
from .crs import Bounds
from .features import find_field
from .gdal_errors import gdal_errors
from .raster import Raster

CELL_VALUE = "value"  # the one field that every raster has

_BLOCK = (1024, 4096)
# Tuned: this many codes with hardly a gap are a coloured scale, such as per cent of tree cover.
_SCALE_CODES, _SCALE_FILLED = 50, 0.8


def classes_of(
    raster: Raster,
    position: int,
    field: str,
    progress: Progress,
    near: tuple[Bounds, str] | None = None,
) -> dict[str, tuple[int, ...]]:
    """The codes of each class in a band, counted from 0, within some bounds in a CRS.

    With no ``field``, there are none unless the file says that it holds classes.
    """
    if not field and not raster.bands[position].has_table:
        return {}  # opening a file of thousands of bands once for each would take seconds
    raster = raster.with_bands([position])
    with gdal_errors(f"read the raster “{raster.name}”"), gdal.Open(raster.path) as dataset:
        band = dataset.GetRasterBand(raster.bands[0].number)
        table, categories = band.GetDefaultRAT(), band.GetCategoryNames() or []
        column = _name_column(table, field, raster.name)
        if not (field or column is not None or any(categories) or band.GetColorTable()):
            return {}
        codes = _codes(raster, progress, near)
        if not field and (codes is None or _is_scale(codes)):
            return {}
        if codes is None:
            raise AirshedError(f"“{raster.name}” holds fractions, which cannot be classes.")
        names = dict(enumerate(categories)) if column is None else _names(table, column, codes)
    classes: dict[str, tuple[int, ...]] = {}
    for code in codes:
        name = names.get(code, "").strip() or str(code)
        classes[name] = (*classes.get(name, ()), code)
    limits.CLASSES.check(len(classes), f"Take “{raster.name}” as numbers, or merge its classes.")
    return classes


def _name_column(table: gdal.RasterAttributeTable | None, field: str, name: str) -> int | None:
    """A table of values and counts alone, which ArcGIS gives any whole numbers, names nothing."""
    columns = [table.GetNameOfCol(n) for n in range(table.GetColumnCount())] if table else []
    if field.lower() == CELL_VALUE:
        field = ""
    if field:
        others = [column for column in columns if column.lower() != CELL_VALUE]
        return columns.index(find_field(field, [CELL_VALUE, *others], name))
    if not table:
        return None
    texts = [n for n in range(len(columns)) if table.GetTypeOfCol(n) == gdal.GFT_String]
    return min(texts, key=lambda n: table.GetUsageOfCol(n) != gdal.GFU_Name, default=None)


def _names(table: gdal.RasterAttributeTable, column: int, codes: list[int]) -> dict[int, str]:
    headers = [table.GetNameOfCol(n).lower() for n in range(table.GetColumnCount())]
    rows = {code: table.GetRowOfValue(code) for code in codes}
    if CELL_VALUE in headers:
        values = headers.index(CELL_VALUE)
        rows = {table.GetValueAsInt(row, values): row for row in range(table.GetRowCount())}
    return {code: table.GetValueAsString(row, column) for code, row in rows.items() if row >= 0}


def _codes(raster: Raster, progress: Progress, near: tuple[Bounds, str] | None) -> list[int] | None:
    """None if the values are not whole numbers."""
    found = np.empty(0, np.float32)
    for block in raster.blocks(_BLOCK, near):
        progress.check()
        cells = raster.read(block.row, block.column, *block.shape).ravel()
        firsts = cells[np.diff(cells, prepend=np.nan) != 0]  # of each run, which is far fewer
        found = np.union1d(found, firsts[np.isfinite(firsts)])
        if (found % 1).any():
            return None
    return found.astype(int).tolist()


def _is_scale(codes: list[int]) -> bool:
    return len(codes) > _SCALE_CODES and bool(np.mean(np.diff(codes) == 1) > _SCALE_FILLED)
