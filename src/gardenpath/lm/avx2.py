"""The two AVX2 routines behind `gardenpath.lm.int16`, as Numba intrinsics.

AVX2 multiplies twice as many 16-bit integers per instruction as 32-bit floats. Every
run of 16 values gets its own scale, chosen so that the run's Euclidean norm is under
sqrt(2**31): by Cauchy-Schwarz no 32-bit sum can then overflow. That keeps about 15
significant bits, where bfloat16 keeps 8.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 16
PAIRS = BLOCK // 2  # two 16-bit values are stored and multiplied as one 32-bit word
TILE_ROWS = 4
TILE_COLUMNS = 16
_LANES = 8
_LARGEST_VALUE = 32767.0
_LARGEST_NORM = 46330.0  # sqrt(2**31), less room for rounding

_I16, _I32, _F32 = ir.IntType(16), ir.IntType(32), ir.FloatType()
_SHORTS = ir.VectorType(_I16, 2 * _LANES)
_INTS = ir.VectorType(_I32, _LANES)
_FLOATS = ir.VectorType(_F32, _LANES)
_BLOCK_OF_FLOATS = ir.VectorType(_F32, BLOCK)


class _Emitter:
    """Shorthand for the vector instructions that Numba has no syntax for."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, numba.types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def at(self, pointer: Any, index: Any, times: int = 1) -> Any:
        if isinstance(index, int):
            index = cgutils.intp_t(index)
        return self.builder.gep(pointer, [self.builder.mul(index, index.type(times))])

    def load(self, pointer: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(pointer, kind.as_pointer()), align=2)

    def store(self, pointer: Any, value: Any) -> None:
        self.builder.store(value, self.builder.bitcast(pointer, value.type.as_pointer()), align=2)

    def spread(self, value: Any, count: int = _LANES) -> Any:
        vector = self.builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_I32, count)(None))

    def call(self, name: str, kind: Any, *values: Any) -> Any:
        prototype = ir.FunctionType(kind, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, prototype, name)
        flags = ("reassoc", "nnan") if "reduce" in name else ()
        return self.builder.call(function, values, fastmath=flags)


@intrinsic
def round_block(_: Any, values: Any, centre: Any, gain: Any, start: Any, out: Any) -> Any:
    """Write ``(values - centre) * gain`` for one block as integers; return their scale."""

    def emit(*numba_arguments: Any) -> Any:
        code = _Emitter(*numba_arguments)
        build, (*inputs, start, out) = code.builder, code.arguments
        values, centre, gain = (code.load(code.at(p, start), _BLOCK_OF_FLOATS) for p in inputs)
        block = build.fmul(build.fsub(values, centre), gain)
        squares = build.fmul(block, block)
        total = code.call("llvm.vector.reduce.fadd.v16f32", _F32, _F32(1e-30), squares)
        largest = code.call("llvm.vector.reduce.fmax.v16f32", _F32, squares)
        by_norm = build.fmul(total, _F32(_LARGEST_NORM**-2))
        by_value = build.fmul(largest, _F32(_LARGEST_VALUE**-2))
        squared_scale = build.select(build.fcmp_ordered(">", by_value, by_norm), by_value, by_norm)
        scale = code.call("llvm.sqrt.f32", _F32, build.fadd(squared_scale, _F32(1e-36)))
        scaled = build.fmul(block, code.spread(build.fdiv(_F32(1), scale), BLOCK))
        rounded = code.call("llvm.rint.v16f32", _BLOCK_OF_FLOATS, scaled)
        whole = build.fptosi(rounded, ir.VectorType(_I32, BLOCK))
        code.store(out, build.trunc(whole, _SHORTS))
        return scale

    return numba.float32(values, centre, gain, start, out), emit


@intrinsic
def add_block(
    _: Any, rows: Any, row_scales: Any, panel: Any, panel_scales: Any, block: Any, tile: Any
) -> Any:
    """Add one block's products to a tile of outputs, summing in registers."""

    def emit(*numba_arguments: Any) -> None:
        code = _Emitter(*numba_arguments)
        build, (rows, row_scales, panel, panel_scales, block, tile) = code.builder, code.arguments
        rows = code.at(rows, block, TILE_ROWS * PAIRS)
        row_scales = code.at(row_scales, block, TILE_ROWS)
        panel = code.at(panel, block, TILE_COLUMNS * PAIRS)
        panel_scales = code.at(panel_scales, block, TILE_COLUMNS)
        columns = range(0, TILE_COLUMNS, _LANES)
        sums: dict[tuple[int, int], Any] = {}
        for pair in range(PAIRS):
            weights = [
                code.load(code.at(panel, pair * TILE_COLUMNS + column), _SHORTS)
                for column in columns
            ]
            for row in range(TILE_ROWS):
                inputs = code.spread(code.load(code.at(rows, row * PAIRS + pair), _I32))
                for column, weight in zip(columns, weights, strict=True):
                    product = code.call(
                        "llvm.x86.avx2.pmadd.wd", _INTS, build.bitcast(inputs, _SHORTS), weight
                    )
                    total = build.add(sums[row, column], product) if pair else product
                    # An empty barrier: LLVM would reorder the sums and run out of registers.
                    barrier = ir.FunctionType(_INTS, [_INTS])
                    sums[row, column] = build.asm(barrier, "", "=x,0", [total], True)
        for (row, column), total in sums.items():
            scale = build.fmul(
                code.spread(code.load(code.at(row_scales, row), _F32)),
                code.load(code.at(panel_scales, column), _FLOATS),
            )
            place = code.at(tile, row * TILE_COLUMNS + column)
            terms = build.sitofp(total, _FLOATS), scale, code.load(place, _FLOATS)
            code.store(place, code.call("llvm.fmuladd.v8f32", _FLOATS, *terms))

    return numba.void(rows, row_scales, panel, panel_scales, block, tile), emit
