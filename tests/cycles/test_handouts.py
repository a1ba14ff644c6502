"""Figures, tables, LaTeX and the example notebook."""

import ast
import csv
import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from cycles import Cycle, InputError, Leg, derive, named, substance
from cycles.account.tables import DataTable
from cycles.diagrams import PV_LABELS, draw_legs, new_figure

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
CHARGE = {"T_c": 300, "V_max": 5e-4, "n": 0.02}
OTTO, DIESEL = named("otto", "air", r=8, T_h=1800, **CHARGE), named("diesel", "air", r=18, r_c=2, **CHARGE)
TURBINE = {
    "r": 12,
    "T_c": 300,
    "T_h": 1500,
    "eta_c": 0.85,
    "eta_t": 0.85,
    "epsilon": 0.9,
    "P_min": 1e5,
    "n": 1,
}
BRAYTON = named("brayton-regenerator", "air", **TURBINE)
SIDES = [Leg("isochoric", {"P": 2e5}), Leg("linear", {"P": 1e5, "V": 2e-3}), Leg("isobaric")]
TRIANGLE = Cycle("triangle", substance("monatomic", n=0.04), {"P": 1e5, "V": 1e-3}, SIDES)
SIX_LEGS = {
    "T_c": 300,
    "T_h": 500,
    "V_min": 2e-4,
    "V_max": 1e-3,
    "K": 0.4,
    "V_y": 3.6e-4,
    "V_x": 6.8e-4,
    "n": 0.04,
}
AWKWARD = "奥托 цикл دورة é γ \x07 $x_ 50% \\end{document} #&^~<"


def staircase():
    legs = [
        x
        for i in range(1, 30)
        for x in (Leg("isobaric", {"V": 1e-3 + 1e-4 * i}), Leg("isochoric", {"P": 4e5 - 1e4 * i}))
    ]
    return Cycle(
        "stairs", substance("air", n=0.1), {"P": 4e5, "V": 1e-3}, [*legs, Leg("isobaric"), Leg("isochoric")]
    )


def labels(axes):
    return {x.get_text(): x for x in axes.texts if x.get_text() and x.get_visible()}


def drawn(figure):
    FigureCanvasAgg(figure).draw()
    return figure


def test_the_corners_are_numbered_in_units_that_suit():
    pv = drawn(OTTO.figure("PV")).axes[0]
    assert (pv.get_xlabel(), pv.get_ylabel()) == ("V (L)", "P (kPa)")
    assert not pv.xaxis.get_offset_text().get_text()
    for number, state in enumerate(OTTO.solution.states, 1):
        assert labels(pv)[str(number)].xy == pytest.approx((state.V * 1e3, state.P / 1e3))
    x, y = pv.patches[0].get_xy().T
    assert np.trapezoid(y, x) == pytest.approx(OTTO.value("work"), rel=1e-3)  # kPa L = J
    assert OTTO.figure("PV", units="english").axes[0].get_ylabel() == "P (psia)"


def test_other_figures_keep_their_data_in_si():
    figure, (axes,) = new_figure()
    draw_legs(axes, [("isobaric", np.array([1e-3, 2e-3]), np.array([2e5, 2e5]))], PV_LABELS)
    ticks = {x.get_text(): x.get_position()[0] for x in drawn(figure).axes[0].get_xticklabels()}
    assert (axes.get_xlabel(), ticks["2"]) == ("V (L)", pytest.approx(2e-3))


@pytest.mark.parametrize(
    ("make", "marks"),
    [
        (lambda: OTTO, "1 2 3 4"),
        (lambda: BRAYTON, "1 2 2x 3 4 4x"),
        (lambda: TRIANGLE, "1 2 2a 3"),
        (staircase, "1 60"),
    ],
)
def test_no_label_lies_on_a_curve_and_the_legend_is_on_the_page(make, marks):
    figure = drawn(make().figure())
    assert set(marks.split()) <= set(labels(figure.axes[0]))
    for axes in figure.axes:
        boxes = [Text.get_window_extent(each) for each in labels(axes).values()]
        curves = [x.get_transform().transform_path(x.get_path()) for x in axes.lines]
        assert not any(curve.intersects_bbox(box, filled=False) for curve in curves for box in boxes)
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*x) for x in figure.legends[0].get_window_extent().corners())


def test_heat_is_marked_where_it_enters_leaves_and_turns():
    axes = drawn(TRIANGLE.figure("PV")).axes[0]
    assert labels(axes)["2a"].xy == pytest.approx((15 / 8, 112.5))
    assert labels(axes)[r"$Q_\mathrm{in}$"].xy[1] > 112.5 > labels(axes)[r"$Q_\mathrm{out}$"].xy[1]


def test_several_cycles_share_the_users_axes_and_units():
    axes = Figure().subplots()
    assert OTTO.figure("PV", axes) is DIESEL.figure(axes=axes) is axes.figure
    assert [x.get_text() for x in axes.get_legend().get_texts()] == ["otto", "diesel"]
    assert axes.dataLim.y1 * 1e3 == pytest.approx(DIESEL.solution.states[1].P)
    with pytest.raises(InputError, match="show V and P"):
        OTTO.figure("TS", axes)
    with pytest.raises(InputError, match="panel"):
        OTTO.figure("VT")


def test_a_name_in_any_script_is_drawn():
    cycle = replace(OTTO, name=AWKWARD)
    for figure in (cycle.figure("PV"), cycle.figure("PV", Figure().subplots())):
        figure.savefig(content := io.BytesIO(), format="svg")
        assert ElementTree.fromstring(content.getvalue()).tag.endswith("svg")


def test_tables_leave_as_csv_and_columns():
    legs = OTTO.table("legs")
    frame = pandas.DataFrame(legs.columns)
    assert frame["work (J)"].sum() == pytest.approx(OTTO.value("work"), rel=1e-12)
    pandas.testing.assert_frame_equal(pandas.read_csv(io.StringIO(legs.to_csv())), frame)
    assert OTTO.table(units="english").columns["T (R)"][0] == pytest.approx(540)
    assert derive("otto").table().columns["T (K)"][1] == "T_c*r**(gamma - 1)"
    with pytest.raises(InputError, match="no loop 2"):
        OTTO.table(loop=2)


def test_a_users_text_stays_text_in_a_table():
    table = DataTable(["@name", "x"], [["=1+1", -1.5], ['a,"b"\n<i>', 2.0]])
    rows = list(csv.reader(io.StringIO(table.to_csv())))
    assert rows == [["'@name", "x"], ["'=1+1", "-1.5"], ['a,"b"\n<i>', "2.0"]]
    assert "<i>" not in table._repr_html_()
    assert r"50\% \textbackslash{}end\{document\}" in DataTable(["name"], [[AWKWARD]]).to_latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(
    "make",
    [
        lambda: replace(OTTO, name=AWKWARD),
        lambda: DIESEL,
        lambda: BRAYTON,
        lambda: named("rankine", P_min=75e3, P_max=3e6, T_h=623),
        lambda: TRIANGLE,
        lambda: named("six-leg", "monatomic", **SIX_LEGS),
    ],
)
def test_the_latex_compiles_to_two_pages_at_most(make, tmp_path):
    Figure(figsize=(10, 4.4)).savefig(tmp_path / "cycle.png")  # The size of the diagrams, and quicker.
    (tmp_path / "page.tex").write_text(make().to_latex("cycle.png"), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace").stdout
    assert re.search(r"\([12] pages?,", log) and "Overfull" not in log, log


def test_the_notebook_runs_and_shows_each_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = json.loads((Path(__file__).parents[2] / "examples/from_cycle_to_handout.ipynb").read_text())
    names, shown = {}, []
    for cell in (x for x in notebook["cells"] if x["cell_type"] == "code"):
        *statements, last = ast.parse("".join(cell["source"])).body
        exec(compile(ast.Module(statements, []), "cell", "exec"), names)
        if (result := eval(compile(ast.Expression(last.value), "cell", "eval"), names)) is not None:
            shown.append(result._repr_html_() or result._repr_png_())  # What Jupyter asks for.
    assert sum(x[:4] == b"\x89PNG" for x in shown) == 3
    assert sum("0.564725" in x for x in shown if isinstance(x, str)) >= 1
    assert r"\begin{document}" in Path("otto.tex").read_text()
