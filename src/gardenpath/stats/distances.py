"""Distances between all pairs of two sets."""

from collections.abc import Sequence

import numpy as np


def ngram_distances(
    first: Sequence[Sequence[str]], second: Sequence[Sequence[str]], n: int
) -> np.ndarray:
    """The share of a pair's n-gram occurrences that the other one lacks; NaN if there are none."""
    from scipy.sparse import csr_array

    numbers: dict[tuple[str, ...], int] = {}
    rows, columns = [], []
    for row, items in enumerate([*first, *second]):
        for start in range(len(items) - n + 1):
            rows.append(row)
            columns.append(numbers.setdefault(tuple(items[start : start + n]), len(numbers)))
    shape = len(first) + len(second), len(numbers) + 1
    counts = csr_array((np.ones(len(rows)), (np.array(rows, int), np.array(columns, int))), shape)
    left, right = counts[: len(first)], counts[len(first) :]
    shared = (left @ right.sign().T + left.sign() @ right.T).toarray()
    with np.errstate(invalid="ignore"):
        return 1 - shared / np.add.outer(left.sum(1), right.sum(1))


def vector_distances(first: np.ndarray, second: np.ndarray, metric: str) -> np.ndarray:
    """``cosine`` or ``euclidean`` distances between unit vectors."""
    cosine = np.maximum(1 - first @ second.T, 0)
    return cosine if metric == "cosine" else np.sqrt(2 * cosine)
