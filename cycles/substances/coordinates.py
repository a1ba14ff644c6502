"""The coordinate along which a substance does work. Inside the solver it is always called V."""

from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Basic

from cycles.algebra.symbols import P, V, symbol
from cycles.errors import InputError, shown
from cycles.inputs.dimensions import ENERGY, VOLUME
from cycles.inputs.parameters import STATE, Parameter
from cycles.inputs.quantities import dimension_of


@dataclass(frozen=True)
class Coordinate:
    """A `symbol` with its `parameter`, and the symbol of its `force`, which is `sign` times -dA/dV."""

    symbol: str = "V"
    parameter: Parameter = STATE["V"]
    force: str = "P"
    sign: int = 1

    @property
    def is_volume(self) -> bool:
        return self.parameter.dimension == VOLUME

    @cached_property
    def state(self) -> dict[str, Parameter]:
        """What may be given of a corner, under the solver's names."""
        force = STATE["P"] if self.is_volume else Parameter(ENERGY / self.parameter.dimension)
        return STATE | {"V": self.parameter, "P": force}

    def name_of(self, quantity: str) -> str:
        """What users call one of the solver's quantities."""
        return {"V": self.symbol, "P": self.force}.get(quantity, quantity)

    def shown(self, expression: Basic) -> Basic:
        """An expression in P and V, in this coordinate's own symbols."""
        return expression.xreplace({V: symbol(self.symbol), P: self.sign * symbol(self.force)})


def coordinate_of(name: object, unit: object, force: object) -> Coordinate:
    """A custom substance's coordinate. A `force` such as "-F" pulls inwards, as a tension does."""
    if name is None and unit is None and force is None:
        return Coordinate()
    if name is None or unit is None or force is None:
        raise InputError("A coordinate of one's own needs `coordinate`, `unit` and `force` together.")
    own, pulled = str(name), str(force).removeprefix("-")
    for each in (own, pulled):
        if not each.isidentifier() or each in ("T", "S", "H", "U", "x") or own == pulled:
            raise InputError(f"{shown(each)} cannot name a coordinate or its force. Choose another letter.")
    if (dimension := dimension_of(f"1 {unit}") if unit else ENERGY / ENERGY) is None:
        raise InputError(f"{shown(unit)} is not a known unit.")
    declared = replace(STATE["V"], dimension=dimension, typical=1, is_extensive=False)
    return Coordinate(own, declared, pulled, 1 if pulled == force else -1)
