"""GDAL's failures as AirshedError, without changing how GDAL behaves for the rest of QGIS."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from osgeo import gdal, ogr, osr

from ..errors import AirshedError
from ..progress import Progress

_OLDEST_GDAL = 3_08_00_00


@contextmanager
def gdal_errors(doing: str) -> Iterator[None]:
    """Use on every thread that calls GDAL: its exception mode is per thread and per module."""
    if int(gdal.VersionInfo()) < _OLDEST_GDAL:
        raise AirshedError(f"Airshed needs GDAL 3.8 or later, and this is {gdal.__version__}.")
    with gdal.ExceptionMgr(), ogr.ExceptionMgr(), osr.ExceptionMgr():
        try:
            yield
        except RuntimeError as error:
            raise AirshedError(f"Cannot {doing}: {error}") from error


@contextmanager
def quietly() -> Iterator[None]:
    """GDAL neither raises nor logs, and gives None for what it cannot open."""
    with gdal.ExceptionMgr(useExceptions=False), gdal.quiet_errors():
        yield


def close(dataset: gdal.Dataset) -> None:
    """GDAL 3.10 frees a dataset twice if closing raises, so it must not."""
    with quietly():
        dataset.Close()


@contextmanager
def closed_after(dataset: gdal.Dataset) -> Iterator[gdal.Dataset]:
    """For a dataset being written."""
    try:
        yield dataset
        dataset.FlushCache()
    finally:
        close(dataset)


def gdal_callback(progress: Progress) -> Callable[..., bool]:
    """To GDAL, Cancel is then a failure like any other, so check ``progress`` afterwards."""

    def carry_on(fraction: float, *_: object) -> bool:
        if progress.is_cancelled():
            return False
        progress.on_fraction(progress.start + max(fraction, 0) * (progress.end - progress.start))
        return True

    return carry_on
