from ...algorithms.errors import AirshedError
from ..dialogs import fits, maps, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class InterpolateTool(Tool):
    """Maps the stations' values by kriging, cokriging, IDW or a thin-plate spline.

    The variogram, power or smoothing is chosen from the stations, and chosen again in each
    validation fold. The report gives the held-out error beside that of the plain mean, and plots
    the variogram. Kriging and cokriging can also map their error.

    Given 24 hour fields, it interpolates the curves' component scores into a diurnal surface.

    Interpolation suits what varies smoothly between stations, such as weather or ozone. It cannot
    see roads, so for traffic pollutants compare it with a model that has predictors.
    """

    title = "Interpolate stations"
    section = "methods"
    keywords = "kriging, cokriging, variogram, idw, inverse distance, spline, interpolation"

    def definitions(self) -> list[p.Definition]:
        fixes = "Give all three of nugget, partial sill and range to fix the variogram."
        return [
            *stations.values(),
            stations.hour_fields("Given, they replace the value field, and the map is of curves."),
            p.choice(
                "METHOD",
                "Method",
                "kriging: ordinary kriging. cokriging: the same, helped by a covariate. idw: "
                "inverse distance weighting. spline: a thin-plate smoothing spline.",
                ("kriging", "cokriging", "idw", "spline"),
            ),
            p.raster(
                "COVARIATE",
                "Covariate, for cokriging",
                "A raster that goes with the concentration, such as elevation. Its cells and "
                "extent are the map's unless you give others.",
                optional=True,
            ),
            *maps.grid(),
            *p.advanced(
                p.choice(
                    "VARIOGRAM",
                    "Variogram shape",
                    "For kriging and cokriging. Gaussian gives the smoothest map.",
                    ("spherical", "exponential", "gaussian"),
                ),
                p.number("NUGGET", "Nugget", f"In the unit squared. {fixes}"),
                p.number("PARTIAL_SILL", "Partial sill", f"The sill less the nugget. {fixes}"),
                p.number(
                    "RANGE",
                    "Range (m)",
                    "As in gstat: the exponential levels off at 3 ranges, and the Gaussian at "
                    f"1.7. {fixes}",
                ),
                p.number(
                    "POWER",
                    "IDW power",
                    "Left empty, it is chosen from 1 to 4 by leave-one-out.",
                    maximum=10,
                ),
                p.number(
                    "PENALTY",
                    "Spline smoothing",
                    "λ, with distances in metres; 0 passes through the stations. Left empty, it "
                    "is chosen by generalised cross-validation.",
                    maximum=1e30,
                ),
                p.choice(
                    "FLOOR",
                    "Lowest value",
                    "zero: nothing is below it. none: no limit. auto: none for a temperature, or "
                    "for a variable that is no known pollutant and is negative at some station.",
                    ("auto", "zero", "none"),
                ),
                fits.components(),
                fits.clamp(),
            ),
            *fits.outputs(uncertainty=True, by_kind=False),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.interpolating import interpolate

        method = run.given["method"]
        if run.outputs.wanted("UNCERTAINTY") and not method.endswith("kriging"):
            raise AirshedError(
                f"METHOD={method} has no intervals. Leave UNCERTAINTY empty, or choose kriging."
            )
        return run.write_fit(interpolate(**run.given))
