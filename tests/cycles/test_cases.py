"""A formula is right wherever its cycle exists, and works in SymPy as it stands."""

import math

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import cycles
from cycles import Cycle, InputError, Leg, named, read_formula
from cycles.catalogue import summaries

AIR = cycles.substance("air", n=0.05)
DUAL = Cycle(
    "dual",
    "air",
    {"V": "1.5 L", "P": "1 bar"},
    [
        Leg("adiabatic", to={"V": "0.1 L"}),
        Leg("isochoric", to={"P": "P_3"}),
        Leg("isobaric", to={"V": "V_4"}),
        Leg("adiabatic"),
        Leg("isochoric"),
    ],
)
TRIANGLE = Cycle(
    "triangle",
    AIR,
    {"V": "1 L", "P": "1 bar"},
    [Leg("isochoric", ratio={"P": "p"}), Leg("linear", to={"P": "1 bar"}, ratio={"V": "v"}), Leg("isobaric")],
)
POLYTROPIC = Cycle(
    "polytropic",
    AIR,
    {"V": "1 L", "T": 300},
    [Leg("polytropic", ratio={"V": "v"}, exponent="m"), Leg("isobaric"), Leg("isochoric")],
)
RANGES = {"P_3": (1e5, 2e7), "V_4": (2e-5, 5e-3), "p": (0.2, 9), "v": (0.2, 9), "m": (0.3, 3), "n": (1, 1)}


def test_the_ordinary_case_comes_first_with_its_condition():
    assert DUAL.solution.legs[1].heat > 0 < DUAL.solution.legs[2].heat
    assert ", if " in str(DUAL).splitlines()[2] and "In other cases" in str(DUAL)
    formula = read_formula(DUAL.to_json()["efficiency"]["formula"])
    assert float(formula.subs({"P_3": 65e5, "V_4": 1.5e-4})) == pytest.approx(0.640181, abs=1e-6)
    assert float(formula.subs({"P_3": 30e5, "V_4": 2e-4})) == pytest.approx(0.378282, abs=1e-6)


@settings(max_examples=150)
@given(st.sampled_from([DUAL, TRIANGLE, POLYTROPIC]), st.randoms(use_true_random=False))
def test_a_formula_agrees_with_the_numbers_in_every_case(cycle, chance):
    values = {x: math.exp(chance.uniform(*map(math.log, RANGES[x]))) * 1.0123 for x in cycle.free}
    assert float(cycle.efficiency.subs(values)) == pytest.approx(
        cycle.with_values(**values).value(), abs=1e-7
    )


def otto(*directions, **values):
    ends = [{"ratio": {"V": "1/r"}}, {"to": {"T": "T_3"}}, {}, {}]
    steps = zip(["adiabatic", "isochoric"] * 2, ends, directions or [None] * 4, strict=True)
    legs = [Leg(process, direction=direction, **end) for process, end, direction in steps]
    return Cycle("otto", cycles.substance(gamma=1.5), {"V": "V_1", "T": "T_1"}, legs, values | {"r": 4})


def test_a_value_is_none_while_a_free_symbol_decides_the_case():
    """Compression doubles T. Below that, T_3 makes a heat pump, whose W/Q_in is 1 - 2."""
    assert otto().value() is otto(T_1=300).value() is None
    assert [otto(T_1=300, T_3=x).value() for x in (900, 500)] == pytest.approx([0.5, -1])
    assert otto("compression", "heating", "expansion", "cooling").value() == pytest.approx(0.5)


def test_a_value_is_given_where_the_cases_agree():
    """Gamma decides whether heat turns on the straight leg, but the work is the triangle's area."""
    legs = [
        Leg("isochoric", to={"P": "1.7 bar"}),
        Leg("linear", to={"P": "1 bar", "V": "2 L"}),
        Leg("isobaric"),
    ]
    triangle = Cycle("triangle", cycles.substance(n=1), {"V": "1 L", "P": "1 bar"}, legs)
    assert len(triangle.cases()) > 1
    assert (triangle.value("work"), triangle.value()) == (pytest.approx(35), None)


def test_with_too_many_cases_the_formula_is_nan_outside_its_own():
    legs = [Leg(("isochoric", "isobaric")[i % 2], ratio={"PV"[i % 2]: f"r_{i}"}) for i in range(12)]
    stairs = Cycle("stairs", AIR, {"V": 1e-3, "P": 1e5}, [*legs, Leg("isochoric"), Leg("isobaric")])
    values = dict.fromkeys(stairs.free, 1.2)
    formula = stairs.with_values(**values).efficiency
    assert float(formula.subs(values)) == pytest.approx(stairs.with_values(**values).value())
    assert formula.subs(values | {"r_3": 0.7}) is sympy.nan


@pytest.mark.parametrize("name", summaries())
def test_a_catalogue_formula_has_one_case_and_is_read_back(name):
    cycle = named(name)
    found = cycle.to_json()
    numbers = {x: cycle.solution.numbers[each] for x, each in cycle.solver_symbols.items()}
    numbers |= cycle.with_values(**numbers).to_json()["properties"]
    for quantity in cycle.solution.quantities:
        formula = read_formula(found[quantity]["formula"])
        assert float(formula.subs(numbers)) == pytest.approx(getattr(cycle.solution, quantity), 1e-12, 1e-9)
    assert not cycle.efficiency.has(sympy.Piecewise)


def test_the_obvious_use_of_sympy_works():
    formula, r = named("otto").efficiency, sympy.Symbol("r")
    assert formula.subs("r", 8).subs({"gamma": 2}).free_symbols <= {sympy.Symbol("gamma")}
    assert formula.diff(r).subs({r: 2, cycles.symbol("gamma"): 2}) == sympy.Rational(1, 4)
    assert read_formula("E*lambda + exp(1)").free_symbols == set(sympy.symbols("E lambda"))
    for text in ("__import__('os')", "x.y", "9**9**9**9", "Integral()", None):
        with pytest.raises(InputError):
            read_formula(text)


def test_a_decimal_amount_leaves_the_formula_exact():
    assert named("brayton", "air", n=34.52).efficiency == named("brayton", "air").efficiency
    assert not named("brayton", cycles.substance("air", n=34.52)).efficiency.atoms(sympy.Float)


def test_an_empty_loop_gives_its_limit():
    diesel = named("diesel", r=18, r_c=1, gamma=1.4)
    assert diesel.value() == pytest.approx(1 - 18**-0.4, abs=1e-9)
    assert diesel.efficiency == named("diesel").efficiency
    assert diesel.function()(r_c=[1, 2])[0] == pytest.approx(0.685304, abs=1e-6)
    assert named("carnot", T_c=300, T_h=300 + 1e-9).value() == pytest.approx(0, abs=1e-10)


def test_an_integral_that_stays_can_be_evaluated():
    legs = [Leg("heat-loss", to={"V": "20 L"}, K=0.3, span="10 L"), Leg("isobaric", to={"V": "10 L"})]
    cycle = Cycle(
        "pole", cycles.substance("ideal", gamma=2, n=1), {"V": "10 L", "T": 500}, [*legs, Leg("isochoric")]
    )
    assert cycle.value() == pytest.approx(0.318521, abs=1e-6)
    formula = read_formula(cycle.to_json()["efficiency"]["formula"])
    assert formula.has(sympy.Integral) and float(formula.subs(cycle.known).evalf()) == pytest.approx(
        cycle.value()
    )


def test_a_total_that_is_set_is_solved_for(run):
    assert run("derive otto --set efficiency=0.6 --set gamma=1.4 --json").json()["values"][
        "r"
    ] == pytest.approx(9.882118)
    assert named("otto", gamma=1.4).solve(efficiency="90 %").values["r"] == pytest.approx(10**2.5)
    assert named("reversed-carnot", T_h=298, cop_cooling=10.92).values["T_c"] == pytest.approx(273)
    with pytest.raises(InputError, match="depends on gamma, r"):
        named("otto", efficiency=0.6)
    with pytest.raises(InputError, match="for no value of r"):
        named("otto", gamma=1.4, efficiency=1.2)
    with pytest.raises(InputError, match="Set the one that you mean"):
        named("brayton-losses", "air", T_c=300, T_h=1200, eta_c=0.85, eta_t=0.85, efficiency=0.25)


def test_a_crossing_asks_for_no_value_that_cancels():
    otto, diesel = named("otto", gamma=1.4, r=10), named("diesel", gamma=1.4, r=18)
    cut_off = cycles.crossing(otto, diesel, "r_c", between=(1.1, 6))
    assert 1 - (cut_off**1.4 - 1) / (1.4 * (cut_off - 1) * 18**0.4) == pytest.approx(1 - 10**-0.4)


@pytest.mark.parametrize("gas", ["monatomic", "argon:van-der-waals", "argon"])
def test_three_properties_of_a_corner_fix_the_amount(gas):
    legs = [Leg("linear", to={"P": "2 kPa", "V": "7 L"}), Leg("isobaric", to={"V": "2 L"}), Leg("isochoric")]
    found = Cycle("three", gas, {"P": "5 kPa", "V": "2 L", "T": "310 K"}, legs).to_json()
    moles = found["values"].get("n") or found["values"]["mass"] / 0.039948
    assert moles == pytest.approx(0.00387975, rel=1e-6 if gas == "monatomic" else 1e-4)
    assert found["efficiency"]["value"] == pytest.approx(0.22830, abs=1e-4) and found["free"] == []


def test_messages_say_only_what_is_so():
    with pytest.raises(InputError, match="'4,6,8' is a list"):
        named("otto", r="4,6,8")
    with pytest.raises(InputError, match=r"No values of .* The first trial was"):
        cycles.derive("atkinson", r=8, r_e=4)
    with pytest.raises(InputError, match=r"The first trial was .*V_max = .* runs the wrong way"):
        cycles.derive("otto", r=0.5)


@pytest.mark.parametrize(
    ("quantity", "moved"), [("mean_effective_pressure", 5), ("second_law_efficiency", 0.3)]
)
def test_each_total_has_the_cases_that_it_needs(quantity, moved):
    """The largest volume passes to another corner, and the net work changes its sign."""
    legs = [
        Leg("isobaric", ratio={"V": "e"}),
        Leg("isochoric", ratio={"P": 0.5}),
        Leg("isobaric", to={"V": 3e-3}),
    ]
    legs += [Leg("isochoric", ratio={"P": 0.5}), Leg("isobaric"), Leg("isochoric")]
    cycle = Cycle("steps", AIR, {"P": 4e5, "V": 1e-3}, legs, {"e": 2}, reservoirs={"hot": 9e3, "cold": 20})
    expected = pytest.approx(cycle.with_values(e=moved).value(quantity))
    assert float(cycle.formula(quantity).subs(cycle.known | {"e": moved})) == expected
    assert cycle.function(quantity)(e=moved) == expected
