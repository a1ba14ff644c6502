"""What the reinforcement-learning agents share: the budget, the best policy so far, and lambda.

Efficiency is a ratio, so it is no sum of rewards. But a loop beats the efficiency lambda exactly
when its sum of W - lambda Q_in is positive. So the agents learn from that reward, and lambda
rises to the efficiency of the best loop that they have run (Dinkelbach's method). Another goal
has its own gain and cost in place of W and Q_in.
"""

import math
import signal
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from discovery.agents.episodes import CHECK_SEEDS, MAX_EPISODES, Stream, play, working_loop
from discovery.agents.interface import MAX_STEPS, Agent, Learned, Options, Tally
from discovery.agents.policies import Policy
from discovery.agents.task import Task
from discovery.settings import within

MAX_ENVIRONMENTS = 4096


@dataclass(frozen=True)
class ReinforcementAgent(Agent):
    """Learns from `steps` steps of `environments` copies of the task, in one process.

    Its greedy policy is scored `checks` times on the way, over `check_episodes` episodes.
    """

    steps: int = within(200_000, 1, MAX_STEPS)
    environments: int = within(16, 1, MAX_ENVIRONMENTS)
    discount: float = within(0.99, 0, 1)
    checks: int = within(20, 1, MAX_STEPS)
    check_episodes: int = within(50, 1, MAX_EPISODES)

    @abstractmethod
    def improve(self, run: "LearningRun") -> None:
        """Step `run.stream` until the run is over, and call `run.check` whenever it is due."""

    def learn(self, task: Task, options: Options) -> Learned:
        options.require_one_process()
        count = min(self.environments, options.evaluations or self.environments)
        with closing(Stream(task, count, options.seed)) as stream:
            run = LearningRun(self, task, options, stream)
            with run.until_interrupted(), _ctrl_c_deferred(run):
                self.improve(run)
            return run.learned()


@dataclass(frozen=True)
class ValueAgent(ReinforcementAgent):
    """Takes the action of highest value, or by chance a random one."""

    exploration_share: float = within(0.3, 0, 1)
    final_exploration: float = within(0.05, 0, 1)

    def exploration(self, run: "LearningRun") -> float:
        """The chance of a random action. It falls to `final_exploration` in `exploration_share` of a run."""
        if run.share_spent >= self.exploration_share:
            return self.final_exploration
        return 1 - (1 - self.final_exploration) * run.share_spent / self.exploration_share


class LearningRun(Tally):
    """One run of learning: how far it has come, and the best that it has shown."""

    def __init__(self, agent: ReinforcementAgent, task: Task, options: Options, stream: Stream) -> None:
        super().__init__(options)
        self.agent, self.task, self.stream = agent, task, stream
        self.latest: list[float] = []  # the score at each check
        self.next_check, self.is_asked_to_stop = 0.0, False

    @property
    def price(self) -> float:
        """Lambda: the score of the best loop so far."""
        return max(self.score, 0.0)

    @property
    def share_spent(self) -> float:
        """From 0 to 1. A budget of episodes takes the place of the budget of steps."""
        if self.options.evaluations is not None:
            return min(1.0, self.stream.episodes / self.options.evaluations)
        return min(1.0, self.stream.steps / self.agent.steps)

    @property
    def is_over(self) -> bool:
        return self.interrupted or self.share_spent == 1 or self.options.is_met_by(self.score)

    @property
    def is_check_due(self) -> bool:
        return self.is_asked_to_stop or self.share_spent >= self.next_check

    def check(self, policy: Policy) -> None:
        """Score the policy, and keep it unless an earlier one did better."""
        self.latest.append(self._score(policy))
        self.evaluations, self.steps = self.stream.episodes_begun, self.stream.steps
        self.offer(policy, self.latest[-1])
        checks = self.agent.checks
        self.next_check = min(1.0, (math.floor(self.share_spent * checks + 1e-9) + 1) / checks)
        self.options.report(self.evaluations, self.score)
        self.interrupted = self.is_asked_to_stop

    def learned(self) -> Learned:
        learned, checks = super().learned(), len(self.curve)
        history = {
            name: column[:checks] for name, column in {**learned.history, "latest": self.latest}.items()
        }
        return replace(learned, history=history)

    def _score(self, policy: Policy) -> float:
        if seeks_ratio(self.task):
            loop = working_loop(self.task, policy)
            return 0.0 if loop is None else loop.engine.goal.score(loop)
        return float(play(self.task, policy, self.agent.check_episodes, CHECK_SEEDS).mean())


@contextmanager
def _ctrl_c_deferred(run: LearningRun) -> Iterator[None]:
    """The first Ctrl-C waits for one more check, so that recent learning counts. A second does not."""

    def ask_to_stop(*_: object) -> None:
        run.is_asked_to_stop = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, ask_to_stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def seeks_ratio(task: Task) -> bool:
    """An engine with a heat budget seeks work instead, which is a plain sum of rewards."""
    return task.engine is not None and not task.engine.budgeted
