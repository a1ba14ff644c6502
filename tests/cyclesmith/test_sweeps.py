import csv
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cycles
import cyclesmith
from cycles.errors import InputError
from cyclesmith.sweeps import points
from cyclesmith.sweeps.grid import plain_values, points_of


def test_two_names_give_a_table_a_file_and_a_plot(run):
    rows = run("derive otto --sweep r=4:8:3 --sweep gamma=1.4,5/3 --json").json()["rows"]
    grid = [(r, gamma) for r in (4, 6, 8) for gamma in (1.4, 5 / 3)]
    assert [(row["r"], row["gamma"]) for row in rows] == grid
    assert [row["efficiency"] for row in rows] == pytest.approx([1 - r ** (1 - gamma) for r, gamma in grid])
    with open("results/sweep-otto-1/sweep.csv") as file:
        assert [float(row["efficiency"]) for row in csv.DictReader(file)] == [x["efficiency"] for x in rows]
    curves = cyclesmith.load("results/sweep-otto-1").figure().axes[0].lines
    assert [list(curve.get_xdata()) for curve in curves] == [[4, 6, 8]] * 2


def test_values_have_units_and_a_failed_point_says_why(run):
    rows = run("derive carnot --set T_c=300 --sweep 'T_h=-73.15 degC:600 K:3' --json").json()["rows"]
    assert [row["T_h"] for row in rows] == pytest.approx([200, 400, 600])
    assert [row["efficiency"] for row in rows] == [None, pytest.approx(0.25), pytest.approx(0.5)]
    assert "T_h must be above T_c" in rows[0]["error"]


def test_a_bare_number_may_stand_beside_a_unit_that_would_not_change_it():
    assert points_of({"T_h": "400:600 K:3", "b": "0,2 mL"})[2] == {"T_h": "500 K", "b": "0"}


def test_a_refrigerator_has_a_cop_and_no_efficiency(run):
    rows = run("derive carnot --reversed --set T_c=300 --sweep T_h=400,600 --json").json()["rows"]
    assert [(row["cop_cooling"], "efficiency" in row) for row in rows] == [
        (pytest.approx(3), False),
        (pytest.approx(1), False),
    ]


def test_a_file_that_is_edited_meanwhile_is_swept_as_it_was(tmp_path):
    (path := tmp_path / "mine.toml").write_text('dV = "800 mL"')
    found = cyclesmith.sweep("optimum", path, {"K": [0, 0.1]}, progress=lambda *_: path.write_text("dV ="))
    assert [row["efficiency"] for row in found.rows] == pytest.approx([0.2913751] * 2)


def test_a_swept_target_gives_the_symbol_that_reaches_it():
    found = cyclesmith.sweep("derive", "otto", {"efficiency": [0.5, 0.6]}, gamma=1.4)
    assert (found.aim, [row["r"] for row in found.rows]) == ("r", pytest.approx([0.5**-2.5, 0.4**-2.5]))


def test_the_phase_diagram_tells_loops_of_as_many_legs_apart():
    shared = "hot-expansion, cold-compression"
    over = {
        "moves": [f"{shared}, insulated-{way}" for way in ("expansion", "compression")],
        "T_h": "500:700:2",
    }
    found = cyclesmith.sweep("optimum", "carnot", over, dV=1e-4)
    names = {row["cycle"] for row in found.rows}
    assert names == {
        "isothermal- isochoric+ isothermal+ adiabatic+ isochoric-",
        "isothermal- adiabatic- isochoric+ isothermal+ isochoric-",
    }
    figure = found.figure()
    assert len(set(figure.axes[1].collections[0].get_array().ravel().tolist())) == len(names)
    assert found.rows == cyclesmith.sweep("optimum", "carnot", over, dV=1e-4, workers=2).rows


def test_seeds_are_swept_on_a_users_file(run):
    Path("mine.toml").write_text('dV = "200 mL"\n')
    rows = run("discover mine.toml --sweep seed=0:2:3 --json --out here").json()["rows"]
    assert [(row["seed"], row["valid"]) for row in rows] == [(0, True), (1, True), (2, True)]
    assert [row["efficiency"] for row in rows] == pytest.approx([0.3972041936] * 3)
    assert len({row["evaluations"] for row in rows}) > 1
    assert Path("here/mine.toml").exists()


def test_a_killed_sweep_runs_only_what_is_left(tmp_path, monkeypatch):
    ran = []

    def counted(_, r, **__):
        if len(ran) == 2 and r == "3":
            ran.append("killed")
            raise KeyboardInterrupt
        ran.append(r)
        return {"efficiency": float(r)}

    monkeypatch.setitem(points.COMMANDS, "derive", counted)
    with pytest.raises(KeyboardInterrupt):
        cyclesmith.sweep("derive", "otto", {"r": "1:4:4"}, out=tmp_path)
    with open(tmp_path / "points.jsonl", "a") as journal:
        journal.write('[{"r": "3"}, {"effic')
    with pytest.raises(InputError, match="another 'gamma'"):
        cyclesmith.sweep("derive", "otto", {"r": "1:4:4"}, resume=tmp_path, gamma=1.4)
    rows = cyclesmith.sweep("derive", "otto", {"r": "1:4:4"}, resume=tmp_path).rows
    assert (ran, [row["efficiency"] for row in rows]) == (["1", "2", "killed", "3", "4"], [1, 2, 3, 4])


def test_a_spreadsheet_runs_no_text_of_ours():
    found = cyclesmith.sweep("derive", "otto", {"gas": ["air", "=cmd()"]}, r=8)
    assert found.to_csv().splitlines()[2].startswith("'=cmd()")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("derive otto --sweep r", "NAME=VALUE"),
        ("derive otto --sweep r=4:8", "LOW:HIGH:COUNT"),
        ("derive otto --sweep r=4,,8", "lacks a value"),
        ("derive otto --sweep r=4,8", "gamma"),
        ("derive otto --sweep r=4,8 --set r=5", "both set and swept"),
        ("derive otto --sweep r=4 --sweep r=5", "twice"),
        ("derive otto --sweep r=2:9:200 --sweep gamma=1.1:1.6:200", "10,000 points"),
        ("derive otto --sweep r=4 --sweep gamma=1.4 --sweep n=1", "one or two"),
        ("derive carnot --set T_c=50 --sweep T_h=100:300degC:3", "'100' has no unit"),
        ("optimum carnot --sweep dV=100,200mL", "'100' has no unit"),
        ("derive otto --workers 2", "needs --sweep"),
        ("optimum carnot --sweep T_h=1L:2L:3", "not a unit of"),
        ("optimum carnot --sweep Th=400,500", "Did you mean 'T_h'"),
    ],
)
def test_a_bad_sweep_gets_one_message_and_leaves_nothing(run, line, cause):
    status, out, err = run(line)
    assert (status, out, list(Path().iterdir())) == (2, "", [])
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("cycle", "over", "settings", "saves"),
    [
        ("otto", {"r": "0.5:30:24"}, {"T_c": 300, "T_h": 900, "gamma": 1.4}, True),
        (
            "brayton-losses",
            {"r": "2:30:6", "eta_c": "0.5:1:4"},
            {"T_c": 300, "T_h": 1000, "eta_t": 0.7, "gas": "air"},
            True,
        ),
        ("rankine", {"T_h": "500:900:20"}, {"P_min": 1e4, "P_max": 1e7}, True),
        ("otto", {"T_c": "200:400:5", "T_h": "1000:2000:5"}, {"greatest": "work:r", "gamma": 1.4}, False),
    ],
)
def test_the_shortcut_gives_the_rows_of_full_derivations(monkeypatch, cycle, over, settings, saves):
    derive, calls = cycles.derive, []
    monkeypatch.setattr(cycles, "derive", lambda *x, **named: calls.append(x) or derive(*x, **named))
    quick = cyclesmith.sweep("derive", cycle, over, **settings).rows
    assert (len(calls) < len(quick)) == saves
    monkeypatch.setattr("cyclesmith.sweeps.running.quick_rows", lambda *_, **__: [])
    assert quick == [pytest.approx(row) for row in cyclesmith.sweep("derive", cycle, over, **settings).rows]


def test_axes_and_headings_have_units(run):
    out = run("optimum stirling --sweep dV=2e-4,4e-4 --out here").out
    panels = cyclesmith.load("here").figure().axes
    assert ("dV (m^3)" in out, panels[1].get_xlabel(), panels[1].get_ylabel()) == (
        True,
        "dV (m³)",
        "work (J)",
    )


@pytest.mark.parametrize(
    "row", ["{}", "[]", '{"efficiency": "high"}', '{"work": 1, "values": 2}', '{"error": 0}', '{"wo']
)
def test_a_damaged_row_of_the_journal_is_run_again(tmp_path, row):
    first = cyclesmith.sweep("derive", "otto", {"r": [4, 8]}, gamma=1.4, out=tmp_path)
    with open(tmp_path / "points.jsonl", "a") as journal:
        journal.write(f'[{{"r": 8}}, {row}]\n')
    assert cyclesmith.sweep("derive", "otto", {"r": [4, 8]}, gamma=1.4, resume=tmp_path).rows == first.rows


@pytest.mark.parametrize(
    ("text", "count", "cause"), [("", 0, "damaged"), ("[", 5000, "damaged"), ("\n", 300_000, "200,000 lines")]
)
def test_what_is_no_journal_is_refused_and_kept(tmp_path, text, count, cause):
    (tmp_path / "points.jsonl").write_text(content := text * count)
    with pytest.raises(InputError, match=cause):
        cyclesmith.sweep("derive", "otto", {"r": [4, 8]}, gamma=1.4, resume=tmp_path)
    assert (tmp_path / "points.jsonl").read_text() == content


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.sampled_from([*"14,,::.-/( ", "e150", "e-320", "9" * 12, "nan", "inf", "K", "%", "²", "\0"]))
)
def test_any_text_gives_points_or_our_error(parts):
    with suppress(InputError):
        found = plain_values(points_of({"r": "".join(parts)}))
        assert 1 <= len(found) <= 10_000
        assert all(isinstance(point["r"], str) or abs(point["r"]) < 1e300 for point in found)


def test_the_printed_table_has_the_symbol_that_was_chosen():
    found = cyclesmith.sweep("derive", "otto", {"T_h": [1200, 2700]}, greatest="work:r", gamma=1.4, T_c=300)
    assert all(f"{ratio**1.25:.6g}" in str(found) for ratio in (4, 9))
