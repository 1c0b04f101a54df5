from dataclasses import dataclass
from typing import ClassVar

from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.model_measure import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("entropy")
@dataclass(frozen=True)
class Entropy(GeneralisedSurprisal):
    """Entropy of the next-token distribution just before the word."""

    units: ClassVar = {"entropy": INFORMATION}
