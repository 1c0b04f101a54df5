"""The heads that turn a causal encoding into probabilities of steps, labels and tags."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from gardenpath.grammar import arc_hybrid
from gardenpath.parsers.dependency.chart import IMPOSSIBLE, Chart, Total, Weights
from gardenpath.parsers.dependency.lexicon import Lexicon
from gardenpath.parsers.encoder import Encoder, padded

WIDTH = 512
_HIDDEN = 256
_WORD_RANK = 48
_FARTHEST = 24
_PADDING = -100
# The tagger also learns to do without the next token, as measures of a prefix need.
_LOOK_AHEAD = 0.7


@dataclass(frozen=True)
class Example:
    """A training sentence, in numbers."""

    pieces: list[list[int]]
    entries: list[int]
    heads: Sequence[int]
    labels: list[int]
    tags: list[int]
    actions: str


class _PairLayer(nn.Module):
    """A hidden layer on two positions: their vectors, their product and their distance."""

    def __init__(self) -> None:
        super().__init__()
        self.top, self.front = nn.Linear(WIDTH, 2 * _HIDDEN), nn.Linear(WIDTH, 2 * _HIDDEN)
        self.distance = nn.Embedding(_FARTHEST + 1, _HIDDEN)
        nn.init.normal_(self.distance.weight, std=0.1)

    def forward(self, states: Tensor, tops: Tensor, fronts: Tensor) -> Tensor:
        top, top_factor = (part.index_select(1, tops) for part in self.top(states).chunk(2, -1))
        front, factor = (part.index_select(1, fronts) for part in self.front(states).chunk(2, -1))
        distance = self.distance((fronts - tops).clamp(max=_FARTHEST))
        return torch.addcmul(top + front + distance, top_factor, factor)


def _classifier(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Dropout(0.1), nn.Linear(_HIDDEN, outputs)
    )


class DependencyNetwork(nn.Module):
    """p(word | top, front) is factorised as p(class | top, front) · p(word | class, front)."""

    classes: Tensor

    def __init__(
        self, encoder: Encoder, lexicon: Lexicon, labels: int, tags: int, *, masks: bool
    ) -> None:
        super().__init__()
        self.encoder, self._masks = encoder, masks
        self.register_buffer("classes", torch.tensor(lexicon.classes), persistent=False)
        self.dropout = nn.Dropout(0.1)
        self.step_layer, self.steps = _PairLayer(), nn.Linear(_HIDDEN, 2)
        self.class_layer = _PairLayer()
        self.class_scores = nn.Linear(_HIDDEN, max(lexicon.classes) + 1)
        self.word_scores = nn.Sequential(
            nn.Linear(WIDTH, _WORD_RANK), nn.Tanh(), nn.Linear(_WORD_RANK, len(lexicon.entries))
        )
        self.labeller = _classifier(3 * WIDTH, labels)
        self.tagger = _classifier(2 * WIDTH, tags)

    def weights(self, states: Tensor, entries: Sequence[list[int]]) -> Weights:
        """Score every step of each sentence; ``entries`` are its tokens and its end."""
        size, device = states.shape[1], states.device
        generated = pad(padded(entries, device), (0, 1))
        classes = self.classes[generated]
        tops, fronts = pad(torch.triu_indices(size, size, 1, device=device), (1, 0))
        steps = self.steps(self.step_layer(states, tops, fronts).relu())
        by_class = self.class_scores(self.class_layer(states, tops, fronts).tanh())
        word = by_class.log_softmax(-1).gather(-1, classes[:, fronts, None])
        # The choice within a class tells nothing of the tree, so it does not train the encoder.
        scores = self.word_scores(states.detach())
        within = scores.masked_fill(self.classes != classes[..., None], IMPOSSIBLE).log_softmax(-1)
        word = word + within.gather(-1, generated[..., None])[:, fronts]
        tables = states.new_zeros(len(states), size, size, 3)
        tables[:, tops, fronts] = torch.cat([steps, word], -1)
        reduce, leftward, word = (tables if self.training else tables.double()).unbind(-1)
        lengths = torch.tensor([len(one) - 1 for one in entries], device=device)
        return Weights.of(reduce, leftward, word, lengths, masks=self._masks)

    def label_scores(self, states: Tensor, heads: Tensor) -> Tensor:
        """(batch, tokens, labels). An arc is never made before the next token is known."""
        governors = states.take_along_dim(heads[..., None], 1)
        return self.labeller(torch.cat([states[:, 1:-1], states[:, 2:], governors], -1))

    def tag_scores(self, states: Tensor, following: Tensor) -> Tensor:
        """Score tags. ``following`` is the next token's state, or 0 where that is not known."""
        return self.tagger(torch.cat([states, following], -1))

    def loss(self, examples: Sequence[Example], joint_weight: float) -> Tensor:
        """Sum −log p(derivation | words), a share of −log p(derivation, words), and the rest."""
        states = self.dropout(self.encoder([one.pieces for one in examples]))
        device = states.device
        weights = self.weights(states, [one.entries for one in examples])
        joint = _log_probability(weights, [one.actions for one in examples])
        loss = -joint
        if joint_weight < 1:
            loss = loss + (1 - joint_weight) * Chart(weights, Total()).sentences.sum()
        heads = padded([one.heads for one in examples], device)
        looks_ahead = torch.rand(*heads.shape, 1, device=device) < _LOOK_AHEAD
        for scores, targets in (
            (self.label_scores(states, heads), [one.labels for one in examples]),
            (
                self.tag_scores(states[:, 1:-1], states[:, 2:] * looks_ahead),
                [one.tags for one in examples],
            ),
        ):
            loss = loss + cross_entropy(
                scores.flatten(0, 1), padded(targets, device, _PADDING).flatten(), reduction="sum"
            )
        return loss


def _log_probability(weights: Weights, derivations: Sequence[str]) -> Tensor:
    shifts, arcs = [], []
    for row, actions in enumerate(derivations):
        for action, top, beneath, front in arc_hybrid.replay(actions):
            if action == "S":
                shifts.append((row, top, front))
            else:
                arcs.append((row, top, front, int(beneath == 0), "LR".index(action)))
    shifted = (weights.shift + weights.word)[torch.tensor(shifts).unbind(1)]
    popped = weights.arc[torch.tensor(arcs).unbind(1)]
    return weights.word[:, 0, 0].sum() + shifted.sum() + popped.sum()
