"""The best cycle of a timed engine that is not held to its lattice, and a bound on it."""

from dataclasses import replace

from discovery.engines import Engine, Loop
from discovery.engines.goals import POWER
from discovery.engines.moves import MOVES
from discovery.optima.aims import Aim
from discovery.optima.bounds import piston_bound, potential_bound
from discovery.optima.isotherms import ThinLoops
from discovery.optima.polygons import MOST_SIDES, Polygon
from discovery.optima.refined import Refined

ROUNDING = 1e-6  # added to a bound that is itself an optimum


def has_free_adiabats(engine: Engine) -> bool:
    """Whether speed costs nothing, and the moves can make a Carnot loop either way round."""
    needed = {name for name, move in MOVES.items() if move.direction}
    return not engine.has("friction", "max_speed") and needed <= set(engine.moves)


def timed_limit(loop: Loop, aim: Aim) -> Refined | None:
    """The best loop that is found for the aim, starting from this one of the lattice."""
    engine = loop.engine
    if has_free_adiabats(engine):
        best = ThinLoops(engine).best(aim)
        escape = "The loss does not count: a stroke in contact can be as quick as an insulated one."
        return replace(best, notes=(escape,)) if engine.leak != 0 else best
    start = Polygon.near(loop)
    polygons = [found] if start and (found := start.optimised(aim)) else []
    while polygons and not polygons[-1].paths and 2 * len(polygons[-1].points) <= MOST_SIDES:
        if not (finer := polygons[-1].halved().optimised(aim)):
            break
        polygons.append(finer)
    if len(polygons) < 2:
        return polygons[0].refined() if polygons else None
    coarse, fine = (aim.goal.score(each.flows) for each in polygons[-2:])
    note = (
        f"The loop is a polygon of {len(polygons[-1].points)} sides. "
        f"Half as many gave a score that differs by {abs(fine / coarse - 1):.3%}."
    )
    return replace(polygons[-1].refined(), notes=(note,))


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
        bounds.append((ThinLoops(engine).best(Aim(engine.goal)).score * (1 + ROUNDING), how))
    if engine.has("friction", "max_speed"):
        if engine.has("q_hot") and engine.has("q_cold"):
            bounds.append(potential_bound(engine, score))
        elif engine.goal == POWER:
            bounds.append(piston_bound(engine))
    return min(bound for bound in bounds if bound[0] > 0)
