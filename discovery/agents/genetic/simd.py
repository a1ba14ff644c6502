"""The forward pass, spelled out in vector instructions.

Left to vectorise a sum, the compiler picks the order of addition, and the last bit then differs
between processors, and even between a fresh kernel and a cached one. One such bit can change an
action, and with it a whole search. Here each lane's order is fixed and each operation is IEEE's.
"""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# The [7/6] Pade approximant of tanh, in rising powers of x^2. Cut off at REACH, it is within 1e-4.
ODD, EVEN, REACH = (135135, 17325, 378, 1), (135135, 62370, 3150, 28), 4.97
FEW_SIGNALS = 16  # with so few inputs and outputs, working on four blocks at once hides the wait for tanh


def forward_pass(inputs: int, hidden: int, outputs: int, gain: float, scale: float) -> Any:
    """forward(weights, features, results) for kernels, on contiguous float32 vectors."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, features, results = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        lanes = _Lanes(builder, math.gcd(hidden, 16))
        readings = [lanes.spread(builder.load(lanes.at(features, place))) for place in range(inputs)]
        sums = [cgutils.alloca_once_value(builder, lanes.constant(0)) for _ in range(outputs)]

        def activity(block: Any) -> Any:
            drive = lanes.load(block, 0)
            for row, reading in enumerate(readings, 1):
                drive = lanes.fma(lanes.load(block, row * hidden), reading, drive)
            return lanes.tanh(drive, gain)

        stride = math.gcd(hidden, 64 if inputs + outputs <= FEW_SIGNALS else lanes.width)
        with cgutils.for_range(builder, _index(hidden // stride)) as loop:
            first = builder.gep(weights, [builder.mul(loop.index, _index(stride))])
            blocks = [lanes.at(first, offset) for offset in range(0, stride, lanes.width)]
            for block, active in zip(blocks, list(map(activity, blocks)), strict=True):
                for row, total in enumerate(sums, 1 + inputs):
                    added = lanes.fma(lanes.load(block, row * hidden), active, builder.load(total))
                    builder.store(added, total)
        for place, total in enumerate(sums):
            bias = builder.load(lanes.at(weights, (1 + inputs + outputs) * hidden + place))
            output = builder.fadd(lanes.total(builder.load(total)), bias)
            builder.store(builder.fmul(output, ir.FloatType()(scale)), lanes.at(results, place))

    @intrinsic
    def forward(_typing: Any, weights: Any, features: Any, results: Any) -> Any:
        vector = types.float32[::1]
        return types.void(vector, vector, vector), emit

    return forward


class _Lanes:
    """Arithmetic on `width` float32 numbers at once."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width, self.kind = builder, width, ir.VectorType(ir.FloatType(), width)

    def constant(self, value: float) -> Any:
        return self.kind([float(value)] * self.width)

    def at(self, pointer: Any, offset: int) -> Any:
        return self.builder.gep(pointer, [_index(offset)])

    def load(self, pointer: Any, offset: int) -> Any:
        return self.builder.load(
            self.builder.bitcast(self.at(pointer, offset), self.kind.as_pointer()), align=4
        )

    def spread(self, number: Any) -> Any:
        return self.pick(self.builder.insert_element(self.constant(0), number, _index(0)), [0] * self.width)

    def pick(self, vector: Any, places: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(places))(places))

    def fma(self, x: Any, y: Any, z: Any) -> Any:
        kind = ir.FunctionType(self.kind, [self.kind] * 3)
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.fma.v{self.width}f32")
        return self.builder.call(function, [x, y, z])

    def total(self, vector: Any) -> Any:
        """Add the upper half to the lower until one number is left."""
        while half := vector.type.count // 2:
            lower, upper = list(range(half)), list(range(half, 2 * half))
            vector = self.builder.fadd(self.pick(vector, lower), self.pick(vector, upper))
        return self.builder.extract_element(vector, _index(0))

    def tanh(self, x: Any, gain: float) -> Any:
        """tanh(gain x). The gain goes into the coefficients, where it costs nothing."""
        for inside, limit in ((">", self.constant(-REACH / gain)), ("<", self.constant(REACH / gain))):
            x = self.builder.select(self.builder.fcmp_ordered(inside, x, limit), x, limit)
        square = self.builder.fmul(x, x)
        odd = self.polynomial(square, [c * gain ** (2 * k + 1) for k, c in enumerate(ODD)])
        even = self.polynomial(square, [c * gain ** (2 * k) for k, c in enumerate(EVEN)])
        return self.builder.fdiv(self.builder.fmul(x, odd), even)

    def polynomial(self, x: Any, coefficients: Sequence[float]) -> Any:
        value = self.constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            value = self.fma(value, x, self.constant(coefficient))
        return value


def _index(value: int) -> Any:
    return ir.IntType(64)(value)
