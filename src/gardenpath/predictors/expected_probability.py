from dataclasses import dataclass
from typing import ClassVar

from gardenpath.predictors.model_measure import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("expected_probability")
@dataclass(frozen=True)
class ExpectedProbability(GeneralisedSurprisal):
    """Expected probability of the next token just before the word, the sum of p²."""

    units: ClassVar = {"expected_probability": "probability"}
