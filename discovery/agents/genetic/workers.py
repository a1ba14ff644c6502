"""Scoring a brood on other processes or on a Dask cluster. Only lists of seeds travel."""

import math
import signal
import threading
from abc import abstractmethod
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import suppress
from dataclasses import replace
from time import monotonic

import cloudpickle
import gymnasium

from cycles.errors import InputError, require, shown
from discovery.agents.genetic.genomes import Brood, Outcome
from discovery.agents.genetic.gymnasium_scorer import GymnasiumScorer, grain
from discovery.agents.genetic.scoring import Scorer, ScoringTask

ATTEMPTS = 4
TASK_SECONDS = 0.05  # long beside the cost of a message, short beside a slow generation
QUEUE_SECONDS = 0.004  # twice what a task costs a scheduler, which serves all workers in turn
POLL_SECONDS = 1
CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 30
IDLE_SECONDS = 60  # after which a local worker leaves, so that a killed driver strands none

_this_thread = threading.local()
_setting_up = threading.Lock()  # or a thread could import a kernel module that another has half made


def local_scorer(trial: ScoringTask, threads: int = 1) -> Scorer:
    if trial.task.engine is None:
        return GymnasiumScorer(trial)
    from discovery.agents.genetic.engine_scorer import EngineScorer  # Other tasks need no SymPy.

    return EngineScorer(trial, trial.task.engine, threads)


def score_task(briefing: bytes, brood: Brood) -> Outcome:
    """What a worker runs. It keeps its scorer, and so its recent parents, from task to task."""
    if getattr(_this_thread, "briefing", None) != briefing:
        if hasattr(_this_thread, "scorer"):
            _this_thread.scorer.close()
        with _setting_up:
            trial, spec = cloudpickle.loads(briefing)
            gymnasium.registry[spec.id] = spec  # the user may have registered it in the driver only
            _this_thread.scorer, _this_thread.briefing = local_scorer(trial), briefing
    return _this_thread.scorer.score(brood)


class RemoteScorer(Scorer):
    """Splits a brood into tasks, and queues again those that are lost or overdue."""

    losses: tuple[type[BaseException], ...]

    def __init__(self, trial: ScoringTask, task_timeout: float) -> None:
        self.trial, self.task_timeout, self.episode_seconds = trial, task_timeout, 0.0
        # Copies hold no cached environment or kernel.
        task = replace(trial.task, engine=trial.task.engine and replace(trial.task.engine))
        plain = replace(trial, task=task, network=replace(trial.network))
        self.briefing = cloudpickle.dumps((plain, gymnasium.spec(trial.task.spec.id)))

    @abstractmethod
    def count_workers(self) -> int:
        """How many tasks can run at once. Raises InputError if that can no longer be asked."""

    @abstractmethod
    def submit(self, parts: list[Brood], is_retry: bool) -> list[Future[Outcome]]:
        """Queue a task for each part."""

    def score(self, brood: Brood) -> Outcome:
        workers, start = self.count_workers(), monotonic()
        parts, outcomes = brood.parts(self._task_size(brood, workers)), dict[int, Outcome]()
        for attempt in range(ATTEMPTS):
            missing = [number for number in range(len(parts)) if number not in outcomes]
            futures = self.submit([parts[number] for number in missing], attempt > 0)
            setback = self._collect(dict(zip(futures, missing, strict=True)), outcomes)
            if len(outcomes) == len(parts):
                busy = (monotonic() - start) * min(workers, len(parts))
                self.episode_seconds = busy / (len(brood) * brood.episodes)
                return Outcome.joined([outcomes[number] for number in range(len(parts))])
        raise InputError(f"A task was tried {ATTEMPTS} times without a result: {setback}.")

    def _task_size(self, brood: Brood, workers: int) -> int:
        """An even share for each worker, cut smaller where the last brood was slow."""
        share, least = len(brood) / workers, grain(self.trial, brood)
        length = max(TASK_SECONDS, workers * QUEUE_SECONDS)
        rounds = max(1, int(share * brood.episodes * self.episode_seconds / length))
        return least * math.ceil(share / (rounds * least))

    def _collect(self, running: dict[Future[Outcome], int], outcomes: dict[int, Outcome]) -> str:
        """Add what comes in to `outcomes`, and say why the rest did not.

        Once nothing has finished for the time limit, every running task is past it.
        """
        heard_at = monotonic()
        while running:
            done, _ = wait(running, min(POLL_SECONDS, self.task_timeout), FIRST_COMPLETED)
            if done:
                heard_at = monotonic()
            elif monotonic() - heard_at >= self.task_timeout:
                return f"no worker answered within task_timeout, which is {self.task_timeout:g} s"
            else:
                self.count_workers()  # a lost scheduler never ends its tasks
            for future in done:
                number = running.pop(future)
                with suppress(*self.losses):
                    outcomes[number] = future.result()
        return "its worker died each time"


class ProcessScorer(RemoteScorer):
    losses = (BrokenExecutor,)

    def __init__(self, trial: ScoringTask, task_timeout: float, workers: int) -> None:
        super().__init__(trial, task_timeout)
        self.workers = workers
        self._start()

    def count_workers(self) -> int:
        return self.workers

    def submit(self, parts: list[Brood], is_retry: bool) -> list[Future[Outcome]]:
        if not is_retry:
            with suppress(BrokenExecutor):  # a worker died between two broods
                return [self.pool.submit(score_task, self.briefing, part) for part in parts]
        self.close()  # ends a worker that hangs
        self._start()
        return self.submit(parts, is_retry=False)

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)

    def _start(self) -> None:
        from loky import ProcessPoolExecutor

        # Ctrl-C reaches the whole process group, and only the driver should act on it.
        deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        self.pool = ProcessPoolExecutor(self.workers, timeout=IDLE_SECONDS, **deaf)


class ClusterScorer(RemoteScorer):
    def __init__(self, trial: ScoringTask, task_timeout: float, address: str) -> None:
        super().__init__(trial, task_timeout)
        distributed = require("distributed", "cluster")
        self.address, self.losses = address, (distributed.KilledWorker, CancelledError)
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {shown(address)}: {error}") from error
        try:
            self.client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            self.close()
            raise InputError(f"The Dask scheduler at {shown(address)} has no workers.") from error
        self.executor = self.client.get_executor(pure=False)

    def count_workers(self) -> int:
        if self.client.status == "running":
            with suppress(OSError):
                return max(1, sum(self.client.nthreads().values()))
        raise InputError(f"Lost the Dask scheduler at {shown(self.address)}.")

    def submit(self, parts: list[Brood], is_retry: bool) -> list[Future[Outcome]]:
        """An overdue task is not cancelled, or the scheduler would take its worker for idle."""
        if is_retry:
            self.count_workers()  # the tasks may have been lost with the scheduler
        return [self.executor.submit(score_task, self.briefing, part) for part in parts]

    def close(self) -> None:
        self.client.close()
