"""From values at the leaves of the user's trees to values of words."""

import numpy as np
import pandas as pd

from gardenpath.core.leaves import Leaves
from gardenpath.predictors.batch import Batch


def trees_of[Tree](batch: Batch, kind: type[Tree]) -> list[Tree]:
    return [tree for tree in batch.stimuli.trees if isinstance(tree, kind)]


def by_word(
    batch: Batch, leaves: Leaves, of_row: np.ndarray, values: np.ndarray, merges: dict[str, str]
) -> dict[str, np.ndarray]:
    """Merge rows of values, which belong to the leaves ``of_row``, by sum, last or max."""
    known = ~np.isnan(values).any(1)
    table = pd.DataFrame(values[known], columns=list(merges)).groupby(leaves.words[of_row[known]])
    merged = table.agg(merges).reindex(batch.words.index)
    merged.loc[list(leaves.shared), [name for name, how in merges.items() if how == "sum"]] = 0
    return {name: merged[name].to_numpy(float) for name in merges}
