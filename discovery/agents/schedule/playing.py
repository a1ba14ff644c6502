"""A schedule's score: what it earns once the environment has become periodic.

Until then an environment may give up what it stored, and a search would exploit that.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, pairwise
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import flatten

from discovery.agents.episodes import CLOSED

Terms = Callable[[float, dict[str, Any]], tuple[float, float]]  # a step's gain and cost, from reward and info

EXACT = 1e-12  # a change that is only rounding
FIRST_PERIODS = 4  # after these, a change that grows means that the schedule never settles
HOPE = 0.1  # of the gains' last change: a score that lies further below the floor is given up


class Period(NamedTuple):
    """One turn of a schedule: each step's gain, the whole cost, and the flat observation at its end."""

    gains: np.ndarray
    cost: float
    observation: np.ndarray

    @property
    def score(self) -> float:
        return _ratio(self.gains.sum(), self.cost)


class Played(NamedTuple):
    """A score, and the periods that were played to get it."""

    score: float
    periods: int


class Player:
    """Plays schedules from the same start. Without `terms`, a score is the mean reward of a step.

    `trials` show whether the environment becomes periodic at all, and which observations do: a clock
    never will. If it does not, a score is taken over `episodes` whole episodes.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        terms: Terms | None,
        seed: int,
        episodes: int,
        trials: Sequence[Sequence[Any]],
    ) -> None:
        self.env, self.terms, self.seed, self.episodes, self.steps = env, terms, seed, episodes, 0
        self.has_run_out = False  # whether any episode has lasted to its time limit
        ends = [pair for actions in trials if len(pair := list(self._periods(actions))[-2:]) == 2]
        settled = np.array(
            [[a.observation, b.observation] for a, b in ends if _gains_change(a, b) <= CLOSED], float
        )
        self.is_periodic = len(settled) > 0 and self.has_run_out
        if self.is_periodic:
            self.sizes = np.median(np.abs(settled[:, 1]), axis=0) + 1e-300
            self.watched = (np.abs(settled[:, 1] - settled[:, 0]) <= CLOSED * self.sizes).any(axis=0)

    def settled(self, actions: Sequence[Any], tolerance: float, floor: float) -> Played:
        """The score once what is left of the transient is below `tolerance`, or -inf if that never comes.

        A schedule that is clearly heading for less than `floor` is given up.
        """
        if not self.is_periodic:
            return Played(self._over_episodes(actions), 0)
        last_change, left, number, now = 0.0, math.inf, 0, None
        for number, (before, now) in enumerate(pairwise(self._periods(actions)), 2):
            change = max(_gains_change(before, now), self._state_change(before, now))
            # Changes shrink as a geometric series.
            left = change / (1 - change / last_change) if change < last_change else math.inf
            if change <= EXACT or left <= tolerance:
                return Played(now.score, number)
            is_hopeless = now.score + HOPE * np.abs(now.gains - before.gains).sum() / (now.cost or 1) < floor
            if is_hopeless or (number > FIRST_PERIODS and change > last_change):
                break
            last_change = change
        return Played(now.score if now and left <= CLOSED else -math.inf, number)

    def after(self, actions: Sequence[Any], periods: int) -> float:
        """The score of that period. Unlike `settled`, it varies smoothly with the actions."""
        if not self.is_periodic:
            return self._over_episodes(actions)
        period = next(islice(self._periods(actions), periods - 1, None), None)
        return -math.inf if period is None else period.score

    def _periods(self, actions: Sequence[Any]) -> Iterator[Period]:
        """Play the actions again and again, until the episode ends."""
        step, terms, space = self.env.step, self.terms, self.env.observation_space
        self.env.reset(seed=self.seed)
        terminated = truncated = False
        while not (terminated or truncated):
            gains, cost = [], 0.0
            for action in actions:
                observation, gain, terminated, truncated, info = step(action)
                if terms:
                    gain, spent = terms(gain, info)  # type: ignore[arg-type]
                    cost += spent
                gains.append(gain)
                if terminated or truncated:
                    break
            self.steps += len(gains)
            if len(gains) == len(actions) and not terminated:
                state = np.array(flatten(space, observation), float)
                yield Period(np.array(gains, float), cost if terms else len(gains), state)
        self.has_run_out |= not terminated

    def _state_change(self, before: Period, now: Period) -> float:
        shares = np.abs(now.observation - before.observation) / (np.abs(now.observation) + self.sizes)
        return float(shares[self.watched].max(initial=0))

    def _over_episodes(self, actions: Sequence[Any]) -> float:
        """The mean return or, with `terms`, all the gain over all the cost."""
        gain = cost = 0.0
        for seed in range(self.seed, self.seed + self.episodes):
            self.env.reset(seed=seed)
            for action in cycle(actions):
                _, reward, terminated, truncated, info = self.env.step(action)
                gained, spent = self.terms(float(reward), info) if self.terms else (float(reward), 0.0)
                gain, cost, self.steps = gain + gained, cost + spent, self.steps + 1
                if terminated or truncated:
                    break
        return _ratio(gain, cost if self.terms else self.episodes)


def _ratio(gain: float, cost: float) -> float:
    score = float(gain) / cost if cost > 0 else math.nan
    return score if math.isfinite(score) else -math.inf


def _gains_change(before: Period, now: Period) -> float:
    return float(np.abs(now.gains - before.gains).sum() / (np.abs(now.gains).sum() + 1e-300))
