from dataclasses import replace

from ...algorithms.errors import AirshedError
from ...algorithms.measurements.importer.settings import DATE_ORDERS
from ..dialogs import maps
from ..dialogs import parameters as p
from ..run import Results, Run
from ..tool import Tool


class ExposureTool(Tool):
    """Gives the mean concentration at each address, and each person's exposure across moves.

    For addresses, “exposure” is the mean over the day, or from a start to an end. Every row comes
    out, and “flag” says if it is off the map or extrapolated. A surface with uncertainty adds
    “lower” and “upper”, the 90% interval.

    A diary or a residential history has a point for each stay, with the person, the start and the
    end. The persons table has the time-weighted “exposure”. Gaps and time off the map are left out
    of the mean, and where stays overlap the shortest counts. The hours of each are reported.

    Real dates need a dated surface, which Blend makes from measurements. Then give lags before a
    date, such as an admission, or windows after it, such as the trimesters of a pregnancy.
    “coverage” is the per cent of a window that its mean is of. The rest is never filled in.

    These are outdoor concentrations. The log names no address or person.
    """

    title = "Exposure at addresses"
    section = "maps"
    keywords = (
        "cohort, diary, time-activity, time-weighted, home, work, school, sample, person, "
        "residential history, pregnancy, trimester, lag, case-crossover"
    )

    def definitions(self) -> list[p.Definition]:
        return [
            maps.concentrations(),
            p.vector(
                "POINTS",
                "Addresses or diary",
                "A point for each address or stay, or a table with longitude and latitude.",
                "point",
            ),
            p.text(
                "START",
                "From (all rows)",
                "A time of day such as 07:30, or a date such as 2024-03-01. Empty is midnight, or "
                "the record's start.",
            ),
            p.text(
                "END",
                "Until (all rows)",
                "Not included. A time of day before the start is on the next day.",
            ),
            p.field(
                "PERSON_FIELD",
                "Stays: person",
                "Rows with the same id make one diary or residential history.",
                "POINTS",
            ),
            p.field(
                "START_FIELD",
                "Stays: start",
                "Clock times such as 08:30 or 8:30 pm, dates, or both. Left empty, a person's "
                "field “start” is used.",
                "POINTS",
            ),
            p.field(
                "END_FIELD",
                "Stays: end",
                "A date with no time includes that day, unless the next address starts on it. A "
                "last address with no end is still lived at. Left empty, a person's field “end” "
                "is used.",
                "POINTS",
            ),
            p.field(
                "DATE_FIELD",
                "Date to count from",
                "Such as an admission, or the first day of a pregnancy's last menstrual period.",
                "POINTS",
            ),
            p.text(
                "LAGS",
                "Lags before the date",
                "Days and ranges of days, such as 0,1,0-3,0-90. The third gives lag_0_3.",
            ),
            p.text(
                "WINDOWS",
                "Windows after the date",
                "trimesters, weeks, or days such as 0-97,late=196-. The date itself is day 0.",
            ),
            p.field(
                "LAST_DATE_FIELD",
                "Last day of the windows",
                "Such as the birth. No window runs past it.",
                "POINTS",
            ),
            *p.advanced(
                p.choice(
                    "DATE_ORDER",
                    "Order of day and month",
                    "For dates such as 01/02/2024. auto lets the other dates settle it.",
                    DATE_ORDERS,
                ),
                p.field(
                    "PLACE_FIELD",
                    "Diary: kind of place",
                    "Marks the home rows. Left empty, home is where a person spends most time.",
                    "POINTS",
                ),
                p.text("HOME", "Diary: word for home", "As the kind of place has it.", "home"),
                p.field(
                    "DAY_FIELD",
                    "Diary: day",
                    "Keeps a person's days apart, where the times have no dates.",
                    "POINTS",
                ),
                p.flag("HOURLY", "Add the 24 hourly means", "Of the usual day, as h00 to h23."),
            ),
            p.layer_output("OUTPUT", "Exposure", "Every input row, with its exposure and flags."),
            p.table_output(
                "PERSONS", "Persons", "A row for each person, or person and date.", optional=True
            ),
            p.table_output(
                "DAILY",
                "Days",
                "With real dates: a row for each person and day.",
                by_default=False,
            ),
            p.number_result("WITHOUT_EXPOSURE", "Rows that got no exposure"),
        ]

    def execute(self, run: Run) -> Results:
        from ...algorithms.workflows.exposure import exposure
        from ..outputs.tables import Rows

        if run.outputs.is_file("PERSONS") and not run.given.get("person_field"):
            raise AirshedError("PERSONS needs PERSON_FIELD, which says whose each row is.")
        found = exposure(**run.given)
        if run.outputs.wanted("DAILY"):
            if found.daily is None:
                raise AirshedError(
                    "DAILY needs a dated surface, and dates in START and END, in START_FIELD and "
                    "END_FIELD, or in DATE_FIELD."
                )
            run.outputs.write_rows("DAILY", Rows(found.daily.parts()), found.daily.name)
        found = replace(found, daily=None)  # frees what every address needed for its days
        run.outputs.write_layer("PERSONS", found.persons)
        run.outputs.write_layer("OUTPUT", found.rows)
        return {"WITHOUT_EXPOSURE": found.rows.added["exposure"].isna().sum()}
