"""A linear layer whose inputs and weights are rounded to integers, block by block."""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from gardenpath.lm.compiled import blocks
from gardenpath.lm.compiled.blocks import CELLS, COLUMNS, ROWS
from gardenpath.lm.compiled.vectors import LANES, address, fetch_row, run, share

_INPUT_BYTES = 4 * ROWS * (CELLS + 1)
_WEIGHT_BYTES = 4 * COLUMNS * (CELLS + 2)
_SUM_BYTES = 4 * ROWS * COLUMNS
# So many blocks of weights stay in the first cache, and so many of inputs in the second.
_NEAR_BLOCKS = 6
_FAR_BLOCKS = 1500


class Usual(NamedTuple):
    """The mean and variance of each dimension of a layer's inputs."""

    centre: Tensor
    variance: Tensor

    @classmethod
    def of(cls, rows: Tensor) -> Usual:
        return cls(centre := rows.mean(0), (rows - centre).square().mean(0))

    def gain(self, weight: Tensor) -> Tensor:
        """Return the factors that make inputs and weights alike in size, in each dimension."""
        energy = weight[:: max(1, len(weight) // 256)].square().mean(0) + 1e-12
        return (energy / (self.variance + 0.1 * self.variance.median() + 1e-12)) ** 0.25


class IntegerLinear:
    """``inputs @ weight.T + bias``, with 16 or 8 bits for each number.

    Dimensions that are usually large or constant would take the others' precision, so inputs
    are centred and scaled (Xiao et al., 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, bits: int, usual: Usual) -> None:
        self._bits, (self._outputs, width) = bits, weight.shape
        self._extra = -width % (size := CELLS * 32 // bits)
        centre, gain = usual.centre, usual.gain(weight)
        bias = weight @ centre if bias is None else torch.addmv(bias, weight, centre)
        self._bias = pad(bias, (0, -self._outputs % COLUMNS)).numpy()
        self._centre, self._gain = self._widened(centre), self._widened(gain)
        shape = len(self._bias) // COLUMNS, len(self._gain) // size, CELLS + 2, COLUMNS
        self._weights = torch.zeros(shape, dtype=torch.int32).numpy()
        _pack(bits, self._widened(weight), self._widened(1 / gain), self._weights)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = self._widened(inputs.reshape(-1, inputs.shape[-1]))
        out = inputs.new_empty(len(rows), len(self._bias))
        layer = self._centre, self._gain, self._weights, self._bias
        run(_multiply, _multiply_all, self._bits, rows, *layer, out.numpy())
        return out[:, : self._outputs].contiguous().view(*inputs.shape[:-1], self._outputs)

    def _widened(self, values: Tensor) -> np.ndarray:
        return (pad(values, (0, self._extra)) if self._extra else values).contiguous().numpy()


@numba.njit(cache=True, nogil=True)
def _round_rows(
    bits: int, rows: np.ndarray, centre: np.ndarray, gain: np.ndarray, groups: np.ndarray
) -> None:
    """Fill (groups, blocks, cells) with the blocks of a group's rows, and then their scales."""
    size, stride = groups.shape[2] // (CELLS + 1), CELLS * 128 // bits
    for row in range(len(rows)):
        source = address(rows) + row * rows.strides[0]
        first = address(groups) + row // size * groups.strides[0]
        out, scale = first + 4 * CELLS * (row % size), first + 4 * (CELLS * size + row % size)
        for block in range(groups.shape[1]):
            at, to = block * stride, block * groups.strides[1]
            places = source + at, address(centre) + at, address(gain) + at, out + to, scale + to
            blocks.round_block((bits, *places))


@numba.njit(cache=True, nogil=True)
def _pack(bits: int, rows: np.ndarray, gain: np.ndarray, weights: np.ndarray) -> None:
    rounded = np.zeros((1, weights.shape[1], COLUMNS * (CELLS + 1)), np.int32)
    centre = np.zeros(len(gain), np.float32)
    for panel in range(len(weights)):
        _round_rows(bits, rows[panel * COLUMNS : (panel + 1) * COLUMNS], centre, gain, rounded)
        for block in range(weights.shape[1]):
            cells, packed = rounded[0, block], weights[panel, block]
            for column in range(COLUMNS):
                packed[CELLS, column] = cells[CELLS * COLUMNS + column]
                for cell in range(CELLS):
                    packed[cell, column] = cells[column * CELLS + cell]
            # Eight-bit weights are signed again, and their sums undo the inputs' offset.
            for cell in range(CELLS if bits == 8 else 0):
                for column in range(COLUMNS):
                    four = packed[cell, column]
                    total = (
                        (four & 255) + (four >> 8 & 255) + (four >> 16 & 255) + (four >> 24 & 255)
                    )
                    packed[CELLS + 1, column] -= 128 * (total - 512)
                    packed[cell, column] = four ^ 0x80808080


@numba.njit(cache=True, nogil=True)
def _multiply(
    bits: int,
    rows: np.ndarray,
    centre: np.ndarray,
    gain: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    out: np.ndarray,
    part: int,
    parts: int,
) -> None:
    """Compute one thread's part: some rows if there are many, and otherwise some columns."""
    depth = weights.shape[1]
    most = max(8, _FAR_BLOCKS // depth)
    own, panels = range(len(rows)), share(len(weights), part, parts)
    if len(rows) >= parts * min(most, 20) * ROWS:
        own, panels = share(len(rows), part, parts), range(len(weights))
    needed = max(1, -(-len(own) // ROWS))
    groups = -(-needed // -(-needed // most))
    inputs = np.zeros((groups, depth, _INPUT_BYTES // 4), np.int32)
    space = np.empty((groups + 1) * _SUM_BYTES + 64, np.uint8)
    biases = address(space) + -address(space) % 64
    sums = biases + _SUM_BYTES
    for first in range(own.start, own.stop, groups * ROWS):
        count = min(groups * ROWS, own.stop - first)
        _round_rows(bits, rows[first : first + count], centre, gain, inputs)
        for panel in panels:
            for row in range(ROWS):
                blocks.copy_row((address(bias) + 4 * COLUMNS * panel, biases + 4 * COLUMNS * row))
            corner = address(out) + first * out.strides[0] + 4 * COLUMNS * panel
            for near in range(0, depth, _NEAR_BLOCKS):
                for group in range(-(-count // ROWS)):
                    tile = sums + group * _SUM_BYTES
                    for block in range(near, min(depth, near + _NEAR_BLOCKS)):
                        left = address(inputs) + _INPUT_BYTES * (group * depth + block)
                        right = address(weights) + _WEIGHT_BYTES * (panel * depth + block)
                        later = right + _WEIGHT_BYTES * _NEAR_BLOCKS + min(group, 4) * 1024
                        blocks.add_block(
                            (bits, left, right, tile if block else biases, tile, later)
                        )
                        if block < ROWS:
                            target = corner + (group * ROWS + block) * out.strides[0]
                            fetch_row((target, COLUMNS // LANES))
                    if near + _NEAR_BLOCKS >= depth:
                        for row in range(group * ROWS, min(count, (group + 1) * ROWS)):
                            source = sums + 4 * COLUMNS * row
                            blocks.copy_row((source, corner + row * out.strides[0]))
    # Only their addresses are in use, which would not keep Numba from freeing these.
    space[0] = inputs[0, 0, 0]


@numba.njit(cache=True, nogil=True, parallel=True)
def _multiply_all(job: Any, parts: int) -> None:
    for part in numba.prange(parts):
        _multiply(*job, np.int64(part), parts)  # type: ignore[call-arg]
