"""The figure that diagrams are drawn on: it shows itself in Jupyter, in any script and in suitable units."""

import io
import re
from functools import lru_cache
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogFormatterSciNotation, LogLocator, NullFormatter

from cycles.account.units import ShownUnit, suited_unit

_IN_SI = re.compile(r"(.+) \((Pa|m³|J|J/K|W|J/kg)\)")
_MISSING = "□"


class Diagram(Figure):
    """A Matplotlib figure that needs neither pyplot nor a magic command."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        FigureCanvasAgg(self)

    def draw(self, renderer: Any) -> None:
        for axes in self.axes:
            suit_units(axes)
            for axis in filter(_has_needless_powers, (axes.xaxis, axes.yaxis)):
                plain_ticks(axis)
        with rc_context({"text.usetex": False}):
            for text in self.findobj(Text):
                make_legible(text)
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        self.savefig(content := io.BytesIO(), format="png", dpi=100)
        return content.getvalue()


def suit_units(axes: Axes) -> None:
    """Show a linear axis whose label has an SI unit in the multiple that suits it. Its data stay in SI."""
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "linear" and (found := _IN_SI.fullmatch(axis.get_label_text())):
            largest = max(map(abs, axis.get_data_interval()))
            unit = suited_unit(ShownUnit(found[2].replace("³", "^3")), largest)
            axis.label.set_text(axis_label(found[1], unit))
            axis.set_major_formatter(FuncFormatter(lambda x, _, size=unit.size: _tick(x / size)))


def _has_needless_powers(axis: Axis) -> bool:
    """Whether a logarithmic axis would typeset 10² for 100, which reads no better and is slow."""
    low, high = sorted(axis.get_view_interval())
    return isinstance(axis.get_major_formatter(), LogFormatterSciNotation) and low >= 1e-4 and high < 1e6


def plain_ticks(axis: Axis) -> None:
    """Plain numbers at the ticks, with no factor or offset at the end of the axis."""
    axis.set_major_formatter(FuncFormatter(lambda x, _: _tick(x)))
    axis.set_minor_formatter(NullFormatter())
    low, high = axis.get_data_interval()
    if axis.get_scale() == "log" and high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def axis_label(name: str, unit: ShownUnit) -> str:
    """Such as "V (m³)"."""
    return f"{name} ({unit.name.replace('^3', '³').replace('^2', '²')})" if unit.name else name


def _tick(value: float) -> str:
    return f"{round(value, 12) + 0.0:.10g}".replace("-", "−")


def make_legible(text: Text) -> None:
    """Give the text a font for each of its characters. One that no font here has becomes a box."""
    text.set_usetex(False)
    if (words := text.get_text()).isascii():
        return
    own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
    families = {x: _family_with(x) for x in set(words) if x != "\n" and not own.get_char_index(ord(x))}
    text.set_text("".join(x if families.get(x, True) else _MISSING for x in words))
    others = sorted(filter(None, families.values()))
    text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *others])))


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    families = {x.name for x in font_manager.fontManager.ttflist if (x.style, x.weight) == ("normal", 400)}
    families.discard("Last Resort High-Efficiency")  # It has a placeholder for every character.
    in_order = sorted(families, key=lambda name: ("Sans" not in name, name))
    return next((family for family in in_order if _font(family).get_char_index(ord(character))), None)


@lru_cache(maxsize=1024)
def _font(family: str) -> Any:
    return font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
