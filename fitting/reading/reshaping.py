"""Records that were not saved as columns: serial logs, and tables that run across the page."""

import re
from collections import Counter
from itertools import zip_longest

from fitting.reading.grid import Grid
from fitting.reading.headers import quantities_named
from fitting.reading.lines import TextLines

# What a serial monitor puts in front of each line: `10:11:00.250 -> ` or `[10:11:00.250] `.
STAMP = re.compile(r"^\[?(?:[-\d]+ )?(\d\d:\d\d:[\d.]+)(?: ->|\]) ", re.MULTILINE)
_LETTER = re.compile(r"[^\W\d]")
_READING = re.compile(r"[:=] *([-+]?(?:\d+(?:[.,]\d+)?(?:e[-+]?\d+)?|nan))", re.IGNORECASE)


def labelled_readings(text: str, top: list[str]) -> Grid | None:
    """A table of the lines such as `V = 59 mL, P = 120 kPa`, if most of the `top` lines are worded alike."""
    wordings = Counter(tuple(_READING.split(STAMP.sub("", line))[::2]) for line in top if line)
    words, count = max(wordings.items(), key=lambda each: each[1], default=((), 0))
    if len(words) < 3 or 2 * count <= wordings.total() or not all(map(_LETTER.search, words[:-1])):
        return None
    # Between two readings stand the unit of one, if it has any, and the label of the next.
    between = [re.split(r"[\s,;|]+", each.strip(" "), maxsplit=1) for each in words[1:-1]]
    labels = [words[0], *(parts[-1] for parts in between)]
    units = [*("".join(parts[:-1]) for parts in between), words[-1].strip(" ,;|\t")]
    names = [f"{label} ({unit})" if unit else label for label, unit in zip(labels, units, strict=True)]
    is_stamped = any(map(STAMP.match, top))
    line = f"(?mi)(?:{STAMP.pattern}|^){_READING.pattern.join(map(re.escape, words))}$"
    lines = TextLines(re.sub(line, lambda row: "\t".join(row.groups("")[0 if is_stamped else 1 :]), text))
    grid = Grid(lines, "\t", range(len(lines)), ("", *names) if is_stamped else (*names,))
    return grid if grid.sample else None


def turned(grid: Grid) -> Grid | None:
    """The table on its side, if each of its few long rows starts with a name of its own."""
    names = [next(filter(None, row)) for row in grid.sample]
    is_wide = all(len(numbers) > len(names) for numbers in grid.sample_numbers)
    if not is_wide or len(set(names)) < len(names) or quantities_named(names) < 2:
        return None
    lines = TextLines("\n".join(map("\t".join, zip_longest(*grid.sample, fillvalue=""))))
    return Grid(lines, "\t", range(len(lines)))
