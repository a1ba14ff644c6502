"""A substance and the paths that it may follow, as plain Python source for a compiler to take up."""

from functools import cache
from typing import NamedTuple

import sympy
from sympy import Expr, Symbol, log
from sympy.printing.codeprinter import PrintMethodNotImplementedError
from sympy.printing.pycode import PythonCodePrinter

from cycles.algebra.equations import derivative
from cycles.algebra.symbols import T, V
from cycles.errors import InputError
from cycles.processes import Path, State, Stroke
from cycles.substances import Substance

_T0, _V0, _T1, _V1 = (sympy.Dummy(name, positive=True) for name in ("T0", "V0", "T1", "V1"))
_SENSE, SPEED = sympy.Dummy("sense", real=True), sympy.Dummy("speed", positive=True)
_ARGUMENTS = {each: each.name for each in (T, V, _T0, _V0, _T1, _V1, _SENSE, SPEED)}


class Source(NamedTuple):
    """Python `text`, which reads the value of each symbol in `constants` from that field of `numbers[0]`."""

    text: str
    constants: dict[str, Symbol]


def parameters_of(substance: Substance) -> list[Symbol]:
    """The symbols of a substance that need a number, sorted by name."""
    return sorted({*substance.parameters, *substance.excluded_volume.free_symbols}, key=str)


@cache
def laws_source(
    substance: Substance, paths: tuple[Path, ...], more: tuple[tuple[str, Expr], ...] = ()
) -> Source:
    """Functions in SI: `pressure`, `energy`, `excluded_volume`, and those of `_path_laws`.

    The latter take `path`, which is a place in `paths`. Each of `more` is a function's head and formula.
    """
    functions = {
        "pressure(numbers, T, V)": [substance.pressure],
        "energy(numbers, T, V)": [substance.energy],
        "excluded_volume(numbers)": [substance.excluded_volume],
    }
    laws = [_path_laws(substance, path) for path in paths]
    functions |= {head: [each[head] for each in laws] for head in laws[0]}
    functions |= {head: [formula] for head, formula in more}
    printer = _SourcePrinter()
    try:
        texts = [printer.function(head, formulas) for head, formulas in functions.items()]
    except PrintMethodNotImplementedError as error:
        raise InputError(
            f"The {substance.name} substance uses a function that cannot be compiled."
        ) from error
    legend = "".join(f"# path {place}: {path.name}\n" for place, path in enumerate(paths))
    constants = {field: name for name, field in printer.fields.items()}
    return Source("\n\n".join([f"{legend}import math\n", *texts]), constants)


def _path_laws(substance: Substance, path: Path) -> dict[str, Expr]:
    """What a path says of itself. A function that it leaves open, or that has no closed form, is NaN."""
    end = State(substance, _T0 if path.holds == "T" else _T1, _V1)
    stroke = Stroke(substance, State(substance, _T0, _V0), end, _SENSE)
    heat, fall, heat_rate, drop = path.heat(stroke), sympy.nan, sympy.nan, sympy.nan
    if path.holds == "T":
        heat = _change(heat.xreplace({_V1: V}))
    if path.holds != "V":
        fall, drop = _merged_powers(-path.slope(stroke) / T), _drop(substance, path.conserved(stroke))
        if fall.has(_T0, _V0, _T1, _V1):
            raise InputError(f"The {path.name} path depends on its ends, so it cannot be followed in steps.")
        capacity = substance.heat_capacity
        heat_rate = (
            T * capacity * (derivative(substance.pressure, T) / capacity - fall) * int(path.holds != "S")
        )
    has_heat = not heat.has(sympy.nan, sympy.hyper)
    return {
        "fall(numbers, path, sense, T, V)": fall,
        "has_drop(path)": sympy.sympify(path.holds == "V" or drop is not sympy.nan),
        "drop(numbers, path, sense, V0, V1)": drop,
        "heat_can_turn(path)": sympy.sympify(path.heat_can_turn),
        "heat_rate(numbers, path, sense, T, V)": heat_rate,
        "has_heat(path)": sympy.sympify(has_heat),
        "heat(numbers, path, sense, T0, V0, T1, V1)": heat if has_heat else sympy.nan,
    }


def _drop(substance: Substance, conserved: Expr | None) -> Expr:
    """ln(T0/T1), where the conserved quantity or its logarithm is a multiple of ln T plus a function of V."""
    if conserved is not None:
        conserved = substance.in_state(conserved)
        for form in (log(conserved, evaluate=False), conserved):
            if not (multiple := _merged_powers(T * form.diff(T))).has(T, V):
                return _change(sympy.expand_log(form, force=True)) / multiple
    return sympy.nan


def _merged_powers(expression: Expr) -> Expr:
    """With x^a x^-a cancelled, which SymPy leaves standing where a is a sum."""
    return sympy.powsimp(expression, combine="exp")


def _change(expression: Expr) -> Expr:
    """f(V1) - f(V0). A difference of logarithms becomes one, which is faster and loses no digits."""
    return sympy.Add(*[_change_of_term(term) for term in sympy.Add.make_args(expression) if term.has(V)])


def _change_of_term(term: Expr) -> Expr:
    factor, varying = term.as_independent(V, as_Add=False)
    if varying.is_Add:
        return factor * _change(varying)
    if isinstance(varying, log):
        return factor * log(varying.args[0].subs(V, _V1) / varying.args[0].subs(V, _V0))
    return factor * (varying.subs(V, _V1) - varying.subs(V, _V0))


class _SourcePrinter(PythonCodePrinter):
    """Gives each constant a field of its own naming, so that users' names never reach the source."""

    def __init__(self) -> None:
        super().__init__({"strict": True})
        self.fields: dict[Symbol, str] = {}

    def function(self, head: str, formulas: list[Expr]) -> str:
        """A function that returns formulas[path]."""
        *others, last = (self.doprint(f) if f.is_Boolean else f"1.0 * ({self.doprint(f)})" for f in formulas)
        cases = [
            f"    if path == {i}:\n        return {text}\n" for i, text in enumerate(others) if text != last
        ]
        return f"def {head}:\n{''.join(cases)}    return {last}\n"

    def _print_Symbol(self, name: Symbol) -> str:
        return _ARGUMENTS.get(name) or "numbers[0]." + self.fields.setdefault(name, f"c{len(self.fields)}")

    def _print_Float(self, number: sympy.Number) -> str:
        return repr(float(number))

    def _print_Integer(self, number: sympy.Integer) -> str:
        return str(number) if abs(number) < 1000 else self._print_Float(number)

    def _print_NaN(self, _: Expr) -> str:
        return "math.nan"

    _print_Dummy = _print_Symbol
    _print_Rational = _print_Half = _print_Float
