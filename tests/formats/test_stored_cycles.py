"""Long laws, and odd names, that an earlier version solved. The numbers are the ones that it gave."""

import json

import pytest
import sympy

import cycles
import discovery

OTTO = """
substance = {{ {substance} }}
start = {{ V = "1 L", T = 300 }}
leg = [
  {{ {compression}, to = {{ V = "0.2 L" }} }},
  {{ process = "isochoric", to = {{ T = 900 }} }},
  {{ process = "adiabatic" }},
  {{ process = "isochoric" }},
]
values = {{ {values} }}
"""


def nested(inner, depth, outer="sqrt(1 + {})"):
    return inner if depth == 0 else nested(outer.format(inner), depth - 1, outer)


def otto(substance="n = 0.04, gamma = 1.4", law=None, values=""):
    compression = f'process = "custom", conserved = "{law}"' if law else 'process = "adiabatic"'
    return OTTO.format(substance=substance, compression=compression, values=values)


def with_capacity(c_v):
    return otto(f'n = 0.04, c_v = "{c_v}"')


def helmholtz(excess):
    return f'helmholtz = "0.8*T*(1 - log(T)) - 0.33*T*log(V) + {excess}"'


STORED = {
    "nested constant": (otto(f'n = 0.04, gamma = "{nested("g", 5)}"', values="g = 2"), 0.6307698485008318),
    "nested energy": (otto(helmholtz("1e-2*" + nested("T*V", 7))), 0.4851569256687635),
    "nested law": (otto(law="P*V**0.2*" + nested("V", 6, "tanh({})")), 0.4101932813273777),
    "long law": (otto(law="P*V**1.2" + "".join(f"*(V + {k})" for k in range(1, 16))), 0.4103072497485067),
    "many powers": (
        with_capacity("20" + "".join(f" + (T/{2000 + k})**{k}" for k in range(1, 13))),
        0.4813467942086865,
    ),
    "product in c_v": (
        with_capacity("20" + "".join(f"*(1 + T/{k}e4)" for k in range(1, 12))),
        0.43299818827085557,
    ),
    "product in energy": (
        otto(helmholtz("1e-3" + "".join(f"*(1 + T*V/{k})" for k in range(1, 11)))),
        0.4851530261832012,
    ),
    "inf": (otto('n = 0.04, gamma = "inf"', values="inf = 1.4"), 1 - 5**-0.4),
    "nan": (otto('n = 0.04, gamma = "nan"', values="nan = 1.4"), 1 - 5**-0.4),
}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_cycle_gives_its_number(tmp_path, name):
    text, efficiency = STORED[name]
    (path := tmp_path / "cycle.toml").write_text(text)
    derivation = cycles.derive(path)
    assert derivation.totals_worked["efficiency"].value == pytest.approx(efficiency, rel=1e-11)
    assert f"{efficiency:.6g}" in str(derivation)


def test_a_symbol_called_nan_is_read_back_from_a_formula():
    formula = cycles.read_formula("Piecewise((1 - 1/nan, nan >= 1), (nan, True))")
    assert (formula.subs("nan", 4), formula.subs("nan", 0.5)) == (sympy.Rational(3, 4), sympy.nan)


def test_a_stored_engine_with_a_nested_energy_opens(tmp_path):
    (path := tmp_path / "engine.toml").write_text(
        f"substance = {{ {helmholtz('inf*' + nested('T*V', 5))} }}\nvalues = {{ inf = 0.01 }}"
    )
    engine = discovery.engine(path)
    again = discovery.engine(json.loads(json.dumps(engine.to_json())))
    assert again.substance.helmholtz == engine.substance.helmholtz
    assert engine.substance.helmholtz.has(sympy.Symbol("inf", positive=True))
