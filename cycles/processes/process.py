"""What a process must say of itself. It is a path, or a transition between two states.

Work is done by the gas and heat goes into it, so heat = (change of U) + work.
"""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import sympy
from sympy import Expr

from cycles.algebra.symbols import P, T, V, symbol
from cycles.inputs.parameters import Parameter, Use
from cycles.substances import Substance

PROCESSES: dict[str, type["Process"]] = {}


@dataclass
class State:
    """A substance at (T, V), as expressions. P, U and S are worked out when asked for, unless set."""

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


def parameter(declared: Parameter) -> Any:
    """A field of a process, which a leg must give."""
    return field(metadata={"declared": declared})


@dataclass(frozen=True)
class Process:
    """A subclass with a `name=` keyword is known by that name from then on. Its fields are `parameter`s."""

    name: ClassVar[str]
    colour: ClassVar[str] = "#7B3294"
    directions: ClassVar[tuple[str, str]] = ("expansion", "compression")
    holds: ClassVar[str | None] = None  # The one of P, V, T and S that stays constant.
    closes_corners: ClassVar[bool] = True  # False if knowing one end does not put the other on a curve.
    suits_regenerator: ClassVar[bool] = False
    is_path: ClassVar[bool]
    ideal: ClassVar["Path | None"] = None  # The path that a real machine is rated against.

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name is not None:
            cls.name, PROCESSES[name] = name, cls

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        """The parameters, by name."""
        return {each.name: each.metadata["declared"] for each in fields(cls)}

    @classmethod
    def in_symbols(cls) -> Self:
        """The process with a symbol for each parameter."""
        return cls(**{name: symbol(name) for name in cls.declared()})

    @classmethod
    def chosen_by(cls, parameters: Any) -> type["Process"]:
        """The class that a leg of this name follows, given the names of its parameters."""
        return cls

    @property
    def uses(self) -> dict[str, Use]:
        """What was given for each parameter, with its declaration."""
        return {name: (getattr(self, name), declared) for name, declared in self.declared().items()}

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

    The solver integrates P dV along the curve, and refuses a stated work or heat that disagrees.
    """

    is_path = True
    heat_can_turn: ClassVar[bool] = True

    def slope(self, stroke: Stroke) -> Expr:
        """dT/dV along the path, as a function of T and V."""
        conserved = stroke.substance.in_state(self.conserved(stroke))
        return -conserved.diff(V) / conserved.diff(T)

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
    """Only the ends are in equilibrium. A subclass gives `conserved`, or an `ideal` path and a `balance`.

    No heat flows unless it gives `heat` too.
    """

    is_path = False

    def balance(self, stroke: Stroke, given: str) -> tuple[Expr, Expr]:
        """A function of P, V and T, and its value at the outlet, whose P or V is `given`.

        `stroke` is the ideal one, from the inlet to that P or V.
        """
        raise NotImplementedError

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        conserved = self.conserved(stroke)
        return (
            (symbol("Q"), self.heat(stroke)) if conserved is None else (conserved, stroke.start.at(conserved))
        )

    def heat(self, stroke: Stroke) -> Expr:
        return sympy.S.Zero
