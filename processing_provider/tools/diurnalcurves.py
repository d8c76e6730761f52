from ..dialogs import parameters as p
from ..dialogs import stations, times
from ..run import Run
from ..tool import Tool


class DiurnalCurvesTool(Tool):
    """Turns hourly measurements into each station's average day: a mean for each of the 24 hours.

    The result is what the time-of-day models take. h08 is the mean over 08:00–09:00 on the local
    clock.

    Stations that measured too little of the period are left out and named. The others are adjusted
    for their gaps by what the rest of the network measured meanwhile, so that a station that
    missed the winter does not look cleaner than it is.

    Duplicates, daily rows, codes such as −999 and stuck values are left out, as are stations whose
    level, position or clock cannot be right. The log names them.
    """

    title = "Diurnal curves"
    section = "monitoring"
    keywords = "hour of day, daily profile, average, capture, weekday, season"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.series(),
            times.clock_time("START", "Start", "Left empty, the first hour that was measured."),
            times.clock_time("END", "End", "Not included. Left empty, the last hour counts."),
            *times.days_and_months(),
            *p.advanced(stations.min_capture()),
            p.layer_output(
                "OUTPUT",
                "Diurnal curves",
                "A point per station, with h00 to h23, their mean, and capture in per cent.",
            ),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.means import diurnal_curves

        run.outputs.write_layer("OUTPUT", diurnal_curves(**run.given))
