import json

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


def test_another_agent_can_search():
    assert discovery.discover("stirling", agent="q", dV=2e-4).is_optimal


def test_a_search_that_finds_no_working_loop_says_so():
    with pytest.raises(InputError, match="no working loop in 2 evaluations"):
        discovery.discover("carnot", evaluations=2)
