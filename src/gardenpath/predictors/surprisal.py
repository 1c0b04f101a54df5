from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.probability import WordProbability
from gardenpath.predictors.registry import register


@register("surprisal")
@dataclass(frozen=True, kw_only=True)
class Surprisal(WordProbability):
    """Negative log probability of the word given the text before it.

    ``boundary="corrected"`` includes the probability that the word ends there (Pimentel &
    Meister, 2024; Oh & Schuler, 2024). ``"raw"`` only sums the word's tokens.
    """

    units: ClassVar = {"surprisal": INFORMATION}
    citations: ClassVar = ("hale2001", "levy2008")

    def warp(self, mean: float) -> float:
        return -np.log(mean)
