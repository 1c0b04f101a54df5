import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register

_EMPTY_LINES = re.compile(r"\n\s*\n")


@register("paragraph")
@dataclass(frozen=True)
class Paragraph(Predictor):
    """Number of the word's paragraph in its text, where empty lines part the paragraphs."""

    units: ClassVar = {"paragraph": "count"}

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        numbers = []
        for text in batch.texts:
            breaks = np.array([found.start() for found in _EMPTY_LINES.finditer(text.text)], int)
            passed = breaks.searchsorted(text.spans[:, 0])
            numbers.append(passed - passed[0] + 1)
        return {"paragraph": np.concatenate(numbers)}
