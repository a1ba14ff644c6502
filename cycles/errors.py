"""The one error that bad input raises, and the wording of its usual messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

# What Python raises when stored JSON is cut short, too deep, or of another shape than was written.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class InputError(ValueError):
    """Bad input. The message names the cause and is meant to be shown as it is."""


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest right one."""
    listed = list(choices)
    by_lower_case = {choice.lower(): choice for choice in listed}
    nearest = get_close_matches(str(name).lower()[:80], by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {shown(name)}.{hint} Choose from: {', '.join(listed) or 'none'}.")


def shown(text: object) -> str:
    """A user's text, quoted and cut to a length that suits a message."""
    quoted = repr(text)
    return quoted if len(quoted) <= 80 else f"{quoted[:76]}...{quoted[-1]}"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the {extra!r} extra: run pip install '.[{extra}]' in the cyclesmith checkout."
        ) from error
