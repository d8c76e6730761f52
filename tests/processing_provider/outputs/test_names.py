"""A layer's name tells a weekend's result from a weekday's, however many tools lie between."""

import pytest
from cases import Town
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)


@pytest.fixture(scope="module")
def weekend_town(run, tmp_path_factory):
    town = Town(tmp_path_factory.mktemp("weekend"), run)
    curves = str(town.folder / "curves.gpkg")
    run("diurnalcurves", **town.cases["diurnalcurves"], DAYS="weekends", OUTPUT=curves)
    fit = {**town.cases["blendfit"], "STATIONS": curves, "FOLDS": "none"}
    run("blendfit", **fit, OUTPUT=town.surface, MODEL=town.blend)
    town.one_band = str(town.folder / "mean.tif")
    run("periodstatistic", INPUT=town.surface, OUTPUT=town.one_band)
    return town


@pytest.mark.parametrize(
    ("name", "output", "changes"),
    [
        ("timeslices", "OUTPUT", {}),
        ("scenario", "OUTPUT", {}),
        ("predict", "OUTPUT_POINTS", {"MODEL": "blend"}),
        ("exposure", "OUTPUT", {"INPUT": "surface"}),
        ("exposure", "PERSONS", {"INPUT": "one_band"}),
        ("populationexposure", "OUTPUT", {}),
        ("healthimpact", "OUTPUT", {"INPUT": "one_band"}),
    ],
)
def test_what_comes_of_weekends_says_so(qgis_app, weekend_town, name, output, changes):
    tool = qgis_app.processingRegistry().algorithmById(f"airshed:{name}")
    given = {
        **weekend_town.cases[name],
        **{k: getattr(weekend_town, v) for k, v in changes.items()},
    }
    given.setdefault("OUTPUT", "TEMPORARY_OUTPUT")
    given[output] = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    results, succeeded = tool.run(given, context, feedback)
    assert succeeded, feedback.textLog()
    title = context.layerToLoadOnCompletionDetails(results[output]).name
    assert title.endswith(", 2019-03-27 to 2019-04-04, weekends")
