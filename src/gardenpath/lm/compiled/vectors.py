"""Writing loops over 512-bit vectors. Plain Numba gives neither these nor VNNI instructions.

A *cell* is four bytes: a float, two 16-bit integers or four 8-bit ones.
"""

import math
import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

LANES = 16
INT, LONG, FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
INTS, FLOATS = ir.VectorType(INT, LANES), ir.VectorType(FLOAT, LANES)

# Adding this rounds a float to a whole number, and leaves an exponent in its last bits.
_ROUNDER = 1.5 * 2**23 + 127
# One of Numba's thread pools cannot be entered twice.
_pool = threading.Lock()


class Code:
    """An LLVM builder, ``ir``, with shorter ways to say what the loops here need."""

    def __init__(self, builder: Any) -> None:
        self.ir = builder

    def loop(self, count: Any) -> Any:
        return cgutils.for_range(self.ir, count)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.ir, value)

    def update(self, variable: Any, change: Callable[..., Any], *values: Any) -> None:
        self.ir.store(change(*values, self.ir.load(variable)), variable)

    def moved(self, address: Any, steps: Any, cells: int) -> Any:
        return self.ir.add(address, self.ir.mul(steps, LONG(4 * cells)))

    def pointer(self, kind: Any, address: Any, cell: int = 0) -> Any:
        return self.ir.inttoptr(self.ir.add(address, LONG(4 * cell)), kind.as_pointer())

    def load(self, kind: Any, address: Any, cell: int = 0) -> Any:
        return self.ir.load(self.pointer(kind, address, cell), align=4)

    def store(self, value: Any, address: Any, cell: int = 0) -> None:
        self.ir.store(value, self.pointer(value.type, address, cell), align=4)

    def fetch(self, address: Any) -> None:
        """Start bringing a line into the second cache."""
        line = self.pointer(INT, address)
        self.call("prefetch.p0", ir.VoidType(), line, INT(0), INT(2), INT(1))

    def repeated(self, value: Any, count: int = LANES) -> Any:
        first = self.ir.insert_element(ir.VectorType(value.type, count)(None), value, INT(0))
        return self.ir.shuffle_vector(first, first, ir.VectorType(INT, count)(None))

    def call(self, name: str, kind: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
        signature = ir.FunctionType(kind, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.ir.module, signature, f"llvm.{name}")
        return self.ir.call(function, values, fastmath=flags)

    def multiply_add(self, first: Any, second: Any, added: Any) -> Any:
        return self.call("fma.v16f32", FLOATS, first, second, added)

    def larger(self, first: Any, second: Any) -> Any:
        """The second is kept if either is NaN."""
        return self.ir.select(self.ir.fcmp_ordered(">", first, second), first, second)

    def total(self, values: Any) -> Any:
        name = f"vector.reduce.fadd.v{values.type.count}f32"
        return self.call(name, FLOAT, FLOAT(0), values, flags=("reassoc",))

    def exp(self, values: Any) -> Any:
        """For values from -80 to 80: a power of two, times a series in the remainder."""
        rounded = self.multiply_add(values, floats(1 / math.log(2)), floats(_ROUNDER))
        whole = self.ir.fsub(rounded, floats(_ROUNDER))
        rest = self.multiply_add(whole, floats(-math.log(2)), values)
        series = floats(1 / math.factorial(6))
        for power in reversed(range(6)):
            series = self.multiply_add(series, rest, floats(1 / math.factorial(power)))
        scale = self.ir.shl(self.ir.bitcast(rounded, INTS), INTS([23] * LANES))
        return self.ir.fmul(series, self.ir.bitcast(scale, FLOATS))


def floats(value: float) -> Any:
    return FLOATS([float(value)] * LANES)


def vectorised(write: Callable[..., None]) -> Any:
    """Turn a writer of `Code` into a Numba function of one tuple of addresses and counts."""

    @intrinsic
    def function(typing: Any, numbers: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            write(Code(builder), *cgutils.unpack_tuple(builder, values[0]))
            return context.get_dummy_value()

        return types.void(numbers), generate

    return function


@vectorised
def fetch_row(code: Code, row: Any, vectors: Any) -> None:
    with code.loop(vectors) as step:
        code.fetch(code.moved(row, step.index, LANES))


@numba.njit(cache=True, inline="always")
def address(array: np.ndarray) -> np.int64:
    return np.int64(array.ctypes.data)


@numba.njit(cache=True, inline="always")
def share(count: int, part: int, parts: int) -> range:
    return range(count * part // parts, count * (part + 1) // parts)


def run(one_part: Callable[..., None], all_parts: Callable[..., None], *job: Any) -> None:
    """Do a job with as many threads as PyTorch uses."""
    if (threads := torch.get_num_threads()) == 1:
        one_part(*job, 0, 1)
        return
    with _pool:
        numba.set_num_threads(parts := min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        all_parts(job, parts)
    # Numba's first use changes the setting that the two libraries share.
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
