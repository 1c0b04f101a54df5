"""A file of trees as a stimulus."""

from collections.abc import Sequence

import numpy as np

from gardenpath.core.script import is_unspaced
from gardenpath.core.stimulus import Stimulus
from gardenpath.grammar.dependencies import DependencyTree


def from_trees(name: str, trees: Sequence[DependencyTree]) -> Stimulus:
    """Make a word of each written token, with the file's own spacing and sentences."""
    forms = [form for tree in trees for form, _ in tree.surface()]
    tight = [span[-1] in tree.joined for tree in trees for _, span in tree.surface()]
    gaps = [
        "" if joined or is_unspaced(form + following) else " "
        for form, following, joined in zip(forms, [*forms[1:], ""], tight, strict=True)
    ]
    pieces = [form + gap for form, gap in zip(forms, gaps, strict=True)]
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    spans = np.column_stack([starts, starts + [len(form) for form in forms]])
    sentences = np.repeat(np.arange(len(trees)) + 1, [len(tree.surface()) for tree in trees])
    return Stimulus(name, "".join(pieces).rstrip(), spans, sentences)
