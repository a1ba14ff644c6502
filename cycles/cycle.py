"""`Cycle`: a loop that is solved, with everything that can be asked of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from sympy import Expr

from cycles.account import Account, Result
from cycles.account.tables import DataTable
from cycles.algebra.symbols import plain, spelled_out
from cycles.analysis import optima as searches
from cycles.analysis import restating, reversal, sweeps, targets
from cycles.processes import Reservoirs
from cycles.reporting.derivation import Derivation
from cycles.solving.problem import Problem
from cycles.solving.symbolic.formulas import QUANTITIES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Cycle(Problem, Result):
    """A closed loop of `legs` on a `substance`, from the corner `start` and back to it.

    `start` gives two of P, V, T, S, H and the quality x. `values` are numbers for symbols, in SI or as
    text with units. They decide which way each leg runs and where heat enters. For symbols that have none,
    `example` or else a search supplies ordinary ones, which never appear in a result.

    `reservoirs` give the second law's figures, and `flow` marks a steady-flow cycle. `joined` are further
    loops, whose shares the `exchangers` fix: multiples of the first, or with `split` parts of a whole.

    >>> from cycles import Leg
    >>> legs = [Leg("isochoric", ratio={"P": 2}), Leg("isobaric", ratio={"V": 2})]
    >>> legs += [Leg("isochoric"), Leg("isobaric")]
    >>> Cycle("rectangle", "monatomic", {"P": "1 bar", "V": "1 L"}, legs).efficiency
    2/13
    """

    def with_values(self, /, **values: object) -> Self:
        """The same cycle with more set: numbers in SI, or text with units.

        Besides a symbol, a name may be `hot` or `cold` for a reservoir, a corner's property such as `P_1`,
        or a total such as `efficiency`, as for `solve`.

        >>> from cycles import named
        >>> round(named("carnot").with_values(T_c="27 degC", T_h=600.3).value("efficiency"), 6)
        0.5
        """
        others = {name: values.pop(name) for name in list(values) if name not in self.symbols}
        cycle = super().with_values(**values)
        if stated := {name: others.pop(name) for name in ("hot", "cold") if name in others}:
            cycle = replace(cycle, reservoirs=Reservoirs(**vars(cycle.reservoirs or Reservoirs()) | stated))
        wanted = {name: others.pop(name) for name in QUANTITIES if name in others}
        for name, value in others.items():
            if name not in cycle.symbols and (place := restating.corner_named(cycle, name)):
                cycle = restating.restated(cycle, name, *place)
            cycle = Problem.with_values(cycle, **{name: value})
        return cycle.solve(**wanted)

    def solve(self, /, **wanted: object) -> Self:
        """The cycle in which a total is as wanted. The one free symbol that it depends on is solved for.

        >>> from cycles import named
        >>> round(named("otto", gamma=1.4).solve(efficiency=0.6).values["r"], 6)
        9.882118
        """
        cycle = self
        for quantity, value in wanted.items():
            cycle = targets.solve_for(cycle, quantity, value)
        return cycle

    def reversed(self) -> "Cycle":
        """The loop run backwards, as a refrigerator or heat pump. Irreversible legs stay irreversible."""
        return reversal.reverse(self)

    def function(self, quantity: str = "efficiency") -> Callable[..., Any]:
        """A total as a NumPy function, whose keywords are symbols in SI. It is NaN where there is no cycle.

        >>> from cycles import named
        >>> named("otto", gamma=1.5).function("efficiency")(r=[0.5, 4, 16]).tolist()
        [nan, 0.5, 0.75]
        """
        return sweeps.function(self, quantity)

    def optimise(
        self,
        names: Sequence[str],
        goal: str = "efficiency",
        bounds: Mapping[str, Sequence[object]] | None = None,
    ) -> "Cycle":
        """The cycle with the values of `names` that give the most of `goal`, such as "work".

        `bounds` gives any of them a (low, high), in SI or as text with units.
        If the goal depends on other free symbols, those values are formulas, which stand in `optima`.

        >>> from cycles import named
        >>> named("otto").optimise(["r"], goal="work").optima
        {'r': (T_h/T_c)**(1/(2*(gamma - 1)))}
        """
        names = [names] if isinstance(names, str) else list(names)
        others = set(self.free) - set(names)
        if others and not bounds and others & self.needed_by(self.derived(goal)):
            return self.at_greatest(goal, names)
        return searches.optimise(self, names, goal, bounds or {})

    def at_greatest(self, goal: str, names: Sequence[str]) -> "Cycle":
        """As `optimise`, but in closed form wherever there is one, even if every other symbol has a value."""
        return searches.in_closed_form(self, names, goal) or searches.optimise(self, names, goal, {})

    @property
    def optima(self) -> dict[str, Expr]:
        """The formula of each symbol that was optimised in closed form."""
        return {name: plain(spelled_out(each)) for name, each in self.tied.items()}

    @cached_property
    def derivation(self) -> Derivation:
        """Every state, leg and total, with the working."""
        return Derivation(self)

    def account(self) -> Account:
        return self.derivation.account()

    def to_json(self) -> dict[str, Any]:
        return self.derivation.to_json()

    def full_account(self) -> Account:
        return self.derivation.full_account()

    def table(self, name: str = "states", **options: Any) -> DataTable:
        """The "states" or the "legs", as `Derivation.table` gives them."""
        return self.derivation.table(name, **options)

    def figure(self, *where: Any, **options: Any) -> "Figure":
        """The diagrams. `panel`, `axes`, `beside` and `units` are as for `Derivation.figure`."""
        return self.derivation.figure(*where, **options)
