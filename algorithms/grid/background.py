"""Library calls that cannot be interrupted, run so that Cancel need not wait for them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ..progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)  # each holds its own working arrays
POLL_SECONDS = 0.1


def in_background(jobs: Sequence[Callable[[], Result]], progress: Progress) -> list[Result]:
    """Each job's result. On Cancel, those under way run to their end unheeded: write no file."""
    executor = ThreadPoolExecutor(THREADS)
    try:
        futures = [executor.submit(job) for job in jobs]
        for future in futures:
            progress.check()
            while not wait([future], POLL_SECONDS).done:
                progress.check()
        return [future.result() for future in futures]
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def cancellable(progress: Progress, job: Callable[..., Result], *arguments: object) -> Result:
    """``in_background``, for one call."""
    return in_background([lambda: job(*arguments)], progress)[0]


def one_ahead(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """``map``, with the next item's job on another thread while the caller uses this result."""
    with ThreadPoolExecutor(2) as executor:
        waiting = None
        for item in items:
            ready, waiting = waiting, executor.submit(job, item)
            if ready:
                yield ready.result()
        if waiting:
            yield waiting.result()
