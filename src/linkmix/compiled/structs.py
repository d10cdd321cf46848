"""Records that Python and kernels share in place.

A kernel receives a struct as one pointer, so calls are cheap in both directions, any kernel can be
called by address, and nothing is reference-counted inside a loop.
"""

import ctypes
import typing
from operator import attrgetter
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from linkmix.compiled.numba_internals import (
    AttributeTemplate,
    array_view,
    infer_getattr,
    intp_t,
    lower_getattr_generic,
    lower_setattr_generic,
    voidptr_t,
)

Genes = Annotated[np.ndarray, types.int16[::1]]
GeneRows = Annotated[np.ndarray, types.int16[:, ::1]]
Indices = Annotated[np.ndarray, types.uint32[::1]]  # unsigned, so indexing skips the sign check
Ints = Annotated[np.ndarray, types.int64[::1]]
Ints2D = Annotated[np.ndarray, types.int64[:, ::1]]
Floats = Annotated[np.ndarray, types.float64[::1]]
Floats2D = Annotated[np.ndarray, types.float64[:, ::1]]

_WORD = 8
# Offsets in NumPy's PyArrayObject, which are part of its binary interface.
_DATA, _SHAPE = object.__basicsize__, object.__basicsize__ + 2 * _WORD


class StructType(types.Type):
    """Numba's view of a struct: a pointer to one word for each field."""

    def __init__(self, name: str, fields: dict[str, types.Type]) -> None:
        self.fields = fields
        super().__init__(f"struct.{name}")


register_model(StructType)(models.OpaqueModel)


class Struct(ctypes.Structure):
    """The base class. A field of this type holds any struct, which kernels can only pass on."""

    numba_type: ClassVar[types.Type] = types.voidptr

    def __init__(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)


S = TypeVar("S", bound=Struct)


def struct(declared: type[S]) -> type[S]:
    """Lay out a subclass of `Struct` from its annotations. Numbers start at zero.

    Fields are `int`, `float`, `object` (its address, to kernels), an array alias or a struct.
    Arrays and structs must be set before a kernel reads them.
    """
    layout, fields = [], {}
    for name, hint in declared.__annotations__.items():
        ctype: Any
        if hint in _SCALARS:
            ctype, fields[name] = _SCALARS[hint]
            layout.append((name, ctype))
            continue
        if typing.get_origin(hint) is Annotated:
            ctype, fields[name] = ctypes.py_object, hint.__metadata__[0]
            setattr(declared, name, _array_property(name, fields[name]))
        else:
            ctype, fields[name] = ctypes.c_void_p, hint.numba_type
            setattr(declared, name, _struct_property(name))
        layout.append((f"_{name}", ctype))
    declared._fields_ = layout
    declared.numba_type = StructType(f"{declared.__module__}.{declared.__name__}", fields)
    return declared


_SCALARS = {
    int: (ctypes.c_int64, types.int64),
    float: (ctypes.c_double, types.float64),
    object: (ctypes.py_object, types.intp),
}


def _array_property(name: str, expected: types.Array) -> property:
    slot, dtype, ndim = f"_{name}", np.dtype(str(expected.dtype)), expected.ndim

    def assign(self: Struct, array: np.ndarray) -> None:
        if array.dtype != dtype or array.ndim != ndim or not array.flags.c_contiguous:
            raise TypeError(f"{name} must be a contiguous {ndim}-D array of {dtype}")
        setattr(self, slot, array)

    return property(attrgetter(slot), assign)


def _struct_property(name: str) -> property:
    slot, owner = f"_{name}", f"_{name}_owner"

    def assign(self: Struct, value: Struct) -> None:
        setattr(self, owner, value)
        setattr(self, slot, ctypes.addressof(value))

    return property(attrgetter(owner), assign)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> types.Type | None:
        return owner.fields.get(name)


def _pointer(builder: Any, base: Any, offset: int, kind: Any) -> Any:
    address = builder.gep(base, [ir.IntType(64)(offset)], inbounds=True)
    return builder.bitcast(address, kind.as_pointer())


def _slot(builder: Any, owner: StructType, base: Any, name: str, kind: Any) -> Any:
    return _pointer(builder, base, _WORD * list(owner.fields).index(name), kind)


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    field = owner.fields[name]
    if not isinstance(field, types.Array):
        return builder.load(_slot(builder, owner, base, name, context.get_value_type(field)))
    source = builder.load(_slot(builder, owner, base, name, voidptr_t))
    item = context.get_data_type(field.dtype)
    data = builder.load(_pointer(builder, source, _DATA, item.as_pointer()))
    extents = builder.load(_pointer(builder, source, _SHAPE, voidptr_t))
    shape = [
        builder.load(_pointer(builder, extents, _WORD * axis, intp_t)) for axis in range(field.ndim)
    ]
    size = intp_t(context.get_abi_sizeof(item))
    strides = [builder.mul(shape[1], size), size] if field.ndim == 2 else [size]
    layout = {"data": data, "shape": shape, "strides": strides, "itemsize": size}
    return array_view(context, builder, field, **layout)


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    value = context.cast(builder, args[1], given, owner.fields[name])
    builder.store(value, _slot(builder, owner, args[0], name, value.type))
