"""Fitting the compiled kernels to a model, and measuring what they cost it in accuracy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name
from torch import Tensor

from gardenpath.lm import attention, kernels
from gardenpath.lm.compiled import exponentials
from gardenpath.lm.compiled.attention import CompiledAttention
from gardenpath.lm.compiled.products import IntegerLinear, Usual
from gardenpath.lm.forest import Forest
from gardenpath.lm.head import Head
from gardenpath.lm.network import Kernels, Network
from gardenpath.lm.vocabulary import Vocabulary

TEXT = (
    "The ferry that Mrs. Okafor usually takes had been cancelled, so she walked along the river "
    "to the old bridge. “Why didn't you ring me?” her brother asked when she arrived. He was "
    "mending a chair in the kitchen, and nobody had fed the cats. In 1987, about 2,400 people "
    "lived there; most of them worked at the paper mill (which later closed). Researchers who "
    "study sleep have found that children remember new words better after a nap. Put the flour "
    "in a bowl, add two eggs, and stir slowly. I think it's going to rain tomorrow!"
)
_LEAST_ROWS = 16
_EVERY = 4
_UNUSUAL = 2
# On Intel's processors, PyTorch's default library is a little quicker, and needs no packing.
_FLOATS = kernels.best_kernel(torch.device("cpu")) if "zn" in get_host_cpu_name() else kernels.PLAIN


def observing(layer: Any, usual: dict[Any, Usual]) -> kernels.Linear:
    """Return the layer's own function, made to note its inputs in ``usual``."""

    def forward(inputs: Tensor) -> Tensor:
        # The first token's inputs are like no other's.
        if len(rows := inputs.reshape(-1, inputs.shape[-1])[1:]) >= _LEAST_ROWS:
            usual[layer] = Usual.of(rows)
        return type(layer).forward(layer, inputs)

    return forward


class Trial:
    """One float32 pass over a short text: what each layer usually gets, and what should result."""

    def __init__(self, network: Network, vocabulary: Vocabulary, most_tokens: int) -> None:
        self._network = network
        lead = [] if vocabulary.start is None else [vocabulary.start]
        tokens = lead + vocabulary.encode([TEXT])[0][: most_tokens - 1]
        self._forest = Forest.empty().grown(tokens, range(-1, len(tokens) - 1))
        self._usual: dict[torch.nn.Module, Usual] = {}
        layers = {own: observing(own, self._usual) for own in kernels.linear_layers(network.model)}
        cache: attention.KeysAndValues = []
        final = network.run(self._forest, cache=cache, kernels=Kernels(layers)).final
        self._known = attention.Known(vocabulary.start, cache, final[0])
        self._final = self._usual[network.output_layer] = Usual.of(final[1:])
        self._expected, weight = final[1::_EVERY], network.output_layer.weight[::64]
        self._importance = self._final.gain(weight - weight.mean(0)).square()

    def linear(self, bits: int, layer: Any, weight: Tensor, bias: Tensor | None) -> kernels.Linear:
        if bits == 32 or layer not in self._usual:
            return kernels.make_linear(_FLOATS, weight, bias)
        return IntegerLinear(weight, bias, bits, self._usual[layer])

    def body_kernels(self, bits: int) -> Kernels:
        model = self._network.model
        weights: dict[Any, Tensor] = kernels.linear_layers(model)
        layers = {own: self.linear(bits, own, weight, own.bias) for own, weight in weights.items()}
        gelus = dict.fromkeys(kernels.slow_gelus(model), exponentials.gelu)
        return Kernels(layers | gelus, CompiledAttention, self._known)

    def head_kernels(self, bits: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
        return partial(self.linear, bits, self._network.output_layer), exponentials.softmax_sums

    def is_unusual(self, final: Tensor) -> np.ndarray:
        """Mark the states so large that the trial says little of their rounding errors."""
        squares = (final - self._final.centre).square()
        usual = self._final.variance @ self._importance
        return (squares @ self._importance > _UNUSUAL**2 * usual).numpy()

    def error(self, tried: Kernels, head: Head) -> float:
        """Return the root mean square error of a log probability, in nats."""
        try:
            final = self._network.run(self._forest, kernels=tried).final[1::_EVERY]
        except NotImplementedError:
            return np.inf
        expected = head.exact_log_probabilities(self._expected)
        squares = (head.log_probabilities(final) - expected).square()
        return float(squares.mean().sqrt().nan_to_num(np.inf))
