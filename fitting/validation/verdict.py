"""`validate`: a trace against the theory of the cycle that its legs form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Expr

from cycles.account import Account, Block, Formula, Heading, Result, Table, quantity_json
from cycles.cycle import Cycle
from cycles.diagrams import TS_LABELS, draw_legs, new_figure
from cycles.errors import InputError
from cycles.inputs.parameters import TEMPERATURE
from cycles.substances import Substance
from fitting.fitter import fit
from fitting.gas.model import Estimate, Gas
from fitting.results.figures import draw_fit
from fitting.results.fit import Fit
from fitting.results.leg import FittedLeg
from fitting.thresholds import EXACT, SIGNIFICANT
from fitting.validation.checks import Check, Evidence
from fitting.validation.cooling import cop_cooling_of
from fitting.validation.names import Name, name_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ALL_DIGITS = 10
_UNMEASURED_DIGITS = 4  # For Carnot's figure, where no measured one shows how many hold.
_VERDICTS = {True: "passed", False: "FAILED", None: "not checked"}


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """What `validate` found: the `fit`, three efficiencies, and the `checks`.

    `efficiency` is W/Q_in as measured, `theory` the value of the fitted cycle's formula, and `carnot` is
    1 - T_c/T_h. Each is a pure number, or None where the data cannot give it.

    >>> from fitting.synthetic import otto_loop, sampled
    >>> found = validate(sampled(otto_loop(1.4), [20] * 4))
    >>> found.cycle, round(found.efficiency, 6), round(found.theory, 6)
    ('otto', 0.474694, 0.474694)
    """

    fit: Fit
    name: Name
    efficiency: float | None
    efficiency_stderr: float | None
    theory: float | None
    carnot: float | None
    checks: tuple[Check, ...]
    theory_cycle: Cycle | None  # The fit's, unless its formula misses the measured efficiency.
    reservoirs: tuple[float | None, float | None] = (None, None)  # T_c and T_h in K, as given.
    cop_cooling: float | None = None  # As measured at the reservoirs, for a loop that takes work.
    cop_cooling_stderr: float | None = None

    @property
    def valid(self) -> bool:
        """Whether no check failed. One that could not be made counts neither way."""
        return all(check.passed is not False for check in self.checks)

    @property
    def cycle(self) -> str | None:
        """The name of the catalogue cycle that the legs form."""
        return self.name.cycle

    @property
    def formula(self) -> Expr | None:
        """The fitted cycle's efficiency in closed form."""
        return self.theory_cycle.formula("efficiency") if self.theory_cycle else None

    def account(self) -> Account:
        failed = [check.name for check in self.checks if check.passed is False]
        made = sum(check.passed is not None for check in self.checks)
        title = f"Not valid: failed {', '.join(failed)}" if failed else "Valid"
        if not failed and made < len(self.checks):
            title += f", as far as {made} of {len(self.checks)} checks could be made"
        notes: list[Block] = [Heading("Notes"), *self.fit.notes] if self.fit.notes else []
        return Account(title, [*self.blocks(), *notes])

    def full_account(self) -> Account:
        account, cycle = self.account(), self.theory_cycle
        tables = cycle.derivation.tables() if cycle else []
        return Account(account.title, [*account.blocks, *tables])

    def blocks(self) -> list[Block]:
        """The name, the figures, the legs, the formula and the checks."""
        rows = [(check.name, _VERDICTS[check.passed], check.detail) for check in self.checks]
        return [
            *([self.name.sentence(self.fit.legs)] if self.fit.closed else []),
            *self.fit.indicator.blocks(),
            *self._efficiencies(),
            *self.fit.blocks(),
            *self._formula_blocks(),
            Heading("Checks"),
            Table(("Check", "Result", "Detail"), rows),
        ]

    def to_json(self) -> dict[str, Any]:
        made, of_fit = [check for check in self.checks if check.passed is not None], self.fit.to_json()
        reservoirs = {name: T for name, T in zip(("T_c", "T_h"), self.reservoirs, strict=True) if T}
        return {
            "valid": self.valid,
            "cycle": self.cycle,
            "but_for_legs": list(self.name.but_for),
            "efficiency": self.efficiency,
            "efficiency_stderr": self.efficiency_stderr,
            "cop_cooling": self.cop_cooling,
            "cop_cooling_stderr": self.cop_cooling_stderr,
            "theory": quantity_json(self.formula, self.theory),
            "values": self.theory_cycle.known if self.theory_cycle else {},
            "carnot": self.carnot,
            "checks": [
                {"name": each.name, "passed": bool(each.passed), "detail": each.detail} for each in made
            ],
            "unchecked": [
                {"name": each.name, "detail": each.detail} for each in self.checks if each not in made
            ],
            **of_fit,
            "told": of_fit["told"] | reservoirs,
        }

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        return self.fit.attachments()

    def figure(self) -> "Figure":
        title = self.name.sentence(self.fit.legs) if self.cycle else ""
        figure, panels = new_figure(2 if self.fit.gas else 1, title)
        self.draw(*panels)
        return figure

    def draw(self, pv_axes: "Axes", ts_axes: "Axes | None" = None) -> None:
        """The samples and the labelled legs in P-V, and the legs in T-S if the gas is known."""
        draw_fit(pv_axes, self.fit.trace, self.fit.legs)
        if ts_axes is not None and self.fit.gas is not None:
            _draw_entropy(ts_axes, self.fit.gas, self.fit.legs)

    def _efficiencies(self) -> list[Block]:
        if self.fit.closed and self.fit.work < 0:
            return self._cooling()
        return _figures(
            ("Measured efficiency", self.efficiency, self.efficiency_stderr),
            ("Efficiency by the formula", self.theory),
            ("Carnot's efficiency", self.carnot),
        )

    def _cooling(self) -> list[Block]:
        """A loop that takes work is judged by its coefficient of performance (COP)."""
        if self.cop_cooling is None:
            needs = "T_c and T_h, with a measured T or n" if self.efficiency else "a gas of known gamma"
            return [f"The loop takes work. Its coefficient of performance needs {needs}."]
        return _figures(
            ("Measured coefficient of performance, cooling", self.cop_cooling, self.cop_cooling_stderr),
            ("Measured coefficient of performance, heating", self.cop_cooling + 1),
            ("Carnot's, cooling", 1 / self.carnot - 1 if self.carnot else None),
        )

    def _formula_blocks(self) -> list[Block]:
        cycle, name = self.theory_cycle, "cop_cooling" if self.fit.work < 0 else "efficiency"
        if cycle is None or (self.fit.work < 0 and not self._gives_cop(cycle)):
            return []
        derived = cycle.derived(name)
        definitions = [Formula(each.lhs, each.rhs) for each in cycle.derivation.definitions([derived])]
        values = ", ".join(f"{symbol} = {value:.6g}" for symbol, value in cycle.values.items())
        digits = _digits(getattr(self, name), getattr(self, f"{name}_stderr"))
        formula = Formula(name, cycle.formulas.short(derived), cycle.value(name), digits=digits)
        return [Heading("Formula"), formula, *definitions, f"Fitted values: {values}."]

    def _gives_cop(self, cycle: Cycle) -> bool:
        """The fitted cycle knows no reservoirs, so it may have no COP, or another than the measured one."""
        try:
            cop = cycle.value("cop_cooling")
        except InputError:
            return False
        slack = SIGNIFICANT * (self.cop_cooling_stderr or 0) + EXACT * (cop or 0)
        return cop is not None and self.cop_cooling is not None and abs(cop - self.cop_cooling) <= slack


def _figures(
    measured: tuple[str, float | None, float | None], *others: tuple[str, float | None]
) -> list[Block]:
    """A label, a value and its standard error, and other figures to as many digits."""
    label, value, error = measured
    digits = _digits(value, error) if value is not None else _UNMEASURED_DIGITS
    first = Formula(label, None, value, f"± {error:.2g}" if error and digits < _ALL_DIGITS else "", digits)
    formulas = [first, *(Formula(name, None, figure, "", max(digits, 3)) for name, figure in others)]
    return [each for each in formulas if each.value is not None]


def _digits(value: float | None, error: float | None) -> int:
    """All of them, if the error is only that of round-off."""
    if value and error and error > EXACT * max(abs(value), 1):
        return Estimate(value, error).digits
    return _ALL_DIGITS


def _draw_entropy(axes: "Axes", gas: Gas, legs: Sequence[FittedLeg]) -> None:
    """S from its lowest value. Without an amount of gas, only ratios of temperature are known."""
    curves = [leg.drawn() for leg in legs]
    T = [gas.temperature(V, P) for V, P in curves]
    S = [gas.at(gas.substance.entropy, each, V) for each, (V, _) in zip(T, curves, strict=True)]
    lowest, unit = min(map(np.nanmin, S)), 1.0 if gas.has_amount else min(map(np.nanmin, T))
    drawn = [(leg.process, x - lowest, y / unit) for leg, x, y in zip(legs, S, T, strict=True)]
    draw_legs(axes, drawn, TS_LABELS if gas.has_amount else ("S (J/(mol K))", "T / lowest T"), legend=False)
    if gas.gamma_basis is None:
        axes.set_title(
            f"drawn for gamma = {gas.values[str(gas.gamma_name)]:.3g}, which is not known", size="small"
        )


def validate(
    source: object,
    *,
    gas: str | Substance | None = None,
    T_c: object = None,
    T_h: object = None,
    **settings: Any,
) -> Validation:
    """Name the cycle of a trace, set its efficiency beside theory's, and check it against the laws.

    `source` is a `Fit`, or else it, `gas` and the settings are as for `fit`. `T_c` and `T_h` are the
    reservoirs' temperatures, if known, in K or as text with a unit.

    >>> from fitting.synthetic import otto_loop, sampled
    >>> trace = sampled(otto_loop(1.4), [20] * 4)
    >>> validate(trace, gas="air", T_h=1500).valid, validate(trace, gas="air", T_h="900 degC").valid
    (True, False)
    """
    limits = _reservoirs(T_c, T_h)
    if not isinstance(source, Fit):
        source = fit(source, gas=gas, **settings)
    elif gas is not None or any(value is not None for value in settings.values()):
        raise InputError("A Fit has its gas and settings already. Give them to fit, or validate the trace.")
    evidence = Evidence(source, *limits)
    with np.errstate(all="ignore"):
        checks, cycle, carnot = tuple(evidence.checks()), evidence.cycle, evidence.carnot
        efficiency, stderr = evidence.efficiency or (None, None)
        cop = cop_cooling_of(evidence.main, *limits) if efficiency and efficiency < 0 else None
    name = name_of(source.legs) if source.closed else Name(None)
    theory = cycle.value("efficiency") if cycle else None
    return Validation(source, name, efficiency, stderr, theory, carnot, checks, cycle, limits, *(cop or ()))


def _reservoirs(cold: object, hot: object) -> tuple[float | None, float | None]:
    T_c, T_h = (
        None if value is None else TEMPERATURE.read(name, value)
        for name, value in (("T_c", cold), ("T_h", hot))
    )
    if any(limit is not None and limit <= 0 for limit in (T_c, T_h)):
        raise InputError("T_c and T_h must be above absolute zero.")
    if T_c and T_h and T_h <= T_c:
        raise InputError(f"T_h ({T_h:g} K) must be above T_c ({T_c:g} K).")
    return T_c, T_h
