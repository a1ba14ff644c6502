"""What a result has to say, written once and shown as text, in Jupyter and in the report."""

from cycles.account.blocks import Account, Block, Cell, Formula, Heading, Table
from cycles.account.result import Result, quantity_json

__all__ = ["Account", "Block", "Cell", "Formula", "Heading", "Result", "Table", "quantity_json"]
