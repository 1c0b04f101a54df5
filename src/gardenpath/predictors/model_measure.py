"""The shared part of predictors that read a language model's next-token distributions."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from gardenpath.core import defaults
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch, Reading
from gardenpath.pretrained.source import locate


@dataclass(frozen=True)
class ModelMeasure(Predictor):
    """A predictor whose values come from `gardenpath.lm.scoring.score_words`.

    Attributes
    ----------
    model : a hub name or a folder; by default the one given to `annotate`
    context : ``text``, ``sentence``, ``none``, or a column whose changes end the context
    window, overlap : tokens seen at once, and repeated from the window before
    start_token : begin each context with the model's start-of-text token
    straighten : show the model typewriter quotes and dashes
    precision : of the matrix products, on processors where integers are quicker
    """

    cached: ClassVar = True

    model: str | None = None
    _: KW_ONLY
    context: str = "text"
    window: int | None = None
    overlap: int | None = None
    start_token: bool = True
    straighten: bool = False
    precision: Literal["auto", "float32", "int16"] = "auto"

    @property
    def measure(self) -> str:
        """The engine's name for the values."""
        return self.name

    @property
    def reading(self) -> Reading:
        model = self.model or defaults.MODEL
        shown = self.context, self.window, self.overlap, self.start_token, self.straighten
        return Reading(model, *shown, self.precision)

    def declare(self, batch: Batch) -> None:
        batch.need(self.reading, self.measure)

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        return {self.name: batch.scores(self.reading).values[self.measure]}

    def inputs(self, batch: Batch) -> dict[str, Any]:
        revision = locate(self.reading.model).revision
        return {
            "texts": batch.starts_unit(self.context),
            "revision": revision,
        }

    @property
    def piece(self) -> str | None:
        return "sentence" if self.context == "sentence" else "text"

    def describe(self, batch: Batch) -> dict[str, Any]:
        return self.describe_model(batch) | {"kernel": batch.scores(self.reading).kernel}

    def describe_model(self, batch: Batch) -> dict[str, Any]:
        source, texts = locate(self.reading.model), batch.tokenised(self.reading)
        return {
            "model": source.name,
            "revision": source.revision,
            "parameters": texts.model.parameters,
            "window": texts.window,
            "overlap": texts.overlap,
        }
