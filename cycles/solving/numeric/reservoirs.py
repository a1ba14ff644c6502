"""Which reservoir each part of a loop's heat comes from or goes to.

Heat taken in at or below T_c comes from the cold reservoir, and the rest from the hot one. Heat given out
at or above T_h goes to the hot reservoir, and the rest to the cold one.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy
from sympy import Expr

from cycles.algebra.evaluation import evaluate
from cycles.errors import InputError
from cycles.processes import Reservoirs
from cycles.solving.numeric.courses import SAMPLES, Stretch
from cycles.solving.numeric.curves import roots
from cycles.solving.numeric.loops import Loops

_SAME = 1e-9  # Temperatures this close, relatively, differ only by rounding.


class Contact:
    """The reservoirs' temperatures, as expressions `hot` and `cold` and as numbers `T_h` and `T_c`.

    `at_hot` and `at_cold` are the stretches that exchange heat with each.
    """

    def __init__(
        self, loops: Loops, external: Sequence[Stretch], stated: Reservoirs, lifts_heat: bool
    ) -> None:
        self._loops, self.stated = loops, stated
        taking, giving = ([each for each in external if sign * each.heat > 0] for sign in (1, -1))
        nearest = ((giving, -1), (taking, 1)) if lifts_heat else ((taking, 1), (giving, -1))
        self.hot, self.cold = (
            self._extreme(*own) if given is None else given
            for given, own in zip((stated.hot, stated.cold), nearest, strict=True)
        )
        self.T_h, self.T_c = (float(evaluate(each, loops.numbers)) for each in (self.hot, self.cold))
        self._check(taking, giving, lifts_heat)
        self.at_hot: list[Stretch] = []
        self.at_cold: list[Stretch] = []
        for part in (part for stretch in external if stretch.sign for part in self._parts(stretch)):
            (self.at_hot if self._is_hot(part) else self.at_cold).append(part)

    def _extreme(self, stretches: Sequence[Stretch], way: int) -> Expr:
        """The highest (`way` 1) or lowest temperature on these stretches."""
        if not stretches:
            raise InputError("No heat leaves this loop, so it has no reservoirs.")
        path = max(stretches, key=lambda each: max(way * each.path.temperatures())).path
        index = int(np.argmax(levels := way * path.temperatures()))
        if levels[index] <= max(levels[[0, -1]]) + _SAME * abs(levels[index]):
            return path.end.T if levels[-1] > levels[0] - _SAME * abs(levels[0]) else path.start.T
        around = np.linspace(SAMPLES[index - 1], SAMPLES[index + 1], 2001)
        peak = sympy.Dummy("T_max" if way > 0 else "T_min", positive=True)
        self._loops.numbers[peak] = way * max(way * path.states(around)[0])
        return peak

    def _check(self, taking: Sequence[Stretch], giving: Sequence[Stretch], lifts_heat: bool) -> None:
        if not self.T_h > self.T_c > 0:
            if lifts_heat and None in (self.stated.hot, self.stated.cold):
                raise InputError(
                    f"This loop takes heat in at up to {self.T_c:.6g} K and gives it out at down to "
                    f"{self.T_h:.6g} K, so its COP depends on the reservoirs. "
                    "State them in [reservoirs], or set hot and cold."
                )
            raise InputError(
                f"The hot reservoir, {self.T_h:g} K, must be above the cold one, {self.T_c:g} K."
            )
        for stretches, way, limit, words in (
            (taking, 1, self.T_h, "takes heat in at {:.6g} K, above the hot"),
            (giving, -1, self.T_c, "gives heat out at {:.6g} K, below the cold"),
        ):
            for path in (each.path for each in stretches):
                if way * ((worst := way * max(way * path.temperatures())) / limit - 1) > _SAME:
                    name = path.plan.name(path.index).capitalize()
                    raise InputError(f"{name} {words.format(worst)} reservoir's {limit:.6g} K.")

    def rates(self) -> list[tuple[Stretch, Expr]]:
        """Each stretch whose heat takes time, with the rate in W at which it enters."""
        found = []
        for stretches, law in ((self.at_hot, self.stated.q_hot), (self.at_cold, self.stated.q_cold)):
            for stretch in stretches if law is not None else ():
                rate, name = stretch.path.start.at(law), stretch.path.plan.name(stretch.path.index)
                if stretch.path.law.holds != "T" or len(self._loops.plans) > 1:
                    raise InputError(
                        f"Power is derived for one loop whose heat passes on isotherms, unlike {name}."
                    )
                if not evaluate(rate, self._loops.numbers) * stretch.sign > 0:
                    raise InputError(
                        f"With these values the law of heat passes none the right way on {name}."
                    )
                found.append((stretch, rate))
        return found

    def threshold(self, stretch: Stretch) -> Expr:
        """The temperature at which a stretch's heat would change reservoirs."""
        return self.cold if stretch.sign > 0 else self.hot

    def _parts(self, stretch: Stretch) -> Iterator[Stretch]:
        path, level = stretch.path, self.T_c if stretch.sign > 0 else self.T_h
        above = path.temperatures() / level - 1
        if above.min() < -_SAME and above.max() > _SAME:
            shares = [x for x in roots(lambda x: path.states(x)[0] / level - 1, SAMPLES) if 0 < x < 1]
            yield from self._loops.cut(path, shares, "u", path.plan.level("T", self.threshold(stretch)))
        else:
            yield stretch

    def _is_hot(self, part: Stretch) -> bool:
        middle = part.path.temperatures().mean()
        return bool(middle > self.T_c * (1 + _SAME) if part.sign > 0 else middle >= self.T_h * (1 - _SAME))
