"""The paths of `cycles` as the fitter uses them: each keeps some function of the state constant."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Expr

from cycles.algebra.equations import derivative
from cycles.algebra.evaluation import Numerical, evaluate
from cycles.algebra.symbols import Abbreviation, P, T, V, symbol
from cycles.inputs.parameters import VOLUME, Parameter
from cycles.processes import PROCESSES, Path, Stroke
from cycles.substances import Substance
from cycles.trace import Array
from fitting.gas.model import Gas
from fitting.gas.states import jet
from fitting.thresholds import LIKELY, LIQUID, RANK

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)


@dataclass(frozen=True, eq=False)
class Law:
    """A `path` in symbols, run in a `sense` (0 if either is the same), on one substance.

    `constant` stays so along it. If the path gives only its slope, `constant` is that of ln T against V,
    and ln T less its integral stays so. `rank` is the law's price beyond that of its parameters.
    """

    path: Path
    substance: Substance
    sense: int
    constant: Expr
    rank: float
    is_slope: bool = False

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """The path's parameters, and any other symbols of its own."""
        own, listed = self.constant.free_symbols - {P, V, T, *self.substance.parameters}, self.path.declared()
        return listed | dict.fromkeys(sorted({x.name for x in own} - listed.keys()), Parameter(None))

    @cached_property
    def free(self) -> dict[str, Expr]:
        """The parameters that a curve shows, with the constant's derivative by each. Others are held."""
        shapes: dict[Expr, str] = {}
        for name in self.declared:
            change = sympy.factor_terms(derivative(self.constant, symbol(name)))
            shapes.setdefault(change.as_independent(P, V, T, as_Add=False)[1], name)
        return {
            name: derivative(self.constant, symbol(name))
            for shape, name in shapes.items()
            if shape.has(P, V, T) or (self.is_slope and self.constant.has(symbol(name)))
        }

    @cached_property
    def is_straight(self) -> bool:
        """Whether the parameters only scale fixed functions of the state, so one step finds the curve."""
        shapes = (sympy.factor_terms(x).as_independent(P, V, T, as_Add=False)[1] for x in self.free.values())
        return not any(shape.has(*map(symbol, self.free)) for shape in shapes)

    @cached_property
    def uses(self) -> set[str]:
        """The names of the gas's parameters on which the curve depends, and "T" if it needs a gas at all."""
        names = {each.name for each in self.constant.free_symbols} - {"P", "V", *self.declared}
        if names or self.is_slope:
            names |= {"T", *(each.name for each in self.substance.pressure.free_symbols)}
        return names

    @cached_property
    def is_fixed(self) -> bool:
        """Whether its constant has one value at each state, so that only the level is fitted."""
        return not self.free and not self.is_slope

    @cached_property
    def has_kink(self) -> bool:
        """Whether its curves turn a corner where a real fluid becomes liquid, as an isotherm does."""
        return self.substance.is_tabulated and bool(self.uses)

    def start(self, volumes: Array) -> dict[str, float]:
        """Values to start from: a volume's is the range of the volumes, and most others are at a bound."""
        values = {}
        for name, each in self.declared.items():
            if each.dimension == VOLUME.dimension:
                values[name] = float(np.ptp(volumes) or volumes.max())
            elif each.dimension is None and self.is_straight and each.allows(0):
                values[name] = 0.0  # Any other might, in the trace's units, drown the rest of the law.
            else:
                values[name] = each.typical if each.at_least is None else each.at_least
        return values

    def jets(self, gas: Gas, values: Mapping[str, float], nudged: Array) -> Array:
        """The jets of the constant and of its derivative by each free parameter, along some states."""
        numbers = gas.numbers | {symbol(name): value for name, value in values.items()}

        def terms(volume: Array, pressure: Array | None, temperature: Array) -> Array:
            states = numbers | {V: volume, P: pressure, T: temperature}
            return np.array([evaluate(x, states) + 0 * volume for x in (self.constant, *self.free.values())])

        if not self.is_slope:
            return jet(terms(*nudged))
        # The slope is integrated from each state to the next, on an arc in ln V and ln T that it bends.
        logs, slopes = np.log(nudged[::2, 0]), terms(*nudged[:, 0])
        steps, shares = np.diff(logs), (_NODES[:, None] + 1) / 2
        volumes, temperatures = np.exp(logs[:, None, :-1] + steps[:, None] * shares)
        temperatures *= np.exp(shares * (shares - 1) * steps[0] * np.diff(slopes[0] * nudged[0, 0]) / 2)
        rises = _WEIGHTS @ (terms(volumes, None, temperatures) * volumes) * steps[0] / 2
        result = np.zeros((1 + len(self.free), 3, nudged.shape[-1]))
        result[:, 0, 1:] = -np.cumsum(rises, axis=1)
        result[:, 1] = -slopes * jet(nudged[0])[1]
        result[0] += jet(np.log(nudged[2]))
        return result


def is_liquid(jets: Array) -> NDArray[np.bool_]:
    """Where a law that `has_kink` is as steep as it is only in a liquid."""
    return abs(jets[1]) > LIQUID * abs(jets[2])


def laws_of(gas: Gas) -> list[Law]:
    """The laws by which a leg of this gas may be named."""
    barred = {"T"} if not gas.holds else {gas.gamma_name} if gas.gamma_basis is None else set()
    laws = [law for law in _every_law(gas.substance) if not law.uses & barred]
    return [x for x in laws if not x.free] + [x for x in laws if x.free][: 1 if gas.is_rough else None]


def held_parameters(substance: Substance) -> dict[str, Parameter]:
    """The parameters of paths that no curve shows, and that a user may therefore set."""
    laws = _every_law(substance)
    return {name: each for law in laws for name, each in law.declared.items() if name not in law.free}


def _every_law(substance: Substance) -> list[Law]:
    processes: Any = tuple(PROCESSES.values())
    return _laws(substance, processes)


@lru_cache(maxsize=32)
def _laws(substance: Substance, processes: tuple[type, ...]) -> list[Law]:
    """Of two that fit alike, the earlier in the list of processes is the likelier."""
    laws: list[Law] = []
    paths = [x.in_symbols() for x in processes if issubclass(x, Path) and getattr(x, "is_fitted", True)]
    # A liquid's adiabat, or a two-level system's, is all but an isotherm or an isobar. Its name says more.
    prefers_adiabats = substance.is_tabulated or not substance.coordinate.is_volume
    for place, path in enumerate(paths):
        (forward, is_slope), (backward, _) = (_constant(path, substance, sense) for sense in (1, -1))
        senses = {0: forward} if forward == backward else {1: forward, -1: backward}
        rank = RANK * place + 2 * LIKELY * (prefers_adiabats and path.holds != "S")
        if forward.free_symbols - {P, V, T, *substance.parameters}:  # Curves with a parameter are much alike.
            rank += LIKELY * len({law.name for law in laws if law.free})
        laws += [Law(path, substance, sense, x, rank, is_slope) for sense, x in senses.items()]
    return laws


def _constant(path: Path, substance: Substance, sense: int) -> tuple[Expr, bool]:
    """A product is taken as its logarithm, in which most paths are straight lines."""
    constant = family = path.family(substance, sense)
    if constant is None:
        constant = sympy.expand_mul(path.slope(Stroke.anywhere(substance, sense)) / T, deep=False)
    elif constant.has(Numerical):  # A fluid's entropy may have either sign.
        constant = constant.as_independent(P, V, T, as_Add=False)[1]
    elif constant.is_Mul or constant.is_Pow or constant.is_Symbol:
        positive = constant * (-1) ** constant.could_extract_minus_sign()
        constant = sympy.expand_log(sympy.log(positive), force=True)
        constant = constant.xreplace({sympy.log(P): sympy.log(substance.coordinate.sign * P, evaluate=False)})
    return constant.xreplace({x: x.meaning for x in constant.atoms(Abbreviation)}), family is None
