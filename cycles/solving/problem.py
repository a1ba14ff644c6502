"""A closed loop of legs on a substance, and its solution in numbers and in formulas."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar

import numpy as np
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import T, V
from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import Parameter, declared_by
from cycles.inputs.quantities import to_si
from cycles.processes.legs import EFFECTIVENESS, Leg, Levels, Regenerator, levels
from cycles.solving.numeric.examples import check_names, find_example
from cycles.solving.numeric.solution import Solution
from cycles.solving.plan import at_corner, plan, uses_of
from cycles.solving.symbolic.formulas import QUANTITIES, Formulas
from cycles.substances import Substance, substance
from cycles.trace import Trace

MAX_LEGS = 200
AnyProblem = TypeVar("AnyProblem", bound="Problem")


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """`start` gives two of P, V and T, and the last leg returns there. `values` are numbers for symbols.

    The values decide which way each leg runs and where heat enters. For symbols that have none,
    `example` or else a search supplies ordinary ones, which never appear in a result.
    """

    name: str
    substance: Substance
    start: Any
    legs: Sequence[Leg]
    values: Mapping[str, Any] = field(default_factory=dict)
    regenerator: Regenerator | None = None
    example: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vars(self).update(
            substance=substance(self.substance), start=levels(self.start, "start"), legs=tuple(self.legs)
        )
        if not 2 <= len(self.legs) <= MAX_LEGS:
            raise InputError(f"A cycle needs from 2 to {MAX_LEGS} legs, not {len(self.legs)}.")
        if self.regenerator and not all(1 <= number <= len(self.legs) for number in self.regenerator.legs):
            raise InputError(f"The regenerator's legs must be numbers from 1 to {len(self.legs)}.")
        vars(self).update(
            values={name: self.read(name, value) for name, value in self.values.items()},
            example={name: self.read(name, x) for name, x in self.example.items() if name in self.symbols},
        )
        self._check(self.known)

    @property
    def declared(self) -> dict[str, Parameter]:
        """What each symbol stands for, by name."""
        return _declarations(self.substance, self.start, tuple(self.legs), self.regenerator)[1]

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """Every symbol by name, with one for each corner that the description leaves free."""
        return _declarations(self.substance, self.start, tuple(self.legs), self.regenerator)[0]

    def read(self, name: str, given: object) -> float:
        """A value for the symbol `name` in SI. A unit of another dimension is refused."""
        if name not in self.symbols:
            raise unknown_name(f"symbol of the {self.name} cycle:", name, sorted(self.symbols))
        return to_si(name, given, self.declared[name].dimension)

    @property
    def known(self) -> dict[str, float]:
        """The values, with the constants that come with the substance."""
        return {
            name: value
            for name, value in (self.substance.values | dict(self.values)).items()
            if name in self.symbols
        }

    @property
    def free(self) -> list[str]:
        """The symbols that have no value."""
        known = self.known
        return [name for name in self.symbols if name not in known]

    def _check(self, values: Mapping[str, float]) -> None:
        check_names(values)
        for name in self.substance.declared.keys() & values.keys():
            self.substance.declared[name].check(name, values[name])

    def with_values(self, /, **values: object) -> Self:
        """The same cycle with more symbols set: numbers in SI, or text with units."""
        return replace(self, values={**self.values, **values})

    def solve_at(self, values: Mapping[str, float]) -> Solution:
        """The numbers of the loop with `values` (SI) added to its own; together they set every symbol."""
        self._check(everything := self.known | dict(values))
        numbers = {each: np.float64(everything[name]) for name, each in self.symbols.items()}
        return Solution(self.substance, self.start, tuple(self.legs), self.regenerator, numbers)

    @cached_property
    def solution(self) -> Solution:
        """The numbers of the loop, with example values for the free symbols."""
        unset, of_gas = (
            {name: self.declared[name] for name in self.free},
            self.substance.declared.keys() - {"n"},
        )
        return find_example(self.solve_at, unset, self.example, of_gas) if unset else self.solve_at({})

    @cached_property
    def formulas(self) -> Formulas:
        """The working behind `efficiency`, `work` and `heat_in`."""
        return Formulas(self.solution)

    def evaluate(self) -> Solution:
        """The numbers `efficiency`, `work`, `heat_in`, `states` and `legs`. Every symbol needs a value."""
        self.require_values(self.free)
        return self.solution

    def require_values(self, names: Iterable[str]) -> None:
        """Refuse to go on while any of these symbols has no value."""
        if missing := [name for name in self.free if name in names]:
            raise InputError(f"The {self.name} cycle needs a value for {', '.join(missing)}.")

    def derived(self, quantity: str) -> Expr:
        """One of the loop's totals, in the canonical form of `formulas`."""
        self._check_quantity(quantity)
        return getattr(self.formulas, quantity)

    def _check_quantity(self, quantity: str) -> None:
        if quantity not in QUANTITIES:
            raise unknown_name("quantity", quantity, QUANTITIES)
        if quantity.startswith("cop") and not self.solution.is_reversed:
            raise InputError(
                f"The {self.name} cycle lifts no heat, so it has no {quantity}. Reverse it first."
            )

    def formula(self, quantity: str = "efficiency") -> Expr | None:
        """The closed form of a total in the user's own symbols, or None if there is none."""
        return self.formulas.closed(self.derived(quantity))

    def value(self, quantity: str = "efficiency") -> float | None:
        """The number of a total, or None while it depends on a symbol that has no value."""
        self._check_quantity(quantity)
        if self.free and not self.determines(self.derived(quantity)):
            return None
        return float(getattr(self.solution, quantity))

    def determines(self, expression: Expr) -> bool:
        """Whether the values that are set fix an expression from `formulas`."""
        free = set(self.free)
        return not free or free.isdisjoint(each.name for each in self.formulas.depends_on(expression))

    @property
    def efficiency(self) -> Expr:
        """W/Q_in. Without a closed form it keeps unknowns, whose equations the cycle prints."""
        return self.formulas.full(self.formulas.efficiency)

    @property
    def work(self) -> Expr:
        """The net work done by the gas in one loop."""
        return self.formulas.full(self.formulas.work)

    @property
    def heat_in(self) -> Expr:
        """The integral of max(dQ, 0), less what a regenerator supplies."""
        return self.formulas.full(self.formulas.heat_in)

    def trace(self, samples: int = 100) -> Trace:
        """The closed loop with `samples` points on each leg, each corner among them."""
        solution, shares = self.evaluate(), np.arange(samples) / samples
        points = [path.states(shares) for path in solution.paths] + [solution.paths[0].states(shares[:1])]
        temperatures, volumes = map(np.concatenate, zip(*points, strict=True))
        pressures = evaluate(self.substance.pressure, {**solution.numbers, T: temperatures, V: volumes})
        return Trace(volumes, pressures, temperatures)


@lru_cache(maxsize=256)
def _declarations(
    substance: Substance, start: Levels, legs: tuple[Leg, ...], regenerator: Regenerator | None
) -> tuple[dict[str, Symbol], dict[str, Parameter]]:
    uses = uses_of(substance, start, legs) + (
        [(regenerator.effectiveness, EFFECTIVENESS)] if regenerator else []
    )
    described = set().union(*(entry.free_symbols for entry, _ in uses)) - {T, V}
    free = plan(substance, start, legs).free
    symbols = {each.name: each for each in [*sorted(described, key=str), *free]}
    return symbols, declared_by(uses) | {each.name: at_corner(*place) for each, place in free.items()}
