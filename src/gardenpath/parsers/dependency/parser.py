"""A trained dependency parser, applied to sentences of tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gardenpath.core.defaults import Progress
from gardenpath.grammar import arc_hybrid
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.lm.source import locate
from gardenpath.parsers.dependency.chart import Best, Chart, Weights
from gardenpath.parsers.dependency.lexicon import Lexicon
from gardenpath.parsers.dependency.network import WIDTH, DependencyNetwork
from gardenpath.parsers.encoder import Encoder, padded
from gardenpath.parsers.spelling import normalised
from gardenpath.parsers.store import LONGEST_SENTENCE
from gardenpath.parsers.training import batches

_PIECES_PER_BATCH = 768

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Encoded:
    """A batch of sentences, by their numbers, after the encoder's one pass."""

    numbers: list[int]
    forms: Sentences
    states: Tensor


class DependencyParser:
    """``settings`` is the content of ``parser.json``."""

    def __init__(self, settings: dict[str, Any], device: str) -> None:
        self.settings, self.language = settings, settings["language"]
        self.lexicon = Lexicon(**settings["lexicon"])
        self.labels, self.tags = settings["labels"], settings["tags"]
        encoder = Encoder(
            locate(settings["encoder"]),
            layer=settings["layer"],
            first_adapted=settings["first_adapted"],
            rank=settings["rank"],
            width=WIDTH,
        )
        self.network = DependencyNetwork(
            encoder, self.lexicon, len(self.labels), len(self.tags), masks=settings["masks"]
        )
        self.network.to(device).eval()

    def spell(self, forms: Sequence[str]) -> list[list[int]] | None:
        """Return the encoder's input, or None if the sentence is empty or too long."""
        if not 0 < len(forms) <= LONGEST_SENTENCE:
            return None
        pieces = self.network.encoder.spell(self._normalised(forms))
        return pieces if sum(map(len, pieces)) <= self.network.encoder.longest else None

    def entries(self, forms: Sequence[str]) -> list[int]:
        return self.lexicon.encode(self._normalised(forms))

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
                states = self.network.encoder([spelled[item][1] for item in group])
            yield Encoded(numbers, [sentences[number] for number in numbers], states)
        if progress:
            progress("Parsing", len(groups), len(groups))

    @torch.inference_mode()
    def weights(self, batch: Encoded, *, best_directions: bool = False) -> Weights:
        weights = self.network.weights(batch.states, [self.entries(one) for one in batch.forms])
        return weights.with_best_directions() if best_directions else weights

    @torch.inference_mode()
    def tag(self, batch: Encoded) -> list[list[str]]:
        rows = (
            self.network.tag_scores(batch.states[:, 1:-1], batch.states[:, 2:]).argmax(-1).tolist()
        )
        pairs = zip(rows, batch.forms, strict=True)
        return [[self.tags[tag] for tag in row[: len(forms)]] for row, forms in pairs]

    @torch.inference_mode()
    def tag_next(self, before: Sequence[str], candidates: Sentences) -> list[str]:
        """Tag the last token of each candidate, as it would follow the same tokens."""
        if not candidates:
            return []
        encoder = self.network.encoder
        start, *endings = (encoder.spell(self._normalised(one)) for one in (before, *candidates))
        states = encoder.continued(start[:-1], [ending[1:-1] for ending in endings])
        scores = self.network.tag_scores(states, torch.zeros_like(states))
        return [self.tags[tag] for tag in scores.argmax(-1).tolist()]

    @torch.inference_mode()
    def label(self, states: Tensor, heads: Sequence[Sequence[int]]) -> list[list[str]]:
        """Name the arcs; only an arc from the root can be ``root``."""
        governors = padded([*heads, [0] * (states.shape[1] - 2)], states.device)[:-1]
        scores = self.network.label_scores(states, governors.clamp(min=0))
        if "root" in self.labels:
            scores[..., self.labels.index("root")] = torch.where(governors == 0, 1e9, -1e9)
        pairs = zip(scores.argmax(-1).tolist(), heads, strict=True)
        return [[self.labels[label] for label in row[: len(one)]] for row, one in pairs]

    def best_trees(self, batch: Encoded, weights: Weights) -> list[DependencyTree]:
        chart = Chart(weights, Best(1))
        heads = [arc_hybrid.heads_of(chart.actions(row)) for row in range(len(batch.forms))]
        columns = batch.forms, heads, self.label(batch.states, heads), self.tag(batch)
        return [DependencyTree(*tree) for tree in zip(*columns, strict=True)]

    def parse(
        self, sentences: Sentences, progress: Progress | None = None
    ) -> list[DependencyTree | None]:
        """Return the tree of each sentence's likeliest derivation; None if it is too long."""
        trees: list[DependencyTree | None] = [None] * len(sentences)
        for batch in self.encode(sentences, progress):
            found = self.best_trees(batch, self.weights(batch))
            for number, tree in zip(batch.numbers, found, strict=True):
                trees[number] = tree
        return trees
