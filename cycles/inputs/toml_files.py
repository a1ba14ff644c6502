"""Reading the TOML files that describe cycles and engines."""

import os
import sys
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

from cycles.errors import InputError, shown, unknown_name
from cycles.saving import read_at_most

MAX_BYTES = 100_000
MAX_DEPTH = 20
_MOST_DOTS = 2000  # on a line. The parser's time goes as the square of those in a key.


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The tables of a description file."""
    content = read_at_most(path, MAX_BYTES)
    try:
        if max(line.count(b".") for line in content.split(b"\n")) > _MOST_DOTS:
            raise ValueError(f"a line has more than {_MOST_DOTS:,} dots")
        _check_entry(tables := tomllib.loads(content.decode("utf-8-sig")), 0)
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise InputError(f"Cannot read {path}: it is nested too deeply, past {MAX_DEPTH} levels.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path} as TOML: {error}.") from error
    if not tables:
        raise InputError(f"{path} is empty.")
    return tables


def _check_entry(entry: object, depth: int) -> None:
    """Refuse what Python could not even print in a message."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(entry, int) and entry.bit_length() > sys.float_info.max_exp:
        raise ValueError("a number is too large")
    for each in entry.values() if isinstance(entry, dict) else entry if isinstance(entry, list) else ():
        _check_entry(each, depth + 1)


def check_keys(table: object, allowed: Collection[str] | None, where: str) -> Mapping[str, Any]:
    """`table` itself, once it is known to be a table with only `allowed` keys (any, if None)."""
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table of keys and values, not {shown(table)}.")
    for key in table:
        if allowed is not None and key not in allowed:
            raise unknown_name(f"key in {where}:", key, allowed)
    return table
