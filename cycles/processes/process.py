"""What a process must say of itself. It is a path, or a transition between two states.

Work is done by the gas and heat goes into it, so heat = (change of U) + work.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import sympy
from sympy import Expr

from cycles.algebra.equations import derivative
from cycles.algebra.symbols import P, T, V, symbol
from cycles.inputs.parameters import Parameter, Use
from cycles.substances import Substance

PROCESSES: dict[str, type["Process"]] = {}
ALIASES = {
    "isentropic": "adiabatic",
    "isometric": "isochoric",
    "isenthalpic": "throttle",
    "diffuser": "nozzle",
}


@dataclass
class State:
    """A substance at (T, V), as expressions. P, U, H and S are worked out when asked for, unless set."""

    substance: Substance
    T: Expr
    V: Expr

    @cached_property
    def P(self) -> Expr:
        return self.at(self.substance.pressure)

    @cached_property
    def U(self) -> Expr:
        return self.at(self.substance.energy)

    @cached_property
    def H(self) -> Expr:
        return self.at(self.substance.enthalpy) if self.substance.is_tabulated else self.U + self.P * self.V

    @cached_property
    def S(self) -> Expr:
        return self.at(self.substance.entropy)

    def at(self, quantity: Expr) -> Expr:
        """A function of P, V and T, taken here."""
        return quantity.xreplace({T: self.T, V: self.V} | ({P: self.P} if quantity.has(P) else {}))


@dataclass(frozen=True)
class Stroke:
    """A substance going from one state to another. `sense` is 1 as it expands and -1 as it shrinks."""

    substance: Substance
    start: State
    end: State
    sense: Expr

    @classmethod
    def anywhere(cls, substance: Substance, sense: int) -> Self:
        """Between the states (T_start, V_start) and (T_end, V_end), for asking about a whole family."""
        start, end = (State(substance, symbol(f"T_{x}"), symbol(f"V_{x}")) for x in ("start", "end"))
        return cls(substance, start, end, sympy.Integer(sense))


def parameter(declared: Parameter, key: str = "", varies: bool = False) -> Any:
    """A field of a process, which a leg gives by its name or `key`. If it `varies`, it holds P, V or T."""
    return field(metadata={"declared": declared, "key": key, "varies": varies})


@dataclass(frozen=True)
class Process:
    """A subclass with a `name=` keyword is known by that name from then on. Its fields are `parameter`s.

    One that `refines=` another serves in its place on a leg that gives parameters.
    """

    name: ClassVar[str]
    colour: ClassVar[str] = "#7B3294"
    directions: ClassVar[tuple[str, str]] = ("expansion", "compression")
    holds: ClassVar[str | None] = None  # The one of P, V, T, H and S that stays constant.
    absorbs: ClassVar[str | None] = None  # The one of U and H that rises by just the heat.
    progress: ClassVar[str] = "V"  # What rises in the first of the `directions`; with a minus, falls.
    straight_in: ClassVar[str | None] = None  # Two properties, if it is drawn as a line between its ends.
    only_direction: ClassVar[int] = 0  # 1 or -1 if the second law allows no other.
    drives_shaft: ClassVar[bool] = True  # False where enthalpy becomes the speed of a jet.
    is_fitted: ClassVar[bool] = True  # Whether the fitter tries it on every trace.
    closes_corners: ClassVar[bool] = True  # False if knowing one end does not put the other on a curve.
    suits_regenerator: ClassVar[bool] = False
    is_path: ClassVar[bool]
    ideal: ClassVar["Path | None"] = None  # The path that a real machine is rated against.
    refined: ClassVar[type["Process"] | None] = None

    def __init_subclass__(cls, name: str | None = None, refines: type["Process"] | None = None) -> None:
        cls.refined = None
        if name is not None:
            cls.name, PROCESSES[name] = name, cls
        if refines is not None:
            cls.name, refines.refined = refines.name, cls

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        """The parameters, by the keys under which a leg gives them."""
        return {each.metadata["key"] or each.name: each.metadata["declared"] for each in fields(cls)}

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Self:
        """The process with these parameters: numbers, values with units, or expressions."""
        pairs = zip(fields(cls), cls.declared().items(), strict=True)
        return cls(
            *((x.formula if f.metadata["varies"] else x.entry)(key, given[key]) for f, (key, x) in pairs)
        )

    @classmethod
    def in_symbols(cls) -> Self:
        """The process with a symbol for each parameter."""
        return cls(*map(symbol, cls.declared()))

    @classmethod
    def chosen_by(cls, keys: Collection[str]) -> type["Process"]:
        """The class that a leg of this name follows, given the keys of its parameters."""
        return cls.refined if cls.refined and keys else cls

    @property
    def has_shaft(self) -> bool:
        """Whether in steady flow it gives or takes shaft work, which is its heat less its change of H."""
        return self.drives_shaft and "H" not in (self.absorbs, self.holds)

    @property
    def uses(self) -> dict[str, Use]:
        """What was given for each parameter, with its declaration."""
        pairs = zip(fields(self), self.declared().items(), strict=True)
        return {key: (getattr(self, each.name), declared) for each, (key, declared) in pairs}

    def conserved(self, stroke: Stroke) -> Expr | None:
        """The function of P, V and T that is the same at both ends, and on a path all along."""
        return None

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        """The two sides of the equation, as a textbook writes it."""
        raise NotImplementedError

    def work(self, stroke: Stroke) -> Expr:
        """The work in J, by the first law unless a subclass knows it better."""
        return self.heat(stroke) - (stroke.end.U - stroke.start.U)

    def heat(self, stroke: Stroke) -> Expr:
        """The heat in J; NaN if it has no closed form."""
        raise NotImplementedError

    def singularity(self) -> "tuple[Expr, Process] | None":
        """An expression at whose zero the formulas divide by zero, and the process to use there."""
        return None

    def guards(self, stroke: Stroke) -> list[Expr]:
        """Expressions that are positive wherever the formulas keep their digits."""
        return []


@dataclass(frozen=True)
class Path(Process):
    """A curve of equilibrium states. A subclass gives `conserved` or `slope`, and `work` or `heat` if it can.

    Write them in the symbols `P`, `V` and `T` of `cycles.processes`.
    The solver integrates P dV along the curve, and refuses a stated work or heat that disagrees.
    """

    is_path = True
    heat_can_turn: ClassVar[bool] = True

    def slope(self, stroke: Stroke) -> Expr:
        """dT/dV along the path, as a function of T and V."""
        conserved = stroke.substance.in_state(self.conserved(stroke))
        return -derivative(conserved, V) / derivative(conserved, T)

    def family(self, substance: Substance, sense: int) -> Expr | None:
        """What a fit holds constant, in P, V, T and the parameters; None if only `slope` is known."""
        return self.conserved(Stroke.anywhere(substance, sense))

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        conserved = self.conserved(stroke)
        if conserved is None:
            return sympy.Derivative(T, V), self.slope(stroke)
        return conserved, stroke.start.at(conserved)

    def heat(self, stroke: Stroke) -> Expr:
        if type(self).work is Process.work:
            return sympy.nan
        return self.work(stroke) + stroke.end.U - stroke.start.U


@dataclass(frozen=True)
class Transition(Process):
    """Only the ends are in equilibrium. A subclass gives `conserved`, or an `ideal` path and a `rating`.

    No heat flows unless it gives `heat` too.
    """

    is_path = False

    def rating(self, sense: Expr) -> Expr:
        """The change of H, as a multiple of that along the `ideal` path to the same pressure."""
        raise NotImplementedError

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        conserved = self.conserved(stroke)
        return (
            (symbol("Q"), self.heat(stroke)) if conserved is None else (conserved, stroke.start.at(conserved))
        )

    def heat(self, stroke: Stroke) -> Expr:
        return sympy.S.Zero
