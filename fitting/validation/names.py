"""The catalogue cycle that fitted legs form, exactly or but for a few tiny legs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from cycles.catalogue import recognise
from cycles.substances.fluids import Fluid
from fitting.results.leg import FittedLeg

_TINY = 0.06  # of the loop's size in ln V and ln P
_COMMON_WORDS = ("reversed", "lossy", "six", "leg", "dual")
_COUNTS = ("one", "two", "three", "four")


@dataclass(frozen=True)
class Name:
    """`cycle` is None if the legs form none. `but_for` numbers, from 1, the legs that had to be ignored."""

    cycle: str | None
    but_for: tuple[int, ...] = ()

    def sentence(self, legs: Sequence[FittedLeg]) -> str:
        if self.cycle is None:
            return "The legs form no cycle of the catalogue."
        words = (word if word in _COMMON_WORDS else word.title() for word in self.cycle.split("-"))
        named = f"The loop is the {' '.join(words)} cycle".replace("six leg", "six-leg")
        if not self.but_for:
            return f"{named}."
        kinds = " and ".join(sorted({legs[number - 1].process for number in self.but_for}))
        count, numbers = len(self.but_for), " and ".join(map(str, self.but_for))
        tiny = f"{_COUNTS[count - 1]} tiny {kinds} leg{'s' * (count > 1)} ({numbers})"
        return f"{named} but for {tiny}."


def name_of(legs: Sequence[FittedLeg]) -> Name:
    """Tiny legs are ignored only as far as that is needed to find a name, smallest first."""
    if len(legs) < 2 or min(min(map(min, leg.ends)) for leg in legs) <= 0:
        return Name(None)
    ends = np.log([leg.ends for leg in legs])
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / np.linalg.norm(np.ptp(ends[:, 0], axis=0))
    tiny = [int(index) for index in np.argsort(lengths) if lengths[index] < _TINY][: len(_COUNTS)]
    for count in range(len(tiny) + 1):
        for processes in _readings(legs):
            kept = [
                (x, legs[index].direction) for index, x in enumerate(processes) if index not in tiny[:count]
            ]
            if cycle := recognise(_joined(kept) if count else kept):
                cycle = cycle.replace("brayton", "rankine") if any(map(_is_wet, legs)) else cycle
                return Name(cycle, tuple(sorted(index + 1 for index in tiny[:count])))
    return Name(None)


def _readings(legs: Sequence[FittedLeg]) -> Iterator[list[str]]:
    """The legs' processes, and then with their rivals where they are wet: there an isotherm is an isobar."""
    yield [leg.process for leg in legs]
    yield [leg.rivals[0] if _is_wet(leg) and leg.rivals else leg.process for leg in legs]


def _is_wet(leg: FittedLeg) -> bool:
    """Whether liquid and vapour coexist anywhere on it."""
    gas = leg.portion.gas
    if not (isinstance(gas.substance, Fluid) and gas.holds):
        return False
    return bool(np.isfinite(gas.at(gas.substance.quality, gas.temperature(leg.V, leg.P), leg.V)).any())


def _joined(legs: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Like legs that only a tiny one parted count as one."""
    joined = [leg for leg, _ in groupby(legs)]
    return joined[:-1] if len(joined) > 1 and joined[0] == joined[-1] else joined
