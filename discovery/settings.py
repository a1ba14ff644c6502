"""Settings arrive as text from --set, or as Python values. Both end up with their field's type."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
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


def typed_settings(kind: type, settings: Mapping[str, Any], words: str = "setting") -> dict[str, Any]:
    """The settings as the fields of the dataclass `kind` want them: bool, int, float or str."""
    hints, names = get_type_hints(kind), [field.name for field in fields(kind)]
    for name in settings:
        if name not in names:
            raise unknown_name(words, name, names)
    return {name: typed(name, value, hints[name]) for name, value in settings.items()}


def typed(name: str, given: Any, hint: Any) -> Any:
    allowed = get_args(hint) or (hint,)
    wanted, value = allowed[0], literal(given)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number:
        if abs(value) <= sys.float_info.max and (wanted is float or (wanted is int and value % 1 == 0)):
            return wanted(value)
    elif type(value) in allowed:
        return value
    raise InputError(f"{name} must be {TYPE_WORDS[wanted]}, not {shown(given)}.")


def check_range(owner: object, lowest: float, highest: float, *names: str) -> None:
    """Refuse any of the named attributes that is set and lies outside [lowest, highest]."""
    for name in names:
        value = getattr(owner, name)
        if value is not None and not lowest <= value <= highest:
            raise InputError(f"{name} must lie between {lowest:,} and {highest:,}, not {value:,}.")
