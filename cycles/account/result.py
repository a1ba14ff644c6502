"""What every command returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from sympy import Basic

from cycles.account.blocks import Account
from cycles.account.notation import as_latex, as_text
from cycles.account.text import to_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(ABC):
    """An account, JSON and figures. A dataclass that inherits this sets `repr=False`."""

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

    def to_latex(self, picture: str = "") -> str:
        """The full account as a LaTeX document. It shows the file `picture` if that lies beside it."""
        from cycles.account.latex import to_latex

        return to_latex(self.full_account(), picture)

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
        return to_text(self.account())

    def _repr_html_(self) -> str:
        from cycles.account.web import for_notebook

        return for_notebook(self.account())


def quantity_json(formula: Basic | None, value: float | None) -> dict[str, Any]:
    """A quantity in JSON. The formula is null without a closed form, the value until it is determined."""
    return {
        "formula": None if formula is None else as_text(formula),
        "latex": None if formula is None else as_latex(formula),
        "value": None if value is None else float(value),
    }
