"""A letter for each number of a description, as in a book. Decimals would not cancel, and letters do."""

from collections.abc import Collection
from dataclasses import fields, replace

from sympy import Expr

from cycles.algebra.symbols import KILOGRAMS, MOLES, Abbreviation
from cycles.processes import Leg
from cycles.solving.description import Circuit

_STEMS = {"exponent": "m", "efficiency": "eta"}
_PURE = ("r", "m", "eta")  # Of these, a 1 can vanish without taking a unit with it.


class Letters:
    """Hands out names that are not `taken`. Equal numbers of one kind share a name, such as V_1."""

    def __init__(self, taken: Collection[str]) -> None:
        self._taken, self._count = set(taken), 0
        self._given: dict[tuple[str, Expr], Expr] = {}

    def in_circuit(self, circuit: Circuit) -> Circuit:
        """The next loop of the cycle, whose corners and legs are numbered on from the last one's."""
        first, self._count = self._count + 1, self._count + len(circuit.legs)
        gas, name_of = circuit.substance, circuit.substance.coordinate.name_of
        given = [
            tuple((x, entry if x == "x" else self._letter(name_of(x), number, entry)) for x, entry in levels)
            for number, levels in enumerate(circuit.given, first)
        ]
        legs = [self._in_leg(number, leg) for number, leg in enumerate(circuit.legs, first)]
        return replace(circuit, substance=gas.lettered or gas, legs=legs).with_given(given)

    def _in_leg(self, number: int, leg: Leg) -> Leg:
        def ratio(entry: Expr) -> Expr:
            power = -1 if entry.is_number and entry > 0 and self._reads_better_inverted(entry) else 1
            return self._letter("r", number, entry**power) ** power

        own = {
            x.name: self._letter(_STEMS.get(x.name, x.name), number, getattr(leg.law, x.name))
            for x in fields(leg.law)
        }
        return leg.changed(
            law=replace(leg.law, **own),
            ratio=tuple((name, ratio(entry)) for name, entry in leg.ratio),
            heat=None if leg.heat is None else self._letter("Q", number, leg.heat),
            work=None if leg.work is None else self._letter("W", number, leg.work),
        )

    def _reads_better_inverted(self, ratio: Expr) -> bool:
        """1/8 is a compression ratio of 8, but 0.95 stays as it is, unless its inverse has a letter."""
        own, inverse = (len(f"{float(x):.12g}") for x in (ratio, 1 / ratio))
        return ("r", ratio) not in self._given and (("r", 1 / ratio) in self._given or inverse < own)

    def _letter(self, stem: str, number: int, entry: Expr) -> Expr:
        value, amount = entry.as_independent(KILOGRAMS, MOLES, as_Add=False)
        if not value.is_number or value == 0 or (abs(value) == 1 and stem in _PURE):
            return entry
        stem, sign = stem if amount == 1 else stem.lower(), 1 if value > 0 else -1
        if (stem, sign * value) not in self._given:
            name = f"{stem}_{number}"
            while name in self._taken:
                name += "a"
            self._taken.add(name)
            self._given[stem, sign * value] = Abbreviation(name, sign * value)
        return sign * self._given[stem, sign * value] * amount
