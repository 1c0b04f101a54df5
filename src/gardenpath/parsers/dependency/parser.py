"""A trained dependency parser, applied to sentences of tokens."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gardenpath.grammar import arc_hybrid
from gardenpath.grammar.dependencies import DependencyTree
from gardenpath.parsers.base import Encoded, Parser, Sentences
from gardenpath.parsers.dependency.chart import Best, Chart, Weights
from gardenpath.parsers.dependency.lexicon import Lexicon
from gardenpath.parsers.dependency.network import WIDTH, DependencyNetwork
from gardenpath.parsers.encoder import padded


class DependencyParser(Parser):
    def __init__(self, settings: dict[str, Any], device: str) -> None:
        super().__init__(settings, width=WIDTH, causal=True)
        self.lexicon = Lexicon(**settings["lexicon"])
        self.labels, self.tags = settings["labels"], settings["tags"]
        self.network = DependencyNetwork(
            self.encoder, self.lexicon, len(self.labels), len(self.tags), masks=settings["masks"]
        )
        self.network.to(device).eval()

    def entries(self, forms: Sequence[str]) -> list[int]:
        return self.lexicon.encode(self._normalised(forms))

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

    def best_trees(self, batch: Encoded, weights: Weights | None = None) -> list[DependencyTree]:
        chart = Chart(self.weights(batch) if weights is None else weights, Best(1))
        heads = [arc_hybrid.heads_of(chart.actions(row)) for row in range(len(batch.forms))]
        columns = batch.forms, heads, self.label(batch.states, heads), self.tag(batch)
        return [DependencyTree(*tree) for tree in zip(*columns, strict=True)]
