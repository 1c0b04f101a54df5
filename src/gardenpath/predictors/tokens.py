"""The texts as one parser's sentences of tokens."""

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from gardenpath.core.script import check_language
from gardenpath.parsers.store import ParserSource

if TYPE_CHECKING:
    from gardenpath.predictors.batch import Batch


class Tokens:
    """
    Attributes
    ----------
    forms, word_of_token : every token, and the word that it is part of
    edges : where each sentence's tokens start, and where the last ends
    """

    def __init__(self, batch: Batch, source: ParserSource) -> None:
        self._batch, self.source, self.tokeniser = batch, source, source.tokeniser()
        words = batch.words["word"].tolist()
        check_language(words, self.tokeniser.language, f"The parser {source.name}")
        by_word = [self.tokeniser.tokens(word) for word in words]
        self.forms = [token for tokens in by_word for token in tokens]
        self._first_token = np.cumsum([0, *map(len, by_word)])
        self.word_of_token = np.repeat(np.arange(len(words)), np.diff(self._first_token))
        starts = self._first_token[:-1][batch.starts_unit("sentence")]
        self.edges = np.unique(np.append(starts, len(self.forms)))
        self.sentences = [self.forms[start:stop] for start, stop in pairwise(self.edges.tolist())]

    @cached_property
    def parser(self) -> Any:
        from gardenpath.parsers.files import load_parser

        return load_parser(self.source, self._batch.device)

    def place(self, sentence: int) -> tuple[str, int]:
        """Return a sentence's stimulus, and its number there."""
        word = self.word_of_token[self.edges[sentence]]
        return self._batch.words["stimulus_id"].iloc[word], int(self._batch.sentences[word])

    @property
    def first_words(self) -> np.ndarray:
        return self.word_of_token[self.edges[:-1]]

    def describe(self) -> dict[str, Any]:
        facts = {"parser": self.source.name, "revision": self.source.revision}
        return facts | {
            "encoder": self.source.settings()["encoder"],
            "grammar": self.source.grammar,
        }
