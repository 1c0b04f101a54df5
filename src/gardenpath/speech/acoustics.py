"""Loudness and pitch over time, from audio or from ready tables."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gardenpath.core import columns, files, tables
from gardenpath.core.errors import InputError

MEASURES = ("rms", "f0")
STEP = 0.01


@dataclass(frozen=True, eq=False)
class Track:
    """A measure sampled at ``times``, in seconds."""

    times: np.ndarray
    values: np.ndarray


def read_tracks(path: Path) -> dict[str, Track]:
    """Measure a recording, or read ``rms`` and ``f0`` from a table. Unvoiced frames have f0 0."""
    if files.extension(path) in tables.TABLE_EXTENSIONS:
        return _from_table(path)
    try:
        import parselmouth
        import soundfile
    except ImportError as error:
        raise InputError(
            f"Reading {path} needs the audio extra: pip install soundfile praat-parselmouth"
        ) from error
    try:
        samples, rate = soundfile.read(path, always_2d=True)
        samples = samples.mean(1)
        pitch = parselmouth.Sound(samples, rate).to_pitch(time_step=STEP)
    except (soundfile.SoundFileError, parselmouth.PraatError) as error:
        raise InputError(f"{path} is not readable audio: {error}") from error
    starts = np.arange(0, len(samples) - 1, rate * STEP).astype(np.int64)
    lengths = np.diff(starts, append=len(samples))
    rms = np.sqrt(np.add.reduceat(samples**2, starts) / lengths)
    return {
        "rms": Track((starts + lengths / 2) / rate, rms),
        "f0": Track(pitch.xs(), pitch.selected_array["frequency"]),
    }


def _from_table(path: Path) -> dict[str, Track]:
    table = tables.read_numbered(path)
    time = next(iter(columns.find_columns(table, ["onset"])), None)
    times = columns.numbers(table, time or columns.require_column(table, "time", "--audio"))
    if len(times) < 2 or not (np.diff(times) > 0).all():
        raise InputError(f"{path}: its times must rise from each row to the next.")
    names = {name: found[0] for name in MEASURES if (found := columns.find_columns(table, [name]))}
    in_name = [name for name in MEASURES if name in re.split(r"[^a-z0-9]", path.name.lower())]
    if not names and len(in_name) == 1 and table.shape[1] == 2:
        names = {in_name[0]: next(name for name in table.columns if _is_other(name))}
    if not names:
        raise InputError(
            f"{path} needs a column 'rms' or 'f0', or one of those in the file's name."
        )
    return {
        key: Track(times, np.nan_to_num(columns.numbers(table, name)))
        for key, name in names.items()
    }


def _is_other(name: str) -> bool:
    return name.lower() not in ("time", "onset")
