"""A run's parameters as a workflow's keyword arguments.

A parameter's keyword is its name in lower case, and each shared group (dialogs/) is one value.
A group's types are imported only by the tools that have it, since most bring scipy along.
"""

from __future__ import annotations

from typing import Any

from ...algorithms.progress import Progress


class Arguments(dict[str, Any]):
    """Parameters that are empty, and have no default, are left out."""

    def __init__(self, values: dict[str, Any], progress: Progress) -> None:
        super().__init__({name: v for name, v in values.items() if v is not None})
        self["progress"] = progress
        if "samples" in self:
            self._group_samples()
        if "measurements" in self:
            self._group_series()
        elif "value_field" in values or "hour_fields" in values:
            self._group_stations()
        if "radii" in self:
            self._group_radii("expected_sign" in values)
        if "sources" in values:
            self._group_sources()
        if "cell_size" in values:
            self._group_area()

    def take(self, *names: str) -> dict[str, Any]:
        """Remove these arguments, to give them to something else."""
        return {name: self.pop(name) for name in names if name in self}

    def _group_samples(self) -> None:
        """STATIONS places a plain table, and is then no monitors of its own."""
        from ...algorithms.inputs.samples import Samples

        table, places = self["samples"], None
        if not table.is_placed:
            places = self.get("stations") if "measurements" in self else self.pop("stations", None)
        is_alone = "measurements" not in self and "stations" not in self
        fields = {
            name: self[name]
            for name in ("value_field", "station_field")
            if name in self and (is_alone or table.has_field(self[name]))
        }
        self["samples"] = Samples(table, places, unit=self.get("unit", ""), **fields)

    def _group_series(self) -> None:
        from ...algorithms.inputs.series import Measurements, Weather

        self.take("hour_fields")
        fields = self.take("stations", "value_field", "station_field", "time_field", "unit")
        self["measurements"] = Measurements(self["measurements"], **fields)
        stations, variables = self.pop("weather_stations", None), self.pop("weather_fields", ())
        if "weather" in self:
            self["weather"] = Weather(self["weather"], stations, variables)

    def _group_stations(self) -> None:
        from ...algorithms.workflows.stations import StationTable

        self.take("time_field")
        fields = self.take("value_field", "hour_fields", "station_field", "unit")
        if "stations" in self:
            self["stations"] = StationTable(self["stations"], **fields)

    def _group_radii(self, is_search: bool) -> None:
        from ...algorithms.predictors.radius import parse_radii
        from ...algorithms.workflows.stations import RadiusSearch

        self["radii"] = parse_radii(self["radii"])
        if is_search:
            search = self.take("stations", "radii", "criterion", "expected_sign")
            self["search"] = RadiusSearch(**search) if "stations" in search else None

    def _group_sources(self) -> None:
        from .sources import sources_of

        group = self.take("sources", "predictors", "predictor_fields", "source_options", "osm")
        self["sources"] = sources_of(**group)

    def _group_area(self) -> None:
        from ...algorithms.inputs.study_area import StudyArea

        if "area" in self:  # a scenario's polygons, while to a workflow the area is where to map
            self["within"] = self["area"]
        self["area"] = StudyArea(**self.take("mask", "cell_size", "crs", "extent", "extent_crs"))
