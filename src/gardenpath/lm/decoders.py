"""From logits to drawn tokens."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gardenpath.lm.head import BLOCK, Head, row_groups
from gardenpath.lm.kernels import NEGLIGIBLE
from gardenpath.lm.sampler import Sampler

_GROUP = 32
_BISECTIONS = 30


def noise_width(columns: int) -> int:
    """Count the random numbers that one draw takes."""
    return columns // BLOCK + BLOCK // _GROUP + _GROUP


class Distributions:
    """The next-token distributions after some states, under a sampler's decoder.

    Attributes
    ----------
    entropies : (rows,) in nats
    """

    def __init__(self, head: Head, final: Tensor, sampler: Sampler) -> None:
        tiles = head.logits(final)
        if sampler.temperature != 1:
            tiles = (tile.div_(sampler.temperature) for tile in tiles)
        if sampler.top_k is not None or sampler.top_p < 1 or sampler.typical < 1:
            for parts in row_groups(whole := list(tiles)):
                _truncate(parts, sampler)
            tiles = iter(whole)
        self._blocks: list[Tensor] = []
        sums = []
        for tile in tiles:
            self._blocks += (blocks := tile.unflatten(1, (-1, BLOCK))).unbind(1)
            sums.append(head.sums(blocks, moments=True))
        peaks, masses, moments = (torch.cat(parts, 1) for parts in zip(*sums, strict=True))
        self._peaks = peaks.amax(1)
        peaks = (peaks - self._peaks[:, None]).clamp_(min=NEGLIGIBLE)
        self._masses = masses * (scales := peaks.exp())
        totals = self._masses.sum(1)
        self._log_totals = totals.log()
        self.entropies = self._log_totals - (scales * (moments + peaks * masses)).sum(1) / totals

    def draw(self, rows: Tensor, noise: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        """Draw a column for each of ``rows``, given (n, `noise_width`) exponential variates.

        The draw is a race among blocks, then groups, then tokens. That needs a hundred random
        numbers, not one for each token of the vocabulary; and unlike a search of the cumulative
        sum, it is almost never changed by rounding.

        Returns
        -------
        the columns, which are those ``given`` unless that is -1, and their log probabilities
        """
        blocks, groups, tokens = noise.split([len(self._blocks), BLOCK // _GROUP, _GROUP], 1)
        block = (self._masses[rows] / blocks).argmax(1).where(given < 0, given // BLOCK)
        numbers, logits = block.cpu().numpy(), noise.new_empty(len(rows), BLOCK)
        for number in np.unique(numbers).tolist():
            own = torch.from_numpy(np.flatnonzero(numbers == number)).to(rows.device)
            logits.index_copy_(0, own, self._blocks[number].index_select(0, rows[own]))
        logits.sub_(self._peaks[rows, None])
        weights = logits.clamp(min=NEGLIGIBLE).exp_().unflatten(1, (-1, _GROUP))
        each = torch.arange(len(rows), device=rows.device)
        group = (weights.sum(-1) / groups).argmax(1)
        place = group * _GROUP + (weights[each, group] / tokens).argmax(1)
        place = place.where(given < 0, given % BLOCK)
        return block * BLOCK + place, logits[each, place] - self._log_totals[rows]


def _truncate(parts: Sequence[Tensor], sampler: Sampler) -> None:
    """Set the logits that the decoder leaves out to -inf, in all the parts of some rows."""
    logits = torch.cat(list(parts), 1)
    kept = logits >= (-torch.inf if sampler.top_k is None else _kth_largest(logits, sampler.top_k))
    if sampler.top_p < 1 or sampler.typical < 1:
        floored = (logits - logits.amax(1, keepdim=True)).clamp_(min=NEGLIGIBLE)
        weights = floored.exp().mul_(kept)
        if sampler.top_p < 1:
            kept &= _lowest_with_mass(-floored, weights, sampler.top_p)
        if sampler.typical < 1:
            mean = (weights.mul_(kept) * floored).sum(1, keepdim=True) / weights.sum(
                1, keepdim=True
            )
            kept &= _lowest_with_mass((floored - mean).abs_(), weights, sampler.typical)
    sizes = [part.shape[1] for part in parts]
    torch.split_with_sizes_copy(logits.where(kept, -torch.inf), sizes, 1, out=list(parts))


def _kth_largest(logits: Tensor, k: int) -> Tensor:
    # The k largest lie in the k groups with the largest maxima.
    groups = logits.unflatten(1, (-1, _GROUP))
    best = groups.amax(-1).topk(min(k, groups.shape[1]), sorted=False).indices
    candidates = groups[torch.arange(len(best), device=best.device)[:, None], best].flatten(1)
    return candidates.topk(min(k, candidates.shape[1])).values[:, -1:]


def _lowest_with_mass(keys: Tensor, weights: Tensor, share: float) -> Tensor:
    """Mark the fewest tokens, by rising key, that hold a share of the weight. Sorting is slower."""
    wanted = share * weights.sum(1, keepdim=True)
    low, high = torch.full_like(wanted, -1), torch.full_like(wanted, -NEGLIGIBLE)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        enough = weights.where(keys <= middle, 0).sum(1, keepdim=True) >= wanted
        low, high = low.where(enough, middle), middle.where(enough, high)
    return keys <= high
