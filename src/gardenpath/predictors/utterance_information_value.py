from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import regex

from gardenpath.core.errors import InputError
from gardenpath.lm.sampler import Sampler
from gardenpath.lm.sites import Site, sites
from gardenpath.lm.texts import Texts, Tokenised
from gardenpath.parsers.store import locate_parser
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register
from gardenpath.predictors.sampled_measure import Measurer, SampledMeasure
from gardenpath.pretrained.source import locate
from gardenpath.stats.distances import ngram_distances, vector_distances

_LEXEME = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--\p{Han}]+|\S", regex.V1)
_ENDINGS = ("", "_se", "_expected", "_deviation", "_out_of_context", "_informativeness")


@register("utterance_information_value")
@dataclass(frozen=True, kw_only=True)
class UtteranceInformationValue(SampledMeasure):
    """Distance from the word's utterance to the utterances sampled in its place.

    Each of an utterance's words has its values.

    Attributes
    ----------
    utterance : ``sentence``, ``text``, or a column whose changes start a new one
    distance : over n-grams of words or of tags, or between the ``embedder``'s vectors
    length : the most tokens of an alternative, which otherwise ends with its sentence or line
    """

    units: ClassVar = {f"utterance_information_value{end}": "distance" for end in _ENDINGS}
    citations: ClassVar = ("giulianelli2023",)

    utterance: str = "sentence"
    distance: Literal["lexical", "syntactic", "semantic"] = "lexical"
    n: int = 1
    metric: Literal["cosine", "euclidean"] = "cosine"
    summary: Literal["mean", "min"] = "mean"
    samples: int = 100
    length: int = 64
    temperature: float = 1.0
    top_p: float = 1.0
    typical: float = 1.0
    embedder: str = "sentence-transformers/all-distilroberta-v1"
    language: str | None = None
    parser: str | None = None

    def sampler(self) -> Sampler:
        if self.n < 1:
            raise InputError(f"{self.name}: n must be at least 1.")
        decoder: dict[str, Any] = {
            "temperature": self.temperature,
            "top_p": self.top_p,
            "typical": self.typical,
        }
        return Sampler(
            samples=self.samples, length=self.length, sentence=True, seed=self.seed or 0, **decoder
        )

    def wanted(self, batch: Batch) -> np.ndarray:
        """Mark the first word, not empty, of each utterance that has a row."""
        utterance = np.cumsum(batch.starts_unit(self.utterance))
        has_row = np.isin(utterance, utterance[super().wanted(batch)])
        real = np.flatnonzero((batch.words["word"] != "") & has_row)
        return np.isin(np.arange(len(utterance)), real[np.diff(utterance[real], prepend=0) > 0])

    def inputs(self, batch: Batch) -> dict[str, Any]:
        found = super().inputs(batch) | {"utterances": batch.starts_unit(self.utterance)}
        if self.distance == "semantic":
            found["embedder"] = locate(self.embedder).revision
        if self.distance == "syntactic":
            found["parser"] = locate_parser(self.parser, "ud", self.language or "en").revision
        return found

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        first = np.maximum.accumulate(np.where(self.wanted(batch), np.arange(len(batch.words)), 0))
        return {name: values[first] for name, values in super().__call__(batch).items()}

    def measurer(self, batch: Batch) -> Measurer:
        texts = batch.tokenised(self.reading)
        starts = np.append(np.flatnonzero(batch.starts_unit(self.utterance)), len(batch.words))
        represent, distances = self._representation(batch), self._distances
        unprompted = batch.once(
            (self.reading.model, self.sampler()), lambda: self._unprompted(texts)
        )
        out_of_context = represent(unprompted) if unprompted else None

        def measure(site: Site) -> list[float]:
            words = range(site.word, starts[np.searchsorted(starts, site.word, "right")])
            said = "".join(
                " " * int(texts.texts.space_before[w]) + texts.texts.words[w] for w in words
            )
            found = represent([said.strip(), *site.before[0].alternatives.texts])
            pairs = distances(found, found)
            own = _defined(pairs[0, 1:])
            value = self._summarised(own)
            error = (
                own.std(ddof=1) / np.sqrt(len(own))
                if self.summary == "mean" and own[1:].size
                else np.nan
            )
            among = _defined(pairs[1:, 1:][np.triu_indices(self.samples, 1)])
            expected = among.mean() if among.size else np.nan
            deviation = abs(own.mean() - expected) if own.size else np.nan
            alone = np.nan
            if out_of_context is not None:
                alone = self._summarised(_defined(distances(found[:1], out_of_context)))
            return [float(x) for x in (value, error, expected, deviation, alone, alone - value)]

        return measure

    def _summarised(self, distances: np.ndarray) -> float:
        if not distances.size:
            return np.nan
        return distances.mean() if self.summary == "mean" else distances.min()

    def _unprompted(self, texts: Tokenised) -> list[str]:
        empty = Tokenised(texts.model, Texts(["."], np.zeros(1, bool), np.ones(1, bool)))
        found = sites(empty, [0], self.sampler())
        return [text for site in found for text in site.before[0].alternatives.texts]

    def _representation(self, batch: Batch) -> Callable[[Sequence[str]], Any]:
        if self.distance == "lexical":
            return lambda texts: [_LEXEME.findall(text.lower()) for text in texts]
        if self.distance == "syntactic":
            return batch.parsing(locate_parser(self.parser, "ud", self.language or "en")).tags_of
        from gardenpath.lm.sentence_vectors import sentence_vectors

        return lambda texts: sentence_vectors(locate(self.embedder), texts, batch.device)

    def _distances(self, first: Any, second: Any) -> np.ndarray:
        if self.distance == "semantic":
            return vector_distances(first, second, self.metric)
        return ngram_distances(first, second, self.n)


def _defined(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]
