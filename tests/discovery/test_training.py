import io
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import discovery
from cycles.errors import InputError
from discovery.agents.episodes import Stream

GRID = "cyclesmith/GridWorld-v0"
SMALL = {"rows": 3, "columns": 3, "test_episodes": 100}
QUICK = {
    "q": {"steps": 4000, "environments": 20, "check_episodes": 20},
    "double-dqn": {"steps": 1600, "check_episodes": 20, "checks": 4},
    "ppo": {"steps": 2100, "check_episodes": 20, "checks": 4},
}
REPLAY = """
import sys, discovery
from discovery.agents.episodes import FRESH_SEEDS, play
from discovery.agents.task import Task
policy = discovery.load_policy(sys.argv[1])  # Loading tries it on one observation.
assert "numba" not in sys.modules
task = Task("cyclesmith/GridWorld-v0", {"rows": 3, "columns": 3})
print(play(task, policy, 100, FRESH_SEEDS).tolist())
assert "torch" not in sys.modules
"""


@pytest.fixture(autouse=True)
def ctrl_c_as_in_a_terminal():
    """A test run started in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="module", params=QUICK)
def quick(request):
    if request.param != "q":
        pytest.importorskip("stable_baselines3", reason="needs the deep extra")
    return lambda **changes: discovery.train(GRID, request.param, **SMALL | QUICK[request.param] | changes)


def test_a_saved_policy_scores_the_same_in_a_new_process_without_torch(quick, tmp_path):
    training = quick()
    training.policy.save(tmp_path / "policy.npz")
    replayed = subprocess.check_output([sys.executable, "-c", REPLAY, tmp_path / "policy.npz"])
    assert json.loads(replayed) == training.returns.tolist()


def test_a_seed_repeats_and_another_differs(quick):
    first, again, other = (quick(seed=seed).returns.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_keeps_the_best_so_far(quick, presses):
    shown = []

    def progress(_, best):
        shown.append(best)
        for _ in range(presses if len(shown) == 3 else 0):
            signal.raise_signal(signal.SIGINT)

    training = quick(progress=progress)
    assert training.learned.score == max(training.learned.history["latest"]) == shown[-1]
    assert len(shown) == 3
    assert "interrupted" in str(training)


def test_ctrl_c_scores_what_was_learned_since_the_last_check(monkeypatch):
    step = Stream.step

    def step_then_press(stream, actions):
        if stream.steps == 50_000:
            signal.raise_signal(signal.SIGINT)
        return step(stream, actions)

    monkeypatch.setattr(Stream, "step", step_then_press)
    training = discovery.train(GRID, "q", steps=10**9, check_episodes=20, **SMALL)
    assert (training.steps, training.learned.interrupted) == (51_000, True)
    assert training.mean_return > 20
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_evaluations_count_episodes(quick):
    training = quick(evaluations=8)
    assert (training.learned.evaluations, training.steps) == (8, 400)


def test_the_result_has_its_keys_and_its_picture():
    training = discovery.train(GRID, "q", **QUICK["q"])
    result = json.loads(json.dumps(training.to_json(), allow_nan=False))
    assert (result["episodes"], result["steps"]) == (1000, 4000)
    assert result["mean_return"] == pytest.approx(np.mean(training.returns))
    assert result["stderr"] == pytest.approx(np.std(training.returns, ddof=1) / np.sqrt(1000))
    assert result["seconds"] > 0
    figure = training.figure()
    figure.savefig(io.BytesIO())
    assert list(figure.axes[0].lines[0].get_ydata()) == training.learned.history["best"]


def test_an_engine_reports_its_loop_or_that_it_has_none():
    found = discovery.train("cyclesmith/Stirling-v0", "q", dV="200 mL", test_episodes=2)
    assert found.to_json()["efficiency"] == pytest.approx(0.2913750875)
    stuck = discovery.train("cyclesmith/Stirling-v0", "q", steps=1, test_episodes=2)
    assert stuck.to_json()["efficiency"] is None
    assert "no working loop" in str(stuck)


@pytest.mark.parametrize(
    ("env_id", "agent", "settings", "message"),
    [
        (
            "Pendulum-v1",
            "q",
            {},
            r"does not suit Pendulum-v1.* Agents that do: schedule, ga, simple-ga, ppo\.",
        ),
        ("CartPole-v1", "q", {}, "finitely many states. Agents that do: schedule, ga, simple-ga, dqn,"),
        ("carnot", "q", {"noise": 0.01}, "finitely many states"),
        ("CartPol-v1", "q", {}, "Did you mean 'CartPole-v1'"),
        ("GridWorld-v0", "q", {}, "Did you mean 'cyclesmith/GridWorld-v0'"),
        ("CartPole-v9", "q", {}, "version `v9`"),
        ("absent_module:Thing-v0", "q", {}, "absent_module"),
        (GRID, "qq", {}, "Unknown agent 'qq'. Did you mean 'q'"),
        (GRID, "q", {"step": 5}, "Unknown Grid-World setting 'step'.* The agent q takes: steps, "),
        ("carnot", "q", {"discout": 0.5}, "'discout'.* takes: .*discount"),
        ("FrozenLake-v1", "q", {"colour": "red"}, "'colour'"),
        (GRID, "q", {"steps": "many"}, "steps must be a whole number"),
        (GRID, "q", {"discount": 2}, "discount must lie between 0 and 1"),
        (GRID, "q", {"seed": -1}, "seed must lie between"),
        (GRID, "q", {"evaluations": 0}, "evaluations must lie between"),
        (GRID, "q", {"test_episodes": 1}, "test_episodes must lie between"),
        (GRID, "q", {"resume": "folder"}, "Only the genetic agents"),
    ],
)
def test_bad_input_is_named(env_id, agent, settings, message):
    with pytest.raises(InputError, match=message):
        discovery.train(env_id, agent, **settings)


def test_ctrl_c_during_the_fresh_episodes_keeps_the_policy(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("discovery.training.play", interrupted)
    with pytest.raises(KeyboardInterrupt):
        discovery.train("cyclesmith/Carnot-v0", "q", dV=2e-4, out=tmp_path)
    loop = discovery.replay(
        discovery.engine("carnot", dV=2e-4), discovery.load_policy(tmp_path / "policy.npz")
    )
    assert loop.efficiency == pytest.approx(0.3972041936)
