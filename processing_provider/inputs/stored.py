"""Where a layer's data lies: its file and table, and those under a VRT or a virtual layer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterDataProvider,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ...algorithms.files import is_same_file
from ...algorithms.grid.gdal_errors import quietly

HOURS_PROVIDER = "airshed_hours"  # of the dock's layer of real hours, whose source is a path
SERVERS = ("postgres", "mssql", "oracle", "hana")


@dataclass(frozen=True)
class Stored:
    path: Path
    table: str = ""  # '' for the whole file, or for any table of it

    def overlaps(self, other: Stored) -> bool:
        tables = {self.table.lower(), other.table.lower()}
        return ("" in tables or len(tables) == 1) and is_same_file(self.path, other.path)


def stored_in(layer: QgsMapLayer, with_joins: bool = True) -> list[Stored]:
    """Call it on the layer's own thread."""
    found = list(_of_source(layer.providerType(), layer.source()))
    if isinstance(layer, QgsVectorLayer):
        others = [join.joinLayer() for join in layer.vectorJoins() if with_joins]
        if layer.providerType() == "virtual":
            definition = QgsVirtualLayerDefinition.fromUrl(
                QUrl.fromEncoded(layer.source().encode())
            )
            ids = [source.reference() for source in definition.sourceLayers()]
            ids += [dependency.layerId() for dependency in layer.dataProvider().dependencies()]
            others += map(QgsProject.instance().mapLayer, ids)
        for other in filter(None, others):
            found += stored_in(other, with_joins=False)
    return found


def on_server(provider: str, source: str) -> Stored:
    """A table whose path only names its database and schema."""
    uri = QgsDataSourceUri(source)
    place = Path(provider, uri.service() or uri.host(), uri.database(), uri.schema() or "public")
    return Stored(place, uri.table())


def _of_source(provider: str, source: str) -> Iterator[Stored]:
    if provider == "virtual":
        definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(source.encode()))
        for part in definition.sourceLayers():
            if not part.isReferenced():
                yield from _of_source(part.provider(), part.source())
    elif provider == "virtualraster":
        parameters, _ = QgsRasterDataProvider.decodeVirtualRasterProviderUri(source)
        for part in parameters.rInputLayers:
            yield from _of_source(part.provider, part.uri)
    elif provider in SERVERS:
        yield on_server(provider, source)
    elif provider == "spatialite":
        uri = QgsDataSourceUri(source)
        yield Stored(Path(uri.database()), uri.table())
    elif path := (parts := QgsProviderRegistry.instance().decodeUri(provider, source)).get("path"):
        table = parts.get("layerName") or _first_table(provider, parts)
        yield Stored(Path(path), table)
        yield from map(Stored, _under(Path(path), set()))


def _first_table(provider: str, parts: dict) -> str:
    """The table of a layer that names none, unless a query makes it of several."""
    is_query = (parts.get("subset") or "").lstrip().upper().startswith(("SELECT", "WITH"))
    if provider != "ogr" or is_query or not Path(parts["path"]).exists():
        return ""
    with quietly():
        dataset = gdal.OpenEx(parts["path"], gdal.OF_VECTOR, ["GPKG", "SQLite", "OpenFileGDB"])
        table = dataset and dataset.GetLayer(parts.get("layerId") or 0)
        return table.GetName() if table else ""


def _under(path: Path, seen: set[Path]) -> Iterator[Path]:
    if path.suffix.lower() != ".vrt" or not path.is_file():
        return
    with quietly():
        dataset = gdal.OpenEx(str(path))
        files = {Path(file).resolve() for file in (dataset and dataset.GetFileList()) or []}
    del dataset
    new = files - seen - {path.resolve()}
    seen |= files
    for file in new:
        yield file
        yield from _under(file, seen)
