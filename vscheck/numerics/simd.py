"""Arithmetic on eight floats at once, for code that Numba compiles.

A function given to `emitted` runs once, on symbols, and each operation in it emits an LLVM instruction:
a Python loop is unrolled, while `code.loop` is a loop of the compiled program. LLVM splits the vectors
to suit the processor. No fast-math flag is set, so inf and NaN behave as usual and sums keep their order.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from vscheck.numerics.gram import Array

LANES = 8

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_INT32 = ir.IntType(32)


def aligned_zeros(*shape: int) -> Array:
    """An array of vectors, of shape (*shape, LANES), in which none straddles two cache lines."""
    count = math.prod(shape) * LANES
    buffer = np.zeros(count + LANES)
    skip = -buffer.ctypes.data % (8 * LANES) // 8
    return buffer[skip : skip + count].reshape(*shape, LANES)


def in_vectors(values: NDArray[Any]) -> Array:
    """Split the last axis into vectors, padding it with zeros."""
    *leading, size = values.shape
    width = -(-size // LANES)
    vectors = aligned_zeros(*leading, width)
    vectors.reshape(*leading, width * LANES)[..., :size] = values
    return vectors


@dataclass(frozen=True)
class Count:
    """An integer of the compiled program."""

    code: Code
    value: Any

    def __add__(self, other: Count | int) -> Count:
        return Count(self.code, self.code.builder.add(self.value, self.code.index(other)))

    def __sub__(self, other: Count | int) -> Count:
        return Count(self.code, self.code.builder.sub(self.value, self.code.index(other)))

    def __mul__(self, other: Count | int) -> Count:
        return Count(self.code, self.code.builder.mul(self.value, self.code.index(other)))

    def __floordiv__(self, other: Count | int) -> Count:
        return Count(self.code, self.code.builder.udiv(self.value, self.code.index(other)))

    def __gt__(self, other: Count | int) -> Count:
        holds = self.code.builder.icmp_signed(">", self.value, self.code.index(other))
        return Count(self.code, self.code.builder.zext(holds, cgutils.intp_t))


Loop = AbstractContextManager[Count]


@dataclass(frozen=True)
class Vector:
    """Eight floats of the compiled program."""

    code: Code
    value: Any

    def _apply(self, instruction: str, other: Vector | float) -> Vector:
        emit = getattr(self.code.builder, instruction)
        return Vector(self.code, emit(self.value, self.code.vector(other).value))

    def _call(self, name: str, *others: Vector | float) -> Vector:
        operands = [self.code.vector(operand).value for operand in (self, *others)]
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
        function = cgutils.get_or_insert_function(self.code.builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return Vector(self.code, self.code.builder.call(function, operands))

    def _shuffle(self, other: Vector, lanes: Sequence[int]) -> Vector:
        mask = ir.Constant(ir.VectorType(_INT32, LANES), list(lanes))
        return Vector(self.code, self.code.builder.shuffle_vector(self.value, other.value, mask))

    def __add__(self, other: Vector | float) -> Vector:
        return self._apply("fadd", other)

    def __sub__(self, other: Vector | float) -> Vector:
        return self._apply("fsub", other)

    def __mul__(self, other: Vector | float) -> Vector:
        return self._apply("fmul", other)

    def __truediv__(self, other: Vector | float) -> Vector:
        return self._apply("fdiv", other)

    def __neg__(self) -> Vector:
        return Vector(self.code, self.code.builder.fneg(self.value))

    def __abs__(self) -> Vector:
        return self._call("fabs")

    def sqrt(self) -> Vector:
        return self._call("sqrt")

    def reciprocal(self) -> Vector:
        return self.code.vector(1.0) / self

    def as_index(self) -> Count:
        """The first lane, which must hold a whole number."""
        first = self.code.builder.extract_element(self.value, _INT32(0))
        return Count(self.code, self.code.builder.fptosi(first, cgutils.intp_t))

    def times_plus(self, factor: Vector | float, term: Vector | float) -> Vector:
        """self·factor + term, rounded once where the processor can."""
        return self._call("fmuladd", factor, term)

    def choose(self, relation: str, other: Vector | float, yes: Vector | float, no: Vector | float) -> Vector:
        """`yes` in the lanes where self stands in the relation to other; `no` elsewhere, and at NaN."""
        builder, vector = self.code.builder, self.code.vector
        holds = builder.fcmp_ordered(relation, self.value, vector(other).value)
        return Vector(self.code, builder.select(holds, vector(yes).value, vector(no).value))

    def at_most(self, bound: Vector | float) -> Vector:
        """The minimum, or self if either is NaN."""
        return self.choose(">", bound, bound, self)

    def at_least(self, bound: Vector | float) -> Vector:
        """The maximum, or self if either is NaN."""
        return self.choose("<", bound, bound, self)

    def power_of_two(self) -> Vector:
        """2ᵏ for a whole k from −1022 to 1023, by moving k into the exponent's bits."""
        builder = self.code.builder
        bits = builder.bitcast((self + (2.0**52 + 1023)).value, _INTEGERS)
        shifted = builder.shl(bits, ir.Constant(_INTEGERS, [52] * LANES))
        return Vector(self.code, builder.bitcast(shifted, _FLOATS))

    def fold(self, combine: Callable[[Vector, Vector], Vector] = __add__) -> Vector:
        """The sum of the lanes, or another such combination, in every lane."""
        result = self
        for distance in (4, 2, 1):
            result = combine(result, result._shuffle(result, [lane ^ distance for lane in range(LANES)]))
        return result


def totals(vectors: Sequence[Vector]) -> Vector:
    """The vector whose lane k is the sum of the lanes of vectors[k]."""
    for distance in (1, 2, 4):
        low = [lane + LANES - distance if lane & distance else lane for lane in range(LANES)]
        high = [lane + distance for lane in low]
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [a._shuffle(b, low) + a._shuffle(b, high) for a, b in pairs]
    return vectors[0]


Position = tuple[Count | int, ...]


class Memory:
    """An array argument. Leaving out the last index gives a vector; a single entry fills all lanes."""

    def __init__(self, code: Code, kind: Any, value: Any) -> None:
        self.code, self.kind = code, kind
        self.array = code.context.make_array(kind)(code.context, code.builder, value)
        self.shape = [Count(code, size) for size in cgutils.unpack_tuple(code.builder, self.array.shape)]

    def _pointer(self, position: Position) -> Any:
        builder = self.code.builder
        offset = Count(self.code, self.code.index(0))
        for size, index in zip(self.shape, position, strict=False):
            offset = offset * size + index
        whole = len(position) < self.kind.ndim
        data = builder.bitcast(self.array.data, _FLOATS.as_pointer()) if whole else self.array.data
        return builder.gep(data, [offset.value])

    def __getitem__(self, key: Position | Count) -> Vector:
        position = key if isinstance(key, tuple) else (key,)
        value = self.code.builder.load(self._pointer(position), align=8)
        if len(position) < self.kind.ndim:
            return Vector(self.code, value)
        first = Vector(self.code, self.code.builder.insert_element(_FLOATS(ir.Undefined), value, _INT32(0)))
        return first._shuffle(first, [0] * LANES)

    def __setitem__(self, position: Position, vector: Vector | float) -> None:
        value = self.code.vector(vector).value
        if len(position) == self.kind.ndim:
            value = self.code.builder.extract_element(value, _INT32(0))
        self.code.builder.store(value, self._pointer(position), align=8)


class Variable:
    """A vector that keeps its value from one turn of a compiled loop to the next."""

    def __init__(self, code: Code, initial: Vector | float) -> None:
        self.code = code
        self.slot = cgutils.alloca_once(code.builder, _FLOATS)
        self.set(initial)

    def get(self) -> Vector:
        return Vector(self.code, self.code.builder.load(self.slot))

    def set(self, vector: Vector | float) -> None:
        self.code.builder.store(self.code.vector(vector).value, self.slot)

    def add(self, term: Vector) -> None:
        self.set(self.get() + term)

    def add_product(self, left: Vector, right: Vector | float) -> None:
        self.set(left.times_plus(right, self.get()))


@dataclass(frozen=True)
class Code:
    """The function being compiled."""

    context: Any
    builder: Any

    def index(self, index: Count | int) -> Any:
        return index.value if isinstance(index, Count) else cgutils.intp_t(index)

    def vector(self, vector: Vector | float) -> Vector:
        return vector if isinstance(vector, Vector) else Vector(self, _FLOATS([float(vector)] * LANES))

    @contextmanager
    def loop(self, start: Count | int, stop: Count | int) -> Iterator[Count]:
        with cgutils.for_range(self.builder, self.index(stop), start=self.index(start)) as turn:
            yield Count(self, turn.index)

    def when(self, flag: Count) -> Any:
        """A context for when the flag is not zero."""
        return self.builder.if_then(cgutils.is_not_null(self.builder, flag.value))

    def branch(self, flag: Count) -> Any:
        """Two contexts: for when the flag is not zero, and for when it is."""
        return self.builder.if_else(cgutils.is_not_null(self.builder, flag.value))


def emitted(write: Callable[..., None]) -> Any:
    """Make `write(code, *arguments)` callable from Numba, on a tuple of integers and C-ordered arrays."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        code = Code(context, builder)
        pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        write(code, *(Count(code, v) if kind == types.intp else Memory(code, kind, v) for kind, v in pairs))

    def declare(typing_context: Any, arguments: Any) -> Any:
        return types.void(arguments), generate

    return intrinsic(declare)
