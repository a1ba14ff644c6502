import errno
import json
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

import cycles
import cyclesmith
import fitting
from cyclesmith.animation import save_animation

OTTO = {"r": 8, "gamma": 1.4, "T_c": 300, "T_h": 1500, "V_max": 1e-3, "n": 0.04}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "$x_", r"$\frac{$ 5 \$"])
def test_a_users_name_stays_text_in_the_page_and_the_plots(tmp_path, name):
    otto = cycles.named("otto", **OTTO)
    cycle = cycles.Cycle(name, otto.substance, otto.start, otto.legs, otto.values)
    cyclesmith.save(cycle, tmp_path, formats=["svg", "pdf"], command=name)
    page = Page((tmp_path / "report.html").read_text())
    assert page.text.count(name) == 3
    assert "script" not in page.tags | Page((tmp_path / "cycle.svg").read_text()).tags
    assert {"math", "table", "img"} <= page.tags
    assert all(address.startswith("data:") for address in page.addresses)
    assert (tmp_path / "cycle.pdf").read_bytes().startswith(b"%PDF")


def test_jupyter_gets_typeset_formulas_and_tables():
    assert {"mfrac", "table"} <= Page(cycles.derive("carnot")._repr_html_()).tags


def test_the_saved_command_repeats_the_run(run):
    first = run("derive otto --set r=8 --set 'T_c=20 °C' --json --out first").json()
    assert json.loads(Path("first/result.json").read_text()) == first
    assert first["format_version"] == 1
    again = run(first["command"].removeprefix("cyclesmith").replace("first", "second")).json()
    assert again | {"command": ""} == first | {"command": ""}


def test_earlier_results_are_never_overwritten(run):
    assert run("derive otto --out here").status == 0
    before = {path: path.read_bytes() for path in Path("here").iterdir()}
    status, _, err = run("derive carnot --out here")
    assert (status, "earlier results" in err) == (2, True)
    assert {path: path.read_bytes() for path in Path("here").iterdir()} == before


def test_a_resumed_search_keeps_the_earlier_results(run):
    first = run("discover heat-loss --evaluations 1000 --out here --json").json()
    second = run("discover heat-loss --resume here --json").json()
    assert json.loads(Path("here/earlier-1/result.json").read_text()) == first
    assert second["efficiency"] > first["efficiency"]


def test_a_full_disk_is_found_before_the_search(run, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", full)
    assert run("discover carnot --out here") == (
        2,
        "",
        "Error: Cannot save results in here: No space left on device.\n",
    )


def test_a_disk_that_fills_later_does_not_lose_the_result(run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("cyclesmith.results.files.write_atomically", full)
    status, out, err = run("derive carnot --out here")
    assert (status, "1 - T_c/T_h" in out, "No space" in err) == (2, True, True)


def test_the_piston_moves(tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "text.latex.preamble": r"\undefined"}):
        save_animation(cycles.named("otto", **OTTO).trace(), tmp_path / "piston.gif")
    with Image.open(tmp_path / "piston.gif") as animation:
        assert animation.n_frames == 60


def test_a_derivation_saves_its_page_and_tables_but_replaces_no_file(run):
    assert run("derive otto --set r=8 --set T_c=300 --out here").status == 0
    assert Path("here/states.csv").read_text().splitlines()[1].split(",")[3] == "300.0"
    assert "cycle.png" in Path("here/working.tex").read_text()
    assert ".account .step" in Path("here/report.html").read_text()
    Path("mine").mkdir()
    Path("mine/legs.csv").write_text("mine")
    assert run("derive otto --out mine").status == 2 and Path("mine/legs.csv").read_text() == "mine"


def test_the_formulas_of_a_harmonic_loop_read_back():
    angle, noise = np.linspace(0, 2 * np.pi, 400), np.random.default_rng(0).normal(1, 1e-4, (3, 400))
    V, P = 1e-3 + 3e-4 * np.cos(angle), 1e5 + 2e4 * np.cos(angle + 1)
    fit = fitting.fit(cycles.Trace(*noise * [V, P, 3 * P * V]), gas="air")
    (leg,) = fit.to_json()["legs"]
    assert float(cycles.read_formula(leg["equation"]).rhs.subs("theta", -1)) == pytest.approx(1.2e5, rel=1e-4)
    formula = cycles.read_formula(fit.cycle.to_json()["work"]["formula"])
    assert formula.free_symbols == fit.cycle.work.free_symbols
