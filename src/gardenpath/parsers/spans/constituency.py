"""The constituency parser: the tree with the most brackets expected to be right."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import expit

from gardenpath.grammar.penn import PUNCTUATION, Phrase, PhraseTree
from gardenpath.parsers.base import Encoded, Sentences
from gardenpath.parsers.spans.averaging import averaged, renumbered
from gardenpath.parsers.spans.brackets import best_bracketing
from gardenpath.parsers.spans.parser import Labelled, Scored, SpanParser

# The chance above which a bracket is worth adding.
_WORTHWHILE = 0.5


class ConstituencyParser(SpanParser):
    """A unary chain is one label, such as ``S VP``.

    Attributes
    ----------
    partner : another parser on the same encoder, whose scores count as much as its own
    """

    binary: ClassVar = False
    partner: ConstituencyParser | None = None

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

    def best_trees(self, batch: Encoded) -> list[PhraseTree]:
        if self.partner is None:
            return super().best_trees(batch)
        opinions = self.scores(batch), self.opinion_of(self.partner, batch.forms)
        return [self.decode(averaged(both)) for both in zip(*opinions, strict=True)]

    def opinion_of(self, other: ConstituencyParser, sentences: Sentences) -> list[Scored]:
        """Return another parser's scores, for this one's tags and labels."""
        tags = [other._tag_numbers.get(tag, -1) for tag in self.tags]
        labels = [other._label_numbers.get(label, -1) for label in self.labels]
        found: dict[int, Scored] = {}
        for batch in other.encode(sentences):
            found.update(zip(batch.numbers, other.scores(batch), strict=True))
        return [renumbered(found[number], tags, labels) for number in range(len(sentences))]

    def decode(self, scored: Scored) -> PhraseTree:
        gains, labels = self._gains(scored)
        spans = best_bracketing(gains)
        spans = spans[gains[spans[:, 0], spans[:, 1]] > 0]
        tags = [self.tags[tag] for tag in scored.tags.argmax(1)]
        # The phrases so far, each in the place of its first token.
        built = [Phrase(tag, (), form) for tag, form in zip(tags, scored.forms, strict=True)]
        stops = list(range(1, len(built) + 1))
        for start, stop in reversed(spans.tolist()):
            children, place = [], start
            while place < stop:
                children.append(built[place])
                place = stops[place]
            for name in reversed(self.labels[labels[start, stop]].split(" ")):
                children = [Phrase(name, tuple(children))]
            built[start], stops[start] = children[0], stop
        return PhraseTree(built[0])

    def _gains(self, scored: Scored) -> tuple[np.ndarray, np.ndarray]:
        """Return what each span's best chain of brackets is worth, and that chain's number."""
        chances = scored.bracketed * expit(scored.spans)
        chances[0, -1] = 1
        spans = np.argwhere(chances > _WORTHWHILE)
        places, chains = tuple(spans.T), np.exp(scored.labels(spans))
        brackets = chances[places][:, None] * chains @ self._categories
        # Chains of the same categories tie, and the likelier order wins.
        worth = (brackets - _WORTHWHILE) @ self._categories.T + 1e-3 * chains
        gains, labels = np.zeros_like(chances), np.zeros(chances.shape, int)
        gains[places], labels[places] = worth.max(1).clip(0), worth.argmax(1)
        gains[0, -1] = 1
        return gains, labels

    @cached_property
    def _categories(self) -> np.ndarray:
        """(labels, categories): which categories each chain has."""
        chains = [label.split(" ") for label in self.labels]
        names = sorted({name for chain in chains for name in chain})
        return np.array([[name in chain for name in names] for chain in chains], float)
