"""The points of a `derive` sweep that need no derivation of their own."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from random import Random
from typing import Any

import numpy as np

import cycles
from cycles.analysis.sweeps import by_formula
from cycles.errors import InputError
from cyclesmith.sweeps.grid import Point
from cyclesmith.sweeps.points import derived_row, row_at, totals_of
from cyclesmith.sweeps.rows import Row

_CHECKS = 5
_FEWEST_POINTS = 4 * _CHECKS  # With fewer, the checks would cost what the shortcut saves.
_SAME = 1e-9


def quick_rows(
    subject: Any, settings: Mapping[str, Any], points: Sequence[Point], may_solve: bool
) -> Iterator[tuple[Point, Row]]:
    """The points that one derivation's formulas cover and, if it `may_solve`, those that its cycle does.

    There are none unless a sample of them repeats a full derivation. It does not where a symbol is
    solved for at each point, as for a target or an optimum.
    """
    if len(points) < _FEWEST_POINTS:
        return
    shuffled = Random(0).sample(range(len(points)), len(points))
    derivation = _first_derived(subject, [{**settings, **points[i]} for i in shuffled[:_FEWEST_POINTS]])
    if derivation is None:
        return
    try:
        shortcut = _Shortcut(derivation, points, may_solve)
    except InputError:  # What is swept is no symbol, or a value is no number.
        return
    sample = islice(shortcut.rows(shuffled), _CHECKS)
    if all(_is_same(row, row_at("derive", subject, {}, {**settings, **point})) for point, row in sample):
        yield from shortcut.rows(range(len(points)))


def _first_derived(subject: Any, tries: Sequence[Mapping[str, Any]]) -> cycles.Derivation | None:
    """The first that lacks no total, as a refrigerator may lack its COP at some points."""
    for settings in tries:
        with suppress(Exception):  # The point's own row will say what went wrong.
            derivation = cycles.derive(subject, **settings)
            if len(derivation.totals_worked) == len(derivation.cycle.solution.quantities):
                return derivation
    return None


class _Shortcut:
    """One derivation, taken to other values of its symbols."""

    def __init__(self, derivation: cycles.Derivation, points: Sequence[Point], may_solve: bool) -> None:
        self.cycle, self.points = derivation.cycle, points
        self.model, self.own = derived_row(derivation), totals_of(derivation)
        self.may_solve = may_solve and not self.cycle.free
        read = cache(self.cycle.read)
        self.swept = {name: [read(name, point[name]) for point in points] for name in points[0]}
        self.totals = np.column_stack([by_formula(self.cycle, name, **self.swept) for name in self.own])

    def rows(self, numbers: Sequence[int]) -> Iterator[tuple[Point, Row]]:
        """Of the points with these numbers, those at which the cycle is of the derivation's kind."""
        for number in numbers:
            values = {name: column[number] for name, column in self.swept.items()}
            totals = dict(zip(self.own, self.totals[number].tolist(), strict=True))
            if self._is_alike(totals) or self._is_alike(totals := self._solved(values)):
                kept = {name: totals[name] for name in self.model.keys() & totals}
                yield self.points[number], self.model | kept | {"values": self.model["values"] | values}

    def _solved(self, values: Mapping[str, float]) -> dict[str, float]:
        if not self.may_solve:
            return {}
        with suppress(Exception):  # The point's own row will say what went wrong.
            if (found := self.cycle.solve_at(values)).quantities == self.cycle.solution.quantities:
                return {name: float(getattr(found, name)) for name in self.own}
        return {}

    def _is_alike(self, totals: Mapping[str, float]) -> bool:
        """An engine has other totals than a refrigerator."""
        signed = self.own.keys() & {"efficiency", "work"}
        is_whole = bool(totals) and all(map(math.isfinite, totals.values()))
        return is_whole and all(totals[name] * self.own[name] > 0 for name in signed)


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_is_same(x, other[name]) for name, x in one.items())
    return one == other or (isinstance(one, float) and math.isclose(one, other, rel_tol=_SAME))
