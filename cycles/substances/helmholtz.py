"""A substance is one Helmholtz energy A(T, V). Every property is a derivative of it."""

from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Expr, Symbol

from cycles.algebra.symbols import GAS_CONSTANT, P, T, V
from cycles.inputs.dimensions import ENERGY
from cycles.inputs.parameters import VOLUME, Parameter, Use, declared_by


@dataclass(frozen=True)
class Substance:
    """`helmholtz` is A(T, V) in J. States need V > `excluded_volume`.

    `constants` are known numbers, and `entries` what a model was given for each of its parameters.

    >>> import cycles
    >>> cycles.substance("ideal").pressure
    R*T*n/V
    """

    name: str
    helmholtz: Expr
    excluded_volume: Expr = sympy.S.Zero
    constants: tuple[tuple[str, float], ...] = ()
    entries: tuple[tuple[str, Use], ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def pressure(self) -> Expr:
        """P = -dA/dV."""
        return term_by_term(-self.helmholtz.diff(V))

    @cached_property
    def entropy(self) -> Expr:
        """S = -dA/dT, up to a constant."""
        return term_by_term(-self.helmholtz.diff(T))

    @cached_property
    def energy(self) -> Expr:
        """U = A + T S, up to a constant."""
        return term_by_term(self.helmholtz + T * self.entropy)

    @cached_property
    def heat_capacity(self) -> Expr:
        """C_v = dU/dT, in J/K."""
        return term_by_term(self.energy.diff(T))

    @cached_property
    def adiabat(self) -> Expr | None:
        """g(V) such that T g(V) is constant at constant entropy, where g is a power of the free volume."""
        free_volume = V - self.excluded_volume
        exponent = free_volume * self.pressure.diff(T) / self.heat_capacity
        return None if exponent.has(T, V) else free_volume**exponent

    @cached_property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of A other than T and V, by name."""
        return tuple(sorted(self.helmholtz.free_symbols - {T, V}, key=str))

    @property
    def uses(self) -> list[Use]:
        """The expressions that give the parameters their meaning."""
        own = [(self.excluded_volume, VOLUME), (self.helmholtz, Parameter(ENERGY))]
        return [*(use for _, use in self.entries), *own]

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """What each of `parameters` stands for, by name."""
        return declared_by(self.uses)

    def role_of(self, name: str) -> str | None:
        """The model's parameter that the symbol `name` stands for. A custom substance's have none."""
        return next((role for role, (entry, _) in self.entries if str(entry) == name), None)

    def in_state(self, expression: Expr) -> Expr:
        """An expression in P, V and T as one in T and V alone."""
        return expression.xreplace({P: self.pressure})

    @property
    def values(self) -> dict[str, float]:
        """The numbers that come with the substance, R among them."""
        return {"R": GAS_CONSTANT, **dict(self.constants)}


def term_by_term(expression: Expr) -> Expr:
    """Multiply out the sums that hold T, so that like terms cancel. Denominators stay as they are."""
    terms = []
    for term in sympy.Add.make_args(expression):
        factors = sympy.Mul.make_args(term)
        inner = next((factor for factor in factors if factor.is_Add and factor.has(T)), None)
        parts = [term] if inner is None else [term_by_term(term / inner * part) for part in inner.args]
        terms.extend(parts)
    return sympy.Add(*terms)
