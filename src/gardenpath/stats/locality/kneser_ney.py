"""A corpus's local entropy, as the surprisal of interpolated modified Kneser–Ney models."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gardenpath.stats.locality.corpus import Corpus

_USUAL_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class _Grams(NamedTuple):
    """The distinct n-grams of one order.

    Attributes
    ----------
    contexts, suffixes : their numbers in the order below, without the last and the first symbol
    opens : whether one begins with the start-of-string mark
    counts : (2, types) in the training strings, and in the others
    """

    contexts: np.ndarray
    suffixes: np.ndarray
    opens: np.ndarray
    counts: np.ndarray


def local_entropies(corpus: Corpus, highest: int, held_out: np.ndarray) -> np.ndarray:
    """Return (highest, 2) bits a symbol for m = 1, 2, …: in sample, and on ``held_out`` strings.

    The end of a string is a symbol, and only positions with m − 1 real predecessors count.
    """
    orders = _count(corpus, highest, held_out)
    found = np.full((highest, 2), np.nan)
    for column, pooled in enumerate((True, False)):
        counts = [grams.counts.sum(0) if pooled else grams.counts[0] for grams in orders]
        lower = np.array([1 / (corpus.size + 1)])
        for order, grams in enumerate(orders):
            scored = np.where(grams.opens, 0, counts[order] if pooled else grams.counts[1])
            if scored.any():
                logs = np.log2(_interpolated(grams, counts[order], lower))
                found[order, column] = -(scored @ logs) / scored.sum()
            if order + 1 < highest:
                # Below the top order, a count is of the different symbols seen before.
                before = np.bincount(orders[order + 1].suffixes, counts[order + 1] > 0, len(scored))
                adjusted = np.where(grams.opens, counts[order], before).astype(np.int64)
                lower = _interpolated(grams, adjusted, lower)
    return found


def _count(corpus: Corpus, highest: int, held_out: np.ndarray) -> list[_Grams]:
    sizes = corpus.lengths + 2
    places = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    symbols = np.where(places == 0, corpus.size + 1, corpus.size)
    symbols[(places > 0) & (places <= np.repeat(corpus.lengths, sizes))] = corpus.symbols
    is_held, numbers = np.repeat(held_out, sizes), np.zeros(len(symbols), np.int64)
    orders = []
    for order in range(highest):
        ends = np.flatnonzero(places >= order)
        contexts = numbers[ends - 1]
        codes, distinct = pd.factorize(contexts * (corpus.size + 2) + symbols[ends])
        example = np.empty(len(distinct), np.int64)
        example[codes] = ends
        counts = (
            np.bincount(2 * codes + is_held[ends], minlength=2 * len(distinct)).reshape(-1, 2).T
        )
        opens = places[example] == order
        # The start mark alone is never predicted.
        counts[:, opens] *= order > 0
        orders.append(_Grams(distinct // (corpus.size + 2), numbers[example], opens, counts))
        numbers[ends] = codes
    return orders


def _interpolated(grams: _Grams, counts: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Chen and Goodman's (1998) three discounts; usual values where the counts give none."""
    often = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    discounts = _USUAL_DISCOUNTS
    if often.all():
        steps = np.arange(1, 4)
        own = steps - (steps + 1) * often[0] / (often[0] + 2 * often[1]) * often[1:] / often[:3]
        discounts = np.append(0, own) if (own > 0).all() else discounts
    taken = discounts[counts.clip(max=3)]
    totals, spare = (
        np.bincount(grams.contexts, values)[grams.contexts] for values in (counts, taken)
    )
    backed_off = lower[grams.suffixes]
    return np.where(totals > 0, (counts - taken + spare * backed_off) / totals.clip(1), backed_off)
