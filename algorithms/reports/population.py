"""The report of a population's exposure. It holds figures of whole zones only."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..grid.features import Features
from ..maps.exposure.exposure_map import ExposureMap
from ..maps.exposure.population import PopulationExposure
from ..models.curves import fourier
from ..predictors.stations import HOUR_FIELDS
from ..provenance import Provenance
from ..quantity import Quantity
from . import zones as shared
from .figures import COLOURS, GREY, clock_axis, new_figure, plain
from .page import Page, significant
from .provenance import provenance_section
from .zones import Cell, about, between, level_text, people_text, rounded_cell

_MOST_ZONES_DRAWN = 300
_MOST_QUOTED = 2  # thresholds in the opening sentences; the table has all


def population_report(
    result: PopulationExposure,
    air: ExposureMap,
    zones: Features,
    names: list[str],
    group_field: str,
    notes: list[str],
) -> Page:
    quantity, cells = air.quantity, _cells(result, air)
    title = air.span.titled(f"Population exposure: {quantity.label}")
    page = Page(title, _finding(result, air), notes)
    shown, what = ("gain", "Fall in the mean") if air.change else ("mean", "Mean")
    label = quantity.with_unit(f"{what} where people live")
    page.figure(
        shared.zones_figure(air, zones, result.table[shown].to_numpy(), label, names),
        "Each zone's figure is an average over its people, so empty land counts for nothing.",
    )
    has_intervals = "lower" in result.table or "gain_lower" in result.table
    intervals = " Beneath a figure is its 90% interval." if has_intervals else ""
    caption = f"From the {'largest fall' if air.change else 'highest mean'} down.{intervals}"
    shared.zone_table(page, result, names, cells, shown, caption)
    if result.fifths is not None:
        _fifths(page, result.fifths, air, group_field, cells, intervals.strip())

    page.assumptions([*shared.map_assumptions(air), *_assumptions(result, air)])
    shared.who_is_counted(page, result)
    page.heading("People at each concentration")
    page.figure(
        _distribution(result, quantity),
        "The share of people who live above each concentration, going by the map's values. Where "
        "the line is steep, a small error in the map moves many people across a threshold.",
    )
    if HOUR_FIELDS[0] in result.table:
        page.heading("Through the day")
        page.figure(
            _day(result, quantity),
            "Each hour's mean on a typical day, weighted by population, with single zones in grey.",
        )
    return provenance_section(page, Provenance(tool="populationexposure"))


def _finding(result: PopulationExposure, air: ExposureMap) -> str:
    overall, unit = result.overall, air.quantity.suffix
    name = (air.pollutant or "concentration") if air.is_of_means else f"“{air.statistic}”"

    def doubt(prefix: str, text: shared.Text) -> str:
        known = f"{prefix}lower" in overall and text(overall[f"{prefix}upper"]) != "0"
        return f" (90% interval {between(overall, prefix, text)})" if known else ""

    found = [
        f"{'Today the' if air.change else 'The'} area's {people_text(result.on_map)} people live "
        f"with an average {name} of {level_text(overall['mean'])}{unit}{doubt('', level_text)}."
    ]
    for column, threshold in list(result.thresholds.items())[: 0 if air.change else _MOST_QUOTED]:
        count = f"About {people_text(overall[column])}" if overall[column] >= 0.5 else "None"
        share = overall[f"{column}_pct"]
        part = f", or {about(share)}%," if share >= 0.05 else ""
        found.append(
            f"{count} of them{doubt(f'{column}_', people_text)}{part} live where it is above "
            f"{threshold:g}{unit}."
        )
    if air.change:
        gain, sign = overall["gain"], -1 if overall["gain"] < 0 else 1
        ends = sorted(sign * overall[end] for end in ("gain_lower", "gain_upper") if end in overall)
        found.insert(
            0,
            f"With {shared.scenario_name(air)}, the {name} at the average home would "
            f"{'rise' if gain < 0 else 'fall'} by {about(abs(gain))}{unit}"
            + (f" (90% interval {' to '.join(map(about, ends))})." if ends else "."),
        )
    return " ".join(found)


def _cells(result: PopulationExposure, air: ExposureMap) -> dict[str, Cell]:
    cells: dict[str, Cell] = {"People": lambda row: round(row["population"])}
    if result.overall["off_map"] >= 0.5:
        cells["Off the map"] = lambda row: round(row["off_map"])
    cells[air.quantity.with_unit("Mean")] = rounded_cell("mean", level_text, "")
    if air.change:
        cells[air.quantity.with_unit("Fall")] = rounded_cell("gain", about, "gain_")
    for column, threshold in result.thresholds.items():
        cells[f"People above {threshold:g}"] = rounded_cell(column, people_text, f"{column}_")
    return cells


def _fifths(
    page: Page,
    fifths: pd.DataFrame,
    air: ExposureMap,
    field: str,
    cells: dict[str, Cell],
    caption: str,
) -> None:
    page.heading(f"By fifths of “{field}”")
    (_, low), *_, (_, high) = rows = list(fifths.iterrows())
    unit = air.quantity.suffix
    text = (
        f"The fifth of the people with the highest “{field}” live with {level_text(high['mean'])}"
        f"{unit}, and the fifth with the lowest with {level_text(low['mean'])}."
    )
    if air.change:
        text += f" Theirs would fall by {about(high['gain'])} and {about(low['gain'])}{unit}."
    page.paragraph(text)
    names = ("1 (lowest)", "2", "3", "4", "5 (highest)")
    body = [
        [
            name,
            " to ".join(significant(row[end], 4).text for end in ("from", "to")),
            *(c(row) for c in cells.values()),
        ]
        for name, (_, row) in zip(names, rows)
    ]
    page.table(["Fifth", field, *cells], body, caption)


def _assumptions(result: PopulationExposure, air: ExposureMap) -> list[str]:
    overall, found = result.overall, []
    if air.period:
        found.append(air.period.covered)
    if result.thresholds and air.errors:
        mapped = " and ".join(
            f"{people_text(overall[f'{column}_map'])} people above {threshold:g}"
            for column, threshold in result.thresholds.items()
        )
        found.append(
            "Each person is counted by the chance that their air is above the threshold, since a "
            f"map is smoother than the real air. The map's values alone would put {mapped}."
        )
    elif result.thresholds:
        found.append(
            "People are above a threshold where the map's value is. A map is smoother than the "
            "real air, so that tends to put too few people above a high one."
        )
    if overall.get("extrapolated", 0) >= 0.5:
        found.append(
            f"The map holds in places that are unlike any monitor's, where "
            f"{people_text(overall['extrapolated'])} people live."
        )
    return found


def _distribution(result: PopulationExposure, quantity: Quantity) -> Figure:
    figure, (axes,) = new_figure(size=(7.5, 3.2))
    share = 100 * (1 - np.cumsum(result.people) / result.people.sum())
    axes.step([result.levels[0], *result.levels], [100, *share], where="post")
    for threshold in result.thresholds.values():
        axes.axvline(threshold, color=COLOURS[1], ls="--", lw=1)
    axes.set(xlabel=plain(quantity.label), ylabel="People above it (%)", ylim=(0, 102))
    return figure


def _day(result: PopulationExposure, quantity: Quantity) -> Figure:
    panels = 2 if result.thresholds else 1
    figure, (means, *others) = new_figure(1, panels, (8.4 if panels == 2 else 7.5, 3.4))
    hours = list(HOUR_FIELDS)
    zones = result.table[hours].to_numpy()[:: len(result.table) // _MOST_ZONES_DRAWN + 1]
    means.plot(fourier.HOUR_CENTRES, zones.T, color=GREY, lw=0.5, alpha=0.6)
    means.plot(fourier.HOUR_CENTRES, result.overall[hours].astype(float), color=COLOURS[0], lw=2.5)
    means.set(ylabel=plain(quantity.label), ylim=(0, None))
    for axes in others:
        share = 100 * result.above_by_hour / result.people.sum()
        axes.bar(fourier.HOUR_CENTRES, share, color=COLOURS[1])
        first = next(iter(result.thresholds.values()))
        axes.set(ylabel=f"People above {first:g} on the map (%)", ylim=(0, 100))
    for axes in (means, *others):
        clock_axis(axes, 3 * panels)
    return figure
