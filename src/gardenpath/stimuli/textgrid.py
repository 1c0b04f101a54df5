"""Praat TextGrids, alone or with a transcript."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from praatio import textgrid
from praatio.utilities import errors as praat_errors
from praatio.utilities import textgrid_io

from gardenpath.core import files
from gardenpath.core.alignment import UNMATCHED, align
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.files import PathLike
from gardenpath.core.script import spelling
from gardenpath.core.stimulus import Stimulus
from gardenpath.stimuli import sentences
from gardenpath.stimuli.text import from_text, from_words

_SILENCE = re.compile(
    r"(?i)|#|sp|sil|</?s>?|<(?:sil|eps|p:)>|\{(?:sl|ns|br|lg|cg|ls)\}|\[sil(?:ence)?\]"
)
_WORD_TIER = re.compile(r"(?i)(?:^|[^a-z])(?:words?|ort|tokens?)(?:$|[^a-z])")
# Natural Stories labels end in the word's code: "YOU / 1.2".
_WORD_CODE = re.compile(r"\s+/\s*\d+\.\d+\S*$")


def read_textgrid(
    path: PathLike, *, tier: str | None = None, transcript: PathLike | None = None
) -> Stimulus:
    """Read the word tier. With a transcript, take spelling from it and times from the tier."""
    spoken = [
        (float(start), float(end), label)
        for start, end, text in _word_tier(path, tier)
        if not _SILENCE.fullmatch(label := _WORD_CODE.sub("", text.strip()))
    ]
    labels = [label for _, _, label in spoken]
    onsets, offsets = (np.array([word[side] for word in spoken]) for side in (0, 1))
    if transcript is None:
        return from_words(files.stem(path), labels, str(path), onsets=onsets, offsets=offsets)

    written = from_text(files.stem(path), files.read_text(transcript), str(transcript))
    matches = align(written.words, labels)
    _report_unmatched(written.words, labels, matches, path, transcript)
    onsets, offsets = np.append(onsets, np.nan), np.append(offsets, np.nan)  # for UNMATCHED
    onsets, offsets = onsets[matches[:, 0]], offsets[matches[:, 1]]
    numbers = written.sentences
    if numbers is None:
        numbers = sentences.from_pauses(onsets, offsets)
    return replace(written, sentences=numbers, onsets=onsets, offsets=offsets)


def write_textgrid(words: pd.DataFrame, path: PathLike) -> None:
    """Write the timed rows of a word table as a tier ``words``, and any ``confidence`` too."""
    timed = words[words["offset"] > words["onset"]]
    labels = {"words": timed["word"]}
    if "confidence" in timed:
        labels["confidence"] = timed["confidence"].map("{:.2f}".format)
    grid = textgrid.Textgrid()
    for name, own in labels.items():
        entries = list(zip(timed["onset"], timed["offset"], own, strict=True))
        grid.addTier(textgrid.IntervalTier(name, entries, 0, timed["offset"].max()))
    with files.staged(Path(path).parent) as scratch:
        grid.save(str(scratch / Path(path).name), "long_textgrid", includeBlankSpaces=True)


def _word_tier(path: PathLike, wanted: str | None) -> list[tuple[str, str, str]]:
    text = files.read_text(path)
    try:
        grid = textgrid_io.parseTextgridStr(text + "\n", includeEmptyIntervals=True)
        tiers = [tier for tier in grid["tiers"] if tier["class"] == "IntervalTier"]
    except (praat_errors.PraatioException, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a TextGrid that Praat could read: {error}") from error
    if wanted is not None:
        chosen = [tier for tier in tiers if tier["name"].casefold() == wanted.casefold()]
    elif len(tiers) > 1:
        chosen = [tier for tier in tiers if _WORD_TIER.search(tier["name"])]
    else:
        chosen = tiers
    if len(chosen) != 1:
        raise InputError(
            f"{path}: choose the tier of words with --tier. Its interval tiers are: "
            f"{listing(repr(tier['name']) for tier in tiers) or 'none'}."
        )
    entries, end = chosen[0]["entries"], float(chosen[0]["xmax"])
    if entries and (reached := float(entries[-1][1])) < end - 1:
        log.warning("%s: the tier lasts %g s, but its intervals stop at %g s.", path, end, reached)
    return entries


def _report_unmatched(
    words: list[str], labels: list[str], matches: np.ndarray, path: PathLike, transcript: PathLike
) -> None:
    found = matches[:, 0] != UNMATCHED
    if 2 * found.sum() < len(words):
        raise InputError(
            f"Only {found.sum()} of the {len(words)} words of {transcript} are in {path}. "
            "Check that they belong together, and that --tier names the words."
        )
    lost = [f"{words[n]!r} (word {n + 1})" for n in np.flatnonzero(~found) if spelling(words[n])]
    if lost:
        log.warning("%d words of %s have no times: %s.", len(lost), transcript, listing(lost, 5))
    uses = np.zeros(len(labels), int)
    for first, last in matches[found]:
        uses[first : last + 1] += 1
    if extra := [repr(labels[n]) for n in np.flatnonzero(uses == 0) if spelling(labels[n])]:
        log.warning("%d labels of %s match no word: %s.", len(extra), path, listing(extra, 5))
    if shared := [repr(labels[n]) for n in np.flatnonzero(uses > 1)]:
        log.warning(
            "%d labels give their times to several words: %s.", len(shared), listing(shared, 5)
        )
