from dataclasses import dataclass
from typing import ClassVar, Literal

from gardenpath.predictors.base import INFORMATION
from gardenpath.predictors.model_measure import ModelMeasure
from gardenpath.predictors.registry import register


@register("surprisal")
@dataclass(frozen=True, kw_only=True)
class Surprisal(ModelMeasure):
    """Negative log probability of the word given the text before it.

    ``boundary="corrected"`` includes the probability that the word ends there (Pimentel &
    Meister, 2024; Oh & Schuler, 2024). ``"raw"`` only sums the word's tokens.
    """

    units: ClassVar = {"surprisal": INFORMATION}
    citations: ClassVar = ("hale2001", "levy2008")

    boundary: Literal["corrected", "raw"] = "corrected"

    @property
    def measure(self) -> str:
        return f"{self.boundary}_surprisal"
