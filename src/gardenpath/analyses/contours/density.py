"""Uniform information density: each text's measures, shuffled controls, and groups of texts."""

import numpy as np
import pandas as pd

from gardenpath.stats.regression import Clusters
from gardenpath.stats.resampling import holm
from gardenpath.stats.uniformity import ORDERED, uniformity

# Enough for the least p to stay under .05 once all the measures are adjusted for.
SHUFFLES = 599
_RELABELLINGS = 9999
_GROUPED = ("mean", "global_variance", "local_variance", "global_relative", "local_relative")


def by_text(words: pd.DataFrame, power: float) -> pd.DataFrame:
    """``words`` has ``stimulus_id``, the number of its ``text``, and no missing ``value``."""
    texts = Clusters(words["text"].to_numpy())
    found = uniformity(words["value"].to_numpy(), texts, power)
    table = pd.DataFrame({"stimulus_id": words["stimulus_id"].to_numpy()[texts.starts]})
    table = table.assign(
        **{name: found[name] for name in found if name != "mean"}, mean=found["mean"]
    )
    return table.assign(
        words=np.bincount(texts.of_row),
        global_centrality=-table["global_variance"],
        local_predictability=-table["local_variance"],
    )


def against_shuffles(
    words: pd.DataFrame, sentences: pd.DataFrame, power: float, seed: int
) -> pd.DataFrame:
    """Shuffle within texts. Measures that shuffling cannot change are left out."""
    every = (
        "global_variance",
        "global_relative",
        *ORDERED,
        "maximum",
        "corpus_variance",
        "power_mean",
    )
    scopes = {
        "words in a text": (words, "value", "text", ORDERED),
        "words in a sentence": (words, "value", "sentence", every),
        "sentences in a text": (sentences, "controlled", "text", ORDERED),
    }
    rows = []
    for scope, (table, column, unit, names) in scopes.items():
        if (table := table.dropna(subset=column)).empty:
            continue
        values, contours = (
            table[column].to_numpy(float, copy=True),
            Clusters(table[unit].to_numpy()),
        )
        texts = np.split(values, Clusters(table["text"].to_numpy()).starts[1:])
        rng, means = np.random.default_rng(seed), []
        for _ in range(SHUFFLES + 1):
            found = uniformity(values, contours, power if "power_mean" in names else 1)
            means.append(
                np.ma.masked_invalid([found[name] for name in names]).mean(1).filled(np.nan)
            )
            for text in texts:
                rng.shuffle(text)
        observed, shuffled = means[0], np.array(means[1:])
        ties = 1e-9 * np.abs(observed)
        rarer = np.minimum(
            (shuffled <= observed + ties).sum(0), (shuffled >= observed - ties).sum(0)
        )
        p = np.where(np.isnan(observed), np.nan, np.minimum(1, 2 * (1 + rarer) / (1 + SHUFFLES)))
        columns = observed, shuffled.mean(0), *np.quantile(shuffled, [0.025, 0.975], axis=0), p
        rows += [(scope, *row) for row in zip(names, *columns, strict=True)]
    table = pd.DataFrame(
        rows, columns=["scope", "measure", "observed", "shuffled", "low", "high", "p"]
    )
    return table.assign(p_adjusted=holm(table["p"].to_numpy(float)))


def between_groups(uid: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Test each ``group`` of texts against the rest, by Welch's t with the labels permuted."""
    uid = uid.dropna(subset=list(_GROUPED))
    values, rng = uid[list(_GROUPED)].to_numpy(), np.random.default_rng(seed)
    moments, parts = np.hstack([values, values**2]), []

    def t(sums: np.ndarray, size: int) -> np.ndarray:
        sides = [(sums, size), (moments.sum(0) - sums, len(uid) - size)]
        (a, a2), (b, b2) = (np.split(own / count, 2, -1) for own, count in sides)
        return np.abs(a - b) / np.sqrt(
            (a2 - a**2) / (size - 1) + (b2 - b**2) / (sides[1][1] - 1) + 1e-300
        )

    groups = uid.groupby("group", sort=False).indices
    for name, rows in groups.items():
        p = np.full(len(_GROUPED), np.nan)
        if 1 < len(rows) < len(uid) - 1:
            draws = (rng.choice(len(uid), len(rows), replace=False) for _ in range(_RELABELLINGS))
            null = t(np.array([moments[drawn].sum(0) for drawn in draws]), len(rows))
            p = (1 + (null >= t(moments[rows].sum(0), len(rows)) - 1e-9).sum(0)) / (
                1 + _RELABELLINGS
            )
        own, rest = pd.DataFrame(values[rows]), pd.DataFrame(np.delete(values, rows, 0))
        found = {
            "mean": own.mean(),
            "se": own.sem(),
            "difference": own.mean() - rest.mean(),
            "p": p,
        }
        parts.append(pd.DataFrame({"group": name, "measure": _GROUPED, "texts": len(rows)} | found))
    # Two groups make the same tests twice.
    adjusted = holm(np.concatenate([part["p"] for part in parts[: 1 if len(parts) == 2 else None]]))
    if len(parts) == 2:
        parts[1]["p"], adjusted = parts[0]["p"], np.tile(adjusted, 2)
    return pd.concat(parts, ignore_index=True).assign(p_adjusted=adjusted)
