"""What the fitter is told of an engine whose trace it is given."""

from typing import Any

from discovery.engines import Engine

_FOUND_BY_THE_FITTER = ("n", "a", "b")


def fitter_settings(engine: Engine) -> dict[str, Any]:
    """The substance, its heat capacity and the engine's limits, but no action, corner or K."""
    role_of = engine.substance.role_of
    told = {name: x for name, x in engine.values if name != "R" and role_of(name) not in _FOUND_BY_THE_FITTER}
    return {"gas": engine.substance, "T_c": engine.T_c, "T_h": engine.T_h, "span": engine.span, **told}
