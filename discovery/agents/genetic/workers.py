"""Scoring a brood on other processes or on a Dask cluster. Only lists of seeds travel."""

import math
import threading
from dataclasses import replace
from functools import partial
from time import monotonic

import cloudpickle
import gymnasium

from discovery.agents.genetic.genomes import Brood, Outcome
from discovery.agents.genetic.gymnasium_scorer import GymnasiumScorer, grain
from discovery.agents.genetic.scoring import Scorer, ScoringTask
from discovery.pools import Pool

TASK_SECONDS = 0.05  # long beside the cost of a message, short beside a slow generation
QUEUE_SECONDS = 0.004  # twice what a task costs a scheduler, which serves all workers in turn

_this_thread = threading.local()
_setting_up = threading.Lock()  # or a thread could import a kernel module that another has half made


def local_scorer(scoring: ScoringTask, threads: int = 1) -> Scorer:
    if scoring.task.engine is None:
        return GymnasiumScorer(scoring)
    from discovery.agents.genetic.engine_scorer import EngineScorer  # Other tasks need no SymPy.

    return EngineScorer(scoring, scoring.task.engine, threads)


def score_task(briefing: bytes, brood: Brood) -> Outcome:
    """What a worker runs. `briefing` is the pickled `ScoringTask` and its entry in Gymnasium's registry.

    While that stays the same, a worker keeps its scorer, and so the weights of its recent parents.
    """
    if getattr(_this_thread, "briefing", None) != briefing:
        if hasattr(_this_thread, "scorer"):
            _this_thread.scorer.close()
        with _setting_up:
            scoring, spec = cloudpickle.loads(briefing)
            if spec is not None:  # the user may have registered it in the driver only
                gymnasium.registry[spec.id] = spec
            _this_thread.scorer, _this_thread.briefing = local_scorer(scoring), briefing
    return _this_thread.scorer.score(brood)


class RemoteScorer(Scorer):
    """Splits a brood into tasks for a pool."""

    def __init__(self, scoring: ScoringTask, pool: Pool) -> None:
        self.scoring, self.pool, self.episode_seconds = scoring, pool, 0.0
        # Copies hold no cached environment or kernel.
        task = replace(scoring.task, engine=scoring.task.engine and replace(scoring.task.engine))
        plain = replace(scoring, task=task, network=replace(scoring.network))
        self.briefing = cloudpickle.dumps((plain, scoring.task.spec))

    def score(self, brood: Brood) -> Outcome:
        workers, start = self.pool.count_workers(), monotonic()
        parts = brood.parts(self._task_size(brood, workers))
        outcomes = dict(self.pool.results([partial(score_task, self.briefing, part) for part in parts]))
        busy = (monotonic() - start) * min(workers, len(parts))
        self.episode_seconds = busy / (len(brood) * brood.episodes)
        return Outcome.joined([outcomes[number] for number in range(len(parts))])

    def close(self) -> None:
        self.pool.close()

    def _task_size(self, brood: Brood, workers: int) -> int:
        """An even share for each worker, cut smaller where the last brood was slow."""
        share, least = len(brood) / workers, grain(self.scoring, brood)
        length = max(TASK_SECONDS, workers * QUEUE_SECONDS)
        rounds = max(1, int(share * brood.episodes * self.episode_seconds / length))
        return least * math.ceil(share / (rounds * least))
