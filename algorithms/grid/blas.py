"""Keeps OpenBLAS to one thread while ours run, since its own spin against them.

threadpoolctl does this too, but QGIS's installers do not have it. No result depends on it.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from numpy.linalg import _umath_linalg


class ThreadCount(NamedTuple):
    get: Any
    set: Any


_lock = threading.Lock()
_jobs = 0
_counts_before: list[int] = []


@cache
def thread_counts() -> list[ThreadCount]:
    """Of numpy's and scipy's OpenBLAS. Empty where they use another BLAS."""
    linked = Path(_umath_linalg.__file__)
    # Wheels bring an OpenBLAS each, and Windows finds a function only in the DLL that has it.
    packages = linked.parents[2]
    bundled = [*packages.glob("numpy.libs/*openblas*"), *packages.glob("scipy.libs/*openblas*")]
    counts = []
    for path, prefix, suffix in product([linked, *bundled], ("", "scipy_"), ("", "64_")):
        names = [f"{prefix}openblas_{verb}_num_threads{suffix}" for verb in ThreadCount._fields]
        with suppress(OSError, AttributeError):  # a leftover of an upgrade, or another spelling
            library = ctypes.CDLL(str(path))
            counts.append(ThreadCount(*(getattr(library, name) for name in names)))
    return counts


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last of several jobs to end restores it."""
    global _jobs, _counts_before
    with _lock:
        if not _jobs:
            _counts_before = [count.get() for count in thread_counts()]
            for count in thread_counts():
                count.set(1)
        _jobs += 1
    try:
        yield
    finally:
        with _lock:
            _jobs -= 1
            if not _jobs:
                for count, before in zip(thread_counts(), _counts_before):
                    count.set(before)
