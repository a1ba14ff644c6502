"""A cycle given by another of its corners' properties, such as Diesel's by its peak temperature."""

import re
from dataclasses import replace

from cycles.algebra.symbols import symbol
from cycles.inputs.parameters import LIMITS
from cycles.solving.problem import AnyProblem, Problem


def corner_named(cycle: Problem, name: str) -> tuple[int, str] | None:
    """The index of the corner and the property that a name such as P_1 or T_h stands for, if any."""
    if (numbered := re.fullmatch(r"([PVTx])_([1-9]\d{0,2})", name)) and int(numbered[2]) <= len(cycle.legs):
        return int(numbered[2]) - 1, numbered[1]
    for quantity, names in LIMITS.items():
        if name in names:
            levels = [getattr(state, quantity) for state in cycle.solution.states[: len(cycle.legs)]]
            return levels.index((min, max)[names.index(name)](levels)), quantity
    return None


def restated(cycle: AnyProblem, name: str, index: int, quantity: str) -> AnyProblem:
    """With the corner's property given as the symbol `name`, in place of an entry there that has no value."""
    circuit, free = cycle.circuits[0].in_solver_names(), cycle.symbols.keys() - cycle.given.keys()
    given, legs = circuit.given, list(circuit.legs)
    unset = [
        level
        for level in (*legs[index - 1].ratio, *given[index])
        if (names := {each.name for each in level[1].free_symbols}) and names <= free
    ]
    dropped = sorted(unset, key=lambda level: level[0] != quantity)[:1]
    legs[index - 1] = legs[index - 1].changed(
        ratio=tuple(x for x in legs[index - 1].ratio if x not in dropped)
    )
    given[index] = (*(x for x in given[index] if x not in dropped), (quantity, symbol(name)))
    circuit = replace(circuit, legs=legs).with_given(given)
    return replace(cycle, start=circuit.start, legs=circuit.legs)
