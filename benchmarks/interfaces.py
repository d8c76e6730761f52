"""A tool's time, memory and answer to Cancel, through Processing and qgis_process."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import process, start_qgis
from installed import Installed, Outcome


class Timing(NamedTuple):
    seconds: float
    wait: float  # the longest time in which the tool did not ask whether it was cancelled
    megabytes: float = 0  # added to a newly started QGIS


def outputs_of(tool: str, folder: Path) -> dict[str, Path]:
    """The main output and the report."""
    from qgis.core import QgsApplication

    definitions = QgsApplication.processingRegistry().algorithmById(f"airshed:{tool}")
    suffixes = {"rasterDestination": ".tif", "sink": ".gpkg", "fileDestination": ".html"}
    return {
        output.name(): folder / (output.name() + suffixes.get(output.type(), ""))
        for output in definitions.destinationParameterDefinitions()
        if output.name() in ("OUTPUT", "REPORT") and output.createByDefault()
    }


def in_processing(tool: str, parameters: dict[str, Any]) -> Timing:
    from qgis.core import QgsProcessingFeedback

    asked: list[float] = []

    class Watched(QgsProcessingFeedback):
        def isCanceled(self) -> bool:
            asked.append(time.perf_counter())
            return False

    started = time.perf_counter()
    process(tool, Watched(), **parameters)
    ended = time.perf_counter()
    return Timing(ended - started, float(np.diff(sorted([*asked, ended])).max()))


def in_own_process(tool: str, parameters: dict[str, Any]) -> Timing:
    command = [sys.executable, __file__, tool, json.dumps(parameters, default=str)]
    return Timing(*json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def qgis_alone(qgis: Installed) -> Outcome:
    """What qgis_process takes for next to no work."""
    grid = {"EXTENT": "0,1,0,1", "TARGET_CRS": "EPSG:25830", "PIXEL_SIZE": 1}
    return qgis.run("native:createconstantrasterlayer", **grid, OUTPUT=qgis.folder / "one.tif")


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    start_qgis()
    before = _peak_megabytes()
    timing = in_processing(sys.argv[1], json.loads(sys.argv[2]))
    print(json.dumps(timing._replace(megabytes=_peak_megabytes() - before)), flush=True)
    os._exit(0)  # QGIS and Qt do not always survive Python's own teardown
