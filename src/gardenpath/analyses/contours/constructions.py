"""Repeated sequences of words, and how they lower the information of their utterances."""

import numpy as np
import pandas as pd

from gardenpath.core.script import spelling
from gardenpath.stats import resampling
from gardenpath.stats.cluster_test import BOOTSTRAP_DRAWS, FEWEST_CLUSTERS
from gardenpath.stats.regression import Clusters
from gardenpath.stats.uniformity import facilitation

_SHORTEST, _LONGEST, _FEWEST_USES = 3, 7, 3


def constructions(words: pd.DataFrame) -> pd.DataFrame:
    """List each use of 3 to 7 words that a text has three times, unless inside a longer one."""
    forms, distinct = pd.factorize(words["word"])
    keys, spelled = pd.factorize(np.array([spelling(word) for word in distinct], object))
    symbols, sentences = keys[forms], Clusters(words["sentence"].to_numpy())
    sizes = np.bincount(sentences.of_row)[sentences.of_row]
    places = np.arange(len(words))
    room = sentences.starts[sentences.of_row] + sizes - places
    grams, found = words["text"].to_numpy(), []
    for length in range(1, _LONGEST + 1):
        grams = pd.factorize(grams * len(spelled) + np.roll(symbols, 1 - length))[0]
        if length >= _SHORTEST:
            uses = pd.DataFrame({"start": places, "length": length, "gram": grams})[room >= length]
            uses["use"] = (by_gram := uses.groupby("gram")).cumcount() + 1
            found.append(uses[by_gram["use"].transform("size") >= _FEWEST_USES])
    table = pd.concat(found).sort_values(["start", "length"], ascending=[True, False])
    stops = table["start"] + table["length"]
    table = table[stops > stops.cummax().shift(fill_value=0)]
    start, length = table["start"].to_numpy(), table["length"].to_numpy()
    totals = np.append(0, np.cumsum(words["value"].to_numpy()))
    inside = totals[start + length] - totals[start]
    around = sentences.sums(words["value"].to_numpy())[sentences.of_row[start]] - inside
    others = np.where(sizes[start] > length, sizes[start] - length, np.nan)
    written = words["word"].to_numpy()
    first = words.iloc[start][["stimulus_id", "word_index", *{"speaker"} & set(words)]]
    return first.reset_index(drop=True).assign(
        construction=[" ".join(written[a : a + n]) for a, n in zip(start, length, strict=True)],
        use=table["use"].to_numpy(),
        facilitation=facilitation(inside / length, around / others),
    )


def facilitating_effects(uses: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Average within texts, which are then the units of the intervals and tests."""
    later = np.where(uses["use"] > 1, "later uses", "first use")
    means = uses.assign(kind=later).pivot_table("facilitation", "stimulus_id", "kind")
    means = means.reindex(columns=["first use", "later uses"])
    means["later less first"] = means["later uses"] - means["first use"]
    rows = []
    for name, column in means.items():
        values, rest = column.dropna().to_numpy(), [np.nan] * 3
        if len(values) >= FEWEST_CLUSTERS:
            rng = np.random.default_rng(seed)
            bounds = resampling.bootstrap_ratios(values, np.ones(len(values)), BOOTSTRAP_DRAWS, rng)
            rest = [*bounds, *resampling.flip_test([values[:, None]], 9999, rng)]
        rows.append((name, len(values), column.mean(), *rest))
    return pd.DataFrame(rows, columns=["uses", "texts", "effect", "low", "high", "p"])
