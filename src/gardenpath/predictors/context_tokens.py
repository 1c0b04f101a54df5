from dataclasses import dataclass
from typing import ClassVar

from gardenpath.predictors.model_measure import ModelMeasure
from gardenpath.predictors.registry import register


@register("context_tokens")
@dataclass(frozen=True)
class ContextTokens(ModelMeasure):
    """How many earlier tokens the model saw; added with any of a model's measures."""

    units: ClassVar = {"context_tokens": "tokens"}
