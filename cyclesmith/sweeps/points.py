"""One point of a sweep: the command is run, here or on a worker, and its totals are kept."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cycles
from cycles.errors import InputError
from cycles.reporting.totals import TOTALS
from cyclesmith.sweeps.rows import Row
from discovery.inputs import inputs_of

if TYPE_CHECKING:
    from discovery.engines import Engine

_UNITS_OF_TOTALS = {name: unit for name, (*_, unit) in TOTALS.items()}


def row_at(command: str, subject: Any, inputs: Mapping[str, bytes], settings: Mapping[str, Any]) -> Row:
    """The totals, or an `error` that says why there are none.

    The user's file is run where it lies, beside any files that it needs. If a worker lacks it, or it was
    edited meanwhile, it is run from `inputs`.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs.items() - inputs_of(subject).items():
            Path(folder, name).write_bytes(content)
            subject = f"{folder}/{name}{str(subject).rpartition(name)[2]}"
        try:
            return COMMANDS[command](subject, **settings)
        except InputError as error:
            return {"error": str(error).replace(f"{folder}/", "")}
        except ImportError:  # It would be the same at every point.
            raise
        except Exception as error:  # Hours of other points are worth more than this one's traceback.
            return {"error": f"{type(error).__name__}: {error}"}


def totals_of(derivation: "cycles.Derivation") -> dict[str, float]:
    """The totals that have a value. Printing their formulas, as the JSON does, would take far longer."""
    return {name: float(x.value) for name, x in derivation.totals_worked.items() if x.value is not None}


def derived_row(derivation: "cycles.Derivation") -> Row:
    """The totals, and the `values` of the symbols."""
    cycle = derivation.cycle
    if not (totals := totals_of(derivation)):
        raise InputError(f"Nothing has a value yet. Set or sweep what it needs of: {', '.join(cycle.free)}.")
    if "cop_cooling" in totals:  # A refrigerator has no efficiency.
        totals.pop("efficiency", None)
    values = cycle.known | cycle.implied
    units = {name: cycle.declared[name].unit for name in values.keys() & cycle.declared}
    return totals | {"values": values, "units": _with_totals(units | {"hot": "K", "cold": "K"}, totals)}


def _derived(subject: Any, **settings: Any) -> Row:
    return derived_row(cycles.derive(subject, **settings))


def _optimum(subject: Any, **settings: Any) -> Row:
    import discovery
    from discovery.shapes import shape_of

    best = discovery.optimum(subject, **settings)
    return _engine_row(best.to_json(), best.engine, settings) | {"cycle": shape_of(best.legs)}


def _discovered(subject: Any, seed: Any = 0, evaluations: Any = None, **settings: Any) -> Row:
    from cyclesmith.findings import discover
    from discovery.settings import typed

    budget = typed("evaluations", evaluations, int | None)
    found = discover(subject, seed=typed("seed", seed, int), evaluations=budget, **settings)
    if found.search.learned.interrupted:  # Ctrl-C ends the sweep, not just one point of it.
        raise KeyboardInterrupt
    content = found.search.to_json()
    del content["interrupted"]
    verdict = {"found_by": content["found_by"], "valid": found.valid}
    if found.search.engine is None or "optimum" not in content:
        return _numbers(content) | verdict | {"goal": "mean_reward"}
    row = _engine_row(content, found.search.engine, settings)
    return row | verdict | {"optimum": content["optimum"][row["goal"]], "cycle": content["shape"]}


def _engine_row(content: Mapping[str, Any], engine: "Engine", settings: Mapping[str, Any]) -> Row:
    totals, goal = _numbers(content), engine.goal
    if goal.name == "cop_cooling":
        totals.pop("efficiency", None)
    lengths = dict.fromkeys(("V_min", "V_max", "dV"), engine.substance.coordinate.parameter)
    declared = engine.declared() | engine.substance.declared | lengths
    units = {name: declared[name].unit for name in settings.keys() & declared} | {"optimum": goal.unit}
    return totals | {"goal": goal.name, "units": _with_totals(units, totals)}


def _numbers(content: Mapping[str, Any]) -> Row:
    """The numbers and truth values at the top of a result's JSON."""
    return {name: x for name, x in content.items() if isinstance(x, int | float)}


def _with_totals(units: dict[str, str], totals: Row) -> dict[str, str]:
    return units | {name: unit for name, unit in _UNITS_OF_TOTALS.items() if name in totals}


COMMANDS: dict[str, Callable[..., Row]] = {"derive": _derived, "optimum": _optimum, "discover": _discovered}
