"""The information of each sentence, and its trend over a text or dialogue."""

import numpy as np
import pandas as pd

from gardenpath.analyses.comparison import compare
from gardenpath.core.errors import InputError, log
from gardenpath.stats.resampling import holm

EVERYONE = "(all)"


def sentence_table(words: pd.DataFrame) -> pd.DataFrame:
    """``controlled`` is a sentence's information over the mean of those of its length."""
    groups = words.groupby("sentence", sort=False)
    table = groups[["stimulus_id", "text", *{"speaker"} & set(words)]].first()
    table["position"] = table.groupby("text").cumcount() + 1
    table["words"], table["in_context"] = groups.size(), groups["value"].mean()
    table["controlled"] = table["in_context"] / table.groupby("words")["in_context"].transform(
        "mean"
    )
    if "isolated" in words:
        table["isolated"] = groups["isolated"].mean()
        table["contribution"] = table["isolated"] - table["in_context"]
    return table.reset_index(drop=True).replace([np.inf, -np.inf], np.nan)


def trends(sentences: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Regress log information on log position, beyond log length."""
    responses = {
        name: name for name in ("in_context", "isolated", "contribution") if name in sentences
    }
    # A difference, or a contour of other things than surprisal, can be negative.
    responses |= {
        n: f"log({n})" for n in responses if n != "contribution" and not (sentences[n] <= 0).any()
    }
    table = sentences.rename(columns={"position": "word_index"}).assign(
        sentence_index=sentences["position"]
    )
    speakers = table.groupby("speaker") if "speaker" in table else ()
    parts = []
    for speaker, rows in [(EVERYONE, table), *speakers]:
        try:
            result = compare(
                rows,
                list(responses.values()),
                baseline="log(words)",
                add="log(word_index)",
                response_kind="other",
                seed=seed,
            )
        except InputError as error:
            log.warning("No trend for the speaker %s: %s", speaker, error)
            continue
        slopes = result["coefficients"].query("term == 'log(word_index)'")
        found = result["comparisons"].merge(slopes).rename(columns={"estimate": "slope"})
        parts.append(
            found.assign(speaker=speaker)[["speaker", "response", "n", "slope", "se", "p"]]
        )
    if not parts:
        return pd.DataFrame()
    found = pd.concat(parts, ignore_index=True)
    return found.assign(p_adjusted=holm(found["p"].to_numpy()))
