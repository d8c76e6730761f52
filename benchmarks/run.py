"""Time each job beside its peer: `make bench`, or `make bench ONLY="density focal"`.

Each bench_NAME.py has a function run(bench), and runs in a process of its own. A run of them
all rewrites the table in docs/speed.md.
"""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from harness import ROOT, Bench, Row, as_on_windows, replace_table

RESULTS = ROOT / ".dev" / "speed"


def run_one(name: str) -> None:
    as_on_windows()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        importlib.import_module(f"bench_{name}").run(bench)
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps([asdict(row) for row in bench.rows]))
    sys.stdout.flush()
    os._exit(0)  # QGIS and Qt do not always survive Python's own teardown


def line(row: Row) -> str:
    ratio = row.peer_seconds / row.seconds
    if row.target >= 1:
        measured, target = f"{ratio:.3g}× as fast", f"{row.target:g}×"
    else:
        measured, target = f"{1 / ratio:.2g}× its time", f"at most {1 / row.target:.3g}×"
    peer = f"{row.peer}: {row.peer_seconds:.3g} s"
    return f"| {row.job} | {row.seconds:.3g} s | {peer} | {measured} | {target} |"


def write_page(names: list[str]) -> None:
    files = [RESULTS / f"{name}.json" for name in names]
    if not all(file.exists() for file in files):
        return
    rows = [Row(**row) for file in files for row in json.loads(file.read_text())]
    table = [
        "| job | Airshed | peer | result | target |",
        "|---|---|---|---|---|",
        *map(line, rows),
    ]
    replace_table(ROOT / "docs" / "speed.md", "results", "\n".join(table))


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--in-this-process"]:
        run_one(arguments[1])
    names = sorted(file.stem[len("bench_") :] for file in Path(__file__).parent.glob("bench_*.py"))
    for name in arguments or names:
        subprocess.run([sys.executable, __file__, "--in-this-process", name], check=True)
    write_page(names)


if __name__ == "__main__":
    main(sys.argv[1:])
