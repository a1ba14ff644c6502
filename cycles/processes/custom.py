"""A process of one's own, written as one expression."""

from collections.abc import Collection
from dataclasses import dataclass

from sympy import Expr

from cycles.algebra.equations import derivative
from cycles.algebra.symbols import T
from cycles.errors import InputError
from cycles.inputs.dimensions import PRESSURE
from cycles.inputs.parameters import Parameter
from cycles.processes.process import Path, Process, Stroke, parameter


@dataclass(frozen=True)
class Conserving(Path, name="custom"):
    """`law`, an expression in P, V and T, is constant. A leg gives it as `conserved`."""

    is_fitted = False

    law: Expr = parameter(Parameter(None), key="conserved", varies=True)

    @classmethod
    def chosen_by(cls, keys: Collection[str]) -> type[Process]:
        if ("loss" in keys) == ("conserved" in keys):
            raise InputError("A custom leg needs either `conserved` or `loss`.")
        return Leaking if "loss" in keys else cls

    def conserved(self, stroke: Stroke) -> Expr:
        return self.law


@dataclass(frozen=True)
class Leaking(Path):
    """`loss`, an expression in P, V and T, is the heat in J that leaves for each m^3 that is swept."""

    name, is_fitted = Conserving.name, False

    loss: Expr = parameter(Parameter(PRESSURE), varies=True)

    def slope(self, stroke: Stroke) -> Expr:
        gas = stroke.substance
        return -(T * derivative(gas.pressure, T) + stroke.sense * gas.in_state(self.loss)) / gas.heat_capacity
