"""The checks of Gymnasium's modes, which every environment here makes."""

from collections.abc import Mapping
from typing import Any

from gymnasium.vector import AutoresetMode

from cycles.errors import InputError, unknown_name


def checked_render_mode(mode: str | None, metadata: Mapping[str, Any]) -> str | None:
    if mode is not None and mode not in metadata["render_modes"]:
        raise unknown_name("render mode", mode, metadata["render_modes"])
    return mode


def checked_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if AutoresetMode(mode) is AutoresetMode.DISABLED:
        raise InputError("These environments reset themselves: autoreset_mode must be NextStep or SameStep.")
    return AutoresetMode(mode)
