"""The inner loops of integer products. A *block* is 16 cells of one row that share a scale."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from llvmlite import ir

from gardenpath.lm.compiled.vectors import FLOAT, FLOATS, INT, INTS, LANES, LONG, Code, vectorised

CELLS = 16
# 5 × 4 vectors of sums, with their operands, stay in the 32 registers.
ROWS, COLUMNS = 5, 4 * LANES
# Two blocks of this length have a product below 2³¹, so no sum can overflow.
_LONGEST = 46_300
# With the 16-bit instruction that does not saturate, LLVM emits two slower ones.
_DOT = {16: "x86.avx512.vpdpwssds.512", 8: "x86.avx512.vpdpbusd.512"}


def _round(
    bits: int, code: Code, source: Any, centre: Any, gain: Any, out: Any, scale: Any
) -> None:
    """Round a block of ``(source - centre) * gain`` as finely as its products allow."""
    build, size = code.ir, CELLS * 32 // bits
    reals, wholes = ir.VectorType(FLOAT, size), ir.VectorType(INT, size)
    values = build.fsub(code.load(reals, source), code.load(reals, centre))
    values = build.fmul(values, code.load(reals, gain))
    # As integers, sizes keep their order and NaN is the largest, so it reaches the result.
    sizes = build.bitcast(code.call(f"fabs.v{size}f32", reals, values), wholes)
    peak = build.bitcast(code.call(f"vector.reduce.umax.v{size}i32", INT, sizes), FLOAT)
    step = build.fadd(build.fmul(peak, FLOAT(1 / (2 ** (bits - 1) - 1))), FLOAT(1e-15))
    if bits == 16:
        length = code.call("sqrt.f32", FLOAT, code.total(build.fmul(values, values)))
        step = code.larger(build.fmul(length, FLOAT(1 / _LONGEST)), step)
    code.store(step, scale)
    values = build.fmul(values, code.repeated(build.fdiv(FLOAT(1), step), size))
    rounded = build.fptosi(code.call(f"rint.v{size}f32", reals, values), wholes)
    if bits == 8:
        # The instruction takes one side unsigned.
        rounded = build.add(rounded, wholes([128] * size))
    code.store(build.trunc(rounded, ir.VectorType(ir.IntType(bits), size)), out)


def _add(bits: int, code: Code, inputs: Any, weights: Any, sums: Any, out: Any, later: Any) -> None:
    """Set ``out`` to ``sums`` plus the products of ROWS input blocks and COLUMNS weight blocks.

    Inputs are (ROWS, CELLS), then their scales. Weights are (CELLS, COLUMNS), then their scales
    and the integers that their sums start from. ``later`` is fetched into the cache meanwhile.
    """
    build, tile = code.ir, list(product(range(ROWS), range(0, COLUMNS, LANES)))
    starts = {at: code.load(INTS, weights, (CELLS + 1) * COLUMNS + at) for _, at in tile}
    dots = {(r, at): code.variable(starts[at] if bits == 8 else INTS(None)) for r, at in tile}
    with code.loop(LONG(CELLS)) as cell:
        left, right = code.moved(inputs, cell.index, 1), code.moved(weights, cell.index, COLUMNS)
        code.fetch(code.moved(later, cell.index, LANES))
        for row, at in tile:
            pair = code.repeated(code.load(INT, left, row * CELLS)), code.load(INTS, right, at)
            dot = code.call(_DOT[bits], INTS, build.load(dots[row, at]), *pair)
            build.store(dot, dots[row, at])
    rows = [code.repeated(code.load(FLOAT, inputs, ROWS * CELLS + row)) for row in range(ROWS)]
    columns = {at: code.load(FLOATS, weights, CELLS * COLUMNS + at) for _, at in tile}
    for row, at in tile:
        dot, place = build.sitofp(build.load(dots[row, at]), FLOATS), row * COLUMNS + at
        scale = build.fmul(rows[row], columns[at])
        code.store(code.multiply_add(dot, scale, code.load(FLOATS, sums, place)), out, place)


@vectorised
def copy_row(code: Code, source: Any, target: Any) -> None:
    for at in range(0, COLUMNS, LANES):
        code.store(code.load(FLOATS, source, at), target, at)


def _for_width(write: Callable[..., None], code: Code, bits: Any, *addresses: Any) -> None:
    for width in (16, 8):
        with code.ir.if_then(code.ir.icmp_signed("==", bits, LONG(width))):
            write(width, code, *addresses)


round_block, add_block = (vectorised(partial(_for_width, write)) for write in (_round, _add))
