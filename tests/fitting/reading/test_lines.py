from hypothesis import given
from hypothesis import strategies as st

from fitting.reading.lines import TextLines


@given(st.text("a1,\n°"), st.slices(12))
def test_lines_are_those_of_split(text, part):
    lines, expected = TextLines(text), text.split("\n")
    assert (list(lines), lines[part], lines[-1]) == (expected, expected[part], expected[-1])
