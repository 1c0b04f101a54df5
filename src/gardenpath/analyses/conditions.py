"""How predictors differ between two conditions of the same items, at a critical word."""

import numpy as np
import pandas as pd

from gardenpath.core import columns, tables
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, listing
from gardenpath.core.files import PathLike
from gardenpath.core.keys import ColumnNames, split_names
from gardenpath.core.result import Result
from gardenpath.stats import patterns
from gardenpath.stats.resampling import holm


def condition_effects(
    words: pd.DataFrame | PathLike,
    *,
    measures: ColumnNames,
    condition: str,
    levels: ColumnNames,
    critical: str,
    item: str = "item",
    by: str | None = None,
    spillover: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Take each item's first level less its second, with a paired t-test over the items.

    Parameters
    ----------
    measures : columns, or patterns such as ``syntactic_surprisal_k*``
    critical : the column that gives each text's critical ``word_index``
    by : a column of groups, such as constructions, each with its own items
    spillover : also report this many words after the critical one
    """
    from scipy.special import stdtr, stdtrit

    words = words if isinstance(words, pd.DataFrame) else tables.read_numbered(words)
    levels = split_names(levels) if isinstance(levels, str) else list(levels or ())
    columns.require_column(words, "word_index", "as annotate writes it")
    known = list(map(str, words.columns))
    names = [n for one in split_names(measures) for n in patterns.matching(one, known)]
    keys = {"item": item, "level": condition} | ({"group": by} if by else {})
    table = pd.DataFrame(
        {"group": "all"}
        | {
            key: columns.labels(words[columns.require_column(words, name, key)])
            for key, name in keys.items()
        }
        | {
            "offset": words["word_index"]
            - columns.numbers(words, columns.require_column(words, critical, "critical"))
        }
    ).assign(**{name: columns.numbers(words, name) for name in names})
    if len(levels) != 2 or not set(levels) <= set(table["level"]):
        raise InputError(
            f"Name two levels of {condition!r}; it has {listing(table['level'].unique())}."
        )
    table = table[table["offset"].between(0, spillover)].astype({"offset": int})
    means = table.groupby(["level", "group", "offset", "item"], sort=False).mean()
    differences = (
        (means.loc[levels[0]] - means.loc[levels[1]]).rename_axis(columns="measure").stack()
    )
    effects = differences.groupby(["measure", "group", "offset"], sort=False).agg(
        ["count", "mean", "sem"]
    )
    free = np.where(effects["count"] > 1, effects["count"] - 1, np.nan)
    margin = stdtrit(free, 0.975) * effects["sem"]
    p = 2 * stdtr(free, -(effects["mean"] / effects["sem"]).abs().to_numpy())
    found = pd.DataFrame({"items": effects["count"], "difference": effects["mean"]}).assign(
        low=effects["mean"] - margin, high=effects["mean"] + margin, p=p, p_adjusted=holm(p)
    )
    recorded = words.attrs.get("provenance", {})
    provenance = {name: recorded[name] for name in names if name in recorded}
    return Result(
        "conditions", {"effects": found.reset_index()}, {}, {"levels": list(levels)}, provenance
    )
