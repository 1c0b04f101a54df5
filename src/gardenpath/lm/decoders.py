"""From logits to drawn tokens."""

import torch
from torch import Tensor

from gardenpath.lm.head import BLOCK
from gardenpath.lm.sampler import Sampler

_GROUP = 32
# exp() of anything lower is a denormal number, on which processors are very slow.
_NEGLIGIBLE = -60.0
_BISECTIONS = 30


def noise_width(columns: int) -> int:
    """Count the random numbers that one draw takes."""
    return columns // BLOCK + BLOCK // _GROUP + _GROUP


class Distributions:
    """Next-token distributions under a sampler's decoder. The logits are used up.

    Attributes
    ----------
    entropies : (rows,) in nats
    """

    def __init__(self, logits: Tensor, sampler: Sampler) -> None:
        logits = logits.sub_(logits.amax(1, keepdim=True))
        if sampler.temperature != 1:
            logits.div_(sampler.temperature)
        self._logits = logits
        floored = logits.clamp(min=_NEGLIGIBLE)
        self._weights = weights = floored.exp()
        if sampler.top_k is not None:
            weights.mul_(logits >= _kth_largest(logits, sampler.top_k))
        if sampler.top_p < 1:
            weights.mul_(_lowest_with_mass(-floored, weights, sampler.top_p))
        if sampler.typical < 1:
            mean = (weights * floored).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
            weights.mul_(_lowest_with_mass((floored - mean).abs_(), weights, sampler.typical))
        self._groups = weights.unflatten(1, (-1, BLOCK // _GROUP, _GROUP)).sum(-1)
        self._blocks = self._groups.sum(-1)
        total = self._blocks.sum(1)
        self._log_total = total.log()
        self.entropies = self._log_total - floored.mul_(weights).sum(1) / total

    def draw(self, rows: Tensor, noise: Tensor) -> Tensor:
        """Draw a column for each of ``rows``, given (n, `noise_width`) exponential variates.

        The draw is a race among blocks, then groups, then tokens. That needs a hundred random
        numbers, not one for each token of the vocabulary; and unlike a search of the cumulative
        sum, it is almost never changed by rounding.
        """
        blocks, groups, tokens = noise.split([self._blocks.shape[1], BLOCK // _GROUP, _GROUP], 1)
        block = (self._blocks[rows] / blocks).argmax(1)
        group = block * (BLOCK // _GROUP) + (self._groups[rows, block] / groups).argmax(1)
        weights = self._weights.unflatten(1, (-1, _GROUP))[rows, group]
        return group * _GROUP + (weights / tokens).argmax(1)

    def log_probabilities(self, rows: Tensor, columns: Tensor) -> Tensor:
        values = self._logits[rows, columns] - self._log_total[rows]
        return values.masked_fill(self._weights[rows, columns] == 0, -torch.inf)


def _kth_largest(logits: Tensor, k: int) -> Tensor:
    # The k largest lie in the k groups with the largest maxima.
    groups = logits.unflatten(1, (-1, _GROUP))
    best = groups.amax(-1).topk(min(k, groups.shape[1]), sorted=False).indices
    candidates = groups[torch.arange(len(best), device=best.device)[:, None], best].flatten(1)
    return candidates.topk(min(k, candidates.shape[1])).values[:, -1:]


def _lowest_with_mass(keys: Tensor, weights: Tensor, share: float) -> Tensor:
    """Mark the fewest tokens, by rising key, that hold a share of the weight. Sorting is slower."""
    wanted = share * weights.sum(1, keepdim=True)
    low, high = torch.full_like(wanted, -1), torch.full_like(wanted, -_NEGLIGIBLE)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        enough = weights.where(keys <= middle, 0).sum(1, keepdim=True) >= wanted
        low, high = low.where(enough, middle), middle.where(enough, high)
    return keys <= high
