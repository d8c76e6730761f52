"""Arrays of shapely's geometries: decoded from well-known binary, mended, and taken apart."""

from __future__ import annotations

import numpy as np
import shapely
from osgeo import ogr
from shapely import GeometryType

from .gdal_errors import gdal_errors

_CURVE_STEP = 0.5  # degrees of arc
_POINT = np.dtype([("is_little_endian", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])


def plain_points(blobs: np.ndarray) -> np.ndarray | None:
    """The x and y, if this is GDAL's fixed-width column of nothing but flat points.

    Making a million shapely points would take a tenth of the time of exposure at those addresses.
    """
    if blobs.dtype != f"V{_POINT.itemsize}":
        return None
    points = np.ascontiguousarray(blobs).view(_POINT)
    is_plain = (points["is_little_endian"] == 1) & (points["type"] == ogr.wkbPoint)
    return points["xy"].astype(float) if is_plain.all() else None


def decoded(blobs: np.ndarray) -> np.ndarray:
    """``blobs`` holds WKB or None. Curves are straightened, and open rings closed."""
    blobs = blobs.astype(object, copy=False)  # GDAL gives a fixed width where it can
    try:
        geometries = shapely.from_wkb(blobs, on_invalid="ignore")
    except NotImplementedError:  # a curve; with GEOS before 3.13 it gives None instead
        geometries = np.full(len(blobs), None)
    types = shapely.get_type_id(geometries)
    # A collection may hide a curve.
    unread = (types == GeometryType.MISSING) | (types >= GeometryType.GEOMETRYCOLLECTION)
    if rows := [row for row in np.flatnonzero(unread).tolist() if blobs[row]]:
        with gdal_errors("read a geometry"):
            straight = [_straightened(blobs[row]) for row in rows]
        geometries[rows] = shapely.from_wkb(straight, on_invalid="ignore")
    return geometries


def _straightened(blob: bytes) -> bytes:
    geometry = ogr.CreateGeometryFromWkb(blob).GetLinearGeometry(_CURVE_STEP)
    geometry.FlattenTo2D()
    geometry.CloseRings()
    if geometry.GetGeometryType() in (ogr.wkbTriangle, ogr.wkbTIN, ogr.wkbPolyhedralSurface):
        geometry = ogr.ForceTo(geometry, ogr.wkbMultiPolygon)
    return bytes(geometry.ExportToIsoWkb())


def simple_parts(geometries: np.ndarray, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """The points (0), lines (1) or polygons (2) in these geometries, and the row of each."""
    parts, rows = geometries, np.arange(len(geometries), dtype=np.int64)
    while (several := shapely.get_type_id(parts) >= GeometryType.MULTIPOINT).any():
        members, owner = shapely.get_parts(parts[several], return_index=True)
        parts = np.concatenate([parts[~several], members])
        rows = np.concatenate([rows[~several], rows[several][owner]])
        order = np.argsort(rows, kind="stable")
        parts, rows = parts[order], rows[order]
    kept = (shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)
    return (parts, rows) if kept.all() else (parts[kept], rows[kept])


def areal(geometries: np.ndarray) -> np.ndarray:
    """Without the lines and points that are left where polygons only touch; None for no area."""
    polygons, rows = simple_parts(geometries, 2)
    result = np.full(len(geometries), None)
    return shapely.multipolygons(polygons, indices=rows, out=result) if len(rows) else result


def mended(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Valid polygons, and the rows of those that were not."""
    result = polygons.copy()
    invalid = np.flatnonzero(~shapely.is_valid(polygons) & shapely.is_geometry(polygons))
    for row in invalid.tolist():
        # Part by part, since mending them together would make a hole where two parts overlap.
        parts, _ = simple_parts(polygons[row : row + 1], 2)
        is_placed = np.isfinite(shapely.get_coordinates(parts)).all()
        result[row] = shapely.union_all(areal(shapely.make_valid(parts))) if is_placed else None
    return result, invalid
