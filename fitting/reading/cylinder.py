"""The volume of a cylinder, from the place of its piston."""

from collections.abc import Mapping

import numpy as np

from cycles.errors import InputError
from cycles.trace import Array

DIMENSIONS_NEEDED = {
    "volume": (),
    "angle": ("bore", "stroke", "rod", "compression_ratio"),
    "length": ("bore",),
    "travel": ("bore", "stroke"),
}
_OVERTRAVEL = 0.05


def cylinder_volume(source: str, place: Array, sizes: Mapping[str, float]) -> Array:
    """V in m^3, from a crank angle in radians, or from a length or a travel in m."""
    _check_sizes(source, sizes)
    area = np.pi * sizes["bore"] ** 2 / 4
    if source == "angle":
        return area * _slider_crank(place, sizes["stroke"], sizes["rod"], sizes["compression_ratio"])
    return area * (place if source == "length" else _left_to_travel(place, sizes["stroke"]))


def _check_sizes(source: str, sizes: Mapping[str, float]) -> None:
    missing = [name for name in DIMENSIONS_NEEDED[source] if name not in sizes]
    if missing:
        raise InputError(f"A volume from the {source} needs {', '.join(missing)}: use --set NAME=VALUE.")
    for name in DIMENSIONS_NEEDED[source]:
        least = 1 if name == "compression_ratio" else 0
        if not sizes[name] > least:
            raise InputError(f"{name} must be above {least}, not {sizes[name]:g}.")


def _slider_crank(angle: Array, stroke: float, rod: float, compression_ratio: float) -> Array:
    """Height of the gas: clearance + r (1 - cos) + l - sqrt(l^2 - r^2 sin^2), with r = stroke/2."""
    crank = stroke / 2
    if rod <= crank:
        raise InputError(f"The rod ({rod:g} m) must be longer than half the stroke ({crank:g} m).")
    descent = crank * (1 - np.cos(angle)) + rod - np.sqrt(rod**2 - (crank * np.sin(angle)) ** 2)
    return stroke / (compression_ratio - 1) + descent


def _left_to_travel(travel: Array, stroke: float) -> Array:
    if travel.max() > stroke * (1 + _OVERTRAVEL) or travel.min() < -stroke * _OVERTRAVEL:
        raise InputError(
            f"The travel runs from {travel.min():.4g} to {travel.max():.4g} m, outside the stroke of "
            f"{stroke:g} m. Check both units."
        )
    return stroke - travel
