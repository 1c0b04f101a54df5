"""A loaded language model."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from gardenpath.core import defaults
from gardenpath.core.errors import InputError
from gardenpath.lm import attention, kernels
from gardenpath.lm.forest import Forest, Numbers
from gardenpath.lm.head import Head, LogitTransform
from gardenpath.lm.network import Network, Replacements
from gardenpath.lm.vocabulary import Vocabulary
from gardenpath.pretrained.devices import choose_device
from gardenpath.pretrained.loading import load_pretrained
from gardenpath.pretrained.source import ModelSource, locate


@dataclass(frozen=True, eq=False)
class _Route:
    """One way to compute the model: replacements for its layers, and its output layer."""

    layers: Replacements
    head: Head


def load_model(model: str = defaults.MODEL, *, device: str | None = None) -> "LanguageModel":
    """Load a causal model by hub name or folder. The last two stay in memory."""
    return _load(locate(model), choose_device(device))


@lru_cache(maxsize=2)
def _load(source: ModelSource, device: str) -> "LanguageModel":
    network, tokenizer = load_pretrained(source, transformers.AutoModelForCausalLM)
    with torch.inference_mode():
        return LanguageModel(source, network.to(device), tokenizer)


class LanguageModel:
    """A causal model with its vocabulary. Inputs and outputs are NumPy arrays.

    Attributes
    ----------
    max_window : the most tokens that it can take at once, or None without a limit
    """

    def __init__(self, source: ModelSource, model: Any, tokenizer: Any) -> None:
        self.source, self.device = source, model.device
        self.parameters = sum(weight.numel() for weight in model.parameters())
        rows = len(model.get_output_embeddings().weight)
        self.vocabulary = Vocabulary(tokenizer, model.config.get_text_config(), rows)
        self.network = Network(model, source.name, self.vocabulary.size)
        limits = ("max_position_embeddings", "max_seq_len", "max_target_positions")
        found = (getattr(self.network.config, name, None) for name in limits)
        self.max_window: int | None = next((n for n in found if n and n > 0), None)
        self._transform = LogitTransform.of(self.network, source.name)
        self._routes: dict[str, _Route] = {}
        # Once glibc has freed a block this large it keeps smaller ones, and stops handing
        # every layer's activations back to the system only to fault them in again.
        np.empty(31 * 2**20, np.uint8)
        # A pass swaps parts of the shared model in and out.
        self._lock = threading.RLock()

    def kernel(self, *, fast: bool) -> str:
        """Name the matrix product. The fast one first spends time on packing the weights."""
        return kernels.best_kernel(self.device) if fast else kernels.PLAIN

    def measure(
        self,
        forest: Forest,
        nodes: np.ndarray,
        targets: np.ndarray,
        needs: Collection[str],
        *,
        fast: bool = False,
    ) -> dict[str, np.ndarray]:
        """Measure the distribution after each of ``nodes``, where ``targets`` came next."""
        with self._lock, torch.inference_mode():
            route = self._route(self.kernel(fast=fast))
            final = self.network.run(forest, kernels=route.layers).final
            distinct, states = np.unique(nodes, return_inverse=True)
            return route.head.reduce(final[distinct], states, targets, needs)

    def hidden_states(self, forest: Forest, layers: Sequence[int]) -> list[torch.Tensor]:
        """Return (n_nodes, width) for each layer; 0 is the embeddings."""
        with self._lock, torch.inference_mode():
            states = self.network.run(
                forest, layers=layers, kernels=self._route(self.kernel(fast=True)).layers
            )
            return list(states.layers.values())

    @torch.inference_mode()
    def mean_embeddings(self, sequences: Sequence[list[int]], *, positions: bool) -> np.ndarray:
        """Return (n, width) means of the input embeddings, with or without position vectors."""
        lengths = np.array([len(sequence) for sequence in sequences])
        starts = np.cumsum(lengths) - lengths
        places = np.arange(lengths.sum()) - np.repeat(starts, lengths) if positions else None
        vectors = self.network.embeddings(np.concatenate(sequences), places)
        sums = torch.segment_reduce(
            vectors, "mean", lengths=torch.from_numpy(lengths).to(self.device)
        )
        return sums.cpu().numpy()

    def context(self, *, fast: bool = False) -> "Context":
        """Start an empty context, to be extended token by token or many at a time."""
        return Context(self, fast)

    def _route(self, kernel: str) -> _Route:
        with self._lock, torch.inference_mode():
            if kernel not in self._routes:
                self._routes[kernel] = _Route(
                    kernels.replacements(self.network.model, kernel),
                    Head(self.network, self.vocabulary, self._transform, kernel),
                )
            return self._routes[kernel]


@dataclass(frozen=True, eq=False)
class Step:
    """The nodes that one call added to a `Context`.

    Attributes
    ----------
    nodes : (n,) their numbers, to name as parents later
    hidden : (n, width) for each layer asked for; 0 is the embeddings
    final : (n, width) what the output layer is given
    """

    nodes: np.ndarray
    hidden: dict[int, np.ndarray]
    final: torch.Tensor
    _head: Head

    def log_probabilities(self, rows: slice | Sequence[int] = slice(None)) -> np.ndarray:
        """Return the next-token distribution after these rows, (n, vocabulary size)."""
        with torch.inference_mode():
            return self._head.log_probabilities(self.final[rows]).cpu().numpy()


class Context:
    """A growing tree of tokens. All continuations of a node share its cached states."""

    def __init__(self, model: LanguageModel, fast: bool) -> None:
        self._model, self._fast = model, fast
        self._cache: attention.KeysAndValues = []
        self.forest = Forest.empty()

    def head(self, rows: int) -> Head:
        """Return the output layer in the form that is quickest for so many rows."""
        return self._route(rows).head

    def _route(self, rows: int) -> _Route:
        device = self._model.device
        return self._model._route(
            kernels.best_kernel(device, rows) if self._fast else kernels.PLAIN
        )

    def truncate(self, size: int) -> None:
        """Forget all but the first nodes."""
        self.forest = self.forest.first(size)

    def extend(
        self,
        tokens: Numbers,
        parents: Numbers | None = None,
        *,
        layers: Sequence[int] = (),
    ) -> Step:
        """Add each token under its parent node; by default, each after the one before."""
        first = len(self.forest)
        if parents is None:
            parents = range(first - 1, first + len(tokens) - 1)
        forest = self.forest.grown(tokens, parents)
        if (limit := self._model.max_window) and forest.depths.max() >= limit:
            raise InputError(f"{self._model.source.name} takes at most {limit} tokens at once.")
        route = self._route(len(tokens))
        with self._model._lock, torch.inference_mode():
            states = self._model.network.run(
                forest, first=first, cache=self._cache, layers=layers, kernels=route.layers
            )
        self.forest = forest
        hidden = {layer: values.cpu().numpy() for layer, values in states.layers.items()}
        return Step(np.arange(first, len(forest)), hidden, states.final, route.head)
