from dataclasses import dataclass
from typing import ClassVar

from gardenpath.predictors.generalised import EmbeddingDistance
from gardenpath.predictors.registry import register


@register("information_value")
@dataclass(frozen=True)
class InformationValue(EmbeddingDistance):
    """Expected cosine distance from the word's tokens to the tokens predicted in their place.

    With static embeddings each token adds ``1 - u·m``, where u is its unit-length input
    embedding and m is the mean of all such embeddings under the next-token distribution.
    """

    units: ClassVar = {"information_value": "cosine distance"}
    per_token: ClassVar = True
