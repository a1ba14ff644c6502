"""An account as plain text, for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import Any

from cycles.account.blocks import Account, Heading, Table
from cycles.account.layout import (
    LinePiece,
    Steps,
    arranged,
    cell_text,
    piece_text,
    pieces_of,
    words_of,
)

LINE = 120  # characters
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def to_text(account: Account) -> str:
    """For a terminal. A formula or a table that would pass `LINE` goes on beneath."""
    lines, follows_heading = [account.title, "=" * min(len(account.title), 100)], True
    for kind, group in groupby(arranged(account.blocks), type):
        blocks: list[Any] = list(group)
        if kind is Heading or not follows_heading:
            lines.append("")
        if kind is Steps:
            lines += _steps_text(blocks)
        elif kind is Table:
            lines.append("\n\n".join(_table_text(part) for table in blocks for part in in_strips(table)))
        elif kind is Heading:
            lines.append("\n\n".join(f"{each.text}\n{'-' * len(each.text)}" for each in blocks))
        else:
            lines += blocks
        follows_heading = kind is Heading
    return _CONTROL_CHARACTERS.sub(" ", "\n".join(lines))


def _steps_text(groups: Sequence[Steps]) -> Iterator[str]:
    """Each reason in the margin, and its formulas on one line as far as they fit."""
    margin = max(len(each.reason) for each in groups) + 4
    for reason, formulas in groups:
        start, lines, is_wrapped = " " * margin * bool(reason), list[str](), False
        for texts in (_phrases(pieces_of(each)) for each in formulas):
            if lines and not is_wrapped and len(lines[-1] + "".join(texts)) + 3 <= LINE:
                lines[-1] += ",  " + "".join(texts)
            else:
                is_wrapped = len(own := _wrapped(texts, start)) > 1
                lines += own
        yield from (f"  {reason}".ljust(margin) + lines[0][margin:] if reason else lines[0], *lines[1:])


def _phrases(pieces: Iterable[LinePiece]) -> list[str]:
    """The text of each piece, but that an inequality stays whole."""
    found: list[str] = []
    for piece in pieces:
        found.append((found.pop() if piece.sign[:1] in ("<", ">") else "") + piece_text(piece))
    return found


def _terms_text(text: str) -> list[str]:
    """The text, cut before each sign that stands outside brackets."""
    found = [""]
    for part in re.split(r"(?= [-+] )", text):
        found.append((found.pop() if found[-1].count("(") > found[-1].count(")") else "") + part)
    return found


def _wrapped(texts: Sequence[str], start: str) -> list[str]:
    """Lines break before a sign, or else between the terms of a sum."""
    lines, indent, room = [start], len(start) + 3, LINE - 1  # A comma may follow.
    for text in texts:
        for part in [text] if indent + len(text) <= room else _terms_text(text):
            if len(lines[-1] + part) > room and lines[-1].strip():
                lines[-1] += "," * part.startswith(",")
                part = part.removeprefix(",")
                lines.append(" " * min(indent, room - len(part)))
            lines[-1] += part
    return lines


def _columns(table: Table) -> list[list[str]]:
    """Each column as its heading and its cells."""
    cells = ([cell_text(row[index]) for row in table.rows] for index in range(len(table.header)))
    return [[heading, *column] for heading, column in zip(table.header, cells, strict=True)]


def _narrowest(column: Sequence[str]) -> int:
    return max(map(len, [*words_of(column[0]), *column[1:]]), default=0)


def narrowest_widths(table: Table) -> list[int]:
    """The characters that each column needs, with its heading stacked."""
    return list(map(_narrowest, _columns(table)))


def in_strips(table: Table) -> list[Table]:
    """A table that is too wide as several, each with its first column. One of long prose stays whole."""
    widths = [each + 2 for each in narrowest_widths(table)]
    strips = [[0]]
    for index in range(1, len(widths)):
        if sum(widths[i] for i in (*strips[-1], index)) > LINE > 2 * max(widths):
            strips.append([0])
        strips[-1].append(index)
    return [Table([table.header[i] for i in x], [[row[i] for i in x] for row in table.rows]) for x in strips]


def _table_text(table: Table) -> str:
    columns = _columns(table)
    widths = [max(map(len, column)) for column in columns]
    if sum(widths) + 2 * len(widths) > LINE:
        widths = list(map(_narrowest, columns))
    headings = (
        x[:1] if len(x[0]) <= room else words_of(x[0]) for x, room in zip(columns, widths, strict=True)
    )
    rows = [*zip_longest(*headings, fillvalue=""), *zip(*(column[1:] for column in columns), strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
