from hypothesis import given
from hypothesis import strategies as st

from fitting.reading.lines import TextLines


@given(st.text("a1,\n°"), st.integers(0, 5), st.integers(0, 12), st.integers(1, 3))
def test_lines_are_those_of_split(text, start, stop, step):
    lines, expected = TextLines(text), text.split("\n")
    assert [lines[row] for row in range(len(lines))] == expected
    assert lines.text(range(len(lines))[start:stop:step]) == "\n".join(expected[start:stop:step])
