"""The nodes that top-down, bottom-up and left-corner parsers build at each word."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gardenpath.grammar.penn import PUNCTUATION, TRACE, WRAPPERS, Phrase, PhraseTree, bare_label

STRATEGIES = ("top_down", "bottom_up", "left_corner")


@dataclass
class Steps:
    """A tree once its traces and punctuation are dealt with. Labels lose their function tags.

    Attributes
    ----------
    nodes : in post-order, each label, number of children, and the leaf at which each of the
        ``STRATEGIES`` counts it
    leaves : each one's spelling, its place among the written tokens if it is a spoken word,
        whether it is a trace, and the depth of a bottom-up stack just after its shift
    """

    keep_traces: bool
    keep_punct: bool
    nodes: list[tuple[str, int, int, int, int]] = field(default_factory=list)
    leaves: list[tuple[str, int | None, bool, int]] = field(default_factory=list)
    _written: int = 0

    @classmethod
    def of(cls, tree: PhraseTree, *, keep_traces: bool = False, keep_punct: bool = False) -> Steps:
        steps = cls(keep_traces, keep_punct)
        # An outer bracket around several trees is no node.
        steps._visit(tree.root, 1, counted=tree.root.label.upper() not in WRAPPERS)
        return steps

    def _visit(self, node: Phrase, depth: int, *, counted: bool = True) -> bool:
        """Record a node, unless nothing of it is kept."""
        first, corner, children = len(self.leaves), len(self.leaves), 0
        if node.word is not None:
            is_trace, is_mark = node.label == TRACE, node.label in PUNCTUATION
            self._written += not is_trace
            if (is_trace and not self.keep_traces) or (is_mark and not self.keep_punct):
                return False
            token = None if is_trace or is_mark else self._written - 1
            self.leaves.append((node.word, token, is_trace, depth))
        for child in node.children:
            if self._visit(child, depth + children):
                corner = corner if children else len(self.leaves) - 1
                children += 1
        if len(self.leaves) > first and counted:
            self.nodes.append((node.label, children, first, len(self.leaves) - 1, corner))
        return len(self.leaves) > first

    def counts(self, *, count_pos: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return the written token that each leaf's values go to, and those values.

        They are the ``STRATEGIES``, the open nodes and the stack's depth. A trace goes to the
        next spoken word and punctuation to the one before, or else to the nearest there is.
        """
        spoken = np.array([n for n, leaf in enumerate(self.leaves) if leaf[1] is not None], int)
        if not len(spoken):
            return spoken, np.empty((0, 5))
        places, size = np.arange(len(self.leaves)), len(self.leaves)
        _, tokens, is_trace, depths = zip(*self.leaves, strict=True)
        nearest = np.where(
            is_trace, spoken.searchsorted(places), spoken.searchsorted(places, "right") - 1
        )
        owners = np.array([tokens[n] for n in spoken[nearest.clip(0, len(spoken) - 1)]])
        counted = [
            np.bincount(column, minlength=size) - (not count_pos)
            for column in list(zip(*self.nodes, strict=True))[2:]
        ]
        return owners, np.column_stack([*counted, np.cumsum(counted[0] - counted[1]), depths])

    def drawing(self, *, count_pos: bool = True) -> dict[str, Any]:
        """Describe the steps for a report; a node is its label, children and leaf."""
        views = {
            strategy.replace("_", "-"): [
                (
                    bare_label(label),
                    children,
                    at[n],
                    count_pos or children > 0,
                )
                for label, children, *at in self.nodes
            ]
            for n, strategy in enumerate(STRATEGIES)
        }
        return {"tokens": [leaf[0] for leaf in self.leaves], "views": views}
