"""What every benchmark shares: QGIS, the peers, timing and the rows of the results."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from headless import process as process
from headless import start_qgis as start_qgis

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
_ENOUGH_SECONDS = 8.0


@dataclass(frozen=True)
class Row:
    job: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float  # the least that peer_seconds / seconds should be; 1/3 is “at most 3× its time”


@dataclass
class Bench:
    folder: Path  # scratch space
    rows: list[Row] = field(default_factory=list)

    def record(
        self, job: str, seconds: float, peer: str, peer_seconds: float, target: float
    ) -> None:
        self.rows.append(Row(job, seconds, peer, peer_seconds, target))
        ratio = peer_seconds / seconds
        print(
            f"{job}: {seconds:.3f} s; {peer} {peer_seconds:.3f} s; {ratio:.2f}× (target "
            f"{target:.2f})",
            flush=True,
        )


def best_of(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest wall time. Slow work is repeated less."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < _ENOUGH_SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def as_on_windows() -> None:
    """Hide what QGIS's installer lacks, from this process and from those that it starts."""
    folder = ROOT / ".dev" / "hidden"
    folder.mkdir(exist_ok=True)
    for package in ("sklearn", "threadpoolctl"):
        (folder / f"{package}.py").write_text(f"raise ModuleNotFoundError(name='{package}')")
    sys.path.insert(0, str(folder))
    os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])


def peer_environment() -> dict[str, str]:
    """The environment without what points at QGIS's own Python, GDAL and PROJ."""
    own = ("PYTHON", "GDAL", "PROJ", "QGIS", "QT_", "CONDA")
    return {key: value for key, value in os.environ.items() if not key.startswith(own)}


def rscript(script: str | Path, *arguments: object) -> list[float]:
    """Run an R script, which times itself, and return the numbers on its last line.

    R and its packages are installed on first use.
    """
    return _peer_script("peers", "Rscript", script, *arguments)


def exactextract_script(script: str | Path, *arguments: object) -> list[float]:
    """The same for a Python script that uses exactextract."""
    return _peer_script("exactextract", "python", script, *arguments)


def _peer_script(name: str, program: str, *arguments: object) -> list[float]:
    prefix = ROOT / ".dev" / name
    if not (prefix / "bin" / program).exists():
        subprocess.run(["make", "-C", str(ROOT), name], check=True)
    environment = {**peer_environment(), "PROJ_DATA": str(prefix / "share" / "proj")}
    command = [str(prefix / "bin" / program), *map(str, arguments)]
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True)
    return [float(word) for word in output.stdout.strip().splitlines()[-1].split()]


def grass(like: Path, steps: list[str]) -> float:
    """Seconds for GRASS commands, once GRASS has started in a project with the CRS of ``like``."""
    if not shutil.which("grass"):
        raise SystemExit("This benchmark needs GRASS, such as Debian's package grass-core.")
    script = "set -e; date +%s.%N; (" + " && ".join(steps) + ") >/dev/null; date +%s.%N"
    command = ["grass", "--tmp-location", str(like), "--exec", "bash", "-c", script]
    environment = {**peer_environment(), "GRASS_VERBOSE": "0", "PATH": os.defpath}
    output = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    started, ended = map(float, output.stdout.split()[-2:])
    return ended - started


def replace_table(page: Path, name: str, table: str) -> None:
    """Between the comments that mark the table ``name``."""
    start, end = f"<!-- {name} -->", "<!-- end -->"
    before, rest = page.read_text(encoding="utf-8").split(start)
    page.write_text(f"{before}{start}\n\n{table}\n\n{rest[rest.index(end) :]}", "utf-8")
