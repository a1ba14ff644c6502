"""The best cycle of a timed engine that is not held to its lattice."""

from collections.abc import Sequence
from dataclasses import replace

from discovery.engines import Engine, Loop
from discovery.engines.moves import MOVES
from discovery.optima.refined import Refined
from discovery.optima.timed.aims import Aim
from discovery.optima.timed.collocation import optimised
from discovery.optima.timed.isotherms import thin_loops
from discovery.optima.timed.polygons import Polygon

SIDES = (26, 34)  # of a polygon, after its first
SETTLED = 6e-3  # a change of the score that calls for no more sides


def has_free_adiabats(engine: Engine) -> bool:
    """Whether speed costs nothing, and the moves can make a Carnot loop either way round."""
    needed = {name for name, move in MOVES.items() if move.direction}
    return not engine.has("friction", "max_speed") and needed <= set(engine.moves)


def timed_limit(loop: Loop, aim: Aim, sides: Sequence[int] = SIDES) -> Refined | None:
    """The best loop that is found for the aim, starting from this one of the lattice."""
    engine = loop.engine
    if has_free_adiabats(engine):
        best = thin_loops(engine).best(aim)
        escape = "The loss does not count: a stroke in contact can be as quick as an insulated one."
        return replace(best, notes=(escape,)) if best and engine.leak != 0 else best
    if (start := Polygon.near(loop)) is None:
        return None
    (polygon, _), found = optimised(start, aim), []
    for count in sides:
        before = aim.goal.score(polygon.flows)
        polygon, is_sound = optimised(polygon.divided(count), aim)
        change = abs(aim.goal.score(polygon.flows) / before - 1)
        note = f"The loop has {count} free sides. The last step to so many changed its score by {change:.3%}."
        if is_sound:
            found.append(replace(polygon.refined(), notes=(note,)))
            if change < SETTLED:
                break
    return max(found, key=lambda each: aim.goal.score(each.proportions), default=None)
