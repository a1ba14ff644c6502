"""The settings of a measured file: the cylinder's sizes, offsets, a constant temperature."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cycles.errors import InputError, unknown_name
from cycles.inputs.dimensions import METRE
from cycles.inputs.parameters import NUMBER, PRESSURE, TEMPERATURE, VOLUME, Parameter
from cycles.trace import Trace

_SIZES = dict.fromkeys(("bore", "stroke", "rod"), Parameter(METRE)) | {"compression_ratio": NUMBER}
_DECLARED = _SIZES | {"V_offset": VOLUME, "P_offset": PRESSURE, "T": TEMPERATURE}
SETTING_NAMES = (*_DECLARED, "decimal")
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class Settings:
    """`values` are in SI, and `with_unit` names those that were given with a unit."""

    values: Mapping[str, float]
    with_unit: frozenset[str]
    decimal: str | None

    def check_sizes_are_used(self, needed: Collection[str]) -> None:
        unused = [name for name in _SIZES if name in self.values and name not in needed]
        if unused:
            raise InputError(
                f"The volume does not depend on {', '.join(unused)}. --angle takes bore, stroke, rod and "
                "compression_ratio; --travel takes bore and stroke; --length takes bore."
            )

    def check_offsets(self, volume_has_unit: bool, pressure_has_unit: bool) -> None:
        for quantity, has_unit in (("volume", volume_has_unit), ("pressure", pressure_has_unit)):
            name = f"{quantity[0].upper()}_offset"
            if name in self.with_unit and not has_unit:
                raise InputError(
                    f"{name} has a unit but the {quantity} has none. Give it with --{quantity} COL:UNIT."
                )

    def applied_to(self, trace: Trace) -> Trace:
        """The trace with the offsets added and the constant temperature set."""
        if not self.values:
            return trace
        T, notes = trace.T, trace.notes
        if "T" in self.values:
            notes += () if T is None else ("The setting T replaces the measured temperature.",)
            T = np.full(len(trace), self.values["T"])
        V, P = trace.V + self.values.get("V_offset", 0.0), trace.P + self.values.get("P_offset", 0.0)
        return replace(trace, V=V, P=P, T=T, notes=notes)


def parse_settings(given: Mapping[str, object]) -> Settings:
    numbers = {name: value for name, value in given.items() if value is not None}
    for name in numbers.keys() - SETTING_NAMES:
        raise unknown_name("setting", name, SETTING_NAMES)
    decimal = numbers.pop("decimal", None)
    if decimal is not None and str(decimal) not in _DECIMAL_MARKS:
        raise unknown_name("decimal mark", decimal, ("point", "comma"))
    values = {name: _DECLARED[name].read(name, value) for name, value in numbers.items()}
    with_unit = (name for name, value in numbers.items() if re.search(r"[^\W\deE]", str(value)))
    return Settings(values, frozenset(with_unit), _DECIMAL_MARKS.get(str(decimal)))
