"""A sampled path of the gas."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cycles.errors import InputError

Array = NDArray[np.float64]

_HEADERS = {"V": "V (m^3)", "P": "P (Pa)", "T": "T (K)", "time": "time (s)", "angle": "angle (rad)"}


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Samples in order: `V` in m^3, `P` in Pa, and perhaps `T` in K, `time` in s and a crank `angle` in rad.

    If `has_units` is false, V and P are in units that nobody stated.

    >>> Trace([1e-3, 2e-3], [2e5, 1e5])
    Trace(2 samples of V, P)
    """

    V: Array
    P: Array
    T: Array | None = None
    time: Array | None = None
    angle: Array | None = None
    has_units: bool = True
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in _HEADERS:
            if (column := getattr(self, name)) is not None:
                object.__setattr__(self, name, _checked(name, column, np.size(self.V)))

    def __len__(self) -> int:
        return len(self.V)

    def __repr__(self) -> str:
        return f"Trace({len(self)} samples of {', '.join(self._columns())})"

    def to_csv(self) -> str:
        """The samples as text, with every digit kept."""
        columns = self._columns()
        header = ",".join(
            name if name in ("V", "P") and not self.has_units else _HEADERS[name] for name in columns
        )
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return "\n".join([header, *(",".join(map(repr, row)) for row in rows), ""])

    def _columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _HEADERS if getattr(self, name) is not None}


def _checked(name: str, column: object, length: int) -> Array:
    try:
        numbers = np.asarray(column, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers: {error}.") from error
    if numbers.shape != (length,):
        raise InputError(f"{name} has the shape {numbers.shape}, but one row of {length} samples is needed.")
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} is not a finite number at sample {np.argmin(np.isfinite(numbers))}.")
    return numbers
