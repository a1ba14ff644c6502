"""Counters that threads share, in an array of int64. For use in kernels only."""

from typing import Any

from numba import types
from numba.extending import intrinsic

compiled: Any = intrinsic


@compiled
def read(_typing: Any, counters: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "seq_cst", 8)

    return types.int64(counters, types.intp), emit


@compiled
def add(_typing: Any, counters: Any, place: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[2], "seq_cst")

    return types.int64(counters, types.intp, types.int64), emit


@compiled
def claim(_typing: Any, counters: Any, place: Any, ticket: Any) -> Any:
    """Count one up if the counter still stands at `ticket`, and say whether it did."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, seen = _address(context, builder, signature, arguments), arguments[2]
        swap = builder.cmpxchg(address, seen, builder.add(seen, seen.type(1)), "seq_cst")
        return builder.extract_value(swap, 1)

    return types.boolean(counters, types.intp, types.int64), emit


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    counters = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(counters.data, [arguments[1]])
