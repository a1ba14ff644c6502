"""Put a fit to the checks of `fitting.validation.laws`, as far as its data support them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitting.gas.model import Gas
from fitting.results.fit import Fit
from fitting.signal.loops import find_loops
from fitting.signal.noise import find_spikes
from fitting.signal.strokes import Indices, sound_rows
from fitting.validation import laws
from fitting.validation.heat_flow import GasPath, HeatFlow
from fitting.validation.laws import Check

_NO_GAS = "It needs an absolute pressure and volume: set P_offset or V_offset."
_NO_LOOP = "It needs a whole loop."
_NO_GAMMA = "It needs the heat capacity, which no leg shows: name the gas or set gamma."
_NO_KELVIN = "It needs temperatures: give a temperature column, or set n."


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a fit offers to be checked, with the reservoirs' temperatures in K where they are known."""

    fit: Fit
    T_c: float | None
    T_h: float | None

    @cached_property
    def flow(self) -> HeatFlow | None:
        """The work and heat of the fitted loop, or None where `why_no_flow` gives a reason."""
        gas = self.fit.gas
        if gas is None or self.why_no_flow:
            return None
        gamma = gas.estimates.get("gamma")
        capacity_error = (gamma.stderr or 0.0) / (gamma.value - 1) if gamma else 0.0
        loop = self._samples(gas, self._round_the_loop, use_T=False)
        corners = np.searchsorted(loop.rows[:-1], [leg.start for leg in self.fit.legs])
        flow = HeatFlow(loop, corners.tolist(), capacity_error)
        return flow if flow.heat_in > 0 else None

    @property
    def why_no_flow(self) -> str | None:
        gas = self.fit.gas
        if not self.fit.closed or gas is None:
            return _NO_GAS if self.fit.closed else _NO_LOOP
        if self.fit.indicator.four_stroke:
            return "It needs one fixed charge of gas, and a four-stroke engine exchanges its gas."
        return _NO_GAMMA if "gamma" in gas.values and gas.gamma_basis is None else None

    @cached_property
    def temperatures(self) -> tuple[float, float] | None:
        """Those that Carnot's efficiency is taken for: the reservoirs', or else the gas's extremes.

        Without an amount of gas, only the ratio of the extremes is real.
        """
        if self.T_c and self.T_h:
            return self.T_c, self.T_h
        if self.fit.gas is None or not self.fit.closed or self.fit.indicator.four_stroke:
            return None
        coldest, hottest = laws.temperature_range(self._record)
        return (self.T_c or coldest, self.T_h or hottest) if self.fit.gas.has_amount else (coldest, hottest)

    def checks(self, theory: float | None) -> list[Check]:
        return [self._closure(), *self._laws(), self._carnot(), *self._reservoirs(), self._formula(theory)]

    def _closure(self) -> Check:
        rows = self._kept(self.fit.loop)
        columns = self._columns(rows)
        if "T" in columns:  # V and P alone place the loop's end, so their noise blurs the T found there.
            (V, sigma_V), (P, sigma_P), (T, sigma_T) = (columns[name] for name in "VPT")
            blur = np.minimum(np.hypot(sigma_V / V, sigma_P / P), 1)
            columns["T"] = T, np.hypot(sigma_T, T * blur)
        return laws.closure(rows, columns, self.fit.closed)

    def _laws(self) -> list[Check]:
        if self.fit.gas is None:
            return [Check(name, None, _NO_GAS) for name in ("one substance", "first law", "second law")]
        substance = laws.one_substance(self._record)
        if not self.fit.closed:
            return [substance, *(Check(name, None, _NO_LOOP) for name in ("first law", "second law"))]
        loop = self._samples(self.fit.gas, self._round_the_loop)
        return [substance, laws.first_law(loop), laws.second_law(loop)]

    def _carnot(self) -> Check:
        if self.flow is None or self.temperatures is None:
            return self._without_flow("Carnot bound")
        if self.flow.work < 0:
            return Check("Carnot bound", None, "It is a bound on engines, and this loop takes work.")
        if self.fit.trace.T is None and not (self.T_c and self.T_h):
            needed = "It needs T_c and T_h, or a measured temperature: otherwise it holds by construction."
            return Check("Carnot bound", None, needed)
        return laws.carnot_bound(self.flow, *self.temperatures)

    def _reservoirs(self) -> list[Check]:
        if self.T_c is None and self.T_h is None:
            return []
        if self.fit.gas is None or not self.fit.gas.has_amount:
            return [Check("reservoirs", None, _NO_KELVIN if self.fit.gas else _NO_GAS)]
        is_engine = self.fit.work >= 0 or not self.fit.closed
        return [laws.reservoirs(self._record, self.T_c, self.T_h, is_engine)]

    def _formula(self, theory: float | None) -> Check:
        if self.flow is None:
            return self._without_flow("formula")
        if theory is None:
            return Check("formula", None, "It needs legs that all follow known laws and close a loop.")
        return laws.formula(self.flow, theory)

    def _without_flow(self, name: str) -> Check:
        return Check(name, None, self.why_no_flow or "It needs a loop that takes in heat.")

    @cached_property
    def _sound_rows(self) -> Indices:
        return sound_rows(self.fit.trace)

    def _kept(self, rows: range) -> Indices:
        return self._sound_rows[slice(*np.searchsorted(self._sound_rows, [rows.start, rows.stop]))]

    @cached_property
    def _round_the_loop(self) -> Indices:
        """The fitted loop's samples less its outliers, and the first again."""
        rows = self._kept(self.fit.loop)
        values, sigma = map(np.array, zip(*self._columns(rows).values(), strict=True))
        rows = rows[~find_spikes(values, sigma)]
        return np.append(rows, rows[0])

    @cached_property
    def _record(self) -> GasPath:
        """Every whole loop, not only the fitted one; all of an open path."""
        assert self.fit.gas
        loops = find_loops(self.fit.trace, self._sound_rows) if self.fit.loops > 1 else [self.fit.loop]
        return self._samples(self.fit.gas, self._kept(range(loops[0].start, loops[-1].stop)))

    def _columns(self, rows: Indices) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The values of V, P and any T, each with its noise."""
        present = {name: column for name in "VPT" if (column := getattr(self.fit.trace, name)) is not None}
        return {name: (x[rows], self.fit.noise.sigma(name, x[rows])) for name, x in present.items()}

    def _samples(self, gas: Gas, rows: Indices, use_T: bool = True) -> GasPath:
        columns = self._columns(rows)
        (V, sigma_V), (P, sigma_P) = columns["V"], columns["P"]
        T, sigma_T = columns["T"] if use_T and "T" in columns else (gas.temperature(V, P), None)
        return GasPath(gas.substance, gas.values, rows, V, P, T, sigma_V, sigma_P, sigma_T)
