import unicodedata
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from gardenpath.core.script import strip_punctuation
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register


@register("length")
@dataclass(frozen=True)
class Length(Predictor):
    """Number of characters in the word as it was shown.

    ``punctuation=False`` leaves out the marks around it. An accented letter counts once,
    however it is encoded.
    """

    units: ClassVar = {"length": "characters"}

    punctuation: bool = True

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        codes, words = pd.factorize(batch.words["word"])
        shown = words if self.punctuation else map(strip_punctuation, words)
        lengths = np.array([len(unicodedata.normalize("NFC", word)) for word in shown], np.int64)
        return {"length": lengths[codes]}
