"""Attention over a token forest, plugged into a model's own transformers code."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

from gardenpath.lm.forest import Forest

NAME = "gardenpath_forest"
_QUERIES_PER_BLOCK = 64
# Continuations have few ancestors in common, so most of a large block would be masked.
_QUERIES_PER_LATER_BLOCK = 24
_QUERIES_PER_DEEP_BLOCK = 192
_UNSUPPORTED = ("softcap", "s_aux", "position_bias", "alibi")


@dataclass
class _Stored:
    centre: torch.Tensor
    keys: torch.Tensor
    values: torch.Tensor


KeysAndValues = list[_Stored]


@dataclass(frozen=True)
class _Block:
    queries: slice
    keys: slice | torch.Tensor
    mask: torch.Tensor


class BlockAttention:
    """The nodes from ``first`` on attend to their ancestors and themselves, a block at a time."""

    def __init__(self, forest: Forest, first: int, device: torch.device) -> None:
        self._blocks = []
        start = first
        while start < len(forest):
            size = _QUERIES_PER_LATER_BLOCK if first else _QUERIES_PER_BLOCK
            if forest.depths[start] >= _QUERIES_PER_DEEP_BLOCK:
                size = _QUERIES_PER_DEEP_BLOCK
            stop = min(len(forest), start + size)
            keys, visible = _ancestry(forest, start, stop)
            is_run = keys[-1] - keys[0] + 1 == len(keys)
            self._blocks.append(
                _Block(
                    slice(start - first, stop - first),
                    slice(keys[0], stop) if is_run else torch.from_numpy(keys).to(device),
                    torch.where(torch.from_numpy(visible), 0.0, -torch.inf).to(device),
                )
            )
            start = stop

    def __call__(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        """Map (1, heads, nodes, width) inputs to (1, new nodes, heads, width)."""
        out = query.new_empty(1, query.shape[2], query.shape[1], value.shape[3])
        for block in self._blocks:
            out[:, block.queries] = torch.nn.functional.scaled_dot_product_attention(
                query[:, :, block.queries],
                _select(key, block.keys),
                _select(value, block.keys),
                attn_mask=block.mask,
                scale=scale,
                enable_gqa=key.shape[1] != query.shape[1],
            ).transpose(1, 2)
        return out


@dataclass(frozen=True, eq=False)
class Known:
    """What a float32 pass found: the usual centre of each layer's keys, and a start token's states.

    Every token attends to the start token, whose states are huge, so its rounding would cost as
    much as all the others' together.
    """

    start: int | None
    layers: KeysAndValues
    final: torch.Tensor


class ForestPass:
    """One pass over the nodes from ``first`` on.

    ``cache`` holds each layer's keys and values for the earlier nodes and is extended
    in place. Without one, nothing is kept.

    Attributes
    ----------
    starts : the new nodes that take the ``known`` states
    """

    def __init__(
        self,
        forest: Forest,
        first: int,
        cache: KeysAndValues | None,
        attention: Callable[..., torch.Tensor],
        known: Known | None,
    ) -> None:
        self._first, self._cache, self._layer = first, cache, 0
        self._attention, self._known = attention, known
        is_start = (forest.depths[first:] == 0) & (forest.tokens[first:] == (known and known.start))
        self.starts = np.flatnonzero(is_start).tolist()

    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        cache, layer = self._cache, self._layer
        self._layer += 1
        known = self._known and self._known.layers[layer]
        earlier = cache[layer] if cache and layer < len(cache) else known
        # Shifting all keys alike changes no attention weight. Pythia's share an offset so
        # large that float32 would otherwise lose 0.003 nats, differently in each batch.
        centre = earlier.centre if earlier else key.mean(2, keepdim=True)
        key = key - centre
        if known and self.starts:
            key[:, :, self.starts] = known.keys[:, :, :1]
            value[:, :, self.starts] = known.values[:, :, :1]
        if cache is not None:
            if layer == len(cache):
                cache.append(_Stored(centre, key[:, :, :0], value[:, :, :0]))
            key = cache[layer].keys = _append(cache[layer].keys, key, self._first)
            value = cache[layer].values = _append(cache[layer].values, value, self._first)
        return self._attention(query, key, value, scale)


def _select(states: torch.Tensor, nodes: slice | torch.Tensor) -> torch.Tensor:
    if isinstance(nodes, slice):
        return states[:, :, nodes]
    return states[0].transpose(0, 1).index_select(0, nodes).transpose(0, 1)[None]


def _append(store: torch.Tensor, new: torch.Tensor, used: int) -> torch.Tensor:
    needed = used + new.shape[2]
    if needed > store.shape[2]:
        # Each node's heads lie together, so that picking nodes copies whole rows.
        larger = store.new_empty(1, max(needed, 2 * used), store.shape[1], store.shape[3])
        larger = larger.transpose(1, 2)
        larger[:, :, :used] = store[:, :, :used]
        store = larger
    store[:, :, used:needed] = new
    return store


def _ancestry(forest: Forest, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes that ``start:stop`` can see, and which of them each one sees."""
    visible = np.zeros((stop - start, stop), bool)
    for row, parent in enumerate(forest.parents[start:stop].tolist()):
        if parent >= start:
            visible[row] = visible[parent - start]
        else:
            for run in forest.runs(parent):
                visible[row, run] = True
        visible[row, start + row] = True
    keys = np.flatnonzero(visible.any(0))
    return keys, np.ascontiguousarray(visible[:, keys])


current_pass: ContextVar[ForestPass] = ContextVar("current_pass")


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if any(options.get(name) is not None for name in _UNSUPPORTED):
        raise NotImplementedError("This model's attention is not plain scaled dot products.")
    return current_pass.get().attend(query, key, value, scaling), None


AttentionInterface.register(NAME, _attention)
