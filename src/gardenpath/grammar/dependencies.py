"""Dependency trees."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

PUNCTUATION = "PUNCT"
UNIVERSAL_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON"),
    *("PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)


@dataclass(frozen=True)
class DependencyTree:
    """One sentence. Tokens count from 1, and head 0 is the root.

    Attributes
    ----------
    tags, fine_tags : universal and treebank-specific parts of speech
    joined : the tokens that no space follows
    contractions : for a token that begins a multiword token, its last token and its spelling
    """

    forms: Sequence[str]
    heads: Sequence[int]
    labels: Sequence[str]
    tags: Sequence[str]
    fine_tags: Sequence[str] = ()
    joined: frozenset[int] = frozenset()
    contractions: dict[int, tuple[int, str]] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.forms)

    def surface(self) -> list[tuple[str, range]]:
        """Return the pieces of the written text, each with the tokens that it stands for."""
        pieces, token = [], 1
        while token <= len(self):
            last, form = self.contractions.get(token, (token, self.forms[token - 1]))
            pieces.append((form, range(token, last + 1)))
            token = last + 1
        return pieces

    @property
    def text(self) -> str:
        spaced = (form + " " * (span[-1] not in self.joined) for form, span in self.surface())
        return "".join(spaced).rstrip()

    def without_punctuation(self) -> DependencyTree:
        """Remove punctuation; its dependents go to its own head."""
        kept = [token for token, tag in enumerate(self.tags, 1) if tag != PUNCTUATION]
        numbers = {token: number for number, token in enumerate([0, *kept])}
        heads = []
        for token in kept:
            head = self.heads[token - 1]
            while head not in numbers:
                head = self.heads[head - 1]
            heads.append(numbers[head])
        forms, labels, tags, fine_tags = (
            [column[token - 1] for token in kept if column]
            for column in (self.forms, self.labels, self.tags, self.fine_tags)
        )
        return DependencyTree(forms, heads, labels, tags, fine_tags)

    def as_transcript(self) -> DependencyTree:
        """Return the sentence as speech is often transcribed: lower case, no punctuation."""
        spoken = self.without_punctuation()
        return replace(spoken, forms=[form.lower() for form in spoken.forms])


def ancestors(heads: Sequence[int], token: int) -> set[int]:
    """Return the tokens above one. The root, 0, is missing if the heads form a cycle."""
    found: set[int] = set()
    while token and (token := heads[token - 1]) not in found:
        found.add(token)
    return found


def lifted(heads: Sequence[int]) -> list[int]:
    """Make a tree projective, by moving the shortest crossing arc up until none is left."""
    heads = list(heads)
    while True:
        above = [ancestors(heads, token) for token in range(len(heads) + 1)]
        crossing = [
            (abs(head - token), min(head, token), token)
            for token, head in enumerate(heads, 1)
            if any(head not in over for over in above[min(head, token) + 1 : max(head, token)])
        ]
        if not crossing:
            return heads
        token = min(crossing)[2]
        heads[token - 1] = heads[heads[token - 1] - 1]
