from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gardenpath.lm.sampler import Continuations
from gardenpath.predictors.generalised import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("expected_probability")
@dataclass(frozen=True)
class ExpectedProbability(GeneralisedSurprisal):
    """Expected probability of the next token just before the word, the sum of p²."""

    units: ClassVar = {"expected_probability": "probability"}

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        return np.exp(alternatives.log_probabilities)
