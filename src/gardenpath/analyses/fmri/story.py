"""What the listeners heard: timed words and sound, section by section."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gardenpath.core import columns
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.keys import Keys
from gardenpath.core.order import natural
from gardenpath.speech import acoustics
from gardenpath.stats.expressions import Evaluator
from gardenpath.stimuli import sentences

WORD_RATE = "wordrate"


class Story:
    """The words that have times, in the order heard.

    Attributes
    ----------
    sections : the parts' names
    section_of_word, times : (n_words,); a word is an impulse at its offset
    tracks : for ``rms`` and ``f0``, one track a section
    filled : for each term, how many missing values took its mean
    """

    def __init__(self, table: pd.DataFrame, audio: Sequence[Path]) -> None:
        offsets, onsets = _word_times(table)
        part = columns.find_columns(table, ["section", "run", "stimulus_id"])[:1]
        labels = Keys(None, tuple(part), None).stimulus_labels(table)
        if part == ["stimulus_id"] and _share_a_clock(labels.to_numpy(), offsets):
            labels[:] = "1"
        self.sections = sorted(labels.unique(), key=natural)
        numbers = pd.Index(self.sections).get_indexer(labels)
        timed = np.flatnonzero(np.isfinite(offsets))
        self.untimed = len(table) - len(timed)
        if not len(timed):
            raise InputError(f"{columns.source_of(table)} has no words with times.")
        if self.untimed:
            log.warning("%d words have no time and are left out.", self.untimed)
        order = timed[np.lexsort((offsets[timed], numbers[timed]))]
        self._rows, self._onsets = table.iloc[order], onsets[order]
        self.section_of_word, self.times = numbers[order], offsets[order]
        self.evaluate = Evaluator(self._rows, "as a term")
        self.tracks = _read_tracks(audio, self.sections)
        self.filled: dict[str, int] = {}

    def has(self, column: str) -> bool:
        return bool(columns.find_columns(self._rows, [column]))

    def heights(self, term: str) -> np.ndarray:
        """Return each word's value of a column, an expression, or a built-in term."""
        if term == WORD_RATE:
            return np.ones(len(self.times))
        if term in ("pause", "sentence_end") and not self.has(term):
            return self._built_in(term)
        if term in acoustics.MEASURES and not self.has(term):
            raise InputError(f"The term {term} needs --audio: a recording, or a table of it.")
        if (values := self.evaluate(term)).dtype.kind != "f":
            raise InputError(
                f"The term {term} is text. Use a number, or a condition such as \"{term} == 'x'\"."
            )
        known = np.isfinite(values)
        if not known.any() or np.ptp(values[known]) == 0:
            raise InputError(f"The term {term} never varies, so it is only the word rate again.")
        if not known.all():
            self.filled[term] = int((~known).sum())
            log.warning("%d words have no %s and take its mean.", self.filled[term], term)
        return np.where(known, values, values[known].mean())

    def _built_in(self, term: str) -> np.ndarray:
        is_last = np.diff(self.section_of_word, append=-1) != 0
        pauses = np.maximum(np.nan_to_num(np.append(self._onsets[1:] - self.times[:-1], 0)), 0)
        if term == "pause":
            return np.where(is_last, 0, pauses)
        if marked := columns.find_columns(self._rows, columns.SENTENCE_NAMES):
            numbers = pd.factorize(self._rows[marked[0]])[0]
        else:
            numbers = sentences.from_pauses(self._onsets, self.times)
        return (is_last | (np.diff(numbers, append=-1) != 0)).astype(float)


def _share_a_clock(stimuli: np.ndarray, times: np.ndarray) -> bool:
    """Tell stimuli that follow one another in one recording, as sentences do, from sections."""
    spans = pd.Series(times).groupby(stimuli).agg(["min", "max"]).dropna().sort_values("min")
    return len(spans) > 1 and bool(
        (spans["min"].to_numpy()[1:] >= spans["max"].to_numpy()[:-1]).all()
    )


def _word_times(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    found = {
        name: columns.numbers(table, own[0])
        for name in ("onset", "offset", "duration")
        if (own := columns.find_columns(table, [name]))
    }
    if "offset" not in found:
        columns.require_column(
            table, "onset", "words need 'offset', or 'onset' and 'duration', in seconds"
        )
        if "duration" not in found:
            log.warning("The words have no offsets or durations, so each is placed at its onset.")
        found["offset"] = found["onset"] + found.get("duration", 0)
    return found["offset"], found.get("onset", found["offset"])


def _read_tracks(paths: Sequence[Path], sections: list[str]) -> dict[str, list[acoustics.Track]]:
    """A file belongs to the section that its name holds; otherwise files come in order."""
    found: dict[str, list[tuple[Path, acoustics.Track]]] = {}
    for path in paths:
        for measure, track in acoustics.read_tracks(path).items():
            found.setdefault(measure, []).append((path, track))
    tracks = {}
    for measure, own in found.items():
        by_section = {_section_in(path, sections): track for path, track in own}
        if set(sections) <= set(by_section) and len(own) == len(by_section):
            tracks[measure] = [by_section[section] for section in sections]
        elif len(own) == len(sections):
            tracks[measure] = [track for _, track in own]
        else:
            raise InputError(
                f"--audio gives {measure} for {len(own)} sections, but the words have "
                f"{len(sections)}: {listing(sections)}."
            )
    return tracks


def _section_in(path: Path, sections: list[str]) -> str:
    name = path.name.split(".")[0]
    parts = {name, *re.findall(r"(?<![fF\d])0*(\d+)", name)}
    return named[0] if len(named := [s for s in sections if s in parts]) == 1 else name
