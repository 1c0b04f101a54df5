"""Giving the leaves of the user's trees to the user's words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core.alignment import UNMATCHED, align
from gardenpath.core.errors import InputError
from gardenpath.core.script import spelling

_MOST_LEAVES_OF_A_RESPELLING = 3
_MOST_RESPELLED = 0.2


@dataclass(frozen=True, eq=False)
class Leaves:
    """
    Attributes
    ----------
    words : the word that each leaf's values go to
    shared : the words that are only an earlier part of some leaf
    """

    words: np.ndarray
    shared: Sequence[int] = ()


def match_leaves(
    words: pd.DataFrame, sentences: Sequence[Sequence[str]], *, by_position: bool = False
) -> Leaves:
    """Match sentences of leaves to the ``stimulus_id`` and ``word`` rows, or name the place.

    An empty sentence stands for one that was not parsed, whose words get no leaves.
    """
    leaves = [leaf for sentence in sentences for leaf in sentence]
    if len(words) != len(leaves):
        if by_position:
            raise InputError(f"align=position: {len(words):,} words, but {len(leaves):,} leaves.")
        return _by_spelling(words, sentences)
    ours, theirs = (np.array([*map(spelling, one)], object) for one in (words["word"], leaves))
    differ, slips = ours != theirs, _slips(ours, theirs)
    if by_position or (not len(slips) and differ.sum() <= _MOST_RESPELLED * len(differ)):
        return Leaves(np.arange(len(leaves)))
    try:
        return _by_spelling(words, sentences)
    except InputError as error:
        if not len(slips):
            raise
        near = slice(max(0, slips[0] - 2), slips[0] + 4)
        raise InputError(
            f"The trees have as many leaves as there are words, but fall out of step: stimulus "
            f"{words['stimulus_id'].iloc[slips[0]]!r} has {' '.join(words['word'][near])!r} where "
            f"they have {' '.join(leaves[near])!r}. Mend the tree, or accept that with the "
            "predictor's option align=position."
        ) from error


def _slips(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Find words spelled like a neighbour's leaf, as between a split and a later join."""
    differ, spelled = ours != theirs, ours != ""
    early, late = (ours[1:] == theirs[:-1]) & spelled[1:], (ours[:-1] == theirs[1:]) & spelled[:-1]
    return np.flatnonzero(differ[1:] & differ[:-1] & (early | late))


def _by_spelling(words: pd.DataFrame, sentences: Sequence[Sequence[str]]) -> Leaves:
    spelled, leaves = words["word"].tolist(), [leaf for sentence in sentences for leaf in sentence]
    ends = np.cumsum([len(sentence) for sentence in sentences])
    gaps = {int(end) for end, sentence in zip(ends, sentences, strict=True) if not sentence}
    owners, shared = np.full(len(leaves), UNMATCHED), set()
    matches = enumerate(align(spelled, leaves).tolist())
    matched = [(word, first, last) for word, (first, last) in matches if first != UNMATCHED]
    earlier_word = earlier_leaf = -1
    for word, first, last in [*matched, (len(spelled), len(leaves), len(leaves))]:
        between = range(earlier_leaf + 1, first)
        lone_words = [n for n in range(earlier_word + 1, word) if spelling(spelled[n])]
        lone_leaves = [n for n in between if spelling(leaves[n])]
        is_gap = not lone_leaves and not gaps.isdisjoint([*between, first])
        # Between the same neighbours, one word is taken to be a respelling.
        if len(lone_words) == 1 and 0 < len(lone_leaves) <= _MOST_LEAVES_OF_A_RESPELLING:
            owners[lone_leaves] = lone_words[0]
        elif (lone_words or lone_leaves) and not is_gap:
            row = words.iloc[min([*lone_words, word, len(words) - 1])]
            tree = ends.searchsorted(min([*lone_leaves, first, len(leaves) - 1]), "right") + 1
            raise InputError(
                f"The trees do not match the text: near {row['word']!r}, stimulus "
                f"{row['stimulus_id']!r} has {_quoted(spelled, lone_words)} where tree {tree} has "
                f"{_quoted(leaves, lone_leaves)}. Give one tree for each sentence, in order."
            )
        nearby = range(max(earlier_word, 0), min(word + 1, len(spelled)))
        for mark in (n for n in between if owners[n] == UNMATCHED):
            holders = [n for n in nearby if leaves[mark] in spelled[n]]
            alone = [n for n in holders if spelled[n] == leaves[mark]]
            owners[mark] = [*alone, *holders, nearby[0]][0]
        if first <= earlier_leaf:
            shared.add(earlier_word)
        owners[first : last + 1] = word
        earlier_word, earlier_leaf = word, last
    return Leaves(owners, sorted(shared - set(owners.tolist())))


def _quoted(items: Sequence[str], places: Sequence[int]) -> str:
    return repr(" ".join(items[place] for place in places[:5])) if places else "nothing"
