"""The report of the cases that pollution brings, or that a scenario would avoid."""

from __future__ import annotations

from ..grid.features import Features
from ..maps.exposure.attributes import Attribute
from ..maps.exposure.health import PER, Impact
from ..maps.exposure.zone_figures import ZoneFigures
from ..provenance import Provenance
from ..quantity import rounded
from ..risks import INCREMENT
from ..standards import UNIT
from . import zones as shared
from .page import Page, joined
from .provenance import provenance_section
from .zones import Cell, about, level_text, people_text, rounded_cell


def health_report(
    figures: ZoneFigures, impact: Impact, zones: Features, names: list[str], notes: list[str]
) -> Page:
    air, unit = impact.air, _unit(impact)
    title = "Health impact" + (f" of {shared.scenario_name(air)}" if air.change else "")
    page = Page(air.span.titled(f"{title}: {_pollutant(impact)}"), _finding(figures, impact), notes)
    noun = "Cases" if impact.risk.cases == "cases" else "Deaths"
    counted = f"{noun} {'avoided' if air.change else 'attributable'}"
    rates = figures.table["per_100k"].to_numpy()
    page.figure(
        shared.zones_figure(air, zones, rates, f"{counted} a year, per {PER:,} people", names),
        ("The change in the air" if air.change else "The air")
        + ", and what it means for the people of each zone.",
    )
    cells: dict[str, Cell] = {"People": lambda row: round(row["population"])}
    cells[f"Mean today ({unit})"] = rounded_cell("mean", level_text)
    if air.change:
        cells[f"Fall ({unit})"] = rounded_cell("gain")
    cells[f"{counted} a year"] = rounded_cell("cases", about, "")
    cells[f"Per {PER:,}"] = rounded_cell("per_100k")
    caption = f"From the most {counted.lower()} down."
    caption += " Beneath that figure is its 95% interval." if impact.has_intervals else ""
    if air.change and (figures.table["cases"] < 0).any():
        caption += " A negative figure is a zone whose air gets worse."
    shared.zone_table(page, figures, names, cells, "cases", caption)
    page.assumptions([*_assumptions(figures, impact), *shared.map_assumptions(air)])
    shared.who_is_counted(page, figures)
    return provenance_section(page, Provenance(tool="healthimpact"))


def _pollutant(impact: Impact) -> str:
    return impact.risk.pollutant or impact.air.pollutant or "pollution"


def _unit(impact: Impact) -> str:
    return UNIT if impact.risk.pollutant else impact.air.quantity.unit or "units"


def _finding(figures: ZoneFigures, impact: Impact) -> str:
    overall, air, what = figures.overall, impact.air, impact.risk.cases
    sign = -1 if air.change and overall["cases"] < 0 else 1
    count = f"about {about(sign * overall['cases']).removesuffix('.0')} {what} a year"
    if impact.has_intervals:
        ends = sorted(sign * overall[end] for end in ("lower", "upper"))
        count += f" (95% interval {' to '.join(map(about, ends))})"
    people = f"the area's {people_text(figures.on_map)} people"
    share = f"That is {about(sign * overall['cases_pct'])}% of the {about(overall['baseline'], 3)} "
    share += f"{what.removeprefix('early ')} expected among them in a year."
    if air.change:
        verb, how = ("avoid", "lower") if sign > 0 else ("add", "higher")
        return (
            f"With {shared.scenario_name(air)}, {how} {_pollutant(impact)} would {verb} {count} "
            f"among {people}. {share}"
        )
    above = f" above {impact.cutoff:g} {_unit(impact)}" if impact.cutoff else ""
    return f"Among {people}, {count} are attributable to {_pollutant(impact)}{above}. {share}"


def _assumptions(figures: ZoneFigures, impact: Impact) -> list[str]:
    risk, air, unit = impact.risk, impact.air, _unit(impact)
    known = f", 95% interval {risk.low:g} to {risk.high:g}" if risk.low < risk.high else ""
    rate = f"{rounded(PER * figures.overall['baseline'] / figures.on_map)} per {PER:,} people"
    if isinstance(impact.rate, Attribute):
        rate = f"that of the field “{impact.rate.field}”, on average {rate}"
    parts = {
        "the relative risk": risk.low < risk.high,
        "the map": air.errors,
        "the scenario's effect": air.change and air.change.has_intervals,
    }
    carried = joined([name for name, has_interval in parts.items() if has_interval])
    found = [
        f"Each {INCREMENT:g} {unit} more of {_pollutant(impact)}, over years, multiplies the risk "
        f"by {risk.central:g}{known}. "
        + (f"That is from {risk.source}." if risk.source else "That risk was given for this run."),
        "The pollution causes that risk, here as in the studies. Nothing is counted below "
        f"{impact.cutoff:g} {unit}.",
        f"Today's rate is {rate} a year, as given for this run. It must be the rate of the people "
        "who are counted" + (", and the studies were of adults." if risk.source else "."),
        "The figures are statistical: they are risks summed over many people, and name nobody. "
        "Pollutants come together, so do not add these to another pollutant's.",
        f"The interval carries the uncertainty of {carried}. The rate and the population "
        "are taken as exact."
        if carried
        else "There is no interval, since neither the risk nor the map came with one.",
    ]
    if air.change:
        found.append("The change lasts. Its full effect on health takes years to build up.")
    return found
