"""The texts that predictors see, and the work that they share."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import log
from gardenpath.core.script import straighten
from gardenpath.core.stimulus import Stimuli
from gardenpath.lm.scoring import Scores, Texts, score_words
from gardenpath.lm.sentence_ends import sentence_end_odds
from gardenpath.stimuli import sentences

if TYPE_CHECKING:
    from gardenpath.lm.model import LanguageModel


@dataclass(frozen=True)
class Reading:
    """How a model is shown the texts. Predictors with equal readings share one pass."""

    model: str
    context: str = "text"
    window: int | None = None
    overlap: int | None = None
    start_token: bool = True
    straighten: bool = False


class Batch:
    """All the stimuli of one `annotate` call.

    Attributes
    ----------
    words : ``stimulus_id`` and ``word`` for every word, in reading order
    starts_text : (n_words,) whether the word is its stimulus's first
    """

    def __init__(
        self,
        stimuli: Stimuli,
        *,
        model: str,
        device: str | None,
        progress: Progress | None,
    ) -> None:
        self.stimuli = stimuli
        self._model, self._device, self._progress = model, device, progress
        self.texts = [text for text in stimuli.texts if len(text)]
        lengths = [len(text) for text in self.texts]
        self.words = pd.DataFrame(
            {
                "stimulus_id": pd.array([text.id for text in self.texts], dtype="str").repeat(
                    lengths
                ),
                "word": pd.array([word for text in self.texts for word in text.words], dtype="str"),
            }
        )
        self.starts_text = _joined([np.arange(length) == 0 for length in lengths], bool)
        self._needs: dict[Reading, set[str]] = defaultdict(set)
        self._scores: dict[Reading, Scores] = {}

    @property
    def knows_sentences(self) -> bool:
        """Tell whether `sentences` is at hand, or would first need a model's long run."""
        return "sentences" in vars(self) or all(text.sentences is not None for text in self.texts)

    @cached_property
    def sentences(self) -> np.ndarray:
        """Each word's sentence number within its text, from 1."""
        unmarked = [text for text in self.texts if text.sentences is None]
        found = {}
        if unmarked:
            log.warning(
                "%d texts have neither punctuation nor times; %s finds their sentences.",
                *(len(unmarked), self._model),
            )
            model = self._load(self._model)
            for text in unmarked:
                odds = sentence_end_odds(model, text.words, text.space_before, self._progress)
                found[text] = sentences.from_cues(odds, sentences.SENTENCE_LOG_ODDS)
        return _joined([found.get(text, text.sentences) for text in self.texts], np.int64)

    def starts_unit(self, unit: str) -> np.ndarray:
        """Mark the first word of each ``text``, ``sentence``, or run of a column's value."""
        if unit == "text":
            return self.starts_text
        if unit == "none":
            return np.ones_like(self.starts_text)
        if unit == "sentence":
            labels = self.sentences
        else:
            rows = self.stimuli.rows
            name = columns.require_column(rows, unit, "expected text, sentence, none or a column")
            known = pd.Series(np.nan, index=self.words.index)
            known.iloc[self.stimuli.word_of_row] = pd.factorize(columns.labels(rows[name]))[0]
            labels = known.bfill().to_numpy()
        return self.starts_text | (np.diff(labels, prepend=0) != 0)

    def fingerprint(self, unit: str) -> str:
        """Digest the words, their spacing, and where the context starts afresh."""
        marks = self._space_before.tobytes() + self.starts_unit(unit).tobytes()
        return hashlib.sha256(self._words_digest + marks).hexdigest()

    def need(self, reading: Reading, *measures: str) -> None:
        self._needs[reading].update(measures)

    def scores(self, reading: Reading) -> Scores:
        """Run the model, once, for every measure that was declared with this reading."""
        if reading not in self._scores:
            self._scores[reading] = self._score(reading)
        return self._scores[reading]

    def _load(self, model: str) -> "LanguageModel":
        from gardenpath.lm.model import load_model

        return load_model(model, device=self._device)

    def _score(self, reading: Reading) -> Scores:
        words = self.words["word"].tolist()
        words = [word if word.isalnum() else " ".join(word.split()) for word in words]
        if reading.straighten:
            words = [straighten(word) for word in words]
        starts = self.starts_unit(reading.context)
        return score_words(
            self._load(reading.model),
            Texts(words, self._space_before, starts),
            self._needs[reading],
            window=reading.window,
            overlap=reading.overlap,
            start_token=reading.start_token,
            progress=self._progress,
        )

    @cached_property
    def _space_before(self) -> np.ndarray:
        return _joined([text.space_before for text in self.texts], bool)

    @cached_property
    def _words_digest(self) -> bytes:
        return hashlib.sha256(repr(self.words["word"].tolist()).encode()).digest()


def _joined(parts: list, kind: type) -> np.ndarray:
    return np.concatenate([np.empty(0, kind), *parts])
