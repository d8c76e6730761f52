from qgis.core import QgsProcessingParameterEnum

from ...algorithms.risks import OUTCOMES
from ..dialogs import maps, zones
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class HealthImpactTool(Tool):
    """Gives the cases a year that are attributable to a map, or that a scenario would avoid.

    Cell by cell, the cases are people × rate × (1 − 1/RR), where RR is the log-linear relative
    risk of the concentration above the cut-off. The map should be a long-term mean. The rate is
    always your own, and must be that of the people in the population layer.

    Each zone gets “cases”, their 95% interval “lower” to “upper”, which carries the uncertainty of
    the risk, the map and the scenario, and “per_100k”.
    """

    title = "Health impact"
    section = "maps"
    keywords = "deaths, mortality, attributable, avoided, burden, relative risk, HIA, policy, WHO"

    def definitions(self) -> list[p.Definition]:
        outcome = QgsProcessingParameterEnum(
            "OUTCOME", "Outcome", list(OUTCOMES), optional=True, usesStaticStrings=True
        )
        return [
            maps.concentrations(),
            zones.scenario("With it, the cases are those that it avoids."),
            *zones.people_and_zones(),
            p.number(
                "RATE",
                "Baseline rate (per 100,000 people a year)",
                "Today's rate of the outcome among the people who are counted.",
                maximum=100_000,
            ),
            p.text(
                "RATE_FIELD",
                "Or a field with the rate",
                "Of the population's polygons or else of the zones, per 100,000 people a year.",
            ),
            p.explained(
                outcome,
                "A pollutant and a cause of death, with the relative risk of WHO's review of 2024.",
            ),
            p.number(
                "RISK", "Or a relative risk (per 10 units)", "Such as 1.05, in the map's unit."
            ),
            p.number("RISK_LOW", "Its lower limit", "Of the 95% confidence interval."),
            p.number("RISK_HIGH", "Its upper limit", "Of the 95% confidence interval."),
            p.number(
                "CUTOFF",
                "Cut-off",
                "Nothing is counted below it. Left empty, it is WHO's annual guideline for an "
                "outcome, and 0 for a risk of your own.",
            ),
            *zones.details(),
            p.layer_output("OUTPUT", "Cases by zone", "Every zone, with its figures."),
            p.report_output("The finding, a map, the zones, and what the figures assume."),
            p.number_result("CASES", "Cases a year in all zones, attributable or avoided"),
            p.number_result("LOWER", "Lower end of their 95% interval"),
            p.number_result("UPPER", "Upper end of their 95% interval"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.health import health_impact

        found = health_impact(**run.given)
        run.write_report(found)
        run.outputs.write_layer("OUTPUT", found.zones)
        overall = found.figures.overall
        return {"CASES": found.cases, "LOWER": overall.get("lower"), "UPPER": overall.get("upper")}
