from ...algorithms.choices import DAILY_VALUES, STATISTICS
from ...algorithms.standards import STANDARDS
from ..dialogs import maps, times
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class PeriodStatisticTool(Tool):
    """Maps any period of a dated surface: its mean, a percentile of its days, or the days or hours
    above a limit. Choose a standard, such as the EU's daily limit value for 2030, or set your own.

    Counts and percentiles are what a monitor in each cell would be expected to find. They allow
    for the model's error, since a map of means is too smooth to count on.

    Hours that no station measured, and those outside the record, are never filled in. The log and
    the figure say how much of the period was covered.
    """

    title = "Period statistic and limit values"
    section = "maps"
    keywords = (
        "annual mean, season, winter, summer, exceedance, days above, percentile, WHO, EU, "
        "guideline, limit value, ozone, 8-hour, MDA8"
    )

    def definitions(self) -> list[p.Definition]:
        return [
            p.raster(
                "INPUT",
                "Dated surface",
                "From Blend with hourly measurements. A diurnal surface gives only its mean.",
            ),
            p.choice(
                "STANDARD",
                "Standard",
                "A WHO 2021 guideline or an EU value for 2030, at the level for the surface's own "
                "pollutant. It sets the next four, and is for one year in µg/m³ or mg/m³.",
                ("none", *STANDARDS),
            ),
            p.choice("STATISTIC", "Statistic", "A percentile is of the daily values.", STATISTICS),
            p.choice(
                "DAILY_VALUE",
                "Daily value",
                "The day's mean, its highest hour, or its highest 8-hour running mean.",
                DAILY_VALUES,
            ),
            p.number(
                "THRESHOLD",
                "Limit",
                "In the surface's unit. Counts need it. A mean or percentile is compared with it.",
            ),
            p.number("PERCENTILE", "Percentile", "Such as 90.4.", maximum=100),
            times.clock_time("START", "Start", "Left empty, the record's first hour."),
            times.clock_time("END", "End", "Not included. Left empty, the record's end."),
            *times.days_and_months(),
            maps.colour_range(),
            p.raster_output("OUTPUT", "Map", "One band."),
            maps.uncertainty(
                "Three bands: half the width of the 90% interval, and its lower and upper ends."
            ),
            maps.figure(
                "FIGURE",
                "Figure",
                "The map for a paper, with the limit and what the stations measured.",
            ),
            p.number_result("COVERAGE", "Share of the period that was measured (%)"),
            p.number_result("AREA_ABOVE", "Share of the area above the standard or limit (%)"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.periods import period_statistic

        found = period_statistic(
            **run.given, **run.outputs.paths("OUTPUT", "UNCERTAINTY", "FIGURE")
        )
        return {"COVERAGE": found.coverage, "AREA_ABOVE": found.area_above}
