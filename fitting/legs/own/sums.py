"""The search for a leg's law: every short sum of terms is fitted, and the cheapest is taken.

Each family is linear in its factors, the loss of heat once it is integrated along the leg.
So one factorisation shrinks the states to a few rows, on which all sums of one length are solved at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import P, T, V
from cycles.trace import Array
from fitting.gas.states import States, jet, nudge
from fitting.legs.curves import Curve, fit_curve, price, sense_of
from fitting.legs.own.forms import CURVES, HEAT, Family, Form, Shape
from fitting.signal.leaps import Indices
from fitting.thresholds import LEG, PARAMETER

_DEGREE = 20  # of the series that stands for the leg itself
_FEWEST = 3  # states for each fitted number
_REFINED, _STEPS, _RIVALS, _BESIDE_SHAPE = 4, 12, 3, 2


class _Trial(NamedTuple):
    cost: float
    form: Form
    numbers: Array


class _Table(NamedTuple):
    """A weighted column for each term and last for the side. `triangle` says the same in a few rows."""

    columns: Array
    weights: Array
    scales: Array
    triangle: Array


def find_law(states: States, members: Indices, below: float) -> Curve | None:
    """The cheapest equation that fits within the noise, if it costs less than `below`."""
    if len(members) < 2 * _FEWEST or np.ptp(states.plane[0, members]) < states.points.ranges[0] / 50:
        return None
    leg, each = _Leg(states, members), price(states.points.level)
    gas, trials = states.gas, list[_Trial]()
    for size in range(2, 1 + min(len(members) // _FEWEST, max(x.most for x in CURVES))):
        bound = min([below, *(trial.cost + PARAMETER / 2 for trial in trials)])
        if (leg.floor or 0) + size * each + 2 * LEG > bound:
            break
        # The series takes up about one unit of chi-square with each term that it has beyond the form's.
        spare = 2 * max(leg.series.degree() - size, 0)
        most = PARAMETER + (len(members) if leg.floor is None else leg.floor + spare)
        for family in leg.tables:
            for form, chi_square, numbers in leg.fits(family, size, most):
                trials.append(_Trial(chi_square + size * each + LEG + form.rank, form, numbers))
    trials.sort(key=lambda trial: trial.cost)
    for place, best in enumerate(trials[:_RIVALS]):
        rivals = [x for x in trials[place + 1 :] if x.cost < best.cost + PARAMETER / 2][:_RIVALS]
        (law, values), *others = (x.form.law(x.numbers, gas.substance, leg.sense) for x in (best, *rivals))
        curve = fit_curve(replace(law, rivals=tuple(x.sides for x, _ in others)), states, members, values)
        if curve.cost < min(below, best.cost + PARAMETER):
            return curve
    return None


@dataclass(frozen=True, eq=False)
class _Leg:
    """The states at `members`, as P against V."""

    states: States
    members: Indices

    @cached_property
    def plane(self) -> Array:
        return self.states.plane[:, self.members]

    @cached_property
    def nudged(self) -> Array:
        return self.states.nudged[:, :, self.members]

    @property
    def sense(self) -> int:
        return sense_of(self.plane[0])

    @cached_property
    def sigma(self) -> Array:
        """Of ln P, with the share that an error of V brings."""
        errors, rough = self.states.errors[:, :, self.members], self._series(4, None)
        return np.linalg.norm(errors[1] - rough.deriv()(self.plane[0]) * errors[0], axis=0)

    @cached_property
    def series(self) -> Chebyshev:
        """ln P in ln V, with more terms than any law would need."""
        return self._series(min(_DEGREE, int(2.2 * len(self.members) ** 0.5)), 1 / self.sigma)

    @cached_property
    def floor(self) -> float | None:
        """A chi-square that no short law can beat by much, unless the series itself misses the states."""
        chi_square = float((((self.series(self.plane[0]) - self.plane[1]) / self.sigma) ** 2).sum())
        return chi_square if chi_square < 2 * len(self.members) + PARAMETER else None

    def fits(self, family: Family, size: int, most: float) -> Iterator[tuple[Form, float, Array]]:
        """The forms with `size` numbers whose chi-square is below `most`, with it and their numbers."""
        is_heat, table = family is HEAT, self.tables[family]
        if size - is_heat <= family.most:
            forms, picks = _sums(family, size - is_heat)
            chi_squares, factors = _solved(table.triangle[:, picks].transpose(1, 0, 2))
            for index in np.flatnonzero(chi_squares < most):
                numbers = factors[index] / table.scales[picks[index, :-1]]
                yield forms[index], chi_squares[index], numbers[int(is_heat) :]
        for shape in family.shapes:
            if shape.fewest <= (count := size - 1 - len(shape.symbols)) <= _BESIDE_SHAPE:
                yield from self._shaped(family, shape, count, most)

    def _series(self, degree: int, weights: Array | None) -> Chebyshev:
        return Chebyshev.fit(self.plane[0], self.plane[1], degree, w=weights, full=True)[0]

    @cached_property
    def tables(self) -> dict[Family, _Table]:
        gas = self.states.gas
        shows_heat = gas.holds and gas.has_amount and gas.gamma_basis
        return {family: self._table(family) for family in (*CURVES, *[HEAT] * bool(shows_heat))}

    def _table(self, family: Family) -> _Table:
        volumes, pressures, temperatures = self.nudged
        if family is HEAT:
            gas, domain = self.states.gas, self.series.domain
            places = np.polynomial.chebyshev.chebpts1(2 * _DEGREE)
            logs = domain.mean() + places * np.diff(domain) / 2
            along = dict(zip((V, P, T), nudge(gas, np.array([logs, self.series(logs)]))[:, 0], strict=True))
            rates = np.array([evaluate(x, along) * along[V] for x in (*family.terms, P)]).T
            basis = np.polynomial.chebyshev
            sums = basis.chebint(basis.chebfit(places, rates, 2 * _DEGREE - 1), scl=np.diff(domain)[0] / 2)
            *swept, work = basis.chebval((self.plane[0] - domain.mean()) * 2 / np.diff(domain), sums)
            side = jet(gas.at(gas.substance.energy, temperatures, volumes))
            columns = [np.ones_like(work), *(-self.sense * np.array(swept)), side[0] + work]
        else:
            side = jet(evaluate(family.side, {P: pressures}))
            columns = [*(evaluate(x, {V: volumes[0]}) + 0 * side[0] for x in family.terms), side[0]]
        weights = 1 / abs(side[2] * self.sigma)
        table = np.nan_to_num(np.transpose(columns) * weights[:, None], posinf=0, neginf=0)
        scales = np.append(np.linalg.norm(table[:, :-1], axis=0) + 1e-300, 1)
        return _Table(table, weights, scales, _triangle(table / scales))

    def _shaped(
        self, family: Family, shape: Shape, count: int, most: float
    ) -> Iterator[tuple[Form, float, Array]]:
        """A grid, on which a term's derivatives reach between the nodes, and then least squares."""
        (table, weights, *_), volumes = self.tables[family], self.nudged[0, 0]
        (forms, picks), grid = _sums(family, count), shape.grid(volumes)

        def joined(fixed: Array, own: Array) -> tuple[Array, Array]:
            stack = np.concatenate([fixed[..., :-1], own, fixed[..., -1:]], axis=-1)
            scales = np.linalg.norm(stack[..., :-1], axis=1) + 1e-300
            stack[..., :-1] /= scales[:, None]
            chi_squares, factors = _solved(np.nan_to_num(stack))
            return chi_squares, factors / scales

        own = np.nan_to_num(shape.columns(grid, volumes) * weights[:, None], posinf=0, neginf=0)
        small = _triangle(np.hstack([table, *own]))
        nodes = small[:, table.shape[1] :].reshape(len(small), len(grid), -1).transpose(1, 0, 2)
        sums = small[:, : table.shape[1]][:, picks].transpose(1, 0, 2)
        chi_squares, factors = joined(np.repeat(sums, len(grid), 0), np.tile(nodes, (len(picks), 1, 1)))
        # A step that leaps past the next node is no refinement of this one.
        reach = np.ptp(grid, axis=0) / 4 + abs(grid).min(axis=0) / 2
        is_near = (abs(factors[:, count + 1 :]) < abs(factors[:, count, None]) * reach).all(axis=1)
        chi_squares = np.where(is_near, chi_squares, np.inf).reshape(len(picks), -1)
        chosen = np.argsort(chi_squares.min(axis=1))[:_REFINED]
        chosen = np.union1d(chosen, np.arange(min(_REFINED, len(picks))))  # The plainest are always tried.
        values, fixed = grid[chi_squares[chosen].argmin(axis=1)], table[:, picks[chosen]].transpose(1, 0, 2)
        last = np.full(len(chosen), np.inf)
        for _ in range(_STEPS):
            chi_squares, factors = joined(fixed, shape.columns(values, volumes) * weights[:, None])
            steps = np.nan_to_num(factors[:, count + 1 :] / factors[:, count, None]).clip(-reach, reach)
            is_settled = (abs(steps) < 1e-4 * reach).all(axis=1)
            values = values + steps
            if (is_settled | (chi_squares > np.maximum(most, 0.7 * last))).all():
                break
            last = chi_squares
        for index in np.flatnonzero(is_settled & (chi_squares < most)):
            numbers = np.append(factors[index, : count + 1], values[index])
            yield replace(forms[chosen[index]], shape=shape), chi_squares[index], numbers


@cache
def _sums(family: Family, count: int) -> tuple[list[Form], Indices]:
    """The forms of `count` terms, and for each its columns of the family's table."""
    forms = [Form(family, terms) for terms in combinations(family.terms, count) if family.allows(terms)]
    lead = int(family is HEAT)  # The column of the starting state.
    picks = [[*range(lead), *(lead + family.terms.index(x) for x in form.terms), -1] for form in forms]
    return forms, np.array(picks)


def _triangle(matrices: Array) -> Array:
    """The few rows whose columns have the same lengths and angles."""
    return np.asarray(np.linalg.qr(matrices, "r"))


def _solved(stack: Array) -> tuple[Array, Array]:
    """For each matrix, the chi-square and the factors with which its other columns best give its last."""
    count = stack.shape[-1] - 1
    triangles = _triangle(stack)
    left = triangles[:, :count, :count] + 1e-15 * np.eye(count)
    factors = np.asarray(np.linalg.solve(left, triangles[:, :count, count:]), float)
    return triangles[:, count, count] ** 2, factors[..., 0]
