"""A cycle as it is stated: its loops, its symbols, and the numbers that those have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sympy import Expr, Symbol

from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import Parameter
from cycles.inputs.quantities import to_si
from cycles.processes import Exchanger, Leg, Regenerator, Reservoirs
from cycles.solving.description import Circuit, Description
from cycles.solving.numeric.closing import closing_values, meets_all
from cycles.solving.numeric.examples import check_names, find_example
from cycles.solving.numeric.limits import approach
from cycles.solving.numeric.solution import Solution
from cycles.solving.preparing import prepared
from cycles.substances import Substance


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
    """The fields of a `Cycle`, read and checked. It can be solved wherever every symbol has a number."""

    name: str
    substance: Substance
    start: Any
    legs: Sequence[Leg]
    values: Mapping[str, Any] = field(default_factory=dict)
    regenerator: Regenerator | None = None
    example: Mapping[str, Any] = field(default_factory=dict)
    reservoirs: Reservoirs | None = None
    flow: bool = False
    joined: Sequence[Circuit] = ()
    exchangers: Sequence[Exchanger] = ()
    split: bool = False
    tied: Mapping[str, Expr] = field(default_factory=dict)  # Symbols that an optimum gives by the others.

    description: Description = field(init=False)  # As the solver takes it.
    solver_symbols: dict[str, Symbol] = field(init=False)
    declared: dict[str, Parameter] = field(init=False)  # What each symbol stands for.
    given: dict[str, float] = field(init=False)  # The values, and the substance's constants.
    _has_surplus: bool = field(init=False)

    def __post_init__(self) -> None:
        own = vars(self)
        own.update(vars(first := Circuit(self.substance, self.start, self.legs)))
        if isinstance(self.reservoirs, Mapping):
            own.update(reservoirs=Reservoirs(**self.reservoirs))
        heat_flow = self.regenerator, tuple(self.exchangers), self.reservoirs
        stated = Description((first, *self.joined), *heat_flow, self.flow, self.split)
        ready = prepared(stated, tied := tuple(self.tied.items()))
        own.update(solver_symbols=ready.symbols, declared=ready.declared)
        own.update(
            values={name: self.read(name, x) for name, x in self.values.items()},
            example={name: self.read(name, x) for name, x in self.example.items() if name in ready.symbols},
        )
        if ready.open_amounts - self.values.keys():
            ready = prepared(stated, tied, tuple(self.values.items()))
        own.update(
            description=ready.description,
            solver_symbols=ready.symbols,
            declared=ready.declared,
            given={name: x for name, x in {**ready.defaults, **self.values}.items() if name in ready.symbols},
            _has_surplus=ready.has_surplus,
        )
        self._check(self.given)

    @cached_property
    def known(self) -> dict[str, float]:
        """The numbers that are given, and those that the description then fixes."""
        return self.given | self.fixed

    @property
    def fixed(self) -> dict[str, float]:
        """The numbers of the symbols that surplus constraints fix."""
        return {} if isinstance(self._closing, InputError) else self._closing

    @cached_property
    def _closing(self) -> dict[str, float] | InputError:
        """What is `fixed`, or a refusal, which waits until the cycle is solved."""
        unset = {name: self.declared[name] for name in self.solver_symbols if name not in self.given}
        if not (unset and self._has_surplus):
            return {}

        def leniently(values: Mapping[str, float]) -> Solution:
            return self._exactly_at(self.given | dict(values), is_strict=False)

        try:
            start = find_example(leniently, unset, self.example, self._narrow, meets_all)
            return {} if meets_all(start) else closing_values(leniently, {x: start.values[x] for x in unset})
        except InputError as error:
            return error

    @property
    def _narrow(self) -> set[str]:
        """The symbols whose examples stay near their typical values."""
        return self.substance.declared.keys() - {"n"}

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """Every symbol of the formulas by name, with one for each corner that the description leaves free."""
        return {name: Symbol(name) for name in self.solver_symbols}

    @property
    def circuits(self) -> list[Circuit]:
        """Every loop, as it was given."""
        return [Circuit(self.substance, self.start, self.legs), *self.joined]

    def read(self, name: str, given: object) -> float:
        """A value for the symbol `name` in SI. A unit of another dimension is refused."""
        self.require_symbols([name])
        return to_si(name, given, self.declared[name].dimension)

    def require_symbols(self, names: Iterable[str]) -> None:
        """Refuse a name that is not one of `symbols`."""
        for name in names:
            if name not in self.solver_symbols:
                raise unknown_name(f"symbol of the {self.name} cycle:", name, sorted(self.solver_symbols))

    @cached_property
    def free(self) -> list[str]:
        """The symbols that have no value."""
        return [name for name in self.solver_symbols if name not in self.known]

    def _check(self, values: Mapping[str, float]) -> None:
        check_names(values)
        for each in (self.substance, *(circuit.substance for circuit in self.joined)):
            each.check(values)

    def require_values(self, names: Iterable[str]) -> None:
        """Refuse to go on while any of these symbols has no value."""
        if missing := [name for name in self.free if name in names]:
            raise InputError(f"The {self.name} cycle needs a value for {', '.join(missing)}.")

    def with_values(self, /, **values: object) -> Self:
        """The same cycle with more symbols set: numbers in SI, or text with units."""
        return replace(self, values={**self.values, **values}) if values else self

    def _exactly_at(self, values: Mapping[str, float], is_strict: bool = True) -> Solution:
        self._check(values)
        numbers = {each: np.float64(values[name]) for name, each in self.solver_symbols.items()}
        return Solution(self.description, numbers, is_strict)

    def solve_at(self, values: Mapping[str, float]) -> Solution:
        """The numbers of the loop with `values` (SI) added to its own; together they set every symbol."""
        solution = self._exactly_at(self.known | dict(values))
        if solution.is_empty:
            approach(solution, self._exactly_at)
        return solution
