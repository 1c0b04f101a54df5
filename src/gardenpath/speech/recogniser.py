"""A CTC model's log probabilities for each frame of a recording."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
import transformers

from gardenpath.core.errors import InputError
from gardenpath.pretrained.loading import load_pretrained
from gardenpath.pretrained.source import ModelSource
from gardenpath.speech.audio import Recording

# In seconds. A window's margins give its edges some context, and are then dropped.
_WINDOW, _MARGIN = 15, 0.6
_SHORTEST = 0.1


class Recogniser:
    """
    Attributes
    ----------
    letters : each single letter's column
    blank, space : the columns of CTC's blank, and of the mark between words if there is one
    step : the seconds between frames
    """

    def __init__(self, source: ModelSource, device: str) -> None:
        self._network, processor = load_pretrained(
            source,
            transformers.AutoModelForCTC,
            unused=tuple(f"{name}.masked_spec_embed" for name in ("wav2vec2", "hubert", "wavlm")),
            reader=transformers.AutoProcessor,
        )
        self._network.to(device)
        self._extractor, tokenizer = processor.feature_extractor, processor.tokenizer
        self.rate, vocabulary = self._extractor.sampling_rate, tokenizer.get_vocab()
        self.blank = tokenizer.pad_token_id
        self.space = vocabulary.get(getattr(tokenizer, "word_delimiter_token", None))
        self.letters = {
            key: n for key, n in vocabulary.items() if len(key) == 1 and n != self.space
        }
        if not self.letters or self.blank is None:
            raise InputError(f"{source.name} does not spell with letters, so it cannot align text.")
        one, two = (len(self._scores(np.zeros(n * self.rate, np.float32))) for n in (1, 2))
        self.step = 1 / (two - one)

    @torch.inference_mode()
    def _scores(self, samples: np.ndarray) -> np.ndarray:
        inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt")
        logits = self._network(**inputs.to(self._network.device)).logits[0]
        return logits.log_softmax(-1).cpu().numpy()

    def frames(self, recording: Recording) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each window's (frames, symbols) log probabilities, and its frames' loudness."""
        margin, size = round(_MARGIN / self.step), round(_WINDOW / self.step)
        for first in range(0, int((recording.seconds - _SHORTEST) / self.step), size):
            start = max(0, first - margin)
            samples = recording.read(
                start * self.step, (first + size + margin + 2) * self.step, self.rate
            )
            scores, hop = self._scores(samples), round(self.step * self.rate)
            squares = np.add.reduceat(samples**2, np.arange(0, len(samples), hop))[: len(scores)]
            kept = slice(first - start, first - start + size)
            yield scores[kept], 10 * np.log10(squares[kept] / hop + 1e-12)


load_recogniser = lru_cache(maxsize=1)(Recogniser)
