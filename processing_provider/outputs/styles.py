"""How outputs look when they load."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsClassificationJenks,
    QgsClassificationQuantile,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...algorithms.files import Move
from ...algorithms.grid.gdal_errors import gdal_errors
from ...algorithms.grid.geotiff import END_KEY, PALETTE_KEY, RANGE_KEY, START_KEY
from ...algorithms.palettes import PALETTES
from ...algorithms.progress import Progress
from . import timed_layers
from .timed_layers import instant_of

Style = Callable[[QgsMapLayer], None]

_CLASSES = 5
_OWN_SCALE = "airshed/scale"  # a layer's property: the colour scale that Airshed last gave it


def colour_ramp(palette: str) -> QgsGradientColorRamp:
    first, *between, last = map(QColor, PALETTES[palette])
    stops = [QgsGradientStop(n / (len(between) + 1), colour) for n, colour in enumerate(between, 1)]
    return QgsGradientColorRamp(first, last, False, stops)


def colour_raster(
    layer: QgsRasterLayer,
    low: float,
    high: float,
    unit: str,
    palette: str = "concentration",
    band: int = 1,
) -> None:
    """One fixed, continuous scale, with the unit in the legend."""
    colours = PALETTES[palette]
    digits = max(0, 1 - math.floor(math.log10(high - low)))
    low, high = round(low, digits), round(high, digits)
    values = [low + (high - low) * n / (len(colours) - 1) for n in range(len(colours))]
    ramp = QgsColorRampShader(low, high, colour_ramp(palette))
    ramp.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(v, QColor(c), f"{v:.4g}")
            for v, c in zip(values, colours)
        ]
    )
    legend = QgsColorRampLegendNodeSettings()
    legend.setSuffix(f" {unit}" if unit else "")
    ramp.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    renderer.setMinMaxOrigin(QgsRasterMinMaxOrigin())
    layer.setRenderer(renderer)


def style_raster(layer: QgsRasterLayer) -> None:
    """From the file's own metadata. Bands that stand for times follow the Temporal Controller."""
    with gdal_errors("style a map"):
        dataset = gdal.Open(layer.source())
        metadata = dataset.GetMetadata()
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        unit, band_metadata = bands[0].GetUnitType(), [band.GetMetadata() for band in bands]
    low, high = map(float, metadata[RANGE_KEY].split())
    if not _is_restyled(layer):
        colour_raster(layer, low, high, unit, metadata[PALETTE_KEY])
        layer.setCustomProperty(_OWN_SCALE, _scale_of(layer))
    if len(bands) > 1 and START_KEY in band_metadata[0]:
        temporal = layer.temporalProperties()
        temporal.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
        temporal.setFixedRangePerBand(
            {
                number: timed_layers.band_range(instant_of(m[START_KEY]), instant_of(m[END_KEY]))
                for number, m in enumerate(band_metadata, 1)
            }
        )
        temporal.setIsActive(True)


def graduated(field: str, unit: str) -> Style:
    """A style that colours points, lines or polygons by a field."""

    def style(layer: QgsVectorLayer) -> None:
        if not layer.isSpatial() or _is_restyled(layer):
            return
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        if layer.geometryType() == Qgis.GeometryType.Point:
            is_few = layer.featureCount() < 2000
            symbol.setSize(3.2 if is_few else 1.2)
            symbol.symbolLayer(0).setStrokeStyle(
                Qt.PenStyle.SolidLine if is_few else Qt.PenStyle.NoPen
            )
        # Most lines are quiet streets, which would take nearly every quantile.
        are_lines = layer.geometryType() == Qgis.GeometryType.Line
        method = QgsClassificationJenks() if are_lines else QgsClassificationQuantile()
        method.setLabelFormat(f"%1 – %2 {unit}".strip())
        method.setLabelPrecision(1)
        renderer = QgsGraduatedSymbolRenderer(field)
        renderer.setSourceSymbol(symbol)
        renderer.setClassificationMethod(method)
        renderer.setSourceColorRamp(colour_ramp("concentration"))
        renderer.updateClasses(layer, _CLASSES)
        if are_lines:
            _widen_with_value(renderer)
        if renderer.ranges():
            layer.setRenderer(renderer)
            layer.setCustomProperty(_OWN_SCALE, _scale_of(layer))

    return style


def was_styled(layer: QgsMapLayer) -> bool:
    """Whether Airshed ever gave it a colour scale."""
    return bool(layer.customProperty(_OWN_SCALE))


def _is_restyled(layer: QgsMapLayer) -> bool:
    """Whether the user has changed that scale since. Theirs then stays when a tool runs again."""
    return was_styled(layer) and layer.customProperty(_OWN_SCALE) != _scale_of(layer)


def _scale_of(layer: QgsMapLayer) -> str:
    renderer, steps = layer.renderer(), []
    if isinstance(renderer, QgsGraduatedSymbolRenderer):
        steps = [(step.upperValue(), step.symbol().color()) for step in renderer.ranges()]
    elif isinstance(renderer, QgsSingleBandPseudoColorRenderer) and renderer.shader():
        items = renderer.shader().rasterShaderFunction().colorRampItemList()
        steps = [(item.value, item.color) for item in items]
    return " ".join(f"{value:.4g}{colour.name()}" for value, colour in steps)


def _widen_with_value(renderer: QgsGraduatedSymbolRenderer) -> None:
    """The ramp's palest colours would not show on a thin line. Wider lines are drawn on top."""
    ranges, ramp = renderer.ranges(), renderer.sourceColorRamp()
    for number, own in enumerate(ranges):
        symbol = own.symbol().clone()
        symbol.setColor(ramp.color(0.25 + 0.75 * number / len(ranges)))
        symbol.setWidth(0.15 + 0.15 * number)
        symbol.symbolLayer(0).setRenderingPass(number)
        renderer.updateRangeSymbol(number, symbol)
    renderer.setUsingSymbolLevels(True)


def save_beside(paths: Sequence[Path]) -> None:
    """The first raster's style as a .qml file beside each, which QGIS applies on opening."""
    # Opening a layer makes QGIS sample its statistics, which would leave an .aux.xml file.
    with gdal.config_option("GDAL_PAM_ENABLED", "NO"):
        layer = QgsRasterLayer(str(paths[0]), "", "gdal", QgsRasterLayer.LayerOptions(False))
        style_raster(layer)
        timed_layers.mark(layer)
        document = QDomDocument()
        layer.exportNamedStyle(document)
        sip.delete(layer)
    text = document.toString().encode()
    for path in paths:
        path.with_suffix(".qml").write_bytes(text + _seal(text))


def keep_users_files(moves: list[Move], progress: Progress) -> None:
    """Drop the moves that would replace a .qml file which is not just as Airshed wrote it."""
    for move in [move for move in moves if move.target.suffix == ".qml" and move.target.exists()]:
        content = move.target.read_bytes()
        if not content.endswith(_seal(content[: -len(_seal(b""))])):
            moves.remove(move)
            progress.info(
                f"The style in {move.target.name} is kept. Delete it to get the map's own."
            )


def _seal(text: bytes) -> bytes:
    digest = hashlib.sha256(text).hexdigest()[:16]
    return f"<!-- Airshed replaces this style with its map, unless changed: {digest} -->\n".encode()


def on_loading(
    context: QgsProcessingContext, destination: str, label: str, title: str, style: Style | None
) -> None:
    """Name and style a layer if Processing loads it. A name that the user chose is kept."""
    if context.willLoadLayerOnCompletion(destination):
        details = context.layerToLoadOnCompletionDetails(destination)
        if details.name in ("", label):
            details.name, details.forceName = title, True
        if style is not None:
            details.setPostProcessor(_Styler(style))


class _Styler(QgsProcessingLayerPostProcessorInterface):
    # Python must hold each one until it has run: in a model, the tool itself is gone by then.
    waiting: ClassVar[list[_Styler]] = []

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self.waiting.append(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, _context: QgsProcessingContext, _feedback: QgsProcessingFeedback
    ) -> None:
        self._style(layer)
        if layer.temporalProperties().isActive():
            # The Temporal Controller takes its range from a layer only on loading, or on this.
            layer.dataSourceChanged.emit()
        layer.triggerRepaint()
        if self in self.waiting:
            self.waiting.remove(self)
