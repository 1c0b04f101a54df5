"""Files of trees, as stimuli or beside them."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gardenpath.core import files
from gardenpath.core.files import PathLike
from gardenpath.core.script import is_unspaced
from gardenpath.core.stimulus import Stimulus
from gardenpath.grammar.ccg.derivations import read_auto
from gardenpath.grammar.conllu import read_conllu
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.grammar.penn import PENN_EXTENSIONS, read_penn
from gardenpath.stimuli.text import from_words

READERS: dict[str, Callable[[PathLike], Sequence[Any]]] = {
    **dict.fromkeys((".conllu", ".conllx", ".conll"), read_conllu),
    **dict.fromkeys(PENN_EXTENSIONS, read_penn),
    ".auto": read_auto,
}


def read_trees(path: PathLike) -> Sequence[Any]:
    """Read CoNLL-U, Penn brackets or AUTO, by the extension or else by how the file begins."""
    if reader := READERS.get(files.extension(path)):
        return reader(path)
    start = files.read_text(path)[:10_000].lstrip()
    if "(<" in start:
        return read_auto(path)
    return (
        read_penn(path)
        if re.match(r"([^\s()]+\t)?\(", start) and not start.startswith("1\t(\t")
        else read_conllu(path)
    )


def from_trees(path: PathLike, trees: Sequence[Any]) -> Stimulus:
    """Make a word of each written token, with the file's own sentences and any spacing."""
    if not isinstance(trees[0], DependencyTree):
        numbers = np.repeat(np.arange(len(trees)) + 1, [len(tree.forms) for tree in trees])
        forms = [form for tree in trees for form in tree.forms]
        return from_words(files.stem(path), forms, str(path), numbers=numbers)
    forms = [form for tree in trees for form, _ in tree.surface()]
    tight = [span[-1] in tree.joined for tree in trees for _, span in tree.surface()]
    pieces = [
        form if joined or is_unspaced(form + following) else form + " "
        for form, following, joined in zip(forms, [*forms[1:], ""], tight, strict=True)
    ]
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    spans = np.column_stack([starts, starts + np.array([len(form) for form in forms])])
    sentences = np.repeat(np.arange(len(trees)) + 1, [len(tree.surface()) for tree in trees])
    return Stimulus(files.stem(path), "".join(pieces).rstrip(), spans, sentences)
