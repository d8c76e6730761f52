"""Each station's kind of site, for a report."""

from __future__ import annotations

import numpy as np

from ..grid.features import Features
from ..inputs.layers import open_layer
from ..inputs.series import Measurements
from ..measurements.series import station_codes
from ..predictors.predictors import Predictors
from ..predictors.stations import Stations
from ..progress import Progress
from ..validation.site_kinds import SiteKinds
from .stations import StationTable


def site_kinds(
    given: StationTable | Measurements | Features,
    type_field: str,
    stations: Stations,
    predictors: Predictors,
    progress: Progress,
) -> SiteKinds | None:
    """From ``type_field`` or, without one, by nearness to the roads among the predictors."""
    if not type_field:
        return SiteKinds.by_roads(predictors, stations.xy, progress)
    if isinstance(given, StationTable):
        given = open_layer(given.layer).read([type_field], progress, geometry=False)
    if isinstance(given, Features):
        return SiteKinds.named(given.texts(type_field)[stations.rows], type_field)
    return SiteKinds.named(texts_by_id(given, type_field, stations.ids, progress), type_field)


def texts_by_id(given: Measurements, field: str, ids: np.ndarray, progress: Progress) -> np.ndarray:
    source = open_layer(given.table)
    if given.stations is not None and not source.has_field(field):
        table, rows = given.station_rows([field], ids, progress)
        return table.texts(field)[rows]
    table = source.read([given.station_field, field], progress, geometry=False)
    codes, known = station_codes(table.column(given.station_field))
    numbers, first = np.unique(codes, return_index=True)
    kinds = dict(zip(known[numbers[numbers >= 0]], table.texts(field)[first[numbers >= 0]]))
    return np.array([kinds[station] for station in ids], dtype=object)
