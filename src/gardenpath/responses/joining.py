"""Finding each measurement's word, and checking that it is the right one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError, log
from gardenpath.core.keys import ColumnNames, Keys, find_keys, split_names
from gardenpath.core.script import spelling

NO_WORD = -1
OTHER_WORD = -2
_SHIFTS = (1, -1, 2, -2, 3, -3)
# Corpora have a few misprints. Those rows are dropped and counted; more stop the analysis.
_MISPRINTS = 0.005


def join(
    words: pd.DataFrame, word_keys: Keys, rows: pd.DataFrame, *, on: ColumnNames, offset: int
) -> np.ndarray:
    """Return for each of ``rows`` its place in ``words``, ``NO_WORD`` or ``OTHER_WORD``.

    ``on`` names the text's columns and then the position's, as ``NAME`` or ``THEIRS=OURS``.
    ``offset`` is added to the positions in ``rows``.
    """
    theirs, ours = _key_pairs(words, word_keys, rows, on)
    source = columns.source_of(rows)
    matcher = _Matcher(words, ours, rows, theirs)
    places = matcher.places(offset)
    failures = np.count_nonzero(places < 0)
    if not failures:
        return places

    best = min(_SHIFTS, key=lambda shift: np.count_nonzero(matcher.places(offset + shift) < 0))
    shifted = matcher.places(offset + best)
    if matcher.prefers(shifted, places, offset):
        raise InputError(
            f"{source}: its positions do not line up with the words. "
            f"{matcher.example(places, offset)} They line up with an offset of {offset + best}: "
            f"give --offset {offset + best}."
        )
    clashes = np.count_nonzero(places == OTHER_WORD)
    if failures == len(places) or clashes > _MISPRINTS * np.count_nonzero(places != NO_WORD):
        raise InputError(
            f"{source}: {failures} of {len(places)} rows do not match the word table. "
            f"{matcher.example(places, offset)} Check both tables, or name the keys with --on."
        )
    log.warning("%s: %d rows are left out. %s", source, failures, matcher.example(places, offset))
    return places


def _key_pairs(
    words: pd.DataFrame, word_keys: Keys, rows: pd.DataFrame, on: ColumnNames
) -> tuple[Keys, Keys]:
    if pairs := [name.partition("=") for name in split_names(on)]:
        left = [columns.require_column(rows, name, "--on") for name, _, _ in pairs]
        right = [columns.require_column(words, other or name, "--on") for name, _, other in pairs]
        theirs = find_keys(rows, stimulus=left[:-1], position=left[-1])
        return theirs, Keys(word_keys.word, tuple(right[:-1]), right[-1])

    position = columns.find_columns(rows, columns.POSITION_NAMES)[:1]
    named = columns.find_columns(rows, columns.STIMULUS_NAMES)
    stimulus = ([name for name in named if columns.find_columns(words, [name])] or named)[:1]
    if not position or (not stimulus and word_keys.stimulus_labels(words).nunique() > 1):
        raise InputError(
            f"{columns.source_of(rows)}: it is not clear which columns say the text and the "
            "word's position. Name them, as in --on item=stimulus_id,zone=word_index."
        )
    # A "position" that annotate computed counts within sentences; it is no key.
    own = words.drop(columns=list(words.attrs.get("provenance", {})), errors="ignore")
    ours = Keys(
        word_keys.word,
        tuple(columns.find_columns(own, stimulus) or word_keys.stimulus) if stimulus else (),
        next(iter(columns.find_columns(own, position)), word_keys.position),
    )
    return find_keys(rows, stimulus=stimulus, position=position[0]), ours


@dataclass
class _Matcher:
    words: pd.DataFrame
    ours: Keys
    rows: pd.DataFrame
    theirs: Keys

    def __post_init__(self) -> None:
        own_texts, self._texts = (
            self.ours.stimulus_labels(self.words),
            self.theirs.stimulus_labels(self.rows),
        )
        self._index = pd.MultiIndex.from_arrays([own_texts, self.ours.positions(self.words)])
        if self._index.has_duplicates:
            text, position = self._index[self._index.duplicated()][0]
            raise InputError(
                f"Text {text!r} has several words at position {position:g}. Name all the "
                "columns that tell texts apart, and then the position's, as in --on item,cond,zone."
            )
        self._positions = self.theirs.positions(self.rows)
        self._spellings = None
        if self.ours.word and self.theirs.word:
            both = [
                columns.labels(self.words[self.ours.word]),
                columns.labels(self.rows[self.theirs.word]),
            ]
            codes, distinct = pd.factorize(pd.concat(both))
            codes = pd.factorize(np.array([spelling(w) or w for w in distinct], object))[0][codes]
            self._spellings = (
                codes[: len(self.words)],
                codes[len(self.words) :],
                (both[1] != "").to_numpy(),
            )

    def places(self, offset: int) -> np.ndarray:
        wanted = pd.MultiIndex.from_arrays([self._texts, self._positions + offset])
        places = self._index.get_indexer(wanted)
        if self._spellings is not None:
            ours, theirs, given = self._spellings
            places[(places != NO_WORD) & given & (ours[places] != theirs)] = OTHER_WORD
        return places

    def prefers(self, shifted: np.ndarray, places: np.ndarray, offset: int) -> bool:
        """Tell whether another offset clearly fits better."""
        if self._spellings is not None and (places == OTHER_WORD).any():
            return bool((shifted >= 0).sum() > 2 * (places >= 0).sum())
        # Without words to compare, the sign is rows off one end that a shift brings in.
        # That is too weak to overrule an offset that the user chose.
        known = self._texts.isin(self._index.levels[0]).to_numpy()
        return bool(not offset and (places[known] < 0).any() and (shifted[known] >= 0).all())

    def example(self, places: np.ndarray, offset: int) -> str:
        row = int(np.argmin(places))
        text, position = self._texts.iloc[row], self._positions[row] + offset
        start = f"Row {self.rows.index[row]} (text {text!r}, position {position:g})"
        if places[row] == NO_WORD:
            return f"{start} has no word in the word table."
        expected = self.words[self.ours.word].iloc[self._index.get_loc((text, position))]
        return f"{start} has {self.rows[self.theirs.word].iloc[row]!r}, not {expected!r}."
