"""The parameters that choose hours, days and months."""

from __future__ import annotations

from . import parameters as p
from .parameters import Definition


def clock_time(name: str, label: str, help: str, required: bool = False) -> Definition:
    help += " On the measurements' own clock, written as 2024-03-31 or 2024-03-31 08:00."
    return p.text(name, f"{label} (YYYY-MM-DD HH:MM)", help, required=required)


def days_and_months() -> list[Definition]:
    return [
        p.text(
            "DAYS",
            "Days of the week",
            "all, weekdays, weekends, or a list or range such as mon-thu or 6,7 (Monday is 1).",
            "all",
        ),
        p.text("MONTHS", "Months", "all, or a list or range such as 6,7,8 or nov-feb.", "all"),
    ]
