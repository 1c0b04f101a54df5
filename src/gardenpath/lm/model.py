"""A loaded language model."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import safetensors
import torch
import transformers

from gardenpath.core import defaults
from gardenpath.core.errors import InputError
from gardenpath.lm import attention, kernels
from gardenpath.lm.forest import ROOT, Forest
from gardenpath.lm.head import Head, LogitTransform
from gardenpath.lm.network import Network, Replacements
from gardenpath.lm.source import ModelSource, locate, unavailable
from gardenpath.lm.vocabulary import Vocabulary

# A kernel's root-mean-square error in nats; the worst word of a corpus has about six times this.
_KERNEL_TOLERANCE = 1.5e-4
_CALIBRATION_TEXT = (
    "The ferry left before dawn, and by noon nobody on board could see land. “Are we lost?” "
    "asked Mira, who had never been to sea. Her uncle didn't answer. In 1987 the council voted "
    "to close 14 schools; prices rose, wages fell, and many families moved north. Cells that "
    "lack this protein divide more slowly than expected. Stir the onions until they soften, "
    "then add rice. I think he knew what she wanted, but it was too late to say so."
)


@dataclass(frozen=True, eq=False)
class _Route:
    """One way to compute the model: replacements for its layers, and its output layer."""

    kernel: str
    layers: Replacements
    head: Head


def load_model(model: str = defaults.MODEL, *, device: str | None = None) -> "LanguageModel":
    """Load a causal model by hub name or folder. The last two stay in memory."""
    return _load(locate(model), device or ("cuda" if torch.cuda.is_available() else "cpu"))


@lru_cache(maxsize=2)
def _load(source: ModelSource, device: str) -> "LanguageModel":
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"--device {device!r} is not available here. Use cpu.") from error
    options = {"trust_remote_code": False} | (
        {} if source.is_folder else {"revision": source.revision}
    )
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **options)
        with _without_progress_bars():
            network, report = transformers.AutoModelForCausalLM.from_pretrained(
                source.name,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                **options,
            )
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise unavailable(source.name, error) from error
    if missing := sorted(report["missing_keys"]):
        raise unavailable(source.name, ValueError(f"it has no trained weights for {missing[0]}."))
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise unavailable(source.name, ValueError("it has no tokeniser files."))
    with torch.inference_mode():
        return LanguageModel(source, network.to(device).eval().requires_grad_(False), tokenizer)


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, arguments, options: bar(*arguments, **options | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(hook)


class LanguageModel:
    """A causal model with its vocabulary. Inputs and outputs are NumPy arrays.

    Attributes
    ----------
    max_window : the most tokens that it can take at once, or None without a limit
    """

    def __init__(self, source: ModelSource, model: Any, tokenizer: Any) -> None:
        self.source = source
        rows = len(model.get_output_embeddings().weight)
        self.vocabulary = Vocabulary(tokenizer, model.config.get_text_config(), rows)
        self.network = Network(model, source.name, self.vocabulary.size)
        limits = ("max_position_embeddings", "max_seq_len", "max_target_positions")
        found = (getattr(self.network.config, name, None) for name in limits)
        self.max_window: int | None = next((n for n in found if n and n > 0), None)
        self._transform = LogitTransform.of(self.network, source.name)
        self._plain = _Route(
            kernels.PLAIN,
            kernels.fused_activations(model),
            Head(self.network, self.vocabulary, self._transform),
        )
        # A pass swaps parts of the shared model in and out.
        self._lock = threading.RLock()

    def kernel(self, *, fast: bool) -> str:
        return self._route(fast).kernel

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
            route = self._route(fast)
            final = self.network.run(forest, kernels=route.layers).final
            distinct, states = np.unique(nodes, return_inverse=True)
            return route.head.reduce(final[distinct], states, targets, needs)

    def context(self, *, fast: bool = False) -> "Context":
        """Start an empty context, to be extended token by token or many at a time."""
        return Context(self, self._route(fast))

    def _route(self, fast: bool) -> _Route:
        with self._lock, torch.inference_mode():
            return self._fast if fast else self._plain

    @cached_property
    def _fast(self) -> _Route:
        """Prepare the machine's best kernel, for as much of the model as stays accurate."""
        kernel = kernels.best_kernel(self.network.model.device)
        if kernel == kernels.PLAIN:
            return self._plain
        [text] = self.vocabulary.encode([_CALIBRATION_TEXT])
        start = [] if self.vocabulary.start is None else [self.vocabulary.start]
        tokens = (start + text)[: min(128, self.max_window or 128)]
        forest = Forest.empty().grown(tokens, range(ROOT, len(tokens) - 1))
        weights = kernels.linear_weights(self.network.model)
        weights.pop(self.network.output_layer, None)
        exact, examples = self._run_recording(forest, weights)
        head = Head(self.network, self.vocabulary, self._transform, kernel, exact[1:])
        layers = dict(self._plain.layers) | {
            module: kernels.make_linear(kernel, weights[module], module.bias, inputs)
            for module, inputs in examples.items()
        }
        if kernel == "int16":
            rounded = self.network.run(forest, kernels=layers).final
            if head.disagreement(exact, rounded) > _KERNEL_TOLERANCE:
                return _Route("int16 output layer", self._plain.layers, head)
        return _Route(kernel, layers, head)

    def _run_recording(
        self, forest: Forest, modules: Collection[torch.nn.Module]
    ) -> tuple[torch.Tensor, dict[Any, torch.Tensor]]:
        """Run in float32, keeping the inputs of the modules that see every token."""
        examples = {}

        def record(module: torch.nn.Module, arguments: tuple[torch.Tensor, ...]) -> None:
            inputs = arguments[0].reshape(-1, arguments[0].shape[-1])
            if len(inputs) == len(forest):
                examples[module] = inputs[1:].clone()  # The first token's are far from typical.

        hooks = [module.register_forward_pre_hook(record) for module in modules]
        try:
            return self.network.run(forest, kernels=self._plain.layers).final, examples
        finally:
            for hook in hooks:
                hook.remove()


@dataclass(frozen=True, eq=False)
class Step:
    """The nodes that one call added to a `Context`.

    Attributes
    ----------
    nodes : (n,) their numbers, to name as parents later
    hidden : (n, width) for each layer asked for; 0 is the embeddings
    """

    nodes: np.ndarray
    hidden: dict[int, np.ndarray]
    _final: torch.Tensor
    _head: Head

    def log_probabilities(self, rows: slice | Sequence[int] = slice(None)) -> np.ndarray:
        """Return the next-token distribution after these rows, (n, vocabulary size)."""
        with torch.inference_mode():
            return self._head.log_probabilities(self._final[rows]).cpu().numpy()


class Context:
    """A growing tree of tokens. All continuations of a node share its cached states."""

    def __init__(self, model: LanguageModel, route: _Route) -> None:
        self._model, self._route = model, route
        self._cache: attention.KeysAndValues = []
        self.forest = Forest.empty()

    def extend(
        self,
        tokens: Sequence[int],
        parents: Sequence[int] | None = None,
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
        with self._model._lock, torch.inference_mode():
            states = self._model.network.run(
                forest, first=first, cache=self._cache, layers=layers, kernels=self._route.layers
            )
        self.forest = forest
        hidden = {layer: values.cpu().numpy() for layer, values in states.layers.items()}
        return Step(np.arange(first, len(forest)), hidden, states.final, self._route.head)
