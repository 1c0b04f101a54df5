"""Bracket F1 and category accuracy, in percent."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from gardenpath.grammar.ccg.derivations import Derivation
from gardenpath.grammar.penn import PhraseTree

# As in EVALB's standard settings.
_IGNORED_TAGS = (",", ":", ".", "``", "''")
_SAME_LABELS = {"PRT": "ADVP"}


def bracket_scores(
    gold: Sequence[PhraseTree], found: Sequence[PhraseTree | None]
) -> dict[str, float]:
    """Score labelled brackets, leaving out what the gold tree tags as punctuation."""
    shared = wanted = given = right_tags = 0
    for truth, guess in zip(gold, found, strict=True):
        tags, brackets = truth.brackets()
        own_tags, own_brackets = guess.brackets() if guess else ([], [])
        places = [0, *accumulate(tag not in _IGNORED_TAGS for tag in tags)]
        true, guessed = (
            Counter(
                (places[start], places[stop], _SAME_LABELS.get(label, label))
                for start, stop, label in one
                if places[start] < places[stop]
            )
            for one in (brackets, own_brackets)
        )
        shared += (true & guessed).total()
        wanted, given = wanted + true.total(), given + guessed.total()
        right_tags += sum(one == other for one, other in zip(tags, own_tags, strict=False))
    return {
        "f1": 200 * shared / max(wanted + given, 1),
        "precision": 100 * shared / max(given, 1),
        "recall": 100 * shared / max(wanted, 1),
        "tag_accuracy": 100 * right_tags / sum(len(tree.forms) for tree in gold),
    }


def category_scores(gold: Sequence[Any], found: Sequence[Derivation | None]) -> dict[str, float]:
    """Score the categories of all tokens. A sentence with no derivation is all wrong."""
    right = sum(
        one is other
        for truth, guess in zip(gold, found, strict=True)
        if guess
        for one, other in zip(truth.categories, guess.categories, strict=True)
    )
    return {
        "category_accuracy": 100 * right / sum(len(truth.forms) for truth in gold),
        "coverage": 100 * sum(guess is not None for guess in found) / len(gold),
    }
