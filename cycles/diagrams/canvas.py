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
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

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
            unit = suited_unit(
                ShownUnit(found[2].replace("³", "^3")), max(map(abs, axis.get_data_interval()))
            )
            axis.label.set_text(axis_label(found[1], unit))
            axis.set_major_formatter(FuncFormatter(lambda x, _, size=unit.size: _tick(x / size)))


def plain_ticks(axis: Axis) -> None:
    """Whole numbers at the ticks, with no factor or offset at the end of the axis."""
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
    text.set_fontfamily(
        list(dict.fromkeys([*text.get_fontfamily(), *sorted(filter(None, families.values()))]))
    )


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    families = {x.name for x in font_manager.fontManager.ttflist if (x.style, x.weight) == ("normal", 400)}
    for family in sorted(
        families - {"Last Resort High-Efficiency"}, key=lambda name: ("Sans" not in name, name)
    ):
        if _font(family).get_char_index(ord(character)):
            return family
    return None


@lru_cache(maxsize=1024)
def _font(family: str) -> Any:
    return font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
