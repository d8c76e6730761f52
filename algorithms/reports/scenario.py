"""The report of a scenario: a sentence to quote, the map, the table, and what they assume."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from ..provenance import Provenance
from ..scenarios.attribution import has_rough_weights
from ..scenarios.edits import OUTSIDE
from ..scenarios.summary import WHOLE_MAP, ScenarioFigures
from .figures import INK
from .map_figure import map_figure, outline
from .page import Page, Rounded
from .provenance import provenance_section
from .zones import about, level_text, rounded_cell

_MOST_STATIONS = 60
_FAIR_ODDS = 20.0
_NEGLIGIBLE = 5e-4


def scenario_report(figures: ScenarioFigures, made: Provenance, notes: Sequence[str]) -> Page:
    stations, edit = figures.stations, figures.edit
    quantity = stations.quantity
    page = Page(f"Scenario: {edit.description}", finding(figures), notes)
    edge = "" if edit.area is None else f" The dark line is the edge of “{edit.area_name}”."
    page.figure(
        _map(figures),
        f"The change in the long-term mean. Blue is cleaner, and red is worse.{edge} Dots are "
        "the stations.",
    )
    change = [quantity.with_unit("Change"), "Change (%)"]
    page.table(
        ["Where", "km²", quantity.with_unit("Today"), *change],
        [
            [name, Rounded(about(row["km2"])), *_cells(row)]
            for name, row in figures.parts.iterrows()
        ],
        "Averages over the ground, each with its 90% interval beneath. For averages over people, "
        "and for health, give this map to Population exposure or Health impact as the scenario.",
    )
    page.assumptions(_assumptions(figures))

    page.heading("At the stations")
    order = np.argsort(-figures.at_stations["change"].abs().to_numpy(), kind="stable")
    listed = figures.at_stations.iloc[order[:_MOST_STATIONS]]
    some = f" These are {len(listed)} of {len(order):,}." if len(listed) < len(order) else ""
    page.table(
        ["Station", quantity.with_unit("Measured"), *change],
        [[name, *_cells(row)] for name, row in listed.iterrows()],
        f"From the largest change down.{some}",
    )
    return provenance_section(page, made, stations.span, len(stations))


def finding(figures: ScenarioFigures) -> str:
    """Of the area or the places beside the change, and then of the whole map."""
    quantity, parts = figures.stations.quantity, figures.parts
    name, unit = quantity.pollutant or "the concentration", quantity.suffix

    def moves(row: pd.Series) -> str:
        if abs(row["change"]) < _NEGLIGIBLE:
            return "would not change"
        sign = np.sign(row["change"])
        low, high = sorted(sign * row[end] for end in ("lower", "upper"))
        return (
            f"would {'rise' if sign > 0 else 'fall'} by about {about(abs(row['change']))}{unit} "
            f"(90% interval {about(low)} to {about(high)}), or {about(abs(_per_cent(row)))}%"
        )

    start, whole = f"With {figures.edit.description}, average {name}", moves(parts.loc[WHOLE_MAP])
    if (first := parts.index[0]) == WHOLE_MAP:
        return f"{start} over the whole map {whole}."
    where = first[0].lower() + first[1:] if figures.edit.is_layer else "there"
    where = "outside it" if first == OUTSIDE else where
    return f"{start} {where} {moves(parts.loc[first])}. Over the whole map it {whole}."


def _per_cent(row: pd.Series) -> float:
    return 100 * row["change"] / row["today"] if row["today"] > 0 else np.nan


def _cells(row: pd.Series) -> list[object]:
    change = rounded_cell("change", _signed, "")(row)
    return [Rounded(level_text(row["today"])), change, Rounded(_signed(_per_cent(row)))]


def _signed(value: float) -> str:
    text = "0" if abs(value) < _NEGLIGIBLE else about(value)
    return f"+{text}" if value > 0 and text != "0" else text


def _assumptions(figures: ScenarioFigures) -> list[str]:
    source, effect = figures.edit.source, figures.effect
    name, weight, are_lines = source.spec.name, source.spec.weight, source.shapes.kind == "line"
    emits = f"Every {'metre' if are_lines else 'point'} of “{name}” emits the same."
    if weight:
        emits = f"What each part of “{name}” emits is in proportion to its field “{weight}”."
    if has_rough_weights(source.spec):
        emits += (
            " That is rough unless it was counted, so the interval is widened: the change in one "
            "part of town can be out by a factor of two."
        )
    clearly = "clearly" if effect.log_odds > np.log(_FAIR_ODDS) else "only just"
    found = [
        "Nothing else changes. The weather and all other sources stay as they were when the "
        "stations measured."
        + " Traffic moves to other roads only if the scenario moves it."
        * are_lines,
        emits,
        f"Its effect is estimated from how the {len(figures.stations):,} stations differ, and they "
        f"{clearly} tell it from none. About half of it falls within "
        f"{about(effect.half_distance, 1)} m of where it is emitted, equally in all directions. "
        "Wind, hills and street canyons are not modelled.",
        "Anything that follows this source closely and is in none of the model's layers, such as "
        "heating along the same streets, is counted as part of it. The change is then overstated.",
        "The interval allows for the stations' scatter, for doubt about how far the effect reaches "
        "and how much is background, and for some error in the method itself. "
        "It does not allow for a measure that changes the source less than is planned.",
    ]
    if effect.sign < 0:
        found.append("Exhaust destroys ozone nearby, so less of it means more ozone there.")
    return found


def _map(figures: ScenarioFigures) -> Figure:
    preview, area = figures.preview, figures.edit.area
    stations = figures.stations.to_crs(preview.grid.crs)
    figure = map_figure(preview, f"Change in {stations.quantity.label}", "diverging", stations.xy)
    axes = figure.axes[0]
    axes.plot(*outline(preview), color="#8895a3", lw=0.6)
    for ring in () if area is None else shapely.get_rings(shapely.get_parts(area)):
        axes.plot(*shapely.get_coordinates(ring).T, color=INK, lw=1)
    return figure
