"""Tables with one word a row."""

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import log
from gardenpath.core.keys import Keys
from gardenpath.core.order import ReadingOrder
from gardenpath.core.stimulus import Stimuli
from gardenpath.stimuli import sentences
from gardenpath.stimuli.text import from_words, with_keys


def from_word_rows(
    table: pd.DataFrame, keys: Keys, *, name: str, sentence_column: str | None
) -> Stimuli:
    """Order the rows by text and position. Rows may repeat a word, once for each reader."""
    source = columns.source_of(table)
    assert keys.word is not None
    words = columns.labels(table[keys.word]).to_numpy()
    order = ReadingOrder.of(table, keys, default_name=name)
    first_rows, word_of_row = order.first_rows, order.word_of_row
    if (empty := words == "").any():
        log.warning(
            "%s: %d rows have no word (the first is row %s); their values are missing.",
            *(source, empty.sum(), table.index[empty][0]),
        )

    marks = _sentence_marks(table, sentence_column, first_rows)
    onsets, offsets = _times(table)
    texts = [
        from_words(
            text_name,
            words[rows].tolist(),
            source,
            numbers=None if marks is None else sentences.from_labels(marks[rows]),
            onsets=None if onsets is None else onsets[rows],
            offsets=None if offsets is None else offsets[rows],
        )
        for text_name, rows in zip(order.names, order.by_text(first_rows), strict=False)
    ]
    if gaps := np.count_nonzero(np.diff(order.word_index) > 1):
        log.warning(
            "%s: the positions skip a number in %d places; are words missing?", source, gaps
        )
    word_index = order.word_index[word_of_row]
    return with_keys(texts, table, word_of_row, word_index=word_index)


def _sentence_marks(table: pd.DataFrame, given: str | None, order: np.ndarray) -> np.ndarray | None:
    for name in [given] if given else columns.find_columns(table, columns.SENTENCE_NAMES):
        marks = columns.labels(table[name]).to_numpy()
        # A column called "sentence" may hold the text so far, which changes at every word.
        if given or 2 * sentences.from_labels(marks[order])[-1] <= len(order):
            return marks
    return None


def _times(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray] | tuple[None, None]:
    found = columns.find_columns(table, ["onset", "offset"])
    if len(found) == 2 and all(pd.api.types.is_numeric_dtype(table[name]) for name in found):
        return columns.numbers(table, found[0]), columns.numbers(table, found[1])
    return None, None
