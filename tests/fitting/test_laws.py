import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad, solve_ivp

import discovery
import fitting
from cycles import Trace
from cycles.errors import InputError
from cyclesmith.fitter_settings import fitter_settings

nR = 0.04 * 8.31446261815324
VOLUMES = np.linspace(1e-3, 3e-3, 120)


def noisy(V, P, noise=1e-3, seed=0):
    exact = np.array([V, P, P * V / nR])
    return Trace(*exact * (1 + noise * np.random.default_rng(seed).standard_normal(exact.shape)))


def boxed(curve, **options):
    """The curve, an isochore down to 1 bar, an isobar, and an isochore up."""
    share = np.linspace(0, 1, 41)[1:]
    first, last = curve(1e-3), curve(3e-3)
    V = np.r_[VOLUMES, 3e-3 + 0 * share, 3e-3 - 2e-3 * share, 1e-3 + 0 * share]
    P = np.r_[curve(VOLUMES), last + (1e5 - last) * share, 1e5 + 0 * share, 1e5 + (first - 1e5) * share]
    return noisy(V, P, **options)


def boxed_efficiency(curve):
    """For a monatomic gas that takes in heat all along the curve."""
    above = quad(curve, 1e-3, 3e-3)[0]
    return (above - 200) / (above + 1.5 * (3e-3 * curve(3e-3) - 100))


def holds(leg, **true):
    for name, value in true.items():
        found, error = leg.parameters[name]
        assert abs(found - value) < 4 * error < 0.1 * abs(value), name


def dip(V):
    return 1.5e8 * V + 300 / V


def test_a_curve_comes_back_with_its_form_its_errors_and_its_cycle():
    found = fitting.validate(boxed(dip), gas="monatomic")
    leg = found.fit.legs[0]
    assert [each.process for each in found.fit.legs] == ["empirical", "isochoric", "isobaric", "isochoric"]
    assert leg.form == sympy.sympify("Eq(P, c_0/V + c_1*V)")
    holds(leg, c_0=300, c_1=1.5e8)
    assert float(leg.equation.rhs.subs("V", 2e-3)) == pytest.approx(dip(2e-3), rel=1e-3)
    assert found.theory == pytest.approx(boxed_efficiency(dip), abs=4 * found.efficiency_stderr)
    assert float(found.formula.subs(found.fit.cycle.known)) == pytest.approx(found.theory)


def test_a_bump_without_noise_is_one_leg():
    P = 400 / VOLUMES + 4e4 * np.exp(-(((VOLUMES - 1.9e-3) / 3e-4) ** 2))
    (leg,) = fitting.fit(Trace(VOLUMES, P)).legs
    values = {name: each.value for name, each in leg.parameters.items()}
    assert values == pytest.approx({"c_0": 400, "c_1": 4e4, "V_0": 1.9e-3, "w": 3e-4})


@pytest.mark.parametrize("way", [1, -1])
def test_newtons_law_at_a_steady_speed_comes_back(way):
    V = VOLUMES[::way]
    path = solve_ivp(
        lambda V, T: -(nR * T / V + way * 800 * (T - 350)) / (1.5 * nR),
        V[[0, -1]],
        [900],
        t_eval=V,
        rtol=1e-10,
    )
    (leg,) = fitting.fit(noisy(V, nR * path.y[0] / V, 2e-4), gas="monatomic").legs
    assert leg.form == sympy.sympify("Eq(loss, c*(T - T_0))")
    holds(leg, c=800, T_0=350)


def test_an_engines_law_of_loss_is_recovered_from_its_trace():
    best = discovery.optimum("carnot", loss="1000*(T - T_c)")
    found = fitting.validate(best.trace, **fitter_settings(best.engine))
    lossy = [leg for leg in found.fit.legs if leg.process == "empirical"]
    assert [leg.parameters[x].value for leg in lossy for x in ("c", "T_0")] == pytest.approx([1000, 300] * 2)
    assert found.theory == pytest.approx(best.efficiency, abs=1e-8)
    assert "efficiency = " in str(found) and "loss = c*(T - T_0)" in str(found)


def test_forms_that_the_data_cannot_part_are_named():
    found = fitting.fit(noisy(VOLUMES, 2e5 + 3e5 * (1e3 * VOLUMES) ** -3.6), gas="monatomic")
    (leg,) = found.legs
    assert sympy.sympify("Eq(P, c_0 + c_1*V**m)") in [leg.form, *leg.other_forms]
    assert any("fits these forms about as well" in note for note in found.notes)
    assert leg.to_json()["other_forms"]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(1.5e5, 3e5), st.floats(2, 4), st.integers(0, 99))
def test_a_given_law_is_fitted_and_its_n_is_no_amount(floor, power, seed):
    trace = boxed(lambda V: floor + 4e5 * (1e3 * V) ** -power, seed=seed)
    found = fitting.fit(trace, gas="monatomic", law="(P - a)*V**n")
    assert [each.process for each in found.legs] == ["custom", "isochoric", "isobaric", "isochoric"]
    holds(found.legs[0], a=floor, n=power)
    assert found.parameters["n"].value == pytest.approx(0.04, rel=1e-3)


def test_a_given_law_has_a_cycle_and_its_symbols_can_be_set():
    found = fitting.validate(boxed(dip), gas="monatomic", law="(P - k*V)*V**m", m=1)
    assert list(found.fit.legs[0].parameters) == ["constant", "k"]
    holds(found.fit.legs[0], constant=300, k=1.5e8)
    assert found.theory == pytest.approx(boxed_efficiency(dip), abs=4 * found.efficiency_stderr)
    assert found.to_json()["legs"][0]["form"] == "V*(P - V*k) = constant"


def test_a_law_that_no_leg_follows_changes_nothing():
    found = fitting.fit(boxed(dip), gas="monatomic", law="P*exp(k*V)")
    assert found.legs[0].process == "empirical" and "No leg follows the law" in found.notes[-1]


@pytest.mark.parametrize(
    ("law", "cause"),
    [
        ("open('made', 'w')", "not arithmetic"),
        ("a*b", "in P, V or T"),
        ("log(V - P)", "cannot be evaluated"),
        ("exp(P)*V", "cannot be evaluated"),
        ("T + k*V", "needs temperatures"),
        ("P + a*V + b*V**2 + c*V**3 + d*V**4 + e*V**5 + f*V**6 + g*V**7", "limit is 6"),
    ],
)
def test_a_law_that_cannot_serve_is_refused_with_the_cause(law, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        fitting.fit(Trace(VOLUMES, dip(VOLUMES)), law=law)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(4))
def test_a_smooth_loop_is_harmonic_whatever_its_pace(seed):
    time = np.linspace(0, 4 * np.pi, 400)
    angle, fine = time + 0.1 * seed * np.sin(time), np.linspace(0, 2 * np.pi, 20001)

    def state(theta):
        return 2e-3 + 5e-4 * np.cos(theta), 1e5 + 2e4 * np.cos(theta + 2.4) + 3e3 * np.cos(2 * theta - 1)

    found = fitting.validate(noisy(*state(angle), seed=seed), gas="monatomic")
    (leg,) = found.fit.legs
    assert leg.process == "harmonic"
    holds(leg, V_0=2e-3, V_1=5e-4, P_0=1e5, P_1=2e4, phi_1=2.4, work=np.pi * 10 * np.sin(2.4))
    assert leg.parameters["P_2"].value == pytest.approx(3e3, rel=0.05)
    V, P = state(fine)
    heats = 1.5 * np.diff(P * V) + (P[1:] + P[:-1]) / 2 * np.diff(V)
    assert found.theory == pytest.approx(
        heats.sum() / heats[heats > 0].sum(), abs=4 * found.efficiency_stderr
    )


def test_a_real_stirling_engine_gets_its_work_in_closed_form(measured):
    columns = {"volume": "Vmeas:cm3", "pressure": "Pmeas:kPa", "V_offset": "124.02cm3", "P_offset": "1atm"}
    found = fitting.validate(measured / "stirling_ltd_arduino.csv", gas="air", **columns)
    holds(found.fit.legs[0], work=1.397e-3)
    assert found.theory == pytest.approx(found.efficiency, rel=0.05)


def test_a_long_sum_is_printed_with_the_digits_that_it_needs():
    P = 3e5 + 3e4 * np.sin(5000 * VOLUMES)
    lines = [x for x in str(fitting.fit(noisy(VOLUMES, P))).splitlines() if x.split()[1:3] == ["P", "="]]
    printed = sympy.lambdify("V", sympy.sympify(lines[-1].split("=")[1]))
    assert printed(VOLUMES) == pytest.approx(P, rel=3e-3)


def test_a_dead_volume_comes_back_as_a_pole():
    found = fitting.validate(boxed(lambda V: 1e5 + 400 / (V - 6e-4)), gas="monatomic")
    leg = found.fit.legs[0]
    assert found.theory == pytest.approx(found.efficiency, abs=4 * found.efficiency_stderr)
    assert leg.form == sympy.sympify("Eq(P, c_0 + c_1/(V - V_0))")
    holds(leg, c_0=1e5, c_1=400, V_0=6e-4)


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_loop_of_two_legs_has_a_cycle(noise):
    V = np.r_[VOLUMES, VOLUMES[-2::-1]]
    P = 3e5 + 2e10 * (V - 1e-3) * (3e-3 - V) * np.where(np.arange(len(V)) < len(VOLUMES), 1, -0.5)
    found = fitting.validate(noisy(V, P, noise), gas="monatomic")
    work, above = 40, 600 + 80 / 3  # By integration; the gas takes in heat all along the upper curve.
    assert found.theory == pytest.approx(work / (above + 1.5 * 600), rel=1e-5 + 10 * noise)
    assert str(found).startswith("Valid")


def test_a_given_law_that_is_a_listed_process_leaves_it_its_name_and_cycle():
    found = fitting.fit(boxed(dip), law="V")
    assert [leg.process for leg in found.legs] == ["empirical", "isochoric", "isobaric", "isochoric"]
    assert found.cycle is not None


def test_a_symbol_cannot_share_the_name_of_the_constant():
    with pytest.raises(InputError, match="Rename"):
        fitting.fit(boxed(dip), law="(P - constant)*V**m")


def test_two_long_sums_keep_their_own_factors_in_the_cycle():
    share, wave = np.linspace(0, 1, 41)[1:], 3e5 + 3e4 * np.sin(3000 * VOLUMES)
    V = np.r_[VOLUMES, 3e-3 + 0 * share, VOLUMES[-2::-1], 1e-3 + 0 * share]
    P = np.r_[wave + 1e5, wave[-1] + 1e5 * (1 - share), wave[-2::-1], wave[0] + 1e5 * share]
    found = fitting.validate(noisy(V, P, seed=3), gas="monatomic")
    assert found.theory == pytest.approx(found.efficiency, rel=1e-4)
