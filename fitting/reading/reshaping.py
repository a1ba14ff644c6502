"""Records that were not saved as columns: serial logs, and tables that run across the page."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, cycle, zip_longest

from fitting.reading.grid import Grid
from fitting.reading.headers import quantities_named
from fitting.reading.lines import TextLines

# What a serial monitor puts in front of each line: `10:11:00.250 -> ` or `[2030-01-31 10:11:00.250] `.
STAMP = re.compile(r"^\[?((?:\d++-[-\d]++)?) ?(\d\d:\d\d:[\d.]++)(?: ->|\]) ", re.MULTILINE)
_LETTER = re.compile(r"[^\W\d]")
_READING = re.compile(r"[:=] *([-+]?(?:\d++(?:[.,]\d++)?(?:[eE][-+]?\d++)?|(?i:nan)))")


def labelled_readings(lines: TextLines, top: str) -> Grid | None:
    """A table of the lines such as `V = 59 mL, P = 120 kPa`, if most of the `top` lines are worded alike."""
    first = top.split("\n") if _READING.search(top) else []
    wordings = Counter(tuple(_READING.split(STAMP.sub("", line))[::2]) for line in first if line)
    words, count = max(wordings.items(), key=lambda each: each[1], default=((), 0))
    if len(words) < 3 or 2 * count <= wordings.total() or not all(map(_LETTER.search, words[:-1])):
        return None
    # Between two readings stand the unit of one, if it has any, and the label of the next.
    between = [re.split(r"[\s,;|]+", each.strip(" "), maxsplit=1) for each in words[1:-1]]
    labels = [words[0], *(parts[-1] for parts in between)]
    units = [*("".join(parts[:-1]) for parts in between), words[-1].strip(" ,;|\t")]
    names = [f"{label} ({unit})" if unit else label for label, unit in zip(labels, units, strict=True)]
    line, glue = _READING.pattern.join(map(re.escape, words)), ["", *["\t"] * (len(names) - 1), ""]
    if STAMP.search(top):
        lines, line = with_stamp_column(lines, "\t"), rf"([^\t\n]*+\t){line}"
        glue, names = ["", *glue], ["", *names]
    table = lines.rewritten(lambda text: _rejoined(re.split(f"(?m)^{line}$", text), glue))
    grid = Grid(table, "\t", range(len(table)), (*names,))
    return grid if grid.sample else None


def with_stamp_column(lines: TextLines, separator: str) -> TextLines:
    """With each line's stamp as its first cell, which has no space in it."""
    return lines.rewritten(lambda text: _rejoined(STAMP.split(text), ["", "_", separator]))


def _rejoined(parts: list[str], glue: list[str]) -> str:
    """What `re.split` gave, with each part followed by its glue. That is faster than `re.sub`."""
    return "".join(chain.from_iterable(zip(parts, cycle(glue))))


def turned(grid: Grid) -> Grid | None:
    """The table on its side, if each of its few long rows starts with a name of its own."""
    count = sum(each.rows for each in grid.sample)
    if any(len(each.numeric) <= count for each in grid.sample):
        return None
    names = [next(filter(None, each.cells)) for each in grid.sample]
    if len(set(names)) < len(names) or quantities_named(names) < 2:
        return None
    rows = [each.cells for each in grid.specimens((grid.lines[row], 1) for row in grid.filled(grid.rows))]
    return replace(Grid.of_rows(zip_longest(*rows, fillvalue="")), code_page=grid.code_page)
