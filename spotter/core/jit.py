"""How every numba kernel is compiled, and the few machine instructions that numba does not offer."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from spotter.core.kernel_cache import folder_for

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise sums, while NaN and infinity keep their meaning for the range checks.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}

_config: Any = numba.config
_choosing = threading.Lock()


def kernel(function: F, *, counting: bool = True) -> F:
    """Compile on first call and cache on disk. Kernels are serial and release the GIL."""
    options: dict[str, Any] = {"nogil": True, "cache": True, "_nrt": counting}
    with _choosing:  # numba reads its setting now, and the caller's own kernels must not get ours.
        usual, _config.CACHE_DIR = _config.CACHE_DIR, str(folder_for(Path(function.__code__.co_filename)))
        try:
            return cast(F, numba.njit(**_OPTIONS, **options)(function))
        finally:
            _config.CACHE_DIR = usual


def lean(function: F) -> F:
    """A kernel that makes no arrays. It need not count references, an atomic operation for every view.

    numba has only a private option for that.
    """
    return kernel(function, counting=False)


def helper(function: F) -> F:
    """A function that only kernels call. It gets no Python wrapper, which shortens the first run."""
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}
    return cast(F, numba.njit(**_OPTIONS, **options)(function))


@intrinsic
def _popcount(_context: Any, word: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = target.make_array(signature.args[0])(target, builder, arguments[0]).data
        byte, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, int32, int32, int32])
        call = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte)
        builder.call(call, [address, int32(0), int32(3), int32(1)])
        return target.get_dummy_value()

    return types.void(array, types.int64), generate


@intrinsic
def _load_pair(_context: Any, array: Any, index: Any) -> Any:
    bits = 2 * array.dtype.bitwidth

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = target.make_array(signature.args[0])(target, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(bits).as_pointer())
        return builder.load(address, align=1)

    return types.Integer(f"uint{bits}")(array, types.int64), generate


int64: Callable[[Any], int] = cast(Any, np.int64)
"""The cast that keeps numba from mixing signed and unsigned words into a float."""
load_pair: Callable[[Any, Any], Any] = cast(Any, _load_pair)
"""Two neighbouring elements at a flat index, as one word."""
popcount: Callable[[Any], int] = cast(Any, _popcount)
"""The number of set bits in a 64-bit word."""
prefetch: Callable[[Any, Any], None] = cast(Any, _prefetch)
"""Start loading the element at a flat index. An index out of range does no harm."""
