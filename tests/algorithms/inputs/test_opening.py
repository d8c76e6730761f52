"""A path opens as the kind of layer that its file holds."""

import numpy as np
import pytest
from gis import SOUTH, WEST, write_raster, write_vector
from osgeo import gdal

from airshed.algorithms.inputs.layers import open_either


@pytest.mark.parametrize("name", ["dem.gpkg", "dem.nc", "dem.img"])
def test_a_raster_in_a_format_that_holds_vectors_too(tmp_path, name):
    cells = np.arange(12.0).reshape(3, 4)
    original = write_raster(tmp_path / "dem.tif", cells, WEST, SOUTH, 100)
    gdal.Translate(str(tmp_path / name), original, outputType=gdal.GDT_Float32).Close()
    np.testing.assert_array_equal(open_either(tmp_path / name).read(0, 0, 3, 4), [cells])


def test_a_geopackage_of_points_stays_a_vector_layer(tmp_path):
    path = write_vector(tmp_path / "shops.gpkg", np.array([[WEST, SOUTH]]), size=[2])
    assert open_either(path).field_names == ["size"]
