"""Text cells held as codes into a pool of distinct texts, so that each text is read once."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ..spreadsheets import unescaped

_UNTIDY = ("  ", " \0", "\0 ", "\0'", "\t", "\n", "\r")


@dataclass(frozen=True)
class Cells:
    """``numbers`` holds decimals that hardly repeat, whose texts would fill the memory.

    It is NaN where a cell has a text, and elsewhere the text is ''. ``spelled`` undoes that.
    """

    codes: np.ndarray  # of any shape
    texts: np.ndarray  # (distinct,)
    numbers: np.ndarray | None = None

    @classmethod
    def of(cls, texts: Any) -> Cells:
        array = np.asarray(texts, dtype=object)
        codes, distinct = pd.factorize(array.ravel())
        return cls(narrow(codes, len(distinct)).reshape(array.shape), distinct)

    @classmethod
    def blank(cls, rows: int) -> Cells:
        return cls(np.zeros(rows, dtype=np.int8), np.array([""], dtype=object))

    @classmethod
    def of_numbers(cls, numbers: np.ndarray) -> Cells:
        finite = np.where(np.isfinite(numbers), numbers, np.nan)
        return replace(cls.blank(len(numbers)), numbers=finite)

    @classmethod
    def stacked(cls, parts: Iterable[Cells]) -> Cells:
        """The parts one below another, with one pool."""
        parts = list(parts)
        return parts[0] if len(parts) == 1 else Stack(*parts).cells()

    @classmethod
    def beside(cls, columns: Sequence[Cells]) -> Cells:
        """(rows, columns), with one pool."""
        whole, shape = cls.stacked(columns), (len(columns), -1)
        numbers = None if whole.numbers is None else whole.numbers.reshape(shape).T
        return cls(whole.codes.reshape(shape).T, whole.texts, numbers)

    @classmethod
    def combined(cls, columns: Iterable[Cells], join: Callable[..., str]) -> Cells:
        """Each row's cells as one text."""
        parts = list(columns)
        codes, each = combinations([part.codes for part in parts])
        rows = zip(*(part.texts[own] for part, own in zip(parts, each)))
        pool = cls.of([join(*row) for row in rows])
        return cls(pool.codes[codes], pool.texts)

    def __getitem__(self, index: Any) -> Cells:
        """Some of the cells, with a pool of their own."""
        codes, used = compacted(self.codes[index], len(self.texts))
        return Cells(codes, self.texts[used], None if self.numbers is None else self.numbers[index])

    @property
    def flat(self) -> Cells:
        numbers = None if self.numbers is None else self.numbers.ravel()
        return Cells(self.codes.ravel(), self.texts, numbers)

    def map(self, function: Callable[[str], Any], dtype: Any = bool) -> np.ndarray:
        return np.array([function(text) for text in self.texts], dtype=dtype)[self.codes]

    def renamed(self, function: Callable[[str], str]) -> Cells:
        pool = Cells.of([function(text) for text in self.texts])
        return Cells(pool.codes[self.codes], pool.texts, self.numbers)

    def tidied(self) -> Cells:
        joined = "\0".join(["", *self.texts, ""])
        is_tidy = joined.isascii() and not any(each in joined for each in _UNTIDY)
        return self if is_tidy else self.renamed(tidy)

    def spelled(self) -> Cells:
        if self.numbers is None:
            return self
        codes, distinct = pd.factorize(self.numbers.ravel())
        written = [repr(number).removesuffix(".0") for number in distinct.tolist()]
        pool = Cells.of([*written, *self.texts])
        codes = np.where(codes < 0, self.codes.ravel().astype(int) + len(distinct), codes)
        return Cells(pool.codes[codes].reshape(self.codes.shape), pool.texts)[...]

    def tolist(self) -> list[Any]:
        whole = self.spelled()
        return whole.texts[whole.codes].tolist()


class Stack:
    """A column that arrives in parts. A text that the parts share is kept once.

    It grows in place: the memory of many small arrays is not given back when they are joined.
    """

    def __init__(self, *parts: Cells) -> None:
        self._pool: dict[str, int] = defaultdict(count().__next__)
        self._codes, self._numbers = bytearray(), bytearray()
        self._type = np.dtype(np.int8)
        for part in parts:
            self.add(part)

    def add(self, part: Cells) -> None:
        known = np.fromiter(map(self._pool.__getitem__, part.texts.tolist()), int, len(part.texts))
        known = narrow(known, len(self._pool))
        if known.dtype != self._type:
            wider = np.frombuffer(self._codes, self._type).astype(known.dtype)
            self._codes, self._type = bytearray(wider.data), known.dtype
        if part.numbers is not None:
            self._fill_numbers()
            self._numbers += part.numbers.tobytes()
        self._codes += known[part.codes].data

    def cells(self) -> Cells:
        """All the parts. No more can be added."""
        if self._numbers:
            self._fill_numbers()
        numbers = np.frombuffer(self._numbers) if self._numbers else None
        return Cells(
            np.frombuffer(self._codes, self._type), np.array([*self._pool], object), numbers
        )

    def _fill_numbers(self) -> None:
        """With NaN, for the parts that had only texts."""
        rows = len(self._codes) // self._type.itemsize - len(self._numbers) // 8
        self._numbers += np.full(rows, np.nan).data


def tidy(text: str) -> str:
    """Texts that look the same become the same."""
    return " ".join(unicodedata.normalize("NFC", unescaped(text)).replace("\ufeff", "").split())


def narrow(codes: np.ndarray, distinct: int) -> np.ndarray:
    """Codes in the smallest type that holds them. Widen them before any arithmetic."""
    return codes.astype(np.min_scalar_type(-max(distinct, 1)), copy=False)


def compacted(codes: np.ndarray, distinct: int) -> tuple[np.ndarray, np.ndarray]:
    """Codes without gaps, and the old code of each."""
    is_used = np.zeros(distinct, dtype=bool)
    is_used[codes] = True
    used = np.flatnonzero(is_used)
    if len(used) == distinct:
        return codes, used
    return narrow(np.cumsum(is_used) - 1, len(used))[codes], used


def combinations(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """A code for each distinct row of these columns of codes, and each column's code in it."""
    codes = np.zeros(len(columns[0]), dtype=np.int8)
    each: list[np.ndarray] = []
    for column in columns:
        before, size = len(each[0]) if each else 1, int(column.max(initial=0)) + 1
        if size == 1:
            keys = np.arange(before)
        elif before == 1:
            codes, keys = compacted(column, size)
        else:
            codes, keys = pd.factorize(codes.astype(np.int64) * size + column)
            codes = narrow(codes, len(keys))
        each = [*(own[keys // size] for own in each), keys % size]
    return codes, each
