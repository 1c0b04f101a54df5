from dataclasses import dataclass
from typing import ClassVar

from gardenpath.predictors.generalised import EmbeddingDistance
from gardenpath.predictors.registry import register


@register("expected_information_value")
@dataclass(frozen=True)
class ExpectedInformationValue(EmbeddingDistance):
    """Expected cosine distance between two next tokens predicted just before the word.

    With static embeddings it is ``1 - |m|²``, with m as in `InformationValue`.
    """

    units: ClassVar = {"expected_information_value": "cosine distance"}

    @property
    def pairwise(self) -> bool:
        return True
