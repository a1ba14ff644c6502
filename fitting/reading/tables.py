"""Tables of named columns, from a grid of cells or from arrays."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from numbers import Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cycles.errors import InputError
from cycles.trace import Array
from fitting.reading.grid import cell_at
from fitting.reading.headers import Header, parse_header
from fitting.reading.limits import MAX_ROWS, check_limit

# How every note about rows that were not used begins.
LEFT_OUT = "Left out"
FIRST_ROWS = 50  # Enough to show how a column runs.


def left_out(why: str, first: str, count: int) -> str:
    """The note on `count` rows that were not used, of which it names the `first`."""
    return f"{LEFT_OUT} {why}: {first}{f' and {count - 1} more' if count > 1 else ''}."


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are all that stand above its numbers, top first, and `beside` is the unit beside each number.
    Its header `is_garbled` if it was saved in a code page that is not read. `details` stand above the header.

    `rises` tells a time that runs on from one that is the length of each step. A clock holds times such as
    `12:00:05`, and its `clock_cells` are its own column and any that hold its date or its `PM`.
    """

    index: int
    header: Header
    cells: tuple[str, ...] = ()
    beside: str = ""
    rises: bool = False
    is_garbled: bool = False
    details: tuple[str, ...] = ()
    clock_cells: tuple[int, ...] = ()

    @property
    def is_clock(self) -> bool:
        return bool(self.clock_cells)

    def clock_in(self, row: Sequence[str]) -> str:
        """The clock time in a row of cells, with its date."""
        return " ".join(cell_at(row, index) for index in self.clock_cells)

    @classmethod
    def clock(cls, index: int, header: Header, cells: tuple[str, ...] = ()) -> "Column":
        return cls(index, replace(header, unit_text="s", quantities=("time",)), cells, clock_cells=(index,))

    @classmethod
    def of(
        cls, index: int, header: Header, first_numbers: Iterable[float], cells: tuple[str, ...] = ()
    ) -> "Column":
        """A bare `t` or `T` is a time if it rises like one, and else a temperature."""
        sample = list(first_numbers) if "time" in header.quantities else []
        rises = len(sample) > 1 and sample == sorted(sample) and sample[0] < sample[-1]
        if header.quantities == ("temperature", "time"):
            is_time = rises and len(set(sample)) == len(sample) and (header.name == "t" or sample[0] == 0)
            header = replace(header, quantities=("time" if is_time else "temperature",))
        return cls(index, header, cells, rises=rises and header.quantities == ("time",))

    def __str__(self) -> str:
        return f"column {self.index + 1}" + (f" {self.header.text!r}" if self.header.text else "")


@dataclass(frozen=True)
class Readings:
    """The numbers of some columns, with NaN where one is missing. `notes` name what was left out.

    A message calls a row by `row_word` and its number in `rows`.
    """

    numbers: dict[Column, Array]
    rows: NDArray[np.intp]
    row_word: str
    notes: tuple[str, ...] = ()

    def part(self, places: slice | NDArray[np.intp], note: str) -> "Readings":
        numbers = {column: values[places] for column, values in self.numbers.items()}
        return replace(self, numbers=numbers, rows=self.rows[places], notes=(note, *self.notes))


class ColumnSource(Protocol):
    @property
    def columns(self) -> Sequence[Column]:
        """The columns that hold numbers or clock times."""

    def read(self, needed: Sequence[Collection[Column]], optional: Collection[Column]) -> Readings:
        """The rows that any group of `needed` columns fills. Text in an `optional` column is a gap."""


@dataclass(frozen=True)
class ArrayTable:
    columns: list[Column]
    arrays: list[Any]

    def read(self, needed: Sequence[Collection[Column]], optional: Collection[Column]) -> Readings:
        numbers = {column: _numbers(self.arrays[column.index], column) for column in chain(*needed, optional)}
        lengths = {len(array) for array in numbers.values()}
        if len(lengths) > 1:
            listed = ", ".join(f"{column} has {len(array)}" for column, array in numbers.items())
            raise InputError(f"The columns differ in length: {listed}.")
        return Readings(numbers, np.arange(lengths.pop()), "Sample")


def table_of_arrays(source: Any) -> ArrayTable:
    """From a mapping or data frame, from (V, P) or (V, P, T), or from an array of such rows."""
    if hasattr(source, "items"):
        pairs = list(source.items())
    elif isinstance(source, np.ndarray) and source.dtype.names:
        pairs = [(name, source[name]) for name in source.dtype.names]
    else:
        pairs = list(zip("VPT", _positional(source), strict=False))
    columns = [
        Column.clock(index, parse_header(str(name)))
        if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M")
        else Column.of(index, parse_header(str(name)), _first_numbers(values))
        for index, (name, values) in enumerate(pairs)
    ]
    return ArrayTable(columns, [array for _, array in pairs])


def _first_numbers(values: Any) -> list[float]:
    first = islice(values, FIRST_ROWS) if np.iterable(values) else ()
    return [float(value) for value in first if isinstance(value, Real)]


def _positional(source: Any) -> Any:
    if isinstance(source, tuple | list) and len(source) in (2, 3):
        return source
    if isinstance(source, np.ndarray) and source.ndim == 2 and min(source.shape) in (2, 3):
        return source.T if source.shape[0] >= source.shape[1] else source
    raise InputError(
        f"Cannot read a trace from this {type(source).__name__}: give a file, a Trace, "
        "a data frame, a mapping of columns, or arrays (V, P) or (V, P, T)."
    )


def _numbers(values: Any, column: Column) -> Array:
    try:
        if column.is_clock:
            values = (values - values.min()) / np.timedelta64(1, "s")
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Only numbers can be in {column}: {error}.") from error
    if array.ndim != 1:
        raise InputError(f"One row of numbers is needed, but {column} has the shape {array.shape}.")
    check_limit("samples", len(array), MAX_ROWS)
    bad = np.flatnonzero(np.isinf(array))
    if bad.size:
        raise InputError(f"Sample {bad[0]} of {column} is {array[bad[0]]}, not a finite number.")
    return array
