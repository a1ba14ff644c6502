from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cycles.errors import InputError
from discovery.envs.water import slater_koster
from discovery.envs.water.parameters import load_parameters
from discovery.envs.water.slater_koster import parse

ROWS = [f"9*0.0 {-np.exp(-k / 4):.6f} 9*0.0 {np.exp(-k / 2):.6f}" for k in range(2, 13)]
SPLINE = ["Spline", "2 3.0", "2.0 1.0 0.5", "1.0 2.0 4 3 2 1", "2.0 3.0 1 0 0 0 0 -1"]
HYDROGEN = ["0.5, 12,1", "0 0.1 -0.2, 0, 0.3 0.5 0.4 0 0 1", "1.008, 19*1.0,", "20*1.0,", *ROWS, *SPLINE]


def changed(number, line):
    return "\n".join([*HYDROGEN[: number - 1], line, *HYDROGEN[number:]])


def write_set(folder, hydrogen):
    unlike = "\n".join([HYDROGEN[0], *HYDROGEN[2:]])
    oxygen = changed(2, "0 -0.3 -0.9 0 0.5 0.5 0.5 0 4 2")
    for name, text in {"H-H": hydrogen, "H-O": unlike, "O-H": unlike, "O-O": oxygen}.items():
        (folder / f"{name}.skf").write_text(text, encoding="utf-8")
    load_parameters.cache_clear()
    return folder


def test_reads_the_atom_and_the_rows_between_placeholders_and_the_last_point():
    file = parse("\n".join(HYDROGEN), same_element=True)
    assert file.element == slater_koster.Element(-0.2, 0.1, hubbard=0.4, electrons=1, mass=1.008)
    assert file.distances == pytest.approx(np.arange(2, 12) / 2)
    assert file.integrals[:, 19] == pytest.approx(np.exp(-file.distances), abs=1e-6)


def test_a_set_that_was_made_for_dftb3_is_refused():
    with pytest.raises(InputError, match="made for DFTB3"):
        parse("\n".join([*HYDROGEN, "<Notes>Fitted with the full DFTB3 model.</Notes>"]), same_element=True)


def test_repulsion_is_an_exponential_then_the_pieces_then_zero():
    repulsion = parse("\n".join(HYDROGEN), same_element=True).repulsion
    by_hand = [np.exp(-2 * 0.5 + 1) + 0.5, 4 + 3 / 2 + 2 / 4 + 1 / 8, 1 - 1 / 32, 0]
    assert repulsion(np.array([0.5, 1.5, 2.5, 3.5])) == pytest.approx(by_hand)


@pytest.mark.parametrize(
    "text",
    [
        "\r\n".join(HYDROGEN),
        "\n\n".join(HYDROGEN).replace(" ", "\t"),
        "\ufeff" + "\n".join([*HYDROGEN, "<Documentation>Köhler</Documentation>"]),
        changed(1, "5.0D-1 12"),
    ],
)
def test_other_spellings_give_the_same_table(text, tmp_path):
    plain = load_parameters(write_set(tmp_path, "\n".join(HYDROGEN))).table
    assert np.array_equal(load_parameters(write_set(tmp_path, text)).table, plain)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends before the grid"),
        (changed(1, "@ 0.5 12"), "line 1: expected 2 numbers"),
        (changed(1, "-0.5 12"), "line 1: the grid needs"),
        (changed(1, "0.5 5"), "at least 8 rows"),
        (changed(1, "0.5 1e15"), "line 16: expected 20 numbers"),
        (changed(3, "0 19*1.0"), "mass must be positive"),
        (changed(6, "19*0.0"), "line 6: expected 20 numbers"),
        (changed(6, "19*0.0 nan"), "line 6"),
        (changed(6, "999999999999*0.0"), "line 6"),
        (changed(16, ""), "no Spline section"),
        (changed(19, "1.0 1.9 4 3 2 1"), "must start where"),
        (changed(2, "0 0.1 -0.2 0 0.3 0.5 0.4 0 0 2"), "valence electrons"),
        (changed(18, "2.0 1e9 0.5"), "too large"),
        (changed(20, "2.0 1e9 1 0 0 0 0 -1"), "reach past"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_parameters(write_set(tmp_path, text))


def test_a_file_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="the limit"):
        load_parameters(write_set(tmp_path, " " * (slater_koster.MAX_FILE_BYTES + 1)))


def test_a_missing_file_says_where_to_get_it(tmp_path):
    with pytest.raises(InputError, match=r"O-O\.skf.*dftb\.org"):
        load_parameters(tmp_path)


WORDS = (
    st.floats().map(repr) | st.integers().map(str) | st.text("0123456789*.,-eD @\n", max_size=8) | st.text()
)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, len(HYDROGEN) - 1), st.integers(0, 9), WORDS), max_size=3))
def test_any_damage_gives_a_finite_table_or_our_own_error(tmp_path_factory, edits):
    lines = [line.split() for line in HYDROGEN]
    for line, place, word in edits:
        lines[line][place % len(lines[line])] = word
    folder = write_set(tmp_path_factory.getbasetemp(), "\n".join(map(" ".join, lines)))
    with suppress(InputError):
        assert np.isfinite(load_parameters(folder).table).all()
