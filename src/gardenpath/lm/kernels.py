"""Quicker ways to compute a model's layers, chosen by what the processor supports."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers.pytorch_utils import Conv1D

Linear = Callable[[torch.Tensor], torch.Tensor]

PLAIN = "plain"
GELU_SLOPE, GELU_CUBIC = 2 * math.sqrt(2 / math.pi), 0.044715
# exp() of anything much lower is a denormal number, on which processors are very slow.
NEGLIGIBLE = -60.0
ROWS_PER_CALL = 512
# Narrower models spend too little of their time on products to gain from integers.
LEAST_WIDTH = 256
_FEW_ROWS = 100
_SLOW_GELUS = ("NewGELUActivation", "FastGELUActivation", "GELUTanh")


def best_kernel(device: torch.device, rows: int = ROWS_PER_CALL) -> str:
    """Name the kernel for a long job of so many rows a call: ``onednn`` or ``plain``.

    Both are float32.
    """
    # PyTorch's default library leaves AVX-512 unused on AMD processors; oneDNN uses it. With
    # only AVX2 the default is near the processor's peak, unless a call has so few rows that
    # packing the weights, which oneDNN does only once, takes much of its time.
    has = torch.backends.cpu.get_cpu_capability()
    is_quicker = has == "AVX512" or (has == "AVX2" and rows <= _FEW_ROWS)
    if device.type == "cpu" and is_quicker and torch.backends.mkldnn.is_available():
        return "onednn"
    return PLAIN


def has_vnni(device: torch.device) -> bool:
    """Tell whether `gardenpath.lm.compiled` can run: on Intel servers since 2019, and Zen 4 on."""
    if device.type != "cpu" or torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    import numba
    from numba.core.codegen import get_host_cpu_features

    # Numba can be told to compile for another processor, or not at all.
    settings: Any = numba.config
    features = get_host_cpu_features() if settings.CPU_FEATURES is None else settings.CPU_FEATURES
    return "+avx512vnni" in features.split(",") and not settings.DISABLE_JIT


def make_linear(kernel: str, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Linear:
    """Prepare ``inputs @ weight.T + bias``."""
    if kernel == PLAIN:
        return partial(torch.nn.functional.linear, weight=weight, bias=bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), ROWS_PER_CALL)
    multiply = torch.ops.mkldnn._linear_pointwise
    return lambda inputs: multiply(inputs.contiguous(), packed, bias, "none", [], "")


def linear_layers(model: Any) -> dict[torch.nn.Module, torch.Tensor]:
    """Return the (outputs, inputs) weights of all but the output layer."""
    return {
        module: module.weight.T if type(module) is Conv1D else module.weight
        for module in model.modules()
        if type(module) in (torch.nn.Linear, Conv1D) and module is not model.get_output_embeddings()
    }


def slow_gelus(model: Any) -> list[torch.nn.Module]:
    return [module for module in model.modules() if type(module).__name__ in _SLOW_GELUS]


def replacements(model: Any, kernel: str) -> dict[torch.nn.Module, Linear]:
    """Return quicker equivalents of a model's modules, apart from its output layer."""
    layers: dict[Any, torch.Tensor] = {} if kernel == PLAIN else linear_layers(model)
    linears = {layer: make_linear(kernel, weight, layer.bias) for layer, weight in layers.items()}
    return linears | dict.fromkeys(slow_gelus(model), gelu)


def gelu(inputs: torch.Tensor) -> torch.Tensor:
    """GPT-2's ``x * (1 + tanh(u)) / 2`` in four passes over memory, as ``x * sigmoid(2u)``."""
    slope = inputs.new_tensor(GELU_SLOPE)
    inner = torch.addcmul(slope, inputs, inputs, value=GELU_CUBIC * GELU_SLOPE)
    return inner.mul_(inputs).sigmoid_().mul_(inputs)


class Sums(NamedTuple):
    """Of rows z with weights w = exp(z - peak): max z, Σ w and Σ w (z - peak)."""

    peaks: torch.Tensor
    masses: torch.Tensor
    moments: torch.Tensor


def softmax_sums(logits: torch.Tensor, *, moments: bool) -> Sums:
    """Sum over the last axis. Moments that are not asked for may be left at 0."""
    # A finite peak leaves a row of -inf with finite sums.
    peaks = logits.amax(-1).clamp_(min=-1e30)
    shifted = (logits - peaks[..., None]).clamp_(min=NEGLIGIBLE)
    if not moments:
        return Sums(peaks, shifted.exp_().sum(-1), torch.zeros_like(peaks))
    weights = shifted.exp()
    return Sums(peaks, weights.sum(-1), shifted.mul_(weights).sum(-1))
