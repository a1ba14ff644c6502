"""A description made ready for the solver. This is done once for each, whatever values it is then given."""

from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from sympy import Expr, Symbol

from cycles.algebra.symbols import Abbreviation, P, T, V, symbol, symbols_in
from cycles.inputs.parameters import Parameter, declared_by
from cycles.solving.amounts import fixes_amount, one_kilogram, with_amount_fixed
from cycles.solving.description import Description, at_corner
from cycles.solving.letters import Letters
from cycles.solving.plan import plan


class Prepared(NamedTuple):
    """The `description` as the solver takes it, with its `symbols` and what each is `declared` to be.

    `defaults` are the numbers that come with the substances. `open_amounts` are the symbols of the amounts
    that P, V and T at a corner fix, unless they are set. It `has_surplus` if it says more than it must.
    """

    description: Description
    symbols: dict[str, Symbol]
    declared: dict[str, Parameter]
    defaults: dict[str, float]
    open_amounts: frozenset[str]
    has_surplus: bool


@lru_cache(maxsize=256)
def prepared(
    stated: Description,
    tied: tuple[tuple[str, Expr], ...],
    values: tuple[tuple[str, float], ...] | None = None,
) -> Prepared:
    """With a letter for each number, and each of `tied` for its symbol. `values` fix the open amounts."""
    circuits = [each.in_solver_names() for each in stated.circuits]
    defaults: dict[str, float] = {}
    for each in circuits:
        defaults = one_kilogram(each, len(circuits) > 1) | defaults | each.substance.values
    open_amounts = frozenset(str(x.substance.amount_symbol) for x in circuits if fixes_amount(x) is not None)
    letters = Letters(replace(stated, circuits=tuple(circuits)).names)
    circuits = [letters.in_circuit(each) for each in circuits]
    if values is not None:
        circuits = [with_amount_fixed(each, dict(values)) for each in circuits]
    formulas = {symbol(name): Abbreviation(name, each) for name, each in tied}
    circuits = [each.for_its_amount().with_entries(formulas) for each in circuits]
    description = replace(stated, circuits=tuple(circuits))

    described = set().union(*(symbols_in(entry) for entry, _ in description.uses)) - {T, V, P}
    symbols = {each.name: each for each in sorted(described, key=lambda each: each.name)}
    declared = declared_by(description.uses, circuits[0].substance.coordinate.parameter.dimension)
    firsts = accumulate((len(each.legs) for each in circuits), initial=0)
    plans = [plan(each, first, description.names) for each, first in zip(circuits, firsts, strict=False)]
    for loop in plans:
        for name, place in loop.free.items():
            symbols[name.name], declared[name.name] = name, at_corner(loop.substance, *place)
    has_surplus = len(stated.joints) > len(stated.exchangers) or any(each.has_surplus for each in plans)
    return Prepared(description, symbols, declared, defaults, open_amounts, has_surplus)
