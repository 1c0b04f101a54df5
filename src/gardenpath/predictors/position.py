from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register


@register("position")
@dataclass(frozen=True)
class Position(Predictor):
    """Place of the word in its sentence, from 1.

    ``within`` may also be ``text``, or a column whose changes restart the count.
    """

    units: ClassVar = {"position": "words"}

    within: str = "sentence"

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        places = np.arange(len(batch.words))
        first = np.maximum.accumulate(np.where(batch.starts_unit(self.within), places, 0))
        return {"position": places - first + 1}
