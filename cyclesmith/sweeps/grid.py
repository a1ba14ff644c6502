"""The values that a sweep runs over."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice, product
from typing import Any

import numpy as np

from cycles.errors import InputError, shown
from cycles.inputs.quantities import to_si, unit_conversion

Point = dict[str, Any]  # A value for each swept name, as it was given.

MAX_POINTS = 10_000

_UNIT = re.compile(r"\s*[-+]?[\d.]++(?:[eE][-+]?\d+)?+\s*+([^\d/*^].*)")


def points_of(over: Mapping[str, str | Iterable[Any]]) -> list[Point]:
    """Every combination of values, with the last name changing fastest.

    >>> points_of({"r": "4,6", "T_h": "400 K:500 K:3"})[:2]
    [{'r': '4', 'T_h': '400 K'}, {'r': '4', 'T_h': '450 K'}]
    """
    if not 1 <= len(over) <= 2:
        raise InputError(f"A sweep runs over one or two names, not {len(over)}.")
    axes = [_values(name, given) for name, given in over.items()]
    if math.prod(map(len, axes)) > MAX_POINTS:
        raise InputError(f"A sweep may have {MAX_POINTS:,} points at most.")
    return [dict(zip(over, values, strict=True)) for values in product(*axes)]


def plain_values(points: Iterable[Point]) -> list[Point]:
    """The points with each value as a number in SI, or else as the word that it is, such as a gas."""
    plain = cache(_plain_value)
    return [{name: plain(name, value) for name, value in point.items()} for point in points]


def _plain_value(name: str, value: Any) -> Any:
    if name == "seed" and str(value).isdecimal():
        return int(value)
    try:
        return to_si(name, value, None)
    except InputError:
        return str(value)


def _values(name: str, given: str | Iterable[Any]) -> list[Any]:
    if not isinstance(given, Iterable):
        given = [given]
    if not isinstance(given, str):
        values = [x.item() if isinstance(x, np.generic) else x for x in islice(given, MAX_POINTS + 1)]
    elif ":" in given and re.match(r"\s*[-+.\d]", given):  # A gas's name may hold a colon too.
        values = _spaced(name, given)
    else:
        values = [part.strip() for part in given.split(",", MAX_POINTS)]
        _check_units(name, values)
    if not values or "" in values:
        raise InputError(f"The sweep of {name} lacks a value. Write {name}=4,6,8 or {name}=LOW:HIGH:COUNT.")
    return list(dict.fromkeys(values))


def _spaced(name: str, given: str) -> list[str]:
    """Values keep a unit, so that the command refuses one of the wrong kind."""
    *ends, count = (part.strip() for part in given.split(":"))
    if len(ends) != 2 or not count.isdecimal() or len(count) > 9 or not 2 <= int(count) <= MAX_POINTS:
        raise InputError(
            f"{name}={shown(given)} is not LOW:HIGH:COUNT, with a COUNT from 2 to {MAX_POINTS:,}."
        )
    _check_units(name, ends)
    unit = next((found[1] for end in ends if (found := _UNIT.fullmatch(end))), "")
    numbers = np.linspace(*(to_si(name, end, None) for end in ends), int(count))  # type: ignore[call-overload]
    scale, offset = unit_conversion(unit, None)
    return [ends[0], *(f"{(x - offset) / scale:.14g} {unit}".strip() for x in numbers[1:-1]), ends[1]]


def _check_units(name: str, values: list[str]) -> None:
    """In "100:300 degC" the 100 may be in SI or in degC, so it is refused if that makes a difference."""
    numbers = {text: x for text in values if not isinstance(x := _plain_value(name, text), str)}
    units = {found[1] for text in numbers if (found := _UNIT.fullmatch(text))}
    bare = [text for text in numbers if not _UNIT.fullmatch(text)]
    for unit, text in product(sorted(units), bare):
        if _plain_value(name, f"{text} {unit}") != numbers[text]:
            raise InputError(
                f"In the sweep of {name}, {shown(text)} has no unit beside a value in {shown(unit)}. "
                "Give each value its unit."
            )
