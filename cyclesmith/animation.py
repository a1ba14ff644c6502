"""An animation of the piston beside its P-V path."""

import io
import os
from typing import Any

import numpy as np

from cycles.diagrams import PV_LABELS, new_figure
from cycles.saving import write_atomically
from cycles.trace import Array, Trace

_FRAMES = 60
_MILLISECONDS_A_FRAME = 70


def save_animation(trace: Trace, path: str | os.PathLike[str]) -> None:
    """A GIF of one pass along the trace. The gas is blue at its coldest and red at its hottest."""
    from matplotlib import colormaps
    from matplotlib.patches import Rectangle
    from PIL import Image

    figure, (cylinder, diagram) = new_figure(2)
    figure.set_dpi(80)
    canvas: Any = figure.canvas
    cylinder.set(xlim=(-0.5, 1.5), ylim=(-0.05, 1.4))
    cylinder.axis("off")
    cylinder.plot([0, 0, 1, 1], [1.15, 0, 0, 1.15], color="#333333", linewidth=4)
    diagram.plot(trace.V, trace.P, color="#888888")
    diagram.set(xlabel=PV_LABELS[0], ylabel=PV_LABELS[1])
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    gas, piston, rod = (Rectangle((0, 0), 0, 0, color="#555555") for _ in range(3))
    (dot,) = diagram.plot([], [], "o", markersize=10, markeredgecolor="black")
    label = cylinder.text(1.08, 0.02, "", usetex=False)
    moving = [*map(cylinder.add_patch, (gas, piston, rod)), dot, label]
    warmth = trace.P * trace.V if trace.T is None else trace.T
    frames = []
    for V, P, T in zip(*(_evenly(trace, column) for column in (trace.V, trace.P, warmth)), strict=True):
        height, colour = V / trace.V.max(), colormaps["coolwarm"]((T - warmth.min()) / (np.ptp(warmth) or 1))
        gas.set(bounds=(0.02, 0.01, 0.96, height), color=colour)
        piston.set_bounds(0.02, height, 0.96, 0.08)
        rod.set_bounds(0.46, height, 0.08, 0.35)
        dot.set(data=([V], [P]), markerfacecolor=colour)
        label.set_text("" if trace.T is None else f"{T:.0f} K")
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())))
    content = io.BytesIO()
    frames[0].save(
        content, "GIF", save_all=True, append_images=frames[1:], duration=_MILLISECONDS_A_FRAME, loop=0
    )
    write_atomically(path, content.getvalue())


def _evenly(trace: Trace, column: Array) -> Array:
    """The column at equal distances along the drawn path."""
    steps = np.hypot(*(np.diff(each) / (np.ptp(each) or 1) for each in (trace.V, trace.P)))
    distance = np.concatenate([[0], np.cumsum(steps)])
    return np.interp(np.linspace(0, distance[-1], _FRAMES, endpoint=False), distance, column)
