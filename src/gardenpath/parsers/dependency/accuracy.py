"""Attachment scores."""

from collections.abc import Sequence

import numpy as np
import regex

from gardenpath.grammar.dependencies import DependencyTree

_SUBTYPE = regex.compile(r"[:@].*")


def attachment_scores(
    gold: Sequence[DependencyTree], found: Sequence[DependencyTree | None]
) -> dict[str, float]:
    """Percentages of all tokens, punctuation included. A missing tree is all wrong.

    Labels are compared whole, except by ``las_universal``, which ignores subtypes.
    """
    right = np.zeros(5)
    for truth, guess in zip(gold, found, strict=True):
        if guess is not None:
            heads, labels = np.equal(truth.heads, guess.heads), np.equal(truth.labels, guess.labels)
            true, guessed = ([_SUBTYPE.sub("", x) for x in t.labels] for t in (truth, guess))
            coarse = np.equal(true, guessed)
            tags = np.equal(truth.tags, guess.tags)
            right += np.sum([heads & labels, heads, labels, heads & coarse, tags], 1)
    names = ("las", "uas", "label_accuracy", "las_universal", "tag_accuracy")
    return dict(zip(names, (100 * right / sum(map(len, gold))).tolist(), strict=True))
