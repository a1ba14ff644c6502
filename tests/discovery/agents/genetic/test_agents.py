import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import discovery
from cycles.errors import InputError
from discovery.agents.episodes import CHECK_SEEDS, play


class Echo(gymnasium.Env):
    """Pays for naming the sign of a number, and for repeating the number."""

    observation_space = spaces.Dict(number=spaces.Box(-1, 1, (1,)))
    action_space = spaces.Tuple((spaces.Discrete(2), spaces.Box(-1, 1, (1,))))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.number = self.np_random.uniform(-1, 1, 1).astype(np.float32)
        return {"number": self.number}, {}

    def step(self, action):
        reward = (action[0] == (self.number[0] > 0)) - abs(action[1][0] - self.number[0])
        return {"number": self.number.copy()}, float(reward), True, False, {}


gymnasium.register("GeneticEcho-v0", Echo)


def test_cartpole_is_balanced_for_200_steps():
    training = discovery.train("CartPole-v1", max_episode_steps=200, evaluations=1500)
    assert training.mean_return > 199


def test_mixed_actions_are_learned_and_the_score_is_that_of_the_check_episodes():
    training = discovery.train("GeneticEcho-v0", evaluations=2000, episodes=8, ramp=0, output_gain=1)
    assert training.mean_return > 0.7
    assert training.learned.score == pytest.approx(
        play(training.task, training.policy, 100, CHECK_SEEDS).mean()
    )


@pytest.mark.parametrize("agent", ["ga", "simple-ga"])
def test_any_number_of_threads_gives_the_same_search(agent):
    one, three = (discovery.discover("carnot", agent=agent, evaluations=3000, threads=n) for n in (1, 3))
    assert one.learned.history == three.learned.history
    assert np.array_equal(one.policy.arrays["weights"], three.policy.arrays["weights"])


def test_the_budget_is_spent_exactly_and_the_best_is_the_best_ever_seen():
    learned = discovery.discover("carnot", evaluations=4321, patience=1).learned
    assert learned.evaluations == learned.history["evaluations"][-1] == 4321
    assert learned.score == max(census.scores.max() for census in learned.censuses)
    assert min(np.diff(learned.history["best of generation"])) < 0  # it did start afresh


def test_a_saved_policy_scores_the_same_in_a_new_process(tmp_path):
    found = discovery.discover("carnot", evaluations=3000)
    found.policy.save(tmp_path / "policy.npz")
    script = "from discovery import *; print(replay(engine('carnot'), load_policy('policy.npz')).efficiency)"
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) == found.efficiency


def test_ctrl_c_keeps_the_best_so_far():
    seen = []

    def interrupt(evaluations, best):
        seen.append(best)
        if evaluations > 2000:
            raise KeyboardInterrupt

    found = discovery.discover("carnot", progress=interrupt)
    assert found.learned.interrupted
    assert found.efficiency == pytest.approx(seen[-1], abs=1e-12)
    assert "interrupted" in str(found)


def test_the_plots_show_every_generation():
    learned = discovery.discover("carnot", agent="simple-ga", evaluations=1600).learned
    scores, lineage, _ = learned.figures()["lineage"].axes
    shares = [(census.scores > 0).mean() for census in learned.censuses]
    assert np.allclose(scores.collections[0].get_array().filled(0).sum(axis=0), shares)
    assert set(lineage.collections[0].get_offsets()[:, 0]) == set(range(1, 22))
    assert len(lineage.lines) == learned.censuses[-1].families[0] // 100 > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"population": 10**7}, "population must lie between"),
        ({"population": 10, "elites": 10}, "10 elites leave no room"),
        ({"step_min": 0.9}, "step_min"),
        ({"hidden": "many"}, "whole number"),
        ({"hidden": 65536, "elites": 300}, "Lower elites or hidden"),
        ({"workers": 0}, "workers must lie between"),
        ({"workers": 2, "scheduler": "unused"}, "not both"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        discovery.discover("carnot", **settings)
