"""From values at the leaves of the user's trees to values of words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
import pandas as pd

from gardenpath.core.defaults import KEPT
from gardenpath.core.errors import InputError, listing
from gardenpath.core.leaves import Leaves, match_leaves
from gardenpath.predictors.base import Predictor, shown_sentences
from gardenpath.predictors.batch import Batch

_Tree = TypeVar("_Tree")


def trees_of(batch: Batch, kind: type[_Tree]) -> list[_Tree]:
    return [tree for tree in batch.stimuli.trees if isinstance(tree, kind)]


def by_word(
    batch: Batch, leaves: Leaves, of_row: np.ndarray, values: np.ndarray, merges: dict[str, str]
) -> dict[str, np.ndarray]:
    """Merge rows of values, which belong to the leaves ``of_row``, by sum, last or max."""
    known = ~np.isnan(values).any(1)
    table = pd.DataFrame(values[known], columns=list(merges)).groupby(leaves.words[of_row[known]])
    merged = table.agg(merges).reindex(batch.words.index)
    merged.loc[list(leaves.shared), [name for name, how in merges.items() if how == "sum"]] = 0
    return {name: merged[name].to_numpy(float) for name in merges}


@dataclass(frozen=True, kw_only=True)
class StepCounts(Predictor):
    """A predictor that counts a parser's steps on the user's trees.

    Attributes
    ----------
    align : ``position`` gives the nth leaf to the nth word, however they are spelled
    show : the sentences, counted through all the texts, whose steps a report can draw; or ``none``
    """

    kind: ClassVar[type]
    format_name: ClassVar[str]
    merges: ClassVar[dict[str, str]]
    needs_spelling: ClassVar = False
    citations: ClassVar = ("stanojevic2023",)

    align: Literal["spelling", "position"] = "spelling"
    show: str = "1-6"

    def steps(self, tree: Any) -> Any:
        """Return a tree's steps, which have a ``drawing``; or None if it has no parse."""
        raise NotImplementedError

    def counts(self, steps: Any) -> tuple[np.ndarray, np.ndarray]:
        return steps.counts()

    def drawing(self, steps: Any) -> dict[str, Any]:
        return steps.drawing()

    def _steps(self, batch: Batch) -> tuple[Sequence[Any], list[Any]]:
        trees: list[Any] = trees_of(batch, self.kind)
        if not trees:
            raise InputError(
                f"{self.name} needs the texts' trees. Give {self.format_name} with --trees."
            )
        return trees, batch.once(
            self, lambda: [self.steps(tree) if tree.forms else None for tree in trees]
        )

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        trees, steps = self._steps(batch)
        leaves = match_leaves(
            batch.words, [tree.forms for tree in trees], by_position=self.align == "position"
        )
        starts = np.cumsum([0, *(len(tree.forms) for tree in trees)])
        counted = [
            (start, *self.counts(one)) for start, one in zip(starts, steps, strict=False) if one
        ]
        of_row = np.concatenate([np.empty(0, int), *(start + own for start, own, _ in counted)])
        values = np.concatenate([np.empty((0, len(self.merges))), *(own for _, _, own in counted)])
        return by_word(batch, leaves, of_row, values, self.merges)

    def describe(self, batch: Batch) -> dict[str, Any]:
        trees, steps = self._steps(batch)
        facts: dict[str, Any] = {"trees": "given"}
        shown = shown_sentences(self.show, self.name, [len(tree.forms) for tree in trees])
        if drawn := [
            self.drawing(steps[n]) | {"place": f"Tree {n + 1}"} for n in shown if steps[n]
        ]:
            facts[KEPT] = json.dumps({"sentences": drawn})
        if missing := [number for number, one in enumerate(steps, 1) if one is None]:
            facts["unparsed"] = missing
            facts["warning"] = (
                f"{self.name}: no values for tree {listing(missing)} (empty or too large)."
            )
        return facts
