"""Ragged arrays: runs of unequal length, laid end to end."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np


def ragged(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths, each item's run and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def equal_runs(items: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    """``items``, cut wherever their ``keys`` change. No run is empty."""
    return np.split(items, np.flatnonzero(np.diff(keys)) + 1) if len(items) else []


def equal_groups(keys: np.ndarray) -> list[np.ndarray]:
    """The positions of each value of ``keys``, in rising order of that value."""
    order = np.argsort(keys, kind="stable")
    return equal_runs(order, keys[order])


def batches(counts: np.ndarray, size: int) -> Iterator[slice]:
    """Slices of the runs that hold about ``size`` items each, and at least one run."""
    ends = np.cumsum(counts)
    start = 0
    while start < len(counts):
        before = ends[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(ends, before + size, side="right")))
        yield slice(start, stop)
        start = stop


def ragged_batches(counts: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """``ragged``, for about ``size`` items at a time."""
    for batch in batches(counts, size):
        run, place = ragged(counts[batch])
        run += batch.start
        yield run, place


def cells_between(low: np.ndarray, high: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the cells 0 to ``size`` − 1 in each range: the first, and the one after the last."""
    first, stop = np.ceil(low), np.floor(high) + 1
    return first.clip(0, size).astype(np.int64), stop.clip(0, size).astype(np.int64)
