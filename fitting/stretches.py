"""Which stretches of a record are fitted: one loop, or each run of an open path and each phase in it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitting.legs.portions import UNEXPLAINED, Portion, fit_plateau, fit_portion
from fitting.legs.request import Request
from fitting.results.four_stroke import firing_of
from fitting.signal.loops import find_loops, is_sparse
from fitting.signal.pooling import pooled
from fitting.signal.record import Record
from fitting.signal.work import step_works
from fitting.thresholds import CONSTANT_T, FLAT, MOST_RUNS, NOISE_STEP, SIGNIFICANT, UNLIKE

FEWEST = 3  # different samples in a stretch
_SKETCH = 200  # samples, enough for a rough work or noise
_SHORTEST_PLATEAU = 0.1  # of the range of ln V


def fit_record(record: Record, request: Request) -> tuple[list[range], list[Portion]]:
    """The whole loops, and the fitted stretches. The first of those shows the gas."""
    loops = find_loops(record, record.noise)
    portions = _portions(record, chosen := _chosen(record, loops), request)
    # Whether a record closes, or is only jitter, turns on its noise, which the fit has shown better.
    few, noise = slice(0, None, 1 + 4 * len(record) // _SKETCH), portions[0].noise
    ratio = (record.sigma(few, noise)[:2].mean() / record.sigma(few)[:2].mean()) ** 2 * noise.memory
    if not 1 / NOISE_STEP < ratio < NOISE_STEP:
        loops = find_loops(record, noise)
        if (better := _chosen(record, loops)) != chosen:
            portions = _portions(record, better, request)
    if _needs_more_samples(portions[0], loops) and (pool := pooled(record, loops)):
        portions = _portions(pool, range(len(pool)), request)
    return loops, portions


def _needs_more_samples(fitted: Portion, loops: Sequence[range]) -> bool:
    """Whether the loops are sparse, unless exact laws already tell the whole way between their samples."""
    is_known = fitted.states.points.is_exact and not fitted.course.doubted
    return is_sparse(loops) and not is_known


def _chosen(record: Record, loops: Sequence[range]) -> range | None:
    """The middle loop, or all of them together if there are a few that differ."""
    if 1 < len(loops) <= MOST_RUNS and len(record.runs) == 1:
        sketches = ([*loop[:: 1 + len(loop) // _SKETCH], loop[0]] for loop in loops)
        works = [step_works(record.logs[:2, each]).sum() for each in sketches]
        box = np.ptp(record.values[:2], axis=1).prod()
        noise = box * record.sigma(slice(1))[:2].sum() / len(loops[0]) ** 0.5  # Roughly, and on the low side.
        if np.ptp(works) > UNLIKE * np.abs(works).max() + 10 * SIGNIFICANT * noise:
            return range(loops[0].start, loops[-1].stop)
    return loops[len(loops) // 2] if loops else None


def _portions(record: Record, loop: range | None, request: Request) -> list[Portion]:
    runs = [run for run in record.runs if len(run) >= FEWEST]
    if loop:
        runs = [loop]
    elif not 0 < len(runs) <= MOST_RUNS:
        runs = [range(len(record))]
    if record.lifts.any():  # With no zero of P or V, no law has a meaning.
        return [_unnamed(record, run, bool(loop), request) for run in runs]
    is_engine = firing_of(record, runs[0], bool(loop)) is not None
    has_gas = not is_engine or (request.named is not None and len(record.logs) == 2)
    portions = [fit_portion(record, run, bool(loop), request, has_gas) for run in runs]
    return portions if loop else [part for each in portions for part in _by_phases(each, request)]


def _unnamed(record: Record, stretch: range, closed: bool, request: Request) -> Portion:
    return replace(fit_portion(record, stretch, closed, request, has_gas=False), label=UNEXPLAINED)


def _by_phases(whole: Portion, request: Request) -> list[Portion]:
    """Where P stalls at constant T the fluid condenses, and no equation of one phase may be fitted across."""
    if (phases := _phases(whole)) is None:
        return [whole]
    record, (vapour, flat, liquid) = whole.record, phases
    portions = [fit_portion(record, vapour, False, request)] if len(vapour) >= FEWEST else []
    portions.append(fit_plateau(record, flat))
    return portions + ([_unnamed(record, liquid, False, Request())] if len(liquid) >= FEWEST else [])


def _phases(whole: Portion) -> list[range] | None:
    """The stretches of vapour, of coexistence and of liquid, if there is a plateau."""
    logs, stretch = whole.record.logs, whole.stretch
    if len(logs) < 3 or whole.gas.follows_T or whole.gas.sign < 0 or np.ptp(logs[2, stretch]) > CONSTANT_T:
        return None
    plane = whole.course.plane(65)
    (run, rise), heights = abs(np.diff(plane)), plane[1, 1:]
    is_flat = rise < FLAT * run
    steps = np.flatnonzero(is_flat & (heights < heights[is_flat].min(initial=np.inf) + 2 * CONSTANT_T))
    if not len(steps) or run[steps].sum() < _SHORTEST_PLATEAU * np.ptp(plane[0]):
        return None
    ends = plane[0, [steps[0], steps[-1] + 1]]
    first, last = (stretch[abs(logs[0, stretch] - end).argmin()] for end in ends)
    parts = [range(stretch.start, first + 1), range(first, last + 1), range(last, stretch.stop)]
    return None if len(parts[1]) < FEWEST else parts[:: 1 if ends[0] > ends[1] else -1]
