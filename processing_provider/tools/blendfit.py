from ...algorithms.choices import BLEND_OPERATIONS
from ...algorithms.errors import AirshedError
from ..dialogs import fits, maps, sources, stations
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class BlendFitTool(Tool):
    """Maps every time of day, and every real hour, from the stations and your layers, with 90%
    intervals. Start here: it has nothing to tune.

    Instead of picking a few predictors, it averages over many models: all layers at all scales,
    a few strong predictors, a smooth pattern in space, and the plain mean. Each counts as far as
    the stations support it. Give every layer that might matter. Lines with a weight, such as
    roads from “Road traffic”, are sources: they add to a background, and less traffic never raises
    it. With no layer it uses location alone.

    From diurnal curves, the output is a diurnal surface: it loads as the day's mean, and the
    time-of-day dock, “Time slices” and “Exposure” read any time from it. From hourly measurements
    it is a dated surface, which answers every hour of the record as well. Stations may come and go.
    From one value a station, it is a map of one band.

    Samples, such as diffusion tubes, may be of any length, with or without monitors. Each is
    adjusted for its season, and for the samples' bias against the monitors. They sharpen the
    monitors' surface, and alone they give a map of one band.

    Places unlike any station are flagged. The report gives the error at held-out stations, and
    what drives the map by source and by scale.
    """

    title = "Blend: time-of-day map (recommended)"
    section = "models"
    keywords = (
        "blend, default, diurnal, time of day, dates, "
        "gaussian process, land-use regression, uncertainty, diffusion tubes, samples"
    )

    def definitions(self) -> list[p.Definition]:
        return [
            p.vector(
                "MEASUREMENTS",
                "Hourly measurements",
                "A row per station and hour, as “Import measurements” gives, for real dates. "
                "Daily means with “start” and “end” give a map of one band.",
                "table",
                optional=True,
            ),
            p.vector(
                "STATIONS",
                "Stations",
                "Points with a mean for each hour of the day, as “Diurnal curves” gives, or with "
                "one value each. With MEASUREMENTS it only places them by id, if they have no "
                "coordinates.",
                "table",
                optional=True,
            ),
            stations.samples(),
            *p.advanced(
                p.text(
                    "VALUE_FIELD",
                    "Value field",
                    "Of MEASUREMENTS and SAMPLES, or of STATIONS for a map of one value a station. "
                    "Left empty, it is “value”, unless STATIONS holds curves.",
                ),
                p.field(
                    "TIME_FIELD", "Time field", "The start of the hour.", "MEASUREMENTS", "time"
                ),
                stations.hour_fields("Left empty, they are h00 to h23."),
            ),
            *stations.details(),
            *sources.predictors(operations=BLEND_OPERATIONS),
            *maps.grid(),
            *p.advanced(fits.clamp()),
            *fits.outputs("Surface", uncertainty=True),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.models.blend.model import Blend
        from ...algorithms.workflows.fitting import fit

        given = run.given
        if "measurements" in given:
            given["stations"] = given.pop("measurements")
        elif "stations" not in given:
            if "samples" not in given:
                raise AirshedError("Give MEASUREMENTS, SAMPLES, or STATIONS with curves or values.")
            given["stations"] = given.pop("samples")
        method = Blend(**given.take("clamp"), progress=run.progress)
        return run.write_fit(fit(method=method, **given))
