"""Checks of a trace against thermodynamics. Each can fail, and its tolerance follows the noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cycles.cycle import Cycle
from cycles.trace import Array
from fitting.gas.misfit import Misfit, excursion
from fitting.gas.model import Estimate
from fitting.legs.portions import Portion
from fitting.results.fit import Fit
from fitting.signal.leaps import Indices
from fitting.thresholds import EXACT, MOST_LEGS, SIGNIFICANT, SPARSE_LOOP, SUSPECT
from fitting.validation.efficiency import efficiency_of, temperatures_of

_NO_ZERO = "It needs an absolute pressure and volume: set P_offset or V_offset."
_NO_CHARGE = "It needs one fixed charge of gas, and a four-stroke engine exchanges its gas."
_NO_PATH = f"It needs a path of at most {MOST_LEGS} legs."
_NO_LOOP = "It needs a whole loop."
_NO_GAS = "It needs a gas that fits P, V and T: name the gas."
_NO_GAMMA = "It needs the heat capacity, which no leg shows: name the gas or set gamma."
_NO_KELVIN = "It needs temperatures: give a temperature column, or set n."
_NO_T = "It needs a measured temperature: without one it holds by construction."
_NO_BOUND = "It needs T_c and T_h, or a measured temperature: otherwise it holds by construction."
_LAWS = ("one substance", "first law", "second law")


@dataclass(frozen=True)
class Check:
    """`passed` is None for a check that the data cannot support; `detail` then says what is missing."""

    name: str
    passed: bool | None
    detail: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a fit offers to be checked, with the reservoirs' temperatures in K where they are known."""

    fit: Fit
    T_c: float | None
    T_h: float | None

    @property
    def main(self) -> Portion:
        return self.fit.portions[0]

    @cached_property
    def efficiency(self) -> Estimate | None:
        return None if self._why_no_heat else efficiency_of(self.main)

    @cached_property
    def cycle(self) -> Cycle | None:
        """The fit's cycle, unless its formula misses the measured efficiency."""
        cycle = self.fit.cycle
        if cycle is None or self.efficiency is None or (theory := cycle.value("efficiency")) is None:
            return cycle
        return cycle if abs(theory - self.efficiency.value) <= self._tolerance else None

    @cached_property
    def carnot(self) -> float | None:
        """For the reservoirs, or else the gas's extremes. Without an amount of gas that is a ratio."""
        if self.T_c and self.T_h:
            return 1 - self.T_c / self.T_h
        if self._why_no_gas or not self.fit.closed:
            return None
        coldest, hottest = self._extremes
        if self.main.gas.has_amount:
            coldest, hottest = self.T_c or coldest, self.T_h or hottest
        return 1 - coldest / hottest

    def checks(self) -> list[Check]:
        reservoirs = [self._reservoirs()] if self.T_c or self.T_h else []
        return [self._closure(), *self._laws(), self._carnot_bound(), *reservoirs, self._formula()]

    @property
    def _why_no_gas(self) -> str | None:
        if self.fit.record.lifts.any():
            return _NO_ZERO
        return _NO_CHARGE if self.fit.indicator.four_stroke else None

    @property
    def _why_no_heat(self) -> str | None:
        gas = self.main.gas
        reasons = [
            (not self.fit.closed, _NO_LOOP),
            (self._why_no_gas, self._why_no_gas),
            (not gas.holds, _NO_GAS),
            (self.main.course.is_too_long, _NO_PATH),
        ]
        return next((why for is_so, why in reasons if is_so), None if gas.gamma_basis else _NO_GAMMA)

    @property
    def _tolerance(self) -> float:
        assert self.efficiency
        return SIGNIFICANT * (self.efficiency.stderr or 0) + EXACT

    @cached_property
    def _misfit(self) -> Misfit:
        """Of every sample, but for those in which a fluid condenses."""
        record, is_split = self.fit.record, any(each.label for each in self.fit.portions)
        is_split &= self.main.record is record
        return Misfit.over(
            record, self.main.gas, self.main.noise, self.main.stretch if is_split else range(len(record))
        )

    @cached_property
    def _log_T(self) -> tuple[Array, Array]:
        """ln T at every sample, measured or else implied, and its noise."""
        record = self.fit.record
        sigma = record.sigma(noise=self.main.noise)
        if len(sigma) > 2:  # Noise in the equation of state that V and P do not explain is T's.
            excess = np.median(self._misfit.sigma**2) - np.median((sigma[:2] ** 2).sum(axis=0))
            return record.logs[2], np.sqrt(
                np.maximum(sigma[2] ** 2, max(excess, self._misfit.sigma.min() ** 2 / 6))
            )
        return np.log(self.main.gas.state(record.logs)[2]), np.hypot(*sigma)

    @cached_property
    def _fitted_extremes(self) -> tuple[Estimate, Estimate] | None:
        """Those of the fitted legs, which see a peak between samples, if their T can be trusted."""
        is_trusted = self.main.gas.follows_T or len(self.fit.record.logs) == 2
        is_one_path = len(self.fit.portions) == 1 and not self.main.course.is_too_long
        return temperatures_of(self.main) if is_trusted and is_one_path else None

    @property
    def _extremes(self) -> tuple[float, float]:
        if fitted := self._fitted_extremes:
            return fitted[0].value, fitted[1].value
        return float(np.exp(self._log_T[0].min())), float(np.exp(self._log_T[0].max()))

    def _closure(self) -> Check:
        record, loop = self.fit.record, self.fit.loop
        first, last = np.searchsorted(record.rows, [loop[0], loop[-1]])
        values = record.values[:, first : last + 1]
        gaps = abs(values[:, -1] - values[:, 0]) / (np.ptp(values, axis=1) + 1e-300)
        listed = ", ".join(f"{_percent(gap)} in {name}" for name, gap in zip("VPT", gaps, strict=False))
        detail = f"Sample {loop[-1]} differs from sample {loop[0]} by {listed}, as shares of their ranges."
        if not self.fit.closed:
            detail += " There is no whole loop."
            if len(record) <= SPARSE_LOOP:
                detail += " If the rows are the corners of a cycle, repeat the first row at the end."
        return Check("closure", self.fit.closed, detail)

    def _laws(self) -> list[Check]:
        if why := self._why_no_gas or (_NO_T if len(self.fit.record.logs) < 3 else None):
            return [Check(name, None, why) for name in _LAWS]
        substance = self._one_substance()
        if not self.fit.closed or substance.passed is None:
            why = substance.detail if self.fit.closed else _NO_LOOP
            return [substance, *(Check(name, None, why) for name in _LAWS[1:])]
        return [substance, *self._loop_laws()]

    def _loop_laws(self) -> list[Check]:
        """The first and second laws. Round a loop, T dS sums to the work of the P that T and V imply."""
        loop, record, gas = np.array(self.main.stretch), self.main.record, self.main.gas
        (V, P, _), T = gas.state(record.logs[:, loop]), record.values[2, loop]
        excess = P - gas.at(gas.substance.pressure, T, V)
        sigma = (
            np.interp(record.rows[loop], self.fit.record.rows[self._misfit.positions], self._misfit.sigma) * T
        )
        sigma = abs(gas.at(gas.substance.pressure, T + sigma, V) - P + excess)
        (surplus, allowed), (entropy, leeway) = (self._integral(V, excess * x, sigma * x) for x in (1, 1 / T))
        work = self.fit.work
        detail = f"Work {work:.6g} and net heat {work - surplus:.6g} differ by {abs(surplus):.2g}"
        clausius = f"The integral of dQ/T round the loop is {entropy:.2g}"
        return [
            _judged(_LAWS[1], abs(surplus), allowed, work, detail),
            _judged(_LAWS[2], entropy, leeway, np.ptp(V) * np.mean(abs(P) / T), clausius),
        ]

    def _integral(self, V: Array, values: Array, sigma: Array) -> tuple[float, float]:
        """Over V round the loop, and what noise and a bias as large as it allow."""
        points = self.main.states.points
        steady = np.interp(self.main.stretch, points.positions, np.exp(points.logs[0]))
        widths = (np.roll(steady, -1) - np.roll(steady, 1)) / 2
        scatter = np.linalg.norm(sigma * widths) * self._misfit.memory**0.5
        return float(values @ widths), float(SIGNIFICANT * scatter + sigma.mean() * np.ptp(V))

    def _one_substance(self) -> Check:
        """Whether P, V and T obey the equation of state at every sample."""
        misfit, law = self._misfit, f"the {self.main.gas.substance.name} equation of state"
        noise = float(np.sqrt(np.mean(misfit.sigma**2)))
        if misfit.is_noise and noise > 1 / (2 * SIGNIFICANT):
            return Check(
                _LAWS[0], None, f"The samples are too noisy or too few: the noise seems {_percent(noise)}."
            )
        if misfit.is_noise:
            return Check(
                _LAWS[0], True, f"P is within {_percent(misfit.rms)} (rms) of {law}; noise {_percent(noise)}."
            )
        if self.main.gas.is_stand_in:
            return Check(_LAWS[0], None, f"The fluid is a real one, but none of those tried. {_NO_GAS}")
        off = misfit.shares[misfit.worst.where].mean()
        place = self._place(misfit.positions[misfit.worst.where])
        signs = [_SIGNS[name](size) for name, size in misfit.signs.items()]
        side = "above" if off > 0 else "below"
        detail = f"P is {_percent(abs(off))} {side} {law} {place}; noise {_percent(noise)}."
        return Check(_LAWS[0], False, " ".join([detail, *signs]))

    def _carnot_bound(self) -> Check:
        name = "Carnot bound"
        if self.efficiency is None or self.carnot is None:
            return self._without_heat(name)
        if self.efficiency.value < 0:
            return Check(name, None, "It is a bound on engines, and this loop takes work.")
        if self.fit.trace.T is None and not (self.T_c and self.T_h):
            return Check(name, None, _NO_BOUND)
        margin = self.carnot - self.efficiency.value
        side = "below" if margin >= 0 else "above"
        detail = f"The efficiency is {abs(margin):.2g} {side} Carnot's {self.carnot:.6g}"
        return _judged(name, -margin, self._tolerance, self.carnot, detail)

    def _reservoirs(self) -> Check:
        """Whether the gas stays between the reservoirs, as that of an engine must."""
        has_T = len(self.fit.record.logs) > 2
        if why := (None if has_T else self._why_no_gas or (None if self.main.gas.has_amount else _NO_KELVIN)):
            return Check("reservoirs", None, why)
        limits = ((self.T_h, 1), (self.T_c, -1))
        faults = [fault for limit, sign in limits if limit and (fault := self._beyond(limit, sign))]
        if faults and self.fit.closed and self.fit.work < 0:
            return Check(
                "reservoirs", None, " ".join([*faults, "A loop that takes work may go beyond them."])
            )
        reach = "The gas runs from {:.6g} K to {:.6g} K.".format(*self._extremes)
        return Check("reservoirs", not faults, " ".join(faults) or reach)

    def _beyond(self, limit: float, sign: int) -> str | None:
        """Where the gas is above (+1) or below (-1) a limit: at samples, or at a corner between them."""
        (log_T, sigma), values, noise = self._log_T, self.fit.record.values, self.main.noise
        has_T, side = len(values) > 2, "above T_h" if sign > 0 else "below T_c"
        # At rest or on an isotherm a reading may be half a step off for as long as it likes.
        steps = np.sqrt(3 * noise.of_rounding(values)) / abs(values)
        scores = (sign * (log_T - np.log(limit)) - (steps[2] if has_T else steps.sum(axis=0))) / sigma
        worst = excursion(scores, max(noise.memory, self._misfit.memory if has_T else 1))
        if worst.excess > 0:
            excess = sign * (np.exp(log_T[worst.where]).mean() - limit)
            return f"The gas is {excess:.4g} K {side} {self._place(np.arange(len(log_T))[worst.where])}."
        if self._why_no_gas or not self._fitted_extremes:
            return None
        peak, error = self._fitted_extremes[sign > 0]
        is_beyond = sign * (peak - limit) > SUSPECT * (error or 0) + np.median(sigma) * limit
        return (
            f"The gas is {sign * (peak - limit):.4g} K {side} where its fitted legs meet."
            if is_beyond
            else None
        )

    def _formula(self) -> Check:
        """A formula that misses is the fit's failure, so it is withheld, and fails no trace."""
        if self.efficiency is None:
            return self._without_heat("formula")
        if self.cycle is None or (theory := self.cycle.value("efficiency")) is None:
            why = "are not all known laws that close a loop"
            why = "do not give the measured efficiency" if self.fit.cycle else why
            return Check("formula", None, f"There is no formula: the fitted legs {why}.")
        difference = abs(self.efficiency.value - theory)
        detail = f"The measured efficiency and the formula's differ by {difference:.2g}"
        return _judged("formula", difference, self._tolerance, theory, detail)

    def _without_heat(self, name: str) -> Check:
        return Check(name, None, self._why_no_heat or "It needs a loop that takes in heat.")

    def _place(self, positions: Indices) -> str:
        first, last = self.fit.record.rows[positions[[0, -1]]]
        return f"at sample {first}" if first == last else f"over samples {first} to {last}"


_SIGNS = {
    "amount": lambda size: (
        f"On average there seems to be {_percent(abs(size))} {'more' if size > 0 else 'less'} gas."
    ),
    "drift": lambda size: (
        f"The amount of gas seems to {'rise' if size > 0 else 'fall'} by {_percent(abs(size))} in all."
    ),
    "lag": lambda size: f"P seems to {'lead' if size > 0 else 'lag'} V and T by {abs(size):.2g} samples.",
}


def _judged(name: str, excess: float, tolerance: float, size: float, detail: str) -> Check:
    """A pass means nothing where the tolerance is as large as half the `size` of what is checked."""
    if excess <= tolerance and tolerance > abs(size) / 2:
        return Check(name, None, f"{detail}. The samples are too noisy or too few for that to count.")
    return Check(name, bool(excess <= tolerance), f"{detail}; the tolerance is {tolerance:.2g}.")


def _percent(share: float) -> str:
    return f"{100 * share:.2g} %" if share < 0.995 else f"{100 * share:.0f} %"
