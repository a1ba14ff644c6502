"""A loop whose corners lie on no grid."""

from dataclasses import dataclass, field

from discovery.engines import Engine
from discovery.engines.goals import Flows
from discovery.engines.legs import LoopLeg, added
from discovery.engines.loops import Totals

TIE = 1e-10  # scores closer than this are the same
NEGLIGIBLE = 1e-7  # a leg's length, or a corner's distance from a limit, as a share of the range


@dataclass(frozen=True)
class Refined(Totals):
    """A loop that has shrunk to nothing has the `shares` that its flows tend to, and no flows."""

    engine: Engine = field(repr=False)
    legs: tuple[LoopLeg, ...]
    shares: Flows | None = None
    notes: tuple[str, ...] = ()

    @property
    def proportions(self) -> Flows:
        return self.shares or self.flows

    @property
    def flows(self) -> Flows:  # type: ignore[override]
        return Flows() if self.shares else added(leg.flows for leg in self.legs)
