"""Settings arrive as text from --set, or as Python values. Both end up with their field's type."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field, fields, is_dataclass
from numbers import Real
from typing import Any, get_args, get_type_hints

from cycles.errors import InputError, shown, unknown_name

TYPE_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a word"}


def literal(value: Any) -> Any:
    """Read "3" as 3, "1e-3" as 0.001 and "true" as True. Other text stays text."""
    if not isinstance(value, str):
        return value
    for read in (int, float, json.loads):
        with suppress(ValueError, RecursionError):
            return read(value.lower() if value in ("True", "False") else value)
    return value


def from_settings(kind: Any, settings: Mapping[str, Any], words: str = "setting") -> Any:
    """The dataclass `kind`, with each setting turned into its field's type: bool, int, float or str."""
    hints, names = get_type_hints(kind), [each.name for each in fields(kind)]
    for name in settings:
        if name not in names:
            raise unknown_name(words, name, names)
    return kind(**{name: typed(name, value, hints[name]) for name, value in settings.items()})


def typed(name: str, given: Any, hint: Any) -> Any:
    """The setting `name` in the type `hint`, which may also allow None.

    >>> typed("steps", "1e3", int | None)
    1000
    """
    allowed = get_args(hint) or (hint,)
    wanted, value = allowed[0], literal(given)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number:
        if abs(value) <= sys.float_info.max and (wanted is float or (wanted is int and value % 1 == 0)):
            return wanted(value)
    elif type(value) in allowed:
        return value
    raise InputError(f"{name} must be {TYPE_WORDS[wanted]}, not {shown(given)}.")


def within(default: float | None, lowest: float, highest: float) -> Any:
    """A field of a `Bounded` dataclass. Its bounds also hold in a subclass that gives another default."""
    return field(default=default, metadata={"bounds": (lowest, highest)})


class Bounded:
    """A dataclass that refuses a value outside the bounds of a field made by `within`."""

    def __post_init__(self) -> None:
        for kind in filter(is_dataclass, reversed(type(self).__mro__)):
            for each in fields(kind):
                if each.metadata:
                    check_range(each.name, getattr(self, each.name), *each.metadata["bounds"])


def check_range(name: str, value: float | None, lowest: float, highest: float) -> None:
    if value is not None and not lowest <= value <= highest:
        raise InputError(f"{name} must lie between {lowest:,} and {highest:,}, not {value:,}.")
