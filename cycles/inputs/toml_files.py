"""Reading the TOML files that describe cycles and engines."""

import os
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

from cycles.errors import InputError, shown, unknown_name
from cycles.saving import read_at_most

MAX_BYTES = 100_000


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The tables of a description file."""
    content = read_at_most(path, MAX_BYTES)
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise InputError(f"Cannot read {path}: it is nested too deeply.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path} as TOML: {error}.") from error
    if not tables:
        raise InputError(f"{path} is empty.")
    return tables


def check_keys(table: object, allowed: Collection[str] | None, where: str) -> Mapping[str, Any]:
    """`table` itself, once it is known to be a table with only `allowed` keys (any, if None)."""
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table of keys and values, not {shown(table)}.")
    for key in table:
        if allowed is not None and key not in allowed:
            raise unknown_name(f"key in {where}:", key, allowed)
    return table
