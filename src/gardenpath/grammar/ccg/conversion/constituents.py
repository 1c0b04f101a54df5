"""A Penn tree whose function tags, traces and leaf numbers are at hand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from gardenpath.grammar.penn import PUNCTUATION, TRACE, Phrase

VERBS = ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "BES", "HVS")
CLAUSES = ("S", "SQ", "SINV", "SBARQ")
ADVERBIAL = {"ADV", "VOC", "BNF", "DIR", "LOC", "MNR", "TMP", "PRP", "EXT", "SEZ", "ETC"}


class UnconvertibleError(ValueError):
    """The tree has a construction that the conversion does not cover."""


@dataclass(eq=False)
class Constituent:
    """
    Attributes
    ----------
    tags : function tags, and those that the conversion adds in lower case
    index : what traces refer to it by
    place : of an overt word, from 0
    head : a child that is known to be the head
    """

    label: str
    children: list[Constituent] = field(default_factory=list)
    tags: set[str] = field(default_factory=set)
    word: str = ""
    index: str = ""
    place: int | None = None
    head: Constituent | None = None

    @classmethod
    def of(cls, phrase: Phrase, places: Iterator[int] | None = None) -> Constituent:
        places = places or count()
        if phrase.word is not None:
            place = None if phrase.label == TRACE else next(places)
            return cls(phrase.category, word=phrase.word.lower(), place=place)
        tags = set(re.findall(r"-([A-Z]+)", phrase.label))
        tags.update(["gapping"] * ("=" in phrase.label))
        index = "".join(re.findall(r"-(\d+)", phrase.label)[:1])
        children = [cls.of(child, places) for child in phrase.children]
        return cls(phrase.category, children, tags, index=index)

    def walk(self) -> Iterator[Constituent]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    @property
    def is_word(self) -> bool:
        return self.place is not None

    @property
    def is_empty(self) -> bool:
        return not any(node.is_word for node in self.walk())

    @property
    def is_mark(self) -> bool:
        return self.is_word and self.label in PUNCTUATION

    @property
    def is_adverbial(self) -> bool:
        return bool(self.tags & ADVERBIAL) and not self.tags & {"PRD", "SBJ", "PUT"}

    @property
    def content(self) -> list[Constituent]:
        """The children that are neither punctuation nor empty."""
        return [child for child in self.children if not child.is_mark and not child.is_empty]

    @property
    def first_word(self) -> str:
        return next((n.word for n in self.walk() if n.is_word and not n.is_mark), "")

    @property
    def has_gap(self) -> bool:
        """Tell whether something was extracted from it, by a binder outside it."""
        nodes = list(self.walk())
        bound = {node.index for node in nodes if "gap" not in node.tags}
        return any("gap" in node.tags and node.index not in bound for node in nodes)

    def child(self, *labels: str) -> Constituent | None:
        return next((child for child in self.content if child.label in labels), None)

    def tagged(self, tag: str) -> Constituent | None:
        return next((child for child in self.children if tag in child.tags), None)

    def trace(self, kind: str) -> str | None:
        """Return the index of an empty constituent's trace of this kind, such as ``*t*``."""
        words = (n.word for n in self.walk() if n.label == TRACE and n.word.split("-")[0] == kind)
        return next((word.partition("-")[2] for word in words), None) if self.is_empty else None

    def group(self, start: int, stop: int, label: str, *tags: str) -> Constituent:
        """Put a run of children under a new node."""
        self.children[start:stop] = [Constituent(label, self.children[start:stop], set(tags))]
        return self.children[start]
