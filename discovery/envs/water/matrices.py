"""Products of 12 by 12 matrices, with each row held as one LLVM vector.

At this size a call of BLAS, or a loop left to Numba, takes several times as long.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from discovery.envs.water.system import ORBITALS

_NUMBER = ir.DoubleType()
_INDEX = ir.IntType(32)
_ROW = ir.VectorType(_NUMBER, ORBITALS)
_FUSED = ir.FunctionType(_ROW, [_ROW] * 3)
_SIZE = range(ORBITALS)


def _product(element: Callable[[int, int], int]) -> Any:
    """A kernel f(left, right, out) that finds the left factor's (i, k) at `element(i, k)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        multiply_add = get_or_insert_function(builder.module, _FUSED, f"llvm.fmuladd.v{ORBITALS}f64")
        rows = [builder.load(_row(builder, right, k), align=8, typ=_ROW) for k in _SIZE]
        for i in _SIZE:
            total = ir.Constant(_ROW, [-0.0] * ORBITALS)
            for k in _SIZE:
                factor = _spread(builder, builder.load(builder.gep(left, [_INDEX(element(i, k))])))
                total = builder.call(multiply_add, [factor, rows[k], total])
            builder.store(total, _row(builder, out, i), align=8)

    return intrinsic(lambda _, left, right, out: (types.void(left, right, out), generate))


def _row(builder: Any, data: Any, index: int) -> Any:
    return builder.bitcast(builder.gep(data, [_INDEX(index * ORBITALS)]), _ROW.as_pointer())


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_ROW(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, ORBITALS)(None))


# `out` may be one of the factors, unless that factor is transposed.
multiply = _product(lambda i, k: i * ORBITALS + k)
multiply_transposed = _product(lambda i, k: k * ORBITALS + i)
