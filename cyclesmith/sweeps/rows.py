"""What a sweep keeps of one point, and how those rows become a table."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from cycles.inputs.dimensions import si_unit
from cycles.inputs.quantities import dimension_of
from cyclesmith.sweeps.grid import Point, plain_values

# The totals by name, or an `error`. Before it is tabled, a row also has `values` and `units` by name.
Row = dict[str, Any]

_WORDS = ("error", "goal", "cycle", "found_by")


def is_sound(row: Mapping[str, Any]) -> bool:
    """Whether a row that was read from a file has an error or a total, and each entry of its right type."""
    numbers = [x for name, x in row.items() if name not in (*_WORDS, "values", "units") and x is not None]
    words = [row[name] for name in _WORDS if name in row]
    return (
        bool(row.get("error") or numbers)
        and all(map(_is_number, [*numbers, *row.get("values", {}).values()]))
        and all(isinstance(x, str) for x in [*words, *row.get("units", {}).values()])
    )


def _is_number(entry: object) -> bool:
    return isinstance(entry, float) or (isinstance(entry, int) and abs(entry) <= sys.float_info.max)


def tabled(points: Sequence[Point], rows: Sequence[Row]) -> list[Row]:
    """Each row with every column: what is swept, any symbol that was solved for, the totals and the error."""
    values = [row["values"] for row in rows if "values" in row]
    solved = [name for each in values[:1] for name in each if len({x.get(name) for x in values}) > 1]
    totals = [name for row in rows for name in row if name not in ("values", "units", "error")]
    columns = dict.fromkeys([*points[0], *solved, *totals, "error"])
    pairs = zip(plain_values(points), rows, strict=True)
    merged = (row.get("values", {}) | row | point for point, row in pairs)
    return [{name: row.get(name) for name in columns} for row in merged]


def units_of(point: Point, rows: Sequence[Row]) -> dict[str, str]:
    """The SI unit of each name that has one. Where no row tells it, a swept value's own unit does."""
    typed = {name: si_unit(found) for name, x in point.items() if (found := dimension_of(x)) is not None}
    units = typed | next((row["units"] for row in rows if "units" in row), {})
    return {name: unit for name, unit in units.items() if unit}
