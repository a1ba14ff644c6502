"""What is known of a cycle before it is solved: its loops, and where their heat goes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from sympy import Expr

from cycles.algebra.symbols import KILOGRAMS, MASS, MOLES, P, V, spelled_out, symbol, symbols_in
from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import ENERGY, NUMBER, STATE, Parameter, Use
from cycles.processes import Exchanger, Leg, Process, Regenerator, Reservoirs
from cycles.processes.exchange import EFFECTIVENESS
from cycles.processes.legs import Levels, levels
from cycles.substances import Substance, substance

MAX_LEGS, MAX_LOOPS = 200, 20


@dataclass(frozen=True)
class Circuit:
    """One closed loop of `legs` on a `substance`, from the corner `start`. A `Cycle` may join several.

    >>> steam = Circuit("water", {"P": "5 kPa", "x": 0}, [Leg("isentropic"), Leg("isobaric")])
    >>> steam.start
    (('x', 0), ('P', 5000))
    """

    substance: Any
    start: Any
    legs: Sequence[Leg]

    def __post_init__(self) -> None:
        vars(self).update(
            substance=substance(self.substance), start=levels(self.start, "start"), legs=tuple(self.legs)
        )
        if not 2 <= len(self.legs) <= MAX_LEGS:
            raise InputError(f"A cycle needs from 2 to {MAX_LEGS} legs, not {len(self.legs)}.")

    @property
    def given(self) -> list[Levels]:
        """What is given of each corner."""
        return [self.start + self.legs[-1].to, *(leg.to for leg in self.legs[:-1])]

    def with_given(self, given: Sequence[Levels]) -> "Circuit":
        """The same legs, with this given of each corner."""
        legs = [leg.changed(to=to) for leg, to in zip(self.legs, [*given[1:], ()], strict=True)]
        return replace(self, start=given[0], legs=legs)

    @property
    def uses(self) -> list[Use]:
        """Every entry, with what it stands for."""
        return [
            *(
                (x, at_corner(self.substance, i, name))
                for i, known in enumerate(self.given)
                for name, x in known
            ),
            *((entry, NUMBER) for leg in self.legs for _, entry in leg.ratio),
            *((x, ENERGY) for leg in self.legs for x in (leg.heat, leg.work) if x is not None),
            *(use for leg in self.legs for use in leg.law.uses.values()),
            *self.substance.uses,
        ]

    def with_entries(self, replaced: Mapping[Expr, Expr]) -> "Circuit":
        """With these symbols replaced in the corners and the legs."""
        if not replaced:
            return self

        def new(entry: Any) -> Any:
            return entry if entry is None else entry.xreplace(replaced)

        legs = [
            leg.changed(
                law=replace(leg.law, **{name: new(x) for name, x in vars(leg.law).items()}),
                ratio=tuple((name, new(x)) for name, x in leg.ratio),
                heat=new(leg.heat),
                work=new(leg.work),
            )
            for leg in self.legs
        ]
        return replace(self, legs=legs).with_given(
            [tuple((name, new(x)) for name, x in y) for y in self.given]
        )

    def in_solver_names(self) -> "Circuit":
        """With a substance's own coordinate and force read as V and P."""
        gas = self.substance
        legs = [
            x.changed(law=_in_own_state(gas, x.law), ratio=_translated(gas, x.ratio, True)) for x in self.legs
        ]
        return replace(self, legs=legs).with_given([_translated(gas, x, False) for x in self.given])

    def for_its_amount(self) -> "Circuit":
        """With the entries that are per kilogram or per mole multiplied by the amount."""
        gas = self.substance
        amounts = {KILOGRAMS: gas.mass, MASS: gas.mass, MOLES: gas.moles}
        used = set().union(*(symbols_in(entry) for entry, _ in self.uses))
        if any(amounts[each] is None for each in used & {KILOGRAMS, MOLES}):
            raise InputError(
                f"A value per kg or per mol needs an amount, which the {gas.name} substance lacks. "
                "For a gas, give its molar_mass."
            )
        known = {name: amount for name, amount in amounts.items() if name in used and amount is not None}
        return self.with_entries(known)


def at_corner(gas: Substance, index: int, name: str) -> Parameter:
    """A property at a corner. Typical values differ from corner to corner, so that legs have a length."""
    declared = gas.coordinate.state[name]
    return declared if name == "x" else replace(declared, typical=declared.typical * 1.4 ** (index % 9))


def _in_own_state(gas: Substance, law: Process) -> Process:
    """A law of the user's own, such as T*E on two levels, in V and P."""
    own = gas.coordinate

    def translated(entry: Expr) -> Expr:
        # SymPy takes P to be positive, and so a root or logarithm of a tension, -P, to be complex.
        stays = own.sign > 0 or entry.is_rational_function(symbol(own.force))
        return entry.xreplace(
            {symbol(own.symbol): V, symbol(own.force): own.sign * (P if stays else gas.pressure)}
        )

    varying = {x.name: translated(getattr(law, x.name)) for x in fields(law) if x.metadata["varies"]}
    return replace(law, **varying) if varying else law


def _translated(gas: Substance, given: Levels, are_ratios: bool) -> Levels:
    own, found = gas.coordinate, []
    for name, entry in given:
        if isinstance(entry, str):
            if (known := {own.symbol: "V", own.force: "P"}.get(name)) is None:
                raise unknown_name("property of a corner:", name, map(own.name_of, STATE))
            read = (NUMBER if are_ratios else own.state[known]).entry(name, entry)
            name, entry = known, read * own.sign if known == "P" and not are_ratios else read
        found.append((name, entry))
    return tuple(sorted(found, key=lambda level: list(STATE).index(level[0])))


@dataclass(frozen=True)
class Description:
    """Legs are numbered from 1, and on through the `circuits`. With `split`, their shares add up to 1."""

    circuits: tuple[Circuit, ...]
    regenerator: Regenerator | None
    joints: tuple[Exchanger, ...]
    reservoirs: Reservoirs | None
    flow: bool
    split: bool

    def __post_init__(self) -> None:
        named = [x for each in (self.regenerator, *self.joints) if each for x in each.legs]
        if len(self.legs) > MAX_LEGS:
            raise InputError(f"A cycle needs from 2 to {MAX_LEGS} legs, not {len(self.legs)}.")
        if len(self.circuits) > MAX_LOOPS:
            raise InputError(f"A cycle may have {MAX_LOOPS} loops at most, not {len(self.circuits)}.")
        if not all(1 <= number <= len(self.legs) for number in named) or len(set(named)) < len(named):
            raise InputError(
                f"Legs that exchange heat must be numbers from 1 to {len(self.legs)}, each used once."
            )
        if len(self.exchangers) < len(self.circuits) - 1:
            raise InputError("Each loop after the first needs an exchanger with another, to fix its share.")
        if not self.flow and any(x.work is not None or x.drives or not x.law.drives_shaft for x in self.legs):
            raise InputError("Shaft work and nozzles belong to a steady-flow cycle. Set flow = true.")

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        return tuple(leg for circuit in self.circuits for leg in circuit.legs)

    @cached_property
    def exchangers(self) -> list[Exchanger]:
        """Those of the `joints` that fix the loops' shares. Any other's balance is a surplus constraint."""
        loop_of = [index for index, circuit in enumerate(self.circuits) for _ in circuit.legs]
        between = [each for each in self.joints if len({loop_of[number - 1] for number in each.legs}) > 1]
        return between[: len(self.circuits) - 1]

    @cached_property
    def uses(self) -> list[Use]:
        """Every entry, with what it stands for."""
        found = [use for circuit in self.circuits for use in circuit.uses]
        found += [(self.regenerator.effectiveness, EFFECTIVENESS)] if self.regenerator else []
        found += self.reservoirs.uses if self.reservoirs else []
        return [(spelled_out(entry), meant) for entry, meant in found]

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of the symbols in its entries."""
        return frozenset(each.name for entry, _ in self.uses for each in symbols_in(entry))
