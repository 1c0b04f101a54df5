"""The shared part of the predictors that count a parser's steps on whole trees."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from gardenpath.core.defaults import KEPT
from gardenpath.core.errors import listing
from gardenpath.core.garbage import uncollected
from gardenpath.core.leaves import Leaves, match_leaves
from gardenpath.parsers.store import ParserSource, locate_parser
from gardenpath.predictors import sentence_notes
from gardenpath.predictors.base import Predictor
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.given_trees import by_word, trees_of

# About 400 MB of encoder states, kept for the other grammar's parser.
_SHARED_SENTENCES = 4000


@dataclass(frozen=True, kw_only=True)
class StepCounts(Predictor):
    """The trees are the user's if any were given, and otherwise a parser's.

    Attributes
    ----------
    language : picks a shipped parser
    parser : a folder from `gardenpath.train`, in place of that
    align : ``position`` gives the nth leaf of given trees to the nth word, however it is spelled
    show : the sentences, counted through all the texts, whose steps a report can draw; or ``none``
    """

    kind: ClassVar[type]
    merges: ClassVar[dict[str, str]]
    cached: ClassVar = True
    needs_spelling: ClassVar = False
    citations: ClassVar = ("stanojevic2023",)

    language: str | None = None
    parser: str | None = None
    align: Literal["spelling", "position"] = "spelling"
    show: str = "1-6"

    def steps(self, tree: Any) -> Any:
        """Return a tree's steps, which have a ``drawing``; or None if it has no parse."""
        raise NotImplementedError

    def counts(self, steps: Any) -> tuple[np.ndarray, np.ndarray]:
        return steps.counts()

    def drawing(self, steps: Any) -> dict[str, Any]:
        return steps.drawing()

    @property
    def source(self) -> ParserSource:
        return locate_parser(self.parser, self.name, self.language or "en")

    def inputs(self, batch: Batch) -> dict[str, Any] | None:
        if trees_of(batch, self.kind):
            return None
        shown = sentence_notes.shown_words(batch, self.show, self.name)
        return batch.parsed_by(self.source) | {"shown": shown}

    @property
    def piece(self) -> str | None:
        return "sentence"

    def _parsed(self, batch: Batch) -> list[Any]:
        tokens = batch.parsing(self.source)
        tokens.parser.encoder.remember(batch.once("encoded", dict), _SHARED_SENTENCES)
        try:
            return tokens.parser.parse(tokens.sentences, batch.progress)
        finally:
            tokens.parser.encoder.remember({}, 0)

    def _steps(self, batch: Batch) -> tuple[list[list[str]], list[Any]]:
        """Return each sentence's tokens, and its steps."""
        trees: list[Any] = trees_of(batch, self.kind)
        if trees:
            sentences = [tree.forms for tree in trees]
        else:
            sentences = batch.parsing(self.source).sentences
            trees = batch.once(("trees", self.source), lambda: self._parsed(batch))
        with uncollected():
            return sentences, batch.once(
                self, lambda: [self.steps(tree) if tree and tree.forms else None for tree in trees]
            )

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        sentences, steps = self._steps(batch)
        noted = {}
        if trees_of(batch, self.kind):
            leaves = match_leaves(batch.words, sentences, by_position=self.align == "position")
        else:
            leaves = Leaves((tokens := batch.parsing(self.source)).word_of_token)
            is_shown = sentence_notes.shown_words(batch, self.show, self.name)
            shown = sentence_notes.shown_sentences(tokens, is_shown)
            drawings = {n: self.drawing(steps[n]) for n in shown if steps[n]}
            unparsed = [number for number, one in enumerate(steps) if one is None]
            noted = sentence_notes.notes(batch, tokens, unparsed, drawings)
        starts = np.cumsum([0, *map(len, sentences)])
        with uncollected():
            counted = [
                (start, *self.counts(one)) for start, one in zip(starts, steps, strict=False) if one
            ]
        of_row = np.concatenate([np.empty(0, int), *(start + own for start, own, _ in counted)])
        values = np.concatenate([np.empty((0, len(self.merges))), *(own for _, _, own in counted)])
        return noted | by_word(batch, leaves, of_row, values, self.merges)

    def describe(self, batch: Batch) -> dict[str, Any]:
        if trees_of(batch, self.kind):
            return {"trees": "given"}
        return batch.parsing(self.source).describe()

    def review(self, batch: Batch, values: pd.DataFrame) -> dict[str, Any]:
        if KEPT in values:
            return sentence_notes.reviewed(batch, values)
        (sentences, steps), facts = self._steps(batch), dict[str, Any]()
        if missing := [number for number, one in enumerate(steps, 1) if one is None]:
            facts["unparsed"] = missing
            facts["warning"] = (
                f"{self.name}: no values for tree {listing(missing)} (empty or too large)."
            )
        if drawn := [
            self.drawing(steps[n]) | {"place": f"Tree {n + 1}"}
            for n in sentence_notes.shown_numbers(self.show, self.name)
            if n < len(steps) and steps[n] and len(sentences[n]) <= sentence_notes.LONGEST_SHOWN
        ]:
            facts[KEPT] = json.dumps({"sentences": drawn})
        return facts
