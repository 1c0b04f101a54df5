"""Texts, their words, and the table rows that stand for those words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Stimulus:
    """One text. Its words are the only segmentation; everything else aligns to them.

    Attributes
    ----------
    spans : (n_words, 2) start and end of each word in ``text``
    sentences : (n_words,) sentence numbers from 1, or None where the text gives no cue
    onsets, offsets : (n_words,) seconds, for speech
    """

    id: str
    text: str
    spans: np.ndarray
    sentences: np.ndarray | None
    onsets: np.ndarray | None = None
    offsets: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans.tolist()]

    @property
    def space_before(self) -> np.ndarray:
        """Whether white space separates each word from the text before it."""
        return self.spans[:, 0] > np.concatenate([self.spans[:1, 0], self.spans[:-1, 1]])


@dataclass(frozen=True, eq=False)
class Stimuli:
    """Texts together with the rows that the user gets back.

    Attributes
    ----------
    rows : the input's rows and columns, plus ``stimulus_id``, ``word_index`` and ``word``
    word_of_row : (n_rows,) each row's place among all the texts' words laid end to end.
        Several rows may share a word, and a word given only as context has no row.
    trees : the user's own trees for all the sentences, in order
    """

    texts: tuple[Stimulus, ...]
    rows: pd.DataFrame
    word_of_row: np.ndarray
    trees: tuple[Any, ...] = ()
