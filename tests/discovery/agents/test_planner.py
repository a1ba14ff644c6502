import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import discovery
from cycles.errors import InputError
from discovery.engines import MOVES

OTTO_MOVES = "insulated-compression, insulated-expansion, heating, cooling"
HARD_FOR_NETWORKS = [
    ({"dV": 8e-4, "T_h": 1000}, 1 - 5 ** (-2 / 3)),
    ({"moves": OTTO_MOVES, "T_h": 1200, "K": 0.2}, 0.5329153),
    (
        {"moves": "insulated-compression, insulated-expansion, cold-compression, heating", "T_h": 700},
        0.5575790,
    ),
]


@pytest.mark.parametrize(("engine", "best"), HARD_FOR_NETWORKS)
def test_the_default_hands_a_stalled_search_over_and_says_so(engine, best):
    found = discovery.discover("carnot", **engine)
    assert found.efficiency == pytest.approx(best, abs=1e-7)
    assert found.to_json()["found_by"] == "planner"
    assert "Its planner found it" in str(found)
    assert found.to_json()["learning_curve"]["best"][-1] == found.efficiency


@settings(max_examples=25)
@given(
    st.sets(st.sampled_from(list(MOVES)), min_size=4),
    st.sampled_from([1, 2, 5, 8]),
    st.sampled_from([0, 0.05, 0.5, 0.9]),
    st.floats(320, 1500),
)
def test_the_planner_finds_the_optimum_without_being_told_when_to_stop(moves, divisions, K, T_h):
    try:
        engine = discovery.engine("carnot", moves=sorted(moves), dV=8e-4 / divisions, K=K, T_h=T_h)
        discovery.optimum(engine)
    except InputError:
        assume(False)
    assert discovery.discover(engine, agent="planner", target=2).is_optimal


def test_the_default_reaches_curzon_and_ahlborns_power():
    found = discovery.discover("endoreversible")
    greatest = 2 / (1 + 2**0.5) ** 2 * (500**0.5 - 300**0.5) ** 2
    assert 0.995 * greatest < found.power <= greatest
    assert found.work == pytest.approx(found.optimum.work)


@pytest.mark.parametrize("agent", ["relay", "planner", "q", "schedule"])
def test_agents_pursue_the_engines_goal(agent):
    found = discovery.discover("carnot", agent=agent, goal="cop_cooling", dV=2e-4)
    assert found.cop_cooling == pytest.approx(1.4786997696, abs=1e-9)


def test_a_loop_longer_than_an_episode_is_found_and_called_so():
    found = discovery.discover(discovery.engine("stirling", steps=10), agent="planner")
    assert found.is_optimal
    assert "longer than an episode" in str(found)


def test_a_search_that_is_cut_short_after_the_handover_resumes_to_the_same_end(tmp_path):
    engine = discovery.engine("carnot", **HARD_FOR_NETWORKS[1][0])
    short = discovery.discover(engine, handover=2000, evaluations=2010, out=tmp_path)
    whole, resumed = (discovery.discover(engine, handover=2000, resume=x) for x in (None, tmp_path))
    assert (short.evaluations, short.is_optimal, resumed.is_optimal) == (2010, False, True)
    assert resumed.to_json()["learning_curve"] == whole.to_json()["learning_curve"]


def test_a_route_can_be_saved(tmp_path):
    found = discovery.discover("otto", agent="planner", T_h=600)
    found.policy.save(tmp_path / "policy.npz")
    loop = discovery.replay(found.engine, discovery.load_policy(tmp_path / "policy.npz"))
    assert loop.strokes == found.loop.strokes


def test_a_deep_agent_refuses_a_timed_engine():
    pytest.importorskip("stable_baselines3", reason="needs the deep extra")
    with pytest.raises(InputError, match=r"no timed engine\. Agents that do: relay, planner"):
        discovery.discover("endoreversible", agent="ppo")


def test_the_planner_refuses_an_engine_without_a_fixed_step():
    with pytest.raises(InputError, match=r"one fixed step.*Agents that do: relay, schedule, ga"):
        discovery.discover("continuous-carnot", agent="planner")


def test_the_planner_charts_no_more_states_than_a_certificate_allows():
    moves = [*MOVES, "isobaric-expansion"]
    assert discovery.discover("carnot", agent="planner", moves=moves, dV=8e-4).agent.states == 200_000
