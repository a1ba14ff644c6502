"""The catalogue cycle that fitted legs form, exactly or but for a few tiny legs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, product

import numpy as np

from cycles.catalogue import recognise
from cycles.substances.fluids import Fluid
from fitting.results.leg import FittedLeg

_TINY = 0.06  # of the loop's size in ln V and ln P
_MOST_READINGS = 64
_COMMON_WORDS = ("reversed", "lossy", "six", "leg", "dual")
_COUNTS = ("one", "two", "three", "four")


@dataclass(frozen=True)
class Name:
    """`cycle` is None if the legs form none. `but_for` numbers, from 1, the legs that had to be ignored.

    `taken_as` holds the number and the rival process of each leg that had to be read otherwise.
    """

    cycle: str | None
    but_for: tuple[int, ...] = ()
    taken_as: tuple[tuple[int, str], ...] = ()

    def sentence(self, legs: Sequence[FittedLeg]) -> str:
        if self.cycle is None:
            return "The legs form no cycle of the catalogue."
        words = (word if word in _COMMON_WORDS else word.title() for word in self.cycle.split("-"))
        text = f"The loop is the {' '.join(words)} cycle".replace("six leg", "six-leg")
        if count := len(self.but_for):
            kinds = " and ".join(sorted({legs[number - 1].process for number in self.but_for}))
            numbers = " and ".join(map(str, self.but_for))
            text += f" but for {_COUNTS[count - 1]} tiny {kinds} leg{'s' * (count > 1)} ({numbers})"
        if self.taken_as:
            readings = " and ".join(f"leg {number} is {process}" for number, process in self.taken_as)
            text += f" if {readings}, which fits as well"
        return f"{text}."


def name_of(legs: Sequence[FittedLeg]) -> Name:
    """Tiny legs are ignored, smallest first, and rivals are taken, only as far as a name needs that."""
    if len(legs) < 3:  # No cycle of the catalogue has fewer.
        return Name(None)
    ends = np.log(np.abs([leg.ends for leg in legs]))
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / np.linalg.norm(np.ptp(ends[:, 0], axis=0))
    tiny = [int(index) for index in np.argsort(lengths) if lengths[index] < _TINY][: len(_COUNTS)]
    for processes, count in product(_readings(legs), range(len(tiny) + 1)):
        kept = {index: x for index, x in enumerate(processes) if index not in tiny[:count]}
        moves = [(process, legs[index].direction) for index, process in kept.items()]
        if cycle := recognise(_joined(moves) if count else moves):
            cycle = cycle.replace("brayton", "rankine") if any(map(_is_wet, legs)) else cycle
            taken = tuple((index + 1, x) for index, x in kept.items() if x != legs[index].process)
            return Name(cycle, tuple(sorted(index + 1 for index in tiny[:count])), taken)
    return Name(None)


def _readings(legs: Sequence[FittedLeg]) -> Iterator[Sequence[str]]:
    """The legs' processes, and then with their rivals, as few of them as may be."""
    own = [leg.process for leg in legs]
    yield own
    others = islice(product(*((leg.process, *leg.rivals) for leg in legs)), 1, _MOST_READINGS)
    yield from sorted(others, key=lambda reading: sum(map(str.__ne__, reading, own)))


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
