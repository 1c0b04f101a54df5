"""The operations of incremental CCG parsers at each word."""

from typing import Any

import numpy as np

from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.branching import left_branching, right_branching
from gardenpath.grammar.ccg.derivations import Derivation, Node
from gardenpath.grammar.ccg.revealing import replayed, revealing

MEASURES = ("right", "left", "revealing", "reveals", "rotations")
MOST_NODES = 800
# The reference implementation stops after these many passes.
_PUBLISHED_PASSES = 3, 1


class Steps:
    """A derivation under each strategy, without the punctuation that is merely absorbed.

    Attributes
    ----------
    tokens : the written token of each leaf that is left
    """

    def __init__(self, derivation: Derivation, *, published: bool = False) -> None:
        assert derivation.root is not None
        self._forms = derivation.forms
        self.tokens: list[int] = []
        self._is_mark: list[bool] = []
        whole, parts = _PUBLISHED_PASSES if published else (None, None)
        self.right = right_branching(self._without_marks(derivation.root))
        self.left = left_branching(self.right, whole)
        self.revealing = revealing(self.left, parts)

    def _without_marks(self, node: Node) -> Node:
        if node.rule in (rules.LEFT_MARK, rules.RIGHT_MARK):
            return self._without_marks(node.children[node.rule == rules.LEFT_MARK])
        if node.children:
            return node.with_children(*map(self._without_marks, node.children))
        self.tokens.append(node.first)
        self._is_mark.append(node.category.is_punctuation)
        return Node(node.category, node.rule, (), len(self.tokens) - 1, len(self.tokens) - 1)

    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the written token that each leaf's ``MEASURES`` go to, and those values.

        Punctuation that does grammatical work gives its counts to the word before it.
        """
        values = [[0] * len(self.tokens) for _ in MEASURES]
        for row, root in zip(values, (self.right, self.left, self.revealing), strict=False):
            for node in root.post_order():
                row[node.last] += bool(node.children)
                if node.revealed:
                    values[3][node.last] += 1
        for leaf, turns in replayed(self.revealing)[1].items():
            values[4][leaf] = turns
        spoken = np.flatnonzero(np.logical_not(self._is_mark))
        if not len(spoken):
            return spoken, np.empty((0, len(MEASURES)))
        nearest = spoken.searchsorted(np.arange(len(self.tokens)), "right") - 1
        return np.array(self.tokens)[spoken[nearest.clip(0)]], np.transpose(values)

    def drawing(self) -> dict[str, Any]:
        """Describe the steps for a report; a node is its label, children and leaf."""
        roots = {
            "revealing": self.revealing,
            "left-branching": self.left,
            "right-branching": self.right,
        }
        views = {
            name: [
                (f"{n.category} {n.rule}".strip(), len(n.children), n.last, bool(n.children))
                for n in root.post_order()
            ]
            for name, root in roots.items()
        }
        return {"tokens": [self._forms[token] for token in self.tokens], "views": views}
