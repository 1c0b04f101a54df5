from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gardenpath.predictors.batch import Batch
from gardenpath.predictors.model_measure import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("probability")
@dataclass(frozen=True, kw_only=True)
class Probability(GeneralisedSurprisal):
    """Probability of the word given the text before it.

    It is ``exp(-surprisal)`` at the same ``boundary``; the published protocol's is raw.
    """

    units: ClassVar = {"probability": "probability"}

    boundary: Literal["corrected", "raw"] = "corrected"

    @property
    def measure(self) -> str:
        return "raw_surprisal" if self.protocol == "published" else f"{self.boundary}_surprisal"

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        return {self.name: np.exp(-super().__call__(batch)[self.name])}
