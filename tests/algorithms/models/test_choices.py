"""A misspelt choice is an error, and never the default in silence."""

import pytest
from blend_networks import by_land_use, curves, places, stations_at

from airshed.algorithms.errors import AirshedError
from airshed.algorithms.models.flur import Flur
from airshed.algorithms.models.interpolation.kriging import Kriging
from airshed.algorithms.models.interpolation.variogram import Variogram
from airshed.algorithms.models.lur import Lur
from airshed.algorithms.progress import Progress
from airshed.algorithms.validation.fit import fit_and_validate
from airshed.algorithms.validation.folds import make_folds

SITES = places(15)
VALUES = by_land_use(SITES)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: make_folds(SITES.xy, "LOO"), "FOLDS"),
        (
            lambda: fit_and_validate(Lur(), stations_at(SITES, VALUES), SITES, Progress(), "LOO"),
            "FOLDS",
        ),
        (lambda: Lur("Escape").fit(SITES, VALUES), "SELECTION"),
        (lambda: Flur(selection="every").fit(SITES, curves(VALUES)), "SELECTION"),
        (lambda: Kriging("sph"), "VARIOGRAM"),
        (lambda: Variogram("gauss", 1, 1, 100), "VARIOGRAM"),
    ],
)
def test_it_names_the_setting_and_its_choices(call, name):
    with pytest.raises(AirshedError, match=f"{name} is .* must be one of"):
        call()
