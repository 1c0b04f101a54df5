"""A linear layer in block-scaled 16-bit integers."""

import numba
import numpy as np
import torch

from gardenpath.lm.avx2 import BLOCK, PAIRS, TILE_COLUMNS, TILE_ROWS, add_block, round_block

_TILES_IN_CACHE = 24
_BLOCKS_IN_CACHE = 24


class Int16Linear:
    """Compute ``inputs @ weight.T + bias`` to about one part in 20,000.

    ``examples`` are typical inputs. Their mean is handled exactly, in the bias, and
    their spread is balanced against the weights', so that a few very large channels
    do not use up a block's precision.
    """

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor | None, examples: torch.Tensor
    ) -> None:
        self.outputs, inputs = weight.shape
        centre = examples.mean(0)
        spread = examples.std(0)
        strength = weight[:: max(1, self.outputs // 256)].square().mean(0).sqrt()
        balance = (_floored(spread) / _floored(strength)).sqrt()
        self.centre, self.gain = centre.numpy(), (1 / balance).numpy()
        panels, blocks = -(-self.outputs // TILE_COLUMNS), inputs // BLOCK
        offset = torch.zeros(panels * TILE_COLUMNS)
        offset[: self.outputs] = weight @ centre + (0 if bias is None else bias)
        self.bias = offset.numpy()
        # torch aligns its arrays to cache lines; NumPy does not.
        self.panels = torch.zeros(panels, blocks, PAIRS, TILE_COLUMNS, dtype=torch.int32).numpy()
        self.scales = torch.zeros(panels, blocks, TILE_COLUMNS).numpy()
        _pack(weight.contiguous().numpy(), balance.numpy(), self.panels, self.scales)

    @staticmethod
    def fits(weight: torch.Tensor) -> bool:
        return weight.shape[1] % BLOCK == 0

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1]).contiguous()
        out = torch.empty(-(-len(rows) // TILE_ROWS) * TILE_ROWS, len(self.bias))
        numba.set_num_threads(min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS))
        _multiply(
            rows.numpy(), self.centre, self.gain, self.panels, self.scales, self.bias, out.numpy()
        )
        return out[: len(rows), : self.outputs].unflatten(0, inputs.shape[:-1])


def _floored(sizes: torch.Tensor) -> torch.Tensor:
    return sizes + 0.3 * sizes.mean() + 1e-12


@numba.njit(parallel=True, cache=True)
def _pack(weight: np.ndarray, gain: np.ndarray, panels: np.ndarray, scales: np.ndarray) -> None:
    """Round the weights, and lay them out in the order that `add_block` reads them."""
    centre = np.zeros_like(gain)
    for panel in numba.prange(len(panels)):
        pairs = np.empty(PAIRS, np.int32)
        for column in range(min(TILE_COLUMNS, len(weight) - panel * TILE_COLUMNS)):
            values = weight[panel * TILE_COLUMNS + column]
            for block in range(panels.shape[1]):
                scale = round_block(values, centre, gain, block * BLOCK, pairs)
                scales[panel, block, column] = scale
                for pair in range(PAIRS):
                    panels[panel, block, pair, column] = pairs[pair]


@numba.njit(parallel=True, cache=True)
def _multiply(
    inputs: np.ndarray,
    centre: np.ndarray,
    gain: np.ndarray,
    panels: np.ndarray,
    panel_scales: np.ndarray,
    bias: np.ndarray,
    out: np.ndarray,
) -> None:
    tiles, blocks = len(out) // TILE_ROWS, panels.shape[1]
    rows = np.empty((tiles, blocks, TILE_ROWS, PAIRS), np.int32)
    row_scales = np.empty((tiles, blocks, TILE_ROWS), np.float32)
    for tile in numba.prange(tiles):
        for row in range(TILE_ROWS):
            values = inputs[min(tile * TILE_ROWS + row, len(inputs) - 1)]
            for block in range(blocks):
                row_scales[tile, block, row] = round_block(
                    values, centre, gain, block * BLOCK, rows[tile, block, row]
                )

    groups = -(-tiles // _TILES_IN_CACHE)
    for job in numba.prange(groups * len(panels)):
        group, panel = divmod(np.int64(job), len(panels))
        first, last = group * tiles // groups, (group + 1) * tiles // groups
        left = panel * TILE_COLUMNS
        sums = np.empty(((last - first) * TILE_ROWS, TILE_COLUMNS), np.float32)
        sums[:] = 0
        weights, weight_scales = panels[panel], panel_scales[panel]
        for start in range(0, blocks, _BLOCKS_IN_CACHE):
            for tile in range(first, last):
                values, scales = rows[tile], row_scales[tile]
                target = sums[(tile - first) * TILE_ROWS]
                for block in range(start, min(start + _BLOCKS_IN_CACHE, blocks)):
                    add_block(values, scales, weights, weight_scales, block, target)
        offset = bias[left:]
        for row in range(len(sums)):
            target = out[first * TILE_ROWS + row, left:]
            for column in range(TILE_COLUMNS):
                target[column] = sums[row, column] + offset[column]
