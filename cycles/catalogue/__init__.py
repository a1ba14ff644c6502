"""Textbook cycles. Each is an ordinary cycle file in this folder; no formula is stored."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cycles.cycle import Cycle
from cycles.cycle_files import load
from cycles.errors import unknown_name
from cycles.inputs.parameters import VOLUME
from cycles.inputs.toml_files import read_toml
from cycles.processes.legs import DIRECTIONS
from cycles.substances import Substance

_FILES = {
    path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"), key=lambda path: path.stem)
}


def summaries() -> dict[str, str]:
    """Each cycle's name, with a line about it."""
    return {name: read_toml(path)["summary"] for name, path in _FILES.items()}


def named(name: str, /, gas: str | Substance | None = None, **values: object) -> Cycle:
    """The catalogue's cycle of this `name`. "reversed-NAME" runs it backwards.

    `gas` is its substance, by default an ideal gas or the cycle's own fluid.
    `values` set symbols, in SI or as text with units.

    >>> round(named("carnot", T_c="20 degC", T_h="100 degC").value("efficiency"), 6)
    0.214391
    """
    key = name.strip().lower().replace(" ", "-").replace("_", "-")
    forward = key.removeprefix("reversed-")
    if forward not in _FILES:
        raise unknown_name("cycle", name, _FILES)
    of_gas: dict[str, object] = {
        name: values.pop(name) for name in ("n", "mass", "molar_mass", "c_v", "c_p") if name in values
    }
    of_gas |= {"gamma": values.pop("gamma")} if "c_p" in of_gas and "gamma" in values else {}
    cycle = load(_FILES[forward], gas, **of_gas)
    if {"V_min", "V_max"} <= set(values) and "r" not in values and {"r", "V_max"} <= set(cycle.symbols):
        # Engines are set by their volume limits, and textbooks by the ratio of the two.
        values["r"] = VOLUME.read("V_max", values["V_max"]) / (
            VOLUME.read("V_min", values.pop("V_min")) or 1e-150
        )
    return (cycle if key == forward else cycle.reversed()).with_values(**values)


def recognise(legs: Sequence[tuple[str, int]]) -> str | None:
    """The name of the cycle with these (process, direction) legs, wherever it starts.

    The direction is 1 for expansion (heating, at fixed volume) and -1 for the opposite.

    >>> recognise([("isochoric", 1), ("adiabatic", 1), ("isochoric", -1), ("adiabatic", -1)])
    'otto'
    """
    backwards = [(process, -direction) for process, direction in reversed(legs)]
    for prefix, run in (
        ("", [(process, direction) for process, direction in legs]),
        ("reversed-", backwards),
    ):
        for name, signature in _signatures().items():
            if any(run[start:] + run[:start] == signature for start in range(len(run))):
                return prefix + name
    return None


@cache
def _signatures() -> dict[str, list[tuple[str, int]]]:
    """Those with a fluid or an optimum of their own have another's legs, as Rankine has Brayton's."""
    files = {name: read_toml(path) for name, path in _FILES.items()}
    tables = {
        name: each["leg"] for name, each in files.items() if not each.keys() & {"substance", "greatest"}
    }
    return {
        name: [(leg["process"], DIRECTIONS[leg["direction"]]) for leg in legs]
        for name, legs in tables.items()
    }
