"""An engine's substance and expressions as JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from sympy import Expr

from cycles.account.notation import as_text, rounded
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import Parameter
from cycles.substances import Substance, substance
from cycles.substances.coordinates import Coordinate

_FORMULAS = ("helmholtz", "excluded_volume")


def substance_json(gas: Substance) -> dict[str, Any]:
    """A real fluid is its name and its mass. Any other is its formulas."""
    if gas.is_tabulated and gas.mass is not None:
        return {"name": gas.name, "mass": exact_text(gas.mass), "entries": {}}
    entries = {role: _declared_json(meant) | {"entry": exact_text(x)} for role, (x, meant) in gas.entries}
    formulas = {key: exact_text(getattr(gas, key)) for key in _FORMULAS}
    saved = {"name": gas.name, **formulas, "constants": dict(gas.constants), "entries": entries}
    own = asdict(gas.coordinate) | {"parameter": _declared_json(gas.coordinate.parameter)}
    return saved if gas.coordinate == Coordinate() else saved | {"coordinate": own}


def substance_from(saved: Mapping[str, Any]) -> Substance:
    if "mass" in saved:
        return substance(saved["name"], **{} if saved["mass"] == "mass" else {"mass": saved["mass"]})
    stored = saved.get("entries", {}).items()
    entries = tuple((role, (parse_expression(x["entry"]), _declared_from(x))) for role, x in stored)
    helmholtz, excluded_volume = (parse_expression(saved[key]) for key in _FORMULAS)
    own = saved.get("coordinate")
    coordinate = Coordinate(**own | {"parameter": _declared_from(own["parameter"])}) if own else Coordinate()
    constants = tuple(saved["constants"].items())
    return Substance(str(saved["name"]), helmholtz, excluded_volume, constants, entries, coordinate)


def exact_text(expression: Expr) -> str:
    return as_text(rounded(expression, digits=17))


def _declared_json(declared: Parameter) -> dict[str, Any]:
    return asdict(declared) | {"dimension": exact_text(declared.dimension)}


def _declared_from(saved: Mapping[str, Any]) -> Parameter:
    bounds = {key: value for key, value in saved.items() if key not in ("entry", "dimension")}
    return Parameter(parse_expression(saved["dimension"]), **bounds)
