"""Heat is counted at the reservoirs, and a regenerator is a counterflow exchanger."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cycles
from cycles import Cycle, InputError, Leg, Regenerator, named

VOLUMES = {"V_min": 1e-3, "V_max": 2e-3, "n": 1}


def both_routes(cycle, quantity):
    value = cycle.value(quantity)
    assert float(cycle.formula(quantity).subs(cycle.known)) == pytest.approx(value, abs=1e-9)
    return value


@pytest.mark.parametrize(("epsilon", "cop"), [(1, 0.345291), (0.9, 0.128887), (0, -1.81875)])
def test_a_stirling_cooler(epsilon, cop):
    cooler = named("reversed-stirling-regenerator", "monatomic", T_c=77, T_h=300, epsilon=epsilon, **VOLUMES)
    assert both_routes(cooler, "cop_cooling") == pytest.approx(cop, abs=5e-6)
    assert both_routes(cooler, "cop_heating") == pytest.approx(cop + 1, abs=5e-6)
    assert ("no net cooling" in str(cooler)) == (cop < 0)
    other = cooler.formula("cop_cooling").subs(cooler.known | {"epsilon": 0.9})
    assert float(other) == pytest.approx(0.128887, abs=1e-6)


def test_reversed_ericsson_gives_no_cooling():
    cycle = named("reversed-ericsson", "air", T_c=250, T_h=300, r=2)
    assert both_routes(cycle, "cop_cooling") == pytest.approx(-0.049433, abs=1e-6)


def stirling_cooler():
    legs = [
        Leg("isothermal", to={"V": 2e-3}),
        Leg("isochoric", to={"T": 300}),
        Leg("isothermal"),
        Leg("isochoric"),
    ]
    return Cycle("cooler", cycles.substance("monatomic", n=1), {"V": 1e-3, "T": 200}, legs)


def test_overlapping_temperatures_ask_for_the_reservoirs():
    with pytest.raises(InputError, match="reservoirs"):
        cycles.derive(stirling_cooler())
    assert stirling_cooler().value("work") < 0 and "reservoirs" in str(stirling_cooler())


def test_a_leg_changes_reservoir_where_it_passes_its_temperature():
    """Heat enters from 200 K to 450 K, and leaves from 900 K down to 400 K."""
    cooler = named("reversed-otto", r=4, gamma=1.5, T_c=200, T_h=900, n=1, V_max=1, hot=500, cold=250)
    assert both_routes(cooler, "cop_cooling") == pytest.approx((50 - 100) / (500 - 250))
    assert both_routes(cooler, "entropy_generated") > 0


def test_a_reservoir_that_cannot_serve_is_refused():
    with pytest.raises(InputError, match="above the hot reservoir"):
        cycles.derive("otto", r=8, gamma=1.4, T_c=300, T_h=1500, hot=1400)


@pytest.mark.parametrize(("epsilon", "efficiency"), [(0, 0.575109), (0.8, 0.436427), (1, 0.411613)])
def test_past_the_crossover_a_regenerator_cools_the_compressed_gas(epsilon, efficiency):
    values = {"T_c": 300, "T_h": 1200, "r": 20, "eta_c": 1, "eta_t": 1, "epsilon": epsilon}
    cycle = named("brayton-regenerator", "air", **values)
    assert both_routes(cycle, "efficiency") == pytest.approx(efficiency, abs=1e-6)
    T_2, T_4 = 300 * 20 ** (2 / 7), 1200 / 20 ** (2 / 7)
    exits = [cycle.to_json()["regenerator"][f"{x}_exit"]["T"]["value"] for x in ("heated", "cooled")]
    assert exits == pytest.approx([T_2 + epsilon * (T_4 - T_2), T_4 - epsilon * (T_4 - T_2)])


@pytest.mark.parametrize(
    ("cooling", "warming", "regenerator"),
    [
        ([308.15, 281.28], [], Regenerator([3, 5])),
        ([308.15, 281.28], [], Regenerator([3, 5], 0.4343)),
        ([308.15, 281.28], [246.28], Regenerator([3, 6], 0.4343)),
        ([281.28], [], Regenerator([2, 4], 0.4343)),
    ],
)
def test_the_standard_gas_refrigerator(cooling, warming, regenerator):
    legs = [
        Leg("adiabatic", ratio={"P": 5}, efficiency=0.8),
        *(Leg("isobaric", to={"T": T}) for T in cooling),
    ]
    legs += [
        Leg("adiabatic", efficiency=0.85),
        *(Leg("isobaric", to={"T": T}) for T in warming),
        Leg("isobaric"),
    ]
    gas = cycles.substance("air", mass=1)
    fridge = Cycle("gas refrigerator", gas, {"P": 1e5, "T": "0 degC"}, legs, regenerator=regenerator)
    assert both_routes(fridge, "cop_cooling") == pytest.approx(0.478, abs=5e-4)
    found = fridge.to_json()["regenerator"]
    assert found["effectiveness"]["value"] == pytest.approx(0.434, abs=5e-4)
    assert found["heated_inlet"]["T"]["value"] == pytest.approx(246.28, abs=0.02)


@settings(max_examples=40)
@given(st.sampled_from(sorted(cycles.catalogue.summaries())), st.booleans(), st.data())
def test_no_loop_beats_carnot_and_no_value_gives_a_traceback(name, backwards, data):
    try:
        cycle = named(f"reversed-{name}" if backwards else name)
        ordinary = {x: float(cycle.solution.numbers[cycle.solver_symbols[x]]) for x in cycle.free}
        edges = st.sampled_from([1.0, 2.0, 0.0, 1 + 1e-6])
        values = {
            x: data.draw(st.just(y) | st.just(y) | st.floats(y / 2, 2 * y)) for x, y in ordinary.items()
        }
        values[data.draw(st.sampled_from(sorted(values)))] *= data.draw(st.just(1.0) | edges)
        if "T_c" in values and "T_h" in values and data.draw(st.integers(0, 5)) == 0:
            values["T_h"] = values["T_c"] * (1 + data.draw(st.sampled_from([1e-15, 1e-12, 1e-9])))
        values |= {
            x: data.draw(st.just(values[x]) | edges) for x in values.keys() & {"r_c", "alpha", "K", "gamma"}
        }
        derivation = cycles.derive(cycle, **values)
    except InputError:
        return
    found = derivation.to_json()
    assert str(derivation)
    hot, cold = (found["reservoirs"][x]["value"] for x in ("hot", "cold"))
    if "cop_cooling" in found:
        assert found["cop_cooling"]["value"] * (hot - cold) <= cold * (1 + 1e-4)
    else:
        assert found["efficiency"]["value"] <= 1 - cold / hot + 1e-9
    assert found["entropy_generated"]["value"] >= -1e-9 * found["heat_in"]["value"]
