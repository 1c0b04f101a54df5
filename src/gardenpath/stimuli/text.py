"""Making stimuli from running text and from lists of words."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import regex

from gardenpath.core.columns import labels, source_of
from gardenpath.core.errors import InputError, log
from gardenpath.core.script import is_unspaced, runs_on, unspaced_length
from gardenpath.core.stimulus import Stimuli, Stimulus
from gardenpath.stimuli import sentences

LONGEST_WORD = 1000
_LONGEST_UNSPACED_WORD = 12

_WORD = re.compile(r"\S+")
_JOINS_LEFT = regex.compile(
    r"[\p{Pe}.,;:!?…%”]+[\p{Pe}\p{Pf}\"']*|(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\p{P}*"
)
_JOINS_RIGHT = regex.compile(r"[\p{Ps}¿¡“]+")


Segmenter = Callable[[str], list[str]]
"""Cuts a stretch of text without spaces into pieces that join to give it."""


def from_text(name: str, text: str, place: str, segment: Segmenter | None = None) -> Stimulus:
    """Split text at white space, and with ``segment`` where that does not mark the words.

    ``place`` names the text in errors.
    """
    spans = np.array([found.span() for found in _WORD.finditer(text)], np.int64).reshape(-1, 2)
    words = text.split()
    too_long = (
        [] if text.isascii() else [w for w in words if unspaced_length(w) > _LONGEST_UNSPACED_WORD]
    )
    if segment and is_unspaced(text) and (too_long or runs_on(text)):
        cut = [segment(word) if is_unspaced(word) else [word] for word in words]
        edges = [
            start + np.cumsum([0, *map(len, own)])
            for start, own in zip(spans[:, 0], cut, strict=True)
        ]
        spans = np.concatenate([np.column_stack([own[:-1], own[1:]]) for own in edges])
        words = [word for own in cut for word in own]
    elif too_long:
        raise InputError(
            f"{place}: {too_long[0][:20]!r} is in a script without spaces, so its words are "
            "unknown. Give a table with one word a row, or put spaces between the words. "
            "Chinese is segmented with --language zh."
        )
    return _stimulus(name, text, spans, words, place)


def from_words(
    name: str,
    words: Sequence[str],
    place: str,
    *,
    numbers: np.ndarray | None = None,
    onsets: np.ndarray | None = None,
    offsets: np.ndarray | None = None,
) -> Stimulus:
    """Join words into the text that a reader saw, with spaces only where they belong.

    A row that is only a closing mark or an English clitic joins the word before it, and
    one that is only an opening mark joins the next.
    """
    pieces, spans, length = [], [], 0
    joined, in_quote = True, False
    for word in words:
        marked = bool(word) and not word.isalnum()
        closes = marked and ((word == '"' and in_quote) or _JOINS_LEFT.fullmatch(word))
        if word and not joined and not closes:
            pieces.append(" ")
            length += 1
        pieces.append(word)
        spans.append((length, length + len(word)))
        length += len(word)
        if word:
            joined = marked and not closes and bool(word == '"' or _JOINS_RIGHT.fullmatch(word))
            in_quote ^= word.count('"') % 2 == 1
    places = np.array(spans, np.int64).reshape(-1, 2)
    return _stimulus(name, "".join(pieces), places, words, place, numbers, onsets, offsets)


def _stimulus(
    name: str,
    text: str,
    spans: np.ndarray,
    words: Sequence[str],
    place: str,
    numbers: np.ndarray | None = None,
    onsets: np.ndarray | None = None,
    offsets: np.ndarray | None = None,
) -> Stimulus:
    if len(longest := max(words, key=len, default="")) > LONGEST_WORD:
        raise InputError(
            f"{place}: {longest[:20]!r}… has {len(longest):,} characters, and a word may have "
            f"{LONGEST_WORD:,}. Check that this is text, with one word a row if it is a table."
        )
    if is_unspaced(text) and (closed := _without_spaces(text, spans, words)):
        text, spans = closed
    if numbers is None:
        numbers = sentences.from_punctuation(words)
    if numbers is None and onsets is not None and offsets is not None:
        numbers = sentences.from_pauses(onsets, offsets)
    return Stimulus(name, text, spans, numbers, onsets, offsets)


def _without_spaces(
    text: str, spans: np.ndarray, words: Sequence[str]
) -> tuple[str, np.ndarray] | None:
    """In a text mostly in an unspaced script, spaces beside it only mark the words."""
    unspaced = np.array([is_unspaced(word) for word in words])
    lettered = np.array([any(map(str.isalpha, word)) for word in words])
    if unspaced.sum() < (lettered & ~unspaced).sum():
        return None
    keeps_space = (spans[1:, 0] > spans[:-1, 1]) & ~unspaced[1:] & ~unspaced[:-1]
    gaps = np.append(0, keeps_space)
    lengths = spans[:, 1] - spans[:, 0]
    ends = np.cumsum(lengths + gaps)
    closed = "".join(" " * gap + word for gap, word in zip(gaps, words, strict=True))
    return closed, np.column_stack([ends - lengths, ends])


def one_row_a_word(texts: Sequence[Stimulus], extra: pd.DataFrame | None = None) -> Stimuli:
    """Give each word a row; ``extra`` has one row a text, repeated on its words."""
    lengths = np.array([len(text) for text in texts], np.int64)
    if extra is None:
        rows = pd.DataFrame(index=pd.RangeIndex(lengths.sum()))
    else:
        rows = extra.iloc[np.repeat(np.arange(len(texts)), lengths)]
    stimuli = with_keys(texts, rows, np.arange(lengths.sum()))
    if texts and all(text.onsets is not None for text in texts):
        stimuli.rows["onset"] = np.concatenate([text.onsets for text in texts])
        stimuli.rows["offset"] = np.concatenate([text.offsets for text in texts])
    return stimuli


def with_keys(
    texts: Sequence[Stimulus],
    rows: pd.DataFrame,
    word_of_row: np.ndarray,
    *,
    word_index: np.ndarray | None = None,
) -> Stimuli:
    """Add ``stimulus_id``, ``word_index`` and ``word`` to the rows."""
    lengths = np.array([len(text) for text in texts], np.int64)
    text_of_row = np.repeat(np.arange(len(texts)), lengths)[word_of_row]
    if word_index is None:
        word_index = word_of_row - (np.cumsum(lengths) - lengths)[text_of_row] + 1
    keys = {
        "stimulus_id": pd.array([text.id for text in texts], dtype="str")[text_of_row],
        "word_index": word_index,
        "word": pd.array([w for text in texts for w in text.words], dtype="str")[word_of_row],
    }
    rows = rows.reset_index(drop=True)
    for name, values in keys.items():
        if name in rows and not labels(rows[name]).equals(pd.Series(values).astype("str")):
            kept = f"{name}_input"
            while kept in rows:
                kept += "_"
            log.warning("%s has its own column %r; it is kept as %r.", source_of(rows), name, kept)
            rows = rows.rename(columns={name: kept})
        rows[name] = values
    return Stimuli(tuple(texts), rows, word_of_row)
