"""Where a fitted curve lies in the plane of `States`: its ends, its directions, and how the samples bow."""

from dataclasses import dataclass

import numpy as np

from fitting.legs.curves import Curve


@dataclass(frozen=True)
class Shape:
    """Points and unit directions are complex numbers. `noise` is one sample's typical error.

    `bow` is the angle in radians through which the samples turn, beyond the curve's own turning, and
    `bow_score` is that angle in standard errors. Both are positive anticlockwise.
    """

    start: complex
    end: complex
    leaving: complex
    arriving: complex
    noise: float
    bow: float
    bow_score: float

    @property
    def length(self) -> float:
        return abs(self.end - self.start)


def shape_of(curve: Curve) -> Shape:
    plane = curve.states.plane[:, curve.members]
    points = curve.fitted(curve.states.plane)
    heading = _unit(np.dot(points, np.linspace(-1, 1, len(points))))
    along = (points / heading).real
    order = np.argsort(along)
    low, high = along[order[[0, -1]]]
    marks = np.interp(low + (high - low) * np.array([0, 0.05, 0.95, 1]), along[order], points[order])
    inner = curve.inner
    bow = _bow(along[inner], ((plane[0] - points) / heading).imag[inner], high - low)
    noise = float(np.sqrt(np.mean(np.sum(abs(plane[1:]) ** 2, axis=0))))
    return Shape(marks[0], marks[3], _unit(marks[1] - marks[0]), _unit(marks[3] - marks[2]), noise, *bow)


def turn(before: Shape, after: Shape) -> float:
    """The angle of the corner between two legs, positive anticlockwise."""
    return float(np.angle(after.leaving / before.arriving))


def reaches(before: Shape, after: Shape) -> tuple[float, float]:
    """How far one leg must be drawn on, and the next drawn back, until they cross."""
    gap, sine = after.start - before.end, np.sin(turn(before, after))
    return float(-(gap / after.leaving).imag / sine), float((gap / before.arriving).imag / sine)


def corner(before: Shape, after: Shape) -> complex:
    """Where two legs cross; or midway between their ends, if they are too nearly parallel to say."""
    onward, _ = reaches(before, after)
    if abs(onward) < 3 * abs(after.start - before.end) + 10 * before.noise:
        return before.end + onward * before.arriving
    return (before.end + after.start) / 2


def _unit(vector: complex) -> complex:
    return vector / abs(vector) if abs(vector) > 0 else 1


def _bow(along: np.ndarray, across: np.ndarray, length: float) -> tuple[float, float]:
    if len(along) < 5 or not (length > 0 and np.isfinite(across).all()):
        return 0.0, 0.0
    powers = np.vander((along - along.mean()) / length, 3)
    inverse = np.linalg.pinv(powers.T @ powers, hermitian=True)
    parabola = inverse @ (powers.T @ across)
    variance = np.sum((across - powers @ parabola) ** 2) / (len(along) - 3) * inverse[0, 0]
    return float(2 * parabola[0] / length), float(parabola[0] / np.sqrt(variance + (1e-7 * length) ** 2))
