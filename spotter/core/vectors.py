"""Vectors of floats for kernels. LLVM does not keep a block of sums in registers unless it is told to."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_IR = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _IR)


_VECTOR = _Vector(f"float32x{LANES}")


def _address(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        target.make_array(signature.args[0])(target, builder, arguments[0]).data, [arguments[1]]
    )


@intrinsic
def _load(_context: Any, array: Any, index: Any) -> Any:
    def generate(target: Any, builder: Any, *call: Any) -> Any:
        return builder.load(builder.bitcast(_address(target, builder, *call), _IR.as_pointer()), align=4)

    return _VECTOR(array, types.int64), generate


@intrinsic
def _store(_context: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(target, builder, signature, arguments), _IR.as_pointer())
        builder.store(arguments[2], address, align=4)
        return target.get_dummy_value()

    return types.void(array, types.int64, _VECTOR), generate


@intrinsic
def _multiply_add(_context: Any, array: Any, index: Any, factor: Any, total: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar, int32 = builder.load(_address(target, builder, signature, arguments)), ir.IntType(32)
        first = builder.insert_element(_IR(None), scalar, int32(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(int32, LANES)(None))
        product = builder.fmul(spread, arguments[2], flags=("contract",))
        return builder.fadd(product, arguments[3], flags=("contract",))

    return _VECTOR(array, types.int64, _VECTOR, _VECTOR), generate


load: Callable[[Any, int], Any] = cast(Any, _load)
"""`LANES` floats from a flat index on."""
store: Callable[[Any, int, Any], None] = cast(Any, _store)
"""The reverse."""
multiply_add: Callable[[Any, int, Any, Any], Any] = cast(Any, _multiply_add)
"""The float at a flat index, times one vector, plus another."""
