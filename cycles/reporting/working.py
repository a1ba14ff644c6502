"""A derivation in words, formulas and tables."""

from sympy import Expr

from cycles.account import Account, Block, Cell, Formula, Heading, Table
from cycles.algebra.symbols import symbol
from cycles.reporting.quantities import Quantities, Quantity

_UNITS = {
    "P": "Pa",
    "V": "m^3",
    "T": "K",
    "U": "J",
    "S": "J/K",
    "entropy_change": "J/K",
    "work": "J",
    "heat": "J",
    "heat_in": "J",
    "heat_out": "J",
    "mean_effective_pressure": "Pa",
}
_LABELS = {"cop_cooling": "COP for cooling", "cop_heating": "COP for heating", "work": "net work"}


def account_of(derivation: Quantities, with_working: bool) -> Account:
    """The totals, what they rest on, the tables, and perhaps every step."""
    cycle = derivation.cycle
    hidden = ("heat_out", "efficiency") if cycle.solution.is_reversed else ("heat_out",)
    totals = {name: each for name, each in derivation.totals.items() if name not in hidden}
    blocks: list[Block] = [
        _formula(derivation, name, each, _LABELS.get(name)) for name, each in totals.items()
    ]
    if values := [f"{name} = {value:.10g}" for name, value in cycle.known.items() if name != "R"]:
        blocks.append(f"Values, in SI: {', '.join(values)}.")
    if cycle.free:
        blocks.append(f"Free, with no value set: {', '.join(cycle.free)}.")
    if any(cycle.formulas.closed(each.expression) is None for each in totals.values()):
        blocks.append("Some of this has no closed form. Values come from root finding and quadrature.")
    rows = (totals, *derivation.states, *derivation.legs)
    if definitions := derivation.definitions([each.expression for row in rows for each in row.values()]):
        blocks += [Heading("Where"), *(Formula(each.lhs, each.rhs) for each in definitions)]
    if derivation.conditions:
        blocks += [Heading("This holds for"), *(Formula(each, None) for each in derivation.conditions)]
    blocks += tables(derivation)
    if with_working:
        blocks += [*_substance(derivation), *_states(derivation), *_legs(derivation), *_loop(derivation)]
    return Account(f"{cycle.name} cycle, {cycle.substance.name} gas", blocks)


def tables(derivation: Quantities) -> list[Block]:
    """The states and the legs."""
    numbers = list(range(1, len(derivation.legs) + 1))
    legs: dict[str, list] = {
        "leg": numbers,
        "process": _leg_names(derivation),
        "equation": derivation.equations,
    }
    return [
        Heading("States"),
        _table(derivation, {"corner": numbers}, derivation.states),
        Heading("Legs, with their work and heat"),
        _table(derivation, legs, derivation.legs),
    ]


def _table(derivation: Quantities, columns: dict[str, list], rows: list[dict[str, Quantity]]) -> Table:
    def cell(quantity: Quantity) -> Cell:
        return (
            derivation.cycle.formulas.short(quantity.expression) if quantity.value is None else quantity.value
        )

    # Columns of long formulas are left to the working.
    names = [x for x in rows[0] if x in ("P", "V", "T") or all(row[x].value is not None for row in rows)]
    columns = columns | {
        f"{x.replace('_', ' ')} ({_UNITS[x]})": [cell(row[x]) for row in rows] for x in names
    }
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def _formula(
    derivation: Quantities, name: str, quantity: Quantity, label: str | Expr | None = None
) -> Formula:
    expression = derivation.cycle.formulas.short(quantity.expression)
    return Formula(label or name.replace("_", " "), expression, quantity.value, _UNITS.get(name, ""))


def _leg_names(derivation: Quantities) -> list[str]:
    pairs = zip(derivation.cycle.legs, derivation.cycle.solution.legs, strict=True)
    return [f"{leg.process} {leg.law.directions[values.direction < 0]}" for leg, values in pairs]


def _substance(derivation: Quantities) -> list[Block]:
    gas = derivation.cycle.substance
    properties = {"A": gas.helmholtz, "P": gas.pressure, "S": gas.entropy, "U": gas.energy}
    return [
        Heading("The substance"),
        "P = -dA/dV, S = -dA/dT and U = A + T S.",
        *(Formula(symbol(name), expression) for name, expression in properties.items()),
    ]


def _states(derivation: Quantities) -> list[Block]:
    """In the order in which they were solved, with those inside a leg."""
    formulas, blocks = derivation.cycle.formulas, list[Block]()
    for corner, constraints in derivation.cycle.solution.steps:
        forms = {x: getattr(formulas.corners.states[corner], x) for x in "VT"}
        inside = {x: derivation.quantity(form, formulas.algebra.value(form)) for x, form in forms.items()}
        quantities = derivation.states[int(corner.label) - 1] if corner.label.isdigit() else inside
        blocks.append(Heading(f"State {corner.label}: {'; '.join(each.reason for each in constraints)}"))
        blocks += [
            _formula(derivation, x, each, symbol(f"{x}_{corner.label}")) for x, each in quantities.items()
        ]
    return blocks


def _legs(derivation: Quantities) -> list[Block]:
    blocks: list[Block] = []
    for index, (name, equation) in enumerate(zip(_leg_names(derivation), derivation.equations, strict=True)):
        blocks += [Heading(f"Leg {index + 1}, {name}"), Formula(equation.lhs, equation.rhs)]
        blocks += [_formula(derivation, *each) for each in derivation.legs[index].items()]
    return blocks


def _loop(derivation: Quantities) -> list[Block]:
    cycle = derivation.cycle
    heated = [stretch.path for stretch in cycle.solution.stretches if stretch.heat > 0]
    places = ", and from ".join(f"{path.start.label} to {path.end.label}" for path in heated)
    blocks: list[Block] = [Heading("The loop"), f"Heat enters from state {places}."]
    if exchange := cycle.solution.exchange:
        passed = derivation.quantity(cycle.formulas.regenerated, exchange.heat)
        blocks.append(_formula(derivation, "heat", passed, "heat from the regenerator"))
    return [
        *blocks,
        _formula(derivation, "heat_out", derivation.totals["heat_out"]),
        "The net work is the heat in less the heat out, and the efficiency is work over heat in.",
    ]
