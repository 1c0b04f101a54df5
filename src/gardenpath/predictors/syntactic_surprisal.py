from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from gardenpath.core.errors import InputError
from gardenpath.predictors import sentence_notes
from gardenpath.predictors.base import INFORMATION, number_list
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.parser_measure import ParserMeasure
from gardenpath.predictors.parsing import Request
from gardenpath.predictors.registry import register

MOST_DERIVATIONS = 32


@register("syntactic_surprisal")
@dataclass(frozen=True, kw_only=True)
class SyntacticSurprisal(ParserMeasure):
    """Negative log share of probability that the k best partial derivations keep at the word.

    Attributes
    ----------
    variant : see `gardenpath.parsers.dependency.surprisal.Derivations`
    k : such as ``"1-5"`` or ``"1,5"``; ``all`` gives the exact surprisal of ``full``
    directions : ``best`` keeps only the likelier direction of each reduction
    show : the sentences, counted through all the texts, whose trees a report can draw; or ``none``
    """

    units: ClassVar = {"syntactic_surprisal": INFORMATION}
    citations: ClassVar = ("franzluebbers2024",)

    variant: Literal["transitions", "prediction", "informed", "full"] = "transitions"
    k: str = "1-5"
    directions: Literal["both", "best"] = "both"
    show: str = "1-6"

    def _sizes(self) -> list[int]:
        if self.k != "all":
            return number_list(self.k, f"{self.name}:k", 1, MOST_DERIVATIONS)
        if self.variant != "full":
            raise InputError(f"{self.name}: k=all goes with variant=full; the others would be 0.")
        return []

    @property
    def _request(self) -> Request:
        return Request(self.variant, max(self._sizes(), default=None), self.directions == "best")

    def columns(self) -> dict[str, str]:
        return {f"{self.name}_k{k}": INFORMATION for k in [*map(str, self._sizes())] or ["all"]}

    def inputs(self, batch: Batch) -> dict[str, Any]:
        shown = sentence_notes.shown_words(batch, self.show, self.name)
        return batch.parsed_by(self.source) | {"shown": shown}

    def declare(self, batch: Batch) -> None:
        batch.parsing(self.source).requests.add(self._request)

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        values = (parsing := batch.parsing(self.source)).surprisal(self._request)
        shown = sentence_notes.shown_sentences(parsing, self.inputs(batch)["shown"])
        traces = parsing.traces(shown, self._request)
        return sentence_notes.notes(batch, parsing, parsing.unparsed, traces) | {
            name: values[:, k - 1]
            for name, k in zip(self.columns(), self._sizes() or [1], strict=True)
        }

    def review(self, batch: Batch, values: pd.DataFrame) -> dict[str, Any]:
        return sentence_notes.reviewed(batch, values, k=self._request.k or 5)
