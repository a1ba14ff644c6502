"""The price of work: the loops that best trade efficiency against work per step."""

import numpy as np

from discovery.engines import Loop
from discovery.optima.graph import StateGraph
from discovery.optima.howard import best_ratio

SIGNIFICANT = 1e-9  # a relative gain below this is rounding


def convex_front(graph: StateGraph, most_efficient: Loop) -> tuple[Loop, ...]:
    """Each loop that has the best W - price Q_in per step at some price, most efficient first.

    These are the corners of the upper hull of all loops in the plane of heat and work per step.
    The price at which two known corners tie shows whether another lies between them.
    """
    ones = np.ones_like(graph.work)

    def better_than(loop: Loop, price: float) -> Loop | None:
        gain, floor = (
            graph.work - price * graph.heat_in,
            _gain(loop, price) + SIGNIFICANT * loop.work_per_step,
        )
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


def _heat_per_step(loop: Loop) -> float:
    return loop.heat_in / len(loop.strokes)


def _gain(loop: Loop, price: float) -> float:
    return loop.work_per_step - price * _heat_per_step(loop)
