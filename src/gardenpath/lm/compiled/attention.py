"""Attention over a forest, with a query in each lane and keys read where they lie.

Sums run over the keys in order, and a hidden key adds exactly 0.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from torch import Tensor, device

from gardenpath.lm.compiled.vectors import (
    FLOAT,
    FLOATS,
    LANES,
    LONG,
    Code,
    address,
    fetch_row,
    floats,
    run,
    share,
    vectorised,
)
from gardenpath.lm.forest import Forest
from gardenpath.lm.kernels import NEGLIGIBLE

QUERIES = 2 * LANES
# Keys, or dimensions of a value, that are multiplied at once.
STEP = 8
_KEYS_IN_CACHE = 64
# Keys listed for each node.
_LONG_TEXTS = 4
_ROW_BYTES = 4 * QUERIES


class CompiledAttention:
    """The nodes from ``first`` on attend to their ancestors and themselves."""

    def __init__(self, forest: Forest, first: int, device: device) -> None:
        self._blocks = _ancestries(forest.parents, first)

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        if value.shape[3] % STEP:
            raise NotImplementedError(f"Heads must have a multiple of {STEP} dimensions.")
        out = query.new_empty(1, query.shape[2], query.shape[1], value.shape[3])
        if key.shape[2] == query.shape[2] and len(self._blocks[1]) > _LONG_TEXTS * key.shape[2]:
            # Apart from the other heads', a head's keys and values stay in the cache.
            key, value = key.contiguous(), value.contiguous()
        tensors = [one if one.stride(3) == 1 else one.contiguous() for one in (query, key, value)]
        # Views would make Numba compile once for each mixture of layouts.
        places = np.array([[t.data_ptr(), 4 * t.stride(1), 4 * t.stride(2)] for t in tensors])
        sizes = query.shape[3], query.shape[1] // key.shape[1]
        factor = np.float32(query.shape[3] ** -0.5 if scale is None else scale)
        run(_attend, _attend_all, places, *sizes, factor, *self._blocks, out[0].numpy())
        return out


@numba.njit(cache=True)
def _ancestries(parents: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the keys of each block of queries, with a bit for each query that sees them."""
    bits = np.zeros(len(parents), np.int64)
    edges, keys, viewers = [0], [0][:0], [0][:0]
    for start in range(first, len(parents), QUERIES):
        stop = min(len(parents), start + QUERIES)
        for node in range(stop - 1, -1, -1):
            if node >= start:
                bits[node] |= 1 << node - start
            if bits[node] and parents[node] >= 0:
                bits[parents[node]] |= bits[node]
        for node in range(stop):
            if bits[node]:
                keys.append(node)
                viewers.append(bits[node])
                bits[node] = 0
        while len(keys) % STEP:
            keys.append(start)
            viewers.append(0)
        edges.append(len(keys))
    return np.array(edges), np.array(keys), np.array(viewers)


def _products(
    code: Code, rows: Any, count: Any, factor: Callable[[Any, int], Any], out: Any, *, add: bool
) -> None:
    """Sum ``rows[t] * factor(t, r)`` over t into ``out[r]``, for STEP values of r."""
    tile = list(product(range(STEP), range(0, QUERIES, LANES)))
    sums = {
        (r, at): code.variable(code.load(FLOATS, out, r * QUERIES + at) if add else floats(0))
        for r, at in tile
    }
    with code.loop(count) as term:
        row = code.moved(rows, term.index, QUERIES)
        for r, at in tile:
            pair = code.load(FLOATS, row, at), code.repeated(factor(term.index, r))
            code.update(sums[r, at], code.multiply_add, *pair)
    for r, at in tile:
        code.store(code.ir.load(sums[r, at]), out, r * QUERIES + at)


@vectorised
def _score(
    code: Code, queries: Any, width: Any, nodes: Any, keys: Any, stride: Any, out: Any
) -> None:
    offsets = (code.ir.mul(code.load(LONG, nodes, 2 * r), stride) for r in range(STEP))
    starts = [code.ir.add(keys, offset) for offset in offsets]

    def factor(dimension: Any, key: int) -> Any:
        return code.load(FLOAT, code.moved(starts[key], dimension, 1))

    _products(code, queries, width, factor, out, add=False)


@vectorised
def _mix(
    code: Code, weights: Any, count: Any, nodes: Any, values: Any, stride: Any, out: Any
) -> None:
    def factor(key: Any, dimension: int) -> Any:
        offset = code.ir.mul(code.load(LONG, code.moved(nodes, key, 2)), stride)
        return code.load(FLOAT, code.ir.add(values, offset), dimension)

    _products(code, weights, count, factor, out, add=True)


@vectorised
def _weigh(code: Code, scores: Any, count: Any, viewers: Any, inverses: Any) -> None:
    """Turn scores into weights, and give the inverse of each query's total."""
    build, halves = code.ir, range(0, QUERIES, LANES)
    peaks, totals = ({at: code.variable(floats(start)) for at in halves} for start in (-1e30, 0))

    def seen(key: Any, at: int, value: Any, otherwise: Any) -> Any:
        bits = build.lshr(code.load(LONG, code.moved(viewers, key, 2)), LONG(at))
        lanes = build.bitcast(
            build.trunc(bits, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES)
        )
        return build.select(lanes, value, otherwise)

    with code.loop(count) as key:
        for at in halves:
            score = code.load(FLOATS, code.moved(scores, key.index, QUERIES), at)
            code.update(peaks[at], code.larger, seen(key.index, at, score, floats(-1e30)))
    with code.loop(count) as key:
        row = code.moved(scores, key.index, QUERIES)
        for at in halves:
            score = build.fsub(code.load(FLOATS, row, at), build.load(peaks[at]))
            weight = code.exp(code.larger(floats(NEGLIGIBLE), score))
            code.store(weight := seen(key.index, at, weight, floats(0)), row, at)
            code.update(totals[at], build.fadd, weight)
    for at in halves:
        code.store(build.fdiv(floats(1), build.load(totals[at])), inverses, at)


@vectorised
def _copy_scaled(code: Code, source: Any, count: Any, factor: Any, out: Any) -> None:
    """Spread a row, times a factor, down one lane."""
    scale = code.load(FLOAT, factor)
    with code.loop(count) as cell:
        value = code.ir.fmul(code.load(FLOAT, code.moved(source, cell.index, 1)), scale)
        code.store(value, code.moved(out, cell.index, QUERIES))


@numba.njit(cache=True, nogil=True)
def _attend(
    places: np.ndarray,
    width: int,
    heads_per_key: int,
    factor: float,
    edges: np.ndarray,
    nodes: np.ndarray,
    viewers: np.ndarray,
    out: np.ndarray,
    part: int,
    parts: int,
) -> None:
    """``places`` has the address, and the strides of heads and nodes, of the three inputs."""
    size, heads, depth = out.shape
    blocks, most = len(edges) - 1, 0
    for block in range(blocks):
        most = max(most, edges[block + 1] - edges[block])
    space = np.zeros((depth + width + most + 3) * QUERIES, np.float32)
    space = space[-address(space) % 64 // 4 :]
    inverses, scale = depth * QUERIES, (depth + 1) * QUERIES
    space[scale] = factor
    mixed, queries = address(space), address(space) + 4 * scale + 64
    scores = queries + width * _ROW_BYTES
    is_scattered = places[1, 2] > 4 * width
    for task in share(heads * blocks, part, parts):
        head, block = divmod(task, blocks)
        first, count = block * QUERIES, edges[block + 1] - edges[block]
        own, lanes = address(nodes) + 8 * edges[block], min(QUERIES, size - first)
        keys = places[1, 0] + head // heads_per_key * places[1, 1]
        values = places[2, 0] + head // heads_per_key * places[2, 1]
        for lane in range(lanes):
            query = places[0, 0] + head * places[0, 1] + (first + lane) * places[0, 2]
            _copy_scaled((query, width, mixed + 4 * scale, queries + 4 * lane))
        for key in range(0, count, STEP):
            for later in range(key + STEP, min(count, key + 2 * STEP) if is_scattered else 0):
                node = nodes[edges[block] + later]
                fetch_row((keys + node * places[1, 2], width // LANES))
                fetch_row((values + node * places[2, 2], depth // LANES))
            _score((queries, width, own + 8 * key, keys, places[1, 2], scores + key * _ROW_BYTES))
        _weigh((scores, count, address(viewers) + 8 * edges[block], mixed + 4 * inverses))
        for cell in range(inverses):
            space[cell] = 0
        for key in range(0, count, _KEYS_IN_CACHE):
            some = scores + key * _ROW_BYTES, min(_KEYS_IN_CACHE, count - key), own + 8 * key
            for at in range(0, depth, STEP):
                _mix((*some, values + 4 * at, places[2, 2], mixed + at * _ROW_BYTES))
        for lane in range(lanes):
            for at in range(depth):
                out[first + lane, head, at] = space[at * QUERIES + lane] * space[inverses + lane]


@numba.njit(cache=True, nogil=True, parallel=True)
def _attend_all(job: Any, parts: int) -> None:
    for part in numba.prange(parts):
        _attend(*job, np.int64(part), parts)  # type: ignore[call-arg]
