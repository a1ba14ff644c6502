"""Expressions as SymPy text and as LaTeX, in the order that a textbook writes them."""

from functools import lru_cache
from typing import Any, cast

import sympy
from sympy import Basic, Expr
from sympy.printing.latex import LatexPrinter, greek_letters_set, tex_greek_dictionary, translate
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from cycles.algebra.symbols import size, under_one_root

_LEADING = ("epsilon", "mass", "n", "N", "R", "k_B", "c_v", "c_p")


class _PositiveTermsFirst:
    """Writes T_h - T_c where SymPy would write -T_c + T_h, and one root for several."""

    def _print(self, expr: Any, **options: Any) -> str:
        if options or not isinstance(expr, sympy.Add | sympy.Mul | sympy.Pow | sympy.Symbol):
            return cast(Any, super())._print(expr, **options)
        return _remembered(self, expr)

    def _print_Mul(self, expr: Expr) -> str:
        joined, printer = under_one_root(expr), cast(Any, super())
        return printer._print_Mul(joined) if joined is expr or joined.is_Mul else self._print(joined)

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return sorted(_sympy_order(expr), key=_is_subtracted)


@lru_cache(maxsize=2**14, typed=True)
def _remembered(printer: Printer, part: Expr) -> str:
    """The formulas of one cycle share most of their parts."""
    return Printer._print(printer, part)


@lru_cache(maxsize=2**12)
def _sympy_order(total: Expr) -> list[Expr]:
    return total.as_ordered_terms()


def _is_subtracted(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


class _Text(_PositiveTermsFirst, StrPrinter):
    def _print_Exp1(self, _: Expr) -> str:
        return "exp(1)"  # E is a symbol like any other.


class _Latex(_PositiveTermsFirst, LatexPrinter):
    def _print_hyper(self, expr: Any, exp: str | None = None) -> str:
        above, below = (", ".join(map(self._print, part)) for part in (expr.ap, expr.bq))
        name = rf"\;{{}}_{{{len(expr.ap)}}}F_{{{len(expr.bq)}}}"
        text = rf"{name}\left({above}; {below}; {self._print(expr.argument)}\right)"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"


@lru_cache(maxsize=2**12, typed=True)
def as_text(expression: Basic) -> str:
    """SymPy text, with the positive terms of each sum first.

    >>> as_text(sympy.Symbol("T_h") - sympy.Symbol("T_c"))
    'T_h - T_c'
    """
    return _TEXT.doprint(expression)


@lru_cache(maxsize=2**12, typed=True)
def as_latex(expression: Basic) -> str:
    """LaTeX without dollar signs, with the positive terms of each sum first.

    >>> as_latex(sympy.Symbol("T_h") - sympy.Symbol("T_c"))
    'T_{h} - T_{c}'
    """
    return _LATEX.doprint(expression)


class _Leading(sympy.Symbol):
    """A factor that books write first, as in n R T."""

    def class_key(self) -> tuple[int, int, str]:
        return 2, 0, str(_LEADING.index(self.name))


class _ShortTermsFirst:
    """Writes T_1 + (T_2s - T_1)/eta, and not the other way round."""

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return page_terms(expr)


class _Page(_ShortTermsFirst, _Text):
    def _print_Abs(self, expr: Expr) -> str:
        return f"abs({self._print(expr.args[0])})"  # As users write it.


class _Typeset(_ShortTermsFirst, _Latex):
    """Words in a name are upright, as in Q_in."""

    def _print_Symbol(self, expr: Any, style: str = "plain") -> str:
        stem, *indices = [_word(each) for each in expr.name.split("_") if each] or [r"\_"]
        return stem + (f"_{{{','.join(indices)}}}" if indices else "")


_TEXT, _PAGE_TEXT = _Text({"full_prec": False}), _Page({"full_prec": False})
_LATEX, _PAGE_LATEX = _Latex({"ln_notation": True}), _Typeset({"ln_notation": True})


def _word(word: str) -> str:
    if word in greek_letters_set or word in tex_greek_dictionary:
        return translate(word)
    return word if len(word) == 1 else rf"\mathrm{{{word}}}"


def _in_book_order(expression: Basic) -> Basic:
    names = {
        x: (_Leading if x.name in _LEADING else sympy.Symbol)(x.name) for x in expression.atoms(sympy.Symbol)
    }
    whole = {
        x: sympy.Integer(int(x)) for x in expression.atoms(sympy.Float) if abs(x) < 1e6 and not float(x) % 1
    }
    is_in_order = not whole and all(type(x) is type(y) for x, y in names.items())
    return rounded(expression if is_in_order else expression.xreplace(names | whole))


def page_terms(total: Expr) -> list[Expr]:
    """The terms of a sum, the positive ones first, and of those the short ones."""
    return sorted(_sympy_order(total), key=lambda term: (_is_subtracted(term), size(term) > 3))


@lru_cache(maxsize=2**12)
def page_text(expression: Basic) -> str:
    """As `as_text`, for a page: with short decimals, and the amount first in a product.

    >>> page_text(1.0 * sympy.Symbol("T") * sympy.Symbol("R") * sympy.Symbol("n"))
    'n*R*T'
    """
    return _PAGE_TEXT.doprint(_in_book_order(expression))


@lru_cache(maxsize=2**12)
def page_latex(expression: Basic) -> str:
    """As `page_text`, in LaTeX."""
    return _PAGE_LATEX.doprint(_in_book_order(expression))


def number_text(value: float, digits: int = 6) -> str:
    """A number to so many digits. Millions are written out.

    >>> number_text(1833755.43), number_text(6.25e-5)
    ('1833760', '6.25e-05')
    """
    text = f"{value + 0.0:.{digits}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e8 else text


def rounded(expression: Basic, digits: int = 6) -> Basic:
    """The expression with its decimal numbers cut to a length that people read."""
    return expression.xreplace(
        {number: sympy.Float(number, digits) for number in expression.atoms(sympy.Float)}
    )


def symbol(name: str) -> sympy.Symbol:
    """The symbol of this name as it stands in a result's formulas. It is SymPy's plain one.

    >>> symbol("r") == sympy.Symbol("r")
    True
    """
    return sympy.Symbol(name)
