"""The points of a `derive` sweep that one derivation's formulas give all at once."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

import numpy as np

import cycles
from cycles.analysis.sweeps import by_formula
from cycles.errors import InputError
from cyclesmith.sweeps.grid import Point
from cyclesmith.sweeps.points import derived_row, row_at, totals_of
from cyclesmith.sweeps.rows import Row

_SAMPLES = 5
_FEWEST_POINTS = 4 * _SAMPLES  # With fewer, checking the formulas would cost what they save.
_SAME = 1e-9


def rows_by_formula(subject: Any, settings: Mapping[str, Any], points: Sequence[Point]) -> dict[int, Row]:
    """Rows by the number of their point. A point outside the formulas' case has none.

    There are none at all unless the formulas repeat a full derivation at a sample of the points. They do
    not where a symbol is solved for at each point, as for a target or an optimum.
    """
    if len(points) < _FEWEST_POINTS:
        return {}
    random, rows = Random(0), {}
    for point in random.sample(points, _FEWEST_POINTS):
        with suppress(Exception):  # The point's own row will say what went wrong.
            derivation = cycles.derive(subject, **settings, **point)
            with suppress(InputError):  # What is swept is no symbol, or a value is no number.
                rows = _rows_like(derivation, points)
            break
    sample = random.sample(list(rows), min(_SAMPLES, len(rows)))
    derived = {number: row_at("derive", subject, {}, {**settings, **points[number]}) for number in sample}
    return rows if all(_is_same(rows[number], row) for number, row in derived.items()) else {}


def _rows_like(derivation: cycles.Derivation, points: Sequence[Point]) -> dict[int, Row]:
    """The rows of the points at which the cycle is of this derivation's case."""
    cycle, model, own = derivation.cycle, derived_row(derivation), totals_of(derivation)
    read = cache(cycle.read)
    swept = {name: [read(name, point[name]) for point in points] for name in points[0]}
    totals = {name: by_formula(cycle, name, **swept) for name in own}
    is_alike = np.isfinite(list(totals.values())).all(axis=0)
    for name in own.keys() & {"efficiency", "work"}:  # An engine has other totals than a refrigerator.
        is_alike &= totals[name] * own[name] > 0
    return {
        number: model
        | {name: float(totals[name][number]) for name in model.keys() & totals}
        | {"values": model["values"] | {name: column[number] for name, column in swept.items()}}
        for number in np.flatnonzero(is_alike).tolist()
    }


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_is_same(x, other[name]) for name, x in one.items())
    return one == other or (isinstance(one, float) and math.isclose(one, other, rel_tol=_SAME))
