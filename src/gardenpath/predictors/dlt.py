import hashlib
import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from gardenpath.core.alignment import word_of_each_token
from gardenpath.core.errors import check_choice
from gardenpath.grammar.dependencies import UNIVERSAL_TAGS
from gardenpath.grammar.memory import EVENTS, REFERENTS, STATES, memory_costs
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.parser_measure import ParserMeasure
from gardenpath.predictors.registry import register


@register("dlt")
@dataclass(frozen=True, kw_only=True)
class Dlt(ParserMeasure):
    """Memory cost of the dependencies that end at the word, or that stay open after it.

    The trees are the user's if any were given, and otherwise the parser's best.

    Attributes
    ----------
    referents : the tags that introduce a discourse referent
    """

    units: ClassVar = dict(
        zip((*EVENTS, *STATES), ("words", "referents", "heads", "arcs"), strict=True)
    )
    citations: ClassVar = ("gibson2000",)

    referents: str = ",".join(REFERENTS)

    def inputs(self, batch: Batch) -> dict[str, Any]:
        if not (trees := batch.stimuli.trees):
            return super().inputs(batch)
        content = repr([(tree.forms, tree.heads, tree.tags) for tree in trees])
        return {
            "texts": batch.fingerprint("text"),
            "trees": hashlib.sha256(content.encode()).hexdigest(),
        }

    def declare(self, batch: Batch) -> None:
        if not batch.stimuli.trees:
            batch.parsing(self.source).needs_trees = True

    def describe(self, batch: Batch) -> dict[str, Any]:
        return {"trees": "given"} if batch.stimuli.trees else super().describe(batch)

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        referents = re.split(r"[,;+ ]+", self.referents.upper())
        for tag in referents:
            check_choice("dlt:referents", tag, UNIVERSAL_TAGS)
        if given := batch.stimuli.trees:
            owners = word_of_each_token(batch.words, [tree.surface() for tree in given])
            costs = [memory_costs(tree, referents) for tree in given]
        else:
            parsing = batch.parsing(self.source)
            owners, costs = (
                parsing.word_of_token,
                [
                    memory_costs(tree, referents) if tree else np.full((len(forms), 4), np.nan)
                    for tree, forms in zip(parsing.trees, parsing.sentences, strict=True)
                ],
            )
        by_word = pd.DataFrame(
            np.concatenate([np.empty((0, 4)), *costs]), columns=list(self.units)
        ).groupby(owners)
        values = by_word[list(EVENTS)].sum(min_count=1).join(by_word[list(STATES)].last())
        return {name: values[name].reindex(batch.words.index).to_numpy() for name in self.units}
