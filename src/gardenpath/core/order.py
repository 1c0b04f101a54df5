"""Putting a table's rows in reading order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError
from gardenpath.core.keys import Keys

_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, eq=False)
class ReadingOrder:
    """The distinct words of a table, sorted by text and position.

    Attributes
    ----------
    names : the texts, 2 before 10, so that the order of the rows changes no result
    texts : (n_words,) each word's place in ``names``
    word_index : (n_words,) from 1 in each text. Numbers that the positions skip stay
        skipped, so that spillover cannot jump over a missing word.
    first_rows : (n_words,) the first row about each word
    word_of_row : (n_rows,) the word that each row is about
    """

    table: pd.DataFrame
    names: list[str]
    texts: np.ndarray
    word_index: np.ndarray
    first_rows: np.ndarray
    word_of_row: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, keys: Keys, *, default_name: str = "1") -> ReadingOrder:
        labels = keys.stimulus_labels(table, default_name)
        names = sorted(labels.unique(), key=natural)
        texts, positions = pd.Index(names).get_indexer(labels), keys.positions(table)
        rows = np.lexsort((positions, texts))
        starts_text = np.diff(texts[rows], prepend=-1) != 0
        is_new = starts_text | (np.diff(positions[rows], prepend=np.nan) != 0)
        word_of_row = np.empty(len(table), np.int64)
        word_of_row[rows] = np.cumsum(is_new) - 1
        first = rows[is_new]
        word_index = _count(positions[first], starts_text[is_new])
        order = cls(table, names, texts[first], word_index, first, word_of_row)
        order.check_constant([keys.word] if keys.word else [])
        return order

    def by_text(self, values: np.ndarray) -> list[np.ndarray]:
        """Split (n_words,) values into one array a text."""
        return np.split(values, np.flatnonzero(np.diff(self.texts)) + 1)

    def is_constant(self, name: str) -> bool:
        return not self._differing(name).size

    def _differing(self, name: str) -> np.ndarray:
        codes = pd.factorize(self.table[name])[0]
        return np.flatnonzero(codes != codes[self.first_rows[self.word_of_row]])

    def check_constant(self, names: Iterable[str]) -> None:
        """Refuse columns that differ between rows about the same word."""
        for name in names if len(self.table) > len(self.texts) else ():
            if (differs := self._differing(name)).size:
                pair = self.table[name].iloc[
                    [self.first_rows[self.word_of_row[differs[0]]], differs[0]]
                ]
                first, second = pair.tolist()
                raise InputError(
                    f"{columns.source_of(self.table)}, rows {pair.index[0]} and {pair.index[1]}: "
                    f"they have the same text and position, but {name!r} is {first!r} in one and "
                    f"{second!r} in the other. If they belong to different texts, name all the "
                    "columns that tell texts apart, as in --stimulus-column item,condition."
                )


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name


def _count(positions: np.ndarray, starts_text: np.ndarray) -> np.ndarray:
    steps = np.diff(positions, prepend=np.nan)
    inner = steps[~starts_text]
    if not inner.size or (inner % 1).any() or inner.min() != 1:
        steps[:] = 1  # Times, or tens: they give only an order.
    total = np.cumsum(np.where(starts_text, 0, steps)).astype(np.int64)
    return total - np.maximum.accumulate(np.where(starts_text, total, 0)) + 1
