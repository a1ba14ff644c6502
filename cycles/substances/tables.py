"""A real fluid's state from any two properties, per kilogram."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cycles.errors import InputError
from cycles.substances import coolprop

PROPERTIES = "TVPUHSx"
Row = tuple[float, ...]  # One state, in that order. V is in m^3/kg, and x is NaN in a single phase.
UNITS = dict(zip(PROPERTIES, ("K", "m^3/kg", "Pa", "J/kg", "J/kg", "J/(kg K)", ""), strict=True))
_KEYS = dict(zip(PROPERTIES, ("iT", "iDmass", "iP", "iUmass", "iHmass", "iSmass", "iQ"), strict=True))
_DIRECT = {
    frozenset(pair) for pair in ["TV", "TP", "TS", "Tx", "VP", "VU", "VH", "VS", "PU", "PH", "PS", "Px", "HS"]
}
_NO_STATE = (math.nan,) * len(PROPERTIES)
_DILUTE = 1e-6  # kg/m^3
_LOCK = threading.RLock()  # A CoolProp state is changed by each question.


@dataclass(frozen=True)
class FluidTable:
    """The fluid that CoolProp calls `name`."""

    name: str

    @property
    def engine(self) -> Any:
        return coolprop.state_of(self.name)

    @cached_property
    def limits(self) -> tuple[float, float, float]:
        """The lowest and highest temperature, and the highest pressure."""
        return self.engine.Tmin(), self.engine.Tmax(), self.engine.pmax()

    @cached_property
    def is_blend(self) -> bool:
        return self.engine.fluid_param_string("pure") != "true"

    def state(self, first: str, x: float, second: str, y: float) -> Row:
        """The state at which `first` and `second` have these values, which it keeps exactly."""
        try:
            with _LOCK:
                row = list(self._state(first, x, second, y))
        except (ValueError, ZeroDivisionError, OverflowError, RuntimeError) as error:
            raise self._refusal({first: x, second: y}) from error
        row[PROPERTIES.index(first)], row[PROPERTIES.index(second)] = x, y
        low, high, most = self.limits
        if not (low * (1 - 1e-9) <= row[0] <= high * (1 + 1e-9) and 0 < row[2] <= most * (1 + 1e-9)):
            raise self._refusal({first: x, second: y})
        return tuple(row)

    def states(self, first: str, x: Any, second: str, y: Any) -> np.ndarray:
        """As `state` for arrays, with the properties along the first axis. NaN where there is no state."""
        x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
        return _rows(self, first, x.tobytes(), second, y.tobytes()).reshape(-1, *x.shape)

    def _state(self, first: str, x: float, second: str, y: float) -> Row:
        given = {first: x, second: y}
        if self.is_blend and not given.keys() & {"P", "x"} and (wet := self._wet_blend(given)):
            return wet
        if frozenset(given) not in _DIRECT:
            return self._searched(given)
        library, engine = coolprop.library(), self.engine
        engine.unspecify_phase()
        if abs(given.get("P", 0) / engine.p_critical() - 1) < 1e-9:  # There, CoolProp finds no bracket.
            given["P"] = engine.p_critical() * (1 + 1e-9)
        inputs = [(getattr(library, _KEYS[name]), 1 / z if name == "V" else z) for name, z in given.items()]
        engine.update(*library.generate_update_pair(*inputs[0], *inputs[1]))
        quality = engine.Q() if engine.phase() == library.iphase_twophase else math.nan
        thermal = engine.T(), 1 / engine.rhomass(), engine.p()
        return *thermal, engine.umass(), engine.hmass(), engine.smass(), quality

    def _wet_blend(self, given: dict[str, float]) -> Row | None:
        """A blend's wet state, if it has one. It warms as it boils, which CoolProp follows only from P.

        So this finds the pressure at which both properties give the same quality.
        """
        from scipy.optimize import brentq

        pair = sorted((PROPERTIES.index(name), name) for name in given)  # T, which may hardly vary, is first.

        def compared(liquid: Any, vapour: Any) -> tuple[Any, Any]:
            """A measure of how the two qualities differ, and the second one."""
            a, b = (given[name] - liquid[i] for i, name in pair)
            whole_a, whole_b = (vapour[i] - liquid[i] for i, _ in pair)
            return a * whole_b - b * whole_a, b / whole_b

        def at(P: float) -> tuple[float, float]:
            return compared(*(self._state("P", P, "x", x) for x in (0, 1)))

        gaps, pressures = compared(*self._dome)[0], self._dome[0][PROPERTIES.index("P")]
        for index in np.flatnonzero(gaps[:-1] * gaps[1:] <= 0):
            P = brentq(lambda P: at(P)[0], *pressures[index : index + 2], rtol=1e-13)
            if 0 < (quality := at(P)[1]) < 1:
                return self._state("P", P, "x", quality)
        return None

    @cached_property
    def _dome(self) -> tuple[np.ndarray, np.ndarray]:
        """The saturated liquid and vapour, up to the critical pressure."""
        lowest = self.state("T", self.limits[0], "x", 0)[PROPERTIES.index("P")]
        critical = self.engine.p_critical()
        pressures = critical * (lowest / critical) ** np.linspace(1, 0.02, 60) ** 2
        return self.states("P", pressures, "x", 0), self.states("P", pressures, "x", 1)

    def _searched(self, given: dict[str, float]) -> Row:
        """Hold one property, and move along its line until the other is met. It must be met just once."""
        from scipy.optimize import brentq

        held, sought = sorted(given, key="xTSVHU".index)
        if held == "x":
            moved, grid = "T", np.linspace(self.limits[0], self.engine.T_critical() * (1 - 1e-6), 40)
        elif held == "T":
            moved, grid = "V", np.geomspace(1e-4, 1e4, 120)
        else:
            moved, grid = "P", np.geomspace(1, 1e9, 120)
        column = PROPERTIES.index(sought)
        gaps = self.states(held, given[held], moved, grid)[column] - given[sought]
        (index,) = np.flatnonzero(gaps[:-1] * gaps[1:] < 0)
        root = brentq(
            lambda z: self._state(held, given[held], moved, z)[column] - given[sought],
            *grid[index : index + 2],
            xtol=1e-300,
        )
        return self._state(held, given[held], moved, root)

    def _is_saturated(self, P: float, T: float) -> bool:
        return abs(self.states("T", T, "x", 0)[PROPERTIES.index("P")] / P - 1) < 1e-4

    def _refusal(self, given: dict[str, float]) -> InputError:
        low, high, most = self.limits
        reason = f"Its range is from {low:g} K to {high:g} K, up to {most:g} Pa"
        if "x" in given:
            critical = f"{self.engine.T_critical():.6g} K and {self.engine.p_critical():.6g} Pa"
            reason = f"A quality from 0 to 1 exists from {low:g} K to the critical point, {critical}"
            if self.is_blend:
                reason += ". A blend takes one between 0 and 1 only with P"
        elif given.keys() == {"P", "T"} and self._is_saturated(given["P"], given["T"]):
            reason = "That is on the saturation line, where they do not fix a state. Give the quality x"
        return InputError(f"{self.name} has no single state with {_listed(given)}. {reason}")


@dataclass(frozen=True)
class IdealGasTable(FluidTable):
    """The same fluid as an ideal gas, with its true c_p(T)."""

    @cached_property
    def limits(self) -> tuple[float, float, float]:
        """The dilute gas's heat capacity holds further than the fluid's equation: for air, to 3,000 K."""
        return self.engine.Tmin(), 1.5 * self.engine.Tmax(), math.inf

    @cached_property
    def gas_constant(self) -> float:
        """In J/(kg K)."""
        return self.engine.gas_constant() / self.engine.molar_mass()

    def _state(self, first: str, x: float, second: str, y: float) -> Row:
        """One of V, P and S is held, and T is the other property or is found from it."""
        from scipy.optimize import brentq

        (sought, wanted), (held, value) = sorted(
            [(first, x), (second, y)], key=lambda z: "xTHUSVP".index(z[0])
        )
        if sought == "x" or held in "HU":
            raise ValueError("These fix no state of an ideal gas.")

        def gap(T: float) -> float:
            return self._at(T, held, value)[PROPERTIES.index(sought)] - wanted

        return self._at(wanted if sought == "T" else brentq(gap, *self.limits[:2], xtol=1e-13), held, value)

    def _at(self, T: float, name: str, value: float) -> Row:
        """The state at T and one of V, P and S."""
        engine, R = self.engine, self.gas_constant
        engine.specify_phase(coolprop.library().iphase_gas)
        engine.update(coolprop.library().DmassT_INPUTS, _DILUTE, T)
        H, at_unit_volume = engine.hmass_idealgas(), engine.smass_idealgas() + R * math.log(_DILUTE)
        V = value if name == "V" else R * T / value if name == "P" else math.exp((value - at_unit_volume) / R)
        return T, V, R * T / V, H - R * T, H, at_unit_volume + R * math.log(V), math.nan

    def _refusal(self, given: dict[str, float]) -> InputError:
        low, high, _ = self.limits
        return InputError(
            f"{self.name} as an ideal gas has no state with {_listed(given)} from {low:g} K to {high:g} K"
        )


def _listed(given: dict[str, float]) -> str:
    return " and ".join(f"{name} = {value:.6g} {UNITS[name]}".strip() for name, value in given.items())


@lru_cache(maxsize=32)
def _rows(table: FluidTable, first: str, x: bytes, second: str, y: bytes) -> np.ndarray:
    """Remembered, since a formula asks for several properties of the same states in turn."""
    rows = []
    for one, other in zip(np.frombuffer(x).tolist(), np.frombuffer(y).tolist(), strict=True):
        try:
            rows.append(table.state(first, one, second, other) if math.isfinite(one + other) else _NO_STATE)
        except InputError:
            rows.append(_NO_STATE)
    found = np.array(rows).reshape(-1, len(PROPERTIES)).T
    found.flags.writeable = False
    return found
