"""Maps of a period: means, percentiles, and days or hours above a limit."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..choices import one_of
from ..errors import AirshedError
from ..grid.area import Area
from ..grid.geotiff import OutputBand, OutputFile, Preview, parse_colour_range, write_rasters
from ..grid.grid import Grid
from ..inputs.layers import RasterLike, open_raster
from ..maps import limit_values
from ..maps.dated_surface import DatedSurface, is_dated
from ..maps.periods import DatedStatistic, Statistic, UsualDayMean
from ..maps.surface import Surface
from ..measurements.period import Period
from ..progress import Progress
from ..provenance import MADE_KEY
from ..standards import STANDARDS, Standard

_ENOUGH = 0.85  # of a period: the EU's least data coverage for fixed measurements
_DEPTH = 32  # arrays of a tile's size that places take


@dataclass(frozen=True)
class PeriodMap:
    title: str
    unit: str
    coverage: float | None  # the per cent of the period's hours or days that were measured
    limit: float | None  # what the map's values are compared with, in their unit
    area_above: float | None  # the per cent of the map's cells above that


def period_statistic(
    input: RasterLike,
    output: str | Path,
    *,
    statistic: str = "mean",
    daily_value: str = "mean",
    threshold: float | None = None,
    percentile: float | None = None,
    standard: str = "none",
    start: str = "",
    end: str = "",
    days: str = "all",
    months: str = "all",
    colour_range: str | tuple[float, float] = "",
    uncertainty: str | Path | None = None,
    figure: str | Path | None = None,
    progress: Progress | None = None,
) -> PeriodMap:
    """Map a period's mean, a percentile of its days, or its days or hours above a limit.

    Parameters
    ----------
    input
        A dated surface. A diurnal surface gives only its mean.
    statistic
        "mean", "percentile", "days_above" or "hours_above".
    daily_value
        What stands for a day: its "mean", its highest hour ("max") or its highest 8-hour running
        mean ("max8h").
    threshold, percentile
        The limit, in the surface's unit, and a percentile from 0 to 100.
    standard
        Sets those four for the surface's pollutant, such as "who_annual" or "eu2030_daily".
    start, end, days, months
        The end is not included. By default, the whole record.
    colour_range
        The ends of the colour scale, for maps that are to be compared.
    output, uncertainty, figure
        GeoTIFFs of the map and of its 90% interval, and a PNG, SVG or PDF.

    Examples
    --------
    >>> airshed.fit(no2, [roads], area=area, folds="none").write_map("dated.tif")
    >>> found = airshed.period_statistic(
    ...     "dated.tif", "days.tif", statistic="days_above", threshold=50, days="weekdays"
    ... )
    >>> found.unit
    'days'
    """
    progress, period = progress or Progress.logged(), Period.parse(start, end, days, months)
    scale, raster = parse_colour_range(colour_range), open_raster(input)
    surface = Surface.open(raster.path, raster.name)
    chosen = STANDARDS.get(one_of(standard or "none", ("none", *STANDARDS), "STANDARD"))
    if chosen is None:
        asked = Statistic(statistic, daily_value, threshold, percentile)
    else:
        asked = limit_values.statistic_for(chosen, surface)
        agrees = statistic in ("mean", asked.kind) and daily_value in ("mean", asked.daily_value)
        if not agrees or threshold is not None or percentile is not None:
            raise AirshedError(
                "STANDARD sets STATISTIC, DAILY_VALUE, THRESHOLD and PERCENTILE. Give it or them."
            )
    if uncertainty and not len(surface.curves.spreads):
        raise AirshedError(f"{surface.method} gives no interval, so leave UNCERTAINTY empty.")
    if figure:
        from ..reports.figures import require_picture

        require_picture(Path(figure), "FIGURE")
    source = _source(surface, period, asked, chosen)
    limit = _limit(source, asked, chosen, progress)
    quantity, coverage = surface.quantity, source.coverage and 100 * source.coverage
    name, unit = asked.name(quantity), asked.unit(quantity)
    title = source.span.titled(name)
    # Tools that read a plain map take its band's name for the pollutant's.
    band = OutputBand(quantity.name if asked.is_plain_mean else name, unit)
    files = [OutputFile(output, [band], title, overviews=True, colour_range=scale)]
    if uncertainty:
        names = ("half-width of the 90% interval", "lower end", "upper end")
        bands = [OutputBand(each, unit) for each in names]
        files.append(OutputFile(uncertainty, bands, f"{title}, {names[0]}", "predictor", 1))
    counts: list[tuple[int, int]] = []

    def job(tile: Grid) -> np.ndarray:
        cells = surface.raster.on(tile).reshape(-1, tile.size).T
        value, lower, upper = source.at(cells, tile.centres(), bool(uncertainty), progress)
        if limit is not None:
            counts.append((int((value > limit).sum()), int(np.isfinite(value).sum())))
        interval = [] if lower is None or upper is None else [(upper - lower) / 2, lower, upper]
        return np.array([value, *interval], np.float32)

    def metadata(_: Preview) -> dict[str, str]:
        made = {**surface.made.to_state(), **source.span.to_state(), "statistic": name}
        made["errors"] = surface.errors.to_state()
        return {MADE_KEY: json.dumps({**made, "coverage": coverage})}

    work = progress.part(0, 0.9 if figure else 1)
    write_rasters(files, Area(surface.raster.grid), job, work, depth=_DEPTH, metadata=metadata)
    found, notes = PeriodMap(title, unit, coverage, limit, None), [source.covered]
    if limit is not None:
        above, mapped = np.sum(counts, axis=0).tolist()
        found = replace(found, area_above=100 * above / mapped)
        notes.append(_verdict(found, asked, chosen))
    progress.info(" ".join([f"{title}.", *notes]))
    if figure:
        from ..reports.period_figure import write_period_figure

        write_period_figure(Path(figure), Path(output), source, notes, limit, scale, progress)
    return found


def _source(
    surface: Surface, period: Period, asked: Statistic, standard: Standard | None
) -> DatedStatistic | UsualDayMean:
    source: DatedStatistic | UsualDayMean
    if asked.is_plain_mean and period == Period() and not is_dated(surface.raster):
        source = UsualDayMean(surface)
    else:
        source = DatedStatistic(DatedSurface.of(surface), period, asked)
    if standard:
        limit_values.require_one_year(standard, source.span)
    if standard and standard.is_peak_season and isinstance(source, DatedStatistic):
        return DatedStatistic(source.dated, limit_values.peak_season(source.dated, period), asked)
    return source


def _limit(
    source: DatedStatistic | UsualDayMean,
    asked: Statistic,
    standard: Standard | None,
    progress: Progress,
) -> float | None:
    """What the map's values may be compared with. Warns of a period that is far from whole."""
    if source.coverage is not None and source.coverage < _ENOUGH:
        progress.warn(f"Only {source.coverage:.0%} of the period was measured. {source.covered}")
    if standard is None:
        return None if asked.is_count else asked.threshold
    share = source.hours / limit_values.YEAR_HOURS * (2 if standard.is_peak_season else 1)
    if share < _ENOUGH:
        whole = "six months" if standard.is_peak_season else "a year"
        known = f"holds {share:.0%} of that" if share else "does not say its period"
        effect = "Its counts are too low" if asked.is_count else "So the two are not compared"
        progress.warn(f"The {standard.title} is for {whole}, and this map {known}. {effect}.")
    if asked.is_count:
        return standard.allowed
    return asked.threshold if share >= _ENOUGH else None


def _verdict(found: PeriodMap, asked: Statistic, standard: Standard | None) -> str:
    share = found.area_above or 0
    area = f"{share:.0f}%" if share == 0 or 1 <= share <= 99 or share == 100 else f"{share:.2f}%"
    amount = f"{found.limit:g} {found.unit}".strip()
    if standard is None:
        return f"{area} of the area is above {amount}."
    if asked.is_count:
        return (
            f"The {standard.title} allows {amount} a year. More are expected on {area} of the area."
        )
    return f"The {standard.title} is {amount}, and {area} of the area is above it."
