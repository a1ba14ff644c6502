"""The moves that a piston may make. Each follows a path of `cycles.processes`."""

from typing import NamedTuple

from cycles.algebra.symbols import symbol
from cycles.processes import Path
from cycles.processes.paths import HeatLoss, Isochoric, Isothermal

CONTACT = Isochoric()  # the path along which the gas takes a reservoir's temperature
INSULATED = HeatLoss(symbol("K"), symbol("V_max") - symbol("V_min"))


class Move(NamedTuple):
    """A path, whose parameters may name settings; the reservoir "T_c", "T_h" or None; and the sign of dV."""

    path: Path
    reservoir: str | None
    direction: int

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
    "heating": Move(CONTACT, "T_h", 0),
    "cooling": Move(CONTACT, "T_c", 0),
}
