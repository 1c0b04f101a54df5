from dataclasses import dataclass
from typing import ClassVar, Literal

from gardenpath.lm.sampler import Sampler
from gardenpath.predictors.generalised import EmbeddingDistance
from gardenpath.predictors.registry import register


@register("sequence_information_value")
@dataclass(frozen=True, kw_only=True)
class SequenceInformationValue(EmbeddingDistance):
    """Expected cosine distance of the next few tokens predicted just before the word.

    ``anticipatory`` takes it between two such continuations, and ``responsive`` from one
    to the word.
    """

    units: ClassVar = {"sequence_information_value": "cosine distance"}

    samples: int = 512
    length: int = 5
    kind: Literal["anticipatory", "responsive"] = "anticipatory"

    def sampler(self) -> Sampler:
        return self.draws(self.samples, length=self.length, layer=self.state_layer())

    @property
    def pairwise(self) -> bool:
        return self.kind == "anticipatory"
