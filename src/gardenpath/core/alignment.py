"""Matching another segmentation of a text to the user's words."""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel

from gardenpath.core.script import spelling

UNMATCHED = -1
_MOST_UNITS_FOR_A_NUMERAL = 8


def align(words: Sequence[str], units: Sequence[str]) -> np.ndarray:
    """Find the units (aligner labels, say) that spell each word.

    Case and punctuation are ignored. Words that both sides spell alike anchor the
    alignment, and the stretches between anchors are matched letter by letter.

    Returns
    -------
    (n_words, 2) first and last unit of each word, or ``UNMATCHED``
    """
    word_places, word_keys = _spelled(words)
    unit_places, unit_keys = _spelled(units)
    matches = np.full((len(words), 2), UNMATCHED)
    word_start = unit_start = 0
    for anchor in Indel.editops(word_keys, unit_keys).as_matching_blocks():
        between = _match_letters(word_keys[word_start : anchor.a], unit_keys[unit_start : anchor.b])
        for word, first, last in between:
            matches[word_places[word_start + word]] = unit_places[
                [unit_start + first, unit_start + last]
            ]
        word_start, unit_start = anchor.a + anchor.size, anchor.b + anchor.size
        matches[word_places[anchor.a : word_start]] = unit_places[anchor.b : unit_start, None]
    return matches


def _spelled(items: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    keys = [spelling(item) for item in items]
    return np.flatnonzero([bool(key) for key in keys]), [key for key in keys if key]


def _match_letters(words: list[str], units: list[str]) -> Iterator[tuple[int, int, int]]:
    if not words or not units:
        return
    is_numeral = len(words) == 1 and any(letter.isdigit() for letter in words[0])
    if is_numeral and len(units) <= _MOST_UNITS_FOR_A_NUMERAL:
        yield 0, 0, len(units) - 1
        return
    word_of = np.repeat(np.arange(len(words)), [len(word) for word in words])
    unit_of = np.repeat(np.arange(len(units)), [len(unit) for unit in units])
    shared: dict[int, list[int]] = {}
    for run in Indel.editops("".join(words), "".join(units)).as_matching_blocks():
        for step in range(run.size):
            shared.setdefault(int(word_of[run.a + step]), []).append(int(unit_of[run.b + step]))
    for word, found in shared.items():
        first, last = found[0], found[-1]
        spoken = "".join(units[first : last + 1])
        # Stray letters in common are no match: the word must resemble its units or lie in them.
        if Indel.normalized_similarity(words[word], spoken) > 0.6 or (
            words[word] in spoken and spoken in "".join(words)
        ):
            yield word, first, last
