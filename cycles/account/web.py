"""An account as HTML, with its formulas in MathML. Users' text is escaped here."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from latex2mathml.converter import convert
from sympy import Add, Basic

from cycles.account.blocks import Account, Heading, Table
from cycles.account.layout import (
    LinePiece,
    Number,
    Steps,
    arranged,
    is_word,
    mathematics,
    piece_text,
    pieces_in,
    pieces_of,
)
from cycles.account.notation import page_latex, page_terms
from cycles.account.parts import width
from cycles.account.style import STYLE
from cycles.account.text import narrowest_widths

_PHONE = 50  # characters that fit across one


def for_notebook(account: Account) -> str:
    """The HTML with its style."""
    return f"<style>{STYLE}</style>\n{to_html(account)}"


def to_html(account: Account) -> str:
    """A fragment of HTML for `style.STYLE`. Its formulas are MathML, which needs no script."""
    title = [f"<h1>{escape(account.title)}</h1>"] if account.title else []
    return "\n".join(['<div class="account">', *title, *map(_block_html, arranged(account.blocks)), "</div>"])


def _block_html(block: str | Heading | Table | Steps) -> str:
    match block:
        case Heading(text):
            return f"<h2>{escape(text)}</h2>"
        case Steps(reason, formulas):
            lines = "".join(f'<span class="formula">{_html(pieces_of(each))}</span> ' for each in formulas)
            margin = f'<div class="reason">{escape(reason)}</div>' if reason else ""
            return f'<div class="step">{margin}<div class="formulas">{lines}</div></div>'
        case Table():
            return _table_html(block)
    return f"<p>{escape(block)}</p>"


def _table_html(table: Table) -> str:
    """Each cell carries its heading, which a phone shows above it."""
    header = [escape(name.replace("^3", "³")) for name in table.header]
    rows = ["".join(f"<th>{name}</th>" for name in header)]
    for row in table.rows:
        cells = zip(header, map(_html, map(pieces_in, row)), strict=True)
        rows.append("".join(f'<td data-heading="{name}"><span>{cell}</span></td>' for name, cell in cells))
    kind = "table wide" if sum(each + 1 for each in narrowest_widths(table)) > _PHONE else "table"
    return f'<div class="{kind}"><table>{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'


def _html(pieces: Iterable[LinePiece]) -> str:
    return "".join(_mathml(x) if isinstance(x.content, Basic) else _words_html(x) for x in pieces)


def _mathml(piece: LinePiece) -> str:
    """Browsers break no MathML, so each side, and each term of a long sum, is a formula of its own."""
    sign, (first, *others) = LinePiece(piece.sign, ""), _terms(piece.content)
    terms = [mathematics(sign) + first, *("{}" + (x if x[0] == "-" else f"+{x}") for x in others)]
    before = escape(piece_text(sign)) if is_word(piece.sign) else "<wbr>" if piece.sign else ""
    return before + "<wbr>".join(convert(rf"\displaystyle {each}") for each in terms)


def _words_html(piece: LinePiece) -> str:
    text = escape(piece_text(piece).lstrip())
    if isinstance(piece.content, Number):
        text = re.sub(r"\^(\d+)", r"<sup>\1</sup>", text)
        text = re.sub(r"e\+?(-?)0*(\d+)", r"×10<sup>\1\2</sup>", text)
        text = f'<span class="number">{text.replace("-", "−")}</span>'
    return f" {text}" if piece.sign else text


def _terms(expression: Any) -> list[str]:
    if not isinstance(expression, Add) or width(expression) < _PHONE:
        return [page_latex(expression)]
    return list(map(page_latex, page_terms(expression)))
