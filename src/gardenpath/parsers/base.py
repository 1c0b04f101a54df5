"""What every trained parser does before it parses: spell sentences and encode them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gardenpath.core.batching import batches
from gardenpath.core.defaults import Progress
from gardenpath.parsers.encoder import Encoder
from gardenpath.parsers.spelling import normalised
from gardenpath.parsers.store import LONGEST_SENTENCE
from gardenpath.pretrained.source import locate

_PIECES_PER_BATCH = 768

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Encoded:
    """A batch of sentences, by their numbers, after the encoder's one pass."""

    numbers: list[int]
    forms: Sentences
    states: Tensor


class Parser:
    """``settings`` is the content of ``parser.json``."""

    network: Any

    def __init__(self, settings: dict[str, Any], *, width: int, causal: bool) -> None:
        self.settings, self.language = settings, settings["language"]
        self.encoder = Encoder(
            locate(settings["encoder"]),
            layer=settings["layer"],
            first_adapted=settings["first_adapted"],
            rank=settings["rank"],
            width=width,
            causal=causal,
        )

    def freeze(self) -> None:
        """Give up training for speed."""
        self.encoder.merge_adapters()
        self.network.requires_grad_(False)

    def parse(self, sentences: Sentences, progress: Progress | None = None) -> list[Any]:
        """Return each sentence's best tree; None if it is too long or has no parse."""
        trees: list[Any] = [None] * len(sentences)
        for batch in self.encode(sentences, progress):
            for number, tree in zip(batch.numbers, self.best_trees(batch), strict=True):
                trees[number] = tree
        return trees

    def best_trees(self, batch: Encoded) -> list[Any]:
        raise NotImplementedError

    def spell(self, forms: Sequence[str]) -> list[list[int]] | None:
        """Return the encoder's input, or None if the sentence is empty or too long."""
        if not 0 < len(forms) <= LONGEST_SENTENCE:
            return None
        pieces = self.encoder.spell(self._normalised(forms))
        return pieces if sum(map(len, pieces)) <= self.encoder.longest else None

    def _normalised(self, forms: Sequence[str]) -> list[str]:
        return [normalised(form, self.language) for form in forms]

    def encode(self, sentences: Sentences, progress: Progress | None = None) -> Iterator[Encoded]:
        """Encode in batches, leaving out the sentences that `spell` refuses."""
        spelled = [(n, pieces) for n, one in enumerate(sentences) if (pieces := self.spell(one))]
        groups = batches([sum(map(len, pieces)) for _, pieces in spelled], _PIECES_PER_BATCH)
        for done, group in enumerate(groups):
            if progress:
                progress("Parsing", done, len(groups))
            numbers = [spelled[item][0] for item in group]
            with torch.inference_mode():
                states = self.encoder([spelled[item][1] for item in group])
            yield Encoded(numbers, [sentences[number] for number in numbers], states)
        if progress:
            progress("Parsing", len(groups), len(groups))

    def calibrate(self, sentences: Sentences, count: int = 48) -> None:
        sample = sentences[:: max(1, len(sentences) // count)]
        if spelled := [pieces for forms in sample if (pieces := self.spell(forms[:40]))]:
            self.encoder.calibrate(spelled)
