"""Pulling a constituency parser's scores towards a gold tree in another style.

The gold tree settles what attaches where, and the parser how that is bracketed.
"""

from dataclasses import replace

import numpy as np

from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.grammar.penn import PhraseTree
from gardenpath.parsers.spans.brackets import marginals
from gardenpath.parsers.spans.parser import Scored

type Gold = PhraseTree | DependencyTree

# Log odds. The first two were chosen on Natural Stories, which has trees of both kinds.
_SUBTREE, _SEVERAL_HEADS = 8, -20
_BRACKET = 3
NEVER = -1000
# Treebanks differ most in their narrow brackets.
_NARROWEST = 4
_OUTSIDE_THE_PHRASE = ("case", "cc", "mark")


def guided(scored: Scored, gold: Gold) -> Scored:
    if isinstance(gold, PhraseTree):
        spans, barred = scored.spans + _bracket_odds(gold), crossing(gold)
    else:
        spans, barred = scored.spans + _dependency_odds(gold), False
    potentials = np.where(barred, NEVER, np.logaddexp(0, spans))
    return replace(scored, spans=spans, bracketed=marginals(potentials))


def crossing(tree: PhraseTree) -> np.ndarray:
    """Mark the spans that cross a bracket of the tree."""
    crosses = np.zeros((len(tree.forms) + 1,) * 2, bool)
    for start, stop, _ in tree.brackets()[1]:
        crosses[:start, start + 1 : stop] = crosses[start + 1 : stop, stop + 1 :] = True
    return crosses


def _bracket_odds(tree: PhraseTree) -> np.ndarray:
    odds = np.full((len(tree.forms) + 1,) * 2, -_BRACKET)
    for start, stop, _ in tree.brackets()[1]:
        odds[start, stop] = _BRACKET
    return np.triu(odds, _NARROWEST)


def _dependency_odds(tree: DependencyTree) -> np.ndarray:
    """A phrase has one word whose head is outside it, and a word's subtree is a phrase."""
    labels = [label.partition(":")[0] for label in tree.labels]
    words = [word for word, label in enumerate(labels) if label != "punct"]
    outward = np.zeros((len(labels) + 1,) * 2, int)
    extents = {word: [word] for word in words}
    for word in words:
        head = tree.heads[word] - 1
        outward[: word + 1, word + 1 :] += 1
        if head >= 0:
            outward[: min(word, head) + 1, max(word, head) + 1 :] -= 1
        below = word
        while (above := tree.heads[below] - 1) >= 0:
            if above in extents and (word > above or labels[below] not in _OUTSIDE_THE_PHRASE):
                extents[above].append(word)
            below = above
    odds = np.where(outward > 1, _SEVERAL_HEADS, 0)
    for word, extent in extents.items():
        span = min(extent), max(extent) + 1
        if tree.heads[word] and max(extent) > word and outward[span] == 1:
            odds[span] = _SUBTREE
    return odds
