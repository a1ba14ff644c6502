import json

import numpy as np
import pytest

import discovery
from cycles.errors import InputError


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("heat-loss", 0.3381523875),
        ("carnot", 0.3997491286),
        ("stirling", 0.2913750875),
        ("otto", 0.6580048107),
    ],
)
def test_the_ga_reaches_the_certified_optimum(name, optimum):
    found = discovery.discover(name, seed=0)
    assert found.efficiency == pytest.approx(optimum, abs=1e-10)
    assert found.is_optimal
    assert "That is the certified optimum" in str(found)


@pytest.mark.parametrize("name", ["heat-loss", "variable-carnot", "continuous-carnot", "budget-carnot"])
def test_the_compiled_score_is_what_gymnasium_replays(name):
    found = discovery.discover(name, evaluations=4000)
    replayed = found.work if name == "budget-carnot" else found.efficiency
    assert replayed == pytest.approx(found.learned.score, rel=1e-11)


def test_the_optimum_only_says_when_to_stop():
    stopped = discovery.discover("stirling").learned
    longer = discovery.discover("stirling", target=1, evaluations=stopped.evaluations + 1000).learned
    assert longer.evaluations == stopped.evaluations + 1000
    for name, column in stopped.history.items():
        assert longer.history[name][: len(column)] == column


def test_a_short_search_says_how_far_it_fell_short():
    found = discovery.discover("heat-loss", evaluations=1500)
    result = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert (result["evaluations"], result["is_optimal"]) == (1500, False)
    assert f"{result['optimum']['efficiency'] - result['efficiency']:.2g} below" in str(found)
    assert found.figure().axes[1].lines[0].get_ydata()[-1] == pytest.approx(found.efficiency)


def test_a_count_may_be_a_float_that_is_whole():
    found = discovery.discover("heat-loss", evaluations=1.5e3, seed=np.int64(1))
    assert json.dumps([found.to_json()[key] for key in ("evaluations", "seed")]) == "[1500, 1]"
    with pytest.raises(InputError, match=r"seed must be a whole number, not 1\.5"):
        discovery.discover("heat-loss", seed=1.5)


def test_another_agent_can_search():
    assert discovery.discover("stirling", agent="q", dV=2e-4).is_optimal


def test_a_search_that_finds_no_working_loop_says_so():
    with pytest.raises(InputError, match="no working loop in 2 evaluations"):
        discovery.discover("carnot", evaluations=2)


def stepped_efficiency(engine, policy, steps):
    env = discovery.engine(engine, steps=steps).make()
    (observation, _), work, heat = env.reset(seed=1), 0, 0
    for _ in range(steps):
        observation, _, _, _, info = env.step(policy(observation))
        work, heat = work + info["work"], heat + info["heat_in"]
    return work / heat


def test_under_noise_the_figure_is_what_the_policy_achieves():
    found = discovery.discover("heat-loss", agent="ga", noise=0.1)
    assert found.efficiency == pytest.approx(
        stepped_efficiency(found.engine, found.policy, 20_000), abs=0.005
    )
    assert found.efficiency < found.loop.efficiency - 0.01
    assert (found.is_optimal, found.to_json()["efficiency"]) == (False, found.efficiency)
    assert f"Under sensor noise of 0.1, its efficiency is {found.efficiency:.4g}" in str(found)


@pytest.mark.parametrize("name", ["heat-loss", "otto"])
def test_noise_costs_the_default_agent_nothing(name, tmp_path):
    found = discovery.discover(name, noise=0.1)
    assert (found.is_optimal, found.under_noise.stderr, "reads no sensor" in str(found)) == (True, 0, True)
    found.policy.save(tmp_path / "policy.npz")
    policy = discovery.load_policy(tmp_path / "policy.npz")
    achieved = stepped_efficiency(found.engine, policy, 500 * policy.period)
    assert achieved == pytest.approx(discovery.optimum(name).efficiency, abs=1e-3)


@pytest.mark.parametrize("name", ["variable-carnot", "continuous-carnot", "budget-carnot"])
def test_under_noise_the_default_runs_the_loop_of_the_network_that_won(name):
    script, network = (discovery.train(name, x, evaluations=4000, noise=0.05) for x in (None, "ga"))
    assert (script.loop.start, script.loop.strokes) == (network.loop.start, network.loop.strokes)
    assert script.under_noise.score == pytest.approx(network.learned.score, rel=1e-11)
    assert np.ptp(script.returns) == 0 < np.ptp(network.returns)


def test_a_loop_longer_than_five_episodes_is_measured_under_noise():
    found = discovery.discover(discovery.engine("stirling", steps=3, noise=1e-4), agent="planner")
    assert found.efficiency == pytest.approx(0.2913750875)


def test_the_seed_draws_the_noise_of_the_trace():
    first, second = (discovery.discover("otto", agent="planner", noise=0.01, seed=x) for x in (0, 1))
    assert first.loop.legs == second.loop.legs
    assert (first.trace.P != second.trace.P).all()


@pytest.mark.parametrize(
    ("other", "cause"), [({"K": 0.1}, "K was 0.0"), ({"moves": "heating, cooling, hot-expansion"}, "moves")]
)
def test_a_policy_of_another_engine_is_refused(other, cause):
    found = discovery.discover("carnot", dV=2e-4)
    assert discovery.replay(discovery.engine(found.engine, noise=0.01, steps=50), found.policy).work > 0
    with pytest.raises(InputError, match=cause):
        discovery.replay(discovery.engine(found.engine, **other), found.policy)
    with pytest.raises(InputError, match="its actions are Discrete"):
        discovery.replay("CartPole-v1", found.policy)


def test_the_figure_shows_the_optimum_only_where_it_was_missed():
    for evaluations, is_shown in ((1500, True), (None, False)):
        diagram = discovery.discover("heat-loss", evaluations=evaluations).figure().axes[0]
        assert ("certified optimum" in diagram.get_legend_handles_labels()[1]) == is_shown


def test_a_sawtooth_is_drawn_and_named_as_one_group():
    found = discovery.discover(
        "carnot", moves="insulated-expansion, cold-compression, heating", K=0.2, T_h=700
    )
    labels = found.figure().axes[0].get_legend_handles_labels()[1]
    assert (len(found.loop.legs) > 10, len(labels), "sawtooth" in labels[1]) == (True, 3, True)
    assert found.to_json()["shape"] == "isothermal- [heat-loss+ isochoric+] isochoric-"


def test_without_a_certificate_a_search_on_fixed_steps_stops_at_the_best_loop_known():
    settings = {"loss": "30*(T - 300)**2", "T_h": 900, "dV": 1e-4}
    found = discovery.discover("carnot", agent="ga", evaluations=10**6, **settings)
    assert not found.optimum.certified and found.evaluations < 10**6 / 2
    assert found.efficiency == pytest.approx(found.optimum.efficiency)
