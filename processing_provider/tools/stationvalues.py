from ..dialogs import parameters as p
from ..dialogs import stations, times
from ..run import Run
from ..tool import Tool


class StationValuesTool(Tool):
    """Gives one value a station from hourly measurements: a single hour, or the mean of a period.

    Give Start alone for that one hour, Start and End for a period, or neither for the whole record.
    The result is what interpolation, LUR, MARS and the radius searches take.

    Stations that measured too little of the period are left out and named. The others are adjusted
    for their gaps by what the rest of the network measured meanwhile.
    """

    title = "Station values"
    section = "monitoring"
    keywords = "annual mean, period, hour, average, capture"

    def definitions(self) -> list[p.Definition]:
        return [
            *stations.series(),
            times.clock_time("START", "Start", "Left empty, the first hour that was measured."),
            times.clock_time("END", "End", "Not included. Left empty, only Start's hour counts."),
            *p.advanced(*times.days_and_months(), stations.min_capture()),
            p.layer_output(
                "OUTPUT",
                "Station values",
                "A point per station, with value, and capture in per cent.",
            ),
        ]

    def execute(self, run: Run) -> None:
        from ...algorithms.workflows.means import station_values

        run.outputs.write_layer("OUTPUT", station_values(**run.given))
