"""The two genetic agents. They differ only in their settings."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

from numba.core.config import NUMBA_NUM_THREADS  # type: ignore[attr-defined]

from cycles.errors import InputError
from discovery.agents.genetic.checkpoints import Checkpoints, SearchState
from discovery.agents.genetic.history import COLUMNS, Evolved, History
from discovery.agents.genetic.network import Network
from discovery.agents.genetic.policy import GeneticPolicy, network_for
from discovery.agents.genetic.population import Breeding
from discovery.agents.genetic.scoring import Scorer, ScoringTask
from discovery.agents.genetic.search import Search
from discovery.agents.genetic.weights import weights_of
from discovery.agents.genetic.workers import RemoteScorer, local_scorer
from discovery.agents.interface import MAX_EVALUATIONS, Agent, Options
from discovery.agents.provenance import plain_settings
from discovery.agents.task import Task
from discovery.pools import MAX_WORKERS, pool_for
from discovery.settings import check_range, within

MAX_POPULATION = 100_000
MAX_HIDDEN = 65_536
MAX_SIGNALS = 4096  # inputs and outputs together: each is written out in the kernel
MAX_PARENT_WEIGHTS = 2**27  # parents times weights, which takes 1.5 GB
MAX_EPISODES = 1000  # in one score

ON_GYMNASIUM = {
    "population": 330,
    "elites": 30,
    "hidden": 32,
    "gain": 3.0,
    "output_gain": 12.0,
    "tournament": 3,
    "step_min": 0.03,
    "step_max": 0.5,
    "episodes": 16,
    "ramp": 5,
    "patience": 10_000,
    "budget": 20_000,
}
# Where the agent picks the step, a corner can be placed finely, and so must be the weights.
ON_FINE_STEPS = {"gain": 2.0, "output_gain": 0.5, "step_min": 5e-4, "step_max": 0.5, "focus": 0.7}

# How a search is run, which has no bearing on its result.
RUNNING_SETTINGS = ("budget", "threads", "task_timeout", "checkpoint_seconds", "handover")


@dataclass(frozen=True)
class GA(Agent):
    """Keeps the best `elites` of `population` networks, and fills the rest with their children.

    A parent is the best of `tournament` elites drawn at random. A mutation's step is drawn
    log-uniformly from [step_min, step_max]. The share `focus` of mutations changes the weights
    of one output only, and the share `crossover` of children is crossed instead of mutated.
    After `patience` evaluations without gain, the search starts afresh. Where there is chance,
    a score is the mean of `episodes` episodes, or with a `ramp`, of one more every `ramp`
    generations up to that.
    """

    checkpoint_name: ClassVar[str] = "GA"  # agents that share it can resume each other's checkpoints
    rescales: ClassVar[bool] = True  # a mutation keeps the weights' variance at one
    keeps_niches: ClassVar[bool] = True  # on an engine, one elite for each range of volumes

    population: int = within(356, 1, MAX_POPULATION)
    elites: int = within(100, 1, MAX_POPULATION)
    hidden: int = within(1024, 1, MAX_HIDDEN)
    gain: float = within(2.5, 0.01, 100)
    output_gain: float = within(1.0, 0.01, 100)
    tournament: int = within(5, 1, 100)
    step_min: float = 0.025
    step_max: float = within(0.35, 1e-9, 1)
    focus: float = within(0.0, 0, 1)
    crossover: float = within(0.0, 0, 1)
    patience: int | None = within(20_000, 1, MAX_EVALUATIONS)
    episodes: int = within(1, 1, MAX_EPISODES)
    ramp: int = within(0, 0, 10**6)
    check_episodes: int = within(100, 1, 100 * MAX_EPISODES)
    budget: int = within(1_000_000, 1, MAX_EVALUATIONS)
    threads: int | None = within(None, 1, MAX_WORKERS)
    task_timeout: float = within(600.0, 0.001, 10**6)
    checkpoint_seconds: float = within(5.0, 0, 10**6)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elites >= self.population:
            raise InputError(
                f"{self.elites:,} elites leave no room for children in a population of {self.population:,}. "
                "Set elites lower."
            )
        check_range("step_min", self.step_min, 1e-9, self.step_max)

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        if task.engine is None:
            return ON_GYMNASIUM
        return {} if len(task.engine.sizes) == 1 else ON_FINE_STEPS

    def learn(self, task: Task, options: Options) -> Evolved:
        spaces = task.specimen.observation_space, task.specimen.action_space
        shape = {name: getattr(self, name) for name in ("hidden", "gain", "output_gain")}
        network = network_for(*spaces, **shape)
        scoring = self._scoring_task(task, network)
        resume, out = (None if folder is None else Path(folder) for folder in (options.resume, options.out))
        checkpoints = Checkpoints(self._identity(task, options.seed), self._defaults(task), resume, out)
        with closing(self._scorer(scoring, options)) as scorer:
            state, history = checkpoints.begin()
            rules = self.breeding(task, network, options.seed)
            search = Search(rules, scorer, self.check_episodes, checkpoints, self.checkpoint_seconds)
            state, interrupted = search.run(state, history, options.evaluations or self.budget, options)
        policy = GeneticPolicy(*spaces, {"weights": weights_of(state.best, network)}, shape)
        return _evolved(task, policy, state, history.until(state.population.generation), interrupted)

    def breeding(self, task: Task, network: Network, seed: int) -> Breeding:
        """The rules for `ask` and `tell`."""
        shared = {x.name: getattr(self, x.name) for x in fields(Breeding) if hasattr(self, x.name)}
        has_chance = task.engine is None
        own = {"has_chance": has_chance, "keeps_niches": self.keeps_niches and not has_chance}
        return Breeding(network, seed, **shared | own)

    def _scoring_task(self, task: Task, network: Network) -> ScoringTask:
        parents = self.population if self.crossover else self.elites
        if (signals := network.inputs + network.outputs) > MAX_SIGNALS:
            raise InputError(
                f"A genetic agent's network may have {MAX_SIGNALS:,} inputs and outputs, not {signals:,}. "
                "Choose another agent."
            )
        if parents * network.size > MAX_PARENT_WEIGHTS:
            raise InputError(
                f"{parents:,} parents of {network.size:,} weights each are more than {MAX_PARENT_WEIGHTS:,} "
                "weights. Lower elites or hidden."
            )
        return ScoringTask(task, network, parents)

    def _scorer(self, scoring: ScoringTask, options: Options) -> Scorer:
        if pool := pool_for(options.workers, options.scheduler, self.task_timeout):
            return RemoteScorer(scoring, pool)
        return local_scorer(scoring, self.threads or NUMBA_NUM_THREADS)

    def _identity(self, task: Task, seed: int) -> dict[str, Any]:
        """All that the search's result depends on, which a checkpoint must match."""
        own = {name: value for name, value in asdict(self).items() if name not in RUNNING_SETTINGS}
        world = task.settings if task.engine is None else task.engine.to_json()
        return {"environment": task.env_id, "agent": self.checkpoint_name, "seed": seed, **world, **own}

    def _defaults(self, task: Task) -> dict[str, Any]:
        """What a setting was in a checkpoint from before that setting existed."""
        return asdict(type(self)()) | ({} if task.engine is None else plain_settings(task.engine))


@dataclass(frozen=True)
class SimpleGA(GA):
    """Beeler's algorithm: the best 25 of 100, a parent drawn evenly, and a fixed step."""

    checkpoint_name: ClassVar[str] = "SimpleGA"
    rescales: ClassVar[bool] = False
    keeps_niches: ClassVar[bool] = False

    population: int = 100
    elites: int = 25
    gain: float = 1.0
    output_gain: float = 32.0  # undoes the division by sqrt(1024), which the thesis does not make
    tournament: int = 1
    step_min: float = 0.05
    step_max: float = 0.05
    patience: int | None = None
    episodes: int = 10
    budget: int = 150_000

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        return {"budget": 4000} if task.engine is None else {}


def _evolved(
    task: Task, policy: GeneticPolicy, state: SearchState, history: History, interrupted: bool
) -> Evolved:
    columns = dict(zip(COLUMNS, map(list, zip(*history.curve, strict=True)), strict=True))
    costs = state.population.evaluations, state.steps
    floor = -math.inf if task.engine is None else 0.0
    return Evolved(policy, state.best_score, columns, *costs, interrupted, tuple(history.censuses), floor)
