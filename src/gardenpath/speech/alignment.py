"""Word times from a recording and its transcript, by CTC forced alignment."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gardenpath.core import defaults, files
from gardenpath.core.cache import Shelf, digest
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.files import PathLike
from gardenpath.core.script import spelling
from gardenpath.core.stimulus import Stimuli, Stimulus
from gardenpath.core.version import __version__
from gardenpath.pretrained.source import ModelSource, locate
from gardenpath.speech.audio import Recording
from gardenpath.stimuli import sentences
from gardenpath.stimuli.text import Segmenter, from_text, one_row_a_word

_VERSION = 1
_COLUMNS = {"onset": "seconds", "offset": "seconds", "confidence": "probability"}
_MEANINGS = {
    "onset": "Time at which the word begins, by CTC forced alignment.",
    "offset": "Time at which the word ends, by CTC forced alignment.",
    "confidence": "Mean probability that the aligner gave the word's letters.",
}
_SURE = 0.5


def align(
    audio: PathLike,
    transcript: PathLike,
    *,
    model: str = defaults.ALIGNER,
    device: str | None = None,
    cache: bool = True,
    progress: defaults.Progress | None = None,
) -> pd.DataFrame:
    """Return a word table with ``onset`` and ``offset`` in seconds, and ``confidence``.

    A word that was not spoken, and bare punctuation, are NaN. See docs/alignment.md.
    """
    stimuli = read_speech(
        [(audio, transcript)], model=model, device=device, cache=cache, progress=progress
    )
    table = stimuli.rows
    if (numbers := stimuli.texts[0].sentences) is not None:
        table.insert(3, "sentence_index", numbers)
    return table


def read_speech(
    pairs: list[tuple[PathLike, PathLike]],
    *,
    model: str = defaults.ALIGNER,
    segment: Segmenter | None = None,
    device: str | None = None,
    cache: bool = True,
    progress: defaults.Progress | None = None,
) -> Stimuli:
    """Make a timed stimulus of each recording and its transcript."""
    given = [(Recording(Path(audio)), files.read_text(text), str(text)) for audio, text in pairs]
    source, confidences = locate(model), []
    texts: list[Stimulus] = []
    for recording, content, place in given:
        text = from_text(files.stem(recording.path), content, place, segment)
        if not any(map(spelling, text.words)) or text.id in (one.id for one in texts):
            raise InputError(f"{place} has no words, or its recording has another's name.")
        times = _times(recording, text, source, device, cache, progress)
        _check(text, times, recording, place)
        onsets, offsets, confidence = times.to_numpy().T
        numbers = (
            sentences.from_pauses(onsets, offsets) if text.sentences is None else text.sentences
        )
        texts.append(replace(text, sentences=numbers, onsets=onsets, offsets=offsets))
        confidences.append(confidence)
    stimuli = one_row_a_word(texts)
    stimuli.rows["confidence"] = np.concatenate(confidences)
    facts = {"predictor": "align", "settings": {}, "citations": [], "version": _VERSION}
    facts |= {"gardenpath": __version__, "aligner": source.name, "revision": source.revision}
    stimuli.rows.attrs["provenance"] = {
        name: facts | {"meaning": _MEANINGS[name], "unit": unit} for name, unit in _COLUMNS.items()
    }
    return stimuli


def _times(
    recording: Recording,
    text: Stimulus,
    source: ModelSource,
    device: str | None,
    cache: bool,
    progress: defaults.Progress | None,
) -> pd.DataFrame:
    shelf = Shelf({"aligner": source.revision, "version": _VERSION, "gardenpath": __version__})
    piece = [digest([files.checksum(recording.path), text.words])]
    if cache and (known := shelf.find(piece, np.array([0, len(text)]))):
        return known[0]

    from gardenpath.pretrained.devices import choose_device
    from gardenpath.speech.aligner import aligned
    from gardenpath.speech.recogniser import load_recogniser

    model = load_recogniser(source, choose_device(device))

    def frames() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        done = 0.0
        for scores, loudness in model.frames(recording):
            if progress:
                progress(
                    "Aligning",
                    round(done := done + len(scores) * model.step),
                    round(recording.seconds),
                )
            yield scores, loudness

    times = pd.DataFrame(aligned(text.words, model, frames()), columns=list(_COLUMNS))
    if cache:
        shelf.add(piece, np.array([len(text)]), times)
    return times


def _check(text: Stimulus, times: pd.DataFrame, recording: Recording, place: str) -> None:
    is_word = np.array([bool(spelling(word)) for word in text.words])
    lost, doubtful = is_word & times["onset"].isna(), times["confidence"] < _SURE
    if 2 * (lost | doubtful).sum() > is_word.sum():
        raise InputError(
            f"Most words of {place} cannot be heard in {recording.path}. Check that they belong "
            "together, and that the model knows the language."
        )
    for fault, rows in (("were not heard, and have no times", lost), ("are doubtful", doubtful)):
        if words := [f"{text.words[n]!r} (word {n + 1})" for n in np.flatnonzero(rows)]:
            log.warning("%d words of %s %s: %s.", len(words), place, fault, listing(words, 5))
