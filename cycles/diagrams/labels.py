"""Labels that keep off the curves and off one another. They are placed anew each time the axes are drawn."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D

from cycles.trace import Array

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CLEARANCE = 4  # points, between a label and the middle of a curve
_GAPS, _GAPS_WITH_ARROW = (1, 3, 6, 10), (18, 12, 28, 38)  # points, best first


def label_point(axes: Axes, text: str, point: tuple[float, float], **style: Any) -> Annotation:
    """Write beside a point, on the outside of the curves if there is room. With none, the label is hidden."""
    placer = next((each for each in axes.artists if isinstance(each, _Placer)), None)
    if placer is None:
        axes.add_artist(placer := _Placer())
    label = axes.annotate(text, point, (0, 0), textcoords="offset points", ha="center", va="center", **style)
    label.set_in_layout(False)
    placer.labels.append(label)
    return label


class _Placer(Artist):
    """Draws nothing. It comes first, when the size and the limits of the axes are final."""

    zorder = -1
    axes: Axes

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[Annotation] = []
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        axes, scale = self.axes, renderer.points_to_pixels(1.0)
        in_points = Affine2D().translate(-axes.bbox.x0, -axes.bbox.y0).scale(1 / scale).transform
        taken = np.zeros(np.ceil(in_points(axes.bbox.max)).astype(int), bool)  # A cell for each square point.
        for line in (each for each in axes.lines if each.get_linestyle() != "None"):
            _mark(taken, in_points(line.get_transform().transform(line.get_xydata())))
        if legend := axes.get_legend():
            taken[_cells(*in_points(legend.get_window_extent(renderer).get_points()))] = True
        labels = [each for each in self.labels if each.axes is axes]
        points = in_points(axes.transData.transform(np.reshape([each.xy for each in labels], (-1, 2))))
        for label, point in zip(labels, points, strict=True):
            label.set_visible(True)
            half = Text.get_window_extent(label, renderer).size / scale / 2  # without its arrow
            _place(label, taken, point, half, _outwards(point, points))


def _place(label: Annotation, taken: Any, point: Array, half: Array, outwards: Array) -> None:
    """Move a label, whose size is twice `half`, to a free place and mark that as taken; or else hide it."""
    has_arrow = label.arrow_patch is not None
    offset = _free_place(taken, point, half, outwards, _GAPS_WITH_ARROW if has_arrow else _GAPS)
    label.set_visible(offset is not None)
    if offset is not None:
        label.xyann = tuple(offset)
        taken[_cells(point + offset - half, point + offset + half)] = True
        _mark(taken, np.array([point, point + offset * has_arrow]))


def _outwards(point: Array, points: Array) -> Array:
    """Away from the middle of the labelled points, and more so from any that are close by."""
    away = np.nan_to_num(np.vstack([point - np.nanmean(points, axis=0), point - points]))
    distances = np.hypot(*away.T)
    weights = np.append(1, 2 * (distances[1:] < 3 * _CLEARANCE))
    return weights @ (away / np.maximum(distances, 1e-9)[:, None])


def _cells(low: Array, high: Array) -> tuple[slice, ...]:
    return tuple(slice(max(int(a), 0), max(int(b) + 1, 0)) for a, b in zip(low, high, strict=True))


def _mark(taken: Any, curve: Array) -> None:
    """Mark the cells along a curve."""
    curve = np.clip(curve[np.isfinite(curve).all(axis=1)], -1e4, 1e4)
    if len(curve):
        lengths = np.append(0, np.cumsum(np.hypot(*np.diff(curve, axis=0).T)))
        along = np.linspace(0, lengths[-1], min(int(lengths[-1]), 10**5) + 2)
        cells = np.array([np.interp(along, lengths, each) for each in curve.T]).T.astype(int)
        taken[*cells[((cells >= 0) & (cells < taken.shape)).all(axis=1)].T] = True


def _free_place(
    taken: Any, point: Array, half: Array, outwards: Array, gaps: tuple[int, ...]
) -> Array | None:
    """The offset of a box's middle from the point, where the box and the way to it are free."""
    if not np.isfinite(point).all():
        return None
    reach, directions = half + _CLEARANCE, _DIRECTIONS[np.argsort(-_DIRECTIONS @ outwards, kind="stable")]
    for side in np.array_split(directions, 3):  # outside, beside and inside
        for gap, direction in product(gaps, side):
            offset = direction * (gap + 1 / max(abs(direction) / reach))
            low, high = point + offset - reach, point + offset + reach
            way = point + np.outer(np.arange(6, gap), direction)
            is_inside = (low + _CLEARANCE >= 0).all() and (high - _CLEARANCE < taken.shape).all()
            if (
                is_inside
                and not taken[_cells(low, high)].any()
                and not any(taken[_cells(x - 2, x + 2)].any() for x in way)
            ):
                return offset
    return None
