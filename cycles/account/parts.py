"""Names for the parts of a formula that is too long for a line, the repeated parts first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

import sympy
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from cycles.account.blocks import Block, Formula, Table

WIDEST = 82  # Characters of a formula, which leaves room on a line for its label and its value.
_WIDEST_UNNAMED = 94  # A wider formula gets names for its parts.
_WIDEST_CELL = 48  # The same, in a table.
_SHORTEST_PART = 13  # A shorter part would save no more than its definition takes.


@lru_cache(maxsize=2**14)
def width(expression: Basic) -> int:
    """About how many characters the expression takes as text."""
    if expression.is_Symbol or expression.is_Float or expression.is_Integer:
        return len(getattr(expression, "name", "") or f"{float(expression):.6g}")
    if expression.is_Atom:  # such as 2/3
        return 3
    inner = [width(each) + 2 * (each.is_Add and not expression.is_Function) for each in expression.args]
    if expression.is_Add or expression.is_Relational:
        return sum(inner) + len(" + ") * (len(inner) - 1)
    if expression.is_Mul:
        return sum(inner) + len(inner) - 1 - len("-1*") * (expression.args[0] == -1)
    if expression.is_Pow:
        base, exponent = expression.args
        if exponent in (S.Half, -S.Half):
            return width(base) + len("sqrt()")
        return inner[0] if exponent == -1 else sum(inner) + len("**") + 2 * exponent.is_Mul
    name = "" if isinstance(expression, sympy.Tuple) else type(expression).__name__
    return sum(inner) + 2 * len(inner) + min(len(name), 8)


class Parts:
    """Hands out the names z_1, z_2 and so on, avoiding those of the symbols in `expressions`."""

    def __init__(self, expressions: Iterable[Basic]) -> None:
        taken = {each.name for expression in expressions for each in expression.atoms(Symbol)}
        self._unused = (Symbol(name) for number in count(1) if (name := f"z_{number}") not in taken)
        self._names: dict[Basic, Symbol] = {}
        self._new: list[tuple[Symbol, Basic]] = []

    def take_new(self) -> list[tuple[Symbol, Basic]]:
        """The names given since the last call, each with its meaning and after those that it rests on."""
        new, self._new = self._new, []
        return new

    def shortened(self, expression: Any, widest: int = _WIDEST_UNNAMED) -> Any:
        """The expression or condition, with as many parts named as it takes to fit.

        >>> a, b = sympy.symbols("a b")
        >>> parts = Parts([a, b])
        >>> parts.shortened(sympy.log(a**2 + b**2 + 1) / (a**2 + b**2 + 1), 20), parts.take_new()
        (log(z_1)/z_1, [(z_1, a**2 + b**2 + 1)])
        """
        if not isinstance(expression, Basic) or width(expression) <= widest:
            return expression
        if isinstance(expression, Relational):
            return expression.func(
                *(self.shortened(x, widest * 3 // 4) for x in expression.args), evaluate=False
            )
        if not isinstance(expression, Expr):
            return expression.func(*(self.shortened(each, widest) for each in expression.args))
        expression = expression.xreplace(self._names)
        while width(expression) > widest and (part := _best_part(expression)) is not None:
            if part not in self._names:
                meaning = self.shortened(part)
                self._names[part] = next(self._unused)
                self._new.append((self._names[part], meaning))
            expression = expression.xreplace(_with_powers(expression, part, self._names[part]))
        return expression


def _pieces(expression: Basic) -> Iterator[Basic]:
    """The parts that are worth a name."""
    for each in expression.args if not isinstance(expression, sympy.Derivative) else ():
        is_reciprocal = each.is_Pow and each.args[1].is_Integer and each.args[1] < 0
        is_long = width(each) >= _SHORTEST_PART * (2 if each.is_Mul else 1) and len(each.free_symbols) > 0
        if isinstance(each, Expr) and is_long and not is_reciprocal:
            yield each
        yield from _pieces(each)


def _best_part(expression: Basic) -> Basic | None:
    """The repeated part that saves most, or else the widest that fits on a line."""
    counts = Counter(_pieces(expression))
    repeated = [each for each in counts if counts[each] > 1]
    if repeated:
        return max(repeated, key=lambda each: (counts[each] - 1) * width(each))
    # A sum may stay long, since a line can break between its terms.
    fitting = [x for x in counts if width(x) <= WIDEST or (x.is_Add and max(map(width, x.args)) <= WIDEST)]
    if expression.is_Add and max(map(width, expression.args)) <= WIDEST:
        return None
    return max(fitting or counts, key=width, default=None)


def _with_powers(expression: Basic, part: Any, name: Symbol) -> dict[Basic, Basic]:
    """What a name replaces: its part and, if that is x**m, also x**(2 m) and x**-m."""
    same = (x for x in expression.atoms(sympy.Pow) if part.is_Pow and x.base == part.base)
    ratios = {x: sympy.cancel(x.exp / part.exp) for x in same if not part.exp.is_number}
    return {part: name} | {x: name**ratio for x, ratio in ratios.items() if ratio.is_Integer}


def with_parts_named(blocks: Iterable[Block]) -> list[Block]:
    """The blocks with every long formula shortened, and each name defined after its first use."""
    blocks = list(blocks)
    parts, found = Parts(x for block in blocks for x in expressions_in(block)), list[Block]()
    for block in blocks:
        if isinstance(block, Formula):
            label, expression, condition = map(
                parts.shortened, (block.label, block.expression, block.condition)
            )
            steps = list(map(parts.shortened, block.steps))
            block = replace(block, label=label, expression=expression, condition=condition, steps=steps)
        elif isinstance(block, Table):
            block = Table(
                block.header, [[parts.shortened(x, _WIDEST_CELL) for x in row] for row in block.rows]
            )
        found += [block, *(Formula(*each, reason="with") for each in parts.take_new())]
    return found


def expressions_in(block: Block) -> list[Basic]:
    """Every expression of a formula or a table."""
    cells: list[Any] = [cell for row in block.rows for cell in row] if isinstance(block, Table) else []
    if isinstance(block, Formula):
        cells = [block.label, *block.steps, block.expression, block.condition]
    return [cell for cell in cells if isinstance(cell, Basic)]
