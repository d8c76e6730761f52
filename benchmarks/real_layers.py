"""Madrid's and Bradford's layers as they are, or repeated side by side into a larger city."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA
from osgeo import gdal

gdal.UseExceptions()

MADRID_STEP = 32_000, 37_000  # metres east and north, from a copy to the next
BRADFORD_STEP = 21_500, 19_700
ACROSS = 5


class RealLayers:
    """Written to ``folder`` on first use. Each copy's measurements get noise of their own."""

    def __init__(self, folder: Path, copies: int) -> None:
        self.folder, self.copies = folder, copies
        self.measurements, self.tubes = folder / "no2.csv", folder / "tubes.csv"
        self.dem, self.people = folder / "dem.tif", folder / "population.tif"
        self.cohort = folder / "cohort.csv"
        if not self.cohort.exists():
            folder.mkdir(parents=True, exist_ok=True)
            self._write()

    def madrid(self, layer: str) -> str:
        return f"{self.folder / 'madrid.gpkg'}|layername={layer}"

    def bradford(self, layer: str) -> str:
        return f"{self.folder / 'bradford.gpkg'}|layername={layer}"

    def _write(self) -> None:
        madrid, bradford = DATA / "madrid", DATA / "bradford"
        self._vectors(madrid / "layers.gpkg", "madrid.gpkg", MADRID_STEP)
        self._vectors(bradford / "layers.gpkg", "bradford.gpkg", BRADFORD_STEP)
        self._raster(madrid / "dem.tif", self.dem, 1000)
        self._raster(madrid / "population.tif", self.people, 100)
        hours = pd.read_csv(madrid / "measurements.csv.gz", usecols=["station", "time", "no2"])
        self._values(hours).to_csv(self.measurements, index=False)
        tubes = pd.read_csv(bradford / "tubes_monthly.csv").query("'2023' < start < '2024'")
        self._values(tubes).to_csv(self.tubes, index=False)
        options = ["X_POSSIBLE_NAMES=lon", "Y_POSSIBLE_NAMES=lat"]
        sites = gdal.OpenEx(str(bradford / "stations.csv"), open_options=options)
        placed = self.folder / "stations.gpkg"
        gdal.VectorTranslate(str(placed), sites, srcSRS="EPSG:4326", dstSRS="EPSG:27700").Close()
        self._vectors(placed, "bradford.gpkg", BRADFORD_STEP)
        self._pregnancies().to_csv(self.cohort, index=False)

    def _shifts(self, step: tuple[int, int]) -> list[tuple[int, int]]:
        return [(n % ACROSS * step[0], n // ACROSS * step[1]) for n in range(self.copies)]

    def _vectors(self, source: Path, name: str, step: tuple[int, int]) -> None:
        target = self.folder / name
        with gdal.OpenEx(str(source)) as dataset:
            crs = dataset.GetLayer(0).GetSpatialRef().ExportToWkt()
        for copy, (east, north) in enumerate(self._shifts(step)):
            moved = ["-ct", f"+proj=affine +xoff={east} +yoff={north}", "-t_srs", crs]
            options = [*moved, "-unsetFid", *["-append"] * target.exists()]
            with gdal.VectorTranslate(str(target), str(source), options=options) as written:
                if written.GetLayerByName("stations"):
                    renamed = f"station = '{copy}:' || station WHERE station NOT LIKE '%:%'"
                    written.ExecuteSQL(f"UPDATE stations SET {renamed}")

    def _raster(self, source: Path, target: Path, cell: int) -> None:
        parts = []
        for east, north in self._shifts(MADRID_STEP):
            left, bottom = 424_500, 4_462_500
            box = [left, bottom, left + MADRID_STEP[0], bottom + MADRID_STEP[1]]
            grid = {"dstSRS": "EPSG:25830", "outputBounds": box, "xRes": cell, "yRes": cell}
            part = gdal.Warp("", str(source), format="MEM", **grid)
            part.SetGeoTransform((left + east, cell, 0, box[3] + north, 0, -cell))
            parts.append(part)
        gdal.Warp(str(target), parts).Close()

    def _values(self, table: pd.DataFrame) -> pd.DataFrame:
        rng, table = np.random.default_rng(0), table.dropna()
        return pd.concat(
            table.assign(
                station=f"{copy}:" + table["station"].astype(str),
                no2=(table["no2"] * rng.lognormal(0, 0.1 * bool(copy), len(table))).round(1),
            )
            for copy in range(self.copies)
        )

    def _pregnancies(self) -> pd.DataFrame:
        """10,000 simulated ones in each copy of Madrid, placed as its people are."""
        rng, count = np.random.default_rng(1), 10_000 * self.copies
        with gdal.Warp("", str(self.people), format="MEM", dstSRS="EPSG:4326") as raster:
            people = np.nan_to_num(raster.ReadAsArray().astype(float)).clip(0)
            west, width, _, north, _, height = raster.GetGeoTransform()
        cells = rng.choice(people.size, count, p=people.ravel() / people.sum())
        row, column = np.divmod(cells, people.shape[1]) + rng.random((2, count))
        days = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(90, size=count), "D")
        places = {"lon": west + column * width, "lat": north + row * height}
        return pd.DataFrame({**places, "conceived": days, "born": days + pd.Timedelta(days=270)})
