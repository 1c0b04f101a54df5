"""The constituency parser: the tree with the most brackets expected to be right."""

from typing import ClassVar

import numpy as np
from scipy.special import expit

from gardenpath.grammar.penn import PUNCTUATION, Phrase, PhraseTree
from gardenpath.parsers.spans.brackets import best_bracketing
from gardenpath.parsers.spans.parser import Labelled, Scored, SpanParser

# The bracket that is worth adding for F1 is a little less likely than not.
_WORTHWHILE = 0.45


class ConstituencyParser(SpanParser):
    """A unary chain is one label, such as ``S VP``."""

    binary: ClassVar = False

    @staticmethod
    def labelled(tree: PhraseTree) -> Labelled:
        tags, brackets = tree.brackets()
        chains: dict[tuple[int, int], list[str]] = {}
        for start, stop, label in reversed(brackets):
            chains.setdefault((start, stop), []).append(label)
        return tags, [(*span, " ".join(chain)) for span, chain in chains.items()]

    @staticmethod
    def is_mark(tag: str) -> bool:
        return tag in PUNCTUATION

    def decode(self, scored: Scored) -> PhraseTree:
        gains = np.maximum(scored.bracketed * expit(scored.spans) - _WORTHWHILE, 0)
        gains[0, -1] = 1
        spans = best_bracketing(gains)
        spans = spans[gains[spans[:, 0], spans[:, 1]] > 0]
        tags = [self.tags[tag] for tag in scored.tags.argmax(1)]
        # The phrases so far, each in the place of its first token.
        built = [Phrase(tag, (), form) for tag, form in zip(tags, scored.forms, strict=True)]
        stops = list(range(1, len(built) + 1))
        labelled = zip(spans.tolist(), scored.labels(spans).argmax(1), strict=True)
        for (start, stop), label in reversed(list(labelled)):
            children, place = [], start
            while place < stop:
                children.append(built[place])
                place = stops[place]
            for name in reversed(self.labels[label].split(" ")):
                children = [Phrase(name, tuple(children))]
            built[start], stops[start] = children[0], stop
        return PhraseTree(built[0])
