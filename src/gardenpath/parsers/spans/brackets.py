"""Sums and maxima over all the binary bracketings of a sentence.

A span's score is at [start, stop], for 0 ≤ start < stop ≤ n.
"""

import numba
import numpy as np


@numba.njit(cache=True)
def marginals(scores: np.ndarray) -> np.ndarray:
    """Return each span's probability, when a bracketing weighs exp(the sum of its scores)."""
    size = len(scores)
    below, inside = np.zeros((size, size)), np.zeros((size, size))
    for width in range(1, size):
        for start in range(size - width):
            stop = start + width
            if width > 1:
                best = -np.inf
                for split in range(start + 1, stop):
                    best = max(best, inside[start, split] + inside[split, stop])
                total = 0.0
                for split in range(start + 1, stop):
                    total += np.exp(inside[start, split] + inside[split, stop] - best)
                below[start, stop] = best + np.log(total)
            inside[start, stop] = below[start, stop] + scores[start, stop]
    shares = np.zeros((size, size))
    shares[0, size - 1] = 1
    for width in range(size - 1, 1, -1):
        for start in range(size - width):
            stop = start + width
            for split in range(start + 1, stop):
                odds = inside[start, split] + inside[split, stop] - below[start, stop]
                share = shares[start, stop] * np.exp(odds)
                shares[start, split] += share
                shares[split, stop] += share
    return shares


@numba.njit(cache=True)
def best_bracketing(scores: np.ndarray) -> np.ndarray:
    """Return the (2n − 1, 2) spans of the bracketing with the highest sum, widest first."""
    size = len(scores)
    best, splits = np.zeros((size, size)), np.zeros((size, size), np.int64)
    for width in range(1, size):
        for start in range(size - width):
            stop, below = start + width, -np.inf
            for split in range(start + 1, stop):
                if best[start, split] + best[split, stop] > below:
                    below, splits[start, stop] = best[start, split] + best[split, stop], split
            best[start, stop] = scores[start, stop] + (below if width > 1 else 0.0)
    spans, found = np.zeros((2 * size - 3, 2), np.int64), 1
    spans[0, 1] = size - 1
    for number in range(len(spans)):
        start, stop = spans[number]
        if stop - start > 1:
            spans[found, 0], spans[found + 1, 1] = start, stop
            spans[found, 1] = spans[found + 1, 0] = splits[start, stop]
            found += 2
    return spans
