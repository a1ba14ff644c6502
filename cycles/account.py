"""What a result has to say, written once and shown as text, in Jupyter and in the report."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from sympy import Basic

from cycles.notation import as_latex, as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Cell: TypeAlias = str | int | float | Basic | None


@dataclass(frozen=True)
class Heading:
    """The start of a section."""

    text: str


@dataclass(frozen=True)
class Formula:
    """Reads `label = expression = value unit`, less whichever part is missing."""

    label: str | Basic
    expression: Basic | None
    value: float | None = None
    unit: str = ""
    digits: int = 10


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


class Result(ABC):
    """What every command returns. A dataclass that inherits this sets `repr=False`."""

    figure_name: ClassVar[str] = "cycle"

    @abstractmethod
    def account(self) -> Account:
        """The result for a reader."""

    def full_account(self) -> Account:
        """The result for a report, which has room for more than a terminal."""
        return self.account()

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The result for a program, in SI."""

    def figure(self) -> "Figure | None":
        """The result's picture, if it has one."""
        return None

    def figures(self) -> "dict[str, Figure]":
        """Every picture to save, by the stem of its file's name."""
        figure = self.figure()
        return {} if figure is None else {self.figure_name: figure}

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        """Other files to save, each by its name, with a function that writes it to a path."""
        return {}

    def __repr__(self) -> str:
        from cycles.rendering import to_text

        return to_text(self.account())

    def _repr_html_(self) -> str:
        from cycles.rendering import to_html

        return to_html(self.account())


def quantity_json(formula: Basic | None, value: float | None) -> dict[str, Any]:
    """A quantity in JSON. The formula is null without a closed form, the value until it is determined."""
    return {
        "formula": None if formula is None else as_text(formula),
        "latex": None if formula is None else as_latex(formula),
        "value": None if value is None else float(value),
    }
