"""Exact inference over arc-hybrid derivations (after Buys & Blunsom, 2018).

One recurrence serves every quantity. A cell is a list of entries, ``(..., entries,
channels)``, of log probabilities. Multiplying cells adds all pairs of their entries. The
semirings differ only in how they add: `Total` sums the entries, and `Best` keeps the k whose
first channel is highest, so that a second channel can carry another score along.

Position 0 is the root, 1…n are the tokens and n + 1 is the end. Tables are indexed by the
top of the stack and the front of the buffer.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

# Finite, so that gradients stay defined.
IMPOSSIBLE = -1e30


@dataclass(frozen=True, eq=False)
class Weights:
    """Log probabilities of the steps, for a batch of sentences padded to one size.

    Attributes
    ----------
    shift : (batch, top, front, 1, channels)
    word : (batch, top, front, 1, channels) of the token that a shift generates; [0, 0] is
        the first token
    arc : (batch, top, front, whether the root is beneath, left or right, channels)
    """

    shift: Tensor
    word: Tensor
    arc: Tensor
    lengths: Tensor

    @classmethod
    def of(
        cls, reduce: Tensor, leftward: Tensor, word: Tensor, lengths: Tensor, *, masks: bool = True
    ) -> Weights:
        """Build them from log odds of reducing and of a left-arc, each (batch, top, front).

        With ``masks``, forced steps have probability 1 and a tree has one root.
        """
        positions = torch.arange(reduce.shape[1], device=reduce.device)
        at_end = (positions == lengths[:, None] + 1)[:, None]
        shift, popped = logsigmoid(-reduce), logsigmoid(reduce)
        left, right = popped + logsigmoid(leftward), popped + logsigmoid(-leftward)
        over_root = [left, right]
        if masks:
            shift = shift.masked_fill(positions[:, None] == 0, 0)
            right = right.masked_fill(at_end, 0)
            over_root = [popped, right.masked_fill(~at_end, IMPOSSIBLE)]
        arcs = [
            torch.stack([to_front.masked_fill(at_end, IMPOSSIBLE), to_stack], -1)
            for to_front, to_stack in ((left, right), over_root)
        ]
        arc = torch.stack(arcs, -2)[..., None]
        return cls(shift[..., None, None], word[..., None, None], arc, lengths)

    def without_words(self) -> Weights:
        return replace(self, word=torch.zeros_like(self.word))

    def carrying(self, other: Weights) -> Weights:
        """Rank by these weights, and keep each derivation's score under the others too."""
        pairs = ((self.shift, other.shift), (self.word, other.word), (self.arc, other.arc))
        shift, word, arc = (torch.cat(pair, -1) for pair in pairs)
        return Weights(shift, word, arc, self.lengths)

    def with_best_directions(self) -> Weights:
        """Keep only the likelier direction of each reduction."""
        worse = torch.ones_like(self.arc, dtype=torch.bool)
        worse.scatter_(-2, self.arc.argmax(-2, keepdim=True), False)
        return replace(self, arc=self.arc.masked_fill(worse, IMPOSSIBLE))


class Semiring(Protocol):
    @property
    def size(self) -> int: ...

    def add(self, entries: Tensor) -> tuple[Tensor, Tensor]:
        """Reduce many entries to ``size``; also say which ones those were."""


class Total:
    size = 1

    def add(self, entries: Tensor) -> tuple[Tensor, Tensor]:
        total = entries.logsumexp(-2, keepdim=True)
        return total, torch.zeros_like(total[..., 0], dtype=torch.long)


@dataclass(frozen=True)
class Best:
    size: int

    def add(self, entries: Tensor) -> tuple[Tensor, Tensor]:
        chosen = entries[..., 0].topk(self.size).indices
        return entries.take_along_dim(chosen[..., None], -2), chosen


def _times(first: Tensor, second: Tensor) -> Tensor:
    return (first.unsqueeze(-2) + second.unsqueeze(-3)).flatten(-3, -2)


def _diagonal(table: Tensor, width: int) -> Tensor:
    return table.diagonal(width, 1, 2).movedim(-1, 1)


class Chart:
    """All derivations of a batch of sentences.

    Given the ``complete`` chart of the same weights, this one leaves out the probability
    of the token at the front of the buffer.
    """

    def __init__(self, weights: Weights, semiring: Semiring, complete: Chart | None = None) -> None:
        self._weights, self._semiring, self._complete = weights, semiring, complete
        self._rows = torch.arange(len(weights.lengths), device=weights.lengths.device)
        self._size = weights.shift.shape[1]
        blank = torch.zeros_like(weights.word[:, 0, 0])
        self._one = pad(blank, (0, 0, 0, semiring.size - 1), value=IMPOSSIBLE)
        self._inside, self._splits = self._fill()

    def _fill(self) -> tuple[Tensor, np.ndarray]:
        """I[i,j] = Σ_k I[i,k] · shift(i,k) · word(i,k) · I[k,j] · arc(k,j), by width.

        Both results are indexed by sentence, width j − i, and start i.
        """
        weights, size = self._weights, self._size
        positions = torch.arange(size, device=self._rows.device)
        cells = [self._one[:, None].expand(-1, size - width, -1, -1) for width in (0, 1)]
        splits = [torch.zeros_like(cell[..., 0], dtype=torch.long) for cell in cells]
        lefts = rights = cells[1][:, :, None][:, :, :0]
        for width in range(2, size):
            before = self._complete._inside[:, width - 1] if self._complete else cells[-1]
            starts = positions[: size - width, None]
            shifted = before[:, : len(starts)] + _diagonal(weights.shift, width - 1)[:, :-1]
            generated = shifted + _diagonal(weights.word, width - 1)[:, :-1]
            earlier = lefts[:, :-1]
            lefts = torch.cat([earlier, generated[:, :, None]], 2)
            opened = torch.cat([earlier, shifted[:, :, None]], 2) if self._complete else lefts
            rights = torch.cat([cells[-1][:, 1:, None], rights[:, 1:]], 2)
            arcs = weights.arc[:, starts + positions[1:width], starts + width, (starts == 0).long()]
            cell, split = self._semiring.add(_times(opened, _times(rights, arcs)).flatten(2, 3))
            cells.append(cell)
            splits.append(split)
        return (
            torch.stack([pad(cell, (0, 0, 0, 0, 0, w)) for w, cell in enumerate(cells)], 1),
            torch.stack([pad(split, (0, 0, 0, w)) for w, split in enumerate(splits)], 1)
            .cpu()
            .numpy(),
        )

    @cached_property
    def _forward(self) -> tuple[Tensor, Tensor, np.ndarray]:
        """F and G of each position, and which entries they were made from."""
        weights, complete = self._weights, self._complete
        prefixes, shifts = [self._one + weights.word[:, 0, 0]], [self._one]
        sources = np.zeros((2, len(self._rows), self._size, self._semiring.size), np.int64)
        for front in range(1, self._size - 1):
            before = torch.stack(prefixes, 1)
            if complete:
                newest = complete.partial[:, front - 1, None]
                before = torch.cat([complete.prefixes[:, : front - 1], newest], 1)
            tops = torch.arange(front, device=self._rows.device)
            spans = self._inside[:, front - tops, tops] + weights.shift[:, :front, front]
            shifted = _times(before, spans)
            generated = shifted + weights.word[:, :front, front]
            for kind, (cells, entries) in enumerate(((prefixes, generated), (shifts, shifted))):
                cell, source = self._semiring.add(entries.flatten(1, 2))
                cells.append(cell)
                sources[kind, :, front] = source.cpu().numpy()
        return torch.stack(prefixes, 1), torch.stack(shifts, 1), sources

    @property
    def prefixes(self) -> Tensor:
        """(batch, t, entries, channels) derivations that have just generated token t + 1."""
        return self._forward[0]

    @property
    def partial(self) -> Tensor:
        """(batch, t, entries, channels) derivations that end with the shift of token t."""
        return self._forward[1]

    @property
    def sentences(self) -> Tensor:
        """(batch, entries, channels) whole derivations."""
        weights = self._weights
        return self._inside[self._rows, weights.lengths + 1, 0] + weights.word[:, 0, 0]

    def actions(self, sentence: int, rank: int = 0) -> str:
        """Spell out one of the best whole derivations."""
        return self._spell(sentence, 0, int(self._weights.lengths[sentence]) + 1, rank)

    def partial_actions(self, sentence: int, token: int, rank: int) -> str:
        """Spell out one of the best derivations that end with the shift of a token."""
        size, actions = self._semiring.size, ""
        chart, is_shift = self, True
        while token:
            source = chart._forward[2][int(is_shift), sentence, token, rank]
            top, rank, inner = map(int, np.unravel_index(source, (token, size, size)))
            actions = chart._spell(sentence, top, token, inner) + "S" + actions
            is_shift = chart._complete is not None and top == token - 1
            chart, token = chart._complete or chart, top
        return actions

    def _spell(self, sentence: int, start: int, end: int, rank: int) -> str:
        if end == start + 1:
            return ""
        shape = (end - start - 1, self._semiring.size, self._semiring.size, 2)
        split = self._splits[sentence, end - start, start, rank]
        offset, left, right, direction = map(int, np.unravel_index(split, shape))
        middle = start + 1 + offset
        halves = (
            (self._complete or self)._spell(sentence, start, middle, left),
            self._spell(sentence, middle, end, right),
        )
        return "S".join(halves) + "LR"[direction]
