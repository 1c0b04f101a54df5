"""Scores for each token's tag, for each span being a constituent, and for its label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gardenpath.parsers.encoder import Encoder, padded
from gardenpath.parsers.spans.brackets import marginals

WIDTH = 384
UNKNOWN = -100
_HIDDEN = 256
_DROPOUT = 0.2


class Example(NamedTuple):
    """``spans`` has rows of start, stop and label. A rare tag or label is ``UNKNOWN``."""

    pieces: list[list[int]]
    tags: list[int]
    spans: np.ndarray


class Scores(NamedTuple):
    """Shapes are (batch, tokens, tags), (batch, gaps, gaps) and (batch, gaps, 2, hidden)."""

    tags: Tensor
    spans: Tensor
    edges: Tensor


class SpanNetwork(nn.Module):
    """A two-layer BiLSTM, a tagger, and a tree CRF over spans (Zhang et al., 2020).

    Unless trees are ``binary``, each span of a binary bracketing may or may not be a constituent.
    """

    def __init__(self, encoder: Encoder, tags: int, labels: int, *, binary: bool) -> None:
        super().__init__()
        self.encoder, self._binary = encoder, binary
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(size, _HIDDEN) for size in (WIDTH, 2 * _HIDDEN)) for _ in range(2)
        )
        self.dropout = nn.Dropout(_DROPOUT)
        self.tagger = nn.Sequential(
            nn.Linear(WIDTH + 2 * _HIDDEN, 320), nn.GELU(), nn.Dropout(0.1), nn.Linear(320, tags)
        )
        self.span_edges = nn.Sequential(nn.Linear(2 * _HIDDEN, 2 * _HIDDEN), nn.GELU())
        self.span_pairs = nn.Linear(_HIDDEN, _HIDDEN + 1)
        nn.init.zeros_(self.span_pairs.weight)
        self.label_edges = nn.Linear(2 * _HIDDEN, 2 * _HIDDEN)
        self.labeller = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, labels))

    def forward(self, states: Tensor, lengths: Sequence[int]) -> Scores:
        # Reversing each sentence in place keeps padding out, and is faster than packing.
        places = torch.arange(states.shape[1], device=states.device)[:, None]
        ends = torch.tensor(lengths, device=states.device) + 1
        mirror = torch.where(places <= ends, ends - places, places)
        rows = torch.arange(len(states), device=states.device)
        hidden = states.transpose(0, 1)
        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            new = torch.cat([ahead(hidden)[0], back(hidden[mirror, rows])[0][mirror, rows]], -1)
            hidden = self.dropout(new + hidden if depth else new)
        hidden = hidden.transpose(0, 1)
        gaps = torch.cat([hidden[:, :-1, :_HIDDEN], hidden[:, 1:, _HIDDEN:]], -1)
        starts, stops = self.span_edges(gaps).chunk(2, -1)
        queries = self.span_pairs(starts)
        return Scores(
            self.tagger(torch.cat([states, hidden], -1)[:, 1:-1]),
            queries[..., 1:] @ stops.mT + queries[..., :1],
            self.label_edges(gaps).unflatten(-1, (2, _HIDDEN)),
        )

    def label_scores(self, edges: Tensor, row: Tensor | int, spans: Tensor) -> Tensor:
        return self.labeller(edges[row, spans[:, 0], 0] + edges[row, spans[:, 1], 1])

    def potentials(self, spans: Tensor) -> Tensor:
        return spans if self._binary else nn.functional.softplus(spans)

    def loss(self, batch: Sequence[Example]) -> Tensor:
        """Return a sum whose gradient is that of the negative log likelihood."""
        lengths = [len(example.tags) for example in batch]
        scores = self(self.encoder([example.pieces for example in batch]), lengths)
        device, potentials = scores.tags.device, self.potentials(scores.spans)
        weights = potentials.detach().cpu().numpy().astype(float)
        expected = np.zeros_like(weights)
        for row, length in enumerate(lengths):
            own = np.s_[row, : length + 1, : length + 1]
            expected[own] = marginals(weights[own].copy())
        gold = torch.from_numpy(np.concatenate([example.spans for example in batch])).to(device)
        counts = torch.tensor([len(example.spans) for example in batch])
        rows = torch.repeat_interleave(counts).to(device)
        brackets = (torch.from_numpy(expected).to(potentials) * potentials).sum()
        brackets = brackets - scores.spans[rows, gold[:, 0], gold[:, 1]].sum()
        tags = padded([example.tags for example in batch], device, UNKNOWN)
        loss = nn.CrossEntropyLoss(reduction="sum", ignore_index=UNKNOWN)
        labels = loss(self.label_scores(scores.edges, rows, gold), gold[:, 2])
        return brackets + labels + loss(scores.tags.flatten(0, 1), tags.flatten())
