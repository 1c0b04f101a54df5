"""Phrase-structure trees, and Penn Treebank brackets."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.core.garbage import uncollected

TRACE = "-NONE-"
DEEPEST = 300
PENN_EXTENSIONS = (".mrg", ".penn", ".ptb", ".tree", ".trees")
WRAPPERS = ("", "ROOT", "TOP", "S1")
PUNCTUATION = {",", ".", ":", "HYPH", "NFP", "PU", "PUNCT", "``", "''", '"'}
PUNCTUATION |= {"-LRB-", "-RRB-", "-LSB-", "-RSB-"}
_PIECE = re.compile(r"[()]|[^\s()]+")
# Comment lines, and a sentence's id before a tab.
_COMMENT = re.compile(r"^(?:(?:\*x\*|#|<).*|[^\s()]+\t(?=\())", re.MULTILINE)
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"\\/": "/", "\\*": "*", "``": '"', "''": '"'}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE)
# Natural Stories writes each leaf's place after it.
_PLACE = re.compile(r"(?<=.)/\d+\.\d+(?:\.\w+)?$")


class Phrase(NamedTuple):
    """A node. A part of speech has a ``word``, and any other node has ``children``."""

    label: str
    children: tuple[Phrase, ...] = ()
    word: str | None = None

    def leaves(self) -> Iterator[Phrase]:
        waiting = [self]
        while waiting:
            if (node := waiting.pop()).word is not None:
                yield node
            waiting += reversed(node.children)

    @property
    def category(self) -> str:
        return bare_label(self.label)

    def without(self, unwanted: Callable[[Phrase], bool]) -> Phrase | None:
        """Remove nodes, and then any that are left childless."""
        if unwanted(self):
            return None
        kept = tuple(filter(None, (child.without(unwanted) for child in self.children)))
        return self._replace(children=kept) if kept or self.word is not None else None

    def relabelled(self, change: Callable[[Phrase], Phrase]) -> Phrase:
        """Apply a change to every node, from the leaves up."""
        return change(self._replace(children=tuple(c.relabelled(change) for c in self.children)))


@dataclass(frozen=True)
class PhraseTree:
    """A sentence. One without words marks where a parser failed."""

    root: Phrase

    @cached_property
    def forms(self) -> list[str]:
        return [leaf.word or "" for leaf in self.root.leaves() if leaf.label != TRACE]

    def brackets(self) -> tuple[list[str], list[tuple[int, int, str]]]:
        """Return each token's tag and, in post-order, each phrase's start, stop and label."""
        tags: list[str] = []
        found = []

        def visit(node: Phrase) -> None:
            start = len(tags)
            if node.word is not None and node.label != TRACE:
                tags.append(node.category)
            for child in node.children:
                visit(child)
            if node.children and len(tags) > start and node.label.upper() not in WRAPPERS:
                found.append((start, len(tags), node.category))

        visit(self.root)
        return tags, found

    def as_transcript(self) -> PhraseTree:
        """Return the sentence as speech is often transcribed: lower case, no punctuation."""
        spoken = self.root.without(lambda node: node.label in PUNCTUATION) or Phrase("")
        return PhraseTree(spoken.relabelled(lambda n: n._replace(word=n.word and n.word.lower())))


def bare_label(label: str) -> str:
    """Cut function tags and indices: ``NP-SBJ-1`` is ``NP``."""
    return label if label[:1] == "-" else re.split("[-=]", label, maxsplit=1)[0] or label


def escape(word: str) -> str:
    """Spell a token so that it is one piece of a bracketed line."""
    return "_".join(word.split()).replace("(", "-LRB-").replace(")", "-RRB-")


def format_penn(tree: PhraseTree) -> str:
    """Write a tree on one line, under ROOT. A failed parse is ``(ROOT)``."""

    def brackets(node: Phrase) -> str:
        inside = map(brackets, node.children) if node.word is None else [escape(node.word)]
        return f"({' '.join([node.label, *inside])})"

    root = tree.root
    wrapped = Phrase("ROOT", root.children if root.label.upper() in WRAPPERS else (root,))
    return brackets(wrapped) + "\n"


def unescape(word: str) -> str:
    return word if word.isalnum() else _ESCAPED.sub(lambda found: _ESCAPES[found[0].upper()], word)


@uncollected()
def read_penn(path: PathLike) -> list[PhraseTree]:
    """Read bracketed trees in any layout, without any outer ROOT, TOP or unlabelled bracket."""
    text = _COMMENT.sub("", files.read_text(path))
    has_places = len(re.findall(r"/\d+\.\d+[\w.]*\)", text)) > text.count(")") / 8
    trees: list[PhraseTree] = []
    open_nodes: list[tuple[list[str], list[Phrase]]] = []
    start = 0

    def fault(place: int, problem: str) -> InputError:
        return InputError(f"{path}, line {text.count(chr(10), 0, place) + 1}: {problem}")

    for found in _PIECE.finditer(text):
        if (piece := found[0]) == "(":
            start = start if open_nodes else found.start()
            open_nodes.append(([], []))
            if len(open_nodes) > DEEPEST:
                raise fault(start, f"this tree is over {DEEPEST} deep. Is a ')' missing?")
        elif not open_nodes:
            raise fault(found.start(), f"{piece[:20]!r} is outside any tree. Check the brackets.")
        elif piece != ")":
            names, children = open_nodes[-1]
            if children or len(names) == 2:
                raise fault(found.start(), f"write {piece[:20]!r} with its tag, as in (NN dog).")
            names.append(piece)
        else:
            names, children = open_nodes.pop()
            if len(names) < 2:
                node = Phrase("".join(names), tuple(children))
            elif children:
                raise fault(found.start(), f"a ')' is missing after {names[1][:20]!r}.")
            else:
                node = Phrase(
                    names[0], (), unescape(_PLACE.sub("", names[1]) if has_places else names[1])
                )
            if open_nodes:
                open_nodes[-1][1].append(node)
            else:
                while node.label.upper() in WRAPPERS and len(node.children) == 1:
                    node = node.children[0]
                trees.append(PhraseTree(node))
    if open_nodes:
        raise fault(start, "this tree is never closed. A ')' is missing.")
    if not trees:
        raise InputError(f"{path} holds no bracketed tree.")
    return trees
