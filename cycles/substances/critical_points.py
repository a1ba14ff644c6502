"""Common gases, whose cubic equations of state follow from their critical points."""

from typing import NamedTuple

from cycles.algebra.symbols import GAS_CONSTANT
from cycles.substances.tables import FluidTable, IdealGasTable

# a P_crit/(R T_crit)^2 and b P_crit/(R T_crit), from dP/dV = d2P/dV2 = 0 at the critical point.
_REDUCED_CONSTANTS = {
    "van-der-waals": (27 / 64, 1 / 8),
    "redlich-kwong": (1 / (9 * (2 ** (1 / 3) - 1)), (2 ** (1 / 3) - 1) / 3),
    "peng-robinson": (0.45723552892138, 0.07779607390389),
}


class RealGas(NamedTuple):
    """The critical point in K and Pa, the acentric factor, the dilute gas's gamma at 300 K, and kg/mol."""

    T_crit: float
    P_crit: float
    omega: float
    gamma: float
    molar_mass: float

    def constants(self, equation: str) -> dict[str, float]:
        """The parameters of a cubic equation of state with this critical point."""
        reduced_a, reduced_b = _REDUCED_CONSTANTS[equation]
        energy = GAS_CONSTANT * self.T_crit
        a, b = reduced_a * energy**2 / self.P_crit, reduced_b * energy / self.P_crit
        own = {
            "redlich-kwong": {"a": a * self.T_crit**0.5},
            "peng-robinson": {"T_crit": self.T_crit, "omega": self.omega},
        }
        return {"a": a, "b": b, "gamma": self.gamma} | own.get(equation, {})


REAL_GASES = {
    "helium": RealGas(5.1953, 0.22832e6, -0.3836, 5 / 3, 4.002602e-3),
    "neon": RealGas(44.4, 2.66163e6, -0.0355, 5 / 3, 20.179e-3),
    "argon": RealGas(150.687, 4.863e6, -0.00219, 5 / 3, 39.948e-3),
    "hydrogen": RealGas(33.145, 1.2964e6, -0.219, 1.405, 2.01588e-3),
    "nitrogen": RealGas(126.192, 3.3958e6, 0.0372, 1.4, 28.01348e-3),
    "oxygen": RealGas(154.581, 5.043e6, 0.0222, 1.395, 31.9988e-3),
    "carbon-dioxide": RealGas(304.1282, 7.3773e6, 0.22394, 1.288, 44.0098e-3),
    "methane": RealGas(190.564, 4.5992e6, 0.01142, 1.303, 16.0428e-3),
    "ethane": RealGas(305.322, 4.8722e6, 0.099, 1.187, 30.06904e-3),
    "propane": RealGas(369.89, 4.2512e6, 0.1521, 1.127, 44.09562e-3),
    "ammonia": RealGas(405.56, 11.3634e6, 0.256, 1.305, 17.03052e-3),
    "water": RealGas(647.096, 22.064e6, 0.3442920843, 1.329, 18.015268e-3),
}


def critical_point(table: FluidTable) -> RealGas:
    """The same numbers for any other fluid."""
    engine, dilute = table.engine, IdealGasTable(table.name)
    warm = max(300.0, table.limits[0] + 1)
    above, below = (dilute.state("T", warm + step, "P", 1.0) for step in (0.5, -0.5))
    gamma = (above[4] - below[4]) / (above[3] - below[3])
    return RealGas(
        engine.T_critical(), engine.p_critical(), engine.acentric_factor(), gamma, engine.molar_mass()
    )
