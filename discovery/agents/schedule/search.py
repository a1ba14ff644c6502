"""The search for the best periodic schedule."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space, iterate
from scipy.optimize import minimize

from cycles.errors import InputError
from discovery.agents.episodes import CLOSED
from discovery.agents.interface import Tally
from discovery.agents.schedule.editing import Editor
from discovery.agents.schedule.playing import EXACT, Player, Terms
from discovery.agents.schedule.policy import SchedulePolicy

TRIALS = 20  # schedules that show whether the environment becomes periodic
FIRST_SCHEDULES = 500  # random ones, before any is changed
CHILDREN = 60  # between one polish and the next
ELITES = 1000  # at most
TYPICAL_RANK = 35  # of a parent among the elites
LENGTH_COST = 5e-4  # of the best score for each step, or one cycle run twice would pass for a new one
ROUGH, FINE = 1e-2, 1e-9  # the transient that is left in the score of any schedule, and of the best
POLISH_ITERATIONS = 5
POLISH_GAIN = 1e-3  # relative: an elite is polished again once it has gained as much
STALL = 9  # times the steps up to the last gain: a search ends after so many more without one
NUDGE = 1e-4  # for finite differences, well above the rounding of an action in single precision


@dataclass
class _Elite:
    schedule: np.ndarray
    score: float
    periods: int  # that it takes to settle
    polished_at: float = -math.inf


class _Spent(Exception):
    """The budget is spent or the target met, perhaps in the middle of a polish."""


class Search:
    """Keeps an elite for each niche of schedules, and offers each new best schedule to the tally."""

    def __init__(
        self, env: gymnasium.Env, terms: Terms | None, tally: Tally, longest: int, episodes: int
    ) -> None:
        self.tally, self.spaces = tally, (env.observation_space, env.action_space)
        self.random = np.random.default_rng(tally.options.seed)
        self.editor = Editor(env.action_space, longest, self.random)
        self.batch_of = cache(partial(batch_space, env.action_space))
        trials = [self._actions(self.editor.fresh()) for _ in range(TRIALS)]
        self.player = Player(env, terms, tally.options.seed, episodes, trials)
        self.elites: dict[Hashable, _Elite] = {}
        self.floor = -math.inf  # the score that a new niche must beat
        self.gained_at = 0  # the steps spent when the best score last rose
        self.best = self.shortened = np.empty(0)

    def run(self, steps: int, patience: int) -> None:
        """Search until the tally's evaluations or else these `steps` are spent, or the search stalls."""
        self.most_steps, self.patience = steps, patience
        try:
            while not self.elites:
                for _ in range(FIRST_SCHEDULES):
                    self._offer(self.editor.fresh())
                    self._shorten()
            while True:
                self._breed()
        except _Spent:
            if self.tally.policy is None:
                raise InputError(
                    "No schedule brought the environment to a periodic state within an episode. "
                    "Allow more evaluations or longer episodes."
                ) from None

    def _breed(self) -> None:
        """Try random changes to the better elites, and polish one of them."""
        cost = LENGTH_COST * abs(self.tally.score)
        ranked = sorted(self.elites.items(), key=lambda item: cost * len(item[1].schedule) - item[1].score)
        if len(ranked) > ELITES:
            self.elites, self.floor = dict(ranked[:ELITES]), ranked[ELITES][1].score
        ranks = self.random.exponential(TYPICAL_RANK, CHILDREN + 1).astype(int) % len(self.elites)
        for rank in ranks[1:]:
            self._offer(self.editor.changed(ranked[rank][1].schedule))
        self._polish(self.elites[ranked[ranks[0]][0]])
        self._shorten()

    def _offer(self, schedule: np.ndarray) -> None:
        """Score a schedule. It may take over its niche, and become the best if it is better or shorter."""
        rival = self.elites.get(niche := self.editor.niche(schedule))
        actions, floor = self._counted(schedule), rival.score if rival else self.floor
        score, periods = self.player.settled(actions, ROUGH, floor)
        if score > self.tally.score and self.player.is_periodic:
            score = self.player.settled(actions, FINE, floor).score
        if score > floor:
            self.elites[niche] = _Elite(schedule, score, periods, rival.polished_at if rival else -math.inf)
        is_tie = math.isclose(score, self.tally.score, rel_tol=EXACT)
        if len(schedule) < len(self.best) if is_tie else score > self.tally.score:
            if not math.isclose(score, self.tally.score, rel_tol=CLOSED):
                self.gained_at = self.tally.steps
            self.best = schedule
            policy = SchedulePolicy(*self.spaces, {"outputs": schedule})
            self.tally.offer(policy, max(score, self.tally.score))

    def _shorten(self) -> None:
        """Try a new best schedule of choices without each of its steps, since many may do nothing."""
        if self.best is not self.shortened and not self.editor.is_level.any():
            for step in reversed(range(len(self.best))):
                if len(self.best) > 1:
                    self._offer(np.delete(self.best, step, axis=0))
            self.shortened = self.best

    def _polish(self, elite: _Elite) -> None:
        """Move an elite's levels uphill, unless it has gained little since the last time."""
        free, schedule = self.editor.adjustable(elite.schedule), elite.schedule.copy()
        if not free.any() or elite.score - elite.polished_at <= POLISH_GAIN * abs(elite.score):
            return
        elite.polished_at, unit = elite.score, (abs(elite.score) or 1) / len(schedule)

        def loss(levels: np.ndarray) -> float:
            schedule[free] = levels if np.isfinite(levels).all() else np.nan_to_num(levels)
            return -self.player.after(self._counted(schedule), elite.periods) / unit

        limits = np.broadcast_to(self.editor.limits, schedule.shape)[free]
        effort = {"maxiter": POLISH_ITERATIONS, "maxfun": 1.5 * POLISH_ITERATIONS * (len(limits) + 1)}
        bounds, options = np.column_stack([-limits, limits]), {"eps": NUDGE, "ftol": 1e-6, **effort}
        schedule[free] = np.nan_to_num(minimize(loss, schedule[free], bounds=bounds, options=options).x)
        self._offer(schedule)

    def _counted(self, schedule: np.ndarray) -> list[Any]:
        """The actions of a schedule that is about to be played, if the budget allows."""
        tally = self.tally
        tally.spend(0, self.player.steps - tally.steps)
        stalled_at = self.gained_at + max(self.patience, STALL * self.gained_at)
        is_over = tally.options.evaluations is None and tally.steps >= min(self.most_steps, stalled_at)
        if tally.left <= 0 or is_over:
            raise _Spent
        tally.evaluations += 1
        return self._actions(schedule)

    def _actions(self, schedule: np.ndarray) -> list[Any]:
        return list(iterate(self.batch_of(len(schedule)), self.editor.decode(schedule)))
