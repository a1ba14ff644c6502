"""A substance's properties as plain Python source, for a compiler to take up."""

from functools import cache

import sympy
from sympy import Expr, Symbol, log
from sympy.printing.codeprinter import PrintMethodNotImplementedError
from sympy.printing.pycode import PythonCodePrinter

from cycles.algebra.symbols import T, V
from cycles.errors import InputError
from cycles.substances import Substance

_V0, _V1 = sympy.Dummy("V0", positive=True), sympy.Dummy("V1", positive=True)


def parameters_of(substance: Substance) -> list[Symbol]:
    """The symbols that the source reads from `numbers`, in its order."""
    return sorted({*substance.parameters, *substance.excluded_volume.free_symbols}, key=str)


@cache
def substance_source(substance: Substance, first: int = 0) -> str:
    """Functions in SI that read the substance's parameters from `numbers[first:]`.

    pressure, energy, heat_capacity   of (numbers, T, V)
    cooling(numbers, T, V)            -d ln T/dV at constant entropy, which is (dP/dT)/C_v
    isothermal_heat(numbers, T, V0, V1)   T (S1 - S0), into the gas
    adiabat_drop(numbers, V0, V1)     ln(T0/T1) at constant entropy, where HAS_ADIABAT is true
    excluded_volume(numbers)
    """
    adiabat = substance.adiabat
    drop = sympy.nan if adiabat is None else _change(sympy.expand_log(log(adiabat), force=True))
    functions = {
        "pressure(numbers, T, V)": substance.pressure,
        "energy(numbers, T, V)": substance.energy,
        "heat_capacity(numbers, T, V)": substance.heat_capacity,
        "cooling(numbers, T, V)": substance.pressure.diff(T) / substance.heat_capacity,
        "isothermal_heat(numbers, T, V0, V1)": T * _change(substance.entropy),
        "adiabat_drop(numbers, V0, V1)": drop,
        "excluded_volume(numbers)": substance.excluded_volume,
    }
    names = {name: f"numbers[{index}]" for index, name in enumerate(parameters_of(substance), first)}
    printer = _Printer(names | {T: "T", V: "V", _V0: "V0", _V1: "V1"})
    try:
        bodies = [f"def {head}:\n    return 1.0 * ({printer.doprint(f)})\n" for head, f in functions.items()]
    except PrintMethodNotImplementedError as error:
        raise InputError(
            f"The {substance.name} substance uses a function that cannot be compiled."
        ) from error
    return "\n\n".join([f"import math\n\nHAS_ADIABAT = {adiabat is not None}\n", *bodies])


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


class _Printer(PythonCodePrinter):
    """Prints symbols by the given table only, so that users' names never reach the source."""

    def __init__(self, names: dict[Symbol, str]) -> None:
        super().__init__({"strict": True})
        self.names = names

    def _print_Symbol(self, name: Symbol) -> str:
        return self.names[name]

    def _print_Float(self, number: sympy.Number) -> str:
        return repr(float(number))

    def _print_Integer(self, number: sympy.Integer) -> str:
        return str(number) if abs(number) < 1000 else self._print_Float(number)

    def _print_NaN(self, _: Expr) -> str:
        return "math.nan"

    _print_Dummy = _print_Symbol
    _print_Rational = _print_Half = _print_Float
