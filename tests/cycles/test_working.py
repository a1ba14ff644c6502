"""A page is checked as a student would: each printed equality is worked out from the page's own numbers."""

import math
import re
from dataclasses import replace
from functools import cache

import pytest
import sympy
from CoolProp.CoolProp import PropsSI
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import hyp1f1, lambertw

from cycles import Cycle, Leg, Regenerator, derive, read_formula, substance
from cycles.account import Formula
from cycles.account.notation import page_text
from cycles.account.parts import with_parts_named

PISTON = {"T_c": 300, "T_h": 500, "V_min": 2e-4, "V_max": 1e-3, "n": 0.04}
OTTO = {"r": 8, "T_c": 300, "T_h": 1800, "V_max": 5e-4, "n": 0.02}
TURBINE = {"r": 12, "T_c": 298.15, "T_h": 1573.15, "eta_c": 0.85, "eta_t": 0.85, "P_min": 1e5, "n": 1}
STEAM = {"P_min": 1e4, "P_max": 15e6, "T_h": 873.15}
AIR = substance("air", n=0.04)
START = {"P": "1 bar", "V": "1 L"}


def own(*legs, gas=AIR, start=START, **options):
    return derive(Cycle("own", gas, start, legs, **options))


PAGES = {
    "otto": lambda: derive("otto", "air", **OTTO),
    "diesel": lambda: derive("diesel", "air", r=18, r_c=2, T_c=300, V_max=1e-3, n=0.04),
    "brayton": lambda: derive("brayton-regenerator", "air", epsilon=0.9, **TURBINE),
    "rankine": lambda: derive("rankine", **STEAM),
    "triangle": lambda: own(
        Leg("isochoric", ratio={"P": 2}),
        Leg("linear", START | {"V": "2 L"}),
        Leg("isobaric"),
        gas=substance("monatomic", n=0.04),
    ),
    "six-leg": lambda: derive("six-leg", "monatomic", K=0.4, V_y=3.6e-4, V_x=6.8e-4, **PISTON),
    "heat-loss": lambda: derive("heat-loss", "monatomic", K=0.4, **PISTON),
    "real gas": lambda: derive("otto", "argon:peng-robinson", **OTTO),
    "van der Waals": lambda: derive("ericsson", "argon:van-der-waals", r=3, T_c=300, T_h=700, P_min=1e6, n=1),
    "photons": lambda: derive("carnot", "photon", T_c=1000, T_h=1200, V_min=1, V_max=4),
    "cooler": lambda: derive("stirling-regenerator", "air", reverse=True, epsilon=0.9, **PISTON),
    "gas refrigerator": lambda: own(
        Leg("adiabatic", ratio={"P": 5}, efficiency=0.8),
        Leg("isobaric", {"T": 281.28}),
        Leg("adiabatic", {"P": 1e5}, efficiency=0.85),
        Leg("isobaric"),
        start={"P": 1e5, "T": 273.15},
        regenerator=Regenerator([2, 4], 0.3),
        flow=True,
    ),
    "refrigerator": lambda: derive("vapour-compression", P_min=1.4e5, P_max=8e5),
    "feedwater": lambda: derive("rankine-feedwater", P_mid=1.2e6, **STEAM),
    "turbine to a temperature": lambda: own(
        Leg("adiabatic", {"P": 3e6}, efficiency=0.8),
        Leg("isobaric", heat="3000 kJ/kg"),
        Leg("adiabatic", {"T": 500}, efficiency=0.87),
        Leg("duct"),
        gas="water",
        start={"P": 5e4, "x": 0},
        flow=True,
    ),
    "greatest power": lambda: derive("curzon-ahlborn", "air", T_c=300, T_h=500, kappa_h=1, kappa_c=2, n=1),
    "polytrope": lambda: own(
        Leg("polytropic", {"P": "8 bar"}, exponent=1.3),
        Leg("isobaric", heat=400),
        Leg("adiabatic"),
        Leg("isochoric"),
        gas=substance("ideal", n=0.04, c_v="19.5 + 0.004*T"),
    ),
    "own law": lambda: own(
        Leg("custom", {"V": "2 L"}, conserved="T*V/(V + 0.001)"), Leg("isobaric"), Leg("isochoric")
    ),
    "two losses": lambda: own(
        Leg("heat-loss", {"V": "0.2 L"}, K=0.1, span="1 L"),
        Leg("isochoric", {"T": 1500}),
        Leg("heat-loss", {"V": "1 L"}, K=0.2, span="1 L"),
        Leg("isochoric"),
    ),
    "names taken": lambda: own(
        Leg("adiabatic", ratio={"V": "1/eta"}),
        Leg("isochoric", {"T": "T_1"}),
        Leg("adiabatic"),
        Leg("isochoric"),
        start={"V": "V_2", "T": "T_2"},
        values={"eta": 6, "T_1": 1400, "T_2": 290, "V_2": 1e-3},
    ),
    "magnet": lambda: own(
        Leg("adiabatic", {"B": 3}),
        Leg("isochoric", {"T": 6}),
        Leg("adiabatic"),
        Leg("isochoric"),
        gas=substance("paramagnet", N=1e22),
        start={"B": 1.2, "T": 1},
    ),
    "turbojet": lambda: own(
        Leg("diffuser", work="-30 kJ/kg"),
        Leg("adiabatic", ratio={"P": 10}, efficiency=0.85),
        Leg("duct", {"T": 1400}, ratio={"P": 0.95}),
        Leg("adiabatic", drives=2, efficiency=0.9),
        Leg("nozzle"),
        Leg("isobaric"),
        start={"P": 3e4, "T": 230},
        flow=True,
    ),
    "cold room": lambda: derive("vapour-compression", P_min=2e5, P_max=1e6, hot=300, cold=270),
    "rubber": lambda: own(
        Leg("isothermal", {"L": 0.3}),
        Leg("isochoric", {"T": 350}),
        Leg("isothermal", {"L": 0.2}),
        Leg("isochoric"),
        gas=substance("rubber-band", k=0.01, L_0=0.1, C=1),
        start={"L": 0.2, "T": 300},
    ),
}
HANDED_IN = list(PAGES)[:6]
FLUIDS = {"water": "Water", "r134a": "R134a"}


@cache
def page(name):
    return replace(PAGES[name](), working=True)


class Student(dict):
    """Looks each name up on the page, and works with Python's own arithmetic."""

    def __init__(self, lines, fluid=None):
        super().__init__(
            tanh=math.tanh,
            log=math.log,
            exp=math.exp,
            sqrt=math.sqrt,
            LambertW=lambda z, k=0: lambertw(z, k).real,
        )
        self["hyper"], self.lines = lambda a, b, z: hyp1f1(*a, *b, z), {}
        for line in lines:
            label = line.label.removeprefix("best ") if isinstance(line.label, str) else page_text(line.label)
            if label.isidentifier():
                assert line.value is None or self.setdefault(label, line.value) == pytest.approx(
                    line.value
                ), label
                self.lines.setdefault(label, line.expression)
            elif function := re.fullmatch(r"(\w)\(T, (\w)\)", label):
                self[function[1]] = lambda T, V, x=line.expression, own=function[2]: self.work_out(
                    x, T=T, **{own: V}
                )
        for name in "TPvushx" if fluid else ():
            self[name] = lambda name=name, **given: look_up(fluid, name, given)

    def __missing__(self, name):
        return self.work_out(self.lines[name])

    def work_out(self, expression, **here):
        if integrals := expression.atoms(sympy.Integral):
            expression = expression.xreplace({x: sympy.Float(self.integral(x), 15) for x in integrals})
        hidden = {name: self.pop(name) for name in here if name in self}
        self.update(here)
        found = eval(str(expression) if integrals else page_text(expression), {"__builtins__": {}}, self)
        for name in here:
            del self[name]
        self.update(hidden)
        return found

    def integral(self, integral):
        ((variable, *ends),) = integral.limits
        return quad(
            lambda x: self.work_out(integral.function, **{variable.name: x}), *map(self.work_out, ends)
        )[0]


def look_up(fluid, wanted, given):
    if given.keys() == {"T", "h"}:  # CoolProp does not take this pair. Here it is steam below 1 MPa.
        P = brentq(lambda P: look_up(fluid, "h", {"P": P, "T": given["T"]}) - given["h"], 1e3, 1e6)
        return look_up(fluid, wanted, {"P": P, "T": given["T"]})
    keys = {"v": "D", "x": "Q"}
    state = [
        y for name, x in given.items() for y in (keys.get(name, name.upper()), 1 / x if name == "v" else x)
    ]
    return PropsSI(keys.get(wanted, wanted.upper()), *state, fluid) ** (-1 if wanted == "v" else 1)


def checked_equalities(derivation, account, values=()):
    lines = [x for x in with_parts_named(account.blocks) if isinstance(x, Formula)]
    student, count = Student(lines, FLUIDS.get(derivation.cycle.substance.name)), 0
    student.update(values)
    for line in lines:
        sides = [x for x in (line.label, *line.steps, line.expression) if isinstance(x, sympy.Expr)]
        is_definition = line.value is None and (
            line.reason == "with" or re.match(r"\w\(T, \w\)", str(line.label))
        )
        if is_definition or line.condition is not None:
            continue
        numbers = [*map(student.work_out, sides), *[line.value] * (line.value is not None)]
        assert numbers == pytest.approx(numbers[-1:] * len(numbers), rel=2e-6, abs=1e-9), line
        count += max(len(numbers) - 1, 0)
    return count


@pytest.mark.parametrize("name", PAGES)
def test_every_printed_equality_holds(name):
    derivation = page(name)
    assert checked_equalities(derivation, derivation.account()) > 20
    assert checked_equalities(derivation, replace(derivation, working=False).account()) > 5
    assert max(map(len, str(derivation).splitlines())) <= 120


@pytest.mark.parametrize("name", ["otto", "dual", "carnot", "lenoir", "brayton-regenerator", "lossy-carnot"])
def test_the_working_in_symbols_holds_for_numbers(name):
    derivation = derive(name, working=True)
    values = {x.name: derivation.cycle.solution.numbers[x] for x in derivation.cycle.solver_symbols.values()}
    assert checked_equalities(derivation, derivation.account(), values) > 20
    assert max(map(len, str(derivation).splitlines())) <= 120


def test_a_wrong_step_would_be_noticed():
    account = page("otto").account()
    spoilt = [
        replace(x, steps=[2 * x.steps[0]]) if isinstance(x, Formula) and x.steps else x
        for x in account.blocks
    ]
    with pytest.raises(AssertionError):
        checked_equalities(page("otto"), replace(account, blocks=spoilt))


def test_otto_reads_as_in_a_book():
    steps = [
        "efficiency = 0.564725 = 1 - r**(1 - gamma)",
        "gamma = 1.4",
        "c_v = R/(gamma - 1) = 20.7862 J/(mol K)",
        "T_2/T_1 = (V_1/V_2)**(gamma - 1) = r**(gamma - 1) = 2.2974",
        "Q_in = n*c_v*(T_3 - T_2)",
        "eta = 1 - Q_out/Q_in = 1 - (T_4 - T_1)/(T_3 - T_2)",
        "= 1 - (T_h*r**(1 - gamma) - T_c)/(T_h - T_c*r**(gamma - 1)) = 1 - r**(1 - gamma)",
    ]
    assert re.search(".*".join(map(re.escape, steps)), str(page("otto")), re.DOTALL)
    assert "= 0 J" not in str(page("otto"))
    assert "= 1 - (T_4 - T_1)/(gamma*(T_3 - T_2))" in str(page("diesel"))


def test_a_corner_that_is_given_by_its_own_symbol_needs_no_solving():
    legs = Leg("isochoric", {"P": "P_2"}), Leg("isothermal"), Leg("isobaric")
    assert "state 2: equation of state  T_2 = P_2*V_2/(n*R)" in str(replace(own(*legs), working=True))


@pytest.mark.parametrize("name", HANDED_IN)
def test_the_answer_comes_first(name):
    assert str(page(name)).splitlines()[2].startswith(f"efficiency = {page(name).cycle.value():.6g} = ")
    assert ("mean effective" in str(page(name))) == (name not in ("brayton", "rankine"))


def test_formulas_keep_their_structure():
    assert "efficiency = 1 - T_c/T_h\n" in str(derive("stirling-regenerator", epsilon=1))
    assert "efficiency = 0.4 = 1 - T_c/T_h\n" in str(
        derive("stirling-regenerator", epsilon=1, T_c=300, T_h=500)
    )
    assert "(1 - K)**((V_y - V_min)/(V_max - V_min))" in str(page("six-leg"))
    assert "net work = 50 J = P_1*(V_3 - V_1)*(r_1 - 1)/2" in str(page("triangle"))
    assert "efficiency = 0.164948 = 16/97" in str(page("triangle"))


@pytest.mark.parametrize(
    "gas",
    [
        substance("ideal", n=0.0407, gamma=1.3997),
        substance("ideal", n=0.0407, c_v=20.8123456789),
        substance("custom", helmholtz="20.8*T*(1 - log(T)) - 8.314*T*log(V)"),
    ],
)
def test_decimals_leave_no_debris(gas):
    derivation = derive("diesel", gas, T_c=293.15, working=True)
    text = str(derivation) + derivation.to_json()["efficiency"]["formula"]
    assert not re.search(r"\b1\.0\*|\de-1\d|(\d+\.\d+)\*\w+ - \1\b", text)
    values = {x.name: derivation.cycle.solution.numbers[x] for x in derivation.cycle.solver_symbols.values()}
    assert float(derivation.efficiency.subs(values)) == pytest.approx(derivation.cycle.solution.efficiency)


@pytest.mark.parametrize("name", ["otto", "brayton", "six-leg", "triangle"])
def test_json_has_a_short_form_that_its_definitions_make_whole(name):
    found = page(name).to_json()
    for total in ("efficiency", "work", "heat_in"):
        short, values = found[total]["short"], dict(found["values"])
        for each in short["definitions"]:
            values[each["name"]] = read_formula(each["formula"]).subs(values)
        assert float(read_formula(short["formula"]).subs(values)) == pytest.approx(found[total]["value"])
        assert max(len(each["latex"]) for each in (short, *short["definitions"])) < 300


def test_long_formulas_in_symbols_fit_the_line():
    for name in ("brayton-losses", "miller", "six-leg", "rankine-reheat", "reversed-ericsson"):
        assert max(map(len, str(derive(name, working=True)).splitlines())) <= 120


@pytest.mark.parametrize("name", ["otto", "brayton", "triangle", "van der Waals", "magnet", "turbojet"])
def test_the_equalities_hold_in_kilopascals_and_kilojoules(name):
    derivation = replace(page(name), units="metric")
    assert checked_equalities(derivation, derivation.account()) > 20
    assert "must be worked out in SI" not in str(derivation)


def test_english_units_are_those_of_the_books():
    values = {"r": 8, "T_c": "540 R", "T_h": "2000 R", "P_min": "14.7 psia", "mass": "1 lbm"}
    text = str(derive("brayton", "air", working=True, units="english", **values))
    for each in ("mass = 1 lbm", "R = 1.98588 Btu/(lbmol R)", "M = 28.9655 lbm/lbmol", "5.40395 psia ft^3"):
        assert each in text
    assert not re.search(r"\b(J|kg|mol|Pa|K)\b", text)
    assert "1 Btu = 778.169 lbf ft" in str(replace(page("rubber"), units="english"))
    assert "must be worked out in SI" in str(replace(page("polytrope"), units="english"))


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("cold room", "eta_II = COP_c*(T_hot - T_cold)/T_cold"),
        ("cold room", "T_cold = 270 K"),
        ("cold room", "x_4 = x(P=P_4, h=h_4) = 0.334428"),
        ("triangle", "state 2: isochoric from 1 V_2 = V_1"),
        ("otto", "state 4: isochoric to 1 V_4 = V_max"),
        ("turbojet", "T_5 = T_2 + T_4 - T_3"),
        ("cold room", "COP_c = -Q_in/W_net = (h_1 - h_4)/(h_2 + h_4 - h_1 - h_3)"),
        ("turbojet", "state 5: P as at 5s"),
        ("magnet", "Q_23 = N*B_2*mu*(tanh(B_2*mu/(k_B*T_2)) - tanh(B_2*mu/(k_B*T_3)))"),
        ("feedwater", "1 - (1 - y)*(h_6 - h_1)/(y*(h_9 - h_8) + (1 - y)*(h_5 - h_4))"),
    ],
)
def test_a_step_has_its_true_reason_and_a_books_form(name, step):
    assert step in " ".join(str(page(name)).split())


def test_a_rectangles_work_is_its_area_and_a_real_gas_has_its_two_energies():
    legs = (
        Leg("isochoric", ratio={"P": "a"}),
        Leg("isobaric", ratio={"V": "b"}),
        Leg("isochoric"),
        Leg("isobaric"),
    )
    assert "net work = P_0*V_0*(a - 1)*(b - 1)" in str(
        own(*legs, gas="ideal", start={"P": "P_0", "V": "V_0"})
    )
    assert "- n*c_v*(T_2 - T_1)" in str(derive("otto", "argon:van-der-waals", working=True, **OTTO))


@pytest.mark.parametrize(
    "make",
    [
        lambda: derive(
            "brayton-regenerator",
            "CO2",
            **TURBINE | {"r": 2.6, "T_c": 305.15, "T_h": 823.15, "P_min": 7.7e6},
            epsilon=0.95,
        ),
        lambda: page("cold room"),
    ],
)
def test_json_has_a_number_for_each_name_in_any_case_or_condition(make):
    found = make().to_json()
    values = found["values"] | found["properties"]
    totals = [each for each in found.values() if isinstance(each, dict) and "short" in each]
    assert any("Piecewise" in each["formula"] for each in totals)
    for each in totals:
        formula = read_formula(each["formula"])
        assert set(map(str, formula.free_symbols)) <= values.keys()
        assert float(formula.subs(values)) == pytest.approx(each["value"])
    assert all(read_formula(each).subs(values) == sympy.true for each in found["conditions"])


def test_a_diffuser_and_a_pressure_loss_are_shown_as_they_were_given():
    legs = [
        Leg("diffuser", ratio={"P": 8}),
        Leg("duct", {"T": 1400}, {"P": 0.95}),
        Leg("nozzle"),
        Leg("isobaric"),
    ]
    ramjet = Cycle("ramjet", substance("air", n=1), {"P": 3e4, "T": 230}, legs, flow=True)
    page = str(derive(ramjet, working=True))
    assert "diffuser compression" in page and "nozzle expansion" in page and "1-2 nozzle" not in page
    assert "r_2 = 0.95" in page
