"""A table with one row for each character."""

from typing import Any

import numpy as np
import pandas as pd

from gardenpath.core import defaults
from gardenpath.core.defaults import PER_NAT
from gardenpath.core.errors import check_choice
from gardenpath.predictors.annotation import as_stimuli
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.focal import Focal

_COLUMNS = ["stimulus_id", "word_index", "character_index", "character", "surprisal"]


def character_surprisal(
    stimuli: Any,
    *,
    model: str = defaults.MODEL,
    unit: str = "bits",
    device: str | None = None,
    cache: bool = True,
    progress: defaults.Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return the surprisal of every character; sum it over any spans.

    ``stimuli`` is as for `annotate`, and ``options`` are those of `CharacterMeasure`, such as
    ``beam``. Any run of white space is one space, which has the next word's ``word_index``.
    Both indices count from 1 in each stimulus.
    """
    check_choice("unit", unit, PER_NAT)
    # Words do not matter here, so text without spaces may be cut anywhere.
    stimuli = as_stimuli(
        stimuli, lambda text: [text[n : n + 100] for n in range(0, len(text), 100)]
    )
    batch = Batch(stimuli, model=str(model), device=device, cache=cache, progress=progress)
    if batch.words.empty:
        return pd.DataFrame(columns=_COLUMNS)
    letters = Focal(str(model), **options).letters(batch)
    words = batch.words.assign(word_index=batch.words.groupby("stimulus_id").cumcount() + 1)
    table = words.loc[words.index.repeat(np.diff(letters.stops, prepend=0))].reset_index(drop=True)
    return table.assign(
        character_index=table.groupby("stimulus_id").cumcount() + 1,
        character=list(letters.text),
        surprisal=letters.surprisals * PER_NAT[unit],
    )[_COLUMNS]
