"""Whatever is done to a cycle file, it gives a result or one InputError."""

import contextlib
import copy
import json
import math
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cycles
from cycles import InputError

FILES = {
    "turbojet": """
flow = true
substance = { model = "air", mass = "1 kg" }
start = { P = "30 kPa", T = "230 K" }
leg = [
  { process = "diffuser", work = "-30 kJ/kg" },
  { process = "isentropic", ratio = { P = 10 }, efficiency = 0.85 },
  { process = "duct", to = { T = "1400 K" }, ratio = { P = 0.95 } },
  { process = "isentropic", drives = 2, efficiency = 0.9 },
  { process = "nozzle", efficiency = 0.95 },
  { process = "isobaric" },
]
reservoirs = { hot = 1500, cold = 200 }
""",
    "combined": """
flow = true
split = false
substance = { model = "air:variable-cp" }
start = { P = "1 bar", T = 300 }
leg = [
  { process = "isentropic", ratio = { P = 8 } },
  { process = "isobaric", heat = "800 kJ/kg" },
  { process = "isentropic" },
  { process = "isobaric", to = { T = 450 } },
  { process = "isobaric" },
]
exchanger = [{ legs = [4, 7] }]
[[loop]]
substance = { model = "water", mass = 1 }
start = { P = "5 kPa", x = 0 }
leg = [
  { process = "isentropic", to = { P = "1 MPa" } },
  { process = "isobaric", to = { x = 1 } },
  { process = "isentropic" },
  { process = "isobaric" },
]
""",
    "own laws": """
name = "mine"
substance = { model = "ideal", n = 0.04, c_v = "19 + 0.004*T" }
start = { V = "1 L", T = 300 }
leg = [
  { process = "custom", conserved = "P*V**1.2", to = { V = "0.2 L" } },
  { process = "isochoric", to = { T = 900 }, direction = "heating" },
  { process = "custom", loss = "c*(T - 300)", to = { V = "1 L" } },
  { process = "isochoric" },
]
regenerator = { legs = [2, 4], effectiveness = 0.5 }
values = { c = 10 }
""",
    "at greatest power": """
greatest = "power:T_w"
start = { V = "1 L", T = "T_w" }
leg = [
  { process = "isothermal", ratio = { V = 2 }, direction = "expansion" },
  { process = "adiabatic", to = { T = 340 }, direction = "expansion" },
  { process = "isothermal", direction = "compression" },
  { process = "adiabatic", direction = "compression" },
]
reservoirs = { hot = 500, cold = 300, q_hot = "500 - T", q_cold = "2*(300 - T)" }
example = { T_w = 430 }
values = { n = 1, gamma = 1.4 }
""",
    "own coordinate": """
reversed = false
substance = { helmholtz = "T*(1 - log(T)) + k*T*L**2", coordinate = "L", unit = "m", force = "-F" }
start = { L = "20 cm", T = 300 }
leg = [
  { process = "isothermal", to = { L = "40 cm" } },
  { process = "isochoric", to = { T = 350 } },
  { process = "isothermal", ratio = { F = 0.5 } },
  { process = "isochoric" },
]
values = { k = 0.1 }
""",
}
NUMBERS = [
    0,
    1,
    -1,
    2,
    3,
    0.5,
    1 + 1e-15,
    1e-320,
    1e-140,
    1e-9,
    1e9,
    1e140,
    1e308,
    2**63 - 1,
    math.nan,
    math.inf,
]
TEXTS = [
    *["", " ", "x", "T", "P", "V", "-V", "n", "R", "mass", "T_2", "nan", "1/0", "T**100", "exp(T)", "P*V/T"],
    *["1e140 kg", "0 kg", "-5 kJ/kg", "1 L/mol", "1e-140 K", "5 %", "nearest", "work:T_w", "work:,", "m^99"],
    *["water", "R410A", "air:variable-cp", "helium:van-der-waals", "water:", "photon", "two-level", "custom"],
    *["duct", "throttle", "nozzle", "linear-ts", "\0\x1b[2J", "$\\frac{", "奥托", "x" * 3000, "(" * 500],
]
SHAPES = [
    True,
    [],
    {},
    [1, 2],
    [2, 2],
    [[[[1]]]],
    [{}],
    [0, 2**62],
    list(range(1, 500)),
    {"x": 0.5},
    {"": {}},
]
ODD = [*NUMBERS, *TEXTS, *SHAPES]
KEYS = [
    "x",
    "S",
    "H",
    "heat",
    "work",
    "drives",
    "efficiency",
    "to",
    "loss",
    "mass",
    "split",
    "self",
    "equation",
]


def as_toml(entry):
    if isinstance(entry, dict):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(x)}" for key, x in entry.items()) + "}"
    if isinstance(entry, list):
        return "[" + ", ".join(map(as_toml, entry)) + "]"
    return repr(entry) if isinstance(entry, float) else json.dumps(entry)


def places(entry):
    """Each (table or list, key) within it."""
    for key in entry if isinstance(entry, dict) else range(len(entry)) if isinstance(entry, list) else ():
        yield entry, key
        yield from places(entry[key])


def damaged(text, choose):
    """The file with an entry replaced, dropped or added, by choices that `choose` makes from lists."""
    tables = tomllib.loads(text)
    holder, key = choose(list(places(tables)))
    kind = choose(["replace", "replace", "replace", "add", "drop"])
    if kind == "drop":
        del holder[key]
    elif kind == "add" and isinstance(holder, list):
        holder.insert(key, holder[key])
    else:
        holder[choose(KEYS) if kind == "add" else key] = copy.deepcopy(choose(ODD))
    return "\n".join(f"{as_toml(key)} = {as_toml(entry)}" for key, entry in tables.items())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "cycle.toml"


@pytest.mark.parametrize("name", FILES)
def test_the_files_are_sound_to_begin_with(path, name):
    path.write_text(FILES[name])
    assert 0 < cycles.derive(path).cycle.value() < 1


@pytest.mark.filterwarnings("error")
@settings(max_examples=80)
@given(st.sampled_from(list(FILES)), st.data())
def test_a_damaged_file_gives_a_result_or_our_error(path, name, data):
    path.write_text(
        damaged(FILES[name], lambda choices: choices[data.draw(st.integers(0, len(choices) - 1))])
    )
    with contextlib.suppress(InputError):
        assert repr(cycles.derive(path))


OWN_LAWS = FILES["own laws"]
BRACKETS = "*".join(f"(V + 1.{k})" for k in range(11, 40))
LOOP = '{ start = { V = 1, T = 300 }, leg = [{ process = "isothermal" }, { process = "isobaric" }] },'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("19 + 0.004*T", "20" + "".join(f"*(1 + T/a{k})" for k in range(30)), "600 terms"),
        ("P*V**1.2", "P*" + "tanh(" * 9 + "V" + ")" * 9, "8 functions from a hyperbolic one"),
        (
            "P*V**1.2",
            "P" + "".join(f"*({BRACKETS.replace('V', f'{k}*V')})" for k in range(1, 5)),
            "50,000 nodes",
        ),
        ('"c*(T - 300)"', "nan", "loss: nan is too large to evaluate, or is not a real number"),
        ('V = "1 L", T = 300', "L = nan, T = 300", "L: nan is too large"),
        ("n = 0.04", "n = true", "n: True is not a number"),
        ("n = 0.04", "n = 0x" + "f" * 5000, "too large"),
        ("name", "name" + ".a" * 30, "nested too deeply"),
        ("name", "name" + ".a" * 30_000, "2,000 dots"),
        ("name", 'greatest = "work:a,b,c,d,e,f,g"\nname', "At most 6"),
        ("name", f"loop = [{LOOP * 20}]\nname", "20 loops"),
        ("name", 'reservoirs = { hot = 900, cold = 300, q_hot = "V*(900 - T)" }\nname', "not on P or V"),
    ],
    ids=range(12),
)
def test_a_limit_is_named(path, old, new, cause):
    path.write_text(OWN_LAWS.replace(old, new))
    with pytest.raises(InputError, match=cause):
        cycles.derive(path)
