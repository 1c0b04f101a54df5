"""Syntactic surprisal over the k best partial derivations (Franzluebbers, 2023)."""

from functools import cached_property

import numpy as np
from torch import Tensor

from gardenpath.parsers.dependency.chart import IMPOSSIBLE, Best, Chart, Total, Weights


class Derivations:
    """The ``k`` best derivations at every token, under each variant's ranking.

    ``transitions`` ranks and scores by the steps alone. ``full`` ranks and scores by steps
    and words. ``informed`` ranks like ``full`` and scores like ``transitions``.
    ``prediction`` is ``full`` without the probability of the newest word.
    With ``k=None``, all derivations are summed.
    """

    def __init__(self, weights: Weights, k: int | None) -> None:
        self._weights = weights
        self._semiring = Total() if k is None else Best(k)

    @cached_property
    def _transitions(self) -> Chart:
        return Chart(self._weights.without_words(), self._semiring)

    @cached_property
    def _joint(self) -> Chart:
        return Chart(self._both, self._semiring)

    @cached_property
    def _prediction(self) -> Chart:
        return Chart(self._both, self._semiring, complete=self._joint)

    @cached_property
    def _both(self) -> Weights:
        return self._weights.carrying(self._weights.without_words())

    def ranking(self, variant: str) -> Chart:
        if variant == "transitions":
            return self._transitions
        return self._prediction if variant == "prediction" else self._joint

    def surprisal(self, variant: str) -> np.ndarray:
        """Return (batch, tokens, k) nats; entry k − 1 sums over the best k derivations."""
        channel = int(variant == "informed")
        now = _totals(self.ranking(variant).partial, channel)
        before = _totals(self._joint.partial, 0) if variant == "prediction" else now
        values = (before[:, :-1] - now[:, 1:]).cpu().numpy()
        # Only reranking can make a value negative; anything else is rounding.
        return values if variant == "informed" else np.maximum(values, 0)


def _totals(entries: Tensor, channel: int) -> Tensor:
    exists = entries[..., 0] > IMPOSSIBLE / 2
    return entries[..., channel].masked_fill(~exists, IMPOSSIBLE).logcumsumexp(-1)
