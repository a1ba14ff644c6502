"""An account as plain text and as HTML. Users' text is escaped here, and only here."""

import re
from collections.abc import Callable
from html import escape
from itertools import pairwise

from sympy import Basic

from cycles.account.blocks import Account, Block, Cell, Formula, Heading, Table
from cycles.account.notation import as_latex, as_text, rounded
from cycles.algebra.canonical_form import size

_LONG_FORMULA = 20  # nodes
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def to_text(account: Account) -> str:
    """For a terminal."""
    lines = [account.title, "=" * min(len(account.title), 100)]
    for before, block in pairwise([Heading(""), *account.blocks]):
        joined = isinstance(before, Heading) or (type(before) is type(block) and not isinstance(block, Table))
        lines += (
            [_block_text(block)] if joined and not isinstance(block, Heading) else ["", _block_text(block)]
        )
    return _CONTROL_CHARACTERS.sub(" ", "\n".join(lines))


def to_html(account: Account) -> str:
    """A fragment of HTML with its formulas in MathML, which browsers typeset without a script."""
    title = [f"<h1>{escape(account.title)}</h1>"] if account.title else []
    return "\n".join([*title, *map(_block_html, account.blocks)])


def _block_text(block: Block) -> str:
    match block:
        case Heading(text):
            return f"{text}\n{'-' * len(text)}"
        case Formula():
            return _formula(block, _cell_text)
        case Table(header, rows):
            cells = [list(header), *([_cell_text(cell) for cell in row] for row in rows)]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return block


def _block_html(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{escape(text)}</h2>"
        case Formula():
            return f'<div class="formula">{_formula(block, _cell_html)}</div>'
        case Table(header, rows):
            head = "".join(f"<th>{escape(name)}</th>" for name in header)
            body = ("".join(f"<td>{_cell_html(cell)}</td>" for cell in row) for row in rows)
            lines = "".join(f"<tr>{line}</tr>" for line in (head, *body))
            return f'<div class="table"><table>{lines}</table></div>'
    return f"<p>{escape(block)}</p>"


def _formula(formula: Formula, show: Callable[[Cell], str]) -> str:
    value = None if formula.value is None else f"{formula.value:.{formula.digits}g} {formula.unit}".strip()
    # A number behind a long formula would be off the screen.
    is_long = formula.expression is not None and size(formula.expression) > _LONG_FORMULA
    parts = (value, formula.expression) if is_long else (formula.expression, value)
    shown = " = ".join(
        dict.fromkeys(show(part) for part in (formula.label, *parts) if part not in (None, ""))
    )
    return shown if formula.condition is None else f"{shown}, if {show(formula.condition)}"


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, Basic):
        sides = cell.args if cell.is_Equality else [cell]
        return " = ".join(as_text(rounded(side)) for side in sides)
    if isinstance(cell, float):
        return f"{cell + 0.0:.6g}"
    return "" if cell is None else str(cell)


def _cell_html(cell: Cell) -> str:
    if not isinstance(cell, Basic):
        return escape(_cell_text(cell))
    from latex2mathml.converter import convert

    return convert(rf"\displaystyle {as_latex(rounded(cell))}")
