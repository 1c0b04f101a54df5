from dataclasses import dataclass
from typing import ClassVar

from gardenpath.predictors.model_measure import GeneralisedSurprisal
from gardenpath.predictors.registry import register


@register("expected_information_value")
@dataclass(frozen=True)
class ExpectedInformationValue(GeneralisedSurprisal):
    """Expected cosine distance between two next tokens predicted just before the word.

    It is ``1 - |m|²``, with m as in `InformationValue`.
    """

    units: ClassVar = {"expected_information_value": "cosine distance"}
    truncated_when_published: ClassVar = True
