"""A law that is one expression, as a process of one's own is in `cycles`."""

from dataclasses import dataclass
from functools import cached_property

from sympy import Expr

from cycles.algebra.equations import derivative
from cycles.algebra.symbols import symbol
from cycles.inputs.parameters import Parameter
from fitting.legs.laws import Law

CUSTOM, EMPIRICAL = "custom", "empirical"


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnLaw(Law):
    """`written` is what a cycle file would give as `conserved` or, if the law `is_slope`, as `loss`.

    `names` are its fitted symbols. `level` is the symbol of the constant's value, and `sides` are those of
    the equation that users see. `rivals` are the sides of other forms that fit about as well.
    """

    label: str
    written: Expr
    names: tuple[str, ...]
    sides: tuple[Expr, Expr]
    level: str | None = None
    is_logarithm: bool = False  # Whether `constant` is the logarithm of what the level's symbol stands for.
    rivals: tuple[tuple[Expr, Expr], ...] = ()

    @property
    def name(self) -> str:
        return self.label

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        return dict.fromkeys(self.names, Parameter(None))

    @cached_property
    def free(self) -> dict[str, Expr]:
        return {name: derivative(self.constant, symbol(name)) for name in self.names}
