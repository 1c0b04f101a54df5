"""A word table in reading order: its neighbours, sentences and clusters."""

from functools import cached_property

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.keys import ColumnNames, Keys, find_keys, split_names
from gardenpath.core.order import ReadingOrder
from gardenpath.stimuli import sentences

FEWEST_STIMULI = 30


class WordTable:
    """One row for each word of each text, however often the given table repeats it.

    Attributes
    ----------
    rows : the words, sorted by text and position
    texts : (n_words,) the number of each word's text
    """

    def __init__(
        self, given: pd.DataFrame, *, stimulus_column: ColumnNames, position_column: str | None
    ) -> None:
        computed = [name for name in given.attrs.get("provenance", {}) if name != position_column]
        own = given.drop(columns=computed, errors="ignore")
        self.keys = find_keys(own, stimulus=stimulus_column, position=position_column)
        self.order = ReadingOrder.of(given, self.keys)
        self.rows = given.iloc[self.order.first_rows]
        self.texts = self.order.texts

    def __len__(self) -> int:
        return len(self.rows)

    def earlier(self, steps: int) -> np.ndarray:
        """Return the row of the word ``steps`` back in the same text, or -1."""
        stride = self.order.word_index.max(initial=0) + abs(steps) + 1
        addresses = self.texts * stride + self.order.word_index
        found = np.minimum(np.searchsorted(addresses, addresses - steps), len(self) - 1)
        return np.where(addresses[found] == addresses - steps, found, -1)

    def clusters(self, choice: str | None) -> tuple[str, np.ndarray]:
        """Return what a cluster is, and each word's cluster."""
        if choice is None:
            choice = "stimulus" if self.texts.max(initial=0) + 1 >= FEWEST_STIMULI else "sentence"
        if choice == "sentence":
            return choice, self._sentences
        if choice == "stimulus" and choice not in self.rows:
            return choice, self.texts
        names = [
            columns.require_column(self.rows, name, "--cluster") for name in split_names(choice)
        ]
        self.order.check_constant(names)
        labels = Keys(None, tuple(names), None).stimulus_labels(self.rows)
        return choice, pd.factorize(labels)[0]

    @cached_property
    def _sentences(self) -> np.ndarray:
        # A column of the sentences' own text serves as well as their numbers.
        if marked := columns.find_columns(self.rows, columns.SENTENCE_NAMES):
            numbers = pd.factorize(self.rows[marked[0]], use_na_sentinel=False)[0]
        else:
            words = (
                columns.labels(self.rows[self.keys.word]) if self.keys.word else [""] * len(self)
            )
            texts = self.order.by_text(np.array(words, object))
            numbers = np.concatenate([_sentence_numbers(text.tolist()) for text in texts])
        return pd.factorize(self.texts * (numbers.max(initial=0) + 1) + numbers)[0]


def _sentence_numbers(words: list[str]) -> np.ndarray:
    numbers = sentences.from_punctuation(words)
    return sentences.from_cues(np.zeros(len(words)), 1) if numbers is None else numbers
