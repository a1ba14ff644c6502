"""What the user said of the gas and the legs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Expr

from cycles.errors import unknown_name
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import Parameter
from cycles.substances import Substance, substance
from fitting.gas.model import OFFSETS
from fitting.legs.laws import held_parameters
from fitting.legs.own.given import read_law
from fitting.reading import SETTING_NAMES


@dataclass(frozen=True)
class Request:
    """The `named` substance, its `known` numbers, those `held` on legs, the `offsets` to fit, and a `law`."""

    named: Substance | None = None
    known: Mapping[str, float] = field(default_factory=dict)
    held: Mapping[str, float] = field(default_factory=dict)
    offsets: Sequence[str] = ()
    law: Expr | None = None


def request_of(gas: str | Substance | None, law: object, settings: Mapping[str, object]) -> Request:
    """From the arguments of `fit` that are not for reading. A name in both gas and law is the gas's."""
    in_law = set() if law is None else set(map(str, parse_expression(law).free_symbols)) - set("PVTR")
    named = None if gas is None else substance(gas)
    if named is None and settings.keys() & ({"a", "b"} - in_law):
        named = substance("van-der-waals")
    of_gas = {name: each for name, each in (named or substance("ideal")).declared.items() if name != "R"}
    declared = held_parameters(substance("ideal")) | dict.fromkeys(in_law, Parameter(None)) | of_gas
    known: dict[str, float] = {}
    held, of_law = dict(known), dict(known)
    for name in sorted(settings.keys() - set(OFFSETS)):
        if name not in declared:
            kind = f"setting for the {named.name} gas:" if named else "setting"
            raise unknown_name(kind, name, [*declared, *SETTING_NAMES])
        owner = known if name in of_gas else of_law if name in in_law else held
        owner[name] = declared[name].read(name, settings[name])
    offsets = [name for name in OFFSETS if name in settings]
    return Request(named, known, held, offsets, None if law is None else read_law(law, of_law))
