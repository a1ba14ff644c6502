import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cycles.errors import InputError
from discovery.settings import typed


@pytest.mark.parametrize(
    ("given", "hint", "value"),
    [
        ("1e6", int, 1_000_000),
        (".995", float, 0.995),
        (np.int64(3), float, 3.0),
        ("True", bool, True),
        ("false", bool, False),
        ("direct", str, "direct"),
        ("null", int | None, None),
    ],
)
def test_text_and_values_get_the_fields_type(given, hint, value):
    found = typed("x", given, hint)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("given", "hint"), [("2.5", int), ("nan", float), (True, int), (None, int), (1, bool)]
)
def test_a_wrong_type_is_refused(given, hint):
    with pytest.raises(InputError, match="x must be"):
        typed("x", given, hint)


@given(st.text() | st.text("0123456789.e-+[]{}nul"), st.sampled_from([int, float, bool, str]))
@example("9" * 400, float)
@example("[" * 100_000, int)
def test_any_text_gives_a_value_or_an_input_error(text, hint):
    try:
        value = typed("x", text, hint)
    except InputError:
        return
    assert type(value) is hint
    assert hint is str or math.isfinite(value)
