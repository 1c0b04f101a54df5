from dataclasses import dataclass
from typing import ClassVar, Literal

from gardenpath.grammar.ccg.derivations import Derivation
from gardenpath.grammar.ccg.steps import MEASURES, MOST_NODES, Steps
from gardenpath.predictors.registry import register
from gardenpath.predictors.step_counts import StepCounts


@register("ccg")
@dataclass(frozen=True, kw_only=True)
class Ccg(StepCounts):
    """Number of operations that an incremental CCG parser makes at the word.

    ``protocol="published"`` stops rebranching as early as the authors' code does.
    """

    kind: ClassVar = Derivation
    merges: ClassVar = {f"ccg_{name}": "sum" for name in MEASURES}
    units: ClassVar = dict.fromkeys(merges, "operations")

    protocol: Literal["default", "published"] = "default"

    def steps(self, tree: Derivation) -> Steps | None:
        if tree.root is None or sum(1 for _ in tree.root.post_order()) > MOST_NODES:
            return None
        return Steps(tree, published=self.protocol == "published")
