"""An account as a LaTeX document, which needs only the packages of a basic installation."""

import re
import unicodedata
from collections.abc import Iterable

from sympy.printing.latex import greek_letters_set, translate

from cycles.account.blocks import Account, Heading, Table, opening_length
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
    words_of,
)
from cycles.account.text import in_strips

_PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[a4paper,margin=18mm]{geometry}
\usepackage{amsmath,graphicx,longtable}
\setlength{\parindent}{0pt}\renewcommand{\arraystretch}{1.1}
\setlength{\LTpre}{2pt}\setlength{\LTpost}{2pt}\setlength{\LTleft}{0pt}\setlength{\tabcolsep}{4pt}
\setlength{\lineskip}{3pt}\setlength{\lineskiplimit}{2pt}
\newcommand{\heading}[1]{\par\pagebreak[2]\medskip\textbf{#1}\par\nopagebreak\smallskip}
\newcommand{\step}[2]{{\leftskip=48mm\leavevmode\llap{\parbox[t]{48mm}{\raggedright\footnotesize#1}}#2\par}}
"""
_SPECIAL = (
    {x: f"\\{x}" for x in "&%$#_{}"}
    | {x: f"{{{x}}}" for x in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_ROWS_KEPT_TOGETHER = 16
_LONGEST_HEADING = 12  # characters; a longer one is stacked
_BUILT_IN = "ßøØæÆœŒłŁ–—‘’“”"


def to_latex(account: Account, picture: str = "") -> str:
    """The document. The file `picture`, if it lies beside it, stands before the first heading."""
    blocks = list(arranged(account.blocks))
    lines = list(map(_block, blocks))
    if picture:
        shown = rf"\includegraphics[width=\linewidth,height=58mm,keepaspectratio]{{{picture}}}"
        if_there = rf"\IfFileExists{{{picture}}}{{\smallskip\centerline{{{shown}}}}}{{}}"
        lines.insert(opening_length(blocks), if_there)
    body = "\n".join([rf"{{\Large\bfseries {escaped(account.title)}\par}}\medskip", *lines])
    return f"{_PREAMBLE}{_declarations(body)}\\begin{{document}}\n\\raggedright\n{body}\n\\end{{document}}\n"


def escaped(text: str) -> str:
    r"""Text that LaTeX prints as it is.

    >>> print(escaped(r"50 % \end"))
    50 \% \textbackslash{}end
    """
    return "".join(_SPECIAL.get(x, x) if x.isprintable() else " " for x in text)


def tabular(table: Table, environment: str = "tabular") -> str:
    """The table with its numbers set to the right, and a long heading on several lines."""
    kinds = "".join(
        "r" if any(isinstance(row[index], float) for row in table.rows) else "l"
        for index in range(len(table.header))
    )
    headings = (
        rf"\begin{{tabular}}[b]{{@{{}}{kind}@{{}}}}{_stacked(name)}\end{{tabular}}"
        if len(name) > _LONGEST_HEADING
        else _with_powers(name)
        for name, kind in zip(table.header, kinds, strict=True)
    )
    head, *rows = (
        " & ".join(cells) + r" \\"
        for cells in (headings, *([_line(pieces_in(x), "") for x in row] for row in table.rows))
    )
    lines = [rf"\begin{{{environment}}}{{{kinds}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, rf"\end{{{environment}}}"])


def _stacked(heading: str) -> str:
    return r"\\".join(_with_powers(x) for x in words_of(heading))


def _with_powers(unit: str) -> str:
    return re.sub(r"\\textasciicircum\{\}(\d+)", r"$^{\1}$", escaped(unit))


def _block(block: str | Heading | Table | Steps) -> str:
    match block:
        case Heading(text):
            return rf"\heading{{{escaped(text)}}}"
        case Steps(reason, formulas):
            lines = ",\\quad\n".join(_line(pieces_of(each)) for each in formulas)
            return rf"\step{{{escaped(reason)}}}{{{lines}}}" if reason else rf"\hangindent=2em {lines}\par"
        case Table():
            kind = "longtable" if len(block.rows) > _ROWS_KEPT_TOGETHER else "tabular"
            return "\n".join(
                rf"\smallskip{{\small{tabular(each, kind)}\par}}\smallskip" for each in in_strips(block)
            )
    return rf"{escaped(block)}\par"


def _line(pieces: Iterable[LinePiece], style: str = r"\displaystyle ") -> str:
    found = ""
    for piece in pieces:
        sign, content = piece
        if is_word(sign):
            found += piece_text(LinePiece(sign, ""))
        elif sign:
            found += r"\penalty300 "  # A line may break here.
        if formula := mathematics(piece):
            found += f"${style}{formula}$"
        if isinstance(content, Number) and content.unit:
            found += f"~\\mbox{{{_with_powers(content.unit)}}}"
        elif isinstance(content, str):
            found += escaped(content)
    return found


def _declarations(body: str) -> str:
    """What pdfLaTeX prints for each character that it would otherwise refuse."""
    unusual = sorted({x for x in body if not x.isascii() and x not in _BUILT_IN})
    lines = "".join(f"\\DeclareUnicodeCharacter{{{ord(x):04X}}}{{{_stand_in(x)}}}\n" for x in unusual)
    return f"\\ifdefined\\DeclareUnicodeCharacter\n{lines}\\fi\n" if lines else ""


def _stand_in(character: str) -> str:
    base, *marks = list(unicodedata.normalize("NFKD", character))
    *kind, name = unicodedata.name(base, "?").lower().replace("lamda", "lambda").split()
    if "greek" in kind and name in greek_letters_set:
        return rf"\ensuremath{{{translate(name.capitalize() if 'capital' in kind else name)}}}"
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\text{{\{_ACCENTS[marks[0]]}{{{base}}}}}"
    return r"\ensuremath{^\circ}" if character == "°" else rf"\text{{[U+{ord(character):04X}]}}\allowbreak"
