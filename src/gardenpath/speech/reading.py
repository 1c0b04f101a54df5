"""Reading stimuli of any kind, recordings among them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from gardenpath.core import files
from gardenpath.core.errors import InputError
from gardenpath.core.files import PathLike
from gardenpath.core.stimulus import Stimuli
from gardenpath.speech.alignment import read_speech
from gardenpath.speech.audio import EXTENSIONS
from gardenpath.stimuli.reader import read_stimuli
from gardenpath.stimuli.trees import read_trees


def read_inputs(
    paths: Sequence[PathLike],
    transcripts: Sequence[PathLike],
    aligning: dict[str, Any],
    **options: Any,
) -> Stimuli:
    """``aligning`` has the options of `read_speech`, and the others are `read_stimuli`'s."""
    is_audio = [files.extension(path) in EXTENSIONS for path in paths]
    if not any(is_audio):
        if len(transcripts) > 1:
            raise InputError("Several transcripts go with as many recordings.")
        return read_stimuli(paths, transcript=next(iter(transcripts), None), **options)
    segment, trees = options.pop("segment", None), options.pop("trees", ())
    if not all(is_audio) or len(transcripts) != len(paths) or any(options.values()):
        raise InputError("Give each recording its --transcript, and no other input or column.")
    found = read_speech(list(zip(paths, transcripts, strict=True)), segment=segment, **aligning)
    return replace(found, trees=tuple(chain.from_iterable(map(read_trees, trees))))
