"""The parts of an account: what a result has to say, apart from how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sympy import Basic

Cell: TypeAlias = str | int | float | Basic | None


@dataclass(frozen=True)
class Heading:
    """The start of a section."""

    text: str


@dataclass(frozen=True)
class Formula:
    """Reads `label = steps = expression = value unit, if condition`, less whichever part is missing.

    A label in words is an answer, so its value comes first. A `reason` stands in the margin, once for
    all the formulas in a row that share it.
    """

    label: str | Basic
    expression: Basic | None
    value: float | None = None
    unit: str = ""
    digits: int = 10
    condition: Basic | None = None
    steps: Sequence[Basic] = ()
    reason: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of text, numbers and SymPy expressions. None is an empty cell."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


Block = str | Heading | Formula | Table


@dataclass(frozen=True)
class Account:
    """A title and its blocks. A string is a paragraph of plain text."""

    title: str
    blocks: Sequence[Block]


def opening_length(blocks: Sequence[object]) -> int:
    """How many blocks stand before the first heading. A page's picture follows those."""
    return next((index for index, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
