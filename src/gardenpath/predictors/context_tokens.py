from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gardenpath.lm.texts import Windows
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.model_measure import ModelMeasure
from gardenpath.predictors.registry import register


@register("context_tokens")
@dataclass(frozen=True)
class ContextTokens(ModelMeasure):
    """How many earlier tokens the model saw; added with any of a model's measures."""

    units: ClassVar = {"context_tokens": "tokens"}

    def declare(self, batch: Batch) -> None:
        """Counting needs no pass of the model."""

    def describe(self, batch: Batch) -> dict[str, Any]:
        return self.describe_model(batch)

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        texts = batch.tokenised(self.reading)
        return {
            self.name: np.where(texts.undefined, np.nan, Windows(texts).context[texts.first_state])
        }
