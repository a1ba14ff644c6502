"""A parameter is declared: its dimension, its bounds and a typical value."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from sympy import Expr

from cycles.algebra.symbols import KILOGRAMS, MOLES, NAMESAKES, P, T, V, symbol
from cycles.errors import InputError
from cycles.inputs import dimensions as si
from cycles.inputs.dimensions import Dimension
from cycles.inputs.expressions import NotArithmetic, parse_expression
from cycles.inputs.quantities import dimension_of, to_si

_WITH_UNIT = re.compile(r"\s*+[-+]?[\d.,][^_]*")
_BOUNDS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}
# A litre of gas at room temperature, which gives a typical value of any dimension.
_SCALES = {
    si.KILOGRAM: 1e4,
    si.METRE: 0.1,
    si.SECOND: 1,
    si.KELVIN: 300,
    si.MOLE: 0.04,
    si.AMPERE: 1e4,
    si.RADIAN: 1,
}


@dataclass(frozen=True)
class Parameter:
    """What a number stands for. With no `dimension`, any unit is taken. Bounds and `typical` are in SI.

    >>> Parameter(si.VOLUME, above=0).read("dV", "50 mL")
    5e-05
    """

    dimension: Dimension | None
    typical: float = 1.8
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    is_extensive: bool = False  # Whether an entry may be given per kg or per mol.

    @property
    def unit(self) -> str:
        """The SI unit, or nothing if the dimension is unknown."""
        return "" if self.dimension is None else si.si_unit(self.dimension)

    @property
    def is_bounded(self) -> bool:
        return bool(self._bounds())

    def read(self, name: str, given: object) -> float:
        """A number, or text with a unit, in SI. A wrong dimension or a value out of bounds is refused."""
        return self.check(name, to_si(name, given, self.dimension))

    def entry(self, name: str, given: object) -> Expr:
        """An entry of a description: a number, a value with its unit, or an expression in symbols."""
        return self.formula(name, given).xreplace(NAMESAKES)

    def formula(self, name: str, given: object) -> Expr:
        """As `entry`, but P, V and T are the state's, and not constants of those names."""
        try:
            return parse_expression(given)
        except InputError as error:
            if not (isinstance(error, NotArithmetic) and _WITH_UNIT.fullmatch(str(given))):
                raise InputError(f"{name}: {error}") from error
        dimension, amount = self.per_amount(given)
        return parse_expression(to_si(name, given, dimension)) * amount

    def per_amount(self, given: object) -> tuple[Dimension | None, Expr]:
        """The dimension to read `given` in, and the amount that multiplies it if it is per kg or per mol."""
        if self.is_extensive and self.dimension is not None:
            for unit, amount in ((si.KILOGRAM, KILOGRAMS), (si.MOLE, MOLES)):
                if dimension_of(given) == self.dimension / unit:
                    return self.dimension / unit, amount
        return self.dimension, si.PURE

    def allows(self, values: Any) -> Any:
        """Whether a number, or each of an array, is within the bounds."""
        return reduce(operator.and_, (_BOUNDS[word](values, bound) for word, bound in self._bounds()), True)

    def check(self, name: str, value: float) -> float:
        """The value itself, once it is known to be within the bounds."""
        if not self.allows(value):
            rule = " and ".join(f"{word.replace('_', ' ')} {bound:g}" for word, bound in self._bounds())
            raise InputError(f"{name} must be {rule}, not {value:g}.")
        return value

    def _bounds(self) -> list[tuple[str, float]]:
        return [(word, bound) for word in _BOUNDS if (bound := getattr(self, word)) is not None]


Use = tuple[Expr, Parameter]  # An entry of a description, and what it stands for.

NUMBER = Parameter(si.PURE)
TEMPERATURE = Parameter(si.KELVIN, 300)
VOLUME = Parameter(si.VOLUME, 1e-3)
PRESSURE = Parameter(si.PRESSURE, 1e5)
ENERGY = Parameter(si.ENERGY, 1e3, is_extensive=True)
# What may be given of a corner, in the order in which they best fix one.
STATE = {
    "x": Parameter(si.PURE, 0.5, at_least=0, at_most=1),
    "V": replace(VOLUME, is_extensive=True),
    "T": TEMPERATURE,
    "P": PRESSURE,
    "H": ENERGY,
    "S": Parameter(si.ENTROPY, 1, is_extensive=True),
}

# The names that the manual gives a meaning. A user's symbol of such a name and dimension starts from
# its typical value, and takes nothing else from it.
LIMITS = {"T": ("T_c", "T_h"), "V": ("V_min", "V_max"), "P": ("P_min", "P_max")}
CONVENTIONAL = {
    "T_c": TEMPERATURE,
    "T_h": Parameter(si.KELVIN, 700),
    "V_min": Parameter(si.VOLUME, 1e-4),
    "V_max": VOLUME,
    "P_min": PRESSURE,
    "P_max": Parameter(si.PRESSURE, 3e5),
    "r": Parameter(si.PURE, 3),
    "R": Parameter(si.ENTROPY / si.MOLE),
    "n": Parameter(si.MOLE, 0.04, above=0),
    "mass": Parameter(si.KILOGRAM, 1, above=0),
    "gamma": Parameter(si.PURE, 1.5, above=1),
    "a": Parameter(si.NAMED["attraction"][0], 0.1, at_least=0),
    "b": Parameter(si.VOLUME / si.MOLE, 3e-5, at_least=0),
}
_VARIABLES = {T: si.KELVIN, V: si.VOLUME, P: si.PRESSURE}
_USUAL = {symbol(name): CONVENTIONAL[name].dimension for name in ("R", "mass", *sum(LIMITS.values(), ()))}


def declared_by(uses: Iterable[Use], coordinate: Dimension = si.VOLUME) -> dict[str, Parameter]:
    """The parameter that each symbol stands for, from how it is used. V has the dimension `coordinate`.

    >>> found = declared_by([(symbol("P_0"), PRESSURE), (symbol("r") * symbol("P_0"), PRESSURE)])
    >>> found["P_0"].unit, found["r"].unit
    ('Pa', '')
    """
    uses = list(uses)
    variables = _VARIABLES | {V: coordinate, P: si.ENERGY / coordinate}
    found = si.inferred(((entry, meant.dimension) for entry, meant in uses), variables, _USUAL)
    alone = dict(reversed(uses))
    declared = {}
    for each in sorted(set().union(*(entry.free_symbols for entry, _ in uses)) - _VARIABLES.keys(), key=str):
        meant, usual = alone.get(each) or _of_dimension(found.get(each)), CONVENTIONAL.get(each.name)
        is_usual = usual is not None and usual.dimension == meant.dimension
        declared[each.name] = replace(meant, typical=usual.typical) if usual and is_usual else meant
    return declared


def _of_dimension(dimension: Dimension | None) -> Parameter:
    if dimension is None or dimension == si.PURE:
        return Parameter(dimension)
    powers = dimension.as_powers_dict().items()
    return Parameter(dimension, math.prod(_SCALES.get(unit, 1) ** float(power) for unit, power in powers))
