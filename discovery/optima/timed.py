"""The best cycle of a timed engine that is not held to its lattice, and a bound on it."""

from collections.abc import Sequence
from dataclasses import replace

from discovery.engines import Engine, Loop
from discovery.engines.goals import POWER
from discovery.engines.moves import MOVES
from discovery.optima.aims import Aim
from discovery.optima.bounds import piston_bound, potential_bound
from discovery.optima.collocation import optimised
from discovery.optima.isotherms import thin_loops
from discovery.optima.polygons import Polygon
from discovery.optima.refined import Refined

SIDES = (26, 34)  # of a polygon, after its first
SETTLED = 6e-3  # a change of the score that calls for no more sides
ROUNDING = 1e-6  # added to a bound that is itself an optimum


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
        return replace(best, notes=(escape,)) if engine.leak != 0 else best
    if (start := Polygon.near(loop)) is None:
        return None
    (polygon, _), found = optimised(start, aim), None
    for count in sides:
        before = aim.goal.score(polygon.flows)
        polygon, is_sound = optimised(polygon.divided(count), aim)
        change = abs(aim.goal.score(polygon.flows) / before - 1)
        note = f"The loop has {count} free sides. The last step to so many changed its score by {change:.3%}."
        found = replace(polygon.refined(), notes=(note,)) if is_sound else found
        if is_sound and change < SETTLED:
            break
    return found


def upper_bound(engine: Engine, score: float) -> tuple[float, str]:
    """The least of the bounds that apply, and how it was checked. `score` is the best that is known."""
    bounds = [(engine.carnot_bound, "It is Carnot's.")]
    if engine.goal != POWER and not engine.has("bypass"):
        return bounds[0]
    if engine.has("q_hot", "q_cold"):
        how = (
            "With no cost of speed, any loop is a sum of thin Carnot loops. The bound is the best of those, "
            "sought on a grid of states and then polished."
        )
        bounds.append((thin_loops(engine).best(Aim(engine.goal)).score * (1 + ROUNDING), how))
    if engine.has("friction", "max_speed"):
        if engine.has("q_hot") and engine.has("q_cold"):
            bounds.append(potential_bound(engine, score))
        elif engine.goal == POWER:
            bounds.append(piston_bound(engine))
    return min(bound for bound in bounds if bound[0] > 0)
