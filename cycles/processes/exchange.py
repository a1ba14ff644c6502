"""Where a cycle's heat comes from and goes to: its reservoirs, a regenerator, and exchangers."""

from dataclasses import dataclass

from sympy import Expr

from cycles.algebra.symbols import P, V
from cycles.errors import InputError, shown
from cycles.inputs.dimensions import POWER, PURE
from cycles.inputs.parameters import CONVENTIONAL, Parameter, Use

EFFECTIVENESS = Parameter(PURE, 0.85, at_least=0, at_most=1)
_RATE = Parameter(POWER)
NEAREST = "nearest"


@dataclass(frozen=True, init=False)
class Reservoirs:
    """The temperatures of the `hot` and the `cold` reservoir, in K, as text with a unit, or in symbols.

    One that is "nearest" lies as near to the loop's own temperatures as the flow of heat allows.
    `q_hot` and `q_cold`, expressions in T, are the watts that enter from each, and give the loop a power.

    >>> Reservoirs(hot="1000 K", cold="20 degC").cold
    293.150000000000
    """

    hot: Expr | None
    cold: Expr | None
    q_hot: Expr | None
    q_cold: Expr | None

    def __init__(
        self, hot: object = NEAREST, cold: object = NEAREST, q_hot: object = None, q_cold: object = None
    ) -> None:
        for name, given in (("q_hot", q_hot), ("q_cold", q_cold)):
            vars(self)[name] = rate = None if given is None else _RATE.formula(name, given)
            if rate is not None and rate.has(P, V):
                raise InputError(f"{name} may depend on T, but not on P or V.")
        for name, given in (("hot", hot), ("cold", cold)):
            is_open = given is None or given == NEAREST
            vars(self)[name] = None if is_open else CONVENTIONAL["T_c"].entry(name, given)

    @property
    def uses(self) -> list[Use]:
        """What is stated, with what it stands for."""
        pairs = ((self.hot, CONVENTIONAL["T_h"]), (self.cold, CONVENTIONAL["T_c"]))
        return [(entry, meant) for entry, meant in pairs if entry is not None] + [
            (x, _RATE) for x in self.rates
        ]

    @property
    def rates(self) -> list[Expr]:
        """The laws of heat that are stated."""
        return [each for each in (self.q_hot, self.q_cold) if each is not None]


@dataclass(frozen=True, init=False)
class Regenerator:
    """A counterflow exchanger between two `legs` of one loop, numbered from 1.

    It passes `effectiveness` times the most that the temperatures at its inlets allow.

    >>> Regenerator([2, 4], "90 %").effectiveness
    9/10
    """

    legs: tuple[int, ...]
    effectiveness: Expr

    def __init__(self, legs: object = None, effectiveness: object = 1) -> None:
        if len(numbers := _leg_numbers(legs, "A regenerator")) != 2:
            raise InputError(f"A regenerator needs two legs, such as legs = [2, 4], not {shown(legs)}.")
        vars(self).update(legs=numbers, effectiveness=EFFECTIVENESS.entry("effectiveness", effectiveness))


@dataclass(frozen=True, init=False)
class Exchanger:
    """`legs` of different loops that pass all their heat to one another, which fixes a loop's share.

    Legs are numbered from 1, and on through the loops.

    >>> Exchanger([5, 7]).legs
    (5, 7)
    """

    legs: tuple[int, ...]

    def __init__(self, legs: object = None) -> None:
        vars(self).update(legs=_leg_numbers(legs, "An exchanger"))


def _leg_numbers(legs: object, owner: str) -> tuple[int, ...]:
    numbers = tuple(legs) if isinstance(legs, list | tuple) else ()
    if {type(number) for number in numbers} != {int} or len(set(numbers)) < max(2, len(numbers)):
        raise InputError(f"{owner} needs two legs, such as legs = [2, 4], not {shown(legs)}.")
    return numbers
