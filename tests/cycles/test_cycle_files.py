import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cycles
from cycles import InputError
from cycles.account.notation import as_text

OTTO = """
[substance]
gamma = 1.4
n = 1
[start]
V = "1 L"
T = 300
[[leg]]
process = "adiabatic"
to = { V = "0.125 L" }
[[leg]]
process = "isochoric"
to = { T = "T_h" }
[[leg]]
process = "adiabatic"
[[leg]]
process = "isochoric"
[values]
T_h = "1500 K"
"""


@pytest.fixture(scope="module")
def derive(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "cycle.toml"

    def from_text(text, *changes, **values):
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        path.write_bytes(text.encode())
        return cycles.derive(path, **values)

    return from_text


def test_settings_override_the_file(derive):
    assert derive(OTTO).cycle.value() == pytest.approx(1 - 8**-0.4)
    assert derive(OTTO, gamma="5/3", T_h=2000).cycle.value() == pytest.approx(0.75)
    assert derive(OTTO, gas="monatomic").to_json()["work"]["value"] == pytest.approx(
        0.75 * 1.5 * 8.314462618 * 300
    )


def test_a_file_from_windows_reads_the_same(derive):
    assert derive("\ufeff" + OTTO, ("\n", "\r\n")).to_json() == derive(OTTO).to_json()


def test_a_reversed_file_has_coefficients_of_performance(derive):
    found = derive("reversed = true\n" + OTTO).to_json()
    assert found["cop_cooling"]["value"] == pytest.approx(1 / (8**0.4 - 1))
    assert "cop_cooling" not in derive(OTTO).to_json()


def test_what_is_free_is_named_and_the_rest_is_given(derive):
    found = derive(OTTO, ('to = { T = "T_h" }', ""), ('T_h = "1500 K"', "")).to_json()
    assert found["free"] == ["T_3"]
    assert found["efficiency"]["value"] == pytest.approx(1 - 8**-0.4)
    assert found["work"]["value"] is None
    assert "T_3" in found["work"]["formula"]


@pytest.mark.parametrize("name", ["gamma", "S", "N", "Q", "E", "I", "lambda", "k", "x", "ρ"])
def test_any_name_serves_as_a_symbol(derive, name):
    found = derive(OTTO, ('"0.125 L"', f'"1e-3/{name}"'), ("1.4", '"g"'))
    assert as_text(found.efficiency.args[0].expr) == f"1 - {name}**(1 - g)"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            ('"0.125 L"', '"0.125 L", T = 600'),
            r"over-specified: T at the end of leg 1 \(adiabatic\) must be 689.2 K",
        ),
        (('"adiabatic"\n[[leg]]', '"adiabatic"\nto = { V = "2 L" }\n[[leg]]'), r"cannot close: V .* leg 4"),
        (('"1500 K"', '"-5 K"'), r"leg 2 \(isochoric\): T <= 0"),
        (("n = 1", 'n = 1\nmodel = "van-der-waals"\na = 0\nb = 2e-4'), r"leg 1 \(adiabatic\): V <= n b"),
        (("n = 1", 'n = 1\nmodel = "van-der-waals"\na = 2\nb = 4e-5'), r"leg 1.*unstable"),
        (("n = 1", 'n = 1\nmodel = "van-der-waals"\na = 0.8\nb = 4e-5'), r"leg 1.*two-phase"),
        (("process = ", "proces = "), "Did you mean 'process'"),
        (("to = { T", "too = { T"), "Leg 2.*Did you mean 'to'"),
        (('"isochoric"', '"isochore"'), "Did you mean 'isochoric'"),
        (("[values]", "[value]"), "Did you mean 'values'"),
        (("T_h = ", "Th = "), "Did you mean 'T_h'"),
        (('"1 L"', '"1 bar"'), "not a unit of volume"),
        (('"T_h" }', "\"__import__('os')\" }"), "not arithmetic"),
        (("[start]", "[start"), "TOML"),
        ((OTTO, ""), "empty"),
        ((OTTO, "a = " + "[" * 5000), "nested"),
        ((OTTO, "#" * 200_000), "limit"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_files_name_their_cause(derive, change, message):
    with pytest.raises(InputError, match=message):
        derive(OTTO, change)


def test_a_leg_that_crosses_the_two_phase_region_between_sound_corners_is_refused():
    with pytest.raises(InputError, match=r"on leg 1 \(isothermal\).*two-phase"):
        cycles.derive(
            "stirling", "carbon-dioxide:van-der-waals", n=1, T_c=280, T_h=500, V_min=6e-5, V_max=1e-3
        )


VALUES = [
    "0",
    "-1",
    "1e300",
    "nan",
    "true",
    "[]",
    "{}",
    '""',
    '"x"',
    '"T"',
    '"1/0"',
    '"2 L"',
    '"linear"',
    "1979-05-27",
]
LINES = [
    *(
        f"{key} = {value}"
        for key in ("name", "model", "process", "to", "P", "V", "n", "gamma", "c_v")
        for value in VALUES
    ),
    *(f'process = "{name}"' for name in ("isobaric", "isothermal", "linear", "polytropic", "heat-loss")),
    *(
        "[[leg]]",
        "[regenerator]",
        "legs = [2, 4]",
        "efficiency = 0.8",
        'ratio = { P = "x" }',
        'model = "photon"',
        "",
    ),
]


@settings(max_examples=150)
@given(st.dictionaries(st.integers(0, OTTO.count("\n")), st.sampled_from(LINES), min_size=1, max_size=2))
def test_a_damaged_file_gives_a_result_or_our_error(derive, edits):
    with contextlib.suppress(InputError):
        found = derive("\n".join(edits.get(number, line) for number, line in enumerate(OTTO.split("\n"))))
        assert json.dumps(found.to_json(), allow_nan=False)
        assert repr(found)
