import subprocess
import sys
from pathlib import Path

import pytest
import sympy

import cyclesmith

ENGINE = "--set T_c=300 --set 'T_h=226.85 degC' --set V_min=200mL --set V_max=1e-3 --set gamma=5/3"


def value_of(formula, values):
    names = {name: sympy.Symbol(name) for name in values}
    return float(sympy.sympify(formula, names).evalf(subs={names[name]: values[name] for name in names}))


def test_the_main_job(run):
    found = run("discover heat-loss --json --out run").json()
    assert found["efficiency"] == pytest.approx(0.3381523875, abs=1e-10)
    assert (found["valid"], found["cycle"], found["optimum"]["certified"]) == (True, "six-leg", True)
    assert [leg["process"] for leg in found["legs"]] == ["isothermal", "heat-loss", "isochoric"] * 2
    assert [found["legs"][i]["parameters"]["K"]["value"] for i in (1, 4)] == pytest.approx(
        [0.4] * 2, abs=1e-6
    )
    assert value_of(found["theory"]["formula"], found["values"]) == pytest.approx(0.3381523875, abs=1e-6)
    assert found["thesis"]["value"] == pytest.approx(0.3109203263, abs=1e-10)
    assert found["refined"]["efficiency"] == pytest.approx(0.338313, abs=1e-6)
    assert Path("run/trace.csv").read_text().startswith("V (m^3),P (Pa),T (K)\n")
    assert Path("run/cycle.png").read_bytes().startswith(b"\x89PNG")
    assert "beats the Heat Loss cycle" in Path("run/report.html").read_text()
    assert run("validate run/trace.csv --json").json()["efficiency"] == pytest.approx(0.3381523875, abs=1e-6)
    assert run("validate run/trace.csv --set T_h=450").status == 1


@pytest.mark.parametrize(
    ("engine", "efficiency"), [("carnot", 0.3997491286), ("stirling", 0.2913750875), ("otto", 0.6580048107)]
)
def test_textbook_engines_give_their_cycles(run, engine, efficiency):
    found = run(f"discover {engine} --json").json()
    assert (found["cycle"], found["valid"]) == (engine, True)
    assert [found["efficiency"], found["theory"]["value"]] == pytest.approx([efficiency] * 2, abs=1e-9)
    assert Path(f"results/{engine}-1/result.json").exists()


def test_discover_says_what_the_fitter_was_told(run):
    out = run("discover stirling --set dV=0.4L --gas air").out
    assert "told the substance (air)" in out
    assert "blind" not in out


def test_the_thesis_cycle_is_no_rival_where_the_engine_cannot_run_it(run):
    line = "discover heat-loss --set K=0.2 --json --set moves=insulated-expansion,cold-compression,"
    assert run(line + "heating").json()["thesis"] is None
    assert run(line + "hot-expansion").json()["thesis"]["value"] == pytest.approx(0.319621, abs=1e-6)


def test_discover_repeats_the_caveats_of_the_optimum_and_calls_no_cut_off_a_limit(run):
    engine = (
        "carnot --set T_h=700 --set moves=insulated-compression,insulated-expansion,cold-compression,heating"
    )
    notes, out = run(f"optimum {engine} --continuous --json").json()["notes"], run(f"discover {engine}").out
    assert notes
    assert all(note in out for note in notes)
    assert f"refined as dV goes to 0  {1 - 300 / 700:.10f}" in out


def test_a_timed_engine_gives_back_its_conductances(run):
    found = run("discover endoreversible --set kappa_h=3 --set kappa_c=0.5 --json").json()
    assert [leg["process"] for leg in found["legs"]] == ["isothermal", "adiabatic"] * 2
    assert (found["valid"], found["goal"]) == (True, "power")
    assert found["conductances"] == pytest.approx({"hot": 3, "cold": 0.5}, rel=1e-6)
    assert abs(found["conductances"]["hot"] - 3) < 3 * found["conductances_stderr"]["hot"] < 1e-4
    assert found["power"] == pytest.approx(1.5 * ((500**0.5 - 300**0.5) / (3**0.5 + 0.5**0.5)) ** 2, rel=5e-3)


def test_a_refrigerator_and_a_quantum_engine_go_through_the_chain(run):
    fridge = run("discover carnot --set goal=cop_cooling --set dV=0.2L --json").json()
    assert (fridge["valid"], fridge["cop_cooling"]) == (True, pytest.approx(1.4786997696))
    assert fridge["efficiency"] is None
    levels = run("discover two-level --json").json()
    assert (levels["valid"], levels["power"]) == (True, pytest.approx(0.0092884339, rel=5e-3))


def test_derive(run):
    assert "efficiency = 1 - T_c/T_h\n" in run("derive carnot").out
    assert run("derive carnot --json").json()["efficiency"]["value"] is None
    found = run(f"derive heat-loss {ENGINE} --set K=0.4 --json").json()
    assert value_of(found["efficiency"]["formula"], found["values"]) == pytest.approx(0.3109203263, abs=1e-9)
    assert (found["work"]["value"], found["free"]) == (None, ["n"])
    fridge = run("derive carnot --reversed --set T_c=273 --set T_h=298 --json").json()
    assert fridge["cop_cooling"]["value"] == pytest.approx(10.92)


def test_list_names_every_kind(run):
    names = run("list --json").json()
    assert "otto" in names["cycles"]
    assert "photon" in names["substances"]
    assert len(names["environments"]) == len(names["engines"]) + 3
    assert all(names["environments"].values())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("derive oto", "Did you mean 'otto'"),
        ("discover heatloss", "Did you mean 'heat-loss'"),
        ("discover carnot --set T_h=200", "T_h"),
        ("discover carnot --set dV=3e-4", "divide"),
        ("discover carnot --agent gaa", "Did you mean 'ga'"),
        ("discover carnot --set seed=1", "not given with --set"),
        ("discover carnot --resume nowhere", "no such folder"),
        ("discover carnot --out empty.csv/below", "Cannot save"),
        ("derive otto --set r", "NAME=VALUE"),
        ("derive carnot --set T_c=500 --set T_h=300", "T_h must be above T_c"),
        ("derive otto --out new --format bmp", "figure format"),
        ("derive missing.toml", "No such file"),
        ("fit missing.csv", "missing.csv"),
        ("fit empty.csv", "empty"),
        ("reproduce heat", "Unknown table"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, line, cause):
    Path("empty.csv").touch()
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert list(Path().iterdir()) == [Path("empty.csv")]


def test_reproduce_sets_ours_beside_the_thesis(run):
    rows = run("reproduce heat-loss --json").json()["rows"]
    assert all(row["ours"] == pytest.approx(row["thesis"], abs=1e-3) for row in rows if row["thesis"])
    assert Path("results/reproduce-heat-loss-1/figure-4.10.png").exists()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", "sympy numpy"), ("derive otto", "numba matplotlib"), ("list", "torch distributed")],
)
def test_heavy_libraries_load_only_when_needed(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "cyclesmith", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert {row.split("|")[-1].strip() for row in log.splitlines()}.isdisjoint(unwanted.split())


def test_reproduce_draws_the_figures_of_the_heat_engines(run):
    table = run("reproduce --evaluations 50000 --json --out here").json()
    rows, (note,) = table["rows"], table["notes"]
    assert "for: variable-carnot; continuous-carnot; variable-carnot, K = 0.4. The others" in note
    assert len(rows) == 13
    for row in rows:
        least = (
            row["optimum"] - 1e-10 if "dV" in row["task"] else min(row["thesis"], 0.398)
        )  # on this small budget
        assert least <= row["ours"] <= row["optimum"] + 1e-10, row
    figures = {path.stem.removeprefix("figure-") for path in Path("here").glob("*.png")}
    assert figures == {"4.3", "4.4", "4.5", "4.6", "4.9", "4.10"}


def test_reproduce_notices_a_published_figure_above_the_optimum(run):
    (note,) = run("reproduce control --evaluations 40 --json").json()["notes"]
    assert "Grid-World, probabilistic" in note


def test_a_trace_too_noisy_to_fit_does_not_convict_the_engine(run):
    found = run("discover heat-loss --set noise=0.1 --set dV=100mL --json").json()
    assert found["valid"] and "first law" in [check["name"] for check in found["unchecked"]]


def test_a_timed_engine_that_loses_heat_is_valid():
    found = cyclesmith.discover("endoreversible", loss="c*(T - T_c)", c=50, dV=1e-4, agent="planner")
    assert found.valid
    assert found.efficiency < found.validation.efficiency  # The trace hides heat that came in and was lost.
