"""Common gases, whose cubic equations of state follow from their critical points."""

from typing import NamedTuple

from cycles.algebra.symbols import GAS_CONSTANT
from cycles.errors import unknown_name

# a P_crit/(R T_crit)^2 and b P_crit/(R T_crit), from dP/dV = d2P/dV2 = 0 at the critical point.
_REDUCED_CONSTANTS = {
    "van-der-waals": (27 / 64, 1 / 8),
    "redlich-kwong": (1 / (9 * (2 ** (1 / 3) - 1)), (2 ** (1 / 3) - 1) / 3),
    "peng-robinson": (0.45723552892138, 0.07779607390389),
}


class RealGas(NamedTuple):
    """The critical point in K and Pa, the acentric factor, and the dilute gas's gamma at 300 K."""

    T_crit: float
    P_crit: float
    omega: float
    gamma: float

    def constants(self, equation: str) -> dict[str, float]:
        """The parameters of a cubic equation of state with this critical point."""
        if not isinstance(equation, str) or equation not in _REDUCED_CONSTANTS:
            raise unknown_name("equation of state", equation, _REDUCED_CONSTANTS)
        reduced_a, reduced_b = _REDUCED_CONSTANTS[equation]
        energy = GAS_CONSTANT * self.T_crit
        a, b = reduced_a * energy**2 / self.P_crit, reduced_b * energy / self.P_crit
        own = {
            "redlich-kwong": {"a": a * self.T_crit**0.5},
            "peng-robinson": {"T_crit": self.T_crit, "omega": self.omega},
        }
        return {"a": a, "b": b, "gamma": self.gamma} | own.get(equation, {})


REAL_GASES = {
    "helium": RealGas(5.1953, 0.22832e6, -0.3836, 5 / 3),
    "neon": RealGas(44.4, 2.66163e6, -0.0355, 5 / 3),
    "argon": RealGas(150.687, 4.863e6, -0.00219, 5 / 3),
    "hydrogen": RealGas(33.145, 1.2964e6, -0.219, 1.405),
    "nitrogen": RealGas(126.192, 3.3958e6, 0.0372, 1.4),
    "oxygen": RealGas(154.581, 5.043e6, 0.0222, 1.395),
    "carbon-dioxide": RealGas(304.1282, 7.3773e6, 0.22394, 1.288),
    "methane": RealGas(190.564, 4.5992e6, 0.01142, 1.303),
    "ethane": RealGas(305.322, 4.8722e6, 0.099, 1.187),
    "propane": RealGas(369.89, 4.2512e6, 0.1521, 1.127),
    "ammonia": RealGas(405.56, 11.3634e6, 0.256, 1.305),
    "water": RealGas(647.096, 22.064e6, 0.3442920843, 1.329),
}
