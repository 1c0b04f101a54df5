"""The texts that predictors see, and the work that they share."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.cache import Shelf, digest
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import log
from gardenpath.core.script import is_unspaced, straighten
from gardenpath.core.stimulus import Stimuli, Stimulus
from gardenpath.core.version import __version__
from gardenpath.lm.scoring import Scores, score_words
from gardenpath.lm.sentence_ends import sentence_end_odds
from gardenpath.lm.texts import Texts, Tokenised
from gardenpath.parsers.store import ParserSource
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.parsing import Parsing
from gardenpath.predictors.shared_samples import SharedSamples
from gardenpath.pretrained.source import locate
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
    precision: str = "auto"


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
        cache: bool,
        progress: Progress | None,
    ) -> None:
        self.stimuli, self.cache = stimuli, cache
        self.options = {"model": model, "device": device, "cache": cache}
        self._model, self.device, self.progress = model, device, progress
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
        self._shared: dict[Hashable, Any] = {}
        self.sampling = SharedSamples(self)

    @property
    def knows_sentences(self) -> bool:
        """Tell whether `sentences` is at hand, or would first need a model's long run."""
        return "sentences" in vars(self) or all(text.sentences is not None for text in self.texts)

    @cached_property
    def sentences(self) -> np.ndarray:
        """Each word's sentence number within its text, from 1."""
        unmarked = [text for text in self.texts if text.sentences is None]
        if unmarked:
            log.warning(
                "%d texts have neither punctuation nor times; %s finds their sentences.",
                *(len(unmarked), self._model),
            )
        found = (
            dict(zip(unmarked, self._found_sentences(unmarked), strict=True)) if unmarked else {}
        )
        return _joined([found.get(text, text.sentences) for text in self.texts], np.int64)

    def _found_sentences(self, texts: list[Stimulus]) -> list[np.ndarray]:
        shelf = Shelf({"sentences": locate(self._model).revision, "gardenpath": __version__})
        pieces = [digest([text.words, text.space_before.tolist()]) for text in texts]
        edges = np.cumsum([0, *map(len, texts)])
        numbers = np.zeros(edges[-1], np.int64)
        for known in shelf.find(pieces, edges) if self.cache else ():
            numbers[known.index] = known["sentence"]
        found = np.split(numbers, edges[1:-1])
        new = [place for place, own in enumerate(found) if not own[0]]
        for place in new:
            model, text = self._load(self._model), texts[place]
            odds = sentence_end_odds(model, text.words, text.space_before, self.progress)
            found[place][:] = sentences.from_cues(odds, sentences.SENTENCE_LOG_ODDS)
        if new and self.cache:
            values = pd.DataFrame({"sentence": np.concatenate([found[place] for place in new])})
            shelf.add([pieces[place] for place in new], np.diff(edges)[new], values)
        return found

    @cached_property
    def sentence_ranks(self) -> np.ndarray:
        """Each word's sentence, counted from 0 through all the texts of the whole job."""
        return np.cumsum(self.starts_unit("sentence")) - 1

    def part(self, words: np.ndarray) -> Stimuli:
        """Return some whole texts or sentences, with any sentence numbers that were found."""
        edges, texts = self._edges, []
        owners = edges.searchsorted(words, "right") - 1
        for own in np.split(words, np.flatnonzero(np.diff(owners)) + 1):
            text = self.texts[number := edges.searchsorted(own[0], "right") - 1]
            numbers = self.sentences[own] if self.knows_sentences else None
            texts.append(Stimulus(text.id, text.text, text.spans[own - edges[number]], numbers))
        places = np.full(len(self.words), -1)
        places[words] = np.arange(len(words))
        rows = np.flatnonzero((places := places[self.stimuli.word_of_row]) >= 0)
        return Stimuli(tuple(texts), self.stimuli.rows.iloc[rows], places[rows])

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.flatnonzero(self.starts_text)

    def starts_unit(self, unit: str) -> np.ndarray:
        """Mark the first word of each ``text``, ``sentence``, or run of a column's value."""
        if unit == "text":
            return self.starts_text
        if unit == "none":
            return np.ones_like(self.starts_text)
        if unit == "sentence":
            labels = self.sentences
        else:
            cells = self._cells(unit, "expected text, sentence, none or a column").bfill()
            labels = pd.factorize(cells)[0]
        return self.starts_text | (np.diff(labels, prepend=0) != 0)

    def labels(self, column: str) -> pd.Series:
        """Return a column of the input as text, for each word."""
        return self._cells(column, "named in a predictor's options").fillna("")

    def _cells(self, column: str, purpose: str) -> pd.Series:
        rows = self.stimuli.rows
        cells = pd.Series(np.nan, index=self.words.index, dtype="str")
        known = columns.labels(rows[columns.require_column(rows, column, purpose)])
        cells.iloc[self.stimuli.word_of_row] = known.to_numpy()
        return cells

    def parsed_by(self, source: ParserSource) -> dict[str, Any]:
        """Return all that a parser's output depends on."""
        return {"sentences": self.starts_unit("sentence"), "parser": source.revision}

    def need(self, reading: Reading, *measures: str) -> None:
        self._needs[reading].update(measures)

    def scores(self, reading: Reading) -> Scores:
        """Run the model, once, for every measure that was declared with this reading."""
        texts, needs = self.tokenised(reading), self._needs[reading]
        return self.once((Scores, reading), lambda: score_words(texts, needs, self.progress))

    def once[Shared](self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Compute what several predictors may need only for the first that asks."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def inputs_of(self, predictor: Predictor) -> tuple[dict[str, Any], list[np.ndarray]] | None:
        """Return what a built-in predictor's values depend on: in all, and word by word."""
        # A user's subclass can change without a new version.
        is_known = predictor.cached and predictor.__module__.startswith("gardenpath.")
        if not is_known or (inputs := predictor.inputs(self)) is None:
            return None
        by_word = [value for value in inputs.values() if isinstance(value, np.ndarray)]
        identity = {"name": predictor.name, "version": predictor.version, "gardenpath": __version__}
        overall = {key: v for key, v in inputs.items() if not isinstance(v, np.ndarray)}
        return identity | {"settings": predictor.recorded_settings(), "inputs": overall}, by_word

    def cache_key(self, predictor: Predictor) -> dict[str, Any] | None:
        """Return the key of a journal for these texts, or None if nothing is to be kept."""
        if not self.cache or (inputs := self.inputs_of(predictor)) is None:
            return None
        return inputs[0] | {"texts": self.fingerprint(*inputs[1])}

    def fingerprint(self, *by_word: np.ndarray) -> str:
        columns = self.words["word"], self.space_before, *by_word
        return digest([column.tolist() for column in columns])

    def _load(self, model: str) -> LanguageModel:
        from gardenpath.lm.model import load_model

        return load_model(model, device=self.device)

    def tokenised(self, reading: Reading) -> Tokenised:
        return self.once(reading, lambda: self._tokenise(reading))

    def _tokenise(self, reading: Reading) -> Tokenised:
        # Models know accents as parts of their letters, and some systems store them apart.
        words = self.words["word"].str.normalize("NFC").tolist()
        words = [word if word.isalnum() else " ".join(word.split()) for word in words]
        if reading.straighten:
            words = [straighten(word) for word in words]
        return Tokenised(
            self._load(reading.model),
            Texts(words, self.space_before, self.starts_unit(reading.context)),
            window=reading.window,
            overlap=reading.overlap,
            start_token=reading.start_token,
            precision=reading.precision,
        )

    def parsing(self, source: ParserSource) -> Parsing:
        return self.once(source, lambda: Parsing(self, source))

    @cached_property
    def spaced(self) -> np.ndarray:
        """Mark the words in scripts whose spaces show where a sampled word ends."""
        return np.array([not is_unspaced(word) for word in self.words["word"]], bool)

    @cached_property
    def space_before(self) -> np.ndarray:
        return _joined([text.space_before for text in self.texts], bool)


def _joined(parts: list, kind: type) -> np.ndarray:
    return np.concatenate([np.empty(0, kind), *parts])
