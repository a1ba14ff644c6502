"""Exchangers between loops, whose heat balances fix the loops' shares."""

from collections.abc import Sequence

import numpy as np

from cycles.algebra.symbols import T
from cycles.errors import InputError
from cycles.solving.numeric.courses import LegCourse
from cycles.solving.numeric.loops import Loops
from cycles.solving.plan import Plan

_POINTS = np.linspace(0, 1, 33)


def shares_of(loops: Loops) -> dict[Plan, float]:
    """What each loop's work and heats are multiplied by."""
    description, plans = loops.description, loops.plans
    balances = np.zeros((len(plans), len(plans)))
    balances[0, : None if description.split else 1] = 1
    for row, exchanger in enumerate(description.exchangers, 1):
        for stretch in loops.stretches:
            if stretch.path.number in exchanger.legs:
                balances[row, plans.index(stretch.path.plan)] += stretch.heat
    try:
        shares = dict(zip(plans, np.linalg.solve(balances, np.eye(len(plans))[0]).tolist(), strict=True))
    except np.linalg.LinAlgError as error:
        raise InputError(
            "The exchangers do not join every loop to the first, by legs that pass heat."
        ) from error
    if not all(share > 0 for share in shares.values()):
        raise InputError("An exchanger needs one loop that gives heat and another that takes it.")
    return shares


def check_exchangers(loops: Loops, shares: dict[Plan, float]) -> None:
    """Refuse an exchanger whose heats do not balance, or whose temperatures cross."""
    for exchanger in loops.description.joints:
        paths = [loops.paths[number - 1] for number in exchanger.legs]
        heats = np.array(
            [shares[x.path.plan] * x.heat for x in loops.stretches if x.path.number in exchanger.legs]
        )
        problem = f"The heats of legs {list(exchanger.legs)} must balance, but {heats.sum():.4g} J are left."
        loops.demand(heats.sum() / abs(heats).sum(), 1e-6, problem)
        if loops.is_strict:
            check_counterflow(paths, [shares[path.plan] for path in paths])


def check_counterflow(paths: Sequence[LegCourse], shares: Sequence[float]) -> None:
    """Refuse streams whose temperatures cross: above any T, at least as much heat is given as is taken."""
    levels, heats = [], []
    for path, share in zip(paths, shares, strict=True):
        temperatures, whole = path.along(T, _POINTS), path.stretch().heat
        steps = np.diff(path.along(path.plan.substance.quantity(path.law.absorbs or "S"), _POINTS))
        steps *= 1 if path.law.absorbs else (temperatures[1:] + temperatures[:-1]) / 2
        heats.append(share * whole * steps / (steps.sum() or 1))
        # Each step gets the benefit of the doubt, so that streams which just touch pass.
        pairs = temperatures[1:], temperatures[:-1]
        levels.append(np.minimum(*pairs) * (1 - 1e-7) if whole > 0 else np.maximum(*pairs))
    order = np.argsort(-(level := np.concatenate(levels)))
    lacking = np.cumsum((heat := np.concatenate(heats))[order])
    if lacking.max() > 1e-9 * abs(heat).sum():
        legs = " and ".join(path.plan.name(path.index) for path in paths)
        raise InputError(
            f"Heat cannot pass between {legs}: near {level[order][lacking.argmax()]:.4g} K "
            "it would have to flow from the colder stream to the hotter."
        )
