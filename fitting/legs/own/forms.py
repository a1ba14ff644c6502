"""The forms of equation that are searched: sums of a few terms, for P, for ln P or for the loss of heat."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import sympy
from sympy import Expr, exp, log, sqrt

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import P, T, V, symbol
from cycles.processes import Stroke
from cycles.processes.custom import Conserving, Leaking
from cycles.substances import Substance
from cycles.trace import Array
from fitting.legs.own.law import EMPIRICAL, OwnLaw
from fitting.thresholds import LEG

ONE, LOSS = sympy.S.One, symbol("loss")
_m, _k, _centre, _width = map(symbol, ("m", "k", "V_0", "w"))


@dataclass(frozen=True)
class Shape:
    """A `term` with `symbols` inside it. `starts` are their values, pure or in spans of the leg.

    It has at least `fewest` other terms beside it. Most shapes would, alone, repeat another form.
    """

    term: Expr
    symbols: tuple[Expr, ...]
    starts: tuple[tuple[float, ...], ...]
    fewest: int = 1

    @cached_property
    def _expressions(self) -> list[Expr]:
        return [self.term, *map(self.term.diff, self.symbols)]

    def grid(self, volumes: Array) -> Array:
        """Rows of values that suit a leg through these volumes."""
        low, span = volumes.min(), np.ptp(volumes)
        origins, scales = {_centre: low}, {_k: 1 / span, _centre: span, _width: span}
        scale, origin = (
            [each.get(x, other) for x in self.symbols] for each, other in ((scales, 1), (origins, 0))
        )
        return np.array(self.starts) * scale + origin

    def columns(self, values: Array, volumes: Array) -> Array:
        """For each row of `values`, the term and its derivative by each symbol, as columns."""
        numbers = {V: volumes} | dict(zip(self.symbols, values.T[:, :, None], strict=True))
        return np.stack([evaluate(each, numbers) for each in self._expressions], axis=-1)


@dataclass(frozen=True, eq=False)
class Family:
    """`side` is a sum of up to `most` of the `terms`, the plainest first, and perhaps one of the `shapes`."""

    side: Expr
    terms: tuple[Expr, ...]
    most: int
    shapes: tuple[Shape, ...] = ()

    def allows(self, terms: tuple[Expr, ...]) -> bool:
        """A logarithm needs a constant beside it, or the form would depend on the units."""
        return ONE in terms or not (self.side == log(P) or log(V) in terms)


_RATES = (-8.0, -5.5, -3.5, -2.5, -1.5, -0.7, 0.7, 1.5, 2.5, 4.0)
_GAPS = np.geomspace(0.03, 3, 12)  # from the end of a leg to a pole
_BUMP = Shape(
    exp(-((V - _centre) ** 2) / _width**2),
    (_centre, _width),
    tuple((centre / 8, width) for centre in range(1, 8) for width in (0.1, 0.25)),
)
_SHAPES = (
    Shape(V**_m, (_m,), tuple((x,) for x in _RATES)),
    Shape(exp(_k * V), (_k,), tuple((x,) for x in _RATES)),
    Shape(1 / (V - _centre), (_centre,), tuple((x,) for x in (*-_GAPS, *1 + _GAPS[::3])), 0),
    _BUMP,
)
CURVES = (
    Family(P, (ONE, 1 / V, V, V**-2, V**2, V**-3, V**3, log(V), sqrt(V), V**4), 10, _SHAPES),
    Family(log(P), (ONE, log(V), V, 1 / V, V**2, V**3, V**-2), 7, (_BUMP,)),
)
HEAT = Family(LOSS, (ONE, T, P, V, T**4, T * V, T**2, 1 / V), 3)


@dataclass(frozen=True)
class Form:
    """The sum of some `terms` of a `family`, and last of its `shape` if it has one."""

    family: Family
    terms: tuple[Expr, ...]
    shape: Shape | None = None

    @cached_property
    def size(self) -> int:
        """The number of fitted numbers. A loss also needs a state to start from."""
        return len(self.terms) + (1 + len(self.shape.symbols) if self.shape else self.family is HEAT)

    @cached_property
    def rank(self) -> float:
        """The price of choosing it, where the chance of a term falls as one over its place in the list."""
        listed = self.family.terms
        places = [1 + listed.index(each) for each in self.terms] + ([len(listed)] if self.shape else [])
        return LEG + 2 * float(np.log(np.prod(places) * (1 if self.family.side == P else 2)))

    def law(self, numbers: Array, substance: Substance, sense: int) -> tuple[OwnLaw, dict[str, float]]:
        """The law and its values. `numbers` are each term's factor, and then the shape's values."""
        terms = [*self.terms, *([self.shape.term] if self.shape else [])]
        factors = [symbol(f"c_{number}") for number in range(len(terms))]
        symbols = [*factors, *(self.shape.symbols if self.shape else ())]
        values = dict(zip(map(str, symbols), numbers.tolist(), strict=True))
        products = [factor * term for factor, term in zip(factors, terms, strict=True)]
        side, total = self.family.side, sympy.Add(*products)
        made = partial(OwnLaw, substance=substance, rank=self.rank, label=EMPIRICAL)
        if self.family is HEAT:
            total, values = _from_a_wall(self.terms, numbers) or (total, values)
            path = Leaking(total)
            slope = path.slope(Stroke.anywhere(substance, sense)) / T
            law = made(
                path,
                sense=sense,
                constant=slope,
                is_slope=True,
                written=total,
                names=(*values,),
                sides=(side, total),
            )
            return law, values
        # The first factor is the level of what the curve conserves.
        constant, level = (side - total + products[0]) / terms[0], str(factors[0])
        del values[level]
        if side != P:
            total = factors[0] * sympy.Mul(
                *(exp(x) ** c for c, x in zip(factors[1:], terms[1:], strict=True))
            )
        law = made(
            Conserving(constant),
            sense=0,
            constant=constant,
            written=constant,
            names=(*values,),
            sides=(P, total),
            level=level,
            is_logarithm=side != P,
        )
        return law, values


def _from_a_wall(terms: tuple[Expr, ...], numbers: Array) -> tuple[Expr, dict[str, float]] | None:
    """a + b T^p as c (T^p - T_0^p), as the laws of Newton and Stefan are written."""
    if len(terms) != 2 or numbers[0] * numbers[1] >= 0:
        return None
    base, power = (terms[1] / terms[0]).as_base_exp()
    if base != T:
        return None
    wall = float(-numbers[0] / numbers[1]) ** (1 / float(power))
    return symbol("c") * terms[0] * (T**power - symbol("T_0") ** power), {"c": float(numbers[1]), "T_0": wall}
