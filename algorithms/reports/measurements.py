"""The report of an import."""

from __future__ import annotations

from dataclasses import astuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..measurements.importer.account import Account, TableReading
from ..measurements.importer.importing import Imported
from ..measurements.importer.samples import ImportedSamples
from ..measurements.means import MIN_CAPTURE, station_means
from ..measurements.period import Period
from ..measurements.record import HOUR, Finding, Record
from ..measurements.variables import WIND_DIRECTION
from ..progress import Progress, listed
from .figures import COLOURS, GREY, clock_axis, date_axis, new_figure, plain
from .fonts import can_draw
from .page import Page, significant

_MOST_ROWS = 50
_MOST_NAMED = 40
_MOST_DRAWN = 10_000
_MOST_MONTH_COLUMNS = 24


def import_report(imported: Imported, summary: str, progress: Progress) -> Page:
    values = imported.values
    page = Page(f"Import of {values.quantity.name}", summary, progress.notes)
    _reading(page, imported.tables)
    _account(page, imported.account)
    progress.check()
    if isinstance(values, Record):
        _hours(page, values, imported.account, progress)
    else:
        _samples(page, values)
    progress.check()
    _suspects(page, values.findings)
    return page


def _reading(page: Page, tables: list[TableReading]) -> None:
    tables = sorted(tables, key=lambda table: table.clock is None)
    page.heading("How the files were read")
    page.table(
        ("File", "Agency", "Layout", "A stamp marks the", "Clock"),
        (
            (t.name, t.agency or None, t.layout, *(astuple(t.clock) if t.clock else (None, None)))
            for t in tables[:_MOST_ROWS]
        ),
        _first_of(len(tables), "kinds of file"),
    )
    page.heading("Every column")
    alike: dict[str, list[TableReading]] = {}
    for table in tables:
        alike.setdefault(repr(table.columns), []).append(table)
    for same in alike.values():
        rows = ((use.capitalize(), ", ".join(named)) for use, named in same[0].columns.items())
        page.table(("Read as", "Columns"), rows, listed(dict.fromkeys(t.name for t in same), 3))


def _account(page: Page, account: Account) -> None:
    page.heading("Every row")
    rows = [(kind.capitalize(), count) for kind, count in account.rows.most_common()]
    page.table(("In the files", "Rows"), [*rows, ("All", sum(account.rows.values()))])
    dropped = [(f"Dropped, with {reason}", n) for reason, n in account.dropped.most_common()]
    page.table(
        ("Readings", "Count"),
        [("Kept", account.kept), *dropped, ("All", account.readings)],
        "A row of readings holds one for each of its stations, hours or months.",
    )


def _hours(page: Page, record: Record, account: Account, progress: Progress) -> None:
    hours = int(np.isfinite(record.values).sum())
    if hours < account.kept:
        page.paragraph(f"Readings within one hour were averaged, which gave {hours:,} hours.")
    example = record.during(np.arange(1)).time_texts()[0]
    page.paragraph(f"In the result, each time is the start of its hour. The first is {example}.")
    _capture(page, record)
    progress.check()
    if record.quantity.pollutant != WIND_DIRECTION:
        page.heading("Diurnal curves")
        unheard = Progress(is_cancelled=progress.is_cancelled)
        figure = _curves(station_means(record, min_capture=0, progress=unheard).curves, record)
        progress.check()
        page.figure(figure, "Each station's mean for each hour, adjusted for its gaps.")


def _samples(page: Page, samples: ImportedSamples) -> None:
    days = (samples.end - samples.start) / np.timedelta64(1, "D")
    page.heading("Samples")
    page.paragraph(
        f"A sample lasts {np.median(days):.3g} days in the median, and from {days.min():.3g} to "
        f"{days.max():.3g}. Each end is the moment at which sampling stopped."
    )
    figure, (axes,) = new_figure()
    some = slice(None, None, 1 + len(days) // _MOST_DRAWN)
    axes.hlines(samples.value[some], samples.start[some], samples.end[some], COLOURS[0], alpha=0.4)
    axes.set_ylabel(plain(samples.quantity.label))
    date_axis(axes)
    page.figure(figure, "Each line is a sample, from its start to its end.")
    rows = pd.DataFrame({"days": days, "sum": days * samples.value, "value": samples.value})
    by_station = rows.groupby(samples.station)
    sums = by_station.sum()
    columns = by_station.size(), sums["sum"] / sums["days"], by_station["value"].max()
    page.table(
        ("Station", "Samples", "Mean", "Highest"),
        zip(samples.stations, *columns),
        "The mean weighs each sample by its length, and is not adjusted for season or bias.",
    )


def _capture(page: Page, record: Record) -> None:
    month = record.times.astype("datetime64[M]")
    months = np.unique(month)
    first, last = record.times.min(), record.times.max() + HOUR
    following = months + np.timedelta64(1, "M")
    bounds = np.clip(np.array([months, following], dtype="datetime64[m]"), first, last)
    possible = np.array([Period(start, end).hours(record) for start, end in bounds.T])
    measured = np.isfinite(record.values)
    counts = np.array([np.count_nonzero(measured[month == each], axis=0) for each in months])
    by_month = np.minimum(100, 100 * counts.T / possible)
    overall = np.minimum(100, 100 * counts.sum(axis=0) / Period().hours(record))

    page.heading("Capture")
    page.paragraph(
        f"{(overall >= MIN_CAPTURE).sum():,} of {len(overall):,} stations measured at least "
        f"{MIN_CAPTURE:g}% of the hours, which curves and means ask for by default."
    )
    labels = [str(each) for each in months]
    if by_month.size > 1:
        page.figure(_capture_map(by_month, labels, record), "Capture by station and month.")
    shown = len(labels) if len(labels) <= _MOST_MONTH_COLUMNS else 0
    page.table(
        ("Station", "Mean", "Highest", "Capture", *labels[:shown]),
        (
            (station, np.nanmean(values), np.nanmax(values), whole, *own[:shown])
            for station, values, whole, own in zip(
                record.stations, record.values.T, overall.round(1), by_month.round()
            )
        ),
        "Capture in per cent of the hours between the first and the last that were imported.",
    )


def _capture_map(capture: np.ndarray, months: list[str], record: Record) -> Figure:
    stations = len(capture)
    figure, (axes,) = new_figure(size=(7.5, 1.5 + 0.17 * min(stations, _MOST_NAMED)))
    picture = axes.imshow(capture, "cividis", vmin=0, vmax=100, aspect="auto", interpolation="none")
    figure.colorbar(picture, ax=axes, label="Capture (%)")
    step = -(-len(months) // 12)
    axes.set_xticks(range(0, len(months), step))
    axes.set_xticklabels(months[::step], rotation=45, ha="right")
    if stations <= _MOST_NAMED and all(map(can_draw, record.stations)):
        axes.set_yticks(range(stations))
        axes.set_yticklabels([plain(name[:30]) for name in record.stations], fontsize=8)
    else:
        axes.set(yticks=[], ylabel="Stations, in the table's order")
    return figure


def _curves(curves: np.ndarray, record: Record) -> Figure:
    figure, (axes,) = new_figure()
    middles = np.arange(24) + 0.5
    if len(curves) <= len(COLOURS) and all(map(can_draw, record.stations)):
        lines = axes.plot(middles, curves.T, marker=".")
        names = [plain(name[:30]) for name in record.stations]
    else:
        points = [np.column_stack([middles, curve]) for curve in curves]
        lines = [axes.add_collection(LineCollection(points, color=GREY, lw=0.7, alpha=0.7))]
        lines += axes.plot(middles, pd.DataFrame(curves).mean(), color=COLOURS[0], lw=2.5)
        names = ["Stations", "Their mean"]
    axes.legend(lines, names, frameon=False, fontsize=8)
    clock_axis(axes)
    axes.set_ylabel(plain(record.quantity.label))
    return figure


def _suspects(page: Page, found: tuple[Finding, ...]) -> None:
    findings = sorted(found, key=lambda finding: -finding.count)
    page.heading("Stuck and impossible values")
    if not findings:
        page.paragraph("No value was stuck, coded or impossible.")
        return
    page.table(
        ("Station", "Left out for", "Readings", "Lowest", "Highest"),
        (
            (f.station, f.reason, f.count, significant(f.lowest), significant(f.highest))
            for f in findings[:_MOST_ROWS]
        ),
        f"Readings that were left out, the most first. {_first_of(len(findings), 'findings')}",
    )


def _first_of(count: int, what: str) -> str:
    return f"The first {_MOST_ROWS} of {count:,} {what}." if count > _MOST_ROWS else ""
