"""Phrase-structure trees, and Penn Treebank brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike

TRACE = "-NONE-"
DEEPEST = 300
_PIECE = re.compile(r"[()]|[^\s()]+")
_COMMENT = re.compile(r"^(?:\*x\*|#|<).*", re.MULTILINE)
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"\\/": "/", "\\*": "*", "``": '"', "''": '"'}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE)
# Natural Stories writes each leaf's place after it.
_PLACE = re.compile(r"(?<=.)/\d+\.\d+(?:\.\w+)?$")


class Phrase(NamedTuple):
    """A node. A part of speech has a ``word``, and any other node has ``children``."""

    label: str
    children: tuple["Phrase", ...] = ()
    word: str | None = None

    def leaves(self) -> Iterator["Phrase"]:
        waiting = [self]
        while waiting:
            if (node := waiting.pop()).word is not None:
                yield node
            waiting += reversed(node.children)


@dataclass(frozen=True)
class PhraseTree:
    """A sentence. One without words marks where a parser failed."""

    root: Phrase

    @cached_property
    def forms(self) -> list[str]:
        return [leaf.word or "" for leaf in self.root.leaves() if leaf.label != TRACE]


def unescape(word: str) -> str:
    return word if word.isalnum() else _ESCAPED.sub(lambda found: _ESCAPES[found[0].upper()], word)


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
                while node.label.upper() in ("", "ROOT", "TOP", "S1") and len(node.children) == 1:
                    node = node.children[0]
                trees.append(PhraseTree(node))
    if open_nodes:
        raise fault(start, "this tree is never closed. A ')' is missing.")
    if not trees:
        raise InputError(f"{path} holds no bracketed tree.")
    return trees
