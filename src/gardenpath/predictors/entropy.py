from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gardenpath.lm.sampler import Continuations
from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.generalised import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("entropy")
@dataclass(frozen=True)
class Entropy(GeneralisedSurprisal):
    """Entropy of the next-token distribution just before the word."""

    units: ClassVar = {"entropy": INFORMATION}

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        return -alternatives.log_probabilities
