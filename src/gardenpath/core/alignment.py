"""Matching another segmentation of a text to the user's words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from gardenpath.core.errors import InputError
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


def word_of_each_token(
    words: pd.DataFrame, sentences: Sequence[Sequence[tuple[str, range]]]
) -> np.ndarray:
    """Give every token of some trees to one of the ``stimulus_id`` and ``word`` rows.

    A sentence is a list of written pieces, each with the tokens that it stands for. A piece
    that spells several words goes to the last of them.
    """
    spelled = words["word"].tolist()
    pieces = [piece for sentence in sentences for piece, _ in sentence]
    sentence_of = np.repeat(np.arange(len(sentences)) + 1, [len(one) for one in sentences])
    owners = np.full(len(pieces), UNMATCHED)
    matched = [
        (w, first, last)
        for w, (first, last) in enumerate(align(spelled, pieces).tolist())
        if first != UNMATCHED
    ]
    previous_word = previous_piece = -1
    for word, first, last in [*matched, (len(spelled), len(pieces), len(pieces))]:
        lone_words = [n for n in range(previous_word + 1, word) if spelling(spelled[n])]
        lone_pieces = [n for n in range(previous_piece + 1, first) if spelling(pieces[n])]
        # Between the same neighbours, one word is taken to be a respelling.
        if bool(lone_words) != bool(lone_pieces) or len(lone_words) > 1 or len(lone_pieces) > 3:
            row = words.iloc[min([*lone_words, word, len(words) - 1])]
            place = min([*lone_pieces, first, len(pieces) - 1])
            raise InputError(
                f"The trees do not match the text: stimulus {row['stimulus_id']!r} has "
                f"{' '.join(spelled[n] for n in lone_words[:5]) or 'nothing'!r} near "
                f"{row['word']!r}, where tree {sentence_of[place]} has "
                f"{' '.join(pieces[n] for n in lone_pieces[:5]) or 'nothing'!r}. Give one tree "
                "for each sentence of the texts, in their order."
            )
        owners[lone_pieces] = lone_words[:1]
        nearby = range(max(previous_word, 0), min(word + 1, len(spelled)))
        for mark in range(previous_piece + 1, first):
            if owners[mark] == UNMATCHED:
                holders = [n for n in nearby if pieces[mark] in spelled[n]]
                alone = [n for n in holders if spelled[n] == pieces[mark]]
                owners[mark] = [*alone, *holders, nearby[0]][0]
        owners[first : last + 1] = word
        previous_word, previous_piece = word, last
    return np.repeat(owners, [len(span) for sentence in sentences for _, span in sentence])
