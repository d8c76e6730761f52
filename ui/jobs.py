"""Long work in the background, and the strip that tells how it is going."""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsTask,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QLabel, QProgressBar, QToolButton, QWidget

from ..algorithms.errors import AirshedError, Cancelled
from ..algorithms.progress import Progress
from .layouts import column, row

_FLAGS = QgsTask.Flag.CanCancel | QgsTask.Flag.Silent  # the strip says when a task is done


class _Feedback(QgsProcessingFeedback):
    problem = ""

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.problem = self.problem or error


class _FunctionTask(QgsTask):
    def __init__(self, title: str, work: Callable[[Progress], None], feedback: _Feedback) -> None:
        super().__init__(title, _FLAGS)
        self._work, self._feedback = work, feedback

    def run(self) -> bool:
        progress = Progress(lambda done: self.setProgress(100 * done), is_cancelled=self.isCanceled)
        try:
            self._work(progress)
        except Cancelled:
            return False
        except AirshedError as error:
            self._feedback.reportError(str(error))
            return False
        return True


class Jobs(QWidget):
    """Hidden while it has nothing to say."""

    # What a task uses must outlive it, even if the dock is unloaded first.
    _held: ClassVar[dict[QgsTask, tuple[Any, ...]]] = {}

    def __init__(self) -> None:
        super().__init__()
        self.running: list[QgsTask] = []
        self._on_link: Callable[[], object] = bool
        self.label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.label.setMinimumWidth(1)
        self.label.linkActivated.connect(lambda: self._on_link())
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedHeight(5)
        self.dismiss = QToolButton(text="×", autoRaise=True)
        self.dismiss.clicked.connect(self.cancel)
        self.setLayout(column(row(self.label, self.dismiss, growing=self.label), self._bar))
        self.layout().setSpacing(2)
        self.show_message("")

    def show_message(self, text: str, link: str = "", on_link: Callable[[], object] = bool) -> None:
        """With no text, it goes back to the work in hand, if any."""
        self._on_link = on_link
        text = text or (f"{self.running[-1].description()}…" if self.running else "")
        self.label.setText(escape(text) + (f' <a href="#">{escape(link)}</a>' if link else ""))
        self._bar.setVisible(bool(self.running))
        self.dismiss.setToolTip("Cancel" if self.running else "Dismiss")
        self.setVisible(bool(text))

    def say_saved(self, path: str) -> None:
        url = QUrl.fromLocalFile(str(Path(path).parent))
        self.show_message(
            f"Saved {Path(path).name}.", "Open its folder", lambda: QDesktopServices.openUrl(url)
        )

    def run_function(
        self, title: str, work: Callable[[Progress], None], then: Callable[[bool], None]
    ) -> QgsTask:
        """``then`` learns whether the work succeeded."""
        feedback = _Feedback()
        return self._start(_FunctionTask(title, work, feedback), feedback, then)

    def run_tool(
        self, title: str, tool: str, parameters: dict[str, Any], on_success: Callable[[], None]
    ) -> None:
        algorithm = QgsApplication.processingRegistry().algorithmById(f"airshed:{tool}")
        context, feedback = QgsProcessingContext(), _Feedback()
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback, _FLAGS)
        task.setDescription(title)
        self._start(task, feedback, lambda succeeded: on_success() if succeeded else None, context)

    def cancel(self) -> None:
        self.show_message("")
        for task in list(self.running):
            task.cancel()

    def _start(
        self, task: QgsTask, feedback: _Feedback, then: Callable[[bool], None], *needed: object
    ) -> QgsTask:
        def end(succeeded: bool) -> None:
            if not sip.isdeleted(self):
                self.running.remove(task)
                self.show_message("" if feedback.isCanceled() else feedback.problem)
                then(succeeded)

        self._held[task] = (feedback, *needed)
        self.running.append(task)
        task.progressChanged.connect(self._show_progress)
        task.taskCompleted.connect(lambda: end(True))
        task.taskTerminated.connect(lambda: end(False))
        task.destroyed.connect(lambda: Jobs._held.pop(task, None))
        self._bar.setValue(0)
        self.show_message("")
        QgsApplication.taskManager().addTask(task)
        return task

    def _show_progress(self, percent: float) -> None:
        self._bar.setValue(round(percent))
