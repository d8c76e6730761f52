"""Tables written without QGIS, by whole columns and row by row, and read back with GDAL."""

import csv
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import shapely
from gis import SOUTH, UTM, WEST, read_table, write_vector
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr

from airshed.algorithms.errors import AirshedError, Cancelled
from airshed.algorithms.grid import table_files
from airshed.algorithms.grid.table_files import write_table
from airshed.algorithms.inputs.layers import ExtendedLayer, FileLayer
from airshed.algorithms.progress import Progress
from airshed.algorithms.spreadsheets import escaped, unescaped

TABLE = pd.DataFrame(
    {
        "id": ["007", 'Peña, "北"\n2', None],
        "fid": [5, 5, 9007199254740993],
        "value": [0.1, np.nan, -2.5e-7],
        "count": pd.array([None, 0, 3], "Int64"),
        "yes": [True, False, True],
        "flag": pd.Categorical(["-A1", None, "-3"]),
        "day": pd.to_datetime(["2024-02-29 08:00", None, "2024-03-01 00:00"]),
        "nothing": [None] * 3,
    }
)
ROWS = [
    ["007", 5, 0.1, None, True, "-A1", "2024-02-29T08:00:00", None],
    ['Peña, "北"\n2', 5, None, 0, False, None, None, None],
    [None, 9007199254740993, -2.5e-7, 3, True, "-3", "2024-03-01T00:00:00", None],
]


@pytest.fixture(params=["with pyarrow", "without"])
def either_way(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr(table_files, "pa", None)


def stored(path, table=0):
    with ogr.Open(str(path)) as dataset:
        features = list(dataset.GetLayer(table))
        shapes = [f.geometry() and f.geometry().ExportToIsoWkt() for f in features]
        return [list(f.items().values()) for f in features], shapes


@pytest.mark.parametrize("size", [1, 3])
def test_every_value_and_point_comes_back(either_way, tmp_path, size):
    parts = (TABLE[start : start + size] for start in range(0, 3, size))
    write_table(tmp_path / "a.gpkg", parts, np.array([[1, 2], [np.nan, 3], [4.5, 6]]), UTM)
    assert stored(tmp_path / "a.gpkg") == (ROWS, ["POINT (1 2)", None, "POINT (4.5 6.0)"])


def test_csv_holds_the_same_with_formulas_disarmed(either_way, tmp_path):
    write_table(tmp_path / "a.csv", iter([TABLE[:1], TABLE[1:1], TABLE[1:]]))
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["007", 'Peña, "北"\n2', ""]
    assert [row["flag"] for row in rows] == ["'-A1", "", "-3"]
    assert [row["fid"] + row["count"] for row in rows] == ["5", "50", "90071992547409933"]
    np.testing.assert_equal([float(row["value"] or "nan") for row in rows], TABLE["value"].values)


@given(st.text("=+-@\t'A1.", max_size=4).filter(lambda text: not text.startswith("'")))
def test_escaping_can_be_undone_and_is_done_once(text):
    assert unescaped(escaped(text)) == text and escaped(escaped(text)) == escaped(text)


@pytest.mark.parametrize("shape", ["POLYGON ((0 0,1 0,1 1,0 0))", "POINT Z (1 2 3)"])
def test_any_geometry_keeps_its_type_and_crs(either_way, tmp_path, shape):
    wkb = shapely.to_wkb(shapely.from_wkt([shape, None, shape]), flavor="iso")
    write_table(tmp_path / "a.gpkg", TABLE, wkb, UTM)
    assert stored(tmp_path / "a.gpkg")[1] == [shape, None, shape]
    with ogr.Open(str(tmp_path / "a.gpkg")) as dataset:
        layer = dataset.GetLayer()
        assert layer.GetGeomType() == ogr.CreateGeometryFromWkt(shape).GetGeometryType()
        assert layer.GetSpatialRef().GetAuthorityCode(None) == "25830"


def test_a_table_joins_the_others_and_a_cancelled_one_changes_nothing(tmp_path):
    path = tmp_path / "a.gpkg"
    write_table(f"{path}|layername=first", TABLE)
    write_table(path, TABLE[:1])
    write_table(path, TABLE[:0])
    assert (stored(path, "first")[0], stored(path, "a")[0]) == (ROWS, [])
    before, checks = path.read_bytes(), []
    long = pd.DataFrame({"n": range(3000)})
    write_table(tmp_path / "b.gpkg", long, progress=Progress(is_cancelled=lambda: checks.append(1)))
    # Only once the rows are staged, and being copied into the file.
    answers = iter([False] * len(checks))
    with pytest.raises(Cancelled):
        write_table(path, long, progress=Progress(is_cancelled=lambda: next(answers, True)))
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["a.gpkg", "a.csv"])
def test_parts_are_not_gathered_in_memory(tmp_path, name):
    def peak(count):
        tracemalloc.start()
        write_table(
            tmp_path / name, (pd.DataFrame({"n": np.arange(10_000.0)}) for _ in range(count))
        )
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(20) < peak(4) + 200_000  # a part takes 80,000 bytes


def test_parts_that_differ_and_other_formats_are_refused(tmp_path):
    with pytest.raises(AirshedError, match="same columns"):
        write_table(tmp_path / "a.gpkg", [TABLE, TABLE[["id"]]])
    with pytest.raises(AirshedError, match=r"name a \.gpkg"):
        write_table(tmp_path / "a.shp", TABLE)
    assert not list(tmp_path.iterdir())


def test_long_ids_stay_apart_beside_a_null(tmp_path):
    ids = [110105199001010011, None, 110105199001010012]
    write_table(tmp_path / "a.gpkg", pd.DataFrame({"id": pd.array(ids, "Int64"), "n": [1, 2, 3]}))
    read = FileLayer(str(tmp_path / "a.gpkg")).read(["id"], Progress(), geometry=False)
    assert read.texts("id").tolist() == [str(each or "") for each in ids]


def test_a_layer_writes_itself(tmp_path):
    homes = write_vector(tmp_path / "homes.gpkg", np.array([[WEST, SOUTH]]), person=["p"])
    layer = ExtendedLayer(FileLayer(homes), pd.DataFrame({"exposure": [1.5]}), "Exposure")
    layer.write(f"{homes}|layername=result")
    assert stored(homes, "result") == ([["p", 1.5]], stored(homes, "homes")[1])
    layer.write(tmp_path / "a.csv")
    assert list(read_table(tmp_path / "a.csv")) == ["person", "exposure", "longitude", "latitude"]
