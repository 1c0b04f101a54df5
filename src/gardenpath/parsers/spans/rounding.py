"""Sixteen-bit products for an encoder that has finished training."""

from typing import Any

import torch
from torch import Tensor

from gardenpath.lm import kernels
from gardenpath.lm.compiled.products import IntegerLinear, Usual
from gardenpath.lm.compiled.trial import TEXT, observing
from gardenpath.parsers.encoder import Encoder


@torch.inference_mode()
def round_products(encoder: Encoder) -> None:
    """Short jobs are rounded too, so that a tree does not depend on the length of its text."""
    pieces = [[piece] for word in encoder.spell(TEXT.split()) for piece in word]
    weights: dict[Any, Tensor] = kernels.linear_layers(encoder.model)
    usual: dict[Any, Usual] = {}
    for layer in weights:
        layer.forward = observing(layer, usual)
    encoder.features([pieces[: encoder.longest]])
    for layer in weights:
        del layer.forward
    for layer, inputs in usual.items():
        layer.forward = IntegerLinear(weights.pop(layer), layer.bias, 16, inputs)
        layer.weight.data = layer.weight.new_empty(0)
