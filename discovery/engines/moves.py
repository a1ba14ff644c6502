"""The moves that a piston may make. Each follows a path of `cycles.processes`, or a line of the lattice."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy

import cycles
from cycles.algebra.symbols import symbol
from cycles.errors import InputError, shown, unknown_name
from cycles.inputs.toml_files import check_keys
from cycles.processes import Path
from cycles.processes.paths import HeatLoss, Isobaric, Isochoric, Isothermal

CONTACT = Isochoric()  # the path along which the gas takes a reservoir's temperature
INSULATED = HeatLoss(symbol("K"), symbol("V_max") - symbol("V_min"))
REACH = 3  # steps of the lattice that an oblique stroke may cross


@dataclass(frozen=True)
class Oblique(Path):
    """A timed engine's stroke in contact with a reservoir, along which both T and V change."""

    name = "contact"


class Move(NamedTuple):
    """A path, whose parameters may name settings; the reservoir "T_c", "T_h" or None; and the sign of dV.

    An oblique move goes `direction` steps of the lattice in V, and `rise` steps in T.
    """

    path: Path
    reservoir: str | None
    direction: int
    rise: int = 0

    @property
    def starts_at(self) -> str | None:
        """The reservoir whose temperature the gas takes first, if the path cannot lead there by itself."""
        return self.reservoir if self.path.holds in ("T", "V") else None


MOVES = {
    "insulated-compression": Move(INSULATED, None, -1),
    "insulated-expansion": Move(INSULATED, None, 1),
    "hot-compression": Move(Isothermal(), "T_h", -1),
    "hot-expansion": Move(Isothermal(), "T_h", 1),
    "cold-compression": Move(Isothermal(), "T_c", -1),
    "cold-expansion": Move(Isothermal(), "T_c", 1),
    "heating": Move(CONTACT, "T_h", 0, 1),
    "cooling": Move(CONTACT, "T_c", 0, -1),
}
ISOBARS = {
    "isobaric-compression": Move(Isobaric(), None, -1),
    "isobaric-expansion": Move(Isobaric(), None, 1),
}
_STEPS = [step for step in range(-REACH, REACH + 1) if step]
OBLIQUES = {
    f"V{across:+}/T{rise:+}": Move(Oblique(), None, across, rise)
    for across in _STEPS
    for rise in _STEPS
    if math.gcd(across, rise) == 1
}
OwnMove = tuple[tuple[str, str], ...]  # the entries of a move's table, as text


def own_move(table: Mapping[str, Any]) -> tuple[str, OwnMove]:
    """The name and the entries of a move that is written as a leg of a cycle is, with no end."""
    entries = {key: str(value) for key, value in check_keys(table, None, "A move").items()}
    if not {"process", "direction"} <= entries.keys() or {"to", "ratio", "heat", "work"} & entries.keys():
        raise InputError(f"A move of one's own has a process, a direction and no end, unlike {shown(table)}.")
    name = entries.pop("name", "{process}-{direction}".format(**entries))
    if name in MOVES:
        raise InputError(f"There is already a move called {name}. Give this one another name.")
    return name, tuple(sorted(entries.items()))


def move_called(name: str, own: Mapping[str, OwnMove]) -> Move:
    known = MOVES | ISOBARS | OBLIQUES
    if name not in own:
        if name not in known:
            raise unknown_name("move", name, [*MOVES, *ISOBARS, *own])
        return known[name]
    entries: dict[str, Any] = dict(own[name])
    leg = cycles.Leg(**entries)
    if not isinstance(leg.law, Path) or leg.law.holds == "V" or not leg.law.closes_corners:
        raise InputError(f"The move {name} must be a path along which V changes, and that its start fixes.")
    return Move(leg.law, None, int(sympy.sign(leg.direction)))
