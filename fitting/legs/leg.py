"""A fitted leg, as users see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sympy import Eq

from cycles.account.notation import as_latex, as_text
from cycles.trace import Array
from fitting.gas.model import Estimate
from fitting.signal.strokes import Indices

State = tuple[float, float]  # V and P


@dataclass(frozen=True, eq=False)
class FittedLeg:
    """`start` and `stop` are the samples at its corners. `start` > `stop` if it wraps round the loop's end.

    `V`, `P` and `T` lie on the fitted curve at the samples `rows`, which are thinned in a long record.
    `residuals` there are in P at the measured V, or in V on an isochore. `ends` holds (V, P) where the
    curve meets its neighbours. `rivals` are other processes, no less simple, that fit as well.
    An unexplained leg has its samples as they are, and no equation. All are in SI if the trace has units.

    >>> import fitting
    >>> (leg,) = fitting.fit(([1, 2, 3, 4, 5], [7, 7, 7, 7, 7])).legs
    >>> leg.process, leg.start, leg.stop, round(leg.parameters["P"].value, 6)
    ('isobaric', 0, 4, 7.0)
    """

    process: str
    start: int
    stop: int
    ends: tuple[State, State]
    rows: Indices = field(repr=False)
    V: Array = field(repr=False)
    P: Array = field(repr=False)
    T: Array | None = field(repr=False)
    residuals: Array | None = field(default=None, repr=False)
    rms: float | None = None
    equation: Eq | None = None
    parameters: Mapping[str, Estimate] = field(default_factory=dict)
    rivals: tuple[str, ...] = ()

    @property
    def direction(self) -> int:
        """+1 if V grows along the leg, else -1; P in place of V on an isochore."""
        return 1 if np.diff(self.ends, axis=0)[0, int(self.process == "isochoric")] > 0 else -1

    @property
    def latex(self) -> str | None:
        return None if self.equation is None else as_latex(self.equation)

    def to_json(self) -> dict[str, Any]:
        return {
            "process": self.process,
            "start": self.start,
            "stop": self.stop,
            "direction": self.direction,
            "equation": None if self.equation is None else " = ".join(map(as_text, self.equation.args)),
            "latex": self.latex,
            "parameters": {name: estimate._asdict() for name, estimate in self.parameters.items()},
            "rms": self.rms,
            "rivals": list(self.rivals),
        }
