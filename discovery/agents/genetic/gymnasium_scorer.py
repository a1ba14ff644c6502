"""Scoring a brood on any Gymnasium environment, many episodes side by side."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from discovery.agents.episodes import Act, play_together
from discovery.agents.genetic.genomes import Brood, Outcome
from discovery.agents.genetic.scoring import Scorer, ScoringTask
from discovery.agents.genetic.weights import WeightCache
from discovery.agents.spaces import decoder, encoder, stacked

NATIVE_LANES = 2048
SINGLE_LANES = 64


def grain(scoring: ScoringTask, brood: Brood) -> int:
    """How many networks must be scored together.

    A native vector environment is given one seed, so what a network meets depends on its lane, and
    in some on the other lanes too. Groups of a fixed size give the same result on any number of workers.
    """
    is_native = scoring.task.engine is None and scoring.task.has_vector_form
    return max(1, NATIVE_LANES // brood.episodes) if is_native else 1


class GymnasiumScorer(Scorer):
    """A score is the mean return over the brood's episodes."""

    def __init__(self, scoring: ScoringTask) -> None:
        self.scoring, self.cache = scoring, WeightCache(scoring.network, scoring.parents)
        self.observation_space = scoring.task.specimen.observation_space
        self.action_space = scoring.task.specimen.action_space
        self.encode, self.decode = encoder(self.observation_space), decoder(self.action_space)
        self.vectors: dict[int, VectorEnv] = {}
        self.singles: list[gymnasium.Env] = []

    def score(self, brood: Brood) -> Outcome:
        size = max(grain(self.scoring, brood), SINGLE_LANES // brood.episodes)
        return Outcome.joined([self._score_group(group) for group in brood.parts(size)])

    def close(self) -> None:
        opened: list[Any] = [*self.vectors.values(), *self.singles]
        for env in opened:
            env.close()

    def _score_group(self, brood: Brood) -> Outcome:
        weights, episodes = self.cache.weights(brood), brood.episodes
        seeds = np.add.outer(brood.episode_seeds, np.arange(episodes)).ravel()

        def act(lanes: np.ndarray, observations: Any) -> Any:
            return self.decode(
                self.scoring.network.run(weights, lanes // episodes, self.encode(observations))
            )

        play = self._play_vector if self.scoring.task.has_vector_form else self._play_singles
        returns, steps = play(act, seeds)
        scores = np.nan_to_num(returns.reshape(-1, episodes).mean(axis=1), nan=-np.inf, neginf=-np.inf)
        return Outcome(scores, np.zeros(len(brood), int), steps.reshape(-1, episodes).sum(axis=1))

    def _play_vector(self, act: Act, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(seeds) not in self.vectors:
            self.vectors[len(seeds)] = self.scoring.task.make_vector(len(seeds))
        return play_together(self.vectors[len(seeds)], act, int(seeds[0]))

    def _play_singles(self, act: Act, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unlike Gymnasium's SyncVectorEnv, this spends no steps on lanes that have ended."""
        self.singles += [
            self.scoring.task.make(disable_env_checker=True) for _ in range(len(self.singles), len(seeds))
        ]
        seen = {lane: self.singles[lane].reset(seed=seed)[0] for lane, seed in enumerate(seeds.tolist())}
        actions = batch_space(self.action_space, len(seeds))
        returns, steps = np.zeros(len(seeds)), np.zeros(len(seeds), int)
        while seen:
            lanes = np.array(list(seen))
            batch = stacked(self.observation_space, list(seen.values()))
            steps[lanes] += 1
            for lane, action in zip(lanes.tolist(), iterate(actions, act(lanes, batch)), strict=True):
                seen[lane], reward, terminated, truncated, _ = self.singles[lane].step(action)
                returns[lane] += reward
                if terminated or truncated:
                    del seen[lane]
        return returns, steps
