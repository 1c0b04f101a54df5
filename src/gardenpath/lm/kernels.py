"""The fastest accurate matrix product that this machine has."""

import sys
from collections.abc import Callable
from functools import partial

import torch
from transformers.pytorch_utils import Conv1D

Linear = Callable[[torch.Tensor], torch.Tensor]

PLAIN = "float32"
_ROWS_PER_CALL = 512
_SLOW_GELUS = ("NewGELUActivation", "FastGELUActivation", "GELUTanh")


def best_kernel(device: torch.device) -> str:
    """Name the kernel for long jobs: ``onednn``, ``int16`` or plain ``float32``."""
    capability = torch.backends.cpu.get_cpu_capability() if device.type == "cpu" else None
    # PyTorch's default library leaves AVX-512 unused on AMD processors; oneDNN uses it.
    if capability == "AVX512" and torch.backends.mkldnn.is_available():
        return "onednn"
    # Only on Linux do Numba and PyTorch share threads, and not compete for the cores.
    if capability == "AVX2" and sys.platform == "linux":
        return "int16"
    return PLAIN


def make_linear(
    kernel: str, weight: torch.Tensor, bias: torch.Tensor | None, examples: torch.Tensor | None
) -> Linear:
    """Prepare ``inputs @ weight.T + bias``; ``examples`` are typical inputs."""
    if kernel == "onednn":
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _ROWS_PER_CALL)
        return lambda inputs: torch.ops.mkldnn._linear_pointwise(
            inputs, packed, bias, "none", [], ""
        )
    if kernel == "int16" and examples is not None:
        from gardenpath.lm.int16 import Int16Linear

        if Int16Linear.fits(weight):
            return Int16Linear(weight, bias, examples)
    return partial(torch.nn.functional.linear, weight=weight, bias=bias)


def linear_weights(model: torch.nn.Module) -> dict[torch.nn.Module, torch.Tensor]:
    """Return each plain linear layer's weight, shaped (outputs, inputs)."""
    return {
        module: module.weight.T if type(module) is Conv1D else module.weight
        for module in model.modules()
        if type(module) in (torch.nn.Linear, Conv1D)
    }


def fused_activations(model: torch.nn.Module) -> dict[torch.nn.Module, Linear]:
    """GPT-2's activation is written as eight passes over memory; this takes three."""
    return {module: _gelu for module in model.modules() if type(module).__name__ in _SLOW_GELUS}


def _gelu(inputs: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.gelu(inputs, approximate="tanh")
