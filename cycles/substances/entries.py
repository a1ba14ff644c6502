"""The parameters of a model, as they are read."""

from sympy import Expr

from cycles.algebra.symbols import MASS, Abbreviation, symbol
from cycles.errors import InputError
from cycles.inputs import dimensions as si
from cycles.inputs.parameters import CONVENTIONAL, Parameter, Use

DECLARED = {
    **{name: CONVENTIONAL[name] for name in ("n", "mass", "gamma", "a", "b")},
    "molar_mass": Parameter(si.KILOGRAM / si.MOLE, 0.029, above=0, below=1),
    "c_v": Parameter(si.ENTROPY / si.MOLE, 20),
    "T_crit": Parameter(si.KELVIN, 130, above=0),
    "omega": Parameter(si.PURE, 0.1),
}


class Entries(dict[str, Use]):
    """Each parameter that has been read, with its declaration."""

    def read(self, name: str, given: object, declared: Parameter | None = None) -> Expr:
        """A parameter that is left out stays a symbol. A number gets a letter, so that it can cancel."""
        declared = declared or DECLARED[name]
        entry = symbol(name) if given is None else declared.entry(name, given)
        self[name] = entry, declared
        if entry.is_number and declared.check(name, float(entry)) > 0:
            return Abbreviation(name, entry)
        return entry

    def amount(self, n: object, mass: object, molar_mass: object) -> tuple[Expr, Expr | None]:
        """The moles, and the mass if there is a molar mass."""
        if n is not None and mass is not None:
            raise InputError("Give the amount as n or as mass, not both.")
        if molar_mass is None:
            if mass is not None:
                raise InputError("A mass needs the molar_mass too, or a gas that has one, such as air.")
            return self.read("n", n), None
        per_mole = self.read("molar_mass", molar_mass)
        per_mole = Abbreviation("M", per_mole.meaning) if isinstance(per_mole, Abbreviation) else per_mole
        if mass is None:
            return (moles := self.read("n", n)), moles * per_mole
        return (whole := self.read(MASS.name, mass)) / per_mole, whole
