"""Strings of numbered symbols, and reorderings of each that lose no information."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from gardenpath.core.errors import InputError

FIXED = ("original", "reverse", "even_odd", "odd_even")
RANDOM = ("shuffle", *(f"window{size}" for size in range(3, 8)))


@dataclass(frozen=True, eq=False)
class Corpus:
    """``symbols`` are all the strings end to end, each from 0 to ``size`` − 1."""

    symbols: np.ndarray
    lengths: np.ndarray
    size: int

    @classmethod
    def of(cls, strings: Sequence[Sequence[str]]) -> Corpus:
        """Number the words from the commonest."""
        codes, words = pd.factorize(np.fromiter(chain.from_iterable(strings), object))
        ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        return cls(ranks[codes], np.array([len(string) for string in strings]), len(words))

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    def strings(self) -> list[np.ndarray]:
        return np.split(self.symbols, self.starts[1:])

    def perturbed(self, language: str, seed: int = 0, *, undo: bool = False) -> Corpus:
        """Reorder each string by a permutation that depends on its length alone."""
        sizes, of_string = np.unique(self.lengths, return_inverse=True)
        orders = [permutation(language, size, seed) for size in sizes.tolist()]
        table = np.concatenate([np.argsort(order) if undo else order for order in orders])
        starts = np.repeat(self.starts, self.lengths)
        rows = np.repeat((np.cumsum(sizes) - sizes)[of_string], self.lengths)
        sources = starts + table[rows + np.arange(len(starts)) - starts]
        return Corpus(self.symbols[sources], self.lengths, self.size)


def permutation(language: str, length: int, seed: int) -> np.ndarray:
    """Positions count from 0. A window is shuffled by its place, alike in all strings."""
    places = np.arange(length)
    if language == "shuffle":
        return np.random.default_rng([seed, length]).permutation(length)
    if window := re.fullmatch(r"window([2-9]|[1-9]\d)", language):
        keys = np.random.default_rng([seed, int(window[1]), 0]).random(length)
        return np.lexsort((keys, places // int(window[1])))
    orders = places, -places, places % 2, 1 - places % 2
    if language not in FIXED:
        raise InputError(f"--perturbation {language!r} is none of {', '.join(FIXED + RANDOM)}.")
    return np.argsort(orders[FIXED.index(language)], kind="stable")
