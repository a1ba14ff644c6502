"""Every solved state in a book's symbols, such as T_2, and the substance's properties in those."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import sympy
from sympy import Expr, log

from cycles.account.parts import width
from cycles.algebra.evaluation import Numerical, evaluate
from cycles.algebra.symbols import P, T, V
from cycles.processes import State, Stroke
from cycles.reporting.glossary import Glossary, GlossaryEntry
from cycles.solving.constraints import Corner, OutletSearch, Step
from cycles.solving.numeric.courses import LegCourse
from cycles.solving.numeric.regenerator import PASSED
from cycles.substances import Fluid, Substance
from cycles.substances.fluids import EXTENSIVE, specific_name

_WIDEST_PROPERTY = 48  # A longer one goes by its name, as in S(T_2, V_2).


@dataclass
class _Written(State):
    """A state whose U, H and S come from the page's `properties`, when they are asked for."""

    properties: dict[str, Expr]

    U = cached_property(lambda self: self.at(self.properties["U"]))
    H = cached_property(lambda self: self.at(self.properties["H"]))
    S = cached_property(lambda self: self.at(self.properties["S"]))


class StateSteps:
    """`names` are each state's symbols by property. Those in `own` are not shared with an earlier state."""

    def __init__(self, glossary: Glossary) -> None:
        self.glossary, self.algebra, self.solution = glossary, glossary.algebra, glossary.cycle.solution
        self.steps = {step.corner: step for each in self.solution.steps.values() for step in _unrolled(each)}
        substances = dict.fromkeys(plan.substance for plan in self.solution.plans)
        self.properties = {gas: {} if gas.is_tabulated else self._properties(gas) for gas in substances}
        self.names: dict[Corner, dict[str, Expr]] = {}
        self.own: dict[Corner, dict[Expr, str]] = {}
        self.placeholders: dict[Expr, Expr] = {}
        for step in self.steps.values():
            self._name(step)
        for each in self.solution.steps.values():
            if isinstance(each, OutletSearch):
                self.placeholders[each.pressure] = self.state(each.steps[-1].corner).P
        if exchange := self.solution.exchange:
            self.placeholders[PASSED] = glossary.symbol("Q_reg", exchange.heat)

    def _properties(self, gas: Substance) -> dict[str, Expr]:
        """P, U, S and H at (T, V), with c_v and c_p where those are constant."""
        found = {name: gas.quantity(name) for name in "PUS"}
        c_v, c_p = self.glossary.wording.capacities.get(gas, (None, None))
        for name, factor in (("U", T), ("S", log(T))) if c_v else ():
            found[name] += sympy.Mul(gas.moles, c_v, factor) - gas.heat_capacity * factor
        found |= {x: self._function(gas, x, y) for x, y in found.items() if width(y) > _WIDEST_PROPERTY}
        return found | {"H": gas.moles * c_p * T if c_p else found["U"] + P * V}

    def _function(self, gas: Substance, name: str, formula: Expr) -> Expr:
        """A call that stands for a long formula."""
        own, sign, numbers = gas.coordinate, scale_of(gas, name), self.solution.numbers
        at = staticmethod(lambda x, y: evaluate(sign * formula, {**numbers, T: x, V: y}))
        earlier = sum(str(x.name).startswith(own.name_of(name)) for x in self.glossary.entries.values())
        label = own.name_of(name) + (f"_{earlier + 1}" if earlier else "")
        call = type(label, (Numerical,), {"numbers": at})(T, V)
        self.glossary.add(GlossaryEntry(own.shown(call), "defined", (own.shown(sign * formula),)))
        return sign * call

    def _name(self, step: Step) -> None:
        here, gas, glossary = step.corner, step.substance, self.glossary
        values, names, own = self.solution.state(here, gas)._asdict(), {}, {}
        values |= {x.holds: self.algebra.value(x.value) for x in step.constraints if x.holds == "x"}
        # A state inside a leg shares a corner's symbol, rather than copy it.
        inner = () if here.label.isdigit() else step.constraints
        copied = {x.holds: x.origin for x in inner if x.origin and x.scale == 1 and x.shift == 0}
        for name in "TVPHSUx" if gas.is_tabulated else "TVP":
            if origin := copied.get(name):
                names[name] = self.names[origin][name]
            elif values[name] is not None:
                stem = specific_name(name) if gas.is_tabulated else gas.coordinate.name_of(name)
                label = f"{stem}_{here.label}"
                is_users = label in glossary.cycle.solver_symbols and str(self.closed(here, name)) == label
                value = values[name] / self.algebra.value(scale_of(gas, name))
                names[name] = glossary.symbol(label, value, "" if is_users else "state")
                own[names[name]] = name
                glossary.closed_states[names[name]] = partial(self.closed, here, name)
        self.names[here], self.own[here] = names, own
        self.placeholders |= {here.T: names["T"], here.V: scale_of(gas, "V") * names["V"]}
        if isinstance(gas, Fluid):
            self.placeholders |= {here.at(gas.per_kilogram(name)): names[name] for name in "PHSU"}

    def closed(self, here: Corner, name: str) -> Expr | None:
        """The solver's closed form of one of a state's symbols."""
        formulas, step = self.glossary.cycle.formulas, self.steps[here]
        if name == "x":
            return next((x.value for x in step.constraints if x.holds == name), None)
        if not self.has_closed_form(here):
            return None
        found = getattr(formulas.corners.state(here), name) / scale_of(step.substance, name)
        return formulas.neat(found) if name == "P" else found

    def has_closed_form(self, here: Corner) -> bool:
        """Not so for a state inside a leg that only these very values give rise to."""
        return here in self.glossary.cycle.formulas.solution.steps or here.label.removesuffix("s").isdigit()

    def state(self, here: Corner, **shared: Expr) -> State:
        """A corner in its own symbols, but for those that it shares with another."""
        gas = self.steps[here].substance
        given = {name: scale_of(gas, name) * each for name, each in (self.names[here] | shared).items()}
        vars(state := _Written(gas, given["T"], given["V"], self.properties[gas])).update(given)
        return state

    def stroke(self, path: LegCourse, is_shared: bool = True) -> Stroke:
        """A course between its ends. If it `is_shared`, what it holds constant has one symbol at both."""
        held = {x: y for x, y in self.names[path.start].items() if x == path.law.holds and is_shared}
        way = self.written(path.plan.stroke(path.index).sense)
        return Stroke(path.plan.substance, self.state(path.start), self.state(path.end, **held), way)

    def written(self, expression: Expr) -> Expr:
        """An expression in the solver's placeholders, in the corners' symbols."""
        for each in expression.atoms(sympy.Dummy) - self.placeholders.keys():
            value = self.solution.numbers[each]
            if each.name == "sense":
                self.placeholders[each] = sympy.Integer(value)
            else:
                name = self.placeholders[each] = self.glossary.symbol(each.name, value)
                self.glossary.add(self.glossary.made(name, "the extreme inside a leg", (), None, "K"))
        return expression.xreplace(self.placeholders)


def scale_of(gas: Substance, name: str) -> Any:
    """The solver's property over the page's: a fluid's is per kilogram, and a force may pull inwards."""
    if gas.is_tabulated:
        return gas.mass if name in EXTENSIVE else sympy.S.One
    return sympy.Integer(gas.coordinate.sign if name == "P" else 1)


def _unrolled(step: Step | OutletSearch) -> list[Step]:
    """A search as its steps, the last with the goal in place of the trial pressure."""
    if isinstance(step, Step):
        return [step]
    *first, last = step.steps
    return [*first, last._replace(constraints=(step.goal, last.constraints[1]))]
