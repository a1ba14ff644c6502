"""An account as plain text and as HTML. Users' text is escaped here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest

from sympy import Add, Basic

from cycles.account.blocks import Account, Heading, Table
from cycles.account.layout import (
    LinePiece,
    Number,
    Steps,
    arranged,
    cell_text,
    is_word,
    mathematics,
    piece_text,
    pieces_in,
    pieces_of,
    words_of,
)
from cycles.account.notation import page_latex, page_terms
from cycles.account.parts import width

LINE = 120  # characters
_PHONE = 50  # characters
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def to_text(account: Account) -> str:
    """For a terminal. A formula or a table that would pass `LINE` goes on beneath."""
    lines, follows_heading = [account.title, "=" * min(len(account.title), 100)], True
    for kind, group in groupby(arranged(account.blocks), type):
        blocks: list = list(group)
        if kind is Steps:
            texts = ["\n".join(_steps_text(blocks))]
        elif kind is Table:
            texts = [_table_text(part) for table in blocks for part in in_strips(table)]
        else:
            texts = (
                [f"{x.text}\n{'-' * len(x.text)}" for x in blocks] if kind is Heading else ["\n".join(blocks)]
            )
        lines += [*[""] * (kind is Heading or not follows_heading), "\n\n".join(texts)]
        follows_heading = kind is Heading
    return _CONTROL_CHARACTERS.sub(" ", "\n".join(lines))


def _steps_text(groups: Sequence[Steps]) -> Iterator[str]:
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


def in_strips(table: Table, room: int = LINE) -> list[Table]:
    """A table that is too wide as several, each with its first column. One of long prose stays whole."""
    widths = [_narrowest(each) + 2 for each in _columns(table)]
    strips = [[0]]
    for index in range(1, len(widths)):
        if sum(widths[i] for i in (*strips[-1], index)) > room > 2 * max(widths):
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


def escape(text: str) -> str:
    """Text for HTML. The library loads a large table, which a terminal has no need of."""
    import html

    return html.escape(text)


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
        case Table(header, rows):
            header = [name.replace("^3", "³") for name in header]
            head = "".join(f"<th>{escape(name)}</th>" for name in header)
            body = (
                "".join(
                    f'<td data-heading="{escape(name)}"><span>{_html(pieces_in(cell))}</span></td>'
                    for name, cell in zip(header, row, strict=True)
                )
                for row in rows
            )
            is_wide = sum(_narrowest(each) + 1 for each in _columns(block)) > _PHONE
            lines = "".join(f"<tr>{line}</tr>" for line in (head, *body))
            return f'<div class="table{" wide" * is_wide}"><table>{lines}</table></div>'
    return f"<p>{escape(block)}</p>"


def _html(pieces: Iterable[LinePiece]) -> str:
    """Browsers break no MathML, so each side, and each term of a long sum, is a formula of its own."""
    from latex2mathml.converter import convert

    found = []
    for piece in pieces:
        sign, content = piece
        words = escape(piece_text(LinePiece(sign, ""))) if is_word(sign) else "<wbr>" * bool(sign)
        if isinstance(content, Basic):
            first, *others = _terms(content)
            terms = [
                mathematics(LinePiece(sign, "")) + first,
                *(f"{{}}{'+' * (x[0] != '-')}{x}" for x in others),
            ]
            found.append(words + "<wbr>".join(convert(rf"\displaystyle {each}") for each in terms))
        else:
            text = escape(piece_text(piece).lstrip())
            if isinstance(content, Number):
                text = re.sub(
                    r"e\+?(-?)0*(\d+)", r"×10<sup>\1\2</sup>", re.sub(r"\^(\d+)", r"<sup>\1</sup>", text)
                )
                text = f'<span class="number">{text.replace("-", "−")}</span>'
            found.append(" " * bool(sign) + text)
    return "".join(found)


def _terms(expression: Basic) -> list[str]:
    if not isinstance(expression, Add) or width(expression) < _PHONE:
        return [page_latex(expression)]
    return list(map(page_latex, page_terms(expression)))
