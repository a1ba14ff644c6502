"""Refusing a law that breaks the second law or is too stiff to follow, with the state where it is."""

from typing import Any

import numpy as np

from cycles.errors import InputError
from cycles.processes import Stroke
from discovery.engines.model import Engine
from discovery.engines.own_laws import SPEED_OF_PISTON
from discovery.engines.probing import resolving, states_at

ROUNDING = 1e-10  # of a law's largest value at one volume
MAX_STIFFNESS = 200
_PLACES = np.linspace(0, 1, 65)
_SPEEDS = np.r_[0, np.geomspace(1e-6, 1e6, 37)][:, None, None]  # in spans a second
_NEARBY = 1 + np.array([-1e-4, 0, 1e-4])


def check_laws(engine: Engine) -> None:
    """Each law is tried on a grid that resolves it, and at and beside each reservoir's temperature."""
    if not (engine.laws or engine.own_moves):
        return
    temperatures, volumes = states_at(engine, *resolving(engine, _PLACES, _PLACES))
    temperatures = np.r_[engine.T_c * _NEARBY, engine.T_h * _NEARBY, temperatures].clip(*engine.T_range)
    T, V = np.meshgrid(np.unique(temperatures), volumes, indexing="ij")
    for name, _ in engine.laws:
        _check_law(engine, name, T, V)
    if not engine.is_timed:
        _check_stiffness(engine, T, V)


def _check_law(engine: Engine, name: str, T: np.ndarray, V: np.ndarray) -> None:
    if name != "friction" and engine.law(name).has(SPEED_OF_PISTON):
        raise InputError(f"Only friction may depend on speed, and {name} does.")
    speeds = engine.span * _SPEEDS if name == "friction" else 0.0
    values = engine.law_at(name, T, V, speeds)
    for fault, is_wrong in _faults(engine, name, values, T):
        if is_wrong.any():
            value, t, v, speed = (
                x.flat[is_wrong.argmax()] for x in np.broadcast_arrays(values, T, V, speeds)
            )
            moving = f", speed = {speed:.4g} m^3/s" * (name == "friction")
            raise InputError(f"{name} {fault}: it is {value:.4g} at T = {t:.6g} K, V = {v:.4g} m^3{moving}.")


def _check_stiffness(engine: Engine, T: np.ndarray, V: np.ndarray) -> None:
    """A stroke is integrated in pieces that are shorter than the way in which T settles."""
    for name, move in zip(engine.moves, engine.definitions, strict=True):
        if not move.starts_at:
            slope = move.path.slope(Stroke.anywhere(engine.substance, move.direction))
            coldest, hottest = engine.at(slope, T[[0, -1]], V[0]) / T[[0, -1]]
            stiffness = np.nan_to_num(abs(hottest - coldest)) / np.log(engine.T_h / engine.T_c)
            if stiffness.max() > MAX_STIFFNESS / engine.span:
                raise InputError(
                    f"The loss of {name} is too strong to follow: at V = {V[0, stiffness.argmax()]:.4g} m^3, "
                    f"T settles within 1/{MAX_STIFFNESS} of the piston's range. Use a cold stroke instead."
                )


def _faults(engine: Engine, name: str, values: np.ndarray, T: np.ndarray) -> list[tuple[str, Any]]:
    """What may be wrong with a law, each with the states where it is."""
    if name == "friction":  # It may overflow at a speed that is never reached.
        return [("is not a real number", np.isnan(values)), ("gives work", values < 0)]
    faults = [("is not a real number", ~np.isfinite(values))]
    if name == "max_speed":
        return [*faults, ("must be above 0", values <= 0)]
    downhill = {"q_hot": engine.T_h - T, "q_cold": engine.T_c - T, "loss": T - engine.T_c, "bypass": T}[name]
    slack = ROUNDING * np.abs(values).max(axis=0)
    with np.errstate(invalid="ignore"):
        faults += [("moves heat from cold to hot", values * np.sign(downhill) < -slack)]
    if name in ("q_hot", "q_cold"):  # A loss may go on at the sink's temperature, as K's does.
        faults += [("moves heat between equal temperatures", (downhill == 0) & (abs(values) > slack))]
        faults += [("carries no heat anywhere", np.full(values.shape, not values.any()))]
    return faults
