"""Writing a tile job's result as GeoTIFFs, which appear only when they are complete."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..errors import AirshedError
from ..files import staged
from ..progress import Progress
from . import crs as crs_tools
from .area import Area
from .gdal_errors import closed_after, gdal_callback, gdal_errors
from .grid import Grid
from .raster import TITLE_KEY, Raster
from .tiles import TILING, TileJob, block_size, map_tiles, masked

# Metadata that styles are made from.
RANGE_KEY = "AIRSHED_RANGE"
PALETTE_KEY = "AIRSHED_PALETTE"
START_KEY, END_KEY = "START", "END"  # of a band: the clock times that it stands for, in ISO 8601

_PREVIEW_VALUES = 2_000_000
_PREVIEW_CELLS = 250_000
_SMALLEST_OVERVIEW = 256
_OVERVIEW_CACHE = 128 * 2**20


@dataclass(frozen=True)
class OutputBand:
    name: str
    unit: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class OutputFile:
    path: str | Path
    bands: Sequence[OutputBand]
    title: str = ""  # the layer's name in QGIS
    palette: str = "concentration"  # or predictor, or diverging
    first: int = 0  # which of the job's bands is this file's first
    overviews: bool = False
    resampling: str = "AVERAGE"  # of the overviews
    colour_range: tuple[float, float] | None = None  # None: from the values
    is_change: bool = False  # then zero is in the middle of the colours


@dataclass(frozen=True)
class Preview:
    """Every n-th cell of a map, for figures and colour scales."""

    grid: Grid
    values: np.ndarray  # (bands, rows, columns)

    @property
    def cells(self) -> np.ndarray:
        """(cells, bands) of the cells that have values."""
        flat = self.values.reshape(len(self.values), -1)
        return flat[:, np.isfinite(flat[0])].T


def colour_range(values: np.ndarray, centred: bool = False) -> tuple[float, float]:
    """Limits that a few extreme cells cannot stretch. ``centred`` puts zero midway."""
    values = values[np.isfinite(values)]
    if centred:
        most = colour_range(np.append(np.abs(values), 0))[1]
        return -most, most
    if not len(values):
        return 0.0, 1.0
    low, high = np.percentile(values, [0.2, 99.8]).tolist()
    if high <= low:
        low, high = float(values.min()), float(values.max())
    return low, high if high > low else low + 1


def parse_colour_range(given: str | Sequence[float]) -> tuple[float, float] | None:
    """From the parameter COLOUR_RANGE, such as '0,60' or '0 to 60'. Empty gives None."""
    text = given.strip() if isinstance(given, str) else ",".join(map(str, given))
    if not text:
        return None
    ends = re.fullmatch(r"(\d+\.?\d*)\s*(?:[-–,;\s]|to)\s*(\d+\.?\d*)", text)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise AirshedError(f"COLOUR_RANGE is “{text}”. Give its low and its high end, as 0,60.")
    return float(ends[1]), float(ends[2])


def colour_range_of(raster: Raster) -> tuple[float, float]:
    """Of a map that ``write_rasters`` wrote."""
    low, high = map(float, raster.metadata(RANGE_KEY).split())
    return low, high


def write_rasters(
    files: Sequence[OutputFile],
    area: Area,
    job: TileJob,
    progress: Progress,
    halo: int = 0,
    depth: int = 1,
    extra_bands: int = 0,
    metadata: Callable[[Preview], Mapping[str, str]] | None = None,
) -> Preview:
    """Run one job over the area and write its bands, as float32 with NaN for nodata.

    The job may end with ``extra_bands`` that only the preview gets. ``metadata`` goes into the
    first file once the values are known.
    """
    count = extra_bands + max(file.first + len(file.bands) for file in files)
    depth = max(depth, count)
    preview, step = _empty_preview(area.grid, count)
    tiling_share = 0.8 if any(file.overviews for file in files) else 1.0
    has_values = False
    with ExitStack() as stack:
        paths = [stack.enter_context(staged(file.path)) for file in files]
        stack.enter_context(gdal_errors(f"write {Path(files[0].path).name}"))
        datasets = [
            stack.enter_context(closed_after(_create(path, file, area.grid, block_size(depth))))
            for path, file in zip(paths, files)
        ]
        work = progress.part(0, tiling_share)
        tiles = map_tiles(area, lambda tile, inside: masked(job, tile, inside), work, halo, depth)
        for tile, values in stack.enter_context(closing(tiles)):
            has_values = has_values or not np.isnan(values[0]).all()
            rows, columns = area.grid.slices(tile)
            for file, dataset in zip(files, datasets):
                _write_tile(dataset, values[file.first :], rows.start, columns.start)
            sample = values[:, -rows.start % step :: step, -columns.start % step :: step]
            corner = preview.values[:, -(-rows.start // step) :, -(-columns.start // step) :]
            corner[:, : sample.shape[1], : sample.shape[2]] = sample
        if not has_values:
            raise AirshedError(
                "No cell of the map has a value. Check that the extent, the mask and the input "
                "layers overlap, and that the cells are smaller than the mask."
            )
        for file, dataset in zip(files, datasets):
            # Bands that stand for times share one scale; otherwise the first band is shown.
            is_series = START_KEY in file.bands[0].metadata
            shown = preview.values[file.first :][: len(file.bands) if is_series else 1]
            low, high = file.colour_range or colour_range(shown, file.is_change)
            dataset.SetMetadataItem(RANGE_KEY, f"{low!r} {high!r}")
        for key, text in (metadata(preview) if metadata else {}).items():
            datasets[0].SetMetadataItem(key, text)
        for file, dataset in zip(files, datasets):
            if file.overviews:
                dataset.FlushCache()  # GDAL crashes in building overviews after a failed write
                _add_overviews(dataset, file.resampling, progress.part(tiling_share, 1))
    return preview


def _empty_preview(grid: Grid, bands: int) -> tuple[Preview, int]:
    step = math.ceil(math.sqrt(grid.size / min(_PREVIEW_CELLS, _PREVIEW_VALUES / bands)))
    shift = (step - 1) / 2
    coarse = replace(
        grid,
        origin_x=grid.bounds[0] - shift * grid.cell_x,
        origin_y=grid.bounds[3] + shift * grid.cell_y,
        cell_x=grid.cell_x * step,
        cell_y=grid.cell_y * step,
        width=-(-grid.width // step),
        height=-(-grid.height // step),
        row=0,
        column=0,
    )
    return Preview(coarse, np.full((bands, *coarse.shape), np.nan, np.float32)), step


def _create(path: Path, file: OutputFile, grid: Grid, block: int) -> gdal.Dataset:
    options = {
        "TILED": "YES",
        "BLOCKXSIZE": block,
        "BLOCKYSIZE": block,
        "INTERLEAVE": "BAND",
        # On smooth float32 maps this writes five times as fast as DEFLATE, to a like size.
        "COMPRESS": "ZSTD",
        "ZSTD_LEVEL": 1,
        "PREDICTOR": 2,
        "BIGTIFF": "IF_SAFER",
        "NUM_THREADS": TILING.get().threads,
    }
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path),
        grid.width,
        grid.height,
        len(file.bands),
        gdal.GDT_Float32,
        [f"{key}={value}" for key, value in options.items()],
    )
    dataset.SetGeoTransform(grid.geotransform)
    dataset.SetSpatialRef(crs_tools.reference(grid.crs))
    dataset.SetMetadataItem(TITLE_KEY, file.title or file.bands[0].name)
    dataset.SetMetadataItem(PALETTE_KEY, file.palette)
    for number, described in enumerate(file.bands, 1):
        band = dataset.GetRasterBand(number)
        band.SetNoDataValue(math.nan)
        band.SetDescription(described.name)
        band.SetUnitType(described.unit)
        band.SetMetadata(dict(described.metadata))
    return dataset


def _write_tile(dataset: gdal.Dataset, values: np.ndarray, row: int, column: int) -> None:
    for number in range(dataset.RasterCount):
        band = dataset.GetRasterBand(number + 1)
        band.WriteArray(values[number], column, row)
        band.FlushCache()  # or GDAL's cache would grow with the map


def _add_overviews(dataset: gdal.Dataset, resampling: str, progress: Progress) -> None:
    longest = max(dataset.RasterXSize, dataset.RasterYSize)
    levels = [2**level for level in range(1, max(2, (longest // _SMALLEST_OVERVIEW).bit_length()))]
    cache = gdal.GetCacheMax()
    gdal.SetCacheMax(min(cache, _OVERVIEW_CACHE))
    try:
        with gdal.config_option("GDAL_NUM_THREADS", str(TILING.get().threads)):
            dataset.BuildOverviews(resampling, levels, gdal_callback(progress))
    finally:
        gdal.SetCacheMax(cache)
        progress.check()
