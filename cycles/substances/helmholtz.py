"""A substance is one Helmholtz energy A(T, V). Every property is a derivative of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import ClassVar, Self

import sympy
from sympy import Expr, Symbol

from cycles.algebra.equations import derivative
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import GAS_CONSTANT, Abbreviation, P, R, T, V, spelled_out
from cycles.errors import InputError
from cycles.inputs.dimensions import ENERGY
from cycles.inputs.parameters import CONVENTIONAL, Parameter, Use, declared_by
from cycles.substances.coordinates import Coordinate

MAX_TERMS = 600
_PROPERTIES = {"P": "pressure", "U": "energy", "H": "enthalpy", "S": "entropy", "x": "quality"}


@dataclass(frozen=True)
class Substance:
    """`helmholtz` is A(T, V) in J. States need V > `excluded_volume`. `constants` are known numbers.

    `entries` are what a model was given for each of its parameters. `moles` and `mass` are its amount,
    where it has one. `lettered` is the same substance with a letter standing for each of those numbers.

    >>> import cycles
    >>> cycles.substance("ideal").pressure
    R*T*n/V
    """

    is_tabulated: ClassVar[bool] = False

    name: str
    helmholtz: Expr
    excluded_volume: Expr = sympy.S.Zero
    constants: tuple[tuple[str, float], ...] = ()
    entries: tuple[tuple[str, Use], ...] = field(default=(), compare=False, repr=False)
    coordinate: Coordinate = field(default=Coordinate(), repr=False)
    moles: Expr | None = field(default=None, compare=False, repr=False)
    mass: Expr | None = field(default=None, repr=False)
    lettered: "Substance | None" = field(default=None, compare=False, repr=False)

    @cached_property
    def pressure(self) -> Expr:
        """P = -dA/dV."""
        return term_by_term(-derivative(self.helmholtz, V))

    @cached_property
    def entropy(self) -> Expr:
        """S = -dA/dT, up to a constant."""
        return term_by_term(-derivative(self.helmholtz, T))

    @cached_property
    def energy(self) -> Expr:
        """U = A + T S, up to a constant."""
        return term_by_term(self.helmholtz + T * self.entropy)

    @cached_property
    def enthalpy(self) -> Expr:
        """H = U + P V."""
        return self.energy + term_by_term(self.pressure * V)

    @cached_property
    def quality(self) -> Expr:
        """The share of the mass that is vapour."""
        raise InputError(f"The {self.name} substance has one phase, and so no quality x. Use a real fluid.")

    @cached_property
    def heat_capacity(self) -> Expr:
        """C_v = dU/dT, in J/K."""
        return term_by_term(derivative(self.energy, T))

    @cached_property
    def adiabat(self) -> Expr | None:
        """g(V) such that T g(V) is constant at constant entropy, where g is a power of the free volume."""
        free_volume = V - self.excluded_volume
        exponent = free_volume * derivative(self.pressure, T) / self.heat_capacity
        if not self.coordinate.is_volume:  # The two share factors that do not cancel by themselves.
            exponent = sympy.cancel(exponent.rewrite(sympy.exp))
        return None if exponent.has(T, V) else free_volume**exponent

    def quantity(self, name: str) -> Expr:
        """One of P, V, T, U, H, S and x, as a function of T and V."""
        return {"T": T, "V": V}[name] if name in "TV" else getattr(self, _PROPERTIES[name])

    @cached_property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of A other than T and V, by name."""
        return tuple(sorted(spelled_out(self.helmholtz).free_symbols - {T, V}, key=str))

    @property
    def uses(self) -> list[Use]:
        """The expressions that give the parameters their meaning."""
        own = [(self.excluded_volume, self.coordinate.parameter), (self.helmholtz, Parameter(ENERGY))]
        own += [] if self.moles is None or not self.helmholtz.has(R) else [(R, CONVENTIONAL["R"])]
        return [(spelled_out(entry), meant) for entry, meant in (*dict(self.entries).values(), *own)]

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """What each of `parameters` stands for, by name."""
        return declared_by(self.uses, self.coordinate.parameter.dimension)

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

    @property
    def description(self) -> str:
        """The name and the model, for a heading."""
        if self.name == "air":
            return "air (an ideal gas with gamma = 7/5)"
        return f"{self.name} gas" if self.coordinate.is_volume else f"{self.name} substance"

    def check(self, values: Mapping[str, float]) -> None:
        """Refuse values of the parameters that no such substance has."""
        for name in self.declared.keys() & values.keys():
            self.declared[name].check(name, values[name])
        capacity, _ = dict(self.entries).get("c_v", (sympy.nan, None))
        if all(each == T or each.name in values for each in capacity.free_symbols):
            numbers = {each: values.get(each.name, 300.0) for each in capacity.free_symbols}
            c_v, gas_constant = evaluate(capacity, numbers), values.get("R", GAS_CONSTANT)
            # From one degree of freedom to those of a molecule of some thirty atoms.
            if c_v < gas_constant / 2 or c_v > 72 * gas_constant:
                raise InputError(
                    f"No gas has c_v = {c_v:g} J/(mol K): air has 20.8. If that is per gram or per kilogram, "
                    'write its unit, as in c_v = "0.718 kJ/(kg K)", and give the molar_mass.'
                )

    def replacing(self, replace_in: Callable[[Expr], Expr]) -> Self:
        """The substance with a function applied to each of its expressions."""
        expressions = {
            name: getattr(self, name) for name in ("helmholtz", "excluded_volume", "moles", "mass")
        }
        return replace(
            self,
            entries=tuple((role, (replace_in(entry), meant)) for role, (entry, meant) in self.entries),
            **{name: replace_in(each) for name, each in expressions.items() if each is not None},
        )

    @property
    def amount_symbol(self) -> Symbol | None:
        """The symbol that stands for the moles or the mass, if one does."""
        amounts = (each for each in (self.moles, self.mass) if each is not None and each.is_Symbol)
        return next((each for each in amounts if not isinstance(each, Abbreviation)), None)


def term_by_term(expression: Expr, powers: bool = False) -> Expr:
    """Multiply out the sums that hold T, so that like terms cancel, and with `powers` their whole powers too.

    Denominators stay as they are.
    """
    found: list[Expr] = []
    for term in sympy.Add.make_args(expression):
        found += _multiplied_out(term, MAX_TERMS - len(found), powers)
    return sympy.Add(*found)


def _multiplied_out(term: Expr, room: int, powers: bool) -> Sequence[Expr]:
    """One sum at a time, so that like terms merge early. With no `room` for them, the product stays."""
    factors: list[Expr] = []
    for x in sympy.Mul.make_args(term):
        is_repeated = powers and x.is_Pow and x.base.is_Add and x.exp.is_Integer and 0 < x.exp <= room
        factors += [x.base] * int(x.exp) if is_repeated else [x]
    sums = [x for x in factors if x.is_Add and x.has(T)]
    found = [sympy.Mul(*(x for x in factors if x not in sums)) if sums else term]
    for terms in (sympy.Add.make_args(term_by_term(x, powers)) for x in sums):
        if len(found) * len(terms) > room:
            return [term]
        found = sympy.Add.make_args(sympy.Add(*(x * y for x, y in product(found, terms))))
    return found
