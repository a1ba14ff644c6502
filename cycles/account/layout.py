"""What text, HTML and LaTeX share: the order of a formula's sides, and where a line may break."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from cycles.account.blocks import Block, Cell, Formula, Heading, Table
from cycles.account.notation import number_text, page_latex, page_text
from cycles.account.parts import with_parts_named

_SIGNS = {"==": "=", ">=": r"\geq", "<=": r"\leq", "!=": r"\neq"}


class Number(NamedTuple):
    """A rounded number and its unit."""

    digits: str
    unit: str = ""


class LinePiece(NamedTuple):
    """Words, a number or an expression, after a `sign` such as "=" or a word such as "if"."""

    sign: str
    content: str | Number | Basic


class Steps(NamedTuple):
    """Formulas that share a reason, or one that has none."""

    reason: str
    formulas: list[Formula]


def arranged(blocks: Sequence[Block]) -> Iterator[str | Heading | Table | Steps]:
    """The blocks with their long formulas shortened, and their formulas grouped by reason."""
    for reason, group in groupby(with_parts_named(blocks), lambda block: getattr(block, "reason", "")):
        if reason:
            yield Steps(reason, [each for each in group if isinstance(each, Formula)])
        else:
            yield from (Steps("", [each]) if isinstance(each, Formula) else each for each in group)


def pieces_of(formula: Formula) -> list[LinePiece]:
    """The sides in order, each once, and then the condition."""
    value = (
        None if formula.value is None else Number(number_text(formula.value, formula.digits), formula.unit)
    )
    forms = [*formula.steps, formula.expression]
    sides = [value, *forms] if isinstance(formula.label, str) else [*forms, value]
    shown: dict[str, Any] = {}
    for side in (formula.label, *sides):
        if side not in (None, ""):
            shown[side.digits if isinstance(side, Number) else plain_text(side)] = side
    found = [x for index, side in enumerate(shown.values()) for x in _split("=" if index else "", side)]
    return found if formula.condition is None else [*found, *_split(", if", formula.condition)]


def pieces_in(cell: Cell) -> list[LinePiece]:
    """A table's cell."""
    if isinstance(cell, float):
        return [LinePiece("", Number(number_text(cell)))]
    return list(_split("", cell if isinstance(cell, Basic) else "" if cell is None else str(cell)))


def _split(sign: str, content: Any) -> Iterator[LinePiece]:
    if isinstance(content, sympy.And | sympy.Or):
        joint = "and" if isinstance(content, sympy.And) else ", or if"
        for index, each in enumerate(content.args):
            yield from _split(joint if index else sign, each)
    elif isinstance(content, Relational):
        yield from (LinePiece(sign, content.lhs), LinePiece(content.rel_op.replace("==", "="), content.rhs))
    else:
        yield LinePiece(sign, content)


def plain_text(content: str | Number | Basic) -> str:
    """A piece's content for a terminal."""
    if isinstance(content, Number):
        return " ".join(content).strip()
    return content if isinstance(content, str) else page_text(content)


def piece_text(piece: LinePiece) -> str:
    """A piece with its sign, and the space that goes before it."""
    space = " " if piece.sign and not piece.sign.startswith(",") else ""
    return f"{space}{piece.sign} {plain_text(piece.content)}" if piece.sign else plain_text(piece.content)


def cell_text(cell: Cell) -> str:
    """A cell for a terminal."""
    return "".join(map(piece_text, pieces_in(cell)))


def words_of(heading: str) -> list[str]:
    """The lines on which a column's heading can be stacked. Its unit stays whole."""
    name, bracket, unit = heading.partition(" (")
    return [*name.split(), f"({unit}"] if bracket else name.split()


def is_word(sign: str) -> bool:
    """Whether a piece's sign is set as text."""
    return sign[-1:].isalpha()


def mathematics(piece: LinePiece) -> str:
    """LaTeX for a piece's sign, unless that is a word, and for its expression or its number."""
    sign = "" if is_word(piece.sign) or not piece.sign else f"{{}}{_SIGNS.get(piece.sign, piece.sign)} "
    if isinstance(piece.content, Number):
        digits, _, power = piece.content.digits.partition("e")
        return sign + digits + (rf" \times 10^{{{int(power)}}}" if power else "")
    return sign + (page_latex(piece.content) if isinstance(piece.content, Basic) else "")
