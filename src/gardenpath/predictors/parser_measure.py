"""The shared part of predictors that come from a dependency parser."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import pandas as pd

from gardenpath.core.defaults import KEPT
from gardenpath.parsers.store import ParserSource, locate_parser
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.sentence_notes import reviewed


@dataclass(frozen=True, kw_only=True)
class ParserMeasure(Predictor):
    """
    Attributes
    ----------
    scheme, language : pick a shipped parser
    parser : a folder from `gardenpath.train`, in place of that
    """

    cached: ClassVar = True

    scheme: Literal["ud", "sud"] = "ud"
    language: str | None = None
    parser: str | None = None

    @property
    def source(self) -> ParserSource:
        return locate_parser(self.parser, self.scheme, self.language or "en")

    def inputs(self, batch: Batch) -> dict[str, Any] | None:
        return batch.parsed_by(self.source)

    def describe(self, batch: Batch) -> dict[str, Any]:
        return batch.parsing(self.source).describe()

    @property
    def piece(self) -> str | None:
        return "sentence"

    def review(self, batch: Batch, values: pd.DataFrame) -> dict[str, Any]:
        return reviewed(batch, values) if KEPT in values else {}
