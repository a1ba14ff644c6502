"""Corners that are yet to be solved, and the constraints on them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sympy
from sympy import Dummy, Expr, Symbol

from cycles.algebra.evaluation import Numbers, Numerical, evaluate
from cycles.algebra.symbols import T, V
from cycles.substances import Substance


class Corner(NamedTuple):
    """A state to be solved. Until it is, two placeholders stand for its T and V."""

    label: str
    T: Symbol
    V: Symbol

    def at(self, quantity: Expr) -> Expr:
        """A function of (T, V), taken here."""
        return _at(quantity, self)

    def number(self, quantity: Expr, numbers: Numbers) -> Any:
        """The value of a function of (T, V) here. A table's are in `numbers`, with all their digits."""
        if _is_looked_up(quantity):
            return evaluate(self.at(quantity), numbers)
        return evaluate(quantity, {**numbers, T: numbers[self.T], V: numbers[self.V]})


@lru_cache(maxsize=1024)
def _is_looked_up(quantity: Expr) -> bool:
    return quantity.has(Numerical)


@lru_cache(maxsize=2**13)
def _at(quantity: Expr, here: Corner) -> Expr:
    return quantity.xreplace({T: here.T, V: here.V})


@lru_cache(maxsize=1024)
def corner(label: str) -> Corner:
    """The corner of this label. All cycles share its placeholders, and so their compiled functions."""
    return Corner(label, Dummy(f"T_{label}", positive=True), Dummy(f"V_{label}", positive=True))


class Sense(NamedTuple):
    """`sign` is 1 if V grows from `start` to `end`, and -1 if it shrinks."""

    sign: Symbol
    start: Corner
    end: Corner


@lru_cache(maxsize=1024)
def sense(start: Corner, end: Corner) -> Sense:
    """The sense of the move between two corners."""
    return Sense(Dummy("sense", real=True), start, end)


@dataclass(frozen=True)
class Constraint:
    """`quantity`(T, V) = `scale`, times the quantity at `origin` if there is one, plus `shift`.

    Without a quantity it is the curve that leaves `origin` with dT/dV = `slope`.
    """

    reason: str
    quantity: Expr | None
    scale: Expr = sympy.S.One
    origin: Corner | None = None
    holds: str | None = None
    leg: int | None = None
    sense: Sense | None = None
    slope: Expr | None = None
    shift: Expr = sympy.S.Zero

    @cached_property
    def value(self) -> Expr:
        """What the quantity must equal."""
        return self.shift + self.scale * (1 if self.origin is None else self.origin.at(self.quantity))

    def number(self, numbers: Numbers) -> Any:
        """The number of `value`."""
        before = 1 if self.origin is None else self.origin.number(self.quantity, numbers)
        return evaluate(self.shift, numbers) + evaluate(self.scale, numbers) * before


class Step(NamedTuple):
    """A corner of a substance, and the two constraints that fix it. `place` is for a message."""

    corner: Corner
    constraints: tuple[Constraint, Constraint]
    substance: Substance
    place: str

    @property
    def is_looked_up(self) -> bool:
        """Whether the constraints are two properties of a real fluid, whose table gives the rest."""
        return self.substance.is_tabulated and all(each.holds for each in self.constraints)


class OutletSearch(NamedTuple):
    """`steps` that need a `pressure`, which is varied until the last one's corner meets `goal`."""

    pressure: Symbol
    steps: tuple[Step, ...]
    goal: Constraint
    inlet: Corner
