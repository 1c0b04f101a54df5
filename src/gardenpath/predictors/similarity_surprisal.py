from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from rapidfuzz.distance import Levenshtein

from gardenpath.core.errors import InputError
from gardenpath.lm.sampler import Draws, Sampler
from gardenpath.lm.sites import Site
from gardenpath.parsers.store import ParserSource, locate_parser
from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register
from gardenpath.predictors.sampled_measure import Measurer, SampledMeasure
from gardenpath.pretrained.source import locate

_MOST_TOKENS_OF_A_WORD = 12


@register("similarity_surprisal")
@dataclass(frozen=True, kw_only=True)
class SimilaritySurprisal(SampledMeasure):
    """Negative log of the word's expected similarity to the words predicted in its place.

    Similarity is raised to ``alpha``; as that grows, this becomes raw surprisal. ``static``
    is exact. The others take the word's own probability exactly and sample the rest; their
    ``_flag`` is 1 where every sample was the word itself.
    """

    units: ClassVar = {"similarity_surprisal": INFORMATION}
    citations: ClassVar = ("meister2024",)

    similarity: Literal["static", "contextual", "pos", "orthographic"] = "static"
    alpha: float = 1.0
    samples: int = 50
    language: str | None = None
    parser: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.alpha <= 1e4:
            raise InputError(f"{self.name}: alpha must be above 0, and at most 10,000.")

    @property
    def measure(self) -> str:
        return f"similarity:{self.alpha}"

    @property
    def _tagger(self) -> ParserSource:
        return locate_parser(self.parser, "ud", self.language or "en")

    def columns(self) -> dict[str, str]:
        sampled = {f"{self.name}_se": INFORMATION, f"{self.name}_flag": "flag"}
        return self.units | ({} if self.similarity == "static" else sampled)

    def sampler(self) -> Sampler | None:
        if self.similarity == "static":
            return None
        options: dict[str, Any] = {"length": _MOST_TOKENS_OF_A_WORD, "words": 1}
        if self.similarity == "contextual":
            options = {"length": 1, "per_token": True, "layer": locate(self.reading.model).depth}
        return Sampler(samples=self.samples, seed=self.seed or 0, **options)

    def wanted(self, batch: Batch) -> np.ndarray:
        return super().wanted(batch) & (self.similarity == "contextual" or batch.spaced)

    def inputs(self, batch: Batch) -> dict[str, Any]:
        if self.similarity != "pos":
            return super().inputs(batch)
        tagging = {"parser": self._tagger.revision, "sentences": batch.starts_unit("sentence")}
        return super().inputs(batch) | tagging

    def measurer(self, batch: Batch) -> Measurer:
        likeness = self._likeness(batch)

        def measure(site: Site) -> tuple[float, float, float]:
            rows = [self._estimate(draws, likeness(site.word, draws)) for draws in site.before]
            values, errors, flags = np.array(rows).T
            return float(values.sum()), float(np.linalg.norm(errors)), float(flags.max())

        return measure

    def _estimate(self, draws: Draws, likeness: np.ndarray) -> tuple[float, float, bool]:
        others = likeness[~draws.alternatives.begin_with(draws.actual)].astype(float) ** self.alpha
        if not len(others):
            return 0.0, np.nan, True
        own = np.exp(draws.actual.log_probabilities[0])
        expected = own + (1 - own) * others.mean()
        error = (1 - own) * others.std(ddof=1) / np.sqrt(len(others)) if others[1:].size else np.nan
        return max(0.0, -np.log(expected)), error / expected, False

    def _likeness(self, batch: Batch) -> Callable[[int, Draws], np.ndarray]:
        def contextual(word: int, draws: Draws) -> np.ndarray:
            cosines = draws.alternatives.directions() @ draws.actual.directions()[0]
            return np.clip((1 + cosines) / 2, 0, 1)

        def orthographic(word: int, draws: Draws) -> np.ndarray:
            [own], others = draws.actual.texts, draws.alternatives.texts
            return np.array([Levenshtein.normalized_similarity(own, other) for other in others])

        if self.similarity != "pos":
            return contextual if self.similarity == "contextual" else orthographic
        parsing = batch.parsing(self._tagger)

        def pos(word: int, draws: Draws) -> np.ndarray:
            own, *others = parsing.tags_in_place(
                word, draws.actual.texts + draws.alternatives.texts
            )
            return np.array([tag == own for tag in others])

        return pos
