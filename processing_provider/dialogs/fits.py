"""The parameters of fitting, validating and comparing models."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsProcessingOutputString

from ...algorithms.choices import FOLDS
from . import maps
from . import parameters as p
from .parameters import Definition

_MODEL_FILES = "JSON files (*.json)"


def type_field() -> Definition:
    help = (
        "A field of the stations, such as “traffic” or “background”. The report gives the errors "
        "for each kind, and the model never sees it. Left empty, kinds go by nearness to roads."
    )
    return p.text("TYPE_FIELD", "Kind of site field", help)


def folds(allow_none: bool = True) -> Definition:
    return p.choice(
        "FOLDS",
        "Validation folds",
        "Whole sites are held out; stations within 50 m are one site. auto: loo up to 50 sites, or "
        "else kfold. loo: each site in turn. kfold: five seeded folds. spatial: five "
        "compact blocks." + (" none: no validation." if allow_none else ""),
        FOLDS if allow_none else FOLDS[:-1],
    )


def seed() -> Definition:
    return p.number("SEED", "Random seed", "The same seed gives the same result.", 0, whole=True)


def clamp() -> Definition:
    return p.flag(
        "CLAMP",
        "Hold predictors to the stations' range",
        "Keeps the map plausible where a predictor goes beyond anything seen at a station.",
        default=True,
    )


def components() -> Definition:
    help = "Of the curves. Left empty, enough are kept for 99% of the variance."
    return p.number("COMPONENTS", "Components", help, minimum=1, maximum=23, whole=True)


def selection(default: str) -> Definition:
    return p.choice(
        "SELECTION",
        "Predictor selection",
        "auto: ready rasters and columns are all kept, and candidates from raw layers are chosen "
        "by the ESCAPE rules. all: everything is kept. escape: everything is put to the rules.",
        ("auto", "all", "escape"),
        default,
    )


def saved_model(help: str) -> Definition:
    return p.file("MODEL", "Model", help, _MODEL_FILES)


def model_output(help: str) -> Definition:
    return p.file_output("MODEL", "Model", help, _MODEL_FILES)


def outputs(
    map_label: str = "Map", uncertainty: bool = False, by_kind: bool = True
) -> list[Definition]:
    """With FOLDS and SEED, which the RMSE depends on."""
    half_width = maps.uncertainty(
        "Half the width of the 90% interval. For curves, its root mean square over the day."
    )
    return [
        *p.advanced(*[type_field()] * by_kind, folds(), seed()),
        p.raster_output(
            "OUTPUT",
            map_label,
            "A GeoTIFF. Skipped where a predictor exists only as a column.",
            optional=True,
        ),
        *([half_width] if uncertainty else []),
        model_output("The fitted model, for “Predict”."),
        p.report_output("Held-out scores first, then the map and what the model learned."),
        p.number_result("RMSE", "Held-out RMSE"),
    ]


def methods(names: Sequence[str], help: str) -> Definition:
    help += (
        " mean, the other stations' mean, always takes part. forest needs scikit-learn. A method "
        "that cannot run is listed with its reason."
    )
    return p.choices("METHODS", "Methods", help, names, names)


def comparison_outputs() -> list[Definition]:
    """With the settings that the scores depend on."""
    return [
        *p.advanced(type_field(), folds(allow_none=False), seed(), clamp()),
        p.table_output(
            "OUTPUT",
            "Scores",
            "A row a method, best first: rmse, mae, bias, r2, skill, and how far it is behind the "
            "winner. Fields that end in _low and _high are 95% intervals.",
            optional=True,
        ),
        p.table_output(
            "PREDICTIONS",
            "Held-out predictions",
            "A row for each method, station and any hour, with what was observed and predicted.",
            by_default=False,
        ),
        p.layer_output(
            "STATION_ERRORS",
            "Errors by station",
            "The stations, with each method's held-out RMSE and bias there.",
            optional=True,
        ),
        p.report_output("Which method won, whether that is more than noise, and where each errs."),
        QgsProcessingOutputString("WINNER", "The method with the least held-out RMSE"),
        p.number_result("RMSE", "Its held-out RMSE"),
    ]
