import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cycles import InputError
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import CONVENTIONAL, STATE, Parameter
from cycles.saving import write_atomically


def read(name, text):
    declared = CONVENTIONAL.get(name) or STATE.get(name.removeprefix("d")[0], Parameter(None))
    return declared.read(name, text)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("T_h", "226.85 degC", 500),
        ("T_c", "20 °C", 293.15),
        ("T", "20C", 293.15),
        ("T", "68 F", 293.15),
        ("T", "-40 degC", 233.15),
        ("P_1", "1.5 bar", 1.5e5),
        ("P_1", "1,5 bar", 1.5e5),
        ("P_offset", "1atm", 101325),
        ("P", "2 MPA", 2e6),
        ("V_max", "250 cm3", 2.5e-4),
        ("V", "250 cm³", 2.5e-4),
        ("dV", "50mL", 5e-5),
        ("dV", "50 ML", 5e-5),
        ("V", "1e-3m3", 1e-3),
        ("gamma", "5/3", 5 / 3),
        ("n", "1/22.4 mol", 1 / 22.4),
        ("a", "3.64 L^2 bar/mol^2", 0.364),
        ("eta", "85 %", 0.85),
    ],
)
def test_values_as_people_type_them(name, text, value):
    assert read(name, text) == pytest.approx(value, rel=1e-14)


@pytest.mark.parametrize(
    "text", ["1,500 bar", "3 kg", "hot", "", "1 m**9**9**9", "2 blorp", "nan", float("inf"), None]
)
def test_bad_values_are_refused(text):
    with pytest.raises(InputError):
        read("P", text)


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9**9",
        "x**1000000",
        "((x**100)**100)**100",
        "exp(exp(exp(10)))",
        "1e999",
        "1/0",
        "(-1)**0.5",
        "(" * 300 + "x" + ")" * 300,
        "-" * 1500 + "x",
        "x+" * 5000 + "x",
        "__import__('os').system('true')",
        "x.__class__",
        "[x for x in y]",
        "x if y else z",
        "x # y",
        "'x'",
        "1j",
    ],
    ids=lambda text: text[:24],
)
def test_what_is_not_plain_arithmetic_is_refused(text):
    with pytest.raises(InputError):
        parse_expression(text)


PIECES = [*"0129.,e+-*/^() x_°%²", "**", "exp(", "log(", "lambda", "bar", "degC", "cm3", "1e150", "\0"]
TEXTS = st.one_of(st.text(max_size=20), st.lists(st.sampled_from(PIECES), max_size=12).map("".join))


@settings(max_examples=500)
@given(TEXTS, st.sampled_from(["T", "P", "x"]))
def test_any_text_gives_a_result_or_our_error(text, name):
    with contextlib.suppress(InputError):
        assert parse_expression(text).is_real is not False
    with contextlib.suppress(InputError):
        assert math.isfinite(read(name, text))


@pytest.mark.parametrize("text", ["2 NL", "1 Nm3"])
def test_a_normal_volume_is_no_volume(text):
    with pytest.raises(InputError):
        read("V", text)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_atomically(tmp_path / "result", "old")
    with pytest.raises(UnicodeError):
        write_atomically(tmp_path / "result", "\ud800")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("result", "old")]
