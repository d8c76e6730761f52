"""Putting staged outputs in place together. A database keeps the tables that are not replaced."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from osgeo import gdal

from ..errors import AirshedError
from ..files import Move, Stage, os_errors, replacing, require_replaceable, taking_turns
from ..progress import Progress
from .gdal_errors import close, gdal_errors, quietly

DATABASES = {".gpkg": "GPKG", ".sqlite": "SQLite", ".db": "SQLite", ".gdb": "OpenFileGDB"}
_SYSTEM_TABLE = re.compile("(gpkg|rtree|sqlite)_.*|geometry_columns|spatial_ref_sys")
_CAUSES = {  # by SQLite's words, which GDAL buries in the statement that failed
    "disk is full": "the disk is full",
    "disk I/O error": "the disk is full, or has failed",
    "database is locked": "another program is using it",
}
_SETTINGS = {
    "SQLITE_BUSY_TIMEOUT": "20000",  # milliseconds to wait for another program
    "OGR_GPKG_ALLOW_THREADED_RTREE": "NO",  # that index is built outside the transaction
}


@dataclass
class Changes:
    """What is ready to happen. Until ``apply``, nobody sees any of it."""

    moves: list[Move] = field(default_factory=list)
    tables: dict[Path, list[str]] = field(default_factory=dict)  # of databases that stay
    transactions: dict[Path, gdal.Dataset] = field(default_factory=dict)

    def apply(self) -> None:
        with replacing(self.moves):
            for path, database in list(self.transactions.items()):
                with _writing(path):
                    database.CommitTransaction()
                close(self.transactions.pop(path))


@contextmanager
def prepared(stages: Sequence[Stage], progress: Progress) -> Iterator[Changes]:
    """The stages' changes, which are dropped unless the block applies them."""
    databases = {
        stage.target_of(written): written
        for stage in stages
        for written in stage.folder.iterdir()
        if written.suffix.lower() in DATABASES
    }
    changes = Changes()
    with ExitStack() as stack:
        for stage in stages:
            with os_errors(stage.name or stage.home.name):
                stage.require_room()
        stack.enter_context(taking_turns(databases, progress))
        stack.callback(_abandon, changes)
        for target, written in databases.items():
            if _must_stay(target, names := table_names(written)):
                changes.tables[target] = names
                with os_errors(target.name):
                    _copy_tables(written, target, changes, progress)
                    shutil.rmtree(written) if written.is_dir() else written.unlink()
        changes.moves = [move for stage in stages for move in stage.moves()]
        yield changes


def is_database(path: Path) -> bool:
    with quietly():
        driver = gdal.IdentifyDriverEx(str(path), allowed_drivers=list(DATABASES.values()))
    return path.exists() and driver is not None


def table_names(path: Path) -> list[str]:
    """With the rasters, styles and projects that a database holds."""
    kinds = gdal.OF_VECTOR | (gdal.OF_RASTER if path.suffix.lower() == ".gpkg" else 0)
    with (
        gdal_errors(f"read {path.name}"),
        gdal.config_options(_SETTINGS),
        gdal.OpenEx(str(path), kinds) as database,
    ):
        if path.is_dir():
            return [database.GetLayer(n).GetName() for n in range(database.GetLayerCount())]
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        with database.ExecuteSQL(query) as rows:
            names = [row.GetField(0) for row in rows]
    return [name for name in names if not _SYSTEM_TABLE.fullmatch(name)]


def _must_stay(target: Path, new_tables: list[str]) -> bool:
    """Replacing the whole file is faster, but only where it holds no more and nobody writes it."""
    if not is_database(target):
        return False
    is_in_use = any(Path(f"{target}{ending}").exists() for ending in ("-wal", "-journal"))
    if is_in_use or target.suffix.lower() != ".gpkg":
        return True
    with quietly():
        has_raster = gdal.OpenEx(str(target), gdal.OF_RASTER) is not None
    return has_raster or bool(
        {*map(str.lower, table_names(target))} - {*map(str.lower, new_tables)}
    )


def _copy_tables(written: Path, target: Path, changes: Changes, progress: Progress) -> None:
    """Into a transaction, which is left open."""
    if not target.is_dir():
        require_replaceable(target)
    # The new rows, and a journal of the rows that they replace.
    if shutil.disk_usage(target).free < 2 * written.stat().st_size:
        raise AirshedError(f"Cannot write {target.name}: the disk is full.")
    try:
        with _writing(target):
            database = gdal.OpenEx(str(target), gdal.OF_VECTOR | gdal.OF_UPDATE)
            changes.transactions[target] = database
            database.StartTransaction(force=True)
            with gdal.OpenEx(str(written), gdal.OF_VECTOR) as source:
                for name in changes.tables[target]:
                    _copy_table(source, name, database, progress)
            database.FlushCache()
    except AirshedError:
        progress.check()  # to GDAL, cancelling is an error like any other
        raise


def _copy_table(
    source: gdal.Dataset, name: str, database: gdal.Dataset, progress: Progress
) -> None:
    database.GetLayerByName(name)  # SQLite's tables without geometry are listed only once asked for
    for number in reversed(range(database.GetLayerCount())):
        if database.GetLayer(number).GetName().lower() == name.lower():
            database.DeleteLayer(number)
    is_indexed = source.GetLayerByName(name).TestCapability("FastSpatialFilter")
    options = {"GPKG": [f"SPATIAL_INDEX={'YES' if is_indexed else 'NO'}"], "SQLite": ["LAUNDER=NO"]}
    gdal.VectorTranslate(
        database,
        source,
        options=["-gt", "0", "-update"],  # no transactions of its own
        layers=[name],
        layerCreationOptions=options.get(database.GetDriver().GetDescription(), []),
        callback=lambda *_: not progress.is_cancelled(),
    )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    with gdal_errors(f"write {path.name}"), gdal.config_options(_SETTINGS):
        try:
            yield
        except RuntimeError as error:
            for words, cause in _CAUSES.items():
                if words in str(error):
                    raise RuntimeError(f"{cause}. Its tables are as they were.") from error
            raise


def _abandon(changes: Changes) -> None:
    while changes.transactions:
        path, database = changes.transactions.popitem()
        with quietly():
            if not path.is_dir():
                # On a full disk SQLite has rolled back already, and GDAL would go on to store the
                # new table's count, extent and triggers as the old table's.
                database.ExecuteSQL("PRAGMA query_only = ON")
            database.RollbackTransaction()
        close(database)
