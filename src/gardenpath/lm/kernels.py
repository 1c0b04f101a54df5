"""Quicker ways to compute a model's layers, chosen by what the processor supports."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

Linear = Callable[[torch.Tensor], torch.Tensor]

PLAIN = "plain"
_ROWS_PER_CALL = 512
_FEW_ROWS = 100
_GELU_SLOPE = 2 * math.sqrt(2 / math.pi)
_SLOW_GELUS = ("NewGELUActivation", "FastGELUActivation", "GELUTanh")


def best_kernel(device: torch.device, rows: int = _ROWS_PER_CALL) -> str:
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


def make_linear(kernel: str, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Linear:
    """Prepare ``inputs @ weight.T + bias``."""
    if kernel == PLAIN:
        return partial(torch.nn.functional.linear, weight=weight, bias=bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _ROWS_PER_CALL)
    multiply = torch.ops.mkldnn._linear_pointwise
    return lambda inputs: multiply(inputs.contiguous(), packed, bias, "none", [], "")


def replacements(model: Any, kernel: str) -> dict[torch.nn.Module, Linear]:
    """Return quicker equivalents of a model's modules, apart from its output layer."""
    found: dict[torch.nn.Module, Linear] = {}
    for module in model.modules():
        if type(module).__name__ in _SLOW_GELUS:
            found[module] = _gelu
        elif kernel == PLAIN or module is model.get_output_embeddings():
            continue
        elif type(module) is torch.nn.Linear:
            found[module] = make_linear(kernel, module.weight, module.bias)
        elif type(module) is Conv1D:
            found[module] = make_linear(kernel, module.weight.T, module.bias)
    return found


def _gelu(inputs: torch.Tensor) -> torch.Tensor:
    """GPT-2's ``x * (1 + tanh(u)) / 2`` in four passes over memory, as ``x * sigmoid(2u)``."""
    inner = torch.addcmul(
        inputs.new_tensor(_GELU_SLOPE), inputs, inputs, value=0.044715 * _GELU_SLOPE
    )
    return inner.mul_(inputs).sigmoid_().mul_(inputs)
