"""The CCG parser: the best derivation under supertag, span and category scores."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gardenpath.grammar.ccg import rules
from gardenpath.grammar.ccg.categories import parse_category
from gardenpath.grammar.ccg.derivations import Derivation, Node, inner_node
from gardenpath.parsers.spans.ccg_chart import fill_chart
from gardenpath.parsers.spans.ccg_grammar import Grammar, seen_rules, unary_chains
from gardenpath.parsers.spans.parser import Labelled, Scored, SpanParser

# Each search is tried if the one before finds nothing: least chance of a span, beam, margin.
_SEARCHES = ((1e-4, 24, 14.0), (1e-9, 64, 30.0))
_SENTENCES_PER_RARITY = 15_000
# Supertags are the surer scores, so brackets and inner categories count for less.
_SPAN_WEIGHT = 0.5


class CcgParser(SpanParser):
    """A span's label is its top category, or nothing for a leaf that keeps its own."""

    binary: ClassVar = True

    @staticmethod
    def labelled(tree: Derivation) -> Labelled:
        assert tree.root is not None
        spans = [
            (node.first, node.last + 1, str(chain[-1]) if node.children or chain[1:] else "")
            for node, chain in unary_chains(tree.root)
        ]
        return [str(category) for category in tree.categories], spans

    @staticmethod
    def is_mark(tag: str) -> bool:
        return parse_category(tag).is_punctuation

    @classmethod
    def inventories(cls, trees: Sequence[Derivation]) -> dict[str, Any]:
        found = super().inventories(trees)
        found["labels"] = sorted({"", *found["labels"]})
        return found | seen_rules(trees, 1 + min(1, len(trees) // _SENTENCES_PER_RARITY))

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(self.settings)

    def decode(self, scored: Scored) -> Derivation | None:
        for least, beam, margin in _SEARCHES:
            spans = np.argwhere(scored.bracketed >= least)
            cells = np.full(scored.spans.shape, -1)
            cells[spans[:, 0], spans[:, 1]] = np.arange(len(spans))
            labels = _SPAN_WEIGHT * scored.labels(spans)
            items, counts = fill_chart(
                scored.tags,
                _SPAN_WEIGHT * scored.spans,
                cells,
                labels,
                self.grammar.tables,
                beam,
                margin,
            )
            if counts[cells[0, -1]]:
                root = self._node(items, cells, 0, len(scored.forms), 0)
                return Derivation(list(scored.forms), root)
        return None

    def _node(self, items: np.ndarray, cells: np.ndarray, start: int, stop: int, rank: int) -> Node:
        _, bottom, chain, split, left, right = items[cells[start, stop], rank].tolist()
        category = self.grammar.categories[bottom]
        if stop - start == 1:
            node = Node(category, rules.LEXICAL, (), start, start)
        else:
            first = self._node(items, cells, start, split, left)
            node = inner_node(category, [first, self._node(items, cells, split, stop, right)])
        for category in self.grammar.chains[chain][1:] if chain >= 0 else ():
            node = inner_node(category, [node])
        return node
