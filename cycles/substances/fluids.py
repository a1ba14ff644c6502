"""A real fluid as a substance. Its properties are functions that only its table can evaluate."""

from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any, ClassVar

from sympy import Expr

from cycles.algebra.evaluation import Numerical
from cycles.algebra.symbols import T, V
from cycles.substances.helmholtz import Substance
from cycles.substances.tables import PROPERTIES, FluidTable, IdealGasTable

EXTENSIVE = "VUHS"


def specific_name(name: str) -> str:
    """A property's letter when it is per kilogram."""
    return name.lower() if name in EXTENSIVE else name


class Lookup(Numerical):
    """The property `wanted` of a fluid, from the two that are `given`. All are per kilogram."""

    table: ClassVar[FluidTable]
    wanted: ClassVar[str]
    given: ClassVar[str]

    def _written(self, printer: Any) -> str:
        pairs = zip(map(specific_name, self.given), map(printer._print, self.args), strict=True)
        return f"{specific_name(self.wanted)}({', '.join(f'{name}={value}' for name, value in pairs)})"

    _sympystr = _written

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return self._written(printer) + (f"^{{{exp}}}" if exp else "")


@cache
def lookup(table: FluidTable, wanted: str, given: str) -> type[Lookup]:
    """The function for one property of a table, such as "H" from "PS"."""

    def numbers(x: Any, y: Any) -> Any:
        return table.states(given[0], x, given[1], y)[PROPERTIES.index(wanted)][()]

    members = {"table": table, "wanted": wanted, "given": given, "numbers": staticmethod(numbers)}
    return type(f"{wanted}_{given}_{table.name}_{type(table).__name__}", (Lookup,), members)


@dataclass(frozen=True)
class Fluid(Substance):
    """A `mass` of the fluid of a `table`, in whichever phases are stable."""

    is_tabulated = True

    table: FluidTable = field(kw_only=True)

    def per_kilogram(self, name: str) -> Expr:
        """One of P, U, H, S and x as a function of T and V, the extensive ones for 1 kg."""
        return lookup(self.table, name, "TV")(T, V / self.mass)

    def scale(self, name: str) -> Any:
        """What a property per kilogram is multiplied by."""
        return self.mass if name in EXTENSIVE else 1

    pressure = cached_property(lambda self: self.per_kilogram("P"))
    entropy = cached_property(lambda self: self.mass * self.per_kilogram("S"))
    energy = cached_property(lambda self: self.mass * self.per_kilogram("U"))
    enthalpy = cached_property(lambda self: self.mass * self.per_kilogram("H"))
    quality = cached_property(lambda self: self.per_kilogram("x"))
    adiabat = cached_property(lambda self: None)

    @property
    def has_dome(self) -> bool:
        """Whether it can condense."""
        return not isinstance(self.table, IdealGasTable)

    @property
    def description(self) -> str:
        model = "the real fluid" if self.has_dome else "an ideal gas with its true c_p(T)"
        return f"{self.name} ({model}, from CoolProp)"

    def __reduce__(self) -> tuple[Any, ...]:
        """The functions are classes made at run time, so a worker makes its own."""
        kept = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "helmholtz"}
        return _rebuilt, (kept,)


def fluid(name: str, table: FluidTable, mass: Expr, **others: Any) -> Fluid:
    """The substance, with A = U - T S."""
    energy, entropy = (lookup(table, each, "TV")(T, V / mass) for each in "US")
    return Fluid(name, mass * (energy - T * entropy), table=table, mass=mass, **others)


def _rebuilt(kept: dict[str, Any]) -> Fluid:
    return fluid(**kept)
