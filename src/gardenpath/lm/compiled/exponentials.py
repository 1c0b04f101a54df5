"""GELU, and the sums behind a softmax, each in one pass over memory."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from gardenpath.lm.compiled.vectors import (
    FLOAT,
    FLOATS,
    LANES,
    Code,
    address,
    floats,
    run,
    share,
    vectorised,
)
from gardenpath.lm.kernels import GELU_CUBIC, GELU_SLOPE, NEGLIGIBLE, Sums


def gelu(inputs: Tensor) -> Tensor:
    """Overwrite the inputs."""
    if inputs.shape[-1] % LANES:
        raise NotImplementedError(f"The width must be a multiple of {LANES}.")
    rows = inputs.reshape(-1, inputs.shape[-1]).contiguous()
    run(_gelu, _gelu_all, rows.numpy())
    return rows.view(inputs.shape)


def softmax_sums(logits: Tensor, *, moments: bool) -> Sums:
    """As in `gardenpath.lm.kernels`, for widths that are multiples of LANES."""
    out = torch.empty(logits.shape[:-1].numel(), 3)
    run(_sums, _sums_all, logits.reshape(len(out), -1).contiguous().numpy(), out.numpy())
    return Sums(*out.view(*logits.shape[:-1], 3).unbind(-1))


@vectorised
def _gelu_row(code: Code, row: Any, vectors: Any) -> None:
    build = code.ir
    with code.loop(vectors) as step:
        values = code.load(FLOATS, place := code.moved(row, step.index, LANES))
        square = build.fmul(values, values)
        slope = code.multiply_add(square, floats(GELU_CUBIC * GELU_SLOPE), floats(GELU_SLOPE))
        inner = code.larger(floats(NEGLIGIBLE), build.fmul(slope, values))
        odds = code.exp(code.larger(floats(NEGLIGIBLE), build.fneg(inner)))
        code.store(build.fdiv(values, build.fadd(odds, floats(1))), place)


@vectorised
def _sum_row(code: Code, row: Any, vectors: Any, out: Any) -> None:
    build = code.ir
    # A finite start leaves a row of -inf with finite sums.
    peaks, masses, moments = (code.variable(floats(start)) for start in (-1e30, 0, 0))
    with code.loop(vectors) as step:
        code.update(peaks, code.larger, code.load(FLOATS, code.moved(row, step.index, LANES)))
    peak = code.call("vector.reduce.fmax.v16f32", FLOAT, build.load(peaks), flags=("nnan",))
    with code.loop(vectors) as step:
        values = code.load(FLOATS, code.moved(row, step.index, LANES))
        values = code.larger(floats(NEGLIGIBLE), build.fsub(values, code.repeated(peak)))
        weights = code.exp(values)
        code.update(masses, build.fadd, weights)
        code.update(moments, code.multiply_add, weights, values)
    for cell, value in enumerate([peak, *(code.total(build.load(v)) for v in (masses, moments))]):
        code.store(value, out, cell)


@numba.njit(cache=True, nogil=True)
def _gelu(rows: np.ndarray, part: int, parts: int) -> None:
    for row in share(len(rows), part, parts):
        _gelu_row((address(rows) + row * rows.strides[0], rows.shape[1] // LANES))


@numba.njit(cache=True, nogil=True)
def _sums(rows: np.ndarray, out: np.ndarray, part: int, parts: int) -> None:
    for row in share(len(rows), part, parts):
        source = address(rows) + row * rows.strides[0]
        _sum_row((source, rows.shape[1] // LANES, address(out) + row * out.strides[0]))


@numba.njit(cache=True, nogil=True, parallel=True)
def _gelu_all(job: Any, parts: int) -> None:
    for part in numba.prange(parts):
        _gelu(*job, np.int64(part), parts)  # type: ignore[call-arg]


@numba.njit(cache=True, nogil=True, parallel=True)
def _sums_all(job: Any, parts: int) -> None:
    for part in numba.prange(parts):
        _sums(*job, np.int64(part), parts)  # type: ignore[call-arg]
