"""A loaded language model."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from gardenpath.core import defaults
from gardenpath.core.errors import InputError
from gardenpath.lm import attention
from gardenpath.lm.forest import Forest, Numbers
from gardenpath.lm.head import Head
from gardenpath.lm.network import Network
from gardenpath.lm.routes import Route, Routes
from gardenpath.lm.vocabulary import Vocabulary
from gardenpath.pretrained.devices import choose_device
from gardenpath.pretrained.loading import load_pretrained
from gardenpath.pretrained.source import ModelSource, locate


def load_model(model: str = defaults.MODEL, *, device: str | None = None) -> LanguageModel:
    """Load a causal model by hub name or folder. The last two stay in memory."""
    return _load(locate(model), choose_device(device))


@lru_cache(maxsize=2)
def _load(source: ModelSource, device: str) -> LanguageModel:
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
        self.max_window = self.network.max_window
        # A pass swaps parts of the shared model in and out.
        self._lock = threading.RLock()
        self.routes = Routes(self.network, self.vocabulary, source.name, self._lock)
        # Once glibc has freed a block this large it keeps smaller ones, and stops handing
        # every layer's activations back to the system only to fault them in again.
        np.empty(31 * 2**20, np.uint8)

    def measure(
        self,
        forest: Forest,
        nodes: np.ndarray,
        targets: np.ndarray,
        needs: Collection[str],
        route: Route,
    ) -> dict[str, np.ndarray]:
        """Measure the distribution after each of ``nodes``, where ``targets`` came next."""
        with self._lock, torch.inference_mode():
            final = self.network.run(forest, kernels=route.kernels).final
            values: dict[str, np.ndarray] = defaultdict(lambda: np.empty(len(nodes)))
            for head, marks in self.routes.heads(route, final):
                if (own := marks[nodes]).any():
                    distinct, states = np.unique(nodes[own], return_inverse=True)
                    found = head.reduce(final[distinct], states, targets[own], needs)
                    for name, column in found.items():
                        values[name][own] = column
            return dict(values)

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

    def context(self, *, fast: bool = False, precision: str = "float32") -> Context:
        """Start an empty context, to be extended token by token or many at a time.

        ``fast`` allows kernels that first spend time on packing the weights, in that ``precision``.
        """
        return Context(self, fast, precision)


@dataclass(frozen=True, eq=False)
class Step:
    """The nodes that one call added to a `Context`.

    Attributes
    ----------
    nodes : (n,) their numbers, to name as parents later
    layers : (n, width) for each layer asked for; 0 is the embeddings
    final : (n, width) what the output layer is given
    """

    nodes: np.ndarray
    layers: dict[int, torch.Tensor]
    final: torch.Tensor
    _head: Head

    @cached_property
    def hidden(self) -> dict[int, np.ndarray]:
        """The ``layers`` as arrays."""
        return {layer: states.cpu().numpy() for layer, states in self.layers.items()}

    def log_probabilities(self, rows: slice | Sequence[int] = slice(None)) -> np.ndarray:
        """Return the next-token distribution after these rows, (n, vocabulary size)."""
        with torch.inference_mode():
            return self._head.log_probabilities(self.final[rows]).cpu().numpy()


class Context:
    """A growing tree of tokens. All continuations of a node share its cached states."""

    def __init__(self, model: LanguageModel, fast: bool, precision: str) -> None:
        self._model, self._fast, self._precision = model, fast, precision
        self._cache: attention.KeysAndValues = []
        self.forest = Forest.empty()

    def head(self, rows: int, *, rough: bool = False) -> Head:
        """Return the output layer in the form that is quickest for so many rows."""
        return self._route(rows, rough).head

    def _route(self, rows: int, rough: bool) -> Route:
        if not self._fast:
            return self._model.routes.floats(fast=False)
        return self._model.routes.for_estimates(self._precision, rough=rough, rows=rows)

    def truncate(self, size: int) -> None:
        """Forget all but the first nodes."""
        self.forest = self.forest.first(size)

    def extend(
        self,
        tokens: Numbers,
        parents: Numbers | None = None,
        *,
        layers: Sequence[int] = (),
        rough: bool = False,
    ) -> Step:
        """Add each token under its parent node; by default, each after the one before.

        ``rough`` allows eight-bit products, if the precision is ``auto``.
        """
        first = len(self.forest)
        if parents is None:
            parents = range(first - 1, first + len(tokens) - 1)
        forest = self.forest.grown(tokens, parents)
        if (limit := self._model.max_window) and forest.depths.max() >= limit:
            raise InputError(f"{self._model.source.name} takes at most {limit} tokens at once.")
        route = self._route(len(tokens), rough)
        with self._model._lock, torch.inference_mode():
            states = self._model.network.run(
                forest, first=first, cache=self._cache, layers=layers, kernels=route.kernels
            )
        self.forest = forest
        return Step(np.arange(first, len(forest)), states.layers, states.final, route.head)
