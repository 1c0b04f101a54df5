import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from gardenpath.core.errors import check_choice
from gardenpath.core.leaves import Leaves, match_leaves
from gardenpath.grammar.dependencies import UNIVERSAL_TAGS, DependencyTree
from gardenpath.grammar.memory import EVENTS, REFERENTS, STATES, memory_costs
from gardenpath.grammar.penn import unescape
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.given_trees import by_word, trees_of
from gardenpath.predictors.parser_measure import ParserMeasure
from gardenpath.predictors.registry import register
from gardenpath.predictors.sentence_notes import notes


@register("dlt")
@dataclass(frozen=True, kw_only=True)
class Dlt(ParserMeasure):
    """Memory cost of the dependencies that end at the word, or that stay open after it.

    The trees are the user's if any were given, and otherwise the parser's best.

    Attributes
    ----------
    align : how given trees find their words; see `StepCounts`
    referents : the tags that introduce a discourse referent
    """

    units: ClassVar = dict(
        zip((*EVENTS, *STATES), ("words", "referents", "heads", "arcs"), strict=True)
    )
    citations: ClassVar = ("gibson2000",)

    align: Literal["spelling", "position"] = "spelling"
    referents: str = ",".join(REFERENTS)

    def inputs(self, batch: Batch) -> dict[str, Any] | None:
        return None if trees_of(batch, DependencyTree) else super().inputs(batch)

    def declare(self, batch: Batch) -> None:
        if not trees_of(batch, DependencyTree):
            batch.parsing(self.source).needs_trees = True

    def describe(self, batch: Batch) -> dict[str, Any]:
        return {"trees": "given"} if trees_of(batch, DependencyTree) else super().describe(batch)

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        referents = re.split(r"[,;+ ]+", self.referents.upper())
        for tag in referents:
            check_choice("dlt:referents", tag, UNIVERSAL_TAGS)
        noted = {}
        if given := trees_of(batch, DependencyTree):
            surfaces = [tree.surface() for tree in given]
            forms = [[unescape(form) for form, _ in one] for one in surfaces]
            leaves = match_leaves(batch.words, forms, by_position=self.align == "position")
            sizes = [len(span) for surface in surfaces for _, span in surface]
            of_row = np.repeat(np.arange(len(sizes)), sizes)
            costs = [memory_costs(tree, referents) for tree in given]
        else:
            parsing = batch.parsing(self.source)
            leaves = Leaves(parsing.word_of_token)
            of_row = np.arange(len(parsing.forms))
            noted = notes(batch, parsing, parsing.unparsed, {})
            costs = [
                memory_costs(tree, referents) if tree else np.full((len(tokens), 4), np.nan)
                for tree, tokens in zip(parsing.trees, parsing.sentences, strict=True)
            ]
        merges = dict.fromkeys(EVENTS, "sum") | dict.fromkeys(STATES, "last")
        return noted | by_word(
            batch, leaves, of_row, np.concatenate([np.empty((0, 4)), *costs]), merges
        )
