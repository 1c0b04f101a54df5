from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gardenpath.grammar.node_counts import STRATEGIES, Steps
from gardenpath.grammar.penn import PhraseTree
from gardenpath.predictors.registry import register
from gardenpath.predictors.step_counts import StepCounts


@register("cfg")
@dataclass(frozen=True, kw_only=True)
class Cfg(StepCounts):
    """Number of phrase-structure nodes that a parser builds at the word, or holds after it.

    Attributes
    ----------
    count_pos : parts of speech are nodes too
    keep_traces, keep_punct : count their nodes, at the next and at the previous spoken word
    """

    kind: ClassVar = PhraseTree
    merges: ClassVar = {f"cfg_{name}": "sum" for name in STRATEGIES} | {
        "cfg_open_nodes": "last",
        "cfg_stack_depth": "max",
    }
    units: ClassVar = dict.fromkeys(merges, "nodes")

    count_pos: bool = True
    keep_traces: bool = False
    keep_punct: bool = False

    def steps(self, tree: PhraseTree) -> Steps:
        return Steps.of(tree, keep_traces=self.keep_traces, keep_punct=self.keep_punct)

    def counts(self, steps: Steps) -> tuple[np.ndarray, np.ndarray]:
        return steps.counts(count_pos=self.count_pos)

    def drawing(self, steps: Steps) -> dict[str, Any]:
        return steps.drawing(count_pos=self.count_pos)
