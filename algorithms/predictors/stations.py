"""The stations that a model learns from, and their predictors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import limits
from ..errors import AirshedError
from ..grid.crs import transform
from ..grid.features import Features
from ..measurements.quality import note_below_limit
from ..measurements.screen import screen_values, without_bad_values
from ..measurements.span import Span
from ..measurements.table_fields import quantity_of, trusted_rows, variable_of_field
from ..measurements.variables import variable_named
from ..numbers import parse_readings
from ..progress import Progress, listed
from ..quantity import Quantity
from .recipe import Sites

if TYPE_CHECKING:
    from .predictors import Predictors

HOUR_FIELDS = tuple(f"h{hour:02d}" for hour in range(24))
MIN_HOURS = 12  # of the 24, for a curve
_MOST_MONITORS = 1000  # more rows for MARS are a sample to learn from, and not a network


@dataclass(frozen=True)
class Stations:
    ids: np.ndarray
    xy: np.ndarray
    crs: str
    observed: np.ndarray  # (stations,), or (stations, 24) for curves
    quantity: Quantity
    rows: np.ndarray  # each station's row in its layer
    span: Span = Span()  # the time that ``observed`` stands for

    @classmethod
    def from_features(
        cls,
        layer: Features,
        crs: str,
        fields: str | Sequence[str],
        progress: Progress,
        id_field: str | None = None,
        unit: str = "",
        limit: limits.Limit = limits.STATIONS,
        predictor_fields: Sequence[str] = (),
    ) -> Stations:
        """``fields`` is one value field, or 24 hour fields. The screen names unusable stations.

        The rest are one to a site, in order of place, so that the rows' order changes nothing.
        """
        advice = "STATIONS needs a row per station, as “Diurnal curves” and “Station values” give."
        limit.check(len(layer), advice)
        own_xy = layer.points()
        ids = np.array([f"row {row + 1}" for row in range(len(layer))], dtype=object)
        if id_field:
            ids = np.where(layer.texts(id_field) == "", ids, layer.texts(id_field))
        is_curve = not isinstance(fields, str)
        columns = [fields] if isinstance(fields, str) else list(fields)
        if is_curve and len(columns) != len(HOUR_FIELDS):
            raise AirshedError(
                f"HOUR_FIELDS needs 24 fields, from midnight on, and has {len(fields)}."
            )
        quantity = quantity_of(layer, unit)
        named = replace(quantity, pollutant=quantity.pollutant or variable_of_field(columns[0]))
        values = without_bad_values(ids, _readings(layer, columns, progress), named, progress)
        lacking = f"fewer than {MIN_HOURS} hours of the day" if is_curve else "no value"
        reasons = {
            "no position": np.isnan(own_xy).any(axis=1),
            lacking: np.isfinite(values).sum(axis=1) < (MIN_HOURS if is_curve else 1),
        }
        for reason, left_out in reasons.items():
            if left_out.all():
                raise AirshedError(f"Every station in “{layer.name}” has {reason}.")
            if left_out.any():
                progress.warn(f"Stations left out, with {reason}: {listed(ids[left_out])}.")
        rows = np.flatnonzero(~np.any(list(reasons.values()), axis=0))
        if limit is limits.MARS_ROWS and len(rows) > _MOST_MONITORS:
            values = values[rows]
        elif len(rows):
            predictors = np.reshape([layer.numbers(f) for f in predictor_fields], (-1, len(ids))).T
            screened = screen_values(
                *(ids[rows], own_xy[rows], layer.crs, values[rows], named, progress),
                trusted=trusted_rows(layer)[rows],
                hours=Span.of_layer(layer).hours,
                predictors=predictors[rows],
            )
            rows, values = rows[screened.kept], screened.values
        if not len(rows):
            raise AirshedError(f"No station in “{layer.name}” has both a position and a value.")
        xy = transform(own_xy[rows], layer.crs, crs)
        order = np.lexsort((ids[rows].astype(str), xy[:, 1], xy[:, 0]))
        observed = values[order] if is_curve else values[order, 0]
        rows, span = rows[order], Span.of_layer(layer)
        return cls(ids[rows], xy[order], crs, observed, quantity, rows, span)

    def to_state(self) -> dict[str, Any]:
        return {
            "pollutant": self.quantity.pollutant,
            "unit": self.quantity.unit,
            **self.span.to_state(),
            "ids": self.ids.tolist(),
            "xy": self.xy.tolist(),
            "observed": np.ma.masked_invalid(self.observed).tolist(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], crs: str) -> Stations:
        ids = np.array(state["ids"], dtype=object)
        xy = np.array(state["xy"], dtype=float).reshape(len(ids), 2)
        quantity = Quantity(str(state["pollutant"]), str(state["unit"]))
        observed = np.array(state["observed"], dtype=float)
        return cls(ids, xy, crs, observed, quantity, np.arange(len(ids)), Span.from_state(state))

    def to_crs(self, crs: str) -> Stations:
        return replace(self, xy=transform(self.xy, self.crs, crs), crs=crs)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, kept: np.ndarray) -> Stations:
        return replace(
            self,
            ids=self.ids[kept],
            xy=self.xy[kept],
            observed=self.observed[kept],
            rows=self.rows[kept],
        )


def sites_at(
    predictors: Predictors,
    xy: np.ndarray,
    ids: np.ndarray,
    progress: Progress,
    rows: np.ndarray | None = None,
) -> tuple[np.ndarray, Sites]:
    """Which stations have every predictor, and their sites. The others are named."""
    from .predictors import without_repeats  # slow to import, and not needed to read a surface

    sites = predictors.at_points(xy, progress, rows=rows)
    missing = np.isnan(sites.values)
    layer_of = {label: source.spec.layer_name for label, source in predictors.sources.items()}
    for name in dict.fromkeys(layer_of.values()):
        own = [layer_of[recipe.source] == name for recipe in sites.recipes]
        lacking = missing[:, own].any(axis=1)
        if lacking.all():
            raise AirshedError(
                f"“{name}” has no value at any station. Check that it covers them, and its CRS."
            )
        if lacking.any():
            progress.warn(
                f"Stations left out, being outside “{name}” or on its nodata: "
                f"{listed(ids[lacking], 40)}."
            )
    kept = np.flatnonzero(~missing.any(axis=1))
    if not len(kept):
        raise AirshedError("No station has a value for every predictor.")
    return kept, without_repeats(sites.take(kept))


def with_predictors(
    stations: Stations, predictors: Predictors, progress: Progress
) -> tuple[Stations, Sites]:
    kept, sites = sites_at(predictors, stations.xy, stations.ids, progress, stations.rows)
    return stations.take(kept), with_traffic_sign(sites, stations.quantity.pollutant)


def with_traffic_sign(sites: Sites, pollutant: str) -> Sites:
    """Traffic raises every pollutant but ozone, which its exhaust destroys."""
    if variable_named(pollutant) != "O3":
        return sites
    recipes = (replace(r, sign=r.sign or -1) if r.is_emission else r for r in sites.recipes)
    return replace(sites, recipes=tuple(recipes))


def _readings(layer: Features, fields: Sequence[str], progress: Progress) -> np.ndarray:
    parsed = [
        parse_readings(layer.column(field), f"the field “{field}” of “{layer.name}”")
        for field in fields
    ]
    note_below_limit(np.array([each.below_limit for each in parsed]), progress)
    return np.column_stack([each.values for each in parsed])
