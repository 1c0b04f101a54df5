"""Putting items of similar size together."""

from collections.abc import Sequence

import numpy as np


def batches(sizes: Sequence[int], budget: int) -> list[list[int]]:
    """Group items of similar size, so that each batch, padded, stays within the budget."""
    groups: list[list[int]] = []
    for item in np.argsort(sizes, kind="stable").tolist():
        if not groups or (len(groups[-1]) + 1) * sizes[item] > budget:
            groups.append([])
        groups[-1].append(item)
    return groups
