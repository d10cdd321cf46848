"""Vectors of float32 that stay in registers. LLVM maps them to what the processor offers."""

from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from linkmix.compiled.intrinsics import operation
from linkmix.compiled.numba_internals import create_struct_proxy

WIDTH = 32
Singles = Annotated[np.ndarray, types.float32[::1]]
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _VectorType(types.Type):
    pass


vector = _VectorType("vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, _VECTOR)


def aligned(size: int) -> np.ndarray:
    """Zeros that start at a cache line, so that no vector straddles one needlessly."""
    spare = np.zeros(size + 16, np.float32)
    return spare[-spare.ctypes.data // 4 % 16 :][:size]


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = create_struct_proxy(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@operation(lambda array, index: array[int(index) + np.arange(WIDTH)])
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index : index + WIDTH]"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return vector(array, types.int64), generate


@operation(lambda array, index, values: array.put(int(index) + np.arange(WIDTH), values))
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """array[index : index + WIDTH] = values"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.int64, vector), generate


@operation(lambda number: np.full(WIDTH, number, np.float32))
def broadcast(_: Any, number: Any) -> Any:
    """A vector with the number in every place."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return vector(types.float32), generate


@operation(lambda a, b, c: a * b + c)
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(builder.fmul(*args[:2]), args[2])

    return vector(vector, vector, vector), generate


@operation(lambda a, b, then, otherwise: np.where(a < b, then, otherwise))
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """np.where(a < b, then, otherwise)"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args[:2]), *args[2:])

    return vector(vector, vector, vector, vector), generate
