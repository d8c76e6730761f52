"""The layers that a dialog starts on. Left alone, QGIS takes the first of the right type.

They are suggestions in the dialog only: scripts and models never get them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from qgis.core import Qgis, QgsProcessingAlgorithm, QgsProject, QgsRasterLayer, QgsVectorLayer

from ...algorithms.measurements.importer.names import role_of

Layer = Any  # a QgsMapLayer

_PEOPLE = re.compile(
    r"(?<![a-z])pop(ul|[^a-z]|$)|people|inhabit|resident|einwohner|habitant|poblac"
)
_WEATHER = re.compile(r"weather|meteo|temperature|humidity|wind|pressure")
_NAMES = {
    "DEM": re.compile(r"elev|altitude|height|terrain|srtm|(?<![a-z])d[et]m(?![a-z])"),
    "MASK": re.compile(r"boundary|study|city|limit"),
    "POINTS": re.compile(r"address|home|cohort|participant|school"),
    "POIS": re.compile(r"poi|interest|amenit"),
    "ROADS": re.compile(r"road|street|traffic"),
    "ZONES": re.compile(r"district|zone|ward|borough|neighbou?rhood|tract|municip"),
}


def suggest_layers(tool: QgsProcessingAlgorithm, project: QgsProject) -> None:
    for name, value in _Suggestions(tool, project).found().items():
        if value is not None and (definition := tool.parameterDefinition(name)) is not None:
            definition.setGuiDefaultValueOverride(value if isinstance(value, str) else value.id())


class _Suggestions:
    """Of layers that suit alike, the highest in the Layers panel wins, as the latest result."""

    def __init__(self, tool: QgsProcessingAlgorithm, project: QgsProject) -> None:
        self.tool = tool
        nodes = project.layerTreeRoot().findLayers()
        layers = [node.layer() for node in nodes if node.layer() and node.layer().isValid()]
        self.vectors = [layer for layer in layers if isinstance(layer, QgsVectorLayer)]
        self.rasters = [
            layer
            for layer in layers
            if isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"
        ]

    def found(self) -> dict[str, Any]:
        """An optional input stays empty, unless the run could not do without it."""
        found = self._measured()
        for definition in self.tool.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            is_required = not definition.flags() & Qgis.ProcessingParameterFlag.Optional
            if kind in ("source", "raster", "layer") and is_required and name not in found:
                found[name] = self._for(name, kind)
        if isinstance(people := found.get("POPULATION"), QgsVectorLayer):
            found["POPULATION_FIELD"] = _people_field(people)
        if (weather := found.get("WEATHER")) is not None and not _is_placed(weather):
            found["WEATHER_STATIONS"] = _first(filter(_is_list, self.vectors), _is_of_weather)
        return found

    def _takes(self, name: str) -> bool:
        return self.tool.parameterDefinition(name) is not None

    def _measured(self) -> dict[str, Any]:
        takes_hours = self._takes("MEASUREMENTS")
        if not (takes_hours or self._takes("SAMPLES")):
            return {}
        air = [layer for layer in self.vectors if not _is_of_weather(layer)]
        # Given both, Blend would take the measurements and pass over the curves just made.
        takes_means = self._takes("SAMPLES")
        latest = _first(
            air,
            lambda each: (takes_hours and _is_hourly(each)) or (takes_means and _has_means(each)),
        )
        if latest is not None and not _is_hourly(latest):
            return {"STATIONS": latest}
        if latest is None:
            samples = _first(air, lambda each: _has(each, "station", "start", "end", "value"))
            return {"SAMPLES" if self._takes("SAMPLES") else "MEASUREMENTS": samples}
        found = {"MEASUREMENTS": latest}
        if not _is_placed(latest):
            found["STATIONS"] = _first(filter(_is_list, air), _is_bare, _is_list)
        return found

    def _for(self, name: str, kind: str) -> Layer | None:
        if name == "INPUT" and kind == "raster" and self.tool.groupId() == "maps":
            return self._concentrations()
        name = {"raster": "DEM", "source": "ROADS"}[kind] if name == "INPUT" else name

        def is_named(layer: Layer) -> bool:
            return name in _NAMES and bool(_NAMES[name].search(layer.name().lower()))

        shapes = Qgis.GeometryType
        polygons = [each for each in self.vectors if each.geometryType() == shapes.Polygon]
        points = [each for each in self.vectors if _is_placed(each)]
        if name == "STATIONS":
            needs_curves = self._takes("HOUR_FIELDS") and not self._takes("VALUE_FIELD")
            return _first(
                points,
                lambda each: _has(each, "h00") if needs_curves else _has_means(each),
                _is_list,
            )
        if name == "POPULATION":
            grids = self._others_rasters() if kind == "layer" else []
            return _first(
                [*polygons, *grids],
                lambda each: each in polygons and _people_field(each),
                lambda each: _PEOPLE.search(each.name().lower()),
                _any,
            )
        if name == "WEATHER":
            series = [each for each in self.vectors if _has(each, "time")]
            return _first(series, _is_of_weather)
        if name == "POINTS":
            # A result has the fields of its input and more, so the input is the one with fewest.
            places = [each for each in points if not _has(each, "station")]
            return _first(sorted(places, key=lambda each: len(each.fields())), is_named, _any)
        if name == "DEM":
            return _first(self._others_rasters(), is_named, _any)
        if name == "ROADS":
            lines = [each for each in self.vectors if each.geometryType() == shapes.Line]
            return _first(lines, is_named, _any)
        if name in ("ZONES", "MASK"):
            own = [each for each in polygons if not _has(each, "off_map")]
            return _first(own, is_named, lambda each: _has(each, "name"))
        return _first(points, is_named)

    def _concentrations(self) -> Layer | None:
        from ...algorithms.maps.surface import SURFACE_KEY
        from ...algorithms.provenance import MADE_KEY

        return _first(
            self.rasters,
            lambda each: self.tool.name() == "periodstatistic" and _is_dated(each),
            lambda each: SURFACE_KEY in _metadata(each),
            lambda each: MADE_KEY in _metadata(each),
            _shows_concentrations,
            lambda each: not any(p.search(each.name().lower()) for p in (_PEOPLE, _NAMES["DEM"])),
        )

    def _others_rasters(self) -> list[Layer]:
        return [layer for layer in self.rasters if not _shows_concentrations(layer)]


def _first(layers: Iterable[Layer], *tests: Callable[[Layer], object]) -> Layer | None:
    """The first layer to pass the first test that any passes."""
    layers = list(layers)
    return next((layer for test in tests for layer in layers if test(layer)), None)


def _any(_layer: Layer) -> bool:
    return True


def _metadata(layer: Layer) -> str:
    return str(layer.dataProvider().htmlMetadata())


def _shows_concentrations(layer: Layer) -> bool:
    from ...algorithms.grid.geotiff import PALETTE_KEY

    return f"{PALETTE_KEY}=concentration" in _metadata(layer)


def _is_dated(layer: Layer) -> bool:
    from ...algorithms.errors import AirshedError
    from ...algorithms.grid.raster import Raster
    from ...algorithms.maps.dated_surface import is_dated

    with suppress(AirshedError):
        return is_dated(Raster.open(layer.source()))
    return False


def _has(layer: Layer, *fields: str) -> bool:
    return {name.lower() for name in layer.fields().names()}.issuperset(fields)


def _is_of_weather(layer: Layer) -> bool:
    return bool(_WEATHER.search(layer.name().lower()))


def _is_hourly(layer: Layer) -> bool:
    return _has(layer, "station", "time", "value")


def _has_means(layer: Layer) -> bool:
    """As “Diurnal curves” and “Station values” give."""
    is_series = _has(layer, "time") or _has(layer, "start")
    return _is_list(layer) and not is_series and (_has(layer, "h00") or _has(layer, "value"))


def _is_list(layer: Layer) -> bool:
    return _is_placed(layer) and _has(layer, "station") and not _has(layer, "time")


def _is_bare(layer: Layer) -> bool:
    """Curves and values lack the stations that measured too little."""
    return not _has_means(layer)


def _is_placed(layer: Layer) -> bool:
    if layer.isSpatial():
        return bool(layer.geometryType() == Qgis.GeometryType.Point)
    return {role_of(name)[0] for name in layer.fields().names()} >= {"longitude", "latitude"}


def _people_field(layer: Layer) -> str | None:
    """Not of Airshed's own tables by zone, nor a density."""
    if _has(layer, "off_map"):
        return None
    counts = (field.name() for field in layer.fields() if field.isNumeric())
    counts = (name for name in counts if not re.search("dens|km|pct|%", name.lower()))
    return next((name for name in counts if _PEOPLE.search(name.lower())), None)
