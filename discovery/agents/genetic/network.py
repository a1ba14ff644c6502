"""The network that a genome describes: one hidden layer of tanh units, in float32."""

import hashlib
import inspect
import math
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from discovery.agents.genetic import simd
from discovery.kernels import load

LINE = 16  # float32 numbers in a cache line

# The digest is there because the cache of kernels cannot see what an intrinsic calls.
SOURCE = """
from discovery.agents.genetic.simd import forward_pass  # {digest}

forward = forward_pass({network.inputs}, {network.hidden}, {network.outputs}, {network.gain}, {scale})

def forward_each(weights, owners, features, outputs):
    for row in range(len(owners)):
        forward(weights[owners[row]], features[row], outputs[row])
"""


def forward(weights: np.ndarray, features: np.ndarray, outputs: np.ndarray) -> None:
    """What a kernel module calls. Binding it to `Network.kernels` swaps in that network's own."""
    raise NotImplementedError


@dataclass(frozen=True)
class Network:
    """y = output_gain (W2 tanh(gain (W1 x + b1)) + b2)/sqrt(hidden), which is as large at any width.

    The weights are one flat vector: b1, a row of `hidden` numbers for each input and then for
    each output, and b2.
    """

    inputs: int
    hidden: int
    outputs: int
    gain: float
    output_gain: float

    @property
    def first_output_weight(self) -> int:
        return (1 + self.inputs) * self.hidden

    @property
    def size(self) -> int:
        return self.first_output_weight + self.outputs * (self.hidden + 1)

    @property
    def kernels(self) -> ModuleType:
        """Has forward(weights, features, outputs), for one network and one observation."""
        return load(self._source)

    @cached_property
    def _source(self) -> str:
        digest = hashlib.sha256(inspect.getsource(simd).encode()).hexdigest()
        return SOURCE.format(network=self, scale=self.output_gain / math.sqrt(self.hidden), digest=digest)

    def run(self, weights: np.ndarray, owners: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Outputs for each row of features, from the row of weights that `owners` names."""
        outputs = np.empty((len(owners), self.outputs), np.float32)
        self.kernels.forward_each(weights, owners, np.ascontiguousarray(features), outputs)
        return outputs

    def blank(self, count: int) -> np.ndarray:
        """Zero weights for so many networks. Each row is padded to start on a cache line."""
        width = math.ceil(self.size / LINE) * LINE
        memory = np.zeros(count * width + LINE, np.float32)
        first = -memory.ctypes.data // memory.itemsize % LINE
        return memory[first : first + count * width].reshape(count, width)
