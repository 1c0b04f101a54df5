"""The ways to compute one model, and which of them is the quickest that is close enough."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import torch

from gardenpath.lm import kernels
from gardenpath.lm.head import Head, LogitTransform
from gardenpath.lm.network import Kernels, Network
from gardenpath.lm.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gardenpath.lm.compiled.trial import Trial

# The bits of the model's blocks and of its output layer, and the most `Trial.error` in nats.
_Choice = tuple[int, int, float]
_SCORING: list[_Choice] = [(32, 16, 1.1e-4), (32, 32, 1e-3)]
_SIXTEEN: _Choice = (16, 16, 1e-3)
_EIGHT: _Choice = (8, 8, 0.06)
_NAMES = {32: "float32", 16: "int16", 8: "int8"}
_TRIAL_TOKENS = 256


@dataclass(frozen=True, eq=False)
class Route:
    name: str
    kernels: Kernels
    head: Head


class Routes:
    """Each is prepared on first use."""

    def __init__(
        self, network: Network, vocabulary: Vocabulary, name: str, lock: AbstractContextManager
    ) -> None:
        self._network, self._vocabulary, self._lock = network, vocabulary, lock
        self._head = partial(Head, network, vocabulary, LogitTransform.of(network, name))
        self._prepared: dict[str, Route] = {}
        self._tried: dict[_Choice, Route | None] = {}

    def floats(self, *, fast: bool = True, rows: int = kernels.ROWS_PER_CALL) -> Route:
        """Return a float32 route. The fast one first spends time on packing the weights."""
        model = self._network.model
        name = kernels.best_kernel(model.device, rows) if fast else kernels.PLAIN
        with self._lock, torch.inference_mode():
            if name not in self._prepared:
                head = self._head(name, partial(kernels.make_linear, name))
                self._prepared[name] = Route(name, Kernels(kernels.replacements(model, name)), head)
            return self._prepared[name]

    def for_scoring(self, precision: str) -> Route:
        """Return the route for a long job whose every value counts."""
        choices = {"auto": _SCORING, "float32": _SCORING[1:], "int16": [_SIXTEEN, *_SCORING]}
        return self._compiled(choices[precision]) or self.floats()

    def heads(self, route: Route, final: torch.Tensor) -> list[tuple[Head, np.ndarray]]:
        """Share states between the route's output layer and, if they are unusual, a float32 one."""
        is_unusual = np.zeros(len(final), bool)
        if "int" in route.name and self._trial:
            is_unusual = self._trial.is_unusual(final)
        return [(route.head, ~is_unusual), (self.floats(fast=False).head, is_unusual)]

    def for_estimates(
        self, precision: str, *, rough: bool, rows: int = kernels.ROWS_PER_CALL
    ) -> Route:
        """Return the route for beams and the contexts of samples or, if ``rough``, for samples."""
        fine = self._compiled([] if precision == "float32" else [_SIXTEEN])
        if fine and rough and precision == "auto":
            return self._compiled([_EIGHT]) or fine
        return fine or self.floats(rows=rows)

    def _compiled(self, choices: list[_Choice]) -> Route | None:
        """Return the first that passes its trial."""
        with self._lock, torch.inference_mode():
            for choice in choices:
                if choice not in self._tried:
                    with _one_thread():
                        self._tried[choice] = self._try(*choice)
                if route := self._tried[choice]:
                    return route
        return None

    def _try(self, bits: int, head_bits: int, allowed: float) -> Route | None:
        if (trial := self._trial) is None:
            return None
        products = kernels.best_kernel(self._network.model.device)
        head, body = self._head(products, *trial.head_kernels(head_bits)), trial.body_kernels(bits)
        name = "+".join(dict.fromkeys(_NAMES[width] for width in (bits, head_bits)))
        return Route(name, body, head) if trial.error(body, head) <= allowed else None

    @cached_property
    def _trial(self) -> Trial | None:
        network = self._network
        is_wide = network.output_layer.weight.shape[1] >= kernels.LEAST_WIDTH
        is_deep = network.deepest_forest >= _TRIAL_TOKENS
        if not (is_wide and is_deep and kernels.has_vnni(network.model.device)):
            return None
        from gardenpath.lm.compiled.trial import Trial

        return Trial(network, self._vocabulary, _TRIAL_TOKENS)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on the number of threads, and so would the rounded weights and the samples."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
