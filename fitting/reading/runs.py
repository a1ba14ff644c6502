"""Runs that are stacked in one file, each under a heading of its own or with a clock that starts again."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from cycles.errors import InputError, shown
from fitting.reading.cells import GridTable, first_table
from fitting.reading.choices import VOLUME_SOURCES
from fitting.reading.grid import Grid, is_comment, numeric_columns
from fitting.reading.header_rows import cells_of_header
from fitting.reading.headers import parse_header, quantities_named
from fitting.reading.layout import Layout
from fitting.reading.limits import MAX_RUNS, check_limit
from fitting.reading.numerals import is_missing
from fitting.reading.tables import LEFT_OUT, Column, Readings
from fitting.reading.timing import restarts

_HEADING_ROWS = 20


class _Part(NamedTuple):
    """The `rows` from the end of the part above, and the `body` among them, from the first row of data."""

    rows: range
    body: range


def table_of_run(whole: GridTable, run: int | None) -> tuple[GridTable, str]:
    """The chosen run and a note that names it, or the whole grid if no heading divides it.

    A mere repeat of the header may be a page break, so it divides only if a run is asked for.
    """
    grid, parts = whole.layout.grid, _parts(whole.layout, is_run_asked=run is not None)
    if len(parts) < 2:
        return whole, ""
    check_limit("runs", len(parts), MAX_RUNS)
    runs = [parts[0], *(part for part in parts[1:] if not _is_other_table(whole, part, parts[0]))]
    if len(runs) == 1 and _means_the_only(run):
        index, note = 0, f"{LEFT_OUT} as another table: row {next(grid.filled(parts[1].rows)) + 1} and below."
    else:
        index, note = _chosen(_labels(grid, runs), run)
    table = first_table(replace(grid, rows=runs[index].rows), whole.decimal)
    return table if _has_own_header(table, whole) else replace(table, header_rows=whole.header_rows), note


def timed_run(readings: Readings, time: Column | None, run: int | None) -> Readings:
    """The chosen run, where each begins with the time starting again."""
    starts = [0, *(restarts(readings, time) if time else ())]
    if len(starts) == 1 and _means_the_only(run):
        return readings
    advice = ", or read them as one with --time none" * (len(starts) > 1)
    index, note = _chosen([f"from row {row}" for row in readings.rows[starts]], run, advice)
    return readings.part(slice(*[*starts, None][index : index + 2]), note)


def _means_the_only(run: int | None) -> bool:
    return run is None or str(run) == "1"


def _chosen(labels: Sequence[str], run: int | None, advice: str = "") -> tuple[int, str]:
    """The index of the run and a note that names it. The refusal lists the runs, and ends in `advice`."""
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    if str(run) in numbers:
        index = numbers.index(str(run))
        return index, f"Run {run} of {len(labels)}: {labels[index]}."
    listed = "; ".join(map(": ".join, zip(numbers[:12], labels, strict=False))) + "; ..." * (len(labels) > 12)
    count = f"{len(labels)} runs" if len(labels) > 1 else "one run"
    missing = "" if run is None else f"There is no run {shown(run)}. "
    raise InputError(f"{missing}The file holds {count} ({listed}). Choose one with --run N{advice}.")


def _parts(layout: Layout, is_run_asked: bool) -> list[_Part]:
    """The parts into which headings divide the data."""
    grid = layout.grid
    key = max(
        sorted(layout.numeric), key=lambda index: sum(x.rows for x in grid.sample if index in x.numeric)
    )
    headings = _headings(layout, key)
    if not is_run_asked and layout.lines_above.issuperset(grid.lines[row] for row in headings):
        return []
    edges = pairwise([layout.start - 1, *headings, grid.rows.stop])
    bodies = [rows for above, below in edges if (rows := _from_data(layout, range(above + 1, below), key))]
    ends = pairwise([0, *(body.stop for body in bodies[:-1]), grid.rows.stop])
    return [_Part(range(*each), body) for each, body in zip(ends, bodies, strict=False)]


def _headings(layout: Layout, key: int) -> list[int]:
    """The rows among the data that hold words and no data. A comment counts if it is a header.

    `key` is the column that most often holds a number.
    """
    grid, separator = layout.grid, re.escape(layout.grid.separator)
    before = (
        r"[ \t]*+\S++[ \t]" if grid.separator == " " else rf'(?:"[^"\n]*+")?+[^{separator}\n]*+{separator}'
    )
    indent = r'[ \t"]' if grid.separator == " " else '[ "]'
    # One pass of a regular expression spares splitting the rows whose key cell starts like a number.
    suspects = grid.lines.matching(rf"(?!{before * key}{indent}*+[-+.]*+\d)[^\n]*?[^-+\d\s.,;|\"]")

    @cache
    def is_heading(line: str) -> bool:
        if is_comment(line):  # Parsing is slow and comments may be many, so a sign of units is sought first.
            cells = cells_of_header(layout, line) if re.search(r"\w ?[(\[/_]", line) else []
            return line in layout.lines_above or quantities_named(cells) >= 2
        cells = grid.split(line)
        words = [cell for cell in cells if not is_missing(cell) and not cell[0].isdigit()]
        return bool(words) and not numeric_columns(cells) & layout.numeric

    return [row for row in suspects if row > layout.start and is_heading(grid.lines[row])]


def _from_data(layout: Layout, rows: range, key: int) -> range:
    """The rows from the first that holds data, or none."""
    data = (row for row in layout.grid.filled(rows) if layout.is_data(row, [key]))
    first = next((row for row in data if len(layout.grid.numeric(row)) >= 2), rows.stop)
    return range(first, rows.stop)


def _labels(grid: Grid, runs: Sequence[_Part]) -> list[str]:
    """For each run, the last line above it that no other run has, and its first row."""
    headings = (grid.filled(range(run.rows.start, run.body.start)[-_HEADING_ROWS:]) for run in runs)
    blocks = [[" ".join(filter(None, grid.cells(row))) for row in rows] for rows in headings]
    counts = Counter(line for block in blocks for line in set(block))
    own = ([line for line in block if counts[line] == 1] for block in blocks)
    titles = (f"{shown(lines[-1])}, " if lines else "" for lines in own)
    return [f"{title}from row {run.body.start + 1}" for title, run in zip(titles, runs, strict=True)]


def _is_other_table(whole: GridTable, part: _Part, first: _Part) -> bool:
    """Whether a later part is unlike the first in shape, and has a header of other things, as results do."""
    top = range(part.rows.start, part.body.start + 1)[-_HEADING_ROWS:]
    table = first_table(replace(whole.layout.grid, rows=top))
    headers = [column.header for column in table.columns]
    held = {quantity for header in headers for quantity in header.quantities}
    if not all(header.text for header in headers) or ("pressure" in held and held & {*VOLUME_SOURCES}):
        return False
    is_unlike = table.layout.numeric != whole.layout.numeric or 4 * len(part.body) < len(first.body)
    return is_unlike and len({*table.header_rows.texts} & {*whole.header_rows.texts}) < 2


def _has_own_header(table: GridTable, whole: GridTable) -> bool:
    """A label such as `Run 2, warm` is no header. One has units, or names that the first run has too."""
    texts = [text for text in table.header_rows.texts if text]
    known = [header for header in map(parse_header, texts) if header.named or header.unit]
    return len(known) >= 2 or not set(texts).isdisjoint(whole.header_rows.texts)
