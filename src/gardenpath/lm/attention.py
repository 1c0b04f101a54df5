"""Attention over a token forest, plugged into a model's own transformers code."""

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


class ForestPass:
    """One pass over the nodes from ``first`` on; each attends to its ancestors and itself.

    ``cache`` holds each layer's keys and values for the earlier nodes and is extended
    in place. Without one, nothing is kept.
    """

    def __init__(
        self, forest: Forest, first: int, cache: KeysAndValues | None, device: torch.device
    ) -> None:
        self._first, self._cache, self._layer = first, cache, 0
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

    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        """Map (1, heads, new nodes, width) inputs to (1, new nodes, heads, width)."""
        # Shifting all keys alike changes no attention weight. Pythia's share an offset so
        # large that float32 would otherwise lose 0.003 nats, differently in each batch.
        if self._cache is None:
            key = key - key.mean(2, keepdim=True)
        else:
            key, value = self._remember(self._cache, key, value)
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

    def _remember(
        self, cache: KeysAndValues, key: torch.Tensor, value: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if self._layer == len(cache):
            cache.append(_Stored(key.mean(2, keepdim=True), key[:, :, :0], value[:, :, :0]))
        stored = cache[self._layer]
        stored.keys = _append(stored.keys, key - stored.centre, self._first)
        stored.values = _append(stored.values, value, self._first)
        self._layer += 1
        return stored.keys, stored.values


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
