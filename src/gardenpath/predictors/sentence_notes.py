"""What a parser notes about single sentences: a drawing, or that it found no parse.

Notes travel in a hidden column, at each sentence's first word, so they are cached with it.
"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gardenpath.core.defaults import KEPT
from gardenpath.core.errors import InputError, listing
from gardenpath.parsers.store import LONGEST_SENTENCE
from gardenpath.predictors.base import number_list

if TYPE_CHECKING:
    from gardenpath.predictors.batch import Batch
    from gardenpath.predictors.tokens import Tokens

LONGEST_SHOWN = 80
_MOST_SHOWN = 50
_UNPARSED = "null"


def shown_numbers(show: str, name: str) -> list[int]:
    """Read a ``show`` option, and count the sentences from 0."""
    numbers = [] if show.lower() == "none" else number_list(show, f"{name}:show", 1, 10**6)
    if len(numbers) > _MOST_SHOWN:
        raise InputError(f"{name}: show at most {_MOST_SHOWN} sentences.")
    return [number - 1 for number in numbers]


def shown_words(batch: Batch, show: str, name: str) -> np.ndarray:
    return np.isin(batch.sentence_ranks, shown_numbers(show, name))


def shown_sentences(tokens: Tokens, is_shown: np.ndarray) -> list[int]:
    is_short = np.diff(tokens.edges) <= LONGEST_SHOWN
    return np.flatnonzero(is_shown[tokens.first_words] & is_short).tolist()


def notes(
    batch: Batch, tokens: Tokens, unparsed: Iterable[int], drawings: dict[int, Any]
) -> dict[str, np.ndarray]:
    column = np.full(len(batch.words), np.nan, object)
    column[tokens.first_words[list(drawings)]] = [json.dumps(one) for one in drawings.values()]
    column[tokens.first_words[list(unparsed)]] = _UNPARSED
    return {KEPT: column}


def reviewed(batch: Batch, values: pd.DataFrame, **content: Any) -> dict[str, Any]:
    """Turn the notes of all the texts into facts for the provenance."""
    facts: dict[str, Any] = {}
    noted, drawn = values[KEPT].dropna(), []
    for word, note in zip(noted.index, noted, strict=True):
        place = [batch.words["stimulus_id"].iloc[word], int(batch.sentences[word])]
        if note == _UNPARSED:
            facts.setdefault("unparsed", []).append(place)
        else:
            drawn.append(json.loads(note) | {"place": "Text {}, sentence {}".format(*place)})
    if drawn:
        facts[KEPT] = json.dumps(content | {"sentences": drawn})
    if places := listing(f"{name} sentence {n}" for name, n in facts.get("unparsed", [])):
        cause = " or with no derivation" * (values.attrs["grammar"] == "ccg")
        facts["warning"] = (
            f"Too long to parse (the limit is {LONGEST_SENTENCE} tokens){cause}, and so without "
            f"values: {places}. Mark shorter sentences with punctuation or --sentence-column."
        )
    return facts
