"""Running a transformers model over a token forest, up to its output layer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from gardenpath.core.errors import InputError
from gardenpath.lm import attention
from gardenpath.lm.forest import ROOT, Forest

Replacements = Mapping[torch.nn.Module, Callable[[torch.Tensor], torch.Tensor]]

_TOKENS_PER_PLAIN_BATCH = 1024
_LOCAL_ATTENTION = ("sliding_window", "attention_chunk_size", "original_max_position_embeddings")


@dataclass(frozen=True, eq=False)
class States:
    """What the model computed at each new node.

    Attributes
    ----------
    final : (n_nodes, width) the input of the output layer
    layers : (n_nodes, width) for each layer asked for; 0 is the embeddings
    """

    final: torch.Tensor
    layers: dict[int, torch.Tensor] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Kernels:
    """What stands in for parts of the model's own code."""

    layers: Replacements = field(default_factory=dict)
    attend: Callable[[Forest, int, torch.device], Any] = attention.BlockAttention
    known: attention.Known | None = None


_OWN = Kernels()


@contextmanager
def replaced(replacements: Replacements) -> Iterator[None]:
    """Swap some modules' computations for the duration, leaving their weights in place."""
    for module, forward in replacements.items():
        module.forward = forward
    try:
        yield
    finally:
        for module in replacements:
            del module.forward


class Network:
    """A causal model, run on whole forests where that provably gives the same states.

    Other models (ALiBi, recurrent, local attention) run one path a row, in their own way.
    """

    def __init__(self, model: Any, name: str, vocabulary_size: int) -> None:
        self.model = model
        self.output_layer = model.get_output_embeddings()
        self.config = model.config.get_text_config()
        self._own_attention = model.config._attn_implementation
        spans = [getattr(self.config, setting, None) for setting in _LOCAL_ATTENTION]
        self._global_span = min((span for span in spans if span), default=np.inf)
        limits = ("max_position_embeddings", "max_seq_len", "max_target_positions")
        found = (getattr(self.config, name, None) for name in limits)
        self.max_window: int | None = next((n for n in found if n and n > 0), None)
        self.shares_prefixes = self._probe(name, vocabulary_size)

    @property
    def deepest_forest(self) -> float:
        """The most tokens on a path that still runs as part of a forest."""
        return min(self._global_span, self.max_window or np.inf) if self.shares_prefixes else 0

    def run(
        self,
        forest: Forest,
        *,
        first: int = 0,
        cache: attention.KeysAndValues | None = None,
        layers: Sequence[int] = (),
        kernels: Kernels = _OWN,
    ) -> States:
        """Compute the nodes from ``first`` on. Earlier ones must be in ``cache``."""
        with replaced(kernels.layers):
            if forest.depths.max() < self.deepest_forest:
                return self._run_forest(forest, first, cache, layers, kernels)
            return self._run_paths(forest, first, layers)

    def embeddings(self, tokens: Any, positions: Any = None) -> torch.Tensor:
        """Return input embeddings, plus those of the positions if the model adds such."""
        vectors = self.model.get_input_embeddings().weight[tokens]
        if positions is not None and hasattr(self.model.base_model, "wpe"):
            return vectors + self.model.base_model.wpe.weight[positions]
        return vectors

    def _forward(self, layers: Sequence[int], **inputs: torch.Tensor) -> list[torch.Tensor]:
        captured = []

        def capture(final: torch.Tensor) -> torch.Tensor:
            captured.append(final)
            return final[..., :0]

        with replaced({self.output_layer: capture}):
            output = self.model(**inputs, use_cache=False, output_hidden_states=bool(layers))
        return captured + [output.hidden_states[layer] for layer in layers]

    def _run_forest(
        self,
        forest: Forest,
        first: int,
        cache: attention.KeysAndValues | None,
        layers: Sequence[int] = (),
        kernels: Kernels = _OWN,
    ) -> States:
        device = self.model.device
        tokens = torch.from_numpy(forest.tokens[None, first:]).to(device)
        depths = torch.from_numpy(forest.depths[None, first:]).to(device)
        attend = kernels.attend(forest, first, device)
        this_pass = attention.ForestPass(forest, first, cache, attend, kernels.known)
        handle = attention.current_pass.set(this_pass)
        self.model.config._attn_implementation = attention.NAME
        try:
            final, *hidden = self._forward(layers, input_ids=tokens, position_ids=depths)
        finally:
            self.model.config._attn_implementation = self._own_attention
            attention.current_pass.reset(handle)
        if kernels.known and this_pass.starts:
            final[0, this_pass.starts] = kernels.known.final
        return States(final[0], {n: states[0] for n, states in zip(layers, hidden, strict=True)})

    def _run_paths(self, forest: Forest, first: int, layers: Sequence[int]) -> States:
        leaves = np.setdiff1d(np.arange(first, len(forest)), forest.parents)
        paths = sorted((forest.path(leaf) for leaf in leaves.tolist()), key=len, reverse=True)
        outputs: list[torch.Tensor] = []
        while paths:
            count = max(1, _TOKENS_PER_PLAIN_BATCH // len(paths[0]))
            batch, paths = paths[:count], paths[count:]
            # Padding on the right needs no mask: a causal model cannot see it.
            nodes = np.array([path + [ROOT] * (len(batch[0]) - len(path)) for path in batch])
            tokens = torch.from_numpy(forest.tokens[nodes]).to(self.model.device)
            computed = self._forward(layers, input_ids=tokens, attention_mask=tokens >= 0)
            outputs = outputs or [s.new_empty(len(forest) - first, s.shape[-1]) for s in computed]
            found, places = np.unique(nodes, return_index=True)
            for output, states in zip(outputs, computed, strict=True):
                output[found[found >= first] - first] = states.flatten(0, 1)[places[found >= first]]
        return States(outputs[0], dict(zip(layers, outputs[1:], strict=True)))

    def _probe(self, name: str, vocabulary_size: int) -> bool:
        """Check that the model is causal, and whether a forest reproduces its states."""
        tokens = np.linspace(0, vocabulary_size - 1, 10, dtype=int)[1:-1]
        forest = Forest.empty().grown(tokens.tolist(), [ROOT, 0, 1, 2, 1, 4, 5, 6])
        rows = torch.tensor(tokens[[[0, 1, 2, 3], [0, 1, 4, 5]]], device=self.model.device)
        [plain] = self._forward((), input_ids=rows, attention_mask=rows >= 0)
        if not _agree(plain[0, :2], plain[1, :2]):
            raise InputError(
                f"The model {name!r} looks at later words, so it gives no surprisal. "
                "Use a causal model such as GPT-2, not a masked one such as BERT."
            )
        if not self.model.is_backend_compatible():
            return False
        cache: attention.KeysAndValues = []
        start = Forest.empty().grown(tokens[:2].tolist(), [ROOT, 0])
        try:
            self._run_forest(start, 0, cache)
            packed = self._run_forest(forest, 2, cache).final
        except NotImplementedError, RuntimeError, TypeError, ValueError, AttributeError:
            return False
        return _agree(packed[:4], plain[:, 2:].flatten(0, 1))


def _agree(first: torch.Tensor, second: torch.Tensor) -> bool:
    return bool((first - second).norm() <= 1e-4 * second.norm())
