"""A loop's shape: its legs with each sawtooth as one, a name that tells it from others, and its picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cycles.diagrams import draw_legs
from discovery.engines import Engine
from discovery.engines.legs import LoopLeg, drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEGS_IN_A_TOOTH = (2, 3, 4)
FEWEST_TEETH = 3


def grouped(legs: Sequence[LoopLeg]) -> list[Sequence[LoopLeg]]:
    """The legs in groups. A sawtooth, in which a few legs repeat, is one group, and so is each other leg."""
    turned = (_groups([*legs[first:], *legs[:first]]) for first in range(len(legs)))
    return min(turned, key=len)


def shape_of(legs: Sequence[LoopLeg]) -> str:
    """The catalogue's name, or else the legs in order: + expands or heats, and brackets hold a sawtooth.

    >>> import discovery
    >>> shape_of(discovery.optimum("otto").legs)
    'otto'
    >>> shape_of(discovery.optimum("carnot", moves="cold-compression, insulated-expansion, heating").legs)
    'isothermal- [adiabatic+ isochoric+] isochoric-'
    """
    from cycles.catalogue import recognise  # It loads the whole solver, which a search does not need.

    if name := recognise([(leg.process, leg.direction) for leg in legs]):
        return name
    words = [
        _word(x[0]) if len(x) == 1 else f"[{' '.join(sorted(set(map(_word, x))))}]" for x in grouped(legs)
    ]
    return " ".join(max(words[first:] + words[:first] for first in range(len(words))))


def draw_loop(axes: "Axes", engine: Engine, legs: Sequence[LoopLeg]) -> None:
    """The loop in P-V, with one number and one entry in the legend for each group."""
    curves = []
    for group in grouped(legs):
        processes, V, P = zip(*drawable(engine, group), strict=True)
        sawtooth = f"sawtooth of {len(group)} legs: {', '.join(dict.fromkeys(processes))}"
        curves.append((sawtooth if len(group) > 1 else processes[0], np.concatenate(V), np.concatenate(P)))
    draw_legs(axes, curves, engine.labels)


def draw_outline(axes: "Axes", engine: Engine, legs: Sequence[LoopLeg], label: str) -> None:
    """Another loop, dashed, beside the one that is drawn."""
    _, V, P = zip(*drawable(engine, legs), strict=True)
    axes.plot(np.concatenate(V), np.concatenate(P), color="black", linestyle="--", linewidth=1, label=label)
    axes.legend(frameon=False, fontsize="small")


def _word(leg: LoopLeg) -> str:
    return leg.process.replace(" ", "-") + "-+"[leg.direction > 0]


def _groups(legs: Sequence[LoopLeg]) -> list[Sequence[LoopLeg]]:
    words, groups, start = list(map(_word, legs)), [], 0
    while start < len(legs):
        length = max(_sawtooth_length(words, start, tooth) for tooth in LEGS_IN_A_TOOTH) or 1
        groups.append(legs[start : start + length])
        start += length
    return groups


def _sawtooth_length(words: Sequence[str], start: int, tooth: int) -> int:
    end = start + tooth
    while end < len(words) and words[end] == words[end - tooth]:
        end += 1
    return end - start if end - start >= FEWEST_TEETH * tooth - 1 else 0
