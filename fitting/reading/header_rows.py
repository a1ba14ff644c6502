"""The rows above the numbers: which of them are names, which are units, and which only a title."""

import re
from dataclasses import dataclass
from itertools import islice, zip_longest

from cycles.inputs.units import column_unit
from fitting.reading.grid import cell_at, is_comment
from fitting.reading.headers import Header, is_scale, is_signal, parse_header, quantities_named
from fitting.reading.layout import Layout

_ROWS = 4
_DETAILS = 20
_SPACED_NAMES = (r"\S+(?: +[(\[][^)\]]*[)\]])?", r"[^\s,]+(?: [^\s,]+)*", r"[^\s,][^)\]]*[)\]]")


@dataclass(frozen=True)
class HeaderRows:
    """`rows` are all that stand above the columns, top first, and `texts` each column's name and unit.

    `details` are the lines above that are no part of the header: titles, comments and settings.
    """

    rows: list[list[str]]
    texts: list[str]
    details: tuple[str, ...] = ()

    def header(self, index: int) -> Header:
        return parse_header(cell_at(self.texts, index))

    def cells(self, index: int) -> tuple[str, ...]:
        return tuple(cell for row in self.rows if (cell := cell_at(row, index)))


def find_header_rows(layout: Layout) -> HeaderRows:
    """The names are in the lowest row that is not one of units, and in rows above that add to them."""
    grid = layout.grid
    if grid.names:
        return HeaderRows([[*grid.names]], [*grid.names])
    above = [
        grid.lines[row] for row in islice(grid.filled(range(grid.rows.start, layout.start)[::-1]), _DETAILS)
    ]
    cells_by_line = [(line, cells_of_header(layout, line)) for line in above[:_ROWS]]
    rows = [cells for _, cells in cells_by_line if cells]
    has_names = any(quantities_named(cell for cell in row if not is_signal(cell)) >= 2 for row in rows)
    names, units, unused = list[str](), list[str](), list[list[str]]()
    for row in rows:
        if _is_units_row(row, has_names):
            units = units or row
        elif not names or _adds_to(row, names):
            names = _stacked(row, names)
        else:
            unused.append(row)
    if not units and not any(parse_header(name).unit_text for name in names):
        units = next(filter(None, map(_labelled_units, map(grid.split, above))), [])
    texts = _stacked(names, [f"({_bare(cell)})" if cell else "" for cell in units])
    details = (line for line, cells in cells_by_line if not cells or cells in unused)
    return HeaderRows(rows[::-1], texts, (*details, *above[_ROWS:]))


def _labelled_units(cells: list[str]) -> list[str]:
    """The units in a row of an instrument's details that says what it is, as `Y_Unit_Label,kPa,mL` does."""
    units = [cell for cell in cells[1:] if column_unit(cell) or is_signal(cell)]
    return ["", *cells[1:]] if len(units) >= 2 and "unit" in cells[0].lower() else []


def cells_of_header(layout: Layout, line: str) -> list[str]:
    """A line's cells, or none if it is a title, a rule or a comment of the form `key: value`."""
    bare = line.lstrip("#%/ ") if is_comment(line) else line
    cells = layout.grid.split(bare)
    if layout.grid.separator == " ":
        # Names have spaces in them too: keep the way of splitting that gives one name a column.
        ways = [*(re.findall(pattern, bare) for pattern in _SPACED_NAMES), cells]
        cells = next((way for way in ways if len(way) == layout.width), [])
    is_detail = is_comment(line) and re.search("[:=]", line) and quantities_named(cells) < 2
    is_title = not any(cell.strip("-=_") for cell in cells[min(layout.numeric) + 1 :])
    return [] if is_detail or (is_title and not any(is_scale(_bare(cell)) for cell in cells)) else cells


def _is_units_row(cells: list[str], has_names: bool) -> bool:
    """Single letters such as `m`, `L` and `F` are units only if another row has the names."""
    filled = [_bare(cell) for cell in cells if cell]
    units = [cell for cell in filled if column_unit(cell) or is_signal(cell)]
    if quantities_named(cell for cell in filled if cell not in units):
        return False
    is_plain = any(len(unit) > 1 for unit in units) and 2 * len(units) >= len(filled)
    return is_plain or (has_names and bool(units) and 2 * len(units) >= len(set(filled) - {"-"}) - 1)


def _bare(cell: str) -> str:
    is_bracketed = cell.startswith(("(", "[")) and cell.endswith((")", "]"))
    return (cell[1:-1] if is_bracketed else cell).removeprefix("in ")


def _adds_to(upper: list[str], names: list[str]) -> bool:
    """Whether a row names quantities, and without changing those that the row below it names."""
    stacked = _stacked(upper, names)
    pairs = zip(map(parse_header, names), map(parse_header, stacked), strict=False)
    agrees = all(set(new.quantities) <= set(old.quantities) for old, new in pairs if old.named)
    return (
        agrees
        and quantities_named(upper) > 0
        and quantities_named(stacked) >= max(2, quantities_named(names))
    )


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    return [f"{above} {below}".strip() for above, below in zip_longest(upper, lower, fillvalue="")]
