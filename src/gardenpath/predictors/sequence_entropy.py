from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gardenpath.lm.sampler import Continuations, Sampler
from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.generalised import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("sequence_entropy")
@dataclass(frozen=True, kw_only=True)
class SequenceEntropy(GeneralisedSurprisal):
    """Entropy of the next few tokens just before the word.

    A sample's score is the sum of the exact next-token entropies along it. That has the
    same mean as its surprisal, and less noise.
    """

    units: ClassVar = {"sequence_entropy": INFORMATION}
    truncated_when_published: ClassVar = True

    samples: int = 512
    length: int = 5

    def sampler(self) -> Sampler:
        return self.draws(self.samples, length=self.length)

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        return alternatives.token_entropies.sum(1, dtype=float)
