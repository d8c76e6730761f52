"""Sources as users give them, opened, split into bands and classes, and placed in a CRS."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from .. import limits
from ..errors import AirshedError
from ..grid.background import cancellable
from ..grid.classes import CELL_VALUE, classes_of
from ..grid.crs import Bounds
from ..grid.features import Features
from ..grid.raster import Raster
from ..grid.shapes import Shapes
from ..inputs.fingerprint import Fingerprint
from ..inputs.layers import Layer, open_either
from ..inputs.source import Source
from ..missing import is_fill
from ..progress import Progress, listed
from .sources import FieldSource, PlacedSource, RasterSource, VectorSource

_UNCLASSED = "(no class)"


def opened(
    sources: Sequence[Source], progress: Progress, wanted_fields: Sequence[str] = ()
) -> list[Source]:
    """With each layer as Features or a Raster, read once, with any ``wanted_fields`` it has."""
    layers: dict[object, Features | Raster] = {}
    for key, own in _by_layer(sources).items():
        layer: Any = own[0].layer
        layer = layer if isinstance(layer, Features) else open_either(layer)
        if isinstance(layer, Layer):
            fields = [field for source in own for field in (source.weight, source.classes)]
            layer = layer.read([*fields, *filter(layer.has_field, wanted_fields)], progress)
        layers[key] = layer
    return [replace(source, layer=layers.get(_key(source))) for source in sources]


def expanded(
    sources: Iterable[Source], progress: Progress, near: tuple[Bounds, str] | None = None
) -> list[Source]:
    """Opened sources as one for each band and class, with names that are all different.

    A raster's classes are those within the bounds of ``near``, which also gives their CRS.
    """
    result: dict[str, Source] = {}
    for source in sorted(sources, key=lambda source: (not source.ready, not source.column)):
        for part in _parts(source, progress, near):
            name, repeats = part.name, 1
            while name in result:
                repeats += 1
                name = f"{part.name} ({repeats})"
            result[name] = part if repeats == 1 else replace(part, name=name)
    return list(result.values())


def placed(
    sources: Iterable[Source], points: Features | None, crs: str, progress: Progress
) -> dict[str, PlacedSource]:
    """Expanded sources by name. ``points`` holds those that are columns."""
    result: dict[str, PlacedSource] = {}
    shapes: dict[object, Shapes] = {}
    for source in sources:
        if isinstance(source.layer, Raster):
            result[source.name] = RasterSource(source, source.layer, crs)
        elif isinstance(source.layer, Features):
            if (key := _key(source)) not in shapes:
                shapes[key] = placed_shapes(source.layer, crs, progress)
            result[source.name] = vector_source(source, source.layer, shapes[key], progress)
        elif points is None:
            raise AirshedError(
                f"The model's predictor “{source.name}” is a column of a table, so it can "
                "predict only at POINTS that have this field."
            )
        else:
            result[source.name] = FieldSource(source, points)
    return result


def fingerprinted(sources: Sequence[Source]) -> tuple[Source, ...]:
    """Opened sources as a saved model keeps them."""
    prints = {
        key: Fingerprint.of(own[0].layer, next((s.weight for s in own if s.weight), ""))
        for key, own in _by_layer(sources).items()
        if isinstance(own[0].layer, (Features, Raster))
    }
    return tuple(replace(source, layer=prints.get(_key(source))) for source in sources)


def _key(source: Source) -> object:
    layer = source.layer
    return source.ready, str(layer) if isinstance(layer, (str, PathLike)) else id(layer)


def _by_layer(sources: Iterable[Source]) -> dict[object, list[Source]]:
    groups: dict[object, list[Source]] = {}
    for source in sources:
        if not source.column:
            groups.setdefault(_key(source), []).append(source)
    return groups


def _parts(source: Source, progress: Progress, near: tuple[Bounds, str] | None) -> list[Source]:
    layer, name = source.layer, source.name or source.layer_name
    if isinstance(layer, Features):
        return _vector_parts(source, layer)
    if not isinstance(layer, Raster):
        if source.weight or source.classes:
            raise AirshedError(f"“{name}” is a column, so it can have no weight or class field.")
        return [replace(source, name=name)]
    if source.weight and (source.classes or source.weight.lower() != CELL_VALUE):
        raise AirshedError(
            f"“{layer.name}” is a raster, so its weight field can only be “{CELL_VALUE}”, which "
            "takes its cells as numbers and not as classes."
        )
    if not 0 <= source.band <= len(layer.bands):
        raise AirshedError(f"“{layer.name}” has no band {source.band}.")
    bands = [replace(source, name=name, band=source.band or 1)]
    if not source.band and len(layer.bands) > 1:
        bands = [
            replace(source, name=f"{name}: {band.description or f'band {band.number}'}", band=n)
            for n, band in enumerate(layer.bands, 1)
        ]
    return [part for band in bands for part in _raster_classes(band, layer, progress, near)]


def _raster_classes(
    source: Source, raster: Raster, progress: Progress, near: tuple[Bounds, str] | None
) -> list[Source]:
    """A class is kept as its codes, so that another year's raster needs no table of names."""
    position = source.band - 1
    classes = {} if source.weight else classes_of(raster, position, source.classes, progress, near)
    if source.class_value:
        wanted = source.class_value
        classes = {name: own for name, own in classes.items() if wanted in (name, *map(str, own))}
        if not classes:
            raise AirshedError(f"“{raster.name}” has no cell of the class “{wanted}” here.")
    if classes:
        progress.info(f"“{raster.name}” gives the share of each class: {listed(classes)}.")
    field = source.classes or CELL_VALUE
    return [
        replace(
            source,
            name=f"{source.name}: {name}",
            classes=field,
            class_value=" ".join(map(str, codes)),
        )
        for name, codes in classes.items()
    ] or [source]


def _vector_parts(source: Source, layer: Features) -> list[Source]:
    if source.ready:
        raise AirshedError(f"“{layer.name}” is no raster, so it cannot be ready.")
    weight = "" if source.weight.lower() == layer.name.lower() else source.weight
    name = source.name or f"{layer.name} {weight}".strip()
    if not source.classes or (source.class_value and source.name):
        return [replace(source, name=name)]
    classes = [source.class_value] if source.class_value else {*_classes(layer, source.classes)}
    advice = f"Choose another class field for “{layer.name}” than “{source.classes}”."
    limits.CLASSES.check(len(classes), advice)
    return [replace(source, name=f"{name}: {c}", class_value=c) for c in sorted(classes)]


def placed_shapes(layer: Features, crs: str, progress: Progress) -> Shapes:
    """A layer's shapes in the working CRS. What is skipped or mended is counted."""
    shapes = cancellable(progress, lambda: layer.shapes.to_crs(crs))
    if not len(shapes.vertices):
        raise AirshedError(f"The coordinates of “{layer.name}” do not fit its CRS.")
    if skipped := len(layer) - int(shapes.has_shape.sum()):
        progress.warn(
            f"Features of “{layer.name}” skipped, with no usable {shapes.kind}: {skipped:,}."
        )
    if shapes.mended:
        progress.warn(
            f"Invalid polygons of “{layer.name}” that were made valid: {shapes.mended:,}."
        )
    return shapes


def vector_source(
    spec: Source, layer: Features, shapes: Shapes, progress: Progress, kernel: str = "quartic"
) -> VectorSource:
    chosen, weights = np.ones(len(layer), bool), None
    if spec.weight:
        weights = layer.numbers(spec.weight)
        chosen = np.isfinite(weights) & ~is_fill(weights)
        where = f"the weight field “{spec.weight}” of “{layer.name}”"
        if not chosen.any():
            raise AirshedError(f"There are no numbers in {where}.")
        if (lowest := weights[chosen].min()) < 0:
            raise AirshedError(f"Weights cannot be negative, and {where} holds {lowest:g}.")
        if not chosen.all():
            progress.warn(f"Features skipped, with no number in {where}: {(~chosen).sum():,}.")
        weights = np.where(chosen, weights, 0)
    if spec.classes:
        in_class = _classes(layer, spec.classes) == spec.class_value
        if not in_class.any():
            progress.warn(f"“{layer.name}” has no feature of the class “{spec.class_value}”.")
        chosen &= in_class
    return VectorSource(spec, shapes, chosen, weights, kernel)


def _classes(layer: Features, class_field: str) -> np.ndarray:
    classes = layer.texts(class_field)
    return np.where(classes == "", _UNCLASSED, classes)
