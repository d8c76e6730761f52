"""Layers that show what a run replaces. They let go of their files, and return with the result."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack

from qgis.core import (
    QgsDataProvider,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsProcessingContext,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QEventLoop, QObject, QThread

from ...algorithms.errors import AirshedError
from ...algorithms.files import FileInUse
from ...algorithms.grid.publishing import Changes
from ...algorithms.progress import Progress
from ..inputs.stored import Stored, stored_in
from . import styles

_SECONDS_FOR_OTHERS = 3  # to let go of a file: a map being drawn, or a virus scanner
_SECONDS_FOR_MAIN_THREAD = 20  # which never answers in a script that waits for this thread


class LoadedLayers:
    """Made on the main thread, which the layers belong to, and used on the worker."""

    def __init__(self, projects: Iterable[QgsProject | None]) -> None:
        self._projects = [p for p in dict.fromkeys(projects) if p is not None and p.count()]
        self._note_unsaved_edits()

    def refuse_unsaved_edits(self, replaced: Sequence[Stored]) -> None:
        for name, stored in self._unsaved:
            if any(map(stored.overlaps, replaced)):
                raise AirshedError(
                    f"The layer “{name}” has unsaved edits, and this run would replace it. Save or "
                    "discard them, or choose another name."
                )

    def apply(
        self,
        changes: Changes,
        context: QgsProcessingContext,
        styles_of: dict[Stored, styles.Style],
        progress: Progress,
    ) -> None:
        """Apply the changes, with every layer that they touch closed meanwhile."""
        replaced = [Stored(move.target) for move in changes.moves if move.target.exists()]
        replaced += [Stored(path, name) for path, names in changes.tables.items() for name in names]

        def in_projects() -> None:
            self._note_unsaved_edits()
            self.refuse_unsaved_edits(replaced)
            with ExitStack() as closed:
                for layer in _showing(self._layers(), replaced):
                    closed.callback(_close(layer, styles_of))
                _apply_when_free(changes)

        with ExitStack() as closed:
            # A script's or a model's context keeps open what earlier steps have read.
            for layer in _showing(context.temporaryLayerStore().mapLayers().values(), replaced):
                closed.callback(_close(layer, {}))
            if not (replaced and self._projects and _on_main_thread(in_projects, progress)):
                _apply_when_free(changes)

    def _layers(self) -> list[QgsMapLayer]:
        living = (project for project in self._projects if not sip.isdeleted(project))
        return [layer for project in living for layer in project.mapLayers().values()]

    def _note_unsaved_edits(self) -> None:
        edited = [layer for layer in self._layers() if layer.isModified()]
        self._unsaved = [(e.name(), stored) for e in edited for stored in stored_in(e, False)]


def _showing(layers: Iterable[QgsMapLayer], replaced: Sequence[Stored]) -> list[QgsMapLayer]:
    """Virtual layers come first, to close before those under them and open after them."""
    found = [
        layer
        for layer in layers
        if replaced
        and isinstance(layer, (QgsRasterLayer, QgsVectorLayer))
        and any(a.overlaps(b) for a in stored_in(layer, with_joins=False) for b in replaced)
    ]
    return sorted(found, key=lambda layer: not layer.providerType().startswith("virtual"))


def _close(layer: QgsMapLayer, styles_of: dict[Stored, styles.Style]) -> Callable[[], None]:
    """Returns what opens it again, with its id, name, filter and style."""
    provider, source, own = layer.providerType(), layer.source(), stored_in(layer, False)[0]
    style = next((style for stored, style in styles_of.items() if stored.overlaps(own)), None)
    if provider == "ogr" and own.table:
        # A table that is written anew moves to the end of its file, so it is opened by name.
        registry = QgsProviderRegistry.instance()
        parts = {**registry.decodeUri(provider, source), "layerName": own.table, "layerId": None}
        source = registry.encodeUri(provider, parts)
    (look := QgsMapLayerStyle()).readFromLayer(layer)
    if layer.isEditable():
        layer.rollBack()
    if provider == "ogr" and own.path.is_file():
        layer.reload()  # drops the connections that it shares with the file's other layers
    is_raster, options = isinstance(layer, QgsRasterLayer), QgsDataProvider.ProviderOptions()
    is_timed = layer.temporalProperties().isActive()
    layer.setDataSource("", layer.name(), "gdal" if is_raster else "ogr", options, False)

    def open_again() -> None:
        if sip.isdeleted(layer):
            return
        layer.setDataSource(source, layer.name(), provider, options, False)
        if layer.isValid():
            crs = layer.crs()
            look.writeToLayer(layer)
            layer.temporalProperties().setIsActive(is_timed)
            if crs.isValid():
                layer.setCrs(crs)
            if style is not None and styles.was_styled(layer):
                style(layer)
        layer.triggerRepaint()

    return open_again


def _apply_when_free(changes: Changes) -> None:
    deadline = time.monotonic() + _SECONDS_FOR_OTHERS
    while True:
        try:
            return changes.apply()
        except FileInUse:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.05)
        close_leftovers()


def close_leftovers() -> None:
    """Files stay open in uncollected layers, finished drawings and QGIS's unused connections."""
    gc.collect()
    QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class _Errand(QObject):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__()
        self._work, self.outcome = work, Future[None]()

    def customEvent(self, _event: QEvent) -> None:
        if self.outcome.set_running_or_notify_cancel():
            try:
                self.outcome.set_result(self._work())
            except Exception as error:
                self.outcome.set_exception(error)
        self.deleteLater()


def _on_main_thread(work: Callable[[], None], progress: Progress) -> bool:
    """Whether it was done. Processing's own later step there could not report a failure."""
    application = QCoreApplication.instance()
    if QThread.currentThread() == application.thread():
        work()
        return True
    errand = _Errand(work)
    outcome, deadline = errand.outcome, time.monotonic() + _SECONDS_FOR_MAIN_THREAD
    errand.moveToThread(application.thread())
    sip.transferto(errand, errand)  # it deletes itself, on that thread
    QCoreApplication.postEvent(errand, QEvent(QEvent.Type.User))
    while not wait([outcome], 0.1).done:
        if (progress.is_cancelled() or time.monotonic() > deadline) and outcome.cancel():
            progress.check()
            return False
    outcome.result()
    return True
