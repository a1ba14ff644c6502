"""Stationary points in closed form, against known results and a search by number."""

import math

import pytest

import cycles
from cycles import InputError, named

FINITE = {"T_c": 300, "T_h": 500, "kappa_h": "1 W/K", "kappa_c": 2}


@pytest.mark.parametrize("gas", ["ideal", "photon", "argon:van-der-waals", "nitrogen"])
def test_curzon_and_ahlborn_on_any_substance(gas):
    amount = {"n": 1} if "waals" in gas else {}
    found = cycles.derive("curzon-ahlborn", gas, **FINITE, **amount).to_json()
    assert found["efficiency"]["value"] == pytest.approx(0.22540333, abs=1e-8)
    assert found["power"]["value"] == pytest.approx(8.7170450, abs=1e-7)
    assert [found["states"][i]["T"]["value"] for i in (0, 2)] == pytest.approx([433.981, 336.160], abs=1e-3)


def test_their_formulas_are_derived(run):
    assert "efficiency = 1 - sqrt(T_c/T_h)" in run("derive curzon-ahlborn").out
    found = run("derive curzon-ahlborn --json").json()
    assert found["efficiency"]["formula"] == "1 - sqrt(T_c/T_h)"
    power = cycles.read_formula(found["power"]["formula"]).subs(
        {"T_c": 100, "T_h": 900, "kappa_h": 4, "kappa_c": 9}
    )
    assert float(power) == pytest.approx(36 / 25 * 20**2)


@pytest.mark.parametrize(
    ("name", "goal", "others"),
    [
        ("brayton", "work", {"n": 1}),
        ("otto", "work", {"n": 1}),
        ("brayton-losses", "work", {"n": 1, "eta_c": 0.8, "eta_t": 0.9}),
        ("brayton-losses", "efficiency", {"eta_c": 0.8, "eta_t": 0.9}),
    ],
)
def test_a_best_ratio_is_the_one_that_a_search_finds(name, goal, others):
    values = {"T_c": 290, "T_h": 1350, "gamma": 1.37, **others}
    searched = named(name, **values).optimise(["r"], goal, {"r": (1.5, 60)})
    closed = named(name).optimise(["r"], goal)
    assert float(closed.optima["r"].subs(values)) == pytest.approx(searched.values["r"], rel=1e-5)
    assert float(closed.formula(goal).subs(values | {"R": 8.31446261815324})) == pytest.approx(
        searched.value(goal)
    )


def test_the_command_takes_a_goal(run):
    found = run("derive brayton --gas air --greatest work:r --set T_c=300 --set T_h=1200 --json").json()
    assert found["values"]["r"] == pytest.approx(math.sqrt(128)) and found["efficiency"][
        "value"
    ] == pytest.approx(0.5)
    with pytest.raises(InputError, match="TOTAL:SYMBOLS"):
        cycles.derive("brayton", greatest="work")


def test_an_optimum_is_written_as_a_book_has_it():
    page = str(cycles.derive("otto", greatest="work:r"))
    assert "1 - sqrt(T_c/T_h)" in page
    assert "sqrt(gamma)" not in page
