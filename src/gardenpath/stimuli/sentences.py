"""Finding sentences where the user did not mark them."""

from collections.abc import Sequence

import numpy as np
import regex

from gardenpath.core.script import strip_punctuation

# Longer than this without punctuation, a text is taken to be a transcript.
LONGEST_SENTENCE = 60
SENTENCE_PAUSE = 0.5
SENTENCE_LOG_ODDS = -2.0

_CLOSERS = r"""[\p{Pe}\p{Pf}\p{Pi}"']"""
_ENDING = regex.compile(rf"([\p{{Sentence_Terminal}}…]){_CLOSERS}*$")
_ONLY_CLOSERS = regex.compile(r"[\p{Pe}\p{Pf}\p{Sentence_Terminal}]+")
_INITIALS = regex.compile(r"(?:\p{L}\.)+\p{L}|(?!I$)\p{Lu}")
_TITLES = {
    "mr",
    "mrs",
    "ms",
    "dr",
    "prof",
    "st",
    "sr",
    "jr",
    "mt",
    "vs",
    "cf",
    "rev",
    "gen",
    "capt",
}
_BEFORE_NUMBERS = {"no", "nr", "p", "pp", "fig", "vol", "ca", "approx"}


def from_punctuation(words: Sequence[str]) -> np.ndarray | None:
    """Number the sentences from 1, or return None for a long unpunctuated text."""
    ends = np.zeros(len(words), bool)
    for place, word in enumerate(words[:-1]):
        if word[-1:].isalnum() or not (ending := _ENDING.search(word)):
            continue
        last = place
        while last + 1 < len(words) and _closes(words, last + 1):
            last += 1
        if last + 1 < len(words) and _starts_sentence(word, ending[1], words[last + 1]):
            ends[last] = True
    if len(words) > LONGEST_SENTENCE * (1 + 2 * ends.sum()):
        return None
    return _numbered(ends)


def from_pauses(onsets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    pauses = np.append(np.nan_to_num(onsets[1:] - offsets[:-1]), 0)
    return from_cues(pauses, SENTENCE_PAUSE)


def from_cues(cues: np.ndarray, enough: float) -> np.ndarray:
    """End a sentence after each word whose cue is ``enough``; cut long ones at their best cue."""
    ends = cues >= enough
    ends[-1] = True
    start, margin = 0, LONGEST_SENTENCE // 10
    for stop in np.flatnonzero(ends).tolist():
        while stop - start >= LONGEST_SENTENCE:
            stretch = cues[start + margin : min(start + LONGEST_SENTENCE, stop - margin)]
            start += margin + len(stretch) - int(np.argmax(stretch[::-1]))
            ends[start - 1] = True
        start = stop + 1
    return _numbered(ends)


def from_labels(labels: np.ndarray) -> np.ndarray:
    """Start a new sentence wherever the label changes."""
    return _numbered(np.append(labels[1:] != labels[:-1], True))


def _numbered(ends: np.ndarray) -> np.ndarray:
    return 1 + np.cumsum(ends) - ends


def _closes(words: Sequence[str], place: int) -> bool:
    """Tell whether a word is only a mark that still belongs to the sentence before it."""
    if words[place] == '"':
        return sum(word.count('"') for word in words[max(0, place - 200) : place]) % 2 == 1
    return _ONLY_CLOSERS.fullmatch(words[place]) is not None


def _starts_sentence(word: str, mark: str, following: str) -> bool:
    first = strip_punctuation(following)[:1]
    # A full stop on its own is a tokeniser's, and such texts are often all lower case.
    if first.islower() and word != ".":
        return False
    bare = strip_punctuation(word)
    if mark != "." or not word.endswith("."):
        return True
    if first.isdigit() and bare.lower() in _BEFORE_NUMBERS:
        return False
    return bare.lower() not in _TITLES and not _INITIALS.fullmatch(bare)
