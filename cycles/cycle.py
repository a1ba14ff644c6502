"""`Cycle`: a loop that is solved, with everything that can be asked of it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Result
from cycles.analysis import optima, reversal, sweeps
from cycles.reporting.derivation import Derivation
from cycles.solving.problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Cycle(Problem, Result):
    """A closed loop of `legs` on a `substance`, from the corner `start` and back to it.

    `start` gives two of P, V and T. `values` are numbers for symbols, in SI or as text with units.
    They decide which way each leg runs and where heat enters. For symbols that have none,
    `example` or else a search supplies ordinary ones, which never appear in a result.

    >>> from cycles import Leg
    >>> legs = [Leg("isochoric", ratio={"P": 2}), Leg("isobaric", ratio={"V": 2})]
    >>> legs += [Leg("isochoric"), Leg("isobaric")]
    >>> Cycle("rectangle", "monatomic", {"P": "1 bar", "V": "1 L"}, legs).efficiency
    2/13
    """

    def reversed(self) -> "Cycle":
        """The loop run backwards, as a refrigerator or heat pump. Irreversible legs stay irreversible."""
        return reversal.reverse(self)

    def function(self, quantity: str = "efficiency") -> Callable[..., Any]:
        """A NumPy function that takes the symbols as keywords. It is NaN where there is no such cycle."""
        return sweeps.function(self, quantity)

    def optimise(
        self,
        names: Sequence[str],
        goal: str = "efficiency",
        bounds: Mapping[str, Sequence[object]] | None = None,
    ) -> "Cycle":
        """The cycle with the values of `names` that give the most of `goal`, such as "work"."""
        return optima.optimise(self, names, goal, bounds or {})

    @cached_property
    def derivation(self) -> Derivation:
        """Every state, leg and total, with the working."""
        return Derivation(self)

    def account(self) -> Account:
        return self.derivation.account()

    def to_json(self) -> dict[str, Any]:
        return self.derivation.to_json()

    def figure(self) -> "Figure":
        return self.derivation.figure()
