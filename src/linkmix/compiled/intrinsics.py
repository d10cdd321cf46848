"""Machine operations that Numba does not offer."""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from linkmix.compiled.jit import INTERPRETED, interpreted_kernels


def operation(in_python: Callable[..., Any]) -> Callable[[Any], Any]:
    """Like Numba's `intrinsic`, with the same operation in Python for when the compiler is off."""
    return (lambda _: in_python) if INTERPRETED else intrinsic


def python_api(name: str, signature: Any) -> Any:
    """A function of Python's C API, for kernels. It takes and returns objects by their address."""
    if not INTERPRETED:
        return types.ExternalFunction(name, signature)
    returned = ctypes.c_double if signature.return_type == types.float64 else ctypes.c_ssize_t
    prototype = ctypes.PYFUNCTYPE(returned, *[ctypes.c_ssize_t] * len(signature.args))
    function = prototype((name, ctypes.pythonapi))
    return lambda *args: function(*(each if type(each) is int else id(each) for each in args))


@operation(lambda address, first, second: interpreted_kernels[address](first, second))
def call(_: Any, address: Any, first: Any, second: Any) -> Any:
    """Call the kernel at `address` with two structs."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, first, second), generate


@operation(lambda word: type(word)((int(word) % 2**64).bit_count()))
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word of 64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return word(word), generate


@operation(lambda address: ctypes.c_ssize_t.from_address(address).value)
def word_at(_: Any, address: Any) -> Any:
    """The machine word stored at `address`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], args[0].type.as_pointer()))

    return types.intp(types.intp), generate
