"""Loading CoolProp, which happens with the first real fluid.

Most of its loading goes into the saturation curves (its "superancillaries") of some 130 fluids. If the
environment has `LEAN`, only those of the fluids in use are loaded. That changes CoolProp for everyone in
the process, so the command line asks for it and the library does not.
"""

import atexit
import os
import sys
from functools import cache
from typing import Any

LEAN = "CYCLESMITH_LEAN_COOLPROP"
_NO_CURVES = "COOLPROP_DISABLE_SUPERANCILLARIES_ENTIRELY"


@cache
def library() -> Any:
    """The module `CoolProp.CoolProp`."""
    _loaded_lean()
    from CoolProp import CoolProp

    atexit.register(state_of.cache_clear)  # CoolProp prints a page about any state that outlives it.
    return CoolProp


@cache
def fluid_names() -> dict[str, str]:
    """CoolProp's name for each fluid, by its names and aliases in lower case with no hyphens."""
    return {
        alias.lower().replace("-", "").replace(" ", ""): name
        for name in library().FluidsList()
        for alias in (*library().get_aliases(name), name)
    }


@cache
def state_of(name: str) -> Any:
    """The one `AbstractState` of the fluid that CoolProp calls `name`."""
    coolprop = library()
    if _loaded_lean():  # The fluid is loaded again, this time whole.
        coolprop.set_config_bool(coolprop.OVERWRITE_FLUIDS, True)
        coolprop.add_fluids_as_JSON("HEOS", coolprop.get_fluid_param_string(name, "JSON"))
    return coolprop.AbstractState("HEOS", name)


@cache
def _loaded_lean() -> bool:
    """Import CoolProp without the curves, if that is wanted and nobody has imported it yet."""
    if not os.environ.get(LEAN) or "CoolProp" in sys.modules or _NO_CURVES in os.environ:
        return False
    with open(os.devnull, "w") as nowhere, open(os.dup(1), "w") as output:
        os.environ[_NO_CURVES] = "1"
        os.dup2(nowhere.fileno(), 1)  # It says so on standard output, past Python's `sys.stdout`.
        try:
            import CoolProp  # noqa: F401
        finally:
            os.dup2(output.fileno(), 1)
            del os.environ[_NO_CURVES]
    return True
