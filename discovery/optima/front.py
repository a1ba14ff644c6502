"""The loops that best trade efficiency against power, or against work per step."""

from collections.abc import Sequence

import numpy as np

from discovery.engines import Loop
from discovery.engines.goals import EFFICIENCY, POWER
from discovery.engines.loops import Totals
from discovery.engines.pacing import rough_power
from discovery.howard import best_ratio
from discovery.optima.graph import StateGraph
from discovery.optima.timed.aims import Aim
from discovery.optima.timed.limit import has_free_adiabats, timed_limit

SIGNIFICANT = 1e-9  # a relative gain below this is rounding
PRICES = 30  # of heat, for a timed engine's front
SLOW_POINTS, SIDES = 8, 20  # of a front whose every point is a polygon, and of each of those


def convex_front(graph: StateGraph, most_efficient: Loop) -> tuple[Loop, ...]:
    """Each loop that has the best W - price Q_in per step at some price, most efficient first.

    These are the corners of the upper hull of all loops in the plane of heat and work per step.
    The price at which two known corners tie shows whether another lies between them.
    """
    ones = np.ones_like(graph.work)

    def better_than(loop: Loop, price: float) -> Loop | None:
        gain = graph.work - price * graph.heat_in
        floor = loop.work_per_step * (1 + SIGNIFICANT) - price * _heat_per_step(loop)
        edges = best_ratio(graph.targets, gain, ones, graph.engine.energy_scale, floor).edges
        return graph.loop(edges) if len(edges) else None

    front, waiting = [most_efficient], [better_than(most_efficient, 0.0) or most_efficient]
    while waiting:
        left, right = front[-1], waiting[-1]
        if right.work_per_step <= left.work_per_step * (1 + SIGNIFICANT):
            waiting.pop()
            continue
        price = (right.work_per_step - left.work_per_step) / (_heat_per_step(right) - _heat_per_step(left))
        if between := better_than(left, price):
            waiting.append(between)
        elif right.efficiency >= left.efficiency * (1 - SIGNIFICANT):
            front[-1] = waiting.pop()
        else:
            front.append(waiting.pop())
    return tuple(front)


def lattice_front(graph: StateGraph) -> tuple[Loop, ...]:
    """The loops with the best (W - price Q_in)/period at a range of prices, and the most efficient.

    They are in the order of the heat that they take a second. Prices above the best efficiency give the
    slow branch of a leaky engine, and those below zero the branch on which heat is rushed through.
    """
    engine, durations = graph.engine, graph.flows["duration"]
    carnot, scale = engine.carnot_efficiency, engine.energy_scale
    # Howard's method finds only ratios above zero, so every second earns enough to make them so.
    wage = rough_power(engine) + engine.law_at("bypass", *engine.grid).max()
    prices = sorted([0.0, *carnot * (1 - np.linspace(0, 1.6, PRICES) ** 2)], reverse=True)
    found = [best_ratio(graph.targets, *EFFICIENCY.terms(graph.flows), scale).edges]
    for price in prices:
        gain, last = graph.work - price * graph.heat_in + wage * durations, found[-1]
        floor = gain.flat[last].sum() / durations.flat[last].sum() if len(last) else 0  # a head start
        better = best_ratio(graph.targets, gain, durations, scale, max(floor, 0)).edges
        found.append(better if len(better) else last)
    loops = [loop for edges in found if len(edges) and (loop := graph.loop(edges)).work > SIGNIFICANT * scale]
    return tuple(sorted({f"{_heat_rate(loop):.8e}": loop for loop in loops}.values(), key=_heat_rate))


def smooth_front(rough: Sequence[Loop]) -> tuple[Totals, ...]:
    """A lattice's front, refined: the greatest power at round efficiencies, and of all.

    A leaky engine's also has its greatest efficiency, and then the slow branch, at even steps of power.
    """
    engine = rough[0].engine

    def refined(aim: Aim, near: Loop) -> list[Totals]:
        found = timed_limit(near, aim, [SIDES])
        return [found] if found and aim.is_met(found.proportions) else []

    peak, turn = (max(rough, key=goal.score) for goal in (POWER, EFFICIENCY))
    top = refined(Aim(EFFICIENCY), turn) if engine.has("bypass") else []
    fast, slow = rough[rough.index(turn) :], rough[: rough.index(turn) + 1]
    highest = top[0].efficiency if top else engine.carnot_efficiency
    step = 10 ** np.floor(np.log10(highest / 8))
    count = int(np.ceil(highest / step - 1e-6))
    stride = 1 if has_free_adiabats(engine) else -(-count // SLOW_POINTS)
    front = [*top, *refined(Aim(POWER), peak)]
    for efficiency in step * np.arange(stride, count, stride):
        near = min(fast, key=lambda loop: abs(loop.efficiency - efficiency))
        front += refined(Aim(POWER, ((EFFICIENCY, efficiency),)), near)
    for share in np.linspace(0, 1, 12 // stride + 2)[1:-1] if top else ():
        power = share * POWER.score(top[0].proportions)
        near = min(slow, key=lambda loop: abs(POWER.score(loop) - power))
        front += refined(Aim(EFFICIENCY, ((POWER, power),)), near)
    return tuple(sorted(front, key=_heat_rate))


def _heat_rate(loop: Totals) -> float:
    return loop.proportions.heat_in / loop.proportions.duration


def _heat_per_step(loop: Loop) -> float:
    return loop.heat_in / len(loop.strokes)
