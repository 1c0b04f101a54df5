"""Reading any stretch of a recording, without holding the rest."""

from math import gcd
from pathlib import Path

import numpy as np

from gardenpath.core.errors import InputError

EXTENSIONS = (".wav", ".flac", ".mp3", ".ogg", ".aiff", ".aif", ".opus")


class Recording:
    def __init__(self, path: Path) -> None:
        try:
            import soundfile
        except ImportError as error:
            raise InputError(
                f"Reading {path} needs the audio extra: pip install soundfile"
            ) from error
        try:
            facts = soundfile.info(path)
        except soundfile.SoundFileError as error:
            raise InputError(
                f"{path} is not readable audio. Save it as WAV or FLAC. ({error})"
            ) from error
        self.path, self.rate, self.seconds = path, facts.samplerate, facts.duration

    def read(self, start: float, stop: float, rate: int) -> np.ndarray:
        """Return the mean of the channels between two times, at another sampling rate."""
        import soundfile
        from scipy.signal import resample_poly

        first, last = round(start * self.rate), round(stop * self.rate)
        samples = soundfile.read(
            self.path, start=first, stop=last, dtype="float32", always_2d=True
        )[0]
        shared = gcd(rate, self.rate)
        return resample_poly(np.nan_to_num(samples.mean(1)), rate // shared, self.rate // shared)
