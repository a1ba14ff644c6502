"""A table that leaves the program: as CSV, as LaTeX, and as columns."""

import csv
import io
import re
from dataclasses import dataclass

from sympy import Basic

from cycles.account.blocks import Account, Cell, Table
from cycles.account.layout import cell_text
from cycles.account.text import to_text


@dataclass(frozen=True, repr=False)
class DataTable(Table):
    """Numbers keep every digit, except in LaTeX. A formula becomes text.

    >>> DataTable(["name", "T (K)"], [["=1+1", 300.0]]).to_csv()
    "name,T (K)\\n'=1+1,300.0\\n"
    """

    @property
    def columns(self) -> dict[str, list[Cell]]:
        """Each column under its heading, which is what `pandas.DataFrame` takes."""
        rows = [[cell_text(x) if isinstance(x, Basic) else x for x in row] for row in self.rows]
        return {name: [row[index] for row in rows] for index, name in enumerate(self.header)}

    def to_csv(self) -> str:
        """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
        rows = [self.header, *zip(*self.columns.values(), strict=True)]
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_inert, row) for row in rows)
        return text.getvalue()

    def to_latex(self) -> str:
        """A `tabular`, which needs no package."""
        from cycles.account.latex import tabular

        return tabular(self) + "\n"

    def __repr__(self) -> str:
        return to_text(Account("", [self])).lstrip("\n")

    def _repr_html_(self) -> str:
        from cycles.account.web import for_notebook

        return for_notebook(Account("", [self]))


def _inert(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"[\t\r]|\s*[-+=@]", cell) else cell
