from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.lm.sampler import Continuations, Sampler
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.generalised import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@dataclass(frozen=True, kw_only=True)
class WordProbability(GeneralisedSurprisal):
    """The score of both probability and surprisal: whether the word begins the continuation."""

    boundary: Literal["corrected", "raw"] = "corrected"

    @property
    def measure(self) -> str:
        return "raw_surprisal" if self.protocol == "published" else f"{self.boundary}_surprisal"

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        return alternatives.begin_with(word)

    def sampler(self) -> Sampler | None:
        if self.samples is None:
            return None
        raise InputError(f"{self.name} is exact, and counting samples would miss most words.")


@register("probability")
@dataclass(frozen=True, kw_only=True)
class Probability(WordProbability):
    """Probability of the word given the text before it.

    It is ``exp(-surprisal)`` at the same ``boundary``; the published protocol's is raw.
    """

    units: ClassVar = {"probability": "probability"}

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        return {self.name: np.exp(-super().__call__(batch)[self.name])}
